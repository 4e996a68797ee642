"""Ways for an ensemble to vote. Each hears the members' chances, shape (members, symbols)."""

import numpy as np

from phasewalk.prediction.readout import Reals, softmax

#: The share of the weight that is spread evenly again at each step, so that no member dies out.
FORGIVENESS = 0.02
RATE, DRIFT = 0.02, 1e-4


class EqualVote:
    """As published: the mean of the members' chances."""

    def __init__(self, members: int) -> None:
        self.weights = np.full(members, 1 / members)

    def chances(self, members: Reals) -> Reals:
        return np.asarray(self.weights @ members)

    def hear(self, members: Reals, symbol: int) -> None:
        """Told what came next, an equal vote learns nothing."""


class LikelihoodVote(EqualVote):
    """Members count for as much as they have lately been right."""

    def hear(self, members: Reals, symbol: int) -> None:
        weights = self.weights * (members[:, symbol] + 1e-12)
        self.weights = (1 - FORGIVENESS) * weights / weights.sum() + FORGIVENESS / len(weights)


class LogisticVote(EqualVote):
    """Logistic regression on the members' log chances, by gradient steps."""

    def chances(self, members: Reals) -> Reals:
        return softmax(self.weights @ np.log(members + 1e-9))

    def hear(self, members: Reals, symbol: int) -> None:
        logs = np.log(members + 1e-9)
        slope = logs[:, symbol] - logs @ self.chances(members)
        self.weights += RATE * slope / np.sqrt(np.mean(slope**2) + 1)


class KalmanVote(LogisticVote):
    """The same weights, taken to drift, and tracked by an extended Kalman filter."""

    def __init__(self, members: int) -> None:
        super().__init__(members)
        self._doubt = 0.1 * np.eye(members)

    def hear(self, members: Reals, symbol: int) -> None:
        logs, chances = np.log(members + 1e-9), self.chances(members)
        spread, unit = logs - (logs @ chances)[:, None], np.eye(len(logs))
        doubt = self._doubt + DRIFT * unit
        self._doubt = np.linalg.solve(unit + doubt @ (spread * chances) @ spread.T, doubt)
        self.weights += self._doubt @ spread[:, symbol]


VOTES = {
    "equal": EqualVote,
    "likelihood": LikelihoodVote,
    "logistic": LogisticVote,
    "kalman": KalmanVote,
}
