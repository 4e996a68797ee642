"""Rotations and mirror forms (section 5.1.2)."""

from itertools import islice, product

import numpy as np

from phasewalk.dynamics.rotation import inversion, retrograde, rotation, rotation_family
from phasewalk.parameters import AMOUNT, TAKES
from phasewalk.thesis.material import WHOLE_NOTES, Material, Space
from phasewalk.thesis.parameters import ABOUT, ANGLES, KIND, PLANES
from phasewalk.thesis.series import Series


def rotate(material: Material, rng: np.random.Generator) -> list[Series]:
    kind = material.settings[KIND]
    if "inversion" in kind or "retrograde" in kind:
        return [_mirrored(material, kind)]
    choices = product(*(_rotated(material, space) for space in material.spaces()))
    # A family opens with the source itself. One past what is asked for shows if there are more.
    first = int(kind != "angles")
    return [
        {name: values for series in chosen for name, values in series.items()}
        for chosen in islice(choices, first, first + material.settings[TAKES] + 1)
    ]


def _rotated(material: Material, space: Space) -> list[Series]:
    """The piece is taken as a loop, so that its first notes turn too."""
    settings, states = material.settings, space.states(material.own, loop=True, least=1)
    frame = material.frame(space, states)
    # The thesis turns about the origin, which puts pitches far out of range. Even about the
    # centroid a gap can come out as zero or less, which the sieve corrects.
    centre = frame.centre if settings[ABOUT] == "centroid" else 0
    inner, planes = (states - centre) @ frame.forward, settings.read(PLANES)
    if settings[KIND] == "angles":
        angles = np.radians(settings.read(ANGLES) or 90 * settings[AMOUNT])
        turns = rotation(states.shape[1], angles, planes)[None]
    else:
        degrees, readout = (
            int(settings[KIND].removeprefix("family")),
            frame.backward[:, space.readouts],
        )
        turns = rotation_family(inner, degrees=degrees, readout=readout, planes=planes)
    wanted = turns[: settings[TAKES] + 2]
    return [space.observed(inner @ matrix @ frame.backward + centre) for matrix in wanted]


def _mirrored(material: Material, kind: str) -> Series:
    own, result = material.own, {}
    if "retrograde" in kind:
        names = [name for c in material.components(WHOLE_NOTES) for name in material.columns(c)]
        result = {name: retrograde(own[name]) for name in names}
        if "interval" in result:
            result["interval"] = -np.roll(result["interval"], 1)
        # A gap leads to the next note, so played backwards it belongs to the note after.
        if "gap" in result and not own["gap"].all():
            result["gap"] = np.roll(result["gap"], -1)
    for name in material.components() if "inversion" in kind else ():
        about = 0 if material.settings[ABOUT] == "origin" or name == "interval" else None
        result[name] = inversion(result.get(name, own[name]), about=about)
    return result
