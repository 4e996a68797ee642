"""Changes to a groove: the thesis's methods on its density and accents, and a drummer's own."""

import numpy as np

from phasewalk.compose.drafts import signs_for, whole_hits
from phasewalk.compose.gesture import Brief, Gesture, Move
from phasewalk.compose.gestures.contours import WHAT
from phasewalk.compose.gestures.fills import (
    FAST,
    down_the_drums,
    idiom_fill,
    landed,
    roll,
    with_a_crash,
    with_a_fill,
    with_a_pickup,
)
from phasewalk.compose.hits import CYMBALS, GHOST, LEVELS, pads_of
from phasewalk.compose.passage import Passage
from phasewalk.compose.spans import closings, later_half, lifted_span
from phasewalk.compose.tones import Span, Tone, Tones, inside, replaced
from phasewalk.dynamics.bands import loop_bands
from phasewalk.dynamics.rotation import tilt
from phasewalk.features.steps import OFFBEAT, ON_BEAT, WEAK
from phasewalk.idioms import DRUMS
from phasewalk.music.table import Floats

DRUMS_ONLY = ("drums",)


def _lane(passage: Passage, tones: Tones, pads: list[int]) -> Floats:
    """How hard these pads are struck on each step, from 0 to 1."""
    lane = np.zeros(len(passage.steps))
    for tone in tones:
        if tone.pitch in pads:
            lane[int(tone.step)] = max(lane[int(tone.step)], tone.velocity / 127)
    return lane


def rising_hats(brief: Brief) -> Move:
    """The timekeeper's hits in each beat keep their detail, on an arc that rises to the end."""
    passage, pads, tones = brief.passage, pads_of(brief.passage), brief.tones
    if (pad := pads.timekeeper or pads.main("hat")) is None:
        return tones, ""
    beats = passage.strong_steps(*passage.span) or [passage.span.start]
    struck = _lane(passage, tones, [*pads.all_of(*CYMBALS), pad]) > 0
    counts = np.add.reduceat(struck[: passage.span.stop].astype(float), beats)
    wanted, is_full = _rising_counts(brief, beats, counts)
    free = [passage.free_steps(Span(beat, beat + passage.beat)) for beat in beats]
    if is_full:
        thin = {n for steps, want in zip(free, wanted, strict=True) if want <= 2 for n in steps}
        gone = {step for step in thin if passage.strength[step] == WEAK}
        tones = [tone for tone in tones if not (tone.pitch == pad and tone.step in gone)]
        return pads.with_hits(tones, []), "hats open out"
    added = []
    for steps, count, want in zip(free, counts.tolist(), wanted, strict=True):
        empty = [step for step in steps if not struck[step]]
        empty.sort(key=lambda step: (passage.strength[step] == WEAK, -step))
        for step in empty[: max(want - int(count), 0)]:
            level = 0.5 + 0.15 * min(passage.strength[step], 1) + 0.2 * step / passage.span.stop
            added.append(pads.hit(pad, step, level))
    return pads.with_hits(tones, added), "hats build"


def _rising_counts(brief: Brief, beats: list[int], counts: Floats) -> tuple[list[int], bool]:
    """The hits for each beat, and whether they were full already, and so rise from eighths."""
    passage, arc = brief.passage, loop_bands(counts, 2)[0]
    most = passage.beat if passage.context.band.tempo < FAST else passage.beat - 1
    is_full = arc.mean() > most - 0.6
    low, high = (2, arc.mean()) if is_full else (arc.mean(), min(2 * max(arc.mean(), 1), most))
    # The arc is level within each bar, and rises in the second half.
    place = np.array([passage.bar_of[beat] for beat in beats]) / max(len(passage.bars) - 1, 1)
    new_arc = high
    if place.any():
        new_arc = np.interp(place, [0.35, brief.rng.choice((0.65, 1))], [low, high])
    return np.rint(new_arc + 0.4 * (counts - arc)).astype(np.int64).tolist(), is_full


def _accented_places(brief: Brief) -> set[int]:
    """In the bar: the open hats' own, and the peaks off the beat in the detail of the accents."""
    passage, pads, tones = brief.passage, pads_of(brief.passage), brief.tones
    hats, size = pads.all_of("hat"), passage.bars[-1].size
    lane = _lane(passage, tones, hats)
    series = lane + 0.4 * passage.context.band.accents + 0.3 * (passage.steps.strength == OFFBEAT)
    series -= _lane(passage, tones, pads.kit.pads("open hat", "snare"))
    detail = (series - loop_bands(series, 2)[0]) * (passage.steps.strength < ON_BEAT) * (lane > 0)
    # Bars are heard together, so that the same places open in each.
    by_place = np.bincount(passage.steps.place, detail, size)
    by_place += [0.25 * brief.rng.random() * (peak > 0) for peak in by_place.tolist()]
    peaks = {passage.place_of[int(t.step)] for t in tones if pads.kinds[t.pitch] == "open hat"}
    most = len(peaks) + 1 + round(2 * brief.size)
    for place in np.argsort(-by_place)[: np.count_nonzero(by_place > 0)].tolist():
        # Open hats that follow each other closely smear.
        if len(peaks) < most and all(2 < (place - n) % size < size - 2 for n in peaks):
            peaks.add(place)
    return peaks


def opened_accents(brief: Brief) -> Move:
    """The hat opens on the band's accents. With no open hat, it is softer between them."""
    passage, pads, peaks = brief.passage, pads_of(brief.passage), _accented_places(brief)
    hats, opened, gain = pads.all_of("hat"), pads.main("open hat"), 1.15 + 0.3 * brief.size

    def accented(hit: Tone) -> Tone:
        if passage.place_of[int(hit.step)] in peaks:
            return hit._replace(pitch=opened or hit.pitch, velocity=round(gain * hit.velocity))
        return hit._replace(velocity=round(hit.velocity / gain)) if opened is None else hit

    old = [tone for tone in brief.tones if tone.pitch in hats and tone.step % 1 == 0]
    words = "hat accents" if opened is None else "open-hat accents"
    return replaced(brief.tones, old, map(accented, old)), words


def calmed(brief: Brief) -> Move:
    """For half of the loop, the pulse keeps only its slower bands. A pickup brings it back."""
    passage, pads = brief.passage, pads_of(brief.passage)
    half, is_first = later_half(passage), brief.rng.random() < 0.4 and len(passage.bars) > 3
    span = Span(passage.span.start, half.start) if is_first else half
    if (pad := pads.timekeeper) is None:
        return brief.tones, ""
    light, snares = pads.all_of(*CYMBALS, "percussion"), pads.all_of("snare")
    ghosts = {t for t in inside(brief.tones, span) if t.pitch in snares and t.velocity < GHOST}
    tones = [tone for tone in pads.without(brief.tones, span, light) if tone not in ghosts]
    is_dense = sum(tone.pitch in light for tone in inside(brief.tones, span)) > 0.7 * span.size
    steps = passage.free_steps(span, OFFBEAT if is_dense else ON_BEAT)
    if is_dense and passage.context.band.has_floor:
        steps = [step for step in steps if passage.strength[step] == OFFBEAT]
    arc = loop_bands(_lane(passage, brief.tones, light), 2)[0]
    hits = [pads.hit(pad, n, min(0.6 + arc[n], 1)) for n in steps if arc[n] > 0.05]
    tones = pads.with_hits(tones, hits)
    if is_first:
        tones = with_a_pickup(brief, tones, span.stop)
        return with_a_crash(passage, tones, span.stop), "hats hold back"
    tones, _ = brief.rng.choice((roll, idiom_fill))(brief._replace(tones=tones))
    return tones, "hats thin out before a fill"


def chopped(brief: Brief) -> Move:
    """At the turnaround, the kick's and snare's pattern is turned on by some steps."""
    passage, pads, tones = brief.passage, pads_of(brief.passage), brief.tones
    lags = np.array(brief.rng.sample((2, 3, 6, 7), 2))
    for span in map(passage.with_two_beats, closings(brief)):
        lane = _lane(passage, tones, pads.kit.pads("kick", "snare"))
        turns = tilt(lane, np.full(2, np.pi / 2), lag=lags, towards=np.ones((2, 1)))
        is_hit = turns.max(axis=0) > 0.3
        free = passage.free_steps(span)
        steps = [n for n in free if is_hit[n] or n == span.start or n >= span.stop - 3]
        hits = down_the_drums(pads, steps, np.arange(len(steps)))
        tones = with_a_fill(passage, tones, span, hits)
    return landed(brief, tones), "syncopated fill"


def open_offbeats(brief: Brief) -> Move:
    passage, pads = brief.passage, pads_of(brief.passage)
    if (pad := pads.main("open hat")) is None:
        return brief.tones, ""
    span, hats = lifted_span(brief), pads.all_of("hat")
    rolls = {int(tone.step) // passage.beat for tone in brief.tones if tone.step % 1}
    steps = [n for n in passage.free_steps(span) if passage.strength[n] == OFFBEAT]
    steps = [n for n in steps if n % passage.beat >= passage.beat / 2]
    steps = [n for n in steps if n // passage.beat not in rolls]
    if passage.lock == "rhythm":
        old = [tone for tone in brief.tones if tone.pitch in hats and tone.step in steps]
        return replaced(brief.tones, old, (t._replace(pitch=pad) for t in old)), "open hats"
    return pads.with_hits(brief.tones, [pads.hit(pad, n, 0.95) for n in steps]), "open hats"


def to_the_ride(brief: Brief) -> Move:
    """Or from the ride to the hat."""
    passage, pads, span = brief.passage, pads_of(brief.passage), lifted_span(brief)
    is_on_ride = pads.timekeeper in pads.all_of("ride")
    pad, was = pads.main("hat" if is_on_ride else "ride"), pads.all_of(*CYMBALS)
    if pad is None or pads.timekeeper not in was or (pads.counts[pad] and not is_on_ride):
        return brief.tones, ""
    old = inside([tone for tone in brief.tones if tone.pitch == pads.timekeeper], span)
    if passage.lock == "rhythm" or is_on_ride:
        new = [tone._replace(pitch=pad) for tone in old]
        return replaced(brief.tones, old, new), "moves to the hat" if is_on_ride else "ride"
    least = OFFBEAT if len(old) > 1.4 * span.size / passage.beat else ON_BEAT
    steps = passage.free_steps(span, least)
    hits = [pads.hit(pad, n, 1 if passage.strength[n] >= ON_BEAT else 0.8) for n in steps]
    gone = pads.all_of("hat") if passage.context.band.has_floor else was
    tones = pads.with_hits(pads.without(brief.tones, span, gone), hits)
    return with_a_crash(passage, tones, span.start), "ride"


def other_hats(brief: Brief) -> Move:
    """One of the idiom's patterns for the hats."""
    passage, pads, span = brief.passage, pads_of(brief.passage), lifted_span(brief)
    name, lanes = brief.rng.choice(list(passage.idiom().drums.tops.items()))
    hits = []
    for drum, text in lanes.items():
        if DRUMS[drum][1] not in CYMBALS or (pad := pads.main(DRUMS[drum][1])) is None:
            return brief.tones, ""
        signs = whole_hits(signs_for(text, passage.context.band))
        hits += [pads.hit(pad, int(n), max(LEVELS[sign], 0.55)) for n, _, sign in signs]
    rest = pads.without(brief.tones, span, pads.all_of(*CYMBALS))
    return pads.with_hits(rest, inside(hits, span)), name


def kicks_with_the_bass(brief: Brief) -> Move:
    """Where the bass pushes and the kick does not, or else where a new kick leads to a hit."""
    passage, pads, band = brief.passage, pads_of(brief.passage), brief.passage.context.band
    if (pad := pads.main("kick")) is None or pad in pads.kit.steady:
        return brief.tones, ""
    is_struck = _lane(passage, brief.tones, pads.kit.pads("kick", "snare")) > 0
    is_free = ~is_struck & (passage.steps.strength < ON_BEAT)
    if passage.kick_steps is not None:
        is_free &= passage.kick_steps
    leans, words = band.accents * band.bass.onsets * is_free, "kick catches the bass"
    if not leans.any():
        leads = np.roll(is_struck, -2) + 0.7 * np.roll(is_struck, -3)
        leans, words = (leads + 0.3 * (passage.steps.strength == OFFBEAT)) * is_free, "new kicks"
    by_place = np.bincount(passage.steps.place, leans * ~np.roll(is_struck, 1) + 0.01 * leans)
    chances = np.array([brief.rng.uniform(0.7, 1) for _ in by_place])
    places = np.argsort(-by_place * chances)[: 1 + (brief.size > 0.3 and bool(band.bass))].tolist()
    steps = [n for n in passage.free_steps(passage.span) if passage.place_of[n] in places]
    return pads.with_hits(brief.tones, [pads.hit(pad, n, 0.86) for n in steps if leans[n]]), words


def _has_no_rolls(passage: Passage) -> bool:
    return not any(t.step % 1 for t in passage.notes if t.pitch in passage.clip.kit.pulse)


def _turns_rhythm(passage: Passage) -> bool:
    return passage.settings[WHAT] in ("any", "rhythm")


GESTURES = (
    Gesture("density", rising_hats, DRUMS_ONLY, ("contour",), rewrites="hats"),
    Gesture(
        "accents", opened_accents, DRUMS_ONLY, ("sharpen",), keeps=("rhythm",), rewrites="hats"
    ),
    Gesture("calm", calmed, DRUMS_ONLY, ("smooth",), True, rewrites="hats"),
    Gesture("chop", chopped, DRUMS_ONLY, ("rotate",), True, suits=_turns_rhythm),
    Gesture("open", open_offbeats, DRUMS_ONLY, keeps=("rhythm",), rewrites="hats"),
    Gesture(
        "ride", to_the_ride, DRUMS_ONLY, keeps=("rhythm",), suits=_has_no_rolls, rewrites="hats"
    ),
    Gesture("top", other_hats, DRUMS_ONLY, suits=_has_no_rolls, rewrites="hats"),
    Gesture("kicks", kicks_with_the_bass, DRUMS_ONLY),
)
