"""Whether a clip that a program built is one that MIDI and the engine can hold."""

from phasewalk.errors import PhasewalkError
from phasewalk.music.clip import MAX_BEATS, MAX_NOTES, Clip

NOTE_RANGES = {
    "pitch": (0, 127),
    "start": (-MAX_BEATS, MAX_BEATS),
    "duration": (0, MAX_BEATS),
    "velocity": (0, 127),
    "release_velocity": (0, 127),
}


def check_clip(clip: Clip) -> None:
    if not isinstance(clip, Clip):
        raise PhasewalkError(f"A {type(clip).__name__} is no Clip. Give one of a piece's `clips`.")
    if len(clip.notes) > MAX_NOTES:
        raise PhasewalkError(f"The clip has over {MAX_NOTES:,} notes. Give a shorter one.")
    if not (0 <= clip.length <= MAX_BEATS and abs(clip.start) <= MAX_BEATS):
        raise PhasewalkError(f"A clip lasts from 0 to {MAX_BEATS:,} beats. Mend its length.")
    for name, (low, high) in NOTE_RANGES.items():
        for note in clip.notes:
            if not low <= (value := getattr(note, name)) <= high:
                raise PhasewalkError(f"A note's {name} is {value}. Use {low:,} to {high:,}.")
    if any(note.pitch % 1 for note in clip.notes):
        raise PhasewalkError("A note's pitch is not whole. Give MIDI numbers, such as 60.")
    if len(clip.tuning) not in (0, 128):
        raise PhasewalkError("A clip's tuning has cents for all 128 keys. Give them all, or none.")
    if not clip.metres or not all(
        0 < metre.numerator < 256 and metre.denominator in (1, 2, 4, 8, 16, 32, 64)
        for metre in clip.metres
    ):
        raise PhasewalkError("The clip has no usable metre. Give one such as Metre(3, 4).")
