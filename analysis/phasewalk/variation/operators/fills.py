"""How a drummer marks the end of a phrase."""

from collections.abc import Callable

from phasewalk.music.pads import PEDAL_HAT, SIDE_STICK
from phasewalk.music.table import TickNote, Ticks
from phasewalk.variation.editing.events import time_of
from phasewalk.variation.editing.hits import (
    as_at,
    by_beat,
    hit,
    is_free_pad,
    main_pad,
    ordinary_steps,
    own_fills,
    pad_for,
    pads_for,
    pads_played,
    positions_of,
    same_beats,
    stays_put,
)
from phasewalk.variation.gesture import Edit, Gesture, Operator
from phasewalk.variation.passage import DOWNBEAT
from phasewalk.variation.planning.placements import closing_beats, last_beats, whole

#: As a share of a pad's ordinary level, a fill grows from the first of these to the second.
FILL_LEVELS = (0.65, 1.0)
#: By the steps in a beat: which are struck in a fill's earlier beats, and in its last.
OPENINGS = {4: ("x.x.", "x.x.", "x.xx", "x..x", "xxx."), 3: ("x.x", "x..", "xxx")}
CLOSINGS = {4: ("xxxx", "xxxx", "x.xx", "xxx.", "x.x."), 3: ("xxx", "xxx", "x.x")}
#: Figures that end on a fill's last step, for the hand that leaves the snare's backbeat.
BROKEN = (".x.x..xx", "..xx.x.x", ".xx..xxx", "...x.xx.", "x.xx.x.x")
#: How often a fill is followed by a crash, and leaves a played kick's pattern.
CRASH, HANDS_ONLY = 0.6, 0.4
#: A position and a pad.
Stroke = tuple[Ticks, int]
#: Gives a fill's strokes in order, from its lead pad and its toms, highest first.
Strokes = Callable[[Edit, int, list[int]], list[Stroke]]


def fill(edit: Edit) -> list[TickNote]:
    return edit.rng.choices(list(STYLES.values()), (5, 3, 2, 1.5, 0.5))[0](edit)


def _style(strokes: Strokes, *, over_groove: bool = False) -> Operator:
    def operator(edit: Edit) -> list[TickNote]:
        """The hands leave the pulse, or one does, for strokes that grow into the next bar."""
        passage, rng = edit.passage, edit.rng
        edit = edit.with_inside(straight_through(edit))
        lead = main_pad(passage, "snare", "tom", "percussion", "hat", "open hat", "ride", "kick")
        lead = pad_for(passage, "tom") if lead is None else lead
        if lead is None:
            return edit.inside
        # A groove on the side stick is too quiet for new toms, or for a long roll.
        is_quiet = lead == SIDE_STICK and not pads_played(passage, "tom")
        toms = [] if is_quiet else pads_for(passage, "tom")
        toms = sorted(rng.sample(toms, min(len(toms), rng.choice((2, 3)))), reverse=True)
        earliest = edit.span.end - 2 * passage.beat if is_quiet else edit.span.start
        played = [(n, pad) for n, pad in strokes(edit, lead, toms) if n >= earliest]
        if not played:
            return edit.inside
        notes = _left_under(edit, played, over_groove=over_groove)
        there = {(passage.position(note.start), note.pitch) for note in notes}
        hands = {n for n, pad in there if pad in pads_played(passage, "snare", "tom")}
        for count, (position, pad) in enumerate(played, 1):
            is_foot = pad in pads_played(passage, "kick")
            if (position, pad) not in there and (is_foot or position not in hands):
                loudness = FILL_LEVELS[0] + count / len(played) * (FILL_LEVELS[1] - FILL_LEVELS[0])
                notes.append(hit(passage, pad, position, 1 if is_foot else loudness))
        return notes + (_crash_after(edit) if rng.random() < CRASH else [])

    return operator


def _left_under(edit: Edit, played: list[Stroke], *, over_groove: bool) -> list[TickNote]:
    """What goes on through a fill."""
    passage, pads = edit.passage, {pad for _, pad in played}
    kit, kicks = passage.clip.kit, pads_played(passage, "kick")
    # Other percussion is played by other hands, and a kick that runs or is programmed stays.
    going_on = {pad for pad in kit.kinds if not is_free_pad(passage, pad)}
    going_on |= set(pads_played(passage, "percussion")) - pads
    is_running = len(positions_of(edit, kicks)) >= len(played)
    going_on |= set(kicks) if is_running or pads.isdisjoint(kicks) else kit.steady & set(kicks)
    going_on |= kit.pulse if over_groove else {PEDAL_HAT}
    bar = next(bar for bar in passage.bars if bar.holds(played[-1][0]))
    # On the toms, the hands leave the last backbeat too.
    is_on_toms = not pads.isdisjoint(kit.pads("tom", spare=True)) and not over_groove
    kept_until = (bar.start + bar.end - passage.step) // 2 if is_on_toms else bar.end
    first = time_of(passage, played[0][0]) - passage.step // 2
    return [
        note
        for note in edit.inside
        if note.start < first
        or note.pitch in going_on
        or (note in passage.anchors and (note.start < kept_until or note.pitch in kit.steady))
    ]


def _down_the_toms(edit: Edit, lead: int, toms: list[int]) -> list[Stroke]:
    positions, pads = (
        _fill_rhythm(edit),
        toms if toms and edit.rng.random() < 0.3 else [lead, *toms],
    )
    strokes = [
        (position, pads[n * len(pads) // len(positions)]) for n, position in enumerate(positions)
    ]
    # A foot that leaves its pattern keeps the beat.
    kick = main_pad(edit.passage, "kick") if toms and edit.rng.random() < HANDS_ONLY else None
    return sorted(
        strokes + [(n, kick) for n in positions if kick is not None and n in edit.passage.beats]
    )


def _on_the_snare(edit: Edit, lead: int, toms: list[int]) -> list[Stroke]:
    return [(position, lead) for position in _fill_rhythm(edit)]


def _between_the_beats(edit: Edit, lead: int, toms: list[int]) -> list[Stroke]:
    """A broken figure for one hand, while the other keeps time."""
    steps, figure = ordinary_steps(edit), edit.rng.choice(BROKEN)
    positions = [
        n for count, n in enumerate(reversed(steps)) if figure[-1 - count % len(figure)] == "x"
    ][::-1]
    pads = [lead, *toms[: edit.rng.choice((0, 1, 3))]]
    return [
        (position, pads[n * len(pads) // len(positions)]) for n, position in enumerate(positions)
    ]


def _linear(edit: Edit, lead: int, toms: list[int]) -> list[Stroke]:
    """Hands and foot take turns, in groups that cross the beat."""
    steps, kick, hands = ordinary_steps(edit), main_pad(edit.passage, "kick"), [lead, *toms]
    group = edit.rng.choice(("hhk", "hhkhhkhk", "hhhhkk"))
    is_free = kick is not None and not stays_put(edit.passage, kick)
    strokes = []
    for n, position in enumerate(steps):
        if group[n % len(group)] == "h":
            strokes.append((position, hands[n * len(hands) // len(steps)]))
        elif kick is not None and is_free:
            strokes.append((position, kick))
    return strokes


def _accents(edit: Edit, lead: int, toms: list[int]) -> list[Stroke]:
    """Three, three and two, on the snare and the lowest tom together."""
    steps = ordinary_steps(edit)
    positions = [position for n, position in enumerate(steps) if n % 8 in (0, 3, 6)]
    return [(n, pad) for n in positions for pad in dict.fromkeys((lead, *toms[-1:]))] + [
        (n, lead) for n in steps[-1:] if n not in positions
    ]


def straight_through(edit: Edit) -> list[TickNote]:
    """The groove goes on where the source has a fill."""
    passage, fills = edit.passage, own_fills(edit.passage)
    beats = by_beat(passage, edit.inside)
    for beat in filter(edit.span.holds, fills):
        if plain := [b for b in same_beats(passage)[beat] if b not in fills]:
            beats[beat] = as_at(passage, beat, plain[-1])
    return [note for notes in beats.values() for note in notes]


def drop_out(edit: Edit) -> list[TickNote]:
    """All but the backbone stops, and a crash brings it back."""
    notes = [note for note in edit.inside if note in edit.passage.anchors]
    # With no backbone, a long break would be a hole.
    last_beat = edit.span.end - edit.passage.beat
    notes = notes or [n for n in edit.inside if edit.passage.position(n.start) <= last_beat]
    return notes + _crash_after(edit)


def _fill_rhythm(edit: Edit) -> list[Ticks]:
    passage, positions = edit.passage, []
    beats, steps = [n for n in passage.beats if edit.span.holds(n)], ordinary_steps(edit)
    # One figure, played until the last beat, is easier to follow than a new one on each.
    choice = edit.rng.random()
    for beat in beats:
        own = [n for n in steps if beat <= n < beat + passage.beat]
        patterns = (CLOSINGS if beat == beats[-1] else OPENINGS).get(len(own), ("x" * len(own),))
        pattern = (
            edit.rng.choice(patterns)
            if beat == beats[-1]
            else patterns[int(choice * len(patterns))]
        )
        positions += [n for n, sign in zip(own, pattern, strict=True) if sign == "x"]
    return positions


def _crash_after(edit: Edit) -> list[TickNote]:
    """On the downbeat that follows the span, round the loop."""
    passage, pad = edit.passage, pad_for(edit.passage, "cymbal")
    is_whole = (passage.start, passage.end) == (passage.clip.start, passage.clip.end)
    position = passage.start if edit.span.end >= passage.end and is_whole else edit.span.end
    there = [note for note in edit.notes if passage.position(note.start) == position]
    hands = [note for note in there if note.pitch not in pads_played(passage, "kick")]
    is_free = len(hands) < 2 and not any(n.pitch in pads_played(passage, "cymbal") for n in hands)
    if pad is None or not there or not is_free or passage.strength(position) < DOWNBEAT:
        return []
    return [hit(passage, pad, position, 1)]


STYLES = {
    "tom fill": _style(_down_the_toms),
    "fill over the groove": _style(_between_the_beats, over_groove=True),
    "snare fill": _style(_on_the_snare),
    "linear fill": _style(_linear),
    "accents": _style(_accents),
}
GESTURES = (
    Gesture("fill", fill, last_beats, "contour", {"drums": 9}),
    Gesture("no fill", straight_through, whole, "smooth", {"drums": 2}),
    Gesture("break", drop_out, last_beats, "contour", {"drums": 0.5}),
    *(
        Gesture(name, style, closing_beats, "fill", {"drums": weight})
        for (name, style), weight in zip(STYLES.items(), (8, 4, 3, 2, 1), strict=True)
    ),
)
