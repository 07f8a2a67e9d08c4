"""The replay that a failed check writes beside each schedule file."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from pointstamp_checker.alone import judging
from pointstamp_checker.alone.changes import Change
from pointstamp_checker.alone.subject import Finding
from pointstamp_checker.counterexample import Counterexample
from pointstamp_checker.diagnosis.watchdog import STUCK
from pointstamp_checker.explorer.lock_step import LockStep
from pointstamp_checker.explorer.model_alone import engine_for
from pointstamp_checker.explorer.opening import Opened, with_other_run
from pointstamp_checker.explorer.page.export import FEW_VALUES, replay_html
from pointstamp_checker.explorer.stepping import Explorer
from pointstamp_checker.options import Options
from pointstamp_checker.report import Report, Violation
from pointstamp_spec.properties import TERMINATION

_LONGEST_SCHEDULE = 2_000


def with_replays(report: Report, found: Sequence[Counterexample], options: Options) -> Report:
    """`found` has a counterexample for each of the report's violations."""

    def opened(index: int) -> Opened | None:
        each = found[index]
        # To meet a stuck callback again would only waste as much time again.
        if each.breach.fault == STUCK:
            return None
        engine = LockStep(each.scenario, each.schedule.setting, options, each.baseline)
        # The explorer would look for the step at fault, and an endless run has none.
        violated = None if each.breach.property == TERMINATION.name else each.breach.property
        run = Opened(engine, each.schedule.moves, violated)
        return with_other_run(run, each.scenario, options, each.baseline)

    return _with_pages(report, opened)


def with_replays_of_the_model(report: Report, found: Sequence[Finding], change: Change) -> Report:
    def opened(index: int) -> Opened | None:
        each = found[index]
        is_quick = judging.can_shrink(each)
        return Opened(engine_for(each.subject, change), each.moves) if is_quick else None

    return _with_pages(report, opened)


def _with_pages(report: Report, opened: Callable[[int], Opened | None]) -> Report:
    violations, notes = list(report.violations), list(report.notes)
    for index, violation in enumerate(violations):
        try:
            violations[index] = _with_page(violation, opened(index))
        except Exception as error:  # Whatever goes wrong here, the violation must be reported.
            notes.append(f"No replay page was written for {violation.file}: {error!r:.200}")
    return replace(report, violations=violations, notes=notes)


def _with_page(violation: Violation, opened: Opened | None) -> Violation:
    if opened is None or violation.steps > _LONGEST_SCHEDULE:
        return violation
    page = Path(violation.file).with_suffix(".html")
    try:
        explorer = Explorer(opened._replace(other=None))
        is_short = opened.other is not None and len(opened.other.moves) <= _LONGEST_SCHEDULE
        other = Explorer(opened.other) if opened.other and is_short else None
        html = replay_html(explorer, FEW_VALUES, violation.explanation, other)
    finally:
        if opened.engine.scenario:  # The run may have changed the flow's globals.
            opened.engine.scenario.shared.restore()
    page.write_text(html, encoding="utf-8")
    return replace(violation, page=str(page))
