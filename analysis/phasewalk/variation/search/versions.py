"""The best version of one passage for one take: a gesture, and more if the change falls short."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from operator import itemgetter
from random import Random

from phasewalk.music.table import TickNote
from phasewalk.parameters import DRAFTS
from phasewalk.variation.constraints import enforced
from phasewalk.variation.constraints.candidate import Candidate
from phasewalk.variation.gesture import Gesture
from phasewalk.variation.methods import Method
from phasewalk.variation.passage import Passage, per_passage
from phasewalk.variation.planning.placements import ending, last_beats
from phasewalk.variation.planning.plans import WEAK, in_order_of_use
from phasewalk.variation.search.objective import change_of, cost, crowding
from phasewalk.variation.search.playing import APART_UP_TO, played
from phasewalk.variation.steering import is_on_course, steered

#: A gesture is played `drafts` over this many times, at most.
SHARING_DRAFTS = 4
#: Further gestures are tried until the change is this share of the target's, or this many fail.
ENOUGH, MOST_FAILURES = 0.75, 4
#: After each try, a take that changes less than this share of the target is begun again.
LEAST_CHANGES = (0.45, 0.3, 0.0)
#: A gesture does not lead if it changes this much more than the target.
TOO_FAR = 0.13
#: Nor if crowding another part costs it this much.
CROWDED = 0.5
#: The candidates of one gesture that are checked, from the most promising on.
MOST_CHECKED = 3
#: It is played this often at its full size, if that falls short.
MOST_SPENT = 2
#: A gesture is played until a draft costs less than this over `drafts`.
GOOD_ENOUGH = 3.0
#: Each note's start, pitch, end and velocity.
Sound = frozenset[tuple[int, ...]]


@dataclass(frozen=True)
class Version:
    notes: list[TickNote]
    sound: Sound
    gestures: tuple[Gesture, ...] = ()
    change: float = 0.0
    cost: float = math.inf
    #: A word for each direction that it was steered in.
    directions: tuple[str, ...] = ()


@dataclass
class Search:
    """The search of one passage, which remembers what the earlier takes made of it."""

    gestures: list[Gesture]
    method: Method
    #: Whether it is the job's only passage. Otherwise two takes may share a version of it.
    is_whole_job: bool
    earlier: list[Version] = field(default_factory=list)
    #: Each gesture that was tried as a take's first, whether or not it was kept.
    tried: list[Gesture] = field(default_factory=list)
    #: Those that found nothing to play as a take's first, and as a later one. They are not tried
    #: in that place again.
    idle_leads: set[Gesture] = field(default_factory=set)
    idle_followers: set[Gesture] = field(default_factory=set)

    def best(
        self, source: Candidate, rng: Random, take: int, take_seed: int, *, leads: bool
    ) -> Version | None:
        """None if no gesture gives anything new. Unless the part `leads`, it is only steered."""
        passage = source.passage
        gestures = [gesture for gesture in self.gestures if gesture not in self.idle_leads]
        waiting = in_order_of_use(gestures, self.method, passage, self.tried, rng)
        best = None
        for least in LEAST_CHANGES if passage.target.amount and leads else ():
            lead = self._lead(waiting, source, rng, take, take_seed)
            if lead is None:
                break
            version = self._followed(lead, waiting, source, rng, take, take_seed)
            best = min(version, best or version, key=lambda version: version.cost)
            is_last = not waiting or waiting[0].weights[passage.clip.role] == 0
            if is_last or best.change >= least * (passage.target.change or 0):
                break
        if any(passage.target.directions):
            notes, words = steered(source.with_notes(best.notes) if best else source, rng, take)
            if words:
                best = Version(
                    notes, _sound(notes), best.gestures if best else (), directions=words
                )
        self.earlier += [best] if best else []
        return best

    def _followed(
        self, best: Version, waiting: list[Gesture], source: Candidate, rng: Random, *take: int
    ) -> Version:
        """With further gestures, if it changes too little."""
        failures = 0
        for gesture in (each for each in waiting if each not in self.idle_followers):
            if any({gesture, *best.gestures} == set(version.gestures) for version in self.earlier):
                continue
            if _is_finished(source.passage, best, gesture, failures):
                break
            if _is_worth_adding(gesture, best, source.passage) and all(
                _can_follow(gesture, each) for each in best.gestures
            ):
                version = self._after(gesture, source, best, rng, *take)
                if version and version.cost < best.cost:
                    best = version
                else:
                    failures += 1
        return best

    def _lead(
        self, waiting: list[Gesture], source: Candidate, rng: Random, *take: int
    ) -> Version | None:
        """The first gesture that works and does not go far past the target, or else the nearest."""
        passage, found = source.passage, list[Version]()
        plain = Version(source.notes, _own_sound(passage))
        while waiting and len(found) < MOST_FAILURES:
            if found and waiting[0].weights[passage.clip.role] == 0:
                break
            self.tried.append(waiting.pop(0))
            if version := self._after(self.tried[-1], source, plain, rng, *take):
                is_roomy = crowding(source, version.notes) < CROWDED
                if is_roomy and version.change <= (passage.target.change or 1) + TOO_FAR:
                    return version
                found.append(version)
        return min(found, key=lambda version: version.cost, default=None)

    def _after(
        self, gesture: Gesture, source: Candidate, base: Version, rng: Random, *take: int
    ) -> Version | None:
        """The best of several plays of a gesture on `base`."""
        passage = source.passage
        taken = self.earlier if self.is_whole_job else []
        seen = {_own_sound(passage), base.sound, *(version.sound for version in taken)}
        drafts, is_idle = _drafts(gesture, source, base, seen, rng, *take)
        if is_idle:
            (self.idle_followers if base.gestures else self.idle_leads).add(gesture)
        best, others = None, [version.notes for version in self.earlier]
        for checked, draft in enumerate(sorted(drafts, key=lambda draft: draft.cost)):
            if best and (checked >= MOST_CHECKED or draft.cost >= best.cost):
                break
            mended = enforced(replace(source, notes=draft.notes, before=base.notes))
            notes, repairs = mended or ([], 0)
            sound = _sound(notes)
            changed = draft.change if sound == draft.sound else change_of(passage, notes)
            # A repair must not cost or double a note of a gesture that only moves them.
            is_whole = "pitch" not in gesture.keeps or len(notes) == len(base.notes)
            is_new = sound not in seen and (changed or not gesture.changes_notes)
            if notes and is_whole and is_new:
                total = cost(passage, notes, changed, repairs, others) + crowding(source, notes)
                if best is None or total < best.cost:
                    best = Version(notes, sound, (*base.gestures, gesture), changed, total)
        return best


def _drafts(
    gesture: Gesture, source: Candidate, base: Version, seen: set[Sound], rng: Random, *take: int
) -> tuple[list[Version], bool]:
    """Unchecked plays, each sized by how the last came out, and whether two did nothing at all."""
    passage, before = source.passage, source.with_notes(base.notes)
    wanted = max((passage.target.change or passage.target.amount) - base.change, 0.01)
    size, drafts, spent = min(1.3 * wanted, 1), list[Version](), 0
    changes = {base.sound: base.change}
    for play in range(math.ceil(passage.settings[DRAFTS] * gesture.effort / SHARING_DRAFTS)):
        notes = played(gesture, before, size, rng, *take)
        sound = base.sound if notes is before.notes else _sound(notes)
        is_repeat = sound in changes and sound != base.sound
        if sound not in changes:
            changes[sound] = changed = change_of(passage, notes)
            if notes and sound not in seen and is_on_course(passage, notes):
                drafts.append(Version(notes, sound, (), changed, cost(passage, notes, changed, 0)))
        if play and len(changes) == 1:
            return [], True
        gained = changes[sound] - base.change if notes else 0
        # At its full size, a gesture that still falls short will not get nearer.
        spent += size == 1 and gained < ENOUGH * wanted
        is_good = any(draft.cost < GOOD_ENOUGH / passage.settings[DRAFTS] for draft in drafts)
        if is_good or (drafts and (is_repeat or spent >= MOST_SPENT)):
            break
        size = min(size * (wanted / max(gained, wanted / 4)) ** 0.7 * rng.uniform(0.8, 1.25), 1)
    return drafts, False


def _is_finished(passage: Passage, best: Version, next_up: Gesture, failures: int) -> bool:
    return (
        best.change >= ENOUGH * (passage.target.change or 0)
        or len(best.gestures) >= _most_gestures(passage.target.amount)
        or failures == MOST_FAILURES
        or next_up.weights[passage.clip.role] == 0
    )


def _most_gestures(amount: float) -> int:
    """More than two are hard to hear apart, but a high amount needs them."""
    return 2 if amount <= 0.45 else 3 if amount <= 0.65 else 4


def _is_worth_adding(gesture: Gesture, version: Version, passage: Passage) -> bool:
    """A weak idea would spoil a take that can be heard already, unless the amount needs it."""
    is_heard = version.change >= LEAST_CHANGES[0] * (passage.target.change or 0)
    is_weak = gesture.weights[passage.clip.role] < WEAK
    return not (is_weak and is_heard and passage.target.amount <= APART_UP_TO)


def _can_follow(gesture: Gesture, used: Gesture) -> bool:
    """A second ending would undo the first."""
    are_endings = {gesture.placement, used.placement} <= {ending, last_beats}
    is_other_voice = gesture.weights.keys() == {"piano"} or used.weights.keys() == {"piano"}
    # Nor does a player thin a part and thicken it at once.
    are_opposed = {gesture.method, used.method} == {"smooth", "sharpen"}
    return (
        gesture.operator != used.operator
        and not are_opposed
        and (is_other_voice or not are_endings)
    )


def _sound(notes: Iterable[TickNote]) -> Sound:
    return frozenset(map(itemgetter(slice(4)), notes))


@per_passage
def _own_sound(passage: Passage) -> Sound:
    return _sound(passage.notes)
