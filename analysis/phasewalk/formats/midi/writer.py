"""Writes clips, and tracks of messages, as a MIDI file."""

import io
from collections.abc import Callable, Sequence

import mido
from msgspec.structs import replace

from phasewalk.features.keyswitches import switch_keys
from phasewalk.formats.midi.clock import Clock
from phasewalk.formats.midi.conductor import stated_once
from phasewalk.formats.midi.notes import ORIGINAL, Ranked, note_messages
from phasewalk.formats.midi.piece import channels_of, name_event, recipe_event
from phasewalk.formats.midi.switches import SUSTAIN_PEDAL
from phasewalk.music.clip import Clip, Piece
from phasewalk.music.form import Section
from phasewalk.music.table import BEAT, ticks, whole


def markers(sections: Sequence[Section], tick: Callable[[float], int]) -> list[Ranked]:
    return [(tick(s.start), ORIGINAL, mido.MetaMessage("marker", text=s.name)) for s in sections]


def encode_clips(
    clips: Sequence[Clip],
    recipe: str | None = None,
    sections: Sequence[Section] = (),
    name: str = "",
) -> bytes:
    """A file of what the clips play, in the metre and length of the first.

    It has a conductor track, which carries `name`, and then a track for each clip.
    """
    first = clips[0]
    header = [(0, name_event(name or first.name))]
    header += [
        (
            max(0, whole((start - first.start) * BEAT)),
            mido.MetaMessage("set_tempo", tempo=mido.bpm2tempo(bpm)),
        )
        for start, bpm in first.tempos
        if start < first.end
    ]
    for metre in first.metres:
        signature = mido.MetaMessage(
            "time_signature", numerator=metre.numerator, denominator=metre.denominator
        )
        if metre.start < first.end:
            header.append((max(0, whole((metre.start - first.start) * BEAT)), signature))
    if recipe:
        header.append((0, recipe_event(recipe)))
    conductor = [(tick, ORIGINAL, message) for tick, message in header] + markers(sections, ticks)
    parts = map(_track, clips, channels_of(Piece("", tuple(clips))))
    end = whole(first.length * BEAT), ORIGINAL, mido.MetaMessage("end_of_track")
    tracks = stated_once([[*track, end] for track in (conductor, *parts)], Clock(BEAT, ((0, 120),)))
    return encode_tracks(tracks, BEAT, 1)


def _track(clip: Clip, channel: int) -> list[Ranked]:
    notes = [
        replace(note, start=note.start - clip.start, duration=min(note.end, clip.end) - note.start)
        for note in clip.notes
        if clip.start <= note.start < clip.end and not note.mute
    ]
    pedal = mido.Message("control_change", channel=channel, control=SUSTAIN_PEDAL)
    presses = [
        (whole((min(time, clip.end) - clip.start) * BEAT), ORIGINAL, pedal.copy(value=value))
        for span in clip.pedal
        if clip.start <= span[0] < clip.end
        for time, value in zip(span, (127, 0), strict=True)
    ]
    clock = Clock(BEAT, clip.tempos or ((0, 120),))
    switches = switch_keys(clip)
    played = [r for note in notes for r in note_messages(note, channel, clock, switches)]
    return [(0, ORIGINAL, name_event(clip.name)), *presses, *played]


def encode_tracks(tracks: Sequence[Sequence[Ranked]], division: int, file_type: int) -> bytes:
    # Some files claim type 0 with several tracks, which mido will read but not write.
    file_type = file_type if file_type == 2 or len(tracks) == file_type + 1 else 1
    file = mido.MidiFile(type=file_type, ticks_per_beat=division)
    for ranked in tracks:
        track, now = file.add_track(), 0
        for tick, _, message in sorted(ranked, key=lambda entry: entry[:2]):
            if not message.is_realtime:
                track.append(message.copy(skip_checks=True, time=tick - now))
                now = tick
    buffer = io.BytesIO()
    file.save(file=buffer)
    return buffer.getvalue()
