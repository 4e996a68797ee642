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
    *("control_change", "program_change", "pitchwheel", "aftertouch", "polytouch"),
    *("set_tempo", "time_signature", "key_signature"),
)
#: These choose and set a parameter. Declaring an MPE zone again would stop its notes.
PARAMETER_CONTROLLERS = (6, 38, 98, 99, 100, 101)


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
    played = [_looped(t, period, seams, expressive[n], has_zone) for n, t in enumerate(tracks)]
    # A loop that changes its tempo or metre without stating the first must go back to it.
    for kind in ("set_tempo", "time_signature"):
        times = [tick for track in piece.tracks for tick, m in track if m.type == kind]
        if times and 0 < min(times) <= period:
            played[0] += [(seam, ORIGINAL, mido.MetaMessage(kind)) for seam in seams if seam < end]
    return played


def _looped(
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
        resets = _resets(entry for entry in repeating if before + entry[0] <= seam)
        lap = [(0, ORIGINAL, reset) for reset in resets] + repeating
        played += [(seam + t, rank, m) for t, rank, m in lap if seam + t <= stop and seam + t < end]
    played.sort(key=lambda entry: entry[0])
    played += [
        (end, ORIGINAL, reset)
        for reset in _resets(played)
        if reset.is_cc() or reset.channel not in expressive
    ]
    return [*played, (end, ORIGINAL, mido.MetaMessage("end_of_track"))]


def _resets(track: Iterable[Ranked]) -> Iterator[mido.Message]:
    """What lifts each pedal and centres each wheel that the track leaves otherwise."""
    last = {
        (m.type, m.channel): m
        for _, _, m in track
        if m.type == "pitchwheel" or m.is_cc(SUSTAIN_PEDAL)
    }
    for message in last.values():
        if (reset := message.copy(**{"value" if message.is_cc() else "pitch": 0})) != message:
            yield reset
