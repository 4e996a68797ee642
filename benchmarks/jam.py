"""Playing along: what the answers are like, how soon they are ready, and their timing."""

import gc
import subprocess
import sys
import time
import tracemalloc
from itertools import cycle, pairwise
from random import Random

import numpy as np
from msgspec.structs import replace

from benchmarks.tools import percent, real_loops
from phasewalk.duet.calls import beats_in, between
from phasewalk.duet.kinship import echo, shared_figures
from phasewalk.features.listening import analyse_clip, listen
from phasewalk.music.clip import Clip
from phasewalk.music.table import playing, tick_notes
from tests.duet.jack import MISSING, Jack
from tests.duet.playing import Driver, duet, notes_in, performed
from tests.material import line, midi_file
from tools.pages import table

JITTER = 0.015
MINUTES = 30


def calls_of(clip, bars):
    """Each stretch of so many bars that has four onsets or more."""
    length = bars * beats_in(clip.metres[0])
    calls = (between(clip, start, start + length) for start in np.arange(0, clip.length, length))
    return [call for call in calls if len({round(note.start, 1) for note in call.notes}) >= 4]


def rows_of(notes):
    return tick_notes(playing(Clip(tuple(notes), 10**5, start=-1)))


def exchange(clip, seed):
    """A loop's first call, played loosely and with no clock, and the last answer to it."""
    call = (calls_of(clip, 2 if len(clip.notes) > clip.length else 4) or [None])[0]
    if not call:
        return None
    period = 60 / clip.tempos[0][1] * Random(seed).uniform(0.9, 1.1)
    driver = Driver(duet(seed=seed))
    timed = performed(call.notes, 0.1, period, 9 * clip.percussion, JITTER, seed)
    sent = notes_in(driver.play(timed), period)
    last = max(note.start for note in notes_in(timed, period))
    answer = [replace(n, start=n.start - 0.1 / period) for n in sent if n.start > last]
    return (
        call,
        answer,
        bool(sent) and sent[0].start < last,
        np.log2(driver.machine.period(0) / period),
    )


def answers(half=1):
    """On every second loop. The settings were chosen on the others."""
    rows = []
    for folder, clips in real_loops().items():
        found = [(c, exchange(c, n)) for n, c in enumerate(clips) if n % 2 == half]
        found = [(clip, *each) for clip, each in found if each]
        figures, pitched = [], folder != "drums"
        for (clip, call, answer, broke_in, octaves), (_, other, *_) in zip(
            found, [found[-1], *found], strict=False
        ):
            own, ours, theirs = map(rows_of, (call.notes, answer, other.notes))
            key = listen([analyse_clip(clip)]).key.key
            known = {*key.classes, *(note.pitch % 12 for note in clip.notes)}
            places = [(answer[0].start - n.start + 0.5) % 1 - 0.5 for n in call.notes]
            spans = [max(n.end for n in each) - min(each).start for each in (ours, own)]
            figures.append(
                (
                    echo(own, ours),
                    echo(own, theirs),
                    shared_figures(own, ours, pitched=pitched),
                    shared_figures(own, theirs, pitched=pitched),
                    np.mean([note.pitch % 12 in known for note in answer]),
                    0.7 <= spans[0] / spans[1] <= 1.4,
                    abs(octaves - round(octaves)) < 0.06,
                    min(map(abs, places)) < 0.1,
                    broke_in,
                )
            )
        same, apart, ours, theirs, in_key, *flags = zip(*figures, strict=True)
        pairs = [f"{percent(a)} ({percent(b)})" for a, b in ((same, apart), (ours, theirs))]
        rows.append([folder, len(found), *pairs, percent(in_key) * pitched, *map(percent, flags)])
    heading = ["Folder", "Calls", "Same notes", "Same figures", "In key", "Length", "Tempo"]
    return table([*heading, "Entry", "Broke in"], rows)


def half_hour(cost, every_minute=lambda: None):
    """Calls of 1 to 16 bars, of every kind in turn. Gives when each was answered, and how late."""
    luck, clips = Random(0), [clip for each in real_loops().values() for clip in each]
    luck.shuffle(clips)
    driver, found = Driver(duet(), cost), []
    driver.machine.composer.warm_up(driver.machine.settings)
    clips = cycle(clips)
    while driver.now < 60 * (MINUTES + 10):
        clip, minute = next(clips), driver.now // 60
        for call in calls_of(clip, luck.choice((1, 2, 2, 2, 4, 4, 16)))[:2]:
            period = 60 / clip.tempos[0][1]
            driver.play(performed(call.notes, driver.now + 1, period, 9 * clip.percussion, JITTER))
            driver.sent.clear()
            found.append((driver.now / 60, 1000 * driver.machine.lateness))
        if driver.now // 60 > minute:
            every_minute()
    return np.array(found)


def readiness():
    """The playing is in simulated time, in which each task lasts as long as it really did."""
    work, sizes = [], []

    def timed(task):
        started = time.perf_counter()
        task.run()
        seconds = time.perf_counter() - started
        work.extend([(len(sizes), 1000 * seconds)] * isinstance(task.result, tuple))
        return seconds

    late = half_hour(timed, lambda: sizes.append(0))
    work, sizes = np.array(work), []
    tracemalloc.start()

    def weigh():
        gc.collect()
        sizes.append(tracemalloc.get_traced_memory()[0] / 1e6)

    half_hour(None, weigh)
    rows = []
    for first, stop in pairwise(range(0, MINUTES + 11, 10)):
        ours, made = (each[(each[:, 0] // 10 == first // 10), 1] for each in (late, work))
        figures = (*np.percentile(ours, [99, 100]), *np.percentile(made, [50, 99]))
        rows.append(
            [
                f"{first} to {stop}",
                len(ours),
                *(f"{n:.0f}" for n in figures),
                f"{max(sizes[first:stop]):.1f}",
            ]
        )
    heading = ["Minutes", "Calls", "Late, ms: 99th", "Worst", "Work, ms: median", "99th"]
    return table([*heading, "Most MB"], rows)


BARE = """
import time
from phasewalk.ports.backend import Output

with Output().open("dump") as port:
    start = time.perf_counter()
    for n in range(256):
        time.sleep(max(start + n / 8 - time.perf_counter(), 0))
        port.send((0x90, 60, 100))
        port.send((0x80, 60, 0))
    time.sleep(0.1)
"""


def timing():
    """Sixteenths at 120 BPM, as jack_midi_dump has them."""
    if MISSING:
        print(f"Skipped a table: {MISSING}.", file=sys.stderr)
        return ""
    rows = []
    with Jack(period=256) as jack:
        tune = midi_file(jack.folder / "tune.mid", line([60, 62, 64, 67, 69, 67, 64, 62] * 4, 0.25))
        jam = ["-m", "phasewalk.cli", "jam", "--in", tune, "--out", "dump", "--seed", "1"]
        for name, command in (
            ("A bare loop that sleeps and sends", ["-c", BARE]),
            (
                "`--evolve 1`, which makes a take in every bar",
                [*jam, "--evolve", "1", "--bars", "16"],
            ),
            (
                "`--trade 1`, the calls and the answers",
                [*jam[:4], long_tune(jack), *jam[5:], "--trade", "1"],
            ),
        ):
            dump = jack.dump()
            subprocess.run(
                [sys.executable, *command],
                env=jack.environment,
                check=True,
                stdout=subprocess.DEVNULL,
            )
            times = np.array([t for t, message in dump.messages() if message[0] >> 4 == 9])
            jack.stop(dump.process)
            # Every note is meant to be on a 32nd. Gaps leave out any drift.
            gaps = np.diff(times)
            errors = 1000 * np.abs(gaps - np.round(gaps * 16) / 16)
            rows.append(
                [name, len(times), *(f"{n:.1f}" for n in np.percentile(errors, [50, 99, 100]))]
            )
    return table(["Sender", "Notes", "Error in a gap, ms: median", "99th", "Worst"], rows)


def long_tune(jack):
    return midi_file(jack.folder / "long.mid", line([60, 62, 64, 67, 69, 67, 64, 62] * 16, 0.25))
