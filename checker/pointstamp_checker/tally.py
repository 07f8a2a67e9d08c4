"""Counting what a check has covered, and drawing the verdict from it."""

from collections import Counter
from collections.abc import Iterator

from pointstamp_checker.bench import Bench
from pointstamp_checker.history import Crashed
from pointstamp_checker.monitors import notification_safety
from pointstamp_checker.monitors.determinism import compared_outputs
from pointstamp_checker.report import Coverage, Report, Status, Verdict, Violation
from pointstamp_checker.strategies.trial import Trial
from pointstamp_spec.properties import (
    CONFORMANCE,
    DETERMINISM,
    NOTIFICATION_SAFETY,
    PROPERTIES,
    RECOVERY_EQUIVALENCE,
    Property,
)

PROPERTY_NAMES = tuple(each.name for each in PROPERTIES)


class Tally:
    """A premise must be reached in each named flow to which it applies, not just in some."""

    def __init__(self, benches: list[Bench], on_processes: bool) -> None:
        self.schedules = 0
        self.steps = 0
        self._on_processes = on_processes
        self._reached: dict[Bench, set[str]] = {bench: set() for bench in benches}
        self._reached_anywhere: set[str] = set()
        self._flows: dict[str, None] = {}
        self._generated: set[str] = set()
        self._sources: Counter[str] = Counter()
        self._step_counts: Counter[str] = Counter()
        self._crashes: Counter[str] = Counter()

    def add(self, trial: Trial) -> None:
        run, scenario = trial.run, trial.bench.scenario
        self.schedules += 1
        self.steps += len(run.steps)
        self._sources[trial.source] += 1
        self._reached_anywhere |= run.reached
        if trial.bench in self._reached:
            self._reached[trial.bench] |= run.reached
            self._flows[scenario.name] = None
        else:
            self._generated.add(str(scenario.params))
        if CONFORMANCE.name in run.reached:
            self._step_counts["model"] += len(run.steps)
        if self._on_processes and run.setting.budget is None and not run.setting.checkpoints:
            self._step_counts["process"] += len(run.steps)
        for event in (each for step in run.steps for each in step.events):
            if isinstance(event, Crashed):
                self._crashes[event.fault or "between steps"] += 1
        if trial.source == "z3":
            self._step_counts.update(z3=len(run.steps), followed=trial.solver_steps)

    def progress(self) -> str:
        return f"{self.schedules:,} schedules, {self.steps:,} steps"

    def report(
        self, selected: frozenset[str], violations: list[Violation], seed: int, seconds: float
    ) -> Report:
        violated = {violation.property for violation in violations}
        statuses: dict[str, Status] = {}
        notes = list(self._notes_on_inputs())
        for each in PROPERTIES:
            if each.name in violated:
                statuses[each.name] = "violated"
            elif each.name in selected:
                statuses[each.name] = self._status(each, was_cut_short=bool(violations))
                if statuses[each.name] == "unreached" and not violations:
                    notes += self._advice(each)

        verdict: Verdict = "holds"
        if violations:
            verdict = "violated"
        elif "unreached" in statuses.values() or not self.schedules:
            verdict = "inconclusive"
        counts = [self._step_counts[kind] for kind in ("model", "process", "z3", "followed")]
        coverage = Coverage(
            list(self._flows),
            len(self._generated),
            dict(self._sources),
            dict(self._crashes),
            *counts,
        )
        totals = self.schedules, self.steps, round(seconds, 3)
        return Report(verdict, seed, *totals, statuses, violations, coverage, notes)

    def _status(self, judged: Property, was_cut_short: bool) -> Status:
        is_reached = judged.name in self._reached_anywhere
        if self._lacking(judged):
            return "sampled" if is_reached and was_cut_short else "unreached"
        return "sampled" if is_reached else "inapplicable"

    def _lacking(self, judged: Property) -> list[Bench]:
        return [
            bench
            for bench, reached in self._reached.items()
            if (judged.name not in reached and _applies(judged, bench))
            or (judged is CONFORMANCE and bench.model_obstacle)
        ]

    def _advice(self, judged: Property) -> Iterator[str]:
        names = []
        for bench in self._lacking(judged):
            if judged in (CONFORMANCE, RECOVERY_EQUIVALENCE) and bench.model_obstacle:
                yield (
                    f"The model cannot run {bench.scenario.name}: {bench.model_obstacle}. Give "
                    "the class a __deepcopy__ or __getstate__, or choose the other properties "
                    "with --property."
                )
            elif bench.scenario.inputs:
                names.append(bench.scenario.name)
        if names:
            yield (
                f"{judged.name} says nothing until {judged.premise}, which did not happen in "
                f"{', '.join(names)}. Give inputs that lead there, or allow more schedules or time."
            )

    def _notes_on_inputs(self) -> Iterator[str]:
        for scenario in (bench.scenario for bench in self._reached):
            for name in scenario.plan().inputs:
                if name not in scenario.inputs:
                    yield (
                        f"Input {name!r} of {scenario.name} has no records to check with. List "
                        f"some epochs: flow.input({name!r}, sample=[[...], [...]])."
                    )


def _applies(judged: Property, bench: Bench) -> bool:
    if judged is RECOVERY_EQUIVALENCE:
        return bench.conditions.crashes > 0
    if judged is NOTIFICATION_SAFETY:
        return notification_safety.applies_to(bench.scenario.plan())
    return judged is not DETERMINISM or bool(compared_outputs(bench.scenario))
