"""A worker process: the core and its scheduler, with real sockets and a real clock."""

import gc
import io
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from time import monotonic
from typing import Any

from pointstamp.dataflow.flow import InputDeclaration
from pointstamp.errors import failure
from pointstamp.io.source import Source, SourceContext
from pointstamp.runtime.codec import (
    Body,
    Header,
    decode_batch,
    decode_envelope,
    encode_batch,
    encode_envelope,
)
from pointstamp.runtime.link import Link
from pointstamp.runtime.readers import Readers
from pointstamp.runtime.shipping import unship
from pointstamp.runtime.waiting import Waiter
from pointstamp.worker.core import WorkerCore
from pointstamp.worker.effects import Complete, Data, Effect, Publish
from pointstamp.worker.scheduler import Scheduler
from pointstamp_spec.plan import Plan
from pointstamp_spec.program import Feeding
from pointstamp_spec.vertex import Batch

# How long a busy worker goes without announcing its progress and looking at its sockets.
_TURN_SECONDS = 0.002


@dataclass(frozen=True)
class Assignment:
    """What every worker is sent."""

    plan: Plan
    sources: list[tuple[InputDeclaration, Source, SourceContext]]
    """The parallel sources."""
    encoders: Mapping[str, Callable[[Batch], Any]]
    budget: int


def run_worker(worker: int, supervisor: Link, peers: dict[int, Link]) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)  # So that a killed worker loses no prints.
    if frames := supervisor.receive():
        ((_, assignment),) = frames
        Shell(unship(bytes(assignment)), worker, supervisor, peers).run()


def _tune_memory_for_batches() -> None:
    # A batch of tuples would otherwise set off the cycle collector hundreds of times.
    gc.freeze()
    gc.set_threshold(100_000)
    # Once glibc has freed a block this large, it reuses smaller ones in place of mapping them anew.
    bytes(31 << 20)


class Shell:
    """The scheduler's `Transport`, and the loop that sleeps whenever the scheduler may."""

    def __init__(
        self, assignment: Assignment, worker: int, supervisor: Link, peers: dict[int, Link]
    ) -> None:
        self._assignment = assignment
        self._supervisor = supervisor
        self._peers = peers
        self._core = WorkerCore(assignment.plan, worker, len(peers) + 1)
        self._scheduler = Scheduler(self._core, self, assignment.budget)
        self._waiter = Waiter([supervisor, *peers.values()])
        self._readers = Readers(worker, len(peers) + 1, self._waiter.wake)
        self._deadline = 0.0
        self._has_reported_done = False

    def run(self) -> None:
        _tune_memory_for_batches()
        self._supervisor.send(("ready",))
        early_frames = self._supervisor.receive()
        self._scheduler.start()
        for source in self._assignment.sources:
            self._readers.start(*source)
        for header, body in early_frames:
            self._obey(header, body)
        while not self._supervisor.is_closed:
            self._collect_from_readers()
            self._deadline = monotonic() + _TURN_SECONDS
            is_busy = self._scheduler.turn(self._has_time)
            if not is_busy and not self._has_reported_done and self._core.is_done:
                self._has_reported_done = True
                self._supervisor.send(("done",))
            self._wait(is_busy)

    def carry(self, effects: list[Effect]) -> None:
        for effect in effects:
            if isinstance(effect, Publish):
                self._publish(effect)
            elif isinstance(effect, Complete):
                self._supervisor.queue(("complete", *effect))
                self._supervisor.write()
            elif isinstance(effect, Data):
                self._peers[effect.receiver].send(*encode_envelope(effect))
            else:
                for peer in self._peers.values():
                    peer.send(*encode_envelope(effect))

    def peer_backlog(self) -> int:
        return sum([peer.backlog for peer in self._peers.values()])

    def output_backlog(self) -> int:
        return self._supervisor.backlog

    def _has_time(self) -> bool:
        return monotonic() < self._deadline

    def _wait(self, is_busy: bool) -> None:
        # Not reading from the supervisor is what holds back the inputs that it feeds.
        accepts_input = self._scheduler.accepts_input()
        ignored = None if accepts_input or self._has_reported_done else self._supervisor
        has_work = is_busy or (accepts_input and self._readers.feedings)
        for link in self._waiter.wait(not has_work, ignored):
            if link.backlog:
                link.write()
            if link is not ignored:
                handle = self._obey if link is self._supervisor else self._hear
                for header, body in link.read():
                    handle(header, body)

    def _obey(self, header: Header, body: Body) -> None:
        if header[0] == "feed":
            _, name, next_epoch = header
            batch = decode_batch(body, f"input {name!r}") if body else []
            self._offer(name, Feeding(batch, next_epoch))

    def _hear(self, header: Header, body: Body) -> None:
        if header[0] == "gather":
            _, name, reader = header
            self._readers.hear(name, reader, decode_batch(body, f"input {name!r}"))
        else:
            self._scheduler.deliver(decode_envelope(header, body))

    def _offer(self, name: str, feeding: Feeding) -> None:
        self._core.offer(self._assignment.plan.inputs[name].name, feeding)

    def _collect_from_readers(self) -> None:
        if self._readers.error:
            raise self._readers.error
        while self._readers.offers:
            name, value = self._readers.offers.popleft()
            for peer in self._peers.values():
                peer.send(("gather", name, self._core.worker), encode_batch(value, name))
        if self._readers.feedings and self._scheduler.accepts_input():
            taken = self._readers.take()
            for name, feeding in taken:
                self._offer(name, feeding)
            if records := sum(len(feeding.batch) for _, feeding in taken):
                self._supervisor.send(("read", records))

    def _publish(self, publish: Publish) -> None:
        where = f"output {publish.output!r}"
        try:
            encoded = self._assignment.encoders[publish.output](publish.batch)
        except Exception as error:
            raise failure(where, error) from error
        header = "publish", publish.output, publish.epoch, len(publish.batch)
        # Written with the epoch's completion, or else when the turn ends.
        self._supervisor.queue(header, encode_batch(encoded, where))
