"""The text of a .proto file, with which other programs can read an export."""

from collections.abc import Iterator

import pyarrow as pa
from google.protobuf.descriptor_pb2 import DescriptorProto
from google.protobuf.descriptor_pb2 import FieldDescriptorProto as Field

from pointstamp.warp.protos.descriptors import file_of


def proto_text(schema: pa.Schema, name: str = "Row") -> str:
    file = file_of(schema, name)
    imports = [f'import "{each}";' for each in file.dependency]
    lines = [f'syntax = "{file.syntax}";', *imports, "", *_lines(file.message_type[0])]
    return "\n".join(lines) + "\n"


def _lines(message: DescriptorProto) -> Iterator[str]:
    yield f"message {message.name} {{"
    for nested in message.nested_type:
        yield from (f"  {line}" for line in _lines(nested))
    for field in message.field:
        label = "repeated" if field.label == Field.LABEL_REPEATED else "optional"
        kind = field.type_name or Field.Type.Name(field.type).removeprefix("TYPE_").lower()
        yield f"  {label} {kind} {field.name} = {field.number};"
    yield "}"
