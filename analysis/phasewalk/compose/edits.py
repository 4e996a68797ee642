"""What the critic notices in a take: how much it changes, where, and how the new notes lie."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import pairwise
from statistics import fmean

import numpy as np

from phasewalk.compose.hits import pads_of
from phasewalk.compose.lines import Harmony
from phasewalk.compose.tones import Tone, Tones, is_awkward, round_the_loop
from phasewalk.features.steps import OFFBEAT, ON_BEAT, WEAK

Traits = dict[str, float]
#: A last bar with this many more snares and toms than the first has a fill.
FILL_HITS = 2
#: How much a note on a step of each strength syncopates.
OFF_THE_BEAT = {WEAK: 1, OFFBEAT: 0.5}


class Edits:
    """Measures the drafts of one passage."""

    def __init__(self, harmony: Harmony) -> None:
        self.harmony, self.passage, self.context = harmony, harmony.passage, harmony.context
        self.accents = self.context.band.accents.tolist()
        self.struck = self.context.band.struck.tolist()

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
            return facts | self._kit_facts()
        return facts | self._pitched_facts(has_repeats=facts["repeats"] > 0)

    def _kit_facts(self) -> Traits:
        passage, pads = self.passage, pads_of(self.passage)
        hands = (t for t in passage.notes if pads.kinds[t.pitch] in ("snare", "tom"))
        bars = Counter(passage.bar_of[int(tone.step)] for tone in hands)
        return {
            f"in {passage.feel()}": 1,
            "has rolls": float(any(tone.step % 1 for tone in passage.notes)),
            "has a fill": float(bars[len(passage.bars) - 1] >= bars[0] + FILL_HITS),
            "has open hats": float(any(pads.counts[pad] > 3 for pad in pads.kit.pads("open hat"))),
            "floor": float(bool(pads.kit.steady.intersection(pads.kit.pads("kick")))),
        }

    def _pitched_facts(self, *, has_repeats: bool) -> Traits:
        passage = self.passage
        return {
            "voices": min(len(passage.notes) / len(passage.events), 4) / 2 - 1,
            "room": min(passage.scale[-1] - passage.scale[0], 18) / 9 - 1.5,
            "sustain": passage.gate - 0.8,
            "syncopation": 2 * self._own_syncopation - 0.6,
            "on accents": fmean(min(self.accents[int(n)], 1.5) for n in passage.onsets) - 0.7,
            "has a turn": float(has_repeats and passage.groups.count(passage.groups[-1]) == 1),
            "near the tune": self._nearness_to_the_tune(),
            "classes": math.log(len({tone.pitch % 12 for tone in passage.notes}) / 5),
        }

    def _nearness_to_the_tune(self) -> float:
        """From 0, where the band's tune lies an octave over its top or there is none, to 1."""
        melody = self.context.band.melody
        apart = melody.level(0.25) - self.passage.top if melody else 12
        return min(max(1 - apart / 12, 0), 1)

    def traits(self, tones: Tones, gestures: Sequence[str], words: Sequence[str]) -> Traits:
        passage, places = self.passage, {tone[:2] for tone in tones}
        new = [tone for tone in tones if tone[:2] not in passage.places]
        gone = [tone for tone in passage.notes if tone[:2] not in places]
        change = (len(new) + len(gone)) / (len(tones) + len(passage.notes))
        growth = math.log(max(len(tones), 1) / len(passage.notes))
        traits = {
            "change": change,
            "slight": max(1 - change / 0.1, 0),
            "few notes": max(1 - len(new) / 6, 0),
            "few moments": max(1 - len({tone.step for tone in new}) / 4, 0),
            "many moments": min(max(len({tone.step for tone in new}) - 8, 0), 8) / 8,
            "drastic": max(change - 0.35, 0),
            "more notes": max(growth, 0),
            "fewer notes": max(-growth, 0),
        }
        traits |= self._bars(new + gone) | self._rhythm(tones, new)
        traits |= self._kit(new, gone) if passage.role == "drums" else self._line(tones, new, gone)
        traits |= {f"more notes by {name}": growth * value for name, value in self.facts.items()}
        for gesture, word in zip(gestures, words, strict=True):
            traits |= {f"{gesture}: {word}": 1, f"{gesture}: change": 4 * change - 0.8}
            traits[f"{gesture}: alone"] = len(gestures) == 1
        return traits | self.labels(gestures) | {": then ".join(gestures): len(gestures) > 1}

    def _bars(self, changed: Tones) -> Traits:
        groups, last = self.passage.groups, len(self.passage.bars) - 1
        bars = Counter([self.passage.bar_of[int(tone.step)] for tone in changed])
        splits = any((n in bars) != (groups.index(g) in bars) for n, g in enumerate(groups[:-1]))
        return {
            "in the last bar": bars[last] / max(len(changed), 1),
            "leaves the last bar": float(not bars[last]),
            "in the first bar": float(bars[0] > 1),
            "bars": len(bars) / len(groups),
            "splits repeats": float(splits),
        }

    def _rhythm(self, tones: Tones, new: Tones) -> Traits:
        passage, onsets = self.passage, {tone.step for tone in tones}
        added = [int(tone.step) for tone in new if tone.step not in passage.onsets]
        lost = passage.onsets - onsets
        are_alone = [passage.strength[n] == WEAK and not self.struck[n] for n in added]
        swing = self._syncopation(onsets) - self._own_syncopation
        held = math.log((sum(abs(tone.length) for tone in tones) + 0.01) / self._length)
        return {
            "new onsets": len(added) / max(len(new), 1),
            "on accents": fmean([min(self.accents[step], 1.5) for step in added] or [0]),
            "sixteenths alone": fmean(are_alone or [0]),
            "lost onsets": len(lost) / len(passage.onsets),
            "straighter": max(-swing, 0),
            "more syncopated": max(swing, 0),
            "shorter": max(-held, 0),
            "longer": max(held, 0),
            "lost accents": min(sum(self.accents[int(n)] for n in lost), 4) / 4,
            "in a stop": min(len(self._stops.intersection(added)), 2) / 2,
        }

    def _syncopation(self, onsets: Iterable[float]) -> float:
        strength = self.passage.strength
        return fmean([OFF_THE_BEAT.get(strength[int(n)], 0) for n in onsets])

    @cached_property
    def _own_syncopation(self) -> float:
        return self._syncopation(self.passage.onsets)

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
        counts = Counter(f"new {kinds.get(tone.pitch)}" for tone in new)
        counts.update(f"lost {kinds.get(tone.pitch)}" for tone in gone)
        return {name: math.log1p(4 * count / bars) / 2 for name, count in counts.items()}

    def _line(self, tones: Tones, new: Tones, gone: Tones) -> Traits:
        passage, changes, costs = self.passage, self.context.changes, self._costs
        line, fresh = passage.line_of(tones), set(new)
        own = [tone for tone in line if tone in fresh]
        if not own or not passage.line:
            return {}
        moves = [b.pitch - a.pitch for a, b in round_the_loop(line) if a in fresh or b in fresh]
        rubs = [costs[int(t.step)][t.pitch % 12] * min(t.length / passage.beat, 1.5) for t in own]
        strong = [t for t in own if passage.strength[int(t.step)] >= ON_BEAT or t.length > 2] or own
        chord_of = passage.chord_of
        are_tones = [self._tones[chord_of[int(t.step)]][t.pitch % 12] for t in strong]
        are_roots = [t.pitch % 12 == changes.basses[chord_of[int(t.step)]] for t in own]
        peak, last = max(tone.pitch for tone in own), line[-1]
        was = fmean([tone.pitch for tone in passage.line_of(gone)] or [own[0].pitch])
        return {
            "loses a colour": float(not passage.colours.isdisjoint(gone)),
            "loses a walk": min(len(self._walks.intersection(gone)), 3) / 2,
            "leaves a unison": min(len(self._unisons.intersection(gone)), 4) / 3,
            "loses a sigh": min(len(self._sighs.intersection(gone)), 2) / 2,
            "hangs": float(any(self._hangs(a, b) for a, b in round_the_loop(line) if a in fresh)),
            "one way": abs(sum(moves)) / max(sum(map(abs, moves)), 1),
            "many turns": min(max(sum(a * b < 0 for a, b in pairwise(moves)) - 2, 0), 6) / 3,
            "cost": fmean(rubs),
            "worst": min(max(rubs), 3) / 2,
            "strong tones": fmean(are_tones),
            "roots": fmean(are_roots),
            "steps": fmean(0 < abs(move) < 3 for move in moves),
            "repeats": fmean(move == 0 for move in moves),
            "leaps": fmean(abs(move) > 5 and abs(move) != 12 for move in moves),
            "widest": min(max(max(map(abs, moves)) - 4, 0), 8) / 8,
            "octaves": fmean(abs(move) == 12 for move in moves),
            "awkward": float(any(map(is_awkward, moves))),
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

    def _is_off_the_chord(self, tone: Tone) -> bool:
        return not self._tones[self.passage.chord_of[int(tone.step)]][tone.pitch % 12]

    def _hangs(self, tone: Tone, after: Tone) -> bool:
        """It lies outside the chord, and is left by a leap or a long wait."""
        wait = (after.step - tone.step) % len(self.passage.steps)
        is_left = abs(after.pitch - tone.pitch) > 2 or wait > 1.5 * self.passage.beat
        return is_left and wait >= self.passage.half_beat and self._is_off_the_chord(tone)

    @cached_property
    def _unisons(self) -> set[Tone]:
        """The source's notes that move with another part, to the same pitch class."""
        band, found = self.context.band, set[Tone]()
        for roll in filter(None, band.pitched):
            struck = np.where(roll.onsets, roll.struck.argmax(axis=1) % 12, -1).tolist()
            for pair in pairwise(self.passage.line):
                is_shared = all(struck[int(tone.step)] == tone.pitch % 12 for tone in pair)
                found.update(pair if is_shared and pair[0].pitch != pair[1].pitch else ())
        return found

    @cached_property
    def _sighs(self) -> set[Tone]:
        """The source's notes that fall by step from outside the chord, on a beat."""
        strength = self.passage.strength
        return {
            a
            for a, b in pairwise(self.passage.line)
            if 0 < a.pitch - b.pitch < 3 and strength[int(a.step)] >= ON_BEAT
            if self._is_off_the_chord(a)
        }

    @cached_property
    def _walks(self) -> set[Tone]:
        """The source's notes that lead by step to the next bar."""
        bar_of = self.passage.bar_of
        return {
            a
            for a, b in round_the_loop(self.passage.line)
            if 0 < abs(a.pitch - b.pitch) < 3 and bar_of[int(a.step)] != bar_of[int(b.step)]
        }

    @cached_property
    def _costs(self) -> list[list[float]]:
        totals = self.context.costs
        return list((totals[1:] - totals[:-1]).tolist())

    @cached_property
    def _tones(self) -> list[list[bool]]:
        return list((self.context.changes.tones | self.context.voiced).tolist())
