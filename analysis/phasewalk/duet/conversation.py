"""Call and response: whose turn it is, and when an answer is made, begun and given up."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from phasewalk.duet.answers import Answer, Composer
from phasewalk.duet.calls import EARLY, PICKUP, Call, beats_in, between, call_of, entry
from phasewalk.duet.clock import Clock
from phasewalk.duet.log import CALL, Log
from phasewalk.duet.loopback import Loopback
from phasewalk.duet.machine import Machine
from phasewalk.duet.messages import (
    CONTROL,
    STOP,
    SUSTAIN,
    Message,
    Seconds,
    Sounding,
    is_whole,
    releases,
)
from phasewalk.duet.phrases import LONGEST_REST, Heard, Keyboard, Phrase
from phasewalk.duet.schedule import Schedule, played
from phasewalk.duet.settings import METER, PAUSE, TRADE, period_in
from phasewalk.duet.tasks import Task
from phasewalk.duet.timeline import Timeline
from phasewalk.duet.turns import GRACE, Turn
from phasewalk.errors import counted
from phasewalk.music.clip import Metre
from phasewalk.parameters import Settings
from phasewalk.variation.job import Progress

#: An answer is begun this long before the call is due to end, and longer for each of its notes.
#: After a pause it is not begun until the keys have been still for a moment.
LEAD, LEAD_A_NOTE, STILL = 0.35, 0.003, 0.04
#: A player who comes back this soon into an answer, after a short rest, had not finished.
OVERLAP = 0.6
#: Later calls may then have a rest as long. Each answer that is heard out shortens it by this.
FADING = 0.8
#: A note may come this long before the Start that it belongs after.
BEFORE_START = 0.1
#: An answer is shortened to this share of its call at most, and then if the player cuts in again.
LEAST_ROOM = (0.6, 0.3)
#: Of a phrase with more notes than this, the first half is learned and let go.
MOST_NOTES = 384
#: The period to expect of an unknown player, and the shortest by which a pause is measured.
USUAL_PERIOD, SHORTEST_PERIOD = 0.55, 0.5
#: In octaves: how far the tempo may be from one that was told, last found, or usual.
TOLD, FOUND, UNKNOWN = 0.015, 0.25, 0.6
#: A call with fewer notes than this tells no tempo.
TELLS_TEMPO = 5
#: There is no answer to a turn in which nothing was played.
Proposal = tuple[Call, Answer | None]


@dataclass
class Reply:
    """An answer on its way out."""

    call: Call
    answer: Answer
    schedule: Schedule
    #: The beats of its first note and its end, on the schedule's line.
    start: float
    end: float
    #: The phrase that it answers, until it is too late to go on with that.
    phrase: Phrase | None


class Duet(Machine):
    def __init__(
        self,
        settings: Settings,
        composer: Composer,
        log: Log,
        *,
        thru: bool = False,
        grid: Timeline | None = None,
        metre: Metre | None = None,
    ) -> None:
        """`grid` is a file's beats. With `thru`, the player's messages are sent on."""
        super().__init__(settings, Clock(USUAL_PERIOD, settings[METER]), log)
        self.composer, self.thru, self.grid, self._metre = composer, thru, grid, metre
        #: The seconds in a beat, as last found in the playing.
        self.found: Seconds | None = None
        #: How long after its call's end the last answer was ready.
        self.lateness = 0.0
        self.phrase: Phrase | None = None
        self.reply: Reply | None = None
        self._keyboard, self._loopback, self._passed_on = Keyboard(), Loopback(), Sounding()
        self._draft: Task[Proposal] | None = None
        #: When a key last moved, and when a pause will have ended the phrase.
        self._moved = self._pause_ends = self._patience = 0.0
        #: The beats that the player left for each of the last answers, while they were too few.
        self._rooms: tuple[float, ...] = ()
        self._last: Reply | None = None
        self._turn = Turn(0, None, 0, 0, None)

    @property
    def metre(self) -> Metre:
        return self._metre or Metre(self.settings[METER])

    def period(self, now: Seconds) -> Seconds:
        if self.grid:
            beat = self.grid.beat_at(now)
            return self.grid.time_at(beat + 1) - self.grid.time_at(beat)
        return self._expected(now)[0]

    def hear(self, now: Seconds, message: Message) -> list[Message]:
        if self.is_finished:
            return []
        if not is_whole(message):
            super().hear(now, message)
            is_clocked = self.reply and self.reply.schedule.line is self.clock
            stopped = self._silenced(now) if message == (STOP,) and is_clocked else []
            return stopped + self._after_jump(now)
        if self._is_own(now, message):
            return []
        self.log.add(now, CALL, [message])
        note = self._keyboard.hear(now, message)
        sent = self._take(now, note) if note else []
        if self.phrase and (note or releases(message)):
            period = self.period(now)
            pause = max(self.settings[PAUSE] * max(period, SHORTEST_PERIOD), self._patience)
            was, self._pause_ends = self._pause_ends, self.phrase.end(pause, period)
            if note or self._pause_ends != was:
                self._moved = now
                if not self._traded:
                    self._drop_draft()
        return sent + self._sent(now, self._passed_on.passed(message) if self.thru else [])

    def advance(self, now: Seconds) -> list[Message]:
        if self.is_finished:
            return []
        self.clock.bar = beats_in(self.metre)
        sent = self._after_jump(now)
        if self.phrase:
            sent += self._await_end(now, self.phrase)
        if (reply := self.reply) and not self._is_held(reply):
            sent += self._sent(now, self._played(now, reply.schedule.until(now)))
            if reply.schedule.due() == math.inf:
                self._settle(reply)
                self.reply, self._patience = None, FADING * self._patience
            elif now >= self._settles(reply):
                self._settle(reply)
        return sent

    def due(self) -> Seconds:
        times = [self.clock.seam_ends]
        if self.phrase:
            times += [self._ends() if self._draft else self._begins()]
            times += [self._turn.refit_at] if self._traded and not self._draft else []
        if self.reply and not self._is_held(self.reply):
            times += [self.reply.schedule.due(), self._settles(self.reply)]
        return min(times)

    def tune(self, settings: Settings) -> None:
        super().tune(settings)
        self._drop_draft()

    def close(self, now: Seconds) -> list[Message]:
        return super().close(now) + self._passed_on.silenced()

    def _is_own(self, now: Seconds, message: Message) -> bool:
        return self._loopback.is_own(now, message)

    def _take(self, now: Seconds, note: Heard) -> list[Message]:
        """A note of the player's."""
        last, sent = self._last, []
        if last and not self.phrase:
            if self._is_landing(now):
                return []
            beat = last.schedule.line.beat_at(now)
            is_short = beat < last.end + PICKUP
            self._rooms = (*self._rooms[-1:], beat - last.start) if is_short else ()
        if reply := self.reply:
            if not self._traded and reply.phrase and now - self._moved <= LONGEST_REST:
                self.phrase, self._rooms = reply.phrase, ()
                self._patience = 1.1 * (now - self._moved)
            else:
                self._settle(reply)
            self.reply, sent = None, self._silenced(now)
        if not self.phrase:
            self.phrase = Phrase([])
            self._open_turn(now)
        self._last = None
        self.phrase.notes.append(note)
        self._turn.add_note(now)
        if len(self.phrase.notes) > MOST_NOTES * max(self.settings[TRADE] // 4, 1):
            self._learn(now, Phrase(self.phrase.notes[: MOST_NOTES // 2]))
            del self.phrase.notes[: MOST_NOTES // 2]
        return sent

    def _is_landing(self, now: Seconds) -> bool:
        """Whether a note now would end a traded call, on the first beat of its answer."""
        if not (self._traded and self._last) or self.phrase:
            return False
        return self._last.schedule.line.beat_at(now) < self._last.end - self._traded + GRACE

    def _after_jump(self, now: Seconds) -> list[Message]:
        """A Stop or a Start ends what was going on. A note may come a moment before a Start."""
        if not self._has_jumped(now):
            return []
        if self.reply:
            self._settle(self.reply)
        self.reply = self._last = None
        if self.phrase and now - self.phrase.notes[0].start > BEFORE_START:
            self._learn(now, self.phrase)
            self.phrase = None
        self._open_turn(now)
        return self._silenced(now)

    @property
    def _traded(self) -> float:
        """The beats in a turn."""
        return self.settings[TRADE] * beats_in(self.metre)

    def _open_turn(self, now: Seconds) -> None:
        self._drop_draft()
        bars = self.grid or (self.clock if self.clock.has_bars(now) else None)
        after = (self._last.schedule.line, self._last.end) if self._last else None
        self._turn = Turn(now, bars, beats_in(self.metre), self._traded, after)

    def _ends(self) -> Seconds:
        return self._turn.end(self._traded) if self._traded else self._pause_ends

    def _begins(self) -> Seconds:
        lead = LEAD + LEAD_A_NOTE * min(len(self.phrase.notes) if self.phrase else 0, 128)
        return max(self._ends() - lead, 0 if self._traded else self._moved + STILL)

    def _await_end(self, now: Seconds, phrase: Phrase) -> list[Message]:
        if self._traded and not self._draft:
            self._turn.refit(now, phrase, self._expected(now), self._later)
        if not self._draft and now >= self._begins():
            self._draft = self._later(self._composing(now, phrase), is_tentative=True)
        if not (self._draft and self._draft.result and now >= (ends := self._ends())):
            return []
        (call, answer), self._draft, self.phrase = self._draft.result, None, None
        self.lateness = now - ends
        if not answer:
            self._learn(now, phrase)
            return []
        self._begin(now, phrase, call, answer)
        self._loopback.suspect()
        return self._make_way(now, phrase.channel)

    def _make_way(self, now: Seconds, channel: int) -> list[Message]:
        # On an instrument that they share, the player's pedal would hold every note of the answer.
        return [(CONTROL | channel, SUSTAIN, 0)] if channel in self._keyboard.pedals else []

    def _composing(self, now: Seconds, phrase: Phrase) -> Callable[[Progress], Proposal]:
        """Work on copies, since the player goes on."""
        line, span = self._line(now), None
        if self._traded:
            span, beats = (self._turn.start, self._turn.start + self._traded), self._turn.line
            line = beats.timeline() if isinstance(beats, Clock) else beats
        until = self._ends() if span else now
        call = partial(call_of, phrase.copy(), line or self._expected(now), self.metre, until, span)
        return partial(self._compose, call, self.settings, self._rooms)

    def _compose(
        self,
        make: Callable[[], Call],
        settings: Settings,
        rooms: tuple[float, ...],
        progress: Progress,
    ) -> Proposal:
        clip, is_turn = (call := make()).clip, bool(settings[TRADE])
        if not clip.notes:
            return call, None
        if rooms and not is_turn:
            # The player came back before the last answer had closed, so this one is shorter.
            first = clip.notes[0].start
            stop = math.floor(first + rooms[-1] + EARLY)
            least = max(LEAST_ROOM[len(rooms) - 1] * (clip.length - first), 1.5)
            if first + least <= stop <= clip.length + 1:
                clip, is_turn = between(clip, 0, stop), True
        return call, self.composer.answer(clip, settings, is_turn=is_turn, progress=progress)

    def _begin(self, now: Seconds, phrase: Phrase, call: Call, answer: Answer) -> None:
        is_traded, notes = self.settings[TRADE], played(answer.clip, phrase.channel)
        has_bars = self._turn.has_bars if is_traded else call.has_bars
        line = (self.grid or self.clock) if has_bars else call.line
        beat = line.beat_at(now)
        if is_traded:
            shift, length = call.start + call.clip.length, call.clip.length
            notes = [note for note in notes if note[0] + shift >= beat - 2 * EARLY] or notes[-1:]
        else:
            first, length = call.start + notes[0][0], max(note[1] for note in notes)
            found = None if has_bars else call.line.period
            shift = call.start + entry(first, beat, call.clip.metres[0], found)
        if not has_bars and len(phrase.events()) >= TELLS_TEMPO:
            self.found = call.line.period
        schedule = Schedule(line)
        schedule.add(notes, shift)
        reply = Reply(call, answer, schedule, notes[0][0] + shift, shift + length, phrase)
        self.reply = self._last = reply

    def _is_held(self, reply: Reply) -> bool:
        return reply.schedule.line is self.clock and self.clock.is_stopped

    def _settles(self, reply: Reply) -> Seconds:
        return reply.schedule.line.time_at(reply.start) + OVERLAP if reply.phrase else math.inf

    def _settle(self, reply: Reply) -> None:
        """The call is over for good."""
        if phrase := reply.phrase:
            reply.phrase, line = None, reply.call.line
            self._learn(self._moved + LEAD, phrase, line, reply.answer)
            facts = [reply.answer.key or "drums", f"{60 / line.period:.0f} BPM"]
            self.log.say(
                f"{counted(len(phrase.notes), 'note')}, {', '.join(facts)}: {reply.answer.idea}"
            )

    def _learn(
        self,
        now: Seconds,
        phrase: Phrase,
        line: Timeline | None = None,
        answer: Answer | None = None,
    ) -> None:
        notes, metre, settings = phrase.copy(), self.metre, self.settings
        beats = line or self._line(now) or self._expected(now)
        until = max([now, *(note.release for note in notes.notes if note.release < math.inf)])

        def learn(_: Progress) -> None:
            clip = call_of(notes, beats, metre, until, None, longest=math.inf).clip
            self.composer.learn(clip, answer, settings)

        self._later(learn)

    def _line(self, now: Seconds) -> Timeline | None:
        return self.grid or (self.clock.timeline() if self.clock.has_bars(now) else None)

    def _expected(self, now: Seconds) -> tuple[Seconds, float]:
        """The period, and how sure that is."""
        if self.clock.has_tempo(now):
            return self.clock.period, TOLD
        if period := period_in(self.settings):
            return period, TOLD
        return (self.found, FOUND) if self.found else (USUAL_PERIOD, UNKNOWN)

    def _drop_draft(self) -> None:
        if self._draft:
            self._draft.is_wanted, self._draft = False, None

    def _sent(self, now: Seconds, messages: list[Message]) -> list[Message]:
        for message in messages:
            self._loopback.sent(now, message)
        return messages
