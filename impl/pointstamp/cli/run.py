"""`pointstamp run`."""

import json
import sys
from dataclasses import asdict
from typing import Any

import click

from pointstamp.cli.options import named_values, param_option, with_options
from pointstamp.dataflow.flow import blueprint_of
from pointstamp.errors import InputError
from pointstamp.io.dead_letters import SUFFIX as DEAD_LETTERS
from pointstamp.loading import load_flow
from pointstamp.monitoring.options import DEFAULT_STALL_AFTER
from pointstamp.nodes import options as cluster
from pointstamp.recovery import options as recovery
from pointstamp.runtime import launch
from pointstamp.runtime.binding import OutputBinding
from pointstamp.runtime.cluster import MOST_WORKERS
from pointstamp.runtime.job import Result
from pointstamp.runtime.outputs import Discard
from pointstamp.support.wording import counted
from pointstamp.tracing.recorder import check_trace_path


@click.command()
@click.argument("reference", metavar="FLOW")
@click.option(
    "--input",
    "inputs",
    metavar="NAME=PATH",
    multiple=True,
    callback=named_values,
    help="Read an input from a file, a glob, an s3:// or kafka:// URL, or standard input with -.",
)
@click.option(
    "--output",
    "outputs",
    metavar="NAME=PATH",
    multiple=True,
    callback=named_values,
    help="Write an output to a file, a folder/ of parts, a URL, or standard output with -. "
    "The output INPUT.dead-letters takes the rows of an input that cannot be read.",
)
@click.option(
    "--input-option",
    "input_options",
    metavar="NAME.OPTION=VALUE",
    multiple=True,
    callback=named_values,
    help="How to read a file: encoding, separator, header-line, decimal, dates, missing or follow.",
)
@click.option(
    "--output-option",
    "output_options",
    metavar="NAME.OPTION=VALUE",
    multiple=True,
    callback=named_values,
    help="How to write a file: escape-formulas.",
)
@param_option
@click.option(
    "--workers",
    type=click.IntRange(1, MOST_WORKERS),
    default=1,
    show_default=True,
    help="How many worker processes to run.",
)
@click.option(
    "--epoch-size",
    metavar="RECORDS",
    type=click.IntRange(min=1),
    help="Cut each input into epochs of this many records. By default a file is one epoch.",
)
@click.option(
    "--budget",
    metavar="BYTES",
    type=click.IntRange(min=1),
    default=launch.DEFAULT_BUDGET,
    show_default=True,
    help="Pause the sources while a worker has more than this waiting.",
)
@click.option(
    "--checkpoint-dir",
    metavar="DIR",
    help="Keep checkpoints in this folder or at s3://BUCKET/PREFIX, and resume from any there.",
)
@click.option(
    "--checkpoint-every",
    metavar="SECONDS",
    type=float,
    help=f"How often to take one, and so to publish.  [default: {recovery.DEFAULT_EVERY:g}]",
)
@click.option(
    "--checkpoint-mode",
    type=click.Choice(recovery.MODES),
    help="Save the vertices each time, or log their callbacks.  [default: snapshot]",
)
@click.option(
    "--at-least-once",
    is_flag=True,
    help="Publish without waiting for a checkpoint. A crash may then repeat records.",
)
@click.option(
    "--max-restarts",
    metavar="N",
    type=click.IntRange(min=0),
    help=f"Give up after this many that got no further.  [default: {recovery.DEFAULT_RESTARTS}]",
)
@click.option(
    "--hang-timeout",
    metavar="SECONDS",
    type=float,
    help=f"Restart when one callback takes longer.  [default: {recovery.DEFAULT_HANG_TIMEOUT:g}]",
)
@click.option(
    "--drop-unmatched-state",
    is_flag=True,
    help="Resume without the saved state of operators that the flow no longer has.",
)
@click.option(
    "--rebalance",
    is_flag=True,
    help="Move key ranges between the workers whenever their load is skewed.",
)
@click.option(
    "--ray",
    metavar="ADDRESS",
    help="Run the workers on the Ray cluster whose head is at HOST:PORT, or on this node's: auto.",
)
@click.option(
    "--placement",
    type=click.Choice(cluster.PLACEMENTS),
    help="Put the workers on as many nodes as possible, or on as few.  [default: spread]",
)
@click.option(
    "--ray-wait",
    metavar="SECONDS",
    type=float,
    help=f"How long to wait for the cluster's CPUs.  [default: {cluster.DEFAULT_RAY_WAIT:g}]",
)
@click.option(
    "--node-timeout",
    metavar="SECONDS",
    type=float,
    help=f"Give a node up after this much silence.  [default: {cluster.DEFAULT_NODE_TIMEOUT:g}]",
)
@click.option("--tls", is_flag=True, help="Encrypt all that the job sends between nodes.")
@click.option(
    "--trace",
    metavar="FILE",
    help="Record every step of the job in this file, for `pointstamp validate`.",
)
@click.option(
    "--monitor",
    is_flag=True,
    help="Serve the job's live state and Prometheus metrics on loopback, and print the URL.",
)
@click.option(
    "--monitor-port",
    metavar="PORT",
    type=click.IntRange(0, 65535),
    help="Serve the monitor on this port, in place of any free one.",
)
@click.option(
    "--stall-after",
    metavar="SECONDS",
    type=float,
    default=DEFAULT_STALL_AFTER,
    help=f"Log what the job waits for, after this long.  [default: {DEFAULT_STALL_AFTER:g}]",
)
@click.option("--json", "as_json", is_flag=True, help="Print the run's figures as JSON.")
def run(
    reference: str,
    inputs: dict[str, str],
    outputs: dict[str, str],
    input_options: dict[str, str],
    output_options: dict[str, str],
    params: dict[str, str],
    workers: int,
    epoch_size: int | None,
    budget: int,
    trace: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Run a dataflow.

    FLOW is a bundled example's name, file.py, file.py:name or module:name.
    """
    flow = load_flow(reference, params)
    plan = flow.plan()
    for name in inputs:
        blueprint_of(flow).input(name)
    for name in plan.inputs.keys() - inputs.keys() - blueprint_of(flow).defaults.keys():
        raise InputError(f"input {name!r} is not bound; add --input {name}=PATH")
    if trace is not None:
        check_trace_path(trace, {"the flow's file": reference.partition(":")[0]})
    sinks: dict[str, OutputBinding] = {name: Discard() for name in plan.outputs}
    sinks.update(with_options("output", outputs, output_options))
    if "-" in outputs.values() and sys.stdout is None:
        raise InputError("standard output is closed")
    results_on_terminal = "-" in outputs.values() and sys.stdout.isatty()
    result = launch.run(
        flow,
        with_options("input", inputs, input_options),
        sinks,
        workers=workers,
        epoch_size=epoch_size,
        budget=budget,
        progress=sys.stderr.isatty() and not results_on_terminal,
        trace=trace,
        **options,
    )
    _report(result, outputs, as_json)


def _report(result: Result, bound: dict[str, str], as_json: bool) -> None:
    for name, records in result.records_by_output.items():
        if name not in bound:
            advice = f" (keep them with --output {name}=PATH)" if records else ""
            click.echo(f"{name}: {counted(records, 'record')}{advice}", err=True)
        elif records and name.endswith(DEAD_LETTERS):
            click.echo(f"{name}: {counted(records, 'row')} could not be read", err=True)
    if as_json:
        fields = "seconds", "records_in", "records_out", "restarts"
        figures = {field: getattr(result, field) for field in fields}
        if result.moves:
            figures["moves"] = list(map(asdict, result.moves))
        click.echo(json.dumps(figures))
    elif sys.stderr.isatty():
        summary = f"{counted(result.records_in, 'record')} in, {result.records_out:,} out"
        click.echo(f"{summary}, in {result.seconds:.2f} s", err=True)
