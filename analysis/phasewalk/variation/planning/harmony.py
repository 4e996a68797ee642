"""From what the listening layer found to the pitches that new notes may have."""

from functools import cache, cached_property

import numpy as np

from phasewalk.features.chords import ROOTS, TEMPLATES
from phasewalk.features.events import run_starts
from phasewalk.features.keys import SIGNATURES, safe_classes
from phasewalk.features.listening import ClipAnalysis, SceneAnalysis
from phasewalk.music.key import KEYS
from phasewalk.music.scales import PITCHES
from phasewalk.music.table import Ints, Mask
from phasewalk.parameters import REACH, SCALE, Settings
from phasewalk.variation.passage import Harmony, Palette
from phasewalk.variation.roles import POLICIES

#: Another part's pitch class with a smaller share of the scene than this is an accident.
RARE = 0.04
#: From this fit, a chord is taken to be played out.
SURE = 0.8
#: A pitch class that sounds for this share of a chord's time belongs to it, as a ninth may.
HELD = 0.6
#: Music with this many pitch classes, all in a key that is this likely, may have any note of it.
TELLS_KEY, SURE_OF_KEY = 4, 0.6
TELLS_PENTATONIC = 20
#: Longer music may change key.
ONE_KEY_BARS = 16
FIFTH = 7
#: The register direction goes no higher than this, the C three octaves above middle C.
SHRILL = 96
BITS = 1 << np.arange(12)


def palette_of(
    clip: ClipAnalysis,
    heard: SceneAnalysis,
    settings: Settings,
    register: float,
    *,
    imposed: bool,
    is_wide: bool,
) -> Palette:
    """The scale given, or else the pitch classes that are safe in what is `heard`.

    It stays in the clip's register, or goes up to an octave the way that `register` asks.
    Drums get only the pads that are known to exist.
    """
    own, scale, host = clip.heard["pitch"], settings.read(SCALE), clip.clip.host_scale
    follows_partner, imposed = imposed, imposed or scale is not None
    if not clip.is_pitched or (clip.may_be_drums and not imposed):
        spare = () if clip.is_pitched else clip.kit.spare
        return Palette(tuple(sorted({*own.tolist(), *spare})), heard.key.key, imposed=False)
    if scale is None:
        classes = safe_classes(heard.shares, host)
        if not follows_partner:
            classes &= safe_classes(clip.shares, host) | (heard.shares >= RARE)
            classes[own % 12] = True
            in_key = np.isin(np.arange(12), heard.key.key.classes)
            if (
                not host
                and heard.key.confidence >= SURE_OF_KEY
                and np.count_nonzero(heard.shares) >= TELLS_KEY
                and in_key[heard.shares > 0].all()
                and not _is_pentatonic(heard)
            ):
                classes |= in_key
            elif _is_pentatonic(heard):
                classes &= heard.shares > 0
        scale = classes[PITCHES % 12]
    low, high = int(own.min()), int(own.max())
    # To follow another clip's chords, a line needs every pitch class within its reach.
    reach = max(settings[REACH], (12 - high + low) // 2 if follows_partner else 0, FIFTH * is_wide)
    below, above = (reach + 12 * (way > 0) for way in (-register, register))
    floor = POLICIES[clip.role].floor(low, below)
    ceiling = max(
        min(high + above, max(high + reach, SHRILL)), floor + 11 if follows_partner else 0
    )
    if POLICIES[clip.role].favours == "roots" and not imposed and register <= 0:
        # A bass that spans an octave already is high enough.
        ceiling = min(ceiling, max(high, low + 14))
    outside = np.maximum(floor - PITCHES, PITCHES - ceiling)
    # A sparse scale may have no note that near.
    allowed = scale & (outside <= max(outside[scale].min(), 0))
    return Palette(tuple(PITCHES[allowed].tolist()), heard.key.key, imposed)


def key_palette(clip: ClipAnalysis, heard: SceneAnalysis, settings: Settings) -> Palette:
    """Every note of the key, and the clip's own, a little past its register and over an octave."""
    own, key = clip.heard["pitch"], heard.key.key
    low, high, reach = int(own.min()), int(own.max()), settings[REACH] + 2
    floor = POLICIES[clip.role].floor(low, reach)
    allowed = np.isin(PITCHES % 12, [*key.classes, *(own % 12)]) & (floor <= PITCHES)
    return Palette(
        tuple(PITCHES[allowed & (max(high + reach, floor + 12) >= PITCHES)].tolist()), key, True
    )


def _is_pentatonic(heard: SceneAnalysis) -> bool:
    """Five classes in a chain of fifths, over enough notes to show that the others are avoided."""
    used = set(np.flatnonzero(heard.shares).tolist())
    is_chain = any(used == {(root + 7 * n) % 12 for n in range(5)} for root in used)
    return is_chain and len(heard.pitched) >= TELLS_PENTATONIC


class Harmonies:
    """The harmony of each beat of a scene."""

    def __init__(self, heard: SceneAnalysis) -> None:
        self.heard = heard

    def at(self, times: Ints) -> tuple[Harmony, ...]:
        """`times` are ticks of the scene, in the shape (times round the loop, beats).

        A short loop under a long progression gets what is allowed every time round.
        """
        progression = self.heard.progression
        beat = (progression.beats.edges.searchsorted(times, "right") - 1).clip(
            0, len(self._masks) - 1
        )
        masks = np.bitwise_and.reduce(self._masks[beat], axis=0).tolist()
        chords = progression.chords[beat]
        sure = ((progression.fit[beat] >= SURE) & (chords == chords[0])).all(axis=0)
        return tuple(
            Harmony(_classes(chord), _classes(scale), _classes(sounding), root, is_sure)
            for (chord, scale, sounding), root, is_sure in zip(
                masks, ROOTS[chords[0]].tolist(), sure.tolist(), strict=True
            )
        )

    @cached_property
    def _masks(self) -> Ints:
        """Each beat's chord, scale and sounding classes, a bit for each class. Shape (beats, 3)."""
        progression = self.heard.progression
        firsts = run_starts(progression.chords)
        counts = np.diff(firsts, append=len(progression.chords))
        totals = np.repeat(np.add.reduceat(progression.beats.sounding, firsts), counts, axis=0)
        played = totals > 0
        chord = TEMPLATES[progression.chords] | (totals >= HELD * totals.max(axis=1, keepdims=True))
        chord &= TEMPLATES[progression.chords] | played
        scale = self._scales()
        # Where a chord has G sharp, the key's G cannot pass through it.
        altered = chord & played & ~scale
        replaced = (np.roll(altered, 1, axis=1) | np.roll(altered, -1, axis=1)) & ~played
        scale = (scale & ~replaced) | (chord & played)
        return np.column_stack(
            [chord @ BITS, scale @ BITS, (progression.beats.sounding > 0) @ BITS]
        )

    def _scales(self) -> Mask:
        """Shape (beats, 12), or (12,) if it is the same throughout."""
        heard, bars = self.heard, self.heard.scene.bars
        if len(bars) > ONE_KEY_BARS:
            signatures = np.array([key.relative_major for key in KEYS])
            signatures[KEYS.index(heard.key.key.plain)] = heard.key.key.relative_major
            return np.asarray(SIGNATURES[signatures[heard.keys]])
        scale, used = SIGNATURES[heard.key.key.relative_major], heard.shares > 0
        # A Dorian loop has the raised sixth in place of its minor key's own.
        unused = scale & ~used
        modal = used & ~scale & (np.roll(unused, 1) | np.roll(unused, -1))
        return np.asarray(scale | modal)


@cache
def _classes(bits: int) -> frozenset[int]:
    return frozenset(n for n in range(12) if bits >> n & 1)
