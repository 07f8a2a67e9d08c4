"""From a plan to a Brooklet program. A queue has one consumer, so a shared step is duplicated."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from math import fsum
from typing import Any, NamedTuple

from pointstamp.river import templates
from pointstamp.river.cql import costs
from pointstamp.river.cql.annotating import Stated, annotate
from pointstamp.river.cql.feeding import FEEDER_GROUP, Declared, PeriodFeeder
from pointstamp.river.cql.periods import Period, PeriodPacking
from pointstamp.river.cql.plan import Step
from pointstamp.river.program import Annotations, Estimates, Operator, Output, Program


class Result(NamedTuple):
    name: str
    step: Step
    columns: tuple[str, ...]
    records: Callable[[Period], Any]


def wire(
    inputs: Sequence[Declared],
    steps: Sequence[Step],
    results: Sequence[Result],
    stated: Mapping[str, Stated],
) -> Program:
    """Steps that lead to no result are left out."""
    queues: dict[Step, list[str]] = {}

    def queue_from(step: Step) -> str:
        others = queues.setdefault(step, [])
        others.append(f"{step.name}.out{len(others) + 1}")
        return others[-1]

    outputs = [Output(r.name, queue_from(r.step), r.columns, r.records) for r in results]
    taken = {step: tuple(map(queue_from, step.inputs)) for step in steps[::-1] if step in queues}
    needed = [step for step in steps if step in taken]
    annotations = annotate(needed, stated)
    operators = [
        operator
        for step in needed
        for operator in _operators(step, taken[step], tuple(queues[step]), annotations[step])
    ]
    numbers = {each.name: number for number, each in enumerate(inputs)}
    readers = {q: numbers[step.name] for step in queues if not step.function for q in queues[step]}
    every_queue = [*readers, *(queue for operator in operators for queue in operator.outputs)]
    return Program(
        (PeriodFeeder(inputs, readers),),
        tuple(outputs),
        tuple(operators),
        {name: value for step in needed for name, value in step.variables.items()},
        dict.fromkeys(every_queue, PeriodPacking()),
        estimates=_estimates(needed, queues, results),
    )


def _estimates(
    steps: Sequence[Step], queues: Mapping[Step, list[str]], results: Sequence[Result]
) -> Estimates:
    """For one row of each input."""
    changes = {step: 1.0 for step in queues if not step.function}
    feeding = costs.FEEDING * len(changes)
    work: dict[str, float] = {}
    for step in steps:
        taken = fsum(changes[each] for each in step.inputs)
        changes[step] = taken * step.cost.gives
        outputs = sum(result.step is step for result in results)
        work[step.name] = taken * step.cost.work + outputs * changes[step] * costs.OUTPUT
        work[f"{step.name}.dup"] = 0
    sending = {
        queue: changes[step] * costs.SENDING
        for step in queues
        for queue in (*queues[step], f"{step.name}.out")
    }
    return Estimates(work, sending, feeding, FEEDER_GROUP)


def _operators(
    step: Step, inputs: tuple[str, ...], outputs: tuple[str, ...], annotations: Annotations
) -> list[Operator]:
    assert step.function
    state = tuple(step.variables)
    operator = Operator(
        step.name, step.function, inputs, outputs, state, state, annotations, span=step.span
    )
    if len(outputs) == 1:
        return [operator]
    shared = (f"{step.name}.out",)
    copier = Operator(
        f"{step.name}.dup",
        templates.duplicating(len(outputs)),
        shared,
        outputs,
        annotations=replace(annotations, keys=None, parallel=annotations.parallel and not state),
        span=step.span,
    )
    return [replace(operator, outputs=shared), copier]
