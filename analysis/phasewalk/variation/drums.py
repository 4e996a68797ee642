"""A drum passage as pads on steps. A pitch is a pad here, never a height."""

from dataclasses import dataclass

import numpy as np

from phasewalk.music.roles import KICKS_AND_SNARES, TIMEKEEPERS
from phasewalk.music.table import Floats, Ints, Mask, Table, joined, shifted
from phasewalk.variation.passage import Passage
from phasewalk.variation.rhythm import slots_of

#: Below this a kick or snare is a ghost note.
GHOST_VELOCITY = 45
#: A hit is loud from this share of its pad's loudest.
LOUD = 0.7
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
    sparing = (np.bincount(lane) <= 1.25 * len(beats))[lane] & ~np.isin(notes["pitch"], TIMEKEEPERS)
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
    stays = kit.backbone | np.isin(own, hits)
    new = ~np.isin(hits, own) & ~kit.backbone[lent]
    new &= kit.line[lent] - kit.beats[kit.beat[lent]] < room
    return joined([notes[stays], shifted(notes[lent[new]], moves[new])])


def with_hits_changed(
    passage: Passage,
    add: Floats | float,
    drop: Floats | float,
    move: float,
    rng: np.random.Generator,
) -> Table:
    """Add, drop and move the given shares of hits, alike in bars that lie a period apart.

    A share may be given for each beat.
    """
    kit, notes, slots = passage.derive(kit_of), passage.notes, passage.derive(slots_of)
    if len(slots.lines) == 0:
        return notes
    openings, period = passage.derive(_openings), int(rng.choice([1, 2, 2, 4]))
    bars, step = passage.bars, passage.grid.step
    width = int(np.diff(bars.lines).max()) // step + 1

    def luck(lines: Ints, lanes: Ints) -> Floats:
        place = ((bars.index(lines) % period) * width + bars.phase(lines) // step) * 128 + lanes
        places, which = np.unique(place, return_inverse=True)
        return rng.random(len(places))[which]

    add, drop = (
        np.broadcast_to(add, len(kit.beats)),
        np.broadcast_to(drop, len(kit.beats))[kit.beat],
    )
    # Soft hits go first, and those that mark the beat last.
    fate = luck(kit.line, kit.lane) * (0.6 + 0.8 * notes["velocity"] / 127)
    fate += 0.6 * (kit.line == kit.beats[kit.beat])
    loose = ~kit.backbone
    dropped, moving = (
        loose & (fate < drop),
        np.flatnonzero(loose & (fate >= drop) & (fate < drop + move)),
    )
    later = luck(kit.line, kit.lane)[moving] < 0.5
    after = np.searchsorted(slots.lines, kit.line[moving], side="right")
    before = np.searchsorted(slots.lines, kit.line[moving]) - 1
    landing = np.clip(np.where(later, after, before), 0, len(slots.lines) - 1)
    free = openings[landing, kit.lane[moving]] > 0
    moving, landing = moving[free], landing[free]
    dropped[moving] = True
    moved = shifted(notes[moving], slots.times[landing] - notes["start"][moving])

    slot, lane = np.nonzero(openings)
    chance = (
        openings[slot, lane]
        * add[np.searchsorted(kit.beats, slots.lines[slot], "right") - 1]
        * len(notes)
        / max(openings.sum(), 1e-9)
    )
    draws = luck(slots.lines[slot], lane) / np.maximum(chance, 1e-9)
    chosen = draws <= max(1.0, draws.min(initial=np.inf)) if add.any() else draws < 0
    models = notes[passage.derive(_soft_hits)[lane[chosen]]]
    added = shifted(models, slots.times[slot[chosen]] - models["start"])
    return joined([notes[~dropped], moved, added])


def with_pads_swapped(passage: Passage, share: float, rng: np.random.Generator) -> Table:
    """Play some hits on another of the clip's pads of the same kind, alike in every bar."""
    kit, draft = passage.derive(kit_of), passage.notes.copy()
    places = np.unique(passage.bars.phase(kit.line) * 128 + kit.lane, return_inverse=True)[1]
    chosen = ~kit.backbone & (rng.random(places.max() + 1) < 0.6 * share)[places]
    for kind in KINDS:
        pads = np.intersect1d(kit.pads, kind)
        hits = chosen & np.isin(draft["pitch"], pads)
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
    welcome = (habit + 0.3 * struck.mean(axis=0)) * slots.weights[:, None] ** 0.5
    # A drummer has two hands: a pad joins only pads that it is struck with somewhere.
    strangers = struck.T.astype(np.float64) @ struck == 0
    welcome *= ~struck & (struck.astype(np.float64) @ strangers == 0)
    # A second kick or snare on the beat would make it another groove.
    if len(kit.pads) > 1:
        welcome *= ~(
            (step == 0)[:, None] & np.isin(np.arange(len(kit.pads)), kit.lane[kit.backbone])
        )
    return np.asarray(welcome)
