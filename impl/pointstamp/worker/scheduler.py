"""The production policy: which enabled action a worker takes next, and when it accepts input.

Nothing here is a guard. Any choice would be safe; these are meant to be fast, fair and frugal.
"""

from collections.abc import Callable
from typing import Protocol

from pointstamp.worker.core import WorkerCore
from pointstamp.worker.effects import Effect, Envelope, Pressure
from pointstamp_spec.actions import Action, Feed, Flush, Learn, Notify, Receive
from pointstamp_spec.time import Time

# After this many steps a less urgent kind of action goes first, so that none starves.
_PATIENCE = 64


class Transport(Protocol):
    """The world, as the scheduler sees it. Carrying never blocks."""

    def carry(self, effects: list[Effect]) -> None: ...

    def peer_backlog(self) -> int:
        """The bytes that are waiting to go to other workers."""

    def output_backlog(self) -> int:
        """The bytes that are waiting to go to the outputs."""


class Scheduler:
    """Runs a core in turns.

    Flow control holds back only the sources, and never waits for a frontier. A worker whose
    backlog is over `budget` bytes says so, and no worker accepts input until it has recovered.
    A backlog drains without new input, so this cannot deadlock.
    """

    def __init__(self, core: WorkerCore, transport: Transport, budget: int) -> None:
        self.core = core
        self.action: Action | None = None
        """The one that is being taken, for another thread to see."""
        self.actions_taken = 0
        self._transport = transport
        self._budget = budget
        self._congested: set[int] = set()
        self._steps = 0
        # These recur in every round of a loop, and take as long to make as to choose.
        self._flush = Flush(core.worker)
        self._learn_from = [Learn(core.worker, sender) for sender in range(core.workers)]

    def start(self) -> None:
        for action in self.core.starts():
            self._take(action)

    def deliver(self, envelope: Envelope) -> None:
        if not isinstance(envelope, Pressure):
            self.core.deliver(envelope)
        elif envelope.congested:
            self._congested.add(envelope.sender)
        else:
            self._congested.discard(envelope.sender)

    @property
    def is_congested(self) -> bool:
        return self.core.worker in self._congested

    def accepts_input(self) -> bool:
        return not self._congested and self.core.feedings.size <= self._budget // 64

    def turn(self, has_time: Callable[[], bool]) -> bool:
        """Take actions while there are some and `has_time()`.

        Returns False if the worker may sleep until something arrives or a backlog shrinks.
        Changes accumulate within a turn and are flushed at its end, so they delay nobody for long.
        """
        while action := self._choose():
            self._take(action)
            if not has_time():
                if self.core.unsent:
                    self._take(self._flush)
                break
        self._signal_pressure()
        return action is not None

    def _take(self, action: Action) -> None:
        self.action = action
        if effects := self.core.take(action):
            self._transport.carry(effects)
        self.action = None
        self.actions_taken += 1

    def _choose(self) -> Action | None:
        core = self.core
        if core.announcements.size:
            return self._learn_from[next(iter(core.announcements))]
        has_work = core.messages.size or core.due or core.feedings.size
        # A sink drains whatever the workers do, so it is safe to wait for one.
        if has_work and self._transport.output_backlog() <= self._budget:
            self._steps += 1
            if self._steps % _PATIENCE == 0 and (action := self._overdue()):
                return action
            if action := self._receive() or self._notify() or self._feed():
                return action
        return self._flush if core.unsent else None

    def _overdue(self) -> Action | None:
        return self._notify() if self._steps // _PATIENCE % 2 else self._feed()

    def _receive(self) -> Action | None:
        if not self.core.messages.size:
            return None
        return Receive(self.core.worker, *next(iter(self.core.messages)))

    def _notify(self) -> Action | None:
        for stage, stamps in self.core.due.items():
            return Notify(self.core.worker, stage, Time(*stamps[-1]))
        return None

    def _feed(self) -> Action | None:
        if not self.core.feedings.size:
            return None
        return Feed(self.core.worker, next(iter(self.core.feedings)))

    def _signal_pressure(self) -> None:
        backlog = self._transport.peer_backlog() + self._transport.output_backlog()
        congested = self.core.messages.size + backlog > self._budget
        if congested != self.is_congested:
            signal = Pressure(self.core.worker, congested)
            self.deliver(signal)
            self._transport.carry([signal])
