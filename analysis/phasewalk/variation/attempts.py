"""Making a take of a whole piece, passage by passage."""

import zlib
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from phasewalk.music.table import BEAT, Table, during, fingerprint, in_order, joined, shifted
from phasewalk.variation.methods import METHODS
from phasewalk.variation.parameters import SEED, TAKES
from phasewalk.variation.passage import Passage, Stretch, stretches
from phasewalk.variation.plans import plan_for
from phasewalk.variation.ranking import best_draft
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
    drafts: list[Table] = field(default_factory=list)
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
            places += [Place(index, stretch, palette, partners) for stretch in stretches(reading)]
    made: list[Attempt] = []
    seen = {tuple(fingerprint(reading.table) for reading in study.readings)}
    for number in range(study.settings[TAKES] + SPARE_TRIES):
        attempt = _attempt(study, method, number, places)
        if (identity := tuple(map(fingerprint, attempt.tables))) not in seen:
            seen.add(identity)
            made.append(attempt)
        if len(made) == study.settings[TAKES]:
            break
    return made


def _attempt(study: Study, method: str, number: int, places: list[Place]) -> Attempt:
    """Vary the passages in turn, each against the piece as it stands by then."""
    heard = [reading.heard for reading in study.readings]
    work: Counter[str] = Counter()
    for place in places:
        reading, notes = study.readings[place.clip], place.stretch.notes
        rest = heard[place.clip]
        rest = rest[reading.changed(rest) | ~np.isin(rest["origin"], notes["origin"])]
        heard[place.clip] = rest
        place.passage = _passage(study, place, heard)
        # A passage that comes round again draws the same luck, and so changes alike.
        content = zlib.crc32(fingerprint(shifted(notes, -place.stretch.start)))
        rng = np.random.default_rng([study.settings[SEED], number, content])
        pick = best_draft(place.passage, plan_for(method, reading.role, number), place.drafts, rng)
        if pick:
            notes = pick.profile.notes
            place.drafts.append(notes)
            work[pick.method.name] += int(reading.changed(notes).sum()) + 1
        heard[place.clip] = joined([rest, notes])
    tables = [in_order(joined([h, r.unheard])) for h, r in zip(heard, study.readings, strict=True)]
    return Attempt(tables, max(work, key=lambda name: work[name], default=method))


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
        place.partners,
        stretch.notes,
        stretch.start,
        stretch.end,
        around,
        backdrop,
    )
