"""Play: one gesture on one passage."""

from random import Random

from phasewalk.music.table import TickNote
from phasewalk.variation.constraints.candidate import Candidate
from phasewalk.variation.gesture import Edit, Gesture
from phasewalk.variation.passage import Span
from phasewalk.variation.planning.placements import every_bar, last_beats

#: Up to this amount, a second gesture keeps out of the bars that the first has changed.
APART_UP_TO = 0.45


def played(
    gesture: Gesture, before: Candidate, size: float, rng: Random, take: int, take_seed: int
) -> list[TickNote]:
    """The passage's notes after the gesture, unchecked. `size` is from 0 to 1."""
    passage, notes, seed = before.passage, before.notes, rng.getrandbits(32)
    #: By what a span held: where it starts, its notes, and what became of them.
    done: dict[object, tuple[Span, list[TickNote], list[TickNote]]] = {}
    spans = gesture.placement(passage, size, rng)
    if passage.policy.keeps_ideas_apart and passage.target.amount <= APART_UP_TO:
        spans = _apart(gesture, spans, before)
    groups = [span.group for span in spans]
    for span in spans:
        chance = Random(seed + span.group)
        edit = Edit(passage, notes, span, size, chance, before.context, take, take_seed)
        if groups.count(span.group) == 1 or not edit.inside:
            notes = edit.outside + gesture.operator(edit)
            continue
        placed = sorted([(passage.position(n.start) - span.start, n.pitch, n) for n in edit.inside])
        old = [note for _, _, note in placed]
        content = span.group, span.end - span.start, tuple([each[:2] for each in placed])
        if content in done:
            new = _restated(*done[content], span, old)
        else:
            new = gesture.operator(edit)
            done[content] = span, old, new
        notes = edit.outside + new
    if (pads := passage.target.pads) is None:
        return notes
    return [n for n in notes if n.pitch in pads] + [n for n in before.notes if n.pitch not in pads]


def _apart(gesture: Gesture, spans: list[Span], before: Candidate) -> list[Span]:
    """Those that keep out of the bars that have changed, along with their repeats."""
    bars, passage = before.changed_bars, before.passage
    taken = [s for s in spans if any(s.start < bar.end and bar.start < s.end for bar in bars)]
    # A bass's figure and its turnaround are heard as two ideas, whichever came first.
    if passage.policy.anchors == "roots" and len(passage.bars) > 1:
        if gesture.placement is last_beats:
            return spans
        if gesture.placement is every_bar and 2 * len(taken) < len(spans):
            return [span for span in spans if span not in taken]
    groups = {span.group for span in taken}
    return [span for span in spans if span.group not in groups]


def _restated(
    first: Span, was: list[TickNote], became: list[TickNote], span: Span, notes: list[TickNote]
) -> list[TickNote]:
    """Change an exact repeat as its first statement was, keeping its own timing and touch."""
    twins = {(old.start, old.origin): (old, twin) for old, twin in zip(was, notes, strict=True)}
    origins = {old.origin: twin.origin for old, twin in twins.values()}
    shift, result = span.start - first.start, []
    for note in became:
        if note.parent == 0 and (note.start, note.origin) in twins:
            old, twin = twins[note.start, note.origin]
            end = twin.end if note.end == old.end else note.end + shift
            velocity = twin.velocity + note.velocity - old.velocity
            result.append(twin._replace(pitch=note.pitch, end=end, velocity=velocity))
        else:
            origin = origins.get(note.origin, note.origin) if note.parent == 0 else note.origin
            result.append(
                note._replace(start=note.start + shift, end=note.end + shift, origin=origin)
            )
    return result
