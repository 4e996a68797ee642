"""Keys, chords and cadences, as the report words them."""

from typing import Any

import numpy as np

from phasewalk.features.chords import Progression
from phasewalk.features.evidence import NO_BASS
from phasewalk.features.keys import local_keys
from phasewalk.features.voices import implied_voices, top_line
from phasewalk.music.chord import CHORDS
from phasewalk.music.key import KEYS, Key
from phasewalk.music.table import BEAT, Ints, Mask
from phasewalk.report.cadences import cadence_of, phrase_ends
from phasewalk.report.numerals import Sonority, label_of
from phasewalk.report.set_classes import set_classes
from phasewalk.report.subject import Subject

#: A single line's chords are named if they fit this well, on average, as broken chords do.
BROKEN_CHORDS = 0.95
#: A pitch class counts as sounding in a beat from this share of the longest one's time.
SOUNDS = 0.3


def tonal(subject: Subject, key_bars: int) -> dict[str, Any]:
    """An excerpt has the keys, chords and cadences that the whole piece has in those bars."""
    notes, progression, signature = subject.pitched, subject.progression, subject.signature
    if not len(notes):
        return {"remarks": ["There are only drums, which have no key or chords."]}
    found: dict[str, Any] = {"remarks": [], "set_classes": set_classes(notes)}
    piece, excerpt = subject.key, subject.excerpt_key
    heard = np.flatnonzero(progression.beats.sounding.any(axis=1))
    is_shown = subject.ruler.is_chosen[subject.ruler.index(progression.beats.edges[:-1])]
    shown = heard[is_shown[heard]]
    if not (len(shown) and (piece.is_clear or excerpt.is_clear)):
        found["remarks"].append("No major or minor key fits, so no key or numerals are given.")
        return found
    clear = [estimate for estimate in (excerpt, piece) if estimate.is_clear]
    path = local_keys(progression, clear[-1].key, key_bars)
    # A few bars that end on the dominant can seem to be in a key that the piece never goes to.
    home = next((each for each in clear if KEYS.index(each.key.plain) in path[shown]), clear[0])
    keys = [home.key if key == home.key.plain else key for key in KEYS]
    changes = shown[np.diff(path[shown], prepend=-1) != 0]
    found |= {
        "key": home.key.spelt(signature),
        "confidence": round(home.confidence, 3),
        "next_key": home.next_key.spelt(signature),
        "next_confidence": round(home.next_confidence, 3),
        "keys": [
            place | {"key": keys[index].spelt(signature)}
            for place, index in zip(_places(subject, changes), path[changes], strict=True)
        ],
    }
    if not (
        found["set_classes"]
        or progression.fit[shown].mean() >= BROKEN_CHORDS
        or implied_voices(top_line(notes), subject.ruler.bars)
    ):
        found["remarks"].append("It has no chords, struck or broken, so none are named.")
        return found
    sonorities, in_keys = _sonorities(progression, heard), [keys[index] for index in path[heard]]
    return found | {
        "chords": _chords(subject, heard, is_shown, sonorities, in_keys),
        "cadences": _cadences(subject, heard, is_shown, sonorities, in_keys),
    }


def _places(subject: Subject, beats: Ints) -> list[dict[str, Any]]:
    times = subject.progression.beats.edges[beats]
    pairs = zip(subject.ruler.places(times), times.tolist(), strict=True)
    return [place | {"start": time / BEAT} for place, time in pairs]


def _sonorities(progression: Progression, heard: Ints) -> list[Sonority]:
    """The chord of each beat that sounds."""
    beats, found, lowest = progression.beats, [], NO_BASS
    sounds = beats.sounding >= SOUNDS * beats.sounding.max(axis=1, keepdims=True)
    is_new = (np.diff(progression.chords, prepend=-1) != 0) | (beats.places == 0)
    for beat in heard.tolist():
        chord, bass = CHORDS[progression.chords[beat]], int(beats.basses[beat])
        classes = frozenset(np.flatnonzero(sounds[beat]).tolist())
        # A broken chord stays on its lowest note, and a passing note is no bass.
        is_struck = beats.is_block[beat] and bass % 12 in chord.classes
        if (
            is_new[beat]
            or is_struck
            or lowest == NO_BASS
            or (bass < lowest and bass % 12 in chord.classes)
        ):
            lowest = bass
        found.append(Sonority(chord, chord.root if lowest == NO_BASS else lowest % 12, classes))
    return found


def _chords(
    subject: Subject, beats: Ints, is_shown: Mask, sonorities: list[Sonority], keys: list[Key]
) -> list[dict[str, Any]]:
    """Wherever the numeral or the key changes."""
    afters: list[Sonority | None] = [None]
    for now, after in zip(sonorities[-2::-1], sonorities[:0:-1], strict=True):
        afters.append(after if after.chord.root != now.chord.root else afters[-1])
    firsts, named = [], list[dict[str, Any]]()
    for beat, now, following, key in zip(
        beats.tolist(), sonorities, afters[::-1], keys, strict=True
    ):
        label = label_of(now, following, key, key.fifths(subject.signature))
        entry = label._asdict() | {"key": key.spelt(subject.signature)}
        if is_shown[beat] and named[-1:] != [entry]:
            firsts.append(beat)
            named.append(entry)
    sure = subject.progression.confidence[firsts].round(2).tolist()
    rows = zip(_places(subject, np.array(firsts)), named, sure, strict=True)
    return [place | entry | {"confidence": confidence} for place, entry, confidence in rows]


def _cadences(
    subject: Subject, beats: Ints, is_shown: Mask, sonorities: list[Sonority], keys: list[Key]
) -> list[dict[str, Any]]:
    starts, found = subject.progression.beats.edges[beats], dict[int, dict[str, str]]()
    roots = np.array([each.chord.root for each in sonorities])
    arrivals = np.maximum.accumulate(np.arange(len(roots)) * (np.diff(roots, prepend=-1) != 0))
    for time, top in phrase_ends(subject.in_all_bars, subject.fermatas).items():
        n = max(int(starts.searchsorted(time + BEAT // 8, "right")) - 1, 0)
        arrival = int(arrivals[n])
        # The tune may resolve a little after its chord has.
        is_near = arrival > 0 and n - arrival <= 2 and is_shown[beats[arrival]]
        if is_near and (kind := cadence_of(sonorities[arrival - 1], sonorities[n], top, keys[n])):
            found[int(beats[arrival])] = {"cadence": kind, "key": keys[n].spelt(subject.signature)}
    places = _places(subject, np.array(list(found), np.int64))
    return [place | entry for place, entry in zip(places, found.values(), strict=True)]
