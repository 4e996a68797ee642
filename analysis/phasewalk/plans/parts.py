"""New parts: many drafts for each reading of the band, of which the critic's best are kept."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from random import Random
from typing import Any

import numpy as np

from phasewalk.compose.bass import write_bass
from phasewalk.compose.chords import write_chords
from phasewalk.compose.context import USUAL_VELOCITY, Band, Context
from phasewalk.compose.critic import worths
from phasewalk.compose.drafts import LENGTH, PITCH, START, VELOCITY, Draft
from phasewalk.compose.drums import write_drums
from phasewalk.compose.melody import write_melody
from phasewalk.features.steps import ON_BEAT, Roll, Steps, roll_from
from phasewalk.idioms import Idioms
from phasewalk.music.table import BEAT, NO_ORIGIN, ROW, Ints, Table, columns
from phasewalk.parameters import AMOUNT, DENSITY, DRAFTS, SYNCOPATION, TASTE, Settings
from phasewalk.plans.readings import Reading
from phasewalk.plans.sources import move_of

#: At an amount of 1, the spread of the chance that is added to each draft's worth.
DARING = 0.2
#: What a direction at its full strength adds to a draft that goes that way by one deviation.
STEERING = 0.6
#: A note ends this much before the next, so that a mono synth strikes each one.
RELEASE = BEAT // 32
#: In velocity: what each part's accent adds to a note, and how far a note may stray.
LEANING, UNEVEN = 4.0, 3.0
#: Two drafts are one idea if they share more of their notes than this.
ALIKE = 0.7
#: A draft's figure, and each note's step and pitch.
Idea = tuple[str, set[tuple[float, ...]]]


@dataclass(frozen=True)
class Written:
    """One take."""

    reading: Reading
    #: For each role that was asked for.
    drafts: tuple[Draft, ...] = ()


def write_parts(
    roles: Sequence[str],
    readings: Sequence[Reading],
    idioms: Idioms,
    settings: Settings,
    rng: Random,
    lines: Sequence[Ints] = (),
) -> list[Written]:
    """A take for each reading, or fewer if no more differ. `lines` are a style's pitches."""
    takes = [Written(reading) for reading in readings]
    for number, role in enumerate(roles):
        alike: dict[object, list[int]] = defaultdict(list)
        for n, take in enumerate(takes):
            # Once a take has a part of its own, it shares its band with no other.
            alike[n if number else (take.reading.feel, id(take.reading.context))].append(n)
        used, made = list[Idea](), dict[int, Written]()
        for own in alike.values():
            feel, context = takes[own[0]].reading
            for earlier, draft in zip(roles, takes[own[0]].drafts, strict=False):
                context = _hearing(context, earlier, draft)
            count = max(settings[DRAFTS] * (len(own) + 1) // (len(takes) + 1), 2 * len(own))
            drafts = _drafts(role, context, feel, idioms, count, rng, lines)
            if not drafts:
                continue
            scores = _scores(role, drafts, context, feel, settings, rng)
            for n, draft in zip(own, _best(drafts, scores, len(own), used), strict=False):
                played = _with_dynamics(draft, context.band, rng)
                made[n] = replace(takes[n], drafts=(*takes[n].drafts, played))
        takes = [made[n] for n in sorted(made)]
    return list(
        {b"|".join(d.notes.tobytes() for d in take.drafts): take for take in takes}.values()
    )


def _drafts(
    role: str,
    context: Context,
    feel: str,
    idioms: Idioms,
    count: int,
    rng: Random,
    lines: Sequence[Ints],
) -> list[Draft]:
    if role == "melody":
        drafts = write_melody(context, idioms[feel], count, rng, lines)
    else:
        writers = {"bass": write_bass, "drums": write_drums, "chords": write_chords}
        drafts = writers[role](context, idioms[feel], count, rng)
    return list({draft.notes.tobytes(): draft for draft in drafts if len(draft.notes)}.values())


def _scores(
    role: str, drafts: Sequence[Draft], context: Context, feel: str, settings: Settings, rng: Random
) -> list[float]:
    scores = worths(role, drafts, context, feel)
    scores += [rng.gauss(0, DARING * settings[AMOUNT]) for _ in drafts]
    if tilts := settings.read(TASTE):
        scores += [tilts.get(move_of(role, draft.idea[0]), 0) for draft in drafts]
    if len(drafts) > 1 and any((settings[DENSITY], settings[SYNCOPATION])):
        onsets = [
            np.unique(draft.notes[:, START]) if role != "drums" else draft.notes[:, START]
            for draft in drafts
        ]
        offbeat = [
            np.mean(context.steps.strength[each.astype(np.int64)] < ON_BEAT) for each in onsets
        ]
        for direction, values in (
            (DENSITY, np.log([len(each) for each in onsets])),
            (SYNCOPATION, np.array(offbeat)),
        ):
            scores += (
                STEERING * settings[direction] * (values - values.mean()) / (values.std() + 1e-6)
            )
    return list(scores.tolist())


def _best(
    drafts: Sequence[Draft], scores: Sequence[float], count: int, used: list[Idea]
) -> list[Draft]:
    """Each has a figure and notes that no earlier take has, for as long as there are any."""
    ranked, chosen = sorted(range(len(drafts)), key=lambda n: -scores[n]), list[Draft]()
    ideas = cache(lambda n: (drafts[n].idea[0], {*map(tuple, drafts[n].notes[:, :2].tolist())}))

    def likeness(n: int) -> int:
        name, notes = ideas(n)
        return sum((name == a) + 2 * (len(notes & b) > ALIKE * len(notes | b)) for a, b in used)

    while ranked and len(chosen) < count:
        best = next((n for n in ranked if not likeness(n)), None)
        best = min(ranked, key=likeness) if best is None else best
        ranked.remove(best)
        chosen.append(drafts[best])
        used.append(ideas(best))
    return chosen


def _with_dynamics(draft: Draft, band: Band, rng: Random) -> Draft:
    """As loud as the band, leaning on its accents, and a little uneven within two bars."""
    notes, starts = draft.notes.copy(), draft.notes[:, START].astype(np.int64)
    touch = np.array([rng.uniform(-UNEVEN, UNEVEN) for _ in range(2 * band.usual_bar.steps)])
    lean = LEANING * (np.minimum(band.accents[starts], 2) - 1) * bool(band.accents.any())
    gain = min(max(band.loudness / USUAL_VELOCITY, 0.7), 1)
    notes[:, VELOCITY] = np.round(gain * (notes[:, VELOCITY] + lean + touch[starts % len(touch)]))
    return draft._replace(notes=notes)


def _hearing(context: Context, role: str, draft: Draft) -> Context:
    """With the draft in the band. The chords stay as they were read."""
    starts, pitches = (draft.notes[:, column].astype(np.int64) for column in (START, PITCH))
    ends = starts + np.ceil(draft.notes[:, LENGTH]).astype(np.int64)
    new, old = roll_from(starts, ends, pitches, len(context.steps)), getattr(context.band, role)
    roll = Roll(new.held | old.held, new.struck | old.struck)
    fields: dict[str, Any] = {role: roll}
    return replace(context, band=replace(context.band, **fields))


def table_of_draft(draft: Draft, steps: Steps, *, is_pitched: bool) -> Table:
    notes, table = draft.notes, np.zeros(len(draft.notes), ROW)
    starts = steps.ticks(notes[:, START])
    ends = steps.ticks(notes[:, START] + notes[:, LENGTH]) - RELEASE * is_pitched
    rows = (
        starts,
        notes[:, PITCH].clip(0, 127),
        np.maximum(ends, starts + 1),
        notes[:, VELOCITY].clip(1, 127),
    )
    columns(table)[:, :4], table["origin"] = np.column_stack(rows), NO_ORIGIN
    return table
