"""What a file's controls have set so far, so that playing can start anywhere in it."""

from collections.abc import Iterable

from phasewalk.duet.messages import PROGRAM, SOSTENUTO, SUSTAIN, Message, rest_of, sets, slot_of

#: Bank select, and the controllers that choose and set a parameter such as the bend range.
SETUP_CONTROLLERS = (0, 32, 6, 38, 96, 97, 98, 99, 100, 101)
RESET_CONTROLLERS = 121


def is_setup(message: Message) -> bool:
    return message[0] & 0xF0 == PROGRAM or sets(message, *SETUP_CONTROLLERS)


class Controls:
    """The last value of each control. A channel's setup is kept whole, since its order matters."""

    def __init__(self, messages: Iterable[Message] = ()) -> None:
        self._slots: dict[Message, list[Message]] = {}
        for message in messages:
            self.add(message)

    def add(self, message: Message) -> None:
        channel = message[0] & 15
        if is_setup(message):
            self._slots.setdefault((PROGRAM | channel,), []).append(message)
            return
        if sets(message, RESET_CONTROLLERS):
            for slot in [slot for slot in self._slots if slot[0] & 15 == channel and rest_of(slot)]:
                del self._slots[slot]
        self._slots.pop(slot_of(message), None)
        self._slots[slot_of(message)] = [message]

    def changes_to(self, wanted: "Controls") -> list[Message]:
        """Only what differs, since a synth may fall silent while it loads a program again."""
        rests = [
            rest
            for slot, values in self._slots.items()
            if slot not in wanted._slots and (rest := rest_of(slot)) and values != [rest]
        ]
        changed = (new for slot, new in wanted._slots.items() if new != self._slots.get(slot))
        return rests + [message for values in changed for message in values]

    def lift_pedals(self) -> list[Message]:
        down = (values[0] for values in self._slots.values() if sets(values[0], SUSTAIN, SOSTENUTO))
        lifts: list[Message] = [(*message[:2], 0) for message in down if message[2]]
        for lift in lifts:
            self.add(lift)
        return lifts
