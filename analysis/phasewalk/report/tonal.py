"""Keys, chords and set classes, as the report words them."""

from collections import Counter
from functools import cache
from typing import Any

import numpy as np

from phasewalk.features.chords import Progression, find_chords
from phasewalk.features.events import event_numbers
from phasewalk.features.harmony import classes_between
from phasewalk.features.keys import local_keys
from phasewalk.music.chord import CHORDS
from phasewalk.music.key import KEYS
from phasewalk.music.table import BEAT, Ints, Table
from phasewalk.report.numerals import kind_of, numeral_of
from phasewalk.report.subject import Ruler, Subject

#: A legato note that laps over an attack by no more than this does not sound in it.
LAP = BEAT // 16


def tonal(subject: Subject, key_bars: int) -> dict[str, Any]:
    notes, ruler, home = subject.pitched, subject.ruler, subject.key
    if not len(notes):
        return {"remarks": ["There are only drums, which have no key or chords."]}
    found: dict[str, Any] = {"remarks": [], "set_classes": _set_classes(notes)}
    if not home.is_clear:
        found["remarks"].append("No major or minor key fits, so no key or numerals are given.")
        return found
    beats = np.append(ruler.bars.beats(), ruler.bars.lines[-1])
    bars, by_bar = ruler.index(beats[:-1]), np.zeros((len(ruler.numbers), 12))
    np.add.at(by_bar, bars, classes_between(notes, beats))
    local, heard = local_keys(by_bar, home.key, key_bars), np.flatnonzero(by_bar.any(axis=1))
    changes = heard[np.diff(local[heard], prepend=-1) != 0].tolist()
    found |= {
        "key": home.key.name,
        "confidence": round(home.fit, 3),
        "next_key": home.next_key.name,
        "next_confidence": round(home.next_fit, 3),
        "keys": [{"bar": ruler.numbers[bar], "key": KEYS[local[bar]].name} for bar in changes],
    }
    if not found["set_classes"]:
        found["remarks"].append("No three pitch classes sound together, so no chords are named.")
        return found
    return found | {"chords": _chords(find_chords(notes, ruler.bars, home.key), local[bars], ruler)}


def _chords(progression: Progression, keys: Ints, ruler: Ruler) -> list[dict[str, Any]]:
    """Wherever the numeral or the key changes. `keys` has an index into `KEYS` for each beat."""
    beats, named = [], list[dict[str, str]]()
    for beat in np.flatnonzero(progression.basses >= 0).tolist():
        chord, key = CHORDS[progression.chords[beat]], KEYS[keys[beat]]
        numeral = numeral_of(chord, int(progression.basses[beat]), key)
        entry = {"numeral": numeral, "key": key.name, "chord": kind_of(chord)}
        if named[-1:] != [entry]:
            beats.append(beat)
            named.append(entry)
    places = ruler.places(progression.edges[beats])
    return [place | entry for place, entry in zip(places, named, strict=True)]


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
