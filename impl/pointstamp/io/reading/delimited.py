"""CSV and TSV: a header, then a row in each record."""

import re
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from pointstamp.batches import as_rows
from pointstamp.io.reading.columns import conform, positions_of
from pointstamp.io.reading.parser import LONE_CR, MalformedError, Parser, check_utf8, decoded
from pointstamp.io.reading.quoting import Quoting, is_blank, unquoted
from pointstamp.io.wording import counted, first_line, shown
from pointstamp_spec.vertex import Batch

_SEPARATORS = {",": "commas", "\t": "tabs", ";": "semicolons", "|": "bars"}
_CR_WITHIN_LINE = re.compile(rb"\r[^\r\n]")


class DelimitedParser(Parser):
    def __init__(self, delimiter: str, schema: pa.Schema | None, prefers_arrow: bool) -> None:
        self.wants_header = True
        self._delimiter = delimiter
        self._quoting = Quoting(delimiter)
        # A spreadsheet saves a blank row as a row of separators.
        self._blank_line = re.compile(rf"^[{delimiter} \t\r]*+\n".encode(), re.MULTILINE)
        self._declared = schema
        self._as_dictionaries = schema is None and not prefers_arrow

    def whole_records(self, data: bytes) -> int:
        return self._quoting.whole_records(data)

    def records(self, data: bytes) -> Iterator[bytes]:
        return self._quoting.records(data)

    def take_header(self, record: bytes) -> None:
        if self._blank_line.match(record):
            return
        self._check_characters(record)
        fields = self._quoting.raw_fields(record)
        self._check_separator(fields)
        names = [decoded(unquoted(field)) for field in fields]
        self._schema = self._declared or pa.schema([(name, pa.string()) for name in names])
        wanted = set(self._schema.names)
        self._padded = {name.strip() for name in names if name[:1] == " " and name not in wanted}
        names = [name if name in wanted else name.strip() for name in names]
        # Arrow knows the columns by number, since those that are not wanted may share a name.
        self._numbers = [str(position) for position in range(len(names))]
        self._wanted = [self._numbers[at] for at in positions_of(self._schema.names, names)]
        self.wants_header = False

    def convert(self, data: bytes) -> Batch:
        self._check_characters(data)
        table = self._table_if_tidy(data)
        if table is None:
            table = self._table_of_text(data)
        columns = list(map(self._column, table.columns, self._schema))
        batch = pa.RecordBatch.from_arrays(columns, schema=self._schema)
        if self._as_dictionaries:
            names = self._schema.names
            return [dict(zip(names, row, strict=False)) for row in as_rows(batch)]
        return batch

    def _column(self, chunks: pa.ChunkedArray, field: pa.Field) -> pa.Array:
        values = chunks.chunk(0) if chunks.num_chunks == 1 else chunks.combine_chunks()
        if field.name in self._padded and values.type == pa.string():
            # The header shows that this file puts a space after the separator.
            if pc.any(pc.match_substring_regex(values, '^ +"')).as_py():
                raise MalformedError("a space comes before an opening quote")
            values = pc.ascii_ltrim(values, " ")
        return conform(values, field)

    def _table_if_tidy(self, data: bytes) -> pa.Table | None:
        """The fast way, which gives up on blank rows and on anything that Arrow refuses."""
        try:
            table = self._table(data, parse_numbers=not _may_hold_hexadecimal(data))
        except pa.ArrowInvalid:
            return None
        if all(map(_has_blanks, table.columns)) and self._blank_line.search(data):
            return None
        return table

    def _table(self, data: bytes, parse_numbers: bool) -> pa.Table:
        """The wanted columns, as text, except for the numbers that Arrow can parse on its way."""
        kinds = [
            kind if parse_numbers and kind in (pa.int64(), pa.float64()) else pa.string()
            for kind in self._schema.types
        ]
        # Arrow may free its input on a thread of its own, which must not need Python. The empty
        # line keeps it from taking a first character for a byte-order mark.
        copy = pa.BufferOutputStream()
        copy.write(b"\n")
        copy.write(data)
        return pyarrow.csv.read_csv(
            pa.BufferReader(copy.getvalue()),
            pyarrow.csv.ReadOptions(
                use_threads=False, block_size=len(data) + 2, column_names=self._numbers
            ),
            pyarrow.csv.ParseOptions(delimiter=self._delimiter, newlines_in_values=b'"' in data),
            pyarrow.csv.ConvertOptions(
                check_utf8=False,
                column_types=dict(zip(self._wanted, kinds, strict=True)),
                include_columns=self._wanted,
                null_values=[""],
            ),
        )

    def _table_of_text(self, data: bytes) -> pa.Table:
        """The slow way: it skips blank rows, and leaves all values to `conform`."""
        records = [record for record in self.records(data) if not self._blank_line.match(record)]
        try:
            return self._table(b"".join(records), parse_numbers=False)
        except pa.ArrowInvalid as error:
            expected, found = len(self._numbers), len(self._quoting.raw_fields(records[0]))
            if found == expected:
                raise MalformedError(first_line(error)) from None
            row = shown(decoded(records[0]).rstrip("\r\n"))
            cause = f"this row has {counted(found, 'field')}, but the header has {expected}: {row}"
            raise MalformedError(cause) from None

    def _check_characters(self, data: bytes) -> None:
        check_utf8(data)
        suspect = b"\r" in data and _CR_WITHIN_LINE.search(data)
        if suspect and _CR_WITHIN_LINE.search(self._quoting.outside_quotes(data)):
            raise MalformedError(LONE_CR)

    def _check_separator(self, header: list[bytes]) -> None:
        """Refuse a file with another separator, which would pass as one wide column."""
        if len(header) > 1 or header[0].startswith(b'"'):
            return
        for separator, name in _SEPARATORS.items():
            if separator.encode() in header[0]:
                expected = _SEPARATORS[self._delimiter]
                raise MalformedError(f"the header is separated by {name}, not {expected}")


def _has_blanks(column: pa.ChunkedArray) -> bool:
    if column.type != pa.string():
        return bool(column.null_count)
    return bool(pc.any(is_blank(column)).as_py())


def _may_hold_hexadecimal(data: bytes) -> bool:
    # A single byte is found much faster than two.
    return (b"x" in data and b"0x" in data) or (b"X" in data and b"0X" in data)
