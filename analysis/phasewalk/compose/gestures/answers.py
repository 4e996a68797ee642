"""The ways in which an answer takes up a call. `closes.py` ends it."""

from functools import partial
from itertools import groupby, pairwise

import numpy as np

from phasewalk.compose.gesture import PITCHED, Brief, Gesture, Move
from phasewalk.compose.gestures.closes import FIGURE, closing_step, heights_of, is_bare, on_heights
from phasewalk.compose.gestures.improvising import new_line
from phasewalk.compose.hits import pads_of
from phasewalk.compose.passage import Goal, Passage
from phasewalk.compose.tones import (
    Span,
    Tone,
    Tones,
    cut_at,
    events_of,
    flattened,
    replaced,
    with_pitches,
)
from phasewalk.compose.voicings import under
from phasewalk.dynamics.rotation import tilt
from phasewalk.features.steps import ON_BEAT

#: In degrees. A motif that moves by more than a fourth leaves the player's register.
MOVES = (-1, 1, -2, 2, -3, 3)
#: In semitones: how far a motif may go past the call's range. An answer settles, so less above it.
BELOW, ABOVE = 5, 2


def _placed(brief: Brief, tones: Tones, *, is_inverted: bool = False) -> tuple[Tones, str]:
    """On other degrees. Of two places, it takes the one that ends nearer the tonic."""
    passage, own = brief.passage, heights_of(brief.passage, tones)
    # A half turn of its lag space mirrors a line about its mean.
    shape = np.rint(tilt(own, np.pi, lag=1, towards=np.ones(1))) if is_inverted else own
    lowest = min(tone.pitch for tone in passage.line or tones)
    low, high = passage.degrees([lowest - BELOW, passage.top + ABOVE])
    tonics = passage.degrees(p for p in passage.scale if p % 12 == passage.context.key.tonic)

    def excess(by: int) -> float:
        return float(max(low - shape.min() - by, 0) + max(shape.max() + by - high, 0))

    moves = sorted((0, *MOVES) if is_inverted else MOVES, key=excess)
    moves = [by for by in moves if excess(by) <= excess(moves[1])]
    by = min(
        brief.rng.sample(moves, 2),
        key=lambda by: np.abs(np.abs(shape[-2:].mean() + by - tonics) - 1).min(initial=9),
    )
    way = "up" if by > 0 else "down"
    words = "inverted" if is_inverted else f"sequenced {way}"
    return on_heights(passage, tones, shape + by), words


def _halves(passage: Passage) -> tuple[Tones, Tones, int] | None:
    """The call's two motifs, and the steps from the first to the second."""
    first, last, bar = passage.notes[0].step, passage.notes[-1].step, passage.bars[0].size
    length = last - first + passage.beat
    # Motifs lie whole bars apart, or in a short call whole beats.
    beats = 2 if length > 3 * passage.beat else 1
    unit = bar if length > 1.4 * bar else beats * passage.beat
    apart = max(round(length / 2 / unit), 1) * unit
    # A pickup goes with the motif that it leads to, and so does a note that is pushed.
    cut = apart + (first if first >= bar / 2 else first // unit * unit)
    cut = min([cut, *(t.step for t in passage.notes if cut - 2 <= t.step < cut < t.end - 1)])
    head = [tone for tone in passage.notes if tone.step < cut]
    rest = passage.notes[len(head) :]
    is_even = min(len(events_of(head)), len(events_of(rest))) >= max(len(passage.events) / 4, 2)
    return (head, rest, apart) if is_even else None


def _later(tones: Tones, by: int) -> Tones:
    return [tone._replace(step=tone.step + by) for tone in tones if tone.step + by >= 0]


def _joined(first: Tones, second: Tones) -> Tones:
    return [tone for tone in cut_at(first, second[0].step) if tone.step < second[0].step] + second


def moved(brief: Brief, *, is_inverted: bool) -> Move:
    return _placed(brief, brief.tones, is_inverted=is_inverted)


def restated(brief: Brief) -> Move:
    """A period: the same opening, and the second motif elsewhere."""
    head, rest, _ = _halves(brief.passage) or ([], brief.tones, 0)
    rest, words = _placed(brief, rest, is_inverted=brief.rng.random() < brief.size / 2)
    return head + rest, f"same opening, then {words}"


def taken_up(brief: Brief) -> Move:
    """The call's last motif opens the answer, and its first follows."""
    head, rest, apart = _halves(brief.passage) or (brief.tones, [], 0)
    head, _ = _placed(brief, head)
    return _joined(_later(rest, -apart), _later(head, apart)), "motifs swapped"


def displaced(brief: Brief) -> Move:
    """The first motif comes a beat late."""
    tones, words = _placed(brief, brief.tones)
    halves = _halves(brief.passage)
    cut = len(halves[0]) if halves else 0
    return _joined(_later(tones[:cut], brief.passage.beat), tones[cut:]), f"{words}, enters late"


def improvised(brief: Brief) -> Move:
    """The last third of the way to the close, up to a bar, in the style learned so far."""
    passage, stop = brief.passage, closing_step(brief.passage)
    size = min((stop - int(passage.notes[0].step)) // 3, passage.bars[0].size)
    beats = max(size // passage.beat, 1)
    return new_line(brief, Span(stop - beats * passage.beat, stop)), "new ending"


def _transposed(passage: Passage, tones: Tones, goal: Goal, centre: int) -> Tones:
    """One chord's notes go with its root. They move by about `centre` semitones."""
    step, low = int(tones[0].step), min(tone.pitch for tone in tones)
    root = passage.context.changes.roots[passage.chord_of[step]]
    root = tones[0].pitch if passage.role == "bass" else int(root)
    by = (int(goal.roots[step]) - root - centre + 6) % 12 - 6 + centre
    by += 12 * (low + by < passage.scale[0]) - 12 * (low + by > passage.scale[-1])

    def nearest(pitch: int) -> int:
        """A third or a fifth stays one."""
        classes = (goal.tones if (pitch - root) % 12 in (3, 4, 7) else goal.scales)[step]
        near = (pitch + by + side for side in (0, -1, 1, -2, 2))
        new = next(each for each in near if classes[each % 12])
        # In a chord, a colour that would lie a semitone over one of its notes goes to that note.
        return new - bool(passage.role == "chords" and goal.tones[step, (new - 1) % 12])

    return with_pitches(tones, [nearest(tone.pitch) for tone in tones])


def _led_on(passage: Passage, old: Tones, new: Tones) -> Tones:
    """A bass note that led by step to the next chord does so still."""
    pairs, made = zip(pairwise(old), pairwise(new), strict=True), list(new)
    if passage.doubles:
        return made
    for n, ((was, then), (now, goal)) in enumerate(pairs):
        is_turn = passage.chord_of[int(was.step)] != passage.chord_of[int(then.step)]
        is_light = was.length <= passage.beat and passage.strength[int(was.step)] <= ON_BEAT
        if is_turn and is_light and n and 0 < abs(was.pitch - then.pitch) <= 2 and now != was:
            sides = passage.pitches(passage.degrees([goal.pitch]) + np.array([-1, 1]))
            made[n] = now._replace(pitch=min(sides, key=lambda p: abs(p - made[n - 1].pitch)))
    return made


def on_new_chords(brief: Brief) -> Move:
    """The same rhythm and texture. A block chord that would move far takes another inversion."""
    passage, goal, made, last = brief.passage, brief.goal, list[Tone](), 0
    if goal is None:
        return brief.tones, ""
    chords = list(zip(goal.roots.tolist(), goal.moves.tolist(), passage.chord_of, strict=False))
    for _, some in groupby(brief.tones, lambda tone: chords[int(tone.step)]):
        new = old = list(some)
        if goal.moves[int(old[0].step)]:
            # Chords thicken as they fall, so only a bass goes down as readily as up.
            lean = brief.rng.randint(-2, 1) if passage.role == "bass" else brief.rng.randint(0, 3)
            # Halfway back from the last move, so that the part neither leaps nor drifts.
            new = _transposed(passage, old, goal, last // 2 + lean)
        last = new[0].pitch - old[0].pitch
        if passage.role == "chords" and abs(last) > 3 and not is_bare(passage):
            pairs = zip(events_of(new), events_of(old), strict=True)
            new = flattened(under(passage, a, b[-1].pitch) if len(a) > 2 else a for a, b in pairs)
        made += new
    if passage.role == "bass":
        return _led_on(passage, brief.tones, made), "riff on new roots"
    return made, "new chords"


def round_the_kit(brief: Brief) -> Move:
    """A drummer's answer to a few hits: the same rhythm, down the other drums."""
    pads, events = pads_of(brief.passage), events_of(brief.tones)
    drums = sorted(pads.all_of("tom"), reverse=True) or pads.all_of("snare", "percussion", "kick")
    old = [event[-1] for event in events] if drums else []
    new = (t._replace(pitch=drums[n * len(drums) // len(old)]) for n, t in enumerate(old))
    return replaced(brief.tones, old, new), "round the kit"


def _has_motifs(passage: Passage) -> bool:
    return len(passage.events) > FIGURE and _halves(passage) is not None


def _has_a_contour(passage: Passage) -> bool:
    return len({tone.pitch for tone in passage.line}) > 1


_gesture = partial(Gesture, roles=PITCHED, methods=())
GESTURES = (
    _gesture("sequence", partial(moved, is_inverted=False)),
    _gesture("inversion", partial(moved, is_inverted=True), suits=_has_a_contour),
    _gesture("restatement", restated, suits=_has_motifs),
    _gesture("swap", taken_up, suits=_has_motifs),
    _gesture("displacement", displaced, suits=_has_motifs),
    _gesture("new-ending", improvised, suits=lambda p: bool(p.style) and len(p.line) > 2 * FIGURE),
    _gesture("progression", on_new_chords),
    _gesture("round-the-kit", round_the_kit, roles=("drums",)),
)
