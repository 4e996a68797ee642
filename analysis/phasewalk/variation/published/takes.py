"""Runs a published transform on the clips of a job."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from phasewalk.errors import PhasewalkError
from phasewalk.music.clip import MAX_BEATS, Clip
from phasewalk.music.harmony import class_shares
from phasewalk.music.series import Series, event_list
from phasewalk.music.table import BEAT, Table, fingerprint, in_order, joined, playing, ticks
from phasewalk.variation.method import Method
from phasewalk.variation.parameters import SEED, TAKES
from phasewalk.variation.published.material import Material, series_of
from phasewalk.variation.published.notation import notes_from
from phasewalk.variation.published.parameters import ALIGN, AUTO, SIEVE_SOURCE, STEP
from phasewalk.variation.study import Attempt, Study, likest


@dataclass(frozen=True)
class Subject:
    """One varied clip, ready to transform."""

    index: int
    material: Material
    partners: tuple[Clip, ...]
    step: float


def transformed(study: Study, method: Method) -> Iterator[list[Series]]:
    """For each result, the new series of each varied clip, before any sieve."""
    return _results(study, method, _subjects(study))


def published_attempts(study: Study, method: Method) -> tuple[list[Attempt], bool]:
    """The distinct results, and whether there are more than were asked for."""
    subjects, made, seen = _subjects(study), [], set()
    for results in _results(study, method, subjects):
        tables, end = [reading.table for reading in study.readings], 0
        for subject, new in zip(subjects, results, strict=True):
            tables[subject.index], last = _notated(study, method, subject, new)
            end = max(end, last)
        if (identity := tuple(map(fingerprint, tables))) not in seen:
            seen.add(identity)
            made.append(Attempt(tables, method.name, _bar_line_from(study, end)))
    return made[: study.settings[TAKES]], len(made) > study.settings[TAKES]


def _results(study: Study, method: Method, subjects: list[Subject]) -> Iterator[list[Series]]:
    """A transform that draws no luck is run once, and one that does is run for each take."""
    assert method.published
    for number in range(study.settings[TAKES]):
        study.progress(number / study.settings[TAKES])
        rng = np.random.default_rng([study.settings[SEED], number])
        untouched = rng.bit_generator.state
        families = [method.published(subject.material, rng) for subject in subjects]
        if not all(families):
            raise PhasewalkError(
                "Every such rotation gives the source back. Turn other components."
            )
        for member in range(max(map(len, families))):
            yield [family[member % len(family)] for family in families]
        if rng.bit_generator.state == untouched:
            return


def _subjects(study: Study) -> list[Subject]:
    settings, subjects = study.settings, []
    for index in study.varied:
        clip, reading = study.clips[index], study.readings[index]
        if len(reading.heard):
            chosen = (likest(reading, piece).clip for piece in study.partners)
            partners = tuple(_aligned(partner, clip, settings.read(ALIGN)) for partner in chosen)
            step = settings[STEP] or reading.grid.step / BEAT
            own, *others = (series_of(c, settings, step) for c in (clip, *partners))
            subjects.append(Subject(index, Material(settings, own, tuple(others)), partners, step))
    return subjects


def _aligned(partner: Clip, clip: Clip, aspects: tuple[str, ...]) -> Clip:
    """Match the commonest gap, the pitch classes and the octave, as far as asked."""
    theirs, ours, pace, shift = playing(partner), playing(clip), 1.0, 0
    if "tempo" in aspects:
        pace = _commonest_gap(clip) / _commonest_gap(partner)
    if "key" in aspects:
        shift = max(
            range(-5, 7), key=lambda n: np.roll(class_shares(theirs), n) @ class_shares(ours)
        )
    if "register" in aspects:
        shift += 12 * round((ours["pitch"].mean() - theirs["pitch"].mean() - shift) / 12)
    notes = tuple(
        replace(n, pitch=n.pitch + shift, start=n.start * pace, duration=n.duration * pace)
        for n in partner.notes
    )
    return replace(partner, notes=notes, start=partner.start * pace, length=partner.length * pace)


def _commonest_gap(clip: Clip) -> float:
    # In 24ths of a beat, so that played timing still has a commonest value.
    gaps = np.round(event_list(clip)["gap"] * 24).astype(np.int64)
    return float(np.bincount(gaps[gaps > 1], minlength=25).argmax() or 24) / 24


def _notated(study: Study, method: Method, subject: Subject, new: Series) -> tuple[Table, int]:
    clip, reading = study.clips[subject.index], study.readings[subject.index]
    source = study.settings[SIEVE_SOURCE]
    if source == AUTO:
        source = "partners" if method.partner == "harmony" else "all"
    models = {
        "own": [clip],
        "partners": subject.partners or [clip],
        "all": [clip, *subject.partners],
    }
    notes, end = notes_from(new, subject.material, clip, reading, models[source], subject.step)
    if len(notes) == 0:
        raise PhasewalkError("Every note was silenced. Leave velocity out, or use gentler values.")
    # Notes that were waiting past the end must not start to play when the clip grows.
    silent = np.delete(reading.table, playing(clip)["origin"])
    if end > reading.end:
        silent = silent[silent["start"] < reading.end]
    return in_order(joined([notes, silent])), max(end, int(notes["start"].max()) + 1)


def _bar_line_from(study: Study, time: int) -> int | None:
    """Where a take that runs to this tick ends, if that is past its source's end."""
    reading = study.readings[study.varied[0]]
    if time <= reading.end:
        return None
    if time > ticks(MAX_BEATS):
        raise PhasewalkError(f"The result is over {MAX_BEATS:,} beats long. Use gentler values.")
    before, last = reading.grid.bars.lines[-2:].tolist()
    return int(last + max(0, -((last - time) // (last - before))) * (last - before))
