"""What a check of the model alone has covered, and the verdict that follows."""

import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from pointstamp.support.wording import counted
from pointstamp_checker.alone import claims, judging
from pointstamp_checker.alone.changes import Change
from pointstamp_checker.alone.flows import FlowSubject
from pointstamp_checker.alone.searching import BreadthFirst, Run
from pointstamp_checker.alone.subject import Finding, Subject
from pointstamp_checker.coverage import Coverage
from pointstamp_checker.exhaustive.search import Searched
from pointstamp_checker.monitors import notification_safety
from pointstamp_checker.monitors.determinism import compared_outputs
from pointstamp_checker.options import PROPERTY_NAMES, Options
from pointstamp_checker.report import Report, Status, Verdict, Violation
from pointstamp_spec import properties, recovery, rules
from pointstamp_spec.rule_files import changed_names
from pointstamp_spec.rulebook import DATAFLOW, RULE_SETS

_PREMISES = {
    claims.NOTIFICATION_SAFETY: rules.NOTIFY.name,
    properties.EXACTLY_ONCE.name: rules.RECEIVE.name,
    claims.PROGRESS_SAFETY: rules.FLUSH.name,
    claims.FRONTIERS_NEVER_MOVE_BACK: rules.FLUSH.name,
    claims.CONSISTENT_CUT: recovery.COMMIT.name,
    claims.RECOVERY_EQUIVALENCE: recovery.RECOVER.name,
}
"""The rule that must take a step before a property has been put to any test."""


@dataclass(eq=False)
class Account:
    """What has been done with one subject."""

    subject: Subject
    rule_set: str
    search: BreadthFirst | None = None
    finding: Finding | None = None
    obstacle: str | None = None
    """Why the model cannot run it."""
    is_out_of_memory: bool = False
    sources: Counter[str] = field(default_factory=Counter)
    depth: int = 0
    _taken: Counter[str] = field(default_factory=Counter)
    _has_ended: bool = False

    def add(self, source: str, subject: Subject, run: Run) -> None:
        self.sources[source] += 1
        self.depth = max(self.depth, len(run.moves))
        self._taken.update(map(subject.rule_of, run.moves))
        self._has_ended |= run.has_ended

    @property
    def schedules(self) -> int:
        return self.sources.total()

    @property
    def states(self) -> int:
        return self.search.states if self.search else 0

    @property
    def taken(self) -> Counter[str]:
        """The steps of each rule."""
        return self._taken + self.search.taken if self.search else self._taken

    def is_about(self, name: str) -> bool:
        """Whether a property applies."""
        subject = self.subject
        if not isinstance(subject, FlowSubject):
            return name in claims.THEOREMS[self.rule_set]
        match name:
            case claims.NOTIFICATION_SAFETY:
                return notification_safety.applies_to(subject.scenario.plan())
            case claims.CONSISTENT_CUT | claims.RECOVERY_EQUIVALENCE:
                return subject.latitude.crashes > 0
            case properties.DETERMINISM.name:
                return not subject.latitude.deviations and bool(compared_outputs(subject.scenario))
            case properties.INVARIANT.name:
                return bool(subject.scenario.invariants)
        return name in _PREMISES or name == properties.TERMINATION.name

    def has_reached(self, name: str) -> bool:
        if not isinstance(self.subject, FlowSubject):
            return bool(self.taken)
        if name in _PREMISES:
            return _PREMISES[name] in self.taken
        outputs = self.subject.outputs
        if name == properties.DETERMINISM.name:
            return bool(outputs and outputs.has_compared)
        if name == properties.INVARIANT.name:
            return bool(outputs and outputs.has_judged_invariants)
        return self._has_ended or bool(self.search and self.search.has_an_end)

    def has_exhausted(self, name: str) -> bool:
        if not (self.search and self.search.is_complete):
            return False
        return name != properties.TERMINATION.name or not self.search.has_a_cycle()

    def summary(self) -> Searched | None:
        if (search := self.search) is None:
            return None
        reason = "its budget was spent"
        if self.finding or self.is_out_of_memory:
            reason = "it found a violation" if self.finding else "it reached its limit of memory"
        extent = search.states, search.transitions, 0, search.depth, 1
        name, bounds, is_complete = self.subject.name, self.subject.bounds, search.is_complete
        if isinstance(self.subject, FlowSubject) and self.subject.latitude.deviations:
            # One probe is searched at several sizes.
            name += f" on {counted(self.subject.scenario.workers, 'worker')}"
            name += " with crashes" * bool(self.subject.latitude.crashes)
        return Searched(name, is_complete, bounds, *extent, None if is_complete else reason)


class Accounts:
    def __init__(self, options: Options, change: Change, seed: int) -> None:
        self.all: list[Account] = []
        self._options = options
        self._change = change
        self._seed = seed
        self._began = time.monotonic()

    def open(self, subject: Subject, rule_set: str) -> Account:
        self.all.append(Account(subject, rule_set))
        return self.all[-1]

    @property
    def schedules(self) -> int:
        return sum(account.schedules for account in self.all)

    @property
    def states(self) -> int:
        return sum(account.states for account in self.all)

    def progress(self) -> str:
        covered = counted(self.schedules, "schedule"), f"{self.states:,} states"
        return f"{', '.join(covered)}, seed {self._seed}"

    def report(self, violations: list[Violation]) -> Report:
        statuses = {name: self._status(name, bool(violations)) for name in self._properties()}
        statuses |= {each.property: "violated" for each in violations}
        doubts = [] if violations else list(self._doubts(statuses))
        verdict: Verdict = "violated" if violations else "inconclusive" if doubts else "holds"
        coverage = self._coverage()
        totals = (
            self.schedules,
            sum(coverage.rules.values()),
            round(time.monotonic() - self._began, 3),
        )
        notes = [f"The model ran alone, under {self._change}. No runtime follows them.", *doubts]
        return Report(verdict, self._seed, *totals, statuses, violations, [], coverage, notes)

    def _properties(self) -> Iterator[str]:
        chosen = self._options.properties
        yield from (name for name in PROPERTY_NAMES if name in chosen)
        judged = judging.judged(chosen)
        for rule_set in dict.fromkeys(account.rule_set for account in self.all):
            for theorem in claims.THEOREMS[rule_set]:
                if rule_set != DATAFLOW.name or theorem in judged:
                    yield claims.property_of(theorem)
        if any(account.is_about(properties.INVARIANT.name) for account in self.all):
            yield properties.INVARIANT.name

    def _status(self, name: str, was_cut_short: bool) -> Status:
        concerned = [account for account in self.all if account.is_about(name)]
        if not concerned:
            return "inapplicable"
        reached = [account.has_reached(name) for account in concerned]
        if not (any(reached) if was_cut_short else all(reached)):
            return "unreached"
        is_exhausted = all(account.has_exhausted(name) for account in concerned)
        return "exhausted" if is_exhausted and not was_cut_short else "sampled"

    def _doubts(self, statuses: dict[str, Status]) -> Iterator[str]:
        """What keeps a check without a violation from holding."""
        for account in self.all:
            if account.obstacle:
                yield f"The model cannot run {account.subject.name}: {account.obstacle}."
            if isinstance(account.subject, FlowSubject) and not account.subject.scenario.inputs:
                yield f"{account.subject.name} has no records to check with. Give it a sample."
        for name in [name for name, status in statuses.items() if status == "unreached"]:
            lacking = [
                a.subject.name for a in self.all if a.is_about(name) and not a.has_reached(name)
            ]
            yield (
                f"The premise of {name} was not reached in {', '.join(dict.fromkeys(lacking))}. "
                "Give inputs that lead there, or allow more schedules or time."
            )
        if set(statuses.values()) <= {"inapplicable"}:
            yield "None of the chosen properties applies, so nothing was judged."
        taken = {rule for account in self.all for rule in account.taken}
        taken |= {rules.START.name for account in self.all if _has_started(account)}
        for name in [name for name in changed_names(self._change.rulebook) if name not in taken]:
            needs_crashes = any(name == rule.name for rule in recovery.RULES.values())
            advice = " It needs --crashes." * (needs_crashes and not self._options.crashes)
            yield f"The changed rule {name!r} never took a step.{advice}"

    def _coverage(self) -> Coverage:
        taken = sum((account.taken for account in self.all), Counter[str]())
        searches = [summary for account in self.all if (summary := account.summary())]
        crashes = taken[recovery.CRASH.name]
        names = [rule.name for rule_set in RULE_SETS for rule in rule_set.rules]
        return Coverage(
            flows=list(dict.fromkeys(each.subject.name for each in self.all if each.taken)),
            generated_flows=0,
            schedules=dict(sum((account.sources for account in self.all), Counter[str]())),
            crashes={"between steps": crashes} if crashes else {},
            rules={name: taken[name] for name in names if taken[name]},
            sometimes={},
            searches=searches,
            classes=[],
            model_steps=0,
            process_steps=0,
            depth=max([each.depth for each in self.all] + [each.depth for each in searches]),
        )


def _has_started(account: Account) -> bool:
    """Starts that are taken as soon as they can be are no moves, and so are not counted."""
    subject = account.subject
    if not isinstance(subject, FlowSubject) or not account.taken:
        return False
    return any(stage.starts for stage in subject.scenario.plan().stages.values())
