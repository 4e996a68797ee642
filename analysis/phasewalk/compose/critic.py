"""The critic: a draft's worth to a producer, as a weighted sum of what one would notice.

Every trait is measured on all the drafts at once, and has an entry for each.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from phasewalk.compose.context import AVOID, USUAL_VELOCITY, Context
from phasewalk.compose.drafts import LENGTH, PITCH, START, VELOCITY, Draft
from phasewalk.compose.weights import fitted
from phasewalk.features.steps import ON_BEAT, REST, WEAK
from phasewalk.music.table import Floats, Ints, Mask

Traits = dict[str, Floats]
#: Each feel has its own weight for these as well.
BY_FEEL = ("density", "offbeat", "length", "roots", "classes", "hits", "on the accents")


class Notes(NamedTuple):
    """Those of all the drafts, in order. Each array has an entry for each note."""

    drafts: Ints
    starts: Ints
    ends: Ints
    pitches: Ints
    velocities: Floats

    def where(self, is_kept: Mask) -> "Notes":
        columns: list[Any] = [column[is_kept] for column in self]
        return Notes(*columns)

    def mean(
        self, values: Floats | Ints | Mask, weights: Floats | Ints | Mask | None = None
    ) -> Floats:
        totals = np.bincount(self.drafts, values if weights is None else values * weights)
        return np.asarray(totals / np.maximum(np.bincount(self.drafts, weights), 1))

    @property
    def firsts(self) -> Ints:
        return np.asarray(self.drafts.searchsorted(np.arange(self.drafts[-1] + 1)))

    def most(self, values: Floats | Ints | Mask) -> Floats:
        return np.asarray(np.maximum.reduceat(1.0 * values, self.firsts))

    def count_of(self, kinds: Ints) -> Floats:
        """How many different values each draft has, of some from 0 to 127."""
        return np.bincount(np.unique(128 * self.drafts + kinds) // 128).astype(np.float64)


def worths(role: str, drafts: Sequence[Draft], context: Context, feel: str) -> Floats:
    """Beside the other drafts: each one's chance of being kept, less that of being binned."""
    weights, traits = fitted()[role], traits_of(role, drafts, context, feel)
    measured = np.array([weights.get(name, 0) for name in traits]) @ np.array([*traits.values()])
    named = [sum(weights.get(name, 0) for name in labels_of(draft, feel)) for draft in drafts]
    return np.asarray(measured + named)


def worth_of(model: str, traits: Mapping[str, float]) -> float:
    """The same for a take, from the traits in `edits.py`."""
    weights = fitted().get(model, {})
    return sum(weights.get(name, 0) * value for name, value in traits.items())


def labels_of(draft: Draft, feel: str) -> list[str]:
    return [f"from: {draft.gesture}", *(f"{feel}: {name}" for name in (draft.gesture, *draft.idea))]


def traits_of(role: str, drafts: Sequence[Draft], context: Context, feel: str) -> Traits:
    rows, count = np.concatenate([draft.notes for draft in drafts]), len(context.steps)
    starts = rows[:, START].astype(np.int64)
    notes = Notes(
        np.repeat(np.arange(len(drafts)), [len(draft.notes) for draft in drafts]),
        starts,
        np.minimum(starts + np.ceil(rows[:, LENGTH]).astype(np.int64), count),
        rows[:, PITCH].astype(np.int64),
        rows[:, VELOCITY],
    )
    beat, struck = (
        notes.where(notes.pitches == 36) if role == "drums" else notes,
        np.zeros((len(drafts), count)),
    )
    struck[beat.drafts, beat.starts] = 1
    traits = _rhythm(struck, context)
    if role == "drums":
        traits |= _kit(notes, context)
    else:
        is_top = np.append((starts[1:] != starts[:-1]) | (np.diff(notes.drafts) > 0), True)
        traits |= _harmony(notes, context) | _line(notes.where(is_top), context)
        traits |= _register(role, notes, context) | {"voices": 1 / notes.mean(is_top) / 4}
    band = context.band
    energies = {
        "tempo": np.log(band.tempo / 110),
        "loudness": band.loudness / USUAL_VELOCITY - 1,
        "the band's": np.log((band.per_bar(band.struck) + 1) / 11),
        "the chords'": np.log((band.per_bar(band.chords.onsets) + 1) / 5) * bool(band.chords),
        "the bass's": np.log((band.per_bar(band.bass.onsets) + 1) / 6) * bool(band.bass),
        "the tune's": np.log((band.per_bar(band.melody.onsets) + 1) / 6) * bool(band.melody),
    }
    busy = traits["hits" if role == "drums" else "density"]
    traits |= {f"density by {name}": busy * energy for name, energy in energies.items()}
    syncopation = band.accents @ (context.steps.strength < ON_BEAT) / (band.accents.sum() + 1)
    traits["offbeat by the band's"] = traits["offbeat"] * (syncopation - 0.35)
    traits |= {
        f"{k} on one chord": traits[k] * context.is_static
        for k in ("pitches", "offbeat")
        if k in traits
    }
    return traits | {f"{feel}: {name}": traits[name] for name in BY_FEEL if name in traits}


def _rhythm(struck: Floats, context: Context) -> Traits:
    """`struck` has the shape (drafts, steps)."""
    band, strength, counts = context.band, context.steps.strength, np.maximum(struck.sum(axis=1), 1)
    density, is_offbeat = np.log1p(counts * 16 / len(strength)), strength < ON_BEAT
    on = {
        "offbeat": is_offbeat,
        "sixteenths": strength == WEAK,
        "sixteenths alone": (strength == WEAK) & ~band.struck,
        "offbeats alone": is_offbeat & (band.accents == 0),
        "beats alone": ~is_offbeat & (band.accents == 0),
        "on the accents": band.accents,
    }
    # Under a kick on every beat, a bass belongs between the kicks.
    others: dict[str, Mask | Floats] = {
        "floor" if band.has_floor else "kick": band.kicks,
        "bass": band.bass.onsets,
        "chords": band.chords.onsets,
        "tune": band.melody.onsets,
        "syncopations": band.accents**2 * is_offbeat * (band.accents > 0.7),
    }
    on |= {f"on the {name}": other > 0 for name, other in others.items()}
    traits = dict(zip(on, np.array([*on.values()]) @ struck.T / counts, strict=True))
    traits |= {f"covers the {k}": struck @ v / max(v.sum(), 1) for k, v in others.items()}
    for bars in (1, 2):
        later = np.roll(struck, bars * band.usual_bar.steps, axis=1)
        traits[f"repeats after {bars}"] = (struck * later).sum(axis=1) / counts
    return traits | {"density": density, "density squared": (density - 1.7) ** 2}


def _kit(notes: Notes, context: Context) -> Traits:
    steps, pads = context.steps, notes.pitches
    is_late = notes.starts >= len(steps) - context.band.usual_bar.steps // 2
    is_snare = (pads >= 37) & (pads <= 39)
    return {
        "hits": np.log1p(np.bincount(notes.drafts) * 16 / len(steps)) - 3,
        "pads": notes.count_of(pads) / 4,
        "ghosts": notes.mean(notes.velocities < 60, is_snare),
        "backbeat with the band": notes.mean(context.band.accents[notes.starts], is_snare),
        "sixteenth hats": notes.mean(steps.strength[notes.starts] == WEAK, pads > 39),
        "crash": notes.most(pads == 49),
        "toms": notes.most(is_late & ((pads == 43) | (pads == 47) | (pads == 50))),
    }


def _harmony(notes: Notes, context: Context) -> Traits:
    changes, lengths, classes = context.changes, notes.ends - notes.starts, notes.pitches % 12
    chords = changes.at[notes.starts]
    costs = (context.costs[notes.ends, classes] - context.costs[notes.starts, classes]) / lengths
    is_tone = changes.tones[chords, classes] | context.voiced[chords, classes]
    is_strong = (context.steps.strength[notes.starts] >= ON_BEAT) | (lengths > 2)
    is_root = classes == changes.basses[chords]
    lasts = np.append(notes.firsts[1:], len(classes)) - 1
    return {
        "cost": notes.mean(costs, lengths),
        "worst": np.minimum(notes.most(costs * np.minimum(lengths, 4)), 12) / 4,
        "strong avoid notes": notes.mean(costs >= AVOID, is_strong),
        "strong tones": notes.mean(is_tone, is_strong),
        "tones": notes.mean(is_tone),
        "roots": notes.mean(is_root, lengths),
        "strong roots": notes.mean(is_root, is_strong),
        "few other notes": np.maximum(notes.mean(is_root) - 0.85, 0),
        "likely": notes.mean(changes.chances[chords, classes]),
        "unheard": notes.mean(context.sounding.sum(axis=0)[classes] == 0),
        "classes": np.log(notes.count_of(classes)) - 1.7,
        "last is a tone": 1.0 * is_tone[lasts],
        "last is the tonic": 1.0 * (classes[lasts] == context.key.tonic),
        "length": np.log(notes.mean(lengths)) - 1,
    }


def _line(line: Notes, context: Context) -> Traits:
    """Of each draft's top notes."""
    pitches, firsts, steps = line.pitches, line.firsts, context.steps
    lasts = np.append(firsts[1:], len(pitches)) - 1
    following = np.arange(1, len(pitches) + 1)
    following[lasts] = firsts
    moves, span = np.abs(pitches[following] - pitches), line.most(pitches) + line.most(-pitches)
    roll = np.zeros((len(firsts), len(steps)), np.int64)
    roll[line.drafts, line.starts] = pitches
    later = roll[line.drafts, (line.starts + 2 * context.band.usual_bar.steps) % len(steps)]
    is_tone = context.changes.tones[context.changes.at[line.starts], pitches % 12]
    return {
        "steps": line.mean((moves > 0) & (moves < 3)),
        "repeats": line.mean(moves == 0),
        "leaps": line.mean((moves > 5) & (moves != 12)),
        "octaves": line.mean(moves == 12),
        "awkward": line.most((moves == 6) | (moves == 10) | (moves == 11) | (moves > 12)),
        "left by a leap": line.mean(~is_tone & (moves > 3)),
        "span": np.minimum(span, 20) / 12,
        "wide span": np.maximum(span - 12, 0) / 12,
        "narrow span": np.maximum(7 - span, 0) / 12,
        "pitches": np.log(line.count_of(pitches)),
        "seam": np.minimum(moves[lasts], 12) / 12,
        "comes again": line.mean(later == pitches),
        "rests": 1 - np.bincount(line.drafts, line.ends - line.starts) / len(steps),
        "kinds of length": line.count_of(np.minimum(line.ends - line.starts, 8)) / 4,
    }


def _register(role: str, notes: Notes, context: Context) -> Traits:
    band, starts, pitches = context.band, notes.starts, notes.pitches
    above = (
        np.minimum(band.chords.lowest, band.melody.lowest) if role == "bass" else band.melody.lowest
    )
    below, lowest = np.maximum(band.bass.highest, band.chords.highest), -notes.most(-pitches)
    rests = np.append(0, np.cumsum(~(band.bass.sounds | band.chords.sounds)))
    is_over = (pitches > band.melody.highest[starts]) & (above[starts] < REST)
    return {
        "height": (notes.mean(pitches) - 60) / 12,
        "in the band's rests": notes.mean(rests[notes.ends] - rests[starts])
        / notes.mean(notes.ends - starts),
        "clusters": notes.mean(np.append((np.diff(starts) == 0) & (np.diff(pitches) < 3), False)),
        "lowest": (lowest - 60) / 12,
        "mud": notes.mean(pitches < (30 if role == "bass" else 53)),
        "shrill": np.maximum(notes.most(pitches) - {"bass": 50, "chords": 72}.get(role, 83), 0)
        / 12,
        "into the part above": notes.mean((pitches >= above[starts]) & ~is_over),
        "over the tune": notes.mean(is_over),
        "into the part below": notes.mean(pitches <= below[starts] + 2) * (role != "bass"),
    }
