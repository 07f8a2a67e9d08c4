"""How long the explorer takes to answer, at 30 vertices, 4 workers and 1,000 steps of history.

Each answer is an operation, then every view, as JSON. The peer is what an explorer without a tree
of frames would have to do for an undo: to replay the history in lock step. Nothing here waits,
so times are the processor's, and other work on the machine disturbs them little.
"""

import json
import statistics
import time
from collections.abc import Callable
from functools import partial
from random import Random

import pointstamp as ps
from pointstamp_checker import Explorer
from pointstamp_checker.api import scenario_of
from pointstamp_checker.bench import Bench, Conditions
from pointstamp_checker.options import Options
from pointstamp_checker.schedule import Setting

VERTICES, WORKERS, HISTORY, SAMPLES = 30, 4, 1_000, 100


class Relay(ps.Vertex):
    """Passes half its records on at once, and holds the others until it is notified."""

    def __init__(self) -> None:
        self.held: dict[ps.Time, list[int]] = {}

    def on_recv(self, port: int, record: int, time: ps.Time) -> None:
        if record % 2:
            self.send_by(0, record + 2, time)
        else:
            self.held.setdefault(time, []).append(record + 2)
        self.notify_at(time)

    def on_notify(self, time: ps.Time) -> None:
        for record in self.held.pop(time, []):
            self.send_by(0, record, time)


def relays(stream: ps.Stream, count: int) -> ps.Stream:
    for _ in range(count):
        stream = stream.exchange(lambda n: n // 2).apply(Relay)
    return stream


def round_of(stream: ps.Stream) -> tuple[ps.Stream, ps.Stream]:
    passed = relays(stream, 8)
    return passed.filter(lambda n: n < 70), passed.filter(lambda n: n >= 70)


def build() -> ps.Dataflow:
    flow = ps.Dataflow()
    numbers = flow.input("numbers", sample=[list(range(8))] * 3)
    relays(relays(numbers, 10).iterate(round_of), VERTICES - 20).output("numbers")
    return flow


def answer(explorer: Explorer, operation: Callable[[], object]) -> float:
    """In milliseconds."""
    start = time.process_time()
    operation()
    json.dumps([explorer.view(), explorer.timeline(), explorer.branches()])
    return 1000 * (time.process_time() - start)


def replay_milliseconds(flow: ps.Dataflow) -> float:
    bench = Bench(scenario_of(flow, WORKERS), Conditions(Options().properties))
    start = time.process_time()
    bench.run(Setting(), Random(1).choice, cut=HISTORY)
    return 1000 * (time.process_time() - start)


def measure(explorer: Explorer, random: Random) -> dict[str, list[float]]:
    times = {
        "step": [answer(explorer, explorer.play) for _ in range(SAMPLES)],
        "undo": [answer(explorer, explorer.undo) for _ in range(SAMPLES)],
    }
    jumps = [partial(explorer.go_to, random.randrange(HISTORY)) for _ in range(SAMPLES)]
    times["jump"] = [answer(explorer, jump) for jump in jumps]
    branching = times["new branch"] = []
    for _ in range(SAMPLES // 4):
        explorer.switch_to(0)
        explorer.go_to(HISTORY - random.randrange(100))
        taken = explorer.timeline()[explorer.step]["id"]
        other = next(each["id"] for each in explorer.actions() if each["id"] != taken)
        branching.append(answer(explorer, partial(explorer.take, other)))
    return times


def main() -> None:
    flow = build()
    explorer = Explorer(flow, workers=WORKERS)
    assert explorer.play(HISTORY, seed=1) == HISTORY and explorer.plan is not None
    vertices = len(explorer.plan.stages) - 2
    peer = replay_milliseconds(flow)
    print(f"{vertices} vertices, {WORKERS} workers, {HISTORY:,} steps; a replay: {peer:.0f} ms")
    times = measure(explorer, Random(1))
    explorer.switch_to(0)
    explorer.go_to(HISTORY)
    times["first crash"] = [answer(explorer, explorer.crash)]
    explorer.undo()
    times |= {f"{name}, with checkpoints": ms for name, ms in measure(explorer, Random(2)).items()}
    print(f"{'ms':<32}{'median':>8}{'95%':>8}{'most':>8}{'replay/median':>15}")
    for name, each in times.items():
        median, high = statistics.median(each), sorted(each)[len(each) * 95 // 100]
        print(f"{name:<32}{median:>8.1f}{high:>8.1f}{max(each):>8.1f}{peer / median:>15.1f}")


if __name__ == "__main__":
    main()
