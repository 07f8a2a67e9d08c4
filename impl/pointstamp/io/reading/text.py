"""Plain text: a record is a line, or the fields that white space divides it into."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pointstamp.io.reading.columns import conform
from pointstamp.io.reading.parser import LONE_CR, MalformedError, Parser, check_utf8, decoded
from pointstamp.io.reading.spelling import Spelling
from pointstamp.support.wording import counted, listed

_CR_WITHIN_LINE = re.compile(rb"\r[^\r\n]")


class LineListParser(Parser):
    def convert(self, data: bytes) -> list[str]:
        return line_list(data)


class LineColumnParser(Parser):
    def convert(self, data: bytes) -> pa.RecordBatch:
        return pa.RecordBatch.from_arrays([line_array(data)], names=["line"])


class FieldParser(Parser):
    """Fills the declared columns from the first fields of each line."""

    def __init__(self, schema: pa.Schema, spelling: Spelling) -> None:
        self._spelling = spelling
        self._schema = schema

    def is_skipped(self, record: bytes) -> bool:
        return record.lstrip()[:1] in (b"", b"#")

    def is_suspect(self, record: bytes) -> bool:
        return len(record.split(None, len(self._schema))) < len(self._schema) or super().is_suspect(
            record
        )

    def convert(self, data: bytes) -> pa.RecordBatch:
        # As white space, such line ends would turn all later rows into ignored fields.
        if b"\r" in data and _CR_WITHIN_LINE.search(data):
            raise MalformedError(LONE_CR)
        lines = line_array(data)
        if b"#" in data:
            lines = pc.replace_substring_regex(lines, r"(^|\s)#.*", "")
        lines = pc.ascii_trim_whitespace(lines)
        rows = pc.ascii_split_whitespace(lines.filter(pc.binary_length(lines).cast(pa.bool_())))
        fewest = pc.min(pc.list_value_length(rows)).as_py()
        if fewest is not None and fewest < len(self._schema):
            names = listed(self._schema.names)
            raise MalformedError(
                f"expected {counted(len(self._schema), 'field')} ({names}), found {fewest}"
            )
        starts = rows.offsets.to_numpy()[:-1]
        columns = [
            conform(rows.values.take(starts + position), field, self._spelling)
            for position, field in enumerate(self._schema)
        ]
        return pa.RecordBatch.from_arrays(columns, schema=self._schema)


def line_list(data: bytes) -> list[str]:
    lines = decoded(_with_plain_ends(data)).split("\n")
    lines.pop()
    return lines


def line_array(data: bytes) -> pa.Array:
    """The lines as Arrow strings, which need only the bytes and where each line starts."""
    check_utf8(data)
    data = _with_plain_ends(data)
    # Arrow's pool keeps its memory, where malloc would give this back and fault it in again.
    is_end = np.frombuffer(pa.allocate_buffer(len(data)), np.bool_)
    ends = np.flatnonzero(np.equal(np.frombuffer(data, np.uint8), ord("\n"), out=is_end))
    offsets = np.zeros(len(ends) + 1, np.int32)
    offsets[1:] = ends + 1
    with_ends = pa.StringArray.from_buffers(len(ends), pa.py_buffer(offsets), pa.py_buffer(data))
    return pc.ascii_rtrim(with_ends, "\n")


def _with_plain_ends(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n") if b"\r" in data else data
