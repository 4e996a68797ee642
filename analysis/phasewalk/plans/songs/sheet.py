"""One section's notes, put together from stretches of loops."""

from bisect import bisect_right

import numpy as np

from phasewalk.features.kit import TIMEKEEPING
from phasewalk.music.table import (
    BEAT,
    EARLY,
    Table,
    Ticks,
    during,
    from_rows,
    joined,
    shifted,
    tick_notes,
)
from phasewalk.plans.songs.loops import Loop


class Sheet:
    """Its times are ticks from the section's start."""

    def __init__(self, loop: Loop, bars: int) -> None:
        self.loop, self.bars, self.end = loop, bars, loop.edge(bars)
        self.parts = [table[:0] for table in loop.plain]

    def put(
        self,
        part: int,
        notes: Table,
        start: Ticks,
        end: Ticks,
        zero: Ticks = 0,
        *,
        length: Ticks = 0,
    ) -> None:
        """The loop's notes between two ticks, going round from the tick `zero`."""
        length, offset = length or self.loop.lines[-1], zero - self.loop.parts[part].start
        laps = range((start - zero) // length - 1, (end - zero) // length + 1)
        played = joined([shifted(notes, offset + lap * length) for lap in laps])
        new = played[(played["start"] >= start - EARLY) & (played["start"] < end - EARLY)]
        new["start"], new["end"] = new["start"].clip(min=start), new["end"].clip(max=end)
        new = new[new["end"] > new["start"]]
        self.rest(part, start, end)
        self.parts[part] = joined([self.parts[part], new])

    def rest(self, part: int, start: Ticks, end: Ticks) -> None:
        old = self.parts[part]
        old = old[(old["start"] < start - EARLY) | (old["start"] >= end - EARLY)]
        rings = (old["start"] < start) & (old["end"] > start)
        old["end"][rings] = start
        self.parts[part] = old

    def fill_silence(self, first: int, stop: int) -> None:
        """In a bar in which none of the chosen parts sounds, the first part that does plays."""
        for bar in range(first, stop):
            start, end = self.loop.edge(bar), self.loop.edge(bar + 1)
            for part, plain in enumerate(self.loop.plain):
                if any(len(during(notes, start, end)) for notes in self.parts):
                    break
                self.put(part, plain, start, end)

    def close_with(self, part: int, take: Table) -> None:
        """Play what a take changes at its end, at the end of the section."""
        clip = self.loop.parts[part]
        edits = set(tick_notes(take)) ^ set(tick_notes(self.loop.plain[part]))
        late = [note.start for note in edits if 2 * note.start >= clip.start + clip.end - 2 * EARLY]
        beats = clip.grid.bars.beats().tolist()
        if late:
            first = beats[max(bisect_right(beats, min(late) + EARLY) - 1, 0)]
            self.put(part, take, max(self.end - (clip.end - first), 0), self.end, self.end)

    def crash(self, part: int, time: Ticks) -> None:
        """In place of the hat or ride, and with a kick if nothing else is struck there."""
        clip, notes = self.loop.parts[part], self.parts[part]
        if part in self.loop.sources.kept or not len(clip.heard):
            return
        kit, muted = clip.kit, self.loop.origins[part][clip.unheard["origin"]]
        is_muted = (notes["parent"] == 0) & np.isin(notes["origin"], muted)
        is_there = (np.abs(notes["start"] - time) <= EARLY) & ~is_muted
        struck, cymbals = notes[is_there], kit.pads("cymbal", spare=True)
        if np.isin(struck["pitch"], cymbals).any():
            return
        loudest = max(tick_notes(struck if len(struck) else clip.heard), key=lambda n: n.velocity)
        start = loudest.start if len(struck) else time
        hit = loudest._replace(
            start=start, end=start + BEAT // 4, parent=0, origin=self.loop.model(part)
        )
        pads = cymbals[:1] if len(struck) else [*cymbals[:1], *kit.pads("kick")[:1]]
        if cymbals:
            notes = notes[~(is_there & np.isin(notes["pitch"], kit.pads(*TIMEKEEPING)))]
        self.parts[part] = joined([notes, from_rows(hit._replace(pitch=pad) for pad in pads)])
