"""Streams that are read from lines of text. A line that does not fit gives None.

The core's readers find the lines. Their CSV would refuse such a line, where a query must go on.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import call
from typing import Any, Protocol

from pointstamp.river.cql.periods import Row
from pointstamp.river.expressions.types import INT, STRING
from pointstamp.river.log_times import LOG_TIME, unix_time

LATEST = 2**62 - 2
"""No instant is further from 0."""


class LineFormat(Protocol):
    def instant(self, line: str) -> int | None: ...

    def row(self, line: str) -> Row | None: ...

    def line(self, instant: int, row: Row) -> str:
        """A line much like that of this row, for a sample."""


@dataclass(frozen=True)
class Separated:
    """Values in the order of the fields, with no header and no quotes. Further ones are ignored."""

    separator: str
    types: Sequence[type]
    time_position: int

    def instant(self, line: str) -> int | None:
        try:
            instant = int(line.split(self.separator, self.time_position + 1)[self.time_position])
        except (ValueError, IndexError):
            return None
        return instant if abs(instant) <= LATEST else None

    def row(self, line: str) -> Row | None:
        row = self._values(line.split(self.separator))
        instant = row and row[self.time_position]
        return row if isinstance(instant, int) and abs(instant) <= LATEST else None

    def _values(self, texts: list[str]) -> Row | None:
        if len(texts) < len(self.types):
            return None
        try:
            if bool not in self.types:
                return tuple(map(call, self.types, texts))
        except ValueError:
            pass  # Perhaps a value is only missing.
        try:
            return tuple(map(_value, self.types, texts))
        except (ValueError, KeyError):
            return None

    def line(self, instant: int, row: Row) -> str:
        return self.separator.join(map(str, row))


def _value(kind: Callable[[str], Any], text: str) -> Any:
    if kind is not str and not text.strip():
        return None
    return _TRUTHS[text.strip().lower()] if kind is bool else kind(text)


_TRUTHS = {"true": True, "1": True, "false": False, "0": False}

LOG_FIELDS = {
    "origin": STRING,
    "identity": STRING,
    "user": STRING,
    "time": INT,
    "method": STRING,
    "target": STRING,
    "protocol": STRING,
    "status": INT,
    "bytes": INT,
    "referrer": STRING,
    "agent": STRING,
}
_QUOTED = r'(?:[^"\\]|\\.)*+'
_BEGINNING = rf"(?P<origin>\S++) (?P<identity>\S++) (?P<user>\S++) \[{LOG_TIME}\]"
_LOG_DATE = re.compile(_BEGINNING, re.ASCII)
_LOG_LINE = re.compile(
    rf'{_BEGINNING} "(?P<method>[^ "]++) (?P<target>(?:[^ "\\]++|\\.)++) *+(?P<protocol>{_QUOTED})"'
    r" (?P<status>\d{3}) (?P<bytes>\d{1,18}|-)"
    rf'(?: "(?P<referrer>{_QUOTED})" "(?P<agent>{_QUOTED})")?(?!\S)',
    re.ASCII,
)


@dataclass(frozen=True)
class CommonLog:
    """The Common Log Format, or the combined one. Instants are Unix times, and ``-`` is null.

    >>> line = 'local - - [01/Nov/1994:00:01:00 -0700] "GET 633.html HTTP/1.0" 304 -'
    >>> CommonLog(["time", "target", "status", "bytes"]).row(line)
    (783673260, '633.html', 304, None)
    """

    fields: Sequence[str]

    def instant(self, line: str) -> int | None:
        found = _LOG_DATE.match(line)
        return unix_time(found) if found else None

    def row(self, line: str) -> Row | None:
        found = _LOG_LINE.match(line)
        if not found or (instant := unix_time(found)) is None:
            return None
        return tuple([instant if n == "time" else _log_value(found, n) for n in self.fields])

    def line(self, instant: int, row: Row) -> str:
        given = dict(zip(self.fields, row, strict=True))
        origin, target = given.get("origin", "a"), given.get("target", "b")
        return f'{origin} - - [01/Jan/1970:00:00:{instant:02} +0000] "GET {target} HTTP/1.0" 200 9'


def _log_value(found: re.Match[str], name: str) -> Any:
    if not (text := found[name]) or text == "-":
        return None
    return int(text) if LOG_FIELDS[name] is INT else text
