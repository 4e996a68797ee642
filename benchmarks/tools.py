"""What the benchmarks share."""

import timeit


def best_seconds(function, repeats=3):
    return min(timeit.repeat(function, number=1, repeat=repeats))


def print_table(heading, rows):
    """In Markdown, as the docs hold it."""
    for row in (heading, ["---"] * len(heading), *rows):
        print("| " + " | ".join(map(str, row)) + " |")
    print()
