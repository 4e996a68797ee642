"""Where takes go, and picking among them."""

import pytest
from msgspec.structs import replace

from phasewalk.history.database import History
from phasewalk.music.clip import Note
from phasewalk.osc.client import Client
from phasewalk.osc.codec import Packet, encode
from phasewalk.osc.port import Port
from phasewalk.variation.job import Job
from tests.live.test_round_trip import expected, takes_on
from tests.material import BASS, DRUMS, MELODY, line, ordered
from tests.simlive.boxes import Script, UdpReceive
from tests.simlive.live import clips_on, notes_of


@pytest.fixture
def track(live, device):
    """A melody in scene 1, and its four takes in scenes 3 to 6."""
    track = live.add_track()
    live.add_clip(track, MELODY)
    device.set(Seed=1, Hold=1)
    device.vary()
    return track


def test_takes_are_named_and_coloured(track):
    source, *takes = clips_on(track).values()
    assert [take.name.split()[::3] for take in takes] == [
        ["melody", f"1-{n}"] for n in (1, 2, 3, 4)
    ]
    assert len({take.color for take in takes} - {source.color}) == 1


def test_next_and_previous_play_the_takes_and_the_source_in_turn(device, track):
    played = []
    for button in ["Next"] * 5 + ["Previous"] * 2:
        device.use(button)
        played.append(track.clip_slots.index(track.playing.canonical_parent))
    assert played == [2, 3, 4, 5, 0, 5, 4]


def test_discard_leaves_the_kept_take_and_the_history(device, track, daemon):
    assert "Play a take" in device.use("Keep")
    device.use("Next")
    device.use("Next")
    device.use("Keep")
    assert device.use("Discard") == "Removed 3 takes, which the history still has."
    assert [clip.name.split()[-1] for clip in clips_on(track).values()] == ["melody", "kept"]
    with History(daemon.home) as history:
        assert len(history.entries(1)[0].takes) == 4
    device.vary()
    assert list(clips_on(track)) == [0, 3, 5, 6, 7, 8], "a kept take is the user's own clip"


def test_discard_spares_what_the_user_edited_moved_or_renamed(device, track):
    _, edited, renamed, moved, _ = clips_on(track).values()
    edited.notes[0]["velocity"] -= 1
    renamed.name = "mine"
    moved.canonical_parent.clip, moved.canonical_parent = None, track.clip_slots[7]
    track.clip_slots[7].clip = moved
    assert "Left 3 that you edited" in device.use("Discard")
    assert list(clips_on(track)) == [0, 2, 3, 7]


def test_other_tracks_share_the_scenes_that_hold_only_takes(live, device, track):
    other = live.add_track()
    live.add_clip(other, BASS)
    device.vary()
    assert list(clips_on(other)) == [0, 2, 3, 4, 5]
    device.use("Discard")
    assert (len(clips_on(track)), len(clips_on(other))) == (5, 1)


@pytest.mark.parametrize(("looping", "span"), [(1, 40), (0, 16)])
def test_an_arrangement_take_gets_a_lane_with_the_sources_place_loop_and_offset(
    live, device, looping, span
):
    track = live.add_track()
    source = live.add_clip(track, BASS, scene=None)
    source.looping, source.start_time, source._span = looping, 64.0, 40.0
    source.start_marker = 2.0 * looping
    device.set(Seed=4, Hold=1)
    assert "in 4 new take lanes, seed 4. Envelopes" in device.vary()
    takes = [clip for lane in track.take_lanes for clip in lane.arrangement_clips]
    assert [notes_of(take) for take in takes] == expected(BASS, seed=4)
    places = {
        (c.start_time, c.end_time, c.looping, c.loop_start, c.loop_end, c.start_marker)
        for c in takes
    }
    assert places == {(64, 64 + span, looping, 0, 16, 2 * looping)}
    assert (track.arrangement_clips, clips_on(track)) == ([source], {})
    assert notes_of(source) == ordered(BASS.notes)


def test_only_the_selected_end_of_a_drum_loop_changes(live, device):
    track = live.add_track()
    source = live.add_clip(track, DRUMS)
    source.selected = {note["note_id"] for note in source.notes if note["start_time"] >= 12}
    device.set(**{"Selection Only": 1, "Amount": 80})
    live.skip(0.5)
    assert device.shows("Clip") == "Selected notes of drums"
    assert device.vary().startswith("4 takes")
    for notes in takes_on(track, source):
        assert notes != ordered(DRUMS.notes)
        assert [n for n in notes if n.start < 12] == [
            n for n in ordered(DRUMS.notes) if n.start < 12
        ]


def test_triplets_extreme_pitches_and_touching_notes_survive(live, device):
    notes = [
        Note(pitch, n / 3, 1 / 3) for n, pitch in enumerate([127, 127, 125, 124, 122, 127] * 2)
    ]
    track = live.add_track()
    source = live.add_clip(track, replace(line([60] * 8), notes=(*notes, Note(0, -1, 1 / 3))))
    live.song.removes_one_note_only = True
    assert device.vary().startswith("4 takes")
    for take in takes_on(track, source):
        assert take[0] == Note(0, -1, 1 / 3)
        assert [3 * note.start for note in take] == pytest.approx(
            [round(3 * n.start) for n in take]
        )


def test_a_take_of_a_clip_from_elsewhere_lands_on_the_devices_track(live, device, daemon):
    clip = replace(
        line([60, 62, 64, 67, 69, 67], name="file"),
        metres=(replace(MELODY.metres[0], numerator=3),),
    )
    with Client(daemon.port) as client, History(daemon.home) as history:
        result = client.vary(Job((clip,), (0,), (), {"seed": 1}))
        token = device.all(Script)[0].engine.evaljs("link.token")
        for _ in range(3):
            client.send("deliver", job=9, id=history.entries(1)[0].id, take=2, clip=0, device=token)
            live.run_until(lambda: device.status.startswith("1 take"))
            live.tick(0.05)
    (take,) = clips_on(device.track).values()
    assert notes_of(take) == ordered(result.takes[1].parts[0].clip.notes)
    assert (take.length, take.signature_numerator, take.name[-3:]) == (3, 3, "1-2")


def test_a_daemon_of_another_version_is_named(live, amxd, free_port):
    device, stand_in = live.load(amxd, Port=free_port), Port()
    token = device.all(Script)[0].engine.evaljs("link.token")
    welcome = {"token": token, "version": 2, "tuned": 0, "devices": 1, "open": 0, "workers": 1}
    stand_in.send(device.all(UdpReceive)[0].port, [encode(Packet("welcome", welcome))])
    stand_in.close()
    live.run_until(lambda: "different versions" in device.status)


@pytest.mark.parametrize(
    ("version", "broken", "verdict"),
    [
        ((12, 2), False, "passed"),
        ((11, 1), False, "passed"),
        ((12, 2), True, "failed: remove many notes"),
    ],
)
def test_the_self_test_reports_and_cleans_up(open_live, amxd, daemon, version, broken, verdict):
    live = open_live(version=version)
    live.song.removes_one_note_only = broken
    device = live.load(amxd, Port=daemon.port)
    device.wait_for_link()
    assert device.use("Self-test").startswith(
        f"Self-test {verdict}. Live {version[0]}.{version[1]}.0"
    )
    (report,) = live.console
    assert "write notes: ok" in report
    assert report.endswith("daemon: ok\n")
    assert live.song.tracks == [device.track]
