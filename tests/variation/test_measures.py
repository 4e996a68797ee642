import pytest
from msgspec.structs import replace

from phasewalk.compose.measures import change
from phasewalk.features.listening import analyse_clip
from phasewalk.music.table import playing, tick_notes
from phasewalk.variation.insight import compared
from tests.material import line

SOURCE = line([60, 62, 64, 67, 65, 64, 62, 59])
HEARD = analyse_clip(SOURCE)


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (lambda note: replace(note, start=note.start + 0.1), 0),
        (lambda note: replace(note, start=note.start + 0.25), 1),
        (lambda note: replace(note, pitch=note.pitch + 12), 0.5),
        (lambda note: replace(note, pitch=note.pitch + (note.start < 1)), 0.25),
        (lambda note: replace(note, velocity=1, duration=0.1), 0),
    ],
)
def test_change_counts_steps_and_pitches(edit, expected):
    take = tick_notes(playing(replace(SOURCE, notes=tuple(map(edit, SOURCE.notes)))))
    assert change(tick_notes(HEARD.heard), take, HEARD.fine_grid, pitched=True) == expected


def test_motion_harmony_and_leap_by_hand():
    assert list(compared(HEARD, SOURCE).values()) == pytest.approx([1, 1, 1])
    found = compared(HEARD, line([60, 62, 64, 67, 60, 60, 60, 60]))
    assert found["motion"] == pytest.approx(2 / 6)
    assert found["harmony"] == pytest.approx((5 + 2 + 2 + 1) / (28 * 12) ** 0.5)
    assert found["leap"] == pytest.approx((14 / 7 + 0.25) / (15 / 7 + 0.25))
