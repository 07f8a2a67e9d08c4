"""A program in each of River's languages, with its variables and queues in use."""

from collections import Counter
from itertools import chain
from pathlib import Path

from pointstamp import river
from tests.stored.jobs.job import Job

PROGRAMS = Path(__file__).parent / "programs"


def program(name):
    return lambda: river.load(PROGRAMS / name)


def of_brooklet(inputs):
    seen, numbered, totals = Counter(), [], []
    for epoch in inputs["words"]:
        for (word,) in epoch:
            seen[word] += 1
            numbered.append((word.upper(), seen[word], len(numbered)))
        totals.append([len(epoch)])
    return {"numbered": numbered, "totals": totals}


BROOKLET = Job(
    program("numbering.brooklet"),
    before={"words": [[("a",), ("b",)], [("a",), ("c",), ("b",)]]},
    after={"words": [[("c",), ("a",)], [("b",)]]},
    expected=of_brooklet,
    outputs=("numbered", "totals"),
)


def of_cql(inputs):
    trades, names = list(chain(*inputs["trades"])), dict(chain(*inputs["names"]))

    def relations(now):
        def since(span):
            return [(key, n) for at, key, n in trades if now - span <= at <= now]

        recent, ever = since(3), since(100)
        by_key = {key: [n for other, n in recent if other == key] for key, _ in recent}
        return {
            "stats": [
                (key, len(ns), sum(ns), sum(ns) / len(ns), min(ns), max(ns), len(set(ns)))
                for key, ns in by_key.items()
            ],
            "halves": [(key, sum(ns) / 2) for key, ns in by_key.items()],
            "named": [(names.get(key), n) for key, n in ever[-2:]],
            "pairs": [(n, m) for key, n in recent for k, m in dict(ever).items() if k == key],
            "slid": [(key, n) for at, key, n in trades if 0 <= now // 2 * 2 - at <= 2],
            "quiet": [(key,) for key in dict(ever).keys() - dict(since(1)).keys()],
        }

    found = {name: [] for name in CQL.outputs}
    for now in range(trades[0][0], trades[-1][0] + 1):
        before = relations(now - 1)
        for name, rows in relations(now).items():
            gained = (Counter(rows) - Counter(before[name])).elements()
            found[name] += [(now, *row) for row in gained]
    return found


CQL = Job(
    program("trades.cql"),
    before={
        "trades": [[(1, "a", 5), (2, "b", 6)], [(3, "a", 5), (4, "c", 1), (5, "a", 9)], []],
        "names": [[("a", "Ada"), ("b", "Bo")]],
    },
    after={"trades": [[(5, "b", 2), (6, "a", 3)], [(9, "c", 4)]]},
    expected=of_cql,
    outputs=("stats", "halves", "named", "pairs", "slid", "quiet"),
)


CQL_TEXT = Job(
    program("words.cql"),
    before={"words": [[(1, "pear"), (2, "fig")], [(3, "apple"), (4, "cherry")], []]},
    after={"words": [[(5, "date")]]},
    expected=lambda inputs: {
        "extremes": [
            (1, "pear", "pear"),
            (2, "fig", "pear"),
            (3, "apple", "pear"),
            (4, "apple", "fig"),
            (5, "apple", "date"),
        ]
    },
    outputs=("extremes",),
)


def of_streamit(inputs):
    items = [item for (item,) in chain(*inputs["input"])]
    sums = [sum(items[start : start + 3]) for start in range(len(items) - 2)]
    running = [sum(sums[: count + 1]) for count in range(len(sums))]
    joined = [value for pair in zip(running, sums, strict=True) for value in pair]
    totals = [sum(joined[: count + 1]) for count in range(len(joined))]
    return {"output": [[total] for total in totals]}


STREAMIT = Job(
    program("sums.str"),
    before={"input": [[(1,), (2,), (3,), (4,)], [(5,), (6,)]]},
    after={"input": [[(7,)], [(8,), (9,)]]},
    expected=of_streamit,
    outputs=("output",),
)


def of_sawzall(inputs):
    found = {name: [] for name in SAWZALL.outputs}
    for lines in inputs["input"]:
        numbers = sorted(map(int, lines))
        ((commonest, times),) = Counter(numbers).most_common(1)
        odd = sum(n for n in numbers if n % 2)
        distinct = sorted(set(numbers))
        found["sums"] += [(1, odd / 2), (0, (sum(numbers) - odd) / 2)]
        found["most"].append((numbers[-1], numbers[-1]))
        found["members"] += [(n, True) for n in distinct]
        found["some"] += [[n] for n in numbers]
        found["commonest"].append((commonest, times, 0))
        found["many"].append([len(distinct)])
        found["ends"] += [(numbers[0], 0.0, 0.0), (numbers[-1], 1.0, 0.0)]
    found["wide"], found["heavy"] = [[0], [10100]], [[5]]
    return found


SAWZALL = Job(
    program("tables.szl"),
    before={"input": [["1", "2", "2"], ["7", "4", "7", "30"]]},
    after={"input": [["4", "7", "9"]]},
    expected=of_sawzall,
    outputs=("sums", "most", "members", "some", "commonest", "many", "ends", "wide", "heavy"),
    approximate=("wide", "heavy"),
)
