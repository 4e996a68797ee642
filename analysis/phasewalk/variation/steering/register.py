"""Lower or higher: a tune is transposed along its scale, and other parts move by octaves."""

import math
from collections.abc import Iterator, Sequence
from statistics import fmean

from phasewalk.music.table import TickNote
from phasewalk.variation.editing.fitting import Wish
from phasewalk.variation.editing.lines import rewritten
from phasewalk.variation.editing.voicings import roughness
from phasewalk.variation.gesture import Edit
from phasewalk.variation.passage import Passage
from phasewalk.variation.steering.moves import Direction, Move, layers_of, place_of

OCTAVE = 12
#: From this strength a tune moves by a whole octave, which keeps every interval.
WHOLE = 0.85
#: How firmly a transposed tune keeps its shape, and the share of the move that must hold.
FIRMNESS, LEAST = 2.0, 0.75


def _moves(edit: Edit, up: bool) -> list[Move]:
    passage, by = edit.passage, OCTAVE if up else -OCTAVE
    if passage.clip.role == "chords":
        return list(_inversions(edit, by))
    moves = list(_octaves(edit, by))
    is_untouched = abs(_height(passage, edit.notes) - _height(passage, passage.notes)) < 2
    if passage.clip.role == "melody" and edit.strength < WHOLE and is_untouched:
        wishes = [Wish(event, event.pitch + edit.strength * by, FIRMNESS) for event in edit.line]
        notes = rewritten(edit, wishes)
        size = abs(_height(passage, notes) - _height(passage, edit.notes))
        moves.insert(0, Move((-OCTAVE,), size, edit.notes, notes, LEAST))
    return moves


def _octaves(edit: Edit, by: int) -> Iterator[Move]:
    """A bar with its repeats, or a bass's figure on one root. A tune leads up and follows down."""
    passage = edit.passage
    for number, layer in enumerate(layers_of(passage, edit.notes)):
        units: dict[tuple[float, ...], list[TickNote]] = {}
        for event in layer:
            key: tuple[float, ...] = (-place_of(passage, event.position)[1],)
            if passage.policy.anchors == "roots":
                root = passage.harmony(event.position, event.end).root
                half = 2 * event.position < passage.start + passage.end
                key = (root, half)
            units.setdefault(key, []).extend(event.notes)
        for key, notes in units.items():
            # The lowest roots rise first, and the highest fall.
            height = min(n.pitch for n in notes) * by if passage.policy.anchors == "roots" else 0
            yield from _shifted(edit, (number * by, height, *key), notes, by)


def _inversions(edit: Edit, by: int) -> Iterator[Move]:
    """Each chord's voices move an octave in turn, always the one that leaves it clearest."""
    for notes in _chords(edit):
        pitches = sorted({note.pitch for note in notes})
        voicing, waiting = set(pitches), sorted(pitches, reverse=by < 0)
        # A bass note moves last going up, so that the chord stays on it, and first going down.
        if len(pitches) > 3:
            waiting.remove(pitches[0])
            waiting.insert(len(waiting) if by > 0 else 0, pitches[0])
        turn = 0.0
        while waiting:
            free = [pitch for pitch in waiting if pitch + by not in voicing]
            pitch = min(free, key=lambda p: roughness(tuple(sorted(voicing - {p} | {p + by}))))
            waiting.remove(pitch)
            voicing = voicing - {pitch} | {pitch + by}
            turn += 1 / len(pitches)
            yield from _shifted(edit, (round(turn, 1),), [n for n in notes if n.pitch == pitch], by)


def _chords(edit: Edit) -> list[list[TickNote]]:
    """The notes of each chord, with its restrikes and any single notes that move over it."""
    chords: list[list[TickNote]] = []
    for event in edit.events:
        if not chords or (
            len(event.notes) > 1 and set(event.pitches) - {n.pitch for n in chords[-1]}
        ):
            chords.append([])
        chords[-1] += event.notes
    return chords


def _shifted(edit: Edit, key: tuple[float, ...], notes: list[TickNote], by: int) -> Iterator[Move]:
    models = [edit.passage.by_origin.get(note.origin, note) for note in notes]
    gone = fmean(note.pitch - model.pitch for note, model in zip(notes, models, strict=True)) / by
    if gone < 0.75 and all(note.pitch + by in edit.passage.palette.members for note in notes):
        moved = [note._replace(pitch=note.pitch + by) for note in notes]
        yield Move(key, OCTAVE * len(notes) / len(edit.notes), notes, moved)


def _height(passage: Passage, notes: Sequence[TickNote]) -> float:
    return fmean(note.pitch for note in notes) if passage.clip.is_pitched else 0


def _distance(edit: Edit, up: bool, room: float) -> float:
    return edit.strength * min(room, OCTAVE)


def _stride(passage: Passage, whole: float) -> float:
    """A low chord may stand one inversion downwards, and turn to mud with the next."""
    return OCTAVE / 3 if passage.clip.role in ("chords", "piano") else math.inf


DIRECTION = Direction(("lower", "higher"), _height, lambda _: 1.0, _moves, _distance, _stride)
