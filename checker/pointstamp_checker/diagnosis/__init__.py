"""Finding the cause of a violation in a user's own code.

Each module knows one kind of fault, and looks for it in a few runs of its own, so that an ordinary
step pays nothing.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from pointstamp_checker.bench import Bench, Conditions, Run
from pointstamp_checker.counterexample import Counterexample
from pointstamp_checker.diagnosis.arrival import find_order_dependence
from pointstamp_checker.diagnosis.cuts import find_dependence_on_cuts
from pointstamp_checker.diagnosis.forgetting import find_forgotten_state
from pointstamp_checker.diagnosis.impurity import find_impurity
from pointstamp_checker.diagnosis.loops import find_endless_loop
from pointstamp_checker.diagnosis.mutation import find_change_by_receiver, find_change_by_sender
from pointstamp_checker.diagnosis.rerun import Cause, Rerun
from pointstamp_checker.diagnosis.settings import find_state_in_settings
from pointstamp_checker.diagnosis.sharing import SHARED, find_shared_state, find_shared_vertex
from pointstamp_checker.diagnosis.watchdog import STUCK, watchdog
from pointstamp_checker.event_time.wording import telling_time
from pointstamp_checker.monitors.monitor import BreachError
from pointstamp_checker.monitors.termination import ENDLESS
from pointstamp_checker.river.audit import audit_program
from pointstamp_checker.scenario import Scenario
from pointstamp_checker.schedule import Schedule, Setting
from pointstamp_checker.survivors import Survivors
from pointstamp_checker.userland.shared_state import SharedState
from pointstamp_spec.properties import DETERMINISM, INVARIANT, TERMINATION

__all__ = ["audit", "audit_river", "can_shrink", "diagnose", "watchdog"]

Finder = Callable[[Rerun], Cause | None]

_AUDITED = "audited"
_FINDERS: tuple[Finder, ...] = (
    find_state_in_settings,
    find_shared_vertex,
    find_change_by_sender,
    find_shared_state,
    find_impurity,
    find_change_by_receiver,
)
# In the plain plan, each function has an operator of its own to be blamed.
_FAIR = Schedule(Setting(optimise=False), ())
_SMALLER_INPUTS_TRIED = 24


def audit(bench: Bench, trusts_flow: bool = False) -> Counterexample | None:
    """Look for the faults that every schedule might hide alike. The result needs no shrinking.

    If it `trusts_flow`, it looks only for those that the runtime may have too.
    """
    return _audit_vertices(bench, trusts_flow) or audit_river(bench, is_brief=True)


def audit_river(bench: Bench, is_brief: bool = False) -> Counterexample | None:
    """Its runs are of other forms of the program, so the result has no steps."""
    finding = audit_program(bench, is_brief)
    if finding is None:
        return None
    breach = BreachError(finding.broken, _AUDITED, finding.text)
    run = Run(Setting(), Survivors(), breach=breach)
    return Counterexample(bench.scenario, run, breach, run.schedule, cause=finding.text)


def _audit_vertices(bench: Bench, trusts_flow: bool) -> Counterexample | None:
    finders: list[Finder] = [] if trusts_flow else [*_FINDERS]
    finders += [find_dependence_on_cuts] if bench.scenario.has_event_time else []
    if not finders:
        return None
    if DETERMINISM.name not in bench.conditions.properties or bench.baseline is None:
        return None
    scenario, most_steps = bench.scenario, _most_steps(len(bench.baseline.steps))
    with _globals_kept(scenario) as keep_first_values, telling_time(scenario.timeline):
        rerun = Rerun(scenario, bench.conditions, _FAIR, most_steps)
        for finder in finders:
            if cause := finder(rerun):
                rerun, cause = _on_fewer_records(finder, rerun, cause, bench.conditions, most_steps)
                keep_first_values(cause)
                run = replace(rerun.control, steps=rerun.control.steps[: cause.steps])
                breach = BreachError(DETERMINISM, _AUDITED, cause.text)
                return Counterexample(rerun.scenario, run, breach, run.schedule, cause=cause.text)
    return None


def diagnose(found: Counterexample, conditions: Conditions) -> Counterexample:
    """The same counterexample, with its cause if that is in the user's code."""
    if found.cause or not can_shrink(found.breach):
        return found
    if found.breach.fault == ENDLESS or found.schedule.cycle:
        cause = find_endless_loop(found)
        return replace(found, cause=cause.text) if cause else found

    scenario, most_steps = found.scenario, _most_steps(len(found.run.steps))
    may_recover = found.run.setting.checkpoints or found.run.setting.drill
    of_recovery = (find_state_in_settings, find_forgotten_state) if may_recover else ()
    finders = dict.fromkeys([*of_recovery, *_FINDERS])
    with _globals_kept(scenario) as keep_first_values, telling_time(scenario.timeline):
        reruns = [Rerun(scenario, conditions, each, most_steps) for each in (_FAIR, found.schedule)]
        causes = (finder(rerun) for finder in finders for rerun in reruns)
        if cause := next(filter(None, causes), None):
            keep_first_values(cause)
            return replace(found, cause=_with_symptom(cause, found.breach), is_contrasted=False)
        if cause := find_order_dependence(found, reruns[-1]):
            return replace(found, cause=f"{cause.text}\n{found.breach.explanation}")
    return found


def can_shrink(breach: BreachError) -> bool:
    """Whether running other schedules is a cheap way to see the same breach again."""
    return breach.fault not in (STUCK, _AUDITED)


def _most_steps(usual: int) -> int:
    """Room for the plain plan, and an end to an experiment that makes a loop endless."""
    return 4 * usual + 1_000


@contextmanager
def _globals_kept(scenario: Scenario) -> Iterator[Callable[[Cause], None]]:
    """Puts the flow's globals back as they are now. If they are the fault, as they first were."""
    wanted = [SharedState(scenario.shared.variables)]

    def keep_first_values(cause: Cause) -> None:
        if cause.kind == SHARED:
            wanted.append(scenario.shared)

    try:
        yield keep_first_values
    finally:
        wanted[-1].restore()


def _with_symptom(cause: Cause, breach: BreachError) -> str:
    """A failed invariant or an exception says something of its own. Other breaches only guess."""
    is_telling = breach.property in (INVARIANT.name, TERMINATION.name)
    return f"{breach.explanation}\n{cause.text}" if is_telling else cause.text


def _on_fewer_records(
    finder: Finder, rerun: Rerun, cause: Cause, conditions: Conditions, most_steps: int
) -> tuple[Rerun, Cause]:
    attempts = iter(range(_SMALLER_INPUTS_TRIED))
    while True:
        for scenario, _ in zip(_halves(rerun.scenario), attempts, strict=False):
            smaller = Rerun(scenario, conditions, _FAIR, most_steps)
            again = None if smaller.control.breach else finder(smaller)
            if again and _first_line(again) == _first_line(cause):
                rerun, cause = smaller, again
                break
        else:
            return rerun, cause


def _first_line(cause: Cause) -> str:
    return cause.text.partition(".")[0]


def _halves(scenario: Scenario) -> Iterator[Scenario]:
    for name, epochs in scenario.inputs.items():
        choices = _either_half(epochs)
        if len(epochs) == 1:
            choices = [[half] for half in _either_half(epochs[0])]
        for fewer in choices:
            yield scenario.with_inputs({**scenario.inputs, name: fewer})


def _either_half(items: list[Any]) -> list[list[Any]]:
    middle = len(items) // 2
    return [items[:middle], items[middle:]] if middle else []
