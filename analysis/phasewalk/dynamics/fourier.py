"""A series as sinusoids: over its whole length, or window by window. Frequencies are per sample."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from phasewalk.dynamics.embedding import Floats, as_series
from phasewalk.errors import PhasewalkError

if TYPE_CHECKING:
    from scipy.signal import ShortTimeFFT


class Spectrum(NamedTuple):
    frequencies: Floats
    #: A sinusoid's amplitude and phase. The first is the mean.
    amplitudes: NDArray[np.complex128]


class Spectrogram(NamedTuple):
    frequencies: Floats
    #: The sample at the centre of each window.
    times: Floats
    #: Shape (frequencies, times).
    amplitudes: NDArray[np.complex128]


def spectrum(series: ArrayLike) -> Spectrum:
    """The Fourier transform, scaled to amplitudes.

    >>> np.abs(spectrum([62, 60, 58, 60]).amplitudes).tolist()
    [60.0, 2.0, 0.0]
    """
    values = as_series(series)
    frequencies = np.asarray(np.fft.rfftfreq(len(values)), dtype=np.float64)
    mirrored = (frequencies > 0) & (frequencies < 0.5)
    return Spectrum(frequencies, np.fft.rfft(values) / len(values) * (1 + mirrored))


def spectrogram(series: ArrayLike, *, window: int = 32) -> Spectrogram:
    """Eq. 4.2, with Hann windows a quarter of their length apart."""
    values = as_series(series)
    transform = _short_time(len(values), window)
    return Spectrogram(
        transform.f, transform.t(len(values)), transform.stft(values, padding="even")
    )


def fourier_bands(series: ArrayLike, *, levels: int = 4) -> Floats:
    """What is slower than the last octave, then each octave of frequency up to the fastest."""
    values = as_series(series)
    octaves = _octaves(len(values), levels)
    return np.asarray(np.fft.irfft(np.fft.rfft(values) * octaves, len(values)), dtype=np.float64)


def short_time_bands(series: ArrayLike, *, window: int = 32, levels: int = 3) -> Floats:
    """As `fourier_bands`, but a sample's bands depend only on the windows that cover it."""
    values = as_series(series)
    transform = _short_time(len(values), window)
    frames = transform.stft(values - values.mean(), padding="even")
    bands = np.array(
        [
            transform.istft(frames * band[:, None], k1=len(values))
            for band in _octaves(window, levels)
        ]
    )
    bands[0] += values.mean()
    return np.asarray(bands.real, dtype=np.float64)


def _octaves(length: int, levels: int) -> NDArray[np.bool_]:
    most = length.bit_length() - 1
    if not 1 <= levels <= most:
        raise PhasewalkError(
            f"{levels} octaves need {2**levels} values at a time, and there are {length}. "
            f"Use up to {most} levels, or more music."
        )
    band = np.searchsorted(0.5 ** np.arange(levels + 1, 1, -1), np.fft.rfftfreq(length))
    return np.asarray(band == np.arange(levels + 1)[:, None])


def _short_time(length: int, window: int) -> "ShortTimeFFT":
    from scipy.signal import ShortTimeFFT, windows  # Takes over a second to load.

    if not 4 <= window <= length:
        raise PhasewalkError(
            f"A window of {window} does not fit {length} values. Use one from 4 to {length}."
            if length >= 4
            else f"A window needs 4 values, and there are {length}. Use more music."
        )
    hann = windows.hann(window, sym=False)
    return ShortTimeFFT(hann, window // 4, fs=1, fft_mode="onesided2X", scale_to="magnitude")
