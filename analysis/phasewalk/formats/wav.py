"""A small synth, so that a take can be heard with no DAW and no SoundFont."""

import io
import wave
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from phasewalk.errors import PhasewalkError
from phasewalk.features.harmony import under_pedal
from phasewalk.features.keyswitches import keyswitches
from phasewalk.features.kit import known_pads
from phasewalk.features.roles import Role, detect_role
from phasewalk.music.clip import Clip
from phasewalk.music.looping import loop_lengths, played_round, repeated
from phasewalk.music.pads import GENERAL_MIDI, PADS
from phasewalk.music.table import BEAT, Floats, Table, playing, spans_in_ticks

RATE = 32_000
MOST_SECONDS, LONGEST_NOTE, RELEASE, TAIL = 1800, 8.0, 0.06, 0.8
#: For each role: the levels of its partials, and how fast it fades, per second.
VOICES: dict[str, tuple[tuple[float, ...], float]] = {
    "melody": ((1, 0.3, 0.25, 0.08), 1.2),
    "bass": ((1, 0.7, 0.4, 0.25, 0.15, 0.08), 1.6),
    "chords": ((0.55, 0.2, 0.06), 0.4),
    "piano": ((0.7, 0.35, 0.12, 0.07), 1.8),
}
#: A drum's pitch in hertz, the share of it that is noise, and how long it rings in seconds.
KICK, SNARE, HAT, OPEN_HAT = (52, 0.02, 0.11), (190, 0.6, 0.06), (0, 0.45, 0.018), (0, 0.45, 0.12)
CYMBAL, RIDE, STICK = (0, 0.5, 0.4), (3100, 0.5, 0.2), (900, 0.3, 0.015)
KIT = {
    **dict.fromkeys((35, 36), KICK),
    **dict.fromkeys((38, 39, 40), SNARE),
    **dict.fromkeys((22, 42, 44, 54, 69, 70), HAT),
    **dict.fromkeys((26, 46), OPEN_HAT),
    **dict.fromkeys((49, 52, 55, 57), CYMBAL),
    **dict.fromkeys((51, 53, 59), RIDE),
    37: STICK,
}


def _sounding(clip: Clip, role: Role) -> Table:
    """With drums on General MIDI's pads, and other parts at the pitches that they sound."""
    notes = playing(clip)
    if role == "drums":
        known = known_pads(clip, notes)
        moved = {pad: kind for pad, kind in known.items() if GENERAL_MIDI.get(pad) != kind}
        pads = [PADS.get(moved[p], (p,))[0] if p in moved else p for p in range(128)]
        notes["pitch"] = np.take(pads, notes["pitch"])
        return notes
    notes = under_pedal(notes[~keyswitches(notes)], spans_in_ticks(clip.pedal))
    if clip.tuning:
        notes["pitch"] = ((np.take(clip.tuning, notes["pitch"]) + 50) // 100).clip(0, 127)
    return notes


def encode_wav(
    clips: Sequence[Clip],
    roles: Sequence[Role],
    band: Sequence[Clip] = (),
    source: Sequence[Clip] = (),
) -> bytes:
    """The clips with their band, for as long as the longest of all: 16 bits, mono.

    `source` has the same parts, or the first of them. It plays first, with the band and no gap.
    """
    band_roles = [detect_role(clip).role for clip in band]
    has_source = source and any(clip.notes for clip in (*source, *band))
    rounds = [
        (_together(own, band), [*roles[: len(own)], *band_roles])
        for own in ((source, clips) if has_source else (clips,))
    ]
    lengths = [_length(own) for own, _ in rounds]
    if sum(lengths) > MOST_SECONDS:
        raise PhasewalkError(f"That is over {MOST_SECONDS // 60} minutes of audio. Use fewer bars.")
    mix = np.zeros(round((sum(lengths) + TAIL) * RATE), dtype=np.float32)
    for (own, own_roles), start in zip(rounds, accumulate(lengths, initial=0), strict=False):
        _mix_into(mix[round(start * RATE) :], own, own_roles)
    samples = (mix * (0.8 * 32767 / max(float(np.abs(mix).max()), 1))).astype("<i2")
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((1, 2, RATE, len(samples), "NONE", ""))
        file.writeframes(samples.tobytes())
    return buffer.getvalue()


def _together(clips: Sequence[Clip], band: Sequence[Clip]) -> list[Clip]:
    """Each clip as it plays in the scene, on one timeline and at the tempo of `clips`."""
    every, lead = [*clips, *band], max(clips, key=lambda clip: clip.length)
    periods = [max(period, 1 / BEAT) for period in loop_lengths(every)]
    longest = every[periods.index(max(periods))]
    played = []
    for clip, period in zip(every, periods, strict=True):
        # A host launches its loops together. Any other clip keeps its place on the timeline.
        passed = 0 if clip.loops else (lead.start - clip.start) % period
        own = clip
        if passed or period < max(periods):
            own = repeated(clip, period, passed + max(periods))[0]
        played.append(_moved(own, lead.start - passed - clip.start))
    tempos = played_round(lead, periods[every.index(lead)], max(periods)).tempos
    length = longest.length if len(set(periods)) == 1 else max(periods)
    return [replace(clip, start=lead.start, length=length, tempos=tempos) for clip in played]


def _moved(clip: Clip, beats: float) -> Clip:
    if not beats:
        return clip
    notes = tuple(replace(note, start=note.start + beats) for note in clip.notes)
    return replace(clip, notes=notes, pedal=tuple((a + beats, b + beats) for a, b in clip.pedal))


def _length(clips: Sequence[Clip]) -> float:
    """In seconds."""
    begin, finish = _seconds(clips[0], np.array([clips[0].start, clips[0].end]))
    return float(finish - begin)


def _mix_into(mix: NDArray[np.float32], clips: Sequence[Clip], roles: Sequence[Role]) -> None:
    first = clips[0]
    (begin,) = _seconds(first, np.array([first.start]))
    for clip, role in zip(clips, roles, strict=True):
        notes = _sounding(clip, role)
        starts = np.maximum(_seconds(first, notes["start"] / BEAT) - begin, 0)
        lengths = _seconds(first, np.minimum(notes["end"] / BEAT, clip.end)) - begin - starts
        for (_, pitch, _, velocity, *_), start, length in zip(
            notes.tolist(), starts, lengths, strict=True
        ):
            sound = (
                _drum(pitch)
                if role == "drums"
                else _tone(role, pitch, round(min(length, LONGEST_NOTE), 2))
            )
            part = mix[round(start * RATE) :][: len(sound)]
            part += sound[: len(part)] * (velocity / 127) ** 1.5


def _seconds(clip: Clip, beats: Floats) -> Floats:
    changes, paces = np.array([(start, 60 / bpm) for start, bpm in clip.tempos]).T
    elapsed = np.concatenate([[0], np.cumsum(np.diff(changes) * paces[:-1])])
    at = np.maximum(np.searchsorted(changes, beats, side="right") - 1, 0)
    return np.asarray(elapsed[at] + (beats - changes[at]) * paces[at])


@lru_cache(maxsize=64)
def _tone(role: str, pitch: int, length: float) -> Floats:
    levels, fade = VOICES[role]
    time = np.arange(round((length + RELEASE) * RATE)) / RATE
    hertz, sound = 440 * 2 ** ((pitch - 69) / 12), np.zeros(len(time))
    for partial, level in enumerate(levels, 1):
        if partial * hertz < RATE / 2:
            sound += (
                level
                * np.sin(2 * np.pi * partial * hertz * time)
                * np.exp(-fade * time * partial**0.5)
            )
    return np.asarray(
        0.4
        * sound
        * np.interp(time, [0, 0.004, max(length, 0.005), length + RELEASE], [0, 1, 1, 0])
    )


@lru_cache(maxsize=128)
def _drum(pad: int) -> Floats:
    """Pads that General MIDI does not name as part of a kit are toms, each at its own pitch."""
    hertz, noise, ring = KIT.get(pad, (80 * 2 ** ((pad - 41) % 24 / 12), 0.1, 0.09))
    time = np.arange(round(6 * ring * RATE)) / RATE
    hiss = np.diff(np.random.default_rng(pad).uniform(-1, 1, len(time) + 1))
    # A skin is struck sharp and falls to its pitch.
    phase = hertz * (time + 0.03 * (hertz < 500) * (1 - np.exp(-time / 0.02)))
    return np.asarray(
        ((1 - noise) * np.sin(2 * np.pi * phase) + noise * hiss / 2) * np.exp(-time / ring)
    )
