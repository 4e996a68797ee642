"""Cutting the varied clips of a scene into passages."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from phasewalk.features.events import run_starts
from phasewalk.features.keys import HOST_SCALE_FIT
from phasewalk.features.listening import ClipAnalysis, SceneAnalysis, most_alike
from phasewalk.music.key import Key
from phasewalk.music.table import (
    BEAT,
    Ints,
    Mask,
    Ticks,
    in_order,
    tick_notes,
)
from phasewalk.parameters import LOCK, MEASURES, SCALE, Settings
from phasewalk.style import Style
from phasewalk.variation.methods import Method
from phasewalk.variation.passage import Harmony, Passage
from phasewalk.variation.planning.harmony import Harmonies, key_palette, palette_of
from phasewalk.variation.planning.locks import SharedHits, shared_hits
from phasewalk.variation.planning.steps import steps_of
from phasewalk.variation.planning.stretches import Stretch, in_laps, staged, stretches
from phasewalk.variation.roles import POLICIES
from phasewalk.variation.target import Directions, Target, target_for

ANY_CLASS = frozenset(range(12))


@dataclass(frozen=True)
class Sources:
    """A job's music, as the listening layer heard it."""

    #: With every clip at the length asked for.
    heard: SceneAnalysis
    #: The indexes of the clips to vary.
    varied: tuple[int, ...]
    #: For each clip, the ticks after which its source repeats, or 0 if it keeps its length.
    periods: tuple[Ticks, ...]
    partners: tuple[SceneAnalysis, ...]
    style: Style | None = None
    #: The indexes of the clips that the user holds as they are, even in a song.
    kept: frozenset[int] = frozenset()

    @property
    def varied_pitched(self) -> list[ClipAnalysis]:
        return [clip for n in self.varied if (clip := self.heard.clips[n]).is_pitched]

    @cached_property
    def pitched_partners(self) -> list[SceneAnalysis]:
        return [partner for partner in self.partners if len(partner.pitched)]

    @cached_property
    def onsets(self) -> dict[str, Ints]:
        """When the scene's kicks and bass notes are played, in order."""
        found: dict[str, list[Ints]] = {"kick": [], "bass": []}
        for index, clip in enumerate(self.heard.clips):
            notes = self.heard.played(index)
            if clip.role == "bass":
                found["bass"].append(notes["start"])
            elif len(notes) and not clip.is_pitched:
                found["kick"].append(notes["start"][np.isin(notes["pitch"], clip.kit.pads("kick"))])
        none = np.zeros(0, np.int64)
        return {part: np.unique(np.concatenate([none, *each])) for part, each in found.items()}


def answering(sources: Sources, settings: Settings) -> frozenset[int]:
    """The parts that may strike a note again, in answer to another part."""
    is_free = settings[LOCK] == LOCK.default and not settings.read(MEASURES)
    return frozenset(sources.varied if is_free else ())


def free_notes(clip: ClipAnalysis, target: Target) -> Mask:
    """Which of the heard notes may change: those that are in scope, selected and not bent."""
    heard, free = clip.heard, clip.unbent(clip.heard)
    if target.scopes is not None:
        # A note on a scope's edge by the clock or by the grid is left alone.
        times = np.stack([heard["start"], clip.fine_grid.snap(heard["start"])])
        edges = np.array(target.scopes, np.int64).ravel()
        free &= (edges.searchsorted(times, "right") % 2 == 1).all(axis=0)
    if clip.clip.selection:
        free &= np.isin(heard["origin"], clip.clip.selection)
    return np.asarray(free)


def _in_cadences(clip: ClipAnalysis, target: Target) -> Mask:
    """The notes that sound on a cadence, or just before it."""
    times = np.array(sorted(time - early for time in target.cadences for early in (0, 1)), np.int64)
    held = times.searchsorted(clip.heard["end"]) > times.searchsorted(clip.heard["start"])
    return np.asarray(held & clip.is_pitched)


def passages_of(sources: Sources, method: Method, settings: Settings) -> dict[int, list[Passage]]:
    """By the index of the clip."""
    follows_partner = method.partner == "harmony" and bool(sources.pitched_partners)
    harmonies = Harmonies(sources.pitched_partners[0] if follows_partner else sources.heard)
    is_only_pitched = (
        sum(clip.is_pitched and len(clip.heard) > 0 for clip in sources.heard.clips) == 1
    )
    return {
        index: list(_passages(sources, index, method, settings, harmonies, is_only_pitched))
        for index in sources.varied
    }


def _passages(
    sources: Sources,
    index: int,
    method: Method,
    settings: Settings,
    harmonies: Harmonies,
    is_only_pitched: bool,
) -> Iterator[Passage]:
    clip, offsets = sources.heard.clips[index], sources.heard.scene.offsets[index]
    target, policy, period = target_for(clip, settings), POLICIES[clip.role], sources.periods[index]
    if _changes_only_rhythm(clip, method, target, settings):
        target = replace(target, lock="pitch")
    free, register = free_notes(clip, target), target.directions.register
    stages = method.stages(clip.role, target.amount) if method.stages else []
    stages = stages if target.lock == "none" else []
    register = register or max((stage.register for stage in stages), default=0)
    closing = _in_cadences(clip, target) & ("new harmony" not in method.departures)
    # A cadence may go with its line to another octave, so there it is only an anchor.
    if not register and (free & ~closing).any():
        free = free & ~closing
    if not free.any():
        return
    follows_partner = harmonies.heard is not sources.heard
    is_wide = "wide register" in method.departures
    palette = palette_of(
        clip, harmonies.heard, settings, register, imposed=follows_partner, is_wide=is_wide
    )
    if "whole key" in method.departures and clip.is_pitched and not clip.may_be_drums:
        palette = key_palette(clip, sources.heard, settings)
    partners = tuple(most_alike(clip, p.clips) for p in sources.partners if p.has_notes)
    has_own_chords = "own chords" in method.departures
    # The scene's chords do not bind notes that are in another scale, or that replace them.
    scale = settings.read(SCALE)
    is_foreign = scale is not None and sources.heard.shares[scale[60:72]].sum() < HOST_SCALE_FIT
    is_unbound = not follows_partner and (
        is_foreign
        or not {"own notes", "whole key"}.isdisjoint(method.departures)
        or (has_own_chords and (is_only_pitched or palette.imposed))
    )
    with_part = sources.onsets[policy.plays_with] - offsets[0] if policy.plays_with else offsets[:0]
    every, all_beats = in_order(clip.table), clip.grid.bars.beats()
    reaches, fixed = np.maximum.accumulate(every["end"]), clip.heard[~free]

    pieces = (
        staged(clip, target, stages) if stages else in_laps(clip, target, period * method.develops)
    )
    unvaried = frozenset(range(len(sources.heard.clips))).difference(sources.varied)
    is_free = "anchors" in method.departures or target.pads is not None
    shared = (
        SharedHits() if is_free else shared_hits(sources.heard, index, answering(sources, settings))
    )
    repeats = 0 < period < clip.end - clip.start
    for stretch in stretches(clip, clip.heard[free], pieces):
        notes, start, end = stretch.notes, stretch.start, stretch.end
        aim = method.aim(_scaled(target, stretch))
        density, _, syncopation = aim.directions
        first, last = min(start, int(notes["start"][0])) - BEAT // 2, max(end, notes["end"].max())
        near = every[reaches.searchsorted(first, "right") : every["start"].searchsorted(last)]
        around = near[(near["end"] > first) & ~np.isin(near["origin"], notes["origin"])]
        beats = all_beats[max(all_beats.searchsorted(start, "right") - 1, 0) :]
        beats = beats[: max(beats.searchsorted(end), 1)]
        if is_unbound or not clip.is_pitched:
            beat_harmonies = (Harmony(ANY_CLASS, ANY_CLASS, ANY_CLASS, 0, False),) * len(beats)
        else:
            beat_harmonies = harmonies.at(_times_in(harmonies.heard, sources, index, beats))
        earliest = max((a for a, _ in target.scopes or () if a <= start), default=clip.start)
        nearby = with_part[slice(*with_part.searchsorted([first, end]))]
        steps = steps_of(
            clip,
            notes,
            start,
            end,
            earliest,
            nearby,
            must_move=target.lock == "pitch"
            or max(density, syncopation) > 0
            or "finer rhythm" in method.departures,
            is_open="own rhythm" in method.departures or syncopation < 0,
        )
        if policy.line == "every event":
            # A line makes way for its own notes that may not change.
            for note in tick_notes(around[np.isin(around["origin"], fixed["origin"])]):
                entry = int(clip.fine_grid.snap(np.array(note.start)))
                steps = {n: step for n, step in steps.items() if not entry <= n < note.end}
        anchors = notes[:0]
        if policy.anchors and "anchors" not in method.departures:
            anchors = notes[_anchors(clip, stretch, beats, beat_harmonies, palette.key)]
        elif repeats and not (method.departures or register):
            # Each time round opens as the loop does, so that it is heard to come round.
            opens = (stretch.positions == stretch.positions[0]) & (
                (start - clip.start) % period == 0
            )
            anchors = notes[opens & (policy.line == "every event")]
        if register and closing.any():
            is_closing = np.isin(notes["origin"], clip.heard["origin"][closing])
            anchors = notes[is_closing | np.isin(notes["origin"], anchors["origin"])]
        yield Passage(
            clip,
            sources.heard,
            start,
            end,
            tuple(tick_notes(notes)),
            tuple(tick_notes(around)),
            aim,
            settings,
            palette,
            steps,
            tuple(beats.tolist()),
            beat_harmonies,
            tuple(tick_notes(anchors)),
            has_own_chords,
            partners,
            sources.style,
            clip.start + period if repeats else None,
            "own notes" in method.departures,
            unvaried,
            stretch.ends_phrase,
            shared,
        )


def _changes_only_rhythm(
    clip: ClipAnalysis, method: Method, target: Target, settings: Settings
) -> bool:
    """What may be drums keeps the order of its pads, unless the user asks for more."""
    density, register, _ = target.directions
    is_asked = density or register or settings.read(SCALE) is not None or not method.is_led
    is_free = target.lock == "none" and len(np.unique(clip.heard["pitch"])) > 1
    return clip.may_be_drums and is_free and not is_asked


def _scaled(target: Target, stretch: Stretch) -> Target:
    amount = min(target.amount * stretch.boldness, 1)
    pairs = zip(target.directions, stretch.directions or Directions(), strict=True)
    target = replace(target, directions=Directions(*(own or stage for own, stage in pairs)))
    scale = amount / target.amount if amount else 0
    return replace(target, amount=amount, change=(target.change or 0) * scale)


def _times_in(heard: SceneAnalysis, sources: Sources, index: int, beats: Ints) -> Ints:
    """A clip's beats on the timeline of its own scene, or of a second clip that runs beside it."""
    own = sources.heard.scene
    times = beats + own.offsets[index][:, None]
    if heard is sources.heard:
        return times
    lines = heard.scene.bars.lines
    return np.asarray(lines[0] + (times - own.bars.lines[0]) % (heard.scene.end - lines[0]))


def _anchors(
    clip: ClipAnalysis, stretch: Stretch, beats: Ints, harmonies: tuple[Harmony, ...], key: Key
) -> Mask:
    if POLICIES[clip.role].anchors == "backbone":
        return np.array(
            [origin in clip.kit.backbone for origin in stretch.notes["origin"].tolist()]
        )
    # A bass keeps what opens each bar, and each root that opens a chord.
    positions = stretch.positions
    roots = np.array([harmony.root for harmony in harmonies])
    root = roots[(beats.searchsorted(positions, "right") - 1).clip(min=0)]
    changes = run_starts(root)
    on_root = changes[stretch.notes["pitch"][changes] % 12 == root[changes]]
    openings = np.append(run_starts(clip.grid.bars.index(positions)), on_root)
    # So do a note that is held over the bar line in place of an opening, a chromatic lead-in, and
    # the last steps of a walk up or down to an opening.
    pitches, bars = stretch.notes["pitch"], clip.grid.bars
    ties = np.flatnonzero(bars.index(positions) < bars.index(stretch.notes["end"] - BEAT // 2))
    last, second = (openings - 1) % len(pitches), (openings - 2) % len(pitches)
    into, before = pitches[openings] - pitches[last], pitches[last] - pitches[second]
    is_chromatic = (np.abs(into) == 1) & ~np.isin(pitches[last] % 12, key.classes)
    walks = (into * before > 0) & (np.abs(into) <= 2) & (np.abs(before) <= 2)
    kept = np.concatenate([openings, ties, last[is_chromatic | walks], second[walks]])
    return np.isin(positions, positions[kept])
