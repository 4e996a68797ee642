"""The loops that a song is made from, and takes of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import msgspec
import numpy as np

from phasewalk.features.listening import (
    ClipAnalysis,
    SceneAnalysis,
    analyse_like,
    listen,
)
from phasewalk.music.clip import Clip
from phasewalk.music.looping import loop_lengths, resized
from phasewalk.music.pads import Kind
from phasewalk.music.table import Ints, Table, Ticks
from phasewalk.music.take import realise
from phasewalk.parameters import Settings, Value
from phasewalk.variation.gesture import Gesture
from phasewalk.variation.methods import METHODS, Departure
from phasewalk.variation.planning.passages import Sources
from phasewalk.variation.search.takes import variants

#: The notes of each part, on its own timeline. `origin` indexes the notes of the song's source.
Parts = list[Table]


@dataclass(frozen=True, eq=False)
class Loop:
    """A scene whose parts all have one length."""

    #: Its first clips are the parts, and any others only sound along.
    sources: Sources
    #: For each part, each note's index in the song's source.
    origins: list[Ints]

    @property
    def parts(self) -> tuple[ClipAnalysis, ...]:
        return self.sources.heard.clips[: len(self.origins)]

    @cached_property
    def plain(self) -> Parts:
        return [self._traced(n, clip.table) for n, clip in enumerate(self.parts)]

    def on_pads(self, *kinds: Kind) -> Parts:
        """The drum parts keep only these pads."""
        return [
            notes[np.isin(notes["pitch"], clip.kit.pads(*kinds))]
            if len(clip.heard) and not clip.is_pitched
            else notes
            for clip, notes in zip(self.parts, self.plain, strict=True)
        ]

    def model(self, part: int) -> int:
        """The origin for a note that must sound: the last of those that are likeliest to play."""
        clip = self.parts[part]
        chances = [clip.clip.notes[origin].probability for origin in clip.heard["origin"]]
        return int(self.origins[part][clip.heard["origin"][-1 - np.argmax(chances[::-1])]])

    @cached_property
    def lines(self) -> list[Ticks]:
        """Its bar lines, in ticks from the first."""
        lines = self.parts[0].grid.bars.lines
        length = self.parts[0].end - self.parts[0].start
        return [line for line in (lines - lines[0]).tolist() if line < length] + [length]

    def edge(self, bars: int) -> Ticks:
        """The ticks in this many bars, going round."""
        laps, rest = divmod(bars, len(self.lines) - 1)
        return laps * self.lines[-1] + self.lines[rest]

    def takes(
        self,
        settings: Settings,
        parts: Sequence[int],
        gestures: Sequence[Gesture] | None = None,
        departures: tuple[Departure, ...] = (),
        /,
        **values: Value,
    ) -> list[Parts]:
        """As many as `values` ask for, or one. If none is found, the loop stands in."""
        own = Settings({**settings.values, "takes": 1, **values})
        parts = [n for n in parts if n not in self.sources.kept and len(self.parts[n].heard)]
        sources = replace(self.sources, varied=tuple(parts))
        method = METHODS[str(own.values["method"])]
        method = replace(method, departures=method.departures + departures)
        found = variants(sources, method, own, lambda _: None, gestures) if parts else []
        made = [
            [self._traced(n, each.tables.get(n, clip.table)) for n, clip in enumerate(self.parts)]
            for each in found
        ]
        return [
            (made or [self.plain])[n % max(len(made), 1)]
            for n in range(int(own.values["takes"] or 1))
        ]

    def _traced(self, part: int, table: Table) -> Table:
        clip = self.parts[part]
        table = table[(table["start"] >= clip.start) & (table["start"] < clip.end)]
        own = table["parent"] == 0
        table["origin"][own] = self.origins[part][table["origin"][own]]
        return table


def loop_of(sources: Sources, count: int, bars: int, *, with_band: bool = True) -> Loop:
    """The first `count` clips, played round or cut to this many bars."""
    given = sources.heard.clips[:count]
    periods = loop_lengths([clip.clip for clip in given])
    longer = [resized(c.clip, bars, period) for c, period in zip(given, periods, strict=True)]
    parts = [_like(was, clip) for (clip, _), was in zip(longer, given, strict=True)]
    heard = listen([*parts, *(sources.heard.clips[count:] if with_band else ())])
    origins = [np.array(each, np.int64) for _, each in longer]
    return Loop(_sources(sources, heard), origins)


def playing(loop: Loop, parts: Parts, source: SceneAnalysis) -> Loop:
    """A loop that plays these notes, to be heard afresh. `source` is the song's."""
    clips = []
    for table, was, own in zip(parts, loop.parts, source.clips, strict=False):
        notes = realise(table, [True] * len(table), own.clip, (), was.end, 0).clip.notes
        clips.append(_like(was, msgspec.structs.replace(was.clip, notes=notes)))
    return Loop(_sources(loop.sources, listen(clips)), [table["origin"] for table in parts])


def _like(was: ClipAnalysis, clip: Clip) -> ClipAnalysis:
    # Every part is launched with the rest, wherever its own timeline starts.
    return analyse_like(msgspec.structs.replace(clip, loops=True), was)


def _sources(like: Sources, heard: SceneAnalysis) -> Sources:
    return replace(like, heard=heard, periods=(0,) * len(heard.clips))
