"""Names of pitches, pads and chords. `signature` is the sharps of the key, if there is one."""

import re

from phasewalk.music.key import CLASS_NAMES
from phasewalk.music.spelling import fifths_near, name_at

PADS = {
    pitch: name
    for name, pitches in {
        "kick": (35, 36),
        "rim": (37,),
        "snare": (38, 40),
        "clap": (39,),
        "tom": (41, 43, 45, 47, 48, 50),
        "hat": (22, 42),
        "pedal": (44,),
        "open": (26, 46),
        "crash": (49, 57),
        "ride": (51, 59),
    }.items()
    for pitch in pitches
}


def pitch_name(pitch: int, signature: int | None = None) -> str:
    """Middle C is C3, as in Live.

    >>> pitch_name(61), pitch_name(61, -5), pitch_name(60, 7)
    ('C#3', 'Db3', 'B#2')
    """
    name = _class_name(pitch, signature)
    natural = pitch - name.count("#") + name.count("b")
    return f"{name}{natural // 12 - 2}"


def pad_name(pitch: int) -> str:
    return PADS.get(pitch) or pitch_name(pitch)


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
