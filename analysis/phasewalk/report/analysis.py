"""One piece in, one record out: plain lists, dictionaries, numbers and text."""

from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from phasewalk.features.events import event_onsets
from phasewalk.formats.scores.numbering import number_in
from phasewalk.formats.sources import flaws_in
from phasewalk.music.clip import Piece
from phasewalk.music.table import BEAT, in_order, joined
from phasewalk.parameters import Settings
from phasewalk.report.commentary import commentary, in_excerpt
from phasewalk.report.fingerprint import fingerprint
from phasewalk.report.form import motifs, sections
from phasewalk.report.motion import motion, voices_of
from phasewalk.report.parameters import KEY_BARS, MEASURES, SAMPLE, SECTIONS
from phasewalk.report.sieves import sieves_over_time
from phasewalk.report.subject import Ruler, Subject, Voice, first_playing, subject_of
from phasewalk.report.tonal import tonal
from phasewalk.report.tune import tune_of
from phasewalk.style import Style, surprises_of
from phasewalk.version import RELEASE

Record = dict[str, Any]


class Row(NamedTuple):
    """One note. A record's `rows` hold these as plain lists."""

    part: str
    bar: str
    beat: float
    start: float
    duration: float
    pitch: int
    velocity: int
    #: None for drums.
    surprise: float | None


def rows_of(record: Record) -> list[Row]:
    return list(map(Row._make, record["rows"]))


def analyse(
    piece: Piece, only: int | None, settings: Settings, style: Style | None, estimates: bool = True
) -> Record:
    """`only` is the index of the one clip to analyse.

    Without `estimates`, the record's `sieves` and each voice's `components` are empty.
    """
    subject = subject_of(piece, only, settings.read(MEASURES))
    pitched, ruler = subject.pitched, subject.ruler
    drums = [part for part in subject.parts if not part.clip.is_pitched]
    tuned = [part for part in subject.parts if part.clip.is_pitched]
    every = in_order(joined([part.notes for part in subject.parts]))
    tune, harmony = tune_of(subject), tonal(subject, settings[KEY_BARS])
    if settings.read(MEASURES):
        whole = subject_of(piece, only, ())
        said = commentary(whole, tune_of(whole), tonal(whole, settings[KEY_BARS]))
        said = in_excerpt(said, subject)
    else:
        said = commentary(subject, tune, harmony)
    voices = [voice for part in tuned for voice in voices_of(part)]
    bits = surprises_of(pitched, subject.excerpt_key.key, style) if len(pitched) else np.zeros(0)
    peaks = np.argsort(-bits, kind="stable")[:5]
    metres = (
        f"{metre.numerator}/{metre.denominator}" for metre in subject.parts[0].clip.clip.metres
    )
    return {
        "name": piece.name,
        "version": RELEASE,
        "parameters": {**settings.values, **({"style_hash": style.digest} if style else {})},
        "flaws": list(flaws_in(piece)),
        "notes": len(every),
        "bars": len(subject.played_bars),
        "written_bars": len(np.unique(subject.written_places[subject.played_bars])),
        "bar_numbers": _bar_numbers(subject),
        "metres": list(dict.fromkeys(metres)),
        "parts": [{"name": part.name, "role": part.clip.role} for part in subject.parts],
        "range": [int(pitched["pitch"].min()), int(pitched["pitch"].max())] if tuned else None,
        "tonal": harmony,
        **said,
        "drums": [_groove(part, ruler) for part in drums],
        "motion": [motion(voice, settings, estimates) for voice in voices],
        "sections": sections(subject, tune, settings[SECTIONS]),
        "motifs": motifs(subject, tune),
        "sieves": sieves_over_time(subject) if estimates else [],
        "surprise": round(float(bits.mean()), 3) if tuned else None,
        "most_surprising": [
            place | {"pitch": int(pitched["pitch"][n]), "bits": round(float(bits[n]), 1)}
            for n, place in zip(peaks, ruler.places(pitched["start"][peaks]), strict=True)
        ],
        "fingerprint": fingerprint(pitched, subject.line),
        "line": subject.line["pitch"][: settings[SAMPLE]].tolist(),
        "first_playing": first_playing(subject),
        "rows": _rows(subject, [*bits.round(2).tolist()], drums),
    }


def _bar_numbers(subject: Subject) -> str:
    """Such as "1-2,5-6"."""
    every = sorted(set(map(number_in, subject.ruler.numbers)))
    played = {number_in(subject.ruler.numbers[bar]) for bar in subject.played_bars}
    runs = [list(run) for is_played, run in groupby(every, played.__contains__) if is_played]
    return ",".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def _groove(part: Voice, ruler: Ruler) -> Record:
    grid, notes = part.clip.grid, part.notes
    struck = ruler.index(grid.snap(event_onsets(notes)))
    bars = max(int(ruler.is_chosen[struck.min() : struck.max() + 1].sum()), 1)
    return {
        "part": part.name,
        "grid": grid.name,
        "swing": round(grid.swing, 3),
        "hits_per_bar": round(len(notes) / bars, 2),
        "pads": np.unique(notes["pitch"]).tolist(),
    }


def _rows(subject: Subject, bits: list[float | None], drums: list[Voice]) -> list[list[Any]]:
    """A `Row` for each note, in order of time."""
    notes = joined([subject.pitched, *(part.notes for part in drums)])
    bits += [None] * (len(notes) - len(bits))
    rows = [
        [
            subject.parts[part].name,
            place["bar"],
            place["beat"],
            start / BEAT,
            (end - start) / BEAT,
            pitch,
            loud,
            bit,
        ]
        for (start, pitch, end, loud, part, _), place, bit in zip(
            notes.tolist(), subject.ruler.places(notes["start"]), bits, strict=True
        )
    ]
    return sorted(rows, key=lambda row: row[3])
