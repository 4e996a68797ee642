"""Takes: which parts change in each, a passage at a time, and how the takes differ."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from random import Random

import numpy as np

from phasewalk.compose.gestures import GESTURES
from phasewalk.compose.methods import AUTO, Method
from phasewalk.compose.steering import DIRECTIONS, WORDS
from phasewalk.compose.trials import Surroundings, Trial
from phasewalk.idioms import Idioms
from phasewalk.music.table import BEAT, Table, TickNote, fingerprint, from_rows, in_order, joined
from phasewalk.parameters import COUNTERPOINT, DRAFTS, SEED, TAKES, Settings
from phasewalk.plans import following
from phasewalk.plans.choosing import (
    LED,
    Checker,
    Choice,
    Edits,
    Ranking,
    chosen,
    cost_to_the_idea,
    rankings,
    steered,
)
from phasewalk.plans.drafting import Draft, Play, Pool, gestures_for, played
from phasewalk.plans.passages import Reader
from phasewalk.plans.progressions import Change, goal_for, leaves_the_band
from phasewalk.plans.scene_notes import SceneNotes
from phasewalk.plans.sources import Sources, Variant, move_of
from phasewalk.plans.stretches import Stretch, stretches_of
from phasewalk.plans.wording import idea_of

#: Tries beyond the takes asked for, since a try may find nothing new.
SPARE_TRIES = 8
#: In the critic's units: what it costs that a gesture followed in an earlier take, and that a
#: take's other passages do not have it.
FOLLOWED, APART = 0.25, 0.4
#: The share of `drafts` in a batch, and where the takes are spread over a band's parts.
BATCH, BAND_BATCH = 0.4, 0.2
#: Of takes like a liked one, each of so many tries its idea in another way.
ALTERING = 3
#: A part with fewer notes, such as a crash or an effect, leads only after all the others.
LEAST_NOTES = 4

#: By the indexes of a clip and of its passage.
Plays = dict[tuple[int, int], Play]
Sound = Callable[[int, Table], bytes]


def plan_text(attempt: int, plays: Plays) -> str:
    """
    >>> plan_text(2, {(0, 1): Play(("open", "fill"), 17)})
    '2 0.1:open+fill:17'
    """
    steps = (f"{a}.{b}:{'+'.join(play.gestures)}:{play.seed}" for (a, b), play in plays.items())
    return " ".join([str(attempt), *steps])


def read_plan(text: str) -> tuple[int, Plays]:
    """What cannot be read is left out, so a damaged plan does not make itself again."""
    steps = re.findall(r" (\d{1,6})\.(\d{1,6}):([a-z+-]{1,99}):(\d{1,6})", text)
    plays = {(int(a), int(b)): Play(tuple(ids.split("+")), int(seed)) for a, b, ids, seed in steps}
    return int(re.findall(r"^\d{1,3}|^", text)[0] or 0), plays


@dataclass
class _Take:
    """One that is being made."""

    attempt: int
    scene: SceneNotes
    #: What it is to play, if it is being made again.
    given: Plays | None = None
    plays: Plays = field(default_factory=dict)
    tables: dict[int, Table] = field(default_factory=dict)
    ideas: dict[int, list[str]] = field(default_factory=dict)
    moves: dict[str, str] = field(default_factory=dict)


class Planner:
    """Makes the takes of one job. Each hears what the earlier ones did."""

    def __init__(
        self,
        sources: Sources,
        method: Method,
        settings: Settings,
        idioms: Callable[[], Idioms],
        changes: list[Change] | None = None,
    ) -> None:
        """`changes` are the chords to put the parts on, for a method that has new ones."""
        self.changes = changes
        self.sources, self.method, self.settings, heard = sources, method, settings, sources.heard
        self.scene = SceneNotes(heard)
        self.directions = {n: float(value) for n in DIRECTIONS if (value := settings.values[n])}
        self.reader = cache(lambda n: Reader(sources, self.scene, n, method, settings, idioms))
        self.stretches = cache(
            lambda n: stretches_of(heard.clips[n], sources.periods[n], method, settings)
        )
        self.pools = dict[tuple[int, int], Pool]()
        #: For each passage, among the source's own notes.
        self.checkers = dict[tuple[int, int], Checker]()
        #: For each clip: what each gesture has cost by its use. For each passage: its takes' notes.
        self.used = defaultdict[int, Counter[str]](Counter)
        self.earlier = defaultdict[tuple[int, int], list[Edits]](list)

    @cached_property
    def leaders(self) -> list[int]:
        """The order in which the parts lead: each role once, and the merest parts last.

        It is empty if all change together, as the voices of a score do.
        """
        if not self.method.is_led or self.settings[COUNTERPOINT]:
            return []
        clips = self.sources.heard.clips
        order = [index for index in self.sources.varied if len(clips[index].heard)]
        Random(self.settings[SEED]).shuffle(order)
        ranks, seen = {}, Counter[str]()
        for index in order:
            clip = clips[index]
            is_slight = len(clip.heard) < LEAST_NOTES or clip.may_be_drums
            ranks[index] = is_slight, index not in self.sources.liked, seen[clip.role]
            seen[clip.role] += not is_slight
        return sorted(order, key=ranks.__getitem__)

    def takes(
        self,
        progress: Callable[[float], None] = lambda _: None,
        sound_of: Sound = lambda _, table: fingerprint(table),
    ) -> list[Variant]:
        """As many as were asked for that differ from the source and from each other, or fewer."""
        wanted, made = self.settings[TAKES], dict[object, Variant]()
        plain = cache(lambda index: sound_of(index, self.sources.heard.clips[index].table))
        for attempt in range(wanted + SPARE_TRIES + len(self.leaders)):
            variant = self.take(attempt, None, lambda share: progress((len(made) + share) / wanted))
            sounds = {index: sound_of(index, table) for index, table in variant.tables.items()}
            if key := frozenset(each for each in sounds.items() if each[1] != plain(each[0])):
                made.setdefault(key, variant)
            if len(made) == wanted or (attempt >= max(len(self.leaders), 2) and not made):
                break
        return list(made.values())

    def take(
        self, attempt: int, given: Plays | None, progress: Callable[[float], None] = lambda _: None
    ) -> Variant:
        take, order = _Take(attempt, self.scene, given), self.leaders or list(self.sources.varied)
        # Each take gives another part the lead, or the first choice. Directions steer every part.
        turn = attempt % max(len(order), 1)
        order = order[turn:] + order[:turn]
        order = order[:1] if self.leaders and not self.directions else order
        for number, index in enumerate(order):
            for share in self._vary(take, index, leads=not (number and self.leaders)):
                progress((number + share) / len(order))
            is_pitched = self.sources.heard.clips[index].is_pitched
            if index in take.tables and index != order[-1] and is_pitched:
                take.scene = take.scene.with_part(index, take.tables[index])
        if self.method.is_led:
            self._follow(take)
        plan = plan_text(attempt, take.plays)
        return Variant(self._method_of(take), take.tables, take.ideas, plan, moves=take.moves)

    def _follow(self, take: _Take) -> None:
        clips = self.sources.heard.clips
        for drums in [n for n in take.tables if not clips[n].is_pitched]:
            hits = take.tables[drums][clips[drums].changed(take.tables[drums])]
            kicks = hits[np.isin(hits["pitch"], clips[drums].kit.pads("kick", spare=True))]
            if not len(kicks):
                continue
            for n in following.followers(self.sources, drums, self.settings):
                table = following.struck_with(clips[n].table, clips[n].heard, kicks)
                if table is not None and n not in take.tables:
                    take.tables[n], take.ideas[n] = table, [following.WORDS]

    def _method_of(self, take: _Take) -> str:
        """A take of `auto` is named for the paper's method that it used most, if it used any."""
        if self.method.name != AUTO:
            return self.method.name
        gestures = (GESTURES[name] for play in take.plays.values() for name in play.gestures)
        papers = Counter(g.methods[0] for g in gestures if g.methods and g.methods[0] != AUTO)
        return max(papers, key=papers.__getitem__, default=AUTO)

    def _vary(self, take: _Take, index: int, *, leads: bool) -> Iterator[float]:
        """Gives the share that is done after each passage."""
        clip, stretches = self.sources.heard.clips[index], self.stretches(index)
        rows, gone = list[TickNote](), list[int]()
        changes, ways = list[tuple[Trial, Draft]](), dict[str, None]()
        last: Trial | None = None
        for number in range(len(stretches)):
            checker, last = self._checker(take, index, number, last), None
            passage = checker.around.harmony.passage
            if leads and passage.amount and (choice := self._choose(take, index, number, checker)):
                take.plays[index, number], last = choice.draft.play, choice.trial
                changes.append((choice.trial, choice.draft))
            for name, value in self.directions.items():
                before = last.tones if last else passage.notes
                key = self.settings[SEED], take.attempt
                if trial := steered(checker.around, before, name, value, key):
                    last, ways[WORDS[name][value > 0]] = trial, None
            if last:
                rows += last.rows.values()
                gone += passage.rows
            yield (number + 1) / len(stretches)
        self._note_gestures(take, index, [draft for _, draft in changes])
        if rows:
            take.tables[index] = in_order(joined([np.delete(clip.table, gone), from_rows(rows)]))
            take.ideas[index] = [*ways, *idea_of(changes)]

    def _note_gestures(self, take: _Take, index: int, drafts: list[Draft]) -> None:
        """Later takes pay for using them again, and a taste is learned from the take's moves."""
        # One of the papers' methods has few gestures, and its best may lead again.
        led = FOLLOWED if self.method.is_in_auto and self.method.name != AUTO else LED
        for names, count in Counter(draft.play.gestures for draft in drafts).items():
            costs = dict.fromkeys(names[1:], FOLLOWED) | {names[0]: led}
            self.used[index].update({n: count / len(drafts) * cost for n, cost in costs.items()})
        if self.method.is_led:
            role = self.sources.heard.clips[index].role
            for draft in drafts:
                for name, (words, _) in zip(draft.play.gestures, draft.moves, strict=True):
                    take.moves.setdefault(move_of(role, name), words)

    def pool(self, index: int, number: int) -> Pool:
        if (index, number) not in self.pools:
            stretch = self.stretches(index)[number]
            passage = self.reader(index).passage(stretch)
            # A passage that comes round again changes alike, unless the take is to develop.
            is_lap = stretch.boldness is not None or passage.opening or self.sources.periods[index]
            key = self.settings[SEED], number * bool(is_lap), [tone[:2] for tone in passage.notes]
            share = self.method.batch * (BAND_BATCH if len(self.leaders) > 2 else BATCH)
            self.pools[index, number] = Pool(passage, math.ceil(share * self.settings[DRAFTS]), key)
        return self.pools[index, number]

    def _checker(self, take: _Take, index: int, number: int, last: Trial | None) -> Checker:
        """`last` is the passage before this one as the take has it, if that has changed."""
        if last or take.scene is not self.scene:
            return Checker(self._surroundings(take, index, number, last))
        if (index, number) not in self.checkers:
            self.checkers[index, number] = Checker(self._surroundings(take, index, number, None))
        return self.checkers[index, number]

    def _surroundings(
        self, take: _Take, index: int, number: int, last: Trial | None
    ) -> Surroundings:
        pool, stretch = self.pool(index, number), self.stretches(index)[number]
        fixed = pool.passage.fixed
        if last:
            ringing = from_rows(r for r in last.rows.values() if r.end > stretch.start - 4 * BEAT)
            fixed = joined([fixed[~np.isin(fixed["origin"], list(last.passage.rows))], ringing])
        return Surroundings(pool.harmony, fixed, self._others(take, index, stretch))

    def _others(self, take: _Take, index: int, stretch: Stretch) -> list[Table]:
        """The other pitched parts that it must not clash with: in a score, each by itself."""
        heard, clip = self.sources.heard, self.sources.heard.clips[index]
        if not clip.is_pitched or self._is_apart:
            return []
        end = max(stretch.end, int(stretch.notes["end"].max())) + 8 * BEAT
        notes = take.scene.during(stretch.start - 4 * BEAT, end, heard.scene.offsets[index])
        is_heard = (take.scene.roles != 0) & (np.arange(len(heard.clips)) != index)
        if "new harmony" in self.method.departures:
            is_heard[list(self.sources.varied)] = False
        notes = notes[is_heard[notes["parent"]]]
        if self.settings[COUNTERPOINT]:
            return [in_order(notes[notes["parent"] == n]) for n in np.unique(notes["parent"])]
        return [notes] if len(notes) else []

    @cached_property
    def _is_apart(self) -> bool:
        is_borrowed = "own notes" in self.method.departures
        return is_borrowed or leaves_the_band(self.sources, self.method, self.settings)

    def _choose(self, take: _Take, index: int, number: int, checker: Checker) -> Choice | None:
        pool, earlier = self.pools[index, number], self.earlier[index, number]
        if take.given is not None or "new harmony" in self.method.departures:
            ranked: Iterable[Ranking] = [self._set_drafts(take, index, number)]
        else:
            ranked = rankings(pool, self._cost(take, index, number))
        # A passage may be as in an earlier take if something else can tell the takes apart.
        has_company = not self.leaders and len(self.sources.varied) > 1
        may_repeat = has_company or len(self.stretches(index)) > 1 or take.given is not None
        if choice := chosen(pool, ranked, checker, earlier, may_repeat=may_repeat):
            earlier.append(choice.edits)
        return choice

    def _cost(self, take: _Take, index: int, number: int) -> Callable[[Draft], float]:
        """What a draft loses or gains by the gestures of earlier takes and passages."""
        used, own = self.used[index], (p for (n, _), p in take.plays.items() if n == index)
        so_far = {name for play in own for name in play.gestures}
        # A longer take has a new idea in each lap, and a long clip has one idea throughout.
        again = -APART if self.stretches(index)[number].boldness is None else APART

        idea, passage = self.sources.liked.get(index), self.pools[index, number].passage
        may_alter = take.attempt % ALTERING == ALTERING - 1
        undoing = idea and cost_to_the_idea(passage, idea, may_alter=may_alter)

        def cost(draft: Draft) -> float:
            first, *rest = draft.play.gestures
            followed = sum(min(used[name], FOLLOWED) for name in rest)
            repeating = used[first] + followed + again * (first in so_far)
            return repeating + (undoing(draft) if undoing else 0)

        return cost

    def _set_drafts(self, take: _Take, index: int, number: int) -> Ranking:
        """Where there is no choice: a take that is made again, or a band that moves as one."""
        pool, goal = self.pools[index, number], None
        if self.method.name in GESTURES["chords"].methods:
            seed = 100 * self.settings[SEED] + take.attempt
            goal = goal_for(self.sources, index, pool.passage, seed, self.changes)
        names = [gesture.id for gesture in gestures_for(pool.passage)]
        plays = [Play((name,), 0) for name in names]
        if take.given is not None:
            play = take.given.get((index, number))
            plays = [play] if play and {*play.gestures} <= {*names} else []
        return [(0.0, draft) for draft in played(pool.harmony, plays, take.attempt, goal)]
