"""What a drummer does to a groove, with the pulse and the backbone left alone."""

from collections import Counter
from statistics import median

from phasewalk.music.pads import CLAP, SIDE_STICK
from phasewalk.music.table import BEAT, TickNote, Ticks
from phasewalk.variation.editing.events import drawn, time_of
from phasewalk.variation.editing.hits import (
    HI_HATS,
    hit,
    is_loose,
    is_programmed,
    level,
    main_pad,
    ordinary_steps,
    pad_for,
    pads_played,
    positions_of,
)
from phasewalk.variation.gesture import Edit, Gesture
from phasewalk.variation.passage import HALF_BAR, OFFBEAT, ON_BEAT, SUBDIVISION, Passage
from phasewalk.variation.planning.placements import every_bar, last_bars

#: Shares of a pad's ordinary level: for a ghost note, a hat between the pulse, and an added kick.
GHOST, SOFT, FIRM = 0.36, 0.6, 0.85
#: The sixteenths of a bar on which a rim may be struck.
RIM_FIGURES = ((3, 6, 10), (3, 6, 14), (6, 11, 14), (3, 10, 13), (7, 10, 15))


def ghost_notes(edit: Edit) -> list[TickNote]:
    """Soft snare hits between the beats."""
    passage, pad = edit.passage, main_pad(edit.passage, "snare", "percussion", "tom")
    # A clap or a side stick has no soft stroke.
    if pad is None or pad in (CLAP, SIDE_STICK):
        return edit.inside
    busy = positions_of(edit, [pad, *pads_played(passage, "kick")])
    free = [n for n in ordinary_steps(edit) if n not in busy and passage.strength(n) < ON_BEAT]
    chosen = drawn(
        edit.rng, free, lambda n: 4 if passage.strength(n) == SUBDIVISION else 1, _count(edit, 3)
    )
    return edit.inside + [
        hit(passage, pad, n, GHOST * edit.rng.uniform(0.85, 1.15)) for n in chosen
    ]


def new_kicks(edit: Edit) -> list[TickNote]:
    """A kick is added, and may take the place of another. A house kick stays put."""
    passage, rng, pad = edit.passage, edit.rng, main_pad(edit.passage, "kick")
    if pad is None or is_programmed(passage, pad) or _is_ostinato(passage, pad):
        return edit.inside
    kicks, snares = positions_of(edit, [pad]), positions_of(edit, pads_played(passage, "snare"))
    notes = list(edit.inside)
    for _ in range(_count(edit, 1 if passage.target.amount < 0.55 else 2)):

        def weight(position: Ticks) -> float:
            # A quick kick leads into another. Straight after one, it stumbles.
            is_free = position not in snares and not any(
                0 <= position - n <= BEAT // 4 for n in kicks
            )
            return (
                passage.steps[position].weight * (1 + 2 * passage.strength(position))
                if is_free
                else 0
            )

        for position in drawn(rng, ordinary_steps(edit), weight, 1):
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
    free = [n for n in ordinary_steps(edit) if n not in busy and passage.strength(n) < ON_BEAT]

    def weight(position: Ticks) -> float:
        beat = passage.beats[passage.beat_index(position)]
        is_late = 2 * (position - beat) > passage.beat
        return (3 if is_late else 1) * (1 + (position - edit.span.start) / BEAT)

    return edit.inside + [
        hit(passage, pad, n, SOFT) for n in drawn(edit.rng, free, weight, _count(edit, 4))
    ]


def open_hats(edit: Edit) -> list[TickNote]:
    """The hat opens on an offbeat, and most often on the last."""
    passage, opened = edit.passage, pad_for(edit.passage, "open hat")
    closed = main_pad(passage, "hat")
    if closed is None or opened is None:
        return edit.inside
    hats, busy = (
        {passage.position(n.start): n for n in edit.inside if n.pitch == closed},
        positions_of(edit, [opened]),
    )
    # A roll is left whole.
    offbeats = [n for n in hats if passage.strength(n) == OFFBEAT and n not in busy]
    offbeats = [n for n in offbeats if not any(0 < abs(m - n) < BEAT // 4 for m in hats)]
    # Only over a kick on every beat does it open on every offbeat.
    kick = main_pad(passage, "kick")
    count = 4 if kick is not None and is_programmed(passage, kick) else _count(edit, 2)
    chosen = drawn(
        edit.rng,
        offbeats,
        lambda n: 3.0 ** ((n - edit.span.start) / BEAT),
        count,
    )
    loudness = round(FIRM * level(passage, opened if opened in passage.clip.kit.kinds else closed))
    return [
        note._replace(pitch=opened, velocity=max(note.velocity, loudness))
        if note in map(hats.get, chosen)
        else note
        for note in edit.inside
    ]


def rim_shots(edit: Edit) -> list[TickNote]:
    """A syncopated figure on a pad of its own."""
    passage = edit.passage
    kit, steps = passage.clip.kit, ordinary_steps(edit)
    pads = [
        pad
        for pad in kit.spare
        if kit.spare[pad] == "percussion" or (pad, kit.spare[pad]) == (SIDE_STICK, "snare")
    ]
    if not (pads and pads_played(passage, "kick")):
        return edit.inside
    pad, busy = edit.rng.choice(pads), positions_of(edit, pads_played(passage, "snare"))
    figure = [steps[n] for n in edit.rng.choice(RIM_FIGURES) if n < len(steps)]
    return edit.inside + [hit(passage, pad, n, SOFT) for n in figure if n not in busy]


def moved_rolls(edit: Edit) -> list[TickNote]:
    """A beat of the pulse that holds a roll is played, whole, on another beat too."""
    passage, pad = edit.passage, main_pad(edit.passage, "hat", "ride")
    beats: dict[Ticks, list[TickNote]] = {beat: [] for beat in passage.beats}
    for note in (note for note in passage.notes if note.pitch == pad):
        beats[passage.beats[passage.beat_index(passage.position(note.start))]].append(note)
    usual = median(map(len, beats.values()))
    rolls = [beat for beat, notes in beats.items() if len(notes) > usual + 1]
    plain = [b for b, notes in beats.items() if edit.span.holds(b) and 0 < len(notes) <= usual]
    if not (rolls and plain):
        return edit.inside
    roll, (beat,) = (
        edit.rng.choice(rolls),
        drawn(edit.rng, plain, lambda n: 4.0 ** -passage.strength(n), 1),
    )
    copies = (n._replace(start=n.start - roll + beat, end=n.end - roll + beat) for n in beats[roll])
    stay = {note.start: note for note in beats[beat]}
    notes = [note for note in edit.inside if note not in beats[beat]]
    return notes + [stay[n.start]._replace(end=n.end) if n.start in stay else n for n in copies]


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
    # The last half bar may hold a fill, which belongs only there.
    donors = [n for n in halves[:-1] if n != start and lengths[n] == lengths[start]]
    donors = [n for n in donors if passage.strength(n) == passage.strength(start)]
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


def _is_ostinato(passage: Passage, pad: int) -> bool:
    """Whether the pad plays one figure in every half bar, as a bossa's or a metal kick does."""
    half = max((passage.bars[0].end - passage.bars[0].start) // 2, 1)
    places = Counter(
        (passage.position(n.start) - passage.start) % half for n in passage.notes if n.pitch == pad
    )
    return len(places) > 1 and min(places.values()) >= 0.75 * (passage.end - passage.start) / half


def _count(edit: Edit, most_in_a_bar: int) -> int:
    return min(max(int(edit.strength * len(edit.inside) + edit.rng.random()), 1), most_in_a_bar)


GESTURES = (
    Gesture("ghost notes", ghost_notes, every_bar, "sharpen", {"drums": 2}),
    Gesture("new kicks", new_kicks, every_bar, "walk", {"drums": 1.5}),
    Gesture("hat doubles", hat_doubles, every_bar, "sharpen", {"drums": 0.8}),
    Gesture("hat rolls", moved_rolls, every_bar, "sharpen", {"drums": 3}),
    Gesture("rim shots", rim_shots, every_bar, "sharpen", {"drums": 0.6}),
    Gesture("open hats", open_hats, every_bar, "walk", {"drums": 3}, ("rhythm",)),
    Gesture("fewer hits", fewer_hits, every_bar, "smooth", {"drums": 2}),
    Gesture("slower pulse", slower_pulse, last_bars, "smooth", {"drums": 0}),
    Gesture("other beats", other_beats, every_bar, "walk", {"drums": 3}),
)
