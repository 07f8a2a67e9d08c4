"""Dataflows."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from importlib.metadata import entry_points
from typing import TYPE_CHECKING, Any, Literal, TypeVar, overload

from pointstamp.batches import Columns, schema_of
from pointstamp.dataflow.blueprint import Blueprint
from pointstamp.dataflow.builder import Endpoint, Tap
from pointstamp.dataflow.claims import Condition, Expectation, invariant_of
from pointstamp.dataflow.stream import Stream
from pointstamp.errors import FlowError
from pointstamp.io.intake.declaration import Intake
from pointstamp.io.marks import PartitionName
from pointstamp_spec.graph import Node, Port, Role
from pointstamp_spec.plan import Plan
from pointstamp_spec.vertex import Vertex

if TYPE_CHECKING:
    from pointstamp.eventtime.events import Events
    from pointstamp.eventtime.timeline import Duration

Record = TypeVar("Record")
Declared = TypeVar("Declared", bound=Condition)


class Dataflow:
    """A graph of operators, with named inputs and outputs that are bound when it runs."""

    def __init__(self) -> None:
        self._blueprint = Blueprint()

    @overload
    def input(
        self,
        name: str,
        columns: None = None,
        *,
        sample: Iterable[Iterable[Record]],
        ordered: bool = False,
        default: Iterable[Iterable[Any]] | None = None,
    ) -> Stream[Record]: ...

    @overload
    def input(
        self,
        name: str,
        columns: Columns | None = None,
        *,
        sample: Iterable[Iterable[Any]] | None = None,
        ordered: bool = False,
        default: Iterable[Iterable[Any]] | None = None,
    ) -> Stream[Any]: ...

    def input(
        self,
        name: str,
        columns: Columns | None = None,
        *,
        sample: Iterable[Iterable[Any]] | None = None,
        ordered: bool = False,
        default: Iterable[Iterable[Any]] | None = None,
    ) -> Stream[Any]:
        """Declare an input. With `columns`, such as ``{"id": int}``, its records are tuples.

        `sample` lists the epochs that the checker feeds it. An `ordered` input has one reader, and
        all its records enter on the first worker, in the order of the source. `default` lists the
        epochs that it gets in a run which binds it to nothing.
        """
        schema = None if columns is None else schema_of(columns)
        node = Node(self._blueprint.builder.name(f"input({name})", ""), Role.INPUT, inputs=0)
        self._blueprint.builder.add(node, Endpoint(name, ordered=ordered))
        self._blueprint.schemas[name] = schema
        if ordered:
            self._blueprint.ordered_inputs.add(name)
        if default is not None:
            self._blueprint.defaults[name] = self._blueprint.epochs(name, default)
        if sample is not None:
            self._blueprint.samples[name] = self._blueprint.epochs(name, sample)
        return Stream(self._blueprint.builder, (), [Tap(Port(node.name))], schema)

    def events(
        self,
        name: str,
        columns: Columns | None = None,
        *,
        time: str | Callable[[Any], Any],
        parse: Callable[[Any], Any] | None = None,
        delay: "Duration | None" = "auto",
        allowance: "Duration" = 0,
        partition: str | Callable[[Any], PartitionName] | None = None,
        partitions: Iterable[PartitionName] = (),
        idle_after: "float | Duration | None" = None,
        late: str | Literal[False] | None = None,
        late_as_read: bool = False,
        optional: Columns | None = None,
        also_as_read: Iterable[str] = (),
        sample: Iterable[Iterable[Any]] | None = None,
    ) -> "Events":
        """Declare an input with event time. See :doc:`event-time`.

        :param columns: as for `input`. A column may also be ``object``, to stay as it is read, or
            ``numbers.Real``, to hold integers or else floats, or a source's decimals.
        :param time: the column, or a function of the record, that gives its event time.
        :param parse: turns each record, such as a line of a log, into the value that `time` and
            the flow see. One for which it returns None goes to the output ``NAME.unparsed``.
        :param delay: how far a partition's watermark is behind the greatest time that it has had.
            With None, only `Watermark` marks move it. ``"auto"`` is None if the input is bound to
            a stream, which brings its producers' watermarks, and otherwise 0.
        :param allowance: a record that is late by no more than this corrects earlier results.
        :param partition: a column or a function that gives a record's partition, in place of the
            source.
        :param partitions: those that the watermark waits for from the start.
        :param idle_after: the watermark does not wait for a partition that has been quiet for this
            many seconds.
        :param late: the output that gets late records. By default it is ``NAME.late``. With False
            there is none, and they are only in `Events.late`.
        :param late_as_read: whether late records are whole rows, unconverted, and not `columns`.
        :param optional: further columns, after `columns`. Each is None in a record that has nothing
            of its name, as no tuple has.
        :param also_as_read: columns that are wanted both converted and not. For each, the events
            have a further column, ``NAME as read``.
        """
        from pointstamp.eventtime import column_events, declaring  # They are built on dataflows.

        intake = Intake(
            columns=column_events.column_types(columns),
            optional=declaring.optional_columns(optional, columns),
            late_as_read=late_as_read,
            also_as_read=declaring.unconverted_columns(also_as_read, columns),
            partition=partition,
            partitions=declaring.partition_names(partitions),
            idle_after=declaring.seconds_of(idle_after),
            time=time if isinstance(time, str) and parse is None else None,
        )
        timing = declaring.timing_of(name, intake, time, delay, allowance, parse)
        return declaring.declare(self, intake, timing, late, sample)

    @overload
    def invariant(
        self,
        condition: Declared,
        *,
        vertex: str | type[Vertex] | None = None,
        name: str | None = None,
    ) -> Declared: ...

    @overload
    def invariant(
        self, *, vertex: str | type[Vertex] | None = None, name: str | None = None
    ) -> Callable[[Declared], Declared]: ...

    def invariant(
        self,
        condition: Condition | None = None,
        *,
        vertex: str | type[Vertex] | None = None,
        name: str | None = None,
    ) -> Any:
        """Declare something for the checker to judge. A run ignores it. May be a decorator.

        With `vertex`, an operator's name or a class, `condition` gets that vertex after each of
        its callbacks. Without, it gets the outputs so far, like ``{"least": {0: [4]}}``. It fails
        by raising, or by returning something false other than None.
        """
        if condition is None:
            return partial(self.invariant, vertex=vertex, name=name)
        self._blueprint.invariants.append(invariant_of(condition, vertex, name))
        return condition

    def expect(self, output: str, expected: Expectation) -> None:
        """Declare what the checker must find in an output. A run ignores it.

        `expected` gives each epoch's records for the samples, like ``{0: [4], 1: [8]}``. Or it is
        a function that works them out from any inputs, like ``{"numbers": [[5, 4], [8]]}``.
        With ``{None: [4, 8]}`` the records may be in any epochs, which suits event time.
        """
        if output in self._blueprint.expectations:
            raise FlowError(f"output {output!r} already has something expected of it")
        self._blueprint.expectations[output] = expected

    def plan(self, optimise: bool = True) -> Plan:
        """What the workers, and the model, execute. A malformed flow is refused here.

        :meta private:
        """
        return self._blueprint.plan(optimise)

    @property
    def samples(self) -> Mapping[str, list[list[Any]]]:
        """The sample epochs of the inputs that have some."""
        return dict(self._blueprint.samples)

    def _repr_mimebundle_(self, include: object = None, exclude: object = None) -> dict[str, str]:
        """A notebook draws the flow, once it is well formed. The checker has the pictures."""
        try:
            plan = self.plan()
        except FlowError:
            return {}
        for entry in entry_points(group="pointstamp.display", name="notebook"):
            display: dict[str, str] = entry.load()(plan)
            return display
        return {}


def blueprint_of(flow: Dataflow) -> Blueprint:
    return flow._blueprint


def flow_of(blueprint: Blueprint) -> Dataflow:
    flow = Dataflow()
    flow._blueprint = blueprint
    return flow
