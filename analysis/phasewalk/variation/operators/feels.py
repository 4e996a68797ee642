"""Another feel for the same chords or roots: driven in eighths, or held."""

from itertools import groupby

from phasewalk.music.table import BEAT, TickNote
from phasewalk.variation.editing.events import cut, end_before, followers, held, struck, time_of
from phasewalk.variation.gesture import Edit, Gesture
from phasewalk.variation.manners import is_plain
from phasewalk.variation.passage import OFFBEAT, ON_BEAT, Event
from phasewalk.variation.planning.placements import ending, last_bars

#: An added stroke between the beats is this loud, beside the one that it repeats.
SOFTER = 0.9
FIGURES = ("x", "x..x..x.", "x.xx.x.x", "x..x.xxx")


def driven(edit: Edit) -> list[TickNote]:
    """What is held, or followed by a short rest, is struck again on every eighth or beat."""
    passage, notes = edit.passage, list[TickNote]()
    is_slow = len(passage.events) * 2 <= len(passage.beats)
    least = ON_BEAT if is_slow and edit.rng.random() < 0.4 else OFFBEAT
    # A held part has room for a figure in its eighths.
    figure = edit.rng.choice(FIGURES) if is_slow and least == OFFBEAT else FIGURES[0]
    for event, following in zip(edit.events, followers(edit, edit.events), strict=False):
        until = min(following - BEAT // 2, event.end + passage.beat)
        again = [
            n
            for n in edit.positions
            if event.position + BEAT // 2 <= n <= until
            and passage.strength(n) >= least
            and figure[(n - edit.span.start) * 2 // BEAT % len(figure)] == "x"
        ]
        if not again or event.end > edit.span.end + passage.step:
            notes += event.notes
            continue
        notes += cut(event, end_before(passage, event.position, again[0])).notes
        for position, after in zip(again, [*again[1:], following], strict=True):
            end = end_before(passage, position, min(after, position + passage.beat))
            gain = 1 if passage.strength(position) >= ON_BEAT else SOFTER
            new = struck(passage, event, position, end)
            notes += [note._replace(velocity=round(gain * note.velocity)) for note in new.notes]
    return notes


def sustained(edit: Edit) -> list[TickNote]:
    """Each chord is struck once, and held until the next."""
    passage, kept = edit.passage, list[Event]()
    for _, run in groupby(
        edit.events, lambda event: passage.harmony(event.position, event.end).root
    ):
        events = list(run)
        is_one_chord = all(events[0].classes >= event.classes for event in events)
        kept += events[:1] if is_one_chord else events
    # A bass that alternates with its chords is a pattern, and must not stop halfway.
    if len(kept) == len(edit.events) or any(len(event.notes) < 2 for event in edit.events):
        return edit.inside
    ends = (time_of(passage, n) - BEAT // 16 for n in followers(edit, kept))
    return [note for event, end in zip(kept, ends, strict=True) for note in held(event, end).notes]


GESTURES = (
    Gesture(
        "driving pulse", driven, last_bars, "sharpen", {"chords": 3, "bass": 3}, suits=is_plain
    ),
    Gesture(
        "driving ending", driven, ending, "sharpen", {"chords": 2.5, "bass": 1}, suits=is_plain
    ),
    Gesture("held chords", sustained, ending, "smooth", {"chords": 2}),
)
