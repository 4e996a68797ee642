"""Whether `analyze` finds music21's keys, and how fast it is."""

import tempfile
import warnings
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from benchmarks.tools import best_seconds, peak_megabytes, process_seconds, require_collection
from phasewalk import api
from phasewalk.formats.sources import expand
from phasewalk.report.subject import subject_of
from phasewalk.report.tonal import key_name, tonal
from tests.material import DATA, long_line, midi_file
from tools.pages import table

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


def cost(clip):
    analyse = partial(api.analyze, clip)
    return best_seconds(analyse, 2), peak_megabytes(analyse)


def texture(notes):
    """A line over a slower one two octaves down."""
    line = long_line(notes * 2 // 3)
    low = [replace(note, pitch=note.pitch - 24, duration=0.5) for note in line.notes[::2]]
    return replace(line, notes=(*line.notes, *low))


def figures():
    require_collection()
    warnings.filterwarnings("ignore", module="music21")
    analyze = ["-m", "phasewalk.cli", "analyze", "--json"]
    with tempfile.TemporaryDirectory() as name:
        rows = [*key_rows(folder := Path(name)), prelude_row()]
        rows.append(["The 48 Chopin pieces", f"{process_seconds(*analyze, DATA / 'chopin'):.0f} s"])
        files = {
            "a line of 5,000 notes": midi_file(folder / "line.mid", long_line(5000)),
            "Chopin's Scherzo op. 31, of 5,976 notes": DATA / "chopin" / "chp_op31.mid",
        }
        for title, path in files.items():
            runs = [[process_seconds(*c, path) for c in (analyze, ["-c", PARSE])] for _ in range(3)]
            ours, theirs = map(min, zip(*runs, strict=True))
            rows.append(
                [f"Analysing {title}", f"{ours:.1f} s. music21 parses it in {theirs:.1f} s"]
            )
    for kind, make in (("a line", long_line), ("two voices", texture)):
        slower, bigger = (b / a for a, b in zip(cost(make(2000)), cost(make(20_000)), strict=True))
        growth = f"{slower:.1f} times the time, {bigger:.1f} the memory"
        rows.append([f"20,000 notes of {kind} against 2,000", growth])
    return table(["Analysis", "Measured"], rows)
