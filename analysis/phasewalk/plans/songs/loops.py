"""The loop that a song is made from, its layers, and takes of it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import msgspec
import numpy as np

from phasewalk.compose.methods import METHODS
from phasewalk.errors import PhasewalkError
from phasewalk.features.listening import ClipAnalysis, SceneAnalysis, analyse_like, listen
from phasewalk.features.names import name_of
from phasewalk.features.voices import skyline
from phasewalk.idioms import Idioms
from phasewalk.music.clip import Clip
from phasewalk.music.looping import loop_lengths, resized
from phasewalk.music.pads import group_of, pads_named
from phasewalk.music.table import BEAT, Ints, Mask, Table, Ticks
from phasewalk.music.take import realise
from phasewalk.parameters import Settings, Value
from phasewalk.plans.passages import tune_of
from phasewalk.plans.progressions import Change
from phasewalk.plans.sources import Sources
from phasewalk.plans.takes import Planner

#: The notes of each part, on its own timeline. `origin` indexes the notes of the song's source.
Parts = list[Table]
#: What a section's own changes are made with, whatever the user has set for its variations.
PLAIN: dict[str, Value] = {
    "amount": 0.4,
    "lock": "none",
    "density": 0,
    "register": 0,
    "syncopation": 0,
    "drafts": 9,
    "counterpoint": False,
    "cadences": "none",
}
WORDS = {
    "melody": ("lead",),
    "tune": ("lead",),
    "piano": ("lead", "chords"),
    "chords": ("chords", "extra"),
}


@dataclass(frozen=True, eq=False)
class Loop:
    """A scene whose parts all have one length."""

    #: Its first clips are the parts, and any others only sound along.
    sources: Sources
    #: For each part, each note's index in the song's source.
    origins: list[Ints]
    settings: Settings
    idioms: Callable[[], Idioms]

    @property
    def parts(self) -> tuple[ClipAnalysis, ...]:
        return self.sources.heard.clips[: len(self.origins)]

    @cached_property
    def plain(self) -> Parts:
        return [self.traced(n, clip.table) for n, clip in enumerate(self.parts)]

    @cached_property
    def heard(self) -> Parts:
        """The same, without the notes that do not sound."""
        return [self.traced(n, clip.heard) for n, clip in enumerate(self.parts)]

    @cached_property
    def free(self) -> list[int]:
        """The parts that may change."""
        return [
            n for n, clip in enumerate(self.parts) if len(clip.heard) and n not in self.sources.kept
        ]

    @cached_property
    def layers(self) -> list[str]:
        """For each part: lead, bass, chords, extra, piano or drums.

        The lead is the highest line that is no arpeggio. Other lines stand in for the chords, or
        else are extras, as a third chord part is.
        """
        found, playing = list[str](), [clip for clip in self.parts if len(clip.heard)]

        def rank(clip: ClipAnalysis) -> tuple[bool, bool, float]:
            is_running = len(clip.heard) > 1.9 * (clip.end - clip.start) / BEAT
            return name_of(clip.clip).role != "chords", not is_running, clip.heard["pitch"].mean()

        lead = max((clip for clip in playing if clip.role == "melody"), key=rank, default=None)
        has_chords = any(clip.role in ("chords", "piano") for clip in playing)
        for clip in self.parts:
            is_chords = clip.role == "chords" or (clip.role == "piano" and lead is not None)
            is_chords = (
                found.count("chords") < 2 if is_chords else clip.role == "melody" and not has_chords
            )
            other = "extra" if clip.role in ("melody", "chords") else clip.role
            found.append("lead" if clip is lead else "chords" if is_chords else other)
        return found

    def layers_of(self, part: int, notes: Table) -> list[str]:
        """For each note of a take of this part."""
        clip, layer = self.parts[part], self.layers[part]
        if layer == "drums" and len(clip.heard):
            kinds = clip.kit.kinds | clip.kit.spare
            return [
                group_of(kinds.get(pad, "percussion")).replace(
                    "cymbal", "hat" if kinds.get(pad) == "ride" else "cymbal"
                )
                for pad in notes["pitch"].tolist()
            ]
        if layer == "piano" and len(clip.heard):
            is_tune = np.isin(notes["origin"], self.origins[part][tune_of(clip)])
            return list(np.where(is_tune, "lead", "chords").tolist())
        return [layer] * len(notes)

    def are_named(self, part: int, notes: Table, words: Iterable[str]) -> Mask:
        """Which notes belong to the roles, parts or pads that a form names."""
        layers, named = np.array(self.layers_of(part, notes), str), np.zeros(len(notes), bool)
        for word in words:
            if word in self.sources.names[part] or (word == "drums" == self.layers[part]):
                named[:] = True
            elif word in ("lead", "bass", *WORDS):
                named |= np.isin(layers, WORDS.get(word, (word,))) & (
                    word != "piano" or self.parts[part].role == word
                )
            elif word != "drums" and not any(word in names for names in self.sources.names):
                kinds = (
                    self.parts[part].kit.kinds
                    if self.layers[part] == "drums" and len(self.parts[part].heard)
                    else {}
                )
                chosen = _pads(word, self.sources.names)
                named |= np.isin(
                    notes["pitch"],
                    [pad for pad, kind in kinds.items() if pad in chosen or kind in chosen],
                )
        return named

    def model(self, part: int) -> int:
        """The origin for a note that must sound: the last of those that are likeliest to play."""
        clip = self.parts[part]
        own = skyline(clip.heard)["origin"] if clip.is_pitched else clip.heard["origin"]
        own = np.intersect1d(own, tune_of(clip)) if clip.role == "piano" else own
        chances = [clip.clip.notes[origin].probability for origin in own]
        return int(self.origins[part][own[-1 - np.argmax(chances[::-1])]])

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
        parts: Iterable[int],
        method: str,
        gestures: str = "",
        changes: list[Change] | None = None,
        **values: Value,
    ) -> list[dict[int, Table]]:
        """The parts that change in each take that is found. `gestures` replace the method's own."""
        own = Settings({**self.settings.values, **PLAIN, "takes": 1, "method": method, **values})
        sources = replace(self.sources, varied=tuple(n for n in parts if n in self.free))
        chosen = replace(METHODS[method], gestures=tuple(gestures.split()))
        if gestures and not (chosen.is_led or changes):
            chosen = replace(chosen, departures=(*chosen.departures, "longer chords"))
        found = (
            Planner(sources, chosen, own, self.idioms, changes).takes() if sources.varied else []
        )
        return [{n: self.traced(n, table) for n, table in each.tables.items()} for each in found]

    def traced(self, part: int, table: Table) -> Table:
        clip = self.parts[part]
        table = table[(table["start"] >= clip.start) & (table["start"] < clip.end)]
        own = table["parent"] == 0
        table["origin"][own] = self.origins[part][table["origin"][own]]
        return table

    def resized(self, bars: int) -> "Loop":
        """Played round or cut to this many bars."""
        periods = loop_lengths([clip.clip for clip in self.parts])
        longer = [
            resized(c.clip, bars, period) for c, period in zip(self.parts, periods, strict=True)
        ]
        origins = [
            own[np.array(each, np.int64)]
            for own, (_, each) in zip(self.origins, longer, strict=True)
        ]
        return self._of([clip for clip, _ in longer], origins)

    def playing(self, tables: dict[int, Table], source: SceneAnalysis) -> "Loop":
        """With these parts in place of its own, to be heard afresh. `source` is the song's."""
        clips, origins = [clip.clip for clip in self.parts], list(self.origins)
        for n, table in tables.items():
            part = realise(
                table, [True] * len(table), source.clips[n].clip, (), self.parts[n].end, 0
            )
            clips[n], origins[n] = (
                msgspec.structs.replace(clips[n], notes=part.clip.notes),
                table["origin"],
            )
        return self._of(clips, origins)

    def _of(self, clips: list[Clip], origins: list[Ints]) -> "Loop":
        # Every part is launched with the rest, wherever its own timeline starts.
        pairs = zip(clips, self.parts, strict=True)
        parts = [
            was
            if clip is was.clip and clip.loops
            else analyse_like(msgspec.structs.replace(clip, loops=True), was)
            for clip, was in pairs
        ]
        heard = listen([*parts, *self.sources.heard.clips[len(parts) :]])
        return replace(
            self,
            sources=replace(self.sources, heard=heard, periods=(0,) * len(heard.clips)),
            origins=origins,
        )


def _pads(word: str, names: Iterable[Iterable[str]]) -> tuple[object, ...]:
    try:
        return pads_named(word)
    except ValueError:
        own = ", ".join(sorted({name for each in names for name in each if not name.isdigit()})[:8])
        raise PhasewalkError(
            f"The form names {word[:30]!r}, which is no part or pad. Use drums, bass, chords, lead, "
            f"kick, snare, hats, toms, cymbals, percussion or a part's name{own and ': '}{own}."
        ) from None
