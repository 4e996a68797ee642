"""Humdrum through music21, with the names and endings that it omits, and no note lost."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from itertools import groupby

from music21 import bar, converter, spanner, stream
from music21.humdrum.spineParser import MiscTandem

from phasewalk.errors import PhasewalkError
from phasewalk.formats.scores.layout import Stream, members

NOTE = re.compile(r"(?!.*r).*[A-Ga-g]")


def read_humdrum(text: str) -> Stream:
    lines = re.split(r"\r*\n|\r", text)
    parsed = converter.parseData("\n".join(lines), format="humdrum")
    lost = _notes_in(lines) - sum(len(members(element)) for element in parsed.recurse().notes)
    if lost > 0:
        raise PhasewalkError(
            f"has spines that split in a way that is not read, which would lose {lost} of its "
            "notes. Convert it to MusicXML."
        )
    for part in parsed.recurse().getElementsByClass(stream.Part):
        _mark_endings(part)
        # music21 leaves *I"Name as an unknown sign, less its *I.
        signs = (sign.tandem for sign in part.recurse().getElementsByClass(MiscTandem))
        if name := next((sign[1:] for sign in signs if sign.startswith('"')), ""):
            part.partName = name
    return parsed


def _notes_in(lines: Sequence[str]) -> int:
    count, is_kern = 0, list[bool]()
    for line in (line for line in lines if line.strip() and line[0] not in "!="):
        tokens = re.split(r"\t+", line)
        if line.startswith("**"):
            is_kern = [token == "**kern" for token in tokens]
        elif line.startswith("*"):
            spines = list(zip(tokens, is_kern, strict=False))
            is_kern = [
                kern
                for token, run in groupby(spines, lambda spine: spine[0])
                for _, kern in list(run)[: 1 if token == "*v" else None]
                for _ in range({"*^": 2, "*-": 0}.get(token, 1))
            ]
        else:
            sounds = " ".join(t for t, kern in zip(tokens, is_kern, strict=False) if kern)
            count += sum(1 for sound in sounds.split() if NOTE.match(sound))
    return count


def _mark_endings(part: stream.Part) -> None:
    """Sections A1 and A2 that follow a section A are its endings."""
    measures, starts = list(part.getElementsByClass(stream.Measure)), dict[int, str]()
    lines = [measure.offset for measure in measures]
    for sign in part.recurse().getElementsByClass(MiscTandem):
        if found := re.fullmatch(r"\*>([^\[\]]+)", sign.tandem):
            starts[bisect_left(lines, sign.getOffsetInHierarchy(part))] = found[1]
    base, places = "", sorted(n for n in starts if n < len(measures))
    for start, end in zip(places, [*places[1:], len(measures)], strict=False):
        label = starts[start]
        number = label.removeprefix(base)
        if not (base and label.startswith(base) and number.isdigit()):
            base = label
            continue
        part.insert(0, spanner.RepeatBracket(measures[start:end], number=int(number)))
        if starts.get(end) == f"{base}{int(number) + 1}":
            measures[end - 1].rightBarline = bar.Repeat("end")
