"""The command group: it finds the commands, and turns errors and signals into exit statuses."""

import gc
import importlib
import os
import signal
import sys
from contextlib import suppress
from importlib.metadata import entry_points
from typing import Any, NoReturn, cast

import click

from pointstamp.cli.checkpoints import checkpoints
from pointstamp.cli.keys import keys
from pointstamp.cli.run import run
from pointstamp.cli.streams import streams
from pointstamp.errors import JobError, PointstampError, Terminated
from pointstamp.runtime.birth import fill_standard_descriptors
from pointstamp.runtime.launch import terminating
from pointstamp.runtime.starting import fork_nursery
from pointstamp.support.garbage import seldom_collecting

FAILED, BAD_INPUT = 1, 2
_IMPORTED_WHEN_NEEDED = ("explain", "warp")
"""Each is in the module of its name."""


class _Commands(click.Group):
    """Other packages add commands by entry points, each imported only when it is needed."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        added = entry_points(group="pointstamp.commands").names
        return sorted({*self.commands, *_IMPORTED_WHEN_NEEDED, *added})

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in self.commands:
            return self.commands[cmd_name]
        if cmd_name in _IMPORTED_WHEN_NEEDED:
            module = importlib.import_module(f"pointstamp.cli.{cmd_name}")
            return cast(click.Command, getattr(module, cmd_name))
        for entry in entry_points(group="pointstamp.commands", name=cmd_name):
            with seldom_collecting():
                command: click.Command = entry.load()
            return command
        return None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with terminating():
                return super().invoke(ctx)
        except PointstampError as error:
            click.echo(f"pointstamp: {error}", err=True)
            ctx.exit(FAILED if isinstance(error, JobError) else BAD_INPUT)
        except KeyboardInterrupt:
            _exit_as_if_killed(signal.SIGINT)
        except Terminated:
            _exit_as_if_killed(signal.SIGTERM)
        except BrokenPipeError:
            _exit_as_if_killed(signal.SIGPIPE)


def _exit_as_if_killed(number: signal.Signals) -> NoReturn:
    # A normal exit would flush standard output, and its reader may be the one that is stuck.
    sys.stderr.flush()
    os._exit(128 + number)


@click.group(cls=_Commands, commands=[run, checkpoints, streams, keys])
@click.version_option(package_name="pointstamp")
def main() -> None:
    """Timely dataflow in Python, formally specified."""


def _import_for_workers(module: str) -> None:
    """What is imported before the nursery is forked need not be imported again by each worker."""
    try:
        with suppress(ModuleNotFoundError):  # The command will say which extra is missing.
            importlib.import_module(module)
    except KeyboardInterrupt:
        _exit_as_if_killed(signal.SIGINT)
    gc.freeze()


def program() -> None:
    """`main`, as the whole of a process."""
    gc.freeze()  # Collecting what the imports made would add a tenth of a second to the exit.
    fill_standard_descriptors()
    if sys.stderr is None:  # It was closed.
        sys.stderr = os.fdopen(2, "w", errors="replace", closefd=False)
    if sys.argv[1:3] in (["warp", "query"], ["warp", "shell"]):
        _import_for_workers("pointstamp.warp")
    if sys.argv[1:2] in (["run"], ["warp"]):
        fork_nursery()
    main(prog_name="pointstamp")
