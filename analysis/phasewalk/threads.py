"""Keeping numpy to one thread. This loads nothing heavy, because it must come before numpy."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


def use_one_thread() -> None:
    """The arrays are small, so more threads would only wait on each other, and crowd Live."""
    os.environ.update(dict.fromkeys(THREAD_VARIABLES, "1"))


@contextmanager
def on_one_thread() -> Iterator[None]:
    """For callers from Python. More threads round sums otherwise, and a seed gives other notes."""
    with _thread_pools().limit(limits=1):
        yield


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
