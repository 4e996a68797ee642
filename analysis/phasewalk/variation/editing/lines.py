"""Writing a new line: an operator gives a free contour, and this fits it to the harmony."""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from phasewalk.dynamics.paths import cheapest_path
from phasewalk.features.events import TOGETHER
from phasewalk.features.harmony import CLASHES, under_pedal
from phasewalk.music.table import BEAT, Floats, Ints, Mask, TickNote, Ticks, from_rows
from phasewalk.parameters import HARMONY_PULL
from phasewalk.variation.editing.events import notes_of, struck, without
from phasewalk.variation.gesture import Edit
from phasewalk.variation.passage import ON_BEAT, Event, Passage, per_passage

#: What a semitone costs: away from the wanted pitch, and away from the wanted interval.
PITCH_COST, INTERVAL_COST = 0.3, 0.15
#: What a note outside its chord costs at each metric strength, from a subdivision to a downbeat.
#: A note of a beat or more counts as a downbeat, and a chord that is sure counts double.
NON_CHORD_COSTS = (0.2, 0.4, 1.2, 2.2, 2.2)
#: For such a note in a line that has none, such as an arpeggio.
BREAKS_ARPEGGIO = 6.0
#: For leaving such a note by a leap, and for reaching it by one.
LEFT_BY_LEAP, REACHED_BY_LEAP = 1.5, 0.7
#: For a repeated note or a turn that the contour does not have, and for a tritone or seventh.
OTHER_DIRECTION, AWKWARD_LEAP = 0.9, 1.2
#: For a note outside its beat's scale, one that clashes, and one that crosses another voice.
OUTSIDE_SCALE, CLASH, CROSSING = 8.0, 5.0, 8.0
#: For each semitone of a move. Without it, fitting a line to the chords widens its leaps.
SIZE_COST = 0.08
#: For going against what the role favours.
FAVOUR = 0.35
#: For a pitch struck twice, in a line that never does that.
REPEAT = 1.5
#: For a chromatic note that leads nowhere, and a close that hangs.
UNRESOLVED = 4.0
#: Pitches further than this from every wanted one are not tried.
FURTHEST = 7


class Wish(NamedTuple):
    """A note of a new line, before its pitch is settled."""

    #: Its timing, velocity and octave doublings.
    event: Event
    #: In semitones, and not necessarily whole. None keeps the event's pitch.
    pitch: float | None = None
    #: Multiplies what it costs to miss the pitch.
    firmness: float = 1.0


def with_contour(edit: Edit, pitches: Iterable[float]) -> list[TickNote]:
    """The span's notes, with a wanted pitch for each event of its line."""
    return rewritten(edit, [Wish(*pair) for pair in zip(edit.line, pitches, strict=True)])


def played_at(edit: Edit, model: Event, position: Ticks, end: Ticks) -> Event:
    """A new event of the line. Where the line has one already, that one's touch is kept."""
    own = next((event for event in edit.line if event.position == position), None)
    if own and abs(own.end - end) <= edit.passage.step // 2:
        return own
    return struck(edit.passage, own or model, position, end)


def rewritten(edit: Edit, wishes: Sequence[Wish]) -> list[TickNote]:
    """The span's notes with its line replaced. The passage's anchors stay in it."""
    passage = edit.passage
    by_position = {wish.event.position: wish for wish in wishes}
    for event in edit.line:
        if event.position in passage.anchored:
            wish = by_position.get(event.position)
            is_own = wish and (wish.event.onset, wish.event.pitch) == (event.onset, event.pitch)
            by_position[event.position] = Wish(wish.event if wish and is_own else event)
    line = [by_position[position] for position in sorted(by_position)]
    # A note that is wanted where it is stays, even a chromatic one.
    line = [
        Wish(w.event)
        if w.pitch is not None and abs(w.pitch - w.event.pitch) < 0.5 and w.event in edit.line
        else w
        for w in line
    ]
    others = without(edit.inside, edit.line)
    if all(wish.pitch is None for wish in line):
        return others + notes_of(wish.event for wish in line)
    return others + [
        note._replace(pitch=note.pitch + pitch - wish.event.pitch)
        for wish, pitch in zip(line, _fitted(edit, line, others), strict=True)
        for note in wish.event.notes
    ]


def _fitted(edit: Edit, line: list[Wish], others: list[TickNote]) -> list[int]:
    """The cheapest pitches for the line, between the notes before and after it."""
    passage = edit.passage
    outside = passage.line_of(edit.outside)
    earlier = [event for event in outside if event.position < edit.span.start]
    # After the last note comes the first: an ending leads back to the top of the loop.
    following = (outside[len(earlier) :] or outside)[:1]
    if not following and line[0].pitch is None:
        following = [line[0].event]
    every = [*map(Wish, earlier[-1:]), *line, *map(Wish, following)]
    # A settled note matters only beside one that is not.
    places = [
        n
        for n in range(len(every))
        if any(w.pitch is not None for w in every[max(n - 1, 0) : n + 2])
    ]
    stages = [every[n] for n in places]
    free = np.array([wish.pitch is not None for wish in stages])
    wanted = np.array([w.event.pitch if w.pitch is None else w.pitch for w in stages], np.float64)
    low, high = passage.palette.pitches[0], passage.palette.pitches[-1]
    if passage.policy.line == "top line":
        # The palette reaches down to the bass, where a tune must not go.
        low = min((event.pitch for event in passage.line), default=low) - 2
    # A contour that leaves the register is moved back whole, so that it keeps its shape.
    wanted[free] += max(low - wanted[free].min(), 0) - max(wanted[free].max() - high, 0)
    near = (max(wanted[free].min() - FURTHEST, low), wanted[free].max() + FURTHEST)
    allowed = {p for p in passage.palette.pitches if near[0] <= p <= near[1]}
    allowed = allowed or {passage.palette.nearest(wanted[free].mean())}
    options = np.array(sorted(allowed.union(wanted[~free].astype(np.int64).tolist())))

    events = [wish.event for wish in stages]
    costs, non_chord = note_costs(edit, events, options)
    costs += company_costs(edit, events, options, others + without(edit.outside, outside))
    costs += PITCH_COST * np.abs(options - wanted[:, None]) * [[wish.firmness] for wish in stages]
    costs += _closing_costs(passage, events, options)
    costs[:, [pitch not in allowed for pitch in options.tolist()]] = np.inf
    costs[~free] = np.where(options == wanted[~free, None], 0, np.inf)
    moves = _move_costs(options, np.diff(wanted), non_chord)
    sizes = np.abs(options - options[:, None])
    if passage.policy.favours == "roots":
        roots = np.array([passage.harmony(event.position, event.end).root for event in events])
        degrees = (options - roots[:, None]) % 12
        on_beat = np.array([[passage.strength(e.position) >= ON_BEAT] for e in events])
        costs += FAVOUR * (1 + on_beat) * ((degrees != 0) * 0.5 + (degrees % 7 != 0))
        moves += 4 * FAVOUR * ((sizes > 7) & (sizes % 12 != 0))
    elif not _is_arpeggio(passage):
        moves -= FAVOUR * ((sizes > 0) & (sizes <= 2))
    moves += _repeat_cost(passage) * np.eye(len(options))
    # A note that is foreign to the key and to its beat must resolve by a semitone.
    known = [passage.harmony(event.position, event.end).sounding for event in events[:-1]]
    foreign = np.array([_absent(classes.union(passage.palette.key.classes)) for classes in known])
    if len(known) and not passage.palette.imposed:
        moves += UNRESOLVED * foreign[:, options % 12, None] * (sizes != 1)
    chosen = dict(zip(places, options[cheapest_path(costs, moves)].tolist(), strict=True))
    return [chosen.get(n, wish.event.pitch) for n, wish in enumerate(line, len(earlier[-1:]))]


def note_costs(edit: Edit, events: list[Event], options: Ints) -> tuple[Floats, Mask]:
    """What each option costs in its harmony, and whether it is outside the chord.

    Both have the shape (events, options).
    """
    passage, pull = edit.passage, 2 * edit.passage.settings[HARMONY_PULL]
    harmonies = [passage.harmony(event.position, event.end) for event in events]
    weights = []
    for event, harmony in zip(events, harmonies, strict=True):
        is_long = event.end - event.onset >= passage.beat * 7 // 8
        weight = NON_CHORD_COSTS[-1 if is_long else passage.strength(event.position)]
        weight *= 2 if harmony.is_sure else 1
        weights.append(pull * (BREAKS_ARPEGGIO if _is_arpeggio(passage) else weight))
    non_chord = np.array([_absent(harmony.chord) for harmony in harmonies])[:, options % 12]
    outside = np.array([_absent(harmony.scale) for harmony in harmonies])[:, options % 12]
    outside = outside | ~_absent(_passing_only(passage))[options % 12]
    return np.array(weights)[:, None] * non_chord + OUTSIDE_SCALE * outside, non_chord


def _closing_costs(passage: Passage, events: list[Event], options: Ints) -> Floats:
    """A tune that closes on the tonic chord still does, if it closes on a long note."""
    key, last = passage.palette.key, passage.line[-1]
    home = frozenset(key.classes[degree] for degree in (0, 2, 4))
    near = last.end - passage.beat
    closes = [(end := e.end) >= near and end - e.onset > passage.beat for e in events]
    is_closed = last.pitch % 12 in home and not passage.palette.imposed
    return np.asarray(UNRESOLVED * is_closed * np.outer(closes, _absent(home)[options % 12]), float)


def company_costs(edit: Edit, events: list[Event], options: Ints, own: list[TickNote]) -> Floats:
    """For clashing with other parts or with the clip's other voices, and for crossing those."""
    pedal = edit.passage.clip.pedal
    notes = under_pedal(from_rows(event.notes[-1] for event in events), pedal)
    starts, ends = notes["start"], notes["end"]
    clashing, crossing = edit.context.clash_ticks(starts, ends), np.zeros((len(events), 1))
    if own:
        voices = from_rows(own)
        shared = -np.maximum(starts[:, None], voices["start"])
        ringing = np.minimum(ends[:, None], under_pedal(voices, pedal)["end"]) + shared
        clashing += ringing.clip(min=0).astype(np.float64) @ CLASHES[voices["pitch"] % 12]
        stops = np.array([event.end for event in events])
        together = np.minimum(stops[:, None], voices["end"]) + shared > TOGETHER
        under = together & (voices["pitch"] < notes["pitch"][:, None])
        crossing = options <= np.where(under, voices["pitch"], -1).max(axis=1)[:, None]
    clashes = np.minimum(clashing[:, options % 12] / (BEAT // 8), 1)
    return np.asarray(CLASH * clashes + CROSSING * crossing)


def _move_costs(options: Ints, wanted: Floats, non_chord: Mask) -> Floats:
    """From each option to each of the next event. Shape (events - 1, options, options)."""
    moves = options - options[:, None]
    size = np.abs(moves)
    costs = INTERVAL_COST * np.abs(moves - wanted[:, None, None])
    costs += OTHER_DIRECTION * (np.sign(moves) != np.sign(wanted.round())[:, None, None])
    costs += SIZE_COST * size
    costs += AWKWARD_LEAP * (
        (size == 6) | (size == 10) | (size == 11) | (size > 12)
    ) + 2 * AWKWARD_LEAP * (size > 14)
    unresolved = LEFT_BY_LEAP * non_chord[:-1, :, None] + REACHED_BY_LEAP * non_chord[1:, None, :]
    return np.asarray(costs + (size > 2) * unresolved)


@per_passage
def _repeat_cost(passage: Passage) -> float:
    """A line that seldom repeats a pitch would be flattened by doing so, but a pedal not."""
    repeats = sum(a.pitch == b.pitch for a, b in pairwise(passage.line))
    return (
        REPEAT
        * (2 if repeats == 0 and len(passage.line) >= 12 else 1)
        * max(1 - 3 * repeats / max(len(passage.line) - 1, 1), -0.5)
    )


@per_passage
def _passing_only(passage: Passage) -> frozenset[int]:
    """Pitch classes outside the key that the line only passes through."""
    settled = (
        e
        for e in passage.events
        if passage.strength(e.position) >= ON_BEAT or e.end - e.onset > passage.beat // 2
    )
    own = {note.pitch % 12 for event in settled for note in event.notes}
    foreign = {note.pitch % 12 for note in passage.notes} - own - set(passage.palette.key.classes)
    return frozenset(() if passage.palette.imposed else foreign)


@cache
def _absent(classes: frozenset[int]) -> Mask:
    return np.array([pitch_class not in classes for pitch_class in range(12)])


@per_passage
def _is_arpeggio(passage: Passage) -> bool:
    harmonies = [passage.harmony(event.position, event.end) for event in passage.line]
    return passage.policy.line == "every event" and all(
        harmony.is_sure and event.pitch % 12 in harmony.chord
        for event, harmony in zip(passage.line, harmonies, strict=True)
    )
