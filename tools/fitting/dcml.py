"""Reads the Digital and Cognitive Musicology Lab's corpora, which are CC BY-NC-SA 4.0.

Clone each of `CORPORA` from github.com/DCMLab into one folder, and name that in PHASEWALK_DCML.
"""

import csv
import os
import re
from fractions import Fraction
from pathlib import Path

from phasewalk.music.scales import MODES
from phasewalk.music.spelling import fifths_of
from tests.material import DATA

FOLDER = Path(os.environ.get("PHASEWALK_DCML", DATA / "dcml"))
#: By the name used here: the repository, and the commit that the weights were fitted to.
CORPORA = {
    "couperin": ("couperin_concerts", "49efcdd"),
    "cpe-bach": ("cpe_bach_keyboard", "4b3511e"),
    "jc-bach": ("jc_bach_sonatas", "ac9fd07"),
    "liszt": ("liszt_pelerinage", "f1cfd30"),
    "medtner": ("medtner_tales", "1d2e58b"),
    "mozart": ("mozart_piano_sonatas", "5337257"),
    "rachmaninoff": ("rachmaninoff_piano", "a73f324"),
    "scarlatti": ("scarlatti_sonatas", "7750a60"),
    "wf-bach": ("wf_bach_sonatas", "379e50d"),
}
DEGREES = ("i", "ii", "iii", "iv", "v", "vi", "vii")
INVERSIONS = {"": 0, "7": 0, "6": 1, "65": 1, "64": 2, "43": 2, "2": 3}


def rows():
    """Each piece, in the form that the collection's own files have."""
    for corpus, (repository, _) in CORPORA.items():
        paths = sorted((FOLDER / repository / "harmonies").glob("*.tsv"))
        if not paths:
            raise SystemExit(f"Clone DCMLab/{repository} into {FOLDER}, or set PHASEWALK_DCML.")
        for path in paths:
            yield _row(corpus, FOLDER / repository, path.name.removesuffix(".harmonies.tsv"))


def _row(corpus, folder, name):
    measures, notes, harmonies = (
        _table(folder / kind / f"{name}.{kind}.tsv") for kind in ("measures", "notes", "harmonies")
    )
    pickup = 4 * Fraction(measures[0]["mc_offset"])
    for row in (*measures, *notes, *harmonies):
        row["start"] = Fraction(row["quarterbeats"]) + pickup
    played, metres = _tied(notes), _metres(measures)
    length = max(start + duration for start, _, duration in played)
    chords = [row for row in harmonies if row["chord"]]
    ends = [*(float(row["start"]) for row in chords[1:]), length]
    home = chords[0]["globalkey"]
    key = 7 * fifths_of(home.capitalize()) % 12, "minor" if home.islower() else "major"
    cadences = [[float(r["start"]), r["cadence"].split(".")[0]] for r in harmonies if r["cadence"]]
    return {
        "corpus": corpus,
        "name": name,
        "metre": metres[0][:2],
        "metres": metres,
        "length": length,
        "key": key,
        "parts": {"all": played},
        "beats": [],
        "labels": [
            _label(row, end, key)
            for row, end in zip(chords, ends, strict=True)
            if row["chord_type"]
        ],
        "complete": True,
    } | ({"cadences": cadences} if cadences else {})


def _table(path):
    """Without first endings, which have no time."""
    with path.open(encoding="utf-8", newline="") as file:
        return [row for row in csv.DictReader(file, delimiter="\t") if row["quarterbeats"]]


def _tied(rows):
    notes, last = [], {}
    for row in rows:
        start, pitch, length = float(row["start"]), int(row["midi"]), float(row["duration_qb"])
        before = last.get(pitch)
        if row["tied"] in ("0", "-1") and before and abs(before[0] + before[2] - start) < 0.01:
            before[2] += length
        elif length:
            last[pitch] = [start, pitch, length]
            notes.append(last[pitch])
    return notes


def _metres(measures):
    """A new one wherever the signature changes or a bar is out of step."""
    found = []
    for row in measures:
        count, unit = map(int, row["timesig"].split("/"))
        downbeat = row["start"] - 4 * Fraction(row["mc_offset"])
        is_same = found and found[-1][:2] == (count, unit)
        is_in_step = is_same and (downbeat - found[-1][2]) % Fraction(4 * count, unit) == 0
        if not found or (not is_in_step and downbeat > found[-1][2]):
            found.append((count, unit, downbeat))
    return [(count, unit, float(start)) for count, unit, start in found]


def _label(row, end, home):
    key = _within(row["localkey"], home)
    goal = _within(row["relativeroot"], key) if row["relativeroot"] else None
    is_six_four = row["numeral"] == "V" and re.fullmatch(r"[b#]?6[b#]?4", row["changes"])
    is_sixth = row["chord_type"] in ("Ger", "Fr", "It")
    return {
        "start": float(row["start"]),
        "end": end,
        "root": _within(row["numeral"], goal or key)[0],
        "quality": row["chord_type"],
        "inversion": INVERSIONS[row["figbass"]],
        "key": key,
        "numeral": row["chord"],
        "of": goal[0] if goal and not is_sixth else None,
        "figure": "64" if is_six_four and not row["figbass"] else None,
        "pedal": bool(row["pedal"]),
    }


def _within(numerals, key):
    """The key that numerals such as "V/iii" name."""
    for numeral in reversed(numerals.split("/")):
        degree = numeral.lstrip("b#")
        steps = MODES[key[1]][DEGREES.index(degree.lower())]
        tonic = (key[0] + steps + numeral.count("#") - numeral.count("b")) % 12
        key = tonic, "minor" if degree.islower() else "major"
    return key
