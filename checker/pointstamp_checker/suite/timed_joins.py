"""Joins and revised windows on a few records, each with what it must publish."""

from operator import itemgetter
from typing import Any

import pointstamp as ps
from pointstamp_checker.event_time.reading import Arrival

_REACH = 2
_GAP = 3
_ALLOWANCE = 4

_key, _time = itemgetter(0), itemgetter(1)


def interval_join() -> ps.Dataflow:
    """One partner is at the very end of the interval, and one record has none."""
    flow = ps.Dataflow()
    left = flow.events("left", time=_time, sample=[[("a", 1), ("b", 1)]])
    right = flow.events("right", time=_time, sample=[[("c", 3), ("a", 3)]])
    left.key_by(_key).interval_join(right.key_by(_key), 0, _REACH, how="left").output("pairs")
    return flow


def table_join() -> ps.Dataflow:
    """A record waits for the row of its own time, which comes an epoch after it."""
    flow = ps.Dataflow()
    left = flow.events("left", time=_time, sample=[[("a", 2)]])
    right = flow.events("right", time=_time, sample=[[("a", 1), ("b", 2)], [("a", 2)]])
    left.key_by(_key).join_table(right.key_by(_key), how="left").output("pairs")
    return flow


def sessions() -> ps.Dataflow:
    """A late record joins a session that has been published to one that is open."""
    flow = ps.Dataflow()
    sample = [[("a", 0), ("a", 4)], [("a", 2)]]
    events = flow.events("events", time=_time, allowance=_ALLOWANCE, sample=sample)
    events.key_by(_key).window(ps.Session(_GAP)).count().output("sessions")
    return flow


def near_pairs(left: list[Arrival], right: list[Arrival]) -> dict[str, list[Any]]:
    pairs: list[Any] = []
    for record, *_ in left:
        near = [
            row for row in _rows_for(record, right) if 0 <= _time(row) - _time(record) <= _REACH
        ]
        pairs += [(record, row) for row in near or [None]]
    return {"pairs": pairs}


def latest_pairs(left: list[Arrival], right: list[Arrival]) -> dict[str, list[Any]]:
    pairs = []
    for record, *_ in left:
        earlier = [row for row in _rows_for(record, right) if _time(row) <= _time(record)]
        pairs.append((record, max(earlier, key=_time, default=None)))
    return {"pairs": pairs}


def revised_sessions(arrivals: list[Arrival]) -> dict[str, list[Any]]:
    results = []
    for key in {_key(each.record) for each in arrivals}:
        own = [each for each in arrivals if _key(each.record) == key]
        results += [(key, *each) for each in _revisions(own)]
    return {"sessions": results}


def _rows_for(record: Any, right: list[Arrival]) -> list[Any]:
    return [each.record for each in right if _key(each.record) == _key(record)]


def _revisions(arrivals: list[Arrival]) -> list[tuple[int, int, int, int, bool]]:
    """Around each record, works out all the sessions anew, and publishes what has changed."""
    results: list[tuple[int, int, int, int, bool]] = []
    published: dict[tuple[int, int], int] = {}
    times: list[int] = []

    def publish(span: tuple[int, int], count: int, is_retracted: bool) -> None:
        revision = sum(each[:2] == span for each in results)
        results.append((*span, count, revision, is_retracted))

    def catch_up(watermark: float) -> None:
        current = _sessions_of(times)
        for span in published.keys() - current.keys():
            publish(span, published.pop(span), is_retracted=True)
        for span, count in current.items():
            if span[1] <= watermark and published.get(span) != count:
                published[span] = count
                publish(span, count, is_retracted=False)

    for arrival in arrivals:
        catch_up(arrival.position)
        times.append(arrival.timestamp)
        catch_up(arrival.position)
    catch_up(float("inf"))
    return results


def _sessions_of(times: list[int]) -> dict[tuple[int, int], int]:
    runs: list[list[int]] = []
    for at in sorted(times):
        if runs and at < runs[-1][-1] + _GAP:
            runs[-1].append(at)
        else:
            runs.append([at])
    return {(run[0], run[-1] + _GAP): len(run) for run in runs}
