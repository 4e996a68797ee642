"""A piano part whose right hand plays chords, which are varied over the same left hand."""

from collections.abc import Iterable
from itertools import chain, count
from statistics import fmean

from phasewalk.music.table import TickNote
from phasewalk.variation.editing.events import notes_of, without
from phasewalk.variation.editing.voicings import LOW, Voicing, roughness
from phasewalk.variation.gesture import Edit, Gesture, Operator, Placement
from phasewalk.variation.operators.comping import broken_chords, new_rhythm, spread_chords
from phasewalk.variation.operators.feels import sustained
from phasewalk.variation.passage import Event, Passage, per_passage
from phasewalk.variation.planning.placements import ending, every_bar, figures

#: The right hand spans this many semitones, and goes no lower than the E below middle C.
HAND, LOWEST = 12, LOW + 4


def _chords(events: Iterable[Event]) -> list[Event]:
    hands = (
        Event(e.position, tuple(n for n in e.notes if n.pitch >= max(e.pitch - HAND, LOWEST)))
        for e in events
    )
    return [hand for hand in hands if len(hand.classes) > 1]


@per_passage
def is_comped(passage: Passage) -> bool:
    """Most of the top line is the top of a chord. A tune in thirds is still a tune."""
    chords = {chord.position for chord in _chords(passage.events) if len(chord.notes) > 2}
    return fmean([event.position in chords for event in passage.line] or [0]) >= 0.5


def _in_right_hand(operator: Operator) -> Operator:
    def play(edit: Edit) -> list[TickNote]:
        chords = _chords(edit.events)
        if not chords:
            return edit.inside
        return without(edit.inside, chords) + operator(edit.with_inside(notes_of(chords)))

    return play


def inverted(edit: Edit) -> list[TickNote]:
    """The chords all go up to their next inversion, or all down."""
    passage, chords = edit.passage, edit.events
    bass = min(note.pitch for note in passage.notes)
    for way in edit.rng.sample((1, -1), 2):
        voicings = [_inversion(passage, chord, way) for chord in chords]
        missed = sum(new == chord.pitches for new, chord in zip(voicings, chords, strict=True))
        if 4 * missed <= len(chords) and bass < min(chord.pitches[0] for chord in chords):
            # Each voice keeps its place and its touch, so the top line stays on top.
            moves = zip(notes_of(chords), chain(*voicings), strict=True)
            return [note._replace(pitch=pitch) for note, pitch in moves]
    return edit.inside


def _inversion(passage: Passage, chord: Event, way: int) -> Voicing:
    """`way` is 1 for up. A chord stays if it would leave the register or get rougher."""
    kept = chord.pitches[::way][1:]
    # Where the dropped note was doubled, another is.
    wanted = chord.classes.difference(pitch % 12 for pitch in kept) or chord.classes
    added = next(p for p in count(kept[-1] + way, way) if p % 12 in wanted)
    new = tuple(sorted((*kept, added)))
    is_playable = added >= LOWEST and added in passage.palette.members
    return new if is_playable and roughness(new) <= roughness(chord.pitches) else chord.pitches


_COMPING: tuple[tuple[str, Operator, Placement, str, float], ...] = (
    ("new right-hand rhythm", new_rhythm, every_bar, "walk", 6),
    ("broken chords", broken_chords, every_bar, "walk", 3),
    ("spread chords", spread_chords, figures, "sharpen", 4),
    ("held chords", sustained, ending, "smooth", 4),
    ("inverted chords", inverted, ending, "rotate", 6),
)
GESTURES = tuple(
    Gesture(name, _in_right_hand(operator), placement, method, {"piano": weight}, suits=is_comped)
    for name, operator, placement, method, weight in _COMPING
)
