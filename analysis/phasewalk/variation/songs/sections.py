"""What each kind of section plays."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import cycle
from random import Random

from phasewalk.features.kit import TIMEKEEPING
from phasewalk.features.listening import ClipAnalysis
from phasewalk.features.roles import Role
from phasewalk.music.table import BEAT, joined
from phasewalk.parameters import AMOUNT, DIRECTIONS, Settings, Value
from phasewalk.variation.gesture import Gesture
from phasewalk.variation.methods import AUTO, Departure
from phasewalk.variation.planning.passages import Sources
from phasewalk.variation.planning.progressions import is_inner_voice
from phasewalk.variation.settings import METHOD
from phasewalk.variation.songs.endings import home_chord, keeps_its_order, last_chord, unbent_span
from phasewalk.variation.songs.forms import genre_of
from phasewalk.variation.songs.gestures import (
    BUSIER_BEAT,
    BUSIER_DRUMS,
    FEELS,
    FEELS_WITH_DRUMS,
    HINTS,
    NEW_CHORDS,
    NEW_THEME,
    ONWARD,
    REDUCTIONS,
    VARIATIONS,
)
from phasewalk.variation.songs.loops import Loop, Parts, loop_of, playing
from phasewalk.variation.songs.sheet import Sheet

PHRASE_BARS = 8
#: Times the amount: how far a lettered section strays the first time, and further each time after.
FIRST_TIME, EACH_TIME = 0.75, 0.3
#: The amounts of a fill inside a section, and of one that ends it.
SMALL_FILL, LARGE_FILL = 0.25, 0.6
#: With no drums, a section ends in a pickup of about a beat.
PICKUP = 0.05
#: The amounts of a build that follows a breakdown, and of one that follows the full band.
LARGE_BUILD, SMALL_BUILD = 0.6, 0.2
#: What a song's own methods run with, whatever the user asks of its variations.
PLAIN: dict[str, Value] = {
    "density": 0,
    "register": 0,
    "syncopation": 0,
    "lock": "none",
    "cadences": "none",
}
#: How far the chords rise for the last phrase of a section that has come before.
LIFT = 0.3


@dataclass(frozen=True)
class Cue:
    """What one section is told."""

    name: str
    bars: int
    #: How often a section of this name has come before.
    times: int
    #: How often the user has asked for it to be made again.
    redone: int
    seed: int
    #: For a letter's chords and tune, which its sections share.
    theme_seed: int
    #: The names of the sections before and after it, if there are any.
    follows: str | None
    leads_to: str | None


class Arranger:
    def __init__(self, sources: Sources, count: int, bars: int, settings: Settings) -> None:
        """`sources` has `count` parts, and each lap of the song's loop lasts `bars`."""
        self.sources, self.count, self.settings = sources, count, settings
        self.loop = loop_of(sources, count, bars)
        self._themes: dict[int, Loop] = {}
        self._reductions: dict[tuple[bool, int], Parts] = {}
        self.drums, self.bass = self._in_role("drums"), self._in_role("bass")
        self.harmony, self.leads = self._in_role("chords", "piano"), self._in_role("melody")
        # With no chord part, the lines under the top one are the harmony.
        self.inner = [n for n in self.leads if is_inner_voice(self.loop.sources.heard, n)]
        self.harmony += self.inner
        self.leads = [part for part in self.leads if part not in self.inner]
        #: The drum part of dance music, whose kick opens and closes the song.
        self.beat = [n for n in self.drums if genre_of([self.loop.parts[n]]) == "dance"][:1]
        self.busier = BUSIER_BEAT if self.beat else BUSIER_DRUMS
        self.every = [*self.harmony, *self.leads, *self.bass, *self.drums]

    def section(self, cue: Cue) -> Parts:
        kinds: dict[str, Callable[[Cue], Sheet]] = {
            "intro": self._dance_intro if self.beat else self._intro,
            "build": self._build,
            "breakdown": self._breakdown,
            "outro": self._outro,
        }
        sheet = kinds.get(cue.name, self._lettered)(cue)
        if cue.name in ("intro", "breakdown"):
            sheet.fill_silence(self.every)
        # The fill before it lands on a crash, even where the drums then rest.
        for part in self.drums[:1] if cue.follows else ():
            sheet.crash(part, 0)
        return sheet.parts

    def _in_role(self, *roles: Role) -> list[int]:
        """From the part that sounds for longest."""
        clips = self.loop.parts
        parts = [n for n, clip in enumerate(clips) if clip.role in roles and len(clip.heard)]

        def filled(part: int) -> tuple[int, int]:
            notes = clips[part].heard
            bars = set(clips[part].grid.bars.index(notes["start"]).tolist())
            return -len(bars), -int((notes["end"] - notes["start"]).sum())

        return sorted(parts, key=filled)

    @cached_property
    def tune(self) -> list[int]:
        """The highest of the fullest lines or, with none, a piano part."""
        clips, pianos = self.loop.parts, self._in_role("piano")
        return (
            sorted(self.leads[:2], key=lambda n: -clips[n].heard["pitch"].mean())[:1] or pianos[:1]
        )

    def _own(
        self,
        loop: Loop,
        method: str,
        parts: list[int],
        seed: int,
        gestures: list[Gesture] | None = None,
        /,
        **values: Value,
    ) -> list[Parts]:
        return loop.takes(
            self.settings, parts, gestures, **PLAIN | values, method=method, seed=seed
        )

    def _lettered(self, cue: Cue) -> Sheet:
        """Each phrase opens with the tune as it is known, and varies its last lap or half."""
        loop = self.loop if cue.name == "A" else self._theme(cue.theme_seed)
        sheet, lap = Sheet(loop, cue.bars), len(loop.lines) - 1
        phrase = min(lap * -(-PHRASE_BARS // lap), cue.bars)
        starts = range(0, cue.bars, phrase)
        amount = min(self.settings[AMOUNT] * (FIRST_TIME + EACH_TIME * cue.times), 1)
        # Varied as a tune, an inner voice would lose the chord's third or a resolution.
        varied = [n for n in self.every if n in self.sources.varied and n not in self.inner]
        gestures = (ONWARD if cue.times else VARIATIONS) if self.settings[METHOD] == AUTO else None
        vary = partial(loop.takes, self.settings, amount=amount, seed=cue.seed)
        is_steered = any(self.settings[direction] for direction in DIRECTIONS)
        known = vary(varied, amount=0)[0] if is_steered else loop.plain
        tunes, later = {*self.tune, *self.leads}, starts if cue.times else starts[1:]
        if not cue.times:
            # A full band keeps some parts back, so that the second phrase has something new.
            waiting = {*self.harmony[2:], *self.leads, *self.drums[1:]} - {*self.tune}
            parts = [part for part in self.every if not (later and part in waiting)]
            sheet.play(parts, known, 0, phrase)
            if phrase > lap:
                solo = [part for part in varied if part in tunes and part in parts]
                (take,) = vary(solo, gestures, seed=cue.seed + 2)
                sheet.play(solo, take, (phrase - 1) // lap * lap, phrase)
        takes = vary(varied, gestures, takes=min(len(later), 4)) if later else []
        for first, take in zip(later, cycle(takes)):
            stop = min(first + phrase, cue.bars)
            last_lap = first + (stop - first - 1) // lap * lap
            sheet.play(self.every, take, first, stop)
            sheet.play(tunes, known, first, max(last_lap, (first + stop) // 2))
        if cue.times and not is_steered:
            self._lift(sheet, cue, starts[-1])
        self._mark_phrases(
            sheet, cue, min(phrase, PHRASE_BARS) if phrase % PHRASE_BARS == 0 else phrase
        )
        return sheet

    def _lift(self, sheet: Sheet, cue: Cue, first: int) -> None:
        """From this bar the drums are busier, and the chords higher."""
        drums, chords = self.drums[:1], self._in_role("chords")[:1]
        (harder,) = self._own(sheet.loop, AUTO, drums, cue.seed, self.busier, amount=0.4)
        (higher,) = self._own(sheet.loop, AUTO, chords, cue.seed, amount=0, register=LIFT)
        sheet.play(drums, harder, first)
        sheet.play(chords, higher, first)

    def _theme(self, seed: int) -> Loop:
        """New chords in another feel, busier drums, and a new tune over them."""
        if seed not in self._themes:
            source, bars = self.sources.heard, len(self.loop.lines) - 1
            has_band = len(source.clips) > self.count
            loop = (
                loop_of(self.sources, self.count, bars, with_band=False) if has_band else self.loop
            )
            pitched = [part for part in self.every if part not in self.drums]
            # Each later step may widen the register again, and a voice or a guitar has no more.
            (parts,) = self._own(
                loop, "reharmonize", pitched, seed, [NEW_CHORDS], amount=1, reach=0
            )
            (drums,) = self._own(loop, AUTO, self.drums, seed, self.busier, amount=0.45)
            # A bent note cannot move, and would be left on the old chords.
            parts = [
                drums[n] if n in self.drums else t[loop.parts[n].unbent(t)]
                for n, t in enumerate(parts)
            ]
            loop = playing(loop, parts, source)
            backing = [*self.harmony[:1], *self.bass[:1], *self.drums[:1]]
            feels = FEELS + (FEELS_WITH_DRUMS if self.drums else [])
            (parts,) = self._own(loop, AUTO, backing, seed, feels, amount=0.45)
            loop = playing(loop, parts, source)
            (parts,) = self._own(loop, "walk", self.tune, seed, [NEW_THEME], amount=1)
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
            for first in stops[:-1]:
                sheet.crash(part, loop.edge(first))
        self._lead_on(sheet, cue, self.bass[:1] or ([] if self.drums else self.every[:1]))

    def _lead_on(self, sheet: Sheet, cue: Cue, pitched: list[int]) -> None:
        """End with a fill. A pitched part joins in only if the loop's chords end there too."""
        loop, end = sheet.loop, sheet.loop.edge(cue.bars)
        parts = self.drums[:1] + (pitched if end % loop.lines[-1] == 0 else [])
        if cue.leads_to:
            amount = LARGE_FILL if self.drums else PICKUP
            (take,) = self._own(loop, "fill", parts, cue.seed + 1, amount=amount)
            for part in parts:
                sheet.close_with(part, take[part], end)

    def _reduced(self, cue: Cue) -> Parts:
        """A section that is made again gets the next of the ways to reduce each part."""
        key = cue.name == "intro", cue.redone
        if key not in self._reductions:
            gestures = None if cue.redone else HINTS if cue.name == "intro" else REDUCTIONS
            values = dict(PLAIN, method="breakdown", amount=0.5, takes=1 + cue.redone % 4)
            # A chord is held even if that lengthens its seventh, or a passing note over it.
            free: tuple[Departure, ...] = ("new harmony", "own chords")
            takes = self.loop.takes(self.settings, self.every, gestures, free, **values)
            self._reductions[key] = takes[-1]
        return self._reductions[key]

    def _is_light(self, part: int) -> bool:
        """It has so few of the loop's notes that a thin section can have them all."""
        notes = [len(clip.heard) for clip in self.loop.parts]
        return 3 * notes[part] < sum(notes)

    def _intro(self, cue: Cue) -> Sheet:
        """One part opens alone. Then come the drums with no kick, and the outline of another."""
        sheet, half = Sheet(self.loop, cue.bars), cue.bars // 2
        # A part that is busy from its first bar may be the riff that the song is known by.
        riffs = [part for part in self.tune + self.bass[:1] if _is_riff(self.loop.parts[part])]
        first = [Random(cue.seed).choice(self.every[:1] * 2 + riffs)]
        pitched = [p for p in (*self.harmony[:2], *self.tune) if p not in first]
        later = [part for part in (*self.drums[:1], *pitched[:1]) if part not in first]
        reduced = self._reduced(cue)
        sheet.play(first, self.loop.plain if self._is_light(first[0]) else reduced)
        sheet.play(later, reduced, half)
        self._lead_on(sheet, cue, [])
        return sheet

    def _dance_intro(self, cue: Cue) -> Sheet:
        """The kick opens alone. Then come the hats, and the outline of one part."""
        sheet, half = Sheet(self.loop, cue.bars), cue.bars // 2
        sheet.play(self.beat, self.loop.on_pads("kick"))
        sheet.play(self.beat, self.loop.on_pads("kick", *TIMEKEEPING), half)
        # Where the loop opens without its kick, the song would open with silence.
        if not (sheet.parts[self.beat[0]]["start"] < self.loop.edge(1)).any():
            return self._intro(cue)
        pitched = [*self.harmony[:2], *self.tune] or self.bass[:1]
        later = Random(cue.seed).sample(pitched, len(pitched[:1]))
        sheet.play(later, self._reduced(cue), half)
        self._lead_on(sheet, cue, [])
        return sheet

    def _build(self, cue: Cue) -> Sheet:
        """The tune rests if there are chords, so that it is fresh in the next section."""
        loop = loop_of(self.sources, self.count, cue.bars)
        riffs = [n for n in self.leads if n not in self.tune and _is_riff(loop.parts[n])]
        parts = [*(self.harmony[:2] or self.tune), *riffs[:1], *self.bass[:1], *self.drums[:1]]
        amount = LARGE_BUILD if cue.follows in ("breakdown", "intro", None) else SMALL_BUILD
        sheet, end = Sheet(loop, cue.bars), loop.edge(cue.bars)
        takes = self._own(loop, "build", parts, cue.seed, amount=amount, takes=1 + cue.redone % 4)
        sheet.play(parts, takes[-1])
        # The band stops where the drums land.
        for part in (p for p in parts if self.drums and p not in self.drums and cue.bars > 1):
            sheet.rest(part, end - BEAT // 2, end)
        return sheet

    def _breakdown(self, cue: Cue) -> Sheet:
        """The tune over held chords. Unless a build follows, the bass returns, and then drums."""
        sheet = Sheet(self.loop, cue.bars)
        first = list(dict.fromkeys([*(self.inner or self.harmony[:1]), *self.tune]))
        first = first or self.every[:1]
        bass, drums = ([p for p in each[:1] if p not in first] for each in (self.bass, self.drums))
        reduced = self._reduced(cue)
        sheet.play(first, reduced)
        sheet.play(filter(self._is_light, self.tune), self.loop.plain)
        if cue.leads_to != "build":
            sheet.play(bass, reduced, cue.bars // 2)
            sheet.play(drums, reduced, cue.bars - cue.bars // 4)
            self._lead_on(sheet, cue, [])
        return sheet

    def _outro(self, cue: Cue) -> Sheet:
        """The loop's last phrase and its last bars again lead to the home chord."""
        sheet, loop, lap = Sheet(self.loop, cue.bars), self.loop, len(self.loop.lines) - 1
        is_in_order = any(map(keeps_its_order, loop.parts))
        stop = cue.bars - min(cue.bars // 2, 1 if is_in_order else 2)
        phrase = lap if is_in_order or lap % 4 else 4
        tag = loop.edge(stop - (stop % phrase or min(phrase, stop // 2)))
        held = [*(self.inner[:2] or self.harmony[:1]), *self.bass[:1]] or self.every[:1]
        drums, tune = ([p for p in each[:1] if p not in held] for each in (self.drums, self.tune))
        reduced, start, end = self._reduced(cue), loop.edge(stop), loop.edge(cue.bars)
        sheet.play(drums, reduced, 0, stop)
        beat = [part for part in self.beat if part not in held]
        sheet.play(beat, loop.on_pads("kick"), 0, stop)
        sheet.play(beat, loop.on_pads("kick", *TIMEKEEPING), 0, cue.bars // 2)
        for part in (part for part in drums if part not in beat and 0 < start < end):
            (take,) = self._own(loop, "fill", [part], cue.seed, amount=SMALL_FILL)
            sheet.close_with(part, take[part], start)
        for part in held + tune:
            notes = reduced[part] if part in held else loop.plain[part]
            if part in held or self._is_light(part):
                sheet.put(part, notes, 0, tag, 0 if is_in_order else tag)
            sheet.put(part, notes, tag, start, 0 if is_in_order else start)
        for part in held + tune + drums if end > start else ():
            if part in self.drums:
                sheet.crash(part, start)
            elif part in self.sources.kept:
                sheet.put(part, loop.plain[part], start, loop.edge(stop + 1), start)
            elif span := unbent_span(loop.parts[part], start, end):
                chord = home_chord(loop.sources.heard)
                # Inner voices take the third and the fifth.
                chord = (chord * 2)[self.inner.index(part) + 1 :] if part in self.inner else chord
                last = last_chord(loop.parts[part], loop.model(part), chord, *span)
                sheet.parts[part] = joined([sheet.parts[part], last])
        return sheet


def _is_riff(clip: ClipAnalysis) -> bool:
    return len(clip.heard) >= 5 * len(clip.grid.bars) and len(set(clip.heard["pitch"])) > 3
