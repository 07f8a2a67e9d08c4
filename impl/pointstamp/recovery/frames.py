"""An object's content: a series of frames, each a label in JSON and a body of bytes."""

import json
import operator
import struct
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from pointstamp.io.disk import Bytes
from pointstamp.support.stored import Count, parse
from pointstamp_spec.time import Time

Frame = tuple[Sequence[Any], Bytes]
"""The label's first item says what kind of frame it is."""

StoredTime = tuple[Count, list[Count]]
"""An epoch, and the counters of the loops."""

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
    """Raises `ValueError` unless the content is all frames."""
    start = 0
    while start < len(content):
        label_start = start + _LENGTHS.size
        if label_start > len(content):
            raise ValueError(f"the frame at byte {start} is cut short")
        label_length, body_length = _LENGTHS.unpack_from(content, start)
        body_start = label_start + label_length
        end = body_start + body_length
        if end > len(content):
            raise ValueError(f"the frame at byte {start} is cut short")
        try:
            label = parse(bytes(content[label_start:body_start]))
        except ValueError as error:
            raise ValueError(f"the frame at byte {start} has no label in JSON: {error}") from None
        yield label, content[body_start:end]
        start = end


def size_of(frames: Iterable[Frame]) -> int:
    return sum(len(body) for _, body in frames)


def time_of(stored: Sequence[Any]) -> Time:
    """A time that has been through JSON."""
    epoch, counters = stored
    return Time(epoch, tuple(counters))


def optional_time_of(stored: Sequence[Any] | None) -> Time | None:
    return None if stored is None else time_of(stored)
