"""Polyphonic pressure names its note by the key, so in a take it has to follow that note."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence

from phasewalk.formats.midi.clock import Clock
from phasewalk.formats.midi.expression import Edits
from phasewalk.formats.midi.notes import NEW_RELEASE, NEW_STRIKE, Played, ticks_of
from phasewalk.formats.midi.parser import Track
from phasewalk.music.take import Part


def move_pressure(
    edits: Edits,
    track: Track,
    notes: Sequence[Played],
    part: Part,
    kept: Sequence[int | None],
    clock: Clock,
) -> None:
    """For notes on one channel. `kept` has the index of each source note that stays in place."""
    pressed = _pressure_of(track, notes)
    staying = set(kept)
    edits.stale.update(p for index, own in pressed.items() if index not in staying for p in own)
    for note, origin, index in zip(part.clip.notes, part.origins, kept, strict=True):
        if index is not None or origin.parent or origin.index not in pressed:
            continue
        model, (start, stop) = notes[origin.index], ticks_of(note, clock)
        pace = min(1, (stop - start) / max(model.stop - model.start, 1))
        for tick, message in (track[place] for place in pressed[origin.index]):
            # A cymbal is choked by pressure that comes after its short note.
            is_after = tick >= model.stop
            since = round((tick - model.start) * pace)
            at = stop + tick - model.stop if is_after else min(start + since, stop - 1)
            if not is_after or note.pitch == message.note or at == stop:
                rank = NEW_RELEASE if is_after else NEW_STRIKE
                edits.added.append((at, rank, message.copy(note=note.pitch)))


def _pressure_of(track: Track, notes: Sequence[Played]) -> dict[int, list[int]]:
    """By each note's index, the places of the pressure on its key until that is struck again."""
    on_key, pressed = defaultdict(list), defaultdict(list)
    for index, played in enumerate(notes):
        on_key[played.channel, played.note.pitch].append(index)
    for place, (_, message) in enumerate(track):
        if message.type == "polytouch" and (own := on_key.get((message.channel, message.note))):
            latest = bisect_right(own, place, key=lambda index: notes[index].on) - 1
            pressed[own[max(latest, 0)]].append(place)
    return dict(pressed)
