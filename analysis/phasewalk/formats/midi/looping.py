"""Repeats a file's controllers, tempos and signatures through a take of another length."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import mido

from phasewalk.formats.midi.clock import Clock
from phasewalk.formats.midi.instruments import is_expression
from phasewalk.formats.midi.notes import ORIGINAL, Ranked
from phasewalk.formats.midi.piece import MidiPiece
from phasewalk.formats.midi.switches import SUSTAIN_PEDAL
from phasewalk.music.looping import laps_of
from phasewalk.music.take import Take

REPEATED = (
    *("control_change", "program_change", "pitchwheel", "aftertouch"),
    *("set_tempo", "time_signature", "key_signature"),
)
#: These choose and set a parameter. Declaring an MPE zone again would stop its notes.
PARAMETER_CONTROLLERS = (6, 38, 98, 99, 100, 101)
#: General MIDI's volume, balance, pan, expression and sound controllers, until they are moved.
AT_FIRST = {7: 100, 8: 64, 10: 64, 11: 127} | dict.fromkeys(range(70, 80), 64)
#: These start at 0: the wheel, breath and foot controllers, and the pedals.
AT_FIRST |= dict.fromkeys((1, 2, 4, *range(64, 70)), 0)
#: Banks, parameters and the channel's modes are commands.
NO_LEVELS = (0, 32, 96, 97, *PARAMETER_CONTROLLERS, *range(120, 128))
#: Only the last of these counts, of those before a loop.
CHASED = ("pitchwheel", "aftertouch", "set_tempo", "time_signature", "key_signature")


def looped_tracks(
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
    skipped = Clock(piece.resolution, piece.clips[0].tempos).tick(take.skipped)
    tracks = [_from_tick(track, skipped, expressive[n]) for n, track in enumerate(tracks)]
    played = [_looped(t, period, seams, expressive[n], has_zone) for n, t in enumerate(tracks)]
    # A loop that changes its tempo or metre without stating the first must go back to it.
    for kind in ("set_tempo", "time_signature"):
        times = [tick for track in tracks for tick, _, m in track if m.type == kind]
        if times and 0 < min(times) <= period:
            played[0] += [(seam, ORIGINAL, mido.MetaMessage(kind)) for seam in seams if seam < end]
    return played


def _is_of_a_note(message: mido.Message, expressive: set[int]) -> bool:
    """Such a message is written with its note, and is where the take wants it already."""
    is_keyed = message.type in ("note_on", "note_off", "polytouch")
    return is_keyed or (is_expression(message) and message.channel in expressive)


def _from_tick(track: list[Ranked], skipped: int, expressive: set[int]) -> list[Ranked]:
    """With the loop moved to the start. What was set before it holds from there."""
    if not skipped:
        return track
    before, rest = dict[object, Ranked](), []
    for place, (tick, rank, m) in enumerate(track):
        if _is_of_a_note(m, expressive):
            rest.append((tick, rank, m))
        elif tick > skipped:
            rest.append((tick - skipped, rank, m))
        else:
            is_level = m.is_cc() and m.control in AT_FIRST
            key = m.type, getattr(m, "channel", None), m.control if is_level else None
            before.pop(key, None)
            before[key if is_level or m.type in CHASED else place] = 0, rank, m
    return [*before.values(), *rest]


def _looped(
    track: Sequence[Ranked], period: int, seams: Sequence[int], expressive: set[int], has_zone: bool
) -> list[Ranked]:
    """The track up to the last seam, with its controllers, tempos and signatures repeated at each.

    On the `expressive` channels, bends and the like are repeated with their notes instead.
    """
    end, played, repeating = seams[-1], [], []
    for tick, rank, m in sorted(track, key=lambda entry: entry[0]):
        is_setup = has_zone and m.is_cc() and m.control in PARAMETER_CONTROLLERS
        repeats = m.type in REPEATED and not _is_of_a_note(m, expressive) and not is_setup
        if repeats and tick <= period:
            repeating.append((tick, rank, m))
        if m.type.startswith("note") or (tick < end and (tick <= seams[0] or not repeats)):
            played.append((min(tick, end), rank, m))
    # Each lap starts as the file does, so that no fade, pedal or bend is left over from the last.
    openings = _openings(repeating)
    # A pedal is lifted before it is pressed again, but a level needs no other before its own.
    stated = {
        _control(m)
        for tick, _, m in repeating
        if not tick and m.is_cc() and m.control != SUSTAIN_PEDAL
    }
    for before, seam, stop in zip([0, *seams], seams, seams[1:], strict=False):
        resets = _resets((entry for entry in repeating if before + entry[0] <= seam), openings)
        lap = [
            (0, ORIGINAL, reset) for reset in resets if _control(reset) not in stated
        ] + repeating
        played += [(seam + t, rank, m) for t, rank, m in lap if seam + t <= stop and seam + t < end]
    played.sort(key=lambda entry: entry[0])
    played += [
        (end, ORIGINAL, reset)
        for reset in _resets(played, {SUSTAIN_PEDAL: 0})
        if reset.is_cc() or reset.channel not in expressive
    ]
    return [*played, (end, ORIGINAL, mido.MetaMessage("end_of_track"))]


def _control(message: mido.Message) -> tuple[str, int, int | None]:
    return message.type, message.channel, message.control if message.is_cc() else None


def _openings(loop: Sequence[Ranked]) -> dict[int, int]:
    """Each controller's value as the file starts. For an unknown one, the first that it gets."""
    firsts = {m.control: m.value for _, _, m in reversed(loop) if m.is_cc()}
    return {n: AT_FIRST.get(n, value) for n, value in firsts.items() if n not in NO_LEVELS}


def _resets(track: Iterable[Ranked], openings: dict[int, int]) -> Iterator[mido.Message]:
    """What centres each wheel, and puts back each of these controllers that the track has moved."""
    last = {
        _control(m): m
        for _, _, m in track
        if m.type in ("pitchwheel", "aftertouch") or (m.is_cc() and m.control in openings)
    }
    for (kind, _, control), message in last.items():
        values = {"pitch": 0} if kind == "pitchwheel" else {"value": openings.get(control or 0, 0)}
        if (reset := message.copy(**values)) != message:
            yield reset
