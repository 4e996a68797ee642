"""Guessing a band's feel, by how like each idiom's own figures it plays."""

import math
from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from phasewalk.compose.context import Band
from phasewalk.compose.drafts import speed_of
from phasewalk.compose.weights import fitted
from phasewalk.features.steps import OFFBEAT, WEAK
from phasewalk.idioms import DRUMS, Idiom, Idioms
from phasewalk.idioms.figures import Bar, bar_of, hits_in, read_figure
from phasewalk.music.table import BEAT, Floats, Mask
from phasewalk.prediction.readout import softmax

LANES = {"kick": (36,), "snare": (38,), "hat": (42, 46, 51)}
RHYTHMS = (*LANES, "bass", "chords", "melody")
SIGNS = (
    *RHYTHMS,
    "tempo",
    "far tempo",
    "metre",
    "swing",
    "bass length",
    "chord length",
    "colour",
    "cymbals",
)


def feel_chances(band: Band, idioms: Idioms) -> dict[str, float]:
    """From the likeliest. An idiom that the weights do not know is judged by its likeness alone."""
    weights, facts = fitted()["feel"], facts_of(band)
    scores = likeness(band, idioms) @ np.array([weights[sign] for sign in SIGNS])
    scores += [sum(weights.get(f"{name}: {k}", 0) * v for k, v in facts.items()) for name in idioms]
    chances = softmax(scores).tolist()
    return dict(sorted(zip(idioms, chances, strict=True), key=lambda pair: -pair[1]))


def facts_of(band: Band) -> dict[str, float]:
    """For which each of Phasewalk's own feels has weights. A part that is missing gives 0."""
    strength, bars = band.steps.strength, len(band.bars)
    facts = {"bias": 1, "floor": band.has_floor, "no drums": not band.drums}
    found = {name: float(fact) for name, fact in facts.items()}
    classes = np.any([roll.classes for roll in band.pitched], axis=0)
    tonic = int(
        band.bass.classes.sum(axis=0).argmax() if band.bass else classes.sum(axis=0).argmax()
    )
    minor, major = (int(classes[:, (tonic + third) % 12].sum()) for third in (3, 4))
    found["minor"] = (minor - major) / (minor + major + 1)
    for name, roll in zip(("bass", "chords", "melody"), band.pitched, strict=True):
        places, count = strength[roll.onsets], max(roll.count, 1)
        later = np.roll(roll.onsets, band.usual_bar.steps)
        own = {
            "density": np.log(count / bars / 4),
            "sound": 2 * roll.sounds.mean() - 1.5,
            "offbeats": 3 * np.count_nonzero(places == OFFBEAT) / count - 1,
            "sixteenths": 4 * np.count_nonzero(places == WEAK) / count - 0.5,
            "dotted": 4 * np.count_nonzero(band.steps.place[roll.onsets] % 8 == 3) / count,
            "repeats": 2 * np.count_nonzero(roll.onsets & later) / count - 1.5,
            "classes": (np.count_nonzero(roll.classes.sum(axis=0)) - 6) / 3,
            "height": (roll.level(0.5) - {"bass": 36, "chords": 55, "melody": 72}[name]) / 8,
        }
        found |= {f"{name} {fact}": float(value) * bool(roll) for fact, value in own.items()}
    return found


def likeness(band: Band, idioms: Idioms) -> Floats:
    """Shape (idioms, signs). A sign is 0 for every idiom if the band lacks its part."""
    bar, steps = band.usual_bar, band.steps

    def profile(onsets: Mask) -> Floats:
        return np.bincount(steps.place[onsets] % bar.steps, minlength=bar.steps) / len(band.bars)

    played = [
        profile(band.drums.struck[:, pads].sum(axis=1) > 0) for pads in map(list, LANES.values())
    ]
    played += [profile(roll.onsets) for roll in band.pitched]
    lengths = [
        np.log(roll.sounds.sum() / roll.onsets.sum()) if roll else None for roll in band.pitched[:2]
    ]
    sizes = np.sort(band.chords.classes[band.chords.onsets].sum(axis=1))
    size = min(max(sizes[3 * len(sizes) // 4], 2), 4) if len(sizes) else 0
    swing = 50 + 50 * (steps.times[1] - steps.times[0] - BEAT / 4) / (BEAT / 4) * (bar.cell == 4)
    has_cymbals = band.drums.struck[:, [49, 50]].any()
    rows = []
    for idiom in idioms.values():
        speed = speed_of(idiom, band)
        own = _habits(idiom, bar, speed)
        off = max(
            math.log(idiom.tempo[0] / band.tempo / speed),
            math.log(band.tempo * speed / idiom.tempo[1]),
            0,
        )
        rows.append(
            [
                *(
                    _nearest(rhythm, figures)
                    for rhythm, figures in zip(played, own[0], strict=True)
                ),
                min(10 * off, 1) + 0.3 * (speed - 1),
                min(3 * off, 2),
                own[1],
                (swing > 52.5) * (idiom.swing > 50),
                *(
                    0 if length is None else np.abs(known - length).min()
                    for length, known in zip(lengths, own[2], strict=True)
                ),
                abs(size - own[3]) if size else 0,
                (has_cymbals == idiom.drums.crash) * bool(band.drums),
            ]
        )
    return np.array(rows, float)


def _nearest(rhythm: Floats, figures: Floats) -> float:
    """Shared hits as a share of all the hits, with the likest figure."""
    if not (np.count_nonzero(rhythm) and len(figures)):
        return 0.0
    return float(
        (np.minimum(figures, rhythm).sum(axis=1) / np.maximum(figures, rhythm).sum(axis=1)).max()
    )


@lru_cache(maxsize=256)
def _habits(idiom: Idiom, bar: Bar, speed: int) -> tuple[list[Floats], bool, list[Floats], float]:
    """Its rhythms, whether any is in this metre, its notes' lengths, and its chords' size."""

    def profiles(figures: Iterable[Iterable[str]], speed: int) -> Floats:
        rows = []
        for texts in figures:
            struck = np.zeros((2, bar.steps))
            for text, n in ((text, n) for text in texts for n in range(2)):
                struck[n, [int(h.step) for h in hits_in(bar_of(text, n, bar, speed), speed)]] = 1
            rows.append(struck.mean(axis=0))
        return np.array(rows).reshape(-1, bar.steps)

    def of_kind(beats: dict[str, dict[str, str]], *kinds: str) -> list[list[str]]:
        return [
            [t for drum, t in lanes.items() if DRUMS[drum][1] in kinds] for lanes in beats.values()
        ]

    drums, tables = idiom.drums, (idiom.bass.figures, idiom.chords.figures, idiom.melody.calls)
    kicks = of_kind(drums.grooves, "kick")
    rhythms = [profiles(kicks, speed), profiles(of_kind(drums.grooves, "snare"), speed)]
    rhythms.append(profiles(of_kind(drums.tops, "hat", "open hat", "ride"), speed))
    rhythms += (
        profiles(([t] for t in table.values()), speed if n == 0 else 1)
        for n, table in enumerate(tables)
    )
    shapes = {
        (len(first), len(first[0])) for first in (read_figure(t)[0] for t in tables[0].values())
    }
    lengths = [
        np.log(
            [
                np.mean([h.length for h in hits_in("".join(sum(read_figure(t), ())))])
                for t in table.values()
            ]
        )
        for table in tables[:2]
    ]
    voicings = (idiom.chords.voicings | idiom.chords.stacks).values()
    size = float(np.mean([len({*text.split()} - {"B"}) for text in voicings]))
    return rhythms, (bar.beats, 3 if bar.cell % 3 == 0 else 4) in shapes, lengths, size
