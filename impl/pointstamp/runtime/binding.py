"""Binding a flow's inputs and outputs to sources and sinks."""

import copy
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import pyarrow as pa

from pointstamp.dataflow.flow import Dataflow, blueprint_of
from pointstamp.errors import InputError
from pointstamp.io.kafka.source import KafkaSource
from pointstamp.io.paths import Delivery, scheme_of, sink_for, source_for
from pointstamp.io.s3.urls import Address, address_of, is_s3
from pointstamp.io.sink import Sink
from pointstamp.io.source import Source
from pointstamp.runtime.listed import ListedEpochs, TableSource
from pointstamp.runtime.outputs import Collector
from pointstamp_spec.plan import Plan

PathName: TypeAlias = str | os.PathLike[str]
InputBinding: TypeAlias = PathName | Source | Iterable[Any]
OutputBinding: TypeAlias = PathName | Sink


def bind_inputs(flow: Dataflow, bindings: Mapping[str, InputBinding]) -> dict[str, Source]:
    if not isinstance(bindings, Mapping):
        raise InputError('inputs must be given by name, like {"numbers": [[1, 2], [3]]}')
    for name in bindings:
        blueprint_of(flow).input(name)
    bindings = {**blueprint_of(flow).defaults, **bindings}
    _refuse_sharing(
        "inputs", {n: b for n, b in bindings.items() if isinstance(b, str) and b == "-"}
    )
    sources = {name: _source(name, binding) for name, binding in bindings.items()}
    for name in blueprint_of(flow).ordered_inputs & sources.keys():
        if sources[name].parallel:
            sources[name] = copy.copy(sources[name])
            sources[name].parallel = False
    return sources


def bind_outputs(
    plan: Plan, bindings: Mapping[str, OutputBinding], delivery: Delivery = None
) -> dict[str, Sink]:
    if not isinstance(bindings, Mapping):
        raise InputError('outputs must be given by name, like {"counts": "counts.csv"}')
    for name in bindings:
        check_output_name(plan, name)
    _refuse_sharing("outputs", {n: b for n, b in bindings.items() if b != "-"})
    return {
        n: _sink(n, bindings[n], delivery) if n in bindings else Collector() for n in plan.outputs
    }


def check_output_name(plan: Plan, name: str) -> None:
    if name not in plan.outputs:
        known = ", ".join(plan.outputs) or "none"
        raise InputError(f"the flow has no output {name!r}; it has: {known}")


def _source(name: str, binding: InputBinding) -> Source:
    if isinstance(binding, str | os.PathLike):
        binding = source_for(binding)
    if isinstance(binding, Source):
        return binding._pinned() if isinstance(binding, KafkaSource) else binding
    if hasattr(binding, "__arrow_c_stream__"):
        return TableSource(pa.table(binding))
    if isinstance(binding, Iterable) and not isinstance(binding, Mapping):
        return ListedEpochs(binding)
    raise InputError(f"input {name!r} needs a path, a Source or a list of epochs, not {binding!r}")


def _sink(name: str, binding: OutputBinding, delivery: Delivery) -> Sink:
    if isinstance(binding, Sink):
        return binding
    if isinstance(binding, str | os.PathLike):
        return sink_for(binding, delivery)
    raise InputError(f"output {name!r} needs a path or a Sink, not {binding!r}")


def _refuse_sharing(kind: str, bindings: Mapping[str, Any]) -> None:
    users: dict[Path | Address, str] = {}
    for name, binding in bindings.items():
        # Several outputs may append to one table.
        if isinstance(binding, str | os.PathLike) and (is_s3(binding) or not scheme_of(binding)):
            place = address_of(binding) if is_s3(binding) else Path(binding).resolve()
            first = users.setdefault(place, name)
            if first != name:
                raise InputError(f"the {kind} {first!r} and {name!r} are both bound to {binding}")
