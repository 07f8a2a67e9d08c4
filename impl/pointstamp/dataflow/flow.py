"""Dataflows."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from importlib.metadata import entry_points
from typing import TYPE_CHECKING, Any, Literal, TypeVar, overload

import pyarrow as pa

from pointstamp.batches import Columns, as_arrow, as_rows, schema_of
from pointstamp.dataflow.builder import Builder, Endpoint, Stateless, Tap
from pointstamp.dataflow.claims import Condition, Expectation, Invariant, invariant_of
from pointstamp.dataflow.pacts import Pipeline
from pointstamp.dataflow.planner import make_plan
from pointstamp.dataflow.stream import Stream
from pointstamp.errors import FlowError, InputError, JobError
from pointstamp.io.intake.declaration import Intake
from pointstamp.io.marks import PartitionName
from pointstamp_spec.graph import Node, Port, Role
from pointstamp_spec.plan import Plan
from pointstamp_spec.vertex import Batch, Vertex

if TYPE_CHECKING:
    from pointstamp.eventtime.events import Events
    from pointstamp.eventtime.timeline import Duration

Record = TypeVar("Record")
Declared = TypeVar("Declared", bound=Condition)


@dataclass(frozen=True)
class InputDeclaration:
    name: str
    schema: pa.Schema | None
    prefers_arrow: bool
    """Whether everything that reads the input turns it into columns."""
    intake: Intake | None = None
    """For an input with event time."""
    ordered: bool = False
    """Whether one reader gives all its records to the first worker."""

    def conform(self, batch: Batch) -> Batch:
        """A batch from outside, in the form that the input's readers expect."""
        if self.intake:
            return batch  # It was given that form when it was numbered.
        if self.schema is None:
            return batch if isinstance(batch, list) or self.prefers_arrow else batch.to_pylist()
        try:
            return as_arrow(batch, self.schema) if len(batch) else []
        except JobError as error:
            raise InputError(f"input {self.name!r}: {error}") from None


class Dataflow:
    """A graph of operators, with named inputs and outputs that are bound when it runs."""

    def __init__(self) -> None:
        self._builder = Builder()
        self._schemas: dict[str, pa.Schema | None] = {}
        self._intakes: dict[str, Intake] = {}
        self._prompt_outputs: set[str] = set()
        """Those whose complete epochs a job commits at once."""
        self._published: set[str] = set()
        """Those that have marks among their records, for a stream."""
        self._uncut_inputs: set[str] = set()
        """Those that are one epoch whatever the epoch size, because they are lookup tables."""
        self._ordered_inputs: set[str] = set()
        self._samples: dict[str, list[list[Any]]] = {}
        self._defaults: dict[str, list[list[Any]]] = {}
        self._invariants: list[Invariant] = []
        self._expectations: dict[str, Expectation] = {}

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
        node = Node(self._builder.name(f"input({name})", ""), Role.INPUT, inputs=0)
        self._builder.add(node, Endpoint(name, ordered=ordered))
        self._schemas[name] = schema
        if ordered:
            self._ordered_inputs.add(name)
        if default is not None:
            self._defaults[name] = self._epochs(name, default)
        if sample is not None:
            self._samples[name] = self._epochs(name, sample)
        return Stream(self._builder, (), [Tap(Port(node.name))], schema)

    def events(
        self,
        name: str,
        columns: Columns | None = None,
        *,
        time: str | Callable[[Any], Any],
        delay: "Duration | None" = "auto",
        allowance: "Duration" = 0,
        partition: str | Callable[[Any], PartitionName] | None = None,
        partitions: Iterable[PartitionName] = (),
        idle_after: "float | Duration | None" = None,
        late: str | Literal[False] | None = None,
        optional: Columns | None = None,
        late_as_read: bool = False,
        also_as_read: Iterable[str] = (),
        sample: Iterable[Iterable[Any]] | None = None,
    ) -> "Events":
        """Declare an input with event time. See :doc:`event-time`.

        :param columns: as for `input`. A column may also be ``object``, to stay as it is read, or
            ``numbers.Real``, to hold integers or else floats, or a source's decimals.
        :param time: the column, or a function of the record, that gives its event time.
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
        :param optional: further columns, after `columns`. Each is None in a record that has nothing
            of its name, as no tuple has.
        :param late_as_read: whether that gets whole rows, unconverted, in place of `columns`.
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
            time=time if isinstance(time, str) else None,
        )
        timing = declaring.timing_of(name, intake, time, delay, allowance)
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
        self._invariants.append(invariant_of(condition, vertex, name))
        return condition

    def expect(self, output: str, expected: Expectation) -> None:
        """Declare what the checker must find in an output. A run ignores it.

        `expected` gives each epoch's records for the samples, like ``{0: [4], 1: [8]}``. Or it is
        a function that works them out from any inputs, like ``{"numbers": [[5, 4], [8]]}``.
        With ``{None: [4, 8]}`` the records may be in any epochs, which suits event time.
        """
        if output in self._expectations:
            raise FlowError(f"output {output!r} already has something expected of it")
        self._expectations[output] = expected

    def plan(self, optimise: bool = True) -> Plan:
        """What the workers, and the model, execute. A malformed flow is refused here."""
        if not self._schemas:
            raise FlowError("the flow has no input")
        return make_plan(self._builder, optimise)

    @property
    def samples(self) -> Mapping[str, list[list[Any]]]:
        """The sample epochs of the inputs that have some."""
        return dict(self._samples)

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

    def _epochs(self, name: str, epochs: Iterable[Iterable[Any]]) -> list[list[Any]]:
        """Listed epochs as lists of the records that the input would yield."""
        declaration = self._input(name)
        return [as_rows(declaration.conform(as_batch(name, epoch))) for epoch in epochs]

    def _input(self, name: str) -> InputDeclaration:
        if name not in self._schemas:
            raise InputError(f"the flow has no input {name!r}; it has: {', '.join(self._schemas)}")
        if intake := self._intakes.get(name):
            return InputDeclaration(name, intake.schema, intake.columns is not None, intake)
        wants_arrow = []
        for link, pact in self._builder.links:
            if link.source.node == f"input({name})":
                reader = self._builder.behaviours.get(link.target.node)
                is_direct = isinstance(pact, Pipeline)
                wants_arrow.append(
                    is_direct and isinstance(reader, Stateless) and reader.wants_arrow
                )
        prefers_arrow = bool(wants_arrow) and all(wants_arrow)
        ordered = name in self._ordered_inputs
        return InputDeclaration(name, self._schemas[name], prefers_arrow, ordered=ordered)

    def _outputs_to_commit_at_once(self) -> frozenset[str]:
        """What an alarm produces is of little use if it waits for the next checkpoint."""
        has_alarms = any(intake.has_alarms for intake in self._intakes.values())
        return frozenset(self.plan().outputs if has_alarms else self._prompt_outputs)

    def _output(self, name: str) -> Endpoint:
        endpoint = self._builder.behaviours[f"output({name})"]
        assert isinstance(endpoint, Endpoint)
        return endpoint


def as_batch(name: str, records: Any) -> Batch:
    """Some records for an input, such as one of its listed epochs, as a batch."""
    if isinstance(records, (list, pa.RecordBatch)):
        return records
    if isinstance(records, pa.Table):
        return pa.concat_batches(records.to_batches()) if len(records) else []
    if isinstance(records, str | bytes | Mapping) or not isinstance(records, Iterable):
        raise InputError(
            f"input {name!r}: {records!r} is not a list of records "
            "(a list of epochs looks like [[1, 2], [3]])"
        )
    return list(records)
