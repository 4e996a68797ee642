"""Filling a song's table with notes, a section at a time."""

from functools import cache

from phasewalk.compose.context import PHRASE_BARS
from phasewalk.music.form import LOOP_SECTIONS, is_contrast
from phasewalk.music.table import Table
from phasewalk.plans.progressions import Change
from phasewalk.plans.songs.contrasts import contrast_of
from phasewalk.plans.songs.endings import end_on_home_chord, tag_of
from phasewalk.plans.songs.harmony import changes_for, is_bound_to_its_chords, leading_to
from phasewalk.plans.songs.loops import Loop, Parts
from phasewalk.plans.songs.returns import is_to_vary, play_variations, variations
from phasewalk.plans.songs.sheet import Sheet
from phasewalk.plans.songs.table import DRUMS, Row, Stretch
from phasewalk.plans.songs.transitions import Manner, close_build, fill, open_with_crash, pick_up

#: If none of a stretch's layers is in the loop, the first of these that is plays.
STAND_INS = ("chords", "extra", "hat", "percussion", "bass", "lead", *DRUMS.split())

Seeds = tuple[int, ...]


class Arranger:
    """`source` is the song's, and `loop` is that at the length of a lap."""

    def __init__(self, source: Loop, lap: int, manner: Manner) -> None:
        self.source, self.loop = source, source.resized(lap)
        self.lap, self.manner, self.feel = lap, manner, manner.feel
        self.at_length = cache(lambda bars: self.loop if bars == lap else source.resized(bars))
        self.changes = cache(self._changes)
        self.contrast = cache(self._contrast)
        self.leading = cache(self._leading)
        self.figures = cache(self._figures)
        #: The names of sections for which no variation was found.
        self.unchanged = dict[str, None]()

    def section(self, row: Row, following: Row | None) -> Parts:
        name = row.entry.name
        loop = self.contrast(*self._theme(row)) if is_contrast(name) else self.loop
        sheet = Sheet(loop, row.entry.bars)
        has_pitches = bool(len(loop.sources.heard.pitched))
        is_ending = name == "outro" and not following and not self.manner.is_club and has_pitches
        tag = tag_of(loop, sheet.bars) if is_ending else None
        for stretch in row.stretches:
            self._play(sheet, row, stretch, following, tag)
        if name in LOOP_SECTIONS and is_to_vary(loop, row):
            tables = variations(loop, row, self.feel)
            play_variations(sheet, tables)
            if loop.free and not tables:
                self.unchanged[name] = None
        self._lead_on(sheet, row, following)
        if is_ending:
            end_on_home_chord(sheet)
        if row.opens_with_crash and not row.entry.only:
            open_with_crash(sheet)
        return [loop.as_cast(part, notes, row.entry) for part, notes in enumerate(sheet.parts)]

    def _lead_on(self, sheet: Sheet, row: Row, following: Row | None) -> None:
        if row.entry.name == "build":
            close_build(sheet, row, self.manner)
            if following and following.entry.name in LOOP_SECTIONS:
                pick_up(sheet)
        elif row.ends_in_fill:
            fill(sheet, row.seed, self.manner)

    def _theme(self, row: Row) -> tuple[Seeds, int]:
        """A contrast's seeds and bars. It has two phrases where the loop has only one."""
        is_double = self.lap == PHRASE_BARS and row.entry.bars >= 2 * self.lap
        return row.themes, 2 * self.lap if is_double else self.lap

    def _changes(self, seeds: Seeds, bars: int) -> list[Change] | None:
        loop = self.at_length(bars)
        return None if is_bound_to_its_chords(loop) else changes_for(loop, seeds)

    def _contrast(self, seeds: Seeds, bars: int) -> Loop:
        return contrast_of(self.at_length(bars), self.changes(seeds, bars), self.feel, seeds[-1])

    def _leading(self, bars: int, theme: tuple[Seeds, int]) -> Loop:
        """The loop at this length, with its last chord aimed at a contrast's first."""
        loop, goal = self.at_length(bars), self.changes(*theme)
        if not goal:
            return loop
        pitched = [part for part in loop.free if loop.parts[part].is_pitched]
        tables = loop.take(pitched, "reharmonize", "chords", leading_to(loop, goal))
        return loop.playing(tables) if tables else loop

    def _figures(self, loop: Loop, part: int, gesture: str, seed: int) -> Table:
        """What one gesture makes of a part. Where it finds nothing to change, that is the loop."""
        method = "build" if gesture == "rise" else "breakdown"
        if gesture == "rise":
            gesture = (
                "build" if self.manner.has_risers and loop.layers[part] == "drums" else "swell"
            )
        tables = loop.take([part], method, gesture, seed=seed, feel=self.feel) if gesture else {}
        return tables.get(part, loop.plain[part])

    def _play(
        self, sheet: Sheet, row: Row, stretch: Stretch, following: Row | None, tag: range | None
    ) -> None:
        loop, layers = sheet.loop, _layers_for(sheet.loop, row, stretch)
        start, end = loop.edge(stretch.first), loop.edge(stretch.stop)
        for part in range(len(loop.parts)):
            gesture = _gesture_for(loop, part, layers)
            if gesture is None or self._must_rest(part, row):
                continue
            if gesture == "rise":
                lap = self._whole_build(stretch.stop, following)
                notes = self.figures(lap, part, gesture, stretch.first)
                notes = lap.in_layers(part, notes, [*layers, "cymbal"])
            else:
                lap = loop
                notes = lap.in_layers(part, self.figures(lap, part, gesture, row.tries), layers)
            sheet.put(part, notes, start, end, length=lap.lines[-1])
            if tag and stretch.stop > tag.start:
                sheet.put(part, notes, max(start, loop.edge(tag.start)), end, loop.edge(tag.stop))
        if not (row.entry.only or row.entry.without):
            sheet.fill_silence(stretch.first, stretch.stop)

    def _whole_build(self, bars: int, following: Row | None) -> Loop:
        if following and is_contrast(following.entry.name):
            return self.leading(bars, self._theme(following))
        return self.at_length(bars)

    def _must_rest(self, part: int, row: Row) -> bool:
        """A lead that is kept cannot play over other chords."""
        is_kept_lead = part in self.loop.sources.kept and self.loop.layers[part] == "lead"
        if not (is_kept_lead and is_contrast(row.entry.name)):
            return False
        return self.changes(*self._theme(row)) is not None


def _layers_for(loop: Loop, row: Row, stretch: Stretch) -> dict[str, str]:
    """The stretch's own, or a stand-in if the loop has none of them."""
    present = set[str]().union(*loop.layers_heard)
    if present & stretch.layers.keys():
        return stretch.layers
    stand_in = next((name for name in STAND_INS if name in present), "")
    return {stand_in: "openings" if stand_in == "lead" and row.entry.name == "intro" else ""}


def _gesture_for(loop: Loop, part: int, layers: dict[str, str]) -> str | None:
    """Empty if the part plays the loop, and None if it rests."""
    # A kit with no snare still takes part in a roll.
    own = loop.layers_heard[part] | ({"snare"} if loop.layers[part] == "drums" else set())
    gestures = {layers[name] for name in own & layers.keys()}
    return min(gestures - {""}, default="") if gestures else None
