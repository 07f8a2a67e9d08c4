"""The `pointstamp explore` command."""

import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from pointstamp.cli.options import param_option
from pointstamp_checker.explorer.stepping import Explorer


@click.command()
@click.argument("source", metavar="FLOW|SCHEDULE_FILE")
@click.option(
    "--port", type=click.IntRange(0, 65535), help="The page's port. The default is a free one."
)
@click.option("--no-browser", is_flag=True, help="Only print the page's URL.")
@click.option(
    "--terminal",
    is_flag=True,
    help="Explore at a prompt, or by a script on standard input, in place of the page.",
)
@param_option
@click.option("--workers", type=int, help="How many workers run the flow. The default is 2.")
@click.option(
    "--crashes",
    type=int,
    default=0,
    help="The most crashes that random play puts in one run. You can always crash by hand.",
)
@click.option("--mutant", metavar="NAME", help="Begin with one of `pointstamp mutants` planted.")
@click.option(
    "--rules",
    metavar="FILE",
    type=click.Path(path_type=Path),
    help="Step through the model alone, under the changed rules in this file.",
)
@click.option("--flow", metavar="FLOW", help="The flow to run, in place of a schedule file's own.")
@click.option(
    "--callback-seconds",
    type=float,
    help="After how long a callback counts as stuck. The default is 5.",
)
def explore(source: str, port: int | None, no_browser: bool, terminal: bool, **others: Any) -> None:
    """Take a flow's steps one at a time, in the model and the runtime together.

    A counterexample from `pointstamp check` opens at its failing step.
    """
    if terminal and port is not None:
        raise click.UsageError("--port is for the page, and --terminal serves none")
    explorer = Explorer(source, **others)
    if not terminal:
        import_module("pointstamp_checker.explorer.page").serve(explorer, port, not no_browser)
        return
    from pointstamp_checker.explorer.terminal import run_prompt, run_script

    if sys.stdin.isatty():
        run_prompt(explorer)
    else:
        run_script(explorer, sys.stdin.buffer)
