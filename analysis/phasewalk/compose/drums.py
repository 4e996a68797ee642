"""Drums: a groove, a top and perhaps an extra layer, with a kick that may follow the bass."""

from collections.abc import Iterator, Mapping
from itertools import islice
from random import Random

import numpy as np

from phasewalk.compose.context import Context
from phasewalk.compose.drafts import Draft, draft_of, endings_for, in_turn, signs_for, speed_of
from phasewalk.idioms import DRUMS, Idiom
from phasewalk.idioms.figures import hits_in, suiting, tail_of

#: For each drum, its signs in each bar.
Lanes = dict[str, list[str]]
VELOCITIES = {"X": 116, "x": 94, "o": 54, "r": 74, "t": 78}
#: The cymbals and percussion lie under the kick and snare.
QUIETER = 0.86
TIMEKEEPERS = ("hat", "open", "ride", "pedal")
BACKBEAT = ("snare", "clap", "rim")
#: A bass with more notes in a bar than this is a pulse, and has no rhythm to follow.
MOST_KICKS = 6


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
    follows = bool(drums.follows and band.bass)
    each = (in_turn(list(table), rng) for table in (grooves, tops, fills))
    for groove, top, fill in zip(*each, strict=False):
        extra = rng.choice(list(extras)) if extras and rng.random() < 0.4 else ""
        written = extras.get(extra, {}) | tops[top] | grooves[groove]
        lanes = {drum: signs_for(text, band, speed) for drum, text in written.items()}
        gesture = "idiom"
        if (
            follows
            and rng.random() < 0.7
            and (kicks := _kicks_with_the_bass(context, lanes, speed))
        ):
            lanes["kick"], gesture = kicks, "bass"
        elif drums.follows:
            _push(lanes, context, speed)
        for number in band.phrase_ends:
            is_last = number == band.phrase_ends[-1] or number % 8 == 7
            _fill(
                lanes, fills[fill], context, number, speed, is_whole=is_last and len(band.bars) > 1
            )
        if drums.crash and len(band.bars) > 2 and rng.random() < 0.6:
            _crash(lanes)
        named = groove if gesture == "idiom" else "kick with the bass"
        yield draft_of(list(_notes(lanes, context, speed)), gesture, named, top, extra, fill)


def _kicks_with_the_bass(context: Context, lanes: Lanes, speed: int) -> list[str] | None:
    """The groove's own kick stays in a bar where the bass has too few notes or too many."""
    band, firsts, bars, followed = context.band, context.steps.firsts, [], 0
    pushed_over = set(context.pushes.values())
    for number, own in enumerate(lanes.get("kick", ())):
        first, cell = int(firsts[number]), band.bars[number].cell
        onsets = np.flatnonzero(band.bass.onsets[first : firsts[number + 1]]).tolist()
        backbeat = {
            n
            for drum in lanes.keys() & BACKBEAT
            for n, sign in enumerate(lanes[drum][number][::speed])
            if sign in "Xx" and n % cell == 0
        }
        places = [n for n in onsets if n not in backbeat]
        places = [n for n in places if n % 2 == 0 or cell == 3 or not {n - 1, n + 1} & {*places}]
        if not 1 < len(places) <= MOST_KICKS - (len(onsets) >= len(own) / speed / 2):
            bars.append(own)
            continue
        places += [] if first in pushed_over or band.bass.sounds[first] else [0]
        signs = ["."] * len(own)
        for n in places:
            signs[n * speed] = "x" if n % cell else "X"
        bars.append("".join(signs))
        followed += 1
    return bars if 2 * followed >= len(bars) > 0 else None


def _put(lanes: Lanes, drum: str, number: int, place: int, signs: str) -> None:
    like = next(iter(lanes.values()))
    bars = lanes.setdefault(drum, ["." * len(bar) for bar in like])
    bars[number] = bars[number][:place] + signs + bars[number][place + len(signs) :]


def _push(lanes: Lanes, context: Context, speed: int) -> None:
    """The kick goes with a chord that comes early, and leaves out the beat after it."""
    steps = context.steps
    for move, beat in context.pushes.items():
        _put(lanes, "kick", int(steps.bar[move]), int(steps.place[move]) * speed, "X")
        if beat < len(steps) and not context.band.bass.onsets[beat]:
            _put(lanes, "kick", int(steps.bar[beat]), int(steps.place[beat]) * speed, ".")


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
        _put(lanes, drum, number, size - len(tail), tail)


def _crash(lanes: Lanes) -> None:
    for number in range(0, len(next(iter(lanes.values()))), 8):
        for drum in lanes.keys() & TIMEKEEPERS:
            _put(lanes, drum, number, 0, ".")
        _put(lanes, "crash", number, 0, "X")


def _notes(lanes: Lanes, context: Context, speed: int) -> Iterator[tuple[float, int, float, int]]:
    stops, opened = context.band.stops.tolist(), "".join(lanes.get("open", ()))
    for drum, bars in lanes.items():
        pad, kind = DRUMS[drum]
        gain = 1 if kind in ("kick", "snare", "tom") else QUIETER
        for step, _, sign in hits_in("".join(bars), speed):
            # A closed hat would choke the open one.
            is_choking = kind == "hat" and opened[int(step * speed) :][:1] not in ".-"
            if is_choking or stops[int(step)]:
                continue
            parts = {"r": (0, 1 / 2), "t": (0, 2 / 3, 4 / 3)}.get(sign, (0,))
            for n, part in enumerate(parts):
                if step + part / speed < len(stops):
                    yield (
                        step + part / speed,
                        pad,
                        0.5 / speed,
                        round(gain * VELOCITIES[sign]) + 6 * n,
                    )
