"""Messages to datagrams and back, checked against their declarations."""

import re
import struct
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

from pythonosc.osc_message import OscMessage, ParseError
from pythonosc.parsing.osc_types import ParseError as TypeParseError
from pythonosc.parsing.osc_types import write_string

from phasewalk.errors import PhasewalkError
from phasewalk.osc.protocol import MESSAGES, PREFIX, Field

Row = tuple[int, ...]
SURROGATE = re.compile("[\ud800-\udfff]")
#: The address and the types, each padded with zeros. python-osc reads these a byte at a time.
OPENING = re.compile(rb"([^\0]*)\0+(?:,([^\0]*)\0)?")


@dataclass(frozen=True)
class Packet:
    name: str
    values: Mapping[str, int]
    rows: Sequence[Row] = ()

    def __getitem__(self, field: str) -> int:
        return self.values[field]


class BadPacket(PhasewalkError):
    """A datagram that is not a message. `values` holds the fields that were good."""

    def __init__(self, reason: str, values: Mapping[str, int] | None = None) -> None:
        super().__init__(reason)
        self.values = values or {}


def text_rows(text: str) -> list[Row]:
    return list(zip(map(ord, text)))


def text_of(rows: Iterable[Row]) -> str:
    # Half a surrogate pair is no character, and could not be printed or stored.
    return SURROGATE.sub("\ufffd", "".join(map(chr, chain.from_iterable(rows))))


def encode(packet: Packet) -> bytes:
    """Rows past the most that one message holds are left out."""
    message = MESSAGES[packet.name]
    rows = packet.rows[: message.most_rows] if message.row else ()
    numbers = [*(packet[field.name] for field in message.header + message.fields), *chain(*rows)]
    # One call for all the numbers is ten times as fast as python-osc's builder.
    opening = write_string(PREFIX + packet.name) + write_string("," + "i" * len(numbers))
    return opening + struct.pack(f">{len(numbers)}i", *numbers)


def numbered(packets: Iterable[Packet], header: Mapping[str, int]) -> list[bytes]:
    """A request or reply as numbered parts, with long runs of rows spread over several."""
    parts = [part for packet in packets for part in _split(packet)]
    return [
        encode(Packet(p.name, {**header, "part": n, "parts": len(parts), **p.values}, p.rows))
        for n, p in enumerate(parts)
    ]


def _split(packet: Packet) -> Iterator[Packet]:
    message = MESSAGES[packet.name]
    if not message.row:
        yield packet
        return
    for first in range(0, len(packet.rows), message.most_rows):
        yield Packet(packet.name, packet.values, packet.rows[first : first + message.most_rows])


def decode(datagram: bytes) -> Packet:
    address, arguments = _parse(datagram)
    name = address.removeprefix(PREFIX)
    if not address.startswith(PREFIX) or name not in MESSAGES:
        raise BadPacket("The address is not one of Phasewalk's.")
    message = MESSAGES[name]
    fields, width = message.header + message.fields, len(message.row)
    values: dict[str, int] = {}
    for field, argument in zip(fields, arguments, strict=False):
        values[field.name] = _number(name, field, argument, values)
    # Numbers after the last field are ignored, so that later versions can add fields.
    rest = arguments[len(fields) :] if width else []
    if len(values) < len(fields) or (width and len(rest) % width):
        layout = f"{len(fields)} numbers" + (f", then rows of {width}" if width else "")
        raise BadPacket(f"{PREFIX}{name} has {len(arguments)} numbers. Send {layout}.", values)
    if width and len(rest) > width * message.most_rows:
        raise BadPacket(
            f"{PREFIX}{name} is too long. Send {message.most_rows} rows at most.", values
        )
    columns = [_column(name, f, rest[n::width], values) for n, f in enumerate(message.row)]
    return Packet(name, values, list(zip(*columns, strict=True)))


def _parse(datagram: bytes) -> tuple[str, Sequence[Any]]:
    try:
        if not (opening := OPENING.match(datagram)):
            raise ValueError(datagram)
        address, tags = opening[1].decode("utf-8"), (opening[2] or b"").decode("ascii")
        if not tags.strip("if"):
            return address, struct.unpack_from(">" + tags, datagram, (opening.end() + 3) // 4 * 4)
        # python-osc would log a line for each type that it does not know.
        if tags.strip("ifhdsbTFN"):
            raise ValueError(tags)
        return address, OscMessage(datagram).params
    except (ParseError, TypeParseError, struct.error, ValueError, LookupError, OverflowError):
        raise BadPacket("The datagram is not an OSC message.") from None


def _column(
    name: str, field: Field, arguments: Sequence[Any], good: Mapping[str, int]
) -> Sequence[int]:
    if (
        set(map(type, arguments)) == {int}
        and field.low <= min(arguments) <= max(arguments) <= field.high
    ):
        return arguments
    return [_number(name, field, argument, good) for argument in arguments]


def _number(name: str, field: Field, argument: object, good: Mapping[str, int]) -> int:
    # Max may send a whole number as either type.
    if (
        isinstance(argument, int | float)
        and field.low <= argument <= field.high
        and not argument % 1
    ):
        return int(argument)
    raise BadPacket(
        f"In {PREFIX}{name}, {field.name} is {str(argument)[:20]!r}. "
        f"Send a whole number from {field.low} to {field.high}.",
        good,
    )
