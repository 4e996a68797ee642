"""How often analysts agree with the report's phrase ends, pedals, six-fours and non-chord notes."""

import gzip
import json
from bisect import bisect_right
from collections import defaultdict

from benchmarks.tools import percent, require_collection
from phasewalk import api
from phasewalk.music.chord import QUALITIES
from tests.material import DATA
from tools.fitting import annotated
from tools.pages import table

GROUPS = {
    "Rules not tuned on these": ("beethoven-quartets", "schumann", "grieg", "lieder"),
    "Chords not fitted to these": ("corelli", "chopin", "dvorak"),
}
#: In semitones above the analyst's root.
STEPS = QUALITIES | {"Cad": (0, 5, 8, 9), "Ger": (0, 2, 6, 9), "Fr": (0, 4, 6, 10), "It": (0, 2, 6)}


def phrase_ends(row, record):
    """By bar. The last two bars are left out, since a piece may have been cut short."""
    bar = 4 * row["metre"][0] / row["metre"][1]
    stop = max(note[3] for note in record["rows"]) // bar - 1
    ours = [phrase["last_downbeat"] for phrase in record["phrases"]]
    ours, theirs = (
        {t // bar for t in ends if t // bar < stop} for ends in (ours, row["phrase_ends"])
    )
    return [end in theirs for end in ours], [end in ours for end in theirs]


def pedals(row, record):
    """A pedal agrees if it overlaps the analyst's. Theirs are counted by the chord."""
    theirs = [label for label in row["labels"] if label["pedal"]]

    def meets(span, others):
        return any(span["start"] < each["end"] and each["start"] < span["end"] for each in others)

    ours = record["pedals"]
    return [meets(each, theirs) for each in ours], [meets(each, ours) for each in theirs]


def hits(row):
    """For each item: whether each of ours is the analyst's, and whether each of theirs is ours."""
    piece = annotated.from_row(row)
    record, starts = api.analyze(piece.piece, sample=32), [each.start for each in piece.labels]

    def label_at(time):
        return piece.labels[max(bisect_right(starts, time + 0.001) - 1, 0)]

    def is_foreign(time, pitch):
        label = label_at(time)
        return (pitch - label.root) % 12 not in STEPS.get(label.kind, STEPS[""])

    found = {}
    if row.get("phrase_ends"):
        found["Phrase ends, to the bar"] = phrase_ends(row, record)
    if row["corpus"] != "lieder":
        found["Pedals"] = pedals(row, record)
    six_fours = [label_at(each["start"]) for each in record["six_fours"]]
    found["Cadential six-fours"] = (
        [label.kind == "Cad" for label in six_fours],
        [label in six_fours for label in piece.labels if label.kind == "Cad"],
    )
    named = [(note["start"], note["pitch"]) for note in record["non_chord_notes"]]
    struck = [(note[3], note[5]) for note in record["rows"]]
    found["Non-chord notes"] = (
        [is_foreign(*note) for note in named],
        [note in named for note in struck if is_foreign(*note)],
    )
    return found


def agreement():
    """How often analysts agree with the phrase ends, pedals, six-fours and non-chord notes.

    Each cell gives how often the analyst agrees with what is named, and then how much of the
    analyst's is found. A phrase end must be in the same bar, and a pedal must overlap theirs. The
    analysts name no kinds of non-chord note, so one counts as right if it is outside their chord.
    They name no forms.

    The first column is Beethoven quartets, Schumann, Grieg and songs. The second is Corelli, Chopin
    and Dvořák. Neither is new to both the rules and the chord network.

    The songs' analyses are from When in Rome, by Mark Gotham and others (CC BY-SA 4.0). The rest
    are from the Digital and Cognitive Musicology Lab (CC BY-NC-SA 4.0).
    """
    require_collection()
    with gzip.open(DATA / "analyses" / "analyses-train.jsonl.gz", "rt", encoding="utf-8") as file:
        rows = list(map(json.loads, file))
    cells = defaultdict(list)
    for corpora in GROUPS.values():
        agreed, found = defaultdict(list), defaultdict(list)
        for row in (row for row in rows if row["corpus"] in corpora):
            for name, (ours, theirs) in hits(row).items():
                agreed[name] += ours
                found[name] += theirs
        for name, flags in agreed.items():
            cells[name].append(f"{percent(flags)} of {len(flags):,}; finds {percent(found[name])}")
    return table(["", *GROUPS], [[name, *row] for name, row in sorted(cells.items())])
