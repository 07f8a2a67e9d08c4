"""Runs a program in a loop. Round 0 loads the graph, and round n + 1 is superstep n.

Everything about a graph's vertex is in keyed state: its edges, which are written once; its values,
as a log of rows; and its messages, among which is a blank one if it stays awake. When keys move, a
worker may get some vertices that have had a round and some that have not. Only the latter have
anything in that round's inbox, so each vertex still computes once.
"""

from collections.abc import Mapping
from functools import partial
from typing import Any, Self

import numpy as np
import pyarrow as pa

import pointstamp as ps
from pointstamp.graph.arrays import Array, batch_of, joined
from pointstamp.graph.combining import fold_parts, is_combiner
from pointstamp.graph.index import Index
from pointstamp.graph.program import Program
from pointstamp.graph.shard import Shard
from pointstamp.graph.superstep import Superstep, no_such_vertex

MESSAGES, CONTRIBUTIONS = 0, 1
EDGES = RESULTS = 2

# A batch in the log of values costs about as much as this many rows.
_ROWS_PER_BATCH = 256
# To retire old files, a checkpoint writes some unchanged batches again. So none should be large.
_EDGES_PER_BATCH = 8192

Contributions = dict[Any, dict[str, Any]]
"""By the first vertex of the call that made them, since one may be heard twice when keys move."""


def run_program(
    program: Program,
    edges: ps.ColumnStream,
    vertices: ps.ColumnStream,
    max_rounds: int | None,
    name: str | None,
) -> ps.ColumnStream:
    if not isinstance(program, Program):
        raise ps.FlowError(f"expected an instance of a Program, not {program!r}")
    for label, function in [*program.combiners.items(), *program.aggregators.items()]:
        if not is_combiner(function):
            raise ps.FlowError(
                f"{label!r} is folded by {function!r}; use NumPy's add, multiply, minimum or "
                "maximum, or a logical or bitwise function"
            )
    loop = edges.loop(name, max_rounds=max_rounds)
    messages, contributions = loop.feedback(edges), loop.feedback(edges)
    sent, contributed, results = (
        messages.stream.concat(loop.enter(vertices))
        .exchange("node")
        .apply(
            partial(Pregel, program),
            contributions.stream.broadcast(),
            loop.enter(edges).exchange("src"),
            outputs=3,
            name=f"{loop.name}/{type(program).__name__}",
        )
    )
    messages.connect(sent)
    contributions.connect(contributed)
    left: ps.ColumnStream = loop.leave(results)
    return left


class Pregel(ps.Vertex):
    wants_arrow = None

    def __init__(self, program: Program) -> None:
        self.program = program
        self.contributions: dict[ps.Time, Contributions] = {}
        self.shards: dict[ps.Time, Shard] = {}
        """By the end of their loop. They are not saved."""

    def checkpoint(self) -> Any:
        return {"contributions": self.contributions}

    def inherit(self, earlier: Self, is_heir: bool) -> None:
        for time, contributions in earlier.contributions.items():
            self.contributions.setdefault(time, {}).update(contributions)

    def on_batch(self, port: int, batch: Any, time: ps.Time) -> None:
        if port == CONTRIBUTIONS:
            self.contributions.setdefault(time, {}).update(batch)
        elif port == EDGES:
            for start in range(0, len(batch), _EDGES_PER_BATCH):
                self._edges(time).append(batch.slice(start, _EDGES_PER_BATCH))
        else:
            time = time if time.counters[-1] else time.next_round()  # Vertices enter at round 0.
            self._inbox(time).append(batch)
        self.notify_at(time)

    def on_notify(self, time: ps.Time) -> None:
        if time == time.end_of_loop():
            self._finish(time)
        elif time.counters[-1] == 0:
            self._announce_vertices(time)
        else:
            aggregates = self._aggregates(self.contributions.pop(time, {}))
            if inbox := list(self._inbox(time)):
                if time.counters[-1] == 1:
                    inbox = [self._create_vertices(inbox, time)]
                self._compute(inbox, aggregates, time)
        self.context.discard_state(time)

    def _announce_vertices(self, time: ps.Time) -> None:
        if edges := list(self._edges(time)):
            self._wake(Index(joined(edges, "src")).column, time)
            self.send_batch(MESSAGES, batch_of({"node": Index(joined(edges, "dst")).column}), time)

    def _create_vertices(self, inbox: list[pa.RecordBatch], time: ps.Time) -> pa.RecordBatch:
        vertices = Index(joined(inbox, "node"))
        values = self.program.initial(vertices.ids)
        self._values(time).append(_with_ids(vertices.column, values, "initial"))
        self.notify_at(time.end_of_loop())
        return batch_of({"node": vertices.column})

    def _compute(
        self, inbox: list[pa.RecordBatch], aggregates: Mapping[str, Any], time: ps.Time
    ) -> None:
        shard = self._shard(time)
        if shard is None:
            raise no_such_vertex(inbox[0].column(0)[0])
        step = Superstep(self.program, shard, time.counters[-1] - 1, inbox, aggregates)
        self.program.compute(step)
        nodes = shard.vertices.column
        if len(step.ids) < len(nodes):
            nodes = nodes.take(step._places)
        self._store(shard, step, nodes, time)
        for batch in step._outbox:
            self.send_batch(MESSAGES, batch, time)
        if step._contributions:
            self.send_by(CONTRIBUTIONS, (nodes[0].as_py(), step._contributions), time)
        if step._is_awake.any():
            self._wake(nodes if step._is_awake.all() else nodes.filter(step._is_awake), time)

    def _store(self, shard: Shard, step: Superstep, nodes: pa.Array, time: ps.Time) -> None:
        if step.values.keys() != shard.values.keys():
            raise ps.JobError(f"the values must stay those of `initial`: {list(shard.values)}")
        for name, values in shard.values.items():
            values[step._places] = _checked(name, step.values[name], values, len(nodes))
        log = self._values(time)
        shard.rows_stored += len(nodes) + _ROWS_PER_BATCH
        places = step._places
        if shard.rows_stored > 2 * len(shard.vertices):
            log.clear()
            nodes, places = shard.vertices.column, np.arange(len(shard.vertices))
            shard.rows_stored = len(nodes)
        log.append(batch_of({"node": nodes} | {n: v[places] for n, v in shard.values.items()}))

    def _finish(self, time: ps.Time) -> None:
        if shard := self._shard(time):
            result = self.program.result(shard.vertices.ids, shard.values)
            self.send_batch(RESULTS, _with_ids(shard.vertices.column, result, "result"), time)
            del self.shards[time]

    def _wake(self, nodes: pa.Array, time: ps.Time) -> None:
        self._inbox(time.next_round()).append(batch_of({"node": nodes}))
        self.notify_at(time.next_round())

    def _aggregates(self, contributions: Contributions) -> dict[str, Any]:
        """Every worker folds them in the same order, so that floats round alike."""
        ordered = [contributions[first] for first in sorted(contributions)]
        return {
            name: fold_parts(aggregator, parts)
            for name, aggregator in self.program.aggregators.items()
            if (parts := [each[name] for each in ordered if name in each])
        }

    def _shard(self, time: ps.Time) -> Shard | None:
        end = time.end_of_loop()
        if end not in self.shards and self._values(time):
            self.shards[end] = Shard(list(self._values(time)), list(self._edges(time)))
        return self.shards.get(end)

    def _inbox(self, time: ps.Time) -> Any:
        return self.context.column_state("inbox", ["node"], time)

    def _values(self, time: ps.Time) -> Any:
        return self.context.column_state("values", ["node"], time.end_of_loop())

    def _edges(self, time: ps.Time) -> Any:
        return self.context.column_state("edges", ["src"], time.end_of_loop())


def _with_ids(nodes: pa.Array, columns: Mapping[str, Any], method: str) -> pa.RecordBatch:
    if not isinstance(columns, Mapping) or "node" in columns:
        raise ps.JobError(f"{method} must return arrays by name, and none called 'node'")
    for name, values in columns.items():
        if not isinstance(values, np.ndarray | pa.Array) or len(values) != len(nodes):
            raise ps.JobError(f"{method} must give {name!r} an array with a row for each vertex")
    return batch_of({"node": nodes, **columns})


def _checked(name: str, given: Any, kept: Array, count: int) -> Array:
    values = np.asarray(given)
    if values.ndim and values.shape != (count, *kept.shape[1:]):
        raise ps.JobError(f"the value {name!r} needs a row for each of `step.ids`")
    if not np.can_cast(values.dtype, kept.dtype, "same_kind"):
        raise ps.JobError(f"the value {name!r} began as {kept.dtype}, and cannot be {values.dtype}")
    if kept.dtype.kind in "iu" and values.dtype != kept.dtype:
        too_wide = values[values.astype(kept.dtype) != values]
        if len(too_wide):
            raise ps.JobError(f"the value {name!r} is {kept.dtype}, and cannot hold {too_wide[0]}")
    return values
