"""The rhythm of a line's figure: its own, an earlier bar's, or its own with more notes."""

from collections.abc import Sequence
from random import Random

from phasewalk.compose.gesture import TUNES
from phasewalk.compose.passage import Passage
from phasewalk.compose.tones import Span, Tone, Tones, cut_at, inside, replaced
from phasewalk.features.steps import OFFBEAT

#: A figure with fewer notes has no contour.
FEWEST = 3


def following(passage: Passage, line: Tones, step: float) -> Tone:
    """The line's next note from this step. After the last comes the first, a loop later."""
    first = line[0]._replace(step=line[0].step + len(passage.steps))
    return min((tone for tone in (*line, *passage.around) if tone.step >= step), default=first)


def with_line(passage: Passage, tones: Tones, old: Tones, new: Tones) -> Tones:
    """A note of the line that rings into the new ones is ended there."""
    rest = replaced(tones, old, [])
    if new and new[0].step not in passage.onsets:
        ringing = [t for t in passage.line_of(rest) if t.step < new[0].step < t.end]
        rest = replaced(rest, ringing, cut_at(ringing, new[0].step))
    return sorted(rest + new)


def stays(passage: Passage, tone: Tone) -> bool:
    """The top of a chord does where it is first struck, and a line's anchors and blue notes."""
    if passage.role == "chords":
        return tone.step in passage.changes
    is_chromatic = tone in passage.colours or tone in passage.chromatic_runs
    return is_chromatic or tone.step in passage.anchored


def rhythm_for(passage: Passage, line: Tones, span: Span, rng: Random) -> Tones:
    own = inside(line, span)
    count = sum(not stays(passage, tone) for tone in own)
    needed = FEWEST - (passage.role == "chords" or span.size < 2 * passage.beat)
    needed += passage.role == "bass" and span.size > 2 * passage.beat
    needed += rng.choice((0, 1, 2, 3)) if passage.is_riff else 0
    if passage.lock == "rhythm":
        return own
    wants_more = rng.random() < 0.5 and passage.role != "chords"
    if count >= needed + wants_more:
        return own
    is_tune = passage.role in TUNES and not passage.is_riff
    if is_tune and (new := _restated(passage, line, span, rng)):
        return new
    added = max(needed - count, 1) + (rng.random() < 0.4)
    return _divided(passage, line, span, len(own) + added, rng)


def _restated(passage: Passage, line: Tones, span: Span, rng: Random) -> Tones:
    """What the tune plays at this place in an earlier bar, with its last note held."""
    size, options = passage.bars[-1].size, []
    ringing = (tone for tone in line if tone.step < span.start < tone.end)
    start = int(max([span.start, *(tone.step + passage.beat for tone in ringing)]))
    for back in range(size, span.start - passage.span.start + 1, size):
        earlier = inside(line, Span(start - back, span.stop - back - passage.beat + 1))
        moved = [tone._replace(step=tone.step + back) for tone in earlier]
        if len(moved) >= FEWEST and all(passage.open[int(tone.step)] for tone in moved):
            # The same place in the phrase's other half is twice as likely.
            options += [moved, moved] if back == 2 * size else [moved]
    if not options:
        return []
    *head, last = rng.choice(options)
    return [*head, last._replace(length=max(span.stop - last.step - passage.beat / 2, 1))]


def _divided(passage: Passage, line: Tones, span: Span, count: int, rng: Random) -> Tones:
    """The span's notes, with more on the steps that the clip and the band lean on most."""
    own, before = inside(line, span), [tone for tone in line if tone.step < span.start][-1:]
    steps, gap = [tone.step for tone in before + own], passage.half_beat
    if passage.is_riff:
        free, gap, chance = passage.free_steps(span), 1, 1.0
    else:
        # A tune's last note is left time to be held.
        stop = span.stop - (passage.beat + gap - 1) if passage.role in TUNES else span.stop
        free, chance = passage.free_steps(Span(span.start, stop), OFFBEAT), 0.35
    free = [step for step in free if steps and step > steps[0]]
    if passage.role == "chords":
        # A top voice moves only over its chord.
        held = [tone for tone in before + own if tone.length > 1.4 * passage.beat]
        free = [step for step in free if any(t.step < step <= t.end - 2 for t in held)]
    # A bass is busier late in the bar, where it leads on.
    late, added = 0.5 / span.size if passage.role == "bass" else 0, list[float]()
    free.sort(key=lambda step: chance * rng.random() - passage.weights[step] - late * step)
    for step in free:
        if len(own) + len(added) < count and all(abs(step - n) >= gap for n in steps + added):
            added.append(step)
    return inside(restruck(passage, before + own, added, span.stop), span)


def restruck(passage: Passage, line: Tones, steps: Sequence[float], stop: int) -> Tones:
    """The line with the note before each of these steps struck again there."""
    made = list(line)
    for step in sorted(steps):
        earlier = max(tone for tone in made if tone.step < step)
        gap = min([stop, *(n for n in (*steps, *(t.step for t in made)) if n > step)]) - step
        is_held = earlier.end - step >= min(gap, 1)
        length = earlier.end - step if is_held else min(gap, max(earlier.length, 2)) * passage.gate
        again = earlier._replace(step=step, length=length, velocity=round(0.96 * earlier.velocity))
        made = replaced(made, [earlier], [*cut_at([earlier], step), again])
    return made
