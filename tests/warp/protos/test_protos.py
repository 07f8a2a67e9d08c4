import io
from datetime import UTC, date, datetime, timedelta

import pyarrow as pa
import pytest
from google.protobuf import json_format, proto
from google.protobuf.message_factory import GetMessageClass

from pointstamp import InputError
from pointstamp.warp.protos.compiling import compile_message
from pointstamp.warp.protos.delimited import read_messages, write_messages
from pointstamp.warp.protos.descriptors import descriptor_of, schema_of
from pointstamp.warp.protos.source_text import proto_text

TREE = """
syntax = "proto3";
message Tree {
  enum Kind { OAK = 0; ELM = 1; }
  Kind kind = 1;
  optional sint32 age = 2;
  map<string, fixed64> counts = 3;
  repeated Tree children = 4;
  oneof owner { string person = 5; bool city = 6; }
}
"""


def delimited(descriptor, rows):
    """As the library itself writes them."""
    stream = io.BytesIO()
    for row in rows:
        proto.serialize_length_prefixed(GetMessageClass(descriptor)(**row), stream)
    return stream.getvalue()


def read(data, descriptor):
    return [
        row for batch in read_messages(io.BytesIO(data), descriptor) for row in batch.to_pylist()
    ]


def exported(table):
    stream = io.BytesIO()
    assert write_messages(stream, table.to_batches(), table.schema) == len(table)
    return stream.getvalue()


def compiled(folder, text, name=None):
    (folder / "a.proto").write_text(text)
    return compile_message(folder / "a.proto", name)


def test_rows_come_back_from_their_messages():
    full = {
        "id": 2**62,
        "name": "é" * 200,
        "raw": b"\xff",
        "at": datetime(1969, 7, 20, 20, 17, 40, 5, UTC),
        "wait": timedelta(seconds=-1.5),
        "stops": [{"is_open": False, "place": {"lat": 0.0}}, {"is_open": None, "place": None}],
    }
    table = pa.Table.from_pylist([full, dict.fromkeys(full) | {"stops": []}])
    assert read(exported(table), descriptor_of(table.schema)) == table.to_pylist()


def test_protoc_and_the_library_read_an_export(tmp_path):
    row = {"a b": 1, "a_b": 2, "1st": date(2024, 1, 31), "grid": [[1], []], "in": {"é": True}}
    row["at"] = datetime(2024, 1, 31, tzinfo=UTC)
    table = pa.Table.from_pylist([row])
    kind = GetMessageClass(compiled(tmp_path, proto_text(table.schema)))
    message = proto.parse_length_prefixed(kind, io.BytesIO(exported(table)))
    assert json_format.MessageToDict(message, preserving_proto_field_name=True) == {
        "a_b": "1",
        "a_b_2": "2",
        "_1st": "2024-01-31",
        "grid": [{"values": ["1"]}, {}],
        "in": {"_": True},
        "at": "2024-01-31T00:00:00Z",
    }


def test_enums_maps_recursion_and_absence(tmp_path):
    tree = compiled(tmp_path, TREE)
    rows = [{"kind": 1, "counts": {"a": 2}, "children": [{"kind": 1}], "city": False}, {"kind": 7}]
    absent = {"age": None, "counts": [], "children": [], "person": None, "city": None}
    counts = [{"key": "a", "value": 2}]
    assert read(delimited(tree, rows), tree) == [
        absent | {"kind": "ELM", "counts": counts, "children": [b"\x08\x01"], "city": False},
        absent | {"kind": "7"},
    ]
    assert schema_of(descriptor_of(schema_of(tree))) == schema_of(tree)


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        (b"\x80", "ends within its length"),
        (b"\x05\x08", "ends after 1 of its 5 bytes"),
        (b"\xff" * 9, "above the limit"),
        (b"\x01\xff", "message 2 is no length-delimited Row"),
        (b"\x02\x10\x01", "does not describe"),
    ],
)
def test_a_bad_message_is_named(rest, message):
    with pytest.raises(InputError, match=message):
        read(b"\x02\x08\x01" + rest, descriptor_of(pa.schema({"id": pa.int64()})))


def test_a_missing_element_is_not_dropped():
    with pytest.raises(InputError, match="'v' has a missing element"):
        exported(pa.table({"v": [[1, None]]}))


def test_errors_point_into_the_proto(tmp_path):
    with pytest.raises(InputError, match=r"a\.proto:2:"):
        compiled(tmp_path, 'syntax = "proto3";\nmessage {')
    with pytest.raises(InputError, match="--message: A, B"):
        compiled(tmp_path, 'syntax = "proto3"; message A {} message B {}')
