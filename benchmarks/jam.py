"""Playing along: what the answers are like, how soon they are ready, and their timing."""

import gzip
import json
import os
import subprocess
import sys
import time
from collections import defaultdict
from random import Random

import numpy as np
import psutil
from msgspec.structs import replace

from benchmarks.tools import percent, real_loops
from phasewalk.duet.calls import beats_in, between
from phasewalk.features.listening import analyse_clip, listen
from phasewalk.music.clip import Clip, Note
from phasewalk.music.table import BEAT, playing, tick_notes
from tests.duet.jack import MISSING, Jack
from tests.duet.likeness import echo, shared_figures
from tests.duet.playing import Driver, duet, notes_in, performed
from tests.material import DATA, line, midi_file
from tools.pages import table

JITTER = 0.015
SONGS = 40
#: In seconds.
SPELL, SPELLS = 15 * 60, 3


def calls_of(clip, bars):
    """Each stretch of so many bars that has four onsets or more."""
    length = bars * beats_in(clip.metres[0])
    calls = (between(clip, start, start + length) for start in np.arange(0, clip.length, length))
    return [call for call in calls if len({round(note.start, 1) for note in call.notes}) >= 4]


def rows_of(notes):
    return tick_notes(playing(Clip(tuple(notes), 10**5, start=-1)))


def phrases():
    """Of each kind, a phrase from each of some songs. No setting was chosen on these."""
    drummers = [clip for clip in real_loops()["drums"][1::2] if clip.percussion]
    with gzip.open(DATA / "pairs" / "pairs.jsonl.gz", "rt", encoding="utf-8") as file:
        pairs, luck, found = list(map(json.loads, file)), Random(0), {}
    for role in ("melody", "bass", "chords", "piano"):
        songs = list({pair["song"]: pair for pair in pairs if pair["role"] == role}.values())
        found[role] = [
            Clip(
                tuple(Note(p, at / 12, length / 12, v) for at, p, length, v in sorted(pair["a"])),
                max(at + length for at, _, length, _ in pair["a"]) / 12,
                tempos=((0, luck.uniform(80, 140)),),
            )
            for pair in luck.sample(songs, min(SONGS, len(songs)))
        ]
    return found | {"drums": [calls[0] for clip in drummers if (calls := calls_of(clip, 2))]}


def exchange(call, seed):
    """Played loosely, with no clock: the last answer, and if it had the tempo, and broke in."""
    driver, period = Driver(duet(seed=seed)), 60 / call.tempos[0][1]
    timed = performed(call.notes, 0.1, period, 9 * call.percussion, JITTER, seed)
    sent = notes_in(driver.play(timed), period)
    last = max(note.start for note in notes_in(timed, period))
    answer = [replace(n, start=n.start - 0.1 / period) for n in sent if n.start > last]
    octaves = np.log2(driver.machine.period(0) / period)
    return answer, abs(octaves - round(octaves)) < 0.06, sent[0].start < last


def answers():
    """How an answer compares with its call.

    The calls are phrases from songs on which no setting was chosen, at 80 to 140 BPM, and two bars
    from each of some drummers. Each is played with no clock and 15 ms of timing error. An echo
    would have 100% of the same notes and figures. In brackets is another song's phrase in place of
    the answer.

    - Same notes: those with the call's pitch at the same time from the start.
    - Same figures: runs of three events with the call's gaps and interval sizes, or pads.
    - In key: notes whose pitch class is in the call or in its key.
    - Length: 0.7 to 1.4 of the call's.
    - Tempo: within 4% of the true one, or of that doubled or halved any number of times.
    - Entry: within an eighth of a beat of a true beat, or of the call's own place in the beat.
    - Broke in: it started in a rest of the call, and yielded.
    """
    rows = []
    for role, calls in phrases().items():
        figures, pitched = [], role != "drums"
        for seed, (call, other) in enumerate(zip(calls, [calls[-1], *calls], strict=False)):
            answer, has_tempo, broke_in = exchange(call, seed)
            own, ours, theirs = map(rows_of, (call.notes, answer, other.notes))
            key = listen([analyse_clip(call)]).key.key
            known = {*key.classes, *(note.pitch % 12 for note in call.notes)}
            places = [(answer[0].start - at + 0.5) % 1 - 0.5 for at in (0, own[0].start / BEAT)]
            spans = [max(n.end for n in each) - min(each).start for each in (ours, own)]
            figures.append(
                (
                    *(echo(own, each) for each in (ours, theirs)),
                    *(shared_figures(own, each, pitched=pitched) for each in (ours, theirs)),
                    np.mean([note.pitch % 12 in known for note in answer]),
                    0.7 <= spans[0] / spans[1] <= 1.4,
                    has_tempo,
                    min(map(abs, places)) < 0.125,
                    broke_in,
                )
            )
        same, apart, ours, theirs, in_key, *flags = zip(*figures, strict=True)
        pairs = [f"{percent(a)} ({percent(b)})" for a, b in ((same, apart), (ours, theirs))]
        rows.append([role, len(calls), *pairs, percent(in_key) * pitched, *map(percent, flags)])
    heading = ["Kind", "Calls", "Same notes", "Same figures", "In key", "Length", "Tempo"]
    return table([*heading, "Entry", "Broke in"], rows)


def readiness():
    """How soon answers are ready, over 45 minutes of calls of 1 to 16 bars from real loops.

    An answer is made during the pause, or in about the last half second of a turn. The playing is
    in simulated time, in which each task lasts as long as it really did.

    - Late: from the end of the pause until the answer is ready.
    - Work: the time to make an answer.
    - Memory: the most that the process held after a call, with no recording.
    """
    luck, clips = Random(0), [clip for each in real_loops().values() for clip in each]
    late, work, sizes = (defaultdict(list) for _ in range(3))

    def timed(task):
        started = time.perf_counter()
        task.run()
        seconds = time.perf_counter() - started
        work[driver.now // SPELL] += [1000 * seconds] * task.is_tentative
        return seconds

    driver = Driver(duet(), timed)
    driver.machine.composer.warm_up(driver.machine.settings)
    while driver.now < SPELL * SPELLS:
        clip = luck.choice(clips)
        for call in calls_of(clip, luck.choice((1, 2, 2, 2, 4, 4, 16)))[:2]:
            period, spell = 60 / clip.tempos[0][1], driver.now // SPELL
            driver.play(performed(call.notes, driver.now + 1, period, 9 * clip.percussion, JITTER))
            driver.sent.clear()
            late[spell].append(1000 * driver.machine.lateness)
            sizes[spell].append(psutil.Process().memory_info().rss / 1e6)
    rows = []
    for n in range(SPELLS):
        figures = (
            *np.percentile(late[n], [99, 100]),
            *np.percentile(work[n], [50, 99]),
            max(sizes[n]),
        )
        minutes = f"{n * SPELL // 60} to {(n + 1) * SPELL // 60}"
        rows.append([minutes, len(late[n]), *(f"{figure:.0f}" for figure in figures)])
    heading = ["Minutes", "Calls", "Late, ms: 99th", "Worst", "Work, ms: median", "99th"]
    return table([*heading, "Memory, MB"], rows)


BARE = """
import time
from phasewalk.ports.backend import Output

with Output().open("dump") as port:
    start = time.perf_counter()
    for n in range(192):
        time.sleep(max(start + n / 8 - time.perf_counter(), 0))
        port.send((0x90, 60, 100))
        port.send((0x80, 60, 0))
    time.sleep(0.1)
"""


def timing():
    """Timing errors in sixteenths at 120 BPM through JACK's dummy driver, by `jack_midi_dump`.

    An error is how far the gap between two onsets is from a whole number of 32nds. The driver's
    period of 5.3 ms sets the median for all three senders.
    """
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
                [*jam, "--evolve", "1", "--bars", "12"],
            ),
            (
                "`--trade 1`, the calls and the answers",
                [*jam[:4], long_tune(jack), *jam[5:], "--trade", "1"],
            ),
        ):
            dump = jack.dump()
            subprocess.run(
                [sys.executable, *command],
                env=os.environ | jack.environment,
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
    return midi_file(jack.folder / "long.mid", line([60, 62, 64, 67, 69, 67, 64, 62] * 12, 0.25))
