"""What every take keeps, checked on plain notes and without the engine's own constraints."""

from collections import Counter, defaultdict

import numpy as np
import pytest

from phasewalk.features.keyswitches import keyswitches
from phasewalk.music.table import playing

MAJOR = {0, 2, 4, 5, 7, 9, 11}
TICK = 1 / 3840
#: In semitones, for the methods that the manual lets leave the register.
REACHES = {"sieve": 6, "fill": 7, "reharmonize": 12, "build": 15, "morph": 127}


def plays(clip, note):
    return not note.mute and clip.start - TICK / 2 <= note.start < clip.end - TICK / 2


def approaches(note, clip, role):
    """A short note of a bass, a semitone from the next, may be chromatic."""
    later = [n for n in clip.notes if n.start > note.start + 0.05] or clip.notes
    after = min(later, key=lambda n: n.start)
    return role == "bass" and note.duration <= 0.75 and (after.pitch - note.pitch) % 12 in (1, 11)


def check_part(source, part, role, context=(), partners=(), scale=None, method=None):
    take = part.clip
    assert (take.start, take.length, take.metres) == (source.start, source.length, source.metres)
    pairs = list(zip(take.notes, part.origins, strict=True))
    kept = [origin.index for _, origin in pairs if not origin.changed]
    assert len(kept) == len(set(kept))
    assert all(note == source.notes[origin.index] for note, origin in pairs if not origin.changed)
    for index, note in enumerate(source.notes):
        bent = any(a < note.end - TICK and note.start + TICK < b for a, b in source.bends)
        assert index in kept or (plays(source, note) and not bent), f"{note} may not change"

    heard = [note.pitch for note in source.notes if plays(source, note)]
    changed = [note for note, origin in pairs if origin.changed]
    for note in changed:
        assert plays(source, note), note
        assert note.duration > 0
        assert 0 <= note.pitch <= 127
        assert 0 < note.velocity <= 127
        if role == "drums":
            assert (
                note.pitch in heard
                or (source.percussion and 36 <= note.pitch <= 51)
                or any(note.pitch == n.pitch for c in partners for n in c.notes)
            )
        else:
            reach = REACHES.get(method, 3)
            under = [n.pitch + 12 for n in source.notes if abs(n.start - note.start) < 0.25]
            is_octave = role == "bass" and note.pitch <= 55 and note.pitch in under
            assert is_octave or min(heard) - reach <= note.pitch <= max(heard) + reach
    if role != "drums" and changed and method not in ("morph", "reharmonize"):
        parts = [playing(clip) for clip in (source, *context)]
        own = {
            pitch % 12 for notes in parts for pitch in notes["pitch"][~keyswitches(notes)].tolist()
        }
        used = {note.pitch % 12 for note in changed if not approaches(note, take, role)}
        keys = [{(root + step) % 12 for step in MAJOR} for root in range(12)]
        assert used <= (scale or own) or any(used | own <= key for key in keys if not scale)

    by_pitch = defaultdict(list)
    for note, origin in sorted(pairs, key=lambda pair: pair[0].start):
        for other, other_changed in by_pitch[note.pitch][-8:]:
            if origin.changed or other_changed:
                assert other.end <= note.start + 1e-8, f"{other} overlaps {note}"
        by_pitch[note.pitch].append((note, origin.changed))


def check_result(clips, result, partners=(), scale=None):
    def sound(parts):
        return tuple(
            tuple(sorted((n.start, n.pitch, n.duration, n.velocity) for n in clip.notes))
            for clip in parts
        )

    for take in result.takes:
        for source, part, role in zip(clips, take.parts, result.roles, strict=True):
            check_part(
                source, part, role, clips if len(clips) > 1 else (), partners, scale, take.method
            )
    sounds = [sound(clips), *(sound([part.clip for part in take.parts]) for take in result.takes)]
    assert len(set(sounds)) == len(sounds), "takes must differ from the source and each other"


def refusal(method, clip, lock="none"):
    """Words of the reason why a method cannot be used, if it cannot."""
    if (method, lock) in {("morph", "rhythm"), ("morph", "pitch"), ("reharmonize", "pitch")}:
        return "lock leaves no way"
    return "no chords" if method == "reharmonize" and clip.percussion else None


def check_lock(source, take, lock, method=None):
    def times(clip):
        return sorted((note.start, note.duration) for note in clip.notes)

    def pitches(clip):
        notes = sorted(clip.notes, key=lambda note: (round(note.start * 3840), note.pitch))
        return [note.pitch for note in notes if plays(clip, note)]

    if lock == "rhythm":
        assert np.array(times(take)) == pytest.approx(np.array(times(source)), abs=TICK)
    if lock == "pitch":
        assert pitches(take) == pitches(source)
        # A build that may add no notes only grows louder.
        assert times(take) != times(source) or method == "build"


def check_scope(source, part, measures):
    if measures != "all":
        lines = [0]
        while len(lines) <= int(measures[-1]):
            metre = [each for each in source.metres if each.start <= lines[-1]][-1]
            lines.append(lines[-1] + 4 * metre.numerator / metre.denominator)
        start, end = lines[int(measures[0]) - 1] - TICK, lines[-1]

        def outside(notes):
            return Counter(note for note in notes if not start <= note.start < end)

        assert outside(part.clip.notes) == outside(source.notes)


def clash_beats(notes):
    """For how long pairs of notes sound a semitone, tritone or major seventh apart."""
    total, sounding = 0.0, []
    for note in sorted(notes, key=lambda note: note.start):
        sounding = [other for other in sounding if other.end > note.start]
        for other in sounding:
            if (other.pitch - note.pitch) % 12 in (1, 6, 11):
                total += min(other.end, note.end) - note.start
        sounding.append(note)
    return total
