"""Our incremental workloads: the bundled examples in a closed loop, one epoch at a time."""

import resource
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import pairwise, repeat
from random import Random
from typing import Any

import harness
import numpy as np
from harness import Context, Figures

import pointstamp as ps
from pointstamp.examples import incremental_components, mentions
from pointstamp.incremental import Collection

UPDATES = 100
EDGES_AT_ONCE = 50_000
NEW_EDGES = [(100_000_000 + i, 7 * i) for i in range(UPDATES)]
"""As in `pathway_incremental_jobs`."""

Edge = tuple[int, int]
Change = tuple[int, int, int]


def components(ctx: Context, ranked: bool) -> Figures:
    edges = np.loadtxt(ctx.inputs / "edges.csv", np.int64, delimiter=",", skiprows=1)
    chance = np.random.default_rng(0)
    strangers = chance.choice(edges.ravel(), (UPDATES, 2))
    old = chance.choice(len(edges), UPDATES, replace=False)
    # The costliest edges to lose are those of the node whose lot has spread.
    lots = incremental_components.shuffled(edges.view(np.uint64))
    at_the_root = np.setdiff1d(np.nonzero(lots == lots.min())[0], old)[:3]
    del lots

    changes: list[Sequence[Any]] = []
    with ps.start(incremental_components.build(ranked=ranked), workers=ctx.threads) as job:
        job.subscribe("labels", lambda epoch, records: changes.append(records))
        handle, probe = job.input("edges"), job.probe("labels")
        handle.advance()
        probe.wait(0)  # The workers are up, as Pathway's are when it starts to read.

        def seconds_for(sends: Iterable[list[Change]], last: list[Change]) -> float:
            start = time.perf_counter()
            for batch in sends:
                handle.send_batch(batch)
            handle.send_epoch(last)
            probe.wait(handle.epoch - 1)
            return time.perf_counter() - start

        def one_by_one(title: str, batch: Any, diff: int) -> Figures:
            figures = harness.percentiles([seconds_for([], [one]) for one in _changes(batch, diff)])
            return {f"{title}{name}": value for name, value in figures.items()}

        starts = range(0, len(edges), EDGES_AT_ONCE)
        pieces = (_changes(edges[first : first + EDGES_AT_ONCE], +1) for first in starts)
        figures = {"load_s": seconds_for(pieces, [])} | one_by_one("", NEW_EDGES, +1)
        figures["answered_s"] = ctx.seconds_until(time.time())
        comparable = len(changes)
        figures |= one_by_one("leaf_", NEW_EDGES, -1)
        figures |= one_by_one("inner_", strangers, +1)
        figures |= one_by_one("old_", edges[old], -1)
        figures |= one_by_one("root_", edges[at_the_root], -1)

    # This bounds the sum from above, since it counts the largest worker for each of them.
    workers = ctx.threads * harness.peak_mb_of_workers()
    figures["peak_mb"] = harness.peak_mb(resource.RUSAGE_SELF) + workers
    ctx.write(f"{node},{label}" for node, label in _added_up(changes[:comparable]).elements())
    remaining = np.concatenate([np.delete(edges, [*old, *at_the_root], axis=0), strangers])
    if _added_up(changes) != _labels_by_networkx(remaining.tolist()):
        raise SystemExit("after the deletions, the labels are not NetworkX's")
    return figures


def _changes(edges: Any, diff: int) -> list[Change]:
    sources, targets = np.transpose(edges).tolist()
    return list(zip(sources, targets, repeat(diff)))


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


PATH_NODES, QUARTERS = 10_000, 4


def path(ctx: Context) -> Figures:
    """Reachability along a path, which gains one node in each round. Each notes when it came."""
    log = ctx.scratch / "rounds"

    def noted(node: int) -> bool:
        with log.open("a") as file:
            file.write(f"{time.time()}\n")
        return True

    def step(reached: Collection, edges: Collection, start: Collection) -> Collection:
        onward = reached.join(edges, on="src").select({"src": "dst"})
        return onward.concat(start).distinct().filter(noted)

    flow = ps.Dataflow()
    edges = Collection.from_rows(flow.input("edges"), ["src", "dst"])
    start = Collection.from_rows(flow.input("start"), ["src"])
    start.iterate(step, edges, start, start_empty=True, max_rounds=None).output("reached")
    line = list(pairwise(range(PATH_NODES)))
    result = ps.run(flow, {"edges": [line], "start": [[0]]}, workers=ctx.threads)
    if sorted(result["reached"][0]) != [(node, 1) for node in range(PATH_NODES)]:
        raise SystemExit("some node was not reached once")
    rounds = np.diff(np.sort(np.loadtxt(log)))
    quarters = enumerate(np.array_split(rounds, QUARTERS), start=1)
    return {f"quarter_{number}_ms": 1000 * np.median(some) for number, some in quarters}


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
    "path": path,
    "fresh": partial(queries, kind="fresh"),
    "stale": partial(queries, kind="stale"),
}

if __name__ == "__main__":
    harness.main("pointstamp", JOBS)
