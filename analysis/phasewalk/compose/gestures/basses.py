"""What a bass player does with a line: octaves, approach notes, more drive and turnarounds."""

from collections import Counter

from phasewalk.compose.figures import run_to
from phasewalk.compose.gesture import Brief, Gesture, Move
from phasewalk.compose.ladders import ROOT, Ladder
from phasewalk.compose.lines import PULL
from phasewalk.compose.passage import Passage
from phasewalk.compose.rhythm import following, restruck, stays, with_line
from phasewalk.compose.spans import chord_spans, closings
from phasewalk.compose.tones import Span, Tone, Tones, inside, is_wild, replaced, transposed
from phasewalk.features.steps import OFFBEAT

#: For a turnaround's notes before its run: the chord's degrees that they climb or fall through.
ARPEGGIOS = ((3, 5, 8, 7, 5), (5, 8, 7, 5, 3), (8, 7, 5, 3, 5), (1, 5, 8, 5, 3), (8, 8, 7, 5, 4))
#: In chord tones from the root: 1 is the third, 2 the fifth, 3 the seventh or sixth, 4 the octave.
RIFFS = ((2, 3, 4), (4, 3, 2), (2, 4, 2), (0, 1, 2), (-2, -1), (4, 2), (1, 2), (-2, 0, 1))


def _may_go_up(passage: Passage, tone: Tone) -> bool:
    pitch = min(tone.pitch + 12, 127)
    return passage.allowed[pitch] or (tone.step, pitch) in passage.octaves


def _usual_places(brief: Brief, free: Tones) -> Tones:
    """Some of these notes, at the same places in every bar, and never twice running."""
    passage, rng = brief.passage, brief.rng

    def place_of(tone: Tone) -> float:
        return tone.step - passage.bar_at(tone.step).start

    counts = Counter(map(place_of, free))
    usual = [place for place, count in counts.items() if 2 * count >= len(passage.bars)]
    # Offbeats come first, and then those late in the bar.
    usual.sort(key=lambda place: rng.random() - (place % passage.beat == 2) - place / 24)
    places, most = list[float](), max(round(len(usual) * (0.1 + brief.size)), 1)
    for place in usual:
        if len(places) < most and all(abs(place - other) > passage.pulse for other in places):
            places.append(place)
    return [tone for tone in free if place_of(tone) in places]


def octaves(brief: Brief) -> Move:
    passage, line = brief.passage, brief.passage.line_of(brief.tones)
    free = [
        tone
        for before, tone, after in zip(line[-1:] + line, line, line[1:] + line[:1], strict=False)
        if tone.step not in passage.anchored and _may_go_up(passage, tone)
        if not any(is_wild(tone.pitch + 12 - other.pitch) for other in (before, after))
    ]
    old = _usual_places(brief, free)
    return replaced(brief.tones, old, transposed(old, 12)), "octave pops"


def riff_on_the_roots(brief: Brief) -> Move:
    """Repeated roots become one figure of chord tones, which ends every bar."""
    passage, tones, figure = brief.passage, brief.tones, brief.rng.choice(RIFFS)
    ladder = Ladder(passage, is_chordal=True)
    for bar in passage.bars:
        own = inside(passage.line_of(tones), bar)
        old = _free_end(passage, own[1:], bar)[-len(figure) :]
        if len(old) == len(figure) and len({tone.pitch % 12 for tone in old}) == 1:
            new = (ladder.moved(t, ROOT + by) for t, by in zip(old, figure, strict=True))
            tones = replaced(tones, old, new)
    return tones, "riff on the roots"


def _filled(passage: Passage, line: Tones, span: Span, least: int) -> Tones:
    """The line with a note on every free step of the span that is this strong."""
    struck = [tone.step for tone in line]
    gap = 1 if least == 0 else passage.beat // 2
    steps = [n for n in passage.free_steps(span, least) if all(abs(n - s) >= gap for s in struck)]
    return restruck(passage, line, [step for step in steps if step > line[0].step], span.stop)


def _free_end(passage: Passage, line: Tones, span: Span) -> Tones:
    """The span's notes after the last that stays. A fill may replace all but an anchor."""
    own = inside(line, span)
    if passage.method.name == "fill":
        kept = [tone for tone in own if tone.step in passage.anchored]
    else:
        kept = [tone for tone in own if stays(passage, tone)]
    last = max((tone.step for tone in kept), default=-1)
    return [tone for tone in own if tone.step > last]


def approaches(brief: Brief) -> Move:
    """The last notes under each chord walk to the next root."""
    passage, tones, count = brief.passage, brief.tones, 1 + (brief.rng.random() < 0.2 + brief.size)
    for chord in chord_spans(passage):
        if not (line := passage.line_of(tones)):
            break
        span = Span(max(chord.stop - count * passage.half_beat, chord.start + 1), chord.stop)
        own, target = inside(line, chord), following(passage, line, chord.stop)
        if not own or own[0].pitch == target.pitch or target.step - chord.stop > passage.beat:
            continue
        is_near = own[-1].step >= span.start - passage.pulse / 2 and len(own) > count + 1
        new = own if is_near or passage.lock == "rhythm" else _filled(passage, own, span, OFFBEAT)
        if (free := _free_end(passage, new[1:], chord)[-count:]) and chord.size > passage.beat:
            run = run_to(brief, new[-len(free) - 1].pitch, free, target.pitch)
            tones = with_line(passage, tones, own, replaced(new, free, run))
    return tones, "walks between the roots"


def _through_the_chord(brief: Brief, tones: Tones, chord: int) -> Tones:
    context, scale, made = brief.passage.context, brief.passage.scale, []
    root = scale[0] + (context.changes.roots[chord] - scale[0]) % 12
    for tone, degree in zip(tones, brief.rng.choice(ARPEGGIOS) * 9, strict=False):
        pitch = int(root + (12 if degree == 8 else context.degree(chord, degree)))
        if pitch > scale[-1] + 1:
            pitch -= 12
        made.append(tone._replace(pitch=pitch, pull=2 * PULL))
    return made


def turnaround(brief: Brief) -> Move:
    """The last beats go through the chord, and then by a run to the next root."""
    passage, tones = brief.passage, brief.tones
    for start, stop in closings(brief):
        line, span = passage.line_of(tones), Span(min(start, stop - 2 * passage.beat), stop)
        is_sparse = len(inside(line, span)) < 4 and passage.lock != "rhythm"
        new = _filled(passage, line, span, OFFBEAT) if is_sparse and line else line
        free = _free_end(passage, new[1:], span)
        if len(free) < 2:
            continue
        head = _through_the_chord(brief, free[:-3], passage.chord_of[int(free[0].step)])
        last = head[-1] if head else max(tone for tone in new if tone.step < free[0].step)
        run = run_to(brief, last.pitch, free[-3:], following(passage, line, stop).pitch)
        tones = replaced(tones, line, replaced(new, free, head + run))
    return tones, "turnaround"


def double_hits(brief: Brief) -> Move:
    """One or two more notes at the same places in every bar, where the band leans most."""
    passage, rng, line = brief.passage, brief.rng, brief.passage.line_of(brief.tones)
    worth = Counter[int]()
    for step in passage.free_steps(passage.span):
        is_free = all(abs(step - tone.step) >= 1 for tone in line)
        leads = step + 1 in passage.onsets or step + 2 in passage.onsets
        worth[passage.place_of[step]] += round(10 * is_free * (passage.weights[step] + leads))
    ranked = sorted(worth, key=lambda place: -worth[place] * rng.uniform(0.7, 1.3))
    places = ranked[: 1 + (rng.random() < brief.size + 0.2)]
    steps = [n for n in passage.free_steps(passage.span) if passage.place_of[n] in places]
    first = line[0].step if line else passage.span.stop
    steps = [n for n in steps if n > first and all(abs(n - t.step) >= 1 for t in line)]
    new = restruck(passage, line, steps, passage.span.stop)
    if rng.random() < 0.6:
        up = 12 if passage.role == "bass" else rng.choice((-2, 2, 3))
        added = [t for t in new if t.step in steps and t.pitch + up <= passage.ladder[-1]]
        new = replaced(new, added, (t._replace(pitch=t.pitch + up, pull=PULL) for t in added))
    return replaced(brief.tones, line, new), "extra notes in the groove"


def _has_a_groove(passage: Passage) -> bool:
    """A bass of few notes depends on its rests."""
    is_busy = len(passage.events) >= 4 * len(passage.bars)
    return passage.is_riff or (passage.role == "bass" and is_busy)


GESTURES = (
    Gesture("octaves", octaves, ("bass",), keeps=("rhythm",)),
    Gesture("approach", approaches, ("bass",), keeps=("rhythm",)),
    Gesture("riff", riff_on_the_roots, ("bass",), keeps=("rhythm",)),
    Gesture("doubles", double_hits, ("bass", "melody"), suits=_has_a_groove),
    Gesture("turnaround", turnaround, ("bass",), ("auto", "fill"), True, ("rhythm",)),
)
