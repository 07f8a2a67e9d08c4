"""Programs as data, with two readings: a flow, and an evaluator that starts afresh each epoch.

Every collection has the columns a and b. A program is a tuple of an operator's name and its
operands, or the number of a variable: the two inputs, then one more for each enclosing loop.
"""

from collections import Counter

import pyarrow.compute as pc
from hypothesis import strategies as st

import pointstamp as ps
from pointstamp.incremental import Collection

COLUMNS = ["a", "b"]
SIZE = 5
MAX_ROUNDS = 40

UNARY = [
    *("swap", "shift", "shift in bulk", "fan out", "filter", "filter in bulk", "negate"),
    *("consolidate", "arrange", "distinct", "count", "sum", "min", "max", "top two", "overall max"),
    *("postpone", "min in buckets"),
]
BINARY = ["concat", "join", "intersect", "product", "semijoin", "antijoin"]


class DivergesError(Exception):
    pass


@st.composite
def programs(draw, size=5, variables=2):
    # The newest variable comes first, so that a loop's body is likely to use its own.
    variable = st.sampled_from([variables - 1, *range(variables)])
    if size == 0:
        return draw(variable)
    kind = draw(st.sampled_from(["loop", "binary", "unary", "unary"]))
    if kind == "loop" and variables < 5:
        start = draw(programs(min(size - 1, 1), variables))
        body = draw(programs(size - 1, variables + 1))
        return draw(st.sampled_from(["iterate", "grow", "improve"])), start, body
    if kind == "binary":
        sizes = draw(st.permutations([size - 1, (size - 1) // 2]))
        return draw(st.sampled_from(BINARY)), *(draw(programs(n, variables)) for n in sizes)
    return draw(st.sampled_from(UNARY)), draw(programs(size - 1, variables))


# As a flow


def flow_of(program):
    flow = ps.Dataflow()
    inputs = [Collection.from_changes(flow.input(name), COLUMNS) for name in "xy"]
    build(program, inputs).output("out")
    return flow


def build(program, variables):
    if isinstance(program, int):
        return variables[program]
    name, *operands = program
    x = build(operands[0], variables)
    if name in ("iterate", "grow", "improve"):

        def body(variable, *others):
            result = build(operands[1], [*others, variable])
            if name == "grow":
                return result.distinct().concat(variable).distinct()
            if name == "improve":
                return result.distinct().concat(variable.distinct()).group_by("a").min("b")
            return result

        return x.iterate(body, *variables, max_rounds=4 * MAX_ROUNDS)
    if name in BINARY:
        return build_binary(name, x, build(operands[1], variables))
    return build_unary(name, x, is_in_loop=len(variables) > 2)


def build_binary(name, x, y):
    match name:
        case "concat":
            return x.concat(y)
        case "join":
            return x.join(y.select({"b": "a", "c": "b"}), on="b").select("a", {"b": "c"})
        case "intersect":
            return x.join(y, on=["b", "a"])
        case "product":
            return x.select("a").join(y.select("b"), on=[])
        case "semijoin":
            return x.semijoin(y, on="a")
        case "antijoin":
            return x.antijoin(y, on="b")


def build_unary(name, x, is_in_loop):
    def wrapped(collection):
        return collection.map(lambda a, n: (a, n % SIZE), COLUMNS)

    match name:
        case "swap":
            return x.select({"a": "b", "b": "a"})
        case "shift":
            return x.map(lambda a, b: (a, (a + b) % SIZE), COLUMNS)
        case "shift in bulk":
            return x.map(
                lambda a, b: (a, (a + b) % SIZE),
                COLUMNS,
                in_bulk=lambda t: (t["a"], (t["a"].to_numpy() + t["b"].to_numpy()) % SIZE),
            )
        case "fan out":
            return x.flat_map(lambda a, b: [(a, n) for n in range(b % 3)], COLUMNS)
        case "filter":
            return x.filter(lambda a, b: a <= b)
        case "filter in bulk":
            return x.filter(lambda a, b: a <= b, in_bulk=lambda t: pc.less_equal(t["a"], t["b"]))
        case "negate":
            return x.negate()
        case "consolidate":
            return x.consolidate()
        case "arrange":
            return x.arrange("b")
        case "distinct":
            return x.distinct()
        case "count":
            return wrapped(x.group_by("a").count())
        case "sum":
            return wrapped(x.group_by("a").sum("b"))
        case "min":
            return x.group_by("a").min("b")
        case "min in buckets":
            return x.group_by("a").min("b", buckets=2)
        case "max":
            return x.group_by("b").max("a").select("a", "b")
        case "top two":
            return x.group_by("a").reduce(lambda key, rows: [row for row, _ in rows[-2:]], ["b"])
        case "overall max":
            return x.group_by().max("b").select({"a": "b"}, "b")
        case "postpone":
            return x.postpone("a", lambda a: a % 3) if is_in_loop else x


# From scratch


def expected_changes(program, inputs):
    """Each epoch's changes, as the difference between two whole results."""
    totals, before, changes = [Counter(), Counter()], {}, {}
    for epoch, both in enumerate(zip(inputs["x"], inputs["y"], strict=True)):
        for total, updates in zip(totals, both, strict=True):
            for a, b, diff in updates:
                total[a, b] += diff
        after = evaluate(program, [bag(total.items()) for total in totals], None)
        difference = bag([*after.items(), *((row, -n) for row, n in before.items())])
        changes[epoch] = [(*row, diff) for row, diff in difference.items()]
        before = after
    return changes


def bag(pairs):
    counts = Counter()
    for row, n in pairs:
        counts[row] += n
    return {row: n for row, n in counts.items() if n}


def evaluate(program, variables, round_):
    if isinstance(program, int):
        return variables[program]
    name, *operands = program
    x = evaluate(operands[0], variables, round_)
    if name in ("iterate", "grow", "improve"):
        return fixed_point(name, x, operands[1], variables)
    if name in BINARY:
        return bag(evaluate_binary(name, x, evaluate(operands[1], variables, round_)))
    if name == "postpone" and round_ is not None:
        # A row is as it was some rounds before, which needs the variable's earlier values.
        earlier = [
            evaluate(
                operands[0], [*variables[:-1], round_[-1 - wait]], round_[: len(round_) - wait]
            )
            for wait in range(min(3, len(round_)))
        ]
        return {(a, b): n for w, x in enumerate(earlier) for (a, b), n in x.items() if a % 3 == w}
    return bag(evaluate_unary(name, x))


def fixed_point(name, start, body, variables):
    values, patience = [start], 2 + 2 * repr(body).count("postpone")
    while len(values) < patience or any(v != values[-1] for v in values[-patience:]):
        if len(values) > MAX_ROUNDS or any(abs(n) > 10**30 for n in values[-1].values()):
            raise DivergesError
        result = evaluate(body, [*variables, values[-1]], list(values))
        if name == "grow":
            counts = bag([*((row, 1) for row in present(result)), *values[-1].items()])
            result = dict.fromkeys(present(counts), 1)
        if name == "improve":
            rows = dict.fromkeys(present(result) + present(values[-1]), 1)
            result = bag(evaluate_unary("min", rows))
        values.append(result)
    return values[-1]


def present(x):
    return [row for row, n in x.items() if n > 0]


def evaluate_binary(name, x, y):
    pairs = [(left, right, m * n) for left, m in x.items() for right, n in y.items()]
    match name:
        case "concat":
            return [*x.items(), *y.items()]
        case "join":
            return [((a, d), n) for (a, b), (c, d), n in pairs if b == c]
        case "intersect":
            return [(left, n) for left, right, n in pairs if left == right]
        case "product":
            return [((a, d), n) for (a, _), (_, d), n in pairs]
        case "semijoin":
            keys = present(bag((a, n) for (a, _), n in y.items()))
            return [((a, b), n) for (a, b), n in x.items() if a in keys]
        case "antijoin":
            keys = present(bag((b, n) for (_, b), n in y.items()))
            return [((a, b), n) for (a, b), n in x.items() if b not in keys]


def evaluate_unary(name, x):
    rows, counts = present(x), bag((a, n) for (a, _), n in x.items())
    values = {a: sorted(b for key, b in rows if key == a) for a, _ in rows}
    match name:
        case "swap":
            return [((b, a), n) for (a, b), n in x.items()]
        case "shift" | "shift in bulk":
            return [((a, (a + b) % SIZE), n) for (a, b), n in x.items()]
        case "fan out":
            return [((a, c), n) for (a, b), n in x.items() for c in range(b % 3)]
        case "filter" | "filter in bulk":
            return [((a, b), n) for (a, b), n in x.items() if a <= b]
        case "negate":
            return [(row, -n) for row, n in x.items()]
        case "consolidate" | "arrange" | "postpone":
            return x.items()
        case "distinct":
            return [(row, 1) for row in rows]
        case "count":
            return [((a, n % SIZE), 1) for a, n in counts.items()]
        case "sum":
            sums = {key: sum(b * n for (a, b), n in x.items() if a == key) for key in counts}
            return [((a, total % SIZE), 1) for a, total in sums.items()]
        case "min" | "min in buckets":
            return [((a, bs[0]), 1) for a, bs in values.items()]
        case "max":
            return [((max(a for a, b in rows if b == key), key), 1) for key in {b for _, b in rows}]
        case "top two":
            return [((a, b), 1) for a, bs in values.items() for b in bs[-2:]]
        case "overall max":
            seconds = present(bag((b, n) for (_, b), n in x.items()))
            return [((b, b), 1) for b in sorted(seconds)[-1:]]
