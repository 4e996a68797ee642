"""A clip and its partners as series, and the state spaces that the settings ask for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from phasewalk.dynamics.dimension import best_dimension
from phasewalk.dynamics.embedding import Frame, centred, embed, present, require_length, whitened
from phasewalk.dynamics.lags import best_lag
from phasewalk.errors import PhasewalkError
from phasewalk.music.clip import Clip
from phasewalk.music.table import Floats
from phasewalk.parameters import Settings, Text
from phasewalk.thesis.parameters import (
    AUTO,
    COMPONENT_NAMES,
    DIMENSIONS,
    LAGS,
    REPRESENTATION,
    SPACE,
    WHITEN,
)
from phasewalk.thesis.series import HELD, Series, constant_rate, event_list, variable_rate

MOST_SAMPLES = 200_000
#: What a flow is made of unless told otherwise.
WHOLE_NOTES = ("pitch", "gap", "duration", "velocity")


@dataclass(frozen=True)
class Space:
    """Series that are embedded together."""

    names: tuple[str, ...]
    dimensions: tuple[int, ...]
    lags: tuple[int, ...]

    def states(self, series: Series, *, loop: bool = False, least: int = 2) -> Floats:
        values = np.column_stack([series[name] for name in self.names])
        require_length(len(values), self.dimensions, self.lags, states=least)
        return embed(values, dimension=self.dimensions, lag=self.lags, loop=loop)

    @property
    def readouts(self) -> list[int]:
        return list(present(self.dimensions, len(self.names)).tolist())

    def observed(self, states: Floats) -> Series:
        return dict(zip(self.names, states[:, self.readouts].T, strict=True))


@dataclass(frozen=True)
class Material:
    settings: Settings
    own: Series
    partners: tuple[Series, ...]

    def components(self, usual: Sequence[str] = ("pitch",)) -> tuple[str, ...]:
        chosen = tuple(dict.fromkeys(self.settings.read(COMPONENT_NAMES)))
        representation = self.settings[REPRESENTATION]
        # Where time is the axis, or is held beside each value, these are not series of their own.
        implied = {"events": (), "variable": ("gap",), "constant": ("gap", "duration")}[
            representation
        ]
        if wrong := [name for name in chosen if name in implied]:
            raise PhasewalkError(
                f"The {representation} representation has no {wrong[0]} to transform. "
                f"Use {REPRESENTATION.name}=events."
            )
        if {"pitch", "interval"} <= set(chosen):
            raise PhasewalkError("pitch and interval would both set the pitches. Choose one.")
        # At a variable rate, a velocity that hardly changes has too few values to model.
        pieces = (self.own, *self.partners)
        moving = [n for n in usual if n == "pitch" or all(len(piece[n]) > 8 for piece in pieces)]
        varied = moving if representation == "variable" else usual
        return chosen or tuple(name for name in varied if name not in implied)

    def columns(self, component: str) -> tuple[str, ...]:
        return (component, component + HELD) if component + HELD in self.own else (component,)

    def lengths(self, series: Series, name: str) -> Floats:
        """For how long each value of one of a piece's series holds, in a unit that pieces share."""
        if self.settings[REPRESENTATION] == "constant":
            return np.ones(len(series[name]))
        return series.get(name.removesuffix(HELD) + HELD, series["gap"])

    def spaces(self, usual: Sequence[str] = ("pitch",), *, apart: bool = False) -> list[Space]:
        """At a variable rate, components differ in length and join only their own times."""
        components = self.components(usual)
        single = [
            self._space(name, components.index(component), len(components))
            for component in components
            for name in self.columns(component)
        ]
        if apart or self.settings[SPACE] == "independent":
            return single
        size = 2 if self.settings[REPRESENTATION] == "variable" else len(single)
        return [joint(single[first : first + size]) for first in range(0, len(single), size)]

    def frame(self, space: Space, states: Floats) -> Frame:
        choice = self.settings[WHITEN]
        whiten = len(space.names) > 1 if choice == AUTO else choice == "yes"
        return whitened(states) if whiten else centred(states)

    def _space(self, name: str, place: int, count: int) -> Space:
        def given(parameter: Text[tuple[int, ...]]) -> int | None:
            values = self.settings.read(parameter)
            if len(values) not in (0, 1, count):
                raise PhasewalkError(
                    f"{parameter.name} has {len(values)} values for {count} components. "
                    "Give one, or one for each."
                )
            return values[place % len(values)] if values else None

        # Pieces that share a space are measured as one sequence.
        values = np.concatenate([series[name] for series in (self.own, *self.partners)])
        lag = given(LAGS) or best_lag(values)
        return Space(
            (name,), (given(DIMENSIONS) or max(best_dimension(values, lag=lag), 2),), (lag,)
        )


#: Gives new values for some of the series: one result, or several if there is a family of them.
Transform = Callable[[Material, np.random.Generator], list[Series]]


def unchanged(material: Material, rng: np.random.Generator) -> list[Series]:
    """The transform of the sieve method, in which the sieves do all the work."""
    names = [name for component in material.components() for name in material.columns(component)]
    return [{name: material.own[name] for name in names}]


def joint(spaces: Sequence[Space]) -> Space:
    return Space(
        tuple(name for space in spaces for name in space.names),
        tuple(dimension for space in spaces for dimension in space.dimensions),
        tuple(lag for space in spaces for lag in space.lags),
    )


def series_of(clip: Clip, settings: Settings, step: float) -> Series:
    if settings[REPRESENTATION] != "constant":
        return variable_rate(clip) if settings[REPRESENTATION] == "variable" else event_list(clip)
    if clip.length / step > MOST_SAMPLES:
        raise PhasewalkError(
            f"That step gives over {MOST_SAMPLES:,} samples. Use a longer raw.step."
        )
    return constant_rate(clip, step)
