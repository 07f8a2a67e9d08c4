"""The time of the Common Log Format, such as ``01/Nov/1994:00:01:00 -0700``."""

import re
from datetime import datetime
from functools import lru_cache

LOG_TIME = (
    r"(?P<day>\d\d/\w{3}/\d{4}):(?P<hour>[01]\d|2[0-3]):(?P<minute>[0-5]\d):(?P<second>[0-5]\d|60)"
    r" (?P<zone>[-+]\d{4})"
)
_MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]


def unix_time(found: re.Match[str]) -> int | None:
    """In seconds, from a match that holds `LOG_TIME`. It is None if there is no such day."""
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
