"""The conductor track: a file's tempos, signatures and markers, apart from its parts."""

from collections.abc import Sequence

import mido

from phasewalk.formats.midi.clock import Clock
from phasewalk.formats.midi.notes import ORIGINAL, Ranked
from phasewalk.formats.midi.parser import strikes
from phasewalk.formats.midi.piece import holds_recipe, name_event
from phasewalk.music.table import ticks

SIGNATURES = ("set_tempo", "time_signature", "key_signature")
CONDUCTED = (*SIGNATURES, "marker", "smpte_offset")


def with_conductor(tracks: Sequence[list[Ranked]], name: str) -> list[list[Ranked]]:
    """A first track with no notes is the conductor already. Otherwise one is put before it.

    Programs take the name of a type 1 file's first track for the name of the song.
    """

    def is_conducted(message: mido.Message) -> bool:
        return message.type in CONDUCTED or holds_recipe(message)

    if any(strikes(message) for _, _, message in tracks[0]):
        end = max(tick for track in tracks for tick, _, _ in track)
        ending = end, ORIGINAL, mido.MetaMessage("end_of_track")
        tracks = [[(0, ORIGINAL, name_event(name)), ending], *tracks]
    moved = [ranked for track in tracks[1:] for ranked in track if is_conducted(ranked[2])]
    parts = ([ranked for ranked in track if not is_conducted(ranked[2])] for track in tracks[1:])
    return [tracks[0] + moved, *parts]


def stated_once(tracks: Sequence[list[Ranked]], clock: Clock, since: int = 0) -> list[list[Ranked]]:
    """From the tick `since`, without tempos and signatures that hold already.

    A DAW makes a marker of each, so a song's speed would take many edits to change.
    """
    stated = sorted(
        (tick, number, place)
        for number, track in enumerate(tracks)
        for place, (tick, _, message) in enumerate(track)
        if message.type in SIGNATURES
    )
    holding: dict[str, tuple[int, mido.MetaMessage]] = {}
    needless = set()
    for tick, number, place in stated:
        message = tracks[number][place][2].copy(time=0)
        start, before = holding.get(message.type, (0, None))
        is_same = before is not None and before == message
        if is_same and message.type == "time_signature":
            # Stated in the middle of a bar, it starts a new one.
            bar = ticks(4 * message.numerator / message.denominator)
            is_same = ticks(clock.beats(start, tick)) % bar == 0
        if is_same and tick >= since:
            needless.add((number, place))
        else:
            holding[message.type] = tick, message
    return [
        [ranked for place, ranked in enumerate(track) if (number, place) not in needless]
        for number, track in enumerate(tracks)
    ]
