"""The numeral network's examples: annotated pieces as frames, each in several voicings."""

from collections import defaultdict

import numpy as np
from msgspec.structs import replace

from phasewalk.features.chords import find_chords
from phasewalk.features.evidence import beats_of
from phasewalk.features.frames import frames_of
from phasewalk.features.keys import find_key
from phasewalk.features.numeral_network import GOALS, KINDS
from phasewalk.music.bars import Bars, bars_of
from phasewalk.music.key import KEYS, Key
from phasewalk.music.table import BEAT, in_order, joined, playing, ticks
from tools.fitting import annotated, dcml
from tools.fitting.annotated import Label
from tools.fitting.textbook import textbook_loops

#: These composers are never fitted, so that they can tune the decoder and measure it.
SET_ASIDE = ("chopin", "corelli", "dvorak", "wf-bach")
#: The analysts' names for the network's `CADENCES`.
CADENCES = ("", "PAC", "IAC", "HC", "DC", "PC")
#: A machine's label is trusted for its triad, and not for its seventh.
FAMILIES = (("", "7", "maj7", "sus2", "sus4"), ("m", "m7"), ("dim", "m7b5", "dim7"))
UNKNOWN, VOICINGS, LOOP_BARS = -1, 4, 4


def checks():
    """Music that the network never hears in fitting."""
    return [
        *(each for each in annotated.collected("analyses/analyses-train") if _is_set_aside(each)),
        *annotated.collected("annotated/more-annotated"),
        *annotated.chorales()[::3],
    ]


def _is_set_aside(piece):
    return piece.corpus in SET_ASIDE or (piece.corpus == "pop-cl" and int(piece.name) % 3 == 0)


def pieces(is_commercial):
    found = [
        *annotated.collected("analyses/analyses-train"),
        *(each for each in annotated.collected() if each.corpus == "pop"),
        *annotated.chorales(),
        *annotated.accompanied(),
        *textbook_loops(),
        *(() if is_commercial else map(annotated.from_row, dcml.rows())),
    ]
    kept_out = {(each.corpus, each.name) for each in checks()}
    return [
        each
        for each in found
        if (each.labels or each.chords)
        and not (_is_set_aside(each) or (each.corpus, each.name) in kept_out)
        and (annotated.is_commercial(each) or not is_commercial)
    ]


def notes_of(piece):
    clips = piece.piece.clips
    longest = replace(clips[0], length=max(clip.end for clip in clips) - clips[0].start)
    return in_order(joined([playing(clip) for clip in clips])), bars_of(longest)


def home_of(notes, bars):
    return find_key(notes, find_chords(beats_of(notes, bars))).key


def examples(is_commercial):
    """By corpus. Loops are kept apart, under "loops" and the phrases' own corpora."""
    rng, found = np.random.default_rng(0), defaultdict(list)
    for piece in pieces(is_commercial):
        notes, bars = notes_of(piece)
        if piece.corpus.split()[-1] in ("phrases", "textbook"):
            found[piece.corpus].append(_example(piece, notes, bars))
            continue
        found[piece.corpus].append(_example(piece, notes, bars))
        for _ in range(VOICINGS - 1):
            found[piece.corpus].append(_example(piece, *_revoiced(notes, bars, rng)))
        # A piece's opening is in its key, but so is any stretch of a pop song.
        last = len(bars) - LOOP_BARS if "pop" in piece.corpus else 1
        for first in range(0, last, LOOP_BARS):
            own = bars.between(first, min(first + LOOP_BARS, len(bars)))
            inside = notes[(notes["start"] >= own.lines[0]) & (notes["start"] < own.lines[-1])]
            if len(inside):
                found["loops"].append(_example(piece, inside, own))
    if is_commercial:
        # No cadence is labelled then, and an unfitted output would name them at random.
        for example in (example for own in found.values() for example in own):
            example["cadence"][:] = 0
    return dict(found)


def _revoiced(notes, bars, rng):
    """The same harmony in another register and texture, and perhaps in other note values."""
    notes = notes.copy()
    bass, top = np.empty((2, len(notes)), np.int64)
    for n, start in enumerate(notes["start"]):
        near = notes[max(n - 40, 0) : n + 12]
        pitches = near["pitch"][(near["start"] <= start) & (near["end"] > start)]
        bass[n], top[n] = pitches.min(), pitches.max()
    is_inner = (notes["pitch"] > bass) & (notes["pitch"] < top)
    moved = notes["pitch"] + rng.choice([-12, 12], len(notes))
    is_moved = is_inner & (moved > bass) & (rng.random(len(notes)) < rng.choice([0, 0.3]))
    notes["pitch"] = np.where(is_moved, moved, notes["pitch"])
    # The network is the same in every key, so only the octave is new to it.
    notes["pitch"] = (notes["pitch"] + rng.choice([-12, 0, 0, 0, 12])).clip(0, 127)
    notes = notes[~is_inner | (rng.random(len(notes)) >= rng.choice([0, 0.15, 0.5]))]
    if rng.random() < 0.3:
        lengths = (notes["end"] - notes["start"]) * rng.uniform(0.6, 1.05, len(notes))
        notes["start"] += rng.integers(0, BEAT // 24, len(notes))
        notes["end"] = notes["start"] + lengths.astype(np.int64) + 1
    if rng.random() < 0.4 and (np.diff(bars.lines) % (2 * bars.pulses) == 0).mean() > 0.9:
        bars = Bars(bars.lines, 2 * bars.pulses)
    return in_order(notes), bars


def _example(piece, notes, bars):
    frames = frames_of(notes, bars, home_of(notes, bars))
    heard = {"views": frames.views.astype(np.float16), "signs": frames.signs.astype(np.float16)}
    return heard | targets_of(piece, frames.edges)


def labels_of(piece):
    """Chords that are given only beat by beat have no inversion, and may have no key."""
    return piece.labels or [
        Label(start, start + 1, root, kind, None, (tonic, mode) if mode else None, None)
        for start, root, kind, tonic, mode in piece.chords
    ]


def targets_of(piece, edges):
    """For each frame. `kinds` has a bit for each of `KINDS` that would be right."""
    middles = (edges[:-1] + np.diff(edges) * 0.45) / BEAT
    names = ("root", "kinds", "inversion", "key", "goal", "change", "cadence")
    found = {name: np.full(len(middles), UNKNOWN, np.int16) for name in names}
    for label in labels_of(piece):
        own = slice(*middles.searchsorted([label.start, label.end]))
        family = next((each for each in FAMILIES if label.kind in each), KINDS)
        kinds = [label.kind] if piece.labels and label.kind is not None else family
        found["root"][own] = label.root
        found["kinds"][own] = sum(1 << KINDS.index(kind) for kind in kinds)
        found["inversion"][own] = UNKNOWN if label.inversion is None else label.inversion
        found["key"][own] = KEYS.index(Key(*label.key)) if label.key else UNKNOWN
        found["goal"][own] = GOALS.index(label.goal) if label.goal in GOALS else UNKNOWN
    chords = np.stack([found[name] for name in ("root", "kinds", "inversion")])
    is_known = (found["root"][1:] >= 0) & (found["root"][:-1] >= 0)
    found["change"][1:] = np.where(is_known, np.diff(chords).any(axis=0), UNKNOWN)
    if piece.cadences is not None and edges[-1] >= ticks(piece.piece.clips[0].end) - BEAT:
        found["cadence"][: None if piece.is_complete else -12] = 0
        for time, kind in piece.cadences:
            frame = min(edges.searchsorted(ticks(time) + 1, "right"), len(middles)) - 1
            found["cadence"][frame] = CADENCES.index(kind) if kind in CADENCES else UNKNOWN
    return found
