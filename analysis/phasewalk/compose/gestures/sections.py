"""Builds and breakdowns."""

from functools import partial
from itertools import pairwise

from phasewalk.compose.drafts import signs_for, speed_of, whole_hits
from phasewalk.compose.gesture import EVERY_ROLE, TUNES, Brief, Gesture, Move
from phasewalk.compose.gestures.fills import with_a_crash
from phasewalk.compose.hits import CYMBALS, LEVELS, pads_of
from phasewalk.compose.passage import Passage
from phasewalk.compose.spans import chord_spans
from phasewalk.compose.steering import density, register
from phasewalk.compose.tones import Span, Tone, Tones, events_of, inside, outside, replaced
from phasewalk.compose.voicings import on_rhythm
from phasewalk.features.steps import HALF_BAR, OFFBEAT, ON_BEAT, WEAK
from phasewalk.idioms.figures import suiting
from phasewalk.music.pads import Kind

#: For each quarter of a build: the weakest steps that its roll strikes, and a tune's density.
ROLLS, DENSITIES = (HALF_BAR, ON_BEAT, OFFBEAT, WEAK), (-0.8, -0.2, 0.45, 1)
#: And how far each role has risen.
RISES = {"bass": (0, 0, 0, 1.4), "chords": (0, 0.15, 0.4, 0.75), "drums": (0, 0, 0, 0)}
TUNE_RISES = (0, 0, 0.5, 1.3)


def _progress(passage: Passage, step: float) -> float:
    (first, last), span = passage.place, passage.span
    return first + (last - first) * (step - span.start) / span.size


def _stages(passage: Passage) -> list[tuple[int, Span]]:
    """Each quarter of the build that it reaches into, from a beat."""
    start, stop = passage.span
    firsts = dict[int, int]()
    for beat in [start, *passage.strong_steps(start, stop)]:
        firsts.setdefault(min(int(4 * _progress(passage, beat) + 1e-6), 3), beat)
    spans = (Span(*pair) for pair in pairwise([*firsts.values(), stop]))
    return list(zip(firsts, spans, strict=True))


def build(brief: Brief, *, rolls: bool) -> Move:
    """It starts thin and soft, and gets busier, higher and louder.

    With no `rolls`, the hats and the kick carry it, and no part goes faster than eighths.
    """
    passage, tones, reach = brief.passage, brief.tones, 0.55 + 0.45 * brief.size
    if passage.lock == "none":
        for stage, span in _stages(passage):
            tones = _at_stage(brief._replace(tones=tones), stage, span, reach, rolls=rolls)
            if rise := min(reach * RISES.get(passage.role, TUNE_RISES)[stage], 1):
                tones = register(brief._replace(tones=tones), span, rise)
    low = 1 - 0.5 * reach * brief.rng.uniform(0.9, 1.1)

    def swelled(tone: Tone) -> Tone:
        gain = low + (1.12 - low) * _progress(passage, tone.step)
        return tone._replace(velocity=round(tone.velocity * gain))

    return list(map(swelled, tones)), "build"


def _at_stage(brief: Brief, stage: int, span: Span, reach: float, *, rolls: bool) -> Tones:
    """With the span as busy as this quarter of a build is."""
    passage, tones = brief.passage, brief.tones
    if passage.role in TUNES or not stage:
        return density(brief, span, reach * DENSITIES[stage])
    steps = passage.free_steps(span, ROLLS[stage if rolls else min(stage, 2)])
    if passage.role == "drums" and rolls:
        return _rolled(passage, tones, span, steps)
    if passage.role == "drums":
        return _driven(passage, tones, span, stage)
    if len(steps) <= len(events_of(inside(tones, span))):
        return tones
    return on_rhythm(passage, tones, span, [(n, 0.8 * span.size / len(steps), 1.0) for n in steps])


def _rolled(passage: Passage, tones: Tones, span: Span, steps: list[int]) -> Tones:
    """The roll lands on the last beat, with a crash."""
    pads, last = pads_of(passage), passage.span.stop - passage.beat
    if (pad := pads.main("snare") or pads.timekeeper or pads.main("kick")) is None:
        return tones
    hits = [pads.hit(pad, step, 0.95) for step in steps]
    tones = pads.with_hits(pads.without(tones, span, [pad]), hits)
    if passage.place[1] < 1 or not span.start <= last < span.stop:
        return tones
    tones = pads.without(tones, Span(last + 1, span.stop), pads.every())
    kick = pads.main("kick")
    kicks = [] if kick is None else [pads.hit(kick, last, 1)]
    return with_a_crash(passage, pads.with_hits(tones, kicks), last)


def _driven(passage: Passage, tones: Tones, span: Span, stage: int) -> Tones:
    pads = pads_of(passage)
    hat, kick = pads.timekeeper or pads.main("hat"), pads.main("kick")
    taken = {tone.step for tone in tones if pads.kinds.get(tone.pitch) in CYMBALS}
    steps = [n for n in passage.free_steps(span, ROLLS[min(stage + 1, 3)]) if n not in taken]
    hits = [pads.hit(hat, step, 0.85) for step in steps if hat is not None]
    if stage == len(ROLLS) - 1 and kick in pads.kit.steady:
        hits += [pads.hit(kick, step, 0.9) for step in passage.free_steps(span, OFFBEAT)]
    return pads.with_hits(tones, hits)


def other_kick(brief: Brief) -> Move:
    """That of one of the idiom's grooves, clear of the clip's own backbeat."""
    passage, pads, band = brief.passage, pads_of(brief.passage), brief.passage.context.band
    grooves = passage.idiom().drums.grooves
    texts = {name: lanes["kick"] for name, lanes in grooves.items() if "kick" in lanes}
    texts = texts and suiting(texts, texts, band.usual_bar)
    if (pad := pads.main("kick")) is None or not texts:
        return brief.tones, ""
    backbone = (tone for tone in passage.notes if tone.origin in pads.kit.backbone)
    snares = {tone.step for tone in backbone if pads.kinds[tone.pitch] == "snare"}
    text, speed = brief.rng.choice(list(texts.values())), speed_of(passage.idiom(), band)
    signs = whole_hits(signs_for(text, band, speed), speed)
    hits = [
        pads.hit(pad, int(n), max(LEVELS[sign], 0.8)) for n, _, sign in signs if n not in snares
    ]
    rest = pads.without(brief.tones, passage.span, pads.all_of("kick"))
    return pads.with_hits(rest, hits), "new kick"


def _thinner(brief: Brief, tones: Tones) -> Tones:
    """Above the middle of the amount's range, what is left is thinned as well."""
    value, left = 1 - 2 * brief.size, brief._replace(tones=tones)
    return density(left, brief.passage.span, value) if value < 0 and tones else tones


def held(brief: Brief) -> Move:
    """One note or chord for each chord of the scene, held to its end or to each bar line."""
    passage, tones = brief.passage, brief.tones
    starts = {span.start for span in chord_spans(passage)}
    if brief.rng.random() >= 0.5:
        starts |= {bar.start for bar in passage.bars}
    for start, stop in pairwise([*sorted(starts), passage.span.stop]):
        own = inside(tones, Span(start, stop))
        if passage.role == "piano":
            own = [tone for tone in own if tone.origin not in passage.tune]
        if own:
            tones = replaced(tones, own, _sustained(passage, own, stop))
    return tones, "held roots" if passage.role == "bass" else "held chords"


def _sustained(passage: Passage, own: Tones, stop: int) -> Tones:
    """The first event or, of a broken chord, its four lowest pitches."""
    event, step = events_of(own)[0], own[0].step
    is_broken = passage.role != "bass" and len(event) < 3
    firsts = {tone.pitch: tone for tone in reversed(own if is_broken else event)}
    new = sorted(tone._replace(step=step, length=stop - step - 0.1) for tone in firsts.values())
    return new[:4] if is_broken else new


def openings(brief: Brief) -> Move:
    """Only the first notes of every bar, or of every second one."""
    passage, size = brief.passage, brief.rng.choice((1, 2))
    tones, share = brief.tones, 0.75 - 0.5 * brief.size
    for first in range(0, len(passage.bars), size):
        start, stop = passage.bars[first].start, passage.bars[first:][:size][-1].stop
        events = events_of(inside(tones, Span(start, stop)))
        if len(events) > (count := max(round(share * len(events)), 1)):
            tones = outside(tones, Span(int(events[count][0].step), stop))
    return tones, "opening figures only"


def outline(brief: Brief) -> Move:
    return density(brief, brief.passage.span, -min(0.3 + 1.4 * brief.size, 1.5)), "outline only"


def without_a_drum(brief: Brief) -> Move:
    pads = pads_of(brief.passage)
    kinds: dict[str, tuple[Kind, ...]] = {"kick": ("kick",), "snare": ("snare",), "hats": CYMBALS}
    name = brief.rng.choice([name for name, own in kinds.items() if pads.all_of(*own)] or ["kick"])
    gone = [*pads.all_of(*kinds[name]), *pads.all_of("tom", "cymbal")]
    tones = pads.without(brief.tones, brief.passage.span, gone)
    if len(tones) > 0.8 * len(brief.tones):
        tones = density(brief._replace(tones=tones), brief.passage.span, -0.5)
    return _thinner(brief, tones), f"no {name}"


GESTURES = (
    Gesture("build", partial(build, rolls=True), EVERY_ROLE, ("build",), keeps=("rhythm", "pitch")),
    Gesture("swell", partial(build, rolls=False), EVERY_ROLE, ()),
    Gesture("groove", other_kick, ("drums",), ()),
    Gesture("hold", held, ("bass", "chords", "piano"), ("breakdown",)),
    Gesture("mute", without_a_drum, ("drums",), ("breakdown",)),
    Gesture("openings", openings, ("melody", "bass", "chords"), ("breakdown",)),
    Gesture("outline", outline, EVERY_ROLE, ("breakdown",)),
)
