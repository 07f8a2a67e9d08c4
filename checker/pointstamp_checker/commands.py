"""The `pointstamp check`, `replay` and `mutants` commands."""

import atexit
import gc
import json
import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

import click
from rich.console import Console

from pointstamp import InputError
from pointstamp.cli.options import param_option
from pointstamp.runtime.cluster import check_worker_count
from pointstamp.support.garbage import seldom_collecting
from pointstamp.support.wording import counted
from pointstamp_checker import junit, replaying, suite
from pointstamp_checker.alone.accounts import Accounts
from pointstamp_checker.alone.checking import check_alone
from pointstamp_checker.api import goals_named, properties_named, scenario_of
from pointstamp_checker.campaign import Suite, run_campaign
from pointstamp_checker.diagnosis import watchdog
from pointstamp_checker.mutants import MUTANTS
from pointstamp_checker.options import (
    DEFAULT_MEMORY,
    KNOWN_PROPERTIES,
    STRATEGY_NAMES,
    Options,
    selection,
)
from pointstamp_checker.report import Report
from pointstamp_checker.sometimes import SITUATIONS
from pointstamp_checker.tally import Tally

_EXIT_STATUSES = {"holds": 0, "violated": 1, "inconclusive": 3}
_DEFAULT_WORKERS = 2
_SUITE_CRASHES = 2
_SECONDS_BETWEEN_LINES = 5.0
_SECONDS_BETWEEN_UPDATES = 0.1

_callback_seconds = click.option(
    "--callback-seconds",
    type=float,
    help="After how long a callback counts as stuck. The default is 5.",
)


def _rules(meaning: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return click.option("--rules", metavar="FILE", type=click.Path(path_type=Path), help=meaning)


@click.command()
@click.argument("flows", metavar="[FLOW]...", nargs=-1)
@click.option(
    "--strategy",
    "strategies",
    type=click.Choice(STRATEGY_NAMES),
    multiple=True,
    help="Where schedules come from. The default is all.",
)
@click.option(
    "--property",
    "properties",
    type=click.Choice(KNOWN_PROPERTIES),
    multiple=True,
    help="A property to judge. The default is all.",
)
@click.option(
    "--goal",
    "goals",
    type=click.Choice([*SITUATIONS, "all"]),
    multiple=True,
    help="A situation to find a schedule for. The default is none.",
)
@click.option("--seed", type=int, help="With --schedules, this fixes the report.")
@click.option("--seconds", type=float, help="Stop searching after this long.")
@click.option("--schedules", type=int, help="Stop after this many schedules.")
@click.option("--max-steps", type=int, help="After how many steps a run counts as endless.")
@_callback_seconds
@click.option(
    "--in-flight",
    type=int,
    default=1,
    help="Exhaustive search: the most announcements in one channel, or 0 for no bound. "
    "The default is 1.",
)
@click.option(
    "--reduction/--no-reduction",
    default=True,
    help="Exhaustive search: whether to leave out equivalent interleavings.",
)
@click.option("--cores", type=int, help="Exhaustive search: how many processes share it.")
@click.option(
    "--memory",
    type=int,
    metavar="MB",
    default=DEFAULT_MEMORY,
    show_default=True,
    help="Exhaustive search: stop at this much memory.",
)
@click.option("--processes", is_flag=True, help="Take the steps on real worker processes.")
@param_option
@click.option("--workers", type=int, help="How many workers run the flow. The default is 2.")
@click.option(
    "--crashes",
    type=int,
    help="The most crashes in one run. The default is 0, or 2 for the bundled suite.",
)
@click.option(
    "--keep-duplicates",
    metavar="INPUT",
    multiple=True,
    help="An input that keeps duplicates, or has weak producers. Its epochs are fed twice.",
)
@click.option("--mutant", metavar="NAME", help="Plant one of `pointstamp mutants` in the runtime.")
@_rules("Run the model alone, under the changed rules in this file, or naive-back-pressure.")
@click.option(
    "--junit",
    "junit_file",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also write the report as JUnit XML.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the report as one JSON object.")
def check(flows: tuple[str, ...], junit_file: Path | None, as_json: bool, **others: Any) -> None:
    """Run flows under many schedules, in the runtime and the model, and judge every run.

    With no FLOW, checks the bundled suite for 25 seconds. Exits with 0 if every property holds,
    1 if one is violated, and 3 if that is not known.
    """
    # Python would take seconds to free, one by one, the states of a large search.
    atexit.register(gc.freeze)
    subject = ", ".join(flows) or "the bundled suite"
    if junit_file:
        junit.refuse_to_replace_another_file(junit_file)
        junit.write_error(junit_file, subject, "The check did not finish.")
    try:
        with seldom_collecting():
            report = _check(flows, **others)
    except InputError as error:
        if junit_file:
            junit.write_error(junit_file, subject, str(error))
        raise
    click.echo(json.dumps(report.as_json()) if as_json else report)
    if junit_file:
        junit.write_report(junit_file, subject, report)
    sys.exit(_EXIT_STATUSES[report.verdict])


def _check(
    flows: tuple[str, ...],
    strategies: tuple[str, ...],
    properties: tuple[str, ...],
    goals: tuple[str, ...],
    callback_seconds: float | None,
    params: dict[str, str],
    workers: int | None,
    crashes: int | None,
    rules: Path | None,
    keep_duplicates: tuple[str, ...],
    **others: Any,
) -> Report:
    options = Options(
        properties_named(properties),
        selection("strategy", strategies, STRATEGY_NAMES),
        crashes=(0 if flows else _SUITE_CRASHES) if crashes is None else crashes,
        goals=goals_named(goals),
        **others,
    )
    count = _DEFAULT_WORKERS if workers is None else workers
    check_worker_count(count)
    bundled = None
    if flows:
        with redirect_stdout(sys.stderr):
            scenarios = [scenario_of(flow, count, params) for flow in dict.fromkeys(flows)]
        scenarios = [each.keeping_duplicates(keep_duplicates) for each in scenarios]
    elif params or keep_duplicates:
        raise click.UsageError(f"--{'param' if params else 'keep-duplicates'} needs a FLOW")
    else:
        scenarios = suite.bundled(count)
        bundled = Suite([count] if workers or options.processes else [2, 3, 1])
    subject = counted(len(scenarios), "flow") if rules is None else f"the model under {rules}"
    with watchdog(callback_seconds), _progress(f"Checking {subject}") as on_progress:
        if rules is not None:
            return check_alone(scenarios, options, rules, not flows, on_progress)
        return run_campaign(scenarios, options, bundled, on_progress)


@click.command()
@click.argument("file", metavar="SCHEDULE_FILE", type=click.Path(path_type=Path))
@click.option("--flow", metavar="FLOW", help="The flow to run, in place of the file's own.")
@_rules("The changed rules to run, in place of those that the file names.")
@_callback_seconds
def replay(
    file: Path, flow: str | None, rules: Path | None, callback_seconds: float | None
) -> None:
    """Run a saved schedule again. Exits with 1 if its violation recurs, and 0 if not."""
    with redirect_stdout(sys.stderr):
        outcome = replaying.replay(file, flow, rules=rules, callback_seconds=callback_seconds)
    click.echo(outcome.text)
    sys.exit(1 if outcome.is_violated else 0)


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print a list of names and descriptions.")
def mutants(as_json: bool) -> None:
    """List the faults that `check --mutant` can plant in the runtime."""
    listed = [{"name": each.name, "description": each.description} for each in MUTANTS.values()]
    lines = [f"{each['name']:<26}{each['description']}" for each in listed]
    click.echo(json.dumps(listed) if as_json else "\n".join(lines))


@contextmanager
def _progress(title: str) -> Iterator[Callable[[Tally | Accounts], None]]:
    """A live line on a terminal. Anywhere else, a line at the start and then every few seconds."""
    console = Console(stderr=True)
    if not console.is_terminal:
        yield _paced(lambda text: click.echo(f"{title}: {text}", err=True), _SECONDS_BETWEEN_LINES)
        return
    with console.status(title) as status:
        yield _paced(lambda text: status.update(f"{title}: {text}"), _SECONDS_BETWEEN_UPDATES)


def _paced(show: Callable[[str], None], interval: float) -> Callable[[Tally | Accounts], None]:
    last_shown = -math.inf

    def on_progress(tally: Tally | Accounts) -> None:
        nonlocal last_shown
        if time.monotonic() - last_shown >= interval:
            last_shown = time.monotonic()
            show(tally.progress())

    return on_progress
