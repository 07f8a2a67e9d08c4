"""An object's content: a series of frames, each a label in JSON and a body of bytes."""

import json
import operator
import struct
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from pointstamp.io.disk import Bytes
from pointstamp_spec.time import Time

Frame = tuple[Sequence[Any], Bytes]
"""The label's first item says what kind of frame it is."""

_LENGTHS = struct.Struct("<IQ")


def pack(frames: Iterable[Frame]) -> list[Bytes]:
    """The chunks to write. The bodies are not copied."""
    chunks: list[Bytes] = []
    for label, body in frames:
        # A user's time may hold NumPy's integers.
        text = json.dumps(label, default=operator.index).encode()
        chunks += [_LENGTHS.pack(len(text), len(body)) + text, body]
    return chunks


def unpack(content: memoryview) -> Iterator[Frame]:
    start = 0
    while start < len(content):
        label_length, body_length = _LENGTHS.unpack_from(content, start)
        label_start = start + _LENGTHS.size
        body_start = label_start + label_length
        start = body_start + body_length
        yield json.loads(bytes(content[label_start:body_start])), content[body_start:start]


def size_of(frames: Iterable[Frame]) -> int:
    return sum(len(body) for _, body in frames)


def time_of(stored: Sequence[Any]) -> Time:
    """A time that has been through JSON."""
    epoch, counters = stored
    return Time(epoch, tuple(counters))


def optional_time_of(stored: Sequence[Any] | None) -> Time | None:
    return None if stored is None else time_of(stored)
