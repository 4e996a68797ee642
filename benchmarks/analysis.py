"""Whether `analyze` finds music21's keys, and how fast it is."""

import subprocess
import sys
import tempfile
import time
import tracemalloc
from os import environ
from pathlib import Path

from benchmarks.tools import best_seconds, print_table
from phasewalk import api
from phasewalk.formats.sources import expand
from phasewalk.report.subject import subject_of
from phasewalk.report.tonal import key_name, tonal
from tests.material import DATA, long_line, midi_file

#: Every this-many of the Bach scores in music21's corpus.
EVERY = 8
PARSE = (
    "import sys, music21; music21.converter.parse(sys.argv[1], forceSource=True, storePickle=False)"
)


def our_key(path):
    piece = api.read(path)
    return tonal(subject_of(piece.clips, piece.printed_bars(), None), 4).get("key")


def key_rows(folder):
    from music21 import converter, pitch

    def same(ours, theirs):
        tonic, mode = (ours or "C none").split()
        spelt = pitch.Pitch(tonic[0] + tonic[1:].replace("b", "-"))
        return (spelt.pitchClass, mode) == (theirs.tonic.pitchClass, theirs.mode)

    paths, by_score, by_midi = expand("corpus:bach")[::EVERY], 0, 0
    for path in paths:
        score = converter.parse(path, forceSource=True, storePickle=False)
        theirs = score.analyze("key")
        by_score += same(our_key(path), theirs)
        by_midi += same(our_key(score.write("midi", folder / "chorale.mid")), theirs)
    return [
        ["Bach keys that agree with music21's, from the score", f"{by_score} of {len(paths)}"],
        ["The same, from its MIDI", f"{by_midi} of {len(paths)}"],
    ]


def prelude_row():
    """Chopin's 24 go round the circle of fifths, each major key before its relative minor."""
    from music21 import converter

    ours = theirs = 0
    for n in range(24):
        path, mode = DATA / "chopin" / f"chpn-p{n + 1}.mid", n % 2
        tonic = (n // 2 * 7 + 9 * mode) % 12
        key = converter.parse(path, forceSource=True, storePickle=False).analyze("key")
        ours += our_key(path) == key_name(12 * mode + tonic)
        theirs += (key.tonic.pitchClass, key.mode == "minor") == (tonic, mode)
    return ["Right keys in Chopin's 24 Preludes", f"{ours}. music21 has {theirs}"]


def process_seconds(folder, *arguments):
    with tempfile.TemporaryDirectory(dir=folder) as home:
        started, environment = time.perf_counter(), environ | {"PHASEWALK_HOME": home}
        subprocess.run(
            [sys.executable, *arguments], env=environment, check=True, capture_output=True
        )
        return time.perf_counter() - started


def cost(notes):
    clip = long_line(notes)
    seconds = best_seconds(lambda: api.analyze(clip), 2)
    tracemalloc.start()
    api.analyze(clip)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak


def main():
    analyze = ["-m", "phasewalk.cli", "analyze", "--json"]
    with tempfile.TemporaryDirectory() as name:
        rows = key_rows(folder := Path(name))
        files = {"a line of 5,000 notes": midi_file(folder / "line.mid", long_line(5000))}
        if DATA.is_dir():
            files["Chopin's Scherzo op. 31, of 5,976 notes"] = DATA / "chopin" / "chp_op31.mid"
            seconds = process_seconds(folder, *analyze, DATA / "chopin")
            rows.append(prelude_row())
            rows.append(["The 48 Chopin pieces", f"{seconds:.0f} s"])
        for title, path in files.items():
            ours, theirs = (
                min(process_seconds(folder, *command, path) for _ in range(2))
                for command in (analyze, ["-c", PARSE])
            )
            rows.append(
                [f"Analysing {title}", f"{ours:.1f} s. music21 parses it in {theirs:.1f} s"]
            )
    slower, bigger = (b / a for a, b in zip(cost(2000), cost(20_000), strict=True))
    rows.append(
        ["20,000 notes against 2,000", f"{slower:.1f} times the time, {bigger:.1f} the memory"]
    )
    print_table(["Analysis", "Measured"], rows)


if __name__ == "__main__":
    main()
