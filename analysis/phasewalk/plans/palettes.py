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
LOWEST, SHRILL = {"bass": 28, "melody": 0}, 96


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
    if not clip.is_pitched or (clip.may_be_drums and scale is None and not partner):
        return np.isin(PITCHES, [*own.tolist(), *(() if clip.is_pitched else clip.kit.spare)])
    is_open = "whole key" in method.departures
    if is_open:
        scale = np.isin(PITCHES % 12, [*heard.key.key.classes, *np.flatnonzero(heard.shares)])
    elif scale is None:
        classes = (
            safe_classes(partner.shares, clip.clip.host_scale) if partner else _safe(clip, heard)
        )
        scale = classes[PITCHES % 12]
    low, high = int(own.min()), int(own.max())
    # To follow other chords, a line needs every pitch class within its reach.
    follows = is_open or bool(partner)
    reach = max(settings[REACH], method.reach, (12 - high + low) // 2 * bool(partner))
    way = settings[REGISTER] or method.name == "build"
    floor = max(low - reach - 12 * (way < 0), min(low, LOWEST.get(clip.role, 21)))
    ceiling = max(
        min(high + reach + 12 * (way > 0), max(high + reach, SHRILL)), (floor + 11) * follows
    )
    outside = np.maximum(floor - PITCHES, PITCHES - ceiling)
    # A sparse scale may have no note that near.
    return np.asarray(scale & (outside <= max(outside[scale].min(), 0)))


def _safe(clip: ClipAnalysis, heard: SceneAnalysis) -> Mask:
    """The clip's own pitch classes, and those of every key that the scene could be in."""
    host, is_played = clip.clip.host_scale, heard.shares > 0
    classes = safe_classes(heard.shares, host) & (
        safe_classes(clip.shares, host) | (heard.shares >= RARE)
    )
    classes[clip.heard["pitch"] % 12] = True
    used, in_key = (
        {*np.flatnonzero(is_played).tolist()},
        np.isin(PITCHES[:12], heard.key.key.classes),
    )
    is_pentatonic = any(used == {(root + 7 * n) % 12 for n in range(5)} for root in used)
    if is_pentatonic and len(heard.pitched) >= TELLS_PENTATONIC:
        return np.asarray(classes & is_played)
    is_sure = (
        heard.key.confidence >= SURE_OF_KEY and len(used) >= TELLS_KEY and in_key[is_played].all()
    )
    return np.asarray(classes | (in_key & (is_sure and not host)))
