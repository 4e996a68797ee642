"""Jobs and results as the blobs that the history holds: MessagePack with field names, deflated."""

import zlib
from typing import TypeVar

import msgspec

from phasewalk.errors import PhasewalkError
from phasewalk.variation.job import Job, Result

T = TypeVar("T", Job, Result)


def pack(thing: Job | Result) -> bytes:
    return zlib.compress(msgspec.msgpack.encode(thing), 1)


def unpack(blob: bytes, kind: type[T]) -> T:
    try:
        return msgspec.msgpack.decode(zlib.decompress(blob), type=kind)
    except (zlib.error, msgspec.DecodeError):
        raise PhasewalkError("That job is damaged in the history. Delete it.") from None
