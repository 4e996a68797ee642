"""Analysed notes that came with no score, written out as one."""

from collections import defaultdict
from fractions import Fraction

from music21 import chord, clef, key, meter, note, stream

from phasewalk.music.bars import bar_length, pulse_length
from phasewalk.music.clip import Piece
from phasewalk.music.key import signature_for
from phasewalk.music.table import BEAT
from phasewalk.report.analysis import Record, rows_of
from phasewalk.report.subject import metre_at
from phasewalk.report.text import pitch_name

MOST_PARTS = 8
#: A part with a tenth of its notes below the first pitch, and above the second, gets two staves.
BASS_STAFF, TREBLE_STAFF, MIDDLE_C = 57, 66, 60
#: For each onset, the length of each pitch.
Events = dict[Fraction, dict[int, Fraction]]


def transcribed(piece: Piece, record: Record, most_bars: int | None) -> tuple[stream.Score, float]:
    """On a grid of sixteenths and triplets, with the beat at which its first bar starts."""
    rows = [row for row in rows_of(record) if row.surprise is not None]
    metre = metre_at(piece, rows[0].start)
    downbeat = rows[0].start - (rows[0].beat - 1) * pulse_length(metre) / BEAT
    bar, parts = bar_length(metre) / BEAT, defaultdict[str, Events](lambda: defaultdict(dict))
    for name, _, _, start, length, pitch, *_ in rows:
        if start - downbeat < (most_bars or len(rows) * 64) * bar:
            parts[name][_quantised(max(start - downbeat, 0))][pitch] = _quantised(min(length, 16))
    score, tonality = stream.Score(), record["tonal"].get("key", "C major")
    names = [part["name"] for part in record["parts"] if part["name"] in parts]
    for name in names[:MOST_PARTS]:
        for events in _staves(parts[name]):
            part = _staff(events, f"{metre.numerator}/{metre.denominator}", tonality)
            part.partName = "".join(filter(str.isprintable, name))
            score.insert(0, part)
    end = max(part.highestTime for part in score.parts)
    for part in score.parts:
        part.makeRests([0, -(-end // bar) * bar], fillGaps=True, inPlace=True)
        part.makeNotation(inPlace=True)
        for measure in part.getElementsByClass(stream.Measure):
            measure.number += int(rows[0].bar) - 1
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


def _staff(events: Events, metre: str, tonality: str) -> stream.Part:
    part, times = stream.Part(), sorted(events)
    pitches = sorted(pitch for notes in events.values() for pitch in notes)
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


def _quantised(beats: float) -> Fraction:
    choices = (Fraction(round(beats * division), division) for division in (4, 3))
    return min(choices, key=lambda choice: abs(choice - beats))
