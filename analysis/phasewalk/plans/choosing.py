"""Which of a passage's drafts a take plays: the best that keeps the rules and is a new idea."""

import math
from collections.abc import Callable, Iterable, Iterator
from random import Random
from typing import NamedTuple

from phasewalk.compose.gesture import Brief
from phasewalk.compose.lines import fitted
from phasewalk.compose.methods import AUTO
from phasewalk.compose.passage import Passage
from phasewalk.compose.rules import enforced
from phasewalk.compose.steering import DIRECTIONS
from phasewalk.compose.tones import Tone, Tones
from phasewalk.compose.trials import Surroundings, Trial
from phasewalk.parameters import AMOUNT, DRAFTS
from phasewalk.plans.drafting import Draft, Pool
from phasewalk.plans.sources import Idea

MOST_DRAFTS = 80
#: In the critic's units: what it costs that a gesture led an earlier take.
LED = 0.8
#: And that a rule took back a whole move, or that it is an earlier take's notes over again.
MENDED, ALIKE = 1.5, 1.0
#: And that it changes only one or two moments, unless the amount asks for little.
SLIGHT = 0.4
#: A move that is mended at all has a hole in it, and counts as having lost this share.
HOLE = 0.2
#: What it costs to undo all of a liked take's changes, unless they are this share of its notes.
UNDOING, WHOLLY_NEW = 2.0, 0.8

#: The step and pitch of each note that a take adds or removes. If there are none, also the length
#: and velocity of those that it alters.
Edits = set[tuple[float, ...]]
Ranking = list[tuple[float, Draft]]


class Checked(NamedTuple):
    """A draft as the rules leave it."""

    trial: Trial
    edits: Edits
    #: What it costs that it was mended, or is slight.
    cost: float


class Checker:
    """Puts drafts to the rules, each only once."""

    def __init__(self, around: Surroundings) -> None:
        self.around = around
        self._checked = dict[tuple[Tone, ...], Checked | None]()

    def check(self, draft: Draft) -> Checked | None:
        if (key := tuple(draft.tones)) not in self._checked:
            self._checked[key] = _checked(self.around, draft)
        return self._checked[key]


class Choice(NamedTuple):
    worth: float
    draft: Draft
    trial: Trial
    edits: Edits


def rankings(pool: Pool, cost: Callable[[Draft], float]) -> Iterator[Ranking]:
    """The drafts so far from the best, and then again with each further batch."""
    drafted = len(pool.batches)
    for last in range(max(drafted - 1, 0), max(MOST_DRAFTS // pool.size, drafted, 2)):
        drafts = [draft for number in range(last + 1) for draft in pool.batch(number)]
        scored = [(draft.worth - cost(draft), draft) for draft in drafts]
        yield sorted((each for each in scored if each[0] > -math.inf), key=lambda each: -each[0])
        if pool.is_exhausted:
            return


def cost_to_the_idea(passage: Passage, idea: Idea, *, may_alter: bool) -> Callable[[Draft], float]:
    """What a draft loses by undoing a liked take's changes. None may undo half of them.

    With `may_alter` it gains instead, and so tries the same idea in another way.
    """
    new = {tone[:2] for tone in passage.notes if tone.origin in idea.new}
    # A part that was added is all idea, so any take must alter some of it.
    weight = -UNDOING if may_alter else UNDOING
    weight = 0 if len(new) > WHOLLY_NEW * len(passage.notes) else weight

    def cost(draft: Draft) -> float:
        lost = len(new.difference(tone[:2] for tone in draft.tones)) / max(len(new), 1)
        places = (passage.row(tone)[:2] for tone in draft.tones if tone not in passage.originals)
        back = len(idea.gone.intersection(places)) / max(len(idea.gone), 1)
        return math.inf if lost > 0.5 else weight * lost + UNDOING * back

    return cost


def chosen(
    pool: Pool,
    ranked: Iterable[Ranking],
    checker: Checker,
    earlier: list[Edits],
    *,
    may_repeat: bool,
) -> Choice | None:
    """Drafts are checked from the best down, until none that is left could win."""
    best: Choice | None = None
    hoped = 0.0
    for ranking in ranked:
        for worth, draft in ranking:
            if best and worth <= best.worth:
                break
            checked = checker.check(draft)
            if checked and (may_repeat or checked.edits not in earlier):
                trial, edits, cost = checked
                likeness = max((len(edits & e) / len(edits | e) for e in earlier), default=0)
                choice = Choice(worth - cost - ALIKE * likeness**2, draft, trial, edits)
                if not best or choice.worth > best.worth:
                    # Once every gesture has had its turn, more drafts bring no unused idea.
                    best, hoped = choice, worth if pool.has_played_all else draft.worth
        # More are drafted if the best is an idea that an earlier take has had, or is spoilt.
        is_spent = len(pool.batches) * pool.size >= pool.passage.settings[DRAFTS]
        if best and (is_spent or best.worth > hoped - LED / 2):
            break
    return best


def _checked(around: Surroundings, draft: Draft) -> Checked | None:
    passage = around.harmony.passage
    trial, mended = enforced(around, draft.tones, passage.notes) or (None, 0)
    if trial is None or not (trial.new or trial.removed):
        return None
    altered = {tone[:4] for tone in (*trial.new, *trial.removed)}
    edits: Edits = {*({tone[:2] for tone in trial.tones} ^ passage.places)}
    is_slight = len({edit[0] for edit in edits}) <= 2 and passage.amount >= AMOUNT.default
    if not edits:
        # Other lengths or velocities alone are a take only where they were asked for.
        is_meant = {tone[:2] for tone in draft.tones} == passage.places
        if passage.lock != "rhythm" and (passage.method.name == AUTO or not is_meant):
            return None
        edits = {*altered}
    lost = max(1 - len(altered) / len({*draft.tones} ^ passage.originals), HOLE) if mended else 0
    return Checked(trial, edits, MENDED * lost + SLIGHT * is_slight)


def steered(
    around: Surroundings, before: Tones, direction: str, value: float, key: object
) -> Trial | None:
    """None if there is no room to go that way."""
    harmony, passage, found = around.harmony, around.harmony.passage, None
    if direction == "register" and passage.role == "drums":
        return None
    # The first half of the way is checked by itself, so that going further never gives less.
    half = max(min(value, 0.5), -0.5)
    stages = {"density": (half, value - half), "syncopation": (half, 2 * (value - half))}
    for stage in filter(None, stages.get(direction, (value,))):
        brief = Brief(passage, harmony, before, abs(stage), Random(repr(key)))
        (tones,) = fitted(harmony, [DIRECTIONS[direction](brief, passage.span, stage)])
        trial, _ = enforced(around, tones, before) or (None, 0)
        if trial and trial.tones != before:
            found, before = trial, trial.tones
    return found
