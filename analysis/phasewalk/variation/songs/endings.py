"""How a song ends."""

from collections import Counter

import numpy as np

from phasewalk.features.listening import ClipAnalysis, SceneAnalysis
from phasewalk.music.chord import CHORDS
from phasewalk.music.table import BEAT, Table, TickNote, Ticks, from_rows, spans_in_ticks


def home_chord(heard: SceneAnalysis) -> tuple[int, ...]:
    """Pitch classes from the root up: the tonic's, if the loop has that or ends on its way there.

    Otherwise it is the loop's commonest chord.
    """
    played = Counter(CHORDS[chord].classes for chord in heard.progression.chords.tolist())
    scale = heard.key.key.classes
    leads_home = CHORDS[heard.progression.chords[-1]].classes[0] == scale[4]
    if leads_home or any(chord[0] == scale[0] for chord in played):
        has_third = heard.shares[scale[2]] > 0
        return (scale[0], scale[2], scale[4]) if has_third else (scale[0], scale[4])
    return tuple(played.most_common(1)[0][0][:3])


def keeps_its_order(part: ClipAnalysis) -> bool:
    """Whether its bars would lose their bends, pedalling, metres or keyswitches if they moved."""
    clip = part.clip
    metres = {(metre.numerator, metre.denominator) for metre in clip.metres}
    return bool(clip.bends or clip.pedal or len(metres) > 1 or part.keyswitches)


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
        return near + 12 * (near < max(own.min() - 5, 0)) - 12 * (near > min(own.max() + 7, 127))

    own = clip.heard["pitch"]
    if clip.role in ("melody", "bass"):
        aim = (own[-1] + own.mean()) / 2 if clip.role == "melody" else np.percentile(own, 25)
        pitches = {nearest(chord[0], float(aim))}
    else:
        pitches = {nearest(each, float(np.percentile(own, 65))) for each in chord}
        root = nearest(chord[0], float(np.percentile(own, 10)))
        pitches |= {root} if root <= min(pitches) - 5 else set()
    velocity = round(float(np.median(clip.heard["velocity"])))
    return from_rows(TickNote(start, pitch, end, velocity, 0, origin) for pitch in pitches)
