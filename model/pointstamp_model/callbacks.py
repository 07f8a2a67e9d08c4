"""What the rules leave opaque: running a stage's code, and routing what it sends."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from pointstamp_model.context import ModelContext, Sending
from pointstamp_model.frozen import CopyError, Frozen, SetOrderError
from pointstamp_spec.graph import Port, Role
from pointstamp_spec.plan import Stage
from pointstamp_spec.pointstamps import Channel, Claim, Location, Message, Pointstamp
from pointstamp_spec.program import Feeding, Program
from pointstamp_spec.summary import Summary
from pointstamp_spec.time import Time
from pointstamp_spec.vertex import Batch, Vertex, attach

_REMEMBERED_OUTCOMES = 4096


class Callback(NamedTuple):
    """The code that a step ran. An output stage's `receive` stages its batch."""

    kind: Literal["start", "feed", "receive", "notify"]
    stage: str
    time: Time
    port: int = 0
    payload: Frozen | None = None
    """The batch that was received, or the feeding that was fed."""


class Outcome(NamedTuple):
    sendings: tuple[Sending, ...]
    """The batches as the callback sent them, frozen, before they were routed into `sent`."""
    sent: tuple[Message, ...]
    requested: frozenset[Claim]
    vertex: Frozen | None


class Runner:
    """A callback's outcome follows from its vertex and its arguments, so each is run only once."""

    def __init__(self, program: Program) -> None:
        self._plan = program.plan
        self._workers = program.workers
        self.doubt: CopyError | None = None
        """Why a copy of some vertex may not behave as the vertex does."""
        self.run = lru_cache(_REMEMBERED_OUTCOMES)(self._run)

    def build(self, stage: Stage, worker: int) -> Frozen:
        vertex = stage.factory()
        attach(vertex, ModelContext(stage.name, worker, self._workers))
        return self._freeze(stage, vertex)

    def _run(self, worker: int, callback: Callback, vertex: Frozen | None) -> Outcome:
        stage = self._plan.stages[callback.stage]
        payload = callback.payload.thaw() if callback.payload else None
        sendings: list[Sending] = []
        requested: frozenset[Claim] = frozenset()
        if stage.role is Role.INPUT:
            assert payload is not None
            sendings, requested = _feed(callback, payload)
        elif vertex is not None:
            thawed = vertex.thaw()
            _call(stage, thawed, callback, payload)
            sendings, requested = thawed.context.take_outcome()
            vertex = self._freeze(stage, thawed)
        frozen = tuple(each._replace(batch=Frozen(each.batch)) for each in sendings)
        sent = tuple(m for sending in sendings for m in self._route(stage, worker, sending))
        return Outcome(frozen, sent, requested, vertex)

    def _freeze(self, stage: Stage, vertex: Vertex) -> Frozen:
        frozen = Frozen(vertex)
        if frozen.tie:
            self.doubt = CopyError(
                f"the state of {stage.name!r} cannot be deep-copied, since the function "
                f"{frozen.tie} in a copy still refers to the original"
            )
        elif frozen.has_fragile_set and self.doubt is None:
            self.doubt = SetOrderError(f"a copy of {stage.name!r} may have reordered a set")
        return frozen

    def _route(self, stage: Stage, sender: int, sending: Sending) -> Iterator[Message]:
        for edge in self._plan.edges_from(Port(stage.name, sending.port)):
            arrival = Summary(stage.depth).through(edge.crossings).apply(sending.time)
            pointstamp = Pointstamp(Location(edge.target.node, "in", edge.target.number), arrival)
            for receiver, part in edge.pact.route(sending.batch, sender, self._workers):
                yield Message(Channel(edge.name, sender, receiver), pointstamp, Frozen(part))


def _feed(callback: Callback, feeding: Feeding) -> tuple[list[Sending], frozenset[Claim]]:
    sendings = [Sending(0, callback.time, feeding.batch)] if len(feeding.batch) else []
    if feeding.next_epoch is None:
        return sendings, frozenset()
    return sendings, frozenset([Claim(callback.stage, None, Time(feeding.next_epoch))])


def _call(stage: Stage, vertex: Vertex, callback: Callback, batch: Batch) -> None:
    if callback.kind == "start":
        vertex.on_start(callback.time)
    elif callback.kind == "notify":
        vertex.on_notify(callback.time)
    else:
        batch = stage.convert(callback.port, batch, vertex.wants_arrow)
        vertex.on_batch(callback.port, batch, callback.time)
