"""What watching a job costs: the stall log that is always on, and `--monitor` with a scraper."""

import argparse
import contextlib
import io
import math
import resource
import statistics
import tempfile
import threading
from http.client import HTTPConnection
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from inputs import LINES, write_words
from rich.console import Console
from rich.table import Table

import pointstamp as ps

WORKERS = 2
POLL_SECONDS = 0.5
WAYS: dict[str, dict[str, Any]] = {
    "never sampled": {"stall_after": math.inf},
    "by default": {},
    "--monitor, polled twice a second": {"monitor": True},
}


def processor_seconds() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def poll(monitor_url: str, has_ended: threading.Event) -> None:
    url = urlsplit(monitor_url)
    connection = HTTPConnection("127.0.0.1", url.port)
    with contextlib.closing(connection), contextlib.suppress(ConnectionError):
        while not has_ended.wait(POLL_SECONDS):
            for path in ("/sample", "/metrics"):
                connection.request("GET", f"{path}?{url.query}")
                connection.getresponse().read()


def measure(words: Path, options: dict[str, Any]) -> tuple[float, float]:
    """The job's seconds, and the processor seconds of all its processes."""
    before, has_ended = processor_seconds(), threading.Event()
    outputs = {"counts": words.with_name("counts.csv")}
    with contextlib.redirect_stderr(io.StringIO()):
        job = ps.start("wordcount-rows", {"lines": words}, outputs, workers=WORKERS, **options)
    if job.monitor_url:
        threading.Thread(target=poll, args=(job.monitor_url, has_ended)).start()
    try:
        return job.wait().seconds, processor_seconds() - before
    finally:
        has_ended.set()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--lines", type=int, default=2 * LINES)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        words = Path(folder, "words.txt")
        write_words(words, 1)
        measure(words, {"monitor": True})  # So that importing the server is not counted.
        write_words(words, options.lines)
        # The ways take turns, and each is compared with the first of its own round.
        rounds = [[measure(words, way) for way in WAYS.values()] for _ in range(options.repeats)]
    table = Table("wordcount-rows", "seconds", "ratio of time", "ratio of processor time")
    for index, way in enumerate(WAYS):
        seconds = statistics.median(each[index][0] for each in rounds)
        ratios = [[each[index][kind] / each[0][kind] for each in rounds] for kind in (0, 1)]
        cells = [f"{statistics.median(r):.2f} ({min(r):.2f} to {max(r):.2f})" for r in ratios]
        table.add_row(way, f"{seconds:.1f}", *cells)
    Console(width=120).print(table)


if __name__ == "__main__":
    main()
