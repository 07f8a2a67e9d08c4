"""From Kafka's messages to a batch of records."""

from collections.abc import Sequence
from itertools import chain
from operator import methodcaller
from typing import Any

import pyarrow as pa

from pointstamp.io.intake.columns import typed
from pointstamp.io.intake.declaration import Intake
from pointstamp.io.kafka.layout import Format, Layout
from pointstamp.io.kafka.topic import KafkaFailureError
from pointstamp.io.reading.columns import conform
from pointstamp.io.reading.json_lines import JsonLinesParser, row_of
from pointstamp.io.reading.parser import MalformedError
from pointstamp.io.reading.spelling import Spelling
from pointstamp.io.search import first_failure
from pointstamp.support.wording import counted
from pointstamp_spec.vertex import Batch

FIELDS = ("key", "value", "partition", "offset", "timestamp", "headers")

# Like a line break, a tab is white space between JSON's tokens, and an error within a string.
_ONE_LINE = bytes.maketrans(b"\r\n", b"\t\t")
_MILLISECONDS = pa.timestamp("ms", "UTC")


class Decoder:
    """Each field fills one declared column, except that the value fills all that are left."""

    def __init__(
        self, layout: Layout, schema: pa.Schema | None, intake: Intake | None = None
    ) -> None:
        self._layout = layout
        self._schema = schema
        self._intake = intake
        self._columns: dict[str, pa.Schema] = {}
        if schema is None and intake and intake.columns:
            schema = pa.schema(dict.fromkeys(intake.columns, pa.null()))
        if schema is None:
            return
        width = len(schema) - len(layout.fields) + 1
        if width < 1 or (width > 1 and layout.format != "json"):
            raise KafkaFailureError(
                f"the input declares {counted(len(schema), 'column')}, and the fields "
                f"{','.join(layout.fields)} fill {len(layout.fields)}; only JSON can fill more"
            )
        columns = iter(schema)
        for field in layout.fields:
            count = width if field == "value" else 1
            self._columns[field] = pa.schema([next(columns) for _ in range(count)])

    def decode(self, messages: Sequence[Any]) -> Batch:
        try:
            return self._convert(messages)
        except MalformedError as error:
            index, own = first_failure(
                len(messages),
                lambda start, stop: self._convert(messages[start:stop]),
                error,
                MalformedError,
            )
            partition, offset = messages[index].partition(), messages[index].offset()
            raise KafkaFailureError(
                f"partition {partition}, offset {offset}: {own.cause}. To go on without this "
                f"message, add {partition}:{offset} to the option skip"
            ) from None

    def _convert(self, messages: Sequence[Any]) -> Batch:
        fields = self._layout.fields
        if self._schema is not None:
            arrays = [array for field in fields for array in self._arrays(field, messages)]
            batch = pa.RecordBatch.from_arrays(arrays, schema=self._schema)
            return typed(batch, self._intake, Spelling()) if self._intake else batch
        parts = [self._values(field, messages) for field in fields]
        records = parts[0] if len(parts) == 1 else list(zip(*parts, strict=True))
        if not self._intake or not self._intake.columns:
            return records
        shares = map(self._declared_values, fields, parts)
        rows = [tuple(chain.from_iterable(row)) for row in zip(*shares, strict=True)]
        return typed(rows, self._intake, Spelling(), as_read=records)

    def _declared_values(self, field: str, values: list[Any]) -> list[Sequence[Any]]:
        """For each message, what a field puts in its columns, before they are given their types."""
        names = self._columns[field].names
        if self._format_of(field) == "json":
            return [[None] * len(names) if each is None else row_of(each, names) for each in values]
        assert self._intake and self._intake.columns
        kind = self._intake.columns[names[0]]
        if field == "timestamp" and isinstance(kind, pa.TimestampType):
            values = pa.array(values, _MILLISECONDS).to_pylist()
        elif field == "headers":
            values = _as_structs(values)
        return [[value] for value in values]

    def _values(self, field: str, messages: Sequence[Any]) -> list[Any]:
        raw = list(map(methodcaller(field), messages))
        if field == "timestamp":
            return [milliseconds if kind else None for kind, milliseconds in raw]
        if field == "headers":
            return [headers or [] for headers in raw]
        if self._format_of(field) == "json":
            return list(_from_json(field, raw, None))
        if self._format_of(field) == "text":
            try:
                return [None if data is None else data.decode() for data in raw]
            except UnicodeDecodeError:
                raise self._not_text(field) from None
        return raw

    def _arrays(self, field: str, messages: Sequence[Any]) -> list[pa.Array]:
        schema = self._columns[field]
        if self._format_of(field) == "json":
            batch: pa.RecordBatch = _from_json(
                field, list(map(methodcaller(field), messages)), schema
            )
            return list(batch.columns)
        column, values = schema.field(0), self._values(field, messages)
        if field == "headers":
            values = _as_structs(values)
        is_time = field == "timestamp" and pa.types.is_timestamp(column.type)
        return [conform(pa.array(values, _MILLISECONDS if is_time else None), column, Spelling())]

    def _format_of(self, field: str) -> Format | None:
        return {"key": self._layout.key_format, "value": self._layout.format}.get(field)

    def _not_text(self, field: str) -> MalformedError:
        option = "key_format" if field == "key" else "format"
        return MalformedError(f"the {field} is not UTF-8 ({option}=bytes reads anything)")


def _as_structs(headers: list[Any]) -> list[Any]:
    return [[{"name": name, "value": data} for name, data in each] for each in headers]


def _from_json(field: str, raw: list[bytes | None], schema: pa.Schema | None) -> Batch:
    nothing = b"null" if schema is None else b"[%b]" % b",".join([b"null"] * len(schema))
    texts = [nothing if data is None else data for data in raw]
    lines = b"\n".join(texts) + b"\n"
    if lines.count(b"\n") > len(texts) or b"\r" in lines:
        lines = b"\n".join(text.translate(_ONE_LINE) for text in texts) + b"\n"
    if not lines.isascii():
        try:
            lines.decode()
        except UnicodeDecodeError:
            raise MalformedError(f"the {field} is not UTF-8, so it is not JSON") from None
    batch = JsonLinesParser(schema, Spelling()).convert(lines)
    if len(batch) != len(texts):
        raise MalformedError(f"the {field} is blank, which is not JSON")
    return batch
