"""What the critic notices in a take: how much it changes, where, and how the new notes lie."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import pairwise
from statistics import fmean

from phasewalk.compose.hits import pads_of
from phasewalk.compose.lines import Harmony
from phasewalk.compose.tones import Tone, Tones
from phasewalk.features.steps import OFFBEAT, ON_BEAT, WEAK

Traits = dict[str, float]
#: A bar of more hits than this in its last half, beside the other bars, ends in a fill.
FILL_HITS = 2
#: How much a note on a step of each strength syncopates.
OFF_THE_BEAT = {WEAK: 1, OFFBEAT: 0.5}


class Edits:
    """Measures the drafts of one passage."""

    def __init__(self, harmony: Harmony) -> None:
        self.harmony, self.passage, self.context = harmony, harmony.passage, harmony.context
        self.places = {tone[:2] for tone in self.passage.notes}
        self.accents, self.struck = (
            self.context.band.accents.tolist(),
            self.context.band.struck.tolist(),
        )

    @cached_property
    def facts(self) -> Traits:
        """Of the source and its band. Each gesture has its own weight for these."""
        passage, band = self.passage, self.context.band
        facts = {
            "density": math.log(16 * len(passage.events) / passage.span.size / 6),
            "tempo": 2 * math.log(band.tempo / 115),
            "floor": float(band.has_floor),
            "repeats": 1 - len({*passage.groups}) / len(passage.groups),
        }
        facts["triple"] = float(passage.beat != 4 or passage.bars[-1].size % 16 != 0)
        facts["loudness"] = (band.loudness - 90) / 25 * any(band.pitched)
        facts["tune"] = math.log1p(band.per_bar(band.melody.onsets)) - 1
        if passage.role == "drums":
            pads = pads_of(passage)
            facts[f"in {passage.feel()}"] = 1
            facts["has rolls"] = float(any(tone.step % 1 for tone in passage.notes))
            hands = (t for t in passage.notes if pads.kinds[t.pitch] in ("snare", "tom"))
            bars = Counter(passage.bar_of[int(tone.step)] for tone in hands)
            facts["has a fill"] = float(bars[len(passage.bars) - 1] >= bars[0] + FILL_HITS)
            facts["has open hats"] = float(
                any(pads.counts[pad] > 3 for pad in pads.kit.pads("open hat"))
            )
            facts["floor"] = float(bool(pads.kit.steady.intersection(pads.kit.pads("kick"))))
        else:
            facts["voices"] = min(len(passage.notes) / len(passage.events), 4) / 2 - 1
            facts["room"] = min(passage.scale[-1] - passage.scale[0], 18) / 9 - 1.5
            facts["sustain"] = passage.gate - 0.8
            facts["syncopation"] = 2 * self._syncopation(passage.onsets) - 0.6
            facts["on accents"] = (
                fmean(min(self.accents[int(n)], 1.5) for n in passage.onsets) - 0.7
            )
            facts["has a turn"] = float(
                passage.groups.count(passage.groups[-1]) == 1 and facts["repeats"] > 0
            )
            facts["classes"] = math.log(len({tone.pitch % 12 for tone in passage.notes}) / 5)
        return facts

    def traits(self, tones: Tones, gestures: Sequence[str], words: Sequence[str]) -> Traits:
        passage, places = self.passage, {tone[:2] for tone in tones}
        new = [tone for tone in tones if tone[:2] not in self.places]
        gone = [tone for tone in passage.notes if tone[:2] not in places]
        bars = Counter(passage.bar_of[int(tone.step)] for tone in new + gone)
        change, groups = bars.total() / (len(tones) + len(passage.notes)), passage.groups
        growth, last = math.log(max(len(tones), 1) / len(passage.notes)), len(passage.bars) - 1
        added = [int(tone.step) for tone in new if tone.step not in passage.onsets]
        traits = {
            "change": change,
            "slight": max(1 - change / 0.1, 0),
            "few notes": max(1 - len(new) / 6, 0),
            "drastic": max(change - 0.35, 0),
            "more notes": max(growth, 0),
            "fewer notes": max(-growth, 0),
            "in the last bar": bars[last] / max(bars.total(), 1),
            "leaves the last bar": float(not bars[last]),
            "in the first bar": float(bars[0] > 1),
            "bars": len(bars) / len(groups),
            "splits repeats": float(
                any(bool(bars[n]) != bool(bars[groups.index(g)]) for n, g in enumerate(groups[:-1]))
            ),
            "new onsets": len(added) / max(len(new), 1),
            "on accents": fmean([min(self.accents[step], 1.5) for step in added] or [0]),
            "sixteenths alone": fmean(
                [passage.strength[n] == WEAK and not self.struck[n] for n in added] or [0]
            ),
            "lost onsets": len(passage.onsets.difference(t.step for t in tones))
            / len(passage.onsets),
        }
        onsets = {tone.step for tone in tones}
        swing = self._syncopation(onsets) - self._syncopation(passage.onsets)
        held = math.log((sum(abs(tone.length) for tone in tones) + 0.01) / self._length)
        traits |= {
            "straighter": max(-swing, 0),
            "more syncopated": max(swing, 0),
            "shorter": max(-held, 0),
            "longer": max(held, 0),
            "lost accents": min(sum(self.accents[int(n)] for n in passage.onsets - onsets), 4) / 4,
            "in a stop": min(len(self._stops.intersection(added)), 2) / 2,
        }
        traits |= self._kit(new, gone) if passage.role == "drums" else self._line(tones, new, gone)
        traits |= {f"more notes by {name}": growth * value for name, value in self.facts.items()}
        for gesture, word in zip(gestures, words, strict=True):
            traits |= {f"{gesture}: {word}": 1, f"{gesture}: change": 4 * change - 0.8}
            traits[f"{gesture}: alone"] = len(gestures) == 1
        return traits | self.labels(gestures) | {": then ".join(gestures): len(gestures) > 1}

    def _syncopation(self, onsets: Iterable[float]) -> float:
        return fmean(OFF_THE_BEAT.get(self.passage.strength[int(n)], 0) for n in onsets)

    @cached_property
    def _length(self) -> float:
        return sum(tone.length for tone in self.passage.notes)

    @cached_property
    def _stops(self) -> set[int]:
        """The steps of the beats in which a band that otherwise plays strikes nothing."""
        beat, struck = self.passage.beat, self.struck
        silent = {n for n in range(len(struck)) if not any(struck[n - n % beat :][:beat])}
        return silent if 4 * len(silent) < len(struck) else set()

    def labels(self, gestures: Sequence[str]) -> Traits:
        """What is known of a draft before it is made."""
        facts = ("", 1.0), *self.facts.items()
        return {f"{gesture}: {name}": value for gesture in gestures for name, value in facts}

    def _kit(self, new: Tones, gone: Tones) -> Traits:
        kinds, bars = pads_of(self.passage).kinds, len(self.passage.bars)
        counts = Counter(
            f"{way} {kinds.get(t.pitch)}"
            for way, own in (("new", new), ("lost", gone))
            for t in own
        )
        return {name: math.log1p(4 * count / bars) / 2 for name, count in counts.items()}

    def _line(self, tones: Tones, new: Tones, gone: Tones) -> Traits:
        passage, changes, costs = self.passage, self.context.changes, self._costs
        line, fresh = passage.line_of(tones), set(new)
        own = [tone for tone in line if tone in fresh]
        if not own or not passage.line:
            return {}
        pairs = [(a, b) for a, b in pairwise([*line, line[0]]) if a in fresh or b in fresh]
        moves = [b.pitch - a.pitch for a, b in pairs]
        rubs = [costs[int(t.step)][t.pitch % 12] * min(t.length / passage.beat, 1.5) for t in own]
        strong = [t for t in own if passage.strength[int(t.step)] >= ON_BEAT or t.length > 2] or own
        peak, last = max(tone.pitch for tone in own), line[-1]
        was = fmean([tone.pitch for tone in passage.line_of(gone)] or [own[0].pitch])
        return {
            "loses a colour": float(not passage.colours.isdisjoint(gone)),
            "loses a walk": min(len(self._walks.intersection(gone)), 3) / 2,
            "one way": abs(sum(moves)) / max(sum(map(abs, moves)), 1),
            "many turns": min(max(sum(a * b < 0 for a, b in pairwise(moves)) - 2, 0), 6) / 3,
            "cost": fmean(rubs),
            "worst": min(max(rubs), 3) / 2,
            "strong tones": fmean(
                self._tones[passage.chord_of[int(t.step)]][t.pitch % 12] for t in strong
            ),
            "roots": fmean(
                t.pitch % 12 == changes.basses[passage.chord_of[int(t.step)]] for t in own
            ),
            "steps": fmean(0 < abs(move) < 3 for move in moves),
            "repeats": fmean(move == 0 for move in moves),
            "leaps": fmean(abs(move) > 5 and abs(move) != 12 for move in moves),
            "octaves": fmean(abs(move) == 12 for move in moves),
            "awkward": float(any(abs(move) in (6, 10, 11) or abs(move) > 12 for move in moves)),
            "turns": fmean([a * b < 0 for a, b in pairwise(moves)] or [0]),
            "rocks": fmean([a == -b != 0 for a, b in pairwise(moves)] or [0]),
            "peak": max(min(peak - passage.top, 3), -6) / 4,
            "new peak": float(peak > passage.top),
            "loses the peak": float(max(tone.pitch for tone in line) < passage.top),
            "rise": max(min(fmean(tone.pitch for tone in own) - was, 6), -6) / 5,
            "span": min(peak - min(tone.pitch for tone in own), 12) / 8,
            "pitches": math.log(len({tone.pitch for tone in own})),
            "seam": min(abs(line[0].pitch - last.pitch), 12) / 8 * (last in fresh),
            "leads by step": float(last in fresh and 0 < abs(line[0].pitch - last.pitch) < 3),
            "ends on the tonic": float(last in fresh and last.pitch % 12 == self.context.key.tonic),
            "ends as it did": float(last.pitch == passage.line[-1].pitch),
            "shorter ending": max(math.log((passage.line[-1].length + 1) / (last.length + 1)), 0),
        }

    @cached_property
    def _walks(self) -> set[Tone]:
        """The source's notes that lead by step to the next bar."""
        line, bar_of = self.passage.line, self.passage.bar_of
        pairs = zip(line, line[1:] + line[:1], strict=True)
        return {
            a
            for a, b in pairs
            if 0 < abs(a.pitch - b.pitch) < 3 and bar_of[int(a.step)] != bar_of[int(b.step)]
        }

    @cached_property
    def _costs(self) -> list[list[float]]:
        totals = self.context.costs
        return list((totals[1:] - totals[:-1]).tolist())

    @cached_property
    def _tones(self) -> list[list[bool]]:
        return list((self.context.changes.tones | self.context.voiced).tolist())
