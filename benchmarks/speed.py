"""The engine's time and memory, and how soon a command starts."""

import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from benchmarks.tools import (
    best_seconds,
    children_seconds,
    clips_of_64_notes,
    excerpt,
    pairs_for,
    partners_for,
    peak_megabytes,
    process_seconds,
    require_collection,
)
from phasewalk import api
from phasewalk.variation.settings import METHOD
from tests.material import DATA, EXAMPLES, MELODY, long_line, midi_file
from tools.pages import table

SIZES = (500, 5000, 20_000)


def engine():
    """The time for four takes of the first 64 notes of each real loop that has so many.

    These are the methods' jobs of `latency.round_trips` with no daemon, at one seed, best of three.
    """
    clips, rows = clips_of_64_notes(), []
    for method in METHOD.choices:
        jobs = (
            partial(api.vary, clip, method=method, partners=partners, seed=1)
            for clip, partners in pairs_for(method, clips)
        )
        times = [1000 * best_seconds(job) for job in jobs]
        rows.append([f"`{method}`", *(f"{t:.0f}" for t in np.percentile(times, [50, 90, 100]))])
    return table(["Method", "Median, ms", "90th percentile", "Slowest"], rows)


def scaling():
    """The cost of one take of a line of 500, 5,000 and 20,000 notes.

    The shorter clips are cut from the longest. Their times are means of processor time, best of
    two. Memory is Python's peak allocation. "Tenfold" is what ten times the notes cost, at the
    steeper of the two steps. `reharmonize` stops at 10,000 notes: it writes a new part under a lone
    tune, and 20,000 are past that part's limit of bars.
    """
    line = long_line(SIZES[-1])
    other = long_line(SIZES[-1] + 1)
    other = replace(other, notes=tuple(replace(n, pitch=n.pitch + 2) for n in other.notes))

    def job(method, first, size):
        partners = partners_for(method, excerpt(other, first, size))
        clip = excerpt(line, first, size)
        return partial(api.vary, clip, method=method, partners=partners, takes=1, seed=1)

    def mean_seconds(method, size):
        jobs = [job(method, first, size) for first in range(0, SIZES[-1], size)]
        started = time.process_time()
        for each in jobs:
            each()
        return (time.process_time() - started) / len(jobs)

    rows = []
    for method in METHOD.choices:
        sizes = (*SIZES[:-1], 10_000) if method == "reharmonize" else SIZES
        job(method, 0, sizes[0])()
        seconds = np.min([[mean_seconds(method, size) for size in sizes] for _ in range(2)], axis=0)
        megabytes = np.array([peak_megabytes(job(method, 0, size)) for size in sizes])
        row = [f"`{method}`"]
        for costs, form in ((seconds, ".2f"), (megabytes, ".1f")):
            tenfold = 10 * (costs / sizes)[1:] / (costs / sizes)[:-1]
            row += [", ".join(f"{cost:{form}}" for cost in costs), f"{tenfold.max():.1f}"]
        rows.append(row)
    return table(["Method", "Seconds", "Tenfold", "Peak MB", "Tenfold"], rows)


def tracks():
    """The time to vary every track of a piece at once, best of two.

    Each track is another 64 notes of one long tune.
    """
    line, counts = long_line(64 * 200), (2, 20, 200)
    clips = [excerpt(line, 64 * n, 64) for n in range(200)]
    clips = [
        replace(c, start=0, notes=tuple(replace(n, start=n.start - c.start) for n in c.notes))
        for c in clips
    ]
    jobs = [partial(api.vary, api.Piece("", tuple(clips[:n])), seed=1) for n in counts]
    rows = [[n, f"{best_seconds(job, 2):.2f}"] for n, job in zip(counts, jobs, strict=True)]
    return table(["Tracks", "Seconds for four takes"], rows)


def other_sizes():
    """The cost of one take at 24 and 240 bars.

    Times are the best of three. Memory is Python's peak allocation. A file is read, varied and
    saved. Its memory includes a read buffer of a fixed size, most of which is never touched.
    """

    def seconds_and_megabytes(job):
        job()
        return np.array([best_seconds(job), peak_megabytes(job)])

    def through_file(path):
        return lambda: api.save(
            piece := api.read(path), api.vary(piece, takes=1, seed=1).takes[0], path.parent
        )

    def midi(folder, bars):
        return through_file(midi_file(folder / f"{bars}.mid", long_line(8 * bars)))

    def abc(folder, bars):
        path = folder / f"{bars}.abc"
        text = "X:1\nM:4/4\nL:1/8\nK:D\n" + "DFAF dFAF|GBdB gBdB|\n" * (bars // 2)
        path.write_text(text, encoding="utf-8")
        return through_file(path)

    def musicxml(folder, bars):
        return through_file(abc(folder, bars)())

    band = api.Piece("", EXAMPLES)
    jobs = {
        "`--bars`, four parts": lambda _, n: partial(api.vary, band, bars=n, takes=1, seed=1),
        "`arrange --bars`": lambda _, n: partial(api.arrange, band, bars=n, seed=1),
        "A MIDI file": midi,
        "An ABC tune": abc,
        "A MusicXML score": musicxml,
    }
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name, job in jobs.items():
            small, large = (seconds_and_megabytes(job(Path(folder), bars)) for bars in (24, 240))
            rows.append(
                [name, f"{small[0]:.2f}, {large[0]:.2f}", *(f"{r:.1f}" for r in large / small)]
            )
    return table(["24 and 240 bars of", "Seconds", "Times the time", "Times the memory"], rows)


def songs():
    """The time to arrange every third real scene to 96 bars, beside one take of the saved song.

    Each time is the best of two. The worst ratio is the highest of arranging over that take.
    """
    require_collection()
    times = []
    with tempfile.TemporaryDirectory() as folder:
        for path in sorted((DATA / "scenes").glob("*.mid"))[::3]:
            scene = api.read(path)
            arranging = partial(api.arrange, scene, bars=96, seed=1)
            song = api.read(api.save(scene, arranging().takes[0], folder))
            varying = partial(api.vary, song, takes=1, seed=1)
            times.append([best_seconds(job, 2) for job in (arranging, varying)])
    medians, worst = np.median(times, axis=0), max(ours / other for ours, other in times)
    row = [f"{figure:.2f}" for figure in (*medians, worst)]
    return table(["Arranging, median seconds", "One take of the song", "Worst ratio"], [row])


def start_up():
    """The processor time of whole commands, with their bytecode cached, median of 11.

    On Windows it is the wall clock. The loop is a melody of four bars. music21 loads only for
    scores and chord names, and matplotlib only for the figures of an analysis.
    """
    with tempfile.TemporaryDirectory() as folder:
        loop = midi_file(Path(folder, "loop.mid"), MELODY)
        cli, writing = ("-m", "phasewalk.cli"), (loop, "--seed", "1", "--out", folder)
        commands = {
            "Importing numpy, pywt and mido": ["-c", "import numpy, pywt, mido"],
            "`phasewalk --help`": [*cli, "--help"],
            "`phasewalk vary` on a loop": [*cli, "vary", *writing],
            "`phasewalk add bass`": [*cli, "add", "bass", *writing],
            "`phasewalk analyze`": [*cli, "analyze", loop],
            "`phasewalk arrange`": [*cli, "arrange", *writing],
        }
        # In turn, so that a slow spell of the machine falls on all alike.
        runs = [
            [process_seconds(*command, clock=children_seconds) for command in commands.values()]
            for _ in range(11)
        ]
    medians = np.median(runs, axis=0)
    rows = [
        [name, f"{seconds:.2f}", f"{seconds / medians[0]:.1f}"]
        for name, seconds in zip(commands, medians, strict=True)
    ]
    return table(["Process", "Seconds", "Times the imports"], rows)
