"""A worker process: the core and its scheduler, with real sockets and a real clock."""

import gc
import io
import math
import sys
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter
from time import monotonic
from typing import Any

from pointstamp.dataflow.blueprint import InputDeclaration
from pointstamp.errors import failure
from pointstamp.io.marks import count_records
from pointstamp.io.source import Source, SourceContext
from pointstamp.monitoring.meters import with_meters
from pointstamp.monitoring.questions import REPORTER
from pointstamp.monitoring.reports import Report, read_callback, read_core
from pointstamp.runtime.codec import (
    NODE_FRAMES,
    Body,
    Frame,
    Header,
    decode_batch,
    decode_envelope,
    decode_node_frame,
    encode_batch,
    encode_envelope,
    encode_node_frame,
)
from pointstamp.runtime.link import Link
from pointstamp.runtime.readers import Readers
from pointstamp.runtime.shipping import unship
from pointstamp.runtime.waiting import Waiter
from pointstamp.tracing.core import TracedCore
from pointstamp.tracing.lines import Log
from pointstamp.tracing.pipes import LogWriter
from pointstamp.worker.core import WorkerCore
from pointstamp.worker.effects import (
    Complete,
    Data,
    Effect,
    Emit,
    Holding,
    Marker,
    Pressure,
    Progress,
)
from pointstamp.worker.scheduler import Scheduler
from pointstamp.worker.switchboard import Switchboard
from pointstamp_spec.actions import Flush, Learn
from pointstamp_spec.plan import Plan
from pointstamp_spec.program import Feeding
from pointstamp_spec.vertex import Batch

FEED_WINDOW_BYTES = 2 << 20
"""How far the supervisor's feedings may run ahead of a worker. This is what holds them back."""

# A worker decodes about this much of them at once, and says so after as much.
_FEED_STEP_BYTES = FEED_WINDOW_BYTES // 8

# How long a busy worker goes without announcing its progress and looking at its sockets.
_TURN_SECONDS = 0.002

_backlog_of = attrgetter("backlog")


@dataclass(frozen=True)
class Assignment:
    """What every worker is sent."""

    plan: Plan
    sources: list[tuple[InputDeclaration, Source, SourceContext]]
    """The parallel sources."""
    encoders: Mapping[str, Callable[[Batch], Any]]
    budget: int
    is_metered: bool


def run_worker(
    worker: int, supervisor: Link, peers: dict[int, Link], log: LogWriter | None = None
) -> None:
    if received := receive_assignment(supervisor):
        assignment, _ = received
        place = assignment.plan, worker, len(peers) + 1
        core: WorkerCore
        if log:
            core = with_meters(TracedCore, assignment.is_metered)(Log(worker, log), *place)
        else:
            core = with_meters(WorkerCore, assignment.is_metered)(*place)
        Shell(assignment, core, supervisor, peers).run()


def receive_assignment(supervisor: Link) -> tuple[Assignment, Header] | None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)  # So that a killed worker loses no prints.
    for header, assignment in supervisor.receive():
        _tune_memory_for_batches()
        return unship(bytes(assignment), is_program=True), header
    return None


def cost_of_feeding(body: Body) -> int:
    return len(body) + 128


def _tune_memory_for_batches() -> None:
    # A batch of tuples would otherwise set off the cycle collector hundreds of times.
    gc.set_threshold(100_000)
    # Once glibc has freed a block this large, it reuses smaller ones in place of mapping them anew.
    bytes(31 << 20)


class Shell:
    """The scheduler's `Transport`, and the loop that sleeps whenever the scheduler may."""

    def __init__(
        self, assignment: Assignment, core: WorkerCore, supervisor: Link, peers: dict[int, Link]
    ) -> None:
        self._assignment = assignment
        self._supervisor = supervisor
        self._peers = peers
        self._core = core
        self._scheduler = Scheduler(core, self, assignment.budget)
        self._switchboard: Switchboard | None = None
        """Only a job on several nodes has one."""
        self._waiter = Waiter([supervisor, *peers.values()])
        self._readers = Readers(core.worker, core.workers, self._waiter.wake)
        self._unread: deque[Frame] = deque()
        """The supervisor's feedings, as they arrived."""
        self._intake: deque[tuple[str, Feeding]] = deque()
        self._cost_taken = self._input_taken = 0
        self._deadline = 0.0
        self._has_reported_done = False
        self._offered_at: dict[str, float] = {}
        """When each input last gave this worker something."""

    def run(self) -> None:
        gc.freeze()
        self._supervisor.send(self._ready())
        for header, body in self._supervisor.receive():
            self._obey(header, body)
        while not self._supervisor.is_closed:
            self._take_input()
            self._wait(is_busy=self._turn())

    def carry(self, effects: list[Effect]) -> None:
        for effect in effects:
            if isinstance(effect, Progress):
                if self._switchboard:
                    self._switchboard.announce(effect)
                else:
                    self._tell_peers(effect)
            elif isinstance(effect, Emit):
                self._emit(effect)
            elif isinstance(effect, Complete):
                self._supervisor.queue(("complete", *effect))
                self._supervisor.write()
            elif isinstance(effect, Data):
                self._peers[effect.receiver].send(*encode_envelope(effect))
            else:
                self._carry_other(effect)

    def peer_backlog(self) -> int:
        return sum(map(_backlog_of, self._peers.values()))

    def output_backlog(self) -> int:
        return self._supervisor.backlog

    def _ready(self) -> Header:
        return ("ready",)

    def _begin(self, go: Header) -> None:
        self._start()
        for source in self._assignment.sources:
            self._readers.start(*source)

    def _start(self) -> None:
        self._deadline = monotonic() + _TURN_SECONDS
        self._offered_at = dict.fromkeys(self._assignment.plan.inputs, monotonic())
        REPORTER.read = self._report
        self._open_switchboard()
        self._scheduler.start()

    def _open_switchboard(self) -> None:
        nodes = [link.node for _, link in sorted(self._peers.items())]
        nodes.insert(self._core.worker, next((link.own_node for link in self._peers.values()), 0))
        if len(set(nodes)) > 1:
            self._switchboard = Switchboard(self._core, nodes, self._tell)
            self._switchboard.start()

    def _turn(self) -> bool:
        self._deadline = monotonic() + _TURN_SECONDS
        is_busy = self._scheduler.turn(self._has_time)
        if self._switchboard:
            self._switchboard.end_turn()
        if not is_busy and not self._has_reported_done and self._core.is_done:
            self._has_reported_done = True
            self._supervisor.send(("done",))
        return is_busy

    def _has_time(self) -> bool:
        return monotonic() < self._deadline

    def _wait(self, is_busy: bool) -> None:
        has_work = is_busy or (self._has_input() and self._accepts_input())
        for link in self._waiter.wait(0 if has_work else math.inf):
            if link.backlog:
                link.write()
            handle = self._obey if link is self._supervisor else self._hear
            for header, body in link.read():
                handle(header, body)

    def _obey(self, header: Header, body: Body) -> None:
        if header[0] == "feed":
            self._unread.append((header, body))
        elif header[0] == "go":
            self._begin(header)

    def _hear(self, header: Header, body: Body) -> None:
        if header[0] == "gather":
            _, name, reader = header
            self._readers.hear(name, reader, decode_batch(body, f"input {name!r}"))
        elif self._switchboard and header[0] in NODE_FRAMES:
            self._switchboard.hear(decode_node_frame(header))
        else:
            self._scheduler.deliver(decode_envelope(header, body))

    def _report(self) -> Report | None:
        """For the reporter's thread, while this one goes on."""
        scheduler, core, now = self._scheduler, self._core, monotonic()
        action, steps = scheduler.action, scheduler.actions_taken
        if isinstance(action, Flush | Learn):
            return None  # The frontiers are half way through a change.
        unfed = {header[1] for header, _ in list(self._unread)}
        unfed |= {name for name, _ in [*self._intake, *self._readers.feedings]}
        unfed |= {core.plan.stages[stage].binding for stage in list(core.feedings)}
        return Report(
            core=read_core(core, action),
            steps=steps,
            # A turn takes no step after its deadline, so this one began at about that time.
            callback=read_callback(core, action, max(0, now - self._deadline)),
            idle_seconds={n: now - at for n, at in self._offered_at.items() if n not in unfed},
            is_congested=scheduler.is_congested,
            is_held_back=not scheduler.accepts_input(),
            input_taken=self._input_taken,
            peer_backlog=self.peer_backlog(),
            output_backlog=self.output_backlog(),
        )

    # Input

    def _has_input(self) -> bool:
        return bool(self._intake or self._unread or self._readers.feedings)

    def _accepts_input(self) -> bool:
        return self._scheduler.accepts_input()

    def _take_input(self) -> None:
        if self._readers.error:
            raise self._readers.error
        while self._readers.offers:
            name, value = self._readers.offers.popleft()
            for peer in self._peers.values():
                peer.send(("gather", name, self._core.worker), encode_batch(value, name))
        if self._has_input() and self._accepts_input():
            if not self._intake:
                self._take_from_supervisor()
                self._take_from_readers()
            self._admit()

    def _take_from_supervisor(self) -> None:
        while self._unread and self._cost_taken < _FEED_STEP_BYTES:
            (_, name, next_epoch), body = self._unread.popleft()
            batch = decode_batch(body, f"input {name!r}") if body else []
            self._intake.append((name, Feeding(batch, next_epoch)))
            self._cost_taken += cost_of_feeding(body)
            self._input_taken += len(body)
        if self._cost_taken >= _FEED_STEP_BYTES:
            self._supervisor.send(("took", self._cost_taken))
            self._cost_taken = 0

    def _take_from_readers(self) -> None:
        if self._readers.feedings:
            taken = self._readers.take()
            self._intake += taken
            if records := sum(count_records(feeding.batch) for _, feeding in taken):
                self._supervisor.send(("read", records))

    def _admit(self) -> None:
        while self._intake:
            self._offer(*self._intake.popleft())

    def _offer(self, name: str, feeding: Feeding) -> None:
        self._offered_at[name] = monotonic()
        self._core.offer(self._assignment.plan.inputs[name].name, feeding)

    # Output

    def _carry_other(self, effect: Effect) -> None:
        assert isinstance(effect, (Pressure, Marker))
        self._tell_peers(effect)

    def _tell_peers(self, envelope: Progress | Pressure | Marker) -> None:
        header, body = encode_envelope(envelope)
        for peer in self._peers.values():
            peer.send(header, body)

    def _tell(self, peers: Sequence[int], envelope: Progress | Holding) -> None:
        header = encode_node_frame(envelope)
        for peer in peers:
            self._peers[peer].send(header)

    def _emit(self, emit: Emit) -> None:
        where = f"output {emit.output!r}"
        try:
            encoded = self._assignment.encoders[emit.output](emit.batch)
        except Exception as error:
            raise failure(where, error) from error
        header = "emit", emit.output, emit.epoch, len(emit.batch)
        # Written with the epoch's completion, or else when the turn ends.
        self._supervisor.queue(header, encode_batch(encoded, where))
