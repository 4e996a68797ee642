"""The opening of a piece in notation, engraved by verovio if that is installed."""

from collections import defaultdict
from fractions import Fraction
from importlib import import_module
from importlib.util import find_spec

from phasewalk.report.analysis import Record
from phasewalk.report.text import pitch_name

MOST_BARS, MOST_PARTS, MOST_BEATS = 16, 8, 128


def can_engrave() -> bool:
    return find_spec("verovio") is not None


def engraved(record: Record) -> str | None:
    """SVG of the notes as they were analysed, on a grid of sixteenths and triplets."""
    if not (can_engrave() and record["range"]):
        return None
    verovio = import_module("verovio")
    verovio.enableLog(verovio.LOG_OFF)
    toolkit = verovio.toolkit()
    page = {"pageWidth": 2600, "pageHeight": 8000, "adjustPageHeight": True, "svgViewBox": True}
    toolkit.setOptions({**page, "header": "none", "footer": "none"})
    return str(toolkit.renderToSVG(1)) if toolkit.loadData(_musicxml(record)) else None


def _musicxml(record: Record) -> str:
    from music21 import chord, key, meter, note, stream
    from music21.musicxml.m21ToXml import GeneralObjectExporter

    metre = meter.TimeSignature(record["metres"][0])
    rows = [row for row in record["rows"] if row[7] is not None]
    downbeat = rows[0][3] - (rows[0][2] - 1) * float(metre.beatDuration.quarterLength)
    end = min(MOST_BARS * float(metre.barDuration.quarterLength), MOST_BEATS)
    parts: dict[str, dict[Fraction, dict[int, Fraction]]] = defaultdict(lambda: defaultdict(dict))
    for name, _, _, start, length, number, *_ in (r for r in rows if r[3] - downbeat < end):
        parts[name][_written(max(start - downbeat, 0))][number] = _written(min(length, 16))
    tonic, mode = (tonality := record["tonal"].get("key", "C major")).split()
    signature, score = key.Key(tonic[0] + tonic[1:].replace("b", "-"), mode), stream.Score()
    names = dict.fromkeys(part["name"] for part in record["parts"] if part["name"] in parts)
    for name in list(names)[:MOST_PARTS]:
        part, events, times = stream.Part(), parts[name], sorted(parts[name])
        part.partName = "".join(filter(str.isprintable, name))
        part.append([meter.TimeSignature(metre.ratioString), key.KeySignature(signature.sharps)])
        for time, after in zip(times, [*times[1:], times[-1] + 16], strict=True):
            pitches = [_spelt(number, tonality) for number in events[time]]
            sound = chord.Chord(pitches) if len(pitches) > 1 else note.Note(pitches[0])
            longest = max(events[time].values())
            sound.quarterLength = (
                after - time if 2 * longest + Fraction(1, 4) >= after - time else longest or 0.25
            )
            part.insert(time, sound)
        score.insert(0, part)
    return GeneralObjectExporter(score).parse().decode("utf-8")


def _spelt(number: int, tonality: str) -> str:
    """As music21 writes it. It would read octave -1 as a flat, so the lowest are raised."""
    return pitch_name(max(number, number % 12 + 24), tonality).replace("b", "-")


def _written(beats: float) -> Fraction:
    choices = (Fraction(round(beats * division), division) for division in (4, 3))
    return min(choices, key=lambda choice: abs(choice - beats))
