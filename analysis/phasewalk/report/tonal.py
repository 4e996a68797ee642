"""Keys, chords and cadences, as the report words them."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from phasewalk.features.chords import Progression
from phasewalk.features.evidence import NO_BASS
from phasewalk.features.keys import local_keys
from phasewalk.features.voices import implied_voices, top_line
from phasewalk.music.chord import CHORDS, Chord
from phasewalk.music.key import KEYS, Key
from phasewalk.music.table import BEAT, Ints, Mask
from phasewalk.report.cadences import PhraseEnd, cadence_of, highest_in, phrase_ends
from phasewalk.report.diminished import with_whole_sevenths
from phasewalk.report.numerals import Sonority, label_of
from phasewalk.report.set_classes import is_in_two_parts, set_classes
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
    _close_at_home(path, subject, heard, clear[-1].key, key_bars)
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
        or is_in_two_parts(notes)
        or progression.fit[shown].mean() >= BROKEN_CHORDS
        or implied_voices(top_line(notes), subject.ruler.bars)
    ):
        found["remarks"].append("It has no chords, struck or broken, so none are named.")
        return found
    sonorities = list(with_whole_sevenths(subject, heard, _sonorities(progression, heard)))
    in_keys = [keys[index] for index in path[heard]]
    cadences, is_closed = _cadences(subject, heard, is_shown, sonorities, in_keys)
    if is_shown[heard[-1]] and not is_closed:
        found["remarks"].append("Its last chords make none of the cadences that are looked for.")
    chords = _chords(subject, heard, is_shown, sonorities, in_keys)
    return found | {"chords": chords, "cadences": cadences}


def _close_at_home(path: Ints, subject: Subject, heard: Ints, home: Key, key_bars: int) -> None:
    """A last tonic chord with a major third looks like the dominant of the subdominant key."""
    progression, last = subject.progression, heard[-1]
    first = _run_firsts(path.tolist())[last]
    bars = np.ptp(subject.ruler.index(progression.beats.edges[[first, last]]))
    is_tonic = CHORDS[progression.chords[last]] == Chord(home.tonic, "")
    if is_tonic and KEYS[path[last]].tonic == (home.tonic + 5) % 12 and bars < key_bars:
        path[first:] = KEYS.index(home.plain)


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
) -> tuple[list[dict[str, Any]], bool]:
    """Those that are shown, and whether the piece ends with one."""
    starts, found = subject.progression.beats.edges[beats], dict[int, dict[str, str]]()
    roots = _run_firsts([each.chord.root for each in sonorities])
    basses = _run_firsts([each.bass for each in sonorities])
    notes = subject.in_all_bars

    def beat_at(time: int) -> int:
        return max(int(starts.searchsorted(time + BEAT // 8, "right")) - 1, 0)

    def choices(end: PhraseEnd) -> Iterator[tuple[int, int, int]]:
        """Where the closing chord arrives, where it is judged, and the tune's pitch there."""
        for n in (beat_at(end.settled), beat_at(end.start)):
            # The tune may resolve a little after its chord has.
            if n - roots[n] <= 2 or end.is_certain:
                yield roots[n], n, end.pitch
        n = beat_at(end.settled)
        # Over a closing tonic pedal, the cadence is where the bass arrived.
        if end.is_certain and sonorities[n].bass == sonorities[n].chord.root == keys[n].tonic:
            beat = beats[basses[n]]
            start, stop = subject.progression.beats.edges[beat : beat + 2]
            yield basses[n], basses[n], highest_in(notes, start + BEAT // 8, stop)

    for end in phrase_ends(notes, subject.fermatas):
        kind = None
        for arrival, n, top in choices(end):
            if arrival and (
                kind := cadence_of(sonorities[arrival - 1], sonorities[n], top, keys[n])
            ):
                found[int(beats[arrival])] = {
                    "cadence": kind,
                    "key": keys[n].spelt(subject.signature),
                }
                break
    shown = sorted(beat for beat in found if is_shown[beat])
    places = _places(subject, np.array(shown, np.int64))
    return [place | found[beat] for place, beat in zip(places, shown, strict=True)], bool(kind)


def _run_firsts(values: list[int]) -> list[int]:
    """For each value, the index at which its run of equal values starts."""
    firsts = np.arange(len(values)) * (np.diff(values, prepend=-1) != 0)
    return list(np.maximum.accumulate(firsts).tolist())
