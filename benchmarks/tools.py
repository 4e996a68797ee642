"""What the benchmarks share."""

import sys
import timeit

from phasewalk import api
from tests.material import DATA, FOLDERS, loops


def best_seconds(function, repeats=3):
    return min(timeit.repeat(function, number=1, repeat=repeats))


def print_table(heading, rows):
    """In Markdown, as the docs hold it."""
    for row in (heading, ["---"] * len(heading), *rows):
        print("| " + " | ".join(map(str, row)) + " |")
    print()


def percent(flags):
    return f"{100 * sum(flags) / len(flags):.0f}%"


def real_loops():
    """The collection's clips by folder. Without the collection, the benchmark stops and says so."""
    if not DATA.is_dir():
        print("Skipped: the collection of real music is absent (PHASEWALK_TEST_DATA).")
        sys.exit()
    return {folder: [api.read(path).clips[0] for path in loops(folder)] for folder in FOLDERS}
