"""The listed chords as sets of notes, and which of their six-fours are plainly cadential."""

import re
from typing import Any

from phasewalk.music.chord import QUALITIES
from phasewalk.report.numerals import QUALITY_NAMES

Entry = dict[str, Any]
#: A numeral that is less sure than this is in doubt.
DOUBTFUL = 0.5
#: By a chord's name, the semitones of its notes above its `root`.
STEPS = {name: QUALITIES[quality] for quality, (_, name) in QUALITY_NAMES.items()} | {
    "German augmented sixth chord": (0, 2, 6, 9),
    "French augmented sixth chord": (0, 4, 6, 10),
    "Italian augmented sixth chord": (0, 2, 6),
}


def classes_of(chord: Entry) -> set[int]:
    if chord["chord"] == "cadential six-four":
        steps: tuple[int, ...] = (0, 5, 9 if chord["numeral"].startswith("I") else 8)
    else:
        steps = STEPS[chord["chord"]]
    return {(chord["root"] + step) % 12 for step in steps}


def cadential_six_fours(chords: list[Entry]) -> list[Entry]:
    """Those that bring in the dominant bass, on a downbeat or for a whole beat within a bar."""
    found = []
    for before, chord, after in zip(chords, chords[1:], chords[2:], strict=False):
        if chord["numeral"] not in ("I64", "i64") or chord["confidence"] < DOUBTFUL:
            continue
        # Between two dominants, a six-four is only their neighbour.
        resolves = _is_dominant(after) and chord["key"] == after["key"] and not _is_dominant(before)
        fills_beat = chord["bar"] == after["bar"] and after["start"] - chord["start"] >= 1
        if resolves and (chord["metre_beat"] == 1 or fills_beat):
            found.append({name: chord[name] for name in ("bar", "beat", "metre_beat", "start")})
    return found


def _is_dominant(chord: Entry) -> bool:
    """In root position."""
    return bool(re.fullmatch(r"V7?(\[no3]\[add4])?", chord["numeral"]))
