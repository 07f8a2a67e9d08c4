"""What windows must publish, by brute force. A record is a key, a time and a value."""

import math
from collections import Counter
from typing import NamedTuple

import pointstamp as ps


class Accepted(NamedTuple):
    position: int
    offset: int
    key: object
    time: int
    value: object


def judged(records, delay, allowance):
    """The records that count, in the order in which they take effect; and the late ones."""
    accepted, late, watermark = [], [], -math.inf
    for offset, (key, time, value) in enumerate(records):
        if time + allowance < watermark:
            late.append((key, time, value))
        else:
            accepted.append(Accepted(max(time, watermark), offset, key, time, value))
        watermark = max(watermark, time - delay)
    return sorted(accepted), late


def windows_of(kind, records):
    """For one key's records, the values in each window by its start and end."""
    times = {record.time for record in records}
    if isinstance(kind, ps.Session):
        near = range(1, kind.gap)
        starts = sorted(time for time in times if all(time - n not in times for n in near))
        ends = sorted(time + kind.gap for time in times if all(time + n not in times for n in near))
        bounds = zip(starts, ends, strict=True)
    else:
        step = getattr(kind, "step", kind.size)
        starts = {time - n for time in times for n in range(kind.size) if (time - n) % step == 0}
        bounds = [(start, start + kind.size) for start in starts]
    in_order = sorted(records, key=lambda record: (record.time, record.offset))
    return {(a, b): [r.value for r in in_order if a <= r.time < b] for a, b in bounds}


def publications(kind, records):
    """After each record, and before it, whatever has ended must stand as it then is."""
    standing, revisions = {}, Counter()

    def settle(known, watermark):
        windows = {
            at: values for at, values in windows_of(kind, known).items() if at[1] <= watermark
        }
        for at in standing.keys() - windows.keys():
            yield (*at, standing.pop(at), revisions[at], True)
        for at, values in windows.items():
            if standing.get(at) != values:
                yield (*at, values, revisions[at], False)
                standing[at] = values
                revisions[at] += 1

    for count, record in enumerate(records):
        yield from settle(records[:count], record.position)
        yield from settle(records[: count + 1], record.position)
    yield from settle(records, math.inf)


def count_windows(kind, records, greatest):
    for first in range(0, len(records), kind.step or kind.size):
        part = records[first : first + kind.size]
        last = part[-1].position if len(part) == kind.size else greatest
        yield part[0].position, last + 1, [record.value for record in part]


def expected(kind, records, delay=0, allowance=0):
    """Key, start, end and values, then revision and retraction if there are any; and the late."""
    accepted, late = judged(records, delay, allowance)
    results = []
    for key in {record.key for record in accepted}:
        own = [record for record in accepted if record.key == key]
        if isinstance(kind, ps.Count):
            found = count_windows(kind, own, max(time for _, time, _ in records))
        elif allowance:
            found = publications(kind, own)
        else:
            found = [(*at, values) for at, values in windows_of(kind, own).items()]
        results += [(key, *result) for result in found]
    return results, late
