"""A drummer's answer: the groove with an idea of its own, a fill, and a last hit to land on."""

from collections.abc import Collection

from msgspec.structs import replace

from phasewalk.duet.developments import EARLY
from phasewalk.duet.drafts import Draft, Drafter
from phasewalk.duet.judging import CHANCE, distance_cost
from phasewalk.duet.settings import AMOUNT
from phasewalk.features.events import event_onsets
from phasewalk.features.listening import ClipAnalysis, analyse_clip
from phasewalk.music.pads import GENERAL_MIDI, STANDARD_KIT
from phasewalk.music.table import BEAT, tick_notes

#: More would be too long a text for a parameter.
MOST_PADS = 18


def kit_of(call: ClipAnalysis, heard: Collection[int]) -> str:
    """The pads that are known to exist, as the pipeline's `kit`."""
    pads = {pad: GENERAL_MIDI[pad] for pad in sorted(heard) if pad in GENERAL_MIDI}
    pads |= STANDARD_KIT if call.clip.percussion else {}
    return ",".join(f"{pad}:{kind}" for pad, kind in list(pads.items())[:MOST_PADS]) or "own"


def without_landing(call: ClipAnalysis) -> ClipAnalysis:
    """A call that stops on a strong beat has a last hit too, which is no part of its groove."""
    onsets = event_onsets(call.heard)
    end = round(int(onsets[-1]) / (2 * BEAT)) * 2 * BEAT
    if end < 4 * BEAT or abs(onsets[-1] - end) > EARLY or onsets[0] >= end - EARLY:
        return call
    notes = tuple(note for note in call.clip.notes if note.start * BEAT < end - EARLY)
    return analyse_clip(replace(call.clip, notes=notes, length=end / BEAT), "drums")


def drum_answer(drafter: Drafter, *, lands: bool) -> Draft:
    call, amount = drafter.call, drafter.settings[AMOUNT]
    own = tick_notes(call.heard)

    def best(drafts: list[Draft], aim: float) -> Draft:
        return min(
            drafts,
            key=lambda draft: (
                distance_cost(own, draft.notes, aim, pitched=False) + CHANCE * drafter.rng.random()
            ),
        )

    grooves = [
        take
        for method in ("auto", "improvise")
        for take in drafter.takes(own, own, method=method, amount=0.3 + 0.7 * amount)
    ]
    idea, groove = best(grooves or [Draft("", own)], 0.7 * amount)
    fills = drafter.takes(groove, groove, method="fill", amount=0.1 + 0.8 * amount)
    fill, notes = best(fills or [Draft("", groove)], amount)
    notes, loudest = drafter.steered(notes), max(own, key=lambda note: note.velocity)
    if lands:
        pads = [*call.kit.pads("kick", spare=True)[:1], *call.kit.pads("cymbal", spare=True)[:1]]
        notes = [note for note in notes if note.start < call.end - EARLY] + [
            loudest._replace(start=call.end, end=call.end + BEAT // 4, pitch=pad)
            for pad in pads or [loudest.pitch]
        ]
    ideas = [each for each in idea.split(", ") if each and not (fill and each == "fill")]
    return Draft(", ".join([*ideas, *filter(None, [fill])]) or "the same again", notes)
