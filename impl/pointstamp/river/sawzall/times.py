"""Sawzall's functions of time. Each works in UTC, unless its last argument names a zone."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta, tzinfo
from functools import lru_cache
from operator import attrgetter
from typing import Any
from zoneinfo import ZoneInfo

from pointstamp.river.expressions.functions import Signature
from pointstamp.river.expressions.types import INT, STRING, Type
from pointstamp.river.log_times import LOG_TIME, unix_time
from pointstamp.river.sawzall.types import TIME

SECOND = 1_000_000
CONSTANTS = {"SECOND": SECOND, "MINUTE": 60 * SECOND, "HOUR": 3600 * SECOND}

_ORIGIN = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_LOG_TIME = re.compile(LOG_TIME, re.ASCII)
_LEAST = {"month": 1, "day": 1, "hour": 0, "minute": 0, "second": 0, "microsecond": 0}


def as_datetime(time: int, zone: str | None = None) -> datetime:
    moment = _ORIGIN + timedelta(microseconds=time)
    return moment if zone is None else moment.astimezone(_zone(zone))


def from_datetime(moment: datetime, zone: str | None = None) -> int:
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=_zone(zone))
    return (moment.astimezone(UTC) - _ORIGIN) // _MICROSECOND


def from_integer(microseconds: int) -> int:
    return from_datetime(as_datetime(microseconds))


def from_text(text: str, zone: str | None = None) -> int:
    """ISO 8601, or the time of the Common Log Format.

    >>> as_text(from_text("01/Nov/1994:00:00:42 -0700"))
    '1994-11-01T07:00:42Z'
    """
    if (found := _LOG_TIME.fullmatch(text)) and (seconds := unix_time(found)) is not None:
        return from_integer(seconds * SECOND)
    return from_datetime(datetime.fromisoformat(text), zone)


def as_text(time: int, zone: str | None = None) -> str:
    return as_datetime(time, zone).isoformat().replace("+00:00", "Z")


@lru_cache(maxsize=1024)
def _zone(name: str | None) -> tzinfo:
    try:
        return UTC if name in (None, "UTC") else ZoneInfo(str(name))
    except (LookupError, OSError, ValueError):
        raise ValueError(f"there is no time zone {name!r}") from None


def _parse(pattern: str, text: str, zone: str | None = None) -> int:
    try:
        return from_datetime(datetime.strptime(text, pattern), zone)
    except re.error:
        raise ValueError("the format has a field twice") from None


def _format(pattern: str, time: int, zone: str | None = None) -> str:
    return as_datetime(time, zone).strftime(pattern)


def _zoned(parameters: tuple[Type, ...], result: Type, python: Any) -> list[Signature]:
    return [Signature(parameters, result, python), Signature((*parameters, STRING), result, python)]


def _part(of: Callable[[datetime], int]) -> list[Signature]:
    return _zoned((TIME,), INT, lambda time, zone=None: of(as_datetime(time, zone)))


def _truncation(first_dropped: str) -> list[Signature]:
    fields = list(_LEAST)
    least: dict[str, Any] = {name: _LEAST[name] for name in fields[fields.index(first_dropped) :]}

    def truncate(time: int, zone: str | None = None) -> int:
        return from_datetime(as_datetime(time, zone).replace(**least))

    return _zoned((TIME,), TIME, truncate)


TIME_FUNCTIONS: dict[str, list[Signature]] = {
    "time": [*_zoned((STRING,), TIME, from_text), Signature((INT,), TIME, from_integer)],
    "string": _zoned((TIME,), STRING, as_text),
    "int": [Signature((TIME,), INT, int)],
    "parsetime": _zoned((STRING, STRING), TIME, _parse),
    "formattime": _zoned((STRING, TIME), STRING, _format),
    "yearof": _part(attrgetter("year")),
    "monthof": _part(attrgetter("month")),
    "dayofmonth": _part(attrgetter("day")),
    "dayofweek": _part(datetime.isoweekday),
    "dayofyear": _part(lambda moment: moment.timetuple().tm_yday),
    "hourof": _part(attrgetter("hour")),
    "minuteof": _part(attrgetter("minute")),
    "secondof": _part(attrgetter("second")),
    "trunctoyear": _truncation("month"),
    "trunctomonth": _truncation("day"),
    "trunctoday": _truncation("hour"),
    "trunctohour": _truncation("minute"),
    "trunctominute": _truncation("second"),
    "trunctosecond": _truncation("microsecond"),
}
