"""Drums: a groove, a top and perhaps an extra layer, with a kick that may follow the band."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice, pairwise
from random import Random

import numpy as np

from phasewalk.compose.context import Context
from phasewalk.compose.drafts import (
    Draft,
    draft_of,
    endings_for,
    in_turn,
    signs_for,
    speed_of,
    strongest,
    syncopations,
)
from phasewalk.features.steps import ON_BEAT
from phasewalk.idioms import DRUMS, Idiom
from phasewalk.idioms.figures import hits_in, suiting, tail_of
from phasewalk.music.table import Mask

#: For each drum, its signs in each bar.
Lanes = dict[str, list[str]]
VELOCITIES = {"X": 116, "x": 94, "o": 54, "r": 74, "t": 78}
#: Two hits in a step, and three in two steps.
ROLLS = {"r": (0, 1 / 2), "t": (0, 2 / 3, 4 / 3)}
#: The cymbals and percussion lie under the kick and snare.
QUIETER = 0.86
TIMEKEEPERS = ("hat", "open", "ride", "pedal")
BACKBEAT = ("snare", "clap", "rim")
#: A band under this mean velocity gets no crash and no extra layer.
SOFT_BAND = 80
#: Ways to follow the band: the most kicks in a bar.
WITH_THE_BAND = {"spare kick": 3, "busy kick": 5}
#: By a step's strength, what is added to the band's accent there in choosing kicks.
KICK_PLACES = np.array([-0.15, 0.0, 0.0, 0.35, 1.0])


def write_drums(context: Context, idiom: Idiom, count: int, rng: Random) -> list[Draft]:
    return list(islice(_drafts(context, idiom, rng), count))


def _firsts(beats: Mapping[str, dict[str, str]]) -> dict[str, str]:
    return {name: next(iter(lanes.values())) for name, lanes in beats.items()}


def _drafts(context: Context, idiom: Idiom, rng: Random) -> Iterator[Draft]:
    band, drums, speed = context.band, idiom.drums, speed_of(idiom, context.band)
    grooves, tops, extras = (
        suiting(beats, _firsts(beats), band.usual_bar) if beats else {}
        for beats in (drums.grooves, drums.tops, drums.extras)
    )
    fills = endings_for(drums.fills, _firsts(drums.fills), band)
    follows, known = bool(drums.follows and (band.bass or band.chords)), dict[object, Mask]()
    is_loud = band.loudness >= SOFT_BAND
    each = (in_turn(list(table), rng) for table in (grooves, tops, fills))
    for groove, top, fill, way in zip(*each, in_turn([*WITH_THE_BAND, ""], rng), strict=False):
        extra = rng.choice(list(extras)) if extras and is_loud and rng.random() < 0.25 else ""
        written = extras.get(extra, {}) | tops[top] | grooves[groove]
        lanes = {drum: signs_for(text, band, speed) for drum, text in written.items()}
        gesture, own = "idiom", _struck(lanes, ("kick",), context, speed)
        # A kick on every beat is the groove itself.
        if follows and not own[context.steps.strength >= ON_BEAT].all():
            backbeat = _struck(lanes, BACKBEAT, context, speed) & (
                context.steps.strength >= ON_BEAT
            )
            key = way, backbeat.tobytes(), b"" if way else own.tobytes()
            if key not in known:
                known[key] = _kicks(context, own, backbeat, WITH_THE_BAND.get(way, 0))
            if band.per_bar(known[key]) >= 1.5:
                lanes["kick"], gesture = _as_lane(known[key], context, speed), way or "locked"
        for number in band.phrase_ends:
            is_last = number == band.phrase_ends[-1] or number % 8 == 7
            is_whole = is_last and len(band.bars) > 2
            _fill(lanes, fills[fill], context, number, speed, is_whole=is_whole)
        if drums.crash and is_loud and len(band.bars) > 2 and rng.random() < 0.6:
            _crash(lanes)
        kick = f"{gesture} with the band" if gesture in WITH_THE_BAND else ""
        yield draft_of(
            list(_notes(lanes, context, speed)),
            gesture,
            groove,
            kick,
            top,
            extra,
            fill * bool(band.phrase_ends),
        )


def _struck(lanes: Lanes, drums: Sequence[str], context: Context, speed: int) -> Mask:
    """The steps on which any of these drums plays more than a ghost note."""
    struck = np.zeros(len(context.steps), bool)
    for drum in lanes.keys() & drums:
        struck |= [sign in "Xx" for sign in "".join(lanes[drum])[::speed]]
    return struck


def _kicks(context: Context, own: Mask, backbeat: Mask, most: int) -> Mask:
    """The band's strongest steps. With no `most`, the groove's own as far as the band agrees."""
    band, strength = context.band, context.steps.strength
    leader = (band.bass or band.chords).onsets
    # Bars that are two apart are heard together, so that the pattern comes round.
    accents = (2 * band.accents + np.roll(band.accents, 2 * band.usual_bar.steps)) / 3
    if most:
        weights = (accents + KICK_PLACES[strength]) * (leader | (context.steps.place == 0))
        kicks = strongest(weights * ~backbeat, band, most, 0.6)
    else:
        kicks = syncopations(band, 1.0) & leader & ~backbeat
        is_free = ~(np.roll(kicks, 1) | np.roll(kicks, -1) | np.roll(kicks, 2) & ~leader)
        is_pulse = band.per_bar(leader) <= 1.5
        kicks |= own & (leader | is_free & (is_pulse | (strength >= ON_BEAT)))
    for move, beat in context.pushes.items():
        kicks[move] |= not backbeat[move]
        kicks[beat % len(kicks)] &= beat == len(kicks) or leader[beat]
    return kicks


def _as_lane(kicks: Mask, context: Context, speed: int) -> list[str]:
    loud = np.where(context.steps.strength >= ON_BEAT, "X", "x")
    signs = "".join(sign + "." * (speed - 1) for sign in np.where(kicks, loud, ".").tolist())
    return [signs[a * speed : b * speed] for a, b in pairwise(context.steps.firsts.tolist())]


def _put(lanes: Lanes, drum: str, number: int, place: int, signs: str) -> None:
    like = next(iter(lanes.values()))
    bars = lanes.setdefault(drum, ["." * len(bar) for bar in like])
    bars[number] = bars[number][:place] + signs + bars[number][place + len(signs) :]


def _fill(
    lanes: Lanes, fill: dict[str, str], context: Context, number: int, speed: int, *, is_whole: bool
) -> None:
    """Inside a longer part, only its last beat. For the toms, the hands leave the cymbals."""
    bar = context.band.bars[number]
    size, most = bar.steps * speed, bar.steps * speed // 2 if is_whole else bar.cell
    tails = {drum: tail_of(text, bar)[-most:] for drum, text in fill.items()}
    length = max(map(len, tails.values()))
    if any(DRUMS[drum][1] == "tom" for drum in fill):
        tails = dict.fromkeys(lanes.keys() & {*TIMEKEEPERS, *BACKBEAT}, "." * length) | tails
    for drum, tail in tails.items():
        # The backbeat stays, if the fill starts around it.
        was = lanes[drum][number][-len(tail)] if drum in lanes else "."
        first = was if was == "X" and drum in BACKBEAT else tail[0]
        _put(lanes, drum, number, size - len(tail), first + tail[1:])


def _crash(lanes: Lanes) -> None:
    for number in range(0, len(next(iter(lanes.values()))), 8):
        for drum in lanes.keys() & TIMEKEEPERS:
            _put(lanes, drum, number, 0, ".")
        _put(lanes, "crash", number, 0, "X")


def _notes(lanes: Lanes, context: Context, speed: int) -> Iterator[tuple[float, int, float, int]]:
    stops, opened = context.band.stops.tolist(), "".join(lanes.get("open", ()))
    for drum, bars in lanes.items():
        signs = "".join(bars)
        if opened and DRUMS[drum][1] == "hat":
            # A closed hat would choke the open one.
            signs = "".join(a if b in ".-" else "." for a, b in zip(signs, opened, strict=True))
        hits = _lane(drum, signs, speed)
        yield from (hit for hit in hits if not stops[int(hit[0])]) if any(stops) else hits


@lru_cache(maxsize=64)
def _lane(drum: str, signs: str, speed: int) -> list[tuple[float, int, float, int]]:
    pad, kind = DRUMS[drum]
    gain = 1 if kind in ("kick", "snare", "tom") else QUIETER
    return [
        (step + part / speed, pad, 0.5 / speed, round(gain * VELOCITIES[sign]) + 6 * n)
        for step, _, sign in hits_in(signs, speed)
        for n, part in enumerate(ROLLS.get(sign, (0,)))
        if step * speed + part < len(signs)
    ]
