"""How chords and accompaniments are played: their rhythm, and whether they are struck or spread."""

from itertools import accumulate, groupby, pairwise

from phasewalk.music.table import BEAT, TickNote, Ticks
from phasewalk.variation.editing.events import (
    cut,
    drawn,
    end_before,
    followers,
    moved,
    notes_of,
    struck,
    time_of,
    without,
)
from phasewalk.variation.editing.voicings import LOW
from phasewalk.variation.gesture import Edit, Gesture
from phasewalk.variation.passage import DOWNBEAT, HALF_BAR, OFFBEAT, ON_BEAT, Event
from phasewalk.variation.planning.placements import ending, every_bar, figures, whole

#: How often a spread chord rises, and a restruck one leaves its bass held.
RISING, BASS_HELD = 0.75, 0.4
#: The orders in which a chord's upper notes are broken, counted from the lowest.
BREAKS = ((0, 1, 2, 1), (-1, -2, 0, -2), (0, -1, 1, -1), (-1, 0, -2, 0), (0, 1, -1, 0))
#: In steps of the scale, from a chord's own top note.
TURNS = ((1,), (-1,), (1, 2), (-1, -2), (2, 1), (1, -1))


def new_rhythm(edit: Edit) -> list[TickNote]:
    """The same chords, struck on a rhythm whose onsets are spread as evenly as the grid allows."""
    passage, rng, events = edit.passage, edit.rng, edit.events
    # A chord that lasts beyond the span is a drone, and has no rhythm to change.
    if not events or events[-1].end > edit.span.end + passage.beat:
        return edit.inside
    changes = [e for n, e in enumerate(events) if n == 0 or e.classes != events[n - 1].classes]
    pattern = _even_rhythm(edit, events[0].position)
    # Keeping some of the old onsets makes it a variation of the old rhythm.
    old = [e.position for e in events if rng.random() > 1.5 * edit.strength]
    kept = {*old, *(event.position for event in changes)}
    new = [n for n in pattern if n in passage.steps and all(abs(n - k) >= BEAT // 2 for k in kept)]
    positions, notes = sorted(kept.union(new)), list[TickNote]()
    holds_bass = rng.random() < BASS_HELD and min(len(event.notes) for event in events) > 3
    for position, following in zip(positions, [*positions[1:], edit.span.end], strict=True):
        model = [event for event in events if event.position <= position][-1]
        was_next = next((e.position for e in events if e.position > position), edit.span.end)
        if (model.position, was_next) == (position, following):
            notes += model.notes
            continue
        bass = model.notes[:1] if holds_bass and model.notes[0].end > following - BEAT // 4 else ()
        upper = Event(model.position, model.notes[len(bass) :])
        notes += struck(passage, upper, position, end_before(passage, position, following)).notes
        notes += bass if model.position == position else ()
    return notes


def anticipations(edit: Edit) -> list[TickNote]:
    """A new chord comes an eighth before its bar, and is held over. The last bars do so first."""
    passage, events = edit.passage, edit.events
    positions = [event.position for event in events]
    early = [
        n
        for n in range(1, len(events))
        if passage.strength(positions[n]) == DOWNBEAT
        and positions[n - 1] < positions[n] - BEAT // 2 in passage.steps
    ]
    chosen = early[::-2][: max(round(edit.strength * len(events)), 1)]
    for n in chosen:
        events = [
            *events[: n - 1],
            cut(events[n - 1], time_of(passage, positions[n] - BEAT // 2)),
            moved(passage, events[n], positions[n] - BEAT // 2, events[n].end),
            *events[n + 1 :],
        ]
    return notes_of(events)


def spread_chords(edit: Edit) -> list[TickNote]:
    """A held chord's upper notes enter one by one over its bass."""
    passage, notes, rising = edit.passage, list[TickNote](), edit.rng.random() < RISING
    count = edit.rng.choice((2, 3, 4))
    for event, following in zip(edit.events, followers(edit, edit.events), strict=False):
        upper = list(event.notes[1:][-count:])
        limit = min(following, event.end) - BEAT // 2
        steps = [n for n in edit.positions if event.position < n <= limit]
        slow = [n for n in steps if passage.strength(n) >= OFFBEAT]
        steps = slow if len(slow) >= len(upper) else steps
        if len(steps) < len(upper):
            upper = []
        notes += [note for note in event.notes if note not in upper]
        for note, position in zip(upper if rising else upper[::-1], steps, strict=False):
            notes += moved(passage, Event(event.position, (note,)), position, note.end).notes
    return notes


def broken_chords(edit: Edit) -> list[TickNote]:
    """A held chord is struck, and then its upper notes go round in eighths over the rest."""
    passage, notes, pattern = edit.passage, list[TickNote](), edit.rng.choice(BREAKS)
    for event, following in zip(edit.events, followers(edit, edit.events), strict=False):
        stop, upper = min(following, event.end), event.notes[1:][-3:]
        steps = [n for n in edit.positions if event.position + passage.beat <= n < stop - BEAT // 4]
        steps = [n for n in steps if passage.strength(n) >= OFFBEAT][-4:]
        if len(steps) < 2 or len(upper) < 2:
            notes += event.notes
            continue
        notes += [
            n._replace(end=time_of(passage, steps[0])) if n in upper else n for n in event.notes
        ]
        # Two notes are too few for a pattern, so the bass lends its octave.
        octave = upper[0]._replace(pitch=event.notes[0].pitch + 12)
        if len(upper) == 2 and octave.pitch in passage.palette.members - set(event.pitches):
            upper = tuple(sorted((*upper, octave), key=lambda note: note.pitch))
        order = pattern if len(upper) > 2 else range(pattern[0], pattern[0] + len(steps))
        for n, (position, after) in enumerate(zip(steps, [*steps[1:], following], strict=True)):
            model = Event(event.position, (upper[order[n] % len(upper)],))
            # Under a chord that lasts beyond the span, each note's last stroke rings on.
            is_last = all((order[n] - later) % len(upper) for later in order[n + 1 : len(steps)])
            rings = is_last and event.end > following + passage.beat
            end = event.end if rings else min(time_of(passage, after), event.end)
            notes += struck(passage, model, position, end).notes
    return notes


def top_line(edit: Edit) -> list[TickNote]:
    """Where a chord is struck again, its top note steps along the scale and makes a small tune."""
    passage, notes = edit.passage, list[TickNote]()
    turn = edit.rng.choice(TURNS)
    for _, run in groupby(edit.events, lambda event: event.pitches):
        events = list(run)
        count = min(max(round(2 * edit.strength * len(events)), 2), len(events) - 1)
        for n, event in enumerate(events, count - len(events)):
            *lower, top = event.notes
            harmony = passage.harmony(event.position, event.end)
            is_exposed = passage.strength(event.position) >= HALF_BAR
            classes = harmony.chord if is_exposed else harmony.scale
            options = sorted(
                p
                for p in {*passage.palette.pitches, top.pitch}
                if p == top.pitch
                or (
                    p % 12 in classes
                    and all(p > o.pitch + 1 and (p - o.pitch) % 12 not in (1, 6) for o in lower)
                )
            )
            here = options.index(top.pitch)
            step = turn[n * len(turn) // count] if n >= 0 and len(event.classes) > 2 else 0
            step = step if 0 <= here + step < len(options) else -step
            is_near = 0 <= here + step < len(options) and abs(options[here + step] - top.pitch) <= 5
            notes += [*lower, top._replace(pitch=options[here + step]) if is_near else top]
    return notes


def fuller_accompaniment(edit: Edit) -> list[TickNote]:
    """Notes of the chord fill the steps on which nothing under the tune is struck."""
    passage, under = edit.passage, without(edit.inside, edit.line)
    events = passage.events_of(under)
    # Single notes between the chords of a waltz or a stride would be heard as slips.
    if len(events) < 2 or 3 * sum(len(event.notes) > 1 for event in events) > len(events):
        return edit.inside
    taken = {event.position for event in events}
    free = [n for n in edit.positions if n > events[0].position and n not in taken]
    # A rest in the accompaniment is meant, and a slow one is not given sixteenths.
    free = [n for n in free if any(e.position < n < e.end + passage.step for e in events)]
    if all(passage.strength(position) >= OFFBEAT for position in taken):
        free = [n for n in free if passage.strength(n) >= OFFBEAT]
    count = min(max(round(1.5 * edit.strength * len(edit.inside)), 1), len(free))
    added: list[TickNote] = []
    for position in sorted(drawn(edit.rng, free, lambda n: passage.steps[n].weight ** 2, count)):
        before = [event for event in events if event.position < position][-1]
        following = min([n for n in taken if n > position] + [position + BEAT, edit.span.end])
        time, chord = time_of(passage, position), passage.harmony(position).chord
        held = {n.pitch for n in (*edit.notes, *added) if n.start < following and n.end > time}
        low, high = min(n.pitch for n in under), max(n.pitch for n in under)
        pitches = [
            pitch
            for pitch in passage.palette.pitches
            if max(low + 7, LOW) <= pitch <= max(high + 2, low + 16)
            and pitch % 12 in chord
            and pitch not in held
        ]
        if pitches:
            pitch = min(pitches, key=lambda p: abs(p - before.pitch - 4) + 3 * edit.rng.random())
            model = Event(before.position, before.notes[-1:])
            (note,) = struck(passage, model, position, time_of(passage, following)).notes
            added.append(note._replace(pitch=pitch, velocity=round(0.9 * note.velocity)))
    return edit.inside + added


def thinner_accompaniment(edit: Edit) -> list[TickNote]:
    """Under the tune, notes off the strong beats go."""
    passage = edit.passage
    events = passage.events_of(without(edit.inside, edit.line))
    # In a stride or a waltz, the chords after the bass note are all the harmony there is.
    weak = [
        event
        for before, event in pairwise(events)
        if passage.strength(event.position) < HALF_BAR and len(event.notes) <= len(before.notes)
    ]
    count = min(max(round(1.5 * edit.strength * len(weak)), 1), len(weak))
    gone = drawn(
        edit.rng, weak, lambda e: 1 if passage.strength(e.position) == ON_BEAT else 3, count
    )
    return notes_of(edit.line) + notes_of(event for event in events if event not in gone)


def _even_rhythm(edit: Edit, first: Ticks) -> list[Ticks]:
    """Such as 3 3 2: a few more or fewer onsets than the span has, in eighths or sixteenths."""
    passage, rng = edit.passage, edit.rng
    length = min(edit.span.end - first, max(bar.end - bar.start for bar in passage.bars))
    unit = (
        rng.choice((BEAT // 2, BEAT // 2, BEAT // 4))
        if BEAT // 4 % passage.step == 0
        else passage.step
    )
    units = max(length // unit, 1)
    wanted = len(edit.events) * length // (edit.span.end - first) + rng.choice((-1, 1, 1, 2, 2, 3))
    count = min(
        max(wanted, 2, units // 3 if unit < BEAT // 2 else 0), max(units * unit * 2 // BEAT - 2, 1)
    )
    gaps = [units * (n + 1) // count - units * n // count for n in range(count)]
    if count == 2 and rng.random() < 0.7:
        # Two even halves are the dullest rhythm, so the second comes early.
        gaps = [max(gaps[0] - 1, 1), units - max(gaps[0] - 1, 1)]
    turn = rng.randrange(count)
    cell = list(accumulate((unit * gap for gap in (gaps[turn:] + gaps[:turn])[:-1]), initial=0))
    starts = range(first, edit.span.end, units * unit)
    return [start + offset for start in starts for offset in cell if start + offset < edit.span.end]


GESTURES = (
    Gesture("new rhythm", new_rhythm, every_bar, "walk", {"chords": 3}),
    Gesture("new rhythm at the end", new_rhythm, ending, "walk", {"chords": 1.5}),
    Gesture("top line", top_line, every_bar, "contour", {"chords": 3}, ("rhythm",)),
    Gesture("top line at the end", top_line, ending, "contour", {"chords": 4}, ("rhythm",)),
    Gesture("anticipated chords", anticipations, whole, "walk", {"chords": 1}, ("pitch",)),
    Gesture("broken chords", broken_chords, every_bar, "walk", {"chords": 3}),
    Gesture("spread chords", spread_chords, every_bar, "sharpen", {"chords": 2}),
    Gesture("fuller accompaniment", fuller_accompaniment, figures, "sharpen", {"piano": 1.5}),
    Gesture("fuller ending", fuller_accompaniment, ending, "sharpen", {"piano": 1.5}),
    Gesture("thinner accompaniment", thinner_accompaniment, figures, "smooth", {"piano": 0.45}),
)
