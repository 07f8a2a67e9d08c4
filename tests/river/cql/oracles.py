"""The bundled applications' results, in plain Python, from their descriptions."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict, namedtuple
from datetime import datetime

Report = namedtuple("Report", "type time vid speed xway lane dir seg pos qid")
Request = namedtuple("Request", "time origin target status bytes")

LOG_LINE = re.compile(r'^(\S+) - - \[([^]]+)\] "(\S+) ([^ "]+)[^"]*" (\d{3}) (\d+|-)$')


def linear_road(lines):
    """Tolls, alerts and balances. Every vehicle reports each 30 seconds."""
    records = [Report(*map(int, line.split(",")[:10])) for line in lines]
    reports = {(each.vid, each.time): each for each in records if each.type == 0}
    by_segment, standing = defaultdict(list), defaultdict(list)
    for report in reports.values():
        by_segment[report.xway, report.dir, report.seg].append(report)
        if report.speed == 0 and report.lane in (1, 2, 3):
            standing[report.xway, report.dir, report.seg].append(report)

    def has_accident(segment, time):
        recent = [each for each in standing[segment] if time - 120 < each.time <= time]
        stays = Counter((each.lane, each.pos, each.vid) for each in recent)
        places = Counter((lane, pos) for (lane, pos, _), n in stays.items() if n == 4)
        return any(vehicles > 1 for vehicles in places.values())

    tolls, alerts = [], []
    for report in reports.values():
        _, time, vid, _, xway, lane, direction, segment, _, _ = report
        before = reports.get((vid, time - 30))
        if lane == 4 or (before and before.seg == segment):
            continue
        ahead = [segment + (-step if direction else step) for step in range(5)]
        blocked = [each for each in ahead if has_accident((xway, direction, each), time)]
        alerts += [(time, vid, each) for each in blocked]
        recent = [r for r in by_segment[xway, direction, segment] if time - 300 < r.time <= time]
        cars = len({each.vid for each in recent if each.time > time - 30})
        is_slow = sum(each.speed for each in recent) / len(recent) < 40
        is_charged = cars > 50 and is_slow and not blocked
        tolls.append((time, vid, 2 * (cars - 50) ** 2 if is_charged else 0))
    balances = [
        (
            ask.time,
            ask.qid,
            sum(toll for at, vid, toll in tolls if vid == ask.vid and at <= ask.time),
        )
        for ask in records
        if ask.type == 2
    ]
    return {"tolls": sorted(tolls), "alerts": sorted(alerts), "balances": sorted(balances)}


def web_log(lines):
    requests, malformed = [], []
    for line in lines:
        if found := LOG_LINE.match(line):
            origin, date, _, target, status, size = found.groups()
            time = int(datetime.strptime(date, "%d/%b/%Y:%H:%M:%S %z").timestamp())
            size = None if size == "-" else int(size)
            requests.append(Request(time, origin, target, int(status), size))
        else:
            malformed.append(line)
    requests.sort(key=lambda each: each.time)
    last = requests[-1].time

    def hits(held):
        return set(Counter(each.origin for each in held if each.origin != each.target).items())

    def broken(held):
        return {(target,) for target, n in Counter(each.target for each in held).items() if n >= 3}

    def hourly(held):
        rows = set()
        for origin in {each.origin for each in held}:
            own = [each for each in held if each.origin == origin]
            sizes = [each.bytes for each in own if each.bytes is not None]
            rows.add((origin, len({each.target for each in own}), sum(sizes) if sizes else None))
        return rows

    missed = [each for each in requests if each.status == 404]
    hours = range(requests[0].time // 3600 * 3600, last + 1, 3600)
    return {
        "hits": _arrivals(_changes(hits, requests, 300, _moments(requests, 300, last))),
        "hourly": _arrivals(_changes(hourly, requests, 3599, hours)),
        "broken": sorted(_changes(broken, missed, 3600, _moments(missed, 3600, last))),
        "malformed": malformed,
    }


def _moments(requests, size, last):
    """Those at which a window's contents change."""
    moments = {each.time + later for each in requests for later in (0, size + 1)}
    return sorted(each for each in moments if each <= last)


def _changes(query, requests, size, moments):
    times, before = [each.time for each in requests], set()
    for moment in moments:
        now = query(requests[bisect_left(times, moment - size) : bisect_right(times, moment)])
        yield from ((moment, 1, *row) for row in now - before)
        yield from ((moment, -1, *row) for row in before - now)
        before = now


def _arrivals(changes):
    return sorted((moment, *row) for moment, change, *row in changes if change == 1)
