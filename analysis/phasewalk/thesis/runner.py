"""Runs a published form on the clips of a job."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from phasewalk.errors import PhasewalkError, counted
from phasewalk.features.harmony import class_shares
from phasewalk.features.listening import ClipAnalysis, most_alike
from phasewalk.music.clip import MAX_BEATS, Clip
from phasewalk.music.table import BEAT, Table, Ticks, fingerprint, in_order, joined, playing, ticks
from phasewalk.parameters import SEED, TAKES, Settings
from phasewalk.thesis.bands import louder_detail, quieter_detail, turned_arc
from phasewalk.thesis.echo_state import echo
from phasewalk.thesis.flows import cross, flow
from phasewalk.thesis.forms import FORMS, Form
from phasewalk.thesis.material import Material, Transform, series_of, unchanged
from phasewalk.thesis.parameters import ALIGN, AUTO, SIEVE_SOURCE, STEP
from phasewalk.thesis.rotations import rotate
from phasewalk.thesis.series import Series, event_list
from phasewalk.thesis.sieving import notes_from

#: For each of `FORMS`.
TRANSFORMS: dict[str, Transform] = {
    "walk": flow,
    "rotate": rotate,
    "smooth": quieter_detail,
    "sharpen": louder_detail,
    "contour": turned_arc,
    "sieve": unchanged,
    "chimaera": cross,
    "improvise": echo,
}


class Input(NamedTuple):
    """One varied clip, ready to transform."""

    clip: ClipAnalysis
    material: Material
    partners: tuple[Clip, ...]
    #: Beats between samples at a constant rate.
    step: float


@dataclass(frozen=True)
class Output:
    #: Every note of each varied clip that plays something.
    tables: dict[ClipAnalysis, Table]
    #: Where it ends, if it has run past the end of the clips.
    end: Ticks | None


def inputs_of(
    clips: Sequence[ClipAnalysis], partners: Sequence[Sequence[ClipAnalysis]], settings: Settings
) -> list[Input]:
    """Each clip is crossed with the most alike clip of each partner."""
    inputs = []
    for clip in (clip for clip in clips if len(clip.heard)):
        chosen = (most_alike(clip, piece).clip for piece in partners)
        aligned = tuple(_aligned(partner, clip.clip, settings.read(ALIGN)) for partner in chosen)
        step = settings[STEP] or clip.grid.step / BEAT
        own, *others = (series_of(each, settings, step) for each in (clip.clip, *aligned))
        inputs.append(Input(clip, Material(settings, own, tuple(others)), aligned, step))
    return inputs


def transformed(
    method: str, inputs: list[Input], progress: Callable[[float], None] = lambda _: None
) -> Iterator[list[Series]]:
    """For each result, the new series of each input, before any sieve."""
    settings = inputs[0].material.settings
    for number in range(settings[TAKES] if FORMS[method].is_random(settings) else 1):
        progress(number / settings[TAKES])
        rng = np.random.default_rng([settings[SEED], number])
        families = [TRANSFORMS[method](each.material, rng) for each in inputs]
        if not all(families):
            raise PhasewalkError(
                "Every such rotation gives the source back. Turn other components."
            )
        for member in range(max(map(len, families))):
            yield [family[member % len(family)] for family in families]


def run(
    method: str, inputs: list[Input], progress: Callable[[float], None]
) -> tuple[list[Output], list[str]]:
    """The distinct results, as many as were asked for at most, and remarks for the user."""
    form = FORMS[method]
    distinct: dict[tuple[bytes, ...], Output] = {}
    for results in transformed(method, inputs, progress):
        notated = [_notated(form, each, new) for each, new in zip(inputs, results, strict=True)]
        tables = {each.clip: notes for each, (notes, _) in zip(inputs, notated, strict=True)}
        end = _bar_line_from(inputs[0].clip, max(end for _, end in notated))
        distinct.setdefault(tuple(map(fingerprint, tables.values())), Output(tables, end))
    wanted, remarks = inputs[0].material.settings[TAKES], []
    if len(distinct) > wanted:
        remarks.append("The family has more members. Ask for more takes.")
    if len(distinct) < wanted:
        remarks.append(f"These settings give {counted(len(distinct), 'different result')}.")
    if tuple(fingerprint(each.clip.table) for each in inputs) in list(distinct)[:wanted]:
        remarks.append("Once sieved, a result is the same as the source. Try a higher amount.")
    return list(distinct.values())[:wanted], remarks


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


def _notated(form: Form, given: Input, new: Series) -> tuple[Table, Ticks]:
    analysis, source = given.clip, given.material.settings[SIEVE_SOURCE]
    models = {
        "own": [analysis.clip],
        "partners": given.partners or [analysis.clip],
        "all": [analysis.clip, *given.partners],
    }[form.sieves_from if source == AUTO else source]
    notes, end = notes_from(new, given.material, analysis, models, given.step)
    if len(notes) == 0:
        raise PhasewalkError("Every note was silenced. Leave velocity out, or use gentler values.")
    # Notes that were waiting past the end must not start to play when the clip grows.
    silent = np.delete(analysis.table, playing(analysis.clip)["origin"])
    if end > analysis.end:
        silent = silent[silent["start"] < analysis.end]
    return in_order(joined([notes, silent])), max(end, int(notes["start"].max()) + 1)


def _bar_line_from(clip: ClipAnalysis, time: Ticks) -> Ticks | None:
    """Where a take that runs to this tick ends, if that is past its source's end."""
    if time <= clip.end:
        return None
    if time > ticks(MAX_BEATS):
        raise PhasewalkError(f"The result is over {MAX_BEATS:,} beats long. Use gentler values.")
    before, last = clip.grid.bars.lines[-2:].tolist()
    return int(last + max(0, -((last - time) // (last - before))) * (last - before))
