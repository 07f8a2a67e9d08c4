"""Times, dates and durations. A time is an instant, and its type says in which zone it is read."""

import re
import zoneinfo
from collections.abc import Callable
from datetime import datetime
from functools import cache
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from pointstamp import InputError
from pointstamp.syntax.source import suggestion
from pointstamp.warp.wfl.coercion import placed_in, time_of
from pointstamp.warp.wfl.signatures import DURATION, FLOAT, TEXT, TIME, Function, fixed
from pointstamp.warp.wfl.types import Type

_ZONE = fixed(TEXT)
_DURATION = pa.duration("us")
_MICROSECONDS = {"seconds": 1e6, "minutes": 60e6, "hours": 3_600e6, "days": 86_400e6}
_UNITS = ("second", "minute", "hour", "day", "week", "month", "quarter", "year")


@cache
def _zones() -> frozenset[str]:
    return frozenset(zoneinfo.available_timezones())


def _in_zone_type(zone: str) -> Type:
    try:
        pc.hour(pa.array([0], pa.timestamp("us", zone or "?")))
    except pa.ArrowInvalid:
        hint = suggestion(zone, _zones()) or '; one is written like "America/Chicago"'
        raise InputError(f"there is no time zone {zone!r}{hint}") from None
    return pa.timestamp("us", zone)


def _in_zone(times: pa.Array, zone: str | None = None) -> pa.Array:
    return times if zone is None else times.cast(pa.timestamp("us", zone))


def _local(times: pa.Array, zone: str | None) -> pa.Array:
    """What the clocks show, as a time without a zone."""
    times = _in_zone(times, zone)
    return times.cast(pa.timestamp("us")) if times.type.tz == "UTC" else pc.local_timestamp(times)


def _part(name: str, type_: Type, kernel: Callable[[pa.Array], pa.Array]) -> Function:
    def rule(_: Type, zone: str = "UTC") -> Type:
        _in_zone_type(zone)
        return type_

    def read(times: pa.Array, zone: str | None = None) -> pa.Array:
        return kernel(_local(times, zone))

    return Function(name, (TIME, _ZONE), rule, read, optional=1)


def _day_of_week(times: pa.Array) -> pa.Array:
    return pc.day_of_week(times, count_from_zero=False)


def _truncated_type(type_: Type, unit: str, zone: str | None = None) -> Type:
    if unit not in _UNITS:
        raise InputError(f"the unit must be one of {', '.join(_UNITS)}")
    return type_ if zone is None else _in_zone_type(zone)


def _truncate(times: pa.Array, unit: str, zone: str | None = None) -> pa.Array:
    local = _local(times, zone)
    start = pc.floor_temporal(local, unit=unit)
    if unit in ("second", "minute", "hour"):
        # Going back by a duration keeps apart the two hours that clocks show alike in autumn.
        return pc.subtract(times, pc.subtract(local, start))
    return placed_in(start, zone or times.type.tz)


def _from_text(texts: pa.Array, zone: str = "UTC") -> pa.Array:
    def parsed(text: str | None) -> Any:
        return None if text is None or not text.strip() else time_of(text, zone)

    type_ = pa.timestamp("us", zone)
    try:
        return texts.cast(type_)
    except pa.ArrowInvalid:
        pass
    try:
        return placed_in(texts.cast(pa.timestamp("us")), zone)
    except pa.ArrowInvalid:
        return pa.array(map(parsed, texts.to_pylist()), type_)


def _parse(texts: pa.Array, format: str, zone: str = "UTC") -> pa.Array:
    """Arrow's own `strptime` takes February 30, and crashes on an empty format."""

    def parsed(text: str) -> datetime | None:
        try:
            return datetime.strptime(text, format)
        except ValueError:
            return None
        except re.error:
            raise InputError("the format has a directive twice") from None

    encoded = texts.dictionary_encode()
    has_offset = "%z" in format.replace("%%", "")
    type_ = pa.timestamp("us", zone if has_offset else None)
    times = pa.array(map(parsed, encoded.dictionary.to_pylist()), type_)
    return (times if has_offset else placed_in(times, zone)).take(encoded.indices)


def _format_type(_: Type, format: str, zone: str = "UTC") -> Type:
    _in_zone_type(zone)
    return pa.string()


def _format(times: pa.Array, format: str, zone: str | None = None) -> pa.Array:
    # With a finer unit, Arrow's %S has a fraction.
    seconds = pc.floor_temporal(times.cast(pa.timestamp("us")), unit="second")
    return pc.strftime(seconds.cast(pa.timestamp("s", zone or times.type.tz)), format)


def _microseconds(amounts: pa.Array, each: float) -> pa.Array:
    return pc.round(pc.multiply(amounts, each)).cast(pa.int64())


def _from_seconds(seconds: pa.Array, zone: str = "UTC") -> pa.Array:
    return _microseconds(seconds, 1e6).cast(pa.timestamp("us", zone))


def _to_seconds(values: pa.Array) -> pa.Array:
    return pc.divide(values.cast(pa.int64()).cast(pa.float64(), safe=False), 1e6)


def _duration(name: str, each: float) -> Function:
    return Function(name, (FLOAT,), _DURATION, lambda amounts: _microseconds(amounts, each))


def _time_type(_: Type, zone: str = "UTC") -> Type:
    return _in_zone_type(zone)


def _elapsed(end: pa.Array, start: pa.Array) -> pa.Array:
    return pc.subtract_checked(end.cast(pa.int64()), start.cast(pa.int64()))


_NUMBERED = {
    **{name: getattr(pc, name) for name in ("year", "month", "day", "hour", "minute", "second")},
    "day_of_week": _day_of_week,
    "day_of_year": pc.day_of_year,
    "week": pc.iso_week,
}

FUNCTIONS = [
    *(_part(name, pa.int64(), kernel) for name, kernel in _NUMBERED.items()),
    _part("is_weekday", pa.bool_(), lambda times: pc.less(_day_of_week(times), 6)),
    _part("date", pa.date32(), lambda times: times.cast(pa.date32())),
    Function("time", (TEXT, _ZONE), _time_type, _from_text, optional=1),
    Function("time", (FLOAT, _ZONE), _time_type, _from_seconds, optional=1),
    Function("in_zone", (TIME, _ZONE), _time_type, _in_zone),
    Function("truncate", (TIME, fixed(TEXT), _ZONE), _truncated_type, _truncate, optional=1),
    Function("format_time", (TIME, fixed(TEXT), _ZONE), _format_type, _format, optional=1),
    Function(
        "parse_time",
        (TEXT, fixed(TEXT), _ZONE),
        lambda _, format, zone="UTC": _in_zone_type(zone),
        _parse,
        optional=1,
    ),
    *(_duration(name, each) for name, each in _MICROSECONDS.items()),
    Function("to_seconds", (TIME,), pa.float64(), _to_seconds),
    Function("to_seconds", (DURATION,), pa.float64(), _to_seconds),
    Function("-", (TIME, TIME), _DURATION, _elapsed),
    Function("+", (TIME, DURATION), lambda time, _: time, pc.add_checked),
    Function("+", (DURATION, TIME), lambda _, time: time, pc.add_checked),
    Function("-", (TIME, DURATION), lambda time, _: time, pc.subtract_checked),
    Function("+", (DURATION, DURATION), _DURATION, pc.add_checked),
    Function("-", (DURATION, DURATION), _DURATION, pc.subtract_checked),
]
