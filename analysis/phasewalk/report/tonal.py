"""Keys, chords and cadences, as the report words them."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from phasewalk.features.frames import frames_of
from phasewalk.features.numeral_network import KINDS
from phasewalk.features.numerals import Numerals, find_numerals
from phasewalk.features.voices import implied_voices, top_line
from phasewalk.music.chord import QUALITIES, Chord
from phasewalk.music.key import KEYS, Key
from phasewalk.music.table import BEAT, Ints, Mask
from phasewalk.report.cadences import PhraseEnd, cadence_of, highest_in, phrase_ends
from phasewalk.report.diminished import spelt_sevenths
from phasewalk.report.numerals import Sonority, label_of
from phasewalk.report.set_classes import is_in_two_parts, set_classes
from phasewalk.report.subject import Subject

#: A single line's chords are named if they fit this well, on average, as broken chords do.
BROKEN_CHORDS = 0.95
#: A pitch class counts as sounding in a chord from this share of the longest one's time.
SOUNDS = 0.3
#: The chords on the same root and bass that stand for the special kinds.
SOUND_LIKE = {"Cad": "", "Ger": "dim7", "Fr": "7", "It": "dim"}
#: Three fermatas or more mark every phrase, as in a chorale, if there is one in so many bars.
MANY_FERMATAS, PHRASE_BARS = 3, 6


def tonal(subject: Subject, key_bars: int) -> dict[str, Any]:
    """An excerpt has the keys, chords and cadences that the whole piece has in those bars."""
    notes, progression, signature = subject.pitched, subject.progression, subject.signature
    if not len(notes):
        return {"remarks": ["There are only drums, which have no key or chords."]}
    found: dict[str, Any] = {"remarks": [], "set_classes": set_classes(notes)}
    piece, excerpt = subject.key, subject.excerpt_key
    beats = progression.beats
    is_played = _is_shown(subject, beats.edges) & beats.sounding.any(axis=1)
    if not (is_played.any() and (piece.is_clear or excerpt.is_clear)):
        found["remarks"].append("No major or minor key fits, so no key or numerals are given.")
        return found
    clear = [estimate for estimate in (excerpt, piece) if estimate.is_clear]
    frames = frames_of(subject.in_all_bars, subject.ruler.bars, clear[-1].key)
    has_chords = bool(
        found["set_classes"]
        or is_in_two_parts(notes)
        or progression.fit[is_played].mean() >= BROKEN_CHORDS
        or implied_voices(top_line(notes), subject.ruler.bars)
    )
    path = np.full(len(frames.is_heard), KEYS.index(clear[-1].key.plain))
    # A short line has no chords to name and no room for another key.
    if has_chords or len(subject.ruler.bars) > 2 * key_bars:
        spelt = spelt_sevenths(subject, frames.edges[:-1])
        numerals = find_numerals(frames, clear[-1].key, key_bars, spelt, subject.fermatas)
        path = numerals.keys
    heard, is_shown = np.flatnonzero(frames.is_heard), _is_shown(subject, frames.edges)
    shown = heard[is_shown[heard]]
    # A few bars that end on the dominant can seem to be in a key that the piece never goes to.
    home = next((each for each in clear if KEYS.index(each.key.plain) in path[shown]), clear[0])
    keys = [home.key if key == home.key.plain else key for key in KEYS]
    changes = shown[np.diff(path[shown], prepend=-1) != 0]
    places = _places(subject, frames.edges[changes])
    found |= {
        "key": home.key.spelt(signature),
        "confidence": round(home.confidence, 3),
        "next_key": home.next_key.spelt(signature),
        "next_confidence": round(home.next_confidence, 3),
        "keys": [
            place | {"key": keys[index].spelt(signature)}
            for place, index in zip(places, path[changes], strict=True)
        ],
    }
    if not has_chords:
        found["remarks"].append("It has no chords, struck or broken, so none are named.")
        return found
    sonorities = _sonorities(numerals, heard)
    in_keys = [keys[index] for index in path[heard]]
    cadences, is_closed = _cadences(subject, numerals, heard, sonorities, in_keys)
    if is_shown[heard[-1]] and not is_closed:
        found["remarks"].append("Its last chords make none of the cadences that are looked for.")
    chords = _chords(subject, numerals, heard, sonorities, in_keys)
    return found | {"chords": chords, "cadences": cadences}


def _is_shown(subject: Subject, edges: Ints) -> Mask:
    return subject.ruler.is_chosen[subject.ruler.index(edges[:-1])]


def _places(subject: Subject, times: Ints) -> list[dict[str, Any]]:
    pairs = zip(subject.ruler.places(times), times.tolist(), strict=True)
    return [place | {"start": time / BEAT} for place, time in pairs]


def _sonorities(numerals: Numerals, heard: Ints) -> list[Sonority]:
    """The chord of each frame that sounds."""
    found, firsts = [], numerals.firsts
    totals = np.add.reduceat(numerals.frames.sounding, firsts)
    for first, sounding in zip(firsts.tolist(), totals, strict=True):
        root, kind, goal = (
            int(of[first]) for of in (numerals.roots, numerals.kinds, numerals.goals)
        )
        special = "" if KINDS[kind] in QUALITIES else KINDS[kind]
        chord = Chord(root, SOUND_LIKE[special] if special else KINDS[kind])
        classes = frozenset(np.flatnonzero(sounding > SOUNDS * sounding.max()).tolist())
        bass = chord.classes[numerals.inversions[first]]
        found.append(Sonority(chord, bass, classes, special, (root + goal) % 12 if goal else None))
    for n, (now, after) in enumerate(pairwise(found)):
        if after.chord.root == now.goal:
            found[n] = now._replace(reached=frozenset(after.chord.classes))
    return [found[n] for n in firsts.searchsorted(heard, "right") - 1]


def _chords(
    subject: Subject, numerals: Numerals, heard: Ints, sonorities: list[Sonority], keys: list[Key]
) -> list[dict[str, Any]]:
    """Wherever the numeral or the key changes."""
    edges, firsts, named = numerals.frames.edges, [], list[dict[str, Any]]()
    is_shown, last = _is_shown(subject, edges), None
    for frame, now, key in zip(heard.tolist(), sonorities, keys, strict=True):
        if is_shown[frame] and (now, key) != last:
            last, label = (now, key), label_of(now, key, key.fifths(subject.signature))
            entry = label._asdict() | {"key": key.spelt(subject.signature)}
            if named[-1:] != [entry]:
                firsts.append(frame)
                named.append(entry)
    sure = numerals.confidence[firsts].round(2).tolist()
    rows = zip(_places(subject, edges[firsts]), named, sure, strict=True)
    return [place | entry | {"confidence": confidence} for place, entry, confidence in rows]


def _cadences(
    subject: Subject, numerals: Numerals, heard: Ints, sonorities: list[Sonority], keys: list[Key]
) -> tuple[list[dict[str, Any]], bool]:
    """Those that are shown, and whether the piece ends with one."""
    edges, notes = numerals.frames.edges, subject.in_all_bars
    roots = _run_firsts([each.chord.root for each in sonorities])
    basses = _run_firsts([each.bass for each in sonorities])
    # By the index in `heard` at which the closing root arrives: its frame, its kind and its key.
    found = dict[int, tuple[int, str, Key]]()
    if len(np.unique(subject.fermatas)) < max(MANY_FERMATAS, len(subject.ruler.bars) / PHRASE_BARS):
        for frame, cadence in numerals.cadences.items():
            n = int(heard.searchsorted(frame))
            found.setdefault(roots[n], (frame, cadence, keys[n]))

    def index_at(time: int) -> int:
        return max(int(edges[heard].searchsorted(time + BEAT // 8, "right")) - 1, 0)

    def choices(end: PhraseEnd) -> Iterator[tuple[int, int, int]]:
        """Where the closing chord arrives, where it is judged, and the tune's pitch there."""
        for n in (index_at(end.settled), index_at(end.start)):
            yield roots[n], n, end.pitch
        n = index_at(end.settled)
        # Over a closing tonic pedal, the cadence is where the bass arrived.
        if sonorities[n].bass == sonorities[n].chord.root == keys[n].tonic:
            start, stop = edges[heard[basses[n]] :][:2]
            yield basses[n], basses[n], highest_in(notes, start + BEAT // 8, stop)

    for end in phrase_ends(notes, subject.fermatas):
        kind = None
        for arrival, n, top in choices(end):
            before, now, key = sonorities[arrival - 1], sonorities[n], keys[n]
            # A phrase may close in a key that is too brief to be listed.
            if before.goal == now.chord.root != (key.tonic + 7) % 12:
                key = Key(now.chord.root, "minor" if now.chord.quality == "m" else "major")
            if arrival and (kind := cadence_of(before, now, top, key)):
                for later in range(arrival, index_at(end.settled) + 1):
                    found.pop(later, None)
                found[arrival] = int(heard[arrival]), kind, key
                break
    is_shown = _is_shown(subject, edges)
    shown = sorted(each for each in found.values() if is_shown[each[0]])
    places = _places(subject, edges[[frame for frame, _, _ in shown]])
    return [
        place | {"cadence": cadence, "key": key.spelt(subject.signature)}
        for place, (_, cadence, key) in zip(places, shown, strict=True)
    ], bool(kind) or roots[-1] in found


def _run_firsts(values: list[int]) -> list[int]:
    """For each value, the index at which its run of equal values starts."""
    firsts = np.arange(len(values)) * (np.diff(values, prepend=-1) != 0)
    return list(np.maximum.accumulate(firsts).tolist())
