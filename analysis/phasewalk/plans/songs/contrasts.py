"""A contrast: other chords in the loop's colour, a tune of its own, and perhaps a new groove."""

from dataclasses import replace
from random import Random

import numpy as np

from phasewalk.compose.context import Context
from phasewalk.compose.drafts import Draft
from phasewalk.compose.methods import METHODS
from phasewalk.features.changes import written_changes
from phasewalk.idioms import Idioms
from phasewalk.music.symbols import Symbol
from phasewalk.music.table import Ints, Table, in_order, joined
from phasewalk.parameters import FEEL, Settings
from phasewalk.plans.palettes import palette_of
from phasewalk.plans.parts import table_of_draft, write_parts
from phasewalk.plans.progressions import Change
from phasewalk.plans.readings import Reading, band_of, readings_of
from phasewalk.plans.songs.loops import PLAIN, Loop
from phasewalk.plans.songs.tunes import embellished, faults_of

#: In real songs' contrasts: the shares with a new kick, with other cymbals over the same kick, and
#: with a new rhythm in the chords.
NEW_KICK, NEW_HATS, NEW_COMPING = 0.37, 0.6, 0.42
#: A kick on every beat stays, so the cymbals change more often.
NEW_HATS_ON_A_FLOOR = 0.9
#: A new tune lies this many semitones from the loop's.
TUNE_SHIFTS = (-2, 2, 3, 4)
#: In octaves: how far the chords move. They go down only if all their notes lie over this pitch.
CHORD_SHIFT, ROOM_BELOW = 0.35, 55
#: In semitones: they go up only if their top lies this far under the tune's middle.
ROOM_ABOVE = 7
#: Chords that their new roots have taken below this pitch are lifted again.
BASS_REGISTER = 48
#: The drafts of a new line, and how many of the best tunes are checked for faults.
DRAFTS, TUNES = 14, 3
COMPING = ("chords", "extra", "piano")


def contrast_of(loop: Loop, changes: list[Change] | None, feel: str, seed: int) -> Loop:
    """With no `changes`, it stays on the loop's chords."""
    rng, tables = Random(seed), dict[int, Table]()
    if changes:
        pitched = [*loop.free_in(*COMPING), *loop.free_in("bass"), *loop.free_in("lead")]
        tables = loop.take(pitched, "reharmonize", "chords", changes, seed=seed)
    groove, has_new_kick = _groove(loop, feel, seed, rng)
    new = loop.playing(tables | groove)
    new = new.playing(_comping(new, loop, feel, seed, rng))
    basses = loop.free_in("bass")[:1] if has_new_kick else []
    tunes = (loop.free_in("lead") or loop.free_in("piano"))[:1]
    for part in (*basses, *tunes):
        new = new.playing(_new_line(new, loop, part, feel, rng, changes))
    return new


def _groove(loop: Loop, feel: str, seed: int, rng: Random) -> tuple[dict[int, Table], bool]:
    """The drums that change, and whether they were to have a new kick."""
    drums = loop.free_in("drums")
    kits = (loop.parts[part].kit for part in drums)
    has_floor = any(kit.steady.intersection(kit.pads("kick")) for kit in kits)
    if drums and not has_floor and rng.random() < NEW_KICK and not loop.sources.kept:
        return loop.take(drums[:1], "breakdown", "groove", seed=seed, amount=0.8, feel=feel), True
    if rng.random() < (NEW_HATS_ON_A_FLOOR if has_floor else NEW_HATS):
        gestures = "ride top" if feel == "ballad" else "ride top open"
        return loop.take(drums[:1], "auto", gestures, seed=seed, amount=0.8, feel=feel), False
    return {}, False


def _comping(new: Loop, loop: Loop, feel: str, seed: int, rng: Random) -> dict[int, Table]:
    """The first chord part in a new rhythm, or else in another register if there is room."""
    parts, leads = loop.free_in(*COMPING)[:1], loop.free_in("lead")
    if not parts:
        return {}
    pitches = new.heard[parts[0]]["pitch"]
    is_new = rng.random() < NEW_COMPING or not leads
    if pitches.min() < min(loop.heard[parts[0]]["pitch"].min(), BASS_REGISTER):
        shift = CHORD_SHIFT
    elif is_new and leads:
        shift = 0
    else:
        tune = float(np.median(loop.heard[leads[0]]["pitch"])) if leads else np.inf
        shift = rng.choice(_shifts_with_room(pitches, tune))
    if not (is_new or shift):
        return {}
    gestures = "comp hold" if is_new else "none"
    return new.take(parts, "breakdown", gestures, seed=seed, register=shift, feel=feel)


def _shifts_with_room(pitches: Ints, tune: float) -> list[float]:
    """For chords between the bass and a tune at this pitch. Up is twice as likely as down."""
    shifts = [-CHORD_SHIFT] if pitches.min() > ROOM_BELOW else []
    if np.percentile(pitches, 90) + ROOM_ABOVE <= tune:
        shifts += [CHORD_SHIFT, CHORD_SHIFT]
    return shifts or [0]


def _new_line(
    new: Loop, loop: Loop, part: int, feel: str, rng: Random, changes: list[Change] | None
) -> dict[int, Table]:
    """A bass or a tune as `add` writes it, in the part's own register and as loud as it is."""
    clip, old = new.parts[part], loop.in_layers(part, loop.heard[part], ("lead", "bass"))
    if clip.clip.bends or clip.may_be_drums or not len(old):
        return {}
    role = "bass" if loop.layers[part] == "bass" else "melody"
    values = {**new.settings.values, **PLAIN, "takes": 1, "feel": feel, "drafts": DRAFTS}
    settings = Settings(values)
    if role == "bass":
        level = np.percentile(old["pitch"], 10)
    else:
        level = np.median(old["pitch"]) + rng.choice(TUNE_SHIFTS)
    heard = loop.sources.heard
    context = replace(
        _context(new, part, changes, settings, rng),
        key=heard.key.key,
        allowed=palette_of(loop.parts[part], heard, METHODS["reharmonize"], settings),
        level=int(level),
        is_contrast=True,
    )
    if not (draft := _draft(role, Reading(feel, context), new.idioms(), settings, rng)):
        return {}
    line = table_of_draft(draft, context.steps, is_pitched=True)
    line["start"], line["origin"] = line["start"].clip(min=clip.start), loop.model(part)
    louder = line["velocity"] * old["velocity"].mean() / line["velocity"].mean()
    line["velocity"] = np.rint(louder).clip(1, 127)
    left_hand = new.in_layers(part, new.plain[part], ["chords"])
    return {part: in_order(joined([line[line["end"] > line["start"]], left_hand]))}


def _draft(
    role: str, reading: Reading, idioms: Idioms, settings: Settings, rng: Random
) -> Draft | None:
    readings = [reading] * (TUNES if role == "melody" else 1)
    drafts = [take.drafts[0] for take in write_parts([role], readings, idioms, settings, rng)]
    if role != "melody" or not drafts:
        return next(iter(drafts), None)
    tune = min(drafts, key=faults_of)
    is_riff = idioms[reading.feel].melody.form == "riff"
    return tune if is_riff else embellished(tune, reading.context, rng)


def _context(
    loop: Loop, part: int, changes: list[Change] | None, settings: Settings, rng: Random
) -> Context:
    """What a part's new line hears: the others, and these chords or else the ones that sound."""
    heard, clip = loop.sources.heard, loop.parts[part]
    bars, offset = clip.grid.bars, int(heard.scene.offsets[part][0])
    band = band_of(heard, bars, offset, without=-1 if clip.role == "piano" else part)
    if changes:
        symbols = [[_symbol(change.chord)] for change in changes]
        return Context(band, written_changes(symbols, band.steps), heard.key.key)
    whole = band if band.chords or band.bass else band_of(heard, bars, offset)
    feels = [settings[FEEL]]
    (reading,) = readings_of(whole, heard.key.key, (), feels, loop.idioms(), settings, rng)
    return replace(reading.context, band=band)


def _symbol(chord: tuple[int, ...]) -> Symbol:
    root = chord[0]
    return Symbol(root, root, frozenset((each - root) % 12 for each in chord[:3]))
