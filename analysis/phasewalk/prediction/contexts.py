"""Context models: count what followed each run of symbols. Symbols are bytes."""

from collections.abc import Iterable

import numpy as np

from phasewalk.music.table import Floats


class Contexts:
    """PPM, interpolated, with absolute discounting and update exclusion.

    With no discount it is an n-gram with Witten-Bell smoothing, which counts at every order.
    """

    def __init__(self, size: int, order: int, discount: float | None = None) -> None:
        self.size, self.order, self.discount = size, order, discount
        self._counts: dict[bytes, dict[int, int]] = {}

    def study(self, sequences: Iterable[bytes]) -> "Contexts":
        for sequence in sequences:
            for n, symbol in enumerate(sequence):
                self.learn(sequence[max(n - self.order, 0) : n], symbol)
        return self

    def learn(self, past: bytes, symbol: int) -> None:
        for first in range(max(len(past) - self.order, 0), len(past) + 1):
            counts = self._counts.setdefault(past[first:], {})
            counts[symbol] = count = counts.get(symbol, 0) + 1
            if count > 1 and self.discount:
                return

    def expect(self, past: bytes) -> tuple[Floats, int]:
        """Each symbol's chance of coming next, and the length of the longest context known."""
        chances: dict[int, float] = {}
        left, longest = 1.0, 0
        discount = self.discount or 0.0
        for first in range(max(len(past) - self.order, 0), len(past) + 1):
            if counts := self._counts.get(past[first:]):
                longest = longest or len(past) - first
                share = left / (sum(counts.values()) + (0 if discount else len(counts)))
                for symbol, count in counts.items():
                    chances[symbol] = chances.get(symbol, 0.0) + share * (count - discount)
                left = share * len(counts) * (discount or 1)
        every = np.full(self.size, left := left / self.size)
        for symbol, chance in chances.items():
            every[symbol] = chance + left
        return every, longest
