"""Counting what a check has covered, and drawing the verdict from it."""

import time
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from pointstamp.river.lowering import RiverFlow
from pointstamp.support.wording import counted
from pointstamp_checker.bench import Bench
from pointstamp_checker.coverage import Coverage
from pointstamp_checker.exhaustive.explorer import Ending
from pointstamp_checker.exhaustive.search import Search
from pointstamp_checker.history import Crashed
from pointstamp_checker.monitors import notification_safety
from pointstamp_checker.monitors.determinism import compared_outputs
from pointstamp_checker.moves import Ask, Move
from pointstamp_checker.options import PROPERTY_NAMES, Options, is_chosen
from pointstamp_checker.report import Goal, Report, Status, Verdict, Violation
from pointstamp_checker.schedule import Setting
from pointstamp_checker.sometimes import SITUATIONS
from pointstamp_checker.strategies.trial import Trial
from pointstamp_model import WITH_RECOVERY
from pointstamp_spec.actions import Start
from pointstamp_spec.properties import (
    CONFORMANCE,
    DETERMINISM,
    EXACTLY_ONCE,
    LOW_WATERMARK,
    NOTIFICATION_SAFETY,
    OF_RIVER,
    PROPERTIES,
    RECOVERY_EQUIVALENCE,
    Property,
)
from pointstamp_spec.rules import RULES

if TYPE_CHECKING:
    from pointstamp_checker.solver import Enumeration

__all__ = ["PROPERTY_NAMES", "Tally"]

_NOTHING_APPLIES = (
    "None of the chosen properties applies, so nothing was judged. recovery-equivalence needs "
    "--crashes, notification-safety a vertex with on_notify, determinism an output that is not "
    "order_dependent, low-watermark an input with event time, and invariant a declared invariant."
)


class Tally:
    """A premise must be reached in each named flow to which it applies, not just in some."""

    def __init__(self, benches: list[Bench], options: Options, seed: int) -> None:
        self.seed = seed
        self.schedules = 0
        self.searches: list[Search] = []
        self.enumerations: list[Enumeration] = []
        self.goals: list[Goal] = []
        users = dict.fromkeys(each for bench in benches for each in bench.scenario.properties)
        for special in (LOW_WATERMARK, *OF_RIVER):
            if special.name in options.properties:
                users[special] = None
            elif not is_chosen(special, options.properties):
                users.pop(special, None)
        self.selected = options.properties | {each.name for each in users}
        self._properties = (*PROPERTIES, *users)
        self._options = options
        self._began = time.monotonic()
        self._depth = 0
        self._reached: dict[Bench, set[str]] = {bench: set() for bench in benches}
        self._reached_anywhere: set[str] = set()
        self._situations: set[str] = set()
        self._flows: dict[str, None] = {}
        self._generated: set[str] = set()
        self._sources: Counter[str] = Counter()
        self._steps: Counter[str] = Counter()
        self._moves: Counter[type[Move]] = Counter()
        self._crashes: Counter[str] = Counter()

    def add(self, trial: Trial) -> None:
        run, scenario, steps = trial.run, trial.bench.scenario, len(trial.run.steps)
        self.schedules += 1
        self._sources[trial.source] += 1
        self._depth = max(self._depth, steps)
        self._note_premises(trial.bench, run.reached)
        self._situations |= run.situations
        if trial.bench in self._reached:
            self._flows[scenario.name] = None
        elif trial.source == "generated":
            self._generated.add(str(scenario.params))
        self._steps["all"] += steps
        self._steps["model"] += steps * (CONFORMANCE.name in run.reached)
        if self._options.processes and run.setting == Setting(*run.setting[:2]):
            self._steps["process"] += steps
        self._moves.update(type(step.move) for step in run.steps)
        starts = sum(stage.starts for stage in scenario.plan().stages.values())
        self._moves[Start] += starts * scenario.workers
        for step in run.steps if run.setting.checkpoints else ():
            faults = (each.fault for each in step.events if isinstance(each, Crashed))
            self._crashes.update(fault or "between steps" for fault in faults)

    def progress(self) -> str:
        steps = self._steps["all"] + sum(search.progress.steps for search in self.searches)
        rate = steps / max(time.monotonic() - self._began, 1e-3)
        parts = [counted(self.schedules, "schedule")]
        if states := sum(search.progress.states for search in self.searches):
            parts.append(f"{states:,} states")
        parts += [f"{rate:,.0f} steps/s", f"depth {self._depth:,}", f"seed {self.seed}"]
        return ", ".join(parts)

    def report(self, violations: list[Violation], more_notes: list[str]) -> Report:
        """Call this once, when the searches have been closed."""
        for search in self.searches:
            self._add_search(search)
        for bench in self._reached:
            self._note_premises(bench, bench.audited)
        coverage = self._coverage()
        violated = {violation.property for violation in violations}
        statuses: dict[str, Status] = {}
        notes = list(self._notes_on_inputs())
        for each in self._properties:
            if each.name in violated:
                statuses[each.name] = "violated"
            elif each.name in self.selected:
                statuses[each.name] = self._status(each, was_cut_short=bool(violations))
                if statuses[each.name] == "unreached" and not violations:
                    notes += [note for note in self._advice(each) if note not in notes]
        doubts = [] if violations else list(self._doubts(coverage))
        if set(statuses.values()) <= {"inapplicable"}:
            doubts.append(_NOTHING_APPLIES)

        verdict: Verdict = "holds"
        if violations:
            verdict = "violated"
        elif "unreached" in statuses.values() or doubts or not self.schedules:
            verdict = "inconclusive"
        totals = self.schedules, self._steps["all"], round(time.monotonic() - self._began, 3)
        notes += dict.fromkeys([*doubts, *self._notes_on_searches(), *more_notes])
        return Report(
            verdict, self.seed, *totals, statuses, violations, self.goals, coverage, notes
        )

    def _note_premises(self, bench: Bench, reached: set[str]) -> None:
        self._reached_anywhere |= reached
        if bench in self._reached:
            self._reached[bench] |= reached

    def _add_search(self, search: Search) -> None:
        covered = search.progress
        self._note_premises(search.bench, covered.reached)
        self._situations |= covered.situations
        self._moves += covered.taken
        steps = covered.taken.total() - covered.taken[Ask]
        self._steps.update(all=steps, model=steps * search.bench.uses_model)
        if covered.states and search.bench.uses_model:
            self._note_premises(search.bench, {CONFORMANCE.name})

    def _coverage(self) -> Coverage:
        can_crash = self._options.crashes > 0
        rules = WITH_RECOVERY if can_crash else RULES
        situations = [n for n, each in SITUATIONS.items() if can_crash or not each.needs_crashes]
        searches = [search.summary() for search in self.searches]
        return Coverage(
            flows=list(self._flows),
            generated_flows=len(self._generated),
            schedules=dict(self._sources),
            crashes=dict(self._crashes),
            rules={rule.name: self._moves[kind] for kind, rule in rules.items()},
            sometimes={name: name in self._situations for name in situations},
            searches=[each for each in searches if each.states or each.processes],
            classes=[each.summary() for each in self.enumerations],
            model_steps=self._steps["model"],
            process_steps=self._steps["process"],
            depth=self._depth,
        )

    def _status(self, judged: Property, was_cut_short: bool) -> Status:
        if judged is EXACTLY_ONCE and any(each.scenario.repeated_inputs for each in self._reached):
            return "inapplicable"
        is_reached = judged.name in self._reached_anywhere
        if self._lacking(judged):
            return "sampled" if is_reached and was_cut_short else "unreached"
        if not is_reached:
            return "inapplicable"
        complete = [search.bench for search in self.searches if search.ending is Ending.COMPLETE]
        concerned = [bench for bench in self._reached if _applies(judged, bench)]
        is_searched = concerned and judged not in OF_RIVER
        is_exhausted = is_searched and all(bench in complete for bench in concerned)
        return "exhausted" if is_exhausted and not was_cut_short else "sampled"

    def _lacking(self, judged: Property) -> list[Bench]:
        return [
            bench
            for bench, reached in self._reached.items()
            if (judged.name not in reached and _applies(judged, bench))
            or (judged is CONFORMANCE and bench.model_obstacle)
        ]

    def _doubts(self, coverage: Coverage) -> Iterator[str]:
        """What keeps a check without a violation from holding, besides its premises."""
        settled = {goal.name for goal in self.goals} - {
            goal.name for goal in self.goals if goal.outcome == "unknown"
        }
        for name in sorted(self._options.goals - settled):
            yield f"The goal {name} was neither reached nor proved impossible."
        for each in coverage.classes if self._options.strategies == {"z3"} else ():
            if each.unknowns and not each.reached:
                yield f"Z3 answered unknown to every question about {each.flow}."
        if self._options.strategies == {"exhaustive"}:
            yield from self._notes_on_searches()

    def _notes_on_searches(self) -> Iterator[str]:
        for search in self.searches:
            if search.ending is Ending.UNCONFIRMED:
                yield (
                    f"The exhaustive search of {search.bench.scenario.name} met a failure that did "
                    "not recur in a plain run. The likely cause is state that a deep copy of a "
                    "vertex shares with the original, as in a closure or a global."
                )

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
            hint = " on_notify runs only for a time that was given to notify_at."
            yield (
                f"{judged.name} says nothing until {judged.premise}, which did not happen in "
                f"{', '.join(names)}. Give inputs that lead there, or allow more schedules or time."
                f"{hint if judged is NOTIFICATION_SAFETY else ''}"
            )

    def _notes_on_inputs(self) -> Iterator[str]:
        for scenario in (bench.scenario for bench in self._reached):
            for name in scenario.repeated_inputs:
                yield (
                    f"Input {name!r} of {scenario.name} keeps duplicates, so delivery is at least "
                    "once, and exactly-once is not claimed. Its epochs were fed twice."
                )
            for name in scenario.plan().inputs:
                if name not in scenario.inputs:
                    advice = "List some epochs where it is declared: sample=[[...], [...]]."
                    if isinstance(scenario.flow, RiverFlow):
                        advice = "Give it a sample in the program."
                    yield (
                        f"Input {name!r} of {scenario.name} has no records to check with. {advice}"
                    )


def _applies(judged: Property, bench: Bench) -> bool:
    if judged not in PROPERTIES:
        return judged in bench.scenario.properties
    if judged is RECOVERY_EQUIVALENCE:
        return bench.conditions.crashes > 0
    if judged is NOTIFICATION_SAFETY:
        return notification_safety.applies_to(bench.scenario.plan())
    return judged is not DETERMINISM or bool(compared_outputs(bench.scenario))
