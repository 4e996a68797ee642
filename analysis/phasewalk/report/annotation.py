"""An analysis written into a score, and as RomanText."""

import copy
from bisect import bisect_right
from fractions import Fraction
from itertools import groupby
from typing import Any

from music21 import articulations, corpus, expressions, stream

from phasewalk.formats.scores.layout import layout_of
from phasewalk.formats.scores.piece import ScorePiece
from phasewalk.formats.scores.sounding import sounds_of, starts_of
from phasewalk.music.clip import Piece
from phasewalk.music.table import ticks
from phasewalk.report.analysis import Record
from phasewalk.report.harmonies import DOUBTFUL
from phasewalk.report.stacking import (
    CADENCE_HEIGHT,
    NUMERAL_HEIGHT,
    PEDAL_HEIGHT,
    with_raised_figures,
)
from phasewalk.report.subject import metre_at
from phasewalk.report.text import (
    CADENCE_SIGNS,
    MOTIF_COLOURS,
    NON_CHORD_SIGNS,
    corpus_folders,
    printed_chords,
    provenance,
    title_of,
    unrepeated,
)

GREY = "#707a85"


def annotated(piece: ScorePiece, record: Record, shift: float = 0) -> stream.Score:
    """A copy of the score. `shift` is the beats from the record's times to the piece's."""
    score = copy.deepcopy(piece.score)
    layout = layout_of(score)
    once = range(len(layout.bars))
    starts, staves = starts_of(layout, once), [staff for part in layout.parts for staff in part]
    nows, marked = [now for _, _, now in piece.route], set[tuple[float, object]]()

    def written(time: float) -> float:
        start, _, now = piece.route[max(bisect_right(nows, time + shift) - 1, 0)]
        return max(start + time + shift - now, start)

    def mark(time: float, row: str, element: Any, staff: int) -> None:
        """What is played twice is marked once."""
        time = written(time)
        bar, measures = max(bisect_right(starts[:-1], time) - 1, 0), staves[staff].measures
        if (time, row) not in marked and bar < len(measures) and time < starts[-1]:
            marked.add((time, row))
            measures[bar].insert(Fraction(time - starts[bar]).limit_denominator(96), element)

    tonal, last_key = record["tonal"], ""
    for chord in printed_chords(record):
        key = f"{_key_sign(chord['key'])}: " if chord["key"] != last_key else ""
        is_doubtful = chord["confidence"] < DOUBTFUL
        numeral = with_raised_figures(chord["numeral"]) + "?" * is_doubtful
        words = _words(_with_signs(key) + numeral, NUMERAL_HEIGHT)
        words.style.color = GREY if is_doubtful else None
        mark(chord["start"], "numeral", words, -1)
        last_key = chord["key"]
    for cadence in unrepeated(record, tonal.get("cadences", [])):
        words = _words(CADENCE_SIGNS[cadence["cadence"]], CADENCE_HEIGHT)
        words.style.fontWeight = "bold"
        mark(cadence["start"], "cadence", words, -1)
    for pedal in unrepeated(record, record["pedals"]):
        words = _words(f"{pedal['pedal']} pedal to bar {pedal['last_bar']}", PEDAL_HEIGHT)
        mark(pedal["start"], "pedal", words, -1)
    for section in unrepeated(record, record["sections"]):
        mark(section["start"], "section", expressions.RehearsalMark(section["label"]), 0)
    sounds = [sound for part in layout.parts for sound in sounds_of(part, once, starts)]
    # Of two parts in unison, the upper is marked.
    heads = {(ticks(float(each.start)), each.heads[0].pitch): each.heads for each in sounds[::-1]}
    for motif, colour in zip(record["motifs"], MOTIF_COLOURS, strict=False):
        for start, pitch in (note for entry in motif["entries"] for note in entry):
            for head in heads.get((ticks(written(start)), pitch), ()):
                head.member.style.color = colour
    signed = set[int]()
    for note in unrepeated(record, record["non_chord_notes"]):
        # A suspension is marked where it is held over, if the score has a head there.
        own = heads.get((ticks(written(note["onset"])), note["pitch"]), [])
        for head in own[-1:] if note["start"] > note["onset"] else own[:1]:
            if id(head.element) not in signed:
                signed.add(id(head.element))
                sign = articulations.Fingering(NON_CHORD_SIGNS[note["kind"]])
                head.element.articulations.append(sign)
    return score


def _with_signs(key: str) -> str:
    return key[:1] + key[1:].replace("b", "♭").replace("#", "♯")


def _words(text: str, height: int) -> Any:
    words: Any = expressions.TextExpression(text)
    words.placement = "below"
    words.style.fontStyle = "normal"
    words.style.absoluteY = height
    return words


def roman_text(piece: Piece, record: Record) -> str:
    """Each printed measure once."""
    header = {
        "Composer": _composer(piece, record),
        "Title": title_of(record),
        "Analyst": "Phasewalk",
        "Note": provenance(record),
    }
    lines = [*(f"{tag}: {' '.join(text.split())}" for tag, text in header.items() if text), ""]
    last_metre, last_key, last_bar = "", "", -1
    for bar, chords in groupby(record["tonal"].get("chords", ()), lambda chord: chord["bar"]):
        listed = list(chords)
        if not bar.isdigit() or int(bar) <= last_bar:
            continue
        metre = metre_at(piece, listed[0]["start"])
        if (signature := f"{metre.numerator}/{metre.denominator}") != last_metre:
            lines.append(f"Time Signature: {signature}")
        words, last_metre, last_bar, last_beat = [f"m{bar}"], signature, int(bar), 0
        for chord in listed:
            # An excerpt of one bar under a repeat sign has that bar twice running.
            if chord["metre_beat"] <= last_beat:
                break
            words.append(f"b{(last_beat := chord['metre_beat']):.4g}")
            if (key := _key_sign(chord["key"])) != last_key:
                words.append(f"{key}:")
            words.append(chord["numeral"])
            last_key = key
        lines.append(" ".join(words))
    return "\n".join(lines) + "\n"


def _composer(piece: Piece, record: Record) -> str:
    """Many scores in music21's corpus name none, but lie in their composer's folder."""
    about = piece.score.metadata if isinstance(piece, ScorePiece) else None
    if about and about.composer:
        return str(about.composer)
    folders = corpus.corpora.CoreCorpus().directoryInformation
    own = (each for each in folders if [each.directoryName] == corpus_folders(record)[:1])
    return next((str(each.directoryTitle) for each in own if each.isComposer), "")


def _key_sign(name: str) -> str:
    """A capital for a major third, as in "Bb", and else a small letter."""
    tonic, mode = name.split()
    return tonic if mode in ("major", "lydian", "mixolydian") else tonic.lower()
