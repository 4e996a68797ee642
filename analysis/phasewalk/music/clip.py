"""Notes, clips and pieces. Times are in beats (quarter notes), as in Live."""

from collections.abc import Iterable

from msgspec import Struct

from phasewalk.music.pads import Kind

Span = tuple[float, float]
#: For one piece, in any format.
MAX_NOTES, MAX_BEATS = 200_000, 100_000


class Note(Struct, frozen=True):
    """A note with every field that Live stores."""

    pitch: int
    start: float
    duration: float
    velocity: float = 100.0
    mute: bool = False
    probability: float = 1.0
    velocity_deviation: float = 0.0
    release_velocity: float = 64.0

    @property
    def end(self) -> float:
        return self.start + self.duration


class Metre(Struct, frozen=True):
    """A time signature, from the bar line at `start` onwards."""

    numerator: int = 4
    denominator: int = 4
    start: float = 0.0


class Clip(Struct, frozen=True):
    """One instrument's notes. The `length` beats from `start` play; notes may lie outside them."""

    notes: tuple[Note, ...]
    length: float
    start: float = 0.0
    metres: tuple[Metre, ...] = (Metre(),)
    name: str = ""
    #: Known to play drums: it is on MIDI channel 10 or on a track with a Drum Rack.
    percussion: bool = False
    #: The host plays exactly this region round and round.
    loops: bool = False
    #: The pitch classes of Live's scale, if its scale mode is on.
    host_scale: tuple[int, ...] = ()
    #: Where the sustain pedal is down, in order.
    pedal: tuple[Span, ...] = ()
    #: Where the pitch wheel is off centre, or the channel changes between drums and pitches.
    #: In order. No note changes or starts there.
    bends: tuple[Span, ...] = ()
    #: From which beat each tempo holds, and its beats per minute. For listening and export only.
    tempos: tuple[tuple[float, float], ...] = ((0.0, 120.0),)
    #: The indexes of the only notes that may change. Empty if all may.
    selection: tuple[int, ...] = ()
    #: The pads of its Drum Rack whose kinds are known, or None if it is not known to have a rack.
    pads: tuple[tuple[int, Kind], ...] | None = None
    #: For each of the 128 keys, the cents at which it sounds. Empty if key n sounds at 100 n.
    tuning: tuple[int, ...] = ()
    #: The host plays it once when it is launched, because its Loop is off.
    once: bool = False
    #: The name of its track in a Live Set, or of its own file in a band of files.
    track: str = ""

    @property
    def tempo(self) -> float:
        """The beats per minute at which it opens."""
        return self.tempos[0][1] if self.tempos else 120.0

    @property
    def end(self) -> float:
        return self.start + self.length


def joined_spans(spans: Iterable[Span]) -> tuple[Span, ...]:
    """In order, with those that overlap as one."""
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and start < joined[-1][1]:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return tuple(joined)


class Piece(Struct, frozen=True):
    """Clips that sound together. Each file format adds what else its file holds."""

    name: str
    clips: tuple[Clip, ...]

    def printed_bars(self) -> tuple[tuple[float, str], ...]:
        """For a score, each measure as played: the beat of its downbeat, and its printed number.

        A pickup's downbeat lies before its first note.
        """
        return ()
