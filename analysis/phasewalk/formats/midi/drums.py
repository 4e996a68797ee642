"""Which channels play drums: channel 10, unless GS, XG or General MIDI 2 messages say otherwise."""

from bisect import bisect_right
from collections.abc import Iterable

import mido

from phasewalk.formats.midi.parser import Timed

DRUM_CHANNEL = 9
BANK = 0
GM2_DRUMS, GM2_MELODY, XG_DRUMS = 120, 121, (126, 127)
#: Roland numbers its parts with the drums first.
GS_PARTS = (9, *range(9), *range(10, 16))
#: Where a part keeps the channel that it listens to, and whether it plays drums.
GS_SETTINGS, XG_SETTINGS = (0x02, 0x15), (0x04, 0x07)

#: The ticks at which one port's drum channels change, each with the channels from then on.
DrumChanges = list[tuple[int, frozenset[int]]]


class _Module:
    """A sound module's sixteen parts, just after a reset."""

    def __init__(self, standard: str, is_for_xg: bool) -> None:
        self.standard = standard
        #: Other modules keep melodic sounds in XG's drum banks.
        self.has_xg_banks = is_for_xg and standard != "GS"
        self.channels = list(range(16))
        self.drums = [part == DRUM_CHANNEL for part in range(16)]
        self.banks: dict[int, int] = {}

    def receive(self, message: mido.Message) -> None:
        if message.type == "sysex":
            match message.data:
                case (0x41, _, 0x42, 0x12, 0x40, block, first, *values, _) if block >> 4 == 1:
                    self._set(GS_PARTS[block & 15], dict(enumerate(values, first)), *GS_SETTINGS)
                case (0x43, _, 0x4C, 0x08, part, first, *values) if part < 16:
                    self._set(part, dict(enumerate(values, first)), *XG_SETTINGS)
        elif message.is_cc(BANK):
            self.banks[message.channel] = message.value
        elif (drums := self._is_drum_bank(self.banks.get(message.channel))) is not None:
            # A bank takes effect with the next program change.
            for part, channel in enumerate(self.channels):
                if channel == message.channel:
                    self.drums[part] = drums

    def _set(self, part: int, values: dict[int, int], channel_at: int, drums_at: int) -> None:
        self.channels[part] = values.get(channel_at, self.channels[part])
        self.drums[part] = bool(values.get(drums_at, self.drums[part]))

    def _is_drum_bank(self, bank: int | None) -> bool | None:
        if bank in (GM2_DRUMS, GM2_MELODY):
            return bank == GM2_DRUMS
        if bank in XG_DRUMS:
            return self.has_xg_banks or None
        return False if bank is not None and self.standard == "XG" else None


def drum_changes(messages: Iterable[Timed]) -> DrumChanges:
    """From the messages of all of a port's tracks."""
    setup = [t for t in messages if t[1].type in ("sysex", "program_change") or t[1].is_cc(BANK)]
    is_for_xg = any(_is_xg(message) for _, message in setup)
    module, changes = _Module("GM", is_for_xg), [(0, frozenset([DRUM_CHANNEL]))]
    # Tracks have no order within a tick, and a reset is meant to come first.
    for tick, message in sorted(setup, key=lambda timed: (timed[0], not _reset_to(timed[1]))):
        if standard := _reset_to(message):
            module = _Module(standard, is_for_xg)
        else:
            module.receive(message)
        drums = frozenset(c for c, on in zip(module.channels, module.drums, strict=True) if on)
        if drums != changes[-1][1]:
            changes.append((tick, drums))
    return changes


def plays_drums(changes: DrumChanges, channel: int, tick: int) -> bool:
    return channel in changes[bisect_right(changes, tick, key=lambda change: change[0]) - 1][1]


def _is_xg(message: mido.Message) -> bool:
    if message.type == "sysex":
        return bool(message.data[:3:2] == (0x43, 0x4C))
    return bool(message.is_cc() and message.channel == DRUM_CHANNEL and message.value in XG_DRUMS)


def _reset_to(message: mido.Message) -> str | None:
    match message.data if message.type == "sysex" else ():
        case (0x7E, _, 0x09, 0x01 | 0x03):
            return "GM"
        case (0x41, _, 0x42, 0x12, 0x40 | 0x00, 0x00, 0x7F, *_):
            return "GS"
        case (0x43, _, 0x4C, 0x00, 0x00, 0x7E | 0x7F, *_):
            return "XG"
    return None
