"""A drum passage as pads on steps. A pitch is a pad here, never a height."""

from dataclasses import dataclass

import numpy as np

from phasewalk.music.roles import KICKS_AND_SNARES, TIMEKEEPERS
from phasewalk.music.table import Floats, Ints, Mask, Table, among, joined, shifted
from phasewalk.variation.passage import Passage
from phasewalk.variation.rhythm import slots_of

#: Below this a kick or snare is a ghost note.
GHOST_VELOCITY = 45
#: A hit is loud from this share of its pad's loudest.
LOUD = 0.7
#: In bars. Most grooves come round after two.
PERIODS = (1, 2, 2, 4)
#: How firmly a hit holds its place: at the least and the most velocity, and besides on the beat.
GRIP, GRIP_ON_BEAT = (0.6, 1.4), 0.6
#: A pad with more hits to a beat than this keeps time, and is no kick.
MOST_KICKS = 1.25
#: How welcome a pad is, for its share of all the hits, on steps that it never plays.
NEW_STEP = 0.3
#: At full strength: the share of hits that go to another pad.
SWAPPED = 0.6
#: General MIDI pads that can stand in for each other: time-keeping cymbals, snares and toms.
KINDS = ((*TIMEKEEPERS, 53, 59), (37, 38, 39, 40), (41, 43, 45, 47, 48, 50))


@dataclass(frozen=True)
class Kit:
    pads: Ints
    #: For each note: its place in `pads`, its grid line, and its felt beat.
    lane: Ints
    line: Ints
    beat: Ints
    #: The start of each felt beat.
    beats: Ints
    #: The loud hits on the beat that make the groove what it is.
    backbone: Mask


def kit_of(passage: Passage) -> Kit:
    notes, bars = passage.notes, passage.bars
    pads, lane = np.unique(notes["pitch"], return_inverse=True)
    line, beats = passage.grid.snap(notes["start"]), bars.beats()
    beat = np.maximum(np.searchsorted(beats, line, side="right") - 1, 0)
    # A hit played well off the beat snaps to a neighbouring line of a fine grid.
    off_by = np.abs(notes["start"][:, None] - np.append(beats, bars.lines[-1])).min(axis=1)
    on_beat = (bars.beat_phase(line) == 0) | (off_by <= bars.pulses.min() // 8)
    loudest = np.zeros(len(pads))
    np.maximum.at(loudest, lane, notes["velocity"])
    loud = notes["velocity"] >= LOUD * loudest[lane]
    named = np.isin(notes["pitch"], KICKS_AND_SNARES) & (
        loud | (notes["velocity"] >= GHOST_VELOCITY)
    )
    # In a Drum Rack any pad may be the kick. It is one that does not tick away all the time.
    sparing = ((np.bincount(lane) <= MOST_KICKS * len(beats)) & ~np.isin(pads, TIMEKEEPERS))[lane]
    return Kit(pads, lane, line, beat, beats, on_beat & (named | (sparing & loud)))


def pattern_of(passage: Passage) -> Floats:
    """Velocities from 0 to 1. Shape (beats, steps of a beat, pads)."""
    kit, step = passage.derive(kit_of), passage.grid.step
    steps = (kit.line - kit.beats[kit.beat]) // step
    pattern = np.zeros((len(kit.beats), len(passage.grid.groove), len(kit.pads)))
    inside = (steps >= 0) & (steps < pattern.shape[1])
    at = kit.beat[inside], steps[inside], kit.lane[inside]
    np.maximum.at(pattern, at, np.maximum(passage.notes["velocity"][inside], 1) / 127)
    return pattern


def with_beats_from(passage: Passage, donors: Ints) -> Table:
    """Play on each beat what the clip plays on beat `donors[n]`, over the same backbone."""
    kit, notes = passage.derive(kit_of), passage.notes
    targets, lent = np.nonzero(donors[:, None] == kit.beat)
    moves = kit.beats[targets] - kit.beats[kit.beat[lent]]
    room = np.diff(kit.beats, append=passage.bars.lines[-1])[targets]
    hits, own = (
        (kit.line[lent] + moves) * 128 + notes["pitch"][lent],
        kit.line * 128 + notes["pitch"],
    )
    # A hit that both beats have stays the note it was. Another beat's backbone is not borrowed.
    stays = kit.backbone | among(own, hits)
    new = ~among(hits, own) & ~kit.backbone[lent]
    new &= kit.line[lent] - kit.beats[kit.beat[lent]] < room
    return joined([notes[stays], shifted(notes[lent[new]], moves[new])])


def with_hits_changed(
    passage: Passage,
    rng: np.random.Generator,
    *,
    add: Floats | float = 0,
    drop: Floats | float = 0,
    move: Floats | float = 0,
) -> list[Table]:
    """Add, drop and move these shares of the hits, alike in bars that lie a period apart.

    A share has a row for each draft, with one value or one for each beat.
    """
    kit, notes, slots = passage.derive(kit_of), passage.notes, passage.derive(slots_of)
    if len(slots.lines) == 0:
        return []
    add, drop, move, _ = np.broadcast_arrays(add, drop, move, kit.beats)
    openings, periods = passage.derive(_openings), rng.choice(PERIODS, (len(add), 1))

    grip = np.interp(notes["velocity"], (0, 127), GRIP)
    fate = _luck(passage, periods, kit.line, kit.lane, rng) * grip
    fate += GRIP_ON_BEAT * (kit.line == kit.beats[kit.beat]) - drop[:, kit.beat]
    later = _luck(passage, periods, kit.line, kit.lane, rng) < 0.5
    beside = slots.lines.searchsorted(kit.line, "right"), slots.lines.searchsorted(kit.line) - 1
    landing = np.where(later, *beside).clip(0, len(slots.lines) - 1)
    moving = (fate >= 0) & (fate < move[:, kit.beat]) & (openings[landing, kit.lane] > 0)
    moving &= ~kit.backbone
    staying, moves = kit.backbone | ((fate >= 0) & ~moving), slots.times[landing] - notes["start"]

    slot, lane = np.nonzero(openings)
    share = add[:, kit.beats.searchsorted(slots.lines[slot], "right") - 1]
    chance = openings[slot, lane] * share * len(notes) / max(openings.sum(), 1e-9)
    draws = _luck(passage, periods, slots.lines[slot], lane, rng) / np.maximum(chance, 1e-9)
    # A draft that is to add hits adds one at least.
    joining = draws <= draws.min(axis=1, initial=np.inf, keepdims=True).clip(min=1)
    joining &= add.any(axis=1, keepdims=True)
    models = notes[passage.derive(_soft_hits)[lane]]
    new = shifted(models, slots.times[slot] - models["start"])
    return [
        joined([notes[stays], shifted(notes[moved], by[moved]), new[joins]])
        for stays, moved, by, joins in zip(staying, moving, moves, joining, strict=True)
    ]


def _luck(
    passage: Passage, periods: Ints, lines: Ints, lanes: Ints, rng: np.random.Generator
) -> Floats:
    """For each draft and hit, a number that the same hit a period of bars later also gets."""
    spots, spot = np.unique(passage.bars.phase(lines) * 128 + lanes, return_inverse=True)
    numbers = rng.random((len(periods), max(PERIODS), len(spots)))
    bars = passage.bars.index(lines) % periods
    return np.asarray(numbers[np.arange(len(periods))[:, None], bars, spot])


def with_pads_swapped(passage: Passage, share: float, rng: np.random.Generator) -> Table:
    """Play some hits on another of the clip's pads of the same kind, alike in every bar."""
    kit, draft = passage.derive(kit_of), passage.notes.copy()
    places = np.unique(passage.bars.phase(kit.line) * 128 + kit.lane, return_inverse=True)[1]
    chosen = ~kit.backbone & (rng.random(places.max() + 1) < SWAPPED * share)[places]
    for kind in KINDS:
        pads = np.intersect1d(kit.pads, kind)
        hits = chosen & among(draft["pitch"], pads)
        if len(pads) > 1:
            turn = rng.integers(1, len(pads))
            draft["pitch"][hits] = pads[
                (np.searchsorted(pads, draft["pitch"][hits]) + turn) % len(pads)
            ]
    return draft


def _soft_hits(passage: Passage) -> Ints:
    """For each pad, one of its softer notes, as the model for new ones."""
    kit = passage.derive(kit_of)
    order = np.lexsort((passage.notes["velocity"], kit.lane))
    counts = np.bincount(kit.lane)
    return order[np.cumsum(counts) - counts + counts // 3]


def _openings(passage: Passage) -> Floats:
    """How welcome a new hit is on each slot and pad. Shape (slots, pads)."""
    kit, slots, bars = passage.derive(kit_of), passage.derive(slots_of), passage.bars
    struck = np.zeros((len(slots.lines), len(kit.pads)), dtype=bool)
    slot = np.minimum(np.searchsorted(slots.lines, kit.line), len(slots.lines) - 1)
    on_slot = slots.lines[slot] == kit.line
    struck[slot[on_slot], kit.lane[on_slot]] = True
    step = bars.beat_phase(slots.lines) // passage.grid.step
    same_step = (step[:, None] == np.unique(step)).astype(np.float64)
    habit = same_step @ (same_step.T @ struck / same_step.sum(axis=0)[:, None])
    # A pad that the clip saves for one crash is not sprinkled about.
    welcome = (habit + NEW_STEP * struck.mean(axis=0)) * slots.weights[:, None] ** 0.5
    # A drummer has two hands: a pad joins only pads that it is struck with somewhere.
    strangers = struck.T.astype(np.float64) @ struck == 0
    welcome *= ~struck & (struck.astype(np.float64) @ strangers == 0)
    # A second kick or snare on the beat would make it another groove.
    if len(kit.pads) > 1:
        welcome *= ~((step == 0)[:, None] & among(np.arange(len(kit.pads)), kit.lane[kit.backbone]))
    return np.asarray(welcome)
