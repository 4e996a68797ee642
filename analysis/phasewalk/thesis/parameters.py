"""The parameters of the published methods."""

import math
import re
from collections.abc import Callable
from typing import TypeVar

from phasewalk.dynamics.rotation import Plane
from phasewalk.parameters import Choice, Integer, Number, Text
from phasewalk.prediction.votes import VOTES
from phasewalk.thesis.series import COMPONENTS

T = TypeVar("T")
AUTO = "auto"
ALIGNMENTS = ("tempo", "register", "key", "axes")


def _list_of(item: Callable[[str], T]) -> Callable[[str], tuple[T, ...]]:
    """Items apart by commas or spaces. `auto` and `none` are the empty list."""

    def read(text: str) -> tuple[T, ...]:
        words = re.split(r"[\s,]+", text.lower().strip("[]() "))
        return () if words in ([AUTO], ["none"]) else tuple(map(item, words))

    return read


def _one_of(names: tuple[str, ...]) -> Callable[[str], str]:
    return lambda word: names[names.index(word)]


def _up_to(highest: int) -> Callable[[str], int]:
    return lambda word: range(1, highest + 1).index(int(word)) + 1


def _real(word: str) -> float:
    if not math.fabs(float(word)) <= 10_000:
        raise ValueError(word)
    return float(word)


def _plane(word: str) -> Plane:
    first, second = word.split("-")
    return int(first), int(second)


def _start(text: str) -> str | tuple[float, ...]:
    return (
        text.lower()
        if text.lower() in ("random", "mean", "first", "last")
        else _list_of(_real)(text)
    )


def _wavelet(text: str) -> str:
    from phasewalk.dynamics.wavelets import WAVELETS

    return _one_of(WAVELETS)(text.lower())


REPRESENTATION = Choice(
    "raw.representation",
    "events",
    "A value for each note, for each sample of the top line, or for each change in it.",
    ("events", "constant", "variable"),
)
STEP = Number(
    "raw.step", 0, "Beats between samples at a constant rate. 0 is the clip's grid.", 0, 64
)
COMPONENT_NAMES = Text(
    "raw.components",
    AUTO,
    "What is transformed. With auto it is pitch, or all but interval for a flow.",
    _list_of(_one_of(COMPONENTS)),
    f"auto, or a list of {', '.join(COMPONENTS)}",
)
SPACE = Choice(
    "raw.space",
    "joint",
    "One state space for all components, or one each.",
    ("joint", "independent"),
)
DIMENSIONS = Text(
    "raw.dimension",
    "3",
    "How many values of a component make a state. With auto, Cao's method decides.",
    _list_of(_up_to(32)),
    "auto, a whole number up to 32, or one for each component",
)
LAGS = Text(
    "raw.lag",
    "1",
    "How far apart a state's values lie. With auto, mutual information decides.",
    _list_of(_up_to(4096)),
    "auto, a whole number up to 4096, or one for each component",
)
WHITEN = Choice(
    "raw.whiten",
    AUTO,
    "Evens out a state space's spread. With auto, only one of several components.",
    (AUTO, "yes", "no"),
)
PITCH_SIEVE = Choice(
    "raw.pitch_sieve",
    AUTO,
    "Fit new pitches to the classes or the pitches in use. With auto, pitches only for drums.",
    (AUTO, "classes", "pitches", "off"),
)
TIME_SIEVE = Choice(
    "raw.time_sieve",
    "gaps",
    "Fit new times to the gaps, or to the places in the bar, that are in use.",
    ("gaps", "bar", "off"),
)
SIEVE_SOURCE = Choice(
    "raw.sieve_from",
    AUTO,
    "Whose values make the sieves. With auto, the second clips' for sieve, and else all.",
    (AUTO, "own", "partners", "all"),
)
SIEVE_EXPONENT = Number(
    "raw.sieve_exponent", 0.5, "How much a sieve's common values attract. 0 is the nearest.", 0, 16
)
SIEVE_BARS = Integer(
    "raw.sieve_bars",
    0,
    "The pitch sieve changes every this many bars. 0 is one sieve for the whole piece.",
    0,
    1024,
)
COMMON = (
    *(REPRESENTATION, STEP, COMPONENT_NAMES, SPACE, DIMENSIONS, LAGS, WHITEN),
    *(PITCH_SIEVE, TIME_SIEVE, SIEVE_SOURCE, SIEVE_EXPONENT, SIEVE_BARS),
)

RULE = Choice(
    "flow.rule",
    "velocities",
    "How a state's neighbours decide the next. For walk, reorder uses each state once, "
    "and scales has a flow for each wavelet band.",
    ("velocities", "successors", "analogues", "stochastic", "reorder", "scales"),
)
NEIGHBOURS = Integer("flow.neighbours", 4, "How many nearby states have a say.", 1, 256)
ARC_NEIGHBOURS = Integer(
    "flow.arc_neighbours", 16, "The same for the slowest band, with the rule scales.", 1, 256
)
EXPONENT = Number("flow.exponent", 2, "How much more say the nearest states have.", 0, 1000)
START = Text(
    "flow.start",
    "random",
    "The first state. With last the flow continues the piece.",
    _start,
    "random, mean, first, last, or the state's coordinates",
)
NOTES = Integer(
    "flow.notes", 0, "How many notes or samples to make. 0 is as the source.", 0, 20_000
)
FLOW = (RULE, NEIGHBOURS, ARC_NEIGHBOURS, EXPONENT, START, NOTES)

ANGLES = Text(
    "turn.angles",
    AUTO,
    "Degrees. With auto, the amount times 90 for rotate, and times 180 for contour.",
    _list_of(_real),
    "auto, a number, or one for each plane",
)
PLANES = Text(
    "turn.planes",
    AUTO,
    "The planes to turn in, in order. With auto, all of them.",
    _list_of(_plane),
    "auto, or pairs of axes such as 0-1,1-2",
)
ABOUT = Choice("turn.about", "centroid", "The point that stays put.", ("centroid", "origin"))
KIND = Choice(
    "turn.kind",
    "angles",
    "One rotation, every distinct one in steps of 90 or 45 degrees, or a mirror form.",
    ("angles", "family90", "family45", "inversion", "retrograde", "retrograde-inversion"),
)

BASIS = Choice(
    "bands.basis",
    "wavelet",
    "How the series is split into bands.",
    ("wavelet", "fourier", "stft", "pca", "ica"),
)
WAVELET = Text(
    "bands.wavelet",
    "db8",
    "db1 keeps steps and db8 is smooth.",
    _wavelet,
    "a discrete wavelet of PyWavelets, such as db1, db8 or sym4",
)
LEVELS = Integer("bands.levels", 0, "Bands of detail. 0 is four, or as many as fit.", 0, 16)
WINDOW = Integer("bands.window", 32, "Values in a window of the short-time transform.", 4, 4096)
GAINS = Text(
    "bands.gains",
    AUTO,
    "From the slowest or strongest band on. With auto, 1 and then 1 less or plus the amount.",
    _list_of(_real),
    "auto, or a list of numbers, whose last serves for any more bands",
)
BANDS = (BASIS, WAVELET, LEVELS, WINDOW, GAINS)

CROSS = Choice(
    "cross.method",
    "2",
    "1 mixes flows, 2 overlays trajectories, 3 joins spaces, scales borrows the arc.",
    ("1", "2", "3", "scales"),
)
ALIGN = Text(
    "cross.align",
    "none",
    "What to match in the second clips before crossing.",
    _list_of(_one_of(ALIGNMENTS)),
    f"none, or a list of {', '.join(ALIGNMENTS)}",
)

MODEL = Choice(
    "echo.model",
    "ridge",
    "Networks with linear or logistic readouts, or the n-gram baseline.",
    ("ridge", "logistic", "ngram"),
)
NEURONS = Integer("echo.neurons", 200, "The size of each network.", 10, 1000)
SEGMENTS = Integer("echo.segments", 3, "How many segments, and so networks, each piece has.", 1, 16)
CUTS = Choice("echo.cuts", "notes", "What is clustered to find the segments.", ("notes", "windows"))
VOTE = Choice("echo.vote", "equal", "How the networks' votes are weighted.", tuple(VOTES))
PENALTY = Number("echo.ridge", 1, "How strongly the readouts are kept small.", 0.001, 1000)
SHARPNESS = Number(
    "echo.sharpness",
    10,
    "Multiplies a linear readout before the softmax. The paper has 1.",
    0.1,
    100,
)
SPREAD = Number(
    "echo.spread", 0.05, "The standard deviation of durations and delays, in beats.", 0, 4
)
ORDER = Integer("echo.order", 3, "The n of the n-gram.", 1, 12)
ECHO = (MODEL, NEURONS, SEGMENTS, CUTS, VOTE, PENALTY, SHARPNESS, SPREAD, ORDER, NOTES)
