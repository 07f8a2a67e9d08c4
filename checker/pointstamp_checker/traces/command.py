"""`pointstamp validate`."""

import json
import sys
from dataclasses import asdict

import click

from pointstamp_checker.traces import interleaving


@click.command()
@click.argument("path", metavar="TRACE_FILE")
@click.option("--json", "as_json", is_flag=True, help="Print the verdict as JSON.")
def validate(path: str, as_json: bool) -> None:
    """Check a trace against the rules.

    The trace is from `pointstamp run --trace`, or from another engine. The exit status is 0 if it
    is valid, 1 if it breaks a rule, 2 if it is malformed, and 3 if it is unfinished.
    """
    verdict = interleaving.validate(path)
    if as_json:
        click.echo(json.dumps(asdict(verdict)))
    else:
        # JSON can hold half of a surrogate pair in a name, and no terminal can.
        report = str(verdict).encode(errors="backslashreplace").decode()
        click.echo(report, err=verdict.verdict == "malformed")
    sys.exit(verdict.exit_status)
