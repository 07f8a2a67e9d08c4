"""`pointstamp checkpoints`."""

import datetime
import json
from dataclasses import asdict

import click

from pointstamp.errors import CheckpointError
from pointstamp.io.paths import scheme_of
from pointstamp.recovery.inspection import Listing, inspect_store
from pointstamp.recovery.store import store_at
from pointstamp.support.wording import counted


def _location(context: click.Context, argument: click.Parameter, text: str) -> str:
    if not scheme_of(text):
        click.Path(exists=True, file_okay=False).convert(text, argument, context)
    return text


@click.command()
@click.argument("folder", metavar="DIR", callback=_location)
@click.option("--json", "as_json", is_flag=True, help="Print the list as one JSON object.")
def checkpoints(folder: str, as_json: bool) -> None:
    """List the checkpoints in a folder or at s3://BUCKET/PREFIX, and verify their checksums.

    It changes nothing and unpickles nothing. Exits with 2 if one is damaged.
    """
    listings = inspect_store(store_at(folder))
    if as_json:
        click.echo(json.dumps({"checkpoints": list(map(asdict, listings))}))
    else:
        click.echo("\n".join(map(_describe, listings)) or f"{folder} holds no checkpoint")
    if faults := [fault for listing in listings for fault in listing.faults]:
        raise CheckpointError("\n".join(faults))


def _describe(listing: Listing) -> str:
    verdict = "DAMAGED" if listing.faults else "verified"
    if listing.job is None:
        return f"checkpoint {listing.number}: {verdict}"
    lines = [f"checkpoint {listing.number} of job {listing.job}, run {listing.run}: {verdict}"]
    if listing.taken_at is None:
        return f"{lines[0]}\n  the job's start: it has taken no snapshot yet"
    when = datetime.datetime.fromtimestamp(listing.taken_at, datetime.UTC)
    workers = counted(listing.workers, "worker")
    lines.append(f"taken {when:%Y-%m-%dT%H:%M:%SZ} on {workers}")
    lines.append(f"{listing.bytes:,} bytes in {counted(listing.objects, 'object')}")
    for name, epoch in listing.inputs.items():
        lines.append(f"input {name!r} is {'closed' if epoch is None else f'at epoch {epoch}'}")
    for name, epoch in listing.outputs.items():
        lines.append(f"output {name!r} is {'complete' if epoch is None else f'at epoch {epoch}'}")
    if listing.operators:
        lines.append(f"state of {', '.join(listing.operators)}")
    if listing.finished:
        lines.append("the job has finished")
    return "\n  ".join(lines)
