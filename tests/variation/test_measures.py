import pytest
from msgspec.structs import replace

from benchmarks.judging import gauge_for, judge
from phasewalk.music.table import playing
from phasewalk.variation.measures import batch_of
from tests.material import line

PITCHES = [60, 62, 64, 67, 65, 64, 62, 59]
SOURCE = line(PITCHES)


def table(notes):
    return playing(replace(SOURCE, notes=tuple(notes), length=5))


def judged(notes):
    return judge(gauge_for(SOURCE), table(notes))


def test_a_clip_is_exactly_like_itself():
    assert tuple(vars(judged(SOURCE.notes)).values()) == pytest.approx((0, 1, 1, 1, 1))


EDITS = [
    (lambda note: replace(note, start=note.start + 0.4), 0),
    (lambda note: replace(note, start=note.start + 0.5), 1),
    (lambda note: replace(note, pitch=note.pitch + 12), 0.5),
    (lambda note: replace(note, pitch=note.pitch + (note.start < 1)), 0.25),
    (lambda note: replace(note, velocity=1, duration=0.1), 0),
]


@pytest.mark.parametrize(("edit", "change"), EDITS)
def test_change_counts_steps_and_pitches(edit, change):
    assert judged(map(edit, SOURCE.notes)).change == change


def test_drafts_measure_the_same_together_as_alone():
    gauge, drafts = gauge_for(SOURCE), [table(map(edit, SOURCE.notes)) for edit, _ in EDITS]
    together = vars(gauge.measure(batch_of(drafts)))
    for index, draft in enumerate(drafts):
        for name, alone in vars(gauge.measure(batch_of([draft]))).items():
            assert together[name][index] == pytest.approx(alone[0])


def test_motion_harmony_and_leap_by_hand():
    found = judged(line([60, 62, 64, 67, 60, 60, 60, 60]).notes)
    assert found.motion == pytest.approx(2 / 6)
    assert found.harmony == pytest.approx((5 + 2 + 2 + 1) / (28 * 12) ** 0.5)
    assert found.leap == pytest.approx((14 / 7 + 0.25) / (15 / 7 + 0.25))


def test_copy_sees_through_shifts_transpositions_and_lateness():
    assert judged(line([pitch + 3 for pitch in PITCHES[3:] + PITCHES[:3]]).notes).copy == 1
    assert (
        judged(replace(n, start=n.start + 0.3 * (n.pitch % 4 == 0)) for n in SOURCE.notes).copy == 1
    )
    assert judged(line([60] * 8).notes).copy == 0.25
