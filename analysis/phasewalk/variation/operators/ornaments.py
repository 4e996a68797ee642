"""Small things that a player adds to a line, or leaves out of it."""

from itertools import pairwise

from phasewalk.music.table import BEAT, TickNote, Ticks
from phasewalk.variation.editing.events import (
    cut,
    drawn,
    end_before,
    followers,
    held,
    how_many,
    is_legato,
    notes_of,
    retimed,
    struck,
    time_of,
    without,
)
from phasewalk.variation.editing.fitting import Wish
from phasewalk.variation.editing.lines import played_at, rewritten
from phasewalk.variation.gesture import Edit, Gesture
from phasewalk.variation.manners import is_free, is_riff, is_sustained
from phasewalk.variation.operators._lead_ins import (
    STEP,
    approaches,
    chromatic_approach,
    next_event,
    pickup,
)
from phasewalk.variation.passage import DOWNBEAT, ON_BEAT, Event
from phasewalk.variation.planning.placements import ending, every_bar, figures, last_beats

#: How often a note is pushed early, where it could go either way.
EARLY = 0.75


def passing_notes(edit: Edit) -> list[TickNote]:
    """Late in a gap, a note that leads to the next one."""
    passage, line = edit.passage, edit.line
    targets = [*line[1:], next_event(edit)] if line else []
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


def echo(edit: Edit) -> list[TickNote]:
    """A rest is answered with the notes that came before it, round the loop."""
    passage, line = edit.passage, edit.passage.line_of(edit.notes)
    lap, beat = passage.end - passage.start, passage.beat
    copies = []
    for last, after in zip(line, [*line[1:], *line[:1]], strict=True):
        stop = after.position if after.position > last.position else after.position + lap
        figure = [event for event in line if 0 <= last.position - event.position < 2 * beat]
        figure = figure[-edit.rng.randint(2, 4) :]
        # A tune's long note may be cut short for its echo, but a bass's holds the harmony.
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


def _few(edit: Edit, available: int) -> int:
    """More than two added notes in a bar, or one in a bass, are clutter at a low amount."""
    bars = max((edit.span.end - edit.span.start) / (4 * BEAT), 0.5)
    most = max(2, 4 * edit.passage.target.amount) / (
        2 if edit.passage.policy.favours == "roots" else 1
    )
    return min(how_many(edit, available), max(round(bars * most), 1))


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
)
