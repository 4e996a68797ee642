"""The container of a frozen Max for Live device: a patcher and its scripts in one file."""

import struct
from collections.abc import Mapping

MIDI_EFFECT = b"mmmm"
FROZEN = 7
DEVICE_FLAG, SCRIPT_FLAG = 17, 0
HEADER_BYTES = 16


def freeze(name: str, patcher: bytes, scripts: Mapping[str, bytes], modified: int) -> bytes:
    """`modified` is in seconds since 1904, as Max counts them."""
    files = [(name, b"JSON", DEVICE_FLAG, patcher + b"\0")]
    files += [(script, b"TEXT", SCRIPT_FLAG, text) for script, text in scripts.items()]
    contents, directory = b"", b""
    for file_name, kind, flag, data in files:
        label = file_name.encode("utf-8")
        numbers = {
            b"sz32": len(data),
            b"of32": HEADER_BYTES + len(contents),
            b"vers": 0,
            b"flag": flag,
            b"mdat": modified,
        }
        entry = _block(b"type", kind) + _block(b"fnam", label + b"\0" * (4 - len(label) % 4))
        entry += b"".join(_block(tag, struct.pack(">I", value)) for tag, value in numbers.items())
        directory += _block(b"dire", entry)
        contents += data
    header = b"mx@c" + struct.pack(">IQ", HEADER_BYTES, HEADER_BYTES + len(contents))
    return (
        _chunk(b"ampf", MIDI_EFFECT)
        + _chunk(b"meta", struct.pack("<I", FROZEN))
        + _chunk(b"ptch", header + contents + _block(b"dlst", directory))
    )


def _chunk(tag: bytes, payload: bytes) -> bytes:
    """The outer layer is little-endian, and its sizes leave out the header."""
    return tag + struct.pack("<I", len(payload)) + payload


def _block(tag: bytes, payload: bytes) -> bytes:
    """The inner layer is big-endian, and its sizes count the header."""
    return tag + struct.pack(">I", 8 + len(payload)) + payload
