"""The notes that the player has played since the last answer, and those as a clip."""

import math
from collections import Counter
from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean, median

from phasewalk.duet.messages import (
    ALL_NOTES_OFF,
    ALL_SOUND_OFF,
    SUSTAIN,
    Message,
    Seconds,
    Voice,
    releases,
    sets,
    strikes,
    voice_of,
)
from phasewalk.duet.pulse import find_pulse
from phasewalk.duet.timeline import Timeline
from phasewalk.formats.midi.drums import DRUM_CHANNEL
from phasewalk.music.clip import Clip, Metre, Note

#: Notes struck within this many seconds are one chord. This share of its spread is kept.
CHORD, SPREAD = 0.05, 0.25
#: A key that is down for longer than both of these is a drone, or its release was lost.
HELD_BEATS, HELD_SECONDS = 9, 4.0
#: The rests that a player has taken in so many notes are waited out, up to so many seconds.
RECENT, LONGEST_REST = 64, 1.5
SHORTEST = 1 / 32


@dataclass
class Heard:
    channel: int
    pitch: int
    velocity: int
    start: Seconds
    #: When the key came up, and when the pedal let the note go. Infinite until then.
    release: Seconds = math.inf
    end: Seconds = math.inf


class Keyboard:
    """Pairs each note with its release."""

    def __init__(self) -> None:
        self.held: dict[Voice, Heard] = {}
        self.pedals: set[int] = set()
        self._ringing: dict[Voice, Heard] = {}

    def hear(self, now: Seconds, message: Message) -> Heard | None:
        """The note that the message starts, if any."""
        channel, _ = voice = voice_of(message)
        if strikes(message):
            self._release(now, voice)
            self._damp(now, voice)
            self.held[voice] = note = Heard(*voice, message[2], now)
            return note
        if releases(message):
            self._release(now, voice)
        elif sets(message, SUSTAIN) and message[2] >= 64:
            self.pedals.add(channel)
        elif sets(message, SUSTAIN, ALL_NOTES_OFF, ALL_SOUND_OFF):
            self.pedals.discard(channel)
            for each in [v for v in self.held if v[0] == channel and message[1] != SUSTAIN]:
                self._release(now, each)
            for each in [v for v in self._ringing if v[0] == channel]:
                self._damp(now, each)
        return None

    def _release(self, now: Seconds, voice: Voice) -> None:
        if note := self.held.pop(voice, None):
            note.release, self._ringing[voice] = now, note
            if note.channel not in self.pedals:
                self._damp(now, voice)

    def _damp(self, now: Seconds, voice: Voice) -> None:
        if note := self._ringing.pop(voice, None):
            note.end = now


class Phrase:
    def __init__(self, notes: Iterable[Heard]) -> None:
        self.notes = list(notes)

    def copy(self) -> "Phrase":
        """As it stands now, for another thread to work on."""
        return Phrase(map(copy, self.notes))

    @property
    def channel(self) -> int:
        return Counter(note.channel for note in self.notes).most_common(1)[0][0]

    def events(self) -> list[list[Heard]]:
        """Of drums and pitches together, only whichever has the busiest channel."""
        events, is_drums = list[list[Heard]](), self.channel == DRUM_CHANNEL
        for note in (n for n in self.notes if (n.channel == DRUM_CHANNEL) == is_drums):
            if events and note.start - events[-1][0].start <= CHORD:
                events[-1].append(note)
            else:
                events.append([note])
        return events

    def end(self, pause: Seconds, period: Seconds) -> Seconds:
        """When it is over, if no note comes first.

        That is after a pause, or a longer rest than the player has taken within it. The pedal does
        not count, and nor does a key that stays down for too long, or a pad that sends no release.
        """
        held, notes = max(HELD_BEATS * period, HELD_SECONDS), self.notes[-RECENT:]
        stop, rest = notes[0].start, 0.0
        for note in notes:
            rest = max(rest, note.start - stop if note.start - stop <= LONGEST_REST else 0)
            is_hit = note.channel == DRUM_CHANNEL
            stop = max(
                stop, note.start + period / 4 if is_hit else min(note.release, note.start + held)
            )
        gaps = [b.start - a.start for a, b in pairwise(notes) if b.start - a.start > CHORD]
        next_note = notes[-1].start + 1.3 * median(gaps or [0])
        return max(stop + pause, stop + 1.15 * rest, min(next_note, stop + LONGEST_REST))

    def pulse(self, expected: Seconds, doubt: float) -> Timeline:
        events = self.events()
        onsets = [fmean(note.start for note in event) for event in events]
        gaps = [b - a for a, b in pairwise(onsets)] or [1.0]
        # A note that is long, loud or one of many is likelier to be on a beat.
        weights = [math.sqrt(sum(note.velocity**2 for note in event)) for event in events]
        usual_gap, usual_weight = median(gaps), median(weights)
        accents = [
            min(max(math.sqrt(gap / usual_gap) * weight / usual_weight, 0.4), 2.5)
            for gap, weight in zip([*gaps, 1.5 * usual_gap], weights, strict=False)
        ]
        return find_pulse(onsets, accents, expected, doubt)

    def clip(self, line: Timeline, metre: Metre, until: Seconds) -> Clip:
        """On the timeline's own beats. Notes that still sound are taken to stop at `until`."""
        notes, pedal = [], list[tuple[float, float]]()
        for event in self.events():
            middle = fmean(note.start for note in event)
            for note in event:
                start = line.beat_at(middle + SPREAD * (note.start - middle))
                release, end = (line.beat_at(min(t, until)) for t in (note.release, note.end))
                if note.channel == DRUM_CHANNEL:
                    release = end = min(release, start + 1 / 8)
                notes.append(Note(note.pitch, start, max(release - start, SHORTEST), note.velocity))
                if end > release:
                    pedal.append((release - SHORTEST, end))
        return Clip(
            tuple(notes),
            max(note.end for note in notes),
            metres=(metre,),
            percussion=self.channel == DRUM_CHANNEL,
            pedal=_merged(pedal),
            tempos=((0.0, 60 / line.period),),
        )


def _merged(spans: list[tuple[float, float]]) -> tuple[tuple[float, float], ...]:
    """Notes that the pedal let go together were under one press of it."""
    presses: dict[float, float] = {}
    for start, end in sorted(spans, key=lambda span: span[::-1]):
        presses.setdefault(end, max(start, next(reversed(presses), start - 1) + SHORTEST))
    return tuple((start, end) for end, start in presses.items() if start < end)
