"""Transforms of a series' bands (sections 4.1 and 5.1.3)."""

from typing import TypedDict

import numpy as np

from phasewalk.dynamics.bands import with_gains
from phasewalk.dynamics.components import component_bands
from phasewalk.dynamics.fourier import fourier_bands, short_time_bands
from phasewalk.dynamics.rotation import rotation
from phasewalk.dynamics.wavelets import most_levels, wavelet_bands, with_turned_arc
from phasewalk.music.table import Floats
from phasewalk.parameters import AMOUNT, Settings
from phasewalk.thesis.material import Material, Space
from phasewalk.thesis.parameters import (
    ANGLES,
    BASIS,
    GAINS,
    LEVELS,
    PLANES,
    WAVELET,
    WINDOW,
)
from phasewalk.thesis.series import Series

#: As in the thesis's decompositions of the Prelude.
USUAL_LEVELS = 4


class WaveletOptions(TypedDict):
    wavelet: str
    levels: int


def wavelet_options(settings: Settings, length: int) -> WaveletOptions:
    wavelet = settings.read(WAVELET)
    return {"wavelet": wavelet, "levels": _levels(settings, most_levels(length, wavelet))}


def quieter_detail(material: Material, rng: np.random.Generator) -> list[Series]:
    return _with_detail_gain(material, 1 - material.settings[AMOUNT], rng)


def louder_detail(material: Material, rng: np.random.Generator) -> list[Series]:
    return _with_detail_gain(material, 1 + material.settings[AMOUNT], rng)


def turned_arc(material: Material, rng: np.random.Generator) -> list[Series]:
    settings, result = material.settings, {}
    angles = np.radians(settings.read(ANGLES) or 180 * settings[AMOUNT])
    for space in material.spaces(apart=True):
        values = material.own[space.names[0]]
        turn = rotation(space.dimensions[0], angles, settings.read(PLANES))
        options = wavelet_options(settings, len(values))
        result[space.names[0]] = with_turned_arc(values, turn, lag=space.lags[0], **options)
    return [result]


def _with_detail_gain(material: Material, detail: float, rng: np.random.Generator) -> list[Series]:
    result = {}
    for space in material.spaces(apart=True):
        bands = _bands(material, space, rng)
        gains = material.settings.read(GAINS) or (1, detail)[: len(bands)]
        result[space.names[0]] = with_gains(bands, gains)
    return [result]


def _bands(material: Material, space: Space, rng: np.random.Generator) -> Floats:
    settings, values = material.settings, material.own[space.names[0]]
    basis, window = settings[BASIS], settings[WINDOW]
    if basis == "wavelet":
        return wavelet_bands(values, **wavelet_options(settings, len(values)))
    if basis == "fourier":
        return fourier_bands(values, levels=_levels(settings, len(values).bit_length() - 2))
    if basis == "stft":
        return short_time_bands(
            values, window=window, levels=_levels(settings, window.bit_length() - 2)
        )
    start = rng if basis == "ica" else None
    return component_bands(values, dimension=space.dimensions[0], lag=space.lags[0], rng=start)


def _levels(settings: Settings, most: int) -> int:
    return settings[LEVELS] or min(max(most, 1), USUAL_LEVELS)
