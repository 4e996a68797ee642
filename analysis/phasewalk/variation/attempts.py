"""Making a take of a whole piece, passage by passage."""

import zlib
from collections import Counter
from dataclasses import replace

import numpy as np

from phasewalk.music.table import fingerprint, shifted, ticks
from phasewalk.variation.method import SPARE_TRIES
from phasewalk.variation.methods import METHODS, partner_use
from phasewalk.variation.parameters import LOCK, SEED, TAKES
from phasewalk.variation.passage import Passage
from phasewalk.variation.places import Place, Sheet, places_in
from phasewalk.variation.plans import AUTO, plan_for
from phasewalk.variation.ranking import Pick, best_draft, gauge_of
from phasewalk.variation.study import Attempt, Study


def attempts(study: Study, name: str) -> list[Attempt]:
    """As many as asked for that differ from the source and from each other, or fewer."""
    method, wanted = METHODS.get(name), study.settings[TAKES]
    period = 0 if method and method.maker else ticks(study.period)
    places = places_in(study, period, in_partners_key=partner_use(name) == "harmony")
    made: list[Attempt] = []
    seen = {tuple(fingerprint(reading.table) for reading in study.readings)}
    spare = method.spare_tries if method else SPARE_TRIES
    for number in range(wanted + spare):
        # A spread is no spread if one method has made it all.
        names = {attempt.method for attempt in made}
        shunned = names if name == AUTO and len(names) == 1 and len(made) >= 2 else set()
        attempt = _attempt(study, name, number, places, shunned)
        if (identity := tuple(map(fingerprint, attempt.tables))) not in seen:
            seen.add(identity)
            made.append(attempt)
        if len(made) == wanted or (not made and number == spare):
            break
    return made


def _attempt(
    study: Study, name: str, number: int, places: list[Place], shunned: set[str]
) -> Attempt:
    """Vary the passages in turn, each against the piece as it stands by then."""
    sheet, method = Sheet(study, places), METHODS.get(name)
    work: Counter[str] = Counter()
    for index, place in enumerate(places):
        study.progress(min((number + index / len(places)) / study.settings[TAKES], 1))
        passage = sheet.passage(index)
        if method and method.maker:
            notes = method.maker(passage, number, place.memory)
            pick = Pick(notes, method) if notes is not None and len(notes) else None
        else:
            pick = _ranked(passage, place, name, number, shunned)
        if pick:
            sheet.write(index, pick.notes)
            work[pick.method.name] += int(passage.reading.changed(pick.notes).sum()) + 1
    return Attempt(sheet.tables(), max(work, key=lambda each: work[each], default=name))


def _ranked(
    passage: Passage, place: Place, name: str, number: int, shunned: set[str]
) -> Pick | None:
    plan = plan_for(name, passage.role, passage.settings[LOCK], number)
    # A passage that comes round again draws the same luck, and so changes alike.
    content = zlib.crc32(fingerprint(shifted(passage.notes, -passage.start)))
    seed = [passage.settings[SEED], number, content, place.stretch.lap]
    preferred = [entry for entry in plan if entry[0].name not in shunned]
    for moves in [preferred, plan] if shunned else [plan]:
        if pick := best_draft(passage, moves, place.picks, np.random.default_rng(seed)):
            place.picks.append(replace(passage.derive(gauge_of), notes=pick.notes))
            return pick
    return None
