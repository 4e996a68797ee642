"""What each kind of section plays."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from phasewalk.features.roles import Role
from phasewalk.music.table import BEAT, Table, joined, shifted, spans_in_ticks
from phasewalk.parameters import AMOUNT, DIRECTIONS, Settings, Value
from phasewalk.variation.gesture import Gesture
from phasewalk.variation.operators import GESTURES
from phasewalk.variation.operators.reharmonizations import PITCHED, following
from phasewalk.variation.planning.passages import Sources
from phasewalk.variation.planning.placements import every_bar, whole
from phasewalk.variation.songs.loops import Loop, Parts, loop_of, playing
from phasewalk.variation.songs.sheet import EARLY, Sheet
from phasewalk.variation.songs.themes import new_theme

PHRASE_BARS = 8
#: Times the amount: how far a lettered section strays the first time, and further each time after.
FIRST_TIME, EACH_TIME = 0.75, 0.3
#: The amounts of a fill inside a section, and of one that ends it.
SMALL_FILL, LARGE_FILL = 0.25, 0.6
#: What a song's own methods run with, whatever the user asks of its variations.
PLAIN: dict[str, Value] = {
    "density": 0,
    "register": 0,
    "syncopation": 0,
    "lock": "none",
    "cadences": "none",
}
NEW_CHORDS = Gesture(
    "new chords", following(keeps_tunes=False), whole, "reharmonize", PITCHED, effort=0.001
)
NEW_THEME = Gesture("new theme", new_theme, whole, "walk", {"melody": 1, "piano": 1}, effort=0.5)
#: What sets a new section's drums apart, kept up through all its bars.
GEARS = [
    replace(gesture, placement=every_bar)
    for gesture in GESTURES
    if gesture.name in ("ride", "open hats", "kick on every beat", "full pulse", "hat doubles")
]


@dataclass(frozen=True)
class Cue:
    """What one section is told."""

    name: str
    bars: int
    #: How often a section of this name has come before.
    times: int
    seed: int
    #: For a letter's chords and tune, which its sections share.
    theme_seed: int
    is_last: bool


class Arranger:
    def __init__(self, sources: Sources, count: int, bars: int, settings: Settings) -> None:
        """`sources` has `count` parts, and each lap of the song's loop lasts `bars`."""
        self.sources, self.count, self.settings = sources, count, settings
        self.loop = loop_of(sources, count, bars)
        self._themes: dict[int, Loop] = {}
        self.drums, self.bass = self._in_role("drums"), self._in_role("bass")
        self.harmony, self.leads = self._in_role("chords", "piano"), self._in_role("melody")
        self.every = [*self.harmony, *self.leads, *self.bass, *self.drums]

    def section(self, cue: Cue) -> Parts:
        kinds: dict[str, Callable[[Cue], Sheet]] = {
            "intro": self._intro,
            "build": self._build,
            "breakdown": self._breakdown,
            "outro": self._outro,
        }
        return kinds.get(cue.name, self._lettered)(cue).parts

    def _in_role(self, *roles: Role) -> list[int]:
        """From the part that sounds for longest."""
        clips = self.loop.parts
        parts = [n for n, clip in enumerate(clips) if clip.role in roles and len(clip.heard)]

        def filled(part: int) -> tuple[int, int]:
            notes = clips[part].heard
            return -len(set(clips[part].grid.bars.index(notes["start"]).tolist())), -int(
                (notes["end"] - notes["start"]).sum()
            )

        return sorted(parts, key=filled)

    @cached_property
    def tune(self) -> list[int]:
        """The highest of the fullest lines or, with none, a piano part."""
        clips, pianos = self.loop.parts, self._in_role("piano")
        return (
            sorted(self.leads[:2], key=lambda n: -clips[n].heard["pitch"].mean())[:1] or pianos[:1]
        )

    def _own(
        self, loop: Loop, method: str, parts: list[int], seed: int, **values: Value
    ) -> list[Parts]:
        return loop.takes(self.settings, parts, None, **PLAIN | values, method=method, seed=seed)

    def _lettered(self, cue: Cue) -> Sheet:
        """Each phrase opens with the tune as it is known, and varies its last lap."""
        loop = self.loop if cue.name == "A" else self._theme(cue.theme_seed)
        sheet, lap = Sheet(loop, cue.bars), len(loop.lines) - 1
        phrase = min(lap * -(-PHRASE_BARS // lap), cue.bars)
        starts = range(0, cue.bars, phrase)
        amount = min(self.settings[AMOUNT] * (FIRST_TIME + EACH_TIME * cue.times), 1)
        varied = [part for part in self.every if part in self.sources.varied]
        takes = loop.takes(
            self.settings, varied, None, amount=amount, seed=cue.seed, takes=min(len(starts), 4)
        )
        is_steered = any(self.settings[direction] for direction in DIRECTIONS)
        known = (
            loop.takes(self.settings, varied, None, amount=0, seed=cue.seed)[0]
            if is_steered
            else loop.plain
        )
        tunes = {*self.tune, *self.leads}
        for n, first in enumerate(starts):
            stop, take = min(first + phrase, cue.bars), takes[n % len(takes)]
            is_opening = n == 0 and cue.times == 0
            # A full band keeps some parts back, so that the second phrase has something new.
            waiting = {*self.harmony[2:], *self.leads, *self.drums[1:]} - {*self.tune}
            parts = [p for p in self.every if not (is_opening and len(starts) > 1 and p in waiting)]
            sheet.play(parts, known, first, stop)
            sheet.play(
                [] if is_opening else [p for p in parts if p not in tunes], take, first, stop
            )
            if stop - first > lap or not is_opening:
                last_lap = first + (stop - first - 1) // lap * lap
                sheet.play(tunes.intersection(parts), take, last_lap, stop)
        self._mark_phrases(
            sheet, cue, min(phrase, PHRASE_BARS) if phrase % PHRASE_BARS == 0 else phrase
        )
        return sheet

    def _theme(self, seed: int) -> Loop:
        """New chords, a new tune over them, and the drums in another gear."""
        if seed not in self._themes:
            source, bars = self.sources.heard, len(self.loop.lines) - 1
            has_band = len(source.clips) > self.count
            loop = (
                loop_of(self.sources, self.count, bars, with_band=False) if has_band else self.loop
            )
            pitched = [part for part in self.every if part not in self.drums]
            (parts,) = loop.takes(
                self.settings,
                pitched,
                [NEW_CHORDS],
                **PLAIN,
                method="reharmonize",
                amount=1,
                seed=seed,
            )
            (drums,) = loop.takes(
                self.settings, self.drums, GEARS, **PLAIN, method="auto", amount=0.7, seed=seed
            )
            # A bent note cannot move, and would be left on the old chords.
            parts = [
                drums[n] if n in self.drums else _unbent(loop, n, t) for n, t in enumerate(parts)
            ]
            loop = playing(loop, parts, source)
            (parts,) = loop.takes(
                self.settings,
                self.tune,
                [NEW_THEME],
                **PLAIN,
                method="walk",
                amount=1,
                reach=7,
                seed=seed,
            )
            self._themes[seed] = playing(loop, parts, source)
        return self._themes[seed]

    def _mark_phrases(self, sheet: Sheet, cue: Cue, phrase: int) -> None:
        """A crash opens each phrase and a fill ends it. The last fill is the longest."""
        loop, stops = sheet.loop, [*range(phrase, cue.bars, phrase), cue.bars]
        for part in self.drums[:1]:
            small = (
                self._own(loop, "fill", [part], cue.seed, amount=SMALL_FILL, takes=2)
                if stops[1:]
                else []
            )
            for n, stop in enumerate(stops[:-1]):
                sheet.close_with(part, small[n % 2][part], loop.edge(stop))
            for first in (0, *stops[:-1]):
                sheet.crash(part, loop.edge(first))
        self._lead_on(sheet, cue, self.bass[:1] or ([] if self.drums else self.every[:1]))

    def _lead_on(self, sheet: Sheet, cue: Cue, pitched: list[int]) -> None:
        """End with a fill. A pitched part joins in only if the loop's chords end there too."""
        loop, end = sheet.loop, sheet.loop.edge(cue.bars)
        parts = self.drums[:1] + (pitched if end % loop.lines[-1] == 0 else [])
        if not cue.is_last:
            (take,) = self._own(loop, "fill", parts, cue.seed + 1, amount=LARGE_FILL)
            for part in parts:
                sheet.close_with(part, take[part], end)

    def _reduced(self, cue: Cue, parts: list[int]) -> Parts:
        return self._own(self.loop, "breakdown", parts, cue.seed, amount=0.5)[0]

    def _intro(self, cue: Cue) -> Sheet:
        """One part sets the key. Then come the drums with no kick, and a hint of the tune."""
        sheet, half = Sheet(self.loop, cue.bars), cue.bars // 2
        first = self.every[:1]
        later = [p for p in (*self.drums[:1], *(self.harmony[1:2] or self.tune)) if p not in first]
        reduced = self._reduced(cue, first + later)
        sheet.play(first, reduced)
        sheet.play(later, reduced, half)
        self._lead_on(sheet, cue, [])
        return sheet

    def _build(self, cue: Cue) -> Sheet:
        loop = loop_of(self.sources, self.count, cue.bars)
        parts = [*self.harmony[:2], *self.bass[:1], *self.drums[:1]]
        late = [part for part in self.tune if part not in parts]
        sheet, (take,) = (
            Sheet(loop, cue.bars),
            self._own(loop, "build", parts + late, cue.seed, amount=0.6),
        )
        sheet.play(parts, take)
        sheet.play(late, take, cue.bars // 2 if parts else 0)
        # The band stops where the drums land.
        for part in (
            p for p in parts + late if self.drums and p not in self.drums and cue.bars > 1
        ):
            sheet.rest(part, loop.edge(cue.bars) - BEAT // 2, loop.edge(cue.bars))
        return sheet

    def _breakdown(self, cue: Cue) -> Sheet:
        """The tune over held chords. The bass comes back halfway, and the drums with a fill."""
        sheet = Sheet(self.loop, cue.bars)
        first = list(dict.fromkeys([*self.harmony[:1], *self.tune])) or self.every[:1]
        later = [part for part in self.bass[:1] if part not in first]
        reduced = self._reduced(cue, first + later)
        sheet.play(first, reduced)
        sheet.play(later, reduced, cue.bars // 2)
        self._lead_on(sheet, cue, [])
        return sheet

    def _outro(self, cue: Cue) -> Sheet:
        """The rhythm section plays it out, and the last bar is the loop's first chord, held."""
        sheet, half, loop = Sheet(self.loop, cue.bars), (cue.bars + 1) // 2, self.loop
        last = self.every[:1]
        leaving = [part for part in (*self.bass[:1], *self.drums[:1]) if part not in last]
        reduced = self._reduced(cue, last + leaving)
        sheet.play(last, reduced)
        sheet.play(
            leaving,
            [loop.plain[n] if n in self.bass else t for n, t in enumerate(reduced)],
            0,
            half,
        )
        start, end = loop.edge(cue.bars - 1), loop.edge(cue.bars)
        for part in dict.fromkeys([*last, *self.bass[:1]]) if cue.bars > 1 else ():
            notes = shifted(loop.plain[part], -loop.parts[part].start)
            opening = notes[notes["start"] <= notes["start"].min() + EARLY]
            opening["start"] = start
            opening["end"] = end if part not in self.drums else start + BEAT // 4
            sheet.rest(part, start, end)
            sheet.parts[part] = joined([sheet.parts[part], opening])
        return sheet


def _unbent(loop: Loop, part: int, notes: Table) -> Table:
    bends = spans_in_ticks(loop.parts[part].clip.bends)
    return notes[
        bends[:, 0].searchsorted(notes["end"]) <= bends[:, 1].searchsorted(notes["start"], "right")
    ]
