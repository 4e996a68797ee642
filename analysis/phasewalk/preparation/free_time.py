"""Music that was played with no click is varied on its own pulse."""

from collections.abc import Sequence

import numpy as np
from msgspec import structs

from phasewalk.features.events import event_onsets
from phasewalk.features.pulse import Pulse, comes_round_with_the_beat, find_pulse, ignores_the_beat
from phasewalk.music.bars import bars_of
from phasewalk.music.clip import Clip, Span
from phasewalk.music.table import BEAT, Table, in_order, joined, spans_in_ticks, ticks
from phasewalk.preparation.stem import Layout, Stem, is_own, models_of, with_table

NO_PULSE = "on no grid at this tempo, so new notes may miss the pulse. Line it up with the click"


def on_the_played_pulse(stems: Sequence[Stem], *, repeats: bool) -> list[Stem]:
    """A take that `repeats` the music stays on the grid, since only whole bars can follow on."""
    first = stems[0].clip
    # One part that keeps to the grid shows that there was a click.
    fullest = sorted((s for s in stems if len(s.heard)), key=lambda s: -len(s.heard))[:2]
    if not fullest or not all(ignores_the_beat(event_onsets(stem.heard)) for stem in fullest):
        return list(stems)
    attacks, bars = event_onsets(in_order(joined([stem.heard for stem in stems]))), bars_of(first)
    pulse = find_pulse(attacks, int(bars.lines[bars.index(attacks[:1])[0]]))
    if not pulse and comes_round_with_the_beat(attacks):
        return list(stems)
    is_one_timeline = len({(stem.clip.start, stem.clip.length) for stem in stems}) == 1
    # A file's pedal and bends would stay where they were played.
    is_movable = not (repeats and any(stem.clip.pedal or stem.clip.bends for stem in stems))
    if not (pulse and is_one_timeline and is_movable):
        return [stem.noting(NO_PULSE, is_remark=True) for stem in stems]
    text = f"played with no click, at about {pulse.pace * first.tempo:.0f} BPM. "
    text += "It is put on the grid, so set that tempo" if repeats else "New notes follow its pulse"
    length = _whole_bars(first, int(pulse.meant[-1]))
    return [_on_grid(stem, pulse, length, repeats).noting(text, is_remark=True) for stem in stems]


def _whole_bars(clip: Clip, last_attack: int) -> float:
    bars = bars_of(structs.replace(clip, length=(last_attack + 1) / BEAT - clip.start))
    return float(bars.lines[-1]) / BEAT - clip.start


def _on_grid(stem: Stem, pulse: Pulse, length: float, repeats: bool) -> Stem:
    source, clean, end = stem.table, stem.table.copy(), ticks(stem.clip.end)
    clean["start"], clean["end"] = pulse.to_grid(source["start"]), pulse.to_grid(source["end"])
    clean["end"] = np.maximum(clean["end"], clean["start"] + 1)

    def undo(take: Table, _: Layout) -> Table:
        if repeats:
            return take
        played, was, now = take.copy(), models_of(take, source), models_of(take, clean)
        for edge in ("start", "end"):
            is_same = is_own(take) & (take[edge] == now[edge])
            played[edge] = np.where(is_same, was[edge], pulse.from_grid(take[edge]).clip(0, end))
        return played[played["end"] > played["start"]]

    def moved(spans: tuple[Span, ...]) -> tuple[Span, ...]:
        return tuple((a, b) for a, b in (pulse.to_grid(spans_in_ticks(spans)) / BEAT).tolist())

    clip = with_table(stem.clip, clean)
    clip = structs.replace(clip, length=length, pedal=moved(clip.pedal), bends=moved(clip.bends))
    return stem.cleaned(clip, undo)
