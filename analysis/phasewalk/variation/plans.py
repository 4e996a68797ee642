"""Which moves a take tries, and in what order."""

from dataclasses import replace

from phasewalk.music.roles import Role
from phasewalk.variation.method import Drafter, Method, Move
from phasewalk.variation.methods import METHODS
from phasewalk.variation.methods.rotate import turn_both, turn_lanes, turn_pitches, turn_voicings
from phasewalk.variation.methods.smooth import calm_lines
from phasewalk.variation.methods.walk import (
    walk_beats,
    walk_both,
    walk_figures,
    walk_hits,
    walk_pitches,
)

AUTO = "auto"
AUTO_SUMMARY = "A spread of what suits this clip"
Plan = list[tuple[Method, Move]]

#: What `auto` leads its takes with, in turn.
SPREADS: dict[Role, tuple[Drafter, ...]] = {
    "melody": (walk_pitches, turn_both, walk_both, turn_pitches, walk_figures, calm_lines),
    "bass": (walk_pitches, turn_both, walk_both, walk_figures, turn_pitches),
    "chords": (walk_figures, turn_voicings, walk_figures, turn_both),
    "piano": (walk_pitches, turn_pitches, walk_both, turn_both, walk_figures),
    "drums": (walk_beats, turn_lanes, walk_hits, walk_beats, walk_hits),
}


def plan_for(name: str, role: Role, take: int) -> Plan:
    """The moves of a method that suit a role. Each take starts one further along."""
    if name == AUTO:
        # Whatever made them, auto's takes are judged by how much they change.
        owners = {
            move.draft: (replace(method, merit=None), move)
            for method in METHODS.values()
            for move in method.moves
        }
        leading, reserve = [owners[drafter] for drafter in SPREADS[role]], []
    else:
        method = METHODS[name]
        suited = [(method, move) for move in method.moves if role in move.roles]
        leading = [entry for entry in suited if not entry[1].last_resort]
        reserve = [entry for entry in suited if entry[1].last_resort]
    turn = take % max(len(leading), 1)
    return leading[turn:] + leading[:turn] + reserve
