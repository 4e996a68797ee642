"""The gestures. Each is one move that can be named."""

from phasewalk.compose.gesture import Gesture
from phasewalk.compose.gestures import (
    answers,
    basses,
    beats,
    closes,
    comping,
    contours,
    crosses,
    fills,
    harmonies,
    improvising,
    rhythms,
    sections,
    stabs,
    textures,
    tunes,
)

_FILES = contours, tunes, basses, comping, stabs, textures, rhythms, beats, fills
GESTURES: dict[str, Gesture] = {
    gesture.id: gesture
    for file in (*_FILES, crosses, harmonies, improvising, sections, answers, closes)
    for gesture in file.GESTURES
}
