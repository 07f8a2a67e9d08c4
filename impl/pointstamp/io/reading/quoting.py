"""The grammar of CSV's quotes: where a record ends, and what its fields are.

Arrow parses the values, but it accepts an unclosed quote or text after a closing one, and does
not tell where records end. A quote opens a field only at its start; elsewhere it is a character.
"""

import re
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from pointstamp.io.reading.parser import MalformedError


class Quoting:
    def __init__(self, delimiter: str) -> None:
        opened = rf'(?<![^{delimiter}\n])"[^"]*+(?:""[^"]*+)*+'
        quoted = rf'{opened}"(?![^{delimiter}\r\n])'
        literal_quote = rf'(?<=[^{delimiter}\n])"'
        fields = rf'[^"\n]*+(?:(?:{quoted}|{literal_quote})[^"\n]*+)*+'
        self._quoted = re.compile(quoted.encode())
        self._record = re.compile(rf"{fields}\n".encode())
        self._records = re.compile(rf"(?:{fields}\n)*+".encode())
        self._unfinished = re.compile(rf"{fields}(?:{opened})?".encode())
        self._field = re.compile(rf"({quoted}|[^{delimiter}\n]*+)[{delimiter}\n]".encode())

    def whole_records(self, data: bytes) -> int:
        """How many bytes at the start of `data` are whole, well-quoted records."""
        if b'"' not in data:
            return data.rfind(b"\n") + 1
        end = _end(self._records, data, 0)
        stop = _end(self._unfinished, data, end)
        if stop < len(data):
            raise MalformedError(
                'text follows a closing quote; within quotes, write a quote as ""',
                data.count(b"\n", 0, end),
            )
        return end

    def records(self, data: bytes) -> Iterator[bytes]:
        """Each of some whole records, with its line end."""
        return (match[0] for match in self._record.finditer(data))

    def raw_fields(self, record: bytes) -> list[bytes]:
        """A record's fields, still in their quotes."""
        return self._field.findall(record.rstrip(b"\r\n") + b"\n")

    def outside_quotes(self, data: bytes) -> bytes:
        """The data with each quoted field emptied."""
        return self._quoted.sub(b'""', data)


def is_blank(fields: pa.Array) -> pa.Array:
    """Which fields hold only white space. A row of such fields, all unquoted, is no record."""
    return pc.or_(pc.equal(fields, ""), pc.ascii_is_space(fields))


def unquoted(field: bytes) -> bytes:
    return field[1:-1].replace(b'""', b'"') if field.startswith(b'"') else field


def _end(pattern: re.Pattern[bytes], data: bytes, start: int) -> int:
    match = pattern.match(data, start)
    return match.end() if match else start
