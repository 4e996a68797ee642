"""From transformed series, through the sieves, to valid notes."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from phasewalk.dynamics.sieves import Sieve, estimate_sieve, fit_to_sieve
from phasewalk.features.events import run_starts
from phasewalk.features.listening import ClipAnalysis, analyse_clip
from phasewalk.music.bars import bars_of
from phasewalk.music.clip import Clip
from phasewalk.music.table import BEAT, NO_ORIGIN, ROW, Floats, Ints, Table, in_order, playing
from phasewalk.parameters import SCALE
from phasewalk.thesis.material import Material
from phasewalk.thesis.parameters import (
    AUTO,
    PITCH_SIEVE,
    REPRESENTATION,
    SIEVE_BARS,
    SIEVE_EXPONENT,
    TIME_SIEVE,
)
from phasewalk.thesis.series import (
    HELD,
    Series,
    attacks,
    event_list,
    events_from_constant,
    events_from_variable,
)

SHORTEST = BEAT // 32
#: In beats: a downbeat that is played this early still opens its bar.
EARLY = 1 / 16


def notes_from(
    new: Series,
    material: Material,
    analysis: ClipAnalysis,
    models: Sequence[Clip],
    step: float,
) -> tuple[Table, int]:
    """The notes, and the tick at which the last gap ends. `models` supply the sieves."""
    clip = analysis.clip
    settings, source = material.settings, playing(clip)
    representation, exponent = settings[REPRESENTATION], settings[SIEVE_EXPONENT]
    series, events = _completed(new, material), [event_list(model) for model in models]
    if "pitch" in new or "interval" in new:
        pitches = series["pitch"].astype(np.float64)
        for chosen, sources in _by_bars(series, material, analysis, models, step):
            pitches[chosen] = _sieved_pitches(pitches[chosen], material, analysis, sources)
        series["pitch"] = pitches
    series["velocity"] = series["velocity"].round()
    first = source["start"][0] / BEAT
    if representation == "constant":
        in_place = len(series["pitch"]) == len(material.own["pitch"])
        first += step * np.argmax(series["velocity"] > 0)
        series = events_from_constant(series, step, attacks(clip, step)[: None if in_place else 0])
    elif representation == "variable":
        series = events_from_variable({n: np.maximum(v, 0) for n, v in series.items()})
    retimed = bool({"gap", "pitch" + HELD, "interval" + HELD} & set(new))
    for name, changed in (
        ("gap", retimed and settings[TIME_SIEVE] == "gaps"),
        ("duration", "duration" in new),
    ):
        if changed and settings[TIME_SIEVE] != "off":
            sieve = estimate_sieve(*(piece[name] for piece in events))
            series[name] = fit_to_sieve(series[name], sieve, exponent=exponent)
    times = first + np.concatenate([[0], np.cumsum(np.maximum(series["gap"], 0))])
    if retimed and settings[TIME_SIEVE] == "bar":
        times = _on_used_places(times, analysis, models, exponent)

    notes = np.zeros(len(times) - 1, dtype=ROW)
    notes["start"] = np.maximum(np.round(times[:-1] * BEAT), analysis.start)
    lengths = np.round(series["duration"] * BEAT)
    notes["end"] = notes["start"] + np.maximum(lengths, SHORTEST if "duration" in new else 1)
    notes["pitch"], notes["velocity"] = (
        series["pitch"].clip(0, 127),
        series["velocity"].clip(1, 127),
    )
    in_step = representation == "events" and len(notes) == len(source)
    notes["origin"] = source["origin"] if in_step else NO_ORIGIN
    return _without_overlaps(notes, analysis), round(times[-1] * BEAT)


def _completed(new: Series, material: Material) -> Series:
    """All the series: those that were not transformed repeat, or stop, to match."""
    own, series = material.own, {**material.own, **new}
    if "interval" in new:
        series["pitch"] = own["pitch"][0] + np.cumsum(new["interval"]) - new["interval"][0]
        if "interval" + HELD in new:
            series["pitch" + HELD] = new["interval" + HELD]
    if material.settings[REPRESENTATION] == "variable":
        return series
    length = max(map(len, new.values()))
    return {name: np.resize(values, length) for name, values in series.items()}


def _by_bars(
    series: Series, material: Material, analysis: ClipAnalysis, models: Sequence[Clip], step: float
) -> Iterator[tuple[Ints, list[Series]]]:
    """Which values each sieve is for, and the notes that it is made of. A short model repeats."""
    settings, count = material.settings, len(series["pitch"])
    whole = [event_list(model) for model in models]
    if not settings[SIEVE_BARS]:
        yield np.arange(count), whole
        return
    lines = analysis.grid.bars.lines / BEAT
    size = settings[SIEVE_BARS] * (lines[1] - lines[0])
    is_sampled = settings[REPRESENTATION] == "constant"
    gaps = np.maximum(material.lengths(series, "pitch"), 0) * (step if is_sampled else 1)
    first = (analysis.start if is_sampled else analysis.heard["start"][0]) / BEAT - lines[0]
    spans = ((first + np.cumsum(gaps) - gaps + EARLY) // size).astype(np.int64)
    theirs = [
        ((playing(m)["start"] / BEAT - bars_of(m).lines[0] / BEAT + EARLY) // size) for m in models
    ]
    firsts = run_starts(spans)
    for start, stop in pairwise([*firsts.tolist(), count]):
        pairs = zip(whole, theirs, strict=True)
        here = [e["pitch"][at == spans[start] % (at.max() + 1)] for e, at in pairs]
        yield np.arange(start, stop), [{"pitch": each} for each in here if len(each)] or whole


def _sieved_pitches(
    pitches: Floats, material: Material, analysis: ClipAnalysis, events: Sequence[Series]
) -> Floats:
    settings, pitches = material.settings, pitches.clip(0, 127)
    kind, scale = settings[PITCH_SIEVE], settings.read(SCALE)
    if kind == "off":
        return pitches.round()
    if scale is not None:
        sieve = estimate_sieve(np.flatnonzero(scale))
    elif kind == "pitches" or (kind == AUTO and analysis.role == "drums"):
        sieve = estimate_sieve(*(piece["pitch"] for piece in events))
    else:
        classes = estimate_sieve(*(piece["pitch"] for piece in events), period=12)
        # Spelt out over MIDI's range, so that no fit lands outside it.
        members = np.flatnonzero(np.isin(np.arange(128) % 12, classes.members))
        shares = classes.frequencies[np.searchsorted(classes.members, members % 12)]
        sieve = Sieve(members.astype(np.float64), shares)
    return fit_to_sieve(pitches, sieve, exponent=settings[SIEVE_EXPONENT])


def _on_used_places(
    times: Floats, analysis: ClipAnalysis, models: Sequence[Clip], exponent: float
) -> Floats:
    """The helical time line of Figure 5-10, with the length of the clip's first bar as its turn."""
    first, second = analysis.grid.bars.lines[:2] / BEAT
    places = [
        part.grid.bars.phase(part.heard["start"]) / BEAT for part in map(analyse_clip, models)
    ]
    sieve = estimate_sieve(*places, period=second - first)
    return np.asarray(first + fit_to_sieve(times - first, sieve, exponent=exponent))


def _without_overlaps(notes: Table, analysis: ClipAnalysis) -> Table:
    """End each note where its pitch is struck again, unless the source had the same two."""
    notes = notes[np.lexsort((notes["end"], notes["start"], notes["pitch"]))]
    changed = analysis.changed(notes)
    again = (notes["pitch"][1:] == notes["pitch"][:-1]) & (changed[1:] | changed[:-1])
    notes["end"][:-1][again] = np.minimum(notes["end"][:-1], notes["start"][1:])[again]
    left = notes["end"] - notes["start"]
    cut = np.append(again, False) & (notes["end"] == np.roll(notes["start"], -1))
    return in_order(notes[~(cut & (left < SHORTEST))])
