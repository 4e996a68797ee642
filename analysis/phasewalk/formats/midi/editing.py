"""A take as an edited copy of its source file."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import cycle

import mido

from phasewalk.features.keyswitches import switch_keys
from phasewalk.formats.midi.clock import Clock
from phasewalk.formats.midi.conductor import stated_once, with_conductor
from phasewalk.formats.midi.drums import DRUM_CHANNEL
from phasewalk.formats.midi.expression import Edits, edit_instrument
from phasewalk.formats.midi.instruments import mark_of, marked_channels
from phasewalk.formats.midi.looping import looped_tracks
from phasewalk.formats.midi.notes import ORIGINAL, Ranked, note_messages
from phasewalk.formats.midi.parser import Track, merged, strikes
from phasewalk.formats.midi.piece import Lane, MidiPiece, holds_recipe, name_event, recipe_event
from phasewalk.formats.midi.pressure import move_pressure
from phasewalk.formats.midi.writer import encode_tracks, markers
from phasewalk.music.clip import Clip
from phasewalk.music.take import Part, Take


def encode_take(piece: MidiPiece, take: Take) -> bytes:
    """The source file with the take's notes and recipe. All else stays, in its order."""
    clip = take.parts[0].clip
    clock = Clock(piece.resolution, clip.tempos)
    edits = [Edits() for _ in piece.tracks]
    groups = defaultdict(list)
    for lane, part in zip(piece.lanes, take.parts, strict=False):
        groups[lane.tracks].append((lane, part))
    for group, parts in groups.items():
        track = merged(piece.tracks[n] for n in group)
        own, lanes = Edits(), [lane for lane, _ in parts]
        for lane, part in parts:
            _edit(own, track, lane, lanes, part, take, clock)
        _share_out(own, {n: piece.tracks[n] for n in group}, edits)
    edits[0].added.append((0, ORIGINAL, recipe_event(take.recipe)))
    edits[0].added += markers(take.sections, clock.tick)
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
        tracks = looped_tracks(piece, tracks, take, clock)
    written = [track + own.added for track, own in zip(tracks, edits, strict=True)]
    added = [part.clip for part in take.parts[len(piece.lanes) :]]
    if take.sections:
        song = stated_once(with_conductor(written, piece.name), clock)
        song += _new_tracks(piece, added, clock) if added else []
        return encode_tracks(song, piece.resolution, 1)
    if take.period:
        written = stated_once(written, clock, since=clock.tick(take.period))
    if added:
        # A type 0 file's one track becomes a part among others.
        written = with_conductor(written, piece.name) if len(written) == 1 else written
        written += _new_tracks(piece, added, clock)
    return encode_tracks(written, piece.resolution, 1 if added else piece.file_type)


def _new_tracks(piece: MidiPiece, clips: Sequence[Clip], clock: Clock) -> list[list[Ranked]]:
    """Drums are on their channel, and the other parts on the first that the file does not use."""
    used = {m.channel for track in piece.tracks for _, m in track if hasattr(m, "channel")}
    free = cycle(sorted(set(range(16)) - {DRUM_CHANNEL}, key=used.__contains__))
    tracks = []
    for clip in clips:
        channel = DRUM_CHANNEL if clip.percussion else next(free)
        notes = (ranked for note in clip.notes for ranked in note_messages(note, channel, clock))
        ending = clock.tick(clip.length), ORIGINAL, mido.MetaMessage("end_of_track")
        tracks.append([(0, ORIGINAL, name_event(clip.name)), *notes, ending])
    return tracks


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
    take: Take,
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
        switches = switch_keys(part.clip)
        for note, index in zip(part.clip.notes, kept, strict=True):
            if index is None:
                edits.added += note_messages(note, lane.notes[0].channel, clock, switches)
        move_pressure(edits, track, lane.notes, part, kept, clock)
        return
    channels = edit_instrument(edits, track, lane, instrument, part, kept, take, clock)
    if not instrument.zone:
        edits.stale.update(n for n, (_, m) in enumerate(track) if marked_channels(m) & channels)
        edits.added.append((0, ORIGINAL, mark_of(instrument, channels)))
