"""From a batch of records to the keys and values of messages. The workers run this."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pointstamp.batches import as_rows
from pointstamp.io.kafka.layout import Format, Layout
from pointstamp.io.writing.tables import Names, named
from pointstamp.io.writing.values import UnfitError, fields_of, json_of, text_of
from pointstamp.support.wording import shown
from pointstamp_spec.vertex import Batch

Payloads = list[bytes | None]
Key = str | Callable[[Any], Any] | None

# The most that Kafka's format adds to a lone message: 61 bytes for its batch, and 36 for itself.
_FRAMING_BYTES = 97


@dataclass(frozen=True)
class Encoder:
    """It refuses what Kafka would, since a message that a checkpoint has saved must be sent."""

    layout: Layout
    key: Key
    columns: Names | None
    most_bytes: int
    is_compacted: bool

    def __call__(self, batch: Batch) -> tuple[Payloads, Payloads]:
        names = self.columns
        if not isinstance(batch, list):
            batch = named(batch, names)
            names = tuple(batch.schema.names)
        records = as_rows(batch)
        if self.layout.fields == ("value",):
            keys = self._keys(records, names)
            values: Payloads = [_payload(record, self.layout.format) for record in records]
        else:
            if not all(isinstance(record, tuple | list) and len(record) == 2 for record in records):
                raise UnfitError(f"fields={','.join(self.layout.fields)} needs a pair")
            at = self.layout.fields.index("key")
            keys = [record[at] for record in records]
            values = _payloads([record[1 - at] for record in records], self.layout.format)
        keys = _payloads(keys, self.layout.key_format)
        self._check(keys, values)
        return keys, values

    def _keys(self, records: list[Any], names: Names | None) -> list[Any]:
        if self.key is None:
            return [None] * len(records)
        if isinstance(self.key, str):
            return [_field(record, self.key, names) for record in records]
        return list(map(self.key, records))

    def _check(self, keys: Payloads, values: Payloads) -> None:
        if self.is_compacted and None in keys:
            raise UnfitError("the topic is compacted, so a message needs a key")
        room = self.most_bytes - _FRAMING_BYTES
        if _longest(keys) + _longest(values) <= room:
            return
        for key, value in zip(keys, values, strict=True):
            if (size := len(key or b"") + len(value or b"")) > room:
                raise UnfitError(
                    f"it takes {size} bytes, and a message holds {room}. The limit is the topic's "
                    "max.message.bytes, or the setting message.max.bytes if that is less"
                )


def _longest(payloads: Payloads) -> int:
    return max(map(len, filter(None, payloads)), default=0)


def _field(record: Any, name: str, names: Names | None) -> Any:
    if dataclasses.is_dataclass(record):
        record = fields_of(record)
    elif isinstance(record, tuple | list):
        record = dict(zip(getattr(record, "_fields", names or ()), record, strict=False))
    if not isinstance(record, dict) or name not in record:
        raise UnfitError(f"it has no field {shown(name)} to be its key")
    return record[name]


def _payloads(values: list[Any], form: Format) -> Payloads:
    return [None if value is None else _payload(value, form) for value in values]


def _payload(value: Any, form: Format) -> bytes:
    if form == "json":
        return json_of(value).encode()
    if isinstance(value, tuple) and len(value) == 1:
        (value,) = value  # A row of one column.
    if form == "text":
        return text_of(value).encode()
    if not isinstance(value, bytes | bytearray | memoryview):
        raise UnfitError(f"the format bytes cannot hold a value of type {type(value).__name__}")
    return bytes(value)
