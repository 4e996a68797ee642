"""Reading and adding a drum part's hits. A pitch is a pad here, and never a height."""

from collections import Counter
from collections.abc import Iterable
from statistics import median

from phasewalk.music.pads import Kind
from phasewalk.music.table import BEAT, TickNote, Ticks
from phasewalk.variation.editing.events import time_of
from phasewalk.variation.gesture import Edit
from phasewalk.variation.passage import Passage, per_passage

#: These choke each other, so they are never struck together.
HI_HATS: tuple[Kind, ...] = ("hat", "open hat")


def main_pad(passage: Passage, *kinds: Kind) -> int | None:
    """The most played pad of the first of these kinds that the passage has."""
    played = _hits_by_pad(passage)
    for kind in kinds:
        if pads := [pad for pad in passage.clip.kit.pads(kind) if pad in played]:
            return max(pads, key=lambda pad: len(played[pad]))
    return None


def pads_played(passage: Passage, *kinds: Kind) -> list[int]:
    return [pad for pad in passage.clip.kit.pads(*kinds) if pad in _hits_by_pad(passage)]


def pads_for(passage: Passage, kind: Kind) -> list[int]:
    """Those that are played or, failing that, those that are known to exist.

    A part with no kick or snare, such as a loop of hats, is no whole kit and gets no drums.
    """
    is_kit = kind in HI_HATS or pads_played(passage, "kick", "snare")
    spare = passage.clip.kit.pads(kind, spare=True) if is_kit else []
    return pads_played(passage, kind) or spare


def pad_for(passage: Passage, kind: Kind) -> int | None:
    played = main_pad(passage, kind)
    return next(iter(pads_for(passage, kind)), None) if played is None else played


def ordinary_steps(edit: Edit) -> list[Ticks]:
    """The span's steps, less those that only rolls use."""
    straight = [n for n in edit.positions if (n - edit.passage.beats[0]) % (BEAT // 4) == 0]
    is_straight = len(straight) * BEAT >= 3 * (edit.span.end - edit.span.start)
    return straight if is_straight else edit.positions


def positions_of(edit: Edit, pads: Iterable[int | None]) -> set[Ticks]:
    """Where in the span these pads are struck."""
    wanted = set(pads)
    return {edit.passage.position(note.start) for note in edit.inside if note.pitch in wanted}


def is_loose(passage: Passage, note: TickNote) -> bool:
    """Neither the pulse nor the backbone."""
    return note.pitch not in passage.clip.kit.pulse and note not in passage.anchors


def level(passage: Passage, pad: int) -> float:
    """The velocity of the pad's ordinary, accented hits."""
    velocities = sorted(note.velocity for note in _hits_by_pad(passage).get(pad, passage.notes))
    return median(velocities[len(velocities) // 2 :])


def hit(passage: Passage, pad: int, position: Ticks, loudness: float) -> TickNote:
    """`loudness` is a share of the pad's `level`."""
    model, start = _hits_by_pad(passage).get(pad, passage.notes)[0], time_of(passage, position)
    end = start + min(
        model.end - model.start, passage.step * max(passage.beat // 4 // passage.step, 1)
    )
    return model._replace(
        pitch=pad, start=start, end=end, velocity=round(loudness * level(passage, pad))
    )


def is_programmed(passage: Passage, pad: int) -> bool:
    """Whether the pad is struck on nearly every beat and seldom between, as a house kick is."""
    beats = Counter(
        passage.position(note.start) in passage.beats for note in _hits_by_pad(passage)[pad]
    )
    return beats[True] >= 0.8 * len(passage.beats) and beats[False] <= 0.35 * beats[True]


@per_passage
def _hits_by_pad(passage: Passage) -> dict[int, list[TickNote]]:
    hits: dict[int, list[TickNote]] = {}
    for note in passage.notes:
        hits.setdefault(note.pitch, []).append(note)
    return hits
