"""Users' invariants: judging one, and putting those about vertices into a plan."""

import copy
import reprlib
import traceback
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from pointstamp import InputError
from pointstamp.batches import as_rows
from pointstamp.dataflow.claims import Condition, Invariant, invariant_of
from pointstamp.dataflow.pacts import Chained, Pipeline
from pointstamp.dataflow.planner import vertex_class
from pointstamp_checker.monitors.monitor import BreachError
from pointstamp_checker.snapshots import snapshot
from pointstamp_checker.userland.interception import CallbackBreachError, intercepted
from pointstamp_checker.userland.places import Place, definition_of, is_ours, quoted
from pointstamp_spec.graph import Role
from pointstamp_spec.plan import Plan, Stage
from pointstamp_spec.properties import INVARIANT
from pointstamp_spec.time import Time
from pointstamp_spec.vertex import Batch, Vertex

Invariants = Iterable[Condition | tuple[str | type[Vertex], Condition]]
"""As a check is given them: a function of the outputs, or a vertex and a function of it."""


class _Brief(reprlib.Repr):
    def repr_Time(self, time: Time, level: int) -> str:  # noqa: N802 - reprlib's naming
        return str(time)


_brief = _Brief()
_brief.maxdict = _brief.maxlist = _brief.maxset = _brief.maxtuple = 12
_brief.maxstring = _brief.maxother = 100


def invariants_of(given: Invariants) -> list[Invariant]:
    if isinstance(given, Mapping | str) or not isinstance(given, Iterable):
        raise InputError("invariants must be a list of functions, or of (vertex, function) pairs")
    return [
        invariant_of(each[1], each[0])
        if isinstance(each, tuple) and len(each) == 2
        else invariant_of(each)
        for each in given
    ]


def judge(invariant: Invariant, subject: object, describe: Callable[[], tuple[str, str]]) -> None:
    """Raise its breach unless it holds. `describe` gives the moment, and what was judged."""
    place, remark = definition_of(invariant.condition), ""
    try:
        result = invariant.condition(subject)
        if result is None or result:
            return
    except BreachError:
        raise
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        places = [Place(f.filename, f.lineno or 0) for f in frames if not is_ours(f.filename)]
        place = places[0] if places else place
        remark = f"\nIt raised {traceback.format_exception_only(error)[0].strip()}"
    moment, judged = describe()
    claim = f"The invariant {invariant.name!r} does not hold {moment}."
    explanation = f"{claim}{quoted(place)}{remark}\n{judged}"
    raise CallbackBreachError(INVARIANT, invariant.name, explanation)


def brief(value: object) -> str:
    return _brief.repr(value)


def stages_of(invariant: Invariant, plan: Plan) -> list[str]:
    """The stages whose state an invariant is about."""
    stateful = [s for s in plan.stages.values() if s.role is Role.VERTEX and not s.operators]
    if isinstance(invariant.vertex, type):
        names = [stage.name for stage in stateful if _builds(stage, invariant.vertex)]
    else:
        names = [stage.name for stage in stateful if stage.name == invariant.vertex]
    if invariant.vertex is not None and not names:
        sought = getattr(invariant.vertex, "__name__", invariant.vertex)
        raise InputError(
            f"the invariant {invariant.name!r} is about {sought!r}, which is no vertex of the "
            f"flow; it has: {', '.join(stage.name for stage in stateful) or 'none'}"
        )
    return names


def _builds(stage: Stage, kind: type) -> bool:
    try:
        return issubclass(vertex_class(stage.factory) or type(stage.factory()), kind)
    except Exception:
        return True  # The first run reports a factory that fails.


def with_invariants(plan: Plan, invariants: Sequence[Invariant]) -> Plan:
    """The same plan, whose vertices judge their state after each callback."""
    about: dict[str, list[Invariant]] = {}
    for invariant in invariants:
        for name in stages_of(invariant, plan):
            about.setdefault(name, []).append(invariant)
    stages = dict(plan.stages)
    for name, its_own in about.items():
        stages[name] = intercepted(stages[name], partial(_judge_after, its_own), each_record=True)
    return Plan(stages, plan.edges)


def _judge_after(
    invariants: list[Invariant],
    vertex: Vertex,
    callback: str,
    arguments: tuple[Any, ...],
    proceed: Callable[[], None],
) -> None:
    def describe() -> tuple[str, str]:
        call = f"{callback}({', '.join([*map(brief, arguments[:-1]), f'time={arguments[-1]}'])})"
        where = f"{vertex.context.name!r} on worker {vertex.context.worker}"
        attributes = Vertex.checkpoint(vertex).items()  # With those in slots.
        state = [f"\n    self.{name} = {brief(value)}" for name, value in attributes]
        return f"of {where}, after {call}", f"Its attributes were:{''.join(state) or ' none'}"

    proceed()
    for invariant in invariants:
        judge(invariant, vertex, describe)


class Originals(Pipeline):
    """Stands before each output, and keeps a real record for each snapshot in the history."""

    def __init__(self) -> None:
        self.records: dict[Hashable, Any] = {}

    def route(self, batch: Batch, sender: int, workers: int) -> list[tuple[int, Batch]]:
        for record in as_rows(batch):
            if (key := snapshot(record)) not in self.records:
                self.records[key] = copy.deepcopy(record)
        return super().route(batch, sender, workers)


def with_originals(plan: Plan, originals: dict[str, Originals]) -> Plan:
    edges = dict(plan.edges)
    for name, edge in plan.edges.items():
        target = plan.stages[edge.target.node]
        if target.role is Role.OUTPUT and target.binding in originals:
            edges[name] = replace(edge, pact=Chained(originals[target.binding], edge.pact))
    return Plan(plan.stages, edges)
