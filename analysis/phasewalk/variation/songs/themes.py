"""A new tune for a new section, grown from the motif that opens the old one."""

from statistics import fmean

from phasewalk.music.table import TickNote
from phasewalk.variation.editing.events import held, struck
from phasewalk.variation.editing.fitting import Wish
from phasewalk.variation.editing.lines import rewritten
from phasewalk.variation.gesture import Edit
from phasewalk.variation.manners import is_arpeggiated
from phasewalk.variation.passage import Event, Span

#: For each of four bars, in semitones: how far the motif lies above the old tune's middle.
ARCS = ((4, 2, 6, 2), (5, 5, 7, 3), (3, 5, 7, 4), (7, 5, 3, 2))


def new_theme(edit: Edit) -> list[TickNote]:
    """Every four bars state the motif, answer it, take it on in sequence, and close."""
    passage, rng = edit.passage, edit.rng
    figures = [(bar, [e for e in edit.line if bar.holds(e.position)]) for bar in passage.bars]
    figures = [(bar, events) for bar, events in figures if events]
    if not figures or is_arpeggiated(passage):
        return edit.inside
    home, motif = next((each for each in figures if len(each[1]) > 2), figures[0])
    middle, arc = fmean(event.pitch for event in edit.line), rng.choice(ARCS)
    shape = [event.pitch - fmean(e.pitch for e in motif) for event in motif]
    # Upside down or backwards, it is related to the old tune and not the same.
    shape = rng.choice(([-step for step in shape], shape[::-1]))
    answer, wishes = max((len(motif) + 1) // 2, 1), list[Wish]()
    for n, bar in enumerate(passage.bars):
        count = len(motif) if n % 2 == 0 else answer if n % 4 == 1 else max(answer - 1, 1)
        events = _in_bar(edit, motif[:count], home, bar)
        if n % 2 and events:
            breath = bar.end - passage.beat
            events[-1] = held(events[-1], max(events[-1].end, breath))
        wishes += (Wish(e, middle + arc[n % 4] + s) for e, s in zip(events, shape, strict=False))
    return rewritten(edit, wishes) if wishes else edit.inside


def _in_bar(edit: Edit, events: list[Event], home: Span, bar: Span) -> list[Event]:
    places = ((event, event.position - home.start + bar.start) for event in events)
    steps = edit.passage.steps
    return [struck(edit.passage, event, n) for event, n in places if n in steps and bar.holds(n)]
