"""Fitting the new notes of many drafts' lines to a passage's chords, in one pass."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from phasewalk.compose.fit import Shape, fit
from phasewalk.compose.passage import Passage
from phasewalk.compose.tones import Tone, Tones, replaced
from phasewalk.features.harmony import CLASHES
from phasewalk.features.steps import HALF_BAR, ON_BEAT
from phasewalk.music.table import Floats, Ints, Mask
from phasewalk.parameters import COUNTERPOINT, HARMONY_PULL

#: What it costs to move a note that a gesture has shaped, for each semitone, and one that stays.
PULL, FIXED = 0.22, 1e4
#: For each step that a note would clash where the source does not, and for breaking a promise.
CLASH, BROKEN = 1.0, 30.0
#: For a note outside the triad where a phrase rests, and outside the chord that a tune implies.
RESTLESS, UNIMPLIED = 0.8, 2.0
#: For a note of a beat or more that is struck a semitone from one that sounds.
RUBBING = 2.5
CLASSES = np.arange(12)


class Harmony:
    """What a passage's line may play. Arrays have a row for each step."""

    def __init__(self, passage: Passage) -> None:
        self.passage, self.context = passage, passage.context
        self._known = dict[tuple[tuple[float, ...], ...], Floats]()

    @cached_property
    def own(self) -> Ints:
        """The pitch of the source's line, or -1 in a rest."""
        own = np.full(len(self.passage.steps), -1)
        for tone in self.passage.line:
            own[int(tone.step) : max(round(tone.end), int(tone.step) + 1)] = tone.pitch
        return own

    @cached_property
    def own_chords(self) -> Mask:
        """For each chord: the pitch classes that the source holds for a step or more."""
        held = np.zeros((len(self.context.changes.roots), 12), bool)
        for tone in self.passage.notes:
            steps = range(int(tone.step), min(round(tone.end), len(self.passage.steps)))
            held[[self.passage.chord_of[step] for step in steps], tone.pitch % 12] = True
        return held

    @cached_property
    def chordal(self) -> Mask:
        """The pitch classes for a long or strong note: the chord's, where the band plays it out.

        An arpeggio is its own chord.
        """
        context, firsts = self.context, self.context.changes.firsts[:-1]
        own = (self.own[:, None] % 12 == CLASSES) & (self.own[:, None] >= 0)
        band, line = (np.logical_or.reduceat(each, firsts) for each in (context.sounding, own))
        if self.passage.is_arpeggio:
            bar = self.passage.steps.bar
            in_bar = np.logical_or.reduceat(own, self.passage.steps.firsts[:-1])[bar]
            return np.asarray(line[context.changes.at] & in_bar)
        chords = (context.changes.tones | context.voiced) & (band | line)
        chords |= self.own_chords & (self.passage.role == "chords")
        is_sure = (band.sum(axis=1) >= 3) & (chords.sum(axis=1) >= 3)
        return np.asarray((chords | ~is_sure[:, None])[context.changes.at] | own)

    @cached_property
    def unimplied(self) -> Floats:
        """From 0 to 1: how unlikely each pitch class is in the chord under a tune that is alone.

        It may lie in the chord that was heard, in the source's half bar, and be the source's note.
        """
        changes, own = self.context.changes, self.own[:, None]
        is_own = (own % 12 == CLASSES) & (own >= 0)
        firsts = np.flatnonzero(self.passage.steps.strength >= HALF_BAR)
        halves = firsts.searchsorted(np.arange(len(own)), "right") - 1
        is_near = np.logical_or.reduceat(is_own, firsts)[halves]
        return np.asarray(1 - (0.6 * changes.tones[changes.at] + 0.4 * is_near))

    @cached_property
    def clashes(self) -> Floats:
        """For how many more steps each class would clash than the line does, from the start."""
        clashes = self.passage.sounding @ CLASHES
        own = clashes[np.arange(len(clashes)), self.own % 12] * (self.own >= 0)
        return np.vstack([np.zeros(12), (clashes - own[:, None]).cumsum(axis=0)])

    @cached_property
    def neighbours(self) -> Mask:
        """The pitch classes that do not sound, but lie a semitone from one that does."""
        sounding = self.passage.sounding > 0
        return (np.roll(sounding, 1, axis=1) | np.roll(sounding, -1, axis=1)) & ~sounding

    @cached_property
    def walls(self) -> tuple[Ints, Ints]:
        """The pitches that the line stays between: its own accompaniment's, or a score's voices."""
        passage, band, pitches = self.passage, self.context.band, np.arange(128)
        is_score, count = passage.settings[COUNTERPOINT], len(passage.steps)
        if passage.is_line and not is_score:
            return np.full(count, -1), np.full(count, 128)
        held = np.zeros((count, 128), bool)
        line_notes = passage.tune | {tone.origin for tone in passage.doubles.values()}
        for tone in passage.notes:
            held[int(tone.step) : round(tone.end), tone.pitch] |= tone.origin not in line_notes
        if is_score:
            for roll in band.pitched:
                held |= roll.held
        steps, line = zip(*((t.step, t.pitch) for t in passage.line or passage.notes), strict=True)
        level = np.take(line, np.searchsorted(steps, np.arange(count), "right").clip(1) - 1)
        below = np.where(held & (pitches < level[:, None]), pitches, -1).max(axis=1)
        return below, np.where(held & (pitches > level[:, None]), pitches, 128).min(axis=1)

    def is_exposed(self, tone: Tone) -> bool:
        passage = self.passage
        is_strong = passage.strength[int(tone.step)] >= HALF_BAR
        return is_strong or tone.length > passage.beat or passage.is_arpeggio

    def admits(self, tone: Tone) -> bool:
        """A chromatic note only passes, and a long or strong one is in the chord."""
        passage, step, own = self.passage, int(tone.step), tone.pitch % 12
        chord = passage.chord_of[step]
        is_own_chord = passage.role == "chords" and self.own_chords[chord, own]
        is_in_scale = self.context.scales[chord, own] or is_own_chord or len(passage.scale) < 2
        if not (is_in_scale or passage.is_passing(tone)):
            return False
        if self.chordal[step, own] or not self.is_exposed(tone):
            return True
        # A chord that comes early belongs to the beat that it is held into.
        later = min(step + passage.beat // 2, len(passage.steps) - 1)
        return passage.strength[step] < ON_BEAT and bool(self.chordal[later, own])

    def costs(self, tones: Sequence[Tone]) -> Floats:
        """What each pitch class costs for each note. Shape (notes, 12)."""
        if (notes := tuple([tone[:3] for tone in tones])) not in self._known:
            self._known[notes] = self._costs(*np.array(notes, float).T)
        return self._known[notes]

    def _costs(self, steps: Floats, pitches: Floats, lengths: Floats) -> Floats:
        passage, changes, count = self.passage, self.context.changes, len(self.passage.steps)
        starts = steps.astype(np.int64).clip(0, count - 1)
        ends = np.ceil(steps + lengths - 0.2).astype(np.int64).clip(starts + 1, count)
        # A note must fit if it is long, accented, or left by a leap or a rest. Others may pass.
        weights = np.minimum(lengths / 4, 1.5) + 0.35 * (passage.steps.strength[starts] >= ON_BEAT)
        is_left = np.append((np.abs(np.diff(pitches)) > 2) | (steps[1:] > ends[:-1] + 1), True)
        weights += 0.4 * is_left
        weights *= 1.3 * passage.settings[HARMONY_PULL] / HARMONY_PULL.default
        costs = self.context.costs_of(starts, ends) * weights[:, None]
        if passage.role != "chords":
            # A phrase rests on a note of the triad, and not on a ninth that the band adds.
            is_rest = lengths[:, None] >= 1.4 * passage.beat
            costs += RESTLESS * (is_rest & ~changes.tones[changes.at[starts]])
        costs += RUBBING * (self.neighbours[starts] & (lengths[:, None] > 0.8 * passage.beat))
        if passage.is_alone and passage.role == "melody":
            is_strong = passage.steps.strength[starts] >= HALF_BAR
            costs += UNIMPLIED * is_strong[:, None] * self.unimplied[starts]
        costs += CLASH * (self.clashes[ends] - self.clashes[starts]).clip(min=0)
        return np.asarray(costs + BROKEN * self._are_barred(starts, pitches, lengths))

    def _are_barred(self, starts: Ints, pitches: Floats, lengths: Floats) -> Mask:
        """For each note and class: it stands out and is not in the chord, or it passes a wall."""
        passage = self.passage
        is_exposed = (passage.steps.strength[starts] >= HALF_BAR) | (lengths > passage.beat)
        is_exposed |= passage.is_arpeggio
        played = pitches[:, None] + (CLASSES - pitches[:, None] + 6) % 12 - 6
        below, above = (wall[starts][:, None] for wall in self.walls)
        is_outside = (played <= below + 1) | (played >= above)
        return np.asarray((is_exposed[:, None] & ~self.chordal[starts]) | is_outside)


def fitted(harmony: Harmony, drafts: Sequence[Tones]) -> list[Tones]:
    """With each wanted pitch replaced by one that fits, and leads well to its neighbours."""
    runs = [(n, run) for n, tones in enumerate(drafts) for run in _runs(harmony.passage, tones)]
    if not runs:
        return list(drafts)
    every = [tone for _, run in runs for tone in run]
    pitches, pulls = np.array([t.pitch for t in every]), np.array([t.pull or FIXED for t in every])
    costs, edges = harmony.costs(every), accumulate((len(run) for _, run in runs), initial=0)
    shapes = [Shape(pitches[a:b], pulls[a:b], costs[a:b]) for a, b in pairwise(edges)]
    made = defaultdict[int, Tones](list)
    for (n, run), line in zip(runs, fit(shapes, harmony.context, is_firm=True), strict=True):
        pairs = zip(run, line.tolist(), strict=True)
        made[n] += [Tone(t.step, pitch, *t[2:6]) for t, pitch in pairs if t.pull]
    lines = list(drafts)
    for n, new in made.items():
        wanted = (tone for tone in drafts[n] if tone.pull)
        lines[n] = _doubled(harmony.passage, replaced(drafts[n], wanted, new))
    return lines


def _doubled(passage: Passage, tones: Tones) -> Tones:
    """A line in octaves stays in octaves."""
    if not (doubles := passage.doubles):
        return tones
    lower = {tone.origin for tone in doubles.values()}
    rest = [tone for tone in tones if tone.parent or tone.origin not in lower]
    return rest + [
        low if top in passage.originals else top._replace(pitch=top.pitch - 12, origin=low.origin)
        for top in rest
        if not top.parent and (low := doubles.get(top.origin))
    ]


def _runs(passage: Passage, tones: Tones) -> Iterator[Tones]:
    """Each run of wanted pitches, between the notes beside it. After the last comes the first."""
    if not any(tone.pull for tone in tones):
        return
    line = [t for t in passage.line_of(tones) if not t.pull]
    line, run = sorted([*line, *passage.around, *(t for t in tones if t.pull)]), list[Tone]()
    for n, tone in enumerate([*line, line[0]._replace(pull=0.0)]):
        if tone.pull:
            if n and not run:
                run.append(line[n - 1])
            run.append(tone)
        elif run:
            yield [*run, tone]
            run = []
