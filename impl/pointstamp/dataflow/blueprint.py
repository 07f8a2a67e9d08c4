"""All that a flow has declared, as the runtime, the libraries and the checker read it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from pointstamp.batches import as_arrow, as_rows
from pointstamp.dataflow.builder import Builder, Endpoint, Stateless
from pointstamp.dataflow.claims import Expectation, Invariant
from pointstamp.dataflow.pacts import Pipeline
from pointstamp.dataflow.planner import make_plan
from pointstamp.errors import FlowError, InputError, JobError
from pointstamp.io.intake.declaration import Intake
from pointstamp_spec.plan import Plan
from pointstamp_spec.vertex import Batch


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


class Blueprint:
    """The inside of a `Dataflow`. Users never see it, so it may change in any release."""

    def __init__(self) -> None:
        self.builder = Builder()
        self.schemas: dict[str, pa.Schema | None] = {}
        """Of every input, with None where it declares no columns."""
        self.intakes: dict[str, Intake] = {}
        """Of the inputs with event time."""
        self.published: set[str] = set()
        """The outputs that have marks among their records, for a stream."""
        self.uncut_inputs: set[str] = set()
        """Those that are one epoch whatever the epoch size, because they are lookup tables."""
        self.ordered_inputs: set[str] = set()
        self.samples: dict[str, list[list[Any]]] = {}
        self.defaults: dict[str, list[list[Any]]] = {}
        self.invariants: list[Invariant] = []
        self.expectations: dict[str, Expectation] = {}

    def plan(self, optimise: bool = True) -> Plan:
        if not self.schemas:
            raise FlowError("the flow has no input")
        return make_plan(self.builder, optimise)

    def epochs(self, name: str, epochs: Iterable[Iterable[Any]]) -> list[list[Any]]:
        """Listed epochs as lists of the records that the input would yield."""
        declaration = self.input(name)
        return [as_rows(declaration.conform(as_batch(name, epoch))) for epoch in epochs]

    def input(self, name: str) -> InputDeclaration:
        if name not in self.schemas:
            raise InputError(f"the flow has no input {name!r}; it has: {', '.join(self.schemas)}")
        if intake := self.intakes.get(name):
            return InputDeclaration(name, intake.schema, intake.columns is not None, intake)
        wants_arrow = []
        for link, pact in self.builder.links:
            if link.source.node == f"input({name})":
                reader = self.builder.behaviours.get(link.target.node)
                is_direct = isinstance(pact, Pipeline)
                wants_arrow.append(
                    is_direct and isinstance(reader, Stateless) and reader.wants_arrow
                )
        prefers_arrow = bool(wants_arrow) and all(wants_arrow)
        ordered = name in self.ordered_inputs
        return InputDeclaration(name, self.schemas[name], prefers_arrow, ordered=ordered)

    def outputs_to_commit_at_once(self) -> frozenset[str]:
        """What an alarm produces is of little use if it waits for the next checkpoint."""
        has_alarms = any(intake.has_alarms for intake in self.intakes.values())
        return frozenset(self.plan().outputs if has_alarms else ())

    def output(self, name: str) -> Endpoint:
        endpoint = self.builder.behaviours[f"output({name})"]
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
