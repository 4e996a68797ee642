"""A daemon that stops answering for a while, as on a busy machine."""

from contextlib import contextmanager


@contextmanager
def stalled(daemon):
    with daemon._lock:
        yield
