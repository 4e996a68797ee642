"""Crosses: a second clip's bars, contour or rhythm, in the clip's key, register and groove."""

import math
from bisect import bisect_right
from functools import lru_cache
from itertools import pairwise
from random import Random
from statistics import fmean

import numpy as np

from phasewalk.features.events import event_onsets
from phasewalk.features.kit import TIMEKEEPING
from phasewalk.features.listening import ClipAnalysis
from phasewalk.features.roles import PITCHED_ROLES, ROLES, Role
from phasewalk.music.pads import Kind
from phasewalk.music.table import TickNote, Ticks
from phasewalk.variation.editing.donors import donor_of, excerpt
from phasewalk.variation.editing.events import cut, end_before, notes_of, retimed, struck, time_of
from phasewalk.variation.editing.fitting import Wish
from phasewalk.variation.editing.hits import HI_HATS, main_pad, pads_played
from phasewalk.variation.editing.lines import rewritten, with_contour
from phasewalk.variation.gesture import Edit, Gesture, Operator
from phasewalk.variation.passage import HALF_BAR, ON_BEAT, Event, Passage, Span
from phasewalk.variation.planning.placements import whole

#: The sparser clip gets more bars: by the ratio of the two densities, up to the second of these,
#: to the power of the first.
ROOM_FOR_SPARSE, MOST_BUSIER = 2 / 3, 6
#: How ragged the runs of borrowed bars are, beside a wave of height 1.
RAGGED = 0.3
#: A borrowed line is known by its intervals, so fitting it to the harmony should seldom move it.
FIRMNESS = 4


def share_of_bars(passage: Passage, share: float, rng: Random) -> list[Span]:
    """In runs, since a phrase says more than its bars apart. The clip's opening is given last."""
    edges = _edges(passage)
    count, amount = len(edges) - 1, passage.target.amount
    # A bar of a busy clip outweighs a bar of a sparse one, so the sparse one gets more room.
    busier = fmean(math.log(_pace(partner) / _pace(passage.clip)) for partner in passage.partners)
    weight = min(max(math.exp(busier), 1 / MOST_BUSIER), MOST_BUSIER) ** ROOM_FOR_SPARSE
    quota = round(count * amount / (amount + (1 - amount) * weight))
    quota = min(max(quota, 1), count if amount == 1 else max(count - 1, 1))
    waves, phase = rng.choice((1, 1, 2, max(count // 4, 1))), rng.random()
    costs = [
        math.cos(2 * math.pi * (waves * n / count + phase)) + rng.gauss(0, RAGGED)
        for n in range(count)
    ]
    spans: list[Span] = []
    for n in sorted(sorted(range(count), key=lambda n: (n == 0, costs[n]))[:quota]):
        joins = spans and spans[-1].end == edges[n] and len(passage.partners) == 1
        start = spans.pop().start if joins else edges[n]
        spans.append(Span(start, edges[n + 1], len(spans)))
    return spans


def borrowed(edit: Edit) -> list[TickNote]:
    """What a second clip plays. From an unlike one, such as drums for a tune, only the rhythm."""
    passage = edit.passage
    turn = edit.take + edit.span.group
    donor = donor_of(passage.partners[turn % len(passage.partners)], passage.clip.role)
    events = excerpt(edit, donor)
    if not events:
        return []
    if not donor.is_alike:
        return _in_rhythm_of(edit, events)
    if not passage.clip.is_pitched:
        return _with_one_hat(passage, notes_of(events))
    shift = donor.key.semitones_to(passage.palette.key)
    height = fmean(note.pitch for note in passage.notes) - fmean(n.pitch for n in notes_of(events))
    # Another degree of the scale gives other takes, and may suit the chords here better.
    shift += edit.rng.choice((0, 0, 0, -5, 5, -3))
    shift += 12 * round((height - shift) / 12)
    if passage.policy.line == "every event":
        return rewritten(edit, [Wish(event, event.pitch + shift, FIRMNESS) for event in events])
    return [
        _placed(passage, e, note._replace(pitch=note.pitch + shift))
        for e in events
        for note in e.notes
    ]


def mixed_contour(edit: Edit) -> list[TickNote]:
    """The clip's rhythm, with its contour mixed with a second clip's."""
    passage = edit.passage
    donors = [donor_of(partner, "melody") for partner in passage.partners if partner.is_pitched]
    theirs = excerpt(edit, edit.rng.choice(donors)) if donors else []
    if not (theirs and edit.line):
        return edit.inside
    positions = [event.position for event in theirs]
    ours = np.array([event.pitch for event in edit.line], np.float64)
    other = np.array([theirs[bisect_right(positions, e.position) - 1].pitch for e in edit.line])
    mix = passage.target.amount
    mixed = (1 - mix) * (ours - ours.mean()) + mix * (other - other.mean())
    # Mixing two contours flattens them, so the mix gets its spread back.
    spread = ((1 - mix) * ours.std() + mix * other.std()) / max(mixed.std(), 0.1)
    return with_contour(edit, (ours.mean() + mixed * spread).tolist())


def borrowed_pitches(edit: Edit) -> list[TickNote]:
    """The clip's rhythm, with a second clip's pitches in their order."""
    passage = edit.passage
    donors = [donor_of(partner, passage.clip.role) for partner in passage.partners]
    donors = [donor for donor in donors if donor.is_alike]
    if (
        not donors
        or not edit.line
        or not (theirs := excerpt(edit, donor := edit.rng.choice(donors)))
    ):
        return edit.inside
    pitches = [theirs[n % len(theirs)].pitch for n in range(len(edit.line))]
    shift = donor.key.semitones_to(passage.palette.key)
    shift += 12 * round((fmean(event.pitch for event in edit.line) - fmean(pitches) - shift) / 12)
    return rewritten(
        edit, [Wish(e, p + shift, FIRMNESS) for e, p in zip(edit.line, pitches, strict=True)]
    )


def borrowed_rhythm(edit: Edit) -> list[TickNote]:
    """A second clip's rhythm, with what the clip has at each moment."""
    donor = donor_of(edit.rng.choice(edit.passage.partners), edit.passage.clip.role)
    rhythm = excerpt(edit, donor)
    return _in_rhythm_of(edit, rhythm) if rhythm else edit.inside


def _lanes_of(*kinds: Kind) -> Operator:
    def operator(edit: Edit) -> list[TickNote]:
        """A second clip's pattern for these drums, on the clip's own pads where it has them."""
        passage = edit.passage
        donor = donor_of(passage.partners[edit.take % len(passage.partners)], "drums")
        theirs = {} if donor.clip.is_pitched else donor.clip.kit.kinds
        new = [n for n in notes_of(excerpt(edit, donor)) if theirs.get(n.pitch) in kinds]
        pads = {
            pad: pad if pad in pads_played(passage, kind) else main_pad(passage, kind)
            for pad, kind in theirs.items()
        }
        kept = [note for note in edit.inside if note.pitch not in pads_played(passage, *kinds)]
        borrowed = [
            n._replace(pitch=n.pitch if (pad := pads[n.pitch]) is None else pad) for n in new
        ]
        return kept + _with_one_hat(passage, borrowed) if new else edit.inside

    return operator


def lane_bars(passage: Passage, share: float, rng: Random) -> list[Span]:
    """One drum is a third of a groove, so it is borrowed for three times as long."""
    count = min(max(round(3 * passage.target.amount * len(passage.bars)), 1), len(passage.bars))
    return [Span(passage.bars[-count].start, passage.end)]


def mixed_rhythm(edit: Edit) -> list[TickNote]:
    """The clip's pitches in their order, on a second clip's onsets as far as those go."""
    passage, events = edit.passage, edit.events
    donor = donor_of(edit.rng.choice(passage.partners), passage.clip.role)
    theirs = {event.position for event in excerpt(edit, donor)}
    ranked = sorted(
        theirs | {event.position for event in events},
        key=lambda n: (n not in theirs, -passage.strength(n), edit.rng.random()),
    )
    return retimed(edit, events, sorted(ranked[: len(events)])) if events else edit.inside


def _with_one_hat(passage: Passage, notes: list[TickNote]) -> list[TickNote]:
    """Only the loudest of the hi-hats on a step, since they would choke each other."""
    pads = passage.clip.kit.pads(*HI_HATS, spare=True)
    hats = sorted((note for note in notes if note.pitch in pads), key=lambda note: note.velocity)
    loudest = {passage.position(note.start): note for note in hats}
    return [note for note in notes if note.pitch not in pads] + list(loudest.values())


def _placed(passage: Passage, event: Event, note: TickNote) -> TickNote:
    """In the register by octaves and, where other parts hold a chord, on that chord."""
    palette, harmony = passage.palette.pitches, passage.harmony(event.position, event.end)
    may_pass = len(event.notes) < 3 and passage.strength(event.position) < HALF_BAR
    classes = harmony.scale if may_pass else harmony.chord
    options = [pitch for pitch in palette if pitch % 12 in classes] or palette

    def cost(pitch: int) -> float:
        distance = abs(pitch - note.pitch)
        return distance / 5 if distance % 12 == 0 else distance

    return note._replace(pitch=min(options, key=cost))


def _in_rhythm_of(edit: Edit, rhythm: list[Event]) -> list[TickNote]:
    """The clip's own events, struck where the given ones are."""
    passage, positions = edit.passage, [event.position for event in rhythm]
    own, notes = [event.position for event in passage.events], list[TickNote]()
    for position, following in pairwise([*positions, edit.span.end]):
        model = passage.events[max(bisect_right(own, position) - 1, 0)]
        end = max(
            model.end - model.onset + time_of(passage, position),
            end_before(passage, position, following),
        )
        notes += cut(struck(passage, model, position, end), time_of(passage, following)).notes
    return notes


def _edges(passage: Passage) -> list[Ticks]:
    """Bar lines. In a short clip, half bars or beats."""
    cuts = [bar.start for bar in passage.bars[1:]]
    for strength in (HALF_BAR, ON_BEAT):
        if len(cuts) < 3:
            cuts = [
                n
                for n, step in passage.steps.items()
                if step.strength >= strength and n > passage.start
            ]
    return [passage.start, *cuts, passage.end]


@lru_cache(maxsize=8)
def _pace(clip: ClipAnalysis) -> float:
    """Events in a tick."""
    return len(event_onsets(clip.heard)) / max(clip.end - clip.start, 1)


#: Whole bars are the plainest cross, so they come first.
EVERY_ROLE: dict[Role, float] = dict.fromkeys(ROLES, 1000)
LAST_RESORT = dict.fromkeys(PITCHED_ROLES, 0)
GESTURES = (
    Gesture("borrowed bars", borrowed, share_of_bars, "chimaera", EVERY_ROLE),
    Gesture(
        "borrowed pitches",
        borrowed_pitches,
        share_of_bars,
        "chimaera",
        {"melody": 1, "bass": 1, "piano": 1},
        ("rhythm",),
    ),
    Gesture(
        "borrowed rhythm",
        borrowed_rhythm,
        share_of_bars,
        "chimaera",
        {"melody": 1, "bass": 1, "chords": 1},
    ),
    Gesture("borrowed hats", _lanes_of(*TIMEKEEPING), lane_bars, "chimaera", {"drums": 1}),
    Gesture("borrowed kick", _lanes_of("kick"), lane_bars, "chimaera", {"drums": 1}),
    Gesture("borrowed snare", _lanes_of("snare"), lane_bars, "chimaera", {"drums": 0.4}),
    Gesture("borrowed contour", mixed_contour, whole, "chimaera", LAST_RESORT, ("rhythm",)),
    Gesture("borrowed rhythm", mixed_rhythm, share_of_bars, "chimaera", LAST_RESORT, ("pitch",)),
)
