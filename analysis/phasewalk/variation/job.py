"""What goes into the pipeline, and what comes out."""

from collections.abc import Callable, Mapping
from typing import Any

from msgspec import Struct

from phasewalk.features.roles import Role
from phasewalk.music.clip import Clip
from phasewalk.music.take import Take

#: Told the share of a job that is done, from 0 to 1.
Progress = Callable[[float], None]


class Job(Struct, frozen=True):
    #: Clips that sound together.
    clips: tuple[Clip, ...]
    #: The indexes of those to vary. The rest are only listened to.
    varied: tuple[int, ...]
    #: Pieces to cross them with. Each clip is crossed with the likest clip of each.
    partners: tuple[tuple[Clip, ...], ...]
    #: Parameter values by name, as numbers or text. Those left out take their defaults.
    values: Mapping[str, Any]
    #: The piece's name, such as its file's, by which the history knows the job.
    title: str = ""
    #: Loops that sound along with the clips. They are heard, and have no part in the takes.
    band: tuple[Clip, ...] = ()
    #: A take's number and the plan in its recipe, to make that take alone.
    plan: tuple[int, str] | None = None

    @property
    def partner_clips(self) -> tuple[Clip, ...]:
        """In the order in which a note's `parent` counts them, from 1."""
        return tuple(clip for piece in self.partners for clip in piece)


class Result(Struct, frozen=True):
    """The takes of one source, with what the engine made of it."""

    takes: tuple[Take, ...]
    #: What each clip was taken to be.
    roles: tuple[Role, ...]
    #: Sentences for the user: why there are fewer takes, or what was done instead.
    remarks: tuple[str, ...]
    #: Such as "A minor". Empty for drums, and for too few pitches to tell.
    key: str = ""
