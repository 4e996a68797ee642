"""Four loops that play together: four bars of A minor, over Am7, Fmaj7, C and G."""

from collections.abc import Mapping

from phasewalk.music.clip import Clip, Note
from phasewalk.music.scales import LETTERS

TEMPO = ((0.0, 100.0),)
BEATS = 16
#: How late every second sixteenth is played, in beats.
SWING = 1 / 32

# Each word is pitches (C4 is middle C; a dot is a rest), a colon, and a length in sixteenths.
MELODY = """
    E5:3 D5:1 C5:2 A4:4 .:2 C5:2 D5:2
    E5:3 D5:1 C5:2 A4:3 G4:1 A4:4 .:2
    G4:2 C5:2 E5:2 G5:3 E5:1 D5:2 C5:2 E5:2
    D5:6 B4:2 G4:2 A4:1 B4:3 .:2
"""
BASS = """
    A1:3 A1:1 .:2 A2:2 .:2 E2:2 G2:2 A2:1 E2:1
    F1:3 F1:1 .:2 F2:2 .:2 C2:2 A1:2 B1:2
    C2:3 C2:1 .:2 G2:2 .:2 E2:2 C2:2 A1:2
    G1:3 G1:1 .:2 G2:2 .:2 D2:2 B1:2 G1:2
"""
CHORDS = """
    A2+G3+C4+E4:6 A2+G3+C4+E4:10
    F2+A3+C4+E4:6 F2+A3+C4+E4:10
    C3+G3+C4+E4:6 C3+G3+C4+G4:10
    G2+G3+B3+D4:6 G2+A3+D4+G4:6 G2+B3+D4+G4:4
"""
# One sign for each sixteenth: X is loud, x is plain and o is a ghost note.
DRUMS = {
    36: "X.....x...x..... X..x..x...x..... X.....x...x....x X..x..x...x.....",
    38: "....X..o....X... ....X....o..X..o ....X..o....X... ....X..o.o..X.xx",
    42: "x.o.x.o.x.o.x.oo x.o.x.oox.o.x... x.o.x.o.x.o.x.o. x.o.x.o.x.o.....",
    46: "................ ..............x. ................ ................",
}
HITS = {"X": 112, "x": 88, "o": 44}


def example_clips() -> tuple[Clip, ...]:
    return (
        Clip(played(MELODY, 92), BEATS, name="melody", tempos=TEMPO),
        Clip(played(BASS, 100), BEATS, name="bass", tempos=TEMPO),
        Clip(played(CHORDS, 76), BEATS, name="chords", tempos=TEMPO),
        Clip(struck(DRUMS), BEATS, name="drums", percussion=True, tempos=TEMPO),
    )


def struck(lanes: Mapping[int, str]) -> tuple[Note, ...]:
    return tuple(
        Note(pad, _swung(step), 0.125, HITS[sign])
        for pad, signs in lanes.items()
        for step, sign in enumerate(signs.replace(" ", ""))
        if sign in HITS
    )


def _swung(step: int) -> float:
    return step / 4 + SWING * (step % 2)


def played(words: str, velocity: int) -> tuple[Note, ...]:
    notes, step = [], 0
    for word in words.split():
        names, _, length = word.partition(":")
        start, end = _swung(step), _swung(step + int(length)) - 1 / 32
        accent = 8 * (step % 4 == 0) - 12 * (step % 2)
        for name in names.strip(".").split("+"):
            if name:
                pitch = LETTERS[name[0].lower()] + 12 * (int(name[1]) + 1)
                notes.append(Note(pitch, start, end - start, velocity + accent))
        step += int(length)
    return tuple(notes)
