"""Plan: the ways in which an answer can take up the call's motifs."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from statistics import fmean
from typing import NamedTuple

from phasewalk.duet.scales import Scale
from phasewalk.features.events import TOGETHER, event_onsets
from phasewalk.features.listening import ClipAnalysis
from phasewalk.music.table import BEAT, TickNote, Ticks, tick_notes

Notes = list[TickNote]
#: A note this early belongs to the next beat.
EARLY = BEAT // 7
#: The degrees by which a line is sequenced, and those by which chords are.
LINE_STEPS, CHORD_STEPS = (-1, 1, -2, 2, -3, 3), (-2, 2, 3, -3, 1, -1)
#: A call with no more events than this is one figure, which the answer adds to.
FIGURE = 3


class Development(NamedTuple):
    name: str
    notes: Notes


def events_of(notes: Sequence[TickNote]) -> list[Notes]:
    """Each from its lowest note up."""
    events = list[Notes]()
    for note in sorted(notes):
        if events and note.start - events[-1][0].start <= TOGETHER:
            events[-1].append(note)
        else:
            events.append([note])
    return [sorted(event, key=lambda note: note.pitch) for event in events]


def developments(call: ClipAnalysis, scale: Scale) -> Iterator[Development]:
    notes, is_line = tick_notes(call.heard), call.role in ("melody", "bass")
    steps = LINE_STEPS if is_line else CHORD_STEPS

    def moved(some: Notes, by: int) -> Notes:
        return _voiced(some, scale, by) if call.role == "chords" else sequenced(some, scale, by)

    yield from (Development("sequenced", moved(notes, by)) for by in steps)
    if is_line:
        for by in (0, -1, 1, -2, 2):
            yield Development("inverted", _inverted(notes, scale, by))
    if not (halves := _halves(call, notes)):
        return
    head, rest, apart = halves
    opening = min(rest).start - EARLY
    for by in steps[:4]:
        yield Development("restated", head + moved(rest, by))
        # The call's last motif opens the answer.
        swapped = _moved_by(rest, -apart), _moved_by(moved(head, by), apart)
        yield Development("taken up", _joined(*swapped))
        yield Development(
            "opening repeated",
            _joined(moved(head, by), _moved_by(moved(head, 2 * by if is_line else 0), apart)),
        )
        yield Development("ending repeated", _joined(swapped[0], moved(rest, by)))
        if is_line:
            yield Development("half inverted", head + _inverted(rest, scale, by))
        if call.role == "melody":
            late = [note for note in _moved_by(moved(head, by), BEAT) if note.start < opening]
            yield Development("displaced", _joined(late, moved(rest, by)))


def sequenced(notes: Notes, scale: Scale, steps: int) -> Notes:
    """A note outside the scale stays as far from the note that it leads to."""
    events = events_of(notes)
    leads = {
        event[0]: after[-1].pitch
        for event, after in pairwise(events)
        if len(event) == 1
        and event[0].pitch % 12 not in scale.degrees
        and scale.moved(event[0].pitch, steps) == scale.moved(after[-1].pitch, steps)
    }
    return [
        note._replace(
            pitch=scale.moved(leads[note], steps + (1 if note.pitch > leads[note] else -1))
            if note in leads
            else scale.moved(note.pitch, steps)
        )
        for note in notes
    ]


def _inverted(notes: Notes, scale: Scale, steps: int) -> Notes:
    own = [scale.step_of(note.pitch) for note in notes]
    mirror = min(own) + max(own) + steps
    return [
        n._replace(pitch=scale.pitch_at(mirror - step)) for n, step in zip(notes, own, strict=True)
    ]


def _voiced(notes: Notes, scale: Scale, steps: int) -> Notes:
    """Other chords, each in the inversion that lies nearest to where the hand was."""
    return [note for event in events_of(notes) for note in chord_moved(event, scale, steps)]


def chord_moved(event: Notes, scale: Scale, steps: int) -> Notes:
    pitches = [scale.moved(note.pitch, steps) for note in event]
    # A bass note that lies apart stays the bass.
    apart = len(event) > 3 and event[1].pitch - event[0].pitch >= 5
    bass, hand = pitches[:apart], pitches[apart:]
    if len(hand) > 2 and steps:
        centre = fmean(note.pitch for note in event[apart:])
        turned = [hand[-1] - 12, *hand[:-1]] if steps > 0 else [*hand[1:], hand[0] + 12]
        is_open = (
            len({*turned}) == len(turned)
            and max(bass, default=0) + 2 < min(turned) <= max(turned) < 128
        )
        if (
            is_open
            and _seconds(turned) <= _seconds(hand)
            and abs(fmean(turned) - centre) < abs(fmean(hand) - centre)
        ):
            hand = sorted(turned)
    return [note._replace(pitch=pitch) for note, pitch in zip(event, bass + hand, strict=True)]


def _seconds(pitches: list[int]) -> int:
    return sum(0 < a - b <= 2 for a in pitches for b in pitches)


def _halves(call: ClipAnalysis, notes: Notes) -> tuple[Notes, Notes, Ticks] | None:
    """The call's two motifs, and the whole beats from the first to the second."""
    onsets = event_onsets(call.heard)
    if len(onsets) <= FIGURE:
        return None
    first, last = int(onsets[0]), int(onsets[-1])
    bar = int(call.grid.bars.lines[1] - call.grid.bars.lines[0])
    pulse = int(call.grid.bars.pulses[0])
    span = last - first + pulse
    unit = bar if span > 1.4 * bar else 2 * pulse if span > 3 * pulse else pulse
    apart = max(round(span / 2 / unit), 1) * unit
    # A pickup goes with the motif that it leads to, so the cut is where the call itself began.
    start = first if (first + EARLY) % bar >= bar / 2 else (first + EARLY) // unit * unit
    parts = [list(some) for _, some in groupby(notes, lambda n: n.start >= start + apart - EARLY)]
    is_even = len(parts) == 2 and min(len(events_of(part)) for part in parts) >= max(
        len(onsets) / 4, 2
    )
    return (parts[0], parts[1], apart) if is_even else None


def _moved_by(notes: Notes, ticks: Ticks) -> Notes:
    return [note._replace(start=note.start + ticks, end=note.end + ticks) for note in notes]


def _joined(first: Notes, second: Notes) -> Notes:
    """The first gives way to the second."""
    join = min(second).start
    return [n._replace(end=min(n.end, join)) for n in first if n.start < join - EARLY] + second
