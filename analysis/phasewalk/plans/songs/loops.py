"""The loop that a song is made from, its layers, and takes of it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import msgspec
import numpy as np

from phasewalk.compose.methods import METHODS
from phasewalk.errors import PhasewalkError
from phasewalk.features.listening import ClipAnalysis, analyse_like, listen
from phasewalk.features.names import name_of
from phasewalk.features.voices import skyline
from phasewalk.idioms import Idioms
from phasewalk.music.clip import Clip
from phasewalk.music.form import Entry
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
#: The layers that a form's words stand for.
WORDS = {
    "drums": ("kick", "snare", "hat", "percussion", "tom", "cymbal"),
    "bass": ("bass",),
    "chords": ("chords", "extra"),
    "lead": ("lead",),
    "melody": ("lead",),
    "tune": ("lead",),
}
#: A line with more notes to the beat than this is taken for an arpeggio.
RUNNING = 1.9


@dataclass(frozen=True, eq=False)
class Loop:
    """A scene whose parts all have one length."""

    #: Its first clips are the parts, and any others only sound along.
    sources: Sources
    #: For each part, each note's index in the song's source.
    origins: list[Ints]
    #: The parts of that source.
    originals: list[Clip]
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

    def free_in(self, *layers: str) -> list[int]:
        return [part for part in self.free if self.layers[part] in layers]

    @cached_property
    def layers(self) -> list[str]:
        """For each part: lead, bass, chords, extra, piano or drums.

        Lines other than the lead stand in for the chords, or else are extras, as a third chord part
        is. A piano is its own tune and chords, unless there is a lead.
        """
        playing = [clip for clip in self.parts if len(clip.heard)]
        lines = [clip for clip in playing if clip.role == "melody"]
        lead = max(lines, key=_rank_as_lead, default=None)
        has_chords = any(clip.role in ("chords", "piano") for clip in playing)
        found = list[str]()
        for clip in self.parts:
            if clip is lead:
                found.append("lead")
            elif clip.role == "melody":
                found.append("extra" if has_chords else "chords")
            elif clip.role == "chords" or (clip.role == "piano" and lead):
                found.append("chords" if found.count("chords") < 2 else "extra")
            else:
                found.append(clip.role)
        return found

    def layers_of(self, part: int, notes: Table) -> list[str]:
        """For each note of a take of this part. Drums and a piano have several layers."""
        clip, layer = self.parts[part], self.layers[part]
        if layer == "drums" and len(clip.heard):
            kinds = clip.kit.kinds | clip.kit.spare
            each = (kinds.get(pad, "percussion") for pad in notes["pitch"].tolist())
            return ["hat" if kind == "ride" else group_of(kind) for kind in each]
        if layer == "piano" and len(clip.heard):
            is_tune = np.isin(notes["origin"], self.origins[part][tune_of(clip)])
            return list(np.where(is_tune, "lead", "chords").tolist())
        return [layer] * len(notes)

    @cached_property
    def layers_heard(self) -> list[set[str]]:
        return [set(self.layers_of(part, notes)) for part, notes in enumerate(self.heard)]

    def _are_in(self, part: int, notes: Table, layers: Iterable[str]) -> Mask:
        return np.isin(np.array(self.layers_of(part, notes), str), list(layers))

    def in_layers(self, part: int, notes: Table, layers: Iterable[str]) -> Table:
        return np.asarray(notes[self._are_in(part, notes, layers)])

    def as_cast(self, part: int, notes: Table, entry: Entry) -> Table:
        """The notes that a section of the form lets play."""
        plays = np.full(len(notes), not entry.only)
        for word in entry.only:
            plays |= self._are_named(part, notes, word)
        for word in entry.without:
            plays &= ~self._are_named(part, notes, word)
        return np.asarray(notes[plays])

    def _are_named(self, part: int, notes: Table, word: str) -> Mask:
        """`word` is a part's name, a role or a pad."""
        clip, names = self.parts[part], self.sources.names
        if word in names[part] or word == "piano" == clip.role:
            return np.ones(len(notes), bool)
        if word in WORDS:
            return self._are_in(part, notes, WORDS[word])
        if word == "piano" or any(word in own for own in names):
            return np.zeros(len(notes), bool)
        chosen = _pads(word, names)
        kinds = clip.kit.kinds if self.layers[part] == "drums" and len(clip.heard) else {}
        pads = [pad for pad, kind in kinds.items() if pad in chosen or kind in chosen]
        return np.isin(notes["pitch"], pads)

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

    @property
    def bars(self) -> int:
        return len(self.lines) - 1

    def edge(self, bars: int) -> Ticks:
        """The ticks in this many bars, going round."""
        laps, rest = divmod(bars, self.bars)
        return laps * self.lines[-1] + self.lines[rest]

    def takes(
        self,
        parts: Iterable[int],
        method: str,
        gestures: str = "",
        changes: list[Change] | None = None,
        /,
        **values: Value,
    ) -> list[dict[int, Table]]:
        """The parts that change in each take that is found. `gestures` replace the method's own."""
        own = Settings({**self.settings.values, **PLAIN, "takes": 1, "method": method, **values})
        sources = replace(self.sources, varied=tuple(n for n in parts if n in self.free))
        chosen = replace(METHODS[method], gestures=tuple(gestures.split()))
        if gestures and not (chosen.is_led or changes):
            chosen = replace(chosen, departures=(*chosen.departures, "longer chords"))
        if not sources.varied:
            return []
        found = Planner(sources, chosen, own, self.idioms, changes).takes()
        return [{n: self.traced(n, table) for n, table in each.tables.items()} for each in found]

    def take(
        self,
        parts: Iterable[int],
        method: str,
        gestures: str = "",
        changes: list[Change] | None = None,
        /,
        **values: Value,
    ) -> dict[int, Table]:
        """The first of `takes`. It is empty if none is found."""
        return next(iter(self.takes(parts, method, gestures, changes, **values)), {})

    def traced(self, part: int, table: Table) -> Table:
        clip = self.parts[part]
        table = table[(table["start"] >= clip.start) & (table["start"] < clip.end)]
        own = table["parent"] == 0
        table["origin"][own] = self.origins[part][table["origin"][own]]
        return table

    def resized(self, bars: int) -> "Loop":
        """Played round or cut to this many bars."""
        clips, origins = [clip.clip for clip in self.parts], list(self.origins)
        for n, period in enumerate(loop_lengths(clips)):
            clips[n], indexes = resized(clips[n], bars, period)
            origins[n] = origins[n][np.array(indexes, np.int64)]
        return self._of(clips, origins)

    def playing(self, tables: dict[int, Table]) -> "Loop":
        """With these parts in place of its own, to be heard afresh."""
        clips, origins = [clip.clip for clip in self.parts], list(self.origins)
        for n, table in tables.items():
            part = realise(table, [True] * len(table), self.originals[n], (), self.parts[n].end, 0)
            clips[n] = msgspec.structs.replace(clips[n], notes=part.clip.notes)
            origins[n] = table["origin"]
        return self._of(clips, origins) if tables else self

    def _of(self, clips: list[Clip], origins: list[Ints]) -> "Loop":
        parts = list(map(_heard_as_loop, clips, self.parts))
        heard = listen([*parts, *self.sources.heard.clips[len(parts) :]])
        sources = replace(self.sources, heard=heard, periods=(0,) * len(heard.clips))
        return replace(self, sources=sources, origins=origins)


def _heard_as_loop(clip: Clip, was: ClipAnalysis) -> ClipAnalysis:
    """Every part is launched with the rest, wherever its own timeline starts."""
    if clip is was.clip and clip.loops:
        return was
    return analyse_like(msgspec.structs.replace(clip, loops=True), was)


def _rank_as_lead(clip: ClipAnalysis) -> tuple[bool, bool, float]:
    """The lead is the highest line that is no arpeggio, by its name or by its notes."""
    is_running = len(clip.heard) > RUNNING * (clip.end - clip.start) / BEAT
    return name_of(clip.clip).role != "chords", not is_running, clip.heard["pitch"].mean()


def _pads(word: str, names: Iterable[Iterable[str]]) -> tuple[object, ...]:
    try:
        return pads_named(word)
    except ValueError:
        own = sorted({name for each in names for name in each if not name.isdigit()})
        listed = f": {', '.join(own[:8])}" if own else ""
        raise PhasewalkError(
            f"The form names {word[:30]!r}, which is no part or pad. Use drums, bass, chords, "
            f"lead, kick, snare, hats, toms, cymbals, percussion or a part's name{listed}."
        ) from None
