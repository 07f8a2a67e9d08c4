"""Streams that are read from lines of text. A line that does not fit gives None."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from operator import call
from typing import Any, Protocol

from pointstamp.river.cql.periods import Row
from pointstamp.river.expressions.types import INT, STRING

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
_DATE = (
    r"\[(?P<day>\d\d/\w{3}/\d{4}):(?P<hour>[01]\d|2[0-3]):(?P<minute>[0-5]\d):(?P<second>[0-6]\d)"
    r" (?P<zone>[-+]\d{4})\]"
)
_BEGINNING = rf"(?P<origin>\S++) (?P<identity>\S++) (?P<user>\S++) {_DATE}"
_LOG_DATE = re.compile(_BEGINNING, re.ASCII)
_LOG_LINE = re.compile(
    rf'{_BEGINNING} "(?P<method>[^ "]++) (?P<target>(?:[^ "\\]++|\\.)++) *+(?P<protocol>{_QUOTED})"'
    r" (?P<status>\d{3}) (?P<bytes>\d{1,18}|-)"
    rf'(?: "(?P<referrer>{_QUOTED})" "(?P<agent>{_QUOTED})")?(?!\S)',
    re.ASCII,
)
_MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()  # noqa: SIM905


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
        return _unix_time(found) if found else None

    def row(self, line: str) -> Row | None:
        found = _LOG_LINE.match(line)
        if not found or _midnight(*found.group("day", "zone")) is None:
            return None
        return tuple([_log_value(found, name) for name in self.fields])

    def line(self, instant: int, row: Row) -> str:
        given = dict(zip(self.fields, row, strict=True))
        origin, target = given.get("origin", "a"), given.get("target", "b")
        return f'{origin} - - [01/Jan/1970:00:00:{instant:02} +0000] "GET {target} HTTP/1.0" 200 9'


def _log_value(found: re.Match[str], name: str) -> Any:
    if name == "time":
        return _unix_time(found)
    if not (text := found[name]) or text == "-":
        return None
    return int(text) if LOG_FIELDS[name] is INT else text


def _unix_time(found: re.Match[str]) -> int | None:
    day, zone, hour, minute, second = found.group("day", "zone", "hour", "minute", "second")
    midnight = _midnight(day, zone)
    if midnight is None:
        return None
    return midnight + 3600 * int(hour) + 60 * int(minute) + int(second)


@lru_cache(maxsize=64)
def _midnight(date: str, zone: str) -> int | None:
    """Months are in English whatever the locale, so `strptime` will not do."""
    day, month, year = date.split("/")
    try:
        written = f"{year}-{_MONTHS.index(month) + 1:02}-{day}T00:00{zone}"
        return int(datetime.fromisoformat(written).timestamp())
    except ValueError:
        return None
