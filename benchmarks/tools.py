"""What the benchmarks share."""

import gc
import subprocess
import sys
import tempfile
import time
import timeit
import tracemalloc
from os import environ

from msgspec.structs import replace

from phasewalk import api
from phasewalk.compose.methods import partner_use
from tests.material import DATA, FOLDERS, loops


def best_seconds(function, repeats=3):
    return min(timeit.repeat(function, number=1, repeat=repeats))


def peak_megabytes(function):
    # This empties Python's pools of spare objects, from which a small job would draw unseen.
    gc.collect()
    tracemalloc.start()
    function()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def process_seconds(*arguments, clock=time.perf_counter):
    """For a whole run of Python, with its bytecode cached and a data folder of its own."""
    with tempfile.TemporaryDirectory() as home:
        environment = environ | {"PHASEWALK_HOME": home, "PYTHONDONTWRITEBYTECODE": ""}
        started = clock()
        command = [sys.executable, *arguments]
        subprocess.run(command, env=environment, check=True, capture_output=True)
        return clock() - started


def children_seconds():
    """The processor time of the child processes that have ended. On Windows, the wall clock."""
    if sys.platform == "win32":
        return time.perf_counter()
    import resource

    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def percent(flags):
    return f"{100 * sum(flags) / len(flags):.0f}%"


def require_collection():
    if not DATA.is_dir():
        print("Skipped a table: the real music is absent (PHASEWALK_TEST_DATA).", file=sys.stderr)
        sys.exit()


def real_loops():
    """The collection's clips by folder."""
    require_collection()
    return {folder: [api.read(path).clips[0] for path in loops(folder)] for folder in FOLDERS}


def excerpt(clip, first, count):
    """This many notes from the `first` on, with the whole bars that they lie in."""
    notes = sorted(clip.notes, key=lambda note: note.start)[first : first + count]
    bar = 4 * clip.metres[0].numerator / clip.metres[0].denominator
    start, end = notes[0].start // bar * bar * bool(first), (notes[-1].start // bar + 1) * bar
    return replace(clip, notes=tuple(notes), start=start, length=min(clip.end, end) - start)


def clips_of_64_notes():
    return [excerpt(c, 0, 64) for each in real_loops().values() for c in each if len(c.notes) >= 64]


def pairs_for(method, clips):
    """Each clip that the method can vary, with second clips for it: the next of its kind."""
    for kind in (False, True) if method != "reharmonize" else (False,):
        alike = [clip for clip in clips if (api.vary(clip, amount=0).roles[0] == "drums") == kind]
        for clip, other in zip(alike, [alike[-1], *alike], strict=False):
            yield clip, partners_for(method, other)


def partners_for(method, clip):
    return [clip] if partner_use(method) in ("notes", "harmony") else []
