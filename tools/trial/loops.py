"""The loops in `loops/`, which language models wrote for these trials.

    python -m tools.trial.loops FILE...   checks that the files read

Each is a TOML table. A bar has `division` steps to a quarter note, counted from 0.

    [house-01]
    feel = "house"
    tempo = 124
    metre = "4/4"
    bars = 4
    division = 4
    swing = 56                 # the percentage of a pair of steps that the first takes
    key = "F minor"
    harmony = "Fm9 | % | Dbmaj7 | Bbm7 Eb7"
    bass = "2:F1/2 6:F1/1@80 | % | 2:Db2/2 | %2"
    chords = "0:Ab3+C4+Eb4+G4/3 | % | - | %"
    melody = "0:C5/3 3:Eb5/3@110 | - | %2 | 0:C5/20"
    drums.36 = "X...X...X...X..."
    drums.42 = "o.x.o.x.o.x.o.x. | o.x.o.x.o.x.oxrr"

A note is STEP:PITCH/STEPS, with @VELOCITY if that is not 96. C4 is middle C. `-` is an empty bar,
`%` repeats the last bar, and `%2` the one before that. A part with fewer bars goes round.
A drum hit is X (loud), x, o (soft) or r (two in one step).
"""

import re
import sys
import tomllib
from pathlib import Path

from phasewalk.music.clip import Clip, Metre, Note
from phasewalk.music.spelling import fifths_of

FOLDER = Path(__file__).parent / "loops"
ROLES = ("drums", "bass", "chords", "melody")
LOUDNESS = {"X": 118, "x": 92, "o": 52, "r": 70}
NOTE = re.compile(r"([\d.]+):([^/]+)/([\d.]+)(?:@(\d+))?")


def read_loops(paths=None):
    """Each loop's table by its name, with its `clips` by role."""
    loops = {}
    for path in paths or sorted(FOLDER.glob("*.toml")):
        for name, loop in tomllib.loads(Path(path).read_text(encoding="utf-8")).items():
            try:
                clips = {role: _clip(loop, role) for role in ROLES if role in loop}
            except (ValueError, LookupError) as error:
                raise SystemExit(f"{path}, {name}: {error!r}") from None
            loops[name] = {**loop, "clips": clips}
    return loops


def _clip(loop, role):
    metre = Metre(*map(int, loop["metre"].split("/")))
    division = loop["division"]
    steps = division * 4 * metre.numerator // metre.denominator
    late = loop.get("swing", 50) / 50 - 1

    def beat(step):
        return round((step + late * (1 - abs(step % 2 - 1))) / division * 480) / 480

    found = _hits(loop, steps) if role == "drums" else _notes(loop, loop[role], steps)
    length = loop["bars"] * steps / division
    notes = (
        Note(pitch, beat(at), min(beat(at + long), length) - beat(at), velocity)
        for at, pitch, long, velocity in sorted(found)
    )
    tempos = ((0.0, loop["tempo"]),)
    return Clip(tuple(notes), length, 0, (metre,), role, role == "drums", tempos=tempos)


def _bars(text, count):
    bars = []
    for bar in map(str.strip, text.split("|")):
        bars.append(bars[-int(bar[1:] or 1)] if bar.startswith("%") else bar)
    if count % len(bars):
        raise ValueError(f"{len(bars)} bars do not fill {count}: {text[:40]}")
    return enumerate(bars * (count // len(bars)))


def _hits(loop, steps):
    for pad, lane in loop["drums"].items():
        for number, bar in _bars(lane, loop["bars"]):
            if bar != "-" and len(bar) != steps:
                raise ValueError(f"pad {pad} has {len(bar)} steps for {steps} in {bar}")
            for step, mark in enumerate(bar, number * steps):
                for part in () if mark in ".-" else (0, 0.5) if mark == "r" else (0,):
                    yield step + part, int(pad), 0.5, LOUDNESS[mark]


def _notes(loop, text, steps):
    for number, bar in _bars(text, loop["bars"]):
        for word in [] if bar == "-" else bar.split():
            if not (match := NOTE.fullmatch(word)) or float(match[1]) >= steps:
                raise ValueError(f"{word} is no note in a bar of {steps} steps")
            for name in match[2].split("+"):
                letter, octave = re.fullmatch(r"(.*?)(\d?)", name).groups()
                sharps = letter.count("#") - letter[1:].count("b")
                pitch = 12 * (int(octave) + 1) + 7 * fifths_of(letter[0]) % 12 + sharps
                yield number * steps + float(match[1]), pitch, float(match[3]), int(match[4] or 96)


if __name__ == "__main__":
    print(f"{len(read_loops(sys.argv[1:]))} loops read.")
