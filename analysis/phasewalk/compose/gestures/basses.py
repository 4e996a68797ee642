"""What a bass player does with a line: octaves, approach notes, more drive and turnarounds."""

from collections import Counter

from phasewalk.compose.figures import run_to
from phasewalk.compose.gesture import Brief, Gesture, Move
from phasewalk.compose.lines import PULL
from phasewalk.compose.passage import Passage
from phasewalk.compose.rhythm import following, restruck, stays, with_line
from phasewalk.compose.spans import chord_spans, closings
from phasewalk.compose.tones import Span, Tone, Tones, inside, is_wild, replaced
from phasewalk.features.steps import OFFBEAT

#: For a turnaround's notes before its run: the chord's degrees that they climb or fall through.
ARPEGGIOS = ((3, 5, 8, 7, 5), (5, 8, 7, 5, 3), (8, 7, 5, 3, 5), (1, 5, 8, 5, 3), (8, 8, 7, 5, 4))


def _may_go_up(passage: Passage, tone: Tone) -> bool:
    pitch = min(tone.pitch + 12, 127)
    return passage.allowed[pitch] or (tone.step, pitch) in passage.octaves


def octaves(brief: Brief) -> Move:
    """At the same places in every bar, and never twice running."""
    passage, rng, line = brief.passage, brief.rng, brief.passage.line_of(brief.tones)
    free = [
        tone
        for before, tone, after in zip(line[-1:] + line, line, line[1:] + line[:1], strict=False)
        if tone.step not in passage.anchored and _may_go_up(passage, tone)
        if not any(is_wild(tone.pitch + 12 - other.pitch) for other in (before, after))
    ]
    counts = Counter(
        tone.step - passage.bars[passage.bar_of[int(tone.step)]].start for tone in free
    )
    usual = [place for place, count in counts.items() if 2 * count >= len(passage.bars)]
    usual.sort(key=lambda place: rng.random() - (place % passage.beat == 2) - place / 24)
    places = list[float]()
    for place in usual:
        is_clear = all(abs(place - other) > passage.pulse for other in places)
        places += [place] * (
            is_clear and len(places) < max(round(len(usual) * (0.1 + brief.size)), 1)
        )
    old = [t for t in free if t.step - passage.bars[passage.bar_of[int(t.step)]].start in places]
    return replaced(brief.tones, old, (t._replace(pitch=t.pitch + 12) for t in old)), "octave pops"


def _filled(passage: Passage, line: Tones, span: Span, least: int) -> Tones:
    """The line with a note on every free step of the span that is this strong."""
    struck = [tone.step for tone in line]
    gap = 1 if least == 0 else passage.beat // 2
    steps = [n for n in passage.free_steps(span, least) if all(abs(n - s) >= gap for s in struck)]
    return restruck(passage, line, [step for step in steps if step > line[0].step], span.stop)


def _free_end(passage: Passage, line: Tones, span: Span) -> Tones:
    """The span's notes after the last that stays. A fill may replace all but an anchor."""
    own = inside(line, span)
    is_fill = passage.method.name == "fill"
    kept = (t for t in own if (t.step in passage.anchored if is_fill else stays(passage, t)))
    last = max((tone.step for tone in kept), default=-1)
    return [tone for tone in own if tone.step > last]


def approaches(brief: Brief) -> Move:
    """The last notes under each chord walk to the next root."""
    passage, tones, count = brief.passage, brief.tones, 1 + (brief.rng.random() < 0.2 + brief.size)
    for chord in chord_spans(passage):
        line = passage.line_of(tones)
        span = Span(
            max(chord.stop - count * max(passage.beat // 2, 1), chord.start + 1), chord.stop
        )
        own, target = inside(line, chord), following(passage, line, chord.stop)
        if not own or own[0].pitch == target.pitch or target.step - chord.stop > passage.beat:
            continue
        is_near = own[-1].step >= span.start - passage.pulse / 2 and len(own) > count + 1
        new = own if is_near or passage.lock == "rhythm" else _filled(passage, own, span, OFFBEAT)
        if (free := _free_end(passage, new[1:], chord)[-count:]) and chord.size > passage.beat:
            run = run_to(brief, new[-len(free) - 1].pitch, free, target.pitch)
            tones = with_line(passage, tones, own, replaced(new, free, run))
    return tones, "walks between the roots"


def turnaround(brief: Brief) -> Move:
    """The last beats go through the chord, and then by a run to the next root."""
    passage, tones, context = brief.passage, brief.tones, brief.passage.context
    for start, stop in closings(brief):
        line, span = passage.line_of(tones), Span(min(start, stop - 2 * passage.beat), stop)
        is_sparse = len(inside(line, span)) < 4 and passage.lock != "rhythm"
        new = _filled(passage, line, span, OFFBEAT) if is_sparse else line
        free = _free_end(passage, new[1:], span)
        if len(free) < 2:
            continue
        last, count = max(tone for tone in new if tone.step < free[0].step).pitch, min(len(free), 3)
        head, chord = list[Tone](), passage.chord_of[int(free[0].step)]
        root = passage.ladder[0] + (context.changes.roots[chord] - passage.ladder[0]) % 12
        for tone, degree in zip(free[:-count], brief.rng.choice(ARPEGGIOS) * 9, strict=False):
            last = int(root + (12 if degree == 8 else context.degree(chord, degree)))
            last -= 12 * (last > passage.ladder[-1] + 1)
            head.append(tone._replace(pitch=last, pull=2 * PULL))
        run = run_to(brief, last, free[-count:], following(passage, line, stop).pitch)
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
    steps = [n for n in steps if n > line[0].step and all(abs(n - t.step) >= 1 for t in line)]
    new = restruck(passage, line, steps, passage.span.stop)
    if rng.random() < 0.6:
        up = rng.choice((7, 12) if passage.role == "bass" else (-2, 2, 3))
        added = [t for t in new if t.step in steps and t.pitch + up <= passage.ladder[-1]]
        new = replaced(new, added, (t._replace(pitch=t.pitch + up, pull=PULL) for t in added))
    return replaced(brief.tones, line, new), "extra notes in the groove"


GESTURES = (
    Gesture("octaves", octaves, ("bass",), keeps=("rhythm",)),
    Gesture("approach", approaches, ("bass",), keeps=("rhythm",)),
    Gesture(
        "doubles", double_hits, ("bass", "melody"), suits=lambda p: p.role == "bass" or p.is_riff
    ),
    Gesture("turnaround", turnaround, ("bass",), ("auto", "fill"), True, ("rhythm",)),
)
