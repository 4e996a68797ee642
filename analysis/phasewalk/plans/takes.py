"""Takes: for each passage that changes, the best draft that keeps every promise and is a new idea."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from random import Random

import numpy as np

from phasewalk.compose.gesture import Brief
from phasewalk.compose.gestures import GESTURES
from phasewalk.compose.lines import Harmony, fitted
from phasewalk.compose.methods import AUTO, Method
from phasewalk.compose.rules import Trial, enforced
from phasewalk.compose.steering import DIRECTIONS, WORDS
from phasewalk.compose.tones import Tones
from phasewalk.idioms import Idioms
from phasewalk.music.table import BEAT, Table, TickNote, fingerprint, from_rows, in_order, joined
from phasewalk.parameters import COUNTERPOINT, DRAFTS, SEED, TAKES, Settings
from phasewalk.plans.drafting import Draft, Play, Pool, gestures_for, played
from phasewalk.plans.passages import Reader
from phasewalk.plans.progressions import Change, goal_for, leaves_the_band
from phasewalk.plans.scene_notes import SceneNotes
from phasewalk.plans.sources import Sources, Variant
from phasewalk.plans.stretches import Stretch, stretches_of
from phasewalk.plans.wording import idea_of

#: Tries beyond the takes asked for, since a try may find nothing new.
SPARE_TRIES, MOST_DRAFTS = 8, 80
#: In the critic's units: what it costs that a gesture led an earlier take, or followed in one, and
#: that a take's other passages do not have it.
LED, FOLLOWED, APART = 0.8, 0.25, 0.4
#: And that a rule took back a whole move, or that it is an earlier take's notes over again.
MENDED, ALIKE = 1.5, 1.0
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
        self.scene, self.directions = SceneNotes(heard), {n: settings.values[n] for n in DIRECTIONS}
        self.reader = cache(lambda n: Reader(sources, self.scene, n, method, settings, idioms))
        self.stretches = cache(
            lambda n: stretches_of(heard.clips[n], sources.periods[n], method, settings)
        )
        self.pools = dict[tuple[int, int], Pool]()
        #: For each clip: what each gesture has cost by its use. For each passage: its takes' notes.
        self.used = defaultdict[int, Counter[str]](Counter)
        self.earlier = defaultdict[tuple[int, int], list[set[tuple[float, ...]]]](list)

    @cached_property
    def leaders(self) -> list[int]:
        """The order in which the parts lead: each role once, and the merest parts last.

        It is empty if all change together, as the voices of a score do.
        """
        if not self.method.is_led or self.settings[COUNTERPOINT]:
            return []
        order = [
            index for index in self.sources.varied if len(self.sources.heard.clips[index].heard)
        ]
        Random(self.settings[SEED]).shuffle(order)
        ranks, seen = {}, Counter[str]()
        for index in order:
            clip = self.sources.heard.clips[index]
            is_slight = len(clip.heard) < LEAST_NOTES or clip.may_be_drums
            ranks[index] = is_slight, seen[clip.role]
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
        order = order[:1] if self.leaders and not any(self.directions.values()) else order
        for number, index in enumerate(order):
            for share in self._vary(take, index, leads=not (number and self.leaders)):
                progress((number + share) / len(order))
            if (
                index in take.tables
                and index != order[-1]
                and self.sources.heard.clips[index].is_pitched
            ):
                take.scene = take.scene.with_part(index, take.tables[index])
        named = (
            n
            for play in take.plays.values()
            for name in play.gestures
            for n in GESTURES[name].methods[:1]
        )
        papers = Counter(name for name in named if name != AUTO and self.method.name == AUTO)
        method = max(papers, key=papers.__getitem__, default=self.method.name)
        return Variant(method, take.tables, take.ideas, plan_text(attempt, take.plays))

    def _vary(self, take: _Take, index: int, *, leads: bool) -> Iterator[float]:
        clip, stretches = self.sources.heard.clips[index], self.stretches(index)
        rows, gone, changes, steered = list[TickNote](), list[int](), [], dict[str, None]()
        last: Trial | None = None
        for number, stretch in enumerate(stretches):
            harmony = (pool := self.pool(index, number)).harmony
            fixed, others = pool.passage.fixed, self._others(take, index, stretch)
            if last:
                # The passage before this one sounds as the take has it.
                fixed = fixed[~np.isin(fixed["origin"], list(last.passage.rows))]
                fixed = joined(
                    [
                        fixed,
                        from_rows(
                            r for r in last.rows.values() if r.end > stretch.start - 4 * BEAT
                        ),
                    ]
                )

            def check(
                tones: Tones,
                before: Tones,
                harmony: Harmony = harmony,
                fixed: Table = fixed,
                others: list[Table] = others,
            ) -> tuple[Trial, int] | None:
                return enforced(harmony, tones, fixed, others, before)

            last = None
            if (
                leads
                and pool.passage.amount
                and (best := self._best(take, (index, number), stretch, check))
            ):
                draft, last = best
                take.plays[index, number] = draft.play
                changes.append((last, draft))
            for name, value in self.directions.items():
                if trial := _steered(
                    harmony, last, name, float(value), check, (self.settings[SEED], take.attempt)
                ):
                    last, steered[WORDS[name][float(value) > 0]] = trial, None
            if last:
                rows += last.rows.values()
                gone += pool.passage.rows
            yield (number + 1) / len(stretches)
        own = [draft.play.gestures for _, draft in changes]
        for names in dict.fromkeys(own):
            share = own.count(names) / len(own)
            self.used[index].update(
                {name: share * (FOLLOWED if n else LED) for n, name in enumerate(names)}
            )
        if rows:
            take.tables[index] = in_order(joined([np.delete(clip.table, gone), from_rows(rows)]))
            take.ideas[index] = [*steered, *idea_of(changes)]

    def pool(self, index: int, number: int) -> Pool:
        if (index, number) not in self.pools:
            stretch = self.stretches(index)[number]
            passage = self.reader(index).passage(stretch)
            # A passage that comes round again changes alike, unless the take is to develop.
            is_lap = stretch.boldness is not None or passage.opening or self.sources.periods[index]
            key = self.settings[SEED], number * bool(is_lap), [tone[:2] for tone in passage.notes]
            # Fewer drafts are needed where the takes are spread over several parts.
            size = -(-self.settings[DRAFTS] * (2 if len(self.leaders) > 2 else 4) // 10)
            self.pools[index, number] = Pool(passage, size, key)
        return self.pools[index, number]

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
        return [notes] * bool(len(notes))

    @cached_property
    def _is_apart(self) -> bool:
        return "own notes" in self.method.departures or leaves_the_band(
            self.sources, self.method, self.settings
        )

    def _best(
        self,
        take: _Take,
        where: tuple[int, int],
        stretch: Stretch,
        check: Callable[[Tones, Tones], tuple[Trial, int] | None],
    ) -> tuple[Draft, Trial] | None:
        pool, earlier = self.pools[where], self.earlier[where]
        is_only = len(self.stretches(where[0])) == 1 and (
            self.leaders or len(self.sources.varied) == 1
        )
        best: tuple[float, Draft, Trial] | None = None
        for drafts in self._batches(take, where, stretch):
            for worth, draft in drafts:
                if best and worth <= best[0]:
                    break
                trial, mended = check(draft.tones, pool.passage.notes) or (None, 0)
                if trial is None or not (trial.new or trial.removed):
                    continue
                is_meant = {
                    t[:2] for t in draft.tones
                } == pool.edits.places and self.method.name != AUTO
                if {t[:2] for t in trial.tones} == pool.edits.places and not (
                    is_meant or pool.passage.lock == "rhythm"
                ):
                    continue
                edits = {tone[:4] for tone in (*trial.new, *trial.removed)}
                likeness = max(
                    (len(edits & each) / len(edits | each) for each in earlier), default=0
                )
                if likeness == 1 and is_only and take.given is None:
                    continue
                meant = len({*draft.tones} ^ pool.passage.originals)
                worth -= ALIKE * likeness**2 + MENDED * bool(mended) * max(
                    1 - len(edits) / meant, 0.1
                )
                best = (worth, draft, trial) if not best or worth > best[0] else best
            # More are drafted if the best is an idea that an earlier take has had, or is spoilt.
            if best and (
                best[0] > best[1].worth - LED / 2
                or len(pool.batches) * pool.size >= self.settings[DRAFTS]
            ):
                break
        if best:
            earlier.append({tone[:4] for tone in (*best[2].new, *best[2].removed)})
        return best[1:] if best else None

    def _batches(
        self, take: _Take, where: tuple[int, int], stretch: Stretch
    ) -> Iterator[list[tuple[float, Draft]]]:
        """From the best. A further batch is drafted only if none of the last will do."""
        pool, used, index = self.pools[where], self.used[where[0]], where[0]
        if take.given is not None or "new harmony" in self.method.departures:
            seed = 100 * self.settings[SEED] + take.attempt
            goal = (
                goal_for(self.sources, index, pool.passage, seed, self.changes)
                if self.method.name in GESTURES["chords"].methods
                else None
            )
            own = [gesture.id for gesture in gestures_for(pool.passage)]
            plays = (
                [Play((name,), 0) for name in own]
                if take.given is None
                else [take.given[where]]
                if where in take.given
                else []
            )
            plays = [play for play in plays if {*play.gestures} <= {*own}]
            yield [(0.0, draft) for draft in played(pool.harmony, plays, take.attempt, goal)]
            return
        # A longer take has a new idea in each lap, and a long clip has one idea throughout.
        so_far = {
            name for (n, _), play in take.plays.items() if n == index for name in play.gestures
        }
        together = -APART if stretch.boldness is not None else APART
        for number in range(
            max(len(pool.batches) - 1, 0), max(MOST_DRAFTS // pool.size, len(pool.batches), 2)
        ):
            scored = [
                (
                    d.worth
                    - used[first]
                    - sum(min(used[n], FOLLOWED) for n in rest)
                    + together * (first in so_far),
                    d,
                )
                for batch in range(number + 1)
                for d in pool.batch(batch)
                for first, *rest in [d.play.gestures]
            ]
            yield sorted(scored, key=lambda each: -each[0])


def _steered(
    harmony: Harmony,
    last: Trial | None,
    name: str,
    value: float,
    check: Callable[[Tones, Tones], tuple[Trial, int] | None],
    key: object,
) -> Trial | None:
    """None if there is no room to go that way."""
    passage = harmony.passage
    if not value or (name == "register" and passage.role == "drums"):
        return None
    # The first half of the way is checked by itself, so that going further never gives less.
    half = max(min(value, 0.5), -0.5)
    stages = {"density": (half, value - half), "syncopation": (half, 2 * (value - half))}
    found, before = None, last.tones if last else passage.notes
    for stage in filter(None, stages.get(name, (value,))):
        brief = Brief(passage, harmony, before, abs(stage), Random(repr(key)))
        (tones,) = fitted(harmony, [DIRECTIONS[name](brief, passage.span, stage)])
        trial, _ = check(tones, before) or (None, 0)
        if trial and trial.tones != before:
            found, before = trial, trial.tones
    return found
