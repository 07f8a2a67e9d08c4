"""The stateful operators on records and on columns, in the middle of an epoch."""

from collections import Counter, defaultdict
from dataclasses import replace

import pointstamp as ps
from tests.stored.jobs.job import Job, all_of, output_all


class Least(ps.Vertex):
    def __init__(self):
        self.least = {}
        self.choose = lambda a, b: min(a, b)  # Stored by reference, and not as code.

    def on_recv(self, port, record, time):
        self.least[time] = self.choose(record, self.least.get(time, record))
        self.notify_at(time)

    def on_notify(self, time):
        self.send_by(0, self.least.pop(time), time)


def build():
    flow = ps.Dataflow()
    pairs = flow.input("pairs", {"key": str, "n": int})
    keys, columns = pairs.map(lambda pair: pair[0]), pairs.to_columns()
    measures = {how: ("n", how) for how in ("sum", "min", "max", "mean")}
    output_all(
        {
            "distinct": keys.distinct(),
            "count": keys.count(),
            "reduce": pairs.reduce_by_key(lambda a, b: a + b),
            "group": pairs.group_by(lambda pair: pair[0], lambda key, some: (key, len(some))),
            "join": pairs.join(pairs),
            "min": pairs.min(lambda pair: pair[1]),
            "top": pairs.top_k(2, lambda pair: pair[1]),
            "accumulate": pairs.accumulate_by_key(lambda: 0, lambda total, n: total + n),
            "vertex": pairs.gather().apply(Least),
            "aggregate": columns.group_by("key").aggregate(count="count", **measures).rows(),
            "column join": columns.join(columns, "key").rows(),
            "rebatch": columns.rebatch().rows(),
        }
    )
    return flow


def expected(inputs):
    found, totals = defaultdict(list), Counter()
    for pairs in inputs["pairs"]:
        by_number = sorted(pairs, key=lambda pair: pair[1])
        found["min"] += by_number[:1]
        found["top"] += by_number[-2:]
        found["vertex"].append(min(pairs))
        found["rebatch"] += pairs
        for key in {key for key, _ in pairs}:
            some = [n for other, n in pairs if other == key]
            count, total = len(some), sum(some)
            totals[key] += total
            found["distinct"].append(key)
            found["count"].append((key, count))
            found["group"].append((key, count))
            found["reduce"].append((key, total))
            found["accumulate"].append((key, totals[key]))
            found["join"] += [(key, (a, b)) for a in some for b in some]
            found["column join"] += [(key, a, b) for a in some for b in some]
            found["aggregate"].append((key, count, total, min(some), max(some), total / count))
    return all_of(found)


SNAPSHOT = Job(
    build,
    before={"pairs": [[("a", 1), ("b", 2)], [("a", 3), ("c", 40), ("a", 5), ("d", 6)]]},
    after={"pairs": [[("a", 7), ("b", 8), ("d", 9)], [("c", 10)]]},
    expected=expected,
)
LOG = replace(SNAPSHOT, mode="log")
