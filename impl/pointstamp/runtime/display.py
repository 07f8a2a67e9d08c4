"""A job's progress, on a terminal."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

from pointstamp.runtime.supervisor import Supervisor


@contextmanager
def progress_display(supervisor: Supervisor) -> Iterator[None]:
    """Keep one live line on standard error."""
    # Imported here so that workers, which have nothing to show, start sooner.
    from rich.console import Console
    from rich.live import Live
    from rich.spinner import Spinner
    from rich.text import Text

    spinner = Spinner("dots")

    def render() -> Spinner:
        spinner.update(text=Text(describe(supervisor)))
        return spinner

    console = Console(stderr=True)
    with Live(console=console, get_renderable=render, transient=True, redirect_stdout=False):
        yield


def describe(supervisor: Supervisor) -> str:
    seconds, records_in = supervisor.seconds, supervisor.records_in
    records_out = sum(output.records for output in supervisor.outputs.values())
    epoch = min((output.frontier for output in supervisor.outputs.values()), default=math.inf)
    rate = records_in / seconds if seconds else 0
    line = f"{seconds:.0f} s   {records_in:,} in ({rate:,.0f}/s)   {records_out:,} out"
    return line if epoch == math.inf else f"{line}   epoch {epoch}"
