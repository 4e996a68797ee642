"""Systems whose answers are known, to try the estimators on."""

import numpy as np

from phasewalk.dynamics.embedding import Floats

State = tuple[float, float, float]


def lorenz(count: int = 4000, *, step: float = 0.01, start: State = (0, 0.01, -0.01)) -> Floats:
    """Shape (count, 3), by Runge-Kutta, with sigma 10, rho 28 and beta 8/3.

    The thesis prints sigma and beta as negative, with which the system diverges.
    """

    def slope(at: State, by: State, time: float) -> State:
        x, y, z = at[0] + time * by[0], at[1] + time * by[1], at[2] + time * by[2]
        return 10 * (y - x), 28 * x - y - x * z, x * y - 8 / 3 * z

    path = [start]
    for _ in range(count - 1):
        now = path[-1]
        a = slope(now, now, 0)
        b = slope(now, a, step / 2)
        c = slope(now, b, step / 2)
        d = slope(now, c, step)
        x, y, z = (now[i] + step * (a[i] + 2 * b[i] + 2 * c[i] + d[i]) / 6 for i in range(3))
        path.append((x, y, z))
    return np.array(path)


def two_sines(seconds: float = 2, rate: int = 22_050) -> Floats:
    """The thesis's 10 Hz sine, and the 47 Hz one of a quarter its size. Shape (2, samples)."""
    times = np.arange(round(seconds * rate)) / rate
    return np.array([np.sin(2 * np.pi * 10 * times), np.sin(2 * np.pi * 47 * times) / 4])
