"""The Sawzall web-log analyser on one worker and on two, beside a Python loop that does the same.

The loop is written for speed: it counts each thing once, and derives what it can at the end.
Sawzall's time is from its workers being ready until the last output is written.
"""

import argparse
import heapq
import random
import re
import statistics
import tempfile
import time
from collections import defaultdict
from datetime import datetime, timedelta
from itertools import accumulate
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.table import Table

import pointstamp as ps

LINES = 1_000_000
TARGETS = 5_000
DAYS = 90
REQUEST = re.compile(r'^(\S+) - - \[([^]]+)\] "(\S+) ([^ "]+)[^"]*" (\d{3}) (\d+|-)$')
EXACT = ("origins", "statuses", "hits", "traffic", "popular", "sizes", "largest", "malformed")

Tables = dict[str, list[tuple[Any, ...]]]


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


def plain_loop(path: Path) -> Tables:
    origins, statuses, hits, traffic, sizes = (defaultdict(int) for _ in range(5))
    visited, methods, missing, malformed = defaultdict(set), set(), [], []
    largest = [(-1, "")] * 3
    search = REQUEST.search
    with path.open() as file:
        for line in file:
            if not (found := search(line)):
                malformed.append((line.rstrip("\n"),))
                continue
            origin, moment, method, target, status, size = found.groups()
            size = 0 if size == "-" else int(size)
            origins[origin] += 1
            statuses[status] += 1
            hits[target] += 1
            traffic[moment[:11]] += size
            sizes[size] += 1
            visited[origin].add(target)
            methods.add(method)
            if size >= largest[0][0]:
                heapq.heappushpop(largest, (size, target))
            if status == "404":
                missing.append(line)
    popular = heapq.nsmallest(10, hits.items(), key=lambda hit: (-hit[1], hit[0]))
    return {
        "origins": list(origins.items()),
        "statuses": [(int(status), count) for status, count in statuses.items()],
        "hits": list(hits.items()),
        "traffic": list(traffic.items()),
        "popular": [(target, count, 0) for target, count in popular],
        "visited": [(origin, len(targets)) for origin, targets in visited.items()],
        "sizes": quartiles(sizes),
        "largest": [(target, size) for size, target in largest],
        "methods": [(method, True) for method in methods],
        "missing": [(line,) for line in random.Random(1).sample(missing, min(5, len(missing)))],
        "malformed": malformed,
    }


def quartiles(counts: dict[int, int]) -> list[tuple[Any, ...]]:
    values, total = sorted(counts), sum(counts.values())
    ranks = list(zip(values, accumulate(counts[value] for value in values), strict=True))
    return [
        (next(value for value, rank in ranks if rank >= share * total), share, 0.0)
        for share in (0.0, 0.25, 0.5, 0.75, 1.0)
    ]


def sawzall_seconds(path: Path, workers: int, expected: Tables) -> float:
    result = ps.run("web-log", {"input": path}, workers=workers)
    for name in EXACT:
        if sorted(result[name].get(0, [])) != sorted(expected[name]):
            raise SystemExit(f"Sawzall and the loop disagree on the table {name}")
    return result.seconds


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
            runs.append([seconds, *(sawzall_seconds(path, each, expected) for each in (1, 2))])
    loop, one, two = map(statistics.median, zip(*runs, strict=True))

    times = Table(f"{options.lines:,} lines", "median seconds", "lines a second")
    for label, seconds in ("Python loop", loop), ("1 worker", one), ("2 workers", two):
        times.add_row(label, f"{seconds:.2f}", f"{options.lines / seconds:,.0f}")
    targets = Table("2 workers are faster than", "measured", "target", "met")
    for label, gain, target in ("1 worker", one / two, 1.6), ("the loop", loop / two, 1.0):
        targets.add_row(label, f"{gain:.2f}x", f"{target}x", "yes" if gain >= target else "no")
    Console().print(times, targets)


if __name__ == "__main__":
    main()
