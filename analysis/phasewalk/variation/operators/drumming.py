"""What a drummer does to a groove, with the pulse and the backbone left alone."""

from phasewalk.music.table import BEAT, TickNote, Ticks
from phasewalk.variation.editing.events import drawn, time_of
from phasewalk.variation.editing.hits import (
    HI_HATS,
    hit,
    is_loose,
    is_programmed,
    level,
    main_pad,
    pads_played,
    positions_of,
)
from phasewalk.variation.gesture import Edit, Gesture
from phasewalk.variation.passage import HALF_BAR, OFFBEAT, ON_BEAT, SUBDIVISION
from phasewalk.variation.planning.placements import ending, every_bar, last_beats

#: Shares of a pad's ordinary level: for a ghost note, a hat between the pulse, and an added kick.
GHOST, SOFT, FIRM = 0.36, 0.6, 0.85
#: A fill grows from the first of these to the second.
FILL_LEVELS = (0.6, 1.0)
#: For each beat of a fill: which of four subdivisions are struck, or which of three.
FILL_BEATS = {4: ("xxxx", "xxxx", "x.xx", "xx.x", "..xx", "xxx."), 3: ("xxx", "x.x", ".xx")}


def ghost_notes(edit: Edit) -> list[TickNote]:
    """Soft snare hits between the beats."""
    passage, pad = edit.passage, main_pad(edit.passage, "snare", "percussion", "tom")
    if pad is None:
        return edit.inside
    busy = positions_of(edit, [pad, *pads_played(passage, "kick")])
    free = [n for n in _ordinary(edit) if n not in busy and passage.strength(n) < ON_BEAT]
    chosen = drawn(
        edit.rng, free, lambda n: 4 if passage.strength(n) == SUBDIVISION else 1, _count(edit, 3)
    )
    return edit.inside + [
        hit(passage, pad, n, GHOST * edit.rng.uniform(0.85, 1.15)) for n in chosen
    ]


def new_kicks(edit: Edit) -> list[TickNote]:
    """A kick is added off the beat, and may take the place of another. A house kick stays put."""
    passage, rng, pad = edit.passage, edit.rng, main_pad(edit.passage, "kick")
    if pad is None or is_programmed(passage, pad):
        return edit.inside
    kicks, snares = positions_of(edit, [pad]), positions_of(edit, pads_played(passage, "snare"))
    notes = list(edit.inside)
    for _ in range(_count(edit, 2)):

        def weight(position: Ticks) -> float:
            neighbours = sum(abs(position - kick) <= BEAT // 4 for kick in kicks)
            is_free = position not in kicks and position not in snares and neighbours < 2
            return (
                passage.steps[position].weight * (1 + passage.strength(position)) if is_free else 0
            )

        offbeats = [n for n in _ordinary(edit) if passage.strength(n) < ON_BEAT]
        for position in drawn(rng, offbeats, weight, 1):
            loose = [
                n for n in notes if n.pitch == pad and is_loose(passage, n) and n in edit.inside
            ]
            if loose and rng.random() < 0.5:
                notes.remove(min(loose, key=lambda note: abs(note.start - position)))
            kicks.add(position)
            notes.append(hit(passage, pad, position, FIRM))
    return notes


def hat_doubles(edit: Edit) -> list[TickNote]:
    """Soft hats between those of the pulse, most often where they lead into a beat."""
    passage, pad = edit.passage, main_pad(edit.passage, "hat", "ride", "open hat")
    pad = (
        pad
        if pad is not None
        else min(passage.clip.kit.pulse & {n.pitch for n in passage.notes}, default=None)
    )
    if pad is None:
        return edit.inside
    busy = positions_of(edit, [pad, *pads_played(passage, *HI_HATS, "ride")])
    free = [n for n in _ordinary(edit) if n not in busy and passage.strength(n) < ON_BEAT]

    def weight(position: Ticks) -> float:
        beat = passage.beats[passage.beat_index(position)]
        is_late = 2 * (position - beat) > passage.beat
        return (3 if is_late else 1) * (1 + (position - edit.span.start) / BEAT)

    return edit.inside + [
        hit(passage, pad, n, SOFT) for n in drawn(edit.rng, free, weight, _count(edit, 4))
    ]


def open_hats(edit: Edit) -> list[TickNote]:
    """The hat opens on an offbeat."""
    passage = edit.passage
    closed, opened = main_pad(passage, "hat"), main_pad(passage, "open hat")
    if closed is None or opened is None:
        return edit.inside
    hats = [
        n
        for n in edit.inside
        if n.pitch == closed and passage.strength(passage.position(n.start)) == OFFBEAT
    ]
    hats = [n for n in hats if passage.position(n.start) not in positions_of(edit, [opened])]
    chosen = drawn(
        edit.rng, hats, lambda note: 1 + (note.start - edit.span.start) / BEAT, _count(edit, 2)
    )
    loudness = round(level(passage, opened))
    return [n._replace(pitch=opened, velocity=loudness) if n in chosen else n for n in edit.inside]


def fill(edit: Edit) -> list[TickNote]:
    """The hands leave the pulse for a run over the snare and toms that grows into the next bar."""
    passage, rng = edit.passage, edit.rng
    toms = sorted(pads_played(passage, "tom"), reverse=True)
    lead = main_pad(passage, "snare", "tom", "percussion", "hat", "open hat", "ride", "kick")
    if lead is None:
        return edit.inside
    pads, positions = [lead, *toms] if rng.random() < 0.8 else [lead], []
    for beat in (n for n in passage.beats if edit.span.holds(n)):
        steps = [n for n in _ordinary(edit) if beat <= n < beat + passage.beat]
        pattern = rng.choice(FILL_BEATS.get(len(steps), ("x" * len(steps),)))
        positions += [n for n, sign in zip(steps, pattern, strict=True) if sign == "x"]
    if not positions:
        return edit.inside
    feet, first = pads_played(passage, "kick"), time_of(passage, positions[0]) - passage.step // 2
    notes = [n for n in edit.inside if n.start < first or n in passage.anchors or n.pitch in feet]
    hands = {
        passage.position(note.start)
        for note in notes
        if note.pitch not in feet or note.pitch == lead
    }
    for n, position in enumerate(positions):
        through = (n + 1) / len(positions)
        pad = pads[n * len(pads) // len(positions)]
        if position not in hands:
            loudness = FILL_LEVELS[0] + through * (FILL_LEVELS[1] - FILL_LEVELS[0])
            notes.append(hit(passage, pad, position, loudness))
    return notes


def drop_out(edit: Edit) -> list[TickNote]:
    """All but the backbone stops."""
    return [note for note in edit.inside if note in edit.passage.anchors]


def fewer_hits(edit: Edit) -> list[TickNote]:
    """The softer hits that are neither pulse nor backbone go."""
    loose = [note for note in edit.inside if is_loose(edit.passage, note)]
    gone = drawn(edit.rng, loose, lambda note: (128 - note.velocity) ** 2, _count(edit, len(loose)))
    return [note for note in edit.inside if note not in gone]


def slower_pulse(edit: Edit) -> list[TickNote]:
    """The pulse leaves out its weakest steps."""
    passage = edit.passage
    pulse = [note for note in edit.inside if note.pitch in passage.clip.kit.pulse]
    strengths = [min(passage.strength(passage.position(note.start)), ON_BEAT) for note in pulse]
    if len(set(strengths)) < 2:
        return edit.inside
    gone = {
        note for note, strength in zip(pulse, strengths, strict=True) if strength == min(strengths)
    }
    return [note for note in edit.inside if note not in gone]


def other_beats(edit: Edit) -> list[TickNote]:
    """Round the backbone, a half bar is played as the clip plays another."""
    passage, rng, notes = edit.passage, edit.rng, edit.inside
    halves = [n for n, step in passage.steps.items() if step.strength >= HALF_BAR]
    lengths = {a: b - a for a, b in zip(halves, [*halves[1:], passage.end], strict=False)}
    own = [start for start in halves if edit.span.holds(start)]
    if not own:
        return notes
    start = rng.choice(own)
    donors = [n for n in halves if n != start and lengths[n] == lengths[start]]
    if not donors:
        return notes
    donor, length = rng.choice(donors), lengths[start]
    stay = {(passage.position(note.start), note.pitch): note for note in notes}
    kept = [
        n
        for n in notes
        if not (is_loose(passage, n) and 0 <= passage.position(n.start) - start < length)
    ]
    for note in passage.notes:
        position = passage.position(note.start) - donor + start
        if is_loose(passage, note) and 0 <= position - start < length and position in passage.steps:
            time = time_of(passage, position)
            borrowed = note._replace(start=time, end=time + note.end - note.start)
            kept.append(stay.get((position, note.pitch), borrowed))
    return kept


def _ordinary(edit: Edit) -> list[Ticks]:
    """The span's steps, less those that only rolls use."""
    passage = edit.passage
    straight = [n for n in edit.positions if (n - passage.beats[0]) % (BEAT // 4) == 0]
    return (
        straight
        if len(straight) * BEAT >= 3 * (edit.span.end - edit.span.start)
        else edit.positions
    )


def _count(edit: Edit, most_in_a_bar: int) -> int:
    return min(max(int(edit.strength * len(edit.inside) + edit.rng.random()), 1), most_in_a_bar)


GESTURES = (
    Gesture("ghost notes", ghost_notes, every_bar, "sharpen", {"drums": 3}),
    Gesture("new kicks", new_kicks, every_bar, "walk", {"drums": 3}),
    Gesture("hat doubles", hat_doubles, every_bar, "sharpen", {"drums": 2}),
    Gesture("open hats", open_hats, every_bar, "walk", {"drums": 2}, ("rhythm",)),
    Gesture("fill", fill, last_beats, "contour", {"drums": 6}),
    Gesture("break", drop_out, last_beats, "contour", {"drums": 1.5}),
    Gesture("fewer hits", fewer_hits, every_bar, "smooth", {"drums": 1}),
    Gesture("slower pulse", slower_pulse, ending, "smooth", {"drums": 0.3}),
    Gesture("other beats", other_beats, every_bar, "walk", {"drums": 1.5}),
)
