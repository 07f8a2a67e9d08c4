"""`pointstamp warp`. The extra is imported only when one of its commands runs."""

import sys
from collections.abc import Callable
from contextlib import closing
from typing import TYPE_CHECKING, Any, Literal

import click

from pointstamp.cli.options import named_values
from pointstamp.cli.warp_ingest import compact, ingest
from pointstamp.errors import InputError

if TYPE_CHECKING:
    from pointstamp.warp import Session

Engine = Literal["adhoc", "beam"]


@click.group(commands=[ingest, compact])
def warp() -> None:
    """Index and query data in space and time."""


def _session_options(command: Callable[..., None]) -> Callable[..., None]:
    options = [
        click.option(
            "--db",
            "data_sets",
            metavar="NAME=DIR",
            multiple=True,
            callback=named_values,
            help='The folder of the data set that fdb("NAME") reads.',
        ),
        click.option("--engine", type=click.Choice(["adhoc", "beam"]), default="adhoc"),
        click.option(
            "--workers", type=int, help="Worker processes; by default, one for each core."
        ),
        click.option("--timeout", type=float, metavar="SECONDS", help="The time limit of a query."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


@warp.command()
@click.argument("text")
@_session_options
@click.option("--no-indices", is_flag=True, help="Read every shard and row group.")
@click.option("--explain", is_flag=True, help="Print the query's phases, and do not run it.")
@click.option("--statistics", is_flag=True, help="Say on standard error what the query read.")
@click.option("--map", "map_path", metavar="FILE", help="Draw the rows in an .html or .svg file.")
@click.option("--color", metavar="FIELD", help="The field that colours the map.")
@click.option("--geometry", metavar="FIELD", help="The field that the map draws.")
def query(
    text: str,
    data_sets: dict[str, str],
    engine: Engine,
    workers: int | None,
    timeout: float | None,
    no_indices: bool,
    explain: bool,
    statistics: bool,
    map_path: str | None,
    color: str | None,
    geometry: str | None,
) -> None:
    """Run the WFL query TEXT, and print its rows as JSON Lines. With -, read it from stdin."""
    if (color or geometry) and not map_path:
        raise InputError("--color and --geometry are for a map; add --map FILE")
    with _session(data_sets, workers) as session:
        text = sys.stdin.read() if text == "-" else text
        if explain:
            click.echo(session.explain(text, use_indices=not no_indices))
            return
        execution = session._execution(engine, timeout, not no_indices)
        with closing(session._batches(text, execution)) as batches:
            if map_path:
                _draw(batches, map_path, color, geometry)
            else:
                _print(batches)
        if statistics:
            click.echo(execution.statistics, err=True)


@warp.command()
@_session_options
def shell(
    data_sets: dict[str, str], engine: Engine, workers: int | None, timeout: float | None
) -> None:
    """Run queries at a prompt that completes fields and values, and keeps variables."""
    with _session(data_sets, workers) as session:
        from pointstamp.warp.shell import Shell

        Shell(session, engine, timeout).run()


def _session(data_sets: dict[str, str], workers: int | None) -> "Session":
    try:
        from pointstamp.warp import Session
    except ModuleNotFoundError as error:
        raise InputError(str(error)) from None
    return Session(data_sets, workers=workers)


def _print(batches: Any) -> None:
    from pointstamp.warp.display.values import json_of
    from pointstamp.warp.python_values import python_rows

    for batch in batches:
        sys.stdout.buffer.write("".join(f"{json_of(row)}\n" for row in python_rows(batch)).encode())
    sys.stdout.flush()


def _draw(batches: Any, path: str, color: str | None, geometry: str | None) -> None:
    import pyarrow as pa

    from pointstamp.warp.display.maps import check_map_path, check_map_size, draw

    check_map_path(path)
    held, rows = [], 0
    for batch in batches:
        held.append(batch)
        rows += len(batch)
        check_map_size(rows)
    if not rows:
        raise InputError("the query gave no rows, so there is no map to draw")
    draw(pa.Table.from_batches(held), color, geometry).save(path)
    click.echo(f"wrote {path}", err=True)
