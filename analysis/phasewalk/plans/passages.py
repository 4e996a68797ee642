"""From a stretch of a clip to a passage: its notes on steps, its band, and what must stay."""

from collections.abc import Callable
from dataclasses import replace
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
from phasewalk.features.listening import ClipAnalysis, SceneAnalysis, most_alike
from phasewalk.features.locks import are_near
from phasewalk.features.steps import ON_BEAT, Roll, Steps, roll_of, steps_for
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
from phasewalk.plans.following import followers
from phasewalk.plans.palettes import palette_of
from phasewalk.plans.readings import feels_for
from phasewalk.plans.scene_notes import SceneNotes
from phasewalk.plans.sources import Sources, chosen_pads
from phasewalk.plans.stretches import Stretch, in_cadences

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
        self.palette = palette_of(
            self.clip, sources.heard, method, settings, next(iter(partners), None)
        )
        self.every = self.clip.table[self.clip.table["start"].argsort(kind="stable")]
        self.reach = np.maximum.accumulate(self.every["end"])
        self.tune = tune_of(self.clip)

    def passage(self, stretch: Stretch) -> Passage:
        clip, heard, settings, own = self.clip, self.sources.heard, self.settings, stretch.notes
        first, last = clip.grid.bars.index(np.array([stretch.start, stretch.end - 1])).tolist()
        bars = clip.grid.bars.between(first, last + 1)
        near = self.scene.during(bars.lines[0] - EARLY, bars.lines[-1], self.offsets)
        others, margin = near[near["parent"] != self.index], int(bars.lines[1] - bars.lines[0])
        steps = _steps(bars, event_onsets(own), others["start"])
        fixed = self.every[self.reach.searchsorted(bars.lines[0] - margin) :]
        fixed = fixed[: fixed["start"].searchsorted(max(bars.lines[-1] + margin, own["end"].max()))]
        fixed = fixed[
            (fixed["end"] > bars.lines[0] - margin) & ~np.isin(fixed["origin"], own["origin"])
        ]
        playing = fixed[~np.isin(fixed["origin"], clip.unheard["origin"])] if len(fixed) else fixed
        notes = _tones(own, steps, clip.grid.step >= BEAT // 4, is_inside=True)
        band, whole = self.scene.band(others, steps), self.scene.band(near, steps)
        context = self._context(band, whole, own)
        edges = (
            max(stretch.scope[0], clip.start),
            min(max(stretch.end, own["end"].max()), stretch.scope[1]),
        )
        start, stop = steps.times.searchsorted(
            [stretch.start - EARLY, stretch.end - EARLY]
        ).tolist()
        span = Span(
            min(start, int(notes[0].step)), max(min(stop, len(steps)), int(notes[-1].step) + 1)
        )
        around = _tones(
            playing[np.isin(playing["origin"], self.tune)], steps, False, is_inside=False
        )
        is_open = self._open(steps, band, notes, span) & (
            steps.times[:-1] < min(stretch.end, edges[1])
        )
        for tone in around if clip.role in ("melody", "bass") else ():
            is_open[max(round(tone.step), 0) : max(round(tone.end), 0)] = False
        length, period = stretch.scope[1] - stretch.scope[0], self.sources.periods[self.index]
        opening = min(clip.start + period, clip.grid.bars.lines[: PHRASE_BARS + 1][-1])
        return Passage(
            clip=clip,
            context=context,
            span=span,
            notes=notes,
            rows={row.origin: row for row in tick_notes(own)},
            tune=frozenset(own["origin"][np.isin(own["origin"], self.tune)].tolist()),
            fixed=fixed,
            around=around,
            sounding=self._sounding(others, own, steps),
            open=is_open.tolist(),
            edges=(edges[0], int(edges[1])),
            anchors=frozenset(self._anchors(notes, own, context)),
            shared=frozenset(self._shared(notes, own)),
            settings=settings,
            method=self.method,
            amount=min(settings[AMOUNT] * (1 if stretch.boldness is None else stretch.boldness), 1),
            lock=self._lock(),
            pads=chosen_pads(clip, settings),
            feel=cache(lambda: feels_for(whole, self.idioms(), settings)[0]),
            idioms=self.idioms,
            is_alone=sum(each.is_pitched and len(each.heard) > 0 for each in heard.clips) == 1,
            kick_steps=self._kick_steps(near, steps),
            place=(
                (stretch.start - stretch.scope[0]) / length,
                (stretch.end - stretch.scope[0]) / length,
            ),
            opening=int(steps.times.searchsorted(opening - EARLY))
            if 0 < period < clip.end - clip.start
            else 0,
            donors=tuple(
                self._donor(p, first, steps, is_open)
                for p in self.sources.partners
                if p.has_notes and self.method.partner
            ),
            style=self.sources.style,
        )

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
                times[:, None] + BEAT // 5 < notes["end"]
            )
            found &= are_near(times, np.sort(notes["start"])) | (is_held.any(axis=1) & can_follow)
        return found

    def _lock(self) -> str:
        """What may be drums keeps the order of its pads, unless the user asks for more."""
        settings, clip = self.settings, self.clip
        is_asked = settings[DENSITY] or settings[REGISTER] or settings.read(SCALE) is not None
        is_doubtful = clip.may_be_drums and self.method.is_led and np.ptp(clip.heard["pitch"]) > 0
        return (
            "pitch" if settings[LOCK] == "none" and is_doubtful and not is_asked else settings[LOCK]
        )

    def _context(self, band: Band, whole: Band, own: Table) -> Context:
        steps, key = band.steps, self.sources.heard.key.key
        if not self.clip.is_pitched or not any(whole.pitched):
            return Context(band, written_changes(NO_CHORDS, steps), key, self.palette)
        # Parts of one length hear the same chords.
        bits = np.packbits([(roll.held, roll.struck) for roll in whole.pitched])
        notes = bits.tobytes(), steps.strength.tobytes()
        if (changes := self.scene.changes.get(notes)) is None:
            changes = find_changes(hear_changes(whole.pitched, steps), whole.pitched, steps)
            self.scene.changes[notes] = changes
        rest = own[~np.isin(own["origin"], self.tune)]
        rolls: list[Roll] = [roll_of(notes, steps) for notes in (own, rest)]
        return Context(band, changes, key, self.palette, 0.0, *rolls)

    def _sounding(self, others: Table, own: Table, steps: Steps) -> Floats:
        rest = under_pedal(own[~np.isin(own["origin"], self.tune)], self.clip.pedal)
        notes = joined([others[self.scene.roles[others["parent"]] != 0], rest])
        return np.asarray(
            classes_between(notes, steps.times) / np.diff(steps.times).clip(min=1)[:, None]
        )

    def _open(self, steps: Steps, band: Band, notes: Tones, span: Span) -> Mask:
        """The places in the beat that the clip plays, and the plain ones."""
        clip, settings, departures = self.clip, self.settings, self.method.departures
        place, struck = steps.place % steps.cells[steps.bar], np.zeros(len(steps), bool)
        struck[[int(tone.step) for tone in notes if tone.step % 1 == 0]] = True
        counts = np.bincount(place, struck)
        is_open = ((counts > 0) & (counts >= RARE * counts.max()))[place] | (place == 0)
        is_shuffle = steps.cells[steps.bar] == 3
        is_finer = self._lock() == "pitch" or max(settings[DENSITY], settings[SYNCOPATION]) > 0
        is_finer |= "finer rhythm" in departures or (
            not clip.is_pitched and not self.method.partner
        )
        is_open |= (
            (place % 2 == 0)
            | is_finer
            | (~is_shuffle & (place % 2 == 1) & is_open[place % 2 == 1].any())
        )
        if "own notes" in departures:
            is_open[:] = True
        elif "own rhythm" in departures:
            is_open |= clip.grid.step < BEAT // 2
        elif (
            clip.role in ("bass", "chords")
            and struck.sum() >= OFFBEAT_EVENTS
            and settings[SYNCOPATION] >= 0
        ):
            # A part that keeps off the kick, or with none to hear off the beat, is never put on it.
            taken = (
                band.kicks
                if band.kicks.any() and clip.role == "bass"
                else steps.strength >= ON_BEAT
            )
            is_open &= ~taken | struck | (struck[taken].sum() >= RARE * struck.sum())
        # Nothing goes before the first note, where a score with a pickup has no measure.
        times, (bent, centred) = steps.times[:-1], spans_in_ticks(clip.clip.bends).T
        is_open &= (times >= clip.heard["start"][0] - EARLY) | (len(clip.grid.bars) == 1)
        is_open &= bent.searchsorted(times + TOGETHER, "right") <= centred.searchsorted(
            times, "right"
        )
        return np.asarray(
            is_open & (np.arange(len(steps)) >= span.start) & (np.arange(len(steps)) < span.stop)
        )

    def _anchors(self, notes: Tones, own: Table, context: Context) -> Tones:
        clip, events = self.clip, events_of(notes)
        closing = {*own["origin"][in_cadences(clip, own, self.settings)].tolist()}
        kept = [tone for tone in notes if tone.origin in closing and self.settings[REGISTER]]
        if not self.method.is_led:
            return kept
        if not clip.is_pitched:
            return [tone for tone in notes if tone.origin in clip.kit.backbone]
        changes, bars = context.changes, context.steps.bar
        for before, event in zip(
            [[], *events], events if clip.role == "bass" else (), strict=False
        ):
            # A bass keeps what opens each bar or is held into one, and each root that opens a chord.
            tone, was = event[0], int(before[0].step) if before else -1
            step, last = int(tone.step), min(int(tone.end - 1.5), len(bars) - 1)
            chord = changes.at[step]
            opens = was < 0 or bars[was] != bars[step] or bars[max(last, step)] != bars[step]
            is_root = tone.pitch % 12 in (changes.roots[chord], changes.basses[chord])
            kept += event if opens or (changes.at[was] != chord and is_root) else []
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

    def _donor(
        self, scene: SceneAnalysis, first: int, steps: Steps, is_open: Mask
    ) -> tuple[Tones, bool]:
        """Its bars go round beside the clip's. A cross gets them in its key, register and grid."""
        clip, donor = self.clip, most_alike(self.clip, scene.clips)
        lines, is_as_it_is = donor.grid.bars.lines, "own notes" in self.method.departures
        starts = donor.heard["start"] if is_as_it_is else donor.grid.snap(donor.heard["start"])
        by, tones = 0, dict[tuple[float, int], Tone]()
        if clip.is_pitched and donor.is_pitched and not is_as_it_is:
            by = scene.key.key.semitones_to(self.sources.heard.key.key)
            by += 12 * round((clip.heard["pitch"].mean() - donor.heard["pitch"].mean() - by) / 12)
        own = clip.grid.bars.lines[first:][: len(steps.cells) + 1].tolist()
        free = np.flatnonzero(is_open)
        for bar, (line, end) in enumerate(pairwise(own) if len(free) else ()):
            theirs = (first + bar) % (len(lines) - 1)
            some = slice(*starts.searchsorted(lines[theirs : theirs + 2] - EARLY))
            rows, times = donor.heard[some], starts[some] - lines[theirs]
            (start, stop), ticks = steps.firsts[bar : bar + 2].tolist(), rows["end"] - rows["start"]
            rate = (stop - start) / (end - line)
            places = _places(steps, times + line).clip(min=0)
            if not is_as_it_is:
                places = free[np.abs(start + rate * times[:, None] - 0.01 - free).argmin(axis=1)]
            notes = zip(places.tolist(), (rate * ticks).tolist(), tick_notes(rows), strict=True)
            for time, (step, length, row) in zip(times.tolist(), notes, strict=True):
                is_near = abs(start + rate * time - step) < steps.cells[bar]
                if time < end - line and is_near and is_open[min(int(step), len(steps) - 1)]:
                    pitch = min(max(row.pitch + by, 0), 127)
                    tone = Tone(step, pitch, length, row.velocity, row.origin, row.parent)
                    tones.setdefault((step, pitch), tone)
        return sorted(tones.values()), donor.is_pitched


def _steps(bars: Bars, own: Ints, band: Ints) -> Steps:
    """The band's steps, unless the clip divides the beat otherwise, with the clip's own timing."""
    steps = steps_for(bars, np.concatenate([own, band]))
    if len(band) and np.count_nonzero(bars.beat_phase(own + EARLY) > 2 * EARLY) > 1:
        alone = steps_for(bars, own)
        steps = steps if np.array_equal(alone.cells, steps.cells) else alone
    places, nearest = np.append(steps.place % steps.cells[steps.bar], 0), steps.nearest(own)
    # Sixteenths swing alike.
    places[(places % 2 == 1) & (np.append(steps.cells[steps.bar], 0) == 4)] = 1
    late, offsets = own - steps.times[nearest], np.zeros(places.max() + 1, np.int64)
    for place in range(len(offsets)):
        some = np.sort(late[(places[nearest] == place) & (np.abs(late) < BEAT // 14)])
        offsets[place] = some[len(some) // 2] if len(some) else 0
    return replace(steps, times=steps.times + offsets[places])


def _places(steps: Steps, times: Ints) -> Floats:
    """In steps. Before and after the passage, they are sixteenths."""
    inside = times.clip(steps.times[0], steps.times[-1])
    places = np.interp(inside, steps.times, np.arange(len(steps.times))) + (times - inside) / (
        BEAT / 4
    )
    return np.asarray(places.round(4))


def _tones(rows: Table, steps: Steps, is_coarse: bool, *, is_inside: bool) -> Tones:
    """Notes that are struck together share a step. On a fine grid, that may lie between two."""
    events = event_numbers(rows["start"])
    places = _places(steps, rows["start"][run_starts(events)])
    is_near = np.abs(places - places.round()) <= (0.45 if is_coarse else 0.22)
    is_near[1:] &= places.round()[1:] != places.round()[:-1]
    places = np.where(is_near, places.round(), places.round(2))[events]
    places = places.clip(0, len(steps) - 0.01) if is_inside else places
    lengths = (_places(steps, rows["end"]) - _places(steps, rows["start"])).round(3).clip(min=0.01)
    fields = (rows[name].tolist() for name in ("pitch", "velocity", "origin"))
    pitches, velocities, origins = fields
    return sorted(map(Tone, places.tolist(), pitches, lengths.tolist(), velocities, origins))


def tune_of(clip: ClipAnalysis) -> Ints:
    """The `origin` of each note of its line."""
    notes, events = clip.heard, event_numbers(clip.heard["start"])
    if not clip.is_pitched:
        return notes["origin"][:0]
    tops = notes[np.lexsort((-notes["pitch"], events))[run_starts(events)]]
    if clip.role != "piano":
        return np.asarray(tops["origin"])
    # Where the tune rests, the top line falls to the accompaniment.
    line, under = clip.top_line, np.delete(notes, np.isin(notes["origin"], tops["origin"]))["pitch"]
    floor = np.percentile(line["pitch"], 75) - TUNE_RANGE
    floor = max(floor, np.percentile(under, 75) + 1) if 4 * len(under) >= len(line) else floor
    return np.asarray(line["origin"][line["pitch"] >= min(floor, line["pitch"].max())])
