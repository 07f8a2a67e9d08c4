"""`pointstamp keys`."""

import ast
import json
import re
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import click

from pointstamp.errors import CheckpointError, InputError, JobError, MoveError
from pointstamp.keys import key_group
from pointstamp.recovery.ledger import newest_manifest
from pointstamp.recovery.store import store_at
from pointstamp.runtime.control import ask_job
from pointstamp.runtime.moves import KeyMove, KeyRange

_as_json = click.option("--json", "as_json", is_flag=True, help="Print the answer as JSON.")


def _groups(context: click.Context, argument: click.Parameter, text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"([0-9]{1,9})(?:-([0-9]{1,9}))?", text)):
        raise click.BadParameter(f"{text!r} is not a key group, or a range such as 256-511")
    return int(match[1]), int(match[2] or match[1])


@click.group()
@click.argument("folder", metavar="CHECKPOINT_DIR")
@click.pass_context
def keys(context: click.Context, folder: str) -> None:
    """Show and move the key ranges of the job that runs on a folder of checkpoints."""
    context.obj = folder


@keys.command()
@_as_json
@click.pass_obj
def show(folder: str, as_json: bool) -> None:
    """List the ranges, with their workers and their load."""
    ranges, is_running = _ranges(folder)
    if as_json:
        click.echo(json.dumps({"running": is_running, "ranges": list(map(asdict, ranges))}))
    else:
        _print_ranges(ranges, has_load=is_running)


@keys.command()
@click.argument("key")
@click.option("--literal", is_flag=True, help="KEY is not text, but such as 42 or \"('a', 1)\".")
@_as_json
@click.pass_obj
def find(folder: str, key: str, literal: bool, as_json: bool) -> None:
    """Tell which key group, range and worker a key belongs to."""
    try:
        value = ast.literal_eval(key) if literal else key
        group = key_group(value)
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        raise InputError(f"{key!r} is not a Python literal; text needs its quotes") from None
    except JobError as error:
        raise InputError(str(error)) from None
    found = next(each for each in _ranges(folder)[0] if group <= each.last)
    if as_json:
        click.echo(json.dumps({"group": group, "range": asdict(found)}))
        return
    place = f"key group {group}, in range {found.first}-{found.last}, on worker {found.worker}"
    click.echo(f"{value!r} is in {place}")
    if not literal and re.fullmatch(r"-?[0-9]+", key):
        click.echo("That is the text. For the number, add --literal", err=True)


@keys.command()
@click.argument("groups", metavar="FIRST-LAST", callback=_groups)
@click.option("--to", metavar="WORKER", type=int, required=True, help="Workers count from 0.")
@_as_json
@click.pass_obj
def move(folder: str, groups: tuple[int, int], to: int, as_json: bool) -> None:
    """Give one key group, or a range of them, to a worker."""
    _command(folder, as_json, "move", *groups, to)


@keys.command()
@click.argument("at", metavar="GROUP", type=int)
@click.option("--to", metavar="WORKER", type=int, help="Give the new range to this worker.")
@_as_json
@click.pass_obj
def split(folder: str, at: int, to: int | None, as_json: bool) -> None:
    """Cut a range, so that a new one begins at a key group."""
    _command(folder, as_json, "split", at, to)


@keys.command()
@click.argument("groups", metavar="FIRST-LAST", callback=_groups)
@click.option("--to", metavar="WORKER", type=int, help="By default, the one that has most of it.")
@_as_json
@click.pass_obj
def merge(folder: str, groups: tuple[int, int], to: int | None, as_json: bool) -> None:
    """Join the ranges that hold any of these key groups."""
    _command(folder, as_json, "merge", *groups, to)


@keys.command()
@_as_json
@click.pass_obj
def balance(folder: str, as_json: bool) -> None:
    """Split, move and merge ranges so as to even out the recent load."""
    _command(folder, as_json, "balance")


def _command(folder: str, as_json: bool, command: str, *arguments: int | None) -> None:
    answer = ask_job(folder, command, *arguments)
    if answer is None:
        raise MoveError(f"no job of this user's is running with --checkpoint-dir {folder}")
    if as_json:
        click.echo(json.dumps(answer))
        return
    done = KeyMove(answer["cause"], answer["groups"], answer["pause_seconds"], _ranges_in(answer))
    click.echo(done)
    _print_ranges(done.ranges, has_load=True)


def _ranges(folder: str) -> tuple[Sequence[KeyRange], bool]:
    """Those of the running job, or else of its last checkpoint; and whether it is running."""
    if answer := ask_job(folder, "show"):
        return _ranges_in(answer), True
    newest = newest_manifest(store_at(folder))
    if newest is None or not newest[1].workers:
        raise CheckpointError(f"no job is running on {folder}, and it holds no checkpoint")
    manifest = newest[1]
    return [KeyRange(*span) for span in manifest.keys_for(len(manifest.workers)).spans], False


def _ranges_in(answer: dict[str, Any]) -> tuple[KeyRange, ...]:
    return tuple(KeyRange(**fields) for fields in answer["ranges"])


def _print_ranges(ranges: Sequence[KeyRange], has_load: bool) -> None:
    click.echo("key groups  worker" + "    load        records" * has_load)
    for each in ranges:
        load = f"{each.load:8.1%}{each.records:15,}"
        click.echo(f"{f'{each.first}-{each.last}':<10}{each.worker:8}{load * has_load}")
    if not has_load:
        click.echo("The job is not running. These are the ranges of its checkpoint", err=True)
