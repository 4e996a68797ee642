"""How far a channel is tuned from its keys: by its tuning parameters, or a wheel that stays put."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import mido

from phasewalk.formats.midi.notes import Played
from phasewalk.formats.midi.parser import Timed
from phasewalk.formats.midi.switches import BEND_AT_REST, RESET_CONTROLLERS, Held, spans_held

#: The registered parameters, with the values that they have until they are set.
BEND_RANGE, COARSE_TUNING = 0, 2
UNSET = {BEND_RANGE: 2, COARSE_TUNING: 64}
DATA_ENTRY, OTHER_PARAMETER, PARAMETER_LOW, PARAMETER_HIGH = 6, (98, 99), 100, 101
#: The wheel rests where it stays for the whole of this share of the notes.
MOST_NOTES = 0.75


class Tuning(NamedTuple):
    cents: int
    #: Where the wheel is away from its rest.
    bends: Held

    @property
    def by_key(self) -> tuple[int, ...]:
        """As `Clip.tuning` has it. A detuning of under a quarter tone changes no pitch."""
        return tuple(range(self.cents, self.cents + 12_800, 100)) if abs(self.cents) > 50 else ()


def tuning_of(messages: Sequence[Timed], notes: Sequence[Played]) -> Tuning:
    """`messages` act on the track of these notes, which are on one channel."""
    channel, first = notes[0].channel, notes[0].start
    own = [
        (tick, m)
        for tick, m in messages
        if m.type in ("pitchwheel", "control_change") and m.channel == channel
    ]
    values = _parameters([m for tick, m in own if tick <= first])
    moves = ((t, m) for t, m in own if m.type == "pitchwheel" or m.is_cc(RESET_CONTROLLERS))
    rest = _wheel_at_rest([(tick, getattr(m, "pitch", 0)) for tick, m in moves], notes)

    def is_bent(message: mido.Message) -> bool | None:
        return abs(message.pitch - rest) > BEND_AT_REST if message.type == "pitchwheel" else None

    centred = 0, mido.Message("pitchwheel", channel=channel)
    bends = spans_held([centred, *own], is_bent)[channel]
    if rest and bends and bends[0][0] == 0 and (bends[0][1] or first + 1) <= first:
        # The wheel is set some time before the first note.
        del bends[0]
    semitones = values[COARSE_TUNING] - UNSET[COARSE_TUNING] + values[BEND_RANGE] * rest / 8192
    return Tuning(round(100 * semitones), bends)


def _parameters(messages: Sequence[mido.Message]) -> dict[int, int]:
    values, chosen = dict(UNSET), dict[int, int]()
    for message in (m for m in messages if m.is_cc()):
        if message.control in (PARAMETER_LOW, PARAMETER_HIGH):
            chosen[message.control] = message.value
        elif message.control in OTHER_PARAMETER:
            chosen.clear()
        elif message.control == DATA_ENTRY and chosen.get(PARAMETER_HIGH) == 0:
            values[chosen.get(PARAMETER_LOW, -1)] = message.value
    return values


def _wheel_at_rest(moves: Sequence[tuple[int, int]], notes: Sequence[Played]) -> int:
    if not moves:
        return 0
    moves = [move for n, move in enumerate(moves) if not n or move[1] != moves[n - 1][1]]
    ticks, still = [tick for tick, _ in moves], Counter[int]()
    for note in notes:
        before = bisect_right(ticks, note.start)
        if before and bisect_left(ticks, note.stop) <= before:
            still[moves[before - 1][1]] += 1
    rest, count = still.most_common(1)[0] if still else (0, 0)
    return rest if count >= MOST_NOTES * len(notes) and abs(rest) > BEND_AT_REST else 0
