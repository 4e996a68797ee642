"""From moves on grid lines to notes, with the lengths, velocities and timing of their models."""

import numpy as np

from phasewalk.music.harmony import CLASHES
from phasewalk.music.table import BEAT, Floats, Ints, Table, from_rows
from phasewalk.variation.improvising.lore import events_of, moves_of, place_count, places_of
from phasewalk.variation.improvising.spans import Span
from phasewalk.variation.passage import Passage

#: A note that fills this much of its gap is legato, and fills a new gap likewise.
LEGATO = 0.7


def played(passage: Passage, span: Span, lines: Ints, path: Ints) -> Table:
    events, moves, grid = passage.derive(events_of), passage.derive(moves_of), passage.grid
    own = {int(events.lines[n]): n for n in range(span.first, span.stop)}
    closing = events.lines[span.stop - 1] + events.gaps[span.stop - 1] * grid.step
    gaps = np.diff(lines, append=max(closing, lines[-1] + grid.step)).tolist()
    chords = [moves.pitches[move] for move in path.tolist()]
    models, accents = moves.event[path], passage.derive(_accents)
    leans = (grid.lean(lines) - grid.lean(events.lines[models])).tolist()
    louder = np.round(accents[places_of(passage, lines)] - accents[events.places[models]])
    rows = []
    for n, (line, chord) in enumerate(zip(lines.tolist(), chords, strict=True)):
        model, lean, accent = int(models[n]), leans[n], int(louder[n])
        # Where the clip has such an event already, that one's touch is kept.
        if line in own and _can_stand_in(passage, own[line], chord):
            model, lean, accent = own[line], 0, 0
        shift, old_gap = line - int(events.lines[model]) + lean, int(events.gaps[model]) * grid.step
        for pitch, row in zip(chord, events.notes[model].tolist(), strict=True):
            start, old_pitch, end, velocity, parent, origin = row
            length = end - start
            if passage.role != "drums" and not passage.locked("rhythm"):
                if length > old_gap + BEAT // 8:
                    # A held note rings on until something would clash with it.
                    later = zip(lines[n + 1 :].tolist(), chords[n + 1 :], strict=True)
                    stops = (t for t, c in later if any(_rubs(pitch, other) for other in c))
                    same = (shift, pitch) == (0, old_pitch)
                    length = min(length, next(stops, max(closing, end * same)) - line)
                elif length >= LEGATO * old_gap:
                    length = max(length + gaps[n] - old_gap, min(length, gaps[n]) // 2)
                else:
                    length = min(length, gaps[n])
            loudness = min(max(velocity + accent, 1), 127) if accent else velocity
            rows.append(
                (start + shift, pitch, start + shift + max(length, 1), loudness, parent, origin)
            )
    return from_rows(rows)


def _can_stand_in(passage: Passage, event: int, chord: tuple[int, ...]) -> bool:
    pitches = tuple(passage.derive(events_of).notes[event]["pitch"].tolist())
    if passage.role == "drums" and not passage.locked("rhythm"):
        return pitches == chord
    return len(pitches) == len(chord)


def _rubs(pitch: int, other: int) -> bool:
    return pitch == other or bool(CLASHES[pitch % 12, other % 12])


def _accents(passage: Passage) -> Floats:
    """Half of how much louder than usual the clip plays at each place in the bar."""
    if passage.role == "drums":
        # Which pads fall on a place says more about its level than any accent does.
        return np.zeros(place_count(passage))
    events = passage.derive(events_of)
    levels = np.array([notes["velocity"].mean() for notes in events.notes])
    counts = np.bincount(events.places, minlength=place_count(passage))
    sums = np.bincount(events.places, levels - levels.mean(), len(counts))
    return np.asarray(sums / counts.clip(min=1) / 2)
