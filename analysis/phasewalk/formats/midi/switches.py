"""Where a channel's sustain pedal is down, and where its wheel is off centre."""

from collections import defaultdict
from collections.abc import Callable, Iterable

import mido

from phasewalk.formats.midi.parser import Timed

SUSTAIN_PEDAL, RESET_CONTROLLERS = 64, 121
#: A wheel at rest is rarely at exactly 0. This is under 2 cents at the usual range.
BEND_AT_REST = 64
#: Ticks between which something holds. It may run to the end.
Held = list[tuple[int, int | None]]


def pedal_down(message: mido.Message) -> bool | None:
    return bool(message.value >= 64) if message.is_cc(SUSTAIN_PEDAL) else None


def wheel_bent(message: mido.Message) -> bool | None:
    return abs(message.pitch) > BEND_AT_REST if message.type == "pitchwheel" else None


def spans_held(
    messages: Iterable[Timed], state_of: Callable[[mido.Message], bool | None]
) -> dict[int, Held]:
    """For each channel, where a switch is on."""
    spans: dict[int, Held] = defaultdict(list)
    since: dict[int, int] = {}
    for tick, message in messages:
        state = False if message.is_cc(RESET_CONTROLLERS) else state_of(message)
        if state:
            since.setdefault(message.channel, tick)
        elif state is not None and (start := since.pop(message.channel, tick)) < tick:
            spans[message.channel].append((start, tick))
    for channel, start in since.items():
        spans[channel].append((start, None))
    return spans
