"""Writes a take as an edited copy of its source file, or bare clips as a new file."""

import io
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import cycle

import mido
from msgspec.structs import replace

from phasewalk.formats.midi import RECIPE_MARK, SUSTAIN_PEDAL, Lane, MidiPiece, holds_recipe
from phasewalk.formats.midi_clock import Clock
from phasewalk.formats.midi_drums import DRUM_CHANNEL
from phasewalk.formats.midi_expression import Edits, edit_instrument
from phasewalk.formats.midi_instruments import is_expression, mark_of, marked_channels
from phasewalk.formats.midi_notes import ORIGINAL, Ranked, note_messages
from phasewalk.formats.midi_parser import Track, merged, strikes
from phasewalk.music.clip import Clip
from phasewalk.music.form import Section
from phasewalk.music.looping import laps_of
from phasewalk.music.table import BEAT, ticks, whole
from phasewalk.music.take import Part, Take

REPEATED = (
    *("control_change", "program_change", "pitchwheel", "aftertouch", "polytouch"),
    *("set_tempo", "time_signature", "key_signature"),
)
#: These choose and set a parameter. Declaring an MPE zone again would stop its notes.
PARAMETER_CONTROLLERS = (6, 38, 98, 99, 100, 101)


def encode_take(piece: MidiPiece, take: Take) -> bytes:
    """The source file with the take's notes and recipe. All else stays, in its order."""
    clip = take.parts[0].clip
    clock = Clock(piece.resolution, clip.tempos)
    edits = [Edits() for _ in piece.tracks]
    groups = defaultdict(list)
    for lane, part in zip(piece.lanes, take.parts, strict=True):
        groups[lane.tracks].append((lane, part))
    for group, parts in groups.items():
        track = merged(piece.tracks[n] for n in group)
        own, lanes = Edits(), [lane for lane, _ in parts]
        for lane, part in parts:
            _edit(own, track, lane, lanes, part, take.period, clock)
        _share_out(own, {n: piece.tracks[n] for n in group}, edits)
    recipe = mido.MetaMessage("text", text=RECIPE_MARK + take.recipe)
    edits[0].added.append((0, ORIGINAL, recipe))
    edits[0].added += _markers(take.sections, clock.tick)
    end = clock.tick(clip.length)
    if clip.length != piece.clips[0].length:
        edits[0].added.append((end, ORIGINAL, mido.MetaMessage("end_of_track")))
    tracks = [
        own.setup
        + [
            (tick, ORIGINAL, message)
            for place, (tick, message) in enumerate(track)
            if place not in own.stale
            and not holds_recipe(message)
            and not (take.sections and message.type == "marker")
        ]
        for track, own in zip(piece.tracks, edits, strict=True)
    ]
    if take.period:
        tracks = _all_played_round(piece, tracks, take, clock)
    written = [track + own.added for track, own in zip(tracks, edits, strict=True)]
    return _encode(written, piece.resolution, piece.file_type)


def _markers(sections: Sequence[Section], tick: Callable[[float], int]) -> list[Ranked]:
    return [(tick(s.start), ORIGINAL, mido.MetaMessage("marker", text=s.name)) for s in sections]


def _share_out(own: Edits, tracks: dict[int, Track], edits: Sequence[Edits]) -> None:
    """Give the edits of merged tracks to each of them. A message goes to its channel's track."""
    places = sorted(
        (tick, n, k) for n, track in tracks.items() for k, (tick, _) in enumerate(track)
    )
    for _, number, place in (places[stale] for stale in own.stale):
        edits[number].stale.add(place)
    homes = {m.channel: n for n, track in tracks.items() for _, m in track if strikes(m)}
    first = min(tracks)
    edits[first].setup += own.setup
    for ranked in own.added:
        edits[homes.get(getattr(ranked[2], "channel", None), first)].added.append(ranked)


def _edit(
    edits: Edits,
    track: Track,
    lane: Lane,
    lanes: Sequence[Lane],
    part: Part,
    period: float,
    clock: Clock,
) -> None:
    kept: list[int | None] = []
    for note, origin in zip(part.clip.notes, part.origins, strict=True):
        is_same = not origin.changed and note == lane.notes[origin.index or 0].note
        kept.append(origin.index if is_same else None)
    if None not in kept and len(kept) == len(lane.notes):
        return
    # Stray releases go and missing ones are written, or new notes would pair up wrongly.
    channels = {played.channel for played in lane.notes}
    stale = {
        place
        for place, (_, message) in enumerate(track)
        if message.type in ("note_on", "note_off") and message.channel in channels
    }
    for other in lanes:
        if other is not lane:
            stale.difference_update(place for p in other.notes for place in (p.on, p.off))
    for n, index in enumerate(kept):
        if index is None or (played := lane.notes[index]).off is None or played.on not in stale:
            kept[n] = None
        else:
            stale -= {played.on, played.off}
    edits.stale |= stale
    if not (instrument := lane.instrument):
        for note, index in zip(part.clip.notes, kept, strict=True):
            if index is None:
                edits.added += note_messages(note, lane.notes[0].channel, clock)
        return
    channels = edit_instrument(edits, track, lane, instrument, part, kept, period, clock)
    if not instrument.zone:
        edits.stale.update(n for n, (_, m) in enumerate(track) if marked_channels(m) & channels)
        edits.added.append((0, ORIGINAL, mark_of(instrument, channels)))


def _all_played_round(
    piece: MidiPiece, tracks: Sequence[list[Ranked]], take: Take, clock: Clock
) -> list[list[Ranked]]:
    length, period = take.parts[0].clip.length, clock.tick(take.period)
    laps = laps_of(take.period, length, [section.start for section in take.sections])
    seams, end = [clock.tick(stop) for _, stop in laps], clock.tick(length)
    expressive: dict[int, set[int]] = defaultdict(set)
    for lane in piece.lanes:
        for number in lane.tracks:
            expressive[number].update(lane.instrument.channels if lane.instrument else ())
    has_zone = any(lane.instrument and lane.instrument.zone for lane in piece.lanes)
    played = [
        _played_round(t, period, seams, expressive[n], has_zone) for n, t in enumerate(tracks)
    ]
    # A loop that changes its tempo or metre without stating the first must go back to it.
    for kind in ("set_tempo", "time_signature"):
        times = [tick for track in piece.tracks for tick, m in track if m.type == kind]
        if times and 0 < min(times) <= period:
            played[0] += [(seam, ORIGINAL, mido.MetaMessage(kind)) for seam in seams if seam < end]
    return played


def _played_round(
    track: Sequence[Ranked], period: int, seams: Sequence[int], expressive: set[int], has_zone: bool
) -> list[Ranked]:
    """The track up to the last seam, with its controllers, tempos and signatures repeated at each.

    On the `expressive` channels, bends and the like are repeated with their notes instead.
    """
    end, played, repeating = seams[-1], [], []
    for tick, rank, m in sorted(track, key=lambda entry: entry[0]):
        is_of_a_note = m.type.startswith("note") or (is_expression(m) and m.channel in expressive)
        is_setup = has_zone and m.is_cc() and m.control in PARAMETER_CONTROLLERS
        repeats = m.type in REPEATED and not is_of_a_note and not is_setup
        if repeats and tick <= period:
            repeating.append((tick, rank, m))
        if m.type.startswith("note") or (tick < end and (tick <= seams[0] or not repeats)):
            played.append((min(tick, end), rank, m))
    # No pedal or bend is left hanging where the loop comes round, or where the take is cut off.
    for before, seam, stop in zip([0, *seams], seams, seams[1:], strict=False):
        rests = _rests(entry for entry in repeating if before + entry[0] <= seam)
        lap = [(0, ORIGINAL, rest) for rest in rests] + repeating
        played += [(seam + t, rank, m) for t, rank, m in lap if seam + t <= stop and seam + t < end]
    played.sort(key=lambda entry: entry[0])
    played += [
        (end, ORIGINAL, rest)
        for rest in _rests(played)
        if rest.is_cc() or rest.channel not in expressive
    ]
    return [*played, (end, ORIGINAL, mido.MetaMessage("end_of_track"))]


def _rests(track: Iterable[Ranked]) -> Iterator[mido.Message]:
    """What lifts each pedal and centres each wheel that the track leaves otherwise."""
    last = {
        (m.type, m.channel): m
        for _, _, m in track
        if m.type == "pitchwheel" or m.is_cc(SUSTAIN_PEDAL)
    }
    for message in last.values():
        if (rest := message.copy(**{"value" if message.is_cc() else "pitch": 0})) != message:
            yield rest


def encode_clips(
    clips: Sequence[Clip], recipe: str | None = None, sections: Sequence[Section] = ()
) -> bytes:
    """A file of what the clips play, one track each, in the metre and length of the first."""
    first = clips[0]
    header = [(whole(first.length * BEAT), mido.MetaMessage("end_of_track"))]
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
        header.append((0, mido.MetaMessage("text", text=RECIPE_MARK + recipe)))
    channels = cycle(channel for channel in range(16) if channel != DRUM_CHANNEL)
    tracks = [_track(clip, DRUM_CHANNEL if clip.percussion else next(channels)) for clip in clips]
    tracks[0] += [(tick, ORIGINAL, message) for tick, message in header]
    tracks[0] += _markers(sections, ticks)
    return _encode(tracks, BEAT, 0)


def _track(clip: Clip, channel: int) -> list[Ranked]:
    name = mido.MetaMessage("track_name", name=clip.name.encode("utf-8").decode("latin-1"))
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
    played = [ranked for note in notes for ranked in note_messages(note, channel, clock)]
    return [(0, ORIGINAL, name), *presses, *played]


def _encode(tracks: Sequence[Sequence[Ranked]], division: int, file_type: int) -> bytes:
    # Some files claim type 0 with several tracks, which mido will read but not write.
    file_type = file_type if file_type == 2 or len(tracks) == file_type + 1 else 1
    file = mido.MidiFile(type=file_type, ticks_per_beat=division)
    for ranked in tracks:
        track, now = file.add_track(), 0
        for tick, _, message in sorted(ranked, key=lambda entry: entry[:2]):
            if message.type not in mido.messages.specs.REALTIME_TYPES:
                track.append(message.copy(skip_checks=True, time=tick - now))
                now = tick
    buffer = io.BytesIO()
    file.save(file=buffer)
    return buffer.getvalue()
