"""Reading and adding a drum part's hits. A pitch is a pad here, and never a height."""

from collections import Counter
from collections.abc import Iterable
from statistics import median

from phasewalk.music.pads import HAND_DRUMS, Kind
from phasewalk.music.table import BEAT, TickNote, Ticks
from phasewalk.variation.editing.events import time_of
from phasewalk.variation.gesture import Edit
from phasewalk.variation.passage import Passage, per_passage

#: These choke each other, so they are never struck together.
HI_HATS: tuple[Kind, ...] = ("hat", "open hat")
#: A fill has at least this many hits that the groove lacks.
FILL_HITS = 2
#: Below this weight, the middle of a triplet is not part of the groove.
SHUFFLED = 0.6


def is_free_pad(passage: Passage, pad: int) -> bool:
    """Whether the user lets it change."""
    return passage.target.pads is None or pad in passage.target.pads


def stays_put(passage: Passage, pad: int) -> bool:
    """Whether the pad is `steady`, as a house kick is, unless the user has picked pads."""
    return pad in passage.clip.kit.steady and passage.target.pads is None


def main_pad(passage: Passage, *kinds: Kind) -> int | None:
    """The most played pad of the first of these kinds that the passage has, or its hand drum."""
    played = _hits_by_pad(passage)
    for kind in kinds:
        if pads := [
            pad
            for pad in passage.clip.kit.pads(kind)
            if pad in played and is_free_pad(passage, pad)
        ]:
            return max(
                pads, key=lambda pad: (kind == "percussion" and pad in HAND_DRUMS, len(played[pad]))
            )
    return None


def pads_played(passage: Passage, *kinds: Kind) -> list[int]:
    return [pad for pad in passage.clip.kit.pads(*kinds) if pad in _hits_by_pad(passage)]


def pads_for(passage: Passage, kind: Kind) -> list[int]:
    """Those that are played or, failing that, those that are known to exist.

    A part with no kick or snare, such as a loop of hats, is no whole kit and gets no drums.
    """
    is_kit = kind in HI_HATS or pads_played(passage, "kick", "snare")
    spare = passage.clip.kit.pads(kind, spare=True) if is_kit else []
    played, spare = (
        [p for p in pads if is_free_pad(passage, p)] for pads in (pads_played(passage, kind), spare)
    )
    return played or spare


def pad_for(passage: Passage, kind: Kind) -> int | None:
    played = main_pad(passage, kind)
    return next(iter(pads_for(passage, kind)), None) if played is None else played


def ordinary_steps(edit: Edit) -> list[Ticks]:
    """The span's steps, less those that only rolls use."""
    first, late = edit.passage.beats[0], _second_sixteenth(edit.passage)
    straight = [n for n in edit.positions if (n - first) % (BEAT // 2) in (0, late)]
    is_straight = len(straight) * BEAT >= 3 * (edit.span.end - edit.span.start)
    return straight if is_straight else edit.positions


@per_passage
def _second_sixteenth(passage: Passage) -> Ticks:
    """Its place in an eighth. Sixteenths swung onto a finer grid are still the groove's own."""
    phases = Counter((event.position - passage.beats[0]) % (BEAT // 2) for event in passage.events)
    return max(range(BEAT // 4, BEAT // 2, passage.step), key=phases.__getitem__, default=BEAT // 4)


def groove_steps(edit: Edit) -> list[Ticks]:
    """`ordinary_steps`, less the source's fills and the middle of a shuffle's triplets."""
    return list(filter(_in_groove(edit.passage).__contains__, ordinary_steps(edit)))


def free_steps(edit: Edit, pulse: set[Ticks]) -> list[Ticks]:
    """The groove's steps that the pulse leaves. A roll's triplets do not suit straight eighths."""
    passage, beats = edit.passage, len(edit.positions) * edit.passage.step / BEAT
    is_straight = 2 * sum(passage.phase(n) == BEAT // 2 for n in pulse) >= beats
    barred = (BEAT // 3, 2 * BEAT // 3) if is_straight else ()
    return [n for n in groove_steps(edit) if n not in pulse and passage.phase(n) not in barred]


@per_passage
def _in_groove(passage: Passage) -> set[Ticks]:
    return {
        n
        for n, step in passage.steps.items()
        if not in_own_fill(passage, n) and (passage.phase(n) != BEAT // 3 or step.weight > SHUFFLED)
    }


def positions_of(edit: Edit, pads: Iterable[int | None]) -> set[Ticks]:
    """Where in the span these pads are struck."""
    wanted = set(pads)
    return {edit.passage.position(note.start) for note in edit.inside if note.pitch in wanted}


def is_loose(passage: Passage, note: TickNote) -> bool:
    """Not of the pulse, the backbone or a fill, and no crash."""
    kit = passage.clip.kit
    is_fixed = note.pitch in kit.pulse or kit.kinds.get(note.pitch) == "cymbal"
    is_fixed |= not is_free_pad(passage, note.pitch)
    return not (is_fixed or note in passage.anchors or in_own_fill(passage, note.start))


def level(passage: Passage, pad: int) -> float:
    """The velocity of the pad's ordinary, accented hits."""
    velocities = sorted([note.velocity for note in _hits_by_pad(passage).get(pad, passage.notes)])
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


def is_ostinato(passage: Passage, pad: int) -> bool:
    """Whether the pad plays one figure in every half bar, as a bossa's or a metal kick does."""
    half = max((passage.bars[0].end - passage.bars[0].start) // 2, 1)
    places = Counter(
        (passage.position(n.start) - passage.start) % half for n in passage.notes if n.pitch == pad
    )
    return len(places) > 1 and min(places.values()) >= 0.75 * (passage.end - passage.start) / half


def by_beat(passage: Passage, notes: Iterable[TickNote]) -> dict[Ticks, list[TickNote]]:
    """By the start of each of the passage's beats."""
    beats: dict[Ticks, list[TickNote]] = {beat: [] for beat in passage.beats}
    for note in notes:
        beats[passage.beat_start(passage.position(note.start))].append(note)
    return beats


def pattern_of(passage: Passage, notes: Iterable[TickNote], start: Ticks) -> set[tuple[Ticks, int]]:
    return {(passage.position(note.start) - start, note.pitch) for note in notes}


def as_at(passage: Passage, beat: Ticks, donor: Ticks) -> list[TickNote]:
    """The source's hits of the beat `donor`, played at `beat`. Those that both have stay exact."""
    source = source_beats(passage)
    stay = {(passage.position(note.start), note.pitch): note for note in source[beat]}
    notes = []
    for note in source[donor]:
        position = passage.position(note.start) - donor + beat
        time = time_of(passage, position)
        copy = note._replace(start=time, end=time + note.end - note.start)
        notes.append(stay.get((position, note.pitch), copy))
    return notes


@per_passage
def source_beats(passage: Passage) -> dict[Ticks, list[TickNote]]:
    return by_beat(passage, passage.notes)


@per_passage
def same_beats(passage: Passage) -> dict[Ticks, list[Ticks]]:
    """For each beat, those at its place in the other bars, from the next bar on."""
    places = {b: b - bar.start for bar in passage.bars for b in passage.beats if bar.holds(b)}
    order = list(places)
    return {
        beat: [b for b in order[n + 1 :] + order[:n] if places[b] == places[beat]]
        for n, beat in enumerate(order)
    }


@per_passage
def own_fills(passage: Passage) -> frozenset[Ticks]:
    """The beats of the source's fills: at a bar's end, snares and toms that the groove lacks."""
    hands, beats = pads_played(passage, "snare", "tom"), source_beats(passage)
    struck = {
        beat: pattern_of(
            passage, (n for n in notes if n.pitch in hands and not _is_ghost(passage, n)), beat
        )
        for beat, notes in beats.items()
    }
    found: list[Ticks] = []
    for bar in passage.bars[1::2]:
        run, extra = [], 0
        for beat in reversed([beat for beat in passage.beats if bar.holds(beat)]):
            usual = min(
                (struck[b] for b in same_beats(passage)[beat]), key=len, default=struck[beat]
            )
            if not struck[beat] - usual:
                break
            run.append(beat)
            extra += len(struck[beat] - usual)
        found += run if extra >= FILL_HITS else ()
    return frozenset(found)


def in_own_fill(passage: Passage, position: Ticks) -> bool:
    return passage.beat_start(position) in own_fills(passage)


def _is_ghost(passage: Passage, note: TickNote) -> bool:
    return 2 * note.velocity < level(passage, note.pitch)


@per_passage
def _hits_by_pad(passage: Passage) -> dict[int, list[TickNote]]:
    hits: dict[int, list[TickNote]] = {}
    for note in passage.notes:
        hits.setdefault(note.pitch, []).append(note)
    return hits
