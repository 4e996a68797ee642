"""A passage: the bars of one clip that are varied at once, on steps, with all that they hear."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

import numpy as np

from phasewalk.compose.layout import Layout
from phasewalk.compose.methods import Method
from phasewalk.compose.tones import Span, Tone, Tones, events_of, inside
from phasewalk.features.harmony import CLASHES
from phasewalk.features.listening import ClipAnalysis
from phasewalk.features.repeats import numbered, scale_steps
from phasewalk.idioms import Idiom, Idioms
from phasewalk.music.table import Floats, Ints, Mask, Table, TickNote, Ticks
from phasewalk.parameters import CADENCES, COUNTERPOINT, DIRECTIONS, REACH, SCALE, Settings
from phasewalk.style import Style

#: A bass may play a note that lies within a fourth of its lowest an octave higher, up to this G.
HIGHEST_OCTAVE = 55
#: How usual a note is on a step of each strength, in any music.
PLAIN_WEIGHTS = np.array([0, 0.3, 0.5, 0.55, 0.6])


class Goal(NamedTuple):
    """Other chords to put a passage on. Each array has a row for each step."""

    roots: Ints
    tones: Mask
    scales: Mask
    #: The steps whose notes follow the new root, whether or not they fit already.
    moves: Mask
    #: Whether the passage's line stays as it is.
    keeps_tune: bool = False


@dataclass(frozen=True, eq=False)
class Passage(Layout):
    clip: ClipAnalysis
    #: The source's notes that may change, in order, and each one's row by its `origin`.
    notes: Tones
    rows: dict[int, TickNote]
    #: The `origin` of each note of its line: a tune, a bass, or the top voice of chords.
    tune: frozenset[int]
    #: The clip's other notes that reach into these bars, heard or not.
    fixed: Table
    #: Those of them that belong to its line.
    around: Tones
    #: For how many steps each pitch class sounds on each, in the band and its accompaniment.
    sounding: Floats
    #: New notes lie between these ticks.
    edges: tuple[Ticks, Ticks]
    #: The notes that stay where they are, and the steps of hits that another part shares.
    anchors: frozenset[Tone]
    shared: frozenset[float]
    settings: Settings
    method: Method
    amount: float
    lock: str
    #: The only pads that may change, if that is not all of them.
    pads: frozenset[int] | None
    #: These take time, and few gestures need them.
    feel: Callable[[], str]
    idioms: Callable[[], Idioms]
    #: Whether it is the scene's only pitched part.
    is_alone: bool = False
    #: Where a new kick needs a bass note: the steps on which it would have one.
    kick_steps: Mask | None = None
    #: Where it starts and ends in all that is varied, from 0 to 1.
    place: tuple[float, float] = (0.0, 1.0)
    #: In a longer take: the step at which its source has been played through, up to four bars.
    opening: int = 0
    #: Each second clip's notes on these steps, and whether they are pitched.
    donors: tuple[tuple[Tones, bool], ...] = ()
    style: Style | None = None

    @cached_property
    def role(self) -> str:
        """A piano whose right hand plays chords is varied as chords."""
        if self.clip.role != "piano":
            return self.clip.role
        right_hands = [e for e in self.events if len(e) > 2 and e[-1].origin in self.tune]
        close = sum(event[-1].pitch - event[-3].pitch < 12 for event in right_hands)
        return "chords" if close > 0.7 * len(self.tune) else "piano"

    @cached_property
    def is_line(self) -> bool:
        return self.role in ("melody", "bass")

    def idiom(self) -> Idiom:
        return self.idioms()[self.feel()]

    @cached_property
    def is_steered(self) -> bool:
        return any(self.settings[direction] for direction in DIRECTIONS)

    @cached_property
    def events(self) -> list[Tones]:
        return events_of(self.notes)

    @cached_property
    def line(self) -> Tones:
        return self.line_of(self.notes)

    def line_of(self, tones: Iterable[Tone]) -> Tones:
        """The highest note of the line on each step. A borrowed note counts as the line's."""
        tune = self.tune
        own = sorted([tone for tone in tones if tone.origin in tune or tone.parent])
        return list({tone.step: tone for tone in own}.values())

    @cached_property
    def originals(self) -> frozenset[Tone]:
        return frozenset(self.notes)

    @cached_property
    def by_origin(self) -> dict[int, Tone]:
        return {tone.origin: tone for tone in self.notes}

    @cached_property
    def places(self) -> frozenset[tuple[float, int]]:
        """The step and pitch of each of the source's notes."""
        return frozenset(tone[:2] for tone in self.notes)

    @cached_property
    def onsets(self) -> frozenset[float]:
        return frozenset(tone.step for tone in self.notes)

    @cached_property
    def anchored(self) -> frozenset[float]:
        return frozenset(tone.step for tone in self.anchors)

    @cached_property
    def held(self) -> frozenset[float]:
        """The steps that must still be struck."""
        return self.anchored | self.shared

    @cached_property
    def groups(self) -> list[int]:
        """For each bar, a number that it shares with its repeats at any pitch."""

        def figure(bar: Span) -> object:
            own = inside(self.line or self.notes, bar)
            if not own:
                # A bar's rest repeats nothing.
                return bar
            moves = (scale_steps(b.pitch - a.pitch) for a, b in pairwise(own))
            return tuple(tone.step - bar.start for tone in own), tuple(moves)

        return numbered(map(figure, self.bars))

    @cached_property
    def pulse(self) -> float:
        """The commonest gap between two events."""
        gaps = Counter(b[0].step - a[0].step for a, b in pairwise(self.events))
        return max(gaps, key=gaps.__getitem__, default=self.span.size)

    @cached_property
    def is_running(self) -> bool:
        """Its events come evenly, and at least two to a beat."""
        is_even = len(self.events) * self.pulse >= 0.85 * self.span.size
        return is_even and 2 * self.pulse <= self.beat and len(self.events) > 7

    @cached_property
    def is_riff(self) -> bool:
        """A tune of up to three pitches, which has little but its rhythm to vary."""
        return self.role == "melody" and len({tone.pitch for tone in self.line}) < 4

    @cached_property
    def is_arpeggio(self) -> bool:
        leaps = [abs(b.pitch - a.pitch) > 2 for a, b in pairwise(self.line)]
        return self.role == "melody" and self.is_running and fmean(leaps or [0]) >= 0.75

    @cached_property
    def gate(self) -> float:
        """The share of the time to the next note for which its short notes usually sound."""
        pairs = ((a, b.step - a.step) for a, b in pairwise(self.line))
        shares = sorted(a.length / gap for a, gap in pairs if gap <= self.beat) or [0.95]
        return min(max(shares[len(shares) // 2], 0.4), 1)

    @cached_property
    def weights(self) -> list[float]:
        """How usual a note is on each step: by its strength, the clip's habit and the band."""
        steps, struck = self.steps, [self.place_of[int(step)] for step in self.onsets]
        habit = np.bincount(struck, minlength=steps.place.max() + 1)[steps.place] / len(self.bars)
        accents = np.minimum(self.context.band.accents, 1.5)
        return list((habit + 0.6 * accents + PLAIN_WEIGHTS[steps.strength]).tolist())

    @cached_property
    def doubles(self) -> dict[int, Tone]:
        """By the `origin` of a note of the line: the one that is struck an octave under it."""
        if self.role == "chords":
            return {}
        return {
            top.origin: low
            for low, top in (event[-2:] for event in self.events if 1 < len(event) < 4)
            if top.origin in self.tune and top.pitch - low.pitch == 12
            if abs(top.length - low.length) <= top.length / 3
        }

    @cached_property
    def allowed(self) -> list[bool]:
        """For each pitch or pad: whether a changed note may have it."""
        allowed = self.context.allowed
        return [True] * 128 if allowed is None else list(allowed.tolist())

    @cached_property
    def palette(self) -> tuple[int, ...]:
        return tuple(pitch for pitch, is_allowed in enumerate(self.allowed) if is_allowed)

    @cached_property
    def octaves(self) -> frozenset[tuple[float, int]]:
        """Steps and pitches an octave over a bass's low notes, which may lie past its reach."""
        settings = self.settings
        if self.role != "bass" or settings[COUNTERPOINT] or settings[REACH] < REACH.default:
            return frozenset()
        highest = min(min(tone.pitch for tone in self.notes) + 5, HIGHEST_OCTAVE - 12)
        low = (tone for tone in self.line if tone.pitch <= highest and self.allowed[tone.pitch])
        return frozenset((tone.step, tone.pitch + 12) for tone in low)

    @cached_property
    def ladder(self) -> Ints:
        """The allowed pitches that are in the scale of most of its chords."""
        context, pitches = self.context, np.flatnonzero(self.allowed)
        is_usual = np.diff(context.changes.firsts) @ context.scales >= len(self.steps) / 2
        usual = pitches[is_usual[pitches % 12]]
        return np.asarray(usual if len(usual) > 2 else pitches)

    @cached_property
    def scale(self) -> list[int]:
        return list(self.ladder.tolist())

    @cached_property
    def top(self) -> int:
        return max(tone.pitch for tone in self.line or self.notes)

    @cached_property
    def arpeggios(self) -> list[list[int]]:
        """For each chord: a bass's notes of it, from an octave under its root to over one above."""
        context, found, low = self.context, [], self.scale[0]
        played = {(self.chord_of[int(t.step)], t.pitch % 12): t.pitch for t in reversed(self.line)}
        for chord, root_class in enumerate(context.changes.roots.tolist()):
            root = played.get((chord, root_class), low + (root_class - low) % 12)
            third, fifth, sixth, seventh = (context.degree(chord, n) for n in (3, 5, 6, 7))
            # A major seventh in the bass would rub against every root over it.
            steps = 0, third, fifth, seventh if seventh == 10 else sixth
            found.append([root + octave + step for octave in (-12, 0, 12) for step in steps][:11])
        return found

    @cached_property
    def minds_clashes(self) -> bool:
        """A chord part that is alone may strike its own sevenths more often."""
        return not (self.is_alone or "longer chords" in self.method.departures)

    @cached_property
    def rubs(self) -> list[list[float]]:
        """For each pitch class: on how many steps it would clash with the band, from the start."""
        rubs = sum(1.0 * roll.classes for roll in self.context.band.pitched) @ CLASHES
        return list(np.vstack([np.zeros(12), rubs.cumsum(axis=0)]).T.tolist())

    @cached_property
    def colours(self) -> frozenset[Tone]:
        """The notes of the line from outside the key, if those are few."""
        classes = self.context.key.classes
        found = frozenset(tone for tone in self.line if tone.pitch % 12 not in classes)
        return found if 4 * len(found) <= len(self.line) else frozenset()

    @cached_property
    def chromatic_runs(self) -> frozenset[Tone]:
        """The line's notes that go one way by two semitones running, or resolve a colour by one."""
        line = self.line + self.line[:1]
        found = {b for a, b in pairwise(line) if a in self.colours and abs(b.pitch - a.pitch) == 1}
        for a, b, c in zip(line, line[1:], line[2:], strict=False):
            if b.pitch - a.pitch == c.pitch - b.pitch in (1, -1):
                found |= {a, b, c}
        return frozenset(found)

    @cached_property
    def changes(self) -> frozenset[float]:
        """The steps on which a chord part strikes a chord that it was not playing."""
        found, last = set[float](), set[int]()
        for event in self.events:
            classes = {tone.pitch % 12 for tone in event}
            if not last or (len(event) > 1 and not classes <= last):
                found.add(event[0].step)
                last = classes
        return frozenset(found)

    @cached_property
    def is_score(self) -> bool:
        return bool(self.settings[COUNTERPOINT] or self.settings.read(CADENCES))

    @cached_property
    def has_whole_lengths(self) -> bool:
        """As a score has, whose new notes must be ones that can be written."""
        return all(tone.length % 1 == 0 for tone in self.notes)

    @cached_property
    def has_given_scale(self) -> bool:
        return self.settings.read(SCALE) is not None

    def may_kick(self, step: float) -> bool:
        return self.kick_steps is None or bool(self.kick_steps[int(step)])

    def degrees(self, pitches: Iterable[float]) -> Floats:
        """Places on the ladder."""
        return np.asarray(np.interp([*pitches], self.ladder, np.arange(len(self.ladder))))

    def pitches(self, degrees: Floats | list[float]) -> list[int]:
        return list(self.ladder.take(np.rint(degrees).astype(np.int64), mode="clip").tolist())

    def row(self, tone: Tone) -> TickNote:
        """A note that stays on its step keeps its own timing."""
        step, pitch, length, velocity, origin, parent, _ = tone
        model = None if parent else self.by_origin.get(origin)
        if model and model.step == step:
            start, end = self.rows[origin].start, self.rows[origin].end
            if model.length == length:
                return TickNote(start, pitch, end, velocity, parent, origin)
        else:
            start = max(self.time(step), self.edges[0])
        end = max(min(self.time(step + length), self.edges[1]), start + 1)
        return TickNote(start, pitch, end, velocity, parent, origin)
