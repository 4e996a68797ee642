"""The network that hears keys, chords, inversions and cadences together.

Each pitch class has its own row of units, and all twelve share the weights, so a transposed piece
gets a transposed analysis. A layer lets each row hear the others as they lie above it, and then
runs an LSTM along the frames in each direction.
"""

import numpy as np

from phasewalk.features.chords import ABOVE, inputs_of
from phasewalk.features.frames import Frames
from phasewalk.features.weights import Weights
from phasewalk.music.chord import QUALITIES
from phasewalk.music.table import Floats

#: The qualities, the cadential six-four on the dominant's root, and the augmented sixths.
KINDS = (*QUALITIES, "Cad", "Ger", "Fr", "It")
#: The semitones from a root up to the chord that it is applied to: none, as V, or as vii.
GOALS = (0, 5, 1)
CADENCES = ("", "perfect authentic", "imperfect authentic", "half", "deceptive", "plagal")
#: How many outputs each pitch class has: as a root, as a tonic, and for the frame as a whole.
HEADS = {
    "kind": len(KINDS),
    "inversion": 4,
    "goal": len(GOALS),
    "mode": 2,
    "change": 1,
    "cadence": len(CADENCES),
}
LAYERS = 3
#: Frames are heard in windows that overlap by two margins, and this many windows at a time.
WINDOW, MARGIN, BATCH = 256, 24, 8


def heads_of(outputs: Floats) -> dict[str, Floats]:
    ends = np.cumsum([*HEADS.values()]).tolist()
    pairs = zip(HEADS.items(), ends, strict=True)
    return {name: outputs[..., end - size : end] for (name, size), end in pairs}


def hear_frames(frames: Frames, weights: Weights) -> dict[str, Floats]:
    """Each of `HEADS`, with the shape (frames, 12, outputs)."""
    count = len(frames.signs)
    size, hop = min(count, WINDOW), WINDOW - 2 * MARGIN
    firsts = np.append(np.arange(0, count - size, hop), count - size)
    outputs: Floats = np.empty((count, 12, sum(HEADS.values())), frames.views.dtype)
    for batch in np.split(firsts, range(BATCH, len(firsts), BATCH)):
        rows = (np.arange(size)[:, None] + batch).ravel()
        inputs = inputs_of(frames.views[rows], frames.signs[rows])
        found = _outputs(inputs.reshape(size, len(batch), 12, -1), weights)
        for n, first in enumerate(batch.tolist()):
            skipped = MARGIN if first else 0
            outputs[first + skipped : first + size] = found[skipped:, n]
    return heads_of(outputs)


def _outputs(inputs: Floats, weights: Weights) -> Floats:
    """Both have the shape (frames, windows, 12, units)."""

    def linear(name: str, units: Floats) -> Floats:
        flat = units.reshape(-1, units.shape[-1]) @ weights[f"{name}.weight"].T
        return np.asarray(flat + weights[f"{name}.bias"]).reshape(*units.shape[:-1], -1)

    units = linear("stem_out", np.maximum(linear("stem", inputs), 0))
    for layer in range(LAYERS):
        units = units + _lstm(_normal(units), weights, f"time.{layer}")
        own = _normal(units)
        above = linear(f"tell.{layer}", own).take(ABOVE, axis=2).reshape(*units.shape[:-1], -1)
        heard = np.maximum(linear(f"hear.{layer}", np.concatenate([own, above], axis=-1)), 0)
        units = units + linear(f"mix.{layer}", heard)
    return linear("heads", _normal(units))


def _normal(units: Floats) -> Floats:
    squares = np.einsum("...i,...i->...", units, units)[..., None]
    return np.asarray(units / np.sqrt(squares / units.shape[-1] + 1e-5))


def _lstm(units: Floats, weights: Weights, name: str) -> Floats:
    """PyTorch's bidirectional LSTM, with the two directions run side by side."""

    def both(part: str) -> Floats:
        return np.stack([weights[f"{name}.{part}_l0{way}"].T for way in ("", "_reverse")])

    count, width = len(units), units.shape[-1] // 2
    # A sigmoid is a tanh of half the value, so one tanh serves all four gates.
    halves = np.repeat(np.array([0.5, 0.5, 1, 0.5], np.float32), width)
    rows = np.stack([units, units[::-1]]).reshape(2, -1, 2 * width)
    given = rows @ (both("weight_ih") * halves)
    given += ((both("bias_ih") + both("bias_hh")) * halves)[:, None]
    # Each gate is an array of its own, which is quicker than a slice of every row.
    given = given.reshape(2, count, -1, 4, width).transpose(1, 3, 0, 2, 4).copy()
    recurrent = (
        (both("weight_hh") * halves).reshape(2, width, 4, width).transpose(2, 0, 1, 3).copy()
    )
    state = cell = np.zeros(given.shape[2:], np.float32)
    states = []
    for own in given:
        gates = np.tanh(own + state @ recurrent)
        enter, keep, _, leave = (gates + 1) / 2
        cell = keep * cell + enter * gates[2]
        state = leave * np.tanh(cell)
        states.append(state)
    forwards, backwards = np.stack(states, axis=1)
    return np.concatenate([forwards, backwards[::-1]], axis=-1).reshape(units.shape)
