"""Closing an answer: on a beat, on the tonic, and held."""

from itertools import combinations
from statistics import median

from phasewalk.duet.developments import EARLY, FIGURE, Notes, chord_moved, events_of, sequenced
from phasewalk.duet.scales import Scale, nearest
from phasewalk.features.listening import ClipAnalysis
from phasewalk.music.table import BEAT, Ticks

#: The degrees whose chords lead to the tonic, the strongest first.
DOMINANTS = (4, 3, 6, 1)
#: Above the bass, in the last chord.
MOST_VOICES = 4


def closed(notes: Notes, call: ClipAnalysis, scale: Scale, limit: Ticks) -> Notes:
    """Its last event is the close. Nothing sounds past `limit`."""
    events = [event for event in events_of(notes) if event[0].start < limit - BEAT // 2]
    events = events or events_of(notes)[:1]
    start = _closing_onset(events, call, limit)
    before = [event for event in events if event[0].start < start - EARLY]
    last = next((event for event in events if event[0].start >= start - EARLY), events[-1])
    end = max(*(note.end for note in notes), start + int(call.grid.bars.pulses[0]))
    end = max(min(end, limit - BEAT // 16), start + BEAT // 8)
    if call.role in ("melody", "bass"):
        body, close = _line_closed(before, last, scale, is_bass=call.role == "bass")
    else:
        body, close = _chords_closed(before, last, scale, start, is_blocks=call.role == "chords")
    # A ghost note is too faint to end on.
    loudness = round(median(note.velocity for note in notes))
    return [n._replace(end=min(n.end, start)) for n in body] + [
        n._replace(start=start, end=end, velocity=max(n.velocity, loudness)) for n in close
    ]


def _closing_onset(events: list[Notes], call: ClipAnalysis, limit: Ticks) -> Ticks:
    pulse, onsets = int(call.grid.bars.pulses[0]), [min(event).start for event in events]
    last, held = onsets[-1], max(note.end for note in events[-1]) - onsets[-1]
    beat = (last + EARLY) // pulse * pulse
    is_on_beat = last - beat <= EARLY
    if len(events) <= (FIGURE if call.role in ("melody", "bass") else 1):
        # A figure is too short to lose a note, so the close comes after it.
        after = max(beat + pulse, (last + held + EARLY) // pulse * pulse)
        if after <= limit - pulse // 2:
            return after
    if is_on_beat or held >= pulse:
        return last
    if beat + pulse <= limit - pulse:
        return beat + pulse
    return beat if beat > onsets[0] + EARLY else last


def _line_closed(
    before: list[Notes], last: Notes, scale: Scale, *, is_bass: bool
) -> tuple[Notes, Notes]:
    """On the nearest tonic, by step. A bass may come from the fifth, and a tune that is far from
    the tonic ends on the third or the fifth."""
    tops, tonic = [event[-1].pitch for event in before or [last]], scale.key.tonic
    origin = tops[-2] if len(tops) > FIGURE else tops[-1]
    goal = nearest((origin + tops[-1]) / 2, (tonic,))
    if not is_bass and abs(goal - origin) > 5:
        goal = nearest(origin, tuple(c for c in scale.triad(0) if c in scale.safe))
    ways = [scale.moved(goal, 1), scale.moved(goal, -1)]
    if is_bass and scale.degrees[4] in scale.safe:
        ways.append(nearest(origin, (scale.degrees[4],)))
    if len(before) > FIGURE or (before and tops[-1] == goal):
        way = min(ways, key=lambda p: abs(p - origin) + abs(p - tops[-1]) / 2 + 3 * (p == origin))
        before = [*before[:-1], _with_top_note(before[-1], way, scale)]
    return [note for event in before for note in event], _with_top_note(last, goal, scale)


def _with_top_note(event: Notes, pitch: int, scale: Scale) -> Notes:
    """A doubling moves with its top note."""
    steps = scale.step_of(pitch) - scale.step_of(event[-1].pitch)
    return [*sequenced(event[:-1], scale, steps), event[-1]._replace(pitch=pitch)]


def _chords_closed(
    before: list[Notes], last: Notes, scale: Scale, start: Ticks, *, is_blocks: bool
) -> tuple[Notes, Notes]:
    """The last harmony becomes one that leads to the tonic, and the tonic's chord follows."""
    recent = [e for e in before if e[0].start >= start - 2 * BEAT - EARLY] or before[-1:]
    if is_blocks and before:
        recent = [e for e in recent if _root(e, scale) == _root(before[-1], scale)]
    flat = [note for event in recent for note in event]
    is_all = len(recent) == len(before) > 1
    if flat and not is_all and (root := _root(flat, scale)) not in DOMINANTS[:2]:
        goal = min(
            (degree for degree in DOMINANTS if _is_plain(scale.triad(degree), scale)),
            key=lambda degree: abs((degree - root + 3) % 7 - 3) / 2 + DOMINANTS.index(degree),
            default=root,
        )
        move, steps = chord_moved if is_blocks else sequenced, (goal - root + 3) % 7 - 3
        before = [move(event, scale, steps) if event in recent else event for event in before]
    body = [note for event in before for note in event]
    hand = [n for n in body if n.start >= start - 4 * BEAT] + last
    shape = max([*before[:-3:-1], last], key=len) if is_blocks else _spread(hand, last)
    return body, _tonic_chord(shape, scale)


def _root(notes: Notes, scale: Scale) -> int:
    """The degree whose triad holds most of the notes, or else has the lowest for its root."""
    bass = min(notes, key=lambda note: note.pitch).pitch % 12

    def fit(degree: int) -> float:
        triad = scale.triad(degree)
        return sum(n.pitch % 12 in triad for n in notes) / len(notes) + 0.2 * (triad[0] == bass)

    return max(range(7), key=fit)


def _is_plain(triad: tuple[int, ...], scale: Scale) -> bool:
    return (triad[2] - triad[0]) % 12 == 7 and scale.safe.issuperset(triad)


def _spread(hand: Notes, last: Notes) -> Notes:
    """A chord over the register of a texture, whose last event may be one note."""
    ordered = sorted(hand, key=lambda note: note.pitch)
    top = max([*hand[-4:], *last], key=lambda note: note.pitch)
    inner = [top._replace(pitch=top.pitch - below) for below in (8, 4)]
    return [ordered[0], *(note for note in inner if note.pitch > ordered[0].pitch + 4), top]


def _tonic_chord(shape: Notes, scale: Scale) -> Notes:
    """The root in the bass, under the voicing that lies nearest to this shape."""
    triad, upper = scale.triad(0), shape[1:][-MOST_VOICES:] or shape
    # Power chords get no third.
    is_bare = len(shape) > 1 and all((n.pitch - shape[0].pitch) % 12 in (0, 5, 7) for n in shape)
    tones = triad[::2] if is_bare else triad
    bass = nearest(shape[0].pitch - 1, triad[:1])
    # In a low register, nothing lies closer to the bass than a fifth.
    lowest = max(bass + (7 if bass < 45 else 3), upper[0].pitch - 7)
    room = range(lowest, min(max(upper[-1].pitch + 6, lowest + 12), 128))
    options = [pitch for pitch in room if pitch % 12 in tones][-3 * MOST_VOICES :]

    def cost(voicing: tuple[int, ...]) -> float:
        moves = [abs(pitch - note.pitch) for pitch, note in zip(voicing, upper, strict=False)]
        classes = {pitch % 12 for pitch in voicing}
        return (
            sum(moves) + moves[-1] + 12 * (tones[1] not in classes) + 3 * (tones[-1] not in classes)
        )

    voicing = min(combinations(options, min(len(upper), len(options))), key=cost) if options else ()
    return [n._replace(pitch=p) for n, p in zip([shape[0], *upper], [bass, *voicing], strict=False)]
