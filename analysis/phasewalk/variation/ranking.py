"""From drafts to the one that a take gets."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice, product

import numpy as np

from phasewalk.music.table import Floats, Table, fingerprint
from phasewalk.variation import taste
from phasewalk.variation.guards import guarded, restored
from phasewalk.variation.measures import Gauge, Measures, batch_of
from phasewalk.variation.method import Method, Move
from phasewalk.variation.parameters import DRAFTS
from phasewalk.variation.passage import Passage
from phasewalk.variation.thinning import thinned

#: Drafts are made at these multiples of the amount. Those that go too far are thinned out.
STRENGTHS = (0.8, 1.9)
#: For methods whose amount is a strength or a share.
LITERAL_STRENGTHS = (0.85, 1.2)
#: How much bolder each lap of the moves is, if the laps before it gave nothing good.
LAPS = (1.0, 1.6, 2.5)
#: A later lap starts from this amount at least, or a tiny one would never get anywhere.
LEAST_BOLD = 0.15
#: The drafts that look best are guarded and measured exactly. The others never need to be.
SHORTLIST, MOST_GUARDED = 3, 6
#: A draft that is penalised less than this, and is near and like enough, ends the search.
SMALL_PENALTY = 0.25
#: Other lengths or velocities alone make a take only when nothing else does.
NO_CHANGE_COST = 2
#: What each further round costs, so that takes keep to their own moves where they can.
ROUND_COST = 0.12
#: Without a good draft, rounds stop here if the best is near the wanted change, and if it is not.
ROUNDS_IF_NEAR, ROUNDS_IF_FAR = 3, 6
#: How much better than before a round may score with other luck.
LUCK = 0.3
#: The score of a round that changed nothing.
BARREN = -np.inf


@dataclass(frozen=True)
class Pick:
    notes: Table
    method: Method
    score: float = 0.0
    good: bool = True
    near: bool = True


def gauge_of(passage: Passage) -> Gauge:
    return Gauge(passage.notes, passage.grid, passage.bars.lines, passage.role == "drums")


def best_draft(
    passage: Passage,
    plan: Sequence[tuple[Method, Move]],
    earlier: Sequence[Gauge],
    rng: np.random.Generator,
) -> Pick | None:
    """Try the moves in turn, then again more boldly, until one gives a good and new draft.

    `earlier` are the other takes' versions of the passage.
    """
    seen = {fingerprint(passage.notes), *(fingerprint(rival.notes) for rival in earlier)}
    usual = [entry for entry in plan if not entry[1].last_resort]
    resorts = [entry for entry in plan if entry[1].last_resort]
    best: Pick | None = None
    rounds, worked, record = 0, 0, passage.derive(_record)
    for boldness, (method, move) in (*product(LAPS, usual), *product(LAPS[::2], resorts)):
        if best and (best.good or move.last_resort):
            break
        if best and worked >= (ROUNDS_IF_NEAR if best.near else ROUNDS_IF_FAR):
            break
        before = record.get((boldness, move), np.inf)
        if before == BARREN:
            continue
        if best and before + LUCK - ROUND_COST * rounds < best.score:
            rounds, worked = rounds + 1, worked + 1
            continue
        shortlist = _shortlist(passage, method, move, boldness, seen, rng)
        # A few drafts may all come out as the source by bad luck, but not the usual number.
        if shortlist is None and passage.settings[DRAFTS] >= DRAFTS.default:
            record.setdefault((boldness, move), BARREN)
        worked += shortlist is not None
        if shortlist:
            pick = _judged(passage, method, shortlist, earlier)
            record[boldness, move] = max(pick.score, record.get((boldness, move), BARREN))
            pick = replace(pick, score=pick.score - ROUND_COST * rounds)
            best, rounds = pick if best is None or pick.score > best.score else best, rounds + 1
    return best


def _record(_: Passage) -> dict[tuple[float, Move], float]:
    """Each round's best score in the takes so far, so that hopeless rounds are not run again."""
    return {}


def _shortlist(
    passage: Passage,
    method: Method,
    move: Move,
    boldness: float,
    seen: set[bytes],
    rng: np.random.Generator,
) -> list[Table] | None:
    """One round's most promising new drafts, guarded. None if the move changed nothing."""
    amount, unchanged = passage.amount, passage.notes.tobytes()
    if boldness > 1 and method.partner != "notes":
        amount = max(amount, LEAST_BOLD) * boldness
    low, high = LITERAL_STRENGTHS if method.merit else STRENGTHS
    strengths = np.minimum(amount * rng.uniform(low, high, passage.settings[DRAFTS]), 1)
    made = move.draft(passage, strengths, rng)
    drafts = (np.ascontiguousarray(d) for d in made if len(d) and d.tobytes() != unchanged)
    if (first := next(drafts, None)) is None:
        return None
    if move.ranked:
        return list(islice(_new_and_safe(passage, method, chain([first], drafts), seen), 1))
    promising = _by_promise(passage, method, [first, *drafts], rng)
    return list(islice(_new_and_safe(passage, method, promising, seen), SHORTLIST))


def _scores(passage: Passage, method: Method, measures: Measures) -> Floats:
    scores = (method.merit or taste.usual_merit)(passage, measures)
    return np.asarray(scores - NO_CHANGE_COST * (measures.change == 0))


def _by_promise(
    passage: Passage, method: Method, drafts: list[Table], rng: np.random.Generator
) -> Iterator[Table]:
    """The drafts, thinned to the wanted change, with those that look best first."""
    gauge, batch = passage.derive(gauge_of), batch_of(drafts)
    back, change = np.zeros((len(drafts), 0), dtype=bool), None
    if not method.merit:
        back, batch, change = thinned(passage, gauge, batch, taste.wanted_change(passage), rng)
    for index in np.argsort(-_scores(passage, method, gauge.measure(batch, change)), kind="stable"):
        yield (
            restored(passage, drafts[index], back[index]) if back[index].any() else drafts[index]
        )


def _new_and_safe(
    passage: Passage, method: Method, drafts: Iterable[Table], seen: set[bytes]
) -> Iterator[Table]:
    tried = set(seen)
    most = len(tried) + MOST_GUARDED
    for draft in drafts:
        if len(tried) == most:
            return
        if (rough := fingerprint(draft)) not in tried:
            tried.add(rough)
            safe = guarded(passage, draft, own_harmony=bool(method.partner))
            if safe is not None and (identity := fingerprint(safe)) not in seen:
                seen.add(identity)
                yield safe


def _judged(
    passage: Passage, method: Method, drafts: list[Table], earlier: Sequence[Gauge]
) -> Pick:
    gauge, batch = passage.derive(gauge_of), batch_of(drafts)
    measures = gauge.measure(batch)
    nearest = np.min([np.ones(len(drafts)), *(rival.change(batch) for rival in earlier)], axis=0)
    penalty = taste.closeness_cost(passage, nearest)
    good = (nearest > 0) & (measures.change > 0)
    miss = np.abs(measures.change - taste.wanted_change(passage))
    near = bool(method.merit) | (miss <= taste.NEAR_ENOUGH)
    if not method.merit:
        copies = [gauge.copy(*pair) for pair in zip(drafts, measures.change.tolist(), strict=True)]
        penalty += taste.copy_cost(passage, np.array(copies))
        good &= near & (penalty < SMALL_PENALTY)
        good &= taste.likeness(passage, measures) >= taste.like_enough(passage)
    scores = _scores(passage, method, measures) - penalty
    best = int(scores.argmax())
    return Pick(drafts[best], method, float(scores[best]), bool(good[best]), bool(near[best]))
