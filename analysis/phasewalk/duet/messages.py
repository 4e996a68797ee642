"""MIDI messages as tuples of bytes, and keeping count of what they leave sounding or off rest."""

from typing import NamedTuple

Message = tuple[int, ...]
#: A channel, from 0, and a pitch.
Voice = tuple[int, int]
Seconds = float

NOTE_OFF, NOTE_ON, KEY_PRESSURE, CONTROL = 0x80, 0x90, 0xA0, 0xB0
PROGRAM, PRESSURE, BEND, SYSTEM = 0xC0, 0xD0, 0xE0, 0xF0
POSITION, TICK, START, CONTINUE, STOP = 0xF2, 0xF8, 0xFA, 0xFB, 0xFC
SUSTAIN, SOSTENUTO, ALL_SOUND_OFF, ALL_NOTES_OFF = 64, 66, 120, 123
#: Modulation, breath, expression and the pedals. A knob such as volume has no position of rest.
AT_REST = {1: 0, 2: 0, 11: 127} | dict.fromkeys(range(SUSTAIN, 70), 0)


class Timed(NamedTuple):
    time: Seconds
    message: Message


def is_whole(message: Message) -> bool:
    """Whether it is a channel message with all of its bytes."""
    if not message or not NOTE_OFF <= message[0] < SYSTEM:
        return False
    return len(message) == (2 if 0xC0 <= message[0] < 0xE0 else 3) and max(message[1:]) < 128


def strikes(message: Message) -> bool:
    return message[0] & 0xF0 == NOTE_ON and message[2] > 0


def releases(message: Message) -> bool:
    return message[0] & 0xF0 in (NOTE_ON, NOTE_OFF) and not strikes(message)


def sets(message: Message, *controllers: int) -> bool:
    return message[0] & 0xF0 == CONTROL and message[1] in controllers


def voice_of(message: Message) -> Voice:
    return message[0] & 15, message[1]


def release_of(voice: Voice) -> Message:
    return NOTE_OFF | voice[0], voice[1], 0


def slot_of(message: Message) -> Message:
    """A control without its value."""
    return message[:2] if message[0] & 0xF0 in (KEY_PRESSURE, CONTROL) else message[:1]


def rest_of(slot: Message) -> Message | None:
    """What puts the control at rest, if it has such a position."""
    kind = slot[0] & 0xF0
    if kind == CONTROL and slot[1] in AT_REST:
        return *slot, AT_REST[slot[1]]
    if kind in (KEY_PRESSURE, PRESSURE):
        return *slot, 0
    return (*slot, 0, 64) if kind == BEND else None


class Sounding:
    """The notes that a stream of messages has left down, and the controls left off rest."""

    def __init__(self) -> None:
        self._notes: dict[Voice, None] = {}
        self._rests: dict[Message, None] = {}

    def passed(self, message: Message) -> list[Message]:
        """The message as it should go on, so that each note has exactly one release."""
        voice = voice_of(message)
        if strikes(message):
            again = [release_of(voice)] if voice in self._notes else []
            self._notes[voice] = None
            return [*again, message]
        if releases(message):
            if voice not in self._notes:
                return []
            del self._notes[voice]
        elif (rest := rest_of(slot_of(message))) == message:
            self._rests.pop(message, None)
        elif rest:
            self._rests[rest] = None
        return [message]

    def released(self) -> list[Message]:
        notes, self._notes = self._notes, {}
        return [*map(release_of, notes)]

    def silenced(self) -> list[Message]:
        rests, self._rests = self._rests, {}
        return [*self.released(), *rests]
