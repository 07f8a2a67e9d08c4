"""One real step of each rule, found by running the model."""

from collections import deque
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from itertools import islice

import running_example

from pointstamp_checker.protocols.instance import Instance
from pointstamp_checker.typesetting.latex import abbreviations, parts_of
from pointstamp_checker.typesetting.values import show, show_firing
from pointstamp_model.compile import Bindings, Compiler
from pointstamp_model.machine import Firing
from pointstamp_model.state import State
from pointstamp_spec.language.terms import Quantified, Read, Rule, Term, Variable
from pointstamp_spec.rulebook import DATAFLOW, RULE_SETS, RULEBOOK, RuleSet

_STEPS_SEARCHED = 3000
"""For each instance. Shorter runs come first."""


@dataclass(frozen=True)
class WorkedStep:
    rule: Rule
    variables: tuple[Variable, ...]
    compiler: Compiler
    before: State
    bindings: Bindings
    after: State
    run: str
    """The name of the schedule or the instance that it comes from."""
    history: tuple[str, ...]
    """The steps before it."""

    def named_values(self) -> list[tuple[Term, Hashable]]:
        """Its parameters, its outcome and its abbreviations."""
        terms = [*self.rule.parameters, *self.rule.outcome, *abbreviations(self.rule)]
        return [(term, self.compiler.term(term)(self.before, self.bindings)) for term in terms]

    def changed(self) -> list[tuple[Variable, tuple[Hashable, ...]]]:
        before, after = self.before.cells, self.after.cells
        cells = [cell for cell in before | after if before.get(cell) != after.get(cell)]
        return [(v, at) for v in self.variables for name, at in sorted(cells) if name == v.name]

    def consulted(self) -> list[tuple[Variable, tuple[Hashable, ...]]]:
        """The cells that its guards read, and that it leaves as they are."""
        terms = list(parts_of(self.rule.guards))
        bound = {term.bound for term in terms if isinstance(term, Quantified)}
        reads = [t for t in terms if isinstance(t, Read) and bound.isdisjoint(parts_of([t]))]
        cells = [(read.variable, self._indices(read)) for read in reads]
        return [cell for cell in dict.fromkeys(cells) if cell not in self.changed()]

    def _indices(self, read: Read) -> tuple[Hashable, ...]:
        return tuple(self.compiler.term(i)(self.before, self.bindings) for i in read.indices)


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
        bindings = {each.name: getattr(action, each.name) for each in rule.parameters}
        bindings |= {each.name: getattr(step, each.name) for each in rule.outcome}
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
