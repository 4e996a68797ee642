"""Bars, grids, roles and keys."""

import numpy as np
import pytest
from msgspec.structs import replace

from phasewalk import api
from phasewalk.features.grid import find_grid
from phasewalk.features.keys import safe_classes
from phasewalk.features.listening import analyse_clip, listen
from phasewalk.features.roles import detect_role
from phasewalk.music.bars import bars_of
from phasewalk.music.chord import CHORDS as ALL_CHORDS
from phasewalk.music.clip import Clip, Metre, Note
from phasewalk.music.table import BEAT
from tests.material import CHORDS, EXAMPLES, FOLDERS, MELODY, loops, needs_data


@pytest.mark.parametrize(
    ("clip", "lines"),
    [
        (Clip((), 5, start=-1), [-4, 0, 4]),
        (Clip((), 4, start=9), [8, 12, 16]),
        (Clip((), 9, metres=(Metre(4, 4), Metre(6, 8, 2), Metre(5, 16, 8))), [0, 2, 5, 8, 9.25]),
    ],
)
def test_bar_lines_cover_what_plays(clip, lines):
    assert (bars_of(clip).lines / BEAT).tolist() == lines


@pytest.mark.parametrize(
    ("beat", "division", "groove"),
    [
        ([0], 2, [0, 0]),
        ([0, 1 / 3, 2 / 3], 3, [0, 0, 0]),
        ([0, 0.3, 0.5, 0.8], 4, [0, 192, 0, 192]),
    ],
)
def test_the_grid_is_the_coarsest_that_fits(beat, division, groove):
    onsets = np.array([round((n + place) * BEAT) for n in range(8) for place in beat])
    grid = find_grid(onsets, bars_of(Clip((), 8)))
    assert (BEAT // grid.step, grid.groove[:division].tolist()) == (division, groove)


def test_roles_from_the_notes_alone():
    for clip in EXAMPLES:
        assert detect_role(replace(clip, percussion=False)).role == clip.name
    assert detect_role(replace(MELODY, notes=MELODY.notes + CHORDS.notes)).role == "piano"
    doubled = MELODY.notes + tuple(replace(n, pitch=n.pitch + 12) for n in MELODY.notes)
    assert detect_role(replace(MELODY, notes=doubled)).role == "melody"


@needs_data
def test_real_drums_are_told_from_pitched_loops():
    def drums(folder):
        clips = [replace(api.read(path).clips[0], percussion=False) for path in loops(folder)]
        return [detect_role(clip).role == "drums" for clip in clips]

    assert np.mean(drums("drums")) >= 0.95
    assert np.mean([found for folder in FOLDERS[:4] for found in drums(folder)]) <= 0.02


@pytest.mark.parametrize(
    ("used", "host", "safe"),
    [
        ([0], (), [0]),
        ([0, 4], (), [0, 2, 4, 7, 9]),
        ([0, 1, 2], (), [0, 1, 2]),
        ([0], (0, 3, 5, 7, 10), [0, 3, 5, 7, 10]),
        ([1], (0, 3, 5, 7, 10), [1]),
    ],
)
def test_a_class_is_safe_only_if_every_possible_key_has_it(used, host, safe):
    shares = np.bincount(used, minlength=12) / len(used)
    assert np.flatnonzero(safe_classes(shares, host)).tolist() == safe


@pytest.mark.parametrize(
    ("clip", "words"),
    [
        (Clip((Note(128, 0, 1),), 4), "pitch is 128"),
        (Clip((Note(60.5, 0, 1),), 4), "pitch is not whole"),
        (Clip((Note(60, float("nan"), 1),), 4), "start is nan"),
        (Clip((Note(60, 0, -1),), 4), "duration is -1"),
        (Clip((Note(60, 0, 1),), 1e9), "0 to 100,000 beats"),
        (Clip((Note(60, 0, 1),), 4, metres=(Metre(4, 3),)), "no usable metre"),
    ],
)
def test_an_impossible_clip_is_refused(clip, words):
    with pytest.raises(api.PhasewalkError, match=words):
        api.vary(clip)


@pytest.mark.parametrize("length", [1, 4000])
def test_the_beats_that_are_analysed_follow_the_notes_and_not_the_rests(length):
    notes = [Note(pitch, 4000 * n, length) for n in range(8) for pitch in (57, 60, 64)]
    heard = listen([analyse_clip(Clip(tuple(notes), 100_000))])
    assert len(heard.progression.chords) < 1000
    assert heard.progression.beats.sounding.sum() == 24 * length * BEAT
    played = heard.progression.chords[heard.progression.beats.sounding.any(axis=1)]
    assert {ALL_CHORDS[chord] for chord in played} == {(9, "m")}
