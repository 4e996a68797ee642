"""The installed version, which every recipe and report records."""

from functools import cache
from importlib.metadata import version


@cache
def phasewalk_version() -> str:
    return version("phasewalk")
