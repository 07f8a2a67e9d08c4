"""The web-log analyser as a Python loop. As a script, it prints the tables of the given log.

It is written for speed: it counts each thing once, and derives what it can at the end.
"""

import heapq
import random
import re
import sys
from collections import defaultdict
from itertools import accumulate
from pathlib import Path
from typing import Any

REQUEST = re.compile(r'^(\S+) - - \[([^]]+)\] "(\S+) ([^ "]+)[^"]*" (\d{3}) (\d+|-)$')

Tables = dict[str, list[tuple[Any, ...]]]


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


if __name__ == "__main__":
    print(plain_loop(Path(sys.argv[1])))
