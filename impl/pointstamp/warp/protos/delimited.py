"""Files of messages, each after its length as a varint."""

from collections.abc import Iterable, Iterator
from io import BufferedIOBase
from itertools import count
from typing import IO

import pyarrow as pa
from google.protobuf.descriptor import Descriptor
from google.protobuf.message import DecodeError, Message
from google.protobuf.message_factory import GetMessageClass

from pointstamp import InputError
from pointstamp.warp.protos.descriptors import descriptor_of, schema_of
from pointstamp.warp.protos.messages import batch_of, messages_of

LONGEST_MESSAGE = 64 * 2**20
_MESSAGES_AT_ONCE = 16_384
_BYTES_AT_ONCE = 4 * 2**20

Stream = IO[bytes] | BufferedIOBase


def write_messages(file: Stream, batches: Iterable[pa.RecordBatch], schema: pa.Schema) -> int:
    """Their type is `descriptor_of(schema)`. Gives their number."""
    descriptor, written = descriptor_of(schema), 0
    for batch in batches:
        for message in messages_of(batch, descriptor):
            data = message.SerializeToString()
            file.write(_varint(len(data)) + data)
        written += batch.num_rows
    return written


def read_messages(file: Stream, descriptor: Descriptor) -> Iterator[pa.RecordBatch]:
    """Their schema is `schema_of(descriptor)`."""
    make, schema = GetMessageClass(descriptor), schema_of(descriptor)
    waiting: list[Message] = []
    held = 0
    for number in count(1):
        try:
            data = _next_message(file)
            if data is None:
                break
            waiting.append(_parsed(make, data))
        except DecodeError as error:
            raise InputError(
                f"message {number} is no length-delimited {descriptor.full_name}: {error}"
            ) from None
        held += len(data)
        if len(waiting) == _MESSAGES_AT_ONCE or held >= _BYTES_AT_ONCE:
            yield batch_of(waiting, descriptor, schema)
            waiting, held = [], 0
    if waiting:
        yield batch_of(waiting, descriptor, schema)


def _parsed(make: type[Message], data: bytes) -> Message:
    message = make.FromString(data)
    size = len(message.SerializePartialToString())
    message.DiscardUnknownFields()
    if len(message.SerializePartialToString()) < size:
        raise DecodeError("it has a field that the .proto does not describe, which would be lost")
    return message


def _next_message(file: Stream) -> bytes | None:
    length = 0
    for shift in range(0, 35, 7):
        byte = file.read(1)
        if not byte:
            if shift:
                raise DecodeError("the file ends within its length")
            return None
        length |= (byte[0] & 127) << shift
        if byte[0] < 128:
            break
    if length > LONGEST_MESSAGE or byte[0] >= 128:
        raise DecodeError(f"its length is above the limit of {LONGEST_MESSAGE >> 20} MiB")
    data = file.read(length)
    if len(data) < length:
        raise DecodeError(f"the file ends after {len(data)} of its {length} bytes")
    return data


def _varint(number: int) -> bytes:
    digits = bytearray()
    while number > 127:
        digits.append(number & 127 | 128)
        number >>= 7
    return bytes([*digits, number])
