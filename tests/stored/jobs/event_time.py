"""The operators of event time, with open windows, timers, alarms and records that wait."""

from collections import defaultdict
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import chain
from numbers import Real

import pointstamp as ps
from tests.stored.jobs.job import Job, all_of, output_all

COLUMNS = {"key": str, "at": int, "n": int}
KINDS = {
    "tumbling": ps.Tumbling(10),
    "sliding": ps.Sliding(20, 10),
    "session": ps.Session(6),
    "count": ps.Count(2),
}
LAST = 40
NOON = datetime(2024, 1, 1, 12, tzinfo=UTC)


class Total(ps.Computation):
    """Each key's total, once the input has ended."""

    def on_record(self, record):
        self.state = (self.state or 0) + record.value[2]
        self.set_timer("end", 1000)

    def on_timer(self, timer):
        self.produce((timer.key, self.state))


class TotalByAlarm(ps.Computation):
    def on_record(self, record):
        self.state = (self.state or 0) + record.value[2]
        self.set_alarm("end", self.now + 10**10)

    def on_alarm(self, alarm):
        self.produce((alarm.key, self.state))


def build():
    flow = ps.Dataflow()
    events = flow.events("events", COLUMNS, time="at", delay=4, late=False)
    others = flow.events("others", COLUMNS, time="at", delay=4, late=False)
    revised = flow.events("revised", COLUMNS, time="at", allowance=100, late=False)
    dated = flow.events("dated", {"at": datetime, "x": Real}, time="at", late=False)
    names = flow.input("names", {"key": str, "name": str})
    rows = events.map(tuple).key_by(lambda row: row[0])
    by_key, other_keys = events.key_by("key"), others.key_by("key")
    measures = {how: ("n", how) for how in ("sum", "min", "max", "mean")}

    def add(windows):
        return windows.fold(lambda: 0, lambda total, row: total + row[2])

    streams = {
        "computed key": add(events.key_by(lambda row: row[0]).window(ps.Tumbling(10))),
        "timer": by_key.compute(Total),
        "merged": events.concat(others).key_by("key").compute(Total),
        "simultaneous": by_key.simultaneous(other_keys),
        "interval": by_key.interval_join(other_keys, 0, 8, how="outer"),
        "table": by_key.join_table(other_keys),
        "lookup": by_key.join_table(names),
        "revised fold": add(revised.key_by("key").window(ps.Tumbling(10))),
        "revised": revised.key_by("key").window(ps.Tumbling(10)).aggregate(sum=("n", "sum")),
        "revised sessions": add(revised.key_by("key").window(ps.Session(5))),
        "dated": dated.key_by().window(ps.Tumbling("1h")).aggregate(x=("x", "sum")).select("x"),
    }
    for name, kind in KINDS.items():
        streams[f"{name} rows"] = add(rows.window(kind))
        streams[f"{name} fold"] = add(by_key.window(kind))
        streams[f"{name} aggregate"] = by_key.window(kind).aggregate(count="count", **measures)
    values = {name: stream.values() for name, stream in streams.items()}
    output_all(values | {"watermarks": events.watermarks().filter(lambda at: at > 30)})
    return flow


def windows_of(kind, rows):
    """The start, the end and the numbers of each window of one key's rows, which are in order."""
    if kind in ("tumbling", "sliding"):
        size = 10 if kind == "tumbling" else 20
        for start in range(-20, 100, 10):
            if numbers := [n for _, at, n in rows if start <= at < start + size]:
                yield start, start + size, numbers
        return
    runs = []
    for row in rows:
        fits = runs and (row[1] < runs[-1][-1][1] + 6 if kind == "session" else len(runs[-1]) < 2)
        if fits:
            runs[-1].append(row)
        else:
            runs.append([row])
    for run in runs:
        # A count window that is not full lasts until the input's last time.
        end = run[-1][1] + 6 if kind == "session" else (run[-1][1] if len(run) == 2 else LAST) + 1
        yield run[0][1], end, [n for *_, n in run]


def expected(inputs):
    events, others = (sorted(chain(*inputs[name])) for name in ("events", "others"))
    found = defaultdict(list)
    for key, name in chain(*inputs["names"]):
        own, partners = ([row for row in rows if row[0] == key] for rows in (events, others))
        for kind in KINDS:
            for start, end, some in windows_of(kind, own):
                window, count, total = (key, start, end), len(some), sum(some)
                found[f"{kind} rows"].append((*window, total))
                found[f"{kind} fold"].append((*window, total))
                measures = count, total, min(some), max(some), total / count
                found[f"{kind} aggregate"].append((*window, *measures))
        found["timer"].append((key, sum(n for *_, n in own)))
        found["merged"].append((key, sum(n for *_, n in own + partners)))
        found["lookup"] += [(row, (key, name)) for row in own]
        for at in {row[1] for row in own + partners}:
            sides = [[row for row in side if row[1] == at] for side in (own, partners)]
            found["simultaneous"].append((at, sides))
        pairs = [(a, b) for a in own for b in partners if 0 <= b[1] - a[1] <= 8]
        found["interval"] += pairs
        found["interval"] += [(a, None) for a in own if all(a != left for left, _ in pairs)]
        found["interval"] += [(None, b) for b in partners if all(b != right for _, right in pairs)]
        for row in own:
            found["table"] += [(row, b) for b in partners if b[1] <= row[1]][-1:]
    found["computed key"] = found["tumbling fold"]
    found["watermarks"] = [LAST - 4]
    # The first window comes out at 12, and is then corrected on each side of the checkpoint.
    revisions = [("a", 0, 10, total, number, False) for number, total in enumerate([1, 5, 13])]
    found["revised"] = found["revised fold"] = [*revisions, ("a", 10, 20, 18, 0, False)]
    found["revised sessions"] = [
        *(("a", 1, 6, 1, number, bool(number)) for number in (0, 1)),
        *(("a", 1, 7, 5, number, bool(number)) for number in (0, 1)),
        ("a", 1, 8, 13, 0, False),
        ("a", 12, 18, 18, 0, False),
    ]
    found["dated"] = [[3.75], [8.5]]
    return all_of(found)


def minutes(count):
    return NOON + timedelta(minutes=count)


SNAPSHOT = Job(
    build,
    before={
        "events": [
            [("a", 1, 1), ("b", 3, 2), ("a", 12, 3), ("a", 9, 4)],
            [("b", 14, 5), ("a", 16, 6), ("b", 21, 7), ("a", 19, 8)],
            [("a", 23, 9)],
        ],
        "others": [[("a", 2, 10), ("b", 11, 20)], [("a", 19, 30), ("b", 20, 40)], [("b", 22, 50)]],
        "revised": [[("a", 1, 1), ("a", 12, 2)], [("a", 2, 4)], []],
        "dated": [[(minutes(1), 1.5)], [(minutes(2), 2.0)], []],
        "names": [[("a", "Ada"), ("b", "Bo")]],
    },
    after={
        "events": [[("b", 24, 10), ("a", 31, 11)], [("b", 40, 12)], []],
        "others": [[("a", 25, 60)], [("b", 40, 70)]],
        "revised": [[("a", 3, 8)], [("a", 13, 16)]],
        "dated": [[(minutes(3), 0.25), (minutes(70), 8.5)]],
    },
    expected=expected,
)
LOG = replace(SNAPSHOT, mode="log")


def build_alarms():
    """Apart from the others, since each reading of the clock is an epoch for the whole flow."""
    flow = ps.Dataflow()
    events = flow.events("events", COLUMNS, time="at", late=False)
    events.key_by("key").compute(TotalByAlarm).output("results")
    return flow


ALARMS = Job(
    build_alarms,
    before={"events": [[("a", 1, 1), ("b", 2, 2)], [("a", 3, 4)]]},
    after={"events": [[("a", 4, 8)]]},
    expected=lambda inputs: {"results": [("a", 1 + 4 + 8), ("b", 2)]},
)


class TwoReminders(ps.Computation):
    def on_record(self, record):
        self.set_timer("late", record.timestamp + 20)
        self.set_timer("soon", record.timestamp + 10)

    def on_timer(self, timer):
        self.produce(tuple(timer))


def build_timers():
    flow = ps.Dataflow()
    events = flow.events("events", COLUMNS, time="at", late=False)
    events.key_by("key").compute(TwoReminders).output("results")
    return flow


TIMERS = Job(
    build_timers,
    before={"events": [[("a", 1, 0), ("b", 2, 0)], []]},
    after={"events": [[("a", 5, 0)]]},
    expected=lambda inputs: {
        "results": [("a", "soon", 15), ("a", "late", 25), ("b", "soon", 12), ("b", "late", 22)]
    },
)
