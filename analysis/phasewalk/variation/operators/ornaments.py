"""Small things that a player adds to a line, or leaves out of it."""

from itertools import pairwise

from phasewalk.music.table import BEAT, TickNote, Ticks
from phasewalk.variation.editing.events import (
    at_pitch,
    cut,
    drawn,
    end_before,
    followers,
    held,
    how_many,
    is_legato,
    leads_in,
    notes_of,
    retimed,
    struck,
    time_of,
    without,
)
from phasewalk.variation.editing.fitting import Wish
from phasewalk.variation.editing.lines import played_at, rewritten
from phasewalk.variation.gesture import Edit, Gesture
from phasewalk.variation.manners import chromatic_approaches, is_free, is_riff, is_sustained
from phasewalk.variation.passage import DOWNBEAT, OFFBEAT, ON_BEAT, Event
from phasewalk.variation.planning.placements import ending, every_bar, figures, last_beats

#: In semitones: a step of the scale, on average.
STEP = 1.75
#: How often a note is pushed early, where it could go either way.
EARLY = 0.75
#: How firmly an approach keeps its pitch, which is seldom in the chord.
APPROACHING = 5


def passing_notes(edit: Edit) -> list[TickNote]:
    """Late in a gap, a note that leads to the next one."""
    passage, line = edit.passage, edit.line
    targets = [*line[1:], _after(edit)] if line else []
    openings = [
        (n, position)
        for n, (event, following) in enumerate(zip(line, followers(edit, line), strict=False))
        for position in edit.positions
        if event.position < position < following
        and event.end <= following + passage.beat
        and position >= event.position + min(passage.beat, (following - event.position) // 2)
        and following - position <= min(BEAT, position - event.position)
    ]
    chosen = dict(
        drawn(edit.rng, openings, lambda o: passage.steps[o[1]].weight, _few(edit, len(openings)))
    )
    wishes = []
    for n, (event, target, following) in enumerate(
        zip(line, targets, followers(edit, line), strict=False)
    ):
        if n not in chosen:
            wishes.append(Wish(event))
            continue
        leap, side = target.pitch - event.pitch, edit.rng.choice((-1, 1))
        # Between two notes a third or more apart, and otherwise beside the second.
        pitch = target.pitch - STEP * ((1 if leap > 0 else -1) if abs(leap) > 2 else side)
        pitch = pitch if abs(pitch - event.pitch) > 1 else 2 * target.pitch - pitch
        new = played_at(edit, event, chosen[n], end_before(passage, chosen[n], following))
        wishes += [Wish(cut(event, new.onset)), Wish(new, pitch)]
    return rewritten(edit, wishes)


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
    target, palette = _after(edit), passage.palette.pitches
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
    passage, line, target = edit.passage, edit.line, _after(edit)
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
    passage, target = edit.passage, _after(edit)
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


def echo(edit: Edit) -> list[TickNote]:
    """A rest is answered with the notes that came before it, round the loop."""
    passage, line = edit.passage, edit.passage.line_of(edit.notes)
    lap, beat = passage.end - passage.start, passage.beat
    copies = []
    for last, after in zip(line, [*line[1:], *line[:1]], strict=True):
        stop = after.position if after.position > last.position else after.position + lap
        figure = [event for event in line if 0 <= last.position - event.position < 2 * beat]
        figure = figure[-edit.rng.randint(2, 4) :]
        # A tune's long note may be cut short for its echo, but a bass's is the floor.
        ringing = min(last.end - last.onset, lap if passage.policy.anchors else 2 * beat)
        least = last.position + ringing - figure[0].position
        shifts = [n for n in range(beat, stop - last.position, beat) if n >= least]
        if shifts:
            shift, by = edit.rng.choice(shifts), edit.rng.choice((0, 0, -3.5, 3.5, 7))
            places = [passage.start + (e.position + shift - passage.start) % lap for e in figure]
            if all(edit.span.holds(n) and n in passage.steps for n in places):
                copies += [
                    Wish(struck(passage, event, n), event.pitch + by)
                    for event, n in zip(figure, places, strict=True)
                ]
    return rewritten(edit, [*map(Wish, edit.line), *copies])


def repeated_notes(edit: Edit) -> list[TickNote]:
    """A note is struck again, late in its length or in the rest after it."""
    passage = edit.passage
    line = edit.events if passage.policy.repeats_by == "rhythm" else edit.line
    taken = {event.position for event in line}
    free = [n for n in edit.positions if line and n > line[0].position and n not in taken]
    chosen = drawn(edit.rng, free, lambda n: passage.steps[n].weight, _few(edit, len(free)))
    positions, events = sorted(taken.union(chosen)), list[Event]()
    for position, following in zip(positions, [*positions[1:], edit.span.end], strict=False):
        model = [event for event in line if event.position <= position][-1]
        end = end_before(passage, position, following)
        new = played_at(edit, model, position, end) if position in chosen else model
        events.append(cut(new, time_of(passage, following)) if following in chosen else new)
    return without(edit.inside, line) + notes_of(events)


def pushes(edit: Edit) -> list[TickNote]:
    """An event comes a step or an eighth early, or else late."""
    passage, rng = edit.passage, edit.rng
    whole = passage.target.lock == "pitch" or passage.policy.repeats_by == "rhythm"
    events = edit.events if whole else edit.line
    positions = [event.position for event in events]
    loose = [n for n in range(len(events)) if positions[n] not in passage.anchored]
    count = how_many(edit, len(loose), 0.5)
    for n in drawn(
        rng, loose, lambda n: 3 if passage.strength(positions[n]) >= ON_BEAT else 1, count
    ):
        before = positions[n - 1] if n else edit.span.start - 1
        after = positions[n + 1] if n + 1 < len(events) else edit.span.end
        is_alone = len(events) == 1 and passage.target.lock == "pitch"
        is_opening = passage.strength(positions[n]) == DOWNBEAT and not is_alone
        room = [
            p
            for p in edit.positions
            if before < p < after and 0 < abs(p - positions[n]) <= BEAT // 2
        ]

        def weight(position: Ticks, old: Ticks = positions[n]) -> float:
            return passage.steps[position].weight * (EARLY if position < old else 1 - EARLY)

        positions[n] = (
            positions[n] if is_opening else next(iter(drawn(rng, room, weight, 1)), positions[n])
        )
    return retimed(edit, events, positions) if events else edit.inside


def fewer_notes(edit: Edit) -> list[TickNote]:
    """Weak events go, and what led into them is held."""
    passage = edit.passage
    events = edit.events if passage.policy.repeats_by == "rhythm" else edit.line
    loose = [
        event
        for before, event in pairwise(events)
        if event.position not in passage.anchored
        and passage.strength(event.position) < DOWNBEAT
        and passage.harmony(event.position).root == passage.harmony(before.position).root
        and (
            len(event.notes) < 3
            or {n.pitch for n in event.notes} == {n.pitch for n in before.notes}
        )
    ]
    count = min(how_many(edit, len(loose), 1.2), (len(events) + 1) // 2)
    gone = drawn(edit.rng, loose, lambda event: 3.0 ** -passage.strength(event.position), count)
    kept = list[Event]()
    for event in events:
        if event not in gone:
            kept.append(event)
        elif is_legato(kept[-1], event.position):
            kept[-1] = held(kept[-1], max(event.end, kept[-1].end))
    return without(edit.inside, events) + notes_of(kept)


def held_note(edit: Edit) -> list[TickNote]:
    """The line comes to rest early, on a long note of the chord."""
    passage, line = edit.passage, edit.line
    beats = [n for n, event in enumerate(line[:-1]) if passage.strength(event.position) >= ON_BEAT]
    last_bar = max(bar.start for bar in passage.bars if bar.start < edit.span.end)
    beats = [n for n in beats or range(len(line) - 1) if line[n].position > last_bar]
    if not beats:
        return edit.inside
    n = edit.rng.choice(beats[:2])
    last = held(line[n], max(line[-1].end, time_of(passage, edit.span.end - passage.beat)))
    return rewritten(
        edit, [*map(Wish, line[:n]), Wish(last, last.pitch + edit.rng.choice((-4, 0, 4)))]
    )


def _few(edit: Edit, available: int) -> int:
    """More than two added notes in a bar, or one in a bass, are clutter at a low amount."""
    bars = max((edit.span.end - edit.span.start) / (4 * BEAT), 0.5)
    most = max(2, 4 * edit.passage.target.amount) / (
        2 if edit.passage.policy.favours == "roots" else 1
    )
    return min(how_many(edit, available), max(round(bars * most), 1))


def _rings_on(edit: Edit) -> bool:
    """Whether the line is held past the span, so that there is nothing there to lead into."""
    return bool(edit.line) and edit.line[-1].end > edit.span.end + edit.passage.beat // 2


def _after(edit: Edit) -> Event:
    """The line's next event after the span, round the loop."""
    before, after = edit.neighbours
    # Where the span holds the line's first event, that is what its end leads back to.
    if after and (before or after.position >= edit.span.end):
        return after
    return (edit.line or edit.passage.line)[0]


def _share_of_subdivisions(edit: Edit) -> float:
    line = edit.passage.line
    return 1.5 * sum(edit.passage.strength(event.position) < OFFBEAT for event in line) / len(line)


GESTURES = (
    Gesture(
        "passing notes", passing_notes, figures, "sharpen", {"melody": 2.5, "bass": 1.5, "piano": 2}
    ),
    Gesture(
        "moving top voice", passing_notes, every_bar, "walk", {"chords": 2.5}, suits=is_sustained
    ),
    Gesture("pickup", pickup, last_beats, "walk", {"melody": 2, "piano": 1.5}),
    Gesture("pickup", pickup, last_beats, "walk", {"chords": 1}, suits=is_sustained),
    Gesture(
        "echo in the rests", echo, every_bar, "walk", {"melody": 2, "bass": 1.5}, suits=is_free
    ),
    Gesture("approach notes", approaches, every_bar, "walk", {"bass": 4}),
    Gesture("chromatic approaches", chromatic_approach, every_bar, "walk", {"bass": 4}),
    Gesture("repeated chords", repeated_notes, figures, "sharpen", {"chords": 0.7}),
    Gesture("skips", repeated_notes, every_bar, "sharpen", {"bass": 2}, suits=is_riff),
    Gesture("turnaround", pickup, last_beats, "walk", {"bass": 8}),
    Gesture(
        "repeated notes",
        repeated_notes,
        figures,
        "sharpen",
        {"melody": 0.3, "bass": 0.4, "piano": 0.1},
    ),
    Gesture(
        "pushes",
        pushes,
        figures,
        "walk",
        {"melody": 0.3, "bass": 0.2, "chords": 0, "piano": 0.2, "drums": 0},
        ("pitch",),
        suits=is_free,
    ),
    Gesture(
        "fewer notes",
        fewer_notes,
        figures,
        "smooth",
        {"melody": 0.5, "bass": 0.2, "chords": 0, "piano": 0.5},
    ),
    Gesture(
        "plainer ending", fewer_notes, ending, "smooth", {"melody": 0.7, "bass": 0.1, "chords": 0}
    ),
    Gesture(
        "held ending",
        held_note,
        ending,
        "smooth",
        {"melody": 1.5, "bass": 0, "piano": 0.3},
        suits=is_free,
    ),
)
