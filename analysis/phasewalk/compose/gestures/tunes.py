"""What a singer or a soloist adds to a tune: pickups, echoes and runs."""

from functools import partial
from itertools import pairwise

import numpy as np

from phasewalk.compose.gesture import LINES, TUNES, Brief, Gesture, Move
from phasewalk.compose.lines import PULL
from phasewalk.compose.passage import Passage
from phasewalk.compose.rhythm import following, with_line
from phasewalk.compose.spans import closings
from phasewalk.compose.tones import Span, Tone, Tones, inside
from phasewalk.features.steps import OFFBEAT, ON_BEAT


def _breaths(passage: Passage, line: Tones) -> list[tuple[Tone, Tone]]:
    """Each note that has two beats or more to the next, with that."""
    pairs = pairwise([*line, following(passage, line, passage.span.stop)]) if line else ()
    return [(a, b) for a, b in pairs if b.step - a.step >= 2 * passage.beat]


def _leading(passage: Passage, model: Tone, steps: list[int], target: Tone, by: float) -> Tones:
    """Notes that come to the target, `by` degrees each, and get louder."""
    goal, count = passage.degrees([target.pitch])[0], len(steps)
    degrees, top = goal - by * np.arange(count, 0, -1) + (by - np.sign(by)), len(passage.scale) - 1
    # One that is too long for the register starts out the other way.
    pitches = passage.pitches(top - np.abs(top - np.abs(degrees)))
    ends = [*steps[1:], min(target.step, steps[-1] + passage.beat)]
    loudness = np.linspace(0.86, 1, count).tolist()
    return [
        Tone(a, pitch, (b - a) * passage.gate, round(gain * target.velocity), model.origin, 0, PULL)
        for a, b, pitch, gain in zip(steps, ends, pitches, loudness, strict=True)
    ]


def pickups(brief: Brief) -> Move:
    """Into the top of each phrase or, for a bolder move, of each half."""
    passage, tones, rng = brief.passage, brief.tones, brief.rng
    size, count = passage.bars[-1].size, rng.choice((2, 3, 3))
    every = 2 * size if brief.size > 0.2 and passage.method.name != "fill" else passage.span.size
    for last, target in _breaths(passage, passage.line_of(tones)):
        room = Span(int(last.step) + passage.beat + 1, int(min(target.step, passage.span.stop)))
        steps = passage.free_steps(room, OFFBEAT)[-count:]
        opens = (target.step + 2 - passage.span.stop) % every <= passage.beat + 2
        if opens and len(steps) > 1 and target.step - steps[-1] <= passage.beat:
            has_room = passage.degrees([target.pitch])[0] >= len(steps)
            by = 1 if has_room and last.pitch <= target.pitch + 2 else -1
            tones = with_line(passage, tones, [], _leading(passage, last, steps, target, by))
    return tones, "pickups"


def echoes(brief: Brief) -> Move:
    """The last notes before a rest come again in it, softer and perhaps on other degrees."""
    passage, tones, by = brief.passage, brief.tones, brief.rng.choice((-2, 0, 2, 2))
    line = passage.line_of(tones)
    for last, target in _breaths(passage, line):
        stop = min(target.step, passage.span.stop)
        for count in (4, 3, 2):
            motif = [tone for tone in line if tone.step <= last.step][-count:]
            clear = last.step + min(last.length, 2 * passage.beat) - motif[0].step
            delay = -(-max(clear, 2 * passage.beat) // (2 * passage.beat)) * 2 * passage.beat
            if len(motif) == count and last.step + delay + passage.beat / 2 <= stop:
                pitches = passage.pitches(passage.degrees(t.pitch for t in motif) + by)
                again = [
                    Tone(
                        at,
                        pitch,
                        min(t.length, stop - at),
                        round(0.85 * t.velocity),
                        t.origin,
                        0,
                        PULL,
                    )
                    for t, pitch in zip(motif, pitches, strict=True)
                    for at in [t.step + delay]
                ]
                tones = with_line(passage, tones, [], again)
                break
    return tones, "echoes in the rests"


def run(brief: Brief, by: int) -> Move:
    """A scale or an arpeggio in the last beats, which arrives on the next note."""
    passage, tones = brief.passage, brief.tones
    for span in closings(brief) if passage.line else ():
        line = passage.line_of(tones)
        if passage.role == "piano" and not inside(line, passage.bars[passage.bar_of[span.start]]):
            continue
        target, is_quick = (
            following(passage, line, span.stop),
            passage.pulse < 2 or brief.size > 0.6,
        )
        is_quick |= span.size <= passage.beat and brief.rng.random() < 0.8
        is_quick |= (
            passage.pulse <= 3 and passage.context.band.tempo < 130 and brief.rng.random() < 0.3
        )
        least = 0 if is_quick else OFFBEAT if passage.pulse <= 2 * passage.beat else ON_BEAT
        goal = passage.degrees([target.pitch])[0]
        room = int((goal if by > 0 else len(passage.ladder) - 1 - goal) + abs(by) - 1) // abs(by)
        anchored = [step + 1 for step in passage.anchored if span.start <= step < span.stop]
        free = passage.free_steps(Span(int(max([span.start, *anchored])), span.stop), least)
        free = [
            step for step in free if step != free[-1] or len(free) < 4 or brief.rng.random() < 0.85
        ]
        room += (room > 0 and passage.method.name == "fill") * round(
            6 * brief.size * brief.rng.random() + 0.4
        )
        room -= room > 3 and brief.rng.random() < 0.4
        if len(steps := free[-room:] if room > 0 else []) > 1:
            old = inside(tones if passage.is_line else line, Span(steps[0], span.stop))
            old = [] if passage.role == "chords" else old
            tones = with_line(passage, tones, old, _leading(passage, line[-1], steps, target, by))
    return tones, f"{'run' if abs(by) == 1 else 'arpeggio'} {'up' if by > 0 else 'down'}"


GESTURES = (
    Gesture("pickup", pickups, TUNES, ("auto", "fill")),
    Gesture("echo", echoes, TUNES),
    Gesture("run-up", partial(run, by=1), LINES, ("auto", "fill"), True),
    Gesture("run-down", partial(run, by=-1), LINES, ("auto", "fill"), True),
    Gesture("arpeggio-up", partial(run, by=2), LINES, ("fill",), True),
    Gesture("arpeggio-down", partial(run, by=-2), LINES, ("fill",), True),
)
