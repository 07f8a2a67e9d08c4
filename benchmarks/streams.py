"""The latency of strong and weak productions, beside one bare durable file commit.

An injector, a computation with checkpoints and a consumer are three programs, joined by two
streams. The injector's own productions are weak. The two kinds and the bare commit take turns, so
that they meet the same load.

    python benchmarks/streams.py [--records N] [--rate PER_SECOND] [--disk FOLDER]
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from random import Random

import click
from measure import JOBS

import pointstamp as ps
from pointstamp.io.disk import sync_descriptor

TARGET = 5
KINDS = ("strong", "weak")
_TURNS = 5
_WARM_UP = 20
_SETTLE_SECONDS = 0.2


class Pipeline:
    def __init__(self, folder: Path, productions: str, workers: int, stack: ExitStack) -> None:
        self._folder, self._stack, self._times = folder, stack, folder / "times.jsonl"
        url = f"stream://{folder}"
        self.injector = ps.Injector(f"{url}/numbers?name=injector&productions=weak")
        self._commands = [
            self._start(
                "computation",
                f"{url}/numbers?name=computation",
                f"{url}/counts?productions={productions}",
                *("--checkpoint-dir", folder / "checkpoints", "--workers", str(workers)),
            ),
            self._start("consumer", f"{url}/counts?name=consumer", self._times, "--workers", "1"),
        ]

    def await_start(self) -> None:
        while len(list(self._folder.glob("*/consumers/*/receipts"))) < len(self._commands):
            if any(each.poll() is not None for each in self._commands):
                raise SystemExit("a dataflow did not start")
            time.sleep(0.05)

    def send(self) -> None:
        self.injector.send((self.injector.records, time.monotonic()))

    def finish(self) -> list[tuple[float, float, float]]:
        """When each record was sent, when it was produced, and when it arrived."""
        self.injector.close()
        if any(each.wait() for each in self._commands):
            raise SystemExit("a dataflow failed")
        times = list(map(json.loads, self._times.read_text().splitlines()))
        assert len(times) == self.injector.records
        return times[_WARM_UP:]

    def _start(self, flow: str, source: str, sink: object, *options: object) -> subprocess.Popen:
        command = [sys.executable, "-m", "pointstamp", "run", f"{JOBS}/stream_flows.py:{flow}"]
        command += ["--input", f"in={source}&bounded=true", "--output", f"out={sink}", *options]
        process = subprocess.Popen(command)
        self._stack.callback(process.kill)
        return process


def bare_commit(folder: Path) -> float:
    """Write a small file, sync it, rename it, and sync its folder."""
    began = time.monotonic()
    with (folder / "unfinished").open("wb", buffering=0) as file:
        file.write(bytes(200))
        sync_descriptor(file.fileno())
    (folder / "unfinished").replace(folder / "committed")
    descriptor = os.open(folder, os.O_RDONLY)
    sync_descriptor(descriptor)
    os.close(descriptor)
    return time.monotonic() - began


def paced(action, count: int, rate: float, random: Random) -> list:
    """The gaps vary, so that no timer of the runtime keeps step with them."""
    results = []
    for _ in range(count):
        results.append(action())
        time.sleep(random.uniform(0.5, 1.5) / rate)
    time.sleep(_SETTLE_SECONDS)
    return results


@click.command(help=__doc__)
@click.option("--records", default=500, help="How many of each kind.")
@click.option("--rate", default=100.0, help="Records a second.")
@click.option("--workers", default=1, help="Of the computation.")
@click.option("--disk", type=click.Path(exists=True, path_type=Path), default=Path())
def main(records: int, rate: float, workers: int, disk: Path) -> None:
    random, commits = Random(0), []
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=disk.absolute())))
        pipelines = {kind: Pipeline(folder / kind, kind, workers, stack) for kind in KINDS}
        for pipeline in pipelines.values():
            pipeline.await_start()
            paced(pipeline.send, _WARM_UP, rate, random)
        for _ in range(_TURNS):
            commits += paced(lambda: bare_commit(folder), records // _TURNS, rate, random)
            for pipeline in pipelines.values():
                paced(pipeline.send, records // _TURNS, rate, random)
        times = {kind: pipeline.finish() for kind, pipeline in pipelines.items()}

    rows = {"One bare durable file commit": commits}
    for kind, each in times.items():
        rows[f"{kind.title()}: computation to consumer"] = [end - made for _, made, end in each]
        rows[f"{kind.title()}: injector to consumer"] = [end - sent for sent, _, end in each]
    bare = statistics.median(commits)
    print("| | Median | 95th percentile | Median, in bare commits |\n| --- | ---: | ---: | ---: |")
    for label, seconds in rows.items():
        median, high = statistics.median(seconds), statistics.quantiles(seconds, n=20)[-1]
        print(f"| {label} | {1000 * median:.2f} ms | {1000 * high:.2f} ms | {median / bare:.1f} |")
    print(f"\nThe target is {TARGET} bare commits.")
    for label in (label for label in rows if label.startswith("Strong")):
        print(f"{label}: {'met' if statistics.median(rows[label]) <= TARGET * bare else 'MISSED'}")


if __name__ == "__main__":
    main()
