"""Notes that lead into what follows a span. `ornaments.py` lists their gestures."""

from phasewalk.music.table import TickNote
from phasewalk.variation.editing.events import (
    at_pitch,
    cut,
    end_before,
    leads_in,
    notes_of,
    time_of,
)
from phasewalk.variation.editing.fitting import Wish
from phasewalk.variation.editing.lines import played_at, rewritten
from phasewalk.variation.gesture import Edit
from phasewalk.variation.manners import chromatic_approaches
from phasewalk.variation.passage import OFFBEAT, Event

#: In semitones: a step of the scale, on average.
STEP = 1.75
#: How firmly an approach keeps its pitch, which is seldom in the chord.
APPROACHING = 5


def pickup(edit: Edit) -> list[TickNote]:
    """A run that leads into the next phrase, by steps."""
    passage, rng = edit.passage, edit.rng
    # A bass that leads in by itself needs no other turnaround.
    if not passage.line or leads_in(edit) or _rings_on(edit):
        return edit.inside
    fine = rng.random() < _share_of_subdivisions(edit)
    usable = [n for n in edit.positions if fine or passage.strength(n) >= OFFBEAT]
    usable = [
        n for n in usable if n > max(passage.anchored & {*usable}, default=edit.span.start - 1)
    ]
    # The note that a phrase comes to rest on is left to sound for a beat.
    rests = [e.position for e in edit.line if e.end - e.onset > 1.25 * passage.beat]
    usable = [n for n in usable if n >= max(rests, default=n - passage.beat) + passage.beat]
    run = usable[-rng.choice((2, 3, 3, 4)) :]
    if not run:
        return edit.inside
    target, palette = next_event(edit), passage.palette.pitches
    stride = rng.choice((STEP, STEP, 2 * STEP))
    room_below = (target.pitch - palette[0]) / max(palette[-1] - palette[0], 1)
    direction = 1 if rng.random() < 0.2 + room_below else -1
    wishes = [Wish(cut(e, time_of(passage, run[0]))) for e in edit.line if e.position < run[0]]
    model = edit.line[-1] if edit.line else target
    for n, (position, following) in enumerate(zip(run, [*run[1:], edit.span.end], strict=True)):
        new = played_at(edit, model, position, end_before(passage, position, following))
        wishes.append(Wish(new, target.pitch - direction * (STEP + stride * (len(run) - 1 - n))))
    return rewritten(edit, wishes)


def approaches(edit: Edit) -> list[TickNote]:
    """The last note before a new root becomes a step to it, or the last two do."""
    passage, line, target = edit.passage, edit.line, next_event(edit)
    if not line or _rings_on(edit) or (target.pitch - line[-1].pitch) % 12 in (0, 1, 2, 10, 11):
        return edit.inside
    # A figure that ends on a note of its own is not to lose it.
    if [event.pitch % 12 for event in line].count(line[-1].pitch % 12) < min(len(line), 2):
        return edit.inside
    count, side = edit.rng.choice((1, 1, 2)), edit.rng.choice((-1, -1, 1))
    side = side if passage.palette.pitches[0] + 2 <= target.pitch else 1
    steps = [n for n in edit.positions if passage.strength(n) >= OFFBEAT and n > line[0].position]
    late = [e.position for e in line[1:] if edit.span.end - e.position <= passage.beat]
    run = (late if len(late) >= count else sorted({*late, *steps}))[-count:]
    wishes = [Wish(cut(e, time_of(passage, run[0]))) for e in line if run and e.position < run[0]]
    for n, (position, following) in enumerate(zip(run, [*run[1:], edit.span.end], strict=False)):
        own = next((event for event in line if event.position == position), None)
        event = own or played_at(edit, line[-1], position, end_before(passage, position, following))
        wishes.append(
            Wish(
                cut(event, time_of(passage, following)),
                target.pitch + side * STEP * (len(run) - n),
                APPROACHING,
            )
        )
    return rewritten(edit, wishes) if run else edit.inside


def chromatic_approach(edit: Edit) -> list[TickNote]:
    """Just before the next root, the note a semitone below it, or else above."""
    passage, target = edit.passage, next_event(edit)
    options = [
        (position, pitch)
        for position, pitch in chromatic_approaches(passage)
        if abs(pitch - target.pitch) == 1
        and 0 < edit.span.end - position <= passage.beat // 2
        and position in passage.steps
        and edit.line
        and position >= edit.line[-1].position
        and position not in passage.anchored
        and abs(edit.line[-1].pitch - target.pitch) > 1
    ]
    if not options or _rings_on(edit):
        return edit.inside
    position, pitch = min(options)
    new = played_at(edit, edit.line[-1], position, end_before(passage, position, edit.span.end))
    earlier = notes_of(cut(event, new.onset) for event in edit.line if event.position < position)
    return earlier + at_pitch(new, pitch)


def next_event(edit: Edit) -> Event:
    """The line's next event after the span, round the loop."""
    before, after = edit.neighbours
    # Where the span holds the line's first event, that is what its end leads back to.
    if after and (before or after.position >= edit.span.end):
        return after
    return (edit.line or edit.passage.line)[0]


def _rings_on(edit: Edit) -> bool:
    """Whether the line is held past the span, so that there is nothing there to lead into."""
    return bool(edit.line) and edit.line[-1].end > edit.span.end + edit.passage.beat // 2


def _share_of_subdivisions(edit: Edit) -> float:
    line = edit.passage.line
    return 1.5 * sum(edit.passage.strength(event.position) < OFFBEAT for event in line) / len(line)
