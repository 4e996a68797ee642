"""Music for tests: the examples, made-up clips, and a collection kept outside the repository."""

import dataclasses
import os
import random
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import strategies as st

from phasewalk import api
from phasewalk.compose.methods import METHODS
from phasewalk.examples import example_clips
from phasewalk.formats.midi.writer import encode_clips
from phasewalk.music.clip import Clip, Metre, Note

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("PHASEWALK_TEST_DATA", ROOT.parent / "shared" / "data"))
FOLDERS = ("melody", "bass", "chords", "piano", "drums")
needs_data = pytest.mark.skipif(
    not DATA.is_dir(), reason="the collection of real music is absent (PHASEWALK_TEST_DATA)"
)

MELODY, BASS, CHORDS, DRUMS = EXAMPLES = example_clips()


def some(cases):
    """The cases as a list. A test of each of them would pass if there were none, so that fails."""
    cases = list(cases)
    assert cases, "the case under test never occurs"
    return cases


def loops(folder):
    paths = sorted((DATA / "clips" / folder).glob("*.mid"))
    assert len(paths) >= 40
    return paths


def midi_file(path, *clips):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encode_clips(clips))
    return path


def line(pitches, step=0.5, **fields):
    notes = tuple(Note(pitch, n * step, step) for n, pitch in enumerate(pitches))
    return Clip(notes, len(pitches) * step, **fields)


def long_line(count):
    """A tune of sixteenths that never repeats itself."""
    luck, degree, pitches = random.Random(count), 7, []
    for _ in range(count):
        degree = min(max(degree + luck.choice((-2, -1, -1, 1, 1, 2)), 0), 14)
        pitches.append(55 + 12 * (degree // 7) + (0, 2, 4, 5, 7, 9, 11)[degree % 7])
    return line(pitches, 0.25, name="long")


def ordered(notes):
    return sorted(notes, key=lambda note: (note.start, note.pitch, note.duration, note.velocity))


def played_by(gesture, clip, **options):
    """The notes of some takes that have only this gesture."""
    method = dataclasses.replace(METHODS["auto"], gestures=(gesture,))
    with patch.dict(METHODS, auto=method):
        takes = api.vary(clip, **{"seed": 1, **options}).takes
    return [ordered(take.parts[0].clip.notes) for take in some(takes)]


@st.composite
def clips(draw):
    """Awkward clips: any metre, loop and register, with muted, stray and overlapping notes."""
    metre = Metre(*draw(st.sampled_from([(4, 4), (4, 4), (3, 4), (6, 8), (5, 8), (7, 16), (2, 2)])))
    change = draw(st.sampled_from([(), (), (), ((3, 2),), ((3, 8),)]))
    bar = 4 * metre.numerator / metre.denominator
    start = draw(st.sampled_from([0, 0, 0, -1, 8, 2.37]))
    length = draw(st.sampled_from([0.5, 3, 4, 8, 16, 9.5613, 80]))
    step = draw(st.sampled_from([1 / 4, 1 / 3, 1 / 2, 1, 0.137]))
    lowest = draw(st.sampled_from([0, 36, 60, 110]))
    note = st.builds(
        Note,
        pitch=st.integers(lowest, min(lowest + draw(st.sampled_from([0, 5, 17, 40])), 127)),
        start=st.builds(
            lambda n, lean: start + n * step + lean,
            st.integers(-1, int(length / step) + 1),
            st.sampled_from([0, 0, 0, 0.013, -0.021, 1e-5]),
        ),
        duration=st.sampled_from([step, step, step / 2, 0.01, 2, 7.3]),
        velocity=st.sampled_from([1, 64, 100.5, 127]),
        mute=st.sampled_from([False] * 9 + [True]),
        probability=st.sampled_from([1.0, 0.3333]),
    )
    notes = draw(st.lists(note, min_size=1, max_size=40))
    notes.append(Note(lowest, start, step))
    return Clip(
        tuple(notes),
        length,
        start,
        (metre, *(Metre(*then, 2 * bar) for then in change)),
        percussion=draw(st.sampled_from([False, False, False, True])),
        pedal=draw(st.sampled_from([(), (), ((start, start + length / 2),)])),
        bends=draw(st.sampled_from([(), (), ((start + 1.5, start + 2.5),)])),
    )
