"""Each situation of `sometimes`, as a formula on one step.

What Z3 finds is confirmed by the situation's own condition, and tests hold the two together.
"""

from collections.abc import Callable, Iterator
from itertools import combinations
from operator import add, ne
from typing import Any, NamedTuple

from pointstamp_checker import sometimes
from pointstamp_checker.solver.circuit import FALSE, TRUE, Choice, Formula
from pointstamp_checker.solver.parts import PRESENT, WHOLE, part_of
from pointstamp_checker.solver.relation import Aim, SymbolicStep
from pointstamp_checker.sometimes import Situation
from pointstamp_spec import recovery, rules
from pointstamp_spec.actions import Notify
from pointstamp_spec.language import images
from pointstamp_spec.language.terms import Sort, Variable
from pointstamp_spec.pointstamps import Location
from pointstamp_spec.time import Time


class Goal(NamedTuple):
    aim: Aim
    reads: tuple[Variable, ...]


GOALS: dict[Situation, Goal] = {}


def _goal(situation: Situation, *reads: Variable) -> Callable[[Aim], Aim]:
    def define(formula: Aim) -> Aim:
        def aim(step: SymbolicStep) -> Formula:
            return formula(step) if isinstance(step.action, situation.kinds) else FALSE

        GOALS[situation] = Goal(aim, reads)
        return aim

    return define


def _some(step: SymbolicStep, choices: Any, test: Callable[[Any], object] = bool) -> Formula:
    return step.circuit.any(step.circuit.where(choice, test) for choice in choices)


@_goal(sometimes.negative_count, rules.view)
def _negative_count(step: SymbolicStep) -> Formula:
    view = step.after[rules.view, (step.action.worker,)]
    return _some(step, view.values(), lambda count: count < 0)


@_goal(sometimes.incomparable_frontier, rules.view)
def _incomparable_frontier(step: SymbolicStep) -> Formula:
    return step.circuit.any(
        step.circuit.both(*pair)
        for port in step.operators.order.locations
        if port.side == "in"
        for pair in combinations(_in_frontier(step, port), 2)
    )


def _in_frontier(step: SymbolicStep, port: Location) -> Iterator[Formula]:
    """For each time that may be in the port's frontier, the condition that it is."""
    circuit, view = step.circuit, step.after[rules.view, (step.action.worker,)]
    causes: dict[Time, list[Formula]] = {}
    for point, is_active in step.operators.positive(view).items():
        for time in sorted(step.operators.order.arrivals(point, port), key=tuple):
            causes.setdefault(time, []).append(is_active)
    for time, its_causes in causes.items():
        sooner = [cause for other in causes if other < time for cause in causes[other]]
        yield circuit.both(circuit.any(its_causes), circuit.negation(circuit.any(sooner)))


@_goal(sometimes.changes_cancel, rules.unsent)
def _changes_cancel(step: SymbolicStep) -> Formula:
    circuit, cell = step.circuit, (rules.unsent, (step.action.worker,))
    return circuit.any(
        circuit.both(circuit.where(count), part_of(Sort.COUNTS, step.after[cell], x).get(0, FALSE))
        for x, count in step.before[cell].items()
    )


@_goal(sometimes.notified_while_behind, rules.announced)
def _notified_while_behind(step: SymbolicStep) -> Formula:
    queues = [step.before[rules.announced, (each, step.action.worker)] for each in step.workers]
    return _some(step, [part_of(Sort.ANNOUNCEMENTS, queue, (0, PRESENT)) for queue in queues])


@_goal(sometimes.epochs_overlap, rules.network)
def _epochs_overlap(step: SymbolicStep) -> Formula:
    assert isinstance(step.action, Notify)
    epoch = step.action.time.epoch
    queues = step.before[rules.network, ()].values()
    return _some(step, queues, lambda queue: any(m.pointstamp.time.epoch != epoch for m in queue))


def _saved(step: SymbolicStep, field: Sort) -> dict[Any, Choice]:
    image = step.after[recovery.saved, (step.action.worker,)]
    return {key: part for (sort, key), part in image.items() if sort is field}


@_goal(sometimes.snapshot_with_messages, recovery.saved)
def _snapshot_with_messages(step: SymbolicStep) -> Formula:
    return _some(step, _saved(step, Sort.MESSAGES).values())


@_goal(sometimes.snapshot_inside_loop, recovery.saved)
def _snapshot_inside_loop(step: SymbolicStep) -> Formula:
    queues, claims = _saved(step, Sort.MESSAGES).values(), _saved(step, Sort.CLAIMS)
    late = [claims[c] for c in claims if c.guarantee and any(c.guarantee.counters)]
    holds_message = _some(step, queues, lambda q: any(any(m.pointstamp.time.counters) for m in q))
    return step.circuit.any([holds_message, _some(step, late)])


@_goal(sometimes.message_behind_marker, rules.paused, recovery.marked, rules.network)
def _message_behind_marker(step: SymbolicStep) -> Formula:
    circuit, paused = step.circuit, step.before[rules.paused, ()][WHOLE]
    before, after = step.before[rules.network, ()], step.after[rules.network, ()]
    growth: Choice = {0: TRUE}
    for channel, queue in after.items():
        is_paused = circuit.any(paused[each] for each in paused if channel.receiver in each)
        earlier = part_of(Sort.MESSAGES, before, channel)
        longer_by = circuit.lift(lambda old, new: len(new) - len(old), earlier, queue)
        growth = circuit.lift(add, growth, circuit.either(is_paused, longer_by, {0: TRUE}))
    marked = step.before[recovery.marked, ()][WHOLE]
    has_saved = circuit.where(marked, lambda workers: step.action.worker in workers)
    return circuit.both(has_saved, circuit.where(growth, lambda number: number > 0))


@_goal(sometimes.crash_during_checkpoint, recovery.marked)
def _crash_during_checkpoint(step: SymbolicStep) -> Formula:
    return step.circuit.where(step.before[recovery.marked, ()][WHOLE])


@_goal(sometimes.crash_before_publish, recovery.committed, recovery.outstanding, recovery.published)
def _crash_before_publish(step: SymbolicStep) -> Formula:
    committed, published = step.before[recovery.committed, ()], step.before[recovery.published, ()]
    due = step.operators.apply(images.ready, committed, step.before[recovery.outstanding, ()])
    differences = [
        step.circuit.lift(ne, *(part_of(Sort.MESSAGES, each, key) for each in (due, published)))
        for key in [*due, *published]
    ]
    return _some(step, differences)


@_goal(sometimes.crash_loses_output, rules.staged)
def _crash_loses_output(step: SymbolicStep) -> Formula:
    staged = [step.before[rules.staged, (worker,)] for worker in step.workers]
    return _some(step, [queue for each in staged for queue in each.values()])


@_goal(sometimes.crash_during_recovery, rules.down)
def _crash_during_recovery(step: SymbolicStep) -> Formula:
    down = step.before[rules.down, ()][WHOLE]
    return step.circuit.where(down, lambda workers: 0 < len(workers) < len(step.workers))
