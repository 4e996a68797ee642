"""Opens a frozen .amxd. It shares no code with the writer."""

import json
import struct


def blocks(data):
    while data:
        (size,) = struct.unpack(">I", data[4:8])
        assert 8 <= size <= len(data)
        yield data[:4], data[8:size]
        data = data[size:]


def thaw(data):
    """The patcher, and the other files by name."""
    assert data[:24] == b"ampf\4\0\0\0mmmmmeta\4\0\0\0\7\0\0\0", "not a frozen MIDI effect"
    assert data[24:32] == b"ptch" + struct.pack("<I", len(data) - 32)
    payload = data[32:]
    tag, header_size, directory_at = struct.unpack(">4sIQ", payload[:16])
    assert (tag, header_size) == (b"mx@c", 16)
    ((tag, directory),) = blocks(payload[directory_at:])
    assert tag == b"dlst"
    files, expected_offset = {}, 16
    for tag, entry in blocks(directory):
        fields = dict(blocks(entry))
        assert tag == b"dire"
        assert list(fields) == [b"type", b"fnam", b"sz32", b"of32", b"vers", b"flag", b"mdat"]
        assert len(fields[b"fnam"]) % 4 == 0
        assert fields[b"fnam"].endswith(b"\0")
        size, offset, flag = (int.from_bytes(fields[key]) for key in (b"sz32", b"of32", b"flag"))
        assert offset == expected_offset
        assert (flag == 17) == (not files), "the device, and only the device, comes first"
        files[fields[b"fnam"].rstrip(b"\0").decode("utf-8")] = payload[offset : offset + size]
        expected_offset += size
    assert expected_offset == directory_at
    patcher = files.pop(next(iter(files)))
    assert patcher.endswith(b"\0")
    return json.loads(patcher[:-1])["patcher"], files
