"""Names of pitches, pads and chords. `signature` is the sharps of the key, if there is one."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping

from phasewalk.music.key import CLASS_NAMES
from phasewalk.music.pads import GENERAL_MIDI, Kind
from phasewalk.music.spelling import fifths_near, name_at

#: No name of a pad is longer.
LONGEST_PAD_NAME = 9
#: General MIDI's, and the hi-hat edges of electronic kits.
PAD_NAMES = {
    22: "hat edge", 26: "open edge", 35: "low kick", 36: "kick", 37: "rim", 38: "snare",
    39: "clap", 40: "snare 2", 41: "low floor", 42: "hat", 43: "floor tom", 44: "pedal hat",
    45: "low tom", 46: "open hat", 47: "mid tom", 48: "high tom", 49: "crash", 50: "top tom",
    51: "ride", 52: "china", 53: "ride bell", 54: "tamb", 55: "splash", 56: "cowbell",
    57: "crash 2", 58: "vibraslap", 59: "ride 2", 60: "hi bongo", 61: "low bongo",
    62: "mt conga", 63: "hi conga", 64: "low conga", 65: "hi timb", 66: "low timb",
    67: "hi agogo", 68: "low agogo", 69: "cabasa", 70: "maracas", 71: "whistle",
    72: "whistle 2", 73: "guiro", 74: "guiro 2", 75: "claves", 76: "hi block", 77: "low block",
    78: "mt cuica", 79: "cuica", 80: "mt tri", 81: "triangle", 82: "shaker",
}  # fmt: skip


def pitch_name(pitch: int, signature: int | None = None) -> str:
    """Middle C is C3, as in Live.

    >>> pitch_name(61), pitch_name(61, -5), pitch_name(60, 7)
    ('C#3', 'Db3', 'B#2')
    """
    name = _class_name(pitch, signature)
    natural = pitch - name.count("#") + name.count("b")
    return f"{name}{natural // 12 - 2}"


def pad_names(pads: Iterable[int], known: Mapping[int, Kind]) -> dict[int, str]:
    """`known` has the kinds that a rack or the playing shows. Namesakes also get their keys.

    >>> pad_names([36, 39, 60, 61, 100], {39: "snare", 60: "kick", 61: "open hat"})
    {36: 'kick C1', 39: 'clap', 60: 'kick C3', 61: 'open hat', 100: 'E6'}
    """
    names: dict[int, str] = {}
    for pad in pads:
        kind = known.get(pad)
        if kind and kind != GENERAL_MIDI.get(pad):
            names[pad] = "perc" if kind == "percussion" else kind
        else:
            names[pad] = PAD_NAMES.get(pad) or pitch_name(pad)
    counts = Counter(names.values())
    for pad, name in names.items():
        if counts[name] > 1:
            key = pitch_name(pad)
            names[pad] = f"{name.split()[0][: LONGEST_PAD_NAME - len(key) - 1]} {key}"
    return names


def chord_name(symbol: str, signature: int | None) -> str:
    """
    >>> chord_name("Ab7", 7)
    'G#7'
    """
    return re.sub(
        "^.[#b]?", lambda root: _class_name(CLASS_NAMES.index(root[0]), signature), symbol
    )


def _class_name(pitch: int, signature: int | None) -> str:
    if signature is None:
        return CLASS_NAMES[pitch % 12]
    # The middle of the major key's notes and the raised seventh of its relative minor.
    return name_at(fifths_near(pitch, signature + 2.5))
