"""Turns batches into the lines of each text format. The workers run this."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from itertools import compress
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from pointstamp.batches import as_rows
from pointstamp.io.formats import DELIMITERS, Format, Syntax
from pointstamp.io.reading.quoting import is_blank
from pointstamp.io.writing.tables import Names, columns_of, named, shown_record
from pointstamp.io.writing.values import UnfitError, json_of, text_of
from pointstamp.whole_rows import are_whole_rows, python_values
from pointstamp_spec.vertex import Batch

_ONE_FIELD = re.compile(r"\S+", re.ASCII)
_SEPARATORS = ",\t;|"
# Some East Asian spreadsheets take the full-width signs for the ASCII ones.
_LIKE_FORMULA = r"^([\t\r\n]|[\s\p{Z}]*[-=+@\x{ff0d}\x{ff1d}\x{ff0b}\x{ff20}])"
_NUMBER = r"^[-+](\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_LINE_BREAK = "it holds a line break; .jsonl and .csv can hold those"


@dataclass(frozen=True)
class Lines:
    """An encoded batch."""

    data: bytes
    names: Names | None = None
    """A table's columns, to be checked against its header."""
    example: str = ""
    """A record to name if they do not agree."""


def encode(form: Format, declared: Names | None, batch: Batch) -> Lines:
    syntax = form.syntax
    if not len(batch):
        return Lines(b"")
    if syntax in DELIMITERS:
        names, columns = columns_of(batch, declared)
        delimiter = DELIMITERS[syntax]
        if form.escapes_formulas:
            # A spreadsheet that splits at another separator would find new cells in bare text.
            rows = _rows(list(map(_without_formulas, columns)), delimiter, _SEPARATORS)
        else:
            rows = _rows(columns, delimiter, special=delimiter)
        return Lines(rows, header_names(names, form), shown_record(batch, 0))
    if not isinstance(batch, list) and not are_whole_rows(batch):
        batch = named(batch, declared)
        if all(pa.types.is_integer(c.type) and not c.null_count for c in batch.columns):
            return Lines(_integer_lines(batch.columns, syntax))
    line_of = {Syntax.TEXT: _text_line, Syntax.JSON_LINES: json_of}.get(syntax, _console_line)
    text = "\n".join(map(line_of, as_rows(batch))) + "\n"
    if text.count("\n") != len(batch):
        raise UnfitError(_LINE_BREAK)
    return Lines(text.encode())


def header(names: Names, delimiter: str) -> bytes:
    # A name that holds some other separator is quoted, or a reader could take that for the file's.
    return _rows([[name] for name in names], delimiter, _SEPARATORS)


def header_names(names: Names, form: Format) -> Names:
    return tuple(_without_formulas(names).to_pylist()) if form.escapes_formulas else names


def _without_formulas(values: pa.Array | Sequence[Any]) -> pa.Array:
    """The fields, with an apostrophe before each that a spreadsheet might evaluate."""
    texts = _texts(values)
    risky = pc.and_not(
        pc.match_substring_regex(texts, _LIKE_FORMULA), pc.match_substring_regex(texts, _NUMBER)
    )
    return pc.if_else(risky, pc.binary_join_element_wise("'", texts, ""), texts)


def _console_line(record: Any) -> str:
    return record if isinstance(record, str) else json_of(record)


def _text_line(record: Any) -> str:
    if isinstance(record, dict):
        raise UnfitError("plain text has no names for its fields; use .jsonl or .csv")
    if not isinstance(record, tuple | list):
        return text_of(record)
    fields = list(map(text_of, record))
    if len(fields) > 1 and not all(map(_ONE_FIELD.fullmatch, fields)):
        raise UnfitError("a field is empty or holds white space; use .tsv, .csv or .jsonl")
    return " ".join(fields)


def _integer_lines(columns: list[pa.Array], syntax: Syntax) -> bytes:
    texts = list(map(_texts, columns))
    if syntax is Syntax.TEXT:
        return _joined(texts, " ")
    return _joined(texts, ", ", before="[", after="]\n")


def _rows(columns: list[Any], delimiter: str, special: str) -> bytes:
    """Arrow's CSV writer quotes every string or none, so it gets only rows that need no quotes."""
    fields, signs = list(map(_integers_or_texts, columns)), f'"\r\n{special}'
    may_need_quotes = [_may_hold(field, signs) for field in fields]
    # Without a pair of quotes, a reader would skip a row of blank fields.
    may_be_blank = all(map(_has_blanks, fields))
    if not any(may_need_quotes) and not may_be_blank:
        return _unquoted(fields, delimiter)
    fields = list(map(_texts, fields))
    for position in compress(range(len(fields)), may_need_quotes):
        needs_quotes = pc.match_substring_regex(fields[position], f"[{signs}]")
        fields[position] = _quoted(fields[position], needs_quotes)
    if may_be_blank:
        fields[0] = _quoted(fields[0], reduce(pc.and_, map(is_blank, fields)))
    return _joined(fields, delimiter)


def _unquoted(fields: list[pa.Array], delimiter: str) -> bytes:
    written = pa.BufferOutputStream()
    options = csv.WriteOptions(
        include_header=False, batch_size=8192, delimiter=delimiter, quoting_style="none"
    )
    csv.write_csv(pa.record_batch(fields, names=[""] * len(fields)), written, options)
    return bytes(written.getvalue())


def _may_hold(field: pa.Array, signs: str) -> bool:
    """It looks at all the bytes that the array shares, which may be more than its own."""
    if pa.types.is_integer(field.type) or not (characters := field.buffers()[2]):
        return False
    data = characters.to_pybytes()
    return any(sign in data for sign in signs.encode())


def _has_blanks(field: pa.Array) -> bool:
    if pa.types.is_integer(field.type):
        return bool(field.null_count)
    return bool(pc.any(is_blank(field)).as_py())


def _integers_or_texts(values: pa.Array | Sequence[Any]) -> pa.Array:
    if isinstance(values, pa.Array):
        return values if pa.types.is_integer(values.type) else _texts(values)
    if type(values[0]) is int and set(map(type, values)) == {int}:
        with suppress(OverflowError):
            return pa.array(values, pa.int64())
    return _texts(values)


def _texts(values: pa.Array | Sequence[Any]) -> pa.Array:
    """`text_of` each value. Arrow spells strings, integers and truth values the same way."""
    if isinstance(values, pa.Array):
        if pa.types.is_integer(values.type) or values.type in (pa.string(), pa.bool_()):
            return values.cast(pa.string()).fill_null("")
        if pa.types.is_timestamp(values.type):
            # Many rows tend to share a time, as the results of windows do.
            encoded = values.dictionary_encode()
            return _texts(python_values(encoded.dictionary)).take(encoded.indices).fill_null("")
        values = python_values(values)
    kinds = set(map(type, values))
    if kinds != {str}:
        values = list(map(repr if kinds <= {int, float} else text_of, values))
    return pa.array(values, pa.string())


def _quoted(texts: pa.Array, which: pa.Array) -> pa.Array:
    if not pc.any(which).as_py():
        return texts
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
    return pc.if_else(which, quoted, texts)


def _joined(fields: list[pa.Array], separator: str, before: str = "", after: str = "\n") -> bytes:
    pieces = [piece for field in fields for piece in (separator, field)][1:]
    lines = pc.binary_join_element_wise(before, *pieces, after, "")
    # A fresh array of strings holds their bytes in a row, from the start of its last buffer.
    size = pc.sum(pc.binary_length(lines)).as_py()
    return bytes(lines.buffers()[2][:size])
