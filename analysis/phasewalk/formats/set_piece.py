"""A clip of a Live Set, as a piece."""

from collections.abc import Callable

from phasewalk.music.clip import Clip, Piece


class SetPiece(Piece, frozen=True):
    """One clip of a Set. Each is a piece of its own, since they need not sound together."""

    track: str
    #: "session" or "arrangement".
    view: str
    #: Gives the other clips that sound with it. A Set may have thousands, so none is found early.
    band: Callable[[], tuple[Clip, ...]] = tuple
