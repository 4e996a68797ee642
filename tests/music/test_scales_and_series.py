import numpy as np
import pytest
from music21.sieve import Sieve

from phasewalk.music.clip import Clip, Note
from phasewalk.music.scales import read_scale
from phasewalk.thesis.series import constant_rate, event_list, variable_rate


@pytest.mark.parametrize(
    ("text", "classes"),
    [
        ("E minor", [0, 2, 4, 6, 7, 9, 11]),
        ("em", [0, 2, 4, 6, 7, 9, 11]),
        (" B\u266d  Minor-Pentatonic", [1, 3, 5, 8, 10]),
        ("f sharp blues", [0, 1, 4, 6, 9, 11]),
        ("Bb", [0, 2, 3, 5, 7, 9, 10]),
        ("b blues", [2, 4, 5, 6, 9, 11]),
        ("C, Eb, G", [0, 3, 7]),
        ("C B", [0, 11]),
        ("[0 4 7]", [0, 4, 7]),
        ("3@0 | 12@1", [0, 1, 3, 6, 9]),
    ],
)
def test_scales_as_people_type_them(text, classes):
    assert np.flatnonzero(read_scale(text)[60:72]).tolist() == classes


@pytest.mark.parametrize(
    "text", ["", "H major", "C wobbly", "0,12", "0@1", "(3@0", "3@0 4", "2@0&2@1", "3@0|"]
)
def test_what_is_no_scale_is_refused(text):
    with pytest.raises(ValueError):  # noqa: PT011 - the parameter supplies the message
        read_scale(text)


@pytest.mark.parametrize(
    "formula",
    [
        "8@0|8@3|8@6",
        "3@2&4@1|5@0",
        "-(3@2|4@1)&-5@0|11@2",
        "3@0^4@0",
        "{2@0|3@1}&5@4",
        "2@1|3@0^5@1&4@2",
    ],
)
def test_sieves_agree_with_music21(formula):
    assert np.flatnonzero(read_scale(formula)).tolist() == Sieve(formula, list(range(128)))()


CLIP = Clip((Note(60, 0, 1, 90), Note(64, 1, 0.5, 90), Note(55, 1, 0.5, 50), Note(64, 2, 2, 70)), 4)


def as_lists(series, *names):
    return [series[name].tolist() for name in names]


def test_event_list():
    assert as_lists(event_list(CLIP), "pitch", "interval", "gap", "duration", "velocity") == [
        [60, 55, 64, 64],
        [0, -5, 9, 0],
        [1, 0, 1, 2],
        [1, 0.5, 0.5, 2],
        [90, 50, 90, 70],
    ]


def test_constant_rate():
    assert as_lists(constant_rate(CLIP, 0.5), "pitch", "velocity") == [
        [60, 60, 64, 64, 64, 64, 64, 64],
        [90, 90, 90, 0, 70, 70, 70, 70],
    ]


def test_variable_rate():
    series = variable_rate(CLIP)
    assert as_lists(series, "pitch", "pitch_held") == [[60, 64, 64], [1, 1, 2]]
    assert as_lists(series, "velocity", "velocity_held") == [[90, 70], [2, 2]]
