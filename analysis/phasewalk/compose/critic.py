"""The critic: a draft's worth to a producer, as a weighted sum of what one would notice."""

import numpy as np

from phasewalk.compose.context import Context
from phasewalk.compose.drafts import LENGTH, PITCH, START, VELOCITY, Draft
from phasewalk.compose.weights import fitted
from phasewalk.features.steps import ON_BEAT, REST
from phasewalk.music.table import Floats, Ints, Mask

Traits = dict[str, float]


def worth(role: str, draft: Draft, context: Context, feel: str) -> float:
    """Beside the band's other drafts: its chance of being kept, less that of being binned."""
    weights = fitted()[role]
    return sum(
        weights.get(name, 0) * value
        for name, value in traits_of(role, draft, context, feel).items()
    )


def traits_of(role: str, draft: Draft, context: Context, feel: str) -> Traits:
    notes, steps = draft.notes, context.steps
    starts, pitches = notes[:, START].astype(np.int64), notes[:, PITCH].astype(np.int64)
    struck = np.zeros(len(steps), bool)
    struck[starts[pitches == 36] if role == "drums" else starts] = True
    traits = {f"from {draft.gesture}": 1.0, **_rhythm(struck, context)}
    traits |= {f"{feel}: {name}": 1.0 for name in draft.idea}
    if role == "drums":
        return traits | _kit(notes, starts, pitches, context)
    ends = (starts + np.ceil(notes[:, LENGTH]).astype(np.int64)).clip(max=len(steps))
    traits |= _harmony(starts, ends, pitches, context)
    tops = pitches[np.append(starts[1:] != starts[:-1], True)]
    return (
        traits
        | _line(tops, np.flatnonzero(struck), context)
        | _register(role, starts, pitches, context)
    )


def _share(some: Mask, of: Mask) -> float:
    return int(np.count_nonzero(some & of)) / (int(np.count_nonzero(of)) or 1)


def _rhythm(struck: Mask, context: Context) -> Traits:
    band, strength = context.band, context.steps.strength
    density = float(np.log1p(np.count_nonzero(struck) / len(band.bars)))
    speed = float(np.log(band.tempo / 110))
    traits = {
        "density": density,
        "density squared": density**2,
        "density by tempo": density * speed,
        "offbeat": _share(strength < ON_BEAT, struck),
        "sixteenths": _share(strength == 0, struck),
    }
    onsets = band.kicks | band.bass.onsets | band.chords.onsets | band.melody.onsets
    traits["sixteenths alone"] = _share((strength == 0) & ~onsets & ~band.drums.onsets, struck)
    traits["offbeats with the band"] = _share(onsets, struck & (strength < ON_BEAT))
    # Under a kick on every beat, a bass belongs between the kicks.
    floor = "floor" if _share(band.kicks, strength >= ON_BEAT) > 0.8 else "kick"
    others = {
        floor: band.kicks,
        "bass": band.bass.onsets,
        "chords": band.chords.onsets,
        "tune": band.melody.onsets,
    }
    for name, other in others.items():
        if other.any():
            traits[f"on the {name}"] = _share(other, struck)
            traits[f"covers the {name}"] = _share(struck, other)
    return traits


def _kit(notes: Floats, starts: Ints, pads: Ints, context: Context) -> Traits:
    bars, steps = len(context.band.bars), context.steps
    is_late = starts >= len(steps) - context.band.usual_bar.steps // 2
    hits = float(np.log1p(len(notes) / bars))
    return {
        "hits": hits,
        "hits by tempo": hits * float(np.log(context.band.tempo / 110)),
        "pads": len(set(pads.tolist())) / 4,
        "ghosts": float(np.mean((notes[:, VELOCITY] < 60) & (pads == 38)) > 0),
        "crash": float(49 in pads),
        "toms": float(np.any(is_late & ((pads == 43) | (pads == 47) | (pads == 50)))),
    }


def _harmony(starts: Ints, ends: Ints, pitches: Ints, context: Context) -> Traits:
    changes, lengths, classes = context.changes, ends - starts, pitches % 12
    chords = changes.at[starts]
    costs = context.costs_of(starts, ends)[np.arange(len(starts)), classes]
    is_tone = changes.tones[chords, classes] | context.voiced[chords, classes]
    is_strong = (context.steps.strength[starts] >= ON_BEAT) | (lengths > 2)
    return {
        "cost": float(costs @ lengths / lengths.sum()),
        "worst": float((costs * lengths.clip(max=4)).max().clip(max=12) / 4),
        "strong tones": _share(is_tone, is_strong),
        "tones": float(is_tone.mean()),
        "roots": float(np.mean(classes == changes.basses[chords])),
        "likely": float(changes.chances[chords, classes].mean()),
        "unheard": float(np.mean(context.shares[classes] < 0.01)),
        "last is a tone": float(is_tone[-1]),
        "last is the tonic": float(classes[-1] == context.key.tonic),
        "length": float(np.log(lengths.mean())),
    }


def _line(line: Ints, onsets: Ints, context: Context) -> Traits:
    moves = np.abs(np.append(line[1:], line[0]) - line)
    bar = context.steps.bar[onsets]
    first, third = line[bar == 0], line[bar == 2]
    count = min(len(first), len(third))
    return {
        "steps": float(np.mean((moves > 0) & (moves < 3))),
        "repeats": float(np.mean(moves == 0)),
        "leaps": float(np.mean((moves > 5) & (moves != 12))),
        "octaves": float(np.mean(moves == 12)),
        "awkward": float(np.any((moves == 6) | (moves == 10) | (moves == 11) | (moves > 12))),
        "span": min(int(line.max() - line.min()), 20) / 12,
        "pitches": float(np.log(len(set(line.tolist())))),
        "seam": min(int(moves[-1]), 12) / 12,
        "comes again": float(np.mean(first[:count] == third[:count])) if count else 0.0,
        "peaks late": float(2 * line.argmax() >= len(line)),
    }


def _register(role: str, starts: Ints, pitches: Ints, context: Context) -> Traits:
    band = context.band
    above = (
        np.minimum(band.chords.lowest, band.melody.lowest) if role == "bass" else band.melody.lowest
    )
    below = np.maximum(band.bass.highest, band.chords.highest)
    return {
        "height": float(pitches.mean() - 60) / 12,
        "lowest": float(pitches.min() - 60) / 12,
        "into the part above": float(np.mean((pitches >= above[starts]) & (above[starts] < REST))),
        "into the part below": float(np.mean(pitches <= below[starts])) * (role != "bass"),
        "voices": len(pitches) / len(set(starts.tolist())) / 4,
    }
