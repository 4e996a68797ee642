"""Drum hits on the pads that a clip has, or is known to have."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property, lru_cache

from phasewalk.compose.passage import Passage
from phasewalk.compose.tones import Span, Tone, Tones
from phasewalk.features.steps import ON_BEAT
from phasewalk.music.pads import SIDE_STICK, Kind

#: The share of its pad's usual accent at which each of a figure's signs is struck.
LEVELS = {"X": 1.0, "x": 0.82, "o": 0.42, "r": 0.7, "t": 0.7}
CYMBALS: tuple[Kind, ...] = ("hat", "open hat", "ride")
#: A hit softer than this is a ghost note.
GHOST = 64


class Pads:
    def __init__(self, passage: Passage) -> None:
        self.passage, self.kit = passage, passage.clip.kit
        self.kinds = self.kit.kinds | self.kit.spare
        self.counts = Counter(tone.pitch for tone in passage.notes)

    def all_of(self, *kinds: Kind) -> list[int]:
        """Those that may change."""
        chosen = self.passage.pads
        return [p for p in self.kit.pads(*kinds, spare=True) if chosen is None or p in chosen]

    def every(self) -> list[int]:
        """Those of any kind that may change."""
        return self.all_of(*{*self.kinds.values()})

    def main(self, kind: Kind) -> int | None:
        """The one that is played hardest."""
        pads = self.all_of(kind)
        return max(pads, key=lambda pad: (self._weights[pad], pad != SIDE_STICK), default=None)

    @cached_property
    def _weights(self) -> defaultdict[int, float]:
        weights = defaultdict[int, float](float)
        for tone in self.passage.notes:
            is_on_beat = self.passage.strength[int(tone.step)] >= ON_BEAT
            weights[tone.pitch] += tone.velocity * (4 if is_on_beat else 0.2)
        return weights

    @cached_property
    def timekeeper(self) -> int | None:
        own = [pad for pad in self.all_of(*CYMBALS, "percussion") if self.counts[pad]]
        steady = [pad for pad in own if self.counts[pad] >= 2 * len(self.passage.bars)]
        ranks = {"hat": 3, "ride": 2}
        return max(steady, key=lambda p: self.counts[p] * ranks.get(self.kinds[p], 1), default=None)

    @cached_property
    def _accents(self) -> dict[int, Tone]:
        """Each pad's hit at the upper quartile of its velocities, or a snare's loudest."""
        ranked = sorted(self.passage.notes, key=lambda tone: tone.velocity)
        own = {pad: [tone for tone in ranked if tone.pitch == pad] for pad in self.counts}
        return {
            pad: hits[-1 if self.kinds[pad] == "snare" else 3 * len(hits) // 4]
            for pad, hits in own.items()
        }

    def hit(self, pad: int, step: float, level: float) -> Tone:
        """A pad that is not played is struck as the timekeeper or the snare is."""
        like = self.timekeeper if self.kinds[pad] in CYMBALS else self.main("snare")
        model = self._accents.get(pad) or self._accents.get(like or -1) or self.passage.notes[0]
        length = min(max(model.length, 0.25), 1)
        return Tone(step, pad, length, round(level * model.velocity), model.origin)

    def without(self, tones: Iterable[Tone], span: Span, pads: Iterable[int]) -> Tones:
        """Without these pads' hits in the span, but for those that must stay."""
        gone, (start, stop) = set(pads), span
        return [
            t for t in tones if not (t.pitch in gone and start <= t.step < stop) or self._stays(t)
        ]

    def _stays(self, hit: Tone) -> bool:
        """A shared kick does, a steady one, and the backbone of a bar's first half."""
        passage, is_kick = self.passage, self.kinds.get(hit.pitch) == "kick"
        if is_kick and hit.step in passage.shared:
            return True
        bar, is_steady = passage.bar_at(hit.step), is_kick and hit.pitch in self.kit.steady
        return hit in passage.anchors and (is_steady or 2 * (hit.step - bar.start) < bar.size)

    def with_hits(self, tones: Tones, hits: Tones) -> Tones:
        """One of each pad on a step, one hat, and no more than two hands could play."""
        hats, feet = self.kit.pads("hat", "open hat", spare=True), self.kit.pads("kick", spare=True)
        steps = dict[float, Tones]()
        for tone in tones:
            steps.setdefault(tone.step, []).append(tone)
        for hit in (hit for hit in hits if self.passage.open[int(hit.step)]):
            there = steps.setdefault(hit.step, [])
            if any(tone.pitch == hit.pitch for tone in there):
                continue
            if hit.pitch in hats:
                there[:] = [tone for tone in there if tone.pitch not in hats]
            hands = [tone for tone in there if tone.pitch not in feet]
            if hit.pitch in feet or len(hands) < 2:
                there.append(hit)
            elif cymbals := [tone for tone in hands if self.kinds.get(tone.pitch) in CYMBALS]:
                there[:] = [*(tone for tone in there if tone != cymbals[0]), hit]
        return [tone for there in steps.values() for tone in there]


@lru_cache(maxsize=4)
def pads_of(passage: Passage) -> Pads:
    return Pads(passage)
