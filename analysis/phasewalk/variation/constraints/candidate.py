"""A version of a passage, with what sounds round it."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import filterfalse

from phasewalk.music.table import Table, TickNote, Ticks
from phasewalk.variation.passage import Passage, Span
from phasewalk.variation.sounding import Sounding


@dataclass(frozen=True)
class Candidate:
    passage: Passage
    notes: list[TickNote]
    #: The clip's other notes that reach into the passage, as the take has them.
    around: tuple[TickNote, ...]
    #: The pitched notes of the scene but for the passage's own, as the take has them.
    context: Sounding
    #: Where parallels are to be avoided: the outer voices of the other parts. Otherwise None.
    voices: tuple[Table, ...] | None = None
    #: The beats in which another pitched part of the take has become busier.
    crowded: frozenset[Ticks] = frozenset()
    #: Beside `voices`: the part's own last notes before the passage, and its first after it.
    beside: tuple[TickNote, ...] = ()
    #: What the take had before its latest gesture, if that is not the source.
    before: list[TickNote] | None = None

    def with_notes(self, notes: list[TickNote]) -> "Candidate":
        return replace(self, notes=notes)

    @cached_property
    def changed(self) -> list[TickNote]:
        return list(filterfalse(self.passage.originals.__contains__, self.notes))

    @cached_property
    def removed(self) -> list[TickNote]:
        """The source's notes that are not there as they were."""
        return sorted(self.passage.originals.difference(self.notes))

    @cached_property
    def changed_bars(self) -> list[Span]:
        edited = {self.passage.position(note.start) for note in (*self.changed, *self.removed)}
        return [bar for bar in self.passage.bars if any(map(bar.holds, edited))]

    def model(self, note: TickNote) -> TickNote | None:
        """The source's note that this one came from, if it still starts where that did."""
        model = self.passage.by_origin.get(note.origin) if note.parent == 0 else None
        return model if model and model.start == note.start else None
