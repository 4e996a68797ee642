"""From a stretch of a clip to a passage: its notes on steps, its band, and what must stay."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import pairwise

import numpy as np

from phasewalk.compose.context import PHRASE_BARS, Band, Context
from phasewalk.compose.methods import Method
from phasewalk.compose.passage import Passage
from phasewalk.compose.tones import Span, Tone, Tones, events_of
from phasewalk.features.changes import find_changes, hear_changes, written_changes
from phasewalk.features.events import TOGETHER, event_numbers, event_onsets, run_starts
from phasewalk.features.harmony import classes_between, under_pedal
from phasewalk.features.listening import ClipAnalysis, most_alike
from phasewalk.features.locks import are_near
from phasewalk.features.steps import ON_BEAT, Steps, roll_of
from phasewalk.idioms import Idioms
from phasewalk.music.bars import Bars
from phasewalk.music.symbols import Symbol
from phasewalk.music.table import (
    BEAT,
    EARLY,
    Floats,
    Ints,
    Mask,
    Table,
    joined,
    spans_in_ticks,
    tick_notes,
)
from phasewalk.parameters import AMOUNT, DENSITY, LOCK, REGISTER, SCALE, SYNCOPATION, Settings
from phasewalk.plans.donors import donated, semitones_to_join
from phasewalk.plans.following import followers
from phasewalk.plans.palettes import palette_of
from phasewalk.plans.readings import feels_for
from phasewalk.plans.scene_notes import ROLES, SceneNotes
from phasewalk.plans.sources import Sources, chosen_pads
from phasewalk.plans.stretches import Stretch, in_cadences
from phasewalk.plans.timing import timed_steps, tones_of

#: A place in the beat that is used less than this, beside the most used, is a slip or an ornament.
RARE = 0.12
#: From this many events, a part can be told to keep off the beat or the kick.
OFFBEAT_EVENTS = 6
#: A tune in a texture lies within this many semitones below its upper quartile.
TUNE_RANGE = 12
#: Drums hear no chords.
NO_CHORDS = [[Symbol(0, 0, frozenset((0, 4, 7)))]]


class Reader:
    """Makes the passages of one clip."""

    def __init__(
        self,
        sources: Sources,
        scene: SceneNotes,
        index: int,
        method: Method,
        settings: Settings,
        idioms: Callable[[], Idioms],
    ) -> None:
        self.sources, self.scene, self.index, self.method = sources, scene, index, method
        self.settings, self.idioms, self.clip = settings, idioms, sources.heard.clips[index]
        self.offsets = sources.heard.scene.offsets[index]
        partners = sources.pitched_partners if method.partner == "harmony" else []
        partner = next(iter(partners), None)
        self.palette = palette_of(self.clip, sources.heard, method, settings, partner)
        self.every = self.clip.table[self.clip.table["start"].argsort(kind="stable")]
        self.reach = np.maximum.accumulate(self.every["end"])
        self.tune = tune_of(self.clip)

    def passage(self, stretch: Stretch) -> Passage:
        clip, settings, own = self.clip, self.settings, stretch.notes
        first, last = stretch.outer_bars(clip)
        bars = clip.grid.bars.between(first, last + 1)
        near = self.scene.during(bars.lines[0] - EARLY, bars.lines[-1], self.offsets)
        others = near[near["parent"] != self.index]
        steps = timed_steps(bars, event_onsets(own), others["start"])
        band, whole = self.scene.band(others, steps), self.scene.band(near, steps)
        notes = tones_of(own, steps, is_coarse=clip.grid.step >= BEAT // 4, is_inside=True)
        is_tune, fixed = np.isin(own["origin"], self.tune), self._fixed(bars, own)
        context = self._context(band, whole, own, own[~is_tune])
        span, around = _span_of(stretch, steps, notes), self._around(fixed, steps)
        is_open = self._usual_steps(band, notes) & self._room(stretch, steps, span, around)
        end = min(max(stretch.end, int(own["end"].max())), stretch.scope[1])
        boldness = 1 if stretch.boldness is None else stretch.boldness
        pitched = sum(c.is_pitched and len(c.heard) > 0 for c in self.sources.heard.clips)
        return Passage(
            clip=clip,
            context=context,
            span=span,
            notes=notes,
            rows={row.origin: row for row in tick_notes(own)},
            tune=frozenset(own["origin"][is_tune].tolist()),
            fixed=fixed,
            around=around,
            sounding=self._sounding(others, own[~is_tune], steps),
            open=is_open.tolist(),
            edges=(max(stretch.scope[0], clip.start), int(end)),
            anchors=frozenset(self._anchors(notes, own, context)),
            shared=frozenset(self._shared(notes, own)),
            settings=settings,
            method=self.method,
            amount=min(settings[AMOUNT] * boldness, 1),
            lock=self._lock(),
            pads=chosen_pads(clip, settings),
            feel=cache(lambda: feels_for(whole, self.idioms(), settings)[0]),
            idioms=self.idioms,
            is_alone=pitched == 1,
            kick_steps=self._kick_steps(near, steps),
            place=stretch.place,
            opening=self._opening(steps),
            donors=tuple(self._donors(first, steps, is_open)),
            style=self.sources.style,
        )

    def _fixed(self, bars: Bars, own: Table) -> Table:
        """The clip's other notes within a bar of these bars."""
        margin = int(bars.lines[1] - bars.lines[0])
        start, end = bars.lines[0] - margin, max(bars.lines[-1] + margin, own["end"].max())
        near = self.every[self.reach.searchsorted(start) : self.every["start"].searchsorted(end)]
        return np.asarray(near[(near["end"] > start) & ~np.isin(near["origin"], own["origin"])])

    def _around(self, fixed: Table, steps: Steps) -> Tones:
        origins = fixed["origin"]
        is_line = np.isin(origins, self.tune) & ~np.isin(origins, self.clip.unheard["origin"])
        return tones_of(fixed[is_line], steps, is_coarse=False, is_inside=False)

    def _opening(self, steps: Steps) -> int:
        clip, period = self.clip, self.sources.periods[self.index]
        if not 0 < period < clip.end - clip.start:
            return 0
        end = min(clip.start + period, clip.grid.bars.lines[: PHRASE_BARS + 1][-1])
        return int(steps.times.searchsorted(end - EARLY))

    def _donors(self, first: int, steps: Steps, is_open: Mask) -> Iterator[tuple[Tones, bool]]:
        for scene in self.sources.partners:
            if scene.has_notes and self.method.partner:
                donor, by = most_alike(self.clip, scene.clips), None
                if "own notes" not in self.method.departures:
                    by = semitones_to_join(donor, scene, self.clip, self.sources.heard)
                lines = self.clip.grid.bars.lines
                yield donated(donor, lines, first, steps, is_open, by), donor.is_pitched

    def _kick_steps(self, near: Table, steps: Steps) -> Mask | None:
        """Those on which each bass that is locked to the kick strikes, or can strike again."""
        locks = [k for k in self.sources.heard.locks if k.other == self.index and k.needs_bass]
        if self.clip.is_pitched or not (self.method.is_led and locks):
            return None
        times, found = steps.times[:-1], np.ones(len(steps), bool)
        can_follow = bool(followers(self.sources, self.index, self.settings))
        for lock in locks:
            notes = near[near["parent"] == lock.bass]
            is_held = (notes["start"] < times[:, None]) & (
                times[:, None] < notes["end"] - BEAT // 5
            )
            found &= are_near(times, np.sort(notes["start"])) | (is_held.any(axis=1) & can_follow)
        return found

    def _lock(self) -> str:
        """What may be drums keeps the order of its pads, unless the user asks for more."""
        settings, clip = self.settings, self.clip
        is_asked = settings[DENSITY] or settings[REGISTER] or settings.read(SCALE) is not None
        is_doubtful = clip.may_be_drums and self.method.is_led and np.ptp(clip.heard["pitch"]) > 0
        if settings[LOCK] == "none" and is_doubtful and not is_asked:
            return "pitch"
        return settings[LOCK]

    def _context(self, band: Band, whole: Band, own: Table, accompaniment: Table) -> Context:
        steps, key = band.steps, self.sources.heard.key.key
        if not self.clip.is_pitched or not any(whole.pitched):
            return Context(band, written_changes(NO_CHORDS, steps), key, self.palette)
        # Parts of one length hear the same chords.
        bits = np.packbits([(roll.held, roll.struck) for roll in whole.pitched])
        notes = bits.tobytes(), steps.strength.tobytes()
        if (changes := self.scene.changes.get(notes)) is None:
            changes = find_changes(hear_changes(whole.pitched, steps), whole.pitched, steps)
            self.scene.changes[notes] = changes
        every, under = (roll_of(table, steps) for table in (own, accompaniment))
        return Context(band, changes, key, self.palette, own=every, accompaniment=under)

    def _sounding(self, others: Table, accompaniment: Table, steps: Steps) -> Floats:
        pitched = others[self.scene.roles[others["parent"]] != ROLES.index("drums")]
        notes = joined([pitched, under_pedal(accompaniment, self.clip.pedal)])
        ticks = np.diff(steps.times).clip(min=1)
        return np.asarray(classes_between(notes, steps.times) / ticks[:, None])

    def _usual_steps(self, band: Band, notes: Tones) -> Mask:
        """Those on which the clip's way of playing allows a new note."""
        clip, steps, departures = self.clip, band.steps, self.method.departures
        is_free = "own rhythm" in departures
        if "own notes" in departures or (is_free and clip.grid.step < BEAT // 2):
            return np.ones(len(steps), bool)
        struck = np.zeros(len(steps), bool)
        struck[[int(tone.step) for tone in notes if tone.step % 1 == 0]] = True
        is_open = _played_places(steps, struck) | self._may_divide()
        if clip.role in ("bass", "chords") and not is_free and self.settings[SYNCOPATION] >= 0:
            # A part that keeps off the kick, or with none to hear off the beat, is never put on it.
            hears_kick = clip.role == "bass" and band.kicks.any()
            taken = band.kicks if hears_kick else steps.strength >= ON_BEAT
            if struck.sum() >= OFFBEAT_EVENTS and struck[taken].sum() < RARE * struck.sum():
                is_open &= ~taken | struck
        return is_open

    def _may_divide(self) -> bool:
        """Whether any place in the beat may be played."""
        is_asked = max(self.settings[DENSITY], self.settings[SYNCOPATION]) > 0
        is_own_kit = not (self.clip.is_pitched or self.method.partner)
        is_finer = "finer rhythm" in self.method.departures
        return is_asked or is_own_kit or is_finer or self._lock() == "pitch"

    def _room(self, stretch: Stretch, steps: Steps, span: Span, around: Tones) -> Mask:
        """The steps in scope that are clear of pitch bends, and of a line's notes that stay."""
        clip, times, room = self.clip, steps.times[:-1], np.zeros(len(steps), bool)
        room[span.start : span.stop] = True
        room &= times < min(stretch.end, stretch.scope[1])
        # Nothing goes before the first note, where a score with a pickup has no measure.
        if len(clip.grid.bars) != 1:
            room &= times >= clip.heard["start"][0] - EARLY
        bent, centred = spans_in_ticks(clip.clip.bends).T
        room &= bent.searchsorted(times + TOGETHER, "right") <= centred.searchsorted(times, "right")
        if clip.role in ("melody", "bass"):
            for tone in around:
                room[max(round(tone.step), 0) : max(round(tone.end), 0)] = False
        return room

    def _anchors(self, notes: Tones, own: Table, context: Context) -> Tones:
        clip, kept = self.clip, list[Tone]()
        if self.method.is_led and not clip.is_pitched:
            return [tone for tone in notes if tone.origin in clip.kit.backbone]
        if self.settings[REGISTER]:
            closing = {*own["origin"][in_cadences(clip, own, self.settings)].tolist()}
            kept += [tone for tone in notes if tone.origin in closing]
        if self.method.is_led and clip.role == "bass":
            kept += _bass_anchors(notes, context)
        return kept

    def _shared(self, notes: Tones, own: Table) -> list[float]:
        """The steps of the hits that it shares with a part that it is locked to."""
        clip, found = self.clip, set[int]()
        if self.method.is_led and clip.role in ("drums", "bass", "chords"):
            own = own if clip.is_pitched else own[np.isin(own["pitch"], clip.kit.pads("kick"))]
            for lock in (k for k in self.sources.heard.locks if self.index in (k.bass, k.other)):
                for offset in self.offsets.tolist():
                    found.update(own["origin"][are_near(own["start"] + offset, lock.hits)].tolist())
        return [tone.step for tone in notes if tone.origin in found]


def _span_of(stretch: Stretch, steps: Steps, notes: Tones) -> Span:
    """The stretch's steps, with any further that its notes are on."""
    start, stop = steps.times.searchsorted([stretch.start - EARLY, stretch.end - EARLY]).tolist()
    first, last = int(notes[0].step), int(notes[-1].step)
    return Span(min(start, first), max(min(stop, len(steps)), last + 1))


def _played_places(steps: Steps, struck: Mask) -> Mask:
    """The steps at the plain places in the beat, and at those that the clip plays."""
    cells = steps.cells[steps.bar]
    place = steps.place % cells
    counts, is_odd = np.bincount(place, struck), place % 2 == 1
    is_played = ((counts > 0) & (counts >= RARE * counts.max()))[place]
    # One sixteenth allows the others, but a shuffle's middle stays empty.
    return np.asarray(is_played | ~is_odd | ((cells != 3) & is_played[is_odd].any()))


def _bass_anchors(notes: Tones, context: Context) -> Tones:
    """What opens each bar or is held into one, and each root that opens a chord."""
    changes, bars, events = context.changes, context.steps.bar, events_of(notes)
    kept = list(events[0])
    for before, event in pairwise(events):
        was, step = int(before[0].step), int(event[0].step)
        last, chord = max(min(int(event[0].end - 1.5), len(bars) - 1), step), changes.at[step]
        is_root = event[0].pitch % 12 in (changes.roots[chord], changes.basses[chord])
        if bars[was] != bars[last] or (changes.at[was] != chord and is_root):
            kept += event
    return kept


def tune_of(clip: ClipAnalysis) -> Ints:
    """The `origin` of each note of its line."""
    notes, events = clip.heard, event_numbers(clip.heard["start"])
    if not clip.is_pitched:
        return notes["origin"][:0]
    tops = notes[np.lexsort((-notes["pitch"], events))[run_starts(events)]]
    if clip.role != "piano":
        return np.asarray(tops["origin"])
    # Where the tune rests, the top line falls to the accompaniment.
    line, under = clip.top_line, notes["pitch"][~np.isin(notes["origin"], tops["origin"])]
    floor = np.percentile(line["pitch"], 75) - TUNE_RANGE
    if 4 * len(under) >= len(line):
        floor = max(floor, np.percentile(under, 75) + 1)
    return np.asarray(line["origin"][line["pitch"] >= min(floor, line["pitch"].max())])
