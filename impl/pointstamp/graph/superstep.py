"""What a program sees and does in one superstep."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

import pointstamp as ps
from pointstamp.graph.arrays import Array, Places, as_array, batch_of, joined, to_arrow, to_numpy
from pointstamp.graph.combining import combine, fold, fold_parts, occupied, positions_among
from pointstamp.graph.index import ABSENT, Index
from pointstamp.graph.program import Program
from pointstamp.graph.shard import Shard

# Fewer messages than this cost less to send than to combine.
_FEW = 64


class Edges:
    """The edges that leave some of a superstep's vertices. Those of one are in no set order."""

    def __init__(self, shard: Shard, places: Places, senders: Places) -> None:
        self.sources: Places = senders.repeat(shard.degrees[places])
        """For each edge, the position of its source in the superstep's arrays."""
        self._shard = shard
        self._positions = shard.edges_from(places)

    @property
    def targets(self) -> Array:
        """For each edge, the id that it leads to."""
        return self.value("dst")

    def value(self, name: str) -> Array:
        """For each edge, one of the graph's `edge_values`."""
        values = self._shard.edge_column(name)[self._positions]
        values.flags.writeable = False
        return values


class Superstep:
    """Some vertices that are awake or have messages. Arrays have a row for each of them."""

    def __init__(
        self,
        program: Program,
        shard: Shard,
        number: int,
        inbox: Sequence[pa.RecordBatch],
        aggregates: Mapping[str, Any],
    ) -> None:
        self._program, self._shard, self._aggregates = program, shard, aggregates
        channels: dict[str | None, list[pa.RecordBatch]] = {}
        for batch in inbox:
            # A batch with no second column only wakes its vertices.
            channel = batch.field(1).name if batch.num_columns > 1 else None
            channels.setdefault(channel, []).append(batch)
        # No vertex is woken twice, so counting is enough.
        are_all_awake = sum(map(len, channels.get(None, []))) == len(shard.vertices)
        if are_all_awake:
            del channels[None]
        self._inbox = {name: (self._find(each), each) for name, each in channels.items()}
        if are_all_awake:
            self._places = np.arange(len(shard.vertices))
        else:
            addressed = np.concatenate([places for places, _ in self._inbox.values()])
            self._places = occupied(addressed, len(shard.vertices))
        self._outbox: list[pa.RecordBatch] = []
        self._contributions: dict[str, Any] = {}
        self._is_awake = np.ones(len(self._places), np.bool_)

        self.number = number
        """The superstep's number, from 0. In superstep 0 every vertex is awake."""
        self.ids: Array = shard.vertices.ids[self._places]
        """The vertices' ids: ``int64``, or objects if they are text or wider integers."""
        self.ids.flags.writeable = False
        self.values = {name: values[self._places] for name, values in shard.values.items()}
        """The vertices' values by name. Change the arrays in place, or replace them."""

    @cached_property
    def degrees(self) -> Array:
        """How many edges leave each vertex."""
        return self._shard.degrees[self._places]

    def edges(self, where: Array | None = None) -> Edges:
        """The edges that leave the vertices, or those of them for which `where` is true."""
        senders = self._chosen(where)
        return Edges(self._shard, self._places[senders], senders)

    def received(self, channel: str, like: Array | None = None) -> tuple[Places, Array]:
        """For each message of the last superstep, the position of its vertex, and its value.

        If there is none, the values have the type of `like`. Some may have been combined.
        """
        if channel not in self._inbox:
            return self._places[:0], np.empty(0) if like is None else like[:0]
        places, batches = self._inbox[channel]
        values = np.concatenate([to_numpy(batch.column(1)) for batch in batches])
        return positions_among(self._places, places, len(self._shard.vertices)), values

    def combined(self, channel: str, default: ArrayLike) -> Array:
        """For each vertex, the combination of its messages, or `default` if it has none.

        `default` is one value or a row for each vertex. If messages are vectors, it is the latter.
        """
        combiner = _declared(self._program.combiners, channel, "combiners")
        positions, values = self.received(channel)
        default = self._for_each(default)
        if not len(positions):
            return default.copy()
        # A call without messages could not tell their shape, so it must always be given.
        if default.shape[1:] != values.shape[1:]:
            shape = len(self.ids), *values.shape[1:]
            raise ps.JobError(f"the default for {channel!r} must have the shape {shape}")
        folded = combine(combiner, positions, values, len(self.ids))
        has_none = np.ones(len(self.ids), np.bool_)
        has_none[positions] = False
        return np.where(has_none[:, None] if folded.ndim == 2 else has_none, default, folded)

    def send(self, channel: str, targets: ArrayLike, values: ArrayLike) -> None:
        """Send each value to the vertex with that id, which gets it in the next superstep."""
        ids = np.array(targets)
        if ids.ndim != 1:
            raise ps.JobError(f"the targets must be an array of ids, not {targets!r}")
        if not len(ids):
            return
        nodes, messages = self._as_ids(ids), _rows(values, len(ids), "target")
        combiner = self._program.combiners.get(channel)
        if combiner is None or len(ids) < _FEW:
            self._post(channel, nodes, messages.copy())
        else:
            index = Index(nodes)
            folded = combine(combiner, index.find(nodes), messages, len(index))
            self._post(channel, index.column, folded)

    def send_along_edges(self, channel: str, values: ArrayLike, where: Array | None = None) -> None:
        """Send each vertex's value along all its edges. `where` picks the vertices that do."""
        senders = self._chosen(where)
        places = self._places[senders]
        messages = self._for_each(values)[senders].repeat(self._shard.degrees[places], axis=0)
        positions = self._shard.edges_from(places)
        combiner = self._program.combiners.get(channel)
        if combiner is None or len(messages) < _FEW:
            self.send(channel, self._shard.edge_column("dst")[positions], messages)
            return
        index, ends = self._shard.targets
        nodes, ends = index.column, ends[positions]
        if not isinstance(positions, slice):
            reached = occupied(ends, len(index))
            nodes, ends = nodes.take(reached), positions_among(reached, ends, len(index))
        self._post(channel, nodes, combine(combiner, ends, messages, len(nodes)))

    def aggregate(self, name: str, values: ArrayLike) -> None:
        """Contribute some values to an aggregate, which the next superstep can read."""
        aggregator = _declared(self._program.aggregators, name, "aggregators")
        if len(given := np.atleast_1d(as_array(values))):
            part = fold(aggregator, given)
            if name in self._contributions:
                part = fold_parts(aggregator, [self._contributions[name], part])
            self._contributions[name] = part

    def aggregated(self, name: str, default: Any = None) -> Any:
        """What all vertices contributed in the last superstep, folded, or else `default`."""
        _declared(self._program.aggregators, name, "aggregators")
        return self._aggregates.get(name, default)

    def vote_to_halt(self, where: Array | None = None) -> None:
        """The vertices, or those for which `where` is true, sleep until they get a message."""
        self._is_awake[self._chosen(where)] = False

    def _chosen(self, where: Array | None) -> Places:
        if where is None:
            return np.arange(len(self.ids))
        if np.shape(where) != self.ids.shape or np.asarray(where).dtype != np.bool_:
            raise ps.JobError("`where` must be an array with a boolean for each of `step.ids`")
        return np.flatnonzero(where)

    def _for_each(self, values: ArrayLike) -> Array:
        return _rows(values, len(self.ids), "vertex")

    def _post(self, channel: str, nodes: pa.Array, values: Array) -> None:
        if channel == "node":
            raise ps.JobError("a channel cannot be called 'node'")
        self._outbox.append(batch_of({"node": nodes, channel: values}))

    def _as_ids(self, ids: Array) -> pa.Array:
        nodes, kind = to_arrow(ids), self._shard.vertices.column.type
        if nodes.null_count or not (nodes.type == kind or pa.types.is_integer(nodes.type)):
            raise ps.JobError(f"messages were sent to {ids[:3]}, but the ids are of type {kind}")
        return nodes if nodes.type == kind else nodes.cast(kind)

    def _find(self, batches: Sequence[pa.RecordBatch]) -> Places:
        nodes = joined(batches, "node")
        places = self._shard.vertices.find(nodes)
        if places.min() == ABSENT:
            raise no_such_vertex(nodes[int(places.argmin())])
        return places


def no_such_vertex(node: pa.Scalar) -> ps.JobError:
    return ps.JobError(f"a message was sent to {node.as_py()!r}, which is not in the graph")


def _rows(values: ArrayLike, count: int, each: str) -> Array:
    array = as_array(values)
    if array.ndim == 0:
        return np.full(count, array, array.dtype)
    if len(array) != count:
        raise ps.JobError(f"expected {count} values, one for each {each}, and got {len(array)}")
    return array


def _declared(functions: Mapping[str, np.ufunc], name: str, attribute: str) -> np.ufunc:
    if name not in functions:
        raise ps.JobError(f"{name!r} is not among the program's {attribute}")
    return functions[name]
