"""A song's ending: the loop's last bars again, and a last chord."""

from statistics import mode

import numpy as np

from phasewalk.compose.context import PHRASE_BARS
from phasewalk.features.listening import ClipAnalysis, SceneAnalysis
from phasewalk.music.chord import CHORDS
from phasewalk.music.table import (
    BEAT,
    EARLY,
    Table,
    TickNote,
    Ticks,
    from_rows,
    joined,
    spans_in_ticks,
)
from phasewalk.plans.palettes import LOWEST
from phasewalk.plans.songs.loops import Loop
from phasewalk.plans.songs.sheet import Sheet


def _last_chord_bar(loop: Loop, bars: int) -> int:
    """The chord lasts for two bars where there is room."""
    has_room = bars > PHRASE_BARS + 1 and not any(map(keeps_its_order, loop.parts))
    return bars - 2 if has_room else bars - 1


def tag_of(loop: Loop, bars: int) -> range | None:
    """The bars in which an outro plays the loop's last ones, so that they lead to its chord."""
    stop = _last_chord_bar(loop, bars)
    if any(map(keeps_its_order, loop.parts)):
        return None
    return range(stop - stop % loop.bars, stop) or None


def end_on_home_chord(sheet: Sheet) -> None:
    loop, heard = sheet.loop, sheet.loop.sources.heard
    triad = home_chord(heard)
    start = loop.edge(_last_chord_bar(loop, sheet.bars))
    for part, clip in enumerate(loop.parts):
        sheet.rest(part, start, sheet.end)
        if part not in loop.free:
            continue
        if not clip.is_pitched:
            sheet.crash(part, start)
        elif not clip.may_be_drums and (span := unbent_span(clip, start, sheet.end)):
            chord = _in_colour(triad, clip, heard)
            notes = last_chord(clip, loop.model(part), chord, *span)
            sheet.parts[part] = joined([sheet.parts[part], notes])


def home_chord(heard: SceneAnalysis) -> tuple[int, ...]:
    """Pitch classes from the root up: the tonic's, if the loop rests on that or leads to it.

    Otherwise it is the chord that the loop opens on. So it is too if that is the tonic's relative,
    since the two keys share their notes, or if the loop ends on its applied dominant.
    """
    chords = [CHORDS[chord].classes for chord in heard.progression.chords.tolist()]
    opening = mode(chords[: max(len(chords) // len(heard.scene.bars), 1)])
    tonic, _, third, _, fifth, sixth, _ = heard.key.key.classes
    is_major = (third - tonic) % 12 == 4
    other_third = (tonic + (3 if is_major else 4)) % 12
    rests = sum(chord[0] == tonic and other_third not in chord for chord in chords)
    is_home = 6 * rests >= len(chords) or chords[-1][0] == fifth
    is_relative = opening[:2] == ((sixth, tonic) if is_major else (third, fifth))
    root, leading = ((opening[0] + step) % 12 for step in (7, 11))
    is_applied = chords[-1][:2] == (root, leading) and leading not in heard.key.key.classes
    if not is_home or is_relative or is_applied:
        return tuple(opening[:3])
    return (tonic, third, fifth) if heard.shares[third] > 0 else (tonic, fifth)


def _in_colour(triad: tuple[int, ...], clip: ClipAnalysis, heard: SceneAnalysis) -> tuple[int, ...]:
    """After sevenths and ninths, a minor triad gets its seventh and a major one its ninth.

    A major seventh would rub against a tune that ends on the root.
    """
    firsts = np.flatnonzero(np.diff(clip.heard["start"]) > EARLY) + 1
    events = np.split(clip.heard["pitch"] % 12, firsts)
    is_rich = 2 * sum(len({*event.tolist()}) > 3 for event in events) > len(events)
    is_minor = (triad[1] - triad[0]) % 12 == 3
    colour = (triad[0] + (10 if is_minor else 2)) % 12
    return (*triad, colour) if is_rich and heard.shares[colour] else triad


def keeps_its_order(part: ClipAnalysis) -> bool:
    """Whether its bars would lose their bends, pedalling or metres if they moved."""
    clip = part.clip
    metres = {(metre.numerator, metre.denominator) for metre in clip.metres}
    return bool(clip.bends or clip.pedal or len(metres) > 1)


def unbent_span(clip: ClipAnalysis, start: Ticks, end: Ticks) -> tuple[Ticks, Ticks] | None:
    """The first stretch that opens on a beat and is clear of the loop's bends, as it goes round."""
    lap = start - start % (clip.end - clip.start) - clip.start
    bends = (spans_in_ticks(clip.clip.bends) + lap).tolist()
    for onset in range(start, end, BEAT):
        stop = min([end, *(bent for bent, centred in bends if centred > onset)])
        if stop == end or stop - onset >= BEAT // 2:
            return onset, stop
    return None


def last_chord(
    clip: ClipAnalysis, origin: int, chord: tuple[int, ...], start: Ticks, end: Ticks
) -> Table:
    """A line goes to the nearest root, and a texture to the chord in its own register."""

    def nearest(pitch_class: int, pitch: float) -> int:
        near = pitch_class + 12 * round((pitch - pitch_class) / 12)
        return near + 12 * (near < lowest) - 12 * (near > min(own.max() + 7, 127))

    own = clip.heard["pitch"]
    lowest = max(own.min() - 5, min(own.min(), LOWEST.get(clip.role, 21)))
    if clip.role in ("melody", "bass"):
        aim = (own[-1] + own.mean()) / 2 if clip.role == "melody" else np.percentile(own, 25)
        pitches = {nearest(chord[0], float(aim))}
    else:
        pitches = {nearest(each, float(np.percentile(own, 65))) for each in chord}
        root = nearest(chord[0], float(np.percentile(own, 10)))
        pitches |= {root} if root <= min(pitches) - 5 else set()
    velocity = round(float(np.median(clip.heard["velocity"])))
    return from_rows(TickNote(start, pitch, end, velocity, 0, origin) for pitch in pitches)
