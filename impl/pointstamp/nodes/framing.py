"""Frames between machines. TCP's own checksum is short, so each has two more.

Both are seeded by the frame's number. So one that is lost, repeated or out of turn fails them too,
and nothing is unpickled that was not sent.
"""

import pickle
import struct
from zlib import crc32

from xxhash import xxh3_64_intdigest

from pointstamp.runtime.codec import Body, Frame

# The lengths of a frame's header and body, and the hash of both. The CRC-32 of these follows.
_FIELDS = struct.Struct("<IQQ")
_PREFIX = struct.Struct("<IQQI")


class BadFrameError(Exception):
    """No later frame can be trusted either."""


def prefix_of(number: int, pickled: bytes, body: Body) -> bytes:
    fields = len(pickled), len(body), _hash(number, pickled, body)
    return _PREFIX.pack(*fields, crc32(_FIELDS.pack(*fields), number))


def frame_at(data: bytearray, start: int, number: int, largest: int) -> tuple[Frame, int] | None:
    """The frame and its end, or None if it has yet to come in full."""
    if len(data) - start < _PREFIX.size:
        return None
    header_length, body_length, digest, checksum = _PREFIX.unpack_from(data, start)
    if crc32(data[start : start + _FIELDS.size], number) != checksum:
        raise BadFrameError(f"the lengths of frame {number} do not match their checksum")
    if header_length + body_length > largest:
        raise BadFrameError(f"frame {number} has more than {largest:,} bytes")
    body_start = start + _PREFIX.size + header_length
    end = body_start + body_length
    if end > len(data):
        return None
    pickled, body = data[start + _PREFIX.size : body_start], data[body_start:end]
    if _hash(number, pickled, body) != digest:
        raise BadFrameError(f"frame {number} does not match its checksum")
    return (pickle.loads(pickled), body), end


def _hash(number: int, pickled: Body, body: Body) -> int:
    return xxh3_64_intdigest(body, xxh3_64_intdigest(pickled, number))
