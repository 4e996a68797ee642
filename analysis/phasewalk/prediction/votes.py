"""Ways for an ensemble to vote. Each is given the members' chances, shape (members, symbols)."""

import numpy as np

from phasewalk.prediction.readout import Reals, softmax

#: The share of the weight that is spread evenly again at each step, so that none falls to 0.
FIXED_SHARE = 0.02
RATE, DRIFT = 0.02, 1e-4


class EqualVote:
    """As published: the mean of the members' chances."""

    def __init__(self, members: int) -> None:
        self.weights = np.full(members, 1 / members)

    def chances(self, members: Reals) -> Reals:
        return np.asarray(self.weights @ members)

    def update(self, members: Reals, symbol: int) -> None:
        """Told what came next, an equal vote learns nothing."""


class LikelihoodVote(EqualVote):
    """Members count for as much as they have lately been right."""

    def update(self, members: Reals, symbol: int) -> None:
        weights = self.weights * (members[:, symbol] + 1e-12)
        self.weights = (1 - FIXED_SHARE) * weights / weights.sum() + FIXED_SHARE / len(weights)


class LogisticVote(EqualVote):
    """Logistic regression on the members' log chances, by gradient steps."""

    def chances(self, members: Reals) -> Reals:
        return softmax(self.weights @ np.log(members + 1e-9))

    def update(self, members: Reals, symbol: int) -> None:
        logs = np.log(members + 1e-9)
        slope = logs[:, symbol] - logs @ self.chances(members)
        self.weights += RATE * slope / np.sqrt(np.mean(slope**2) + 1)


class KalmanVote(LogisticVote):
    """The same weights, taken to drift, and tracked by an extended Kalman filter."""

    def __init__(self, members: int) -> None:
        super().__init__(members)
        self._covariance = 0.1 * np.eye(members)

    def update(self, members: Reals, symbol: int) -> None:
        logs, chances = np.log(members + 1e-9), self.chances(members)
        spread, unit = logs - (logs @ chances)[:, None], np.eye(len(logs))
        prior = self._covariance + DRIFT * unit
        self._covariance = np.linalg.solve(unit + prior @ (spread * chances) @ spread.T, prior)
        self.weights += self._covariance @ spread[:, symbol]


VOTES = {
    "equal": EqualVote,
    "likelihood": LikelihoodVote,
    "logistic": LogisticVote,
    "kalman": KalmanVote,
}
