"""The jobs that run beside their peers, and what we aim for."""

from measure import Case


def on_two_cores(engine: str, workload: str) -> list[Case]:
    """A peer is credited with the best of these."""
    return [Case(engine, workload), Case(engine, workload, 2), Case(engine, workload, 1, 2)]


def ours(workload: str, workers: int = 2, folder: str = ".") -> Case:
    return Case("pointstamp", workload, workers, folder=folder)


# The cases of one group must all give the same result.
GROUPS = {
    "wordcount": [
        *(ours(flow, workers) for flow in ("wordcount", "wordcount-rows") for workers in (1, 2)),
        *on_two_cores("bytewax", "wordcount"),
        *on_two_cores("bytewax", "wordcount-tuned"),
        Case("pathway", "wordcount", 2),
        Case("duckdb", "wordcount", 2),
    ],
    "window": [
        *(ours(flow, workers) for flow in ("window", "window-fold") for workers in (1, 2)),
        *on_two_cores("bytewax", "window"),
        *on_two_cores("bytewax", "window-tuned"),
        *on_two_cores("pathway", "window")[1:],
        Case("pathway", "window-tuned", 2),
        Case("duckdb", "window", 2),
    ],
    "components": [
        ours("components", 1),
        ours("components"),
        Case("pathway", "components", 2),
        Case("pathway", "components", 1, 2),
        Case("scipy", "components"),
    ],
    "pagerank": [
        ours("pagerank", 1),
        ours("pagerank"),
        *on_two_cores("pathway", "pagerank")[1:],
        Case("scipy", "pagerank"),
    ],
    "latency": [ours("latency", 1), ours("latency"), *on_two_cores("pathway", "latency")],
}

# At ten times the size, each of these would take many minutes, or more memory than there is.
TOO_SLOW_FOR_TENFOLD = {
    ("bytewax", "window"),
    *(
        ("pathway", job)
        for job in ("wordcount", "window", "window-tuned", "components", "pagerank")
    ),
}

# A label, our case, the cases to beat, and the least speed-up that we aim for.
SPEED_TARGETS = [
    ("wordcount / Bytewax tuned", ours("wordcount"), on_two_cores("bytewax", "wordcount-tuned"), 6),
    ("wordcount / DuckDB", ours("wordcount"), [Case("duckdb", "wordcount", 2)], 1 / 2),
    ("wordcount-rows / Bytewax", ours("wordcount-rows"), on_two_cores("bytewax", "wordcount"), 4),
    ("wordcount-rows, 2 workers / 1", ours("wordcount-rows"), [ours("wordcount-rows", 1)], 1.6),
    ("window / Bytewax tuned", ours("window"), on_two_cores("bytewax", "window-tuned"), 4),
    ("window / Pathway", ours("window"), on_two_cores("pathway", "window")[1:], 10),
    ("window / DuckDB", ours("window"), [Case("duckdb", "window", 2)], 1 / 2),
    ("window-fold / Bytewax", ours("window-fold"), on_two_cores("bytewax", "window"), 10),
    ("components / Pathway", ours("components"), on_two_cores("pathway", "components")[1:], 50),
    ("components / SciPy", ours("components"), [Case("scipy", "components")], 1 / 3),
    ("pagerank / Pathway", ours("pagerank"), on_two_cores("pathway", "pagerank")[1:], 50),
    ("pagerank / SciPy", ours("pagerank"), [Case("scipy", "pagerank")], 1 / 3),
    ("latency / Pathway on 2 processes", ours("latency"), [Case("pathway", "latency", 1, 2)], 1),
    ("latency / Pathway at its best", ours("latency"), on_two_cores("pathway", "latency"), 1),
]
MEMORY_TARGETS = [
    ("wordcount, MB a worker", ours("wordcount"), 300),
    ("wordcount at ten times the input, MB a worker", ours("wordcount", folder="tenfold"), 300),
]
# A label, and two cases. The second's peak memory may be at most so many times the first's.
GROWTH_TARGETS = [
    ("window's memory at ten times the input", ours("window"), ours("window", 2, "tenfold"), 1.25),
]
