import pytest
from msgspec.structs import replace

from phasewalk.music.table import playing
from phasewalk.variation.measures import Profile, copy, measure
from phasewalk.variation.reading import read
from tests.material import line

PITCHES = [60, 62, 64, 67, 65, 64, 62, 59]
SOURCE = line(PITCHES)


def profiles(notes):
    grid = read(SOURCE).grid
    source = Profile(playing(SOURCE), grid, grid.bars.lines, drums=False)
    return source, source.of(playing(replace(SOURCE, notes=tuple(notes), length=5)))


def test_a_clip_is_exactly_like_itself():
    assert tuple(vars(measure(*profiles(SOURCE.notes))).values()) == pytest.approx((0, 1, 1, 1, 1))


@pytest.mark.parametrize(
    ("edit", "change"),
    [
        (lambda note: replace(note, start=note.start + 0.4), 0),
        (lambda note: replace(note, start=note.start + 0.5), 1),
        (lambda note: replace(note, pitch=note.pitch + 12), 0.5),
        (lambda note: replace(note, pitch=note.pitch + (note.start < 1)), 0.25),
        (lambda note: replace(note, velocity=1, duration=0.1), 0),
    ],
)
def test_change_counts_steps_and_pitches(edit, change):
    assert measure(*profiles(map(edit, SOURCE.notes))).change == change


def test_copy_sees_through_shifts_and_transpositions():
    assert copy(*profiles(line([pitch + 3 for pitch in PITCHES[3:] + PITCHES[:3]]).notes)) == 1
    assert copy(*profiles(line([60] * 8).notes)) == 0.25
