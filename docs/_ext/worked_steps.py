"""One real step of each rule, found by running the model."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from itertools import islice

import running_example

from pointstamp_checker.protocols.instance import Instance
from pointstamp_checker.typesetting.fired import Fired, bindings_of
from pointstamp_checker.typesetting.values import show, show_firing
from pointstamp_model.compile import Compiler
from pointstamp_model.machine import Firing
from pointstamp_model.state import State
from pointstamp_spec.rulebook import DATAFLOW, RULE_SETS, RULEBOOK, RuleSet

_STEPS_SEARCHED = 3000
"""For each instance. Shorter runs come first."""


@dataclass(frozen=True)
class WorkedStep(Fired):
    run: str
    """The name of the schedule or the instance that it comes from."""
    history: tuple[str, ...]
    """The steps before it."""


@cache
def worked_step(name: str) -> WorkedStep | None:
    """Of the steps that were tried, the first of those that show the most."""
    rule_set = next(each for each in RULE_SETS if RULEBOOK[name] in each.rules)
    found = [step for step in _candidates(rule_set) if step.rule.name == name]
    if rule_set is DATAFLOW:
        found = [step for step in found if step.run == found[0].run]
    return max(found, key=_how_much_it_shows, default=None)


def _how_much_it_shows(step: WorkedStep) -> int:
    values = [show(term.sort, value) for term, value in step.named_values() if value]
    return len(step.changed()) + sum(map(len, values))


@cache
def _candidates(rule_set: RuleSet) -> list[WorkedStep]:
    if rule_set is DATAFLOW:
        return [step for name in running_example.schedules() for step in _steps_of_example(name)]
    instances = import_module(f"pointstamp_checker.protocols.{rule_set.name}").INSTANCES
    steps = [step for each in instances for step in islice(_steps_of(each), _STEPS_SEARCHED)]
    return sorted(steps, key=lambda step: len(step.history))


def _steps_of_example(name: str) -> Iterator[WorkedStep]:
    model = running_example.model()
    compiler = Compiler(model.order, model.program.workers)
    history: tuple[str, ...] = ()
    for before, action, step in running_example.steps(name):
        rule = model.rules[type(action)]
        bindings = bindings_of(rule, action, step)
        variables = DATAFLOW.variables
        yield WorkedStep(rule, variables, compiler, before, bindings, step.state, name, history)
        history += (str(action),)


def _steps_of(instance: Instance) -> Iterator[WorkedStep]:
    machine = instance.machine(RULEBOOK)
    compiler, variables = Compiler(machine.order, 0, machine.domains), machine.rule_set.variables
    histories: dict[State, tuple[Firing, ...]] = {machine.initial(): ()}
    waiting = deque(histories)
    while waiting:
        before = waiting.popleft()
        history = tuple(map(show_firing, histories[before]))
        for firing in machine.enabled(before):
            rule, after = RULEBOOK[firing.rule], machine.step(before, firing)
            bindings = machine.bindings(firing)
            yield WorkedStep(
                rule, variables, compiler, before, bindings, after, instance.name, history
            )
            if after not in histories and instance.in_bounds(after):
                histories[after] = (*histories[before], firing)
                waiting.append(after)
