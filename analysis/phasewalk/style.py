"""A style: what has been learned from a library of the user's music."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from phasewalk.errors import PhasewalkError
from phasewalk.features.events import event_onsets
from phasewalk.features.listening import ClipAnalysis, analyse_clip, listen
from phasewalk.features.voices import skyline
from phasewalk.music.clip import Clip, Piece
from phasewalk.music.key import C_MAJOR, Key
from phasewalk.music.table import BEAT, Floats, Ints, Table, in_order, joined, playing
from phasewalk.prediction.mixture import Mixture, online_chances, train
from phasewalk.prediction.readout import bits
from phasewalk.preparation import as_they_sound
from phasewalk.threads import on_one_thread

MOST_NOTES, LEAST_NOTES = 200_000, 16
#: Rhythms are counted in 24ths of a beat, with gaps of up to four beats.
UNIT, PHASES, GAPS = BEAT // 24, 24, 97


@dataclass(frozen=True, eq=False)
class Style:
    #: Of pitches, with every piece moved to the signature of C major.
    model: Mixture
    #: How often each gap follows each place in the beat: for pitched parts, then for drums.
    rhythms: Ints
    #: What it was learned from.
    pieces: int
    notes: int

    @cached_property
    def digest(self) -> str:
        learned = (*self.model.experts.pieces, self.rhythms)
        whole = b"|".join(array.astype("<i8").tobytes() for array in learned)
        return hashlib.sha256(whole).hexdigest()[:16]


#: Finds a style by its name.
Styles = Callable[[str], Style]


@on_one_thread()
def learn(pieces: Sequence[Piece], progress: Callable[[float], None] = lambda _: None) -> Style:
    """Each piece is heard whole, note by note, and again as its top line if that differs."""
    notes = sum(len(clip.notes) for piece in pieces for clip in piece.clips)
    if notes > MOST_NOTES:
        raise PhasewalkError(f"A style learns from up to {MOST_NOTES:,} notes. Give fewer clips.")
    if notes < LEAST_NOTES:
        raise PhasewalkError(f"A style needs {LEAST_NOTES} notes or more. Give more clips.")
    sequences, rhythms = [], np.zeros((2, PHASES, GAPS), np.int64)
    for piece in (piece for piece in pieces if piece.clips):
        scene = listen([analyse_clip(clip) for clip in as_they_sound(piece.clips)])
        clips = [clip for clip in scene.clips if len(clip.heard)]
        for clip in clips:
            count_rhythms(rhythms, clip)
        if pitched := [clip.heard for clip in clips if clip.role != "drums"]:
            heard = in_order(joined(pitched))
            heard["pitch"] = in_c(heard["pitch"], scene.key.key)
            top = skyline(heard)["pitch"]
            sequences.append(heard["pitch"].copy())
            if len(top) < len(heard):
                sequences.append(top.copy())
    # A library of drums alone has no pitches to teach, and one note teaches next to nothing.
    return Style(train(sequences or [np.array([60])], progress), rhythms, len(pieces), notes)


def count_rhythms(rhythms: Ints, clip: ClipAnalysis) -> None:
    positions = np.unique(clip.grid.snap(event_onsets(clip.heard)))
    cells = rhythm_cells(clip.grid.bars.beat_phase(positions[:-1]), np.diff(positions))
    np.add.at(rhythms[int(clip.role == "drums")], cells, 1)


def rhythm_cells(phases: Ints, gaps: Ints) -> tuple[Ints, Ints]:
    return phases // UNIT % PHASES, (gaps // UNIT).clip(0, GAPS - 1)


def surprises(clip: Clip, style: Style | None = None) -> Floats:
    """Each note's surprise in bits, given the notes before it. NaN for one that does not play."""
    heard, found = playing(clip), np.full(len(clip.notes), np.nan)
    if len(heard):
        found[heard["origin"]] = surprises_of(heard, listen([analyse_clip(clip)]).key.key, style)
    return found


def surprises_of(notes: Table, key: Key, style: Style | None) -> Floats:
    pitches = in_c(notes["pitch"], key)
    # Improvising uses the frozen mixture: one that learns from its own output soon repeats itself.
    return bits(online_chances(pitches, style.model if style else None), pitches)


def in_c(pitches: Ints, key: Key) -> Ints:
    return (pitches + key.semitones_to(C_MAJOR)).clip(0, 127)
