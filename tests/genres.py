"""Twenty loops in as many idioms, four for each role."""

from phasewalk.music.clip import Clip, Metre, Note

CLASSES = {"C": 0, "D": 2, "E": 4, "F": 5, "G": 7, "A": 9, "B": 11}
VELOCITIES = {"X": 110, "x": 85, "o": 40}


def pitched(*voices, bars=4, beats=4, gate=0.95):
    """Each voice is words like `A3+C4:2`, with lengths in sixteenths. A dot is a rest."""
    notes = []
    for voice in voices:
        time = 0.0
        for names, length in (word.split(":") for word in voice.split()):
            for name in names.split("+") if names != "." else ():
                pitch = (
                    12 * (int(name[-1]) + 1) + CLASSES[name[0]] + name.count("#") - name.count("b")
                )
                notes.append(Note(pitch, time, int(length) / 4 * gate, 92 if time % 1 else 100))
            time += int(length) / 4
        assert time == bars * beats, voice
    return Clip(tuple(notes), bars * beats, metres=(Metre(beats),))


def drummed(lanes):
    """For each pad, a sign for each step of four bars."""
    notes = (
        Note(pad, 16 * n / len(lane), 0.1, VELOCITIES[sign])
        for pad, lane in lanes.items()
        for n, sign in enumerate(lane)
        if sign != "."
    )
    return Clip(tuple(notes), 16, percussion=True)


def figure(shape, *chords):
    return " ".join(shape.format(*chord.split()) for chord in chords)


HOOK = "E5:2 E5:2 D5:2 E5:4 G5:2 E5:2 D5:2"
LOOPS = {
    "pop hook": pitched(f"{HOOK} C5:4 A4:8 .:4 {HOOK} C5:2 D5:2 C5:8 .:4"),
    "trance arp": pitched(
        figure("{0}:1 {1}:1 {2}:1 {1}:1 " * 4, "F#4 A4 C#5", "D4 F#4 A4", "E4 A4 C#5", "E4 G#4 B4"),
        gate=0.6,
    ),
    "folk waltz": pitched(
        "G4:4 B4:4 D5:4 E5:6 D5:2 B4:4 C5:4 A4:4 F#4:4 G4:8 A4:4 "
        "B4:4 D5:4 G5:4 E5:6 D5:2 C5:4 B4:4 C5:2 B4:2 A4:4 G4:12",
        bars=8,
        beats=3,
    ),
    "two-note riff": pitched("D4:3 D4:3 F4:2 .:2 D4:2 F4:4 " * 2, bars=2),
    "offbeat bass": pitched(
        figure(".:2 {0}:2 " * 3 + ".:2 {1}:2", "G1 G2", "Eb2 Eb3", "Bb1 Bb2", "F1 F2")
    ),
    "funk bass": pitched(
        "E2:3 E2:1 .:2 G2:1 G2:1 A2:2 .:1 A#2:1 B2:2 D3:2 E2:3 E2:1 .:2 E3:2 D3:2 B2:2 A2:2 G2:2 "
        * 2
    ),
    "rock eighths": pitched(figure("{0}:2 " * 8, "D2", "Bb1", "F2", "C2")),
    "sub bass": pitched("C1:10 C1:6 Ab1:10 Ab1:4 G1:2 F1:10 F1:6 G1:8 G1:4 Bb1:4"),
    "pad": pitched("D3+A3+F4:16 Bb2+F3+D4:16 F3+A3+C4:16 C3+G3+E4:16", gate=1),
    "house stabs": pitched(
        figure(
            "{0}:2 .:1 {0}:2 .:1 {0}:2 .:2 {0}:2 .:2 {0}:2",
            "G3+Bb3+D4+F4",
            "G3+Bb3+D4+F4",
            "Ab3+C4+Eb4+G4",
            "F3+Ab3+C4+Eb4",
        )
    ),
    "soul keys": pitched(
        figure(
            "{0}:6 {0}:10", "E2+D3+G3+B3+F#4", "A2+G3+C#4+F#4", "D2+C#3+F#3+A3+E4", "B2+A3+D4+F#4"
        )
    ),
    "reggae skank": pitched(
        figure(".:2 {0}:1 .:1 " * 4, "A3+C#4+E4", "B3+D4+F#4")
        + " "
        + figure(".:2 {0}:1 .:1 " * 4, "A3+D4+F#4", "G#3+B3+E4")
    ),
    "ballad piano": pitched(
        "E5:6 D5:2 C5:4 G4:4 B4:6 C5:2 D5:8 C5:6 B4:2 A4:4 E5:4 F5:6 E5:2 C5:8",
        figure("{0}:2 {1}:2 {2}:2 {1}:2 " * 2, "C3 G3 E4", "G2 D3 B3", "A2 E3 C4", "F2 C3 A3"),
    ),
    "piano waltz": pitched(
        "A4:4 C5:4 E5:4 F5:8 D5:4 B4:4 D5:4 G#4:4 A4:12",
        figure("{0}:4 {1}:4 {1}:4", "A2 A3+C4+E4", "D3 A3+D4+F4", "E2 G#3+B3+D4", "A2 A3+C4+E4"),
        beats=3,
    ),
    "alberti piano": pitched(
        "F5:8 A5:4 F5:4 E5:6 F5:2 G5:8 Bb5:4 G5:4 E5:4 G5:4 F5:12 .:4",
        figure("{0}:2 {2}:2 {1}:2 {2}:2 " * 2, "F3 A3 C4", "E3 G3 C4", "E3 Bb3 C4", "F3 A3 C4"),
    ),
    "lo-fi keys": pitched(
        ".:2 G4:2 Bb4:2 C5:6 Bb4:4 .:2 G4:2 F4:2 Eb4:10 .:2 G4:2 Bb4:2 D5:6 C5:4 Bb4:6 G4:10",
        "Ab2+Eb3+C4:16 F2+Eb3+Ab3:16 C3+G3+Bb3:16 Eb2+Bb2+G3:16",
    ),
    "house beat": drummed({36: "X..." * 16, 39: "....X..." * 8, 42: "xo.o" * 16, 46: "..x." * 16}),
    "bare beat": drummed({36: "X.......X.X....." * 4, 38: "....X..." * 8, 42: "x." * 32}),
    "boom bap": drummed(
        {
            36: "X......x..X.....X.x....x..X..x.." * 2,
            38: "....X.......X..o....X....o..X..." * 2,
            42: "x.o." * 16,
        }
    ),
    "trap beat": drummed(
        {
            36: "X.....X.......X...X.......X....." * 2,
            39: "........X......." * 4,
            42: ("x..." * 14 + "xxxxxxxx") * 2,
        }
    ),
}
