"""CSV and TSV: a header, then a row in each record."""

import re
from collections.abc import Iterator
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from pointstamp.batches import as_rows
from pointstamp.io.formats import DELIMITERS
from pointstamp.io.reading.columns import conform, distinct_names, positions_of
from pointstamp.io.reading.headers import MOST_COLUMNS, SEARCHED_LINES, find_header
from pointstamp.io.reading.input_file import LONGEST_LINE, TOO_LONG, InputFile
from pointstamp.io.reading.parser import LONE_CR, MalformedError, Parser, check_utf8, decoded
from pointstamp.io.reading.quoting import TEXT_AFTER_QUOTE, Quoting, is_blank, unquoted
from pointstamp.io.reading.spelling import Spelling
from pointstamp.support.wording import counted, first_line, shown
from pointstamp_spec.vertex import Batch

_CR_WITHIN_LINE = re.compile(rb"\r[^\r\n]")
_LINE_END = re.compile(b"\n")
_CONTENT = re.compile(rb"^(?!sep=.\r?$)(?![,;| \t\r]*+$)", re.MULTILINE)
_ELSEWHERE = "; if the header is another line, set the option header-line"


class DelimitedParser(Parser):
    separator: str

    def __init__(
        self,
        file: InputFile,
        schema: pa.Schema | None,
        prefers_arrow: bool,
        spelling: Spelling,
        required: list[str] | None = None,
    ) -> None:
        self.wants_header = True
        self.separator = DELIMITERS[file.format.syntax]
        self.header_lines = SEARCHED_LINES + (file.options.header_line or 0)
        self._file = file
        self._declared = schema
        self._required = required if schema is None else schema.names
        self._as_dictionaries = schema is None and not prefers_arrow
        self._spelling = spelling
        self._known_sound = b""

    def find_header(self, text: bytes, is_whole: bool) -> tuple[bytes, int] | None:
        ends = [
            end.end()
            for end in islice(_LINE_END.finditer(text, 0, LONGEST_LINE), self.header_lines)
        ]
        is_all = is_whole or len(ends) == self.header_lines or len(text) > LONGEST_LINE
        # Which later lines of a live input have arrived is a matter of chance, so none may count.
        offers = ends
        if self._file.can_look_ahead:
            offers = ends[-1:] if is_all else []
        for end in offers:
            is_last = is_all and end == offers[-1]
            if header := find_header(
                text[:end], is_last, self.separator, self._required, self._file.options
            ):
                try:
                    self.use_header(header.record, header.separator)
                except MalformedError as error:
                    raise MalformedError(error.cause, header.lines_before) from None
                return header.record, header.end
        if is_all and (content := _CONTENT.search(text)):
            raise self._lack_of_header(text, content.start())
        return None

    def use_header(self, record: bytes, separator: str | None) -> None:
        self.separator = separator or self.separator
        self._spelling.distrusts_points = self.separator == ";"
        # A spreadsheet saves a blank row as a row of separators.
        blank = rf"^[{re.escape(self.separator)} \t\r]*+\n"
        self._blank_line = re.compile(blank.encode(), re.MULTILINE)
        self._quoting = Quoting(self.separator, is_padded=True)
        fields = self._quoting.raw_fields(record, MOST_COLUMNS + 1)
        if len(fields) > MOST_COLUMNS:
            raise MalformedError(f"the header has more than the limit of {MOST_COLUMNS:,} columns")
        self._check_characters(record)
        self._pads_all = len(fields) > 1 and all(field[:1] == b" " for field in fields[1:])
        self._quoting = Quoting(self.separator, self._pads_all)
        self._name_columns(fields)
        self.wants_header = False

    @property
    def schema(self) -> pa.Schema:
        """The columns that it gives, once it has a header."""
        return self._schema

    def whole_records(self, data: bytes) -> int:
        # One pass usually serves both to find the records and to check their quotes.
        self._known_sound = data[: self._quoting.sound_records(data)]
        sound = len(self._known_sound)
        return sound + self._quoting.whole_records(data[sound:])

    def records(self, data: bytes) -> Iterator[bytes]:
        return self._quoting.records(data)

    def is_skipped(self, record: bytes) -> bool:
        return bool(self._blank_line.match(record))

    def is_suspect(self, record: bytes) -> bool:
        return self._count_fields(record) != len(self._numbers) or super().is_suspect(record)

    def _count_fields(self, record: bytes) -> int:
        return self._quoting.outside_quotes(record).count(self.separator.encode()) + 1

    def _lack_of_header(self, text: bytes, start: int) -> MalformedError:
        lines_before = text.count(b"\n", 0, start)
        if lines_before >= self.header_lines:
            cause = f"the first {self.header_lines} lines are blank; set the option header-line"
        elif text.find(b"\n", start, LONGEST_LINE) < 0:
            cause = TOO_LONG
        else:
            cause = "a quote in this row is never closed"
        return MalformedError(cause, lines_before)

    def _name_columns(self, fields: list[bytes]) -> None:
        names = [decoded(unquoted(f[1:] if f.startswith(b' "') else f)) for f in fields]
        if self._declared is None:
            names = [
                name.strip(" ") if f[:1] != b'"' else name
                for name, f in zip(names, fields, strict=True)
            ]
            named = len(names)
            while named > 1 and not fields[named - 1].strip():
                named -= 1
            positions_of(self._required or (), names[:named])
            if self._required:
                # As with a schema, the columns that are not asked for may be in any state.
                names[:named] = distinct_names(names[:named])
            self._schema = pa.schema([(name, pa.string()) for name in names[:named]])
            try:
                positions = positions_of(self._schema.names, names[:named])
            except MalformedError as error:
                raise MalformedError(error.cause + _ELSEWHERE) from None
            unnamed = [] if self._required else list(range(named, len(names)))
        else:
            self._schema = self._declared
            positions, unnamed = positions_of(self._schema.names, names), []
        self._padded = {
            name
            for name, at in zip(self._schema.names, positions, strict=True)
            if fields[at][:1] == b" " and name[:1] != " "
        }
        # Arrow knows the columns by number, since those that are not wanted may share a name.
        self._numbers = [str(position) for position in range(len(names))]
        self._wanted = [self._numbers[at] for at in positions + unnamed]

    def convert(self, data: bytes) -> Batch:
        self._check_characters(data, self._known_sound)
        if self._pads_all and b'"' in data:
            data = self._quoting.without_padding(data)
        table = self._table_if_tidy(data)
        if table is None:
            table = self._table_of_text(data)
        for unnamed in table.columns[len(self._schema) :]:
            if not pc.all(is_blank(unnamed), min_count=0).as_py():
                value = shown(unnamed[0].as_py())
                raise MalformedError(f"a column with no name holds {value}{_ELSEWHERE}")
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
            if not self._pads_all and pc.any(pc.match_substring_regex(values, '^ +"')).as_py():
                raise MalformedError("a space comes before an opening quote")
            values = pc.ascii_ltrim(values, " ")
        return conform(values, field, self._spelling)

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
        kinds = dict.fromkeys(self._wanted, pa.string())
        for number, kind in zip(self._wanted, self._schema.types, strict=False):
            is_plain = kind == pa.int64() or (
                kind == pa.float64() and self._spelling.has_decimal_points
            )
            if parse_numbers and is_plain and not self._spelling.has_signs_for_missing:
                kinds[number] = kind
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
            pyarrow.csv.ParseOptions(delimiter=self.separator, newlines_in_values=b'"' in data),
            pyarrow.csv.ConvertOptions(
                check_utf8=False,
                column_types=kinds,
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
            expected, found = len(self._numbers), self._count_fields(records[0])
            if found == expected:
                raise MalformedError(first_line(error)) from None
            row = shown(decoded(records[0]).rstrip("\r\n"))
            cause = f"this row has {counted(found, 'field')}, but the header has {expected}: {row}"
            raise MalformedError(cause + _ELSEWHERE * (expected == 1)) from None

    def _check_characters(self, data: bytes, known_sound: bytes = b"") -> None:
        check_utf8(data)
        is_doubtful = b'"' in data and data != known_sound
        if is_doubtful and self._quoting.sound_records(data) < len(data):
            raise MalformedError(TEXT_AFTER_QUOTE)
        suspect = b"\r" in data and _CR_WITHIN_LINE.search(data)
        if suspect and _CR_WITHIN_LINE.search(self._quoting.outside_quotes(data)):
            raise MalformedError(LONE_CR)


def _has_blanks(column: pa.ChunkedArray) -> bool:
    if column.type != pa.string():
        return bool(column.null_count)
    return bool(pc.any(is_blank(column)).as_py())


def _may_hold_hexadecimal(data: bytes) -> bool:
    # A single byte is found much faster than two.
    return (b"x" in data and b"0x" in data) or (b"X" in data and b"0X" in data)
