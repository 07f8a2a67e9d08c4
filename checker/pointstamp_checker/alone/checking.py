"""A check under changed rules: random and exhaustive runs of the model alone."""

import math
import secrets
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from random import Random

from pointstamp import InputError
from pointstamp_checker import campaign
from pointstamp_checker.alone import claims, files, judging, searching
from pointstamp_checker.alone.accounts import Account, Accounts
from pointstamp_checker.alone.changes import Change
from pointstamp_checker.alone.flows import FlowSubject, Latitude
from pointstamp_checker.alone.instances import INSTANCES, InstanceSubject
from pointstamp_checker.alone.probes import probes
from pointstamp_checker.alone.searching import BreadthFirst, Chooser
from pointstamp_checker.alone.subject import Finding, Move, Node
from pointstamp_checker.bench import OutOfTimeError
from pointstamp_checker.options import Options
from pointstamp_checker.report import Report, Violation
from pointstamp_checker.scenario import Scenario
from pointstamp_checker.storage import schedule_file
from pointstamp_checker.strategies.trial import random_setting
from pointstamp_model import CopyError
from pointstamp_spec.rulebook import DATAFLOW

_STEPS_PER_TURN = 200
_STATES_PER_MEGABYTE = 200


def check_alone(
    scenarios: list[Scenario],
    options: Options,
    rules: Path,
    is_suite: bool = False,
    on_progress: Callable[[Accounts], None] = lambda accounts: None,
) -> Report:
    """The suite is joined by the probes, and is left out if no rule of a dataflow has changed."""
    _refuse_what_needs_a_runtime(options)
    change = Change.from_file(rules)
    check = _Check(options, change, is_suite, on_progress)
    with campaign.prepared(options):
        check.add_instances()
        if not is_suite or DATAFLOW.name in change.rule_sets:
            check.add_flows(scenarios)
        report = check.report()
    if not report.violations:
        return report
    from pointstamp_checker.explorer.page import failures  # The explorer is built on this module.

    return failures.with_replays_of_the_model(report, check.concluded, change)


def _refuse_what_needs_a_runtime(options: Options) -> None:
    given = {
        "a mutant": options.mutant,
        "real processes": options.processes,
        "a goal": options.goals,
        "that strategy": not options.strategies & {"random", "exhaustive"},
    }
    for name in [name for name, is_given in given.items() if is_given]:
        raise InputError(
            f"changed rules cannot be checked with {name}: the model runs alone, under random "
            "and exhaustive schedules"
        )


class _Check:
    def __init__(
        self,
        options: Options,
        change: Change,
        is_suite: bool,
        on_progress: Callable[[Accounts], None],
    ) -> None:
        self._options = options
        self._change = change
        self._is_suite = is_suite
        self._on_progress = on_progress
        self._judged = judging.judged(options.properties)
        seed = secrets.randbelow(1_000_000) if options.seed is None else options.seed
        self._random = Random(seed)
        self._accounts = Accounts(options, change, seed)
        self._flows: list[tuple[Account, FlowSubject]] = []
        self._instances: list[Account] = []
        self.concluded: list[Finding] = []
        """One for each of the report's violations."""
        self._samples = "random" in options.strategies
        self._has_no_limit = options.seconds is None and options.schedules is None
        self._deadline = time.monotonic() + (options.seconds or math.inf)

    def add_instances(self) -> None:
        for rule_set in self._change.rule_sets:
            for instance in INSTANCES.get(rule_set, ()):
                subject = InstanceSubject(instance, self._change.rulebook)
                self._instances.append(self._accounts.open(subject, rule_set))

    def add_flows(self, scenarios: list[Scenario]) -> None:
        rulebook, options = self._change.rulebook, self._options
        latitude = Latitude(options.crashes, options.in_flight)
        subjects = probes(rulebook, options.crashes) if self._is_suite else []
        subjects += [FlowSubject(scenario, rulebook, latitude) for scenario in scenarios]
        for subject in subjects:
            account = self._accounts.open(subject, DATAFLOW.name)
            if subject.scenario.inputs:
                self._flows.append((account, subject))

    def report(self) -> Report:
        with suppress(OutOfTimeError):
            for account in self._instances:
                while self._is_open(account) and self._can_search(account):
                    self._search(account)
            if self._has_no_limit:
                usual, longer = campaign.DEFAULT_SECONDS, campaign.DEFAULT_SECONDS_TO_EXHAUST
                self._deadline = time.monotonic() + (usual if self._samples else longer)
            while self._take_a_round():
                pass
        findings = [account.finding for account in self._accounts.all if account.finding]
        return self._accounts.report(list(map(self._violation, findings)))

    def _take_a_round(self) -> bool:
        """Returns whether any flow had more to do."""
        has_done_more = False
        for account, subject in self._flows:
            if self._accounts.schedules >= (self._options.schedules or math.inf):
                return False
            try:
                has_done_more |= self._is_open(account) and self._take_a_turn(account, subject)
            except CopyError as error:
                account.obstacle = str(error)
        return has_done_more

    def _take_a_turn(self, account: Account, subject: FlowSubject) -> bool:
        if not account.schedules and not subject.latitude.deviations:
            self._run_fairly(account, subject)
            return True
        will_sample = self._samples and not self._has_enough_schedules(account)
        if will_sample:
            self._sample(account, subject)
        will_search = self._wants_search(account) and self._can_search(account)
        if will_search:
            self._search(account)
        return will_sample or will_search

    def _has_enough_schedules(self, account: Account) -> bool:
        return self._has_no_limit and account.schedules >= campaign.DEFAULT_SCHEDULES_PER_FLOW

    def _wants_search(self, account: Account) -> bool:
        """A limit on schedules gives a search one turn for each."""
        if "exhaustive" not in self._options.strategies or not self._is_open(account):
            return False
        if self._has_enough_schedules(account):
            return account.states < campaign.DEFAULT_STATES_PER_FLOW
        steps = account.search.transitions if account.search else 0
        return steps < (self._options.schedules or math.inf) * _STEPS_PER_TURN

    def _run_fairly(self, account: Account, subject: FlowSubject) -> None:
        rulebook, max_steps = self._change.rulebook, self._options.max_steps
        subject.outputs, run = judging.judged_outputs(
            subject.scenario, rulebook, max_steps, self._judged, self._timed
        )
        account.add("fair", subject, run)
        self._note(account, run.findings.values())

    def _sample(self, account: Account, subject: FlowSubject) -> None:
        if not subject.latitude.deviations:
            subject = subject.with_setting(random_setting(subject.scenario, self._random))
        choose = self._timed(searching.randomly(subject, self._random))
        run = judging.run_to_the_end(subject, choose, self._options.max_steps, self._judged)
        account.add("random", subject, run)
        self._note(account, run.findings.values())

    def _search(self, account: Account) -> None:
        self._look_at_the_clock()
        account.search = account.search or BreadthFirst(account.subject)
        account.search.advance(_STEPS_PER_TURN)
        self._note(account, account.search.findings.values())

    def _can_search(self, account: Account) -> bool:
        if account.search and account.search.is_complete:
            return False
        account.is_out_of_memory = (
            self._accounts.states > self._options.memory * _STATES_PER_MEGABYTE
        )
        return not account.is_out_of_memory

    def _is_open(self, account: Account) -> bool:
        """A flow stops at its first violation, and so does the suite, and each rule set."""
        is_named = account.rule_set == DATAFLOW.name and not self._is_suite
        fellows = [each for each in self._accounts.all if each.rule_set == account.rule_set]
        return not account.obstacle and not any(
            e.finding for e in ([account] if is_named else fellows)
        )

    def _note(self, account: Account, findings: Iterable[Finding]) -> None:
        is_protocol = account.rule_set != DATAFLOW.name
        for finding in findings:
            if is_protocol or finding.breach.theorem in self._judged or judging.is_fatal(finding):
                account.finding = account.finding or finding
        self._on_progress(self._accounts)

    def _timed(self, choose: Chooser) -> Chooser:
        def choose_in_time(node: Node) -> Move | None:
            self._look_at_the_clock()
            return choose(node)

        return choose_in_time

    def _look_at_the_clock(self) -> None:
        if time.monotonic() > self._deadline:
            raise OutOfTimeError

    def _violation(self, finding: Finding) -> Violation:
        if judging.can_shrink(finding):
            finding = searching.shrink(finding)
        self.concluded.append(finding)
        stored = files.encode(finding, self._change, self._options)
        file = schedule_file.write(stored, self._options.folder)
        explanation = judging.explain(finding, self._change)
        if stored.get("flow", "an instance") is None:
            explanation += "\n  The flow is no module's global, so a replay needs --flow FLOW."
        violated = claims.property_of(finding.breach.theorem)
        return Violation(violated, len(finding.moves), str(file), finding.subject.name, explanation)
