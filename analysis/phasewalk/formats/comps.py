"""Bars of several files, joined as one MIDI file."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import mido
from msgspec.structs import replace

from phasewalk.errors import PhasewalkError, counted
from phasewalk.features.roles import detect_role
from phasewalk.formats.bands import as_midi, rescaled, shared_resolution, states
from phasewalk.formats.midi.clock import Clock
from phasewalk.formats.midi.conductor import stated_once, with_conductor
from phasewalk.formats.midi.matching import Layout, laid_out, layout_of
from phasewalk.formats.midi.notes import ORIGINAL, Ranked
from phasewalk.formats.midi.parser import Track
from phasewalk.formats.midi.piece import MidiPiece
from phasewalk.formats.midi.reader import decode_midi
from phasewalk.formats.midi.splicing import spliced_track
from phasewalk.formats.midi.writer import encode_tracks
from phasewalk.formats.saving import Format, encode_like
from phasewalk.formats.scores.piece import ScorePiece
from phasewalk.music.bars import bars_of
from phasewalk.music.clip import MAX_BEATS, MAX_NOTES, Piece
from phasewalk.music.splicing import Cut, Seam, cut_of, seams_of, without_false_seams
from phasewalk.music.table import BEAT, whole
from phasewalk.music.take import Take, unchanged


class Span(NamedTuple):
    """Some bars of a piece, from `first` up to `stop` and counted from 0."""

    piece: Piece
    first: int
    stop: int
    #: What the user called the piece.
    label: str


class Comp(MidiPiece, frozen=True):
    """Bars of several pieces, joined. It is a `Piece`, so it can be varied further."""

    #: Its MIDI file.
    data: bytes
    #: What had to be settled to join them.
    remarks: tuple[str, ...]


def join_spans(spans: Sequence[Span], name: str, seam: Seam) -> Comp:
    """Each piece must have notes."""
    pieces = list({id(span.piece): span for span in spans}.values())
    numbers = {id(span.piece): n for n, span in enumerate(pieces)}
    files, labels = [_file_of(span.piece) for span in pieces], [span.label for span in pieces]
    resolution = shared_resolution(files)
    lines = [_bar_lines(span.piece, resolution) for span in pieces]
    cuts = without_false_seams(
        cut_of(n := numbers[id(span.piece)], lines[n], span.first, span.stop) for span in spans
    )
    _check_size(files, cuts, resolution)
    layout = layout_of(files)
    conductors, routed, drums = [], [], set[tuple[int, int]]()
    for file, indexes in zip(files, layout.parts, strict=True):
        places = [layout.places[index] for index in indexes]
        own = [tuple((tick, m) for tick, _, m in track) for track in rescaled(file, resolution)]
        conductor, tracks = laid_out(file, own, places, len(layout.headings))
        is_in_step = file is files[0] or _same_tempo(file, files[0])
        conductors.append(tuple(t for t in conductor if is_in_step or t[1].type != "set_tempo"))
        routed.append(tracks)
        for clip, place in zip(file.clips, places, strict=True):
            if detect_role(clip).role == "drums":
                drums.update((track, c) for track in place.tracks for c in place.channels)

    ends, end = [own[-1] for own in lines], seams_of(cuts)[-1]
    written = []
    for number, headings in enumerate(layout.headings):
        channels = {channel for track, channel in drums if track == number}
        track = [(0, ORIGINAL, message) for message in headings]
        track += _conductor(conductors, ends, cuts, resolution) if number == 0 else []
        track += spliced_track([r[number] for r in routed], ends, cuts, seam, resolution, channels)
        written.append([*track, (end, ORIGINAL, mido.MetaMessage("end_of_track"))])
    if len(files[0].tracks) == 1 < len(written):
        written = with_conductor(written, name)
    data = encode_tracks(written, resolution, min(files[0].file_type, 1))
    (joined,) = decode_midi(data, name)
    if not joined.clips:
        raise PhasewalkError("Those bars have no notes. Choose others.")
    fields = {field: getattr(joined, field) for field in joined.__struct_fields__}
    return Comp(**fields, data=data, remarks=tuple(_remarks(files, labels, layout)))


def _file_of(piece: Piece) -> MidiPiece:
    """A score's bars are those that are written, each once and with its grace notes."""
    if isinstance(piece, ScorePiece):
        graced = (
            replace(clip, notes=(*clip.notes, *(note for _, note in graces)))
            for clip, graces in zip(piece.written, piece.graces, strict=True)
        )
        piece = Piece(piece.name, tuple(graced))
    return as_midi(piece)


def bar_lines_of(piece: Piece) -> list[int]:
    """In the engine's ticks, from the start of the piece's file."""
    clips = piece.written if isinstance(piece, ScorePiece) else piece.clips
    lines = bars_of(clips[0]).lines - whole(clips[0].start * BEAT)
    # A loop in Live may start and end within a bar.
    last = whole(clips[0].length * BEAT) if clips[0].loops else None
    return list(lines.clip(0, last).tolist())


def _bar_lines(piece: Piece, resolution: int) -> list[int]:
    return [whole(line * resolution / BEAT) for line in bar_lines_of(piece)]


def _check_size(files: Sequence[MidiPiece], cuts: Sequence[Cut], resolution: int) -> None:
    if seams_of(cuts)[-1] > MAX_BEATS * resolution:
        raise PhasewalkError(f"The comp would be over {MAX_BEATS:,} beats long. Give fewer bars.")
    starts = [sorted(note.start for clip in file.clips for note in clip.notes) for file in files]
    notes = sum(
        bisect_right(starts[cut.source], (cut.end - 1) / resolution)
        - bisect_right(starts[cut.source], (cut.start - 1) / resolution)
        for cut in cuts
    )
    if notes > MAX_NOTES:
        raise PhasewalkError(f"The comp would have over {MAX_NOTES:,} notes. Give fewer bars.")


def _same_tempo(file: MidiPiece, first: MidiPiece) -> bool:
    return round(file.clips[0].tempo, 2) == round(first.clips[0].tempo, 2)


def _conductor(
    conductors: Sequence[Track], ends: Sequence[int], cuts: Sequence[Cut], resolution: int
) -> list[Ranked]:
    track = spliced_track(conductors, ends, cuts, "split", resolution)
    metres = [(0, mido.MetaMessage("time_signature"))]
    metres += [(tick, message) for tick, _, message in track if message.type == "time_signature"]
    seams = seams_of(cuts)
    # After a short bar, only a time signature puts a bar line at the seam.
    for seam in seams[1:-1]:
        place = bisect_right(metres, seam, key=lambda metre: metre[0])
        since, metre = metres[place - 1]
        if (seam - since) * metre.denominator % (4 * resolution * metre.numerator):
            metres.insert(place, (seam, metre))
            track.append((seam, ORIGINAL, metre))
    return stated_once([track], Clock(resolution, ((0, 120),)), since=seams[1])[0]


def _remarks(files: Sequence[MidiPiece], labels: Sequence[str], layout: Layout) -> Iterator[str]:
    first = files[0]
    if any(states(file, "set_tempo") and not _same_tempo(file, first) for file in files):
        yield f"Their tempos differ. All play at {labels[0]}'s {first.clips[0].tempo:.4g} BPM."
    metres = (file.clips[0].metres[0] for file in files)
    if len({(metre.numerator, metre.denominator) for metre in metres}) > 1:
        yield "Their metres differ. Each bar keeps its own."
    for label, own in zip(labels, layout.parts, strict=True):
        lacking = [place.name for n, place in enumerate(layout.places) if n not in own]
        if lacking:
            names = ", ".join(lacking) if len(lacking) <= 4 else counted(len(lacking), "part")
            yield f"{label} has no match for {names}, so its bars are without that."


def encode_comp(comp: Comp, format: Format | None = None) -> tuple[bytes, str]:
    """The bytes and their suffix."""
    if format == "musicxml":
        raise PhasewalkError("A comp cannot be notation. Use midi or dawproject.")
    if format in (None, "midi"):
        return comp.data, ".mid"
    return encode_like(comp, Take(tuple(map(unchanged, comp.clips)), "comp", 0, 0, ""), format)
