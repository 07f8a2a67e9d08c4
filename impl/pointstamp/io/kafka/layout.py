"""Which parts of a Kafka message make a record, and how they are written."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from pointstamp.errors import InputError
from pointstamp.io.kafka.topic import check_choice

Format = Literal["json", "text", "bytes"]

_FORMATS = ("json", "text", "bytes")


@dataclass(frozen=True)
class Layout:
    fields: tuple[str, ...]
    format: Format
    key_format: Format


def checked_layout(
    fields: Sequence[str], allowed: Sequence[str], form: Format, key_format: Format
) -> Layout:
    check_choice("format", form, _FORMATS)
    check_choice("key_format", key_format, _FORMATS)
    names = tuple(fields.split(",") if isinstance(fields, str) else fields)
    for name in names:
        check_choice("fields", name, allowed)
    if "value" not in names or len(set(names)) < len(names):
        raise InputError("Kafka's fields must include value, and name nothing twice")
    return Layout(names, form, key_format)
