"""The seeded benchmark inputs."""

from pathlib import Path

import numpy as np

VOCABULARY = 50_000
LINES = 500_000
NODES = 200_000
EDGES = 1_000_000
EVENTS = 2_000_000
KEYS = 10_000
PINGS = 1_000
SPAN_MS = 2 * 60 * 60 * 1000
DISORDER_MS = 5_000


def write_words(path: Path, lines: int) -> None:
    """Ten words a line, drawn by Zipf's law."""
    rng = np.random.default_rng(1)
    letters = np.array(list("abcdefghijklmnopqrstuvwxyz"))
    words: dict[str, None] = {}
    while len(words) < VOCABULARY:
        words["".join(rng.choice(letters, rng.integers(3, 10)))] = None
    vocabulary = np.array(list(words), dtype=object)
    weights = 1 / np.arange(1, VOCABULARY + 1)
    with path.open("w") as file:
        for start in range(0, lines, LINES):
            shape = min(LINES, lines - start), 10
            rows = vocabulary[rng.choice(VOCABULARY, shape, p=weights / weights.sum())]
            file.writelines(" ".join(row) + "\n" for row in rows.tolist())


def write_edges(path: Path, nodes: int, edges: int) -> None:
    pairs = np.random.default_rng(3).integers(0, nodes, (edges, 2))
    with path.open("w") as file:
        file.write("src,dst\n")
        for start in range(0, edges, EDGES):
            file.writelines(f"{s},{d}\n" for s, d in pairs[start : start + EDGES].tolist())


def write_events(path: Path, rows: int, spans: int = 1) -> None:
    """So many rows in each span of two hours, each behind the clock by up to `DISORDER_MS`."""
    rng = np.random.default_rng(2)
    with path.open("w") as file:
        file.write("key,ts_ms,value\n")
        for span in range(spans):
            clock = span * SPAN_MS + np.arange(rows) * SPAN_MS // rows
            times = np.maximum(clock - rng.integers(0, DISORDER_MS + 1, rows), 0)
            keys, values = rng.integers(0, KEYS, rows), rng.integers(0, 1000, rows)
            columns = zip(keys.tolist(), times.tolist(), values.tolist(), strict=True)
            file.writelines(f"{key},{time},{value}\n" for key, time, value in columns)


def write_all(folder: Path, shrink: int) -> None:
    """The folder ``tenfold`` within it has the same at ten times the size."""
    for place, scale in (folder, 1), (folder / "tenfold", 10):
        place.mkdir(parents=True, exist_ok=True)
        write_words(place / "words.txt", scale * LINES // shrink)
        write_edges(place / "edges.csv", scale * NODES // shrink, scale * EDGES // shrink)
        write_events(place / "events.csv", EVENTS // shrink, spans=scale)
        (place / "pings.txt").write_text(str(scale * PINGS // shrink))
