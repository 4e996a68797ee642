"""Play and check: the pipeline's takes of part of an answer."""

from collections.abc import Mapping
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from phasewalk.duet.developments import EARLY, Notes, events_of
from phasewalk.errors import PhasewalkError
from phasewalk.features.listening import ClipAnalysis
from phasewalk.music.clip import Clip, Note
from phasewalk.music.table import BEAT, Ticks, playing, tick_notes
from phasewalk.parameters import DENSITY, SEED, Settings
from phasewalk.style import Style
from phasewalk.variation import pipeline
from phasewalk.variation.job import Job, Progress

#: The pipeline hears no more than this of an answer's end, which bounds its time.
VARIED_BEATS, VARIED_NOTES = 16, 72
DRAFTS = 4


class Draft(NamedTuple):
    idea: str
    notes: Notes


@dataclass(frozen=True)
class Drafter:
    call: ClipAnalysis
    settings: Settings
    #: Parameters of the pipeline that hold for every take, such as the scale.
    values: Mapping[str, object]
    style: Style | None
    rng: Random
    progress: Progress

    def takes(
        self, notes: Notes, free: Notes, *, whole: bool = False, **values: object
    ) -> list[Draft]:
        """Only the `free` notes change. There are none if the pipeline finds no room."""
        call, style, notes = self.call, self.style, sorted(notes)
        bar = int(np.diff(call.grid.bars.lines)[0])
        first = max(notes[-1].start - VARIED_BEATS * BEAT + bar, notes[-VARIED_NOTES:][0].start)
        start = call.start if whole else max((first + EARLY) // bar * bar, call.start)
        kept, some = [n for n in notes if n.start < start], [n for n in notes if n.start >= start]
        chosen = {(note.start / BEAT, note.pitch) for note in free}
        if not chosen.intersection((note.start / BEAT, note.pitch) for note in some):
            return []
        clip = clip_of(some, call.clip, None)
        selection = tuple(n for n, e in enumerate(clip.notes) if (e.start, e.pitch) in chosen)
        end = max(call.end, notes[-1].start + (BEAT if call.is_pitched else 1))
        clip = replace(
            clip,
            start=start / BEAT,
            length=(end - start) / BEAT,
            loops=True,
            pedal=(),
            selection=selection if len(selection) < len(clip.notes) else (),
        )
        values = {"role": call.role, "drafts": DRAFTS, "takes": 2, **self.values, **values}
        values |= {"seed": self.rng.randrange(SEED.high), "style": "duet" if style else "none"}
        try:
            job = Job((clip,), (0,), (), values)
            takes = pipeline.run(job, self.progress, (lambda _: style) if style else None).takes
        except PhasewalkError:
            return []
        return [
            Draft(take.idea.split(" in bar")[0], kept + tick_notes(playing(take.parts[0].clip)))
            for take in takes
        ]

    def steered(self, notes: Notes) -> Notes:
        """Busier or sparser, up to the close."""
        if not (density := self.settings[DENSITY]):
            return notes
        free = [note for event in events_of(notes)[:-1] for note in event]
        takes = self.takes(notes, free, whole=True, amount=0, takes=1, density=density)
        return takes[0].notes if takes else notes


def clip_of(notes: Notes, call: Clip, limit: Ticks | None) -> Clip:
    """Of two notes that are struck together on one pitch, one is kept."""
    ends = [min(note.end, limit or note.end) for note in notes]
    unique = {
        (note.start, note.pitch): Note(
            note.pitch, note.start / BEAT, max(end - note.start, 1) / BEAT, note.velocity
        )
        for note, end in sorted(zip(notes, ends, strict=True))
    }
    start = min(call.start, min(notes).start / BEAT)
    length = max(call.end, max(ends) / BEAT) - start
    return replace(call, notes=tuple(unique.values()), start=start, length=length)
