"""Messages as the rows of a batch, and back."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa
from google.protobuf.descriptor import Descriptor, FieldDescriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from pointstamp import InputError
from pointstamp.warp.protos.descriptors import DURATION, TIMESTAMP, element_of

_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


def batch_of(messages: list[Message], descriptor: Descriptor, schema: pa.Schema) -> pa.RecordBatch:
    """`schema` is the descriptor's."""
    columns = [_column(messages, *pair) for pair in zip(descriptor.fields, schema, strict=True)]
    return pa.record_batch(columns, schema=schema)


def messages_of(batch: pa.RecordBatch, descriptor: Descriptor) -> Iterator[Message]:
    """`descriptor` is that of the batch's schema."""
    make = GetMessageClass(descriptor)
    for members in _records(batch.columns, descriptor, batch.num_rows):
        yield make(**members)


def _column(messages: list[Any], field: FieldDescriptor, target: pa.Field) -> pa.Array:
    """A message may be None."""
    name = field.name
    if field.is_repeated:
        offsets, elements = [0], []
        for message in messages:
            if message is not None:
                elements += _elements(getattr(message, name), field)
            offsets.append(len(elements))
        values = _array(elements, field, target.type.value_type)
        return pa.ListArray.from_arrays(pa.array(offsets, pa.int32()), values)
    may_be_absent = field.has_presence
    found = [
        None if each is None or (may_be_absent and not each.HasField(name)) else getattr(each, name)
        for each in messages
    ]
    return _array(found, field, target.type)


def _elements(container: Any, field: FieldDescriptor) -> list[Any]:
    if field.message_type is not None and field.message_type.GetOptions().map_entry:
        entry = container.GetEntryClass()
        return [entry(key=key, value=container[key]) for key in sorted(container)]
    return list(container)


def _array(values: list[Any], field: FieldDescriptor, kind: pa.DataType) -> pa.Array:
    if pa.types.is_struct(kind):
        assert field.message_type is not None
        members = [_column(values, *at) for at in zip(field.message_type.fields, kind, strict=True)]
        mask = pa.array([each is None for each in values], pa.bool_())
        return pa.StructArray.from_arrays(members, fields=list(kind), mask=mask)
    if field.enum_type is not None:
        names = {each.number: each.name for each in reversed(field.enum_type.values)}
        values = [None if each is None else names.get(each, str(each)) for each in values]
    elif field.message_type is not None:
        is_time = field.message_type.full_name in (TIMESTAMP, DURATION)
        values = [
            None if each is None else _nanoseconds(each) if is_time else each.SerializeToString()
            for each in values
        ]
    try:
        return pa.array(values, kind)
    except (OverflowError, pa.ArrowInvalid):
        cause = "text that is not UTF-8" if kind == pa.string() else "a time outside 1678 to 2261"
        raise InputError(f"the field {field.name!r} holds {cause}") from None


def _nanoseconds(time: Any) -> int:
    return int(time.seconds * 10**9 + time.nanos)


def _records(columns: list[pa.Array], message: Descriptor, count: int) -> list[dict[str, Any]]:
    records: list[dict[str, Any]] = [{} for _ in range(count)]
    for column, field in zip(columns, message.fields, strict=True):
        values = _lists(column, field) if field.is_repeated else _values(column, field)
        for record, value in zip(records, values, strict=True):
            if value is not None:
                record[field.name] = value
    return records


def _lists(column: pa.Array, field: FieldDescriptor) -> list[list[Any]]:
    lists = column.cast(pa.list_(element_of(column.type)))
    elements = lists.flatten()
    if element_of(elements.type) is not None:
        elements = pa.StructArray.from_arrays([elements], ["values"])
    if elements.null_count:
        raise InputError(f"{field.name!r} has a missing element, which a message cannot hold")
    values = iter(_values(elements, field))
    lengths = lists.value_lengths().fill_null(0).to_pylist()
    return [[next(values) for _ in range(length)] for length in lengths]


def _values(column: pa.Array, field: FieldDescriptor) -> list[Any]:
    kind = column.type
    if pa.types.is_timestamp(kind) or pa.types.is_duration(kind):
        counts = column.view(pa.int64()).to_pylist()
        return [None if count is None else _time(count, kind) for count in counts]
    if field.message_type is not None:
        records = _records(column.flatten(), field.message_type, len(column))
        present = column.is_valid().to_pylist()
        return [each if is_there else None for each, is_there in zip(records, present, strict=True)]
    return list((column.cast(pa.string()) if field.type == field.TYPE_STRING else column).tolist())


def _time(count: int, kind: pa.DataType) -> dict[str, int]:
    seconds, nanos = divmod(count * (10**9 // _PER_SECOND[kind.unit]), 10**9)
    if pa.types.is_duration(kind) and seconds < 0 < nanos:
        seconds, nanos = seconds + 1, nanos - 10**9  # Both parts of a duration have its sign.
    return {"seconds": seconds, "nanos": nanos}
