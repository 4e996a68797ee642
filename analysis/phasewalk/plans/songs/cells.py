"""Filling a song's table with notes, a section at a time."""

from functools import cache, cached_property
from itertools import pairwise
from random import Random

import numpy as np

from phasewalk.compose.context import PHRASE_BARS
from phasewalk.music.form import LOOP_SECTIONS, is_contrast
from phasewalk.music.table import BEAT, EARLY, Table, joined
from phasewalk.parameters import AMOUNT, DIRECTIONS, DRAFTS, LOCK
from phasewalk.plans.progressions import Change
from phasewalk.plans.songs.contrasts import changes_for, contrast_of, leading_to
from phasewalk.plans.songs.endings import home_chord, keeps_its_order, last_chord, unbent_span
from phasewalk.plans.songs.loops import Loop, Parts
from phasewalk.plans.songs.sheet import Sheet
from phasewalk.plans.songs.table import Row, Stretch

#: If none of a stretch's layers is in the loop, the first of these that is plays.
STAND_INS = (
    "chords",
    "extra",
    "hat",
    "percussion",
    "bass",
    "lead",
    "kick",
    "snare",
    "tom",
    "cymbal",
)
#: This many snare hits in a row, a sixteenth apart or less, are a roll.
ROLL = 4


class Arranger:
    """`source` is the song's, and `loop` is that at the length of a lap."""

    def __init__(self, source: Loop, lap: int, feel: str, *, is_club: bool, may_roll: bool) -> None:
        self.source, self.loop, self.lap, self.feel = source, source.resized(lap), lap, feel
        self.is_club, self.may_roll = (
            is_club,
            may_roll or any(map(self._has_roll, range(len(source.parts)), source.heard)),
        )
        self.at_length = cache(lambda bars: self.loop if bars == lap else source.resized(bars))
        self.changes, self.contrast, self.figures = map(
            cache, (self._changes, self._contrast, self._figures)
        )
        #: The names of sections in which something that was planned found no room.
        self.unchanged = dict[str, None]()

    def section(self, row: Row, following: Row | None) -> Parts:
        name, bars = row.entry.name, row.entry.bars
        loop = self.contrast(row.theme, self._theme_bars(row)) if is_contrast(name) else self.loop
        sheet = Sheet(loop, bars)
        ends = (
            name == "outro"
            and not following
            and not self.is_club
            and bool(len(loop.sources.heard.pitched))
        )
        for stretch in row.stretches:
            self._play(sheet, row, stretch, following, ends=ends)
        if name in LOOP_SECTIONS:
            self._vary(sheet, row)
        if name == "build":
            self._lead_in(sheet, row, following)
        elif row.ends_in_fill:
            self._fill(sheet, row)
        if ends:
            self._end(sheet, row)
        for part in (n for n in loop.free if loop.layers[n] == "drums"):
            if (
                row.opens_with_crash and (sheet.parts[part]["start"] < BEAT).any()
            ) and not row.entry.only:
                sheet.crash(part, 0)
                break
        return [self._as_asked(loop, n, notes, row) for n, notes in enumerate(sheet.parts)]

    def _as_asked(self, loop: Loop, part: int, notes: Table, row: Row) -> Table:
        is_in = (
            loop.are_named(part, notes, row.entry.only)
            if row.entry.only
            else np.ones(len(notes), bool)
        )
        return np.asarray(notes[is_in & ~loop.are_named(part, notes, row.entry.without)])

    def _theme_bars(self, row: Row) -> int:
        is_double = self.lap == PHRASE_BARS and row.entry.bars >= 2 * self.lap
        return self.lap * (1 + is_double)

    def _changes(self, theme: int, bars: int) -> list[Change] | None:
        """None if a part that is kept or only heard holds the song to the loop's chords."""
        loop = self.at_length(bars)
        held = [
            n
            for n, c in enumerate(loop.sources.heard.clips)
            if c.is_pitched and len(c.heard) and n not in loop.free
        ]
        is_held = any(n >= len(loop.parts) or loop.layers[n] != "lead" for n in held)
        is_held |= any(
            clip.clip.bends or clip.may_be_drums for clip in loop.parts if clip.role != "melody"
        )
        return (
            None
            if is_held or not len(loop.sources.heard.pitched)
            else changes_for(loop, Random(theme))
        )

    def _contrast(self, theme: int, bars: int) -> Loop:
        heard = self.source.sources.heard
        return contrast_of(self.at_length(bars), heard, self.changes(theme, bars), self.feel, theme)

    def _figures(self, loop: Loop, part: int, gesture: str, seed: int) -> Table:
        """What one gesture makes of a part. Where it finds nothing to change, that is the loop."""
        method = "build" if gesture == "rise" else "breakdown"
        if gesture == "rise":
            gesture = "build" if self.may_roll and loop.layers[part] == "drums" else "swell"
        found = loop.takes([part], method, gesture, seed=seed, feel=self.feel) if gesture else []
        return found[0][part] if found else loop.plain[part]

    def _play(
        self, sheet: Sheet, row: Row, stretch: Stretch, following: Row | None, *, ends: bool
    ) -> None:
        loop, (first, stop, layers) = sheet.loop, stretch
        start, end = loop.edge(first), loop.edge(stop)
        present = {name for n, own in enumerate(loop.heard) for name in loop.layers_of(n, own)}
        if not present & layers.keys():
            stand_in = next((name for name in STAND_INS if name in present), "")
            layers = {
                stand_in: "openings" if stand_in == "lead" and row.entry.name == "intro" else ""
            }
        for part in range(len(loop.parts)):
            own = {
                *loop.layers_of(part, loop.heard[part]),
                *["snare"] * (loop.layers[part] == "drums"),
            }
            is_silent = (
                part in loop.sources.kept
                and is_contrast(row.entry.name)
                and loop.layers[part] == "lead"
            )
            gestures = {layers[name] for name in own & layers.keys()} - {""}
            gesture = min(gestures, default="")
            if not own & layers.keys() or (
                is_silent and self.changes(row.theme, self._theme_bars(row))
            ):
                continue
            if gesture == "rise":
                whole = self.at_length(stop)
                whole = self._leading(whole, following)
                notes = self.figures(whole, part, gesture, first)
                notes, lap = (
                    notes[np.isin(whole.layers_of(part, notes), [*layers, "cymbal"])],
                    whole,
                )
            else:
                notes, lap = self.figures(loop, part, gesture, row.tries), loop
                notes = notes[np.isin(loop.layers_of(part, notes), list(layers))]
            sheet.put(part, notes, start, end, length=lap.lines[-1])
            if ends and (tag := self._tag(row)) and stop > tag[0]:
                sheet.put(part, notes, max(start, loop.edge(tag[0])), end, loop.edge(tag[1]))
        sheet.fill_silence(
            range(len(loop.parts)) if not (row.entry.only or row.entry.without) else (), first, stop
        )

    @cached_property
    def _leading_loops(self) -> dict[tuple[int, int], Loop]:
        return {}

    def _leading(self, loop: Loop, following: Row | None) -> Loop:
        """With its last chord aimed at a contrast's first."""
        if not following or not is_contrast(following.entry.name):
            return loop
        key = len(loop.lines), following.theme
        if key not in self._leading_loops:
            goal = self.changes(following.theme, self._theme_bars(following))
            pitched = [n for n in loop.free if loop.parts[n].is_pitched]
            found = (
                loop.takes(pitched, "reharmonize", "chords", leading_to(loop, goal)) if goal else []
            )
            self._leading_loops[key] = (
                loop.playing(found[0], self.source.sources.heard) if found else loop
            )
        return self._leading_loops[key]

    def _vary(self, sheet: Sheet, row: Row) -> None:
        """Each second lap has the tune's new ending. A later return varies one more part there."""
        loop, settings = self.loop, self.loop.settings
        values = {p.name: settings.values[p.name] for p in (AMOUNT, LOCK, DRAFTS, *DIRECTIONS)}
        method = str(settings.values["method"])
        if (
            not (settings[AMOUNT] or any(settings[each] for each in DIRECTIONS))
            or sheet.bars < 2 * self.lap - self.lap // 2
            and self.lap <= PHRASE_BARS
            and not row.tries
        ):
            return
        order = sorted(
            loop.free,
            key=lambda n: ("lead", "piano", "drums", "bass", "chords", "extra").index(
                loop.layers[n]
            ),
        )
        tables = dict[int, Table]()
        for part in order[: 1 + min(row.time + row.tries, 1)]:
            playing = (
                loop.playing(tables, self.source.sources.heard)
                if tables and loop.parts[part].is_pitched
                else loop
            )
            gestures = (
                "open ride density top" if loop.layers[part] == "drums" and method == "auto" else ""
            )
            found = playing.takes([part], method, gestures, seed=row.seed, feel=self.feel, **values)
            tables |= found[0] if found else {}
        if not tables and order:
            self.unchanged[row.entry.name] = None
        laps = list(pairwise([*range(0, sheet.bars, self.lap), sheet.bars]))
        for part, notes in tables.items():
            is_groove = loop.layers[part] == "drums"
            for first, stop in laps[len(laps) // 2 :] if is_groove else laps[1::2] or laps:
                # A lap that is a whole section still opens as the loop does.
                first = max(first, stop // 2) if len(laps) == 1 else first
                sheet.put(part, notes, loop.edge(first), loop.edge(stop))

    def _has_roll(self, part: int, notes: Table) -> bool:
        starts = np.unique(
            notes["start"][np.array(self.source.layers_of(part, notes), str) == "snare"]
        )
        return bool(
            (
                starts[ROLL - 1 :] - starts[: max(len(starts) - ROLL + 1, 0)]
                < ROLL * BEAT // 4 - EARLY
            ).any()
        )

    def _fill(self, sheet: Sheet, row: Row) -> None:
        """With no drums, the bass or the tune leads on."""
        loop, end = sheet.loop, sheet.loop.edge(sheet.bars)
        playing = [
            n for n in loop.free if (sheet.parts[n]["start"] >= loop.edge(sheet.bars - 1)).any()
        ]
        drums = [n for n in loop.free if loop.layers[n] == "drums"]
        for part in (drums or [n for n in playing if loop.layers[n] == "bass"] or playing)[:1]:
            gestures = "" if not drums else "fill flow-fill roll" if self.may_roll else "fill break"
            found = loop.takes(
                [part],
                "fill",
                gestures,
                seed=row.seed,
                feel=self.feel,
                amount=0.25 + 0.15 * bool(drums),
                takes=1 + 3 * (not self.may_roll),
            )
            usual = (
                take[part]
                for take in found
                if self.may_roll or not self._has_roll(part, take[part])
            )
            if (drums or not sheet.bars % (len(loop.lines) - 1)) and (
                notes := next(usual, None)
            ) is not None:
                sheet.close_with(part, notes, end)

    def _lead_in(self, sheet: Sheet, row: Row, following: Row | None) -> None:
        """All but the drums stop for the last beat, and the tune's own pickup leads on."""
        loop, end = sheet.loop, sheet.loop.edge(sheet.bars)
        for part in range(len(loop.parts)):
            if loop.layers[part] != "drums" or not self.may_roll:
                sheet.rest(
                    part, end - BEAT if self.is_club or not self.may_roll else end - BEAT // 2, end
                )
            clip, own = loop.parts[part], loop.heard[part]
            pickup = own[own["start"] >= clip.end - 2 * BEAT + EARLY]
            is_pickup = (
                len(pickup)
                and own["start"][own["start"] < pickup["start"].min()].max(initial=0)
                <= pickup["start"].min() - 3 * BEAT // 2
            )
            if (
                loop.layers[part] == "lead"
                and is_pickup
                and following
                and following.entry.name in LOOP_SECTIONS
            ):
                sheet.put(part, pickup, end - 2 * BEAT, end, end)

    def _tag(self, row: Row) -> tuple[int, int] | None:
        """The bars from which, and up to which, an ending plays the loop's last bars again."""
        bars = row.entry.bars
        stop = bars - 1 - (bars > PHRASE_BARS + 1)
        if any(map(keeps_its_order, self.loop.parts)) or not stop % self.lap or stop < 1:
            return None
        return stop - stop % self.lap, stop

    def _end(self, sheet: Sheet, row: Row) -> None:
        loop, chord, bars = sheet.loop, home_chord(self.loop.sources.heard), sheet.bars
        is_fixed = any(map(keeps_its_order, loop.parts))
        start, end = (
            loop.edge(bars - 1 - (bars > PHRASE_BARS + 1 and not is_fixed)),
            loop.edge(bars),
        )
        for part, clip in enumerate(loop.parts):
            sheet.rest(part, start, end)
            if part in loop.free and not clip.is_pitched:
                sheet.crash(part, start)
            elif (
                part in loop.free
                and not clip.may_be_drums
                and (span := unbent_span(clip, start, end))
            ):
                sheet.parts[part] = joined(
                    [sheet.parts[part], last_chord(clip, loop.model(part), chord, *span)]
                )
