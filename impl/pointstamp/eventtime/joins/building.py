"""Checks a join's arguments, and adds it to the flow."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from pointstamp.batches import names_of
from pointstamp.dataflow.base_stream import BaseStream
from pointstamp.dataflow.builder import Endpoint, Stateless
from pointstamp.dataflow.flow import blueprint_of
from pointstamp.dataflow.stream import Stream
from pointstamp.errors import FlowError
from pointstamp.eventtime.events import Events
from pointstamp.eventtime.forms import from_branch
from pointstamp.eventtime.joins.interval import IntervalJoin, Side
from pointstamp.eventtime.joins.lookup import STREAM, Lookup, as_timeless
from pointstamp.eventtime.joins.table import TableJoin, TableRules
from pointstamp.eventtime.keyed import KeyedOperator
from pointstamp.eventtime.keyed_events import KeyedEvents, by_key
from pointstamp.eventtime.timeline import Duration
from pointstamp.eventtime.wiring import Wires

TableKey = str | Sequence[str] | Callable[[Any], Any]


def interval_join(
    left: KeyedEvents,
    right: KeyedEvents,
    bounds: tuple[Duration, Duration],
    how: str,
    inclusive: str,
    name: str,
) -> Events:
    _check_choice("how", how, ("inner", "left", "right", "outer"))
    _check_choice("inclusive", inclusive, ("both", "lower", "upper", "neither"))
    timeline = left._wires.timeline
    lower = timeline.span(bounds[0], "lower", least=None) + (inclusive in ("upper", "neither"))
    upper = timeline.span(bounds[1], "upper", least=None) - (inclusive in ("lower", "neither"))
    if lower > upper:
        raise FlowError(f"{name!r} has an empty interval, from {bounds[0]!r} to {bounds[1]!r}")
    wires = left._joined(name, [right])
    shape = (
        f"an interval join ({how}) from {timeline.spelled(lower)} through "
        f"{timeline.spelled(upper)}, with {_allowances(left, right)}"
    )
    factory = partial(
        IntervalJoin,
        Side(lower, upper, right._wires.allowance, how in ("left", "outer")),
        Side(-upper, -lower, left._wires.allowance, how in ("right", "outer")),
        shape,
    )
    return _joined(wires, name, factory)


def join_table(
    stream: KeyedEvents,
    table: KeyedEvents | BaseStream,
    how: str,
    key: TableKey | None,
    is_deletion: Callable[[Any], object] | None,
    expire_after: Duration | None,
    name: str,
) -> Events:
    _check_choice("how", how, ("inner", "left"))
    if isinstance(table, BaseStream):
        if is_deletion is not None or expire_after is not None:
            raise FlowError(
                "is_deletion and expire_after need a table with times, from flow.events"
            )
        return _look_up(stream, table, key, how == "left", name)
    wires = stream._joined(name, [table])
    if key is not None:
        raise FlowError("key is for a table without times; this one has its key from key_by")
    if is_deletion is not None and not callable(is_deletion):
        raise FlowError(f"is_deletion must be a function of a row, not {is_deletion!r}")
    lifetime = None
    if expire_after is not None:
        lifetime = wires.timeline.span(expire_after, "expire_after", least=1)
    allowances = stream._wires.allowance, table._wires.allowance
    rules = TableRules(how == "left", is_deletion, lifetime, *allowances)
    expiry = f"expire after {wires.timeline.spelled(lifetime)}" if lifetime else "never expire"
    shape = f"a join with a table whose rows {expiry}, with {_allowances(stream, table)}"
    return _joined(replace(wires, allowance=allowances[0]), name, partial(TableJoin, rules, shape))


def _allowances(*sides: KeyedEvents) -> str:
    spans = (side._wires.timeline.spelled(side._wires.allowance) for side in sides)
    return "allowances of " + " and ".join(spans)


def _look_up(
    stream: KeyedEvents, table: BaseStream, key: TableKey | None, keeps_unmatched: bool, name: str
) -> Events:
    wires = stream._wires
    wires.events._check_alongside([table], name)
    inputs = _inputs_of(table)
    if timed := sorted(inputs & blueprint_of(wires.flow).intakes.keys()):
        raise FlowError(
            f"the table of {name!r} comes from {timed[0]!r}, which has event time; "
            "give it as events, with key_by"
        )
    parts = (key,) if isinstance(key, str) or callable(key) else key or stream._fields
    if not parts:
        raise FlowError(f"{name!r} needs key=, the table's key: a function of a row, or columns")
    blueprint_of(wires.flow).uncut_inputs |= inputs

    rows: Stream[Any] = Stream(table._builder, table._scope, table._taps)
    rows = rows._step(wires.name(f"{name}/table", ""), Stateless(as_timeless))
    columns = tuple(names_of(table._layout) or ()) or None
    keyed_rows = KeyedEvents(replace(wires, events=rows, columns=columns), parts)
    keyed_records = stream._keyed(f"{name}/key 0")
    records = keyed_records.step(wires.name(f"{name}/stream", ""), partial(from_branch, STREAM))
    both = records.events.concat(keyed_rows._keyed(f"{name}/key 1").events)
    return _joined(replace(records, events=both), name, partial(Lookup, keeps_unmatched))


def _inputs_of(stream: BaseStream) -> set[str]:
    """The names of the inputs from which records can reach it."""
    builder = stream._builder
    nodes = {tap.source.node for tap in stream._taps}
    links = [link for link, _ in builder.links]
    while more := {link.source.node for link in links if link.target.node in nodes} - nodes:
        nodes |= more
    behaviours = [builder.behaviours.get(node) for node in nodes]
    return {each.binding for each in behaviours if isinstance(each, Endpoint)}


def _joined(wires: Wires, name: str, factory: Callable[[], KeyedOperator]) -> Events:
    (pairs,) = by_key(wires, name, factory)
    return Events(pairs)


def _check_choice(what: str, choice: object, choices: Collection[str]) -> None:
    if choice not in choices:
        raise FlowError(f"{what} must be one of {', '.join(map(repr, choices))}, not {choice!r}")
