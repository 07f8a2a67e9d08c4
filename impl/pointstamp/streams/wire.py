"""Messages as frames, on a socket and in a spool. This is a stored format."""

import datetime
import json
import operator
import struct
from typing import Any, NamedTuple
from zlib import crc32

from pointstamp.io.disk import Bytes
from pointstamp.streams.messages import Acknowledgement, Floor, Hello, Message, Parcel, Production
from pointstamp.support.stored import Count, as_type, clipped, parse

_SIZES = struct.Struct("<IQI")
_HEADER = struct.Struct("<IQII")
_END = b"\n"
"""It is not zero, so a frame that was written to its end can be told from one that was not."""
_PLAIN: dict[str, Any] = {"floor": Floor, "hello": Hello, "acknowledgement": Acknowledgement}


class _ProductionLabel(NamedTuple):
    id: Count
    previous: Count
    total: Count
    records: Count
    watermark: int | str | None
    ends_epoch: bool
    is_idle: bool = False


class FrameError(Exception):
    """Some bytes are not the frame that they should be."""


def encode(message: Message) -> bytes:
    label: list[Any] = [type(message).__name__.lower(), *message]
    body = b""
    if isinstance(message, Production):
        records, body, watermark, ends_epoch, is_idle = message.parcel
        stamp = watermark.isoformat() if isinstance(watermark, datetime.datetime) else watermark
        label[-1:] = [records, stamp, ends_epoch, *([True] if is_idle else [])]
    text = json.dumps(label, default=operator.index).encode()
    sizes = _SIZES.pack(len(text), len(body), crc32(body, crc32(text)))
    return b"".join([sizes, crc32(sizes).to_bytes(4, "little"), text, body, _END])


def decode(content: Bytes) -> tuple[list[Message], int]:
    """The whole frames at the start of some bytes, and where they end."""
    messages, start = [], 0
    while len(content) - start >= _HEADER.size:
        label_size, body_size, checksum, header_checksum = _HEADER.unpack_from(content, start)
        if crc32(content[start : start + _SIZES.size]) != header_checksum:
            if _is_torn(content, start + _HEADER.size):
                break
            raise FrameError("a frame's header does not match its checksum")
        middle = start + _HEADER.size + label_size
        end = middle + body_size + len(_END)
        if end > len(content) or _is_torn(content, end - len(_END)):
            break
        text = bytes(content[start + _HEADER.size : middle])
        body = bytes(content[middle : end - len(_END)])
        if crc32(body, crc32(text)) != checksum:
            raise FrameError("a frame does not match its checksum")
        if content[end - len(_END) : end] != _END:
            raise FrameError("a frame does not end in a line feed")
        messages.append(_message(text, body))
        start = end
    return messages, start


def productions_in(content: Bytes) -> tuple[list[Production], int]:
    messages, end = decode(content)
    productions = [each for each in messages if isinstance(each, Production)]
    if len(productions) < len(messages):
        raise FrameError("a frame is not a production")
    return productions, end


def _is_torn(content: Bytes, position: int) -> bool:
    """A power loss can leave zeros where the rest of a write was to go."""
    return not any(memoryview(content)[position:])


def _message(text: bytes, body: bytes) -> Message:
    try:
        match parse(text):
            case ["production", *fields]:
                return _production(as_type(fields, _ProductionLabel), body)
            case [str(kind), *fields] if kind in _PLAIN and not body:
                plain: Message = as_type(fields, _PLAIN[kind])
                return plain
    except ValueError as error:
        raise FrameError(f"a frame has a malformed label: {clipped(error)}") from None
    raise FrameError("a frame has an unknown label")


def _production(label: _ProductionLabel, body: bytes) -> Production:
    if label.previous >= label.id or bool(label.records) != bool(body):
        raise ValueError("its numbers do not fit")
    stamp = label.watermark
    watermark = datetime.datetime.fromisoformat(stamp) if isinstance(stamp, str) else stamp
    parcel = Parcel(label.records, body, watermark, label.ends_epoch, label.is_idle)
    return Production(label.id, label.previous, label.total, parcel)
