"""A new rhythm for a span: the grid lines that its events fall on."""

import numpy as np

from phasewalk.music.table import Floats, Ints
from phasewalk.prediction.readout import drawn
from phasewalk.variation.drums import kit_of
from phasewalk.variation.improvising.lore import (
    LONGEST_GAP,
    events_of,
    gap_network,
    place_count,
    places_of,
)
from phasewalk.variation.improvising.spans import Span
from phasewalk.variation.passage import Passage
from phasewalk.variation.style import rhythm_cells

DRAFTS = 8
#: Multiplies the network's scores. More would play the clip back.
TRUST = 1.0
#: With a style, the powers to which the clip's odds and the style's counts are heard.
CLIP_POWER, STYLE_POWER = 0.3, 0.8
#: By what share a new rhythm may have more or fewer events than the old.
DENSITY_SLACK = 0.25
#: A gap's odds at a place in the bar: these for its use elsewhere, and these though never used.
ELSEWHERE, UNHEARD = 0.4, 0.002


def sampled_rhythm(passage: Passage, span: Span, rng: np.random.Generator) -> Ints:
    """Gap after gap, as the clip or the style has them: a draft about as dense as before."""
    events, network = passage.derive(events_of), passage.derive(gap_network)
    own, step = events.lines[span.first : span.stop], passage.grid.step
    # The last slot is the event after the span, on which every draft ends.
    slots = np.append(
        np.arange(own[0], span.end, step), own[-1] + events.gaps[span.stop - 1] * step
    )
    places, last = places_of(passage, slots), len(slots) - 1
    usable = np.isin(places, events.places) | bool(passage.style)
    usable[last] = True
    anchors = np.append(np.flatnonzero(np.isin(slots[:-1], _anchors(passage))), [last, last])
    counts = passage.derive(_gap_counts)
    states, at = np.tile(network.states[span.first], (DRAFTS, 1)), np.zeros(DRAFTS, np.int64)
    struck, rows = np.zeros((DRAFTS, len(slots)), dtype=bool), np.arange(DRAFTS)[:, None]
    while (at < last).any():
        struck[rows[:, 0], at] = True
        states, ahead = network.hear(states, places[at]), slots - slots[at, None]
        gaps = (ahead // step).clip(0, LONGEST_GAP)
        odds = np.exp(TRUST * network.readout(states).clip(-3, 3))[rows, gaps]
        odds = odds * counts[places[at, None], gaps]
        if passage.style:
            odds = odds**CLIP_POWER * _in_style(passage, slots[at], ahead)
        reach = anchors[np.searchsorted(anchors[:-1], at, side="right")]
        indexes = np.arange(len(slots))
        odds *= usable & (indexes > at[:, None]) & (indexes <= reach[:, None])
        at = np.where(at < last, np.maximum(drawn(odds, rng), at + 1), last)
    drafts = [slots[:-1][row[:-1]] for row in struck]
    slack = 0 if passage.locked("pitch") else DENSITY_SLACK * len(own)
    fitting = [d for d in drafts if abs(len(d) - len(own)) <= slack and not np.array_equal(d, own)]
    return fitting[0] if fitting else own


def nudged_rhythm(passage: Passage, span: Span, rng: np.random.Generator) -> Ints:
    """For a clip whose own gaps give nothing new: push an event, add one or drop one."""
    own, step = passage.derive(events_of).lines[span.first : span.stop], passage.grid.step
    beat = int(passage.bars.pulses.min())
    strides = [s for s in (beat, beat // 2) if s % step == 0] if len(own) < 8 else []
    pushes = [sign * stride for stride in strides or [step] for sign in (-1, -1, 1)]
    fixed, lines = set(_anchors(passage).tolist()), set(own.tolist())
    choices = [lines - {line} for line in sorted(lines - fixed)[1:] if len(own) >= 6]
    choices *= not passage.locked("pitch")
    for line in sorted(lines):
        for new in (line + push for push in pushes):
            if own[0] < new < span.end and new not in lines:
                may_move = line not in fixed and (line != min(lines) or len(own) == 1)
                choices += [lines - {line} | {new}] * may_move
                choices += [lines | {new}] * (len(own) != 2 and not passage.locked("pitch"))
    return np.array(sorted(choices[rng.integers(len(choices))])) if choices else own


def _anchors(passage: Passage) -> Ints:
    """The lines of a groove's backbone, which every rhythm keeps."""
    if passage.role != "drums":
        return np.zeros(0, np.int64)
    return np.asarray(passage.lines[passage.event][passage.derive(kit_of).backbone])


def _gap_counts(passage: Passage) -> Floats:
    """How often each gap follows each place in the bar, with a little for its use elsewhere."""
    events, counts = passage.derive(events_of), np.zeros((place_count(passage), LONGEST_GAP + 1))
    np.add.at(counts, (events.places, events.gaps.clip(max=LONGEST_GAP)), 1)
    counts /= counts.sum(axis=1, keepdims=True).clip(min=1)
    return np.asarray(counts + ELSEWHERE * counts.sum(axis=0) / counts.sum() + UNHEARD)


def _in_style(passage: Passage, lines: Ints, gaps: Ints) -> Floats:
    assert passage.style
    counts = passage.style.rhythms[int(passage.role == "drums")]
    cells = rhythm_cells(passage.grid.bars.beat_phase(lines)[:, None], gaps)
    return np.asarray(
        (counts[cells] + 0.01) ** STYLE_POWER * (gaps <= 4 * passage.bars.pulses.max()) + 1e-3
    )
