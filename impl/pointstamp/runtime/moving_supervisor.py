"""The supervisor's side of a move of key ranges.

1. The workers halt at their snapshots, and the checkpoint commits under the old map.
2. Each *tries* the new map: it restores a second core from that checkpoint.
3. If any cannot, all go on with the cores that they have. Otherwise the new map commits, and all
   adopt their new cores. A crash restores the same checkpoint, under whichever map has committed.
"""

import logging
import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from time import monotonic
from typing import Any

import numpy as np

from pointstamp.errors import InputError, MoveError, PointstampError, WorkerLostError
from pointstamp.key_map import KeyMap
from pointstamp.progress.stamps import Changes
from pointstamp.recovery.balancing import Rebalancer, balanced
from pointstamp.runtime.codec import Body, Header
from pointstamp.runtime.control import ControlSocket
from pointstamp.runtime.moves import Cause, KeyMove, KeyRange, LoadMeter
from pointstamp.runtime.recovering_supervisor import RecoveringSupervisor

_LOGGER = logging.getLogger("pointstamp")


@dataclass
class _Order:
    cause: Cause
    change: Callable[[KeyMap], KeyMap]
    """It is applied when the order's turn comes, to the map of that moment."""
    outcome: KeyMove | PointstampError | None = None


@dataclass
class _Attempt:
    order: _Order
    old: KeyMap
    new: KeyMap
    began: float = field(default_factory=monotonic)
    holdings: list[Changes] = field(default_factory=list)
    refusals: dict[int, str] = field(default_factory=dict)
    resumed: int = 0

    @property
    def seconds(self) -> float:
        return monotonic() - self.began


class MovingSupervisor(RecoveringSupervisor):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.moves: list[KeyMove] = []
        self._orders: deque[_Order] = deque()
        self._attempt: _Attempt | None = None
        self._meter = LoadMeter()
        self._rebalancer = Rebalancer(monotonic()) if self._options.rebalance else None
        self._control = ControlSocket(self._options.checkpoint_dir, self)

    # For any thread

    def key_ranges(self) -> tuple[KeyRange, ...]:
        return self._meter.ranges(self._coordinator.key_map)

    def command(self, cause: Cause, *arguments: Any) -> KeyMove:
        """Call the `KeyMap` method of this name, and wait until the job runs under the result."""

        def change(key_map: KeyMap) -> KeyMap:
            if cause == "balance":
                return balanced(key_map, self._meter.recent)
            changed: KeyMap = getattr(key_map, cause)(*arguments)
            return changed

        if self._in_callback():
            raise MoveError("a sink or a subscriber cannot move the keys of the job that calls it")
        order = _Order(cause, change)
        with self._changed:
            self._orders.append(order)
            self._wake()
        self.wait_until(lambda: order.outcome is not None, None)
        if not isinstance(order.outcome, KeyMove):
            raise order.outcome or MoveError("the job has ended")
        return order.outcome

    # The three steps

    def _ask_if_due(self) -> float:
        while self._orders and self._unfinished and not self._is_occupied:
            self._begin_move(self._orders.popleft())
        return math.inf if self._attempt else super()._ask_if_due()

    @property
    def _is_occupied(self) -> bool:
        return self._is_asking or self._is_stopping or self._attempt is not None

    def _begin_move(self, order: _Order) -> None:
        old = self._coordinator.key_map
        try:
            attempt = _Attempt(order, old, order.change(old))
        except InputError as error:
            self._answer(order, error)
            return
        if len(old.groups_moved_by(attempt.new)):
            self._attempt = attempt
            self._ask(("halt",))
            return
        if attempt.new != old:
            self._coordinator.commit_keys(attempt.new)
        self._answer(order, KeyMove(order.cause, 0, 0.0, self.key_ranges()))

    def _commit(self) -> None:
        super()._commit()
        manifest = self._coordinator.manifest
        if self._attempt and not manifest.is_finished:
            self._tell_all(("try", manifest.with_keys(self._attempt.new)))
        elif self._rebalancer and not self._orders:
            proposed = self._rebalancer.proposal(self._coordinator.key_map, monotonic())
            if proposed is not None:
                self._orders.append(_Order("skew", lambda key_map: proposed))

    def _decide(self, attempt: _Attempt) -> None:
        if attempt.refusals:
            self._tell_all(("stay",))
            self._fail(attempt, attempt.refusals[min(attempt.refusals)])
            return
        counts = self._coordinator.admit(attempt.holdings)
        self._coordinator.commit_keys(attempt.new)
        if self._trace:
            self._trace.log_move()
        self._tell_all(("adopt", counts))

    def _hear(self, worker: int, header: Header, body: Body) -> None:
        attempt = self._attempt
        match header:
            case ("load",):
                load = np.frombuffer(body, np.int64)
                self._meter.hear(load)
                if self._rebalancer:
                    self._rebalancer.hear(load)
            case "tried", holdings, refusal if attempt:
                attempt.holdings.append(holdings)
                if refusal is not None:
                    attempt.refusals[worker] = refusal
                if len(attempt.holdings) == self._workers:
                    self._decide(attempt)
            case ("resumed",) if attempt:
                attempt.resumed += 1
                if attempt.resumed == self._workers:
                    if self._trace:
                        self._trace.log("publish")  # The rules ask for it. Nothing is left to show.
                    self._succeed(attempt)
            case _:
                super()._hear(worker, header, body)

    # Outcomes

    def _succeed(self, attempt: _Attempt) -> None:
        groups = len(attempt.old.groups_moved_by(attempt.new))
        move = KeyMove(attempt.order.cause, groups, attempt.seconds, self.key_ranges())
        self._attempt = None
        self.moves.append(move)
        self._notes.note_move(move.pause_seconds)
        if self._rebalancer:
            self._rebalancer.note_move(monotonic(), move.pause_seconds)
        _LOGGER.warning("%s", move)
        self._answer(attempt.order, move)

    def _fail(self, attempt: _Attempt, reason: str) -> None:
        self._attempt = None
        if self._rebalancer:
            self._rebalancer.note_refusal(monotonic(), attempt.seconds)
        pause = f"{1000 * attempt.seconds:,.0f} ms"
        error = MoveError(f"no keys have moved, after a pause of {pause}: {reason}")
        _LOGGER.warning("%s", error)
        self._answer(attempt.order, error)

    def _answer(self, order: _Order, outcome: KeyMove | PointstampError) -> None:
        with self._changed:
            order.outcome = outcome
            self._changed.notify_all()

    # Runs

    def _count_loss(self, error: WorkerLostError) -> None:
        # It is not tried again: the memory of a second core may be what killed the worker.
        if self._attempt and self._coordinator.key_map != self._attempt.new:
            self._fail(self._attempt, str(error))
        super()._count_loss(error)

    def _begin_run(self) -> None:
        super()._begin_run()
        if self._attempt:
            self._succeed(self._attempt)  # Its map had committed, so the restart has completed it.

    def _go(self, header: Header) -> None:
        if not self._started_at:
            self._control.open()
        super()._go(header)

    def _end_outputs(self) -> None:
        self._control.close()
        if self._attempt and self._coordinator.key_map == self._attempt.new:
            self._succeed(self._attempt)
        super()._end_outputs()
