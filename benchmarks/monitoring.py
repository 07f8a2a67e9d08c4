"""What watching a job costs: the stall log that is always on, and `--monitor` with a scraper."""

import argparse
import contextlib
import io
import math
import statistics
import tempfile
import threading
from http.client import HTTPConnection
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import psutil
from inputs import write_words
from rich.console import Console
from rich.table import Table

import pointstamp as ps
from pointstamp.monitoring.monitor import sampling_interval
from pointstamp.monitoring.options import DEFAULT_STALL_AFTER, MonitorOptions

WORKERS = 2
POLL_SECONDS = 0.5
TRIAL_LINES = 250_000
LEAST_SAMPLES = 3
# Two intervals more, since a run may be quicker than the trial.
RUN_SECONDS = (LEAST_SAMPLES + 2) * sampling_interval(MonitorOptions(None, DEFAULT_STALL_AFTER))
WAYS: dict[str, dict[str, Any]] = {
    "never sampled": {"stall_after": math.inf},
    "by default": {},
    "--monitor, polled twice a second": {"monitor": True},
}


def processor_seconds() -> float:
    """Of this process and its children, and of the workers that their nursery has reaped."""
    times = [each.cpu_times() for each in (psutil.Process(), *psutil.Process().children())]
    return sum(t.user + t.system + t.children_user + t.children_system for t in times)


def poll(monitor_url: str, has_ended: threading.Event) -> None:
    url = urlsplit(monitor_url)
    connection = HTTPConnection("127.0.0.1", url.port)
    with contextlib.closing(connection), contextlib.suppress(ConnectionError):
        while not has_ended.wait(POLL_SECONDS):
            for path in ("/sample", "/metrics"):
                connection.request("GET", f"{path}?{url.query}")
                connection.getresponse().read()


def measure(words: Path, options: dict[str, Any]) -> tuple[float, float, int]:
    """The job's seconds, the processor seconds of all its processes, and its samples."""
    before, has_ended = processor_seconds(), threading.Event()
    outputs = {"counts": words.with_name("counts.csv")}
    with contextlib.redirect_stderr(io.StringIO()):
        job = ps.start("wordcount-rows", {"lines": words}, outputs, workers=WORKERS, **options)
    if job.monitor_url:
        threading.Thread(target=poll, args=(job.monitor_url, has_ended)).start()
    try:
        return job.wait().seconds, processor_seconds() - before, job._monitor.samples_taken
    finally:
        has_ended.set()


def write_words_for(words: Path, seconds: float) -> int:
    """Repeats one text so often that the job takes about that long here. Returns the lines."""
    write_words(words, TRIAL_LINES)
    text, copies = words.read_bytes(), 1
    # A short run is mostly its start, so the estimate is made again from a longer one.
    for goal in (seconds / 4, seconds):
        copies = math.ceil(copies * goal / measure(words, WAYS["never sampled"])[0])
        with words.open("wb") as file:
            file.writelines([text] * copies)
    return copies * TRIAL_LINES


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--seconds", type=float, default=RUN_SECONDS, help="of each run")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        words = Path(folder, "words.txt")
        write_words(words, 1)
        measure(words, {"monitor": True})  # So that importing the server is not counted.
        lines = write_words_for(words, options.seconds)
        # The ways take turns, and each is compared with the first of its own round.
        rounds = [[measure(words, way) for way in WAYS.values()] for _ in range(options.repeats)]
    table = Table(
        f"wordcount-rows, {lines:,} lines",
        "seconds",
        "fewest samples",
        "ratio of time",
        "ratio of processor time",
    )
    samples = {way: min(each[index][2] for each in rounds) for index, way in enumerate(WAYS)}
    for index, way in enumerate(WAYS):
        seconds = statistics.median(each[index][0] for each in rounds)
        ratios = [[each[index][kind] / each[0][kind] for each in rounds] for kind in (0, 1)]
        cells = [f"{statistics.median(r):.2f} ({min(r):.2f} to {max(r):.2f})" for r in ratios]
        table.add_row(way, f"{seconds:.1f}", str(samples[way]), *cells)
    Console(width=140).print(table)
    if samples["by default"] < LEAST_SAMPLES:
        raise SystemExit(f"a default job had under {LEAST_SAMPLES} samples; give more --seconds")


if __name__ == "__main__":
    main()
