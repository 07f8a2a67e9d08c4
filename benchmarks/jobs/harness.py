"""Command line, process launch, timing and checksums shared by the job scripts."""

import argparse
import hashlib
import json
import multiprocessing
import os
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from multiprocessing.connection import wait
from multiprocessing.synchronize import Barrier
from pathlib import Path

WARM_UP = 100
PAGERANK_STEPS = 20
WINDOW_MS = 60_000
DISORDER_MS = 5_000


@dataclass(frozen=True)
class Context:
    inputs: Path
    scratch: Path
    launched_ms: int
    threads: int
    processes: int
    process_id: int

    @property
    def pings(self) -> int:
        """How many epochs a closed loop has, with those that warm it up."""
        return WARM_UP + int((self.inputs / "pings.txt").read_text())

    def seconds_until(self, instant: float) -> float:
        """From just before the job's processes were started, until this `time.time()`."""
        return instant - self.launched_ms / 1000

    def write(self, lines: Iterable[str]) -> None:
        """Write this process's share of the result, as CSV without a header."""
        part = self.scratch / f"part_{self.process_id}"
        part.write_text("".join(line + "\n" for line in lines))


Figures = dict[str, float]
Job = Callable[[Context], Figures | None]
Environment = Callable[[Context], dict[str, str]]


def percentiles(seconds: Sequence[float]) -> Figures:
    if not seconds:
        return {}
    ms = sorted(1000 * s for s in seconds)
    return {"samples": len(ms), "p50_ms": ms[len(ms) // 2], "p99_ms": ms[len(ms) * 99 // 100]}


def peak_mb(who: int) -> float:
    """The greatest resident size of this process, or of any one of its finished children."""
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(who).ru_maxrss * unit / 2**20


def peak_mb_of_workers() -> float:
    """The same for a finished job of ours. Its workers count only once their nursery has ended."""
    import multiprocess  # The peers do not have it.

    for nursery in multiprocess.active_children():
        nursery.terminate()
        nursery.join()
    return peak_mb(resource.RUSAGE_CHILDREN)


def _measure(job: Job, ctx: Context, imported: Barrier) -> None:
    imported.wait()
    # Timely retries a refused connection only after 1 s, so let lower ids listen first.
    time.sleep(0.1 * ctx.process_id)
    start = time.monotonic()
    figures = job(ctx) or {}
    record = {
        "start": start,
        "end": time.monotonic(),
        "peak_mb": peak_mb(resource.RUSAGE_SELF),
        "figures": figures,
    }
    (ctx.scratch / f"timing_{ctx.process_id}").write_text(json.dumps(record))


def _launch(
    job: Job, contexts: Sequence[Context], environment: Environment, timeout: float
) -> None:
    spawn = multiprocessing.get_context("spawn")
    imported = spawn.Barrier(len(contexts))
    children = [spawn.Process(target=_measure, args=(job, ctx, imported)) for ctx in contexts]
    running = {}
    deadline = time.monotonic() + timeout
    try:
        for child, ctx in zip(children, contexts, strict=True):
            os.environ.update(environment(ctx))
            child.start()
            running[child.sentinel] = child
        while running:
            if not wait(list(running), deadline - time.monotonic()):
                raise SystemExit(f"timed out after {timeout} s")
            child = running.pop(next(s for s in running if wait([s], 0)))
            child.join()
            if child.exitcode:
                raise SystemExit(f"a worker exited with status {child.exitcode}")
    finally:
        for child in running.values():
            child.kill()


def main(
    peer: str,
    jobs: Mapping[str, Job],
    environment: Environment = lambda _: {},
    finish: Callable[[Path], None] = lambda _: None,
) -> None:
    """Run one workload; `finish` (untimed) turns the peer's own output into part files."""
    parser = argparse.ArgumentParser(description=f"Benchmark workloads for {peer}.")
    parser.add_argument("workload", choices=list(jobs))
    parser.add_argument("inputs", type=Path, help="folder written by inputs.py")
    parser.add_argument("-w", "--threads", type=int, default=1, help="workers per process")
    parser.add_argument("-p", "--processes", type=int, default=1)
    parser.add_argument("--timeout", type=float, default=600)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch, n, now = Path(folder), args.processes, time.time_ns() // 1_000_000
        contexts = [Context(args.inputs, scratch, now, args.threads, n, i) for i in range(n)]
        launched = time.monotonic()
        _launch(jobs[args.workload], contexts, environment, args.timeout)
        process_seconds = time.monotonic() - launched
        finish(scratch)
        timings = [json.loads(p.read_text()) for p in scratch.glob("timing_*")]
        rows = sorted(row for p in scratch.glob("part_*") for row in p.read_text().splitlines())
    result = "".join(row + "\n" for row in rows)
    report = {
        "peer": peer,
        "workload": args.workload,
        "processes": n,
        "threads": args.threads,
        "seconds": max(t["end"] for t in timings) - min(t["start"] for t in timings),
        "process_seconds": process_seconds,
        "peak_mb": round(max(t["peak_mb"] for t in timings)),
        "rows": len(rows),
        "checksum": hashlib.sha256(result.encode()).hexdigest()[:12],
    }
    report |= {k: v for t in timings for k, v in t["figures"].items()}
    print(json.dumps(report))
