"""A music21 Stream as clips: what sounds, and when."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate

from music21 import expressions, instrument, key, note, stream

from phasewalk.errors import PhasewalkError
from phasewalk.formats.scores.layout import Bar, Head, Layout, Staff, Stream, layout_of
from phasewalk.formats.scores.piece import RECIPE_FIELD, ScorePiece
from phasewalk.formats.scores.tablature import tuning_of
from phasewalk.music.clip import MAX_BEATS, MAX_NOTES, Clip, Metre, Note

#: Grace notes are 32nds that lead up to the beat.
GRACE = Fraction(1, 8)


@dataclass(eq=False)
class Sound:
    """One note as it is heard, with the heads that are tied to make it."""

    start: Fraction
    length: Fraction
    heads: list[Head]
    #: For a grace note, the beat of the note that it leads to.
    leads_to: Fraction | None = None

    def note(self) -> Note:
        first = self.heads[0]
        return Note(first.pitch, float(self.start), float(self.length), first.velocity)


def piece_of(music: Stream, name: str) -> ScorePiece:
    """The piece keeps the Stream, and may add measures to it: pass a copy of a user's own."""
    score = _as_score(music)
    layout = layout_of(score)
    once = range(len(layout.bars))
    written, played = starts_of(layout, once), starts_of(layout, layout.order)
    _check_size(layout, max(played[-1], written[-1]))
    paper = [sounds_of(part, once, written) for part in layout.parts]
    heard = [sounds_of(part, layout.order, played) for part in layout.parts]
    plain = [[sound for sound in part if sound.leads_to is None] for part in paper]
    recipes = score.metadata.getCustom(RECIPE_FIELD) if score.metadata else ()
    tunings = [(staff, tuning_of(staff)) for staff in layout.staves]
    signature = score.recurse().getElementsByClass(key.KeySignature).first()
    return ScorePiece(
        name,
        _clips(layout, layout.order, heard, name),
        score=score,
        written=_clips(layout, once, plain, name),
        graces=tuple(
            tuple((float(s.leads_to), s.note()) for s in part if s.leads_to is not None)
            for part in paper
        ),
        route=tuple(
            (float(written[n]), float(written[n + 1]), float(now))
            for n, now in zip(layout.order, played, strict=False)
        ),
        bars=tuple((float(beat), bar.number) for beat, bar in _downbeats(layout, layout.order)),
        written_bars=tuple((float(beat), bar.number) for beat, bar in _downbeats(layout, once)),
        recipe=str(recipes[0]) if recipes else None,
        signature=(signature.sharps or 0) if signature else 0,
        fermatas=tuple(sorted({float(s.start) for part in plain for s in part if _has_fermata(s)})),
        room_below=min(
            (min(h.pitch for h in s.heads) - min(t.values()) for s, t in tunings if t), default=None
        ),
    )


def _has_fermata(sound: Sound) -> bool:
    marks = (mark for head in sound.heads for mark in head.element.expressions)
    return any(isinstance(mark, expressions.Fermata) for mark in marks)


def starts_of(layout: Layout, order: Sequence[int]) -> list[Fraction]:
    """Where each bar starts, then the end. A pickup closes a bar whose downbeat is beat 0."""
    bars = layout.bars
    lead = max(bars[0].full - bars[0].length, Fraction()) if len(bars) > 1 else Fraction()
    return list(accumulate((bars[n].length for n in order), initial=lead))


def sounds_of(
    part: Sequence[Staff], order: Sequence[int], starts: Sequence[Fraction]
) -> list[Sound]:
    by_bar: dict[int, list[Head]] = defaultdict(list)
    for staff in part:
        for head in staff.heads:
            by_bar[head.bar].append(head)
    sounds: list[Sound] = []
    tied: dict[tuple[int, Fraction], list[Sound]] = defaultdict(list)
    for bar, start in zip(order, starts, strict=False):
        sounds += _graces([head for head in by_bar[bar] if not head.length], start)
        # Of two heads in unison, the one that says it is tied gets the tie.
        for head in sorted(by_bar[bar], key=lambda h: (h.offset, h.tie in ("", "start"))):
            if not head.length:
                continue
            if waiting := tied.get((head.pitch, start + head.offset)):
                sound = waiting.pop(0)
                sound.length += head.length
                sound.heads.append(head)
            else:
                sounds.append(sound := Sound(start + head.offset, head.length, [head]))
            if head.tie in ("start", "continue"):
                tied[head.pitch, sound.start + sound.length].append(sound)
    return sorted(sounds, key=lambda sound: (sound.start, sound.heads[0].pitch))


def _graces(heads: Sequence[Head], start: Fraction) -> list[Sound]:
    runs: dict[tuple[int, Fraction], dict[int, list[Head]]] = defaultdict(dict)
    for head in heads:
        runs[id(head.holder), head.offset].setdefault(id(head.element), []).append(head)
    return [
        Sound(max(start + offset - len(run) * GRACE, Fraction()) + n * GRACE, GRACE, [head], beat)
        for (_, offset), run in runs.items()
        for beat in [start + offset]
        for n, together in enumerate(run.values())
        for head in together
    ]


def _as_score(music: Stream) -> stream.Score:
    if isinstance(music, stream.Score) and music.parts:
        score = music
    else:
        part = music
        if not isinstance(music, stream.Part):
            part = stream.Part([music] if isinstance(music, stream.Measure) else None)
            if not isinstance(music, stream.Measure):
                part.mergeElements(music)
        score = stream.Score([part])
        score.metadata = music.metadata
    for part in score.parts:
        if not part.hasMeasures() and part.recurse().notes:
            part.makeNotation(inPlace=True)
    return score


def _check_size(layout: Layout, beats: Fraction) -> None:
    counts = [0] * len(layout.bars)
    for head in (head for part in layout.parts for staff in part for head in staff.heads):
        counts[head.bar] += 1
    if beats > MAX_BEATS or sum(counts[bar] for bar in layout.order) > MAX_NOTES:
        raise PhasewalkError(
            f"plays over {MAX_NOTES:,} notes or {MAX_BEATS:,} beats. Export one movement at a time."
        )


def _downbeats(layout: Layout, order: Sequence[int]) -> list[tuple[Fraction, Bar]]:
    """A measure that only completes the one before it, as across a repeat sign, has none."""
    found: list[tuple[Fraction, Bar]] = []
    for n, start in zip(order, starts_of(layout, order), strict=False):
        bar = layout.bars[n]
        if not found:
            found.append((Fraction(), bar))
        elif bar.length >= bar.full or start + bar.length > found[-1][0] + found[-1][1].full:
            found.append((start, bar))
    return found


def _metres(layout: Layout, order: Sequence[int]) -> tuple[Metre, ...]:
    """A metre starts afresh after a bar of irregular length, so that bar lines stay true."""
    metres, expected = [], None
    for beat, bar in _downbeats(layout, order):
        if (beat, bar.numerator, bar.denominator) != expected:
            metres.append(Metre(bar.numerator, bar.denominator, float(beat)))
        expected = beat + bar.full, bar.numerator, bar.denominator
    return tuple(metres)


def _clips(
    layout: Layout, order: Sequence[int], parts: Sequence[Sequence[Sound]], name: str
) -> tuple[Clip, ...]:
    starts, metres = starts_of(layout, order), _metres(layout, order)
    tempos = {0.0: 120.0}
    for n, start in zip(order, starts, strict=False):
        for offset, bpm in layout.bars[n].tempos:
            tempos[0.0 if start + offset == starts[0] else float(start + offset)] = bpm
    return tuple(
        Clip(
            tuple(sound.note() for sound in sounds),
            float(starts[-1]),
            metres=metres,
            name=" ".join((getattr(staves[0].part, "partName", "") or name).split()),
            percussion=_is_on_drum_channel(staves[0].part)
            or all(
                isinstance(head.member, note.Unpitched) for staff in staves for head in staff.heads
            ),
            tempos=tuple(sorted(tempos.items())),
        )
        for staves, sounds in zip(layout.parts, parts, strict=True)
    )


def _is_on_drum_channel(part: Stream) -> bool:
    player = part.getElementsByClass(instrument.Instrument).first()
    # A named instrument with pitches is on channel 10 only by an exporter's counting.
    return (
        type(player) is instrument.Instrument and player.midiChannel == 9 and not player.midiProgram
    )
