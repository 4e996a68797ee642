"""Jobs and results as the blobs that the history holds: MessagePack with field names, deflated."""

import zlib
from typing import TypeVar

import msgspec

from phasewalk.errors import PhasewalkError
from phasewalk.variation.job import Job, Result

T = TypeVar("T", Job, Result)
DAMAGED = "That job is damaged in the history. Delete it."


def deflate(data: bytes) -> bytes:
    return zlib.compress(data, 1)


def inflate(blob: bytes) -> bytes:
    try:
        return zlib.decompress(blob)
    except zlib.error:
        raise PhasewalkError(DAMAGED) from None


def pack(thing: Job | Result) -> bytes:
    return deflate(msgspec.msgpack.encode(thing))


def unpack(blob: bytes, kind: type[T]) -> T:
    try:
        return msgspec.msgpack.decode(inflate(blob), type=kind)
    except msgspec.DecodeError:
        raise PhasewalkError(DAMAGED) from None
