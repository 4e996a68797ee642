"""Where a piece's passages lie, and what sounds round each while a take is being made."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from phasewalk.music.table import BEAT, Table, during, in_order, joined, ticks
from phasewalk.variation.measures import Gauge
from phasewalk.variation.parameters import AMOUNT
from phasewalk.variation.passage import Passage, Stretch, stretches
from phasewalk.variation.reading import Palette, Reading, palette_of
from phasewalk.variation.study import Study, likest


@dataclass
class Place:
    """One passage of one clip, and what the takes so far have made of it."""

    clip: int
    stretch: Stretch
    palette: Palette
    partners: tuple[Reading, ...]
    #: The earlier takes' versions, from which the next should differ.
    picks: list[Gauge] = field(default_factory=list)
    #: Whatever a method's `maker` wants to remember from take to take.
    memory: set[Any] = field(default_factory=set)
    #: As last built. If nothing round it differs it serves again, with all that it has worked out.
    passage: Passage | None = None


def places_in(study: Study, period: int, *, in_partners_key: bool) -> list[Place]:
    """Clips are cut first where they repeat, if they do so every `period` ticks."""
    places = []
    for index in study.varied:
        reading = study.readings[index]
        if len(reading.free):
            partners = tuple(likest(reading, piece) for piece in study.partners if piece)
            lenders = partners if in_partners_key else ()
            palette = palette_of(reading, study.readings, study.settings, lenders)
            places += [Place(index, s, palette, partners) for s in stretches(reading, period)]
    return places


class Sheet:
    """A take in the making. It is kept in blocks, so that a passage looks only at those near it."""

    def __init__(self, study: Study, places: list[Place]) -> None:
        self._study, self._places = study, places
        staying = [r.fixed if n in study.varied else r.heard for n, r in enumerate(study.readings)]
        #: Each place's clip and notes, and after those the notes of each clip that cannot change.
        self._clips = [*(place.clip for place in places), *range(len(staying))]
        self._blocks = [*(place.stretch.notes for place in places), *staying]
        self._spans = np.array([self._span(index) for index in range(len(self._blocks))])

    def write(self, index: int, notes: Table) -> None:
        self._blocks[index] = notes
        self._spans[index] = self._span(index)

    def tables(self) -> list[Table]:
        """Every note of every clip."""
        parts: list[list[Table]] = [[reading.unheard] for reading in self._study.readings]
        for clip, notes in zip(self._clips, self._blocks, strict=True):
            parts[clip].append(notes)
        return [in_order(joined(blocks)) for blocks in parts]

    def passage(self, index: int) -> Passage:
        study, place = self._study, self._places[index]
        reading, stretch, old = study.readings[place.clip], place.stretch, place.passage
        around, backdrop = self._surroundings(index)
        if old and np.array_equal(old.around, around) and np.array_equal(old.backdrop, backdrop):
            return old
        place.passage = Passage(
            reading,
            place.palette,
            study.settings,
            min(study.settings[AMOUNT] * stretch.boldness, 1),
            place.partners,
            stretch.notes,
            stretch.start,
            stretch.end,
            around,
            backdrop,
            ticks(study.period),
            study.style,
        )
        return place.passage

    def _surroundings(self, index: int) -> tuple[Table, Table]:
        """The clip's other notes that reach into a passage, and the pitches heard with it."""
        place, (opens, closes) = self._places[index], self._spans[index].tolist()
        reading = self._study.readings[place.clip]
        first, last = min(place.stretch.start, opens) - BEAT // 2, max(place.stretch.end, closes)
        around, backdrop = [during(reading.unheard, first, last)], [reading.unheard[:0]]
        near = (self._spans[:, 0] < last) & (self._spans[:, 1] > first)
        near[index] = False
        for other in near.nonzero()[0].tolist():
            part, notes = self._study.readings[self._clips[other]], self._blocks[other]
            if part is reading:
                around.append(during(notes, first, last))
            if "drums" not in (part.role, reading.role):
                backdrop.append(during(part.ringing(notes), first, last))
        return in_order(joined(around)), in_order(joined(backdrop))

    def _span(self, index: int) -> tuple[int, int]:
        """From a block's first attack until its last note stops ringing."""
        notes = self._study.readings[self._clips[index]].ringing(self._blocks[index])
        return (int(notes["start"].min()), int(notes["end"].max())) if len(notes) else (0, 0)
