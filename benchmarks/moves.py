"""What a move of key ranges costs, and what rebalancing gains: python benchmarks/moves.py

It takes about a minute on 2 idle cores. Each part can be run alone, with --only.
"""

import argparse
import logging
import statistics
import tempfile
import time
import timeit
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from random import Random

import psutil
import pyarrow as pa

import pointstamp as ps
from pointstamp.dataflow.pacts import ColumnExchange, Exchange, Steering
from pointstamp.key_map import KeyMap

WORKERS = 2
REPEATS = 3


class Tally(ps.Vertex):
    """Counts each key after some work on it, and sends its worker with the size of each batch."""

    def __init__(self, work: int) -> None:
        self.work = work

    def on_batch(self, port: int, keys: list[int], time: ps.Time) -> None:
        counts = self.context.keyed_state("counts")
        for key in keys:
            sum(range(self.work))
            counts[key] = counts.get(key, 0) + 1
        self.send_by(0, (self.context.worker, len(keys)), time)


def tallying(work: int = 0) -> ps.Dataflow:
    flow = ps.Dataflow()
    flow.input("keys").exchange(lambda key: key).apply(partial(Tally, work)).output("sizes")
    return flow


def pauses(folder: str) -> None:
    print("| Keys | Pause | Next output, after a move | After a restart | Ratio |")
    print("| --- | --- | --- | --- | --- |")
    for keys in 1_000, 100_000, 1_000_000:
        options = {"checkpoint_dir": f"{folder}/{keys}", "checkpoint_every": 0.01}
        with ps.start(tallying(), workers=WORKERS, **options) as job:
            job.input("keys").send_batch(range(keys))
            until_output(job, lambda: None)
            moves = [partial(job.move, 256, 511, to=(turn + 1) % 2) for turn in range(REPEATS)]
            moved = statistics.median(until_output(job, move) for move in moves)
            restarted = statistics.median(until_output(job, kill_a_worker) for _ in range(REPEATS))
            pause = statistics.median(move.pause_seconds for move in job.moves)
        times = " | ".join(f"{1000 * each:,.0f} ms" for each in (pause, moved, restarted))
        print(f"| {keys:,} | {times} | {moved / restarted:.2f} |")


def until_output(job: ps.Job, disturb: Callable[[], object]) -> float:
    """From a disturbance until an epoch that is sent after it has been published."""
    handle, began = job.input("keys"), time.monotonic()
    disturb()
    handle.send_epoch(range(10))
    job.probe("sizes").wait(handle.epoch - 1)
    return time.monotonic() - began


def kill_a_worker() -> None:
    children = psutil.Process().children(recursive=True)
    next(each for each in children if each.name().startswith("ps-worker")).kill()


class Keys(ps.Source):
    parallel = replayable = bounded = True

    def __init__(self, keys: list[int], rounds: int) -> None:
        self.keys, self.rounds = keys, rounds

    def read(self, context: ps.SourceContext) -> Iterator[list[int]]:
        for _ in range(self.rounds):
            yield self.keys[context.reader :: context.readers]


def skew(folder: str) -> None:
    chance, everywhere = Random(0), range(100_000)
    crowded = [key for key in everywhere if ps.key_group(key) < 256]
    loads = {
        "Even": chance.choices(everywhere, k=10_000),
        "90% in a quarter of the groups": [
            chance.choice(crowded if chance.random() < 0.9 else everywhere) for _ in range(10_000)
        ],
        "50% on one key": [
            7 if chance.random() < 0.5 else chance.choice(everywhere) for _ in range(10_000)
        ],
    }
    print("| Load | Records a second | With `--rebalance` | Ratio | Busiest worker | Moves |")
    print("| --- | --- | --- | --- | --- | --- |")
    for name, keys in loads.items():
        fixed, moving = (
            ps.run(
                tallying(work=300),
                {"keys": Keys(keys, rounds=300)},
                workers=WORKERS,
                checkpoint_dir=tempfile.mkdtemp(dir=folder),
                checkpoint_every=0.5,
                rebalance=rebalance,
            )
            for rebalance in (False, True)
        )
        rates = " | ".join(f"{each.records_in / each.seconds:,.0f}" for each in (fixed, moving))
        shares = f"{busiest_share(fixed):.0%}, then {busiest_share(moving):.0%}"
        ratio = fixed.seconds / moving.seconds
        print(f"| {name} | {rates} | {ratio:.2f} | {shares} | {len(moving.moves)} |")


def busiest_share(result: ps.Result) -> float:
    """Of the whole run's records. Unlike a rate, it hardly depends on the machine's load."""
    records: Counter[int] = Counter()
    for worker, size in result["sizes"][0]:
        records[worker] += size
    return max(records.values()) / records.total()


def routing(folder: str) -> None:
    print("| Batch | Time to route by a map and count the load, against arithmetic alone |")
    print("| --- | --- |")
    rows, columns = partial(Exchange, "rows", abs), partial(ColumnExchange, "columns", ("key",))
    for name, pact, batch in [
        ("10 records", rows, list(range(10))),
        ("10,000 records", rows, list(range(10_000))),
        ("100,000 rows of columns", columns, pa.record_batch({"key": range(100_000)})),
    ]:
        plain, steered = (
            min(timeit.repeat(partial(each.route, batch, 0, WORKERS), number=20, repeat=25))
            for each in (pact(), pact(steering=Steering(KeyMap.even(WORKERS))))
        )
        print(f"| {name} | {steered / plain:.2f} |")


def main() -> None:
    parts = {part.__name__: part for part in (pauses, skew, routing)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--disk", default=".", help="where to keep the checkpoints")
    arguments = parser.parse_args()
    logging.getLogger("pointstamp").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory(dir=arguments.disk) as folder:
        for name in [arguments.only] if arguments.only else parts:
            parts[name](folder)
            print(flush=True)


if __name__ == "__main__":
    main()
