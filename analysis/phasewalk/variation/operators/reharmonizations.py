"""Reharmonizing: each part moves to the take's new chords, and a tune stays."""

from bisect import bisect_right
from itertools import combinations, groupby, pairwise
from operator import attrgetter

from phasewalk.features.roles import PITCHED_ROLES
from phasewalk.music.table import BEAT, TickNote
from phasewalk.variation.editing.events import cut, notes_of, struck, time_of, without
from phasewalk.variation.editing.voicings import LOW, roughness
from phasewalk.variation.gesture import ONCE, Edit, Gesture, Operator
from phasewalk.variation.passage import ON_BEAT, Event, Passage
from phasewalk.variation.planning.placements import whole
from phasewalk.variation.planning.progressions import Change, is_inner_voice, new_chords, tune_stays

#: A run with more chord notes than this is a line, and each of them moves by itself.
LARGEST_VOICING = 6
#: Beside a semitone that a voice moves: a rough pair, and a note of the chord that is left out.
ROUGH, MISSING = 4, 3


def following(*, keeps_tunes: bool) -> Operator:
    def operator(edit: Edit) -> list[TickNote]:
        passage = edit.passage
        fixed = passage.unvaried
        changes = new_chords(
            passage.scene,
            fixed,
            keeps_tunes,
            passage.target.amount,
            edit.take_seed,
            passage.target.cadences,
        )
        index = passage.scene.clips.index(passage.clip)
        offset = int(passage.scene.scene.offsets[index][0])
        # Only those near the passage, so that a long clip costs no more for each.
        first = bisect_right(changes, passage.start + offset - BEAT, key=attrgetter("start"))
        last = max(note.end for note in passage.notes) + offset + BEAT
        changes = changes[max(first - 1, 0) : bisect_right(changes, last, key=attrgetter("start"))]
        tune = edit.line if keeps_tunes and tune_stays(passage.scene, index, fixed) else []

        def change_at(position: int, end: int = 0) -> Change:
            """A note that anticipates a chord has that chord."""
            ahead = position + offset + BEAT // 2
            time = ahead if end + offset - ahead >= BEAT // 2 else position + offset
            return next(
                (change for change in reversed(changes) if change.start <= time), changes[0]
            )

        notes = notes_of(tune)
        events = _restruck(passage, without(edit.inside, tune), changes, offset)
        for change, run in groupby(events, lambda event: change_at(event.position, event.end)):
            notes += _on_chord(passage, list(run), change)
        return notes

    return operator


def _restruck(
    passage: Passage, notes: list[TickNote], changes: list[Change], offset: int
) -> list[Event]:
    """A note that is held well into another chord is struck again there."""
    starts = [
        b.start - offset for a, b in pairwise(changes) if a.new != b.new and (a.steps or b.steps)
    ]
    result: list[TickNote] = []
    for event in passage.events_of(notes):
        rest = event
        for start in starts if passage.target.lock == "none" else ():
            if (
                rest.position + passage.beat <= start <= event.end - passage.beat // 2
                and start in passage.steps
            ):
                result += cut(rest, time_of(passage, start)).notes
                held = tuple(n for n in event.notes if n.end > start + passage.beat // 4)
                rest = struck(passage, Event(event.position, held), start, event.end)
        result += rest.notes
    return passage.events_of(result)


def _on_chord(passage: Passage, events: list[Event], change: Change) -> list[TickNote]:
    notes = notes_of(events)
    if not change.steps:
        return notes
    pitches = sorted({note.pitch for note in notes})
    if passage.clip.role == "bass":
        return _on_root(passage, events, _figure_moved(passage, pitches, change), change)
    if is_inner_voice(passage.scene, passage.scene.clips.index(passage.clip)):
        tones = [p for p in passage.palette.pitches if p % 12 in change.new[:3]] or pitches
        moved = {pitch: min((abs(tone - pitch), tone) for tone in tones)[1] for pitch in pitches}
    elif passage.clip.role == "melody":
        moved = _figure_moved(passage, pitches, change)
    else:
        settled = {
            n.pitch
            for e in events
            for n in e.notes
            if len(e.notes) > 1
            or passage.strength(e.position) >= ON_BEAT
            or n.pitch % 12 in change.old
        }
        moved = _voicing_moved(passage, sorted(settled) or pitches, change)
        passing = _figure_moved(passage, pitches, change)
        moved = passing | moved
    return [note._replace(pitch=moved[note.pitch]) for note in notes]


def _on_root(
    passage: Passage, events: list[Event], moved: dict[int, int], change: Change
) -> list[TickNote]:
    """A bass opens on the root, and its notes on the beat are the chord's."""
    notes = list[TickNote]()
    for event in events:
        is_settled = passage.strength(event.position) >= ON_BEAT
        is_settled |= event.end - event.onset >= passage.beat
        is_opening = event is events[0]
        classes = change.new[:1] if is_opening else change.new[:3]
        tones = [p for p in passage.palette.pitches if p % 12 in classes]
        for note in event.notes:
            pitch = moved[note.pitch]
            if tones and (is_settled or is_opening):
                pitch = min((abs(tone - pitch), tone) for tone in tones)[1]
            notes.append(note._replace(pitch=pitch))
    return notes


def _figure_moved(passage: Passage, pitches: list[int], change: Change) -> dict[int, int]:
    """Along the scale, by as many steps as the root moves, up or down as there is room."""
    classes, palette = passage.palette.key.classes, passage.palette.pitches
    scale = [pitch for pitch in range(-12, 140) if pitch % 12 in classes]
    places = [min(range(len(scale)), key=lambda n: (abs(scale[n] - pitch), n)) for pitch in pitches]
    ways = [[scale[n + steps] for n in places] for steps in (change.steps, change.steps - 7)]

    def cost(way: list[int]) -> int:
        return 20 * sum(not palette[0] <= p <= palette[-1] for p in way) + abs(way[0] - pitches[0])

    way = (p + 12 * (p < palette[0]) - 12 * (p > palette[-1]) for p in min(ways, key=cost))
    return dict(zip(pitches, way, strict=True))


def _voicing_moved(passage: Passage, pitches: list[int], change: Change) -> dict[int, int]:
    """A root in the bass goes to the new root, and the other voices move as little as they can."""
    has_seventh = len({pitch % 12 for pitch in pitches}) > 3
    chord = change.new[: 3 + has_seventh]
    if {pitch % 12 for pitch in pitches} <= {change.old[0], (change.old[0] + 7) % 12}:
        return _figure_moved(passage, pitches, change)
    tones = [pitch for pitch in passage.palette.pitches if pitch % 12 in chord]
    # Low down, a seventh is mud.
    tones = [pitch for pitch in tones if pitch >= LOW or pitch % 12 in chord[:3]]
    roots = [pitch for pitch in tones if pitch % 12 == chord[0] and pitch < pitches[-1] - 2]
    has_bass = len(pitches) > 2 and roots and (pitches[0] < 52 or len(pitches) > 3)
    bass = [min(roots, key=lambda pitch: abs(pitch - pitches[0] + 1))] if has_bass else []
    upper = pitches[len(bass) :]
    options = [p for p in tones if max([upper[0] - 6, *bass]) < p <= upper[-1] + 6]
    if not len(upper) <= min(len(options), LARGEST_VOICING) or len(options) > 14:
        nearest = (min(tones or [p], key=lambda tone: abs(tone - p)) for p in upper)
        return dict(zip(pitches, [*bass, *nearest], strict=True))

    def cost(voicing: tuple[int, ...]) -> int:
        whole, motion = (
            (*bass, *voicing),
            sum(abs(a - b) for a, b in zip(voicing, upper, strict=True)),
        )
        lacking = [each for each in chord if all(pitch % 12 != each for pitch in whole)]
        return (
            motion + ROUGH * roughness(whole) + MISSING * (len(lacking) + 2 * (chord[1] in lacking))
        )

    return dict(
        zip(pitches, (*bass, *min(combinations(options, len(upper)), key=cost)), strict=True)
    )


GESTURES = (
    Gesture(
        "new chords",
        following(keeps_tunes=True),
        whole,
        "reharmonize",
        dict.fromkeys(PITCHED_ROLES, 1),
        ("rhythm",),
        effort=ONCE,
    ),
)
