"""Our incremental workloads: the bundled examples in a closed loop, one epoch at a time."""

import csv
import resource
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from random import Random
from typing import Any

import harness
from harness import Context, Figures

import pointstamp as ps
from pointstamp.examples import incremental_components, mentions

UPDATES = 100
EDGES_PER_SEND = 50_000
NEW_EDGES = [(1_000_000 + i, 7 * i) for i in range(UPDATES)]
"""As in `pathway_incremental_jobs`."""

Edge = tuple[int, int]


def components(ctx: Context, ranked: bool) -> Figures:
    with (ctx.inputs / "edges.csv").open(newline="") as file:
        edges = [(int(row["src"]), int(row["dst"])) for row in csv.DictReader(file)]
    chance = Random(0)
    strangers = [(chance.choice(edges)[0], chance.choice(edges)[1]) for _ in range(UPDATES)]
    old = chance.sample(edges, UPDATES)
    least = min(map(min, edges))
    at_the_root = [edge for edge in edges if least in edge and edge not in old][:3]

    changes: list[Sequence[Any]] = []
    with ps.start(incremental_components.build(ranked=ranked), workers=ctx.threads) as job:
        job.subscribe("labels", lambda epoch, records: changes.append(records))
        handle, probe = job.input("edges"), job.probe("labels")

        def seconds_for(batch: list[Edge], diff: int) -> float:
            start = time.perf_counter()
            for first in range(0, len(batch), EDGES_PER_SEND):
                last = first + EDGES_PER_SEND
                send = handle.send_batch if last < len(batch) else handle.send_epoch
                send([(src, dst, diff) for src, dst in batch[first:last]])
            probe.wait(handle.epoch - 1)
            return time.perf_counter() - start

        def one_by_one(title: str, batch: list[Edge], diff: int) -> Figures:
            figures = harness.percentiles([seconds_for([edge], diff) for edge in batch])
            return {f"{title}{name}": value for name, value in figures.items()}

        figures = {"load_s": seconds_for(edges, +1)} | one_by_one("", NEW_EDGES, +1)
        comparable = len(changes)
        figures |= one_by_one("leaf_", NEW_EDGES, -1)
        figures |= one_by_one("inner_", strangers, +1)
        figures |= one_by_one("old_", old, -1)
        figures |= one_by_one("root_", at_the_root, -1)

    # This bounds the sum from above, since it counts the largest worker for each of them.
    workers = ctx.threads * harness.peak_mb(resource.RUSAGE_CHILDREN)
    figures["peak_mb"] = harness.peak_mb(resource.RUSAGE_SELF) + workers
    ctx.write(f"{node},{label}" for node, label in _added_up(changes[:comparable]).elements())
    remaining = Counter(edges + strangers) - Counter(old + at_the_root)
    if _added_up(changes) != _labels_by_networkx(remaining):
        raise SystemExit("after the deletions, the labels are not NetworkX's")
    return figures


def _added_up(epochs: Iterable[Sequence[Any]]) -> Counter[Edge]:
    rows: Counter[Edge] = Counter()
    for records in epochs:
        for node, label, diff in records:
            rows[node, label] += diff
    return rows


def _labels_by_networkx(edges: Iterable[Edge]) -> Counter[Edge]:
    import networkx  # Only now, so that it is no part of the peak memory.

    parts = networkx.connected_components(networkx.from_edgelist(edges))
    return Counter((node, least) for part in parts for least in [min(part)] for node in part)


USERS, HASHTAGS = 50_000, 500
FIRST_TWEETS, TWEETS_PER_EPOCH, EPOCHS = 100_000, 100, 100


def queries(ctx: Context, kind: str) -> Figures:
    """Sends an epoch of tweets, and at once a query. The next epoch waits until this is over."""
    chance = Random(0)

    def tweets(count: int) -> list[tuple[str, str]]:
        user = partial(chance.randrange, USERS)
        tags = chance.choices(range(HASHTAGS), [1 / (n + 1) for n in range(HASHTAGS)], k=count)
        return [(f"u{user()}", f"@u{user()} #t{tag}") for tag in tags]

    first, seconds = tweets(FIRST_TWEETS), []
    with ps.start(mentions.flow, workers=ctx.threads) as job:
        fresh, stale = job.input("fresh"), job.input("stale")
        for epoch in range(EPOCHS + 1):
            job.input("tweets").send_epoch(tweets(TWEETS_PER_EPOCH) if epoch else first)
            user, _ = chance.choice(first)
            start = time.perf_counter()
            fresh.send_epoch([user] if epoch and kind == "fresh" else [])
            if epoch:
                stale.send_epoch([user] if kind == "stale" else [])
                job.probe(f"{kind}-answers").wait(job.input(kind).epoch - 1)
                seconds.append(time.perf_counter() - start)
            job.probe("fresh-answers").wait(epoch)
        answers = job.close()[f"{kind}-answers"]
    if len(answers) != EPOCHS:
        raise SystemExit("some query had no answer")
    return harness.percentiles(seconds)


JOBS: dict[str, harness.Job] = {
    "components": partial(components, ranked=True),
    "components-unranked": partial(components, ranked=False),
    "fresh": partial(queries, kind="fresh"),
    "stale": partial(queries, kind="stale"),
}

if __name__ == "__main__":
    harness.main("pointstamp", JOBS)
