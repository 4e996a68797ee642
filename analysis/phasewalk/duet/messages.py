"""MIDI messages as tuples of bytes, and keeping count of the notes that they leave sounding."""

from typing import NamedTuple

Message = tuple[int, ...]
#: A channel, from 0, and a pitch.
Voice = tuple[int, int]
Seconds = float

NOTE_OFF, NOTE_ON, CONTROL, SYSTEM = 0x80, 0x90, 0xB0, 0xF0
POSITION, TICK, START, CONTINUE, STOP = 0xF2, 0xF8, 0xFA, 0xFB, 0xFC
SUSTAIN, SOSTENUTO, ALL_SOUND_OFF, ALL_NOTES_OFF = 64, 66, 120, 123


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


class Sounding:
    """The notes and pedals that a stream of messages has left down."""

    def __init__(self) -> None:
        self.notes: dict[Voice, None] = {}
        self.pedals: dict[tuple[int, int], None] = {}

    def passed(self, message: Message) -> list[Message]:
        """The message as it should go on, so that each note has exactly one release."""
        voice = voice_of(message)
        if strikes(message):
            again = [release_of(voice)] if voice in self.notes else []
            self.notes[voice] = None
            return [*again, message]
        if releases(message):
            if voice not in self.notes:
                return []
            del self.notes[voice]
        elif sets(message, SUSTAIN, SOSTENUTO) and message[2]:
            self.pedals[voice] = None
        elif sets(message, SUSTAIN, SOSTENUTO):
            self.pedals.pop(voice, None)
        return [message]

    def silenced(self) -> list[Message]:
        lifts = [(CONTROL | channel, pedal, 0) for channel, pedal in self.pedals]
        messages = [*map(release_of, self.notes), *lifts]
        self.notes, self.pedals = {}, {}
        return messages
