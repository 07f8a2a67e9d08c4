"""The grammar of CSV's quotes: where a record ends, and what its fields are.

Arrow parses the values, but it accepts an unclosed quote or text after a closing one, and does
not tell where records end. A quote opens a field only at its start; elsewhere it is a character.
"""

import re
from collections.abc import Iterator
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc

TEXT_AFTER_QUOTE = 'text follows a closing quote; within quotes, write a quote as ""'


class Quoting:
    def __init__(self, delimiter: str, is_padded: bool = False) -> None:
        """If it `is_padded`, a space may come between a separator and an opening quote."""
        gap = re.escape(delimiter)
        start = rf"(?<![^{gap}\n])"
        if is_padded:
            start = rf"(?:{start}|(?<={gap} ))"
        opened = rf'{start}"[^"]*+(?:""[^"]*+)*+'
        quoted = rf'{opened}"(?![^{gap}\r\n])'
        literal_quote = rf'(?!{start})"' if is_padded else rf'(?<=[^{gap}\n])"'
        sound = rf'[^"\n]*+(?:(?:{quoted}|{literal_quote})[^"\n]*+)*+\n'
        # A record with text after a closing quote is malformed, but it ends where one expects.
        record = rf'[^"\n]*+(?:(?:{opened}"|{literal_quote})[^"\n]*+)*+\n'
        self._quoted = re.compile(quoted.encode())
        self._padded = re.compile(rf" ?({quoted})".encode())
        self._record = re.compile(record.encode())
        self._records = re.compile(rf"(?:{record})*+".encode())
        self._sound_records = re.compile(rf"(?:{sound})*+".encode())
        padding = " ?" if is_padded and delimiter != " " else ""
        self._field = re.compile(rf"({padding}{quoted}|[^{gap}\n]*+)[{gap}\n]".encode())

    def whole_records(self, data: bytes) -> int:
        """How many bytes at the start of `data` are whole records, sound or not."""
        if b'"' not in data:
            return data.rfind(b"\n") + 1
        return _end(self._records, data, 0)

    def sound_records(self, data: bytes) -> int:
        """How many bytes at the start of `data` are whole, well-quoted records."""
        if b'"' not in data:
            return data.rfind(b"\n") + 1
        return _end(self._sound_records, data, 0)

    def records(self, data: bytes) -> Iterator[bytes]:
        """Each whole record, with its line end."""
        start = 0
        while match := self._record.match(data, start):
            yield match[0]
            start = match.end()

    def raw_fields(self, record: bytes, most: int | None = None) -> list[bytes]:
        """A record's fields, still in their quotes."""
        line = record.rstrip(b"\r\n") + b"\n"
        if most is None:
            return self._field.findall(line)
        return [match[1] for match in islice(self._field.finditer(line), most)]

    def without_padding(self, data: bytes) -> bytes:
        """The data without the space before each opening quote."""
        return self._padded.sub(rb"\1", data)

    def outside_quotes(self, data: bytes) -> bytes:
        """The data with each quoted field emptied."""
        return self._quoted.sub(b'""', data) if b'"' in data else data


def is_blank(fields: pa.Array) -> pa.Array:
    """Which fields hold only white space. A row of such fields, all unquoted, is no record."""
    return pc.or_(pc.equal(fields, ""), pc.ascii_is_space(fields))


def unquoted(field: bytes) -> bytes:
    return field[1:-1].replace(b'""', b'"') if field.startswith(b'"') else field


def _end(pattern: re.Pattern[bytes], data: bytes, start: int) -> int:
    match = pattern.match(data, start)
    return match.end() if match else start
