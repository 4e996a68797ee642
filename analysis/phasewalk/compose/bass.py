"""Bass lines: a figure of the idiom, or the rhythm of the kick or the chords, on the roots."""

from collections.abc import Iterator
from itertools import islice
from random import Random

import numpy as np

from phasewalk.compose.context import Context
from phasewalk.compose.drafts import (
    Draft,
    endings_for,
    for_the_band,
    hits_on,
    in_turn,
    on_the_changes,
    signs_for,
    speed_of,
    whole_hits,
    with_ending,
)
from phasewalk.compose.fit import Shape, fit
from phasewalk.idioms import Idiom
from phasewalk.idioms.figures import Hit
from phasewalk.music.table import Floats, Ints, Mask

#: Each sign's degree and octave above the root.
DEGREES = {
    "R": (1, 0),
    "W": (2, 0),
    "T": (3, 0),
    "Q": (4, 0),
    "F": (5, 0),
    "X": (6, 0),
    "S": (7, 0),
    "O": (1, 12),
    "L": (5, -12),
    "D": (7, -12),
}
LOUD, SOFT = 104, 80
#: A root is not moved. Any other note gives way to a neighbour that saves this, for each semitone.
ROOT_PULL, PULL = 50.0, 0.12
#: The band's rhythm is followed if it has this many hits in a bar.
FEWEST_HITS, MOST_HITS = 1.5, 6.5


def write_bass(context: Context, idiom: Idiom, count: int, rng: Random) -> list[Draft]:
    plans = list(islice(_plans(context, idiom, rng), count))
    roots = _roots(context, idiom.bass.lowest + round(12 * context.register))
    laid = [on_the_changes(hits, context, "R") for hits, _, _ in plans]
    pitches = fit([_shape(hits, context, roots) for hits in laid], context)
    drafts = []
    for hits, line, (_, gesture, idea) in zip(laid, pitches, plans, strict=True):
        notes = np.array(
            [(h.step, 0, h.length, LOUD if h.sign.isupper() else SOFT) for h in hits], float
        )
        notes[:, 1] = line
        drafts.append(Draft(notes, gesture, idea))
    return drafts


def _plans(
    context: Context, idiom: Idiom, rng: Random
) -> Iterator[tuple[list[Hit], str, tuple[str, ...]]]:
    band, speed = context.band, speed_of(idiom, context.band)
    figures = for_the_band(idiom.bass.figures, band)
    endings = endings_for(idiom.bass.endings, idiom.bass.endings, band)
    rhythms: dict[str, Mask] = {"kick": band.kicks, "chords": band.chords.onsets}
    followed: list[str] = [
        part
        for part in idiom.bass.follows
        if FEWEST_HITS <= rhythms[part].sum() / len(band.bars) <= MOST_HITS
    ]
    # The kick can be followed in several ways, and is what a bassist listens to first.
    sources = [*figures, *followed, *(["kick"] * 2 if "kick" in followed else [])]
    for source in in_turn(sources, rng):
        ending = rng.choice([*endings, ""])
        idea: tuple[str, ...]
        if source in followed:
            way = rng.choice(("roots", "octaves", "fifths"))
            bars = _following(hits_on(rhythms[source], "R", idiom.bass.sustain), context, way)
            gesture, idea, own_speed = (
                source,
                (f"with the {source}", "" if way == "roots" else way),
                1,
            )
        else:
            bars, other = signs_for(figures[source], band, speed), rng.choice(list(figures))
            gesture, idea, own_speed = "idiom", (source, ""), speed
            if other != source and rng.random() < 0.25:
                bars[1::2], idea = (
                    signs_for(figures[other], band, speed)[1::2],
                    (source, f"answered by {other}"),
                )
        if ending and own_speed == 1:
            bars = with_ending(bars, endings[ending], band, band.phrase_ends)
            idea += (ending,)
        if hits := whole_hits(bars, own_speed):
            yield hits, gesture, tuple(filter(None, idea))
        else:
            yield [Hit(0, len(context.steps), "R")], gesture, ("held roots",)


def _following(hits: list[Hit], context: Context, way: str) -> list[str]:
    """As each bar's signs. Its last hit leaves the root, and a long gap gets a note to lead on."""
    steps, signs = context.steps, ["."] * len(context.steps)
    for step, length, sign in hits:
        signs[int(step) : int(step + length)] = sign + "-" * (int(length) - 1)
    bars = []
    for number, (size, cell) in enumerate(context.band.bars):
        own = signs[steps.firsts[number] : steps.firsts[number + 1]]
        struck = [n for n, sign in enumerate(own) if sign == "R"]
        eighth = 1 if cell == 3 else 2
        if len(struck) > 1 and struck[-1] >= size - eighth:
            own[struck.pop()] = "A"
        elif way != "roots" and size - max(struck, default=0) > cell + 1 and number % 2:
            own[size - eighth :] = "A-"[:eighth]
        if way != "roots" and len(struck) > 1 and 2 * struck[-1] >= size:
            own[struck[-1]] = "O" if way == "octaves" else "F"
        bars.append("".join(own))
    return bars


def _roots(context: Context, lowest: int) -> Ints:
    """Each chord's bass note, in the octave from near `lowest` that makes the smallest leaps."""
    basses = context.changes.basses
    floors = max(lowest, 12) + np.arange(6)[:, None]
    lines = floors + (basses - floors) % 12
    leaps = np.abs(lines - np.roll(lines, 1, axis=1)).mean(axis=1)
    return np.asarray(lines[(leaps + 0.35 * lines.mean(axis=1)).argmin()])


def _shape(hits: list[Hit], context: Context, basses: Ints) -> Shape:
    starts = np.array([int(hit.step) for hit in hits])
    lengths = np.array([hit.length for hit in hits])
    costs = context.costs_of(starts, starts + np.ceil(lengths).astype(np.int64))
    changes, lines = context.changes, context.steps.place
    chords, low = changes.at[starts].tolist(), basses.tolist()
    voiced = context.band.chords.lowest
    ceiling = max(min(int(np.percentile(voiced, 20)), 55), min(low) + 14)
    wanted, pulls = list[int](), list[float]()
    for n, (hit, chord) in enumerate(zip(hits, chords, strict=True)):
        bass, target = low[chord], low[chords[(n + 1) % len(hits)]]
        opens = n == 0 or low[chords[n - 1]] != bass or lines[starts[n]] == 0
        sign = "R" if opens else hit.sign.upper()
        if sign == "A" and target != bass:
            pitch = _approach(wanted[-1], target, costs[n] * min(hit.length, 3))
        else:
            degree, octave = DEGREES["F" if sign == "A" else sign]
            # Over an inversion, the other notes are still those of the chord.
            root = bass if degree == 1 else bass - (bass - int(changes.roots[chord])) % 12
            pitch = root + context.degree(chord, degree) + octave
            pitch += 12 * (pitch < min(*low, 28)) - 12 * (pitch > ceiling and degree > 1)
            pitch = bass if pitch > ceiling + 2 else pitch
        wanted.append(pitch)
        pulls.append(ROOT_PULL if sign in "RO" else PULL + 0.2 * (sign == "A"))
    return Shape(np.array(wanted), np.array(pulls), costs * np.minimum(lengths / 2, 1.5)[:, None])


def _approach(last: int, target: int, costs: Floats) -> int:
    """A step from the next root, on the side that the line comes from, or else its fifth."""
    side = 1 if last > target else -1
    choices = {
        side: 0.0,
        2 * side: 0.0,
        -side: 0.5,
        -2 * side: 0.5,
        7: 1.2,
        -5: 1.2,
        3 * side: 1.2,
        4 * side: 1.2,
    }
    return min(
        (target + step for step in choices if target + step >= 26),
        key=lambda pitch: (
            choices[pitch - target]
            + costs[pitch % 12]
            + 0.6 * (pitch == last)
            + 2 * (abs(pitch - last) in (6, 10, 11) or abs(pitch - last) > 12)
        ),
        default=target + 7,
    )
