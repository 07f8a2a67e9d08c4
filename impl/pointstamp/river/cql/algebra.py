"""Streams and relations as plans, and the operators that need no expressions.

A time window is put off for as long as it can be. Selections go beneath it, so that it holds less.
And ``[now]`` is often never needed: joined, grouped and given to ``rstream``, it stays a stream.
"""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from pointstamp.river.cql import costs
from pointstamp.river.cql.operators import sets, streams, windows
from pointstamp.river.cql.operators.aggregation import Aggregation
from pointstamp.river.cql.operators.joins import Join, Sides
from pointstamp.river.cql.periods import Period, Row, merged
from pointstamp.river.cql.plan import Plan, Step
from pointstamp.river.cql.scope import Field
from pointstamp.river.expressions.translator import Node
from pointstamp.river.program import Keys


class Range(NamedTuple):
    size: int
    slide: int = 1


NOW = Range(0)


@dataclass(frozen=True)
class Stream:
    step: Step
    fields: tuple[Field, ...]


@dataclass(frozen=True)
class Relation:
    step: Step
    fields: tuple[Field, ...]
    window: Range | None = None
    """With one, the step gives a stream, and the relation is that window on it."""
    only_grows: bool = False


class Algebra:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan

    def changes(self, relation: Relation) -> Step:
        """The step that gives the relation's changes."""
        if relation.window is None:
            return relation.step
        size, slide = relation.window
        if slide == 1:
            work = partial(windows.range_window, size)
            kind = f"range{size}" if size else "now"
            return self.plan.add(kind, work, [relation.step], deque(), cost=costs.WINDOW)
        work = partial(windows.sliding_window, size, slide)
        kind = f"range{size}slide{slide}"
        return self.plan.add(kind, work, [relation.step], windows.Sliding(), cost=costs.WINDOW)

    def last_rows(self, stream: Stream, size: int, slide: int, by: tuple[int, ...]) -> Relation:
        window = windows.RowWindow(size, slide, by, not stream.step.keeps_input_order)
        keys = Keys(tuple(stream.fields[each].name for each in by), (window.key,))
        kind = f"rows{size}" if slide == 1 else f"rows{size}slide{slide}"
        step = self.plan.add(kind, window.step, [stream.step], {}, keys=keys, cost=costs.WINDOW)
        return Relation(step, stream.fields)

    def select(
        self,
        relation: Relation,
        work: Callable[[Period], Period],
        fields: tuple[Field, ...],
        conditions: Sequence[Node] = (),
    ) -> Relation:
        source = relation.step
        step = self.plan.add(
            "select",
            work,
            [source],
            cost=costs.of_selection(conditions),
            is_summary=source.is_summary,
            keeps_input_order=source.keeps_input_order,
        )
        return replace(relation, step=step, fields=fields)

    def join(self, left: Relation, right: Relation, join: Join, names: tuple[str, ...]) -> Relation:
        fields = left.fields + right.fields
        keys = Keys(names, (join.left_key, join.right_key))
        if left.window == NOW:
            inputs = [left.step, self.changes(right)]
            step = self.plan.add("lookup", join.look_up, inputs, {}, keys=keys, cost=costs.LOOKUP)
            return Relation(step, fields, NOW)
        inputs = [self.changes(left), self.changes(right)]
        tests_pairs = bool(names) and join.condition is not None
        is_costly = tests_pairs and not all(each.is_summary for each in inputs)
        step = self.plan.add(
            "join", join.step, inputs, Sides(), keys=keys, cost=costs.JOIN, is_costly=is_costly
        )
        only_grows = left.only_grows and right.only_grows and join.padding is None
        return Relation(step, fields, only_grows=only_grows)

    def aggregate(self, relation: Relation, aggregation: Aggregation) -> Relation:
        if relation.window == NOW and aggregation.width:
            step = self.plan.add(
                "summarise", aggregation.summarise, [relation.step], cost=costs.SUMMARISE
            )
            return replace(relation, step=step)
        names = tuple(each.name for each in relation.fields[: aggregation.width])
        keys = Keys(names, (aggregation.key,))
        slides = relation.window and relation.window.slide > 1
        cost = costs.AGGREGATE_OF_SLIDES if slides else costs.AGGREGATE
        inputs = [self.changes(relation)]
        step = self.plan.add(
            "aggregate", aggregation.step, inputs, {}, keys=keys, cost=cost, is_summary=True
        )
        return Relation(step, relation.fields)

    def distinct(self, relation: Relation) -> Relation:
        if relation.window == NOW:
            return self.aggregate(relation, Aggregation(len(relation.fields), ()))
        keys = _whole_rows(relation, ports=1)
        source = self.changes(relation)
        step = self.plan.add(
            "distinct",
            sets.distinct,
            [source],
            {},
            keys=keys,
            cost=costs.SET,
            is_summary=source.is_summary,
        )
        return Relation(step, relation.fields, only_grows=relation.only_grows)

    def combine(self, kind: str, left: Relation, right: Relation) -> Relation:
        """`kind` is ``union``, ``union_all``, ``except`` or ``intersect``."""
        if kind == "union":
            return self.distinct(self.combine("union_all", left, right))
        if kind == "union_all":
            window = left.window if left.window == right.window else None
            inputs = [each.step if window else self.changes(each) for each in (left, right)]
            step = self.plan.add("union", merged, inputs, cost=costs.UNION_ALL)
            return Relation(step, left.fields, window, left.only_grows and right.only_grows)
        work = partial(sets.compare, sets.only_left if kind == "except" else sets.in_both)
        inputs = [self.changes(left), self.changes(right)]
        keys = _whole_rows(left, ports=2)
        step = self.plan.add(kind, work, inputs, ({}, {}), keys=keys, cost=costs.SET)
        only_grows = kind == "intersect" and left.only_grows and right.only_grows
        return Relation(step, left.fields, only_grows=only_grows)

    def stream(self, kind: str, relation: Relation) -> Stream:
        """`kind` is ``istream``, ``dstream`` or ``rstream``."""
        if (kind == "istream" and relation.only_grows) or (kind, relation.window) == (
            "rstream",
            NOW,
        ):
            step = relation.step
        elif kind == "rstream":
            step = self.plan.add(
                kind, streams.rstream, [self.changes(relation)], {}, cost=costs.RSTREAM
            )
        else:
            work = streams.istream if kind == "istream" else streams.dstream
            step = self.plan.add(kind, work, [self.changes(relation)], cost=costs.CHANGES_ONLY)
        return Stream(step, relation.fields)


def _whole_rows(relation: Relation, ports: int) -> Keys:
    return Keys(tuple(each.name for each in relation.fields), (_itself,) * ports)


def _itself(row: Row) -> Row:
    return row
