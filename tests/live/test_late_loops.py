"""Takes that are made from later bars of their sources."""

import pytest
from msgspec.structs import replace

from phasewalk import api
from phasewalk.music.clip import Piece
from tests.live.test_parts import add
from tests.material import BASS, CHORDS, MELODY, ordered
from tests.simlive.live import clips_on, notes_of


def spread(clip, starts, length):
    notes = tuple(replace(n, start=n.start + start) for start in starts for n in clip.notes)
    return replace(clip, notes=notes, length=length, tempos=((0, 120),), loops=True)


def onsets(notes, start=0):
    return [(round(note.start - start, 3), note.pitch) for note in ordered(notes)]


@pytest.mark.parametrize("place", ["Session", "Arrangement"])
@pytest.mark.parametrize("has_envelopes", [0, 1])
def test_a_song_from_later_bars_has_their_notes_and_envelopes(live, device, has_envelopes, place):
    late, whole = spread(MELODY, range(128, 256, 16), 256), spread(CHORDS, range(0, 256, 16), 256)
    parts = (late, whole, spread(BASS, [0], 16))
    sources = [add(live, "MIDI", part) for part in parts]
    for source in sources:
        source.has_envelopes = has_envelopes
    vocal = add(live, "Vocal", late)
    vocal.is_midi_clip = vocal.track.has_midi_input = 0
    device.set(Seed=5, Hold=1, **{"Song To": place})
    status, (song,) = device.use("Arrange"), api.arrange(Piece("", parts), seed=5).takes
    assert song.skipped == 128
    for source, part, start in zip(sources, song.parts, (128, 128, 0), strict=True):
        played, laid = [], {clip.start_time: clip for clip in source.track.arrangement_clips}
        for scene, section in enumerate(song.sections, 2):
            if clip := laid.get(section.start) or clips_on(source.track).get(scene):
                region = (clip.start_marker, clip.loop_start, clip.length)
                assert region == (start * has_envelopes, start * has_envelopes, section.length)
                played += onsets(notes_of(clip), clip.loop_start - section.start)
        assert played == onsets(part.clip.notes)
    assert "The loop is bars 33-" in status
    assert "1 other clip came along in chorus, from the start." in status
    assert device.use("Discard").startswith("Removed")
    left = [(len(clips_on(c.track)), c.track.arrangement_clips) for c in (*sources, vocal)]
    assert left == [(1, [])] * 4


def test_a_longer_take_keeps_the_expression_of_a_loop_that_starts_late(live, device):
    source = add(live, "Lead", spread(MELODY, [4], 20))
    source.looping, source.expression = 0, {note["note_id"]: "slide" for note in source.notes}
    device.set(Length=4, Takes=1, Seed=5, Hold=1, **{"Keep MPE": 1})
    assert "The loop is bars 2-5." in device.vary()
    take = clips_on(source.track)[2]
    assert (take.start_marker, take.length, take.looping) == (4, 32, 0)
    same = [note for note in notes_of(take) if note in notes_of(source)]
    assert sum(note["note_id"] in take.expression for note in take.notes) >= len(same) > 4
