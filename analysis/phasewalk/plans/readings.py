"""From a scene to a band on steps, and to a reading of it for each take: a feel and the chords."""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

import numpy as np

from phasewalk.compose.context import Band, Context
from phasewalk.compose.feel import feel_chances
from phasewalk.errors import PhasewalkError
from phasewalk.features.changes import Changes, find_changes, hear_changes, written_changes
from phasewalk.features.keys import SIGNATURES
from phasewalk.features.listening import SceneAnalysis
from phasewalk.features.steps import steps_for
from phasewalk.idioms import Idioms
from phasewalk.music.bars import Bars
from phasewalk.music.key import Key
from phasewalk.music.symbols import Symbol, read_progression
from phasewalk.music.table import EARLY, Mask
from phasewalk.parameters import CHORDS, FEEL, REGISTER, SCALE, TAKES, Settings
from phasewalk.plans.scene_notes import SceneNotes

#: The takes try every feel that is at least this likely beside the likeliest, up to three.
RIVAL, MOST_FEELS = 0.6, 3
#: In log probability: how far another take's reading of a lone tune is pushed from the likeliest.
TILT = 0.7
MOST_READINGS_TRIED = 4


class Reading(NamedTuple):
    feel: str
    context: Context


def band_of(
    heard: SceneAnalysis, bars: Bars, offset: int, swing: float = 0.5, without: int = -1
) -> Band:
    """The parts in these bars, whose ticks lie `offset` before the scene's."""
    scene = SceneNotes(heard)
    notes = scene.during(bars.lines[0] - EARLY, bars.lines[-1] - EARLY, [offset])
    notes = notes[(notes["start"] >= bars.lines[0] - EARLY) & (scene.roles[notes["parent"]] >= 0)]
    steps = steps_for(bars, notes["start"], 0.5 if len(notes) else swing)
    return scene.band(notes[notes["parent"] != without], steps)


def feels_for(band: Band, idioms: Idioms, settings: Settings) -> list[str]:
    """The one that was asked for, or else the likely ones, from the likeliest."""
    if (asked := settings.read(FEEL)) is None:
        chances = feel_chances(band, idioms)
        least = RIVAL * max(chances.values())
        return [feel for feel, chance in chances.items() if chance >= least][:MOST_FEELS]
    if asked in idioms:
        return [asked]
    raise PhasewalkError(f"There is no feel called {settings[FEEL]!r}. Use {', '.join(idioms)}.")


def readings_of(
    band: Band,
    key: Key | None,
    host_scale: Sequence[int],
    feels: Sequence[str],
    idioms: Idioms,
    settings: Settings,
    rng: Random,
) -> list[Reading]:
    """One for each take. `key` is the band's, if it has pitches."""
    count, allowed = settings[TAKES], settings.read(SCALE)
    each = [feels[take % len(feels)] for take in range(count)]
    if written := settings.read(CHORDS):
        charts = [written_changes(written, band.steps)] * count
    elif any(band.pitched):
        charts = _heard(band, count, rng)
    else:
        scale = np.isin(np.arange(12), host_scale) if allowed is None else allowed[60:72]
        charts = _made_up(band, each, idioms, scale, rng)
    contexts = {
        id(chart): Context(
            band, chart, key if key and not written else _key_of(chart), allowed, settings[REGISTER]
        )
        for chart in charts
    }
    return [Reading(feel, contexts[id(chart)]) for feel, chart in zip(each, charts, strict=True)]


def _heard(band: Band, count: int, rng: Random) -> list[Changes]:
    """Chords or a bass settle the harmony. A lone tune has several, so each take gets another."""
    outputs = hear_changes(band.pitched, band.steps)
    if band.bass or band.chords:
        return [find_changes(outputs, band.pitched, band.steps)] * count
    luck, bar = np.random.default_rng(rng.getrandbits(32)), band.steps.bar
    found: dict[bytes, Changes] = {}
    for attempt in range(MOST_READINGS_TRIED * count):
        # A bar that comes again in the next phrase is pushed the same way.
        tilt = TILT * bool(attempt) * luck.gumbel(size=(4, 12))[bar % 4]
        changes = find_changes(outputs, band.pitched, band.steps, tilt)
        found.setdefault(changes.roots[changes.at].tobytes(), changes)
        if len(found) == count:
            break
    return (list(found.values()) * count)[:count]


def _made_up(
    band: Band, feels: Sequence[str], idioms: Idioms, scale: Mask, rng: Random
) -> list[Changes]:
    """The idioms' own progressions, in the user's scale or else in one key for all the takes."""
    up = (
        int((SIGNATURES @ (1 * scale)).argmax()) if scale.any() else rng.choice((0, 3, 5, 7, 8, 10))
    )
    texts = {
        feel: rng.sample(own := idioms[feel].progressions, len(own))
        for feel in dict.fromkeys(feels)
    }

    def moved(text: str) -> list[list[Symbol]]:
        return [
            [s._replace(root=(s.root + up) % 12, bass=(s.bass + up) % 12) for s in bar]
            for bar in read_progression(text)
        ]

    def is_outside(text: str) -> bool:
        return bool(scale.any()) and not all(
            scale[s.classes].all() for bar in moved(text) for s in bar
        )

    texts = {feel: [t for t in own if not is_outside(t)] or own for feel, own in texts.items()}
    chosen = (texts[feel][take % len(texts[feel])] for take, feel in enumerate(feels))
    return [written_changes(moved(text), band.steps) for text in chosen]


def _key_of(changes: Changes) -> Key:
    """The signature that holds most of the chords. It is minor if they dwell more on that tonic."""
    lengths = np.diff(changes.firsts) * (1 + 0.5 * (np.arange(len(changes.roots)) == 0))
    on_root = np.bincount(changes.roots, lengths, 12)
    at_home = np.maximum(on_root, np.roll(on_root, 3))
    major = int((SIGNATURES @ (lengths @ changes.tones) + 0.1 * at_home).argmax())
    minor = (major + 9) % 12
    return Key(minor, "minor") if on_root[minor] > on_root[major] else Key(major, "major")
