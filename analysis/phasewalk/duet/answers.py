"""An answer to a call, by the engine's four steps.

Listen hears the call after those before it. Plan develops its motifs and closes them. The pipeline
plays and checks the way to that close, in the style learned so far, and the best draft is kept.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from random import Random

import numpy as np
from msgspec.structs import replace

from phasewalk.duet.cadences import closed
from phasewalk.duet.developments import EARLY, FIGURE, Notes, developments, events_of
from phasewalk.duet.judging import distance_cost, pitch_cost
from phasewalk.duet.memory import Memory
from phasewalk.duet.scales import Scale, scale_of
from phasewalk.duet.settings import AMOUNT
from phasewalk.errors import PhasewalkError
from phasewalk.features.events import event_onsets
from phasewalk.features.listening import ClipAnalysis, analyse_clip
from phasewalk.features.roles import ROLES
from phasewalk.music.clip import Clip, Note
from phasewalk.music.pads import GENERAL_MIDI, STANDARD_KIT
from phasewalk.music.table import BEAT, Ticks, playing, tick_notes
from phasewalk.parameters import DENSITY, REGISTER, ROLE, SEED, Settings
from phasewalk.processes import on_one_thread
from phasewalk.style import Style
from phasewalk.variation import pipeline
from phasewalk.variation.job import Job

#: The pipeline hears no more than this of an answer's end, which bounds its time.
VARIED_BEATS, VARIED_NOTES = 16, 72
DRAFTS = 4
LOWEST_BASS = 28
WARM_UP = (60, 62, 64, 67, 65, 64, 62, 67, 69, 67, 64, 65, 62, 64, 60, 62)
#: These keep the call's notes and so its virtues, and would be chosen too often.
HANDICAPS = {"taken up": 0.35, "ending repeated": 0.35}
#: Only so many developments of a long call are judged.
JUDGED_NOTES = 2500
#: What it costs to develop a call as the last was, and how much chance has to say.
AGAIN, CHANCE = 0.6, 0.8
#: What each bit of surprise costs, in the style learned so far.
SURPRISE = 0.6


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
    def answer(self, call: Clip, settings: Settings, *, is_turn: bool = False) -> Answer:
        """In a turn, it ends with the call's clip. Otherwise its close may come a little later."""
        heard, rng = self._heard(call, settings), Random(f"{settings[SEED]} {self._count}")
        limit = heard.end + (0 if is_turn else 2 * BEAT)
        if not heard.is_pitched:
            return self._on_drums(heard, settings, rng, is_turn)
        context = self.memory.context(heard)
        scale = scale_of(context, is_line=heard.role in ("melody", "bass"))
        own = tick_notes(heard.heard)

        def cost(notes: Notes) -> float:
            distance = distance_cost(own, notes, settings[AMOUNT], pitched=True)
            return distance + pitch_cost(own, notes, scale)

        plans = list(developments(heard, scale))
        plans = rng.sample(plans, min(max(JUDGED_NOTES // len(own), 4), len(plans)))
        luck = {name: CHANCE * rng.random() + AGAIN * (name == self._last) for name, _ in plans}
        name, plan = min(
            ((name, closed(notes, heard, scale, limit)) for name, notes in plans),
            key=lambda each: (
                cost(each[1])
                + luck[each[0]]
                + HANDICAPS.get(each[0], 0)
                + CHANCE / 2 * rng.random()
            ),
        )
        drafts = self._endings(plan, heard, scale, settings, rng)

        def final_cost(draft: tuple[str, Notes]) -> float:
            tops = np.array([event[-1].pitch for event in events_of(draft[1])][-24:])
            moves = np.abs(np.diff(tops[-3:]))
            landing = 0.2 * (moves - 2).clip(min=0).sum() + (moves[-1:] == 0).sum()
            return (
                cost(draft[1])
                + SURPRISE * self.memory.surprise(tops, scale.key)
                + float(landing) * scale.is_line
                + (not draft[0])
            )

        idea, notes = min([*drafts, ("", plan)], key=final_cost)
        notes = self._steered(notes, heard, scale, settings, rng)
        pedal = call.pedal if name in ("sequenced", "inverted", "restated", "half inverted") else ()
        clip = _clip_of(notes, replace(call, pedal=pedal), limit if is_turn else None)
        return Answer(clip, ", ".join(filter(None, (name, idea))), scale.key.name)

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

    def _endings(
        self, plan: Notes, call: ClipAnalysis, scale: Scale, settings: Settings, rng: Random
    ) -> list[tuple[str, Notes]]:
        """Takes of the plan that keep its opening and its close."""
        events = events_of(plan)
        if len(events) <= FIGURE + 1:
            return []
        count = max(round(len(events) * (0.2 + 0.4 * settings[AMOUNT])), 2)
        # A line keeps the step to its close as well.
        kept = 2 if scale.is_line and len(events) > 2 * FIGURE else 1
        free = [note for event in events[-count - kept : -kept] for note in event]
        values = {"role": call.role, "scale": ",".join(map(str, sorted(scale.safe))), "takes": 2}
        return [
            take
            for method, amount in (("improvise", 1), ("auto", 0.4 + 0.5 * settings[AMOUNT]))
            for take in self._takes(
                plan, free, call, values | {"method": method, "amount": amount}, rng
            )
            if events_of(take[1])[-1][-1][:2] == events[-1][-1][:2]
        ]

    def _steered(
        self, notes: Notes, call: ClipAnalysis, scale: Scale | None, settings: Settings, rng: Random
    ) -> Notes:
        """Busier or sparser, and higher or lower. The close stays a close."""
        if settings[DENSITY]:
            free = [note for event in events_of(notes)[:-1] for note in event]
            values: dict[str, object] = {"role": call.role, "amount": 0, "takes": 1}
            values["density"] = settings[DENSITY]
            values |= {"scale": ",".join(map(str, sorted(scale.safe)))} if scale else {}
            notes = next(
                iter(self._takes(notes, free, call, values, rng, whole=True)), ("", notes)
            )[1]
        octave = 12 * round(settings[REGISTER] * 1.001) if scale else 0
        if all(0 <= note.pitch + octave < 128 for note in notes):
            return [note._replace(pitch=note.pitch + octave) for note in notes]
        return notes

    def _on_drums(
        self, call: ClipAnalysis, settings: Settings, rng: Random, is_turn: bool
    ) -> Answer:
        """The groove with an idea of its own, a fill, and a last hit to land on."""
        last = int(event_onsets(call.heard)[-1])
        landed = round(last / (2 * BEAT)) * 2 * BEAT
        if (
            not is_turn
            and landed >= 4 * BEAT
            and abs(last - landed) <= EARLY < landed - call.heard["start"][0]
        ):
            # The call had a last hit to land on too.
            rest = tuple(n for n in call.clip.notes if n.start * BEAT < landed - EARLY)
            call = analyse_clip(replace(call.clip, notes=rest, length=landed / BEAT), "drums")
        own, amount = tick_notes(call.heard), settings[AMOUNT]
        pads = {pad: GENERAL_MIDI[pad] for pad in sorted(self.memory.pads) if pad in GENERAL_MIDI}
        pads |= STANDARD_KIT if call.clip.percussion else {}
        kit = ",".join(f"{pad}:{kind}" for pad, kind in pads.items()) or "own"
        values = {"role": "drums", "kit": kit, "takes": 2}

        def best(drafts: list[tuple[str, Notes]], aim: float) -> tuple[str, Notes]:
            return min(
                drafts,
                key=lambda d: distance_cost(own, d[1], aim, pitched=False) + CHANCE * rng.random(),
            )

        grooves = [
            take
            for method in ("auto", "improvise")
            for take in self._takes(
                own, own, call, values | {"method": method, "amount": 0.3 + 0.7 * amount}, rng
            )
        ]
        idea, groove = best(grooves or [("", own)], 0.7 * amount)
        fills = self._takes(
            groove, groove, call, values | {"method": "fill", "amount": 0.8 * amount + 0.1}, rng
        )
        fill, notes = best(fills or [("", groove)], amount)
        notes = self._steered(notes, call, None, settings, rng)
        if not is_turn:
            loudest, kit_heard = max(own, key=lambda note: note.velocity), call.kit
            landing = [
                *kit_heard.pads("kick", spare=True)[:1],
                *kit_heard.pads("cymbal", spare=True)[:1],
            ]
            notes = [note for note in notes if note.start < call.end - EARLY] + [
                loudest._replace(start=call.end, end=call.end + BEAT // 4, pitch=pad)
                for pad in landing or [loudest.pitch]
            ]
        clip = _clip_of(notes, call.clip, call.end if is_turn else None)
        return Answer(clip, ", ".join(filter(None, (idea, fill))) or "one more hit", "")

    def _takes(
        self,
        notes: Notes,
        free: Notes,
        call: ClipAnalysis,
        values: Mapping[str, object],
        rng: Random,
        *,
        whole: bool = False,
    ) -> list[tuple[str, Notes]]:
        """The pipeline's takes, in which only the `free` notes change. None if it finds no room."""
        notes, bar = sorted(notes), int(np.diff(call.grid.bars.lines)[0])
        first = max(notes[-1].start - VARIED_BEATS * BEAT + bar, notes[-VARIED_NOTES:][0].start)
        start = call.start if whole else max((first + EARLY) // bar * bar, call.start)
        kept, some = [n for n in notes if n.start < start], [n for n in notes if n.start >= start]
        chosen = set(free)
        if not (selection := tuple(n for n, note in enumerate(some) if note in chosen)):
            return []
        end = max(call.end, notes[-1].start + (BEAT if call.is_pitched else 1))
        clip = replace(
            _clip_of(some, call.clip, None),
            start=start / BEAT,
            length=(end - start) / BEAT,
            loops=True,
            pedal=(),
            selection=selection if len(selection) < len(some) else (),
        )
        style = self.memory.style
        values = {"seed": rng.randrange(SEED.high), "drafts": DRAFTS, **values}
        job = Job((clip,), (0,), (), values | ({"style": "duet"} if style else {}))
        try:
            takes = pipeline.run(job, styles=(lambda _: style) if style else None).takes
        except PhasewalkError:
            return []
        return [
            (t.idea.split(" in bar")[0], kept + tick_notes(playing(t.parts[0].clip))) for t in takes
        ]


def _clip_of(notes: Notes, call: Clip, limit: Ticks | None) -> Clip:
    """Of two notes that are struck together on one pitch, one is kept."""
    ends = [min(note.end, limit or note.end) for note in notes]
    unique = {
        (note.start, note.pitch): Note(
            note.pitch, note.start / BEAT, max(end - note.start, 1) / BEAT, note.velocity
        )
        for note, end in sorted(zip(notes, ends, strict=True))
    }
    start = min(call.start, min(notes).start / BEAT)
    length = max(call.end, max(ends) / BEAT) - start
    return replace(call, notes=tuple(unique.values()), start=start, length=length)
