"""Flows through one piece's state space, and the three chimaeras of several (sections 3.3, 5.3)."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast, get_args

import numpy as np

from phasewalk.dynamics.components import pca
from phasewalk.dynamics.flow import Field, Rule, follow, reordered
from phasewalk.dynamics.wavelets import wavelet_bands
from phasewalk.errors import PhasewalkError
from phasewalk.music.table import Floats
from phasewalk.parameters import AMOUNT
from phasewalk.thesis.bands import wavelet_options
from phasewalk.thesis.material import WHOLE_NOTES, Material, Space, joint
from phasewalk.thesis.parameters import (
    ALIGN,
    ARC_NEIGHBOURS,
    CROSS,
    EXPONENT,
    NEIGHBOURS,
    NOTES,
    RULE,
    START,
)
from phasewalk.thesis.series import Series


def flow(material: Material, rng: np.random.Generator) -> list[Series]:
    rule = material.settings[RULE]
    result: Series = {}
    for space in material.spaces(WHOLE_NOTES):
        if rule == "reorder":
            states = space.states(material.own, loop=True)
            near = material.settings[NEIGHBOURS]
            order = reordered(material.frame(space, states).into(states), rng, neighbours=near)
            result |= space.observed(states[order])
        elif rule == "scales":
            result |= _flow_by_scale(material, space, rng)
        else:
            result |= _followed(material, space, [[material.own]], rng)
    return [result]


def cross(material: Material, rng: np.random.Generator) -> list[Series]:
    method, pieces = material.settings[CROSS], (material.own, *material.partners)
    if method == "scales":
        return [_with_borrowed_arc(material)]
    if material.settings[RULE] not in get_args(Rule):
        raise PhasewalkError(
            f"A chimaera cannot flow by {material.settings[RULE]}. Use {', '.join(get_args(Rule))}."
        )
    result: Series = {}
    for space in material.spaces(WHOLE_NOTES):
        if method == "3":
            result |= _in_one_space(material, space, rng)
        else:
            fields = [[piece] for piece in pieces] if method == "1" else [list(pieces)]
            result |= _followed(material, space, fields, rng)
    return [result]


def _followed(
    material: Material,
    space: Space,
    fields: Sequence[Sequence[Series]],
    rng: np.random.Generator,
    neighbours: int | None = None,
) -> Series:
    """Follow a mix of fields, each made of one or more pieces. The clip's own is the first."""
    settings = material.settings
    paths = [[space.states(piece) for piece in pieces] for pieces in fields]
    if "axes" in settings.read(ALIGN):
        own = paths[0][0]
        paths = [[p if p is own else _on_axes_of(own, p) for p in group] for group in paths]
    everything = np.concatenate([path for group in paths for path in group])
    frame = material.frame(space, everything)
    rule = cast(Rule, settings[RULE] if settings[RULE] in get_args(Rule) else RULE.default)
    near, exponent = neighbours or settings[NEIGHBOURS], settings[EXPONENT]
    models = [
        Field(*map(frame.into, group), rule=rule, neighbours=near, exponent=exponent)
        for group in paths
    ]
    others = len(models) - 1
    shares = [1 - settings[AMOUNT], *[settings[AMOUNT] / others] * others] if others else None
    start = frame.into(_start(material, paths[0][0], everything, rng))
    steps = settings[NOTES] or len(fields[0][0][space.names[0]])
    return space.observed(frame.out_of(follow(models, start, steps, shares=shares, rng=rng)))


def _on_axes_of(own: Floats, other: Floats) -> Floats:
    """Moved and turned, so that its centroid and principal components are those of `own`."""
    return pca(own).out_of(pca(other).into(other))


def _start(material: Material, own: Floats, everything: Floats, rng: np.random.Generator) -> Floats:
    start = material.settings.read(START)
    if isinstance(start, tuple):
        if len(start) != own.shape[1]:
            raise PhasewalkError(
                f"{START.name} has {len(start)} coordinates. Give {own.shape[1]}, as a state has."
            )
        return np.array(start)
    if start == "random":
        # Between two states, since a start on the trajectory only plays the piece from there.
        return np.asarray(rng.dirichlet([1, 1]) @ everything[rng.integers(len(everything), size=2)])
    return np.asarray({"mean": everything.mean(axis=0), "first": own[0], "last": own[-1]}[start])


def _flow_by_scale(material: Material, space: Space, rng: np.random.Generator) -> Series:
    """Many neighbours cannot blur an arc, and few keep the edges of the detail."""
    options = wavelet_options(material.settings, len(material.own[space.names[0]]))
    bands = {name: wavelet_bands(material.own[name], **options) for name in space.names}
    ends = material.settings[ARC_NEIGHBOURS], material.settings[NEIGHBOURS]
    paths = [
        _followed(
            material, space, [[{name: bands[name][band] for name in bands}]], rng, round(near)
        )
        for band, near in enumerate(np.geomspace(*ends, options["levels"] + 1).tolist())
    ]
    return {name: np.sum([path[name] for path in paths], axis=0) for name in space.names}


def _in_one_space(material: Material, space: Space, rng: np.random.Generator) -> Series:
    """Eq. 5.6. The clip carries the result, and its partners only drive it."""
    series, spaces = dict(material.own), [space]
    for number, partner in enumerate(material.partners):
        names = tuple(f"{name} {number}" for name in space.names)
        for new, name in zip(names, space.names, strict=True):
            series[new] = _alongside(material, partner, name)
        spaces.append(replace(space, names=names))
    observed = _followed(material, joint(spaces), [[series]], rng)
    return {name: observed[name] for name in space.names}


def _with_borrowed_arc(material: Material) -> Series:
    result, share = {}, material.settings[AMOUNT]
    for name in (name for space in material.spaces(apart=True) for name in space.names):
        options = wavelet_options(material.settings, len(material.own[name]))
        own = wavelet_bands(material.own[name], **options)
        places = np.linspace(0, 1, own.shape[1])
        # An arc is the shape of a whole piece, so it is stretched to fit and not repeated.
        stretched = [
            np.interp(places, np.linspace(0, 1, len(p[name])), p[name]) for p in material.partners
        ]
        arc = wavelet_bands(np.mean(stretched, axis=0), **options)[0]
        result[name] = material.own[name] + share * (arc - own[0])
    return result


def _alongside(material: Material, partner: Series, name: str) -> Floats:
    """What the partner, repeated as needed, has at each of the clip's values."""
    theirs, ours = material.lengths(partner, name), material.lengths(material.own, name)
    ends = np.cumsum(theirs)
    index = np.searchsorted(ends, (np.cumsum(ours) - ours) % max(ends[-1], 1e-6) + 1e-9)
    return np.asarray(partner[name][np.minimum(index, len(ends) - 1)])
