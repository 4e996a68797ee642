"""Vary hears what sounds with the clip."""

import pytest
from msgspec.structs import replace

from phasewalk.history.database import History
from tests.live.test_round_trip import takes_on
from tests.material import BASS, CHORDS, DRUMS, MELODY, ordered
from tests.promises import clash_beats
from tests.simlive.model import RackDevice, add_effect


@pytest.fixture
def heard(device, daemon):
    """Presses Vary, and gives the job as the daemon got it."""

    def vary():
        assert device.vary().startswith("4 takes")
        with History(daemon.home) as history:
            return history.music(history.entries(1)[0].id)[0]

    return vary


def add(live, clip, scene=0):
    return live.add_clip(live.add_track(clip.name.title()), clip, scene)


def pitches(clip):
    return [(note.start, note.pitch) for note in ordered(clip.notes)]


def test_takes_rub_no_more_against_the_scene_than_their_source(live, device):
    add(live, CHORDS), add(live, BASS), add(live, DRUMS, 1)
    source = add(live, MELODY)
    device.set(Amount=90, Takes=8, Seed=1, Hold=1)
    assert "Heard with Chords, Bass." in device.vary()
    band = [*CHORDS.notes, *BASS.notes]
    most = clash_beats([*band, *MELODY.notes])
    assert max(clash_beats(band + notes) for notes in takes_on(source.track, source)) <= most + 0.01


def test_what_is_silent_is_not_heard(live, heard):
    muted, grouped, off, soloed, other = (add(live, replace(CHORDS, name=n)) for n in "abcde")
    muted.track.mute = off.muted = 1
    grouped.track.group_track = live.add_track("Group")
    grouped.track.group_track.mute = 1
    source = add(live, MELODY)
    assert [clip.name for clip in heard().band] == ["D", "E"]
    soloed.track.solo = source.track.solo = 1
    assert [clip.name for clip in heard().band] == ["D"]
    assert other.track.muted_via_solo


def test_pitch_devices_count_and_other_effects_are_named(live, device, heard):
    add_effect(add(live, CHORDS).track, "MidiPitcher", Pitch=5)
    add_effect(add(live, BASS).track, "MidiScale")
    add_effect(add(live, MELODY).track, "MidiPitcher", Pitch=2)
    (chords,) = heard().band
    assert pitches(chords) == [(start, pitch + 3) for start, pitch in pitches(CHORDS)]
    assert "a MIDI effect changes the notes: Bass." in device.status


def test_a_loop_keeps_its_own_length_and_its_start_marker(live, heard):
    bar = replace(BASS, notes=tuple(n for n in BASS.notes if n.start < 4), length=4)
    add(live, bar).start_marker = 1
    add(live, MELODY)
    (bass,) = heard().band
    assert bass.length == 4
    assert pitches(bass) == sorted(((start - 1) % 4, pitch) for start, pitch in pitches(bar))


def test_a_clip_alone_in_its_scene_is_heard_over_what_plays(live, heard):
    live.launch(add(live, CHORDS, 0))
    add(live, MELODY, 3)
    assert [clip.name for clip in heard().band] == ["Chords"]


def test_in_the_arrangement_it_hears_what_overlaps(live, heard):
    chords = add(live, CHORDS, None)
    chords.start_time, chords._span = 24, 32
    add(live, BASS, None).start_time = 0
    add(live, MELODY, None).start_time = 32
    (clip,) = heard().band
    assert pitches(clip) == sorted(((start - 8) % 16, pitch) for start, pitch in pitches(CHORDS))


def test_a_drum_racks_named_pads_are_known_and_used(live, device):
    names = {36: "Kick 909", 38: "Snare", 39: "Clap", 42: "Closed Hat", 46: "Open Hat"}
    source = add(live, DRUMS)
    RackDevice(source.track, drums=True, pads=names | {43: "Tom Low", 44: "Vocal", 48: "Tom Hi"})
    device.set(Method="Fill", Seed=1, Hold=1)
    device.vary()
    played = {note.pitch for notes in takes_on(source.track, source) for note in notes}
    assert played - {note.pitch for note in DRUMS.notes} == {43, 48}
