"""What a pianist does with the notes round a tune: doubles it, and changes the accompaniment."""

from itertools import pairwise

from phasewalk.music.table import TickNote
from phasewalk.variation.editing.events import followers, held, notes_of, struck, time_of, without
from phasewalk.variation.editing.voicings import LOW, voiced
from phasewalk.variation.gesture import Edit, Gesture
from phasewalk.variation.passage import HALF_BAR, ON_BEAT, Event
from phasewalk.variation.planning.placements import ending, figures

#: Semitones under the tune, in the order in which they are tried: octaves, thirds and sixths.
DOUBLINGS = ((12,), (3, 4, 5, 8, 9), (8, 9, 3, 4))
#: An added voice is this loud, beside the one that it doubles.
SOFTER = 0.85


def doubled_tune(edit: Edit) -> list[TickNote]:
    """In octaves, or on notes of the chord a third or a sixth below."""
    passage, intervals, added = edit.passage, edit.rng.choice(DOUBLINGS), []
    for event in (event for event in edit.line if len(event.notes) == 1):
        (note,), harmony = event.notes, passage.harmony(event.position, event.end)
        # A note of the chord that is foreign to the key is safe only where it is heard.
        chord = harmony.chord & harmony.sounding.union(passage.palette.key.classes)
        busy = {n.pitch for n in edit.notes if n.start < note.end and n.end > note.start}
        pitches = (note.pitch - interval for interval in intervals)
        fitting = (p for p in pitches if p % 12 in chord or (note.pitch - p) == 12)
        if pitch := next((p for p in fitting if p >= LOW + 4 and p not in busy), None):
            added.append(note._replace(pitch=pitch, velocity=round(SOFTER * note.velocity)))
    return edit.inside + added


def block_chords(edit: Edit) -> list[TickNote]:
    """A broken accompaniment is struck together, on the strong beats or on every beat."""
    passage, notes = edit.passage, notes_of(edit.line)
    least = edit.rng.choice((HALF_BAR, HALF_BAR, ON_BEAT))
    starts = [n for n in edit.positions if passage.strength(n) >= least]
    under = passage.events_of(without(edit.inside, edit.line))
    notes += notes_of(event for event in under if not starts or event.position < starts[0])
    for start, stop in zip(starts, [*starts[1:], edit.span.end], strict=False):
        events, chord = (
            [e for e in under if start <= e.position < stop],
            passage.harmony(start).chord,
        )
        pitches = sorted({n.pitch for n in notes_of(events) if n.pitch % 12 in chord})
        # Only fifths and octaves are clear over a low bass.
        pitches = [
            p for n, p in enumerate(pitches) if n == 0 or p - pitches[n - 1] > 4 or p > LOW + 3
        ]
        is_broken = len(events) > 1 and all(len(event.notes) == 1 for event in events)
        if not is_broken or len(pitches) < 2:
            notes += notes_of(events)
        else:
            block = held(struck(passage, events[0], start), time_of(passage, stop))
            notes += voiced(block, pitches[:4])
    return notes


def other_figure(edit: Edit) -> list[TickNote]:
    """The accompaniment plays as it does in another bar, on this bar's chords."""
    passage, (start, end, _) = edit.passage, edit.span
    bar = next((bar for bar in passage.bars if bar.holds(start)), passage.bars[0])
    donors = [other.start - bar.start for other in passage.bars if other != bar]
    own = without(edit.inside, edit.line)
    if not donors or len(passage.events_of(own)) < 3:
        return edit.inside
    back, notes = edit.rng.choice(donors), notes_of(edit.line)
    for event in passage.events_of(without(passage.notes, passage.line)):
        position = event.position - back
        if start <= position < end and position in passage.steps:
            there, here = passage.harmony(event.position), passage.harmony(position)
            shift = (here.root - there.root + 6) % 12 - 6
            options = [pitch for pitch in passage.palette.pitches if pitch % 12 in here.chord]
            pitches = {
                min(options, key=lambda p: abs(p - n.pitch - shift), default=n.pitch)
                for n in event.notes
            }
            same = next((e for e in passage.events_of(own) if e.position == position), None)
            if same and passage.strength(position) >= HALF_BAR:
                # The bass line stays.
                bass = same.notes[0].pitch
                pitches = {bass, *(pitch for pitch in sorted(pitches)[1:] if pitch > bass)}
            notes += voiced(same or struck(passage, event, position), pitches)
    # A figure with holes in it, or that now repeats a note, is no accompaniment.
    new, old = (passage.events_of(each) for each in (without(notes, edit.line), own))
    is_whole = len(new) >= len(old) and _repeats(new) <= _repeats(old)
    return notes if is_whole else edit.inside


def _repeats(events: list[Event]) -> int:
    return sum(len(a.notes) == 1 and a.notes[0].pitch == b.pitch for a, b in pairwise(events))


def bass_in_octaves(edit: Edit) -> list[TickNote]:
    """On the beats, the lowest note gets its octave or moves by one."""
    passage, notes, members = edit.passage, list(edit.inside), edit.passage.palette.members
    events, moves = passage.events_of(without(edit.inside, edit.line)), edit.rng.random() < 0.4
    floor = min((note.pitch for note in notes_of(events)), default=0) + 7
    for event, following in zip(events, followers(edit, events), strict=False):
        low = event.notes[0]
        busy = {n.pitch for n in edit.notes if n.start < following and n.end > low.start}
        free = [p for p in (low.pitch - 12, low.pitch + 12) if p in members and p not in busy]
        if free and low.pitch <= floor and passage.strength(event.position) >= ON_BEAT:
            notes = (
                without(notes, [Event(event.position, (low,))])
                if moves and free[0] < low.pitch
                else notes
            )
            notes.append(low._replace(pitch=free[0]))
    return notes


GESTURES = (
    Gesture("doubled tune", doubled_tune, ending, "sharpen", {"piano": 4}),
    Gesture("doubled figure", doubled_tune, figures, "sharpen", {"piano": 2.5}),
    Gesture("block chords", block_chords, ending, "smooth", {"piano": 0.7}),
    Gesture("new accompaniment", other_figure, figures, "walk", {"piano": 0.45}),
    Gesture("new last accompaniment", other_figure, ending, "walk", {"piano": 0.45}),
    Gesture("bass in octaves", bass_in_octaves, figures, "sharpen", {"piano": 1}),
)
