"""The `pointstamp prove` command."""

import json
import sys
import textwrap
import time

import click

from pointstamp_proofs import kernel
from pointstamp_proofs.kernel import Result, Status
from pointstamp_proofs.theorems import theorems


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print the theorems as one JSON object.")
def prove(as_json: bool) -> None:
    """Prove from the rules, with Z3, that notifications are safe at any size.

    Exits with 0 if every theorem is proved, 1 if one is refuted, and 3 otherwise.
    """
    began = time.perf_counter()
    results = kernel.prove(theorems())
    seconds = time.perf_counter() - began
    if as_json:
        click.echo(json.dumps({"theorems": [_as_json(result) for result in results]}))
    else:
        click.echo(_report(results, seconds))
    sys.exit(_exit_status({result.status for result in results}))


def _exit_status(statuses: set[Status]) -> int:
    if statuses == {Status.PROVED}:
        return 0
    return 1 if Status.REFUTED in statuses else 3


def _as_json(result: Result) -> dict[str, object]:
    return {
        "name": result.theorem.name,
        "status": result.status.value,
        "obligations": len(result.theorem.obligations),
        "assumes": [assumption.value for assumption in result.theorem.assumes],
    }


def _report(results: list[Result], seconds: float) -> str:
    lines = []
    for result in results:
        lines += [f"{result.status:<9}{result.theorem.name}", _indented(result.theorem.statement)]
        lines += [_indented(f"! {each.obligation}: {each.reason}") for each in result.failures]
    assumed = {assumption for result in results for assumption in result.theorem.assumes}
    lines += ["", "Trusted:", *(_bulleted(each.value) for each in Trusted if each in assumed)]
    proved = sum(result.status is Status.PROVED for result in results)
    obligations = sum(len(result.theorem.obligations) for result in results)
    summary = f"{proved} of {len(results)} theorems proved: {obligations} obligations"
    return "\n".join([*lines, "", f"{summary} in {seconds:.1f} s."])


def _indented(text: str) -> str:
    return textwrap.indent(textwrap.fill(text, 71), " " * 9)


def _bulleted(text: str) -> str:
    return textwrap.fill(text, 80, initial_indent="  - ", subsequent_indent="    ")
