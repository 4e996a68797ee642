"""What a singer or a soloist adds to a tune: pickups, echoes and runs."""

import math
from functools import partial
from itertools import pairwise

import numpy as np

from phasewalk.compose.gesture import LINES, TUNES, Brief, Gesture, Move
from phasewalk.compose.lines import PULL
from phasewalk.compose.passage import Passage
from phasewalk.compose.rhythm import following, with_line
from phasewalk.compose.spans import closings
from phasewalk.compose.tones import Span, Tone, Tones, cut_at, inside, replaced
from phasewalk.features.steps import DOWNBEAT, HALF_BAR, OFFBEAT, ON_BEAT, WEAK


def _breaths(passage: Passage, line: Tones) -> list[tuple[Tone, Tone]]:
    """Each note that has two beats or more to the next, with that."""
    if not line:
        return []
    pairs = pairwise([*line, following(passage, line, passage.span.stop)])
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
    line, two_beats = passage.line_of(tones), 2 * passage.beat
    for last, target in _breaths(passage, line):
        stop = min(target.step, passage.span.stop)
        for count in (4, 3, 2):
            motif = [tone for tone in line if tone.step <= last.step][-count:]
            clear = last.step + min(last.length, two_beats) - motif[0].step
            delay = max(math.ceil(clear / two_beats), 1) * two_beats
            if len(motif) == count and last.step + delay + passage.beat / 2 <= stop:
                tones = with_line(passage, tones, [], _echo(passage, motif, delay, by, stop))
                break
    return tones, "echoes in the rests"


def _echo(passage: Passage, motif: Tones, delay: int, by: int, stop: float) -> Tones:
    pitches, made = passage.pitches(passage.degrees(tone.pitch for tone in motif) + by), []
    for tone, pitch in zip(motif, pitches, strict=True):
        step, velocity = tone.step + delay, round(0.85 * tone.velocity)
        length = min(tone.length, stop - step)
        made.append(Tone(step, pitch, length, velocity, tone.origin, pull=PULL))
    return made


def anticipations(brief: Brief) -> Move:
    """The note on the bar line or the half bar comes an eighth early, and is tied over."""
    passage, tones, early = brief.passage, brief.tones, brief.passage.half_beat
    strengths = brief.rng.choice(({DOWNBEAT}, {HALF_BAR}, {DOWNBEAT, HALF_BAR}))
    for before, tone in pairwise(passage.line_of(tones)):
        step = tone.step - early
        is_due = tone.step % 1 == 0 and passage.strength[int(tone.step)] in strengths
        if is_due and step - before.step >= early and passage.open[int(step)]:
            old = [each for each in tones if each.step == tone.step]
            ringing = [each for each in tones if each.step < step < each.end]
            pushed = [each._replace(step=step, length=each.length + early) for each in old]
            tones = replaced(tones, old + ringing, cut_at(ringing, step) + pushed)
    return tones, "pushed notes"


def _has_a_beat(passage: Passage) -> bool:
    """A riff is its own beat. Any other tune is pushed only against drums."""
    return (passage.is_riff or bool(passage.context.band.drums)) and not passage.is_score


def run(brief: Brief, by: int) -> Move:
    """A scale or an arpeggio in the last beats, which arrives on the next note."""
    passage, tones = brief.passage, brief.tones
    if not passage.line:
        return tones, ""
    for span in closings(brief):
        line = passage.line_of(tones)
        if passage.role == "piano" and not inside(line, passage.bar_at(span.start)):
            continue
        target, free = following(passage, line, span.stop), _steps_of_a_run(brief, span)
        count = _length_of_a_run(brief, target, by)
        if count > 1 and len(steps := free[-count:]) > 1:
            old = inside(tones if passage.is_line else line, Span(steps[0], span.stop))
            old = [] if passage.role == "chords" else old
            tones = with_line(passage, tones, old, _leading(passage, line[-1], steps, target, by))
    return tones, f"{'run' if abs(by) == 1 else 'arpeggio'} {'up' if by > 0 else 'down'}"


def _steps_of_a_run(brief: Brief, span: Span) -> list[int]:
    """Those after the span's last anchor, at a speed that suits the line."""
    passage, rng = brief.passage, brief.rng
    is_quick = passage.pulse < 2 or brief.size > 0.6
    is_quick |= span.size <= passage.beat and rng.random() < 0.8
    is_quick |= passage.pulse <= 3 and passage.context.band.tempo < 130 and rng.random() < 0.3
    least = OFFBEAT if passage.pulse <= 2 * passage.beat else ON_BEAT
    anchored = [step + 1 for step in passage.anchored if span.start <= step < span.stop]
    room = Span(int(max([span.start, *anchored])), span.stop)
    steps = passage.free_steps(room, WEAK if is_quick else least)
    # A long run sometimes takes a breath before it lands.
    return steps[:-1] if len(steps) > 3 and rng.random() >= 0.85 else steps


def _length_of_a_run(brief: Brief, target: Tone, by: int) -> int:
    """As many notes as the register has room for. A fill may have more, and turn round."""
    passage, rng, goal = brief.passage, brief.rng, brief.passage.degrees([target.pitch])[0]
    room = goal if by > 0 else len(passage.ladder) - 1 - goal
    count = int(room + abs(by) - 1) // abs(by)
    more = round(6 * brief.size * rng.random() + 0.4)
    if count > 0 and passage.method.name == "fill":
        count += more
    return count - 1 if count > 3 and rng.random() < 0.4 else count


GESTURES = (
    Gesture("pickup", pickups, TUNES, ("auto", "fill")),
    Gesture("echo", echoes, TUNES),
    Gesture("early", anticipations, ("melody",), keeps=("pitch",), suits=_has_a_beat),
    # On a piano it would start among the accompaniment.
    Gesture("run-up", partial(run, by=1), ("melody", "bass"), ("auto", "fill"), True),
    Gesture("run-down", partial(run, by=-1), LINES, ("auto", "fill"), True),
    Gesture("arpeggio-up", partial(run, by=2), LINES, ("fill",), True),
    Gesture("arpeggio-down", partial(run, by=-2), LINES, ("fill",), True),
)
