"""The drafts of one passage: gestures played in a batch, fitted together, and scored."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import count, islice
from random import Random
from typing import NamedTuple

from phasewalk.compose.critic import worth_of
from phasewalk.compose.edits import Edits
from phasewalk.compose.gesture import TUNES, Brief, Gesture
from phasewalk.compose.gestures import GESTURES
from phasewalk.compose.lines import Harmony, fitted
from phasewalk.compose.methods import AUTO, METHODS
from phasewalk.compose.parentage import blend
from phasewalk.compose.passage import Goal, Passage
from phasewalk.compose.tones import Tones
from phasewalk.parameters import AMOUNT, DRAFTS, TASTE
from phasewalk.plans.sources import move_of

#: The share of the notes that should change at an amount of 1. A line can lose more of them than a
#: texture or a groove can, and still be recognised.
FULL_CHANGE = {"melody": 0.6, "bass": 0.55}
TEXTURE_CHANGE = 0.45
#: In the critic's units: what it costs to miss that by a whole share, and the spread of chance.
MISSING, DARING = 1.2, 0.09
#: A user who has moved the amount cares more for it than for the critic, by this for a whole turn.
INSISTING = 7
#: Above this amount, a take may make a third move.
BOLD = 0.6
#: What it is worth that both parents of a cross can be heard. It is less than a gesture
#: loses by leading a take, so that later takes borrow in other ways.
BLENDING = 0.45
#: The spread of chance in which gestures are drafted first.
CURIOSITY = 0.2
#: Once the usual gestures have had their drafts, a spare one gets this many for each of theirs.
SEEDS, SPARE_TURNS = 1000, 5


class Play(NamedTuple):
    """All that it takes to make a draft again."""

    gestures: tuple[str, ...]
    seed: int


class Draft(NamedTuple):
    play: Play
    tones: Tones
    #: For each gesture: its words, and the steps of the notes that it changed.
    moves: tuple[tuple[str, frozenset[float]], ...] = ()
    worth: float = 0.0


def gestures_for(passage: Passage) -> list[Gesture]:
    """Those of its method that suit its role, its lock and the way that it is played."""
    method = passage.method

    def is_offered(gesture: Gesture) -> bool:
        if method.gestures:
            return gesture.id in method.gestures
        if method.name != AUTO:
            return method.name in gesture.methods
        return any(METHODS[name].is_in_auto for name in gesture.methods[:1])

    return [
        gesture
        for gesture in GESTURES.values()
        if is_offered(gesture)
        if passage.role in gesture.roles and passage.lock in ("none", *gesture.keeps)
        if gesture.suits(passage)
    ]


def tilt_of(passage: Passage, gestures: Sequence[str]) -> float:
    """What the user's taste adds to a draft's worth."""
    tilts = passage.settings.read(TASTE)
    return sum(tilts.get(move_of(passage.clip.role, name), 0) for name in gestures)


def plays_for(edits: Edits, rng: Random) -> Iterator[Play]:
    """Each gesture in turn, from those that the critic expects most of for this passage.

    The larger the amount, the likelier a second move that agrees with it: an ending with a change
    to the figure. A groove has both more often than not.
    """
    passage, every = edits.passage, gestures_for(edits.passage)
    if not every:
        return
    spare = [gesture for gesture in every if gesture.is_spare]
    usual = [gesture for gesture in every if not gesture.is_spare] or spare
    turns = [gesture for gesture in usual for _ in range(gesture.turns)]
    is_groove = passage.role not in TUNES or passage.is_riff
    chance = (1.6 * passage.amount - 0.25 + 0.4 * is_groove) * passage.method.is_in_auto
    # Many tunes have no rests for a second move.
    is_tune = passage.role in TUNES and not passage.is_riff
    chance = min(chance, 0.6) if is_tune else chance
    hopes = {gesture: tilt_of(passage, [gesture.id]) for gesture in every}
    if passage.method.is_led:
        for gesture in every:
            hopes[gesture] += worth_of(f"{passage.role} gestures", edits.labels([gesture.id]))

    def ranked(gestures: list[Gesture]) -> list[Gesture]:
        return sorted(gestures, key=lambda gesture: rng.gauss(-hopes[gesture], CURIOSITY))

    def with_others(gesture: Gesture) -> list[Gesture]:
        own = [gesture]
        if rng.random() < chance - 0.15 * gesture.is_ending:
            own += ranked([each for each in usual if each.is_ending != gesture.is_ending])[:1]
            if not is_tune and passage.amount > BOLD and rng.random() < 3 * (passage.amount - BOLD):
                own += ranked([each for each in usual if not (each.is_ending or each in own)])[:1]
        own = [each for n, each in enumerate(own) if all(map(each.agrees_with, own[:n]))]
        # A tune's pickups and echoes follow its new ending.
        return sorted(own, key=lambda each: each.is_ending != is_tune)

    for lap in count():
        # If nothing has served so far, spare gestures are tried, and each gesture alone.
        is_late = lap * len(usual) >= passage.settings[DRAFTS]
        for gesture in ranked(turns + SPARE_TURNS * spare if is_late else turns):
            own = [gesture] if is_late else with_others(gesture)
            yield Play(tuple(each.id for each in own), rng.randrange(SEEDS))


def played(
    harmony: Harmony, plays: Sequence[Play], take: int = 0, goal: Goal | None = None
) -> list[Draft]:
    """Those that change something, fitted to the chords but not yet checked."""
    passage, drafts = harmony.passage, []
    for play in plays:
        rng, tones, moves = Random(play.seed), passage.notes, []
        size = min(passage.amount * rng.uniform(0.8, 1.2), 1)
        for name in play.gestures:
            brief = Brief(passage, harmony, tones, size, rng, take, goal)
            before, (tones, words) = tones, GESTURES[name].play(brief)
            changed = {*tones}.symmetric_difference(before)
            moves.append((words, frozenset(tone.step for tone in changed)))
        if tones and all(steps for _, steps in moves):
            drafts.append(Draft(play, sorted(tones), tuple(moves)))
    lines = fitted(harmony, [draft.tones for draft in drafts])
    return [draft._replace(tones=tones) for draft, tones in zip(drafts, lines, strict=True)]


class Pool:
    """A passage's drafts, which all the takes choose from."""

    def __init__(
        self,
        passage: Passage,
        size: int,
        key: object,
        plays: Iterator[Play] | None = None,
        goal: Goal | None = None,
    ) -> None:
        self.passage, self.harmony, self.size = passage, Harmony(passage), size
        self.rng, self.edits = Random(repr(key)), Edits(self.harmony)
        self.plays, self.batches = plays or plays_for(self.edits, self.rng), list[list[Draft]]()
        self.goal, self._places = goal, set[frozenset[tuple[float, int]]]()
        self._unplayed = {g.id for g in gestures_for(passage) if not g.is_spare}
        #: Its last batch brought no new notes, and it has no spare gesture to turn to.
        self.is_exhausted = False

    @property
    def has_played_all(self) -> bool:
        return not self._unplayed

    def batch(self, number: int) -> list[Draft]:
        while len(self.batches) <= number:
            plays = list(islice(self.plays, self.size))
            drafts, known = played(self.harmony, plays, goal=self.goal), len(self._places)
            self.batches.append([draft._replace(worth=self._worth(draft)) for draft in drafts])
            self._unplayed -= {play.gestures[0] for play in plays}
            self._places.update(frozenset(tone[:2] for tone in draft.tones) for draft in drafts)
            is_stale = len(drafts) > 3 and len(self._places) == known
            self.is_exhausted = is_stale and not any(GESTURES[n].is_spare for n in self._order)
        return self.batches[number]

    @cached_property
    def _order(self) -> list[str]:
        return [gesture.id for gesture in gestures_for(self.passage)]

    def _worth(self, draft: Draft) -> float:
        passage, gestures = self.passage, draft.play.gestures
        if not passage.method.is_led:
            # These methods have no verdicts. Their gestures are listed from the plainest.
            worth = -0.1 * self._order.index(gestures[0]) + 0.01 * self.rng.random()
            is_cross = passage.method.name == "chimaera"
            return worth + (BLENDING * blend(passage, draft.tones) if is_cross else 0)
        traits = self.edits.traits(draft.tones, gestures, [words for words, _ in draft.moves])
        aim = passage.amount * FULL_CHANGE.get(passage.role, TEXTURE_CHANGE)
        miss = 0 if passage.method.name == "fill" else abs(traits["change"] - aim)
        miss += (not traits["change"]) + 2 * any(GESTURES[name].is_spare for name in gestures)
        worth = worth_of(f"{passage.role} take", traits) + tilt_of(passage, gestures)
        weight = MISSING * (1 + INSISTING * abs(passage.amount - AMOUNT.default))
        return worth - weight * miss + self.rng.gauss(0, DARING)
