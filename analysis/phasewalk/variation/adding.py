"""A job whose clips to vary are empty: it writes them, from the rest of the band."""

from random import Random
from typing import cast

import numpy as np

from phasewalk.compose.context import PHRASE_BARS
from phasewalk.errors import PhasewalkError
from phasewalk.features.listening import ClipAnalysis
from phasewalk.features.names import name_of
from phasewalk.features.roles import SAMPLER_ROOTS, Role, detect_role
from phasewalk.idioms import DRUMS, Idioms
from phasewalk.music.bars import Bars, bars_of
from phasewalk.music.clip import Clip
from phasewalk.music.pads import Kind
from phasewalk.music.table import EARLY, Table
from phasewalk.parameters import (
    ADD,
    ADDED_ROLES,
    BARS,
    CHORDS,
    FEEL,
    KIT,
    PADS,
    RAW,
    ROLE,
    SEED,
    SONG,
    Settings,
    Value,
)
from phasewalk.plans.parts import table_of_draft, write_parts
from phasewalk.plans.readings import band_of, feels_for, readings_of
from phasewalk.plans.sources import Variant, move_of, scopes_of
from phasewalk.preparation.loops import find_loop
from phasewalk.style import Style
from phasewalk.variation.adding_remarks import cautions, chart_of, guesses
from phasewalk.variation.hearing import Hearing, hear, told_role
from phasewalk.variation.job import Job

METHOD_NAME = "add"
#: With no pad of a kind, a rack plays it on one of these.
STAND_INS: dict[Kind, Kind] = {"open hat": "hat", "ride": "hat", "tom": "snare"}
#: The notes of a style's lines that a flow follows, which bounds its time.
MOST_STYLE_NOTES = 2000
KINDS = dict(DRUMS.values())


def is_adding(job: Job) -> bool:
    return bool(job.varied) and not any(job.clips[index].notes for index in job.varied)


def hear_band(job: Job, settings: Settings) -> tuple[Hearing, list[Role]]:
    """At the length of the new parts. Also gives the role of each."""
    if settings[SONG] or settings[RAW]:
        raise PhasewalkError("The clip has no notes. Pick one that has.")
    roles, bars = _roles(job, settings), _bars(job, settings)
    if bars > BARS.high:
        raise PhasewalkError(f"A new part has up to {BARS.high:,} bars. Ask for fewer with --bars.")
    own = len(bars_of(job.clips[job.varied[0]]))
    values: dict[str, Value] = {
        ROLE.name: ROLE.default,
        BARS.name: bars if bars != own else settings[BARS],
    }
    return hear(
        job, Settings({**settings.values, **values}), dict(zip(job.varied, roles, strict=True))
    ), roles


def _roles(job: Job, settings: Settings) -> list[Role]:
    """As asked for, or else as a clip's track tells, or else the first that the band lacks."""
    if asked := settings.read(ADD):
        if len(asked) != len(job.varied):
            raise PhasewalkError("add needs an empty clip for each role. Send one for each.")
        return cast(list[Role], list(asked))
    played = {detect_role(clip).role for clip in (*job.clips, *job.band) if clip.notes}
    played |= {"chords"} if "piano" in played else set()
    roles = list[Role]()
    for clip in (job.clips[index] for index in job.varied):
        lacking = next((r for r in ADDED_ROLES if r not in {*played, *roles}), "melody")
        role = (
            told_role(settings) or ("drums" if clip.percussion else name_of(clip).role) or lacking
        )
        roles.append(cast(Role, "chords" if role == "piano" else role))
    return roles


def _bars(job: Job, settings: Settings) -> int:
    """The band's longest loop, and whole laps of that to hold the chords."""
    clips = [clip for clip in (*job.clips, *job.band) if clip.notes]
    bars = max(len(bars_of(clip)) for clip in (*clips, *(job.clips[n] for n in job.varied)))
    needed = len(settings.read(CHORDS))
    is_short = bool(settings.read(ADD)) and not needed and bars < PHRASE_BARS
    if is_short and all(detect_role(clip).role == "drums" for clip in clips):
        needed = PHRASE_BARS
    return settings[BARS] or bars * max(-(-needed // bars), 1)


def added(
    hearing: Hearing, roles: list[Role], settings: Settings, idioms: Idioms, style: Style | None
) -> tuple[list[Variant], list[str], str]:
    """The takes, remarks for the user, and the key."""
    heard, rng = hearing.sources.heard, Random(settings[SEED])
    places = {stem.members[0]: n for n, stem in enumerate(hearing.stems)}
    stems = [places[index] for index in hearing.job.varied]
    first, asked = heard.clips[stems[0]], idioms.get(settings.read(FEEL) or "")
    bars, offset = _span(hearing, first), int(heard.scene.offsets[stems[0]][0])
    band = band_of(heard, bars, offset, asked.swing / 100 if asked else 0.5)
    feels = feels_for(band, idioms, settings)
    has_pitches = set(roles) != {"drums"}
    key = heard.key.key if has_pitches and any(band.pitched) else None
    readings = readings_of(band, key, first.clip.host_scale, feels, idioms, settings, rng)
    lines = [line[:MOST_STYLE_NOTES] for line in style.model.experts.pieces[-2:]] if style else []
    takes = write_parts(roles, readings, idioms, settings, rng, lines)
    contexts = {id(take.reading.context): take.reading.context for take in takes if has_pitches}
    named, made = {number: chart_of(context) for number, context in contexts.items()}, []
    charts = set(named.values())
    for take in takes:
        tables, ideas = {}, {}
        for stem, role, draft in zip(stems, roles, take.drafts, strict=True):
            table = table_of_draft(draft, band.steps, is_pitched=role != "drums")
            tables[stem], ideas[stem] = _in_scope(table, heard.clips[stem], settings), [*draft.idea]
        ideas[stems[0]][:0] = [take.reading.feel] if len(feels) > 1 else []
        ideas[stems[0]] += [f"on {named[id(take.reading.context)]}"] if len(charts) > 1 else []
        if any(map(len, tables.values())):
            figures = zip(roles, (draft.idea[0] for draft in take.drafts), strict=True)
            moves = {move_of(role, figure): figure for role, figure in figures}
            made.append(Variant(METHOD_NAME, tables, ideas, moves=moves))
    if not made:
        raise PhasewalkError("Those pads, bars or pitches leave nothing to play. Allow more.")
    name = takes[0].reading.context.key.name if has_pitches else ""
    tried = [feel for feel in feels if any(take.reading.feel == feel for take in takes)]
    remarks = list(guesses(tried, charts, len(made), settings))
    remarks += cautions([heard.clips[stem] for stem in stems], takes[0].reading.context, settings)
    return made, remarks, name


def _span(hearing: Hearing, clip: ClipAnalysis) -> Bars:
    """A new part starts with the band's loop, after any pickup."""
    playing = [stem for stem in hearing.stems if len(stem.heard)]
    if hearing.prepared.loop or not playing or clip.clip.loops:
        return clip.grid.bars
    loop = find_loop(playing, is_song=False)
    is_own = loop.of == len(clip.grid.bars)
    return clip.grid.bars.between(loop.first, loop.stop) if is_own else clip.grid.bars


def _in_scope(notes: Table, clip: ClipAnalysis, settings: Settings) -> Table:
    notes = notes[notes["start"] < clip.end]
    notes["start"], notes["end"] = (
        notes["start"].clip(min=clip.start),
        notes["end"].clip(max=clip.end),
    )
    if (scopes := scopes_of(clip, settings)) is not None:
        edges = np.array(scopes, np.int64).ravel()
        notes = notes[edges.searchsorted(notes["start"] + EARLY, "right") % 2 == 1]
    if not clip.is_pitched:
        notes = _on_pads(notes, clip.clip, settings)
    return np.asarray(notes[notes["end"] > notes["start"]])


def _on_pads(hits: Table, clip: Clip, settings: Settings) -> Table:
    """Each hit on General MIDI's pad or, if a rack has another drum there, on one of its kind."""
    rack, chosen = settings.read(KIT) or dict(clip.pads or ()), settings.read(PADS)
    named, pads = name_of(clip).kinds, np.full(128, -1)
    if not rack and len(named) == 1:
        # A track for one drum has a sampler, which plays it as it is on one key.
        rack = {SAMPLER_ROOTS[0]: named[0]}
    for pad, kind in KINDS.items():
        wanted = [p for each in (kind, STAND_INS.get(kind)) for p in rack if rack[p] == each]
        own = pad if not rack or pad in wanted else next(iter(wanted), -1)
        pads[pad] = own if not chosen or kind in chosen or own in chosen else -1
    hits["pitch"] = pads[hits["pitch"]]
    hits = hits[np.argsort(-hits["velocity"], kind="stable")]
    _, loudest = np.unique(128 * hits["start"] + hits["pitch"], return_index=True)
    return np.asarray(hits[loudest][hits["pitch"][loudest] >= 0])
