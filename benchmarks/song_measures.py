"""What is measured of a song and of its contrasting section, whoever wrote them.

All is in 4/4, with onsets rounded to sixteenths. A measure that does not apply is NaN.
"""

from typing import NamedTuple

import numpy as np

from tools.trial.loops import ROLES

STEPS, SECTION_BARS = 16, 8
KICKS, SNARES, HATS = (35, 36), (37, 38, 39, 40), (42, 44, 46, 51, 59)
TOMS, CRASHES = (41, 43, 45, 47, 48, 50), (49, 52, 55, 57)
#: The major and minor triads, root first.
TRIADS = np.array([[root, root + third, root + 7] for root in range(12) for third in (4, 3)]) % 12
#: A rhythm is kept if this share of its bars has one of the loop's, and new if no more than this.
KEPT, NEW = 0.75, 0.25


class Part(NamedTuple):
    """Each array has an entry for each note, in order of time."""

    steps: np.ndarray
    pitches: np.ndarray
    lengths: np.ndarray

    def on(self, pads):
        return Part(*(column[np.isin(self.pitches, pads)] for column in self))

    def bars(self, count):
        """Each bar's notes, as pairs of a step and a pitch."""
        found = [set() for _ in range(count)]
        for step, pitch in zip(self.steps.tolist(), self.pitches.tolist(), strict=True):
            if step < count * STEPS:
                found[step // STEPS].add((step % STEPS, pitch))
        return [frozenset(bar) for bar in found]

    def rhythms(self):
        return [frozenset(step for step, _ in bar) for bar in self.bars(SECTION_BARS)]

    def top_line(self):
        is_top = np.diff(self.steps, append=np.inf) > 0
        return Part(*(column[is_top] for column in self))


def parts_of(clips):
    """By role."""
    found = {}
    for role, clip in clips.items():
        rows = sorted(
            (round(4 * n.start), n.pitch, max(round(4 * n.duration), 1)) for n in clip.notes
        )
        found[role] = Part(*np.array(rows, int).reshape(-1, 3).T)
    return found


def mean(values):
    return np.mean(values) if len(values) else np.nan


def triads_in(band):
    """For each half bar: the triad that holds most of the bass and chords. Shape (halves, 3)."""
    sounding = np.zeros((SECTION_BARS * STEPS, 12))
    for role in ("bass", "chords"):
        for step, pitch, length in zip(*band[role], strict=True):
            sounding[step : step + length, pitch % 12] += 1
    halves = sounding.reshape(-1, STEPS // 2, 12).sum(axis=1)
    # Of two triads that hold as much, the one whose root is heard more.
    return TRIADS[(halves[:, TRIADS] @ [1.1, 1, 1]).argmax(axis=1)]


def shared_rhythms(loop, contrast):
    """The share of the contrast's bars that have the rhythm of a bar of the loop."""
    return mean([bar in loop.rhythms() for bar in contrast.rhythms() if bar])


def density_ratio(loop, contrast):
    return len(contrast.steps) / len(loop.steps)


def rise(loop, contrast):
    return mean(contrast.pitches) - mean(loop.pitches)


def tells(loop, contrast):
    """The ten measures that best told 0.2.0's contrasts from real ones, from the strongest."""
    tune, bass = contrast["melody"].top_line(), contrast["bass"].top_line()
    old, new = triads_in(loop), triads_in(contrast)
    under = new[np.minimum(tune.steps // (STEPS // 2), len(new) - 1)]
    rhythms = [bar for bar in tune.rhythms() if bar]
    return {
        "Melody notes that are chord tones, %": mean((tune.pitches % 12 == under.T).any(axis=0)),
        "The melody opens in the loop's rhythm, %": tune.rhythms()[0]
        == loop["melody"].rhythms()[0],
        "Melody bars that repeat an earlier rhythm, %": 1 - len({*rhythms}) / max(len(rhythms), 1),
        "Drum density against the loop, %": density_ratio(loop["drums"], contrast["drums"]) - 1,
        "The loop's root in the same place, %": mean(old[:, 0] == new[:, 0]),
        "Melody intervals that are steps, %": mean(np.isin(np.abs(np.diff(tune.pitches)), (1, 2))),
        "Bass bars with a rhythm of the loop, %": shared_rhythms(loop["bass"], bass),
        "Bass span, semitones": np.ptp(bass.pitches),
        "Change of chord register, semitones": abs(rise(loop["chords"], contrast["chords"])),
        "Bass notes that repeat the pitch before, %": mean(np.diff(bass.pitches) == 0),
    }


def changes(loop, contrast):
    return {
        **_rhythm_changes(loop, contrast),
        **_texture_changes(loop, contrast),
        **_harmony_changes(loop, contrast),
    }


def _rhythm_changes(loop, contrast):
    shared = {role: shared_rhythms(loop[role], contrast[role]) for role in ROLES}
    kick, snare, hats = (
        shared_rhythms(loop["drums"].on(pads), contrast["drums"].on(pads))
        for pads in (KICKS, SNARES, HATS)
    )
    return {
        **{f"Rhythm kept / new: {r}": (share >= KEPT, share <= NEW) for r, share in shared.items()},
        "Bars that keep the kick / snare / hats": (kick, snare, hats),
        "Bass rhythm kept, when the kick is new": shared["bass"] >= KEPT if kick <= NEW else np.nan,
    }


def _steady_pads(drums):
    """Those that play in most bars."""
    pads = [pad for bar in drums.bars(SECTION_BARS) for pad in {pad for _, pad in bar}]
    return {pad for pad in pads if pads.count(pad) > SECTION_BARS / 2}


def _texture_changes(loop, contrast):
    pitched = "bass", "chords", "melody"
    drums, *others = (density_ratio(loop[r], contrast[r]) for r in ("drums", *pitched))
    rises = [rise(loop[role], contrast[role]) for role in pitched]
    old, new = _steady_pads(loop["drums"]), _steady_pads(contrast["drums"])
    return {
        "Drums a quarter busier / a fifth thinner": (drums >= 1.25, drums <= 0.8),
        "A steady drum is added / dropped": (bool(new - old), bool(old - new)),
        "Density changes that much: bass / chords / melody": [not 0.8 < n < 1.25 for n in others],
        "Register moves 3 semitones: bass / chords / melody": [abs(n) >= 3 for n in rises],
        "The melody goes higher": rises[-1] > 0,
    }


def _harmony_changes(loop, contrast):
    old, new = triads_in(loop)[:, 0], triads_in(contrast)[:, 0]
    old_classes, new_classes = (
        np.concatenate([band[role].pitches % 12 for role in ROLES if role != "drums"])
        for band in (loop, contrast)
    )
    foreign = mean(~np.isin(new_classes, old_classes))
    return {
        "Starts on another root": old[0] != new[0],
        "Time on roots that the loop lacks": mean(~np.isin(new, old)),
        "Over 2% of notes are pitch classes that the loop lacks": foreign > 0.02,
        "Ends a fifth above the loop's first root": (new[-1] - old[0]) % 12 == 7,
    }


def fills_before(drums, firsts):
    """For each section that starts at one of these bars, if the drums were playing.

    A fill is two more snare or tom hits in the last half bar than in the three bars before.
    """
    bars = drums.bars(max(firsts))
    late = [sum(2 * step >= STEPS and pad in SNARES + TOMS for step, pad in bar) for bar in bars]
    lasts = [first - 1 for first in firsts if first >= 4 and bars[first - 1]]
    return [late[last] >= np.median(late[last - 3 : last]) + 2 for last in lasts]


def crashes_on(drums, firsts):
    """For each section that starts at one of these bars, if the drums play."""
    bars = drums.bars(max(firsts) + 1)
    return [any((0, pad) in bars[first] for pad in CRASHES) for first in firsts if bars[first]]


def layering(band, count):
    """Of a song's first `count` bars. A repeat has the onsets and pitches of an earlier bar."""
    bars = {role: band[role].bars(count) for role in ROLES}
    trios = zip(bars["drums"], bars["bass"], bars["melody"], strict=True)
    found = {
        "Bars of drums and bass without the lead": mean(
            [bool(drums and bass and not lead) for drums, bass, lead in trios]
        )
    }
    for role in ROLES:
        played = [bar for bar in bars[role] if bar]
        found[f"Bars that repeat exactly: {role}"] = 1 - len({*played}) / max(len(played), 1)
    return found
