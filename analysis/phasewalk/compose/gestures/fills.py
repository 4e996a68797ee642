"""The ends of a drummer's phrases: fills, rolls and breaks."""

from functools import lru_cache
from itertools import chain

import numpy as np

from phasewalk.compose.drafts import endings_for
from phasewalk.compose.gesture import Brief, Gesture, Move
from phasewalk.compose.gestures.contours import rhythm_flow
from phasewalk.compose.hits import CYMBALS, LEVELS, Pads, pads_of
from phasewalk.compose.passage import Passage
from phasewalk.compose.spans import closings
from phasewalk.compose.tones import Span, Tones, inside
from phasewalk.features.kit import is_programmed
from phasewalk.features.steps import OFFBEAT, ON_BEAT
from phasewalk.idioms import DRUMS, Idiom
from phasewalk.idioms.figures import hits_in, tail_of
from phasewalk.music.table import Floats, Ints

#: How high each drum lies in a fill.
HEIGHTS = {"low_tom": 0, "mid_tom": 1, "high_tom": 2}
SNARE_HEIGHT = 3
#: From this tempo a long fill is in eighths, and hats do not fill the beat.
FAST = 150


def _toms(pads: Pads) -> list[int]:
    """From the lowest. An electronic loop that has none gets none."""
    toms, fills = sorted(pads.all_of("tom")), pads.passage.idiom().drums.fills
    is_usual = any(drum in HEIGHTS for lanes in fills.values() for drum in lanes)
    # A guess of the feel can be wrong, and a clap or a kick on every beat seldom is.
    is_usual &= not is_programmed(pads.kit)
    return toms if is_usual or any(pads.counts[pad] for pad in toms) or pads.passage.pads else []


def _pad_for(pads: Pads, drum: str) -> int | None:
    pad, kind = DRUMS[drum]
    if kind == "tom" and (toms := _toms(pads)):
        return toms[HEIGHTS[drum] * (len(toms) - 1) // 2]
    if pads.counts[pad] and pad in pads.all_of(kind):
        return pad
    return pads.main("snare" if kind in ("tom", "percussion") else kind)


def with_a_fill(passage: Passage, tones: Tones, span: Span, hits: Tones) -> Tones:
    """The hands leave the cymbals, and the clip's own fill gives way."""
    pads, start = pads_of(passage), int(min((hit.step for hit in hits), default=span.stop))
    hands = pads.all_of("snare", "tom", "cymbal")
    is_long = span.stop - start > passage.beat or any(pads.kinds[h.pitch] == "tom" for h in hits)
    gone = [*(hit.pitch for hit in hits if pads.kinds[hit.pitch] != "kick"), *hands]
    gone += pads.all_of(*CYMBALS) if is_long else []
    # The backbeat stays where the fill has a snare of its own.
    snares = {hit.step for hit in hits if pads.kinds[hit.pitch] == "snare"}
    kept = [tone for tone in inside(tones, span) if tone in passage.anchors and tone.step in snares]
    return pads.with_hits([*{*pads.without(tones, Span(start, span.stop), gone), *kept}], hits)


def with_a_crash(passage: Passage, tones: Tones, step: int) -> Tones:
    """In place of the hat, if the kit has one and nothing is missed."""
    pads = pads_of(passage)
    if (pad := pads.main("cymbal")) is None or passage.lock != "none" or not passage.open[step]:
        return tones
    if any(pads.kinds.get(tone.pitch) == "cymbal" for tone in tones if tone.step == step):
        return tones
    rest = pads.without(tones, Span(step, step + 1), pads.all_of("hat", "ride"))
    return pads.with_hits(rest, [pads.hit(pad, step, 0.95)])


def _idiom_fill(brief: Brief, stop: int, most: int) -> tuple[Tones, str]:
    passage, pads, fills = brief.passage, pads_of(brief.passage), brief.passage.idiom().drums.fills
    firsts = {name: next(iter(lanes.values())) for name, lanes in fills.items()}
    name, lanes = brief.rng.choice(list(endings_for(fills, firsts, passage.context.band).items()))
    hits, has_rolls = [], any(tone.step % 1 for tone in passage.notes)
    for drum, text in lanes.items():
        signs, pad = tail_of(text, passage.context.band.usual_bar)[-most:], _pad_for(pads, drum)
        if pad is None or pad in pads.kit.steady:
            continue
        for step, _, sign in hits_in(signs):
            steps = (step, step + 0.5) if sign == "r" and has_rolls else (step,)
            hits += [pads.hit(pad, stop - len(signs) + n, LEVELS[sign]) for n in steps]
    return inside(hits, passage.span), name


def with_a_pickup(brief: Brief, tones: Tones, stop: int) -> Tones:
    """The last beat of one of the idiom's fills."""
    hits, _ = _idiom_fill(brief, stop, brief.passage.beat)
    return with_a_fill(brief.passage, tones, Span(stop - brief.passage.beat, stop), hits)


def landed(brief: Brief, tones: Tones) -> Tones:
    """An idiom with crashes may open the loop with one."""
    passage = brief.passage
    is_due = passage.idiom().drums.crash and brief.rng.random() < 0.6 and len(passage.bars) > 2
    is_loop = passage.place == (0, 1) and len(passage.bars) == len(passage.clip.grid.bars)
    return with_a_crash(passage, tones, passage.span.start) if is_due and is_loop else tones


def idiom_fill(brief: Brief) -> Move:
    tones, name = brief.tones, ""
    for span in closings(brief):
        hits, name = _idiom_fill(brief, span.stop, span.size)
        tones = with_a_fill(brief.passage, tones, span, hits)
    return landed(brief, tones), name


@lru_cache(maxsize=16)
def _habits(idiom: Idiom) -> tuple[list[list[int]], list[list[int]]]:
    """For each of its fills, the gaps between the hits and the heights of their drums."""
    gaps, heights = [], []
    for lanes in idiom.drums.fills.values():
        hits = sorted(
            (int(step) - len(text.replace(" ", "")), HEIGHTS.get(drum, SNARE_HEIGHT))
            for drum, text in lanes.items()
            for step, _, _ in hits_in(text.replace(" ", ""))
        )
        gaps.append(np.diff([*sorted({step for step, _ in hits}), 0]).tolist())
        heights.append([height for _, height in hits])
    return gaps, heights


def down_the_drums(pads: Pads, steps: list[int], falls: Floats | Ints) -> Tones:
    """From the snare to the lowest tom as `falls` rises, and louder all the way."""
    toms, strength = _toms(pads), pads.passage.strength
    drums = [pad for pad in (pads.main("snare"), *toms[::-1]) if pad is not None]
    drums = drums or [pad for pad in (pads.timekeeper, pads.main("kick")) if pad is not None][:1]
    if not (drums and steps):
        return []
    rungs = np.rint((falls - falls[0]) / max(np.ptp(falls), 1) * (len(drums) - 1)).astype(np.int64)
    levels = np.linspace(0.72 if toms else 0.5, 1, len(steps)).tolist()
    return [
        pads.hit(drums[rung], step, min(level + 0.15 * (strength[step] >= ON_BEAT), 1))
        for step, rung, level in zip(steps, rungs.tolist(), levels, strict=True)
    ]


def walked_fill(brief: Brief) -> Move:
    """Two flows, through the idiom's fills and the groove, give its rhythm and its drums."""
    passage, pads, tones = brief.passage, pads_of(brief.passage), brief.tones
    luck, flow = np.random.default_rng(brief.rng.getrandbits(32)), rhythm_flow(passage)
    toms, (gaps, heights) = _toms(pads), _habits(passage.idiom())
    groove = {t.step for t in passage.notes if pads.kinds[t.pitch] in ("kick", "snare", "tom")}
    models = np.array([*chain(*gaps), *np.diff(sorted(groove)[-6:]).clip(1, 3)])
    spans = closings(brief)
    if not toms and passage.method.name != "fill":
        # One drum soon wears thin.
        spans = [Span(max(start, stop - 2 * passage.beat), stop) for start, stop in spans]
    for span in spans:
        cell = flow([models], np.array([[2, 1]]), 4, luck, centre=models.mean())[0]
        steps = _repeated(brief, cell, span)
        path = flow(list(map(np.array, heights)), np.array([[3, 3]]), len(steps), luck)[0]
        falls = np.linspace(0, SNARE_HEIGHT + 0.4, len(steps)) - np.minimum.accumulate(path)
        tones = with_a_fill(passage, tones, span, down_the_drums(pads, steps, falls))
    return landed(brief, tones), "tom fill" if toms else "snare fill"


def _repeated(brief: Brief, gaps: Floats, span: Span) -> list[int]:
    """The steps of a fill that repeats one cell of a beat or two, as a drummer does."""
    passage = brief.passage
    beats = 2 if span.size >= 4 * passage.beat and brief.rng.random() < 0.5 else 1
    places = {0, *np.rint(np.tile(gaps, 2)).clip(1, 3).cumsum().tolist()}

    def is_struck(step: int) -> bool:
        if passage.context.band.tempo >= FAST and step < span.stop - passage.beat:
            return passage.strength[step] >= OFFBEAT
        return (step - span.start) % (beats * passage.beat) in places

    return [step for step in passage.free_steps(span) if is_struck(step)]


def roll(brief: Brief) -> Move:
    """Eighths and then sixteenths, which get louder."""
    passage, pads, tones = brief.passage, pads_of(brief.passage), brief.tones
    if (snare := pads.main("snare")) is None:
        return landed(brief, tones), "snare build"
    for start, stop in map(passage.with_two_beats, closings(brief)):
        middle = stop - max((stop - start) // 2 // passage.beat, 1) * passage.beat
        steps = passage.free_steps(Span(start, middle), OFFBEAT)
        steps += passage.free_steps(Span(middle, stop))
        levels = np.linspace(0.55, 1, len(steps)).tolist()
        hits = [pads.hit(snare, step, level) for step, level in zip(steps, levels, strict=True)]
        tones = with_a_fill(passage, tones, Span(start, stop), hits)
    return landed(brief, tones), "snare build"


def drop_out(brief: Brief) -> Move:
    """All but the kick and the backbeat stop, and a pickup or a crash brings them back."""
    passage, pads, tones = brief.passage, pads_of(brief.passage), brief.tones
    if not (spans := closings(brief)):
        return landed(brief, tones), "drops out"
    start, stop = spans[-1]
    if len(passage.bars) > 2 and brief.size > 0.2:
        start = min(start, passage.bar_at(stop - 1).start)
    kept = [tone for tone in inside(tones, Span(start, stop)) if tone in passage.anchors]
    others = pads.all_of(*CYMBALS, "percussion", "snare", "tom", "cymbal")
    tones = [*{*pads.without(tones, Span(start, stop), others), *kept}]
    if brief.rng.random() < 0.6:
        tones = with_a_pickup(brief, tones, stop)
    return landed(brief, tones), "drops out"


GESTURES = (
    Gesture("fill", idiom_fill, ("drums",), ("auto", "fill"), True),
    Gesture("flow-fill", walked_fill, ("drums",), ("walk", "fill"), True),
    Gesture("roll", roll, ("drums",), ("auto", "fill"), True),
    Gesture("break", drop_out, ("drums",), ("auto", "fill"), True),
)
