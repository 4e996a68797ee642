"""Pieces with their analysts' chords, keys and phrases."""

import gzip
import json
import re
import tempfile
import warnings
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

from phasewalk import api
from phasewalk.formats.scores.piece import clips_to_vary
from phasewalk.formats.sources import expand
from phasewalk.music.chord import CHORDS
from phasewalk.music.spelling import fifths_of
from tests.material import DATA

#: The first twenty in Riemenschneider's order, which music21's corpus has analyses of.
CHORALES = (
    "269 347 153.1 86.6 267 281 17.7 40.8 248.12-2 38.6 "
    "41.6 65.2 33.6 184.5 277 311 145.5 318 351 302"
)
QUALITIES = {
    **dict.fromkeys(("M", "maj", "maj6", "major triad"), ""),
    **dict.fromkeys(("m", "min", "min6", "minor triad"), "m"),
    **dict.fromkeys(("o", "dim", "diminished triad"), "dim"),
    **dict.fromkeys(("+", "+7", "aug", "augmented triad"), "aug"),
    **dict.fromkeys(("Mm7", "7", "dominant seventh chord"), "7"),
    **dict.fromkeys(("mm7", "min7", "minor seventh chord"), "m7"),
    **dict.fromkeys(("maj7", "major seventh chord"), "maj7"),
    **dict.fromkeys(("%7", "hdim7", "half-diminished seventh chord"), "m7b5"),
    **dict.fromkeys(("o7", "dim7", "diminished seventh chord"), "dim7"),
    **dict.fromkeys(("sus4", "sus4(b7)"), "sus4"),
    "sus2": "sus2",
}
#: The numeral network knows these too.
MORE_QUALITIES = {"MM7": "maj7", "Ger": "Ger", "Fr": "Fr", "It": "It"}
CHORALE_SIXTHS = {"German": "Ger", "French": "Fr", "Italian": "It"}
#: The corpora with no non-commercial licence. The others are DCML's, and "folk", which has Essen.
COMMERCIAL = (
    "wtc",
    "lieder",
    "chorales",
    "pop",
    "pop-cl",
    "phrases",
    "fiddle",
    "dances",
    "textbook",
)
FIDDLE_BOOKS = ("oneills1850", "ryansMammoth")
#: By an ABC header's word: the mode, and how many such tunes there are for each that is read.
HEADER_MODES = {
    "": ("major", 16),
    "m": ("minor", 4),
    "dor": ("dorian", 1),
    "mix": ("mixolydian", 1),
}
FOLK_BOOKS = ("essenFolksong/altdeu10", "essenFolksong/ballad20", "oneills1850/0051-0100")


class Label(NamedTuple):
    """An analyst's chord. Times are in quarter notes, and None is not known."""

    start: float
    end: float
    root: int
    #: One of the numeral network's `KINDS`.
    kind: str | None
    inversion: int | None
    key: tuple[int, str] | None
    #: The semitones from the root up to the chord that it is applied to, or 0.
    goal: int | None


@dataclass
class Annotated:
    corpus: str
    name: str
    piece: api.Piece
    #: A tonic's pitch class, and "major" or "minor".
    key: tuple[int, str]
    #: (start in quarter notes, root, quality or None, local tonic, local mode).
    chords: list = field(default_factory=list)
    #: The bars, from 0, at which a section gives way to another kind.
    boundaries: list = field(default_factory=list)
    labels: list = field(default_factory=list)
    #: (start in quarter notes, kind such as "PAC"), or None if nobody marked them.
    cadences: list | None = None
    is_complete: bool = True


@cache
def collected(name="annotated/annotated"):
    """A file of the collection. By default, Mozart's sonata movements and the pop songs."""
    with gzip.open(DATA / f"{name}.jsonl.gz", "rt", encoding="utf-8") as file:
        return [from_row(json.loads(line)) for line in file]


def from_row(row):
    metres = tuple(api.Metre(*metre) for metre in row.get("metres", [row["metre"]]))
    clips = tuple(
        api.Clip(tuple(api.Note(p, t, d) for t, p, d in notes), row["length"], 0, metres, name)
        for name, notes in row["parts"].items()
        if notes
    )
    chords = [(t, root, QUALITIES.get(quality), *key) for t, root, quality, *key in row["beats"]]
    letters = [letter for letter, bars in row.get("phrases", ()) for _ in range(bars)]
    return Annotated(
        corpus=row["corpus"],
        name=row["name"],
        piece=api.Piece(row["name"], clips),
        key=tuple(row["key"] or ()),
        chords=chords,
        boundaries=[n for n in range(1, len(letters)) if letters[n] != letters[n - 1]],
        labels=[_label(each) for each in row.get("labels", ())],
        cadences=row.get("cadences"),
        is_complete=row.get("complete", False),
    )


def _label(row):
    kind = "Cad" if row["figure"] == "64" else (QUALITIES | MORE_QUALITIES).get(row["quality"])
    goal = 0 if row["of"] is None else (row["of"] - row["root"]) % 12
    span, key = (row["start"], row["end"]), tuple(row["key"])
    # A pop chord has no numeral, so nobody said whether it is applied.
    return Label(*span, row["root"], kind, row["inversion"], key, goal if row["numeral"] else None)


@cache
def chorales():
    """Without repeats. One is left out if music21's roots show that its analysis does not align."""
    from music21 import converter

    warnings.filterwarnings("ignore", module="music21")
    found = []
    for number, name in enumerate(CHORALES.split(), 1):
        path = min(expand(f"corpus:bach/bwv{name}.mxl"), key=lambda path: len(path.name))
        text = path.parent / "choraleAnalyses" / f"riemenschneider{number:03}.rntxt"
        analysis = converter.parse(text, format="romantext")
        labels = sorted(analysis.recurse().getElementsByClass("RomanNumeral"), key=_place)
        piece, chords, agreed = api.read(path), [], []
        downbeats = {number: beat for beat, number in reversed(piece.written_bars)}
        for chord in piece.score.chordify().recurse().getElementsByClass("Chord"):
            if chord.beat % 1 == 0 and str(chord.measureNumber) in downbeats:
                label = ([r for r in labels if _place(r) <= _place(chord)] or labels[:1])[-1]
                start = (
                    downbeats[str(chord.measureNumber)]
                    + (chord.beat - 1) * chord.beatDuration.quarterLength
                )
                key = label.key.tonic.pitchClass, label.key.mode
                chords.append(
                    (start, label.root().pitchClass, QUALITIES.get(label.commonName), *key)
                )
                agreed.append(chord.root().pitchClass == label.root().pitchClass)
        if sum(agreed) >= 0.55 * len(agreed):
            written = api.Piece(name, clips_to_vary(piece))
            whole = _chorale_labels(labels, downbeats, written.clips[0].end)
            found.append(Annotated("chorales", name, written, chords[-1][3:], chords, [], whole))
    return found


def _chorale_labels(numerals, downbeats, end):
    numerals = [each for each in numerals if str(each.measureNumber) in downbeats]
    starts = [
        float(
            downbeats[str(each.measureNumber)] + (each.beat - 1) * each.beatDuration.quarterLength
        )
        for each in numerals
    ]
    found = []
    for numeral, start, stop in zip(numerals, starts, [*starts[1:], end], strict=True):
        root, key = numeral.root().pitchClass, (numeral.key.tonic.pitchClass, numeral.key.mode)
        kind = QUALITIES.get(numeral.commonName, CHORALE_SIXTHS.get(numeral.commonName.split()[0]))
        applied = numeral.secondaryRomanNumeralKey
        goal = (applied.tonic.pitchClass - root) % 12 if applied else 0
        if root == key[0] and numeral.inversion() == 2 and kind in ("", "m"):
            found.append(Label(start, stop, (root + 7) % 12, "Cad", 0, key, 0))
        else:
            found.append(Label(start, stop, root, kind, min(numeral.inversion(), 3), key, goal))
    return found


def _place(element):
    return element.measureNumber, float(element.beat)


@cache
def folk_tunes():
    """Those that end on the tonic that their header names. Their third gives the mode."""
    found = []
    for piece in (piece for book in FOLK_BOOKS for piece in api.read_all(f"corpus:{book}")[:120]):
        if not piece.clips:
            continue
        key = piece.score.recurse().getElementsByClass("Key").first()
        classes = [
            note.pitch % 12 for note in sorted(piece.written[0].notes, key=lambda n: n.start)
        ]
        if key and classes[-1] == key.tonic.pitchClass:
            minor, major = (classes.count((classes[-1] + third) % 12) for third in (3, 4))
            mode = "minor" if minor > major else "major"
            found.append(
                Annotated("folk", piece.name, api.Piece("", piece.written), (classes[-1], mode))
            )
    return found


@cache
def modal_tunes():
    """Every Dorian and Mixolydian tune of two fiddlers' books, and a sample of the others."""
    found, counts = [], Counter()
    for text in _tune_texts():
        header = re.search(r"^K: *([A-G][b#]?) *(dor|mix|m|)(?:in)? *$", text, re.MULTILINE | re.I)
        if not header:
            continue
        mode, every = HEADER_MODES[header[2].lower()]
        counts[mode] += 1
        if counts[mode] % every == 0:
            with suppress(api.PhasewalkError), tempfile.TemporaryDirectory() as folder:
                Path(folder, "tune.abc").write_text(text, encoding="utf-8")
                piece = api.Piece("", api.read(Path(folder, "tune.abc")).written)
                tonic = 7 * fifths_of(header[1].capitalize()) % 12
                last = max(piece.clips[0].notes, key=lambda note: note.start).pitch
                # A header that names no mode often gives only the signature.
                if mode != "major" or (last - tonic) % 12 in (0, 4):
                    found.append(Annotated("fiddle", str(len(found)), piece, (tonic, mode)))
    return found


def _tune_texts():
    for path in (path for book in FIDDLE_BOOKS for path in expand(f"corpus:{book}")):
        text = path.read_text(encoding="utf-8", errors="replace")
        yield from re.split(r"^(?=X:)", text, flags=re.MULTILINE)[1:]


def fiddle_tunes(step):
    """Every so many of Ryan's collection, less the few whose ABC is refused."""
    for path in expand("corpus:ryansMammoth")[::step]:
        with suppress(api.PhasewalkError):
            yield api.read(path)


@cache
def dance_tunes():
    """Two strains of eight bars, each played twice. The repeats are written out."""
    found = []
    for piece in fiddle_tunes(8):
        pickup = int(piece.bars[0][1] == "0")
        played = [number for _, number in piece.bars][pickup:]
        if len(played) == 32 and played[0] == played[8] != played[16] == played[24]:
            plain = api.Piece("", piece.clips)
            found.append(Annotated("dances", piece.name, plain, (0, ""), [], [16 + pickup]))
    return found


@cache
def accompanied():
    """Short phrases, as a loop would be, with the chords of their songs."""
    with gzip.open(DATA / "pairs" / "pairs.jsonl.gz", "rt", encoding="utf-8") as file:
        rows = [row for row in map(json.loads, file) if any(row["chords"])]
    masks = {sum(1 << n for n in chord.classes): chord for chord in reversed(CHORDS)}
    found = []
    for row in rows:
        notes = tuple(api.Note(p, t / 12, d / 12) for t, p, d, _ in row["a"])
        clip = api.Clip(notes, row["length"] / 12, 0, (api.Metre(*row["metre"]),))
        chords = [(n, *masks[mask], 0, "") for n, mask in enumerate(row["chords"]) if mask in masks]
        found.append(
            Annotated(
                f"{row['role']} phrases", row["song"], api.Piece("", (clip,)), (0, ""), chords
            )
        )
    return found


def is_commercial(piece):
    return piece.corpus.split()[-1] in COMMERCIAL


def everything():
    return [
        *collected(),
        *chorales(),
        *folk_tunes(),
        *modal_tunes(),
        *dance_tunes(),
        *accompanied(),
    ]
