"""Count the progress that crosses between nodes, with and without accumulation.

The production cores, schedulers and switchboards run in this process, on a simulated clock. The
figures depend on the seed alone, and not on this machine.
"""

import argparse
import heapq
import socket
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count
from random import Random
from typing import Any, NamedTuple

import networkx as nx
from rich.console import Console
from rich.table import Table

import pointstamp as ps
from pointstamp.batches import as_rows
from pointstamp.examples import components, wordcount_rows
from pointstamp.progress.accumulator import Accumulator
from pointstamp.runtime.codec import encode_node_frame
from pointstamp.runtime.link import Link
from pointstamp.worker.core import WorkerCore
from pointstamp.worker.effects import Complete, Data, Effect, Emit, Holding, Progress
from pointstamp.worker.scheduler import Scheduler
from pointstamp.worker.switchboard import Switchboard
from pointstamp_spec.actions import Action, Feed, Receive
from pointstamp_spec.plan import Plan
from pointstamp_spec.program import Feeding

# The model of time, in microseconds. Each use of one is from half to one and a half times as long.
STEP, RECORD, FRAME = 20, 1, 10
WITHIN_NODE, BETWEEN_NODES = 20, 100
TURN = 2000

NODES = {8: 2, 32: 4, 64: 8}
"""By the number of workers."""
RECORDS_PER_WORKER = 200
MODES = "direct", "relayed", "summed", "held"


class Job(NamedTuple):
    flow: Callable[[], ps.Dataflow]
    draw: Callable[[Random, int], list[Any]]
    """So many records."""
    answer: Callable[[list[Any]], list[Any]]


def draw_lines(random: Random, lines: int) -> list[str]:
    return [" ".join(f"w{random.randrange(5000)}" for _ in range(8)) for _ in range(lines)]


def count_words(lines: list[str]) -> list[tuple[str, int]]:
    return list(Counter(word for line in lines for word in line.split()).items())


def draw_edges(random: Random, edges: int) -> list[tuple[int, int]]:
    return [(random.randrange(edges // 2), random.randrange(edges // 2)) for _ in range(edges)]


def label_components(edges: list[tuple[int, int]]) -> list[tuple[int, int]]:
    parts = [(part, min(part)) for part in nx.connected_components(nx.Graph(edges))]
    return [(node, least) for part, least in parts for node in part]


JOBS = {
    "wordcount-rows": Job(lambda: wordcount_rows.flow, draw_lines, count_words),
    "components": Job(components.build, draw_edges, label_components),
}


class Hasty(Accumulator):
    """Holds no sum beyond its leader's turn."""

    def is_due(self) -> bool:
        return bool(self._sum)


class Relay(Switchboard):
    """Sends each announcement by itself, once to each other node."""

    def announce(self, progress: Progress) -> None:
        super().announce(progress)
        self.end_turn()

    def hear(self, envelope: Progress | Holding) -> None:
        super().hear(envelope)
        self.end_turn()


class TimedCore(WorkerCore):
    spend: Callable[[float], None]

    def take(self, action: Action) -> list[Effect]:
        records = 0
        if isinstance(action, Receive):
            records = len(self.messages.peek((action.edge, action.sender))[1])
        elif isinstance(action, Feed):
            records = len(self.feedings.peek(action.stage).batch)
        self.spend(STEP + RECORD * records)
        return super().take(action)


@dataclass
class Traffic:
    """Between nodes."""

    messages: int = 0
    bytes: int = 0
    data_messages: int = 0


class Worker:
    """Has a processor to itself, and does what the shell does: reads, takes a turn, or sleeps."""

    def __init__(self, cluster: "Cluster", plan: Plan, index: int, mode: str) -> None:
        self.core = TimedCore(plan, index, len(cluster.nodes))
        self.core.spend = self._spend
        self.clock = 0.0
        self.complete_before: float = 0
        self.inbox: list[tuple[float, int, Data | Progress | Holding]] = []
        self._cluster = cluster
        self._scheduler = Scheduler(self.core, self, budget=1 << 40)
        self._peers = [peer for peer in range(len(cluster.nodes)) if peer != index]
        self._switchboard = None
        if mode != "direct":
            kind = Relay if mode == "relayed" else Switchboard
            self._switchboard = kind(self.core, cluster.nodes, self._send)
            if mode != "held":
                self._switchboard._accumulator = Hasty(self.core.view)

    def start(self) -> None:
        if self._switchboard:
            self._switchboard.start()
        self._scheduler.start()

    def turn(self, now: float) -> float | None:
        """Returns when it next has something to do."""
        self.clock = now
        while self.inbox and self.inbox[0][0] <= now:
            *_, envelope = heapq.heappop(self.inbox)
            self._spend(FRAME)
            if self._switchboard and not isinstance(envelope, Data):
                self._switchboard.hear(envelope)
            elif not isinstance(envelope, Holding):
                self._scheduler.deliver(envelope)
        deadline = self.clock + TURN
        is_busy = self._scheduler.turn(lambda: self.clock < deadline)
        if self._switchboard:
            self._switchboard.end_turn()
        return self.clock if is_busy else self.inbox[0][0] if self.inbox else None

    def carry(self, effects: list[Effect]) -> None:
        for effect in effects:
            if isinstance(effect, Progress) and self._switchboard:
                self._switchboard.announce(effect)
            elif isinstance(effect, Progress):
                self._send(self._peers, effect)
            elif isinstance(effect, Data):
                self._send([effect.receiver], effect)
            elif isinstance(effect, Emit):
                self._cluster.output[effect.epoch] += as_rows(effect.batch)
            elif isinstance(effect, Complete):
                self.complete_before = float("inf") if effect.epoch is None else effect.epoch

    def peer_backlog(self) -> int:
        return 0

    def output_backlog(self) -> int:
        return 0

    def _spend(self, microseconds: float) -> None:
        self.clock += self._cluster.about(microseconds)

    def _send(self, peers: Sequence[int], envelope: Data | Progress | Holding) -> None:
        size = 0 if isinstance(envelope, Data) else self._cluster.size_of(envelope)
        for peer in peers:
            self._spend(FRAME)
            self._cluster.post(self.core.worker, peer, envelope, size)


class Cluster:
    def __init__(self, plan: Plan, workers: int, nodes: int, mode: str, seed: int) -> None:
        self.nodes = [worker * nodes // workers for worker in range(workers)]
        self.traffic = Traffic()
        self.output: defaultdict[int, list[Any]] = defaultdict(list)
        self.now = 0.0
        self._random = Random(seed)
        self._serial = count()
        self._last_arrival: defaultdict[tuple[int, int], float] = defaultdict(float)
        self._alarms: dict[int, float] = {}
        (self._input,) = (stage.name for stage in plan.inputs.values())
        self._ruler = Link(socket.socket(socket.AF_UNIX))
        """Frames are queued on it to be measured, and never written."""
        self.workers = [Worker(self, plan, index, mode) for index in range(workers)]
        for worker in self.workers:
            worker.start()

    def about(self, microseconds: float) -> float:
        return microseconds * (0.5 + self._random.random())

    def size_of(self, envelope: Progress | Holding) -> int:
        before = self._ruler.backlog
        self._ruler.queue(encode_node_frame(envelope))
        return self._ruler.backlog - before

    def post(
        self, sender: int, receiver: int, envelope: Data | Progress | Holding, size: int
    ) -> None:
        crosses = self.nodes[sender] != self.nodes[receiver]
        if crosses and isinstance(envelope, Data):
            self.traffic.data_messages += 1
        elif crosses:
            self.traffic.messages += 1
            self.traffic.bytes += size
        arrival = self.workers[sender].clock + self.about(BETWEEN_NODES if crosses else WITHIN_NODE)
        arrival = max(arrival, self._last_arrival[sender, receiver])
        self._last_arrival[sender, receiver] = arrival
        heapq.heappush(self.workers[receiver].inbox, (arrival, next(self._serial), envelope))
        self._wake(receiver, arrival)

    def run_epoch(self, epoch: int, records: list[Any]) -> float:
        """Feed every worker its share. Returns how long it took all to know the epoch complete."""
        began, ended = self.now, 0.0
        for index, worker in enumerate(self.workers):
            worker.core.offer(self._input, Feeding(records[index :: len(self.workers)], epoch + 1))
            self._wake(index, began)
        while self._alarms:
            index = min(self._alarms, key=self._alarms.__getitem__)
            worker, self.now = self.workers[index], self._alarms.pop(index)
            was_open = worker.complete_before <= epoch
            if (again := worker.turn(self.now)) is not None:
                self._wake(index, again)
            if was_open and worker.complete_before > epoch:
                ended = max(ended, worker.clock)
        assert all(worker.complete_before > epoch for worker in self.workers)
        self.now = max(worker.clock for worker in self.workers)
        return ended - began

    def close(self) -> None:
        self._ruler.close()

    def _wake(self, index: int, at: float) -> None:
        at = max(at, self.workers[index].clock)
        self._alarms[index] = min(at, self._alarms.get(index, at))


def measure(job: Job, workers: int, mode: str, epochs: int, seed: int) -> tuple[Traffic, float]:
    """The totals of traffic and of microseconds. Every epoch's output is checked."""
    random, microseconds = Random(seed), 0.0
    cluster = Cluster(job.flow().plan(), workers, NODES[workers], mode, seed)
    for epoch in range(epochs):
        records = job.draw(random, RECORDS_PER_WORKER * workers)
        microseconds += cluster.run_epoch(epoch, records)
        assert sorted(map(tuple, cluster.output[epoch])) == sorted(job.answer(records))
    cluster.close()
    return cluster.traffic, microseconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, nargs="+", choices=NODES, default=list(NODES))
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    parser.add_argument("--epochs", type=int, default=2)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    columns = "messages", "bytes", "fewer messages", "fewer bytes", "data messages", "simulated ms"
    table = Table("job", "workers", "nodes", "progress", *columns, title="Between nodes, an epoch")
    for name in options.jobs:
        for workers in options.workers:
            runs = [measure(JOBS[name], workers, m, options.epochs, options.seed) for m in MODES]
            direct, _ = runs[0]
            for mode, (traffic, microseconds) in zip(MODES, runs, strict=True):
                table.add_row(
                    *(name, str(workers), str(NODES[workers]), mode),
                    f"{traffic.messages / options.epochs:,.0f}",
                    f"{traffic.bytes / options.epochs:,.0f}",
                    f"{direct.messages / traffic.messages:.1f}",
                    f"{direct.bytes / traffic.bytes:.1f}",
                    f"{traffic.data_messages / options.epochs:,.0f}",
                    f"{microseconds / options.epochs / 1000:.1f}",
                )
    Console(width=140).print(table)


if __name__ == "__main__":
    main()
