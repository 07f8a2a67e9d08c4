"""The commands that write a data set: `pointstamp warp ingest` and `compact`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import click

from pointstamp.cli.options import named_values
from pointstamp.errors import InputError
from pointstamp.io.options import file_from_text
from pointstamp.support.wording import counted

_Function = TypeVar("_Function", bound=Callable[..., Any])

_shard_rows = click.option(
    "--shard-rows", type=click.IntRange(min=1), help="About how many rows a shard has."
)


def _pairs(flag: str, name: str, metavar: str, help: str) -> Callable[[_Function], _Function]:
    return click.option(
        flag, name, metavar=metavar, multiple=True, callback=named_values, help=help
    )


@click.command()
@click.argument("file")
@click.option("--out", required=True, metavar="DIR", help="The data set's folder.")
@click.option(
    "--index",
    "indices",
    metavar="FIELD=KIND[:COLUMNS]",
    multiple=True,
    help="KIND is text, tag, range, location or area. Rows are clustered by the first index.",
)
@click.option("--append", is_flag=True, help="Add to the data set, instead of replacing it.")
@click.option("--format", help="csv, tsv, jsonl, parquet, geojson, geojsonl or pb.")
@_pairs("--type", "types", "COLUMN=TYPE", "text, int, float, bool, date or time.")
@_pairs(
    "--option",
    "options",
    "OPTION=VALUE",
    "encoding, separator, header-line, decimal, dates, missing.",
)
@click.option("--proto", metavar="FILE", help="A .proto with the records' type and its indices.")
@click.option("--message", metavar="NAME", help="The records' type, if the .proto has several.")
@click.option(
    "--proto-path",
    "proto_paths",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    multiple=True,
    help="A further folder in which imports are sought.",
)
@_pairs("--column-set", "column_sets", "NAME=FIELDS", "Fields to store in files of their own.")
@click.option("--shard-key", metavar="FIELD", help="Keep rows with equal values in one shard.")
@_shard_rows
@click.option("--row-group-rows", type=click.IntRange(min=1), help="The rows of a row group.")
@click.option(
    "--row-copies/--no-row-copies",
    default=None,
    help="Spend disk to make every index fast. By default, done if there are several.",
)
@click.option(
    "--bad-places",
    type=click.Choice(["refuse", "keep", "skip"]),
    default="refuse",
    show_default=True,
    help="What to do with rows whose coordinates are missing or impossible.",
)
def ingest(
    file: str, out: str, options: dict[str, str], column_sets: dict[str, str], **others: Any
) -> None:
    """Make an indexed data set from FILE."""
    with _extra():
        from pointstamp.warp.fdb.database import Database
        from pointstamp.warp.fdb.ingest import ingest as ingest_file

    sets = {name: [each.strip() for each in text.split(",")] for name, text in column_sets.items()}
    given = {name: value for name, value in others.items() if value is not None}
    written = ingest_file(file_from_text(file, options), out, column_sets=sets, **given)

    database = Database.open(out)
    shards = counted(len(database.shards()), "shard")
    lines = [f"wrote {counted(written.rows, 'row')}; {out} has {database.rows:,} in {shards}"]
    for field in database.schema:
        lines.append(f"  {field.name}: {field.type}")
    lines += [f"{name!r} is text, since {cause}" for name, cause in written.doubts.items()]
    if written.bad_places.count:
        fate = "kept" if others["bad_places"] == "keep" else "skipped"
        lines.append(f"{fate}: {written.bad_places}")
    click.echo("\n".join(lines), err=True)


@click.command()
@click.argument("folder", metavar="DIR")
@_shard_rows
def compact(folder: str, shard_rows: int | None) -> None:
    """Merge what appends have added to the data set in DIR."""
    with _extra():
        from pointstamp.warp.fdb import writing
        from pointstamp.warp.fdb.database import Database

    writing.compact(folder, shard_rows=shard_rows or writing.SHARD_ROWS)
    database = Database.open(folder)
    rows, shards = counted(database.rows, "row"), counted(len(database.shards()), "shard")
    click.echo(f"{folder} has {rows} in {shards}", err=True)


@contextmanager
def _extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(f"{error.name} is missing: pip install 'pointstamp[warp]'") from None
