"""Context models: count what followed each run of symbols. Symbols are bytes."""

from collections.abc import Iterable
from itertools import takewhile
from typing import Any

import numpy as np

from phasewalk.music.table import Floats, Ints, Mask


class Contexts:
    """PPM, interpolated, with absolute discounting and update exclusion.

    With no discount it is an n-gram with Witten-Bell smoothing, which counts at every order.
    """

    def __init__(self, size: int, order: int, discount: float | None = None) -> None:
        self.size, self.order, self.discount = size, order, discount
        self._counts: dict[bytes, dict[int, int]] = {}

    def fit(self, sequences: Iterable[bytes]) -> "Contexts":
        for sequence in sequences:
            for n, symbol in enumerate(sequence):
                self.update(sequence[max(n - self.order, 0) : n], symbol)
        return self

    def update(self, past: bytes, symbol: int) -> None:
        for first in range(max(len(past) - self.order, 0), len(past) + 1):
            counts = self._counts.setdefault(past[first:], {})
            counts[symbol] = count = counts.get(symbol, 0) + 1
            if count > 1 and self.discount:
                return

    def predict(self, past: bytes) -> tuple[Floats, int]:
        """Each symbol's chance of coming next, and the length of the longest context known."""
        chances, longest = self.predict_each(past, len(past), len(past) + 1)
        return chances[0], int(longest[0])

    def predict_each(self, sequence: bytes, first: int, stop: int) -> tuple[Floats, Ints]:
        """`predict` before each symbol from `first` up to `stop`."""
        # The loop only gathers counts, and numpy sums them all at once.
        symbols, tallies, contexts = list[int](), list[int](), list[float]()
        unspent, longest, discount = [], [], self.discount or 0.0
        for n in range(first, stop):
            past, left = sequence[max(n - self.order, 0) : n], 1.0
            # Whatever context is known, so are all its shorter endings.
            endings = (self._counts.get(past[start:]) for start in range(len(past), -1, -1))
            known: list[Any] = list(takewhile(bool, endings))
            for counts in reversed(known):
                share = left / (sum(counts.values()) + (0 if discount else len(counts)))
                left = share * len(counts) * (discount or 1)
                symbols += counts
                tallies += counts.values()
                contexts += (n - first, len(counts), share)
            unspent.append(left / self.size)
            longest.append(max(len(known) - 1, 0))
        table = np.reshape(contexts, (-1, 3))
        row, _, shares = table.repeat(table[:, 1].astype(np.int64), axis=0).T
        cells = (row * self.size + symbols).astype(np.int64)
        chances = np.bincount(
            cells, shares * np.subtract(tallies, discount), len(unspent) * self.size
        )
        return chances.reshape(-1, self.size) + np.array(unspent)[:, None], np.array(longest)


def predict_online(symbols: Ints, size: int, order: int, discount: float) -> tuple[Floats, Ints]:
    """What an empty `Contexts` would `predict` before each symbol, if it then learned it."""
    alphabet, codes = np.unique(symbols, return_inverse=True)
    times = np.arange(len(symbols))
    # For each order: a number for each time's context, and whether its symbol is new after that.
    contexts, is_new = [np.zeros_like(times)], []
    for _ in range(order + 1):
        runs = contexts[-1] * len(alphabet) + codes
        _, firsts, numbers = np.unique(runs, return_index=True, return_inverse=True)
        is_new.append(firsts[numbers] == times)
        contexts.append(np.concatenate([[-1], numbers[:-1]]))
    chances = np.zeros((len(symbols), len(alphabet)))
    left, longest = np.ones(len(symbols)), np.zeros_like(times)
    for length in range(order, -1, -1):
        # Update exclusion: a symbol counts only if it was new after the next longer context.
        is_counted = is_new[length + 1] if length < order else np.ones(len(symbols), bool)
        known, counts = _counts_so_far(contexts[length], codes, is_counted)
        share = left[known] / counts.sum(axis=1)
        chances[known] += share[:, None] * (counts - discount).clip(min=0)
        left[known] = share * np.count_nonzero(counts, axis=1) * discount
        longest[known] = np.maximum(longest[known], length)
    every = np.repeat(left[:, None] / size, size, axis=1)
    every[:, alphabet] += chances
    return every, longest


def _counts_so_far(contexts: Ints, codes: Ints, is_counted: Mask) -> tuple[Ints, Ints]:
    """The times whose context has come before, and for each, the counts of what followed it."""
    times = np.argsort(contexts, kind="stable")
    again = np.flatnonzero(np.diff(contexts[times]) == 0)
    known, before = times[again + 1], times[again]
    steps = np.zeros((len(known) + 1, codes.max() + 1), np.int64)
    steps[np.arange(1, len(steps)), codes[before]] = is_counted[before]
    totals = steps.cumsum(axis=0)
    return known, totals[1:] - totals[np.searchsorted(contexts[known], contexts[known])]
