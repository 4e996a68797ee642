"""A piece made ready for analysis: its parts in the chosen bars, and a ruler to cite places by."""

from bisect import bisect_right
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from phasewalk.errors import PhasewalkError
from phasewalk.features.chords import Progression, find_chords
from phasewalk.features.evidence import beats_of
from phasewalk.features.keys import KeyEstimate, find_key
from phasewalk.features.listening import ClipAnalysis, analyse_clip, listen
from phasewalk.features.voices import top_line
from phasewalk.formats.scores.numbering import number_in
from phasewalk.formats.scores.piece import SLIVER, ScorePiece, signature_of
from phasewalk.music.bars import Bars
from phasewalk.music.clip import Metre, Piece
from phasewalk.music.table import BEAT, Ints, Mask, Table, in_order, joined, spans_in_ticks, ticks
from phasewalk.preparation import as_they_sound

Place = dict[str, str | float]
#: The first and last printed number of each run of bars. Empty for all.
Measures = tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class Ruler:
    #: Each bar as it is played: the tick of its downbeat, and its printed number.
    downbeats: Ints
    numbers: list[str]
    #: For each of them: the ticks of its metre's own beat, and whether it is analysed.
    beat_lengths: Ints
    is_chosen: Mask
    bars: Bars

    def index(self, times: Ints) -> Ints:
        return np.searchsorted(self.downbeats[1:], times, side="right")

    def struck_in(self, onsets: Ints) -> Ints:
        """As `index`, but a downbeat that is played a little early still opens its bar."""
        return self.index(onsets + BEAT // 16)

    def places(self, times: Ints) -> list[Place]:
        """Beats count from 1: `beat` in the felt beat, and `metre_beat` in the metre's own."""
        index, struck = self.index(times), self.struck_in(times)
        # An excerpt's first downbeat may be played early, in a bar that is not part of it.
        is_early = self.is_chosen[struck] & ~self.is_chosen[index]
        index = np.where(is_early, struck, index)
        times = np.where(is_early, self.downbeats[index], times)
        felt, own = (
            (1 + (times - self.downbeats[index]) / lengths).round(3).tolist()
            for lengths in (self.bars.pulses[self.bars.index(times)], self.beat_lengths[index])
        )
        return [
            {"bar": self.numbers[bar], "beat": beat, "metre_beat": metre_beat}
            for bar, beat, metre_beat in zip(index.tolist(), felt, own, strict=True)
        ]


@dataclass(frozen=True)
class Voice:
    name: str
    clip: ClipAnalysis
    #: Those that play in the chosen bars, in order.
    notes: Table
    #: False for the top or the bottom of a texture.
    is_whole: bool = True


@dataclass(frozen=True)
class Subject:
    piece: Piece
    parts: list[Voice]
    ruler: Ruler
    #: All the notes but the drums', in order. `parent` is each one's place in `parts`.
    pitched: Table
    #: The pitched notes of the analysed clips in all bars, and their chords.
    in_all_bars: Table
    progression: Progression
    #: The keys of the piece and of the chosen bars, from every part, whichever are analysed.
    key: KeyEstimate
    excerpt_key: KeyEstimate
    #: For each of the ruler's bars, its place on the page, which a repeated bar shares.
    written_places: Ints
    #: For a score: the sharps of its signature, and the ticks at which fermatas are played.
    signature: int | None
    fermatas: Ints
    #: The indexes of the chosen bars, from the first note's to the last that a note starts in or
    #: is held in for over a beat.
    played_bars: Ints

    @cached_property
    def line(self) -> Table:
        """The top line of all the pitched parts."""
        return top_line(self.pitched) if len(self.pitched) else self.pitched


def subject_of(piece: Piece, only: int | None, measures: Measures) -> Subject:
    """`only` is the index of the one clip to analyse."""
    indexes = range(len(piece.clips)) if only is None else [only]
    if not any(piece.clips[index].notes for index in indexes):
        raise PhasewalkError("It has no notes. Give a file that has some.")
    heard = listen([analyse_clip(clip) for clip in as_they_sound(piece.clips)])
    ruler = _ruler(piece, heard.scene.bars, measures)

    def chosen(notes: Table) -> Table:
        return notes.compress(ruler.is_chosen[ruler.struck_in(notes["start"])])

    parts, namesakes = list[Voice](), Counter[str]()
    for index in indexes:
        notes, name = chosen(heard.played(index)), piece.clips[index].name
        notes["parent"] = len(parts)
        if len(notes):
            # The channels of one MIDI track share its name, and rows tell parts apart by name.
            namesakes[name] += 1
            suffix = f" ({namesakes[name]})" if namesakes[name] > 1 else ""
            parts.append(Voice(name + suffix, heard.clips[index], notes))
    if not parts:
        highest = max(map(number_in, ruler.numbers))
        raise PhasewalkError(f"No note plays there. Choose measures up to {highest}.")
    tuned = [part.notes for part in parts if part.clip.is_pitched]
    pitched = in_order(joined(tuned or [parts[0].notes[:0]]))
    key = excerpt_key = heard.key
    if isinstance(piece, ScorePiece) and piece.written != piece.clips:
        # A repeat is heard twice but written once, and it is the score's key that is asked for.
        key = excerpt_key = listen([analyse_clip(clip) for clip in piece.written]).key
    if measures:
        notes = chosen(heard.pitched)
        excerpt_key = find_key(notes, find_chords(beats_of(notes, ruler.bars)))
    whole, progression = heard.pitched, heard.progression
    if only is not None and tuned and len(own := heard.played(only)) < len(whole):
        whole, progression = own, find_chords(beats_of(own, ruler.bars))
    every = joined([part.notes for part in parts])
    first = int(ruler.struck_in(every["start"]).min())
    held = ruler.index(every["end"] - BEAT - 1)
    last = int(np.maximum(ruler.struck_in(every["start"]), held).max())
    fermatas = piece.fermatas_played() if isinstance(piece, ScorePiece) else []
    return Subject(
        piece=piece,
        parts=parts,
        ruler=ruler,
        pitched=pitched,
        in_all_bars=whole,
        progression=progression,
        key=key,
        excerpt_key=excerpt_key,
        written_places=_written_places(piece, ruler),
        signature=signature_of(piece),
        fermatas=np.array(list(map(ticks, fermatas)), np.int64),
        played_bars=first + np.flatnonzero(ruler.is_chosen[first : last + 1]),
    )


def _written_places(piece: Piece, ruler: Ruler) -> Ints:
    if not isinstance(piece, ScorePiece):
        return np.arange(len(ruler.numbers))
    starts, _, nows = np.array([[ticks(beat) for beat in leg] for leg in piece.route]).T
    leg = (nows.searchsorted(ruler.downbeats, "right") - 1).clip(min=0)
    return np.unique(starts[leg] + ruler.downbeats - nows[leg], return_inverse=True)[1]


def first_playing(subject: Subject) -> list[list[str | float]]:
    """The number, start and end in beats of each chosen bar with notes, when it is first played.

    A bar that a repeat sign divides is listed in its two parts.
    """
    ruler, piece = subject.ruler, subject.piece
    if isinstance(piece, ScorePiece):
        legs = {start: (now, now + end - start) for start, end, now in reversed(piece.route)}
        spans = spans_in_ticks(sorted(legs.values()))
    else:
        spans = np.column_stack([ruler.downbeats, ruler.bars.lines[1:]])
    beats, bars = subject.progression.beats, ruler.index(spans[:, 0])
    heard = ruler.index(beats.edges[:-1][beats.sounding.any(axis=1)])
    is_listed = ruler.is_chosen[bars] & np.isin(bars, heard)
    pairs = zip(bars[is_listed].tolist(), (spans[is_listed] / BEAT).tolist(), strict=True)
    return [[ruler.numbers[bar], *span] for bar, span in pairs]


def is_among(printed: str, measures: Measures) -> bool:
    return not measures or any(first <= number_in(printed) <= last for first, last in measures)


def metre_at(piece: Piece, beat: float) -> Metre:
    metres = piece.clips[0].metres
    return metres[max(bisect_right(metres, beat + SLIVER, key=lambda each: each.start) - 1, 0)]


def _beat_length(metre: Metre) -> int:
    """As RomanText counts: the note that the lower number names, or three in compound time."""
    is_compound = metre.numerator % 3 == 0 and (metre.numerator > 3 or metre.denominator >= 8)
    return (12 if is_compound else 4) * BEAT // metre.denominator


def _ruler(piece: Piece, bars: Bars, measures: Measures) -> Ruler:
    if printed := piece.printed_bars():
        downbeats, numbers = np.array([ticks(b) for b, _ in printed]), [n for _, n in printed]
    else:
        # Bar 1 starts at beat 0, as on a DAW's ruler.
        first = 1 + int(bars.lines[0] // (bars.lines[1] - bars.lines[0]))
        downbeats, numbers = bars.lines[:-1], [str(first + n) for n in range(len(bars))]
    lengths = [_beat_length(metre_at(piece, tick / BEAT)) for tick in downbeats.tolist()]
    is_chosen = [is_among(number, measures) for number in numbers]
    return Ruler(downbeats, numbers, np.array(lengths), np.array(is_chosen), bars)
