"""Evolve on a scene whose loops differ in length, or which the user changes meanwhile."""

from itertools import pairwise

import pytest
from msgspec.structs import replace

from tests.live.test_evolve import size
from tests.material import BASS, CHORDS, MELODY
from tests.simlive.live import clips_on, notes_of
from tests.simlive.model import ONE_BAR


def band(live, device, bass_beats=16):
    live.song.clip_trigger_quantization = ONE_BAR
    notes = tuple(note for note in BASS.notes if note.end <= bass_beats)
    parts = (MELODY, replace(BASS, notes=notes, length=bass_beats), CHORDS)
    device.set(Evolves="Scene")
    return [live.add_clip(live.add_track(), clip) for clip in parts]


def starts(live, source):
    return [beat for beat, clip in live.song.launches if clip.track is source.track]


@pytest.mark.parametrize("beats", [12, 6, 5])
def test_no_loop_is_cut_on_the_way_to_a_take_or_back(live, device, beats):
    sources, before = band(live, device, beats), size(live)
    melody, bass, _ = sources
    device.use("Evolve")
    live.play(50, step=0.5)
    assert (starts(live, melody), bass.track.playing is bass) == ([0, 16, 32, 48], False)
    device.press("Evolve")
    live.play(34, step=0.5)
    assert {(b - a) % beats for a, b in pairwise(starts(live, bass))} == {0}
    assert ([source.track.playing for source in sources], size(live)) == (sources, before)
    assert device.status == "Evolve has ended."


@pytest.mark.parametrize("deleted", [0, 1])
def test_deleting_a_track_leaves_no_scenes(live, device, deleted):
    sources, scenes = band(live, device), len(live.song.scenes)
    device.use("Evolve")
    live.play(18, step=0.5)
    live.song.delete_track(live.song.tracks.index(sources.pop(deleted).track))
    live.play(4, step=0.5)
    if deleted:
        device.press("Evolve")
    live.play(14, step=0.5)
    assert (device.status, len(live.song.scenes)) == ("Evolve has ended.", scenes)
    assert [source.track.playing for source in sources] == sources


def test_another_clip_on_the_longest_track_sends_the_others_back(live, device):
    melody, *others = band(live, device)
    own = live.add_clip(melody.track, BASS, 1)
    live.select(melody)
    before = size(live)
    device.use("Evolve")
    live.play(18, step=0.5)
    live.launch(own)
    live.play(16, step=0.5)
    assert [source.track.playing for source in (melody, *others)] == [own, *others]
    assert (device.status, size(live)) == ("Evolve has ended.", before)


def test_a_scene_that_an_edit_to_the_source_cut_short_is_removed(live, device):
    (melody, _, chords), before = band(live, device), size(live)
    device.controls["Evolve"].output()
    live.run_until(lambda: len(clips_on(melody.track)) == 3)
    chords.notes.pop()
    assert device.wait().startswith("Finished only 1 of 8")
    device.press("Evolve")
    live.play(2)
    assert (device.status, size(live)) == ("Evolve has ended.", before)


def test_takes_on_a_frozen_track_are_left_for_discard(live, device):
    melody, _, _ = band(live, device)
    live.select(melody)
    device.set(Evolves="Clip")
    device.use("Evolve")
    melody.track.is_frozen = 1
    device.press("Evolve")
    live.play(2)
    assert device.status == "Evolve has ended. MIDI is frozen. Unfreeze it first."
    melody.track.is_frozen = 0
    assert device.use("Discard").startswith("Removed 8 takes")


def test_no_take_is_spent_on_a_clip_that_evolve_does_not_launch(live, device):
    melody, *_ = band(live, device)
    melody.looping = 0
    device.set(Seed=1, Hold=1)
    device.use("Evolve")
    assert [notes_of(clip) for clip in clips_on(melody.track).values()] == [notes_of(melody)] * 9
