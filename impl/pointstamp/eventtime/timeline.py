"""Event times are integers or dates. Inside, both are *instants*: a date's are microseconds."""

import numbers
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pointstamp.errors import FlowError, InputError
from pointstamp.io.reading.columns import conform
from pointstamp.io.reading.parser import MalformedError
from pointstamp.io.reading.spelling import Spelling

Duration: TypeAlias = int | str | timedelta
"""An integer on a timeline of integers. With dates, a timedelta or text such as ``1h30m``."""

Instants = NDArray[np.int64]

BEGINNING = -(2**63)
END = 2**63 - 1
"""The watermark of a stream that has ended."""

# With these, an instant and three durations add up within 64 bits.
FARTHEST = 2**62
LONGEST = 2**60

_DATES = pa.timestamp("us", tz="UTC")
_UNIX_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_UNITS = {"us": 1, "ms": 10**3, "s": 10**6, "m": 60 * 10**6, "h": 3600 * 10**6, "d": 86_400 * 10**6}
_PART = re.compile(r"(\d{1,30})(us|ms|s|m|h|d)", re.ASCII)
_WHOLE_NUMBER = re.compile(r"-?\d{1,30}", re.ASCII)
_CALENDAR = range(
    (datetime.min.replace(tzinfo=UTC) - _UNIX_EPOCH) // _MICROSECOND,
    (datetime.max.replace(tzinfo=UTC) - _UNIX_EPOCH) // _MICROSECOND + 1,
)


class OffCalendarError(InputError, OverflowError):
    """A time that has been worked out, such as a window's end, cannot be a date."""


def is_for_dates(duration: object) -> bool:
    """Whether a duration has a unit."""
    if isinstance(duration, str):
        return not _WHOLE_NUMBER.fullmatch(duration.strip())
    return isinstance(duration, timedelta)


@dataclass(frozen=True)
class Timeline:
    has_dates: bool

    @property
    def arrow_type(self) -> pa.DataType:
        return _DATES if self.has_dates else pa.int64()

    def span(self, duration: Duration, what: str, least: int | None = 0) -> int:
        """A duration as a difference of instants. `what` names it in an error.

        >>> Timeline(has_dates=True).span("1m30s", "size")
        90000000
        """
        span = _span(duration, what)
        if span and is_for_dates(duration) != self.has_dates:
            kind = "dates, so give a unit, as in '90s'"
            if not self.has_dates:
                kind = (
                    "integers. If they are dates, give the input's delay a unit, as in delay='0s'"
                )
            raise FlowError(f"{what} is {duration!r}, but the times are {kind}")
        if least is not None and span < least:
            bound = "be more than 0" if least else "not be negative"
            raise FlowError(f"{what} must {bound}, and is {duration!r}")
        if abs(span) > LONGEST:
            raise FlowError(f"{what} is {duration!r}, which is longer than the limit of 2**60")
        return span

    def spelled(self, span: int) -> str:
        """A difference of instants as a duration.

        >>> Timeline(has_dates=True).spelled(90_000_000)
        '90s'
        """
        if not self.has_dates or not span:
            return str(span)
        unit = next(unit for unit in reversed(_UNITS) if span % _UNITS[unit] == 0)
        return f"{span // _UNITS[unit]}{unit}"

    def instant(self, timestamp: Any) -> int:
        """A date without a zone is in UTC."""
        if not self.has_dates and isinstance(timestamp, int | numbers.Integral):
            if not isinstance(timestamp, bool) and abs(int(timestamp)) < FARTHEST:
                return int(timestamp)
        elif self.has_dates and isinstance(timestamp, datetime):
            zoned = timestamp if timestamp.tzinfo else timestamp.replace(tzinfo=UTC)
            return (zoned - _UNIX_EPOCH) // _MICROSECOND
        elif self.has_dates and isinstance(timestamp, date):
            return self.instant(datetime(timestamp.year, timestamp.month, timestamp.day))
        if isinstance(timestamp, str):
            return int(self.instants_of_column(pa.array([timestamp]), "time")[0])
        raise self._refusal(timestamp)

    def instants(self, timestamps: Sequence[Any], name: str) -> Instants:
        if set(map(type, timestamps)) == {str}:
            return self.instants_of_column(pa.array(timestamps), name)
        return np.fromiter(map(self.instant, timestamps), np.int64, len(timestamps))

    def instants_of_column(self, column: pa.Array, name: str) -> Instants:
        try:
            column = conform(column, pa.field(name, self.arrow_type), Spelling())
        except MalformedError as error:
            raise InputError(f"{error.cause}. {self._advice}") from None
        if column.null_count:
            raise InputError(f"a record has no {name!r}, which is its event time")
        instants: Instants = column.view(pa.int64()).to_numpy()
        for extreme in (int(instants.min()), int(instants.max())):
            if abs(extreme) >= FARTHEST:
                raise self._refusal(extreme)
        return instants

    def timestamp(self, instant: int) -> Any:
        if not self.has_dates:
            return instant
        try:
            return _UNIX_EPOCH + instant * _MICROSECOND
        except OverflowError:
            raise _off_calendar(instant) from None

    def column(self, instants: Instants) -> pa.Array:
        if self.has_dates and len(instants):
            for extreme in (int(instants.min()), int(instants.max())):
                if extreme not in _CALENDAR:
                    raise _off_calendar(extreme)
        return pa.array(instants, pa.int64()).view(self.arrow_type)

    @property
    def _advice(self) -> str:
        if self.has_dates:
            return "Durations with a unit, such as '90s', mean that the times are dates"
        return "If the times are dates, give durations a unit, as in delay='0s'"

    def _refusal(self, timestamp: object) -> InputError:
        if isinstance(timestamp, int) and abs(timestamp) >= FARTHEST:
            return InputError(f"the event time {timestamp} is beyond the limit of 2**62")
        if timestamp is None:
            return InputError(
                "a record's event time is None. To set such records aside, give the input a "
                "function parse= that returns None for them"
            )
        kind = "a date" if self.has_dates else "an integer"
        return InputError(f"the event time {timestamp!r:.100} is not {kind}. {self._advice}")


def _off_calendar(instant: int) -> OffCalendarError:
    return OffCalendarError(
        f"a window, a timer or a watermark reaches {np.datetime64(instant, 'us')}, and dates are "
        "limited to the years 1 to 9999. If a date such as 9999-12-31 stands for 'never', leave "
        "out the records that have it"
    )


def _span(duration: object, what: str) -> int:
    if isinstance(duration, timedelta):
        return duration // _MICROSECOND
    if isinstance(duration, numbers.Integral) and not isinstance(duration, bool):
        return int(duration)
    if isinstance(duration, str):
        text = duration.strip()
        if _WHOLE_NUMBER.fullmatch(text):
            return int(text)
        size = text.removeprefix("-").replace(" ", "")
        if size and not _PART.sub("", size):
            span = sum(int(count) * _UNITS[unit] for count, unit in _PART.findall(size))
            return -span if text.startswith("-") else span
    raise FlowError(
        f"{what} must be a whole number, a timedelta, or text like '90s' or '1h30m' with the units "
        f"{', '.join(_UNITS)}; it is {duration!r}"
    )
