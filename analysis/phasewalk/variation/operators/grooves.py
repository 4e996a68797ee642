"""A change of pattern that a drummer keeps up for some bars."""

from collections import Counter

from phasewalk.features.kit import TIMEKEEPING
from phasewalk.music.pads import PEDAL_HAT, SHAKERS, SIDE_STICK, Kind
from phasewalk.music.table import TickNote
from phasewalk.variation.editing.hits import (
    HI_HATS,
    free_steps,
    hit,
    main_pad,
    pad_for,
    pads_for,
    pads_played,
    positions_of,
)
from phasewalk.variation.gesture import Edit, Gesture, Operator
from phasewalk.variation.manners import is_improvised
from phasewalk.variation.passage import HALF_BAR, OFFBEAT, ON_BEAT
from phasewalk.variation.planning.placements import every_bar, first_bars, last_bars

#: As a share of a pad's ordinary level: a hit on the beat, and one off it.
ON, OFF = 0.9, 0.7


def kick_on_every_beat(edit: Edit) -> list[TickNote]:
    passage, pad = edit.passage, main_pad(edit.passage, "kick")
    if pad is None:
        return edit.inside
    taken = positions_of(edit, [pad])
    # A broken beat is known by the beats that its kick leaves out.
    strong = [n for n in edit.positions if passage.strength(n) >= HALF_BAR]
    if len(taken.intersection(strong)) < len(strong) * (0.5 if is_improvised(passage) else 1):
        return edit.inside
    # A kick that pushes a beat stands for it.
    free = [n for n in passage.beats if edit.span.holds(n) and n in passage.steps]
    free = [n for n in free if not any(0 <= n - kick <= passage.beat // 4 for kick in taken)]
    return edit.inside + [hit(passage, pad, n, ON) for n in free]


def full_pulse(edit: Edit) -> list[TickNote]:
    """The hat or ride plays every eighth."""
    passage = edit.passage
    pads = pads_played(passage, "hat", "ride")
    played = Counter(note.pitch for note in passage.notes if note.pitch in pads)
    pad = max(played, key=played.__getitem__, default=pad_for(passage, "hat"))
    if pad is None or pad == PEDAL_HAT:
        return edit.inside
    taken = positions_of(edit, pads_played(passage, *TIMEKEEPING, "cymbal", "tom"))
    free = [n for n in free_steps(edit, taken) if passage.strength(n) >= OFFBEAT]
    levels = [ON if passage.strength(n) >= ON_BEAT else OFF for n in free]
    return edit.inside + [
        hit(passage, pad, n, level) for n, level in zip(free, levels, strict=True)
    ]


def _pulse_on(kind: Kind, leaving: tuple[Kind, ...]) -> Operator:
    def operator(edit: Edit) -> list[TickNote]:
        """In eighths at most, and with the touch that it had."""
        passage = edit.passage
        # A shaker keeps time too, but it is not the drummer's.
        old = [pad for pad in pads_played(passage, *leaving) if pad not in SHAKERS]
        new = (
            min(pads_for(passage, kind), default=None) if kind == "tom" else pad_for(passage, kind)
        )
        if new is None or positions_of(edit, [new]) & positions_of(edit, old):
            return edit.inside
        moved = {
            passage.position(n.start): n._replace(pitch=new) for n in edit.inside if n.pitch in old
        }
        kept = [note for position, note in moved.items() if passage.strength(position) >= OFFBEAT]
        return [note for note in edit.inside if note.pitch not in old] + kept

    return operator


def ride_over_hats(edit: Edit) -> list[TickNote]:
    """A ride on every beat. The hats go on, as they can in a programmed beat."""
    passage, pad = edit.passage, pad_for(edit.passage, "ride")
    if pad is None:
        return edit.inside
    taken = positions_of(edit, pads_played(passage, "ride", "cymbal"))
    free = [n for n in edit.positions if passage.strength(n) >= ON_BEAT and n not in taken]
    return edit.inside + [hit(passage, pad, n, ON) for n in free]


def crash_on_one(edit: Edit) -> list[TickNote]:
    """The bar opens with a crash, in place of the hat or ride."""
    passage, pad, start = edit.passage, pad_for(edit.passage, "cymbal"), edit.span.start
    is_struck = start in positions_of(edit, pads_played(passage, "kick"))
    # A groove on the side stick is too quiet for one.
    is_struck &= main_pad(passage, "snare") != SIDE_STICK
    if pad is None or not is_struck or start in positions_of(edit, pads_played(passage, "cymbal")):
        return edit.inside
    pulse = pads_played(passage, *TIMEKEEPING)
    notes = [n for n in edit.inside if n.pitch not in pulse or passage.position(n.start) != start]
    return [*notes, hit(passage, pad, start, 1)]


GESTURES = (
    Gesture("kick on every beat", kick_on_every_beat, last_bars, "sharpen", {"drums": 1.5}),
    Gesture("full pulse", full_pulse, every_bar, "sharpen", {"drums": 5}),
    Gesture("ride", _pulse_on("ride", HI_HATS), last_bars, "contour", {"drums": 1}),
    Gesture(
        "closed hats", _pulse_on("hat", ("ride", "open hat")), last_bars, "smooth", {"drums": 2.5}
    ),
    Gesture("floor tom", _pulse_on("tom", TIMEKEEPING), last_bars, "contour", {"drums": 0.3}),
    Gesture("crash", crash_on_one, first_bars, "sharpen", {"drums": 2.5}),
)
