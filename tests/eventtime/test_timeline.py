from datetime import UTC, date, datetime, timedelta, timezone

import pytest

import pointstamp as ps
from pointstamp.eventtime.timeline import Timeline

DATES, INTEGERS = Timeline(has_dates=True), Timeline(has_dates=False)


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("90s", timedelta(seconds=90)),
        ("1h30m", timedelta(hours=1, minutes=30)),
        ("1h 30m", timedelta(hours=1, minutes=30)),
        ("250ms", timedelta(milliseconds=250)),
        ("7d", timedelta(days=7)),
        ("0", timedelta()),
    ],
)
def test_a_duration_means_what_it_says(text, meaning):
    assert DATES.span(text, "size") == meaning.total_seconds() * 10**6


@pytest.mark.parametrize(
    ("timeline", "duration", "cause"),
    [
        (DATES, 10, "the times are dates"),
        (INTEGERS, "10s", "the times are integers"),
        (DATES, "1 fortnight", "text like '90s'"),
        (INTEGERS, 1.5, "whole number"),
        (INTEGERS, -1, "not be negative"),
        (INTEGERS, 2**61, "limit"),
    ],
)
def test_a_duration_that_does_not_fit_is_refused(timeline, duration, cause):
    with pytest.raises(ps.FlowError, match=cause):
        timeline.span(duration, "size")


@pytest.mark.parametrize(
    "spelling",
    [
        datetime(2024, 1, 1, tzinfo=UTC),
        datetime(2024, 1, 1),
        datetime(2024, 1, 1, 1, tzinfo=timezone(timedelta(hours=1))),
        date(2024, 1, 1),
        "2024-01-01T01:00:00+01:00",
    ],
)
def test_every_spelling_of_a_moment_is_the_same_instant(spelling):
    assert DATES.instant(spelling) == 1_704_067_200 * 10**6
    assert DATES.timestamp(DATES.instant(spelling)) == datetime(2024, 1, 1, tzinfo=UTC)


@pytest.mark.parametrize("timestamp", [1.5, None, True, 2**62, "soon", datetime(2024, 1, 1)])
def test_what_is_no_integer_time_is_refused(timestamp):
    with pytest.raises(ps.InputError):
        INTEGERS.instant(timestamp)
