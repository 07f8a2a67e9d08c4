"""An Arrow schema as a dynamic message type, and a message type as a schema."""

import re
from collections.abc import Iterable

import pyarrow as pa
from google.protobuf import duration_pb2, timestamp_pb2
from google.protobuf.descriptor import Descriptor, FieldDescriptor
from google.protobuf.descriptor_pb2 import DescriptorProto, FileDescriptorProto
from google.protobuf.descriptor_pb2 import FieldDescriptorProto as Field
from google.protobuf.descriptor_pool import DescriptorPool

from pointstamp import InputError

TIMESTAMP, DURATION = "google.protobuf.Timestamp", "google.protobuf.Duration"

_KNOWN_FILES = {TIMESTAMP: timestamp_pb2.DESCRIPTOR, DURATION: duration_pb2.DESCRIPTOR}
_KNOWN_TYPES = {TIMESTAMP: pa.timestamp("ns", "UTC"), DURATION: pa.duration("ns")}
_RESERVED_NUMBERS = range(19_000, 20_000)
_MOST_FIELDS = 20_000
_FIELD_TYPES = {
    pa.bool_(): Field.TYPE_BOOL,
    pa.int64(): Field.TYPE_INT64,
    pa.uint64(): Field.TYPE_UINT64,
    pa.float32(): Field.TYPE_FLOAT,
    pa.float64(): Field.TYPE_DOUBLE,
    pa.binary(): Field.TYPE_BYTES,
    pa.large_binary(): Field.TYPE_BYTES,
    **dict.fromkeys([pa.int8(), pa.int16(), pa.int32()], Field.TYPE_INT32),
    **dict.fromkeys([pa.uint8(), pa.uint16(), pa.uint32()], Field.TYPE_UINT32),
}
_ARROW_TYPES = {
    FieldDescriptor.CPPTYPE_BOOL: pa.bool_(),
    FieldDescriptor.CPPTYPE_INT32: pa.int32(),
    FieldDescriptor.CPPTYPE_INT64: pa.int64(),
    FieldDescriptor.CPPTYPE_UINT32: pa.uint32(),
    FieldDescriptor.CPPTYPE_UINT64: pa.uint64(),
    FieldDescriptor.CPPTYPE_FLOAT: pa.float32(),
    FieldDescriptor.CPPTYPE_DOUBLE: pa.float64(),
    FieldDescriptor.CPPTYPE_ENUM: pa.string(),
    FieldDescriptor.CPPTYPE_STRING: pa.string(),
}


def descriptor_of(schema: pa.Schema, name: str = "Row") -> Descriptor:
    """Fields are numbered in order. A type that Protocol Buffers lacks becomes text."""
    file = file_of(schema, name)
    pool = DescriptorPool()
    for known in _KNOWN_FILES.values():
        pool.AddSerializedFile(known.serialized_pb)
    pool.AddSerializedFile(file.SerializeToString())
    descriptor: Descriptor = pool.FindMessageTypeByName(file.message_type[0].name)
    return descriptor


def file_of(schema: pa.Schema, name: str) -> FileDescriptorProto:
    (name,) = _identifiers([name])
    # In proto2, any field can be absent, as any value in Arrow can be missing.
    file = FileDescriptorProto(name=f"{name}.proto", syntax="proto2")
    _describe(file.message_type.add(name=name), f".{name}", list(schema), file)
    return file


def schema_of(descriptor: Descriptor) -> pa.Schema:
    """A message within one of its own type is kept as its bytes, and a map as a list of pairs."""
    made = 0

    def members(message: Descriptor, within: frozenset[str]) -> list[tuple[str, pa.DataType]]:
        nonlocal made
        made += len(message.fields)
        if made > _MOST_FIELDS:
            raise InputError(f"{descriptor.full_name} has over {_MOST_FIELDS:,} nested fields")
        within |= {message.full_name}
        return [(field.name, type_of(field, within)) for field in message.fields]

    def type_of(field: FieldDescriptor, within: frozenset[str]) -> pa.DataType:
        inner = field.message_type
        if inner is None:
            kind = pa.binary() if field.type == field.TYPE_BYTES else _ARROW_TYPES[field.cpp_type]
        elif inner.full_name in _KNOWN_TYPES:
            kind = _KNOWN_TYPES[inner.full_name]
        elif inner.full_name in within or not inner.fields:
            kind = pa.binary()
        else:
            kind = pa.struct(members(inner, within))
        return pa.list_(kind) if field.is_repeated else kind

    return pa.schema(members(descriptor, frozenset()))


def element_of(kind: pa.DataType) -> pa.DataType | None:
    """What a repeated field repeats."""
    if pa.types.is_map(kind):
        return pa.struct([("key", kind.key_type), ("value", kind.item_type)])
    tests = (pa.types.is_list, pa.types.is_large_list, pa.types.is_fixed_size_list)
    return kind.value_type if any(test(kind) for test in tests) else None


def _describe(
    message: DescriptorProto, path: str, fields: list[pa.Field], file: FileDescriptorProto
) -> None:
    titles = ["".join(map(str.capitalize, each.name.split("_"))) for each in fields]
    names = _identifiers([*(each.name for each in fields), *(f"{t}Record" for t in titles)])
    for at, source in enumerate(fields):
        number = at + 1 + len(_RESERVED_NUMBERS) * (at + 1 >= _RESERVED_NUMBERS.start)
        element = element_of(source.type)
        kind = source.type if element is None else element
        label = Field.LABEL_OPTIONAL if element is None else Field.LABEL_REPEATED
        field = message.field.add(name=names[at], number=number, label=label)
        if element_of(kind) is not None:
            kind = pa.struct([("values", kind)])  # A list cannot be repeated.
        if pa.types.is_struct(kind):
            nested = message.nested_type.add(name=names[len(fields) + at])
            field.type, field.type_name = Field.TYPE_MESSAGE, f"{path}.{nested.name}"
            _describe(nested, field.type_name, list(kind), file)
        elif pa.types.is_timestamp(kind) or pa.types.is_duration(kind):
            known = TIMESTAMP if pa.types.is_timestamp(kind) else DURATION
            field.type, field.type_name = Field.TYPE_MESSAGE, f".{known}"
            if _KNOWN_FILES[known].name not in file.dependency:
                file.dependency.append(_KNOWN_FILES[known].name)
        elif pa.types.is_fixed_size_binary(kind):
            field.type = Field.TYPE_BYTES
        else:
            plain = kind.value_type if pa.types.is_dictionary(kind) else kind
            field.type = _FIELD_TYPES.get(plain, Field.TYPE_STRING)


def _identifiers(names: Iterable[str]) -> list[str]:
    """Valid names that differ, even in JSON's spelling of them."""
    chosen, taken = [], set()
    for position, name in enumerate(names, 1):
        name = re.sub(r"\W", "_", name, flags=re.ASCII)
        name = name if re.match("[A-Za-z_]", name) else f"_{name}"
        while (in_json := re.sub("_+(.?)", lambda found: found[1].upper(), name)) in taken:
            name += f"_{position}"
        taken.add(in_json)
        chosen.append(name)
    return chosen
