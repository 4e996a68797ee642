"""The analysed music in notation: a score itself, or else its notes written out."""

from collections import defaultdict
from fractions import Fraction
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

from phasewalk.formats.scores.piece import ScorePiece
from phasewalk.music.bars import bar_length, pulse_length
from phasewalk.music.clip import Piece
from phasewalk.music.key import signature_for
from phasewalk.music.table import BEAT
from phasewalk.report.analysis import Record
from phasewalk.report.text import pitch_name

if TYPE_CHECKING:
    from music21.stream import Part, Score

#: Of a page's notation, and of the notes that are written out.
MOST_BARS, MOST_PARTS = 32, 8
#: A part with a tenth of its notes below the first pitch, and above the second, gets two staves.
BASS_STAFF, TREBLE_STAFF, MIDDLE_C = 57, 66, 60
#: For each onset, the length of each pitch.
Events = dict[Fraction, dict[int, Fraction]]


def can_engrave() -> bool:
    return find_spec("verovio") is not None


def engraved(piece: Piece, record: Record) -> str | None:
    """SVG of the opening, if verovio is installed."""
    if not (can_engrave() and record["range"]):
        return None
    verovio = import_module("verovio")
    verovio.enableLog(verovio.LOG_OFF)
    toolkit = verovio.toolkit()
    page = {"pageWidth": 2600, "pageHeight": 30000, "adjustPageHeight": True, "svgViewBox": True}
    toolkit.setOptions({**page, "header": "none", "footer": "none", "spacingLinear": 0.4})
    text = annotated_musicxml(piece, record, MOST_BARS).decode("utf-8")
    return str(toolkit.renderToSVG(1)) if toolkit.loadData(text) else None


def annotated_musicxml(piece: Piece, record: Record, most_bars: int | None = None) -> bytes:
    """With numerals, cadences, sections and motifs. `most_bars` count from the first analysed."""
    from phasewalk.formats.scores.sounding import piece_of
    from phasewalk.formats.scores.writing import musicxml_of
    from phasewalk.report.annotation import annotated

    def made() -> "Score":
        if not isinstance(piece, ScorePiece):
            score, downbeat = _written_out(piece, record, most_bars)
            return annotated(piece_of(score, piece.name), record, -downbeat)
        score = annotated(piece, record)
        first = [number for _, number in piece.written_bars].index(record["rows"][0][1])
        for part in score.parts if most_bars else ():
            # The opening bar holds the clefs and signatures, so only the end is cut.
            part.remove(list(part.getElementsByClass("Measure"))[first + (most_bars or 0) :])
        return score

    return musicxml_of(made, "The analysis", "Use --json or --romantext.")


def _written_out(piece: Piece, record: Record, most_bars: int | None) -> tuple["Score", float]:
    """On a grid of sixteenths and triplets, with the beat at which its first bar starts."""
    from music21 import stream

    metre, rows = piece.clips[0].metres[0], [row for row in record["rows"] if row[7] is not None]
    downbeat = rows[0][3] - (rows[0][2] - 1) * pulse_length(metre) / BEAT
    bar, parts = bar_length(metre) / BEAT, defaultdict[str, Events](lambda: defaultdict(dict))
    for name, _, _, start, length, pitch, *_ in rows:
        if start - downbeat < (most_bars or len(rows) * 64) * bar:
            parts[name][_written(max(start - downbeat, 0))][pitch] = _written(min(length, 16))
    score, tonality = stream.Score(), record["tonal"].get("key", "C major")
    for name in list(dict.fromkeys(p["name"] for p in record["parts"] if p["name"] in parts))[
        :MOST_PARTS
    ]:
        for events in _staves(parts[name]):
            part = _staff(events, f"{metre.numerator}/{metre.denominator}", tonality)
            part.partName = "".join(filter(str.isprintable, name))
            score.insert(0, part)
    end = max(part.highestTime for part in score.parts)
    for part in score.parts:
        part.makeRests([0, -(-end // bar) * bar], fillGaps=True, inPlace=True)
        part.makeNotation(inPlace=True)
        for measure in part.getElementsByClass(stream.Measure):
            measure.number += int(rows[0][1]) - 1
    return score, downbeat


def _staves(events: Events) -> list[Events]:
    pitches = sorted(pitch for chord in events.values() for pitch in chord)
    if (
        pitches[len(pitches) // 10] >= BASS_STAFF
        or pitches[-1 - len(pitches) // 10] <= TREBLE_STAFF
    ):
        return [events]
    hands = (
        {
            time: {p: n for p, n in chord.items() if (p >= MIDDLE_C) == is_upper}
            for time, chord in events.items()
        }
        for is_upper in (True, False)
    )
    return [{time: chord for time, chord in hand.items() if chord} for hand in hands]


def _staff(events: Events, metre: str, tonality: str) -> "Part":
    from music21 import chord, clef, key, meter, note, stream

    part, times = stream.Part(), sorted(events)
    pitches = sorted(pitch for chord in events.values() for pitch in chord)
    sign = clef.TrebleClef() if pitches[len(pitches) // 2] >= MIDDLE_C else clef.BassClef()
    part.append([sign, meter.TimeSignature(metre), key.KeySignature(signature_for(tonality))])
    for time, after in zip(times, [*times[1:], None], strict=True):
        names = [_spelt(number, tonality) for number in events[time]]
        sound = chord.Chord(names) if len(names) > 1 else note.Note(names[0])
        longest = max(events[time].values()) or Fraction(1, 4)
        is_legato = after is not None and 2 * longest + Fraction(1, 4) >= after - time
        sound.quarterLength = after - time if after is not None and is_legato else longest
        part.insert(time, sound)
    return part


def _spelt(number: int, tonality: str) -> str:
    """As music21 writes it. It would read octave -1 as a flat, so the lowest are raised."""
    return pitch_name(max(number, number % 12 + 24), tonality).replace("b", "-")


def _written(beats: float) -> Fraction:
    choices = (Fraction(round(beats * division), division) for division in (4, 3))
    return min(choices, key=lambda choice: abs(choice - beats))
