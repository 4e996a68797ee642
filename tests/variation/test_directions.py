"""Directions, pads, chosen bars, finer crosses and morphs."""

from itertools import pairwise
from statistics import fmean

import pytest
from msgspec.structs import replace

from phasewalk import api
from phasewalk.cli.main import main
from phasewalk.music.clip import Piece
from tests.genres import LOOPS
from tests.material import (
    BASS,
    DRUMS,
    EXAMPLES,
    MELODY,
    loops,
    midi_file,
    needs_data,
    ordered,
    some,
)
from tests.promises import clash_beats

MEASURES = {
    "density": len,
    "register": lambda notes: fmean(note.pitch for note in notes),
    "syncopation": lambda notes: fmean(note.start % 1 > 0.1 for note in notes),
}


def takes(clip, **options):
    result = api.vary(clip, **{"seed": 1, "takes": 2, **options})
    return [ordered(take.parts[0].clip.notes) for take in some(result.takes)]


def hits(notes):
    return {(note.start, note.pitch) for note in notes}


@pytest.mark.parametrize(
    ("name", "direction"),
    [(name, each) for name in ("pop hook", "funk bass", "house stabs") for each in MEASURES]
    + [("boom bap", "density"), ("boom bap", "syncopation"), ("ballad piano", "density")],
)
def test_a_direction_moves_its_own_measure_steadily(name, direction):
    clip, measure = LOOPS[name], MEASURES[direction]
    low, lower, higher, high = (
        fmean(map(measure, takes(clip, **{direction: value}))) for value in (-1, -0.5, 0.5, 1)
    )
    assert low <= lower < measure(clip.notes) < higher <= high
    assert low < lower or higher < high


@needs_data
def test_dense_piano_does_not_slide_back_to_the_beat_at_full_strength():
    clips = [api.read(path).clips[0] for path in loops("piano")]
    dense = [clip for clip in clips if len(clip.notes) > 100]
    assert dense
    for clip in dense:
        half, full = (
            fmean(map(MEASURES["syncopation"], takes(clip, amount=0, syncopation=value)))
            for value in (0.5, 1)
        )
        # Two notes in a hundred may still give way to a constraint.
        assert full >= half - 0.02


@pytest.mark.parametrize("name", ["pop hook", "offbeat bass", "soul keys"])
def test_a_direction_at_amount_zero_leaves_the_other_measures(name):
    clip = LOOPS[name]
    for notes in takes(clip, amount=0, register=1):
        assert sorted(n.start for n in notes) == sorted(n.start for n in clip.notes)
    for notes in takes(clip, amount=0, density=1):
        assert MEASURES["register"](notes) == pytest.approx(MEASURES["register"](clip.notes), abs=2)


@pytest.mark.parametrize("direction", MEASURES)
def test_a_steered_band_clashes_no_more(direction):
    for take in api.vary(Piece("", EXAMPLES[:3]), seed=1, takes=2, **{direction: 0.8}).takes:
        notes = [note for part in take.parts for note in part.clip.notes]
        assert clash_beats(notes) <= clash_beats([n for c in EXAMPLES[:3] for n in c.notes])


def test_a_direction_that_a_lock_rules_out_is_refused():
    with pytest.raises(api.PhasewalkError, match="no way to change the density"):
        api.vary(BASS, lock="rhythm", density=0.5)


@pytest.mark.parametrize(
    ("pads", "free"), [("hats", {42, 44, 46}), ("Kick, snare", {35, 36, 37, 38, 40}), ("38", {38})]
)
def test_only_the_chosen_pads_change(pads, free):
    clip = LOOPS["boom bap"]
    for notes in takes(clip, pads=pads, takes=4):
        assert set() < {note.pitch for note in set(notes) ^ set(clip.notes)} <= free


def test_pads_that_the_kit_lacks_are_named():
    with pytest.raises(api.PhasewalkError, match="no toms"):
        api.vary(DRUMS, pads="toms", kit="own")


def test_only_the_listed_bars_change(capsys):
    for notes in takes(MELODY, bars=16, measures="4,8,13-16", amount=0.7):
        bars = {
            note.start // 4 + 1 for note in set(notes) ^ set(takes(MELODY, bars=16, amount=0)[0])
        }
        assert {4, 8} <= bars <= {4, 8, 13, 14, 15, 16}
    path = str(midi_file("bass.mid", BASS))
    assert main(["vary", path, "--measures", "2,4", "--density", "-0.5", "--register", "1"]) == 0
    assert "higher" in capsys.readouterr().out


def test_a_chimaera_crosses_rhythm_with_pitches_and_one_drum_with_another():
    first, second = LOOPS["pop hook"], LOOPS["trance arp"]
    made = api.vary(first, method="chimaera", partners=[second], amount=1, seed=1).takes
    by_idea = {t.idea.partition(" in ")[0]: ordered(t.parts[0].clip.notes) for t in made}
    assert [n.start for n in by_idea["borrowed pitches"]] == [n.start for n in first.notes]
    assert {n.start for n in by_idea["borrowed rhythm"]} > {n.start for n in first.notes}
    first, second = LOOPS["boom bap"], LOOPS["house beat"]
    made = api.vary(first, method="chimaera", partners=[second], seed=1).takes
    (notes,) = (t.parts[0].clip.notes for t in made if t.idea == "borrowed kick")
    assert {n.start for n in notes if n.pitch == 36} == set(range(16))
    assert {n for n in notes if n.pitch != 36} == {n for n in first.notes if n.pitch != 36}


@pytest.mark.parametrize(
    "names", [("pop hook", "trance arp"), ("pad", "house stabs"), ("house beat", "boom bap")]
)
def test_a_morph_moves_steadily_from_one_clip_to_the_other(names):
    first, second = map(LOOPS.get, names)
    steps = [first.notes, *takes(first, method="morph", partners=[second], takes=8)]
    away, towards = ([len(hits(s) ^ hits(end.notes)) for s in steps] for end in (first, second))
    assert len(steps) == 9
    assert all(a < b for a, b in pairwise(away))
    assert all(a > b for a, b in pairwise(towards))


def test_a_morph_says_when_there_is_nowhere_to_go():
    with pytest.raises(api.PhasewalkError, match="same notes"):
        api.vary(BASS, method="morph", partners=[replace(BASS, name="twin")])
    with pytest.raises(api.PhasewalkError, match="between drums and pitches"):
        api.vary(BASS, method="morph", partners=[DRUMS])


def test_a_cadence_goes_with_its_line_to_another_octave():
    (notes,) = takes(MELODY, register=-1, amount=0, cadences=[7, 15], takes=1)
    assert [note.pitch + 12 for note in notes] == [note.pitch for note in MELODY.notes]
