"""What a track has set by some time, and the messages that lead from one such state to another."""

from collections.abc import Hashable, Iterator

import mido

from phasewalk.formats.midi.conductor import SIGNATURES
from phasewalk.formats.midi.looping import AT_FIRST, NO_LEVELS
from phasewalk.formats.midi.switches import RESET_CONTROLLERS

#: For each thing that is set, the messages that set it.
State = dict[tuple[Hashable, ...], tuple[mido.Message, ...]]
BANKS, DATA_ENTRY = (0, 32), (6, 38)
#: The controllers that choose a registered parameter, and those that choose any other.
REGISTERED, UNREGISTERED = (101, 100), (99, 98)
BEND_RANGE, USUAL_BEND_RANGE = ((101, 0), (100, 0)), 2
#: Reset All Controllers leaves the mix and the sound as they are.
NOT_RESET = (7, 8, 10, *range(70, 80), *range(91, 96))


def follow(state: State, message: mido.Message) -> bool:
    """Update the state. False if the message sets nothing that lasts."""
    if message.type in SIGNATURES:
        state[message.type,] = (message,)
    elif message.type == "sysex":
        state[message.type, message.data] = (message,)
    elif message.type in ("pitchwheel", "aftertouch"):
        state["level", message.channel, message.type] = (message,)
    elif message.type == "program_change":
        banks = (m for bank in BANKS for m in state.get(("bank", message.channel, bank), ()))
        state["program", message.channel] = (*banks, message)
    else:
        return message.is_cc() and _follow_controller(state, message)
    return True


def _follow_controller(state: State, message: mido.Message) -> bool:
    channel, control = message.channel, message.control
    if control in BANKS:
        state["bank", channel, control] = (message,)
    elif control in (*REGISTERED, *UNREGISTERED):
        pair = REGISTERED if control in REGISTERED else UNREGISTERED
        chosen = {m.control: m for m in (*state.get(("choice", channel), ()), message)}
        state["choice", channel] = tuple(chosen[each] for each in pair if each in chosen)
    elif control in DATA_ENTRY:
        choice = state.get(("choice", channel), ())
        parameter = tuple((m.control, m.value) for m in choice)
        state["parameter", channel, parameter, control] = (*choice, message)
    elif control == RESET_CONTROLLERS:
        for key in [key for key in state if key[:2] == ("level", channel)]:
            if key[2] not in NOT_RESET:
                del state[key]
        return False
    elif control in NO_LEVELS:
        return False
    else:
        state["level", channel, control] = (message,)
    return True


def chase(state: State, wanted: State) -> Iterator[mido.Message]:
    """The messages that make `state` into `wanted`. It is updated as they are given."""
    at_rest = {key: _at_rest(key, messages) for key, messages in state.items() if key not in wanted}
    # Setting a parameter or a program changes the choice or the bank, so those come last.
    steps = sorted((at_rest | wanted).items(), key=lambda step: step[0][0] in ("choice", "bank"))
    for key, messages in steps:
        if state.get(key) != messages:
            for message in messages:
                follow(state, message)
                yield message


def _at_rest(
    key: tuple[Hashable, ...], messages: tuple[mido.Message, ...]
) -> tuple[mido.Message, ...]:
    """As before anything set it. What has no known value at rest stays as it is."""
    *choice, last = messages
    if last.type == "pitchwheel":
        return (last.copy(pitch=0),)
    if last.type == "aftertouch":
        return (last.copy(value=0),)
    if last.type == "time_signature":
        return (mido.MetaMessage("time_signature"),)
    if key[0] == "level" and last.control in AT_FIRST:
        return (last.copy(value=AT_FIRST[last.control]),)
    if key[0] == "parameter" and key[2] == BEND_RANGE:
        return (*choice, last.copy(value=USUAL_BEND_RANGE if last.control == 6 else 0))
    return messages
