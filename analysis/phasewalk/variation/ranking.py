"""From drafts to the one that a take gets."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from phasewalk.music.events import run_starts
from phasewalk.music.table import Ints, Table, fingerprint
from phasewalk.variation.guards import guarded, restored
from phasewalk.variation.measures import Profile, change, copy, measure, unmatched
from phasewalk.variation.method import Method, Move, likeness, wanted_change
from phasewalk.variation.parameters import AMOUNT, DRAFTS
from phasewalk.variation.passage import Passage

#: Drafts are made at these multiples of the amount. Those that go too far are thinned out.
STRENGTHS = (0.8, 2.0)
#: For methods whose amount is a strength or a share.
LITERAL_STRENGTHS = (0.85, 1.2)
#: A draft this near the wanted change, and this like its source, ends the search.
NEAR_ENOUGH, LIKE_ENOUGH = 0.08, 1.35
#: What each further round costs, so that takes keep to their own moves where they can.
ROUND_COST = 0.12
#: Rounds stop here once there is any draft at all.
USUAL_ROUNDS = 4


@dataclass(frozen=True)
class Pick:
    profile: Profile
    method: Method
    score: float
    good: bool


def source_profile(passage: Passage) -> Profile:
    return Profile(passage.notes, passage.grid, passage.bars.lines, passage.role == "drums")


def best_draft(
    passage: Passage,
    plan: Sequence[tuple[Method, Move]],
    earlier: Sequence[Table],
    rng: np.random.Generator,
) -> Pick | None:
    """Try the moves in turn, then again more boldly, until one gives a good and new draft."""
    source = passage.derive(source_profile)
    seen = {fingerprint(notes) for notes in (passage.notes, *earlier)}
    rivals = [source.of(notes) for notes in earlier]
    best: Pick | None = None
    rounds = 0
    for boldness in (1.0, 1.6, 2.5):
        for method, move in plan:
            span = LITERAL_STRENGTHS if method.merit else STRENGTHS
            spread = rng.uniform(*span, passage.settings[DRAFTS])
            amount = passage.settings[AMOUNT]
            if method.partner != "notes":
                amount = max(amount, 0.15 * (boldness > 1)) * boldness
            drafts = move.draft(passage, np.minimum(amount * spread, 1), rng)
            pick = _pick(passage, method, drafts, seen, rivals, rng, ROUND_COST * rounds)
            rounds += bool(drafts)
            if pick and (best is None or pick.score > best.score):
                best = pick
            if best and (best.good or rounds >= USUAL_ROUNDS):
                return best
    return best


def _pick(
    passage: Passage,
    method: Method,
    drafts: Sequence[Table],
    seen: set[bytes],
    rivals: Sequence[Profile],
    rng: np.random.Generator,
    handicap: float,
) -> Pick | None:
    source, wanted = passage.derive(source_profile), wanted_change(passage)
    scored = []
    for raw in drafts:
        draft = guarded(passage, raw, own_harmony=bool(method.partner))
        if draft is not None and not method.merit:
            draft = _thinned(passage, source.of(draft), rng)
        if draft is None or (identity := fingerprint(draft)) in seen:
            continue
        seen.add(identity)
        profile = source.of(draft)
        measures = measure(source, profile)
        if method.merit:
            score, good = method.merit(passage, measures), True
        else:
            miss, like = abs(measures.change - wanted), likeness(passage, measures)
            score, good = like - 3 * miss, miss <= NEAR_ENOUGH and like >= LIKE_ENOUGH
        # Other lengths or velocities alone make a take only when nothing else does.
        scored.append(Pick(profile, method, score - (measures.change == 0) - handicap, good))

    # The costly measures only ever lower a score, so most drafts never need them.
    best: Pick | None = None
    for pick in sorted(scored, key=lambda pick: -pick.score):
        if best and pick.score <= best.score:
            break
        nearest = min((change(rival, pick.profile) for rival in rivals), default=1.0)
        penalty = 3 * max(0.0, 0.7 * wanted - nearest) + 0.5 * (nearest == 0)
        if not method.merit:
            penalty += 2 * max(0.0, copy(source, pick.profile) - max(1.1 - wanted, 0.6))
        if best is None or pick.score - penalty > best.score:
            good = nearest > 0 if method.merit else pick.good and penalty < 0.25
            best = Pick(pick.profile, method, pick.score - penalty, good)
    return best


def _thinned(passage: Passage, draft: Profile, rng: np.random.Generator) -> Table | None:
    """Give back whole figures of a draft that changed too much, and their repeats with them."""
    source, wanted = passage.derive(source_profile), wanted_change(passage)
    missing, extra = unmatched(source, draft)
    if sum(missing) + sum(extra) <= (wanted + NEAR_ENOUGH / 2) * (len(missing) + len(extra)):
        return draft.notes
    figure = passage.derive(_figures)
    theirs, ours = figure[passage.cell_of(source.notes)], figure[passage.cell_of(draft.notes)]
    count = len(figure)
    cost = (np.bincount(theirs, missing, count) + np.bincount(ours, extra, count)).tolist()
    growth = (np.bincount(ours, None, count) - np.bincount(theirs, None, count)).tolist()
    spent, notes, kept = 0.0, 2 * len(missing), np.zeros(count, dtype=bool)
    # Later figures are likelier to stay changed: a loop is known by how it opens.
    for group in np.argsort(rng.random(count) - 0.5 * np.arange(count) / count).tolist():
        closer = abs((spent + cost[group]) / (notes + growth[group]) - wanted) < abs(
            spent / notes - wanted
        )
        if cost[group] and (closer or not spent):
            spent, notes, kept[group] = spent + cost[group], notes + growth[group], True
    return guarded(passage, restored(passage, draft.notes, ~kept[figure]), own_harmony=False)


def _figures(passage: Passage) -> Ints:
    """For each cell, the first cell that plays the same."""
    cell = passage.cell_of(passage.notes)
    places = passage.lines[passage.event] - passage.cell_lines[cell]
    contents = np.split(places * 128 + passage.notes["pitch"], run_starts(cell)[1:])
    figure = np.arange(len(passage.cell_lines))
    first: dict[bytes, int] = {}
    for number, content in zip(cell[run_starts(cell)].tolist(), contents, strict=True):
        figure[number] = first.setdefault(np.sort(content).tobytes(), number)
    return figure
