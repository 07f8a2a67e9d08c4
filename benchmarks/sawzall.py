"""The Sawzall web-log analyser on one worker and on two, beside a Python loop that does the same.

Sawzall's job is timed from its workers being ready until the last output is written. Each side is
also timed as a whole process.
"""

import argparse
import random
import statistics
import tempfile
import time
from datetime import datetime, timedelta
from pathlib import Path

from jobs.web_log_loop import Tables, plain_loop
from measure import JOBS, process_seconds
from rich.console import Console
from rich.table import Table

import pointstamp as ps

LINES = 1_000_000
TARGETS = 5_000
DAYS = 90
EXACT = ("origins", "statuses", "hits", "traffic", "popular", "sizes", "largest", "malformed")


def write_log(path: Path, lines: int) -> None:
    """Targets are drawn by Zipf's law, and one line in 2,000 is cut short."""
    rng = random.Random(1)
    sizes = [int(rng.lognormvariate(8, 1.5)) for _ in range(TARGETS)]
    targets = rng.choices(range(TARGETS), [1 / (n + 1) for n in range(TARGETS)], k=lines)
    statuses = rng.choices([200, 302, 304, 403, 404], [86, 4, 6, 1, 3], k=lines)
    with path.open("w") as file:
        for number, (target, status) in enumerate(zip(targets, statuses, strict=True)):
            moment = datetime(1994, 11, 1) + timedelta(seconds=number * DAYS * 86_400 // lines)
            line = (
                f"{'local' if rng.random() < 0.6 else 'remote'} - - "
                f'[{moment:%d/%b/%Y:%H:%M:%S} -0700] "GET {target}.html HTTP/1.0" '
                f"{status} {sizes[target] if status == 200 else '-'}"
            )
            file.write(f"{line[:50] if rng.random() < 0.0005 else line}\n")


def sawzall_seconds(path: Path, workers: int, expected: Tables) -> float:
    result = ps.run("web-log", {"input": path}, workers=workers)
    for name in EXACT:
        if sorted(result[name].get(0, [])) != sorted(expected[name]):
            raise SystemExit(f"Sawzall and the loop disagree on the table {name}")
    return result.seconds


def whole_processes(path: Path, tables: Tables) -> list[float]:
    """The seconds of the loop's, and of ours on 2 workers."""
    outputs = [f"--output={name}={path.with_name(name)}.csv" for name in tables]
    ours = "-m", "pointstamp", "run", "web-log", f"--input=input={path}", "--workers=2", *outputs
    return [process_seconds(JOBS / "web_log_loop.py", path), process_seconds(*ours)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=int, default=LINES)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    runs = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "access.log"
        write_log(path, options.lines)
        for _ in range(options.repeats):
            start = time.perf_counter()
            expected = plain_loop(path)
            seconds = time.perf_counter() - start
            ours = [sawzall_seconds(path, workers, expected) for workers in (1, 2)]
            runs.append([seconds, *ours, *whole_processes(path, expected)])
    loop, one, two, loop_process, our_process = map(statistics.median, zip(*runs, strict=True))

    times = Table(f"{options.lines:,} lines", "median seconds", "lines a second")
    for label, seconds in {
        "Python loop": loop,
        "1 worker": one,
        "2 workers": two,
        "Python loop, whole process": loop_process,
        "2 workers, whole process": our_process,
    }.items():
        times.add_row(label, f"{seconds:.2f}", f"{options.lines / seconds:,.0f}")
    targets = Table("2 workers are faster than", "measured", "target", "met")
    for label, gain, target in ("1 worker", one / two, 1.6), ("the loop", loop / two, 1.0):
        targets.add_row(label, f"{gain:.2f}x", f"{target}x", "yes" if gain >= target else "no")
    Console().print(times, targets)


if __name__ == "__main__":
    main()
