"""Finds a table's header and separator among its first lines, or says why it cannot."""

import re
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from pointstamp.io.options import File
from pointstamp.io.reading.columns import folded
from pointstamp.io.reading.decoding import readable
from pointstamp.io.reading.parser import MalformedError
from pointstamp.io.reading.quoting import Quoting, unquoted
from pointstamp.support.wording import shown

SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar"}
SEARCHED_LINES = 100
MOST_COLUMNS = 20_000

_SEPARATOR_LINE = re.compile(rb'"?sep=([^\w"\r\n\0\x80-\xff])"?[,;\t]*\r?\n', re.IGNORECASE)
_BLANK = re.compile(rb"[,;| \t\r]*\n")
_NUMBER = re.compile(r"[-+]?[\d.,]+")


class Header(NamedTuple):
    separator: str
    record: bytes
    end: int
    """The offset of the table's first row."""
    lines_before: int


class _Row(NamedTuple):
    header: Header
    """What the header is, if this row is it."""
    names: list[str]
    follows_blank: bool

    @property
    def line(self) -> int:
        return self.header.lines_before + 1

    @property
    def filled(self) -> int:
        return sum(map(bool, self.names))


def find_header(
    lines: bytes, is_all: bool, usual: str, declared: Sequence[str] | None, options: File
) -> Header | None:
    """The header among some whole lines, or None if they hold none.

    `is_all` says that no more lines will be offered. `usual` is the ending's separator.
    """
    separators = [options._separator] if options._separator else [usual, *SEPARATORS]
    start = 0
    if announced := _SEPARATOR_LINE.match(lines):
        separators, start = [options._separator or announced[1].decode()], announced.end()
    if options.header_line:
        ends = islice(re.finditer(b"\n", lines), options.header_line - 1)
        starts = [0, *(end.end() for end in ends)]
        start = starts[-1] if len(starts) == options.header_line else len(lines)
        if is_all and lines and start == len(lines):
            raise MalformedError(f"there is no line {options.header_line} to be the header")
    tables = [
        rows
        for separator in dict.fromkeys(separators)
        if separator == separators[0] or separator.encode() in lines
        if (rows := _rows(lines, start, separator))
    ]
    if not tables:
        return None
    if declared is not None:
        searched = 1 if options.header_line else SEARCHED_LINES
        return _naming(declared, [rows[:searched] for rows in tables], is_all or searched == 1)
    if not options.header_line and (below := _below_titles(tables)):
        return below
    return _first_row(tables).header


def names_columns(line: bytes, declared: Sequence[str]) -> bool:
    """Whether some usual separator divides a line into names that include all these."""
    wanted = set(map(folded, declared))
    rows = (row for separator in SEPARATORS for row in _rows(line, 0, separator))
    return any(len(row.names) > 1 and wanted <= set(map(folded, row.names)) for row in rows)


def _rows(lines: bytes, start: int, separator: str) -> list[_Row]:
    """The rows that are not blank, if the file has this separator."""
    quoting = Quoting(separator, is_padded=True)
    rows: list[_Row] = []
    lines_before, follows_blank = lines.count(b"\n", 0, start), False
    for record in quoting.records(lines[start:]):
        start += len(record)
        is_blank = bool(_BLANK.fullmatch(record))
        if not is_blank:
            names = _names(record, separator, quoting)
            rows.append(_Row(Header(separator, record, start, lines_before), names, follows_blank))
        follows_blank = is_blank
        lines_before += record.count(b"\n")
    return rows


def _names(record: bytes, separator: str, quoting: Quoting) -> list[str]:
    if b'"' not in record:
        return list(map(str.strip, readable(record).split(separator, MOST_COLUMNS)))
    fields = quoting.raw_fields(record, MOST_COLUMNS + 1)
    return [readable(unquoted(field.strip())).strip() for field in fields]


def _naming(declared: Sequence[str], tables: list[list[_Row]], is_all: bool) -> Header | None:
    """The first row that names every declared column."""
    wanted = set(map(folded, declared))
    # A first line that names them all is the usual case, and needs no search.
    if wanted <= set(map(folded, tables[0][0].names)) and len(tables[0][0].names) > 1:
        return tables[0][0].header
    found = [(row, rows[:index]) for rows in tables for index, row in enumerate(rows)]

    def merit(row: _Row) -> tuple[int, int, bool]:
        return len(wanted & set(map(folded, row.names))), -row.line, len(row.names) > 1

    row, above = max(found, key=lambda each: merit(each[0]))
    if merit(row)[0] < len(wanted):
        # The parser will say which column the likeliest header lacks.
        widths = [
            len(each.names) for each, _ in found if each.header.separator == row.header.separator
        ]
        heads_a_row = merit(row)[0] > 0 and len(row.names) in widths[len(above) + 1 :]
        return row.header if is_all or heads_a_row else None
    if any(other.filled >= row.filled for other in above):
        raise _doubtful(row, above[0])
    return row.header


def _below_titles(tables: list[list[_Row]]) -> Header | None:
    """A later row that heads all those below it, where the first row does not."""
    if any(_heads(rows) and rows[0].filled > 1 and _is_named(rows[0]) for rows in tables):
        return None
    for rows in tables:
        most_above = rows[0].filled
        for index, row in enumerate(rows[1:-1], 1):
            is_like_header = _is_named(row) and not all(map(_NUMBER.fullmatch, row.names))
            # A footer or a damaged row must not make a title pass for a header.
            heads_most = _rows_that_fit(rows[index:]) >= max(2, (len(rows) - index) * 2 / 3)
            if row.filled > most_above and is_like_header and heads_most:
                if most_above == 1 and row.follows_blank and _heads(rows[index:]):
                    return row.header
                raise _doubtful(row, rows[0])
            most_above = max(most_above, row.filled)
    return None


def _first_row(tables: list[list[_Row]]) -> _Row:
    """The first row, under the one separator that divides it and the rest alike."""
    dividing = [rows for rows in tables if len(rows[0].names) > 1]
    fitting = [rows for rows in dividing if _heads(rows)]
    if len(fitting) > 1:
        names = [SEPARATORS[rows[0].header.separator] for rows in fitting]
        raise MalformedError(
            f"either a {names[0]} or a {names[1]} could separate the fields; set the option "
            f"separator={names[0]} or separator={names[1]}",
            fitting[0][0].header.lines_before,
        )
    return max(fitting or dividing or tables, key=_rows_that_fit)[0]


def _rows_that_fit(rows: list[_Row]) -> int:
    return sum(len(row.names) == len(rows[0].names) for row in rows)


def _heads(rows: list[_Row]) -> bool:
    return _rows_that_fit(rows) == len(rows)


def _is_named(row: _Row) -> bool:
    """Whether its columns have names. An index may come first, and empty columns last."""
    return all(row.names[1 : row.filled + (not row.names[0])])


def _doubtful(row: _Row, first: _Row) -> MalformedError:
    text = shown(readable(row.header.record).rstrip())
    return MalformedError(
        f"the header may be this line or line {row.line}, {text}; set the option "
        f"header-line={row.line} or header-line={first.line}",
        first.header.lines_before,
    )
