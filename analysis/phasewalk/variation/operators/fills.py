"""How a drummer marks the end of a phrase."""

from phasewalk.music.pads import SIDE_STICK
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
)
from phasewalk.variation.gesture import Edit, Gesture
from phasewalk.variation.passage import DOWNBEAT
from phasewalk.variation.planning.placements import last_beats, whole

#: As a share of a pad's ordinary level, a fill grows from the first of these to the second.
FILL_LEVELS = (0.65, 1.0)
#: By the steps in a beat: which are struck in a fill's earlier beats, and in its last.
OPENINGS = {4: ("x.x.", "x.x.", "x.xx", "x..x", "xxx."), 3: ("x.x", "x..", "xxx")}
CLOSINGS = {4: ("xxxx", "xxxx", "x.xx", "xxx.", "x.x."), 3: ("xxx", "xxx", "x.x")}
#: How often a fill goes down the toms, is followed by a crash, and leaves a played kick out.
ON_TOMS, CRASH, HANDS_ONLY = 0.7, 0.7, 0.4


def fill(edit: Edit) -> list[TickNote]:
    """The hands leave the pulse for a run over the snare and toms that grows into the next bar."""
    passage, rng = edit.passage, edit.rng
    edit = edit.with_inside(straight_through(edit))
    lead = main_pad(passage, "snare", "tom", "percussion", "hat", "open hat", "ride", "kick")
    lead = pad_for(passage, "tom") if lead is None else lead
    positions = _fill_rhythm(edit)
    if lead is None or not positions:
        return edit.inside
    # A groove on the side stick is too quiet for new toms, or for a long roll.
    if lead == SIDE_STICK and not pads_played(passage, "tom"):
        positions = [n for n in positions if n >= edit.span.end - 2 * passage.beat]
    is_on_toms = rng.random() < ON_TOMS and (lead != SIDE_STICK or pads_played(passage, "tom"))
    toms = pads_for(passage, "tom") if is_on_toms else []
    toms = sorted(rng.sample(toms, min(len(toms), rng.choice((2, 3)))), reverse=True)
    pads = toms if toms and rng.random() < 0.3 else [lead, *toms]
    first, kicks = time_of(passage, positions[0]) - passage.step // 2, pads_played(passage, "kick")
    is_running = len(positions_of(edit, kicks)) >= len(positions)
    feet = [
        *passage.clip.kit.steady.intersection(kicks),
        *(kicks if is_running or rng.random() > HANDS_ONLY else ()),
    ]
    # Other percussion is played by other hands.
    others = [pad for pad in pads_played(passage, "percussion") if pad not in pads]
    others += [pad for pad in passage.clip.kit.kinds if not is_free_pad(passage, pad)]
    bar = next(bar for bar in passage.bars if bar.holds(positions[-1]))
    # On the toms, the hands leave the last backbeat too.
    kept_until = (bar.start + bar.end - passage.step) // 2 if toms else bar.end
    notes = [
        n
        for n in edit.inside
        if n.start < first
        or n.pitch in (*feet, *others)
        or (n in passage.anchors and (n.start < kept_until or n.pitch in passage.clip.kit.steady))
    ]
    hands = {
        passage.position(n.start)
        for n in notes
        if n.pitch not in (*kicks, *others) or n.pitch == lead
    }
    for n, position in enumerate(positions):
        if position not in hands:
            loudness = FILL_LEVELS[0] + (n + 1) / len(positions) * (FILL_LEVELS[1] - FILL_LEVELS[0])
            notes.append(hit(passage, pads[n * len(pads) // len(positions)], position, loudness))
    # Under a run down the toms, a foot that was free keeps the beat.
    if toms and kicks and not feet:
        beats = set(positions).intersection(passage.beats) - positions_of(
            edit.with_inside(notes), kicks
        )
        notes += [hit(passage, kicks[0], beat, 1) for beat in sorted(beats)]
    return notes + (_crash_after(edit) if rng.random() < CRASH else [])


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


GESTURES = (
    Gesture("fill", fill, last_beats, "contour", {"drums": 9}),
    Gesture("no fill", straight_through, whole, "smooth", {"drums": 2}),
    Gesture("break", drop_out, last_beats, "contour", {"drums": 0.5}),
)
