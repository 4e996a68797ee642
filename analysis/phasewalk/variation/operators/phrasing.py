"""What a singer does with a whole phrase: moves it, or leaves it early."""

from collections.abc import Iterable

from phasewalk.music.table import TickNote, Ticks
from phasewalk.variation.editing.events import held, time_of
from phasewalk.variation.editing.fitting import Wish
from phasewalk.variation.editing.lines import rewritten
from phasewalk.variation.gesture import Edit, Gesture
from phasewalk.variation.manners import is_free
from phasewalk.variation.passage import ON_BEAT
from phasewalk.variation.planning.placements import answers, ending, first_ending

#: In semitones: a third, a fourth, a fifth and an octave, each up or down.
TRANSPOSITIONS = (3.5, 5, 7, 12, -3.5, -5, -7, -12)
#: How firmly a transposed line keeps its shape against the chords.
FIRMNESS = 1.5
MOST_SKIPPED = 5


def transposed(edit: Edit) -> list[TickNote]:
    """The same figure, from another note of the scale."""
    pitches, palette = [event.pitch for event in edit.line], edit.passage.palette.pitches
    fitting = [
        by
        for by in TRANSPOSITIONS
        if pitches and palette[0] <= min(pitches) + by and max(pitches) + by <= palette[-1]
    ]
    if not fitting:
        return edit.inside
    by = edit.rng.choices(fitting, [abs(by) for by in fitting])[0]
    return rewritten(edit, [Wish(event, event.pitch + by, FIRMNESS) for event in edit.line])


def held_note(edit: Edit) -> list[TickNote]:
    """The line comes to rest early, on a long note of the chord."""
    passage, line = edit.passage, edit.line
    stops = _in_last_bar(edit, _on_beats(edit) or range(len(line) - 1))
    if not stops:
        return edit.inside
    n = edit.rng.choice(stops[:2])
    end = max(line[-1].end, time_of(passage, edit.span.end - passage.beat))
    return _ending_at(edit, n, end, line[n].pitch + edit.rng.choice((-4, 0, 4)))


def early_close(edit: Edit) -> list[TickNote]:
    """The phrase skips to its last note, on a beat of its last bar."""
    passage, line = edit.passage, edit.line
    stops = _in_last_bar(edit, _on_beats(edit))
    # A busy line would stop dead.
    if not stops or len(line) - stops[0] > MOST_SKIPPED + 1:
        return edit.inside
    n = edit.rng.choice(stops[:2])
    end = min(time_of(passage, line[n].position + 2 * passage.beat), line[-1].end)
    return _ending_at(edit, n, end, line[-1].pitch)


def _on_beats(edit: Edit) -> list[int]:
    """Indexes into the line, but for its last event."""
    return [n for n, e in enumerate(edit.line[:-1]) if edit.passage.strength(e.position) >= ON_BEAT]


def _in_last_bar(edit: Edit, indexes: Iterable[int]) -> list[int]:
    """Those whose events come after the span's last downbeat."""
    last_bar = max(bar.start for bar in edit.passage.bars if bar.start < edit.span.end)
    return [n for n in indexes if edit.line[n].position > last_bar]


def _ending_at(edit: Edit, index: int, end: Ticks, pitch: int) -> list[TickNote]:
    last = Wish(held(edit.line[index], end), pitch)
    return rewritten(edit, [*map(Wish, edit.line[:index]), last])


GESTURES = (
    Gesture(
        "held ending",
        held_note,
        ending,
        "smooth",
        {"melody": 1.5, "bass": 0, "piano": 0.3},
        suits=is_free,
    ),
    Gesture(
        "transposed ending", transposed, ending, "contour", {"melody": 3, "piano": 1}, ("rhythm",)
    ),
    Gesture("transposed answers", transposed, answers, "contour", {"melody": 0.8}, ("rhythm",)),
    Gesture("transposed phrase", transposed, first_ending, "contour", {"melody": 1.2}, ("rhythm",)),
    Gesture(
        "early close", early_close, ending, "smooth", {"melody": 4, "piano": 0.5}, suits=is_free
    ),
    Gesture(
        "early first close", early_close, first_ending, "smooth", {"melody": 1.5}, suits=is_free
    ),
)
