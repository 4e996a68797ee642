"""The gestures that a song uses, for each of its purposes."""

from dataclasses import replace
from random import Random

from phasewalk.features.roles import PITCHED_ROLES
from phasewalk.variation.gesture import ONCE, Gesture
from phasewalk.variation.methods import AUTO, METHODS
from phasewalk.variation.operators import GESTURES
from phasewalk.variation.operators.grooves import ride_over_hats
from phasewalk.variation.operators.reharmonizations import following
from phasewalk.variation.passage import Passage, Span
from phasewalk.variation.planning.placements import whole
from phasewalk.variation.planning.plans import gestures_of
from phasewalk.variation.songs.themes import new_theme

NEW_CHORDS = Gesture(
    "new chords",
    following(keeps_tunes=False),
    whole,
    "reharmonize",
    dict.fromkeys(PITCHED_ROLES, 1),
    effort=ONCE,
)
NEW_THEME = Gesture("new theme", new_theme, whole, "walk", {"melody": 1, "piano": 1}, effort=0.5)


def _all_bars(passage: Passage, share: float, rng: Random) -> list[Span]:
    return passage.bars


def _throughout(*names: str) -> list[Gesture]:
    return [replace(gesture, placement=_all_bars) for gesture in GESTURES if gesture.name in names]


#: What raises the drums' energy, and what else sets a new section apart.
BUSIER_DRUMS = _throughout("ride", "open hats", "full pulse", "hat doubles")
#: A dance beat is known by its hats, so the ride does not replace them.
BUSIER_BEAT = [
    Gesture("ride over the hats", ride_over_hats, _all_bars, "sharpen", {"drums": 1000}),
    *_throughout("open hats", "full pulse", "hat doubles"),
]
FEELS = _throughout("new rhythm", "broken chords")
FEELS_WITH_DRUMS = _throughout("kick on every beat", "new kicks", "driving pulse", "octaves")
#: The song itself decides where the drums play a fill, and where they leave the hats.
VARIATIONS = [
    gesture
    for gesture in gestures_of(METHODS[AUTO])
    if gesture.name not in ("fill", "break", "ride", "floor tom")
]
#: A section that comes back does not get thinner.
ONWARD = [gesture for gesture in VARIATIONS if gesture.method != "smooth"]


def _reductions(*names: str) -> list[Gesture]:
    return [gesture for gesture in gestures_of(METHODS["breakdown"]) if gesture.name in names]


#: These keep all of the harmony, and every phrase to its end.
REDUCTIONS = _reductions(
    "no kick", "backbone", "held roots", "held chords", "long notes", "tune over its bass"
)
#: An intro may give only the start of each phrase.
HINTS = [*REDUCTIONS, *_reductions("calls alone")]
