"""A score as the rest of Phasewalk sees it."""

from bisect import bisect_left
from itertools import pairwise
from typing import TYPE_CHECKING

from msgspec.structs import replace

from phasewalk.errors import PhasewalkError
from phasewalk.music.clip import Clip, Note, Piece
from phasewalk.music.take import Take

if TYPE_CHECKING:
    from music21.stream import Score

#: The name of the MusicXML field that holds a take's recipe.
RECIPE_FIELD = "phasewalk-recipe"
#: Less than a tick, and more than the error of a tuplet's time as a float.
SLIVER = 1e-4


class Unread(Piece, frozen=True):
    """A tune that cannot be read, in a file whose others can. It has no clips."""

    reason: str


class ScorePiece(Piece, frozen=True):
    """Its `clips` are the parts as they sound, with the repeats played."""

    #: Never changed: takes are made from copies.
    score: "Score"
    #: The parts with each measure once and no grace notes, which is what gets varied.
    written: tuple[Clip, ...]
    #: Each part's grace notes, in the time of `written`, after the beat that each leads to.
    graces: tuple[tuple[tuple[float, Note], ...], ...]
    #: For each measure as played: its start and end in `written`, and its start in `clips`.
    route: tuple[tuple[float, float, float], ...]
    bars: tuple[tuple[float, str], ...]
    #: The same for `written`.
    written_bars: tuple[tuple[float, str], ...]
    #: The recipe, if the file is one of Phasewalk's takes.
    recipe: str | None
    #: The sharps of its first key signature, or with a minus the flats.
    signature: int
    #: The beats of `written` on which a fermata starts, in order.
    fermatas: tuple[float, ...]
    #: Where there are frets, the fewest semitones from a part's lowest note to its lowest string.
    room_below: int | None

    def printed_bars(self) -> tuple[tuple[float, str], ...]:
        return self.bars

    def fits(self, take: Take) -> bool:
        """Whether the take has the score's own measures, and so its repeats."""
        is_own = not take.sections and len(take.parts) == len(self.written)
        return is_own and abs(take.parts[0].clip.length - self.written[0].length) < 0.01

    def fermatas_played(self) -> list[float]:
        """The beats of `clips` on which a fermata starts, in order."""
        return [
            now + beat - start
            for start, end, now in self.route
            for beat in self.fermatas[
                bisect_left(self.fermatas, start) : bisect_left(self.fermatas, end)
            ]
        ]

    def _stops(self) -> list[float]:
        """For each measure as played: the beat of `written` at which the player next jumps."""
        stops = [self.route[-1][1]]
        for (start, _, _), (_, end, _) in pairwise(reversed(self.route)):
            stops.append(stops[-1] if start == end else end)
        return stops[::-1]

    def played(self, take: Take) -> list[Clip]:
        """The take as it sounds, with the score's repeats and grace notes."""
        if not self.fits(take):
            return [part.clip for part in take.parts]
        clips = []
        for clip, part, graces in zip(self.clips, take.parts, self.graces, strict=True):
            placed = [*((note.start, note) for note in part.clip.notes), *graces]
            placed.sort(key=lambda entry: entry[0])
            beats = [beat + SLIVER for beat, _ in placed]
            # A take may fill the silence before a pickup, which belongs to no measure.
            notes = [note for _, note in placed[: bisect_left(beats, self.route[0][0])]]
            notes += [
                # A tie does not hold across a jump.
                replace(
                    note,
                    start=max(note.start + now - start, 0),
                    duration=note.duration - max(note.end - stop, 0),
                )
                for (start, end, now), stop in zip(self.route, self._stops(), strict=True)
                for _, note in placed[bisect_left(beats, start) : bisect_left(beats, end)]
            ]
            clips.append(replace(clip, notes=tuple(notes)))
        return clips


def check_read(piece: Piece) -> None:
    if isinstance(piece, Unread):
        raise PhasewalkError(piece.reason)


def clips_to_vary(piece: Piece, *, for_song: bool = False) -> tuple[Clip, ...]:
    """A score is varied as it is written, and arranged as it is played."""
    return piece.written if isinstance(piece, ScorePiece) and not for_song else piece.clips


def signature_of(piece: Piece) -> int | None:
    return piece.signature if isinstance(piece, ScorePiece) else None


def clips_played(piece: Piece, take: Take) -> list[Clip]:
    if isinstance(piece, ScorePiece):
        return piece.played(take)
    return [part.clip for part in take.parts]
