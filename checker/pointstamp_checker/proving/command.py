"""The `pointstamp prove` command."""

import json
import sys
import time
from contextlib import redirect_stdout
from pathlib import Path

import click

from pointstamp import InputError
from pointstamp_checker.proving import report
from pointstamp_checker.proving.outcomes import settle
from pointstamp_proofs.export import export
from pointstamp_proofs.kernel import Status


@click.command()
@click.option(
    "--rules",
    "rules_file",
    metavar="FILE",
    type=click.Path(path_type=Path),
    help="A Python file whose rules replace those of the same names.",
)
@click.option("--axioms", "with_axioms", is_flag=True, help="List each theorem's axioms.")
@click.option(
    "--export",
    "folder",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="Also write each obligation as SMT-LIB, in a new or empty folder.",
)
@click.option("--seed", type=click.IntRange(0, 2**31 - 1), default=0, help="The solver's seed.")
@click.option("--json", "as_json", is_flag=True, help="Print the theorems as one JSON object.")
def prove(
    rules_file: Path | None, with_axioms: bool, folder: Path | None, seed: int, as_json: bool
) -> None:
    """Prove the theorems from the rules, with Z3, for every size.

    Exits with 1 if a theorem is refuted or changed rules are found to do harm. Otherwise it exits
    with 0 if every theorem is proved, and with 3 if not.
    """
    began = time.perf_counter()
    if folder:
        _make_empty_folder(folder)
    with redirect_stdout(sys.stderr):
        outcomes, harms = settle(rules_file, seed)
    if folder:
        export([outcome.result.theorem for outcome in outcomes], folder)
    if as_json:
        click.echo(json.dumps(report.as_json(outcomes, harms)))
    else:
        click.echo(report.as_text(outcomes, harms, time.perf_counter() - began, with_axioms))
    sys.exit(1 if harms else _exit_status({outcome.status for outcome in outcomes}))


def _make_empty_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise InputError(f"cannot export to {folder}: it is not empty")
    except OSError as error:
        raise InputError(f"cannot export to {folder}: {error.strerror}") from error


def _exit_status(statuses: set[Status]) -> int:
    if statuses == {Status.PROVED}:
        return 0
    return 1 if Status.REFUTED in statuses else 3
