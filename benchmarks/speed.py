"""How long four takes take, on one thread."""

import numpy as np
from msgspec.structs import replace
from threadpoolctl import threadpool_limits

from benchmarks.tools import best_seconds, print_table, real_loops
from phasewalk import api
from phasewalk.variation.settings import METHOD


def first_notes(clip, count):
    """The clip cut to this many notes, at the next bar line."""
    notes = sorted(clip.notes, key=lambda note: note.start)[:count]
    bar = 4 * clip.metres[0].numerator / clip.metres[0].denominator
    return replace(
        clip, notes=tuple(notes), length=min(clip.length, (notes[-1].start // bar + 1) * bar)
    )


def milliseconds(clip, partner, method):
    partners = [partner] if method in ("sieve", "chimaera") else []
    return 1000 * best_seconds(lambda: api.vary(clip, method=method, partners=partners, seed=1))


def main():
    clips = [
        first_notes(c, 64) for each in real_loops().values() for c in each if len(c.notes) >= 64
    ]
    rows = []
    with threadpool_limits(1):
        for method in METHOD.choices:
            times = [milliseconds(clip, clips[n - 1], method) for n, clip in enumerate(clips)]
            rows.append([f"`{method}`", *(f"{t:.0f}" for t in np.percentile(times, [50, 90, 100]))])
    print(f"Four takes of the first 64 notes of {len(clips)} loops, in milliseconds:\n")
    print_table(["Method", "Median", "90th percentile", "Slowest"], rows)


if __name__ == "__main__":
    main()
