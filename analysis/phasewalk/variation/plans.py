"""Which moves a take tries, and in what order."""

from dataclasses import replace
from functools import cache

from phasewalk.music.roles import Role
from phasewalk.variation.method import Drafter, Method, Move
from phasewalk.variation.methods import METHODS, contour, rotate, sharpen, smooth, walk

AUTO = "auto"
AUTO_SUMMARY = "A spread of what suits this clip"
Plan = list[tuple[Method, Move]]

#: What `auto` leads its takes with, in turn.
SPREADS: dict[Role, tuple[Drafter, ...]] = {
    "melody": (
        *(walk.walk_pitches, rotate.turn_both, walk.walk_both, contour.arc_lines),
        *(walk.walk_figures, rotate.turn_pitches, sharpen.bold_rhythm, smooth.calm_lines),
    ),
    "bass": (
        *(walk.walk_pitches, rotate.turn_both, walk.walk_both, walk.walk_figures),
        *(contour.arc_lines, sharpen.bold_rhythm, rotate.turn_pitches),
    ),
    "chords": (
        *(walk.walk_strikes, rotate.turn_voicings, sharpen.spread_chords, walk.walk_voices),
        *(rotate.turn_rhythm, walk.walk_figures, sharpen.bold_rhythm),
    ),
    "piano": (
        *(walk.walk_pitches, rotate.turn_pitches, walk.walk_both, contour.arc_lines),
        *(rotate.turn_both, walk.walk_figures, sharpen.bold_rhythm),
    ),
    "drums": (
        *(walk.walk_beats, rotate.turn_lanes, walk.walk_hits, contour.arc_drums),
        *(walk.walk_beats, sharpen.bold_drums),
    ),
}


@cache
def plan_for(name: str, role: Role, lock: str, take: int) -> Plan:
    """The moves of a method that suit a role and a lock. Each take starts one further along."""
    if name == AUTO:
        # Whatever made them, auto's takes are judged by how much they change.
        methods = [replace(method, merit=None) for method in METHODS.values() if not method.partner]
        suited = {move.draft: (method, move) for method, move in _suited(methods, role, lock)}
        leading = [suited[drafter] for drafter in SPREADS[role] if drafter in suited]
        reserve = [entry for entry in suited.values() if entry not in leading]
    else:
        entries = _suited([METHODS[name]], role, lock)
        leading = [entry for entry in entries if not entry[1].last_resort]
        reserve = [entry for entry in entries if entry[1].last_resort]
    reserve.sort(key=lambda entry: entry[1].last_resort)
    if not leading:
        leading = [entry for entry in reserve if not entry[1].last_resort]
        reserve = reserve[len(leading) :]
    turn = take % max(len(leading), 1)
    return leading[turn:] + leading[:turn] + reserve


def _suited(methods: list[Method], role: Role, lock: str) -> Plan:
    return [
        (method, move)
        for method in methods
        for move in method.moves
        if role in move.roles and lock in ("none", *move.keeps)
    ]
