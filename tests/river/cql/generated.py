"""Random queries, each written both in CQL and in SQL.

In SQL a stream is a table with each row's `time` and its place `n`, and a window is a subquery for
the instant `:t`. Every relation that is made here has the fields a, b and w: two ints and a string.
"""

from typing import NamedTuple

from hypothesis import strategies as st

SHAPE = "{a : int; b : int; w : string}"
DECLARATIONS = f"s : {SHAPE} stream; u : {SHAPE} stream; r : {SHAPE} relation;"


class Both(NamedTuple):
    cql: str
    sql: str


class Writer:
    def __init__(self, random, streams):
        self.random, self.streams = random, streams

    def pick(self, *choices):
        return self.random.choice(choices)

    def field(self, names):
        return f"{self.pick(*names)}.{self.pick('a', 'b')}"

    def text(self, names):
        return f"{self.pick(*names)}.w"

    def number(self, names):
        x, y = self.field(names), self.pick(self.field(names), "0", "2", "-1", "null")
        return self.pick(
            *[x] * 5,
            f"({x} {self.pick(*'+-*/%')} {y})",
            f"coalesce({x}, {y})",
            f"case when {x} > {y} then {y} else abs(-{x}) end",
        )

    def test(self, names):
        x, y = self.number(names), self.pick(self.number(names), "1", "2")
        text, maybe = self.text(names), self.pick("not", "")
        other, pattern = self.pick(self.text(names), "'x'"), self.pick("x%", "_", "%y%")
        return self.pick(
            f"{x} {self.pick('<=', '!=', '=', '>', '<>')} {y}",
            f"{text} {self.pick('=', '<=', '!=')} {other}",
            f"{x} * 0.5 + {y} / 2.0 {self.pick('<', '=', '>=')} 1.5",
            f"{x} is {maybe} null",
            f"{x} {maybe} between {y} and 2",
            f"{x} {maybe} in (1, {y})",
            f"{text} {maybe} like '{pattern}'",
        )

    def condition(self, names):
        if word := self.pick(None, None, "or", "and"):
            return f"{self.pick('', 'not')} ({self.test(names)} {word} {self.test(names)})"
        return self.test(names)

    def aggregate(self, names):
        function, maybe = self.pick("sum", "min", "max", "count"), self.pick("", "distinct")
        return self.pick(*[f"{function}({maybe} {self.number(names)})"] * 3, "count(*)")

    def window(self, name):
        kind = self.pick("range", "now", "rows", "partition", "sliding", "unbounded")
        size, slide = self.pick(1, 2, 3, 4), self.pick(1, 2, 3)
        rows = f"select * from {name} where time <= :t"
        if kind in ("rows", "partition"):
            by = "partition by " + self.pick("a", "w", "b, w") if kind == "partition" else ""
            numbered = (
                f"select *, row_number() over ({by} order by time, n) as place, "
                f"count(*) over ({by}) / {slide} * {slide} as last from ({rows})"
            )
            held = f"select * from ({numbered}) where place between last - {size} + 1 and last"
            return Both(f"{name}[{by} rows {size} slide {slide}]", f"({held})")
        end = f"(:t - (:t % {slide} + {slide}) % {slide})"
        window, test = {
            "range": (f"range {size}", f"time >= :t - {size}"),
            "now": ("now", "time = :t"),
            "unbounded": ("range unbounded", "true"),
            "sliding": (f"range {size} slide {slide}", f"time between {end} - {size} and {end}"),
        }[kind]
        return Both(f"{name}[{window}]", f"({rows} and {test})")

    def source(self, depth):
        name = self.pick(*self.streams, *self.streams, "r", *["nested"] * depth)
        if name == "nested":
            return Both(*(f"({each})" for each in self.relation(depth - 1)))
        if name == "r":
            return Both("r", "(select * from r where time is null or time <= :t)")
        return self.window(name)

    def tables(self, names, depth):
        """What follows ``from``."""
        cql = sql = ""
        tests = [self.condition(names)] if self.pick(False, False, True) else []
        for count, name in enumerate(names):
            source, before, after = self.source(depth), "", ""
            if count:
                equality = f"{self.number(names[:count])} = {self.number([name])}"
                other = self.condition(names[: count + 1])
                on = self.pick([equality], [equality], [other], [equality, other])
                before = self.pick(",", "join", "left join")
                tests += on if before == "," else []
                after = "" if before == "," else "on " + " and ".join(on)
            cql += f" {before} {source.cql} {name} {after}"
            sql += f" {before} {source.sql} {name} {after}"
        where = " where " + " and ".join(tests) if tests else ""
        return Both(cql + where, sql + where)

    def select(self, depth):
        names = self.pick("x", "xy", "x", "xy", "xyz")
        tables = self.tables(names, depth)
        a, b, w, ending = self.number(names), self.number(names), self.text(names), ""
        kind = self.pick("rows", "groups", "rows", "groups", "whole")
        if kind != "rows":
            b, w = self.aggregate(names), f"{self.pick('min', 'max')}({w})"
        if kind == "whole":
            a = self.aggregate(names)
        if kind == "groups":
            measure = self.pick(self.aggregate(names), f"avg({self.number(names)})")
            keys = a + self.pick("", f", {self.text(names)}", f", {self.field(names)}")
            ending = f" group by {keys}" + self.pick("", f" having {measure} >= 1")
        head = f"select {self.pick('', 'distinct')} {a} as a, {b} as b, {w} as w from"
        return Both(*(head + each + ending for each in tables))

    def relation(self, depth):
        left = self.select(depth)
        word = self.pick(None, None, None, None, "union", "union all", "except", "intersect")
        if word is None:
            return left
        right = self.select(0)
        return Both(f"{left.cql} {word} {right.cql}", f"{left.sql} {word} {right.sql}")

    def rows(self, most):
        numbers = (1, 2, 0, 1, 2, -3, None)
        return [
            (self.pick(*numbers), self.pick(*numbers), self.pick("x", "y", "xy", None))
            for _ in range(self.random.randint(2, most))
        ]

    def table(self):
        """A relation's records, in no order. Those without a time hold from the first instant."""
        times = self.pick([None], [None, 0, 3, 7, -4])
        return [(self.pick(*times), *row) for row in self.rows(4)]

    def epochs(self):
        """Records in order of time."""
        instant, epochs = self.pick(0, -3, 2), [[]]
        for row in self.rows(10):
            instant += self.pick(0, 1, 0, 1, 2, 5)
            epochs[-1].append((instant, *row))
            epochs += self.pick([], [], [[]])
        return epochs


def written(write, streams=()):
    # Hypothesis's own choices are so often the plainest that most results would be empty.
    return st.randoms(use_true_random=True).map(lambda random: write(Writer(random, streams)))


def relations(streams, depth=1):
    return written(lambda writer: writer.relation(depth), streams)


streams = written(Writer.epochs)
tables = written(Writer.table)
