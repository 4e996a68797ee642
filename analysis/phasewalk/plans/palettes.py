"""The pitches that a clip's changed notes may have."""

import numpy as np

from phasewalk.compose.methods import Method
from phasewalk.features.keys import safe_classes
from phasewalk.features.listening import ClipAnalysis, SceneAnalysis
from phasewalk.music.scales import PITCHES
from phasewalk.music.table import Mask
from phasewalk.parameters import REACH, REGISTER, SCALE, Settings

#: Another part's pitch class with a smaller share of the scene than this is an accident.
RARE = 0.04
#: Music with this many pitch classes, all in a key that is this likely, may have any note of it.
TELLS_KEY, SURE_OF_KEY = 4, 0.6
#: From this many notes, five classes show that the others are avoided.
TELLS_PENTATONIC = 20
#: A bass guitar's low E, a piano's lowest A, and the C three octaves above middle C.
LOWEST, PIANO_LOWEST, SHRILL = {"bass": 28, "melody": 0}, 21, 96


def palette_of(
    clip: ClipAnalysis,
    heard: SceneAnalysis,
    method: Method,
    settings: Settings,
    partner: SceneAnalysis | None = None,
) -> Mask:
    """In the clip's register, and in the scale of its scene or of a `partner` that it follows.

    Drums get only the pads that are known to exist. Shape (128,).
    """
    own, scale = clip.heard["pitch"], settings.read(SCALE)
    if not clip.is_pitched:
        return np.isin(PITCHES, [*own.tolist(), *clip.kit.spare])
    if clip.may_be_drums and scale is None and not partner:
        return np.isin(PITCHES, own)
    if "whole key" in method.departures:
        scale = np.isin(PITCHES % 12, [*heard.key.key.classes, *np.flatnonzero(heard.shares)])
    elif scale is None and partner:
        scale = safe_classes(partner.shares, clip.clip.host_scale)[PITCHES % 12]
    elif scale is None:
        scale = _safe(clip, heard)[PITCHES % 12]
    floor, ceiling = _register(clip, method, settings, has_partner=bool(partner))
    outside = np.maximum(floor - PITCHES, PITCHES - ceiling)
    # A sparse scale may have no note that near.
    return np.asarray(scale & (outside <= max(outside[scale].min(), 0)))


def _register(
    clip: ClipAnalysis, method: Method, settings: Settings, *, has_partner: bool
) -> tuple[int, int]:
    """The lowest pitch and the highest."""
    low, high = int(clip.heard["pitch"].min()), int(clip.heard["pitch"].max())
    reach = max(settings[REACH], method.reach)
    if has_partner:
        reach = max(reach, (12 - high + low) // 2)
    floor, ceiling = low - reach, high + reach
    if settings[REGISTER] < 0:
        floor -= 12
    elif settings[REGISTER] > 0 or method.name == "build":
        ceiling = min(ceiling + 12, max(ceiling, SHRILL))
    floor = max(floor, min(low, LOWEST.get(clip.role, PIANO_LOWEST)))
    # To follow other chords, a line needs every pitch class within its reach.
    if has_partner or "whole key" in method.departures:
        ceiling = max(ceiling, floor + 11)
    return floor, ceiling


def _safe(clip: ClipAnalysis, heard: SceneAnalysis) -> Mask:
    """The clip's own pitch classes, and those in all the keys that the scene could be in."""
    host, is_played = clip.clip.host_scale, heard.shares > 0
    is_familiar = safe_classes(clip.shares, host) | (heard.shares >= RARE)
    classes = safe_classes(heard.shares, host) & is_familiar
    classes[clip.heard["pitch"] % 12] = True
    used = {*np.flatnonzero(is_played).tolist()}
    is_pentatonic = any(used == {(root + 7 * n) % 12 for n in range(5)} for root in used)
    if is_pentatonic and len(heard.pitched) >= TELLS_PENTATONIC:
        return np.asarray(classes & is_played)
    key = heard.key.key.classes
    if (
        not host
        and heard.key.confidence >= SURE_OF_KEY
        and len(used) >= TELLS_KEY
        and used <= {*key}
    ):
        classes[list(key)] = True
    return np.asarray(classes)
