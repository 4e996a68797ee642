"""The duet's composer: it hears a call after those before it, and has `plans.answers` answer it."""

import dataclasses
from dataclasses import dataclass
from itertools import pairwise
from random import Random

from msgspec.structs import replace

from phasewalk.duet.calls import EARLY
from phasewalk.duet.memory import Memory
from phasewalk.duet.settings import AMOUNT, REGISTER
from phasewalk.features.listening import ClipAnalysis, analyse_clip
from phasewalk.features.roles import ROLES
from phasewalk.music.clip import Clip, Note
from phasewalk.music.pads import GENERAL_MIDI, STANDARD_KIT
from phasewalk.music.table import BEAT
from phasewalk.parameters import DENSITY, ROLE, SEED, Settings
from phasewalk.plans.answers import Reply, Request, drum_answer, pitched_answer
from phasewalk.style import Style
from phasewalk.threads import on_one_thread
from phasewalk.variation.job import Progress
from phasewalk.variation.settings import resolve

LOWEST_BASS = 28
#: In beats: how long before a new chord the pedal comes up.
LIFT = 1 / 16
WARM_UP = (60, 62, 64, 67, 65, 64, 62, 67, 69, 67, 64, 65, 62, 64, 60, 62)


@dataclass(frozen=True)
class Answer:
    #: On the call's own beats.
    clip: Clip
    #: What it did and where, such as "inverted, comes home in bar 2".
    idea: str
    #: Empty for drums.
    key: str
    #: The identifier of the gesture that led it.
    gesture: str = ""


class Composer:
    """It learns only from `learn`, so an answer that is never played leaves no trace."""

    def __init__(self, style: Style | None = None) -> None:
        self.memory = Memory(style)
        self._count, self._last = 0, ""

    def warm_up(self, settings: Settings) -> None:
        """The first answer would otherwise wait for weights and idioms to load."""
        notes = tuple(Note(pitch, n / 2, 0.5) for n, pitch in enumerate(WARM_UP))
        for is_drums in (False, True):
            self.answer(Clip(notes, len(notes) / 2, percussion=is_drums), settings)

    @on_one_thread()
    def learn(self, call: Clip, answer: Answer | None, settings: Settings) -> None:
        if len((heard := self._heard(call, settings)).heard):
            self.memory.learn(heard)
        self._count += 1
        self._last = answer.gesture if answer else ""

    @on_one_thread()
    def answer(
        self,
        call: Clip,
        settings: Settings,
        *,
        is_turn: bool = False,
        progress: Progress = lambda _: None,
    ) -> Answer:
        """In a turn, it ends with the call's clip. Otherwise its close may come a little later."""
        heard, rng = self._heard(call, settings), Random(f"{settings[SEED]} {self._count}")
        own = resolve({each.name: settings.values[each.name] for each in (AMOUNT, DENSITY, SEED)})
        request = Request(heard, own, self.memory.style, rng, is_turn, self._last)
        if heard.is_pitched:
            history, key = self.memory.context(heard)
            progress(0)
            reply, name = pitched_answer(request, history, key), key.name
        else:
            heard = self._with_kit(heard if is_turn else _without_landing(heard))
            reply, name = drum_answer(request._replace(call=heard)), ""
        clip = _clip_of(reply, heard, 12 * settings[REGISTER] * heard.is_pitched)
        return Answer(clip, ", ".join(reply.ideas), name, reply.gesture)

    def _heard(self, call: Clip, settings: Settings) -> ClipAnalysis:
        told = next((role for role in ROLES if role == settings[ROLE]), None)
        heard = analyse_clip(call, told or self.memory.role_of(call))
        is_guess = not (told or call.percussion or self.memory.pads or heard.is_pitched)
        lowest = min(note.pitch for note in call.notes)
        # A few low notes are likelier a bass than a kit.
        return (
            analyse_clip(call, "bass")
            if is_guess and len(call.notes) < 6 and lowest >= LOWEST_BASS
            else heard
        )

    def _with_kit(self, call: ClipAnalysis) -> ClipAnalysis:
        """The pads that are known to exist: those heard so far, and a drum channel's usual ones."""
        pads = {pad: GENERAL_MIDI[pad] for pad in sorted(self.memory.pads) if pad in GENERAL_MIDI}
        return dataclasses.replace(call, pads=(STANDARD_KIT if call.clip.percussion else {}) | pads)


def _without_landing(call: ClipAnalysis) -> ClipAnalysis:
    """A drum call that stops on a strong beat has a last hit, which is no part of its groove."""
    first, last = call.heard["start"][[0, -1]] / BEAT
    end = 2 * round(last / 2)
    if end < 4 or abs(last - end) > EARLY or first >= end - EARLY:
        return call
    notes = tuple(note for note in call.clip.notes if note.start < end - EARLY)
    return analyse_clip(replace(call.clip, notes=notes, length=end), "drums")


def _clip_of(reply: Reply, call: ClipAnalysis, octave: int) -> Clip:
    """The pedal comes up at each bar line and new chord, and for the close."""
    octave *= all(0 <= note.pitch + octave < 128 for note in reply.notes)
    notes = {
        (start, pitch): Note(pitch + octave, start / BEAT, (end - start) / BEAT, velocity)
        for start, pitch, end, velocity, *_ in reply.notes
    }
    lines = [line for line in call.grid.bars.lines.tolist() if line < max(reply.changes, default=0)]
    presses = [
        (max(down, start / BEAT), min(up, stop / BEAT - LIFT))
        for down, up in call.clip.pedal
        for start, stop in pairwise(sorted({*lines, *reply.changes}))
    ]
    end = max(call.clip.end, *(note.end for note in notes.values()))
    return replace(
        call.clip,
        notes=tuple(notes.values()),
        length=end - call.clip.start,
        pedal=tuple((down, up) for down, up in presses if down < up),
    )
