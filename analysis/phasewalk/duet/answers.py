"""An answer to a call, by the engine's four steps.

Listen hears the call after those before it. Plan develops its motifs and closes them. The pipeline
plays and checks the way to that close, in the style learned so far, and the best draft is kept.
"""

from dataclasses import dataclass
from random import Random

import numpy as np
from msgspec.structs import replace

from phasewalk.duet.cadences import closed
from phasewalk.duet.calls import beats_in
from phasewalk.duet.developments import FIGURE, Development, Notes, developments, events_of
from phasewalk.duet.drafts import Draft, Drafter, clip_of
from phasewalk.duet.drums import drum_answer, kit_of, without_landing
from phasewalk.duet.judging import CHANCE, distance_cost, pitch_cost
from phasewalk.duet.memory import Memory
from phasewalk.duet.scales import Scale, scale_of
from phasewalk.duet.settings import AMOUNT, REGISTER
from phasewalk.features.listening import ClipAnalysis, analyse_clip
from phasewalk.features.roles import ROLES
from phasewalk.music.clip import Clip, Note
from phasewalk.music.table import BEAT, Ticks, tick_notes
from phasewalk.parameters import ROLE, SEED, Settings
from phasewalk.processes import on_one_thread
from phasewalk.style import Style
from phasewalk.variation.job import Progress

LOWEST_BASS = 28
#: In beats: how long before a bar line the pedal comes up.
LIFT = 1 / 16
WARM_UP = (60, 62, 64, 67, 65, 64, 62, 67, 69, 67, 64, 65, 62, 64, 60, 62)
#: Of a long call, only as many developments are judged as have this many notes in all.
JUDGED_NOTES = 1500
#: These keep the call's notes, so they cost little and would be chosen too often.
HANDICAPS = {"taken up": 0.35, "ending repeated": 0.35}
#: The costs of developing a call as the last was, of each bit of surprise in the style learned so
#: far, and of keeping the plan's ending when the pipeline has others.
AGAIN, SURPRISE, PLAIN = 0.6, 0.6, 1.0


@dataclass(frozen=True)
class Answer:
    #: On the call's own beats.
    clip: Clip
    #: What it did, such as "sequenced, new ending".
    idea: str
    #: Empty for drums.
    key: str


class Composer:
    """It learns only from `learn`, so an answer that is never played leaves no trace."""

    def __init__(self, style: Style | None = None) -> None:
        self.memory = Memory(style)
        self._count, self._last = 0, ""

    def warm_up(self, settings: Settings) -> None:
        """The first answer would otherwise wait for weights to load and reservoirs to be built."""
        notes = tuple(Note(pitch, n / 2, 0.5) for n, pitch in enumerate(WARM_UP))
        self.answer(Clip(notes, len(notes) / 2), settings)

    @on_one_thread()
    def learn(self, call: Clip, answer: Answer | None, settings: Settings) -> None:
        if len((heard := self._heard(call, settings)).heard):
            self.memory.learn(heard)
        self._count += 1
        self._last = answer.idea.partition(",")[0] if answer else ""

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
        limit, style = heard.end if is_turn else None, self.memory.style
        if not heard.is_pitched:
            heard = heard if is_turn else without_landing(heard)
            kit = {"kit": kit_of(heard, self.memory.pads)}
            idea, notes = drum_answer(
                Drafter(heard, settings, kit, style, rng, progress), lands=not is_turn
            )
            return Answer(clip_of(notes, heard.clip, limit), idea, "")
        scale = scale_of(*self.memory.context(heard), is_line=heard.role in ("melody", "bass"))
        values = {"scale": ",".join(map(str, sorted(scale.safe)))}
        drafter = Drafter(heard, settings, values, style, rng, progress)
        name, plan = self._plan(drafter, scale, limit or heard.end + 2 * BEAT)
        idea, notes = self._ended(drafter, scale, plan)
        notes, octave = drafter.steered(notes), 12 * settings[REGISTER]
        if all(0 <= note.pitch + octave < 128 for note in notes):
            notes = [note._replace(pitch=note.pitch + octave) for note in notes]
        clip = clip_of(notes, call, limit)
        return Answer(
            _with_pedal_lifts(clip, notes), ", ".join(filter(None, (name, idea))), scale.key.name
        )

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

    def _plan(self, drafter: Drafter, scale: Scale, limit: Ticks) -> Development:
        call, rng = drafter.call, drafter.rng
        plans = list(developments(call, scale))
        plans = rng.sample(plans, min(max(JUDGED_NOTES // len(call.heard), 4), len(plans)))
        luck = {name: CHANCE * rng.random() + AGAIN * (name == self._last) for name, _ in plans}

        # A figure has few developments, and would always get the same.
        spread = CHANCE * (2 if len(events_of(plans[0].notes)) <= FIGURE else 0.5)

        def cost(plan: Development) -> float:
            drafter.progress(0)
            chance = luck[plan.name] + spread * rng.random()
            return _cost(drafter, scale, plan.notes) + HANDICAPS.get(plan.name, 0) + chance

        return min((Development(n, closed(p, call, scale, limit)) for n, p in plans), key=cost)

    def _ended(self, drafter: Drafter, scale: Scale, plan: Notes) -> Draft:
        """The best of the plan and of the pipeline's takes that keep its opening and its close."""
        events, amount = events_of(plan), drafter.settings[AMOUNT]
        if len(events) <= FIGURE + 1:
            return Draft("", plan)
        count = max(round(len(events) * (0.2 + 0.4 * amount)), 2)
        # A line keeps the step to its close as well.
        kept = 2 if scale.is_line and len(events) > 2 * FIGURE else 1
        free = [note for event in events[-count - kept : -kept] for note in event]
        takes = [
            take
            for method, share in (("improvise", 1), ("auto", 0.4 + 0.5 * amount))
            for take in drafter.takes(plan, free, method=method, amount=share)
            if events_of(take.notes)[-1][-1][:2] == events[-1][-1][:2]
        ]

        def cost(draft: Draft) -> float:
            tops = np.array([event[-1].pitch for event in events_of(draft.notes)][-24:])
            moves = np.abs(np.diff(tops[-3:]))
            landing = 0.2 * (moves - 2).clip(min=0).sum() + (moves[-1:] == 0).sum()
            return (
                _cost(drafter, scale, draft.notes)
                + SURPRISE * self.memory.surprise(tops, scale.key)
                + float(landing) * scale.is_line
                + PLAIN * (not draft.idea)
            )

        return min([*takes, Draft("", plan)], key=cost)


def _cost(drafter: Drafter, scale: Scale, notes: Notes) -> float:
    own, amount = tick_notes(drafter.call.heard), drafter.settings[AMOUNT]
    return distance_cost(own, notes, amount, pitched=True) + pitch_cost(own, notes, scale)


def _with_pedal_lifts(clip: Clip, notes: Notes) -> Clip:
    """The pedal comes up for the close, and at least once a bar, since the harmony has moved."""
    close, bar = min(events_of(notes)[-1]).start / BEAT, beats_in(clip.metres[0])
    presses = [
        (max(down, line), min(up, line + bar - LIFT, close))
        for down, up in clip.pedal
        for line in (np.arange(down // bar, up / bar) * bar).tolist()
    ]
    return replace(clip, pedal=tuple((down, up) for down, up in presses if down < up))
