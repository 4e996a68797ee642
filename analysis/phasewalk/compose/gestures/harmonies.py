"""Sieves: the same motion through another scale, or on other chords."""

from bisect import bisect
from itertools import groupby

import numpy as np

from phasewalk.compose.gesture import PITCHED, Brief, Gesture, Move
from phasewalk.compose.passage import Goal, Passage
from phasewalk.compose.tones import Tone, Tones, events_of, with_pitches
from phasewalk.compose.voicings import are_muddy, under
from phasewalk.features.steps import ON_BEAT
from phasewalk.music.table import Mask

#: A root under this is a left hand's bass, and a chord's lowest note goes no lower than a guitar's.
LEFT_HAND, LOWEST_CHORD = 52, 43


def _nearest(passage: Passage, pitch: float, classes: Mask, way: float = -1) -> int:
    """Among the allowed pitches. Of two that are as near, the one that lies this way."""
    pitches, is_wanted, aim = passage.palette, classes.tolist(), pitch + 0.1 * way
    fitting = [each for each in pitches if is_wanted[each % 12]] or list(pitches)
    above = bisect(fitting, aim)
    return min(fitting[max(above - 1, 0) : above + 1], key=lambda each: abs(each - aim))


def in_the_scale(brief: Brief) -> Move:
    """The first take moves only what is outside the scale. Later ones go to other degrees."""
    passage, every = brief.passage, np.ones(12, bool)
    used = passage.context.shares + passage.clip.shares > 0
    pitches = np.flatnonzero(passage.allowed)
    by = (brief.take + 1) // 2 * (1 if brief.take % 2 else -1)
    octave = len({*(pitches % 12).tolist()})

    def moved(pitch: int) -> int:
        # E goes to E flat in C minor, since the clip has an F already.
        way = 1 if used[(pitch - 1) % 12] and not used[(pitch + 1) % 12] else -1
        place = int(pitches.searchsorted(_nearest(passage, pitch, every, way))) + by
        if len(pitches) > octave and not 0 <= place < len(pitches):
            place += octave if place < 0 else -octave
        return int(pitches.take(place, mode="clip"))

    new = {pitch: moved(pitch) for pitch in {tone.pitch for tone in brief.tones}}
    way = "up" if by > 0 else "down"
    words = f"{way} the scale by {abs(by)}" if by else "into the scale"
    return [tone._replace(pitch=new[tone.pitch]) for tone in brief.tones], words


def on_the_chords(brief: Brief) -> Move:
    """A bass goes to the roots, a chord to the new chord, and any other note only if it must."""
    passage, goal, made = brief.passage, brief.goal, list[Tone]()
    if goal is None:
        return brief.tones, ""
    # One number for each chord: its root, over a bit for each of its pitch classes.
    chords = (goal.roots * 4096 + goal.tones @ (1 << np.arange(12))).tolist()
    is_sieve = passage.method.partner == "harmony"

    def chord_at(tone: Tone) -> int:
        """A note that is pushed belongs to the chord that it is held into."""
        step, later = int(tone.step), min(int(tone.step) + passage.beat // 2, len(chords) - 1)
        return later if passage.strength[step] < ON_BEAT and tone.end > later + 1 else step

    def old_and_new(tone: Tone) -> tuple[int, int]:
        return passage.chord_of[chord_at(tone)], chords[chord_at(tone)]

    for _, some in groupby(sorted(brief.tones), old_and_new):
        own = list(some)
        step = chord_at(own[0])
        if not (is_sieve or goal.moves[step]):
            made += own
        elif passage.role == "bass":
            made += _on_the_root(passage, own, goal, step)
        else:
            way = 1 if brief.take % 2 else -1
            made += (t for event in events_of(own) for t in _voiced(brief, event, goal, step, way))
    return made, "on the second clip's chords" if is_sieve else "new chords"


def _on_the_root(passage: Passage, own: Tones, goal: Goal, step: int) -> Tones:
    """The figure moves as a whole, and then each note to the chord if it was in its own."""
    old = passage.context.changes.tones[passage.chord_of[step]]
    foot = own[0].pitch
    shifts = [(int(goal.roots[step]) - foot + 6) % 12 - 6 + octave for octave in (0, -12, 12)]
    low, high = passage.palette[0], passage.palette[-1]

    def cost(by: int) -> float:
        too_high = sum(tone.pitch + by > high for tone in own) / len(own)
        return float(9 * (foot + by < low) + too_high + abs(by) / 12)

    by = min(shifts, key=cost)
    if not by and all(goal.scales[step, tone.pitch % 12] for tone in own):
        return own
    made = []
    for tone in own:
        pitch = tone.pitch + by
        pitch += 12 * ((pitch < low) - (pitch > high))
        is_tone = old[tone.pitch % 12] or (tone.pitch - foot) % 12 == 0
        classes = goal.tones[step] if is_tone else goal.scales[step]
        made.append(tone._replace(pitch=_nearest(passage, pitch, classes)))
    return made


def _voiced(brief: Brief, event: Tones, goal: Goal, step: int, way: int) -> Tones:
    passage, tones, chord = brief.passage, goal.tones[step], brief.passage.chord_of[step]
    old, root = passage.context.changes.tones[chord], int(passage.context.changes.roots[chord])
    stays = [t for t in event if t.origin in passage.tune and goal.keeps_tune]
    event = [tone for tone in event if tone not in stays]
    if len(event) > 1 and (goal.moves[step] or not all(tones[t.pitch % 12] for t in event)):
        moved = _transposed(passage, event, goal, step)
        return stays + under(passage, moved, event[-1].pitch + way)
    for tone in event:
        is_long = tone.length >= passage.beat or passage.strength[int(tone.step)] >= ON_BEAT
        must_fit = is_long or passage.is_arpeggio or passage.role != "melody" or brief.size > 0.8
        must_fit &= bool(old[tone.pitch % 12] or is_long or not goal.moves[step])
        classes = tones if must_fit else goal.scales[step]
        is_bass = not passage.is_line and tone.pitch % 12 == root and tone.pitch < LEFT_HAND
        if is_bass and goal.moves[step]:
            classes = np.arange(12) == goal.roots[step]
        stays.append(tone._replace(pitch=_nearest(passage, tone.pitch, classes, way)))
    return stays


def _transposed(passage: Passage, event: Tones, goal: Goal, step: int) -> Tones:
    """Each voice keeps its degree over the root, so a ninth chord stays a ninth chord."""
    changes, tones, chord = passage.context.changes, goal.tones[step], passage.chord_of[step]
    root, pitches = int(changes.roots[chord]), list[int]()
    by, high = (int(goal.roots[step]) - root + 5) % 12 - 5, passage.palette[-1]
    # A low chord has no room to go down.
    by += 12 * (event[0].pitch + by < min(event[0].pitch, LOWEST_CHORD))
    for tone in event:
        pitch = tone.pitch + by - 12 * bool(tone.pitch + by > high)
        is_triad = changes.tones[chord, tone.pitch % 12] and (tone.pitch - root) % 12 < 9
        pitch = _nearest(passage, pitch, tones if is_triad else goal.scales[step])
        # A colour that would lie a semitone over a note of the chord goes to that note.
        pitches.append(pitch - bool(tones[(pitch - 1) % 12] and not tones[pitch % 12]))
    if passage.lock == "rhythm":
        return with_pitches(event, sorted(pitches))
    clear = list[int]()
    for pitch in sorted({*pitches}):
        if not clear or not are_muddy(clear[-1], pitch):
            clear.append(pitch)
    return with_pitches(event[-len(clear) :], clear)


def _has_no_partner(passage: Passage) -> bool:
    return not any(is_pitched for _, is_pitched in passage.donors)


GESTURES = (
    Gesture("scale", in_the_scale, PITCHED, ("sieve",), keeps=("rhythm",), suits=_has_no_partner),
    Gesture("chords", on_the_chords, PITCHED, ("sieve", "reharmonize"), keeps=("rhythm",)),
)
