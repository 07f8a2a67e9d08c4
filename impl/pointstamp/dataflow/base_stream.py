"""What streams of records and streams of columns have in common: their place in the graph."""

import copy
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Self

from pointstamp.batches import Layout, names_of
from pointstamp.dataflow.builder import Builder, Endpoint, Stateful, Stateless, Tap
from pointstamp.dataflow.pacts import Broadcast, chain
from pointstamp.dataflow.planner import vertex_class
from pointstamp.dataflow.signposts import signpost
from pointstamp.errors import FlowError
from pointstamp.operators import steps
from pointstamp.worker.rounds import DEFAULT_MAX_ROUNDS
from pointstamp_spec.graph import Node, Port, Role, Scope, describe
from pointstamp_spec.plan import Pact
from pointstamp_spec.vertex import Vertex

if TYPE_CHECKING:
    from pointstamp.dataflow.loop import Loop


@signpost(
    "events key_by window compute",
    "event time begins at an input. Declare it with flow.events(name, time=...), and give that "
    "parse= if the time must first be read from each record",
)
class BaseStream:
    """A stream never changes. Each operator adds to the flow and returns a new stream."""

    def __init__(
        self, builder: Builder, scope: Scope, taps: Sequence[Tap], layout: Layout = None
    ) -> None:
        self._builder = builder
        self._scope = scope
        self._taps = tuple(taps)
        self._layout = layout

    def concat(self, *others: Self, name: str | None = None) -> Self:
        """The records of this stream and of the others."""
        self._check_alongside(others, self._builder.name(name, "concat"))
        known = [names for s in (self, *others) if (names := names_of(s._layout))]
        for names in known:
            if names != known[0] and set(names) == set(known[0]):
                raise FlowError(f"concat was given columns in two orders: {known[0]} and {names}")
        taps = [tap for stream in (self, *others) for tap in stream._taps]
        layouts = [other._layout for other in others]
        is_same = all(type(each) is type(self._layout) and each == self._layout for each in layouts)
        return self._like(taps, self._layout if is_same else None)

    def broadcast(self, *, name: str | None = None) -> Self:
        """Give every record to every worker's copy of the next operator."""
        self._builder.name(name, "broadcast")
        return self._routed(Broadcast())

    def output(
        self, name: str, columns: Sequence[str] | None = None, *, order_dependent: bool = False
    ) -> None:
        """Make this stream an output of the flow, to be bound when it runs.

        `columns` names a tuple's fields. Declare an output `order_dependent` if its records may
        rightly differ between schedules; the checker then does not compare them.
        """
        if isinstance(columns, str):
            raise FlowError(f"columns must be a list of names, not {columns!r}")
        columns = columns or names_of(self._layout)
        self._end(Endpoint(name, tuple(columns) if columns else None, order_dependent))

    def probe(self, name: str) -> None:
        """Let a running job ask, by ``job.probe(name)``, which epochs have passed this point."""
        silent = self._step(self._builder.name(None, "probe"), Stateless(steps.nothing))
        silent._end(Endpoint(name, is_probe=True))

    def loop(
        self, name: str | None = None, *, max_rounds: int | None = DEFAULT_MAX_ROUNDS
    ) -> "Loop":
        """A new loop at this stream's depth, for shapes that `iterate` cannot make.

        The job fails if an epoch goes round more than `max_rounds` times. None is no limit.
        """
        from pointstamp.dataflow.loop import Loop  # Loops are made of streams.

        return Loop(self._builder, (*self._scope, self._builder.name(name, "loop")), max_rounds)

    def _like(self, taps: Sequence[Tap], layout: Layout = None, scope: Scope | None = None) -> Self:
        stream = copy.copy(self)
        stream._taps, stream._layout = tuple(taps), layout
        stream._scope = self._scope if scope is None else scope
        return stream

    def _routed(self, pact: Pact) -> Self:
        taps = [Tap(tap.source, chain(tap.pact, pact)) for tap in self._taps]
        return self._like(taps, self._layout)

    def _step(self, name: str, behaviour: Stateless, layout: Layout = None) -> Self:
        self._builder.add(Node(name, Role.VERTEX, self._scope), behaviour, [self._taps])
        return self._like([Tap(Port(name))], layout)

    def _vertex(
        self,
        name: str,
        factory: Callable[[], Vertex],
        others: Sequence["BaseStream"] = (),
        outputs: int = 1,
    ) -> tuple[Self, ...]:
        self._check_alongside(others, name)
        streams: list[BaseStream] = [self, *others]
        node = Node(name, Role.VERTEX, self._scope, len(streams), outputs)
        behaviour = Stateful(factory, tuple(stream._layout for stream in streams))
        self._builder.add(node, behaviour, [stream._taps for stream in streams])
        return tuple(self._like([Tap(Port(name, port))]) for port in range(outputs))

    def _apply(
        self,
        factory: Callable[[], Vertex],
        others: Sequence["BaseStream"],
        outputs: int,
        name: str | None,
    ) -> Any:
        if not callable(factory):
            raise FlowError(
                f"apply takes a Vertex class, or a function that makes a vertex, not {factory!r}. "
                "Each worker makes its own; to give it arguments, write partial(Class, ...)"
            )
        if not isinstance(outputs, int) or outputs < 0:
            raise FlowError(f"outputs must be a number of ports, not {outputs!r}")
        if built := vertex_class(factory):
            _check_spelling(built)
        name = self._builder.name(name, built.__name__ if built else "apply")
        streams = self._vertex(name, factory, others, outputs)
        return streams[0] if outputs == 1 else streams

    def _iterate(
        self,
        body: Callable[..., Any],
        others: Sequence["BaseStream"],
        name: str | None,
        max_rounds: int | None,
    ) -> Any:
        loop = self.loop(name, max_rounds=max_rounds)
        first = loop.enter(self)
        feedback = loop.feedback(first)
        result = body(first.concat(feedback.stream), *map(loop.enter, others))
        if not isinstance(result, tuple) or len(result) != 2:
            raise FlowError(
                f"the body of {loop.name!r} must return two streams: (again, done). Both "
                "partition(2, ...) and apply(..., outputs=2) give such a pair"
            )
        again, done = result
        feedback.connect(again)
        return loop.leave(done)

    def _end(self, endpoint: Endpoint) -> None:
        name = f"output({endpoint.binding})"
        if self._scope:
            raise FlowError(f"{name} is {describe(self._scope)}; the stream must leave it first")
        node = Node(self._builder.name(name, ""), Role.OUTPUT, outputs=0)
        self._builder.add(node, endpoint, [self._taps])

    def _check_alongside(self, others: Sequence["BaseStream"], user: str) -> None:
        for other in others:
            check_stream(other, self._builder, self._scope, user)


def check_stream(stream: object, builder: Builder, scope: Scope, user: str) -> None:
    """Refuse anything but a stream of this flow that is directly inside `scope`."""
    if not isinstance(stream, BaseStream):
        raise FlowError(f"{user!r} needs a stream, not {stream!r}")
    if stream._builder is not builder:
        raise FlowError(f"{user!r} was given a stream of another flow")
    if stream._scope != scope:
        raise FlowError(
            f"{user!r} needs a stream {describe(scope)}, and was given one "
            f"{describe(stream._scope)}. A stream crosses a loop's boundary only by entering or "
            "leaving it: pass it to iterate after the body, or return it as done"
        )


def _check_spelling(built: type[Vertex]) -> None:
    """A misspelt `on_notify` would never be called, and the vertex would send nothing."""
    if built.on_notify is not Vertex.on_notify:
        return
    for name in dir(built):
        if name != "on_notify" and name.replace("_", "").lower().startswith("onnotif"):
            raise FlowError(f"{built.__name__}.{name} would never be called: name it on_notify")
