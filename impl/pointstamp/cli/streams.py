"""`pointstamp streams`."""

import json
from dataclasses import asdict
from pathlib import Path

import click

from pointstamp.streams.folder import Role, reported
from pointstamp.streams.listing import StreamListing, add_consumer, list_streams, remove
from pointstamp.streams.urls import checked_name
from pointstamp.support.wording import counted

_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.group()
def streams() -> None:
    """List the streams between dataflows, and add or remove their peers."""


@streams.command("list")
@click.argument("folder", type=_FOLDER)
@click.option("--json", "as_json", is_flag=True, help="Print the list as one JSON object.")
def list_command(folder: Path, as_json: bool) -> None:
    """List the streams in a folder, with their producers, consumers and backlogs."""
    with reported(folder):
        listings = list_streams(folder.absolute())
    if as_json:
        click.echo(json.dumps({"streams": list(map(asdict, listings))}))
    else:
        click.echo("\n".join(map(_describe, listings)) or f"{folder} holds no stream")


@streams.command("add")
@click.argument("stream", metavar="FOLDER/NAME", type=click.Path(path_type=Path))
@click.option("--consumer", required=True, help="The name= that its URL will have.")
def add_command(stream: Path, consumer: str) -> None:
    """Keep a stream's records from now on for a consumer that has yet to start."""
    checked_name(stream.name, "stream")
    with reported(stream):
        add_consumer(stream.absolute(), checked_name(consumer, "consumer"))


@streams.command("remove")
@click.argument("stream", metavar="FOLDER/NAME", type=_FOLDER)
@click.option("--consumer", help="Keep nothing more for this consumer.")
@click.option("--producer", help="Let no watermark wait for this producer.")
@click.option("--force", is_flag=True, help="Even if it is up, or is a producer with a backlog.")
def remove_command(stream: Path, consumer: str | None, producer: str | None, force: bool) -> None:
    """Remove a consumer or a producer for good."""
    if (consumer is None) == (producer is None):
        raise click.UsageError("give either --consumer or --producer")
    role: Role = "producer" if consumer is None else "consumer"
    with reported(stream):
        remove(stream.absolute(), role, consumer or producer or "", force)


def _describe(listing: StreamListing) -> str:
    lines = [f"stream {listing.name}"]
    for role, peers in ("producer", listing.producers), ("consumer", listing.consumers):
        for peer in peers:
            records = counted(peer.backlog, "record")
            backlog = f"a backlog of {records} in {peer.bytes:,} bytes"
            backlog = backlog if peer.backlog else "no backlog"
            lines.append(f"{role} {peer.name}: {peer.state}, with {backlog}")
    return "\n  ".join(lines)
