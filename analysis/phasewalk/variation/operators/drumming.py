"""What a drummer does to a groove, with the pulse and the backbone left alone."""

from collections import Counter
from dataclasses import replace
from statistics import median

from phasewalk.features.kit import TIMEKEEPING
from phasewalk.music.pads import CLAP, PEDAL_HAT, SIDE_STICK
from phasewalk.music.table import BEAT, TickNote, Ticks
from phasewalk.variation.editing.events import drawn
from phasewalk.variation.editing.hits import (
    as_at,
    by_beat,
    free_steps,
    groove_steps,
    hit,
    is_loose,
    is_ostinato,
    level,
    main_pad,
    own_fills,
    pad_for,
    pads_played,
    pattern_of,
    positions_of,
    same_beats,
    source_beats,
    stays_put,
)
from phasewalk.variation.gesture import Edit, Gesture
from phasewalk.variation.manners import is_improvised
from phasewalk.variation.passage import HALF_BAR, OFFBEAT, ON_BEAT, SUBDIVISION
from phasewalk.variation.planning.placements import every_bar, last_bars

#: Shares of a pad's ordinary level: for a ghost note, a hat between the pulse, and an added kick.
GHOST, SOFT, FIRM = 0.36, 0.6, 0.85
#: Times the strength: the share of the beats that come from another bar, and the chance of each
#: small addition to a played bar.
BEATS_TAKEN, TOUCHES = 1.5, 1.2
#: The sixteenths of a bar on which a rim may be struck.
RIM_FIGURES = ((3, 6, 10), (3, 6, 14), (6, 11, 14), (3, 10, 13), (7, 10, 15))


def ghost_notes(edit: Edit) -> list[TickNote]:
    """Soft snare hits between the beats."""
    passage, pad = edit.passage, main_pad(edit.passage, "snare", "percussion", "tom")
    # A clap or a side stick has no soft stroke.
    if pad is None or pad in (CLAP, SIDE_STICK):
        return edit.inside
    busy = positions_of(edit, [pad, *pads_played(passage, "kick")])
    free = [n for n in groove_steps(edit) if n not in busy and passage.strength(n) < ON_BEAT]
    chosen = drawn(
        edit.rng, free, lambda n: 4 if passage.strength(n) == SUBDIVISION else 1, _count(edit, 3)
    )
    return edit.inside + [
        hit(passage, pad, n, GHOST * edit.rng.uniform(0.85, 1.15)) for n in chosen
    ]


def new_kicks(edit: Edit) -> list[TickNote]:
    """A kick is added, and may take the place of another. A house kick stays put."""
    passage, rng, pad = edit.passage, edit.rng, main_pad(edit.passage, "kick")
    if (
        pad is None
        or stays_put(passage, pad)
        or (is_ostinato(passage, pad) and passage.target.pads is None)
    ):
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

        for position in drawn(rng, groove_steps(edit), weight, 1):
            loose = [
                n for n in notes if n.pitch == pad and is_loose(passage, n) and n in edit.inside
            ]
            if loose and rng.random() < 0.5:
                notes.remove(min(loose, key=lambda note: abs(note.start - position)))
            kicks.add(position)
            notes.append(hit(passage, pad, position, FIRM))
    return notes


def pushed_kick(edit: Edit) -> list[TickNote]:
    """The kick in the middle of the bar comes an eighth early or late, or both."""
    passage, pad = edit.passage, main_pad(edit.passage, "kick")
    if pad is None or pad in passage.clip.kit.steady or is_ostinato(passage, pad):
        return edit.inside
    kicks = {passage.position(note.start): note for note in edit.inside if note.pitch == pad}
    middle = next((n for n in kicks if passage.strength(n) == HALF_BAR), None)
    snares = positions_of(edit, pads_played(passage, "snare"))
    # In a one drop or half time, that kick is the beat.
    if middle is None or middle in {*own_fills(passage), *snares} or edit.span.start not in kicks:
        return edit.inside
    free = set(groove_steps(edit)) - snares
    sides = edit.rng.choice(((1,), (1,), (-1,), (-1, 1)))
    new = free.intersection(middle + side * BEAT // 2 for side in sides)
    if not new:
        return edit.inside
    notes = [note for note in edit.inside if note != kicks[middle]]
    return notes + [hit(passage, pad, n, 1) for n in sorted(new.difference(kicks))]


def hat_doubles(edit: Edit) -> list[TickNote]:
    """Soft hats between those of the pulse, most often where they lead into a beat."""
    passage, pad = edit.passage, main_pad(edit.passage, "hat", "ride", "open hat")
    pad = (
        pad
        if pad is not None
        else min(passage.clip.kit.pulse & {n.pitch for n in passage.notes}, default=None)
    )
    pad = main_pad(passage, "ride") if pad == PEDAL_HAT else pad
    if pad is None:
        return edit.inside
    busy = positions_of(edit, [pad, *pads_played(passage, *TIMEKEEPING)])
    free = [n for n in free_steps(edit, busy) if passage.strength(n) < ON_BEAT]

    def weight(position: Ticks) -> float:
        is_late = 2 * passage.phase(position) > passage.beat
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
    count = 4 if kick in passage.clip.kit.steady else _count(edit, 2)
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
    kit, steps = passage.clip.kit, groove_steps(edit)
    pads = [
        pad
        for pad in kit.spare
        if kit.spare[pad] == "percussion" or (pad, kit.spare[pad]) == (SIDE_STICK, "snare")
    ]
    if not (pads and pads_played(passage, "kick")):
        return edit.inside
    pad, busy = edit.rng.choice(pads), positions_of(edit, pads_played(passage, "snare"))
    figure = {edit.span.start + n * BEAT // 4 for n in edit.rng.choice(RIM_FIGURES)}
    figure = figure.intersection(steps) - busy
    return edit.inside + [hit(passage, pad, n, SOFT) for n in sorted(figure) if len(figure) > 1]


def moved_rolls(edit: Edit) -> list[TickNote]:
    """A beat of the pulse that holds a roll is played, whole, on another beat too."""
    passage, pad = edit.passage, main_pad(edit.passage, "hat", "ride")
    beats = by_beat(passage, (note for note in passage.notes if note.pitch == pad))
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
    # A pad that runs in eighths would be heard to stumble.
    most = 1.75 * (edit.span.end - edit.span.start) / BEAT
    counts = Counter(note.pitch for note in edit.inside)
    loose = [n for n in edit.inside if is_loose(edit.passage, n) and counts[n.pitch] < most]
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
    """Some beats are played as the next bar that differs there plays them."""
    passage, source, fills = edit.passage, source_beats(edit.passage), own_fills(edit.passage)
    crashes = set(pads_played(passage, "cymbal"))
    beats, donors = by_beat(passage, edit.inside), dict[Ticks, Ticks]()
    for beat in (b for b in passage.beats if edit.span.holds(b) and b not in fills):
        own = pattern_of(passage, source[beat], beat)
        anchors = pattern_of(passage, set(source[beat]).intersection(passage.anchors), beat)
        # In a pattern of two bars, the like bar is the next but one.
        others = same_beats(passage).get(beat, [])
        for donor in others[1::2] or others:
            theirs = pattern_of(passage, source[donor], donor)
            # A roll stays whole, and a crash where it is.
            is_like = (
                anchors <= theirs
                and not crashes & {pad for _, pad in theirs}
                and len(theirs) >= max(len(own) - 2, 1)
                and 2 * len(own & theirs) >= len(own)
            )
            if own != theirs and is_like and donor not in fills:
                donors.setdefault(beat, donor)
    count = min(max(round(BEATS_TAKEN * edit.strength * len(donors)), 1), len(donors))
    for beat in edit.rng.sample(sorted(donors), count):
        beats[beat] = as_at(passage, beat, donors[beat])
    return [note for notes in beats.values() for note in notes]


def another_pass(edit: Edit) -> list[TickNote]:
    """For a groove whose bars all differ: beats from other bars, and small additions."""
    edit = edit.with_inside(other_beats(edit))
    edit = edit.with_inside(_no_crash(edit))
    for touch in (new_kicks, pushed_kick, ghost_notes, open_hats):
        if edit.rng.random() < TOUCHES * edit.strength:
            edit = edit.with_inside(touch(replace(edit, strength=edit.strength / 4)))
    return edit.inside


def _no_crash(edit: Edit) -> list[TickNote]:
    """The second time round, the hat or ride takes the place of the crash that opened the first."""
    passage, pad, start = edit.passage, main_pad(edit.passage, "ride", "hat"), edit.passage.start
    cymbals, pulse = pads_played(passage, "cymbal"), pads_played(passage, *TIMEKEEPING)
    crashes = [n for n in edit.inside if n.pitch in cymbals and passage.position(n.start) == start]
    notes = [note for note in edit.inside if note not in crashes]
    is_silent = crashes and start not in positions_of(edit, pulse)
    return [*notes, hit(passage, pad, start, FIRM)] if pad is not None and is_silent else notes


def _count(edit: Edit, most_in_a_bar: int) -> int:
    return min(max(int(edit.strength * len(edit.inside) + edit.rng.random()), 1), most_in_a_bar)


GESTURES = (
    Gesture("ghost notes", ghost_notes, every_bar, "sharpen", {"drums": 2}),
    Gesture("new kicks", new_kicks, every_bar, "walk", {"drums": 1.5}),
    Gesture("hat doubles", hat_doubles, every_bar, "sharpen", {"drums": 0.8}),
    Gesture("hat rolls", moved_rolls, every_bar, "sharpen", {"drums": 3}),
    Gesture("rim shots", rim_shots, every_bar, "sharpen", {"drums": 0.4}),
    Gesture("open hats", open_hats, every_bar, "walk", {"drums": 3}, ("rhythm",)),
    Gesture("fewer hits", fewer_hits, every_bar, "smooth", {"drums": 1.5}),
    Gesture("slower pulse", slower_pulse, last_bars, "smooth", {"drums": 0}),
    Gesture("pushed kick", pushed_kick, every_bar, "walk", {"drums": 2}),
    Gesture("other beats", other_beats, every_bar, "walk", {"drums": 0.45}),
    Gesture("another pass", another_pass, every_bar, "walk", {"drums": 12}, suits=is_improvised),
)
