"""The device never damages a Set, and always says why it did nothing."""

import socket

import pytest
from msgspec.structs import replace
from pythonosc.osc_message_builder import build_msg

from phasewalk.daemon.server import Daemon
from tests.material import BASS, MELODY, line, ordered
from tests.simlive.boxes import UdpReceive
from tests.simlive.live import clips_on, notes_of


def test_loading_changes_nothing_and_midi_passes(live, device):
    device.bang()
    device.play(0x90, 60, 100)
    assert device.midi_out == [0x90, 60, 100]
    assert live.api.edits == 0
    assert device.status == "Select a MIDI clip and press Vary."


def test_takes_go_below_the_song_and_add_scenes(live, device):
    track, other = live.add_track(), live.add_track()
    live.add_clip(other, BASS, scene=4)
    live.song.scenes[6].name = "Stop"
    live.add_clip(track, MELODY)
    device.vary()
    assert list(clips_on(track)) == [0, 7, 8, 9, 10]
    assert list(clips_on(other)) == [4]


def test_a_slot_filled_while_takes_are_written_is_left_alone(live, device):
    track = live.add_track()
    live.add_clip(track, MELODY)
    device.press("Vary")
    live.run_until(lambda: 2 in clips_on(track))
    recorded = live.add_clip(track, BASS, scene=4)
    device.wait()
    assert clips_on(track)[4] is recorded
    assert notes_of(recorded) == ordered(BASS.notes)
    assert len(clips_on(track)) == 6


def test_the_highlighted_slot_serves_when_no_clip_is_open(live, device):
    track = live.add_track("Lead")
    live.add_clip(track, replace(MELODY, name=""))
    live.song.view.detail_clip, live.song.view.highlighted_clip_slot = None, track.clip_slots[0]
    assert device.vary().startswith("4 takes of Lead")


@pytest.mark.parametrize(
    ("target", "change", "words"),
    [
        ("view", {"detail_clip": None}, "No clip is selected"),
        ("clip", {"is_midi_clip": 0}, "audio clip"),
        ("clip", {"is_recording": 1}, "recording"),
        ("clip", {"notes": []}, "no notes"),
        ("clip", {"_loop_end": 5000}, "over 4096 beats"),
        ("clip", {"_loop_start": 32, "_loop_end": 36}, "outside the loop"),
        ("track", {"is_frozen": 1}, "frozen"),
    ],
)
def test_a_refusal_is_shown_and_changes_nothing(live, device, target, change, words):
    track = live.add_track()
    things = {"track": track, "clip": live.add_clip(track, MELODY), "view": live.song.view}
    vars(things[target]).update(change)
    assert words in device.vary()
    assert live.api.edits == 0


def test_a_source_deleted_or_edited_meanwhile_gives_no_takes(live, device):
    track = live.add_track()
    source = live.add_clip(track, MELODY)
    device.press("Vary")
    source.notes.pop()
    assert "edited" in device.wait()
    device.press("Vary")
    track.clip_slots[0].delete_clip()
    assert "deleted" in device.wait()
    assert live.api.edits == 0


def test_no_room_for_more_scenes(open_live, amxd, daemon):
    live = open_live(scenes=4)
    live.song.scene_limit = 4
    device, track = live.load(amxd, Port=daemon.port), live.add_track()
    device.wait_for_link()
    live.add_clip(track, MELODY)
    assert "no room" in device.vary()
    assert list(clips_on(track)) == [0, 2, 3]


def test_fewer_takes_come_with_the_reason(live, device):
    live.add_clip(live.add_track(), line([60], 1))
    device.set(Takes=16)
    assert "gives only" in device.vary()


def test_says_so_without_a_daemon_and_connects_when_one_starts(live, amxd, free_port):
    device = live.load(amxd, Port=free_port)
    live.add_clip(live.add_track(), MELODY)
    live.skip(2)
    assert device.status.startswith(f"No daemon on port {free_port}")
    device.press("Vary")
    live.skip(4)
    assert device.status.startswith("No daemon")
    with Daemon(free_port, workers=1):
        device.wait_for_link()
        assert device.vary().startswith("4 takes")
    live.skip(8)
    assert device.shows("Link") == "No Daemon"


def test_moves_on_from_a_reply_port_that_is_taken(live, amxd, daemon):
    live.taken_ports = 2
    device = live.load(amxd, Port=daemon.port)
    device.wait_for_link()
    assert live.taken_ports == 0


def test_the_port_control_finds_another_daemon(live, amxd, daemon, free_port):
    device = live.load(amxd, Port=free_port)
    live.reachable.add(daemon.port)
    device.set(Port=daemon.port)
    device.wait_for_link()
    assert device.status.startswith("Select")


def test_stray_datagrams_do_nothing(live, device):
    live.add_clip(live.add_track(), MELODY)
    (receiver,) = device.all(UdpReceive)
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as stranger:
        for address, numbers in [
            ("/vary", []),
            ("/phasewalk/constructor", [1]),
            ("/phasewalk/failed", [0, 1, 65]),
            ("/phasewalk/welcome", [0.5]),
        ]:
            stranger.sendto(build_msg(address, numbers).dgram, ("127.0.0.1", receiver.port))
    live.tick(0.2)
    assert device.status.startswith("Select")
    assert live.api.edits == 0
