"""How often `analyze` agrees with analysts, how often it is fooled by chance, and its speed."""

import random
import tempfile
import warnings
import zlib
from collections import defaultdict
from functools import partial
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from benchmarks.tools import (
    best_seconds,
    peak_megabytes,
    percent,
    process_seconds,
    require_collection,
)
from phasewalk import api
from phasewalk.music.key import CLASS_NAMES, KEYS, named
from phasewalk.music.table import BEAT
from phasewalk.report.parameters import KEY_BARS
from phasewalk.report.subject import subject_of
from phasewalk.report.text import pitch_name
from phasewalk.report.tonal import tonal
from tests.material import DATA, line, long_line, midi_file
from tools.pages import table

FOLDS = 4
CHECKED = {
    "corelli": "Corelli",
    "chopin": "Chopin",
    "dvorak": "Dvořák",
    "chorales": "Chorales",
    "mozart": "Mozart",
    "pop": "Pop",
    "pop-cl": "Pop, corrected",
}
PARSE = (
    "import sys, music21; music21.converter.parse(sys.argv[1], forceSource=True, storePickle=False)"
)


def fold_of(annotated):
    """A sonata's movements stay together, and so do a song and the phrases cut from it."""
    name = annotated.name.split("-")[0] if annotated.corpus == "mozart" else annotated.name[-3:]
    return zlib.crc32(name.encode()) % FOLDS


def music21_hits(annotated):
    """Its root for what sounds on each labelled beat, and its key for the whole piece."""
    from music21 import chord, note, stream

    notes = [each for clip in annotated.piece.clips for each in clip.notes]
    key = stream.Stream([note.Note(n.pitch, quarterLength=n.duration or 1) for n in notes]).analyze(
        "key"
    )
    ours, roots = (key.tonic.pitchClass, key.mode), []
    tonality = f"{CLASS_NAMES[annotated.key[0]]} {annotated.key[1]}"
    for start, root, *_ in annotated.chords:
        pitches = {n.pitch for n in notes if n.start <= start + 0.01 < n.end}
        names = [pitch_name(pitch, tonality).replace("b", "-") for pitch in sorted(pitches)]
        roots.append(bool(names) and chord.Chord(names).root().pitchClass == root)
    return {"Chord roots": roots, "Key": [ours == tuple(annotated.key)]}


def accuracy():
    """How often keys, sections and the quick chord finder that takes use agree with the labels.

    Each piece is scored with weights that were fitted without it, in four folds. A few settings
    were chosen on the same folds. In brackets is music21: its root for what sounds on the beat, and
    its one key for the piece. A boundary is found if it is within a bar.

    - Chorales: 16 by Bach, with their analyses, from music21's corpus.
    - Mozart: the first 64 bars of 26 sonata movements. Hentschel, Neuwirth and Rohrmeier (2021), CC
      BY-NC-SA 4.0.
    - Pop: 20 songs of POP909, by Music X Lab, with phrases by Dai et al. (2020). Their chords and
      keys are machine labels.
    - Folk: tunes that end on the tonic that their header names. The Essen and O'Neill collections,
      in music21's corpus.
    - Fiddle: tunes whose headers name their modes. A quarter are Dorian or Mixolydian, and the mode
      must be right. The O'Neill and Ryan collections, in music21's corpus.
    - Dances: AABB tunes, with their repeats written out. Ryan's Mammoth Collection, in music21's
      corpus.

    The quick chord finder also learns from short phrases of POP909 and of the Nottingham Music
    Database.
    """
    from tools.fitting import annotated, chords, everything, keys, sections

    require_collection()
    pieces, ours, theirs = annotated.everything(), defaultdict(list), defaultdict(list)
    for fold in range(FOLDS):
        weights = everything.fit([each for each in pieces if fold_of(each) != fold])
        for each in (e for e in pieces if fold_of(e) == fold and "phrases" not in e.corpus):
            if each.chords:
                right, sure = chords.hits(each, weights["chords"])
                ours["Chord roots", each.corpus] += right.tolist()
                ours["Chord roots, where 90% sure", each.corpus] += right[sure >= 0.9].tolist()
                for name, hits in music21_hits(each).items():
                    theirs[name, each.corpus] += hits
            if each.corpus in (*keys.SHARES, "fiddle"):
                found = keys.hits(each, weights["chords"], weights["keys"])
                for name, hits in zip(("Key", "Key of four bars"), found, strict=True):
                    ours[name, each.corpus] += hits
            if each.boundaries:
                right, total = sections.hits(each, weights["sections"])
                ours["Section boundaries, F", each.corpus] += [1] * 2 * right + [0] * (
                    total - 2 * right
                )
                ours["Boundaries found", each.corpus] += [
                    n < right for n in range(len(each.boundaries))
                ]

    def cell(*place):
        beside = f" ({percent(theirs[place])})" if theirs[place] else ""
        return percent(ours[place]) + beside if ours[place] else ""

    corpora = ("chorales", "mozart", "pop", "folk", "fiddle", "dances")
    names = sorted({name for name, _ in ours})
    return table(
        ["", *map(str.title, corpora)], [[n, *(cell(n, c) for c in corpora)] for n in names]
    )


def cadence_hits(annotated):
    """For each cadence of the analyst's and of ours: whether the other has one within a beat."""
    subject = subject_of(annotated.piece, None, ())
    bars = subject.ruler.bars
    # A piece that was cut short has no real ending.
    stop = bars.lines[-1 if annotated.is_complete else -3] / BEAT
    theirs = [time for time, kind in annotated.cadences if time < stop and kind != "EC"]
    ours = [each["start"] for each in tonal(subject, KEY_BARS.default).get("cadences", [])]
    ours = [time for time in ours if time < stop]
    is_near = np.abs(np.subtract.outer(ours, theirs)) <= bars.pulses[0] / BEAT
    return [*is_near.any(axis=0), *is_near.any(axis=1)]


def numerals():
    """How often the numerals and cadences agree with analysts', with the weights that ship.

    The weights were fitted to none of these pieces, and to nothing by Corelli, Chopin or Dvořák. A
    few settings, and the two numbers that calibrate how sure it is, were chosen on these pieces.

    A whole numeral needs the key, root, quality, inversion and applied degree all right. Pop labels
    have no applied degree, so it is not checked there. A cadence is found if it is within a beat.
    The analysts' evaded cadences are left out, and so are the last two bars of a piece that was cut
    short.

    - Corelli, Chopin, Dvořák: up to 64 bars of 10 trio sonata movements, 8 mazurkas and 7
      Silhouettes. The Digital and Cognitive Musicology Lab, CC BY-NC-SA 4.0.
    - Chorales: 6 by Bach, with their analyses, from music21's corpus.
    - Mozart: 26 sonata movements. Hentschel, Neuwirth and Rohrmeier (2021), CC BY-NC-SA 4.0.
    - Pop: 20 songs of POP909, by Music X Lab. Their chords and keys are machine labels.
    - Pop, corrected: 3 songs whose chords experts corrected. POP909-CL, by Yao, Chen, Dubnov and
      Berg-Kirkpatrick (2025).
    """
    from tools.fitting.numeral_examples import checks
    from tools.fitting.numerals import hits

    require_collection()
    found = defaultdict(lambda: defaultdict(list))
    for each in checks():
        right, sure = hits(each)
        if each.labels:
            for low, high in pairwise((0, 0.4, 0.6, 0.8, 1)):
                own = right["Whole numerals"][(sure > low) & (sure <= high)]
                right[f"Whole numerals, where {low:.0%} to {high:.0%} sure"] = own
        if each.cadences is not None:
            right["Cadences, F"] = cadence_hits(each)
        for name, flags in right.items():
            found[name][each.corpus] += list(flags)
    rows = [
        [name, *(percent(row[corpus]) if row[corpus] else "" for corpus in CHECKED)]
        for name, row in found.items()
    ]
    return table(["", *CHECKED.values()], rows)


def shuffled(clip, rng):
    """Its pitches, lengths and velocities, each in a random order, on shuffled gaps."""
    notes = sorted(clip.notes, key=lambda note: note.start)
    gaps = [b.start - a.start for a, b in pairwise(notes)]
    columns = [gaps, *([getattr(n, field) for n in notes] for field in ("pitch", "velocity"))]
    gaps, pitches, velocities = (rng.sample(column, len(column)) for column in columns)
    rows = zip(pitches, accumulate(gaps, initial=0), gaps, velocities, strict=False)
    return replace(clip, notes=tuple(api.Note(*row) for row in rows if row[2]), start=0)


def alarms(clips):
    """The share of the clips that get each verdict."""
    found = defaultdict(list)
    for record in map(api.analyze, clips):
        voice = record["motion"][0]
        for name, component in voice["components"].items():
            found[f"Orderly {name}"].append(component["verdict"] == "orderly")
        found["A key"].append("key" in record["tonal"])
        found["Chords"].append("chords" in record["tonal"])
        found["A motif"].append(bool(record["motifs"]))
        found["Several sections"].append(len(record["sections"]) > 1)
        found["Implied voices"].append(bool(voice["implied_voices"]))
    return {name: sum(flags) / len(flags) for name, flags in found.items()}


def false_alarms():
    """How often each verdict is given to real tunes, to the same tunes shuffled, and to noise.

    The fiddle tunes are from music21's corpus. Shuffling puts a tune's pitches, gaps and velocities
    each in a random order. It keeps the scale, and so the key. The noise is lines of 16 to 256
    random pitches from two octaves.
    """
    rng = random.Random(1)
    from tools.fitting import annotated

    tunes = [piece.clips[0] for piece in annotated.fiddle_tunes(10)]
    noises = [line([rng.randrange(55, 79) for _ in range(rng.randint(16, 256))]) for _ in tunes]
    columns = [alarms(clips) for clips in (tunes, [shuffled(t, rng) for t in tunes], noises)]
    rows = [[name, *(f"{column[name]:.0%}" for column in columns)] for name in columns[0]]
    return table(["Verdict", f"{len(tunes)} fiddle tunes", "Shuffled", "Chromatic noise"], rows)


def prelude_row():
    """Chopin's 24 go round the circle of fifths, each major key before its relative minor."""
    from music21 import converter

    ours = theirs = 0
    for n in range(24):
        path, mode = DATA / "chopin" / f"chpn-p{n + 1}.mid", n % 2
        tonic = (n // 2 * 7 + 9 * mode) % 12
        key = converter.parse(path, forceSource=True, storePickle=False).analyze("key")
        told = api.vary(path, amount=0).key
        ours += bool(told) and named(told).plain == KEYS[12 * mode + tonic]
        theirs += (key.tonic.pitchClass, key.mode == "minor") == (tonic, mode)
    return ["Right keys in Chopin's 24 Preludes", f"{ours}. music21 has {theirs}"]


def cost(clip):
    analyse = partial(api.analyze, clip)
    return best_seconds(analyse, 2), peak_megabytes(analyse)


def texture(notes):
    """A line over a slower one two octaves down."""
    high = long_line(notes * 2 // 3)
    low = [replace(note, pitch=note.pitch - 24, duration=0.5) for note in high.notes[::2]]
    return replace(high, notes=(*high.notes, *low))


def figures():
    """The keys found for Chopin's Preludes, and the speed of `analyze`, beside music21.

    The Chopin files are Bernd Krueger's, from piano-midi.de. They were not used in fitting. Times
    are of whole processes: one run for the folder, and the best of three for a file. The last two
    rows are calls within one process, best of two, with Python's peak allocation.
    """
    require_collection()
    warnings.filterwarnings("ignore", module="music21")
    analyze = ["-m", "phasewalk.cli", "analyze", "--json"]
    with tempfile.TemporaryDirectory() as name:
        folder, rows = Path(name), [prelude_row()]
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
