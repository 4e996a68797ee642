"""The device never damages a Set, and always says why it did nothing."""

import pytest
from msgspec.structs import replace

from tests.material import BASS, MELODY, line, ordered
from tests.simlive.live import clips_on, notes_of


def test_loading_changes_nothing_and_midi_passes(live, device):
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
        ("view", {"_detail_clip": None}, "No clip is selected"),
        ("clip", {"is_midi_clip": 0}, "audio clip"),
        ("clip", {"is_recording": 1}, "recording"),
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


@pytest.mark.parametrize(
    "change", [{"_loop_start": 8}, {"_loop_end": 8}, {"looping": 0}, {"signature_numerator": 3}]
)
def test_a_loop_moved_meanwhile_gives_no_takes(live, device, change):
    source = live.add_clip(live.add_track(), MELODY)
    device.press("Vary")
    vars(source).update(change)
    assert "its loop was edited" in device.wait()
    assert live.api.edits == 0


def test_a_source_edited_between_takes_is_reported_with_the_count(live, device):
    source = live.add_clip(track := live.add_track(), MELODY)
    device.press("Vary")
    live.run_until(lambda: 3 in clips_on(track))
    source.notes.pop()
    assert device.wait().startswith("Wrote only 2 of 4 takes. The clip or its loop was edited")


def test_fewer_takes_come_with_the_reason(live, device):
    live.add_clip(live.add_track(), line([60], 1))
    device.set(Takes=16)
    assert "gives only" in device.vary()
