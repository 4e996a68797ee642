"""Making a take of a whole piece, passage by passage."""

import zlib
from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np

from phasewalk.music.table import BEAT, Table, during, fingerprint, in_order, joined, shifted, ticks
from phasewalk.variation.guards import valid
from phasewalk.variation.measures import Gauge
from phasewalk.variation.methods import METHODS
from phasewalk.variation.parameters import AMOUNT, LOCK, SEED, TAKES
from phasewalk.variation.passage import Passage, Stretch, stretches
from phasewalk.variation.plans import AUTO, Plan, plan_for
from phasewalk.variation.ranking import Pick, best_draft, gauge_of
from phasewalk.variation.reading import Palette, Reading, palette_of
from phasewalk.variation.study import Attempt, Study, likest

#: Tries beyond the takes asked for, since a try may find nothing new.
SPARE_TRIES = 2


@dataclass
class Place:
    """One passage of one clip, and what the takes so far have made of it."""

    clip: int
    stretch: Stretch
    palette: Palette
    partners: tuple[Reading, ...]
    drafts: list[Gauge] = field(default_factory=list)
    offered: set[object] = field(default_factory=set)
    #: As last built. If nothing round it differs it serves again, with all that it has worked out.
    passage: Passage | None = None


def attempts(study: Study, method: str) -> list[Attempt]:
    """As many as asked for that differ from the source and from each other, or fewer."""
    places, harmony = [], method in METHODS and METHODS[method].partner == "harmony"
    for index in study.varied:
        reading = study.readings[index]
        if len(reading.free):
            partners = tuple(likest(reading, piece) for piece in study.partners if piece)
            palette = palette_of(
                reading, study.readings, study.settings, partners if harmony else ()
            )
            # An improviser hears the repeats of a loop as one phrase.
            whole = method in METHODS and METHODS[method].improviser
            passages = stretches(reading, 0 if whole else ticks(study.period))
            places += [Place(index, stretch, palette, partners) for stretch in passages]
    made: list[Attempt] = []
    seen = {tuple(fingerprint(reading.table) for reading in study.readings)}
    cheap = method in METHODS and METHODS[method].alike_throughout
    for number in range((study.settings[TAKES] + SPARE_TRIES) * (3 if cheap else 1)):
        # A spread is no spread if one method has made it all.
        names = {attempt.method for attempt in made}
        shunned = names if method == AUTO and len(names) == 1 and len(made) >= 2 else set()
        attempt = _attempt(study, method, number, places, shunned)
        if (identity := tuple(map(fingerprint, attempt.tables))) not in seen:
            seen.add(identity)
            made.append(attempt)
        if len(made) == study.settings[TAKES] or (not made and number == SPARE_TRIES and not cheap):
            break
    return made


def _attempt(
    study: Study, method: str, number: int, places: list[Place], shunned: set[str]
) -> Attempt:
    """Vary the passages in turn, each against the piece as it stands by then."""
    heard = [reading.heard for reading in study.readings]
    work: Counter[str] = Counter()
    for done, place in enumerate(places):
        study.progress(min((number + done / len(places)) / study.settings[TAKES], 1))
        reading, notes = study.readings[place.clip], place.stretch.notes
        rest = heard[place.clip]
        rest = rest[reading.changed(rest) | ~np.isin(rest["origin"], notes["origin"])]
        heard[place.clip] = rest
        place.passage = _passage(study, place, heard)
        if method in METHODS and (improviser := METHODS[method].improviser):
            rng = np.random.default_rng([study.settings[SEED], number, done])
            new = improviser(place.passage, place.offered, rng)
            pick = None if new is None else Pick(new, METHODS[method])
        else:
            plan = plan_for(method, reading.role, study.settings[LOCK], number)
            others = [entry for entry in plan if entry[0].name not in shunned]
            pick = _pick(place, others, number) or (_pick(place, plan, number) if shunned else None)
        if pick:
            notes = pick.notes
            place.drafts.append(replace(place.passage.derive(gauge_of), notes=notes))
            work[pick.method.name] += int(reading.changed(notes).sum()) + 1
        heard[place.clip] = joined([rest, notes])
    tables = [in_order(joined([h, r.unheard])) for h, r in zip(heard, study.readings, strict=True)]
    return Attempt(tables, max(work, key=lambda name: work[name], default=method))


def _pick(place: Place, plan: Plan, number: int) -> Pick | None:
    passage, stretch = place.passage, place.stretch
    assert passage
    seed = [passage.settings[SEED], number]
    if plan and plan[0][0].alike_throughout:
        # The first take is the plain one.
        method, move = plan[0]
        strength = np.array([passage.settings[AMOUNT] * (number > 0) + number / 50])
        notes = valid(passage, move.draft(passage, strength, np.random.default_rng(seed))[0])
        return Pick(notes, method) if len(notes) else None
    # A passage that comes round again draws the same luck, and so changes alike.
    content = zlib.crc32(fingerprint(shifted(stretch.notes, -stretch.start)))
    rng = np.random.default_rng([*seed, content, stretch.lap])
    return best_draft(passage, plan, place.drafts, rng)


def _passage(study: Study, place: Place, heard: list[Table]) -> Passage:
    reading, stretch = study.readings[place.clip], place.stretch
    first = min(stretch.start, int(stretch.notes["start"][0])) - BEAT // 2
    last = max(stretch.end, int(reading.ringing(stretch.notes)["end"].max()))
    around = in_order(during(joined([heard[place.clip], reading.unheard]), first, last))
    pitched = [
        during(part.ringing(notes), first, last)
        for part, notes in zip(study.readings, heard, strict=True)
        if "drums" not in (part.role, reading.role)
    ]
    backdrop, old = in_order(joined([around[:0], *pitched])), place.passage
    if old and np.array_equal(old.around, around) and np.array_equal(old.backdrop, backdrop):
        return old
    return Passage(
        reading,
        place.palette,
        study.settings,
        min(study.settings[AMOUNT] * stretch.boldness, 1),
        place.partners,
        stretch.notes,
        stretch.start,
        stretch.end,
        around,
        backdrop,
        ticks(study.period),
        study.style,
    )
