"""Keys, chords and set classes. The key weights and all the names are music21's."""

from collections import Counter
from functools import cache
from typing import Any

import numpy as np

from phasewalk.dynamics.paths import cheapest_path
from phasewalk.music.events import event_numbers
from phasewalk.music.harmony import classes_between, key_fits, key_profiles
from phasewalk.music.table import BEAT, Floats, Ints, Table
from phasewalk.report.subject import Subject

MODES = ("major", "minor")
TONICS = {
    "major": ("C", "D-", "D", "E-", "E", "F", "F#", "G", "A-", "A", "B-", "B"),
    "minor": ("C", "C#", "D", "E-", "E", "F", "F#", "G", "G#", "A", "B-", "B"),
}
#: How a chord's root is spelt, by its semitones above a tonic of C.
ROOTS = ("C", "D-", "D", "E-", "E", "F", "F#", "G", "A-", "A", "B-", "B")
SEMITONES = {"P1": 0, "m3": 3, "M3": 4, "d5": 6, "P5": 7, "A5": 8, "d7": 9, "m7": 10, "M7": 11}
#: Each kind of chord by its intervals above the root, with the mark that its numeral carries.
MARKS = {
    **{"M3 P5": "", "m3 P5": "", "m3 d5": "o", "M3 A5": "+", "M3 P5 m7": "", "M3 m7": ""},
    **{"m3 P5 m7": "", "M3 P5 M7": "M", "m3 d5 m7": "ø", "m3 d5 d7": "o"},
}
QUALITIES = tuple(("P1", *intervals.split()) for intervals in MARKS)
#: By the number of the interval in the bass.
TRIAD_FIGURES = {"1": "", "3": "6", "5": "64"}
SEVENTH_FIGURES = {"1": "7", "3": "65", "5": "43", "7": "42"}
TEMPLATES = np.array(
    [
        np.isin((np.arange(12) - root) % 12, [SEMITONES[step] for step in quality])
        for quality in QUALITIES
        for root in range(12)
    ]
)
#: How much each degree weighs in a major key, and in a minor one. They are those that music21 uses,
#: which would take longer to load than a tune takes to analyse.
KeyWeights = tuple[tuple[float, ...], tuple[float, ...]]
AARDEN_ESSEN: KeyWeights = (
    (17.7661, 0.145624, 14.9265, 0.160186, 19.8049, 11.3587,
     0.291248, 22.062, 0.145624, 8.15494, 0.232998, 4.95122),
    (18.2648, 0.737619, 14.0499, 16.8599, 0.702494, 14.4362,
     0.702494, 18.6161, 4.56621, 1.93186, 7.37619, 1.75623),
)  # fmt: skip
KOSTKA_PAYNE: KeyWeights = (
    (0.748, 0.06, 0.488, 0.082, 0.67, 0.46, 0.096, 0.715, 0.104, 0.366, 0.057, 0.4),
    (0.712, 0.084, 0.474, 0.618, 0.049, 0.46, 0.105, 0.747, 0.404, 0.067, 0.133, 0.33),
)
#: Below this correlation with every key, music is not taken to be in one.
LEAST_FIT = 0.5
#: A chord is named if its notes make up this much of what sounds in the beat.
LEAST_SHARE = 0.75
#: Shares of a beat under which a chord's note, or a bass, is only touched.
LEAST_NOTE, LEAST_BASS = 0.04, 1 / 8
#: A seventh must explain clearly more than the triad inside it. The bass only settles a tie.
NOTE_COST, ROOT_IN_BASS = 0.1, 0.02
#: In correlation: what a change of key costs for each bar that it should hold, and how far the
#: piece's own key is favoured in a bar.
CHANGE_COST, AT_HOME = 0.12, 0.05
#: A legato note that laps over an attack by no more than this does not sound in it.
LAP = BEAT // 16


def tonal(subject: Subject, key_bars: int) -> dict[str, Any]:
    notes, ruler = subject.pitched, subject.ruler
    if not len(notes):
        return {"remarks": ["There are only drums, which have no key or chords."]}
    beats = np.append(ruler.bars.beats(), max(ruler.bars.lines[-1], notes["end"].max() + 1))
    sounding = classes_between(notes, beats)
    bars = ruler.index(beats[:-1])
    by_bar = np.zeros((len(ruler.numbers), 12))
    np.add.at(by_bar, bars, sounding)
    # A repeat is heard twice but written once, and it is the score's key that is asked for.
    once = by_bar[np.unique(ruler.numbers, return_index=True)[1]].sum(axis=0)
    fits = key_fits(once if once.any() else by_bar.sum(axis=0), key_profiles(*AARDEN_ESSEN))
    best, second = np.argsort(-fits, kind="stable")[:2].tolist()
    found: dict[str, Any] = {"remarks": [], "set_classes": _set_classes(notes)}
    if np.count_nonzero(by_bar.any(axis=0)) < 3 or fits[best] < LEAST_FIT:
        found["remarks"].append("No major or minor key fits, so no key or numerals are given.")
        return found
    local = _keys_over_time(by_bar, best, key_bars)
    heard = np.flatnonzero(by_bar.any(axis=1))
    changes = heard[np.append(True, np.diff(local[heard]) != 0)].tolist()
    found |= {
        "key": key_name(best),
        "confidence": round(float(fits[best]), 3),
        "next_key": key_name(second),
        "next_confidence": round(float(fits[second]), 3),
        "keys": [{"bar": ruler.numbers[bar], "key": key_name(local[bar])} for bar in changes],
    }
    if not found["set_classes"]:
        found["remarks"].append("No three pitch classes sound together, so no chords are named.")
        return found
    named = _chords(sounding, _basses(notes, beats), local[bars])
    places = ruler.places(beats[list(named)])
    return found | {"chords": [a | b for a, b in zip(places, named.values(), strict=True)]}


def key_name(key: int) -> str:
    mode = MODES[key // 12]
    return f"{TONICS[mode][key % 12].replace('-', 'b')} {mode}"


def _basses(notes: Table, lines: Ints) -> Ints:
    """Between successive lines, the class of the lowest note that is more than touched."""
    basses = np.zeros(len(lines) - 1, np.int64)
    for pitch in np.unique(notes["pitch"])[::-1].tolist():
        held = classes_between(notes[notes["pitch"] == pitch], lines)[:, pitch % 12]
        basses[held > np.diff(lines) * LEAST_BASS] = pitch % 12
    return basses


def _keys_over_time(by_bar: Floats, home: int, key_bars: int) -> Ints:
    """The path of keys that fits the bars best, where each change has a price."""
    around = by_bar / (by_bar.sum(axis=1, keepdims=True) + 1e-9)
    around = around + 0.5 * (
        np.pad(around, ((1, 0), (0, 0)))[:-1] + np.pad(around, ((0, 1), (0, 0)))[1:]
    )
    # Over a bar or two, which notes are there says more than how long a pedal note is held.
    fits, price = key_fits(np.sqrt(around), key_profiles(*KOSTKA_PAYNE)), CHANGE_COST * key_bars
    fits[:, home] += AT_HOME
    path = cheapest_path(-fits, price * (1 - np.eye(24)))
    # Music that never changes key is in its own, even where the two sets of weights disagree.
    return path if np.ptp(path) else np.full(len(path), home)


def _chords(sounding: Floats, basses: Ints, keys: Ints) -> dict[int, dict[str, str]]:
    """By beat, wherever the chord changes: the triad or seventh that best explains the beat."""
    shares = sounding / (sounding.sum(axis=1, keepdims=True) + 1e-9)
    explained, whole = shares @ TEMPLATES.T, (shares < LEAST_NOTE) @ TEMPLATES.T.astype(float) == 0
    on_root = np.arange(len(TEMPLATES)) % 12 == basses[:, None]
    scores = explained - NOTE_COST * TEMPLATES.sum(axis=1) + ROOT_IN_BASS * on_root
    best = np.where(whole, scores, -1).argmax(axis=1)
    rows = np.arange(len(best))
    named, last = {}, None
    for beat in np.flatnonzero(whole[rows, best] & (explained[rows, best] >= LEAST_SHARE)).tolist():
        (quality, root), key = divmod(int(best[beat]), 12), int(keys[beat])
        bass = int(basses[beat] - root) % 12
        chord = _named(quality, (root - key) % 12, bass, MODES[key // 12]), key
        if chord != last:
            (numeral, kind), last = chord[0], chord
            named[beat] = {"numeral": numeral, "key": key_name(key), "chord": kind}
    return named


def _named(quality: int, root: int, bass: int, mode: str) -> tuple[str, str]:
    """The numeral and the kind. music21's own figures also spell out every accidental."""
    steps = QUALITIES[quality]
    figures = SEVENTH_FIGURES if steps[-1][1] == "7" else TRIAD_FIGURES
    figure = figures[next((step[1] for step in steps if SEMITONES[step] == bass), "1")]
    # A diminished chord leads upwards, so its root is a sharp.
    sharps = {1: "C#", 3: "D#", 8: "G#"} if "d5" in steps else {}
    degree = _degree(sharps.get(root, ROOTS[root]), steps[1], mode)
    return degree + MARKS[" ".join(steps[1:])] + figure, _kind(steps)


def _chord_on(root: str, steps: tuple[str, ...]) -> Any:
    from music21 import chord, pitch

    return chord.Chord([pitch.Pitch(root + "4").transpose(step) for step in steps])


@cache
def _degree(root: str, third: str, mode: str) -> str:
    """Asked in C whatever the key, so that the slow answer serves again."""
    from music21 import key, roman

    triad = _chord_on(root, ("P1", third, "P5"))
    return str(roman.romanNumeralFromChord(triad, key.Key("C", mode)).figure)


@cache
def _kind(steps: tuple[str, ...]) -> str:
    return str(_chord_on("C", steps).commonName)


def _set_classes(notes: Table) -> dict[str, int]:
    """Of what sounds at each attack, where that is three classes or more: the eight commonest."""
    events = event_numbers(notes["start"])
    times = notes["start"][np.searchsorted(events, np.arange(events[-1] + 1), side="right") - 1]
    masks = np.zeros(len(times), np.int64)
    for pitch_class in range(12):
        own = notes[notes["pitch"] % 12 == pitch_class]
        ends = np.sort(np.maximum(own["end"] - LAP, own["start"] + 1))
        held = np.searchsorted(own["start"], times, "right") > np.searchsorted(ends, times, "right")
        masks |= held.astype(np.int64) << pitch_class
    counts: Counter[str] = Counter()
    for mask, count in Counter(masks.tolist()).items():
        if mask.bit_count() >= 3:
            counts[_forte(min((mask | mask << 12) >> n & 4095 for n in range(12)))] += count
    return dict(counts.most_common(8))


@cache
def _forte(mask: int) -> str:
    from music21 import chord

    return str(chord.Chord([n for n in range(12) if mask >> n & 1]).forteClass)
