"""Keys, chords, inversions and cadences, as the network hears them together."""

from itertools import accumulate

import numpy as np
import pytest
from msgspec.structs import replace

from benchmarks.analysis import cadence_hits
from phasewalk import api
from phasewalk.features.numeral_network import WINDOW
from phasewalk.music.chord import Chord
from phasewalk.music.clip import Clip, Metre, Note
from phasewalk.music.key import Key
from phasewalk.report.numerals import Sonority, label_of
from phasewalk.report.subject import subject_of
from phasewalk.report.tonal import tonal
from tests.material import needs_data
from tools.fitting.annotated import collected
from tools.fitting.numerals import hits

#: For each bar of a waltz: its bass, and the chord on its other two beats.
WALTZ = [(36, (55, 60, 64)), (41, (57, 62, 65)), (43, (53, 59, 62)), (36, (55, 60, 64))]


def waltz(times=1):
    notes = []
    for bar, (bass, chord) in enumerate(WALTZ * times):
        notes.append(Note(bass, 3 * bar, 1))
        notes += [Note(pitch, 3 * bar + beat, 1) for beat in (1, 2) for pitch in chord]
    return Clip(tuple(notes), 12 * times, metres=(Metre(3, 4),))


def tonal_of(clip):
    return tonal(subject_of(api.Piece("", (clip,)), None, ()), 4)


def numerals_of(clip):
    return [chord["numeral"] for chord in tonal_of(clip)["chords"]]


@pytest.mark.parametrize("semitones", [0, 3, 6])
def test_an_afterbeat_chord_is_not_the_bass_in_any_key(semitones):
    notes = tuple(replace(note, pitch=note.pitch + semitones) for note in waltz().notes)
    assert numerals_of(replace(waltz(), notes=notes)) == ["I", "ii6", "V7", "I"]


def test_a_piece_of_several_windows_has_no_seams():
    times = 2 * WINDOW // 24
    assert numerals_of(waltz(times)) == ["I", *["ii6", "V7", "I"] * times]


def test_a_chord_may_change_inside_a_beat():
    chords = [(48, 64, 67, 72), (53, 65, 69, 72), (55, 62, 67, 71), (48, 64, 67, 72)]
    lengths = [3, 0.5, 0.5, 4]
    rows = zip(chords, accumulate(lengths, initial=0), lengths, strict=False)
    notes = tuple(Note(pitch, start, length) for chord, start, length in rows for pitch in chord)
    assert [chord["start"] for chord in tonal_of(Clip(notes, 8))["chords"]] == [0, 3, 3.5, 4]


@pytest.mark.parametrize(
    ("sonority", "numeral"),
    [
        (Sonority(Chord(2, ""), 2, frozenset({2, 7, 11}), "Cad"), "I64/V"),
        (Sonority(Chord(3, "dim7"), 5, frozenset(), "Ger"), "Ger65/vi"),
        (Sonority(Chord(2, "7"), 2, frozenset(), goal=7, reached=frozenset({7, 10, 2})), "V7/v"),
    ],
)
def test_music21_reads_an_applied_chord_with_its_bass(sonority, numeral):
    from music21 import roman

    assert label_of(sonority, Key(0, "major"), 0).numeral == numeral
    assert roman.RomanNumeral(numeral, "C").bass().pitchClass == sonority.bass


@needs_data
def test_it_agrees_with_the_analysts_of_a_composer_that_it_never_heard():
    pieces = [each for each in collected("analyses/analyses-train") if each.corpus == "corelli"]
    found = [hits(each) for each in pieces]
    right = np.concatenate([each["Whole numerals"] for each, _ in found])
    sure = np.concatenate([each for _, each in found])
    assert right.mean() > 0.6
    assert right[sure > 0.8].mean() > 0.8 > 0.5 > right[sure < 0.4].mean()
    assert np.mean([hit for each in pieces for hit in cadence_hits(each)]) > 0.6


@needs_data
def test_most_folk_tunes_get_their_mode():
    tunes = [each for each in collected("analyses/analyses-train") if each.corpus == "folk"]
    told = [subject_of(each.piece, None, ()).key.key == each.key for each in tunes]
    assert np.mean(told) > 0.7
