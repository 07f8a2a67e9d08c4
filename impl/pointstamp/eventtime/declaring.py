"""Declares an input with event time, and puts its injector behind it."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import pyarrow as pa

from pointstamp.batches import Columns, schema_of
from pointstamp.dataflow.flow import Dataflow, blueprint_of
from pointstamp.dataflow.pacts import Broadcast
from pointstamp.errors import FlowError
from pointstamp.eventtime.column_events import check_names, open_among
from pointstamp.eventtime.events import Events
from pointstamp.eventtime.injector import Injector, Parser, Survey, Timing
from pointstamp.eventtime.timeline import Duration, Timeline, is_for_dates
from pointstamp.eventtime.wiring import Wires
from pointstamp.io.intake.declaration import Intake
from pointstamp.io.marks import PartitionName


def timing_of(
    name: str,
    intake: Intake,
    time: str | Callable[[Any], Any],
    delay: Duration | None,
    allowance: Duration,
    parse: Callable[[Any], Any] | None,
) -> Timing:
    _check_parse(parse, intake)
    is_auto = isinstance(delay, str) and delay == "auto"
    delay = 0 if is_auto else delay
    _check_field("time", time, intake)
    if intake.partition is not None:
        _check_field("partition", intake.partition, intake)
    declared = intake.columns[time] if intake.columns and isinstance(time, str) else None
    if isinstance(declared, pa.DataType) and not pa.types.is_string(declared):
        timeline = Timeline(has_dates=pa.types.is_temporal(declared))
    else:
        timeline = Timeline(has_dates=is_for_dates(delay) or is_for_dates(allowance))
    lag = None if delay is None else timeline.span(delay, "delay")
    return Timing(name, time, timeline, lag, timeline.span(allowance, "allowance"), is_auto, parse)


def partition_names(partitions: Iterable[PartitionName]) -> tuple[PartitionName, ...]:
    if isinstance(partitions, str) or not isinstance(partitions, Iterable):
        raise FlowError(f"partitions must be a list of names or numbers, not {partitions!r}")
    return tuple(partitions)


def unconverted_columns(names: Iterable[str], columns: Columns | None) -> dict[str, str]:
    sources = {f"{name} as read": name for name in ([names] if isinstance(names, str) else names)}
    for copy, name in sources.items():
        if name not in (columns or ()):
            raise FlowError(f"also_as_read has {name!r}, which is not among the declared columns")
        if copy in (columns or ()):
            raise FlowError(f"also_as_read would make a second column named {copy!r}")
    return sources


def optional_columns(optional: Columns | None, columns: Columns | None) -> dict[str, pa.DataType]:
    if not optional:
        return {}
    if columns is None:
        raise FlowError("optional columns need declared columns beside them")
    schema = schema_of(optional)
    check_names(schema.names)
    for name in schema.names:
        if name in columns:
            raise FlowError(f"the column {name!r} is both required and optional")
    return {field.name: field.type for field in schema}


def seconds_of(idle_after: float | Duration | None) -> float | None:
    if idle_after is None:
        return None
    if isinstance(idle_after, int | float) and not isinstance(idle_after, bool):
        if not idle_after > 0:
            raise FlowError(f"idle_after must be more than 0 seconds, not {idle_after!r}")
        return idle_after
    return Timeline(has_dates=True).span(idle_after, "idle_after", least=1) / 10**6


def declare(
    flow: Dataflow,
    intake: Intake,
    timing: Timing,
    late: str | Literal[False] | None,
    sample: Iterable[Iterable[Any]] | None,
) -> Events:
    name, blueprint = timing.input, blueprint_of(flow)
    builder = blueprint.builder
    numbered = flow.input(name)
    late_output = None if late is False else late or f"{name}.late"
    intake = replace(intake, instants=timing.vet, instant=timing.timeline.instant)
    blueprint.intakes[name] = replace(intake, delay=timing.delay, late=late_output)
    if sample is not None:
        blueprint.samples[name] = blueprint.epochs(name, sample)
    if timing.parse is not None:
        parser = builder.name(f"parse({name})", "")
        numbered, unparsed = numbered._vertex(parser, partial(Parser, timing), outputs=2)
        unparsed.output(f"{name}.unparsed")
    survey, injector = (builder.name(f"{role}({name})", "") for role in ("survey", "inject"))
    records, peaks = numbered._vertex(survey, partial(Survey, timing), outputs=2)
    reports, events, set_aside = records._vertex(
        injector, partial(Injector, timing), [peaks._routed(Broadcast())], outputs=3
    )
    types = (intake.columns or {}) | (intake.optional or {})
    types |= dict.fromkeys(intake.also_as_read or (), object)
    columns = tuple(types) or None
    set_aside = set_aside._like(set_aside._taps, None if intake.late_as_read else columns)
    if late_output:
        set_aside.output(late_output)
    inputs = frozenset([name])
    wires = Wires(
        flow, events, reports, timing.timeline, inputs, timing.allowance, columns, (set_aside,)
    )
    return Events(replace(wires, open_columns=open_among(types)))


def _check_parse(parse: object, intake: Intake) -> None:
    if parse is not None and not callable(parse):
        raise FlowError(f"parse must be a function of a record, not {parse!r}")
    if parse is not None and (intake.columns or intake.late_as_read):
        raise FlowError(
            "an input with parse= has neither columns nor late_as_read; to put what it returns "
            "in columns, follow it with .to_columns({...})"
        )


def _check_field(what: str, field: object, intake: Intake) -> None:
    if not isinstance(field, str) and not callable(field):
        raise FlowError(f"{what} must be a column's name or a function, not {field!r}")
    if isinstance(field, str) and intake.columns and field not in intake.columns:
        known = ", ".join(intake.columns)
        raise FlowError(f"{what} is {field!r}, which is not among the columns {known}")
