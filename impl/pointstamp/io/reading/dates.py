"""Dates and times as people write them.

A general parser, such as dateutil's, would swap a day and a month that do not fit, and fill in
whatever is missing from today's date. Here each spelling is read one way, or refused.
"""

import re
from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal
from math import floor

import pyarrow as pa
import pyarrow.compute as pc

from pointstamp.io.options import DATE_ORDERS

_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {"sept": 9} | {
    spelling: number
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for spelling in (name, name[:3])
}
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_MONTH = r"(?P<month>[a-z]{3,9})\.?"
_YEAR = r"(?P<year>\d{4})"
_SECOND = r"(?P<second>\d\d)(?:[.,](?P<fraction>\d{1,9}))?"
_ZONE = r" ?(?:Z|UTC|GMT)?(?:(?P<sign>[-+])(?P<hours>\d\d)(?::?(?P<minutes>[0-5]\d))?)?"
_TIME_OF_DAY = (
    rf"(?P<hour>\d\d?):(?P<minute>\d\d)(?::{_SECOND})?(?:[ \u202f]?(?P<half>[ap])m)?{_ZONE}"
)
_TIME = rf"(?:(?:[T:]|,? +){_TIME_OF_DAY})?"
_BASIC_DATE = rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)"
_SPELLINGS = [
    re.compile(_WEEKDAY + spelling, re.IGNORECASE | re.ASCII)
    for spelling in (
        rf"(?P<first>\d\d?)(?P<gap>[-/.])(?P<other>\d\d?)(?P=gap){_YEAR}{_TIME}",
        rf"{_YEAR}(?P<gap>[-/.])(?P<month>\d\d?)(?P=gap)(?P<day>\d\d?){_TIME}",
        rf"{_BASIC_DATE}{_TIME}",
        rf"{_BASIC_DATE}T(?P<hour>\d\d)(?P<minute>\d\d)(?:{_SECOND})?{_ZONE}",
        rf"{_DAY}[-/ ]{_MONTH},?[-/ ]{_YEAR}{_TIME}",
        rf"{_MONTH} {_DAY},? {_YEAR}{_TIME}",
        rf"{_MONTH}  ?{_DAY} {_TIME_OF_DAY} {_YEAR}",
    )
]
_CLOCK = (
    r"^(?P<hour>(?:[^:]*[ T]|[^:]*\d{4}:)\d\d?):(?P<minute>[0-5]\d)(?P<second>(?::[0-5]\d)?)"
    r"(?P<rest>(?:[^:\d].*)?)$"
)
_COUNT = re.compile(r"-?\d{1,15}([.,]\d{1,20})?", re.ASCII)
_SHORT_YEAR = re.compile(r"\d\d?([-/.])\w{1,3}\1\d\d\b")
_UNIX_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# Spreadsheets count a 29 February 1900, so they agree with this only from the day after it.
_SPREADSHEET_EPOCH, _FIRST_TRUE_DAY = datetime(1899, 12, 30, tzinfo=UTC), 61


def needs_order(text: str) -> bool:
    """Whether it begins with a day and a month in digits, in either order."""
    return bool(_SPELLINGS[0].fullmatch(text))


def orders_that_fit(text: str) -> list[str]:
    return [order for order in DATE_ORDERS if standard(text, order)]


def standard(text: str, option: str | None) -> str | None:
    """The instant in ISO 8601, with its offset, or None. `option` is a value of ``dates``."""
    try:
        if option and "%" in option:
            moment = datetime.strptime(text, option)
            return moment.replace(tzinfo=moment.tzinfo or UTC).isoformat()
    except ValueError:
        pass
    try:
        if option in ("spreadsheet", "unix") and _COUNT.fullmatch(text):
            return _from_count(Decimal(text.replace(",", ".")), option)
        match = next(filter(None, (spelling.fullmatch(text) for spelling in _SPELLINGS)), None)
        return _from_parts(match.groupdict(""), option) if match else None
    except (ValueError, OverflowError, KeyError):
        return None


def has_usual_clock(option: str) -> bool:
    """Whether the numbers that follow the first colon of a time are its minutes and seconds."""
    return "%" not in option or bool(re.search(r"^[^:]*:?%[HI]:%M(:%S)?([^:%]|$)", option))


def cut_at_hour(text: pa.Array) -> tuple[pa.Array, pa.Array]:
    """Each time with its minutes and seconds made zero, and the duration that was taken away.

    Times are read one by one, and far fewer of them differ in their hour.
    """
    parts = pc.extract_regex(text, _CLOCK)
    hour, minute, second, rest = parts.flatten()
    has_seconds = pc.not_equal(second, "")
    hours = pc.binary_join_element_wise(hour, pc.if_else(has_seconds, ":00:00", ":00"), rest, "")
    seconds = pc.if_else(has_seconds, pc.ascii_ltrim(second, ":"), "0").cast(pa.int64())
    taken = pc.add(pc.multiply(minute.cast(pa.int64()), 60), seconds).fill_null(0)
    return pc.coalesce(hours, text), taken.cast(pa.duration("s"))


def advice(text: str) -> str:
    """What might make sense of something that is not a date."""
    if _COUNT.fullmatch(text):
        return "; if it counts days or seconds, set the option dates=spreadsheet or dates=unix"
    if _SHORT_YEAR.match(text):
        return "; for years of two digits, set the option dates to a pattern such as %d/%m/%y"
    return "; the option dates takes a pattern for other spellings"


def _from_count(count: Decimal, unit: str) -> str | None:
    if unit == "unix":
        return (_UNIX_EPOCH + timedelta(microseconds=floor(count * 10**6))).isoformat()
    # A spreadsheet's fractions of a day are good to a millisecond.
    since = timedelta(milliseconds=round(count * 86_400_000))
    return (_SPREADSHEET_EPOCH + since).isoformat() if count >= _FIRST_TRUE_DAY else None


def _from_parts(parts: dict[str, str], order: str | None) -> str | None:
    if "first" in parts:
        if order not in DATE_ORDERS:
            return None
        both = parts["first"], parts["other"]
        parts["day"], parts["month"] = both if order == "day-first" else both[::-1]
    month = int(parts["month"]) if parts["month"].isdigit() else _MONTHS[parts["month"].lower()]
    hour, minute, second = (int(parts[name] or 0) for name in ("hour", "minute", "second"))
    if parts.get("half"):
        if not 1 <= hour <= 12:
            return None
        hour = hour % 12 + 12 * (parts["half"].lower() == "p")
    offset = timedelta(hours=int(parts["hours"] or 0), minutes=int(parts["minutes"] or 0))
    zone = timezone(-offset if parts["sign"] == "-" else offset)
    moment = datetime(int(parts["year"]), month, int(parts["day"]), hour, minute, second, 0, zone)
    whole, fraction = moment.isoformat(), parts["fraction"].rstrip("0")
    return f"{whole[:19]}.{fraction}{whole[19:]}" if fraction else whole
