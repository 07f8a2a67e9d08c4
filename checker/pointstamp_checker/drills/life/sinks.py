"""Sinks of each kind, and the place outside the job to which they all write."""

from collections import defaultdict
from collections.abc import Hashable
from typing import Any

from pointstamp.errors import InputError
from pointstamp.io.sink import Sink, SinkContext, TransactionalSink
from pointstamp.runtime.outputs import Collector
from pointstamp_checker.snapshots import records_of

SINK_KINDS = ("transactional", "plain", "subscriber")
REFUSAL = "this output is not as it was left"

Call = tuple[int, tuple[Hashable, ...] | None]
"""An epoch and some of its records, or with None its end."""


class Destination:
    """All that the world has seen of one output."""

    def __init__(self) -> None:
        self.calls: list[Call] = []
        self.transactions: set[Hashable] = set()
        self.is_whole = False
        self.context: SinkContext | None = None
        """What the last sink was opened with."""
        self.vetted: SinkContext | None = None
        """What the last sink was vetted with, if it was."""
        self.refusals: float = 0
        """How many more times a sink refuses when it is vetted."""
        self.ending: str | None = None

    def records(self) -> dict[int, list[Hashable]]:
        epochs: dict[int, list[Hashable]] = defaultdict(list)
        for epoch, records in self.calls:
            epochs[epoch] += records or ()
        return dict(epochs)

    def sink(self, kind: str) -> Sink:
        if kind != "subscriber":
            return _Transactional(self) if kind == "transactional" else _Plain(self)
        collector = Collector()
        collector.subscribe(
            lambda epoch, records: self.calls.extend([(epoch, records_of(records)), (epoch, None)])
        )
        return collector


class _Plain(Sink):
    def __init__(self, destination: Destination) -> None:
        self._destination = destination
        self._calls = destination.calls

    def _vet(self, context: SinkContext) -> None:
        self._destination.vetted = context
        if self._destination.refusals:
            self._destination.refusals -= 1
            raise InputError(REFUSAL)

    def open(self, context: SinkContext) -> None:
        self._destination.context, self._destination.ending = context, None

    def write(self, epoch: int, records: Any) -> None:
        self._calls.append((epoch, records_of(records)))

    def complete(self, epoch: int) -> None:
        self._calls.append((epoch, None))

    def close(self) -> None:
        self._destination.ending = "closed"

    def abort(self) -> None:
        self._destination.ending = "aborted"


class _Transactional(_Plain, TransactionalSink):
    """Numbers its transactions, from the saved one on, and ignores a number that comes again."""

    def open(self, context: SinkContext) -> None:
        super().open(context)
        self._calls = []
        self._number = context.saved[0] if context.saved else 0
        self._is_exact = context.exactly_once

    def prepare(self, is_last: bool) -> tuple[int, list[Call], bool]:
        calls, self._calls = self._calls, []
        self._number += 1
        return self._number, calls, is_last

    def commit(self, transaction: tuple[int, list[Call], bool]) -> None:
        number, calls, is_last = transaction
        # A sink outlives its workers, so it may skip a number, but it never uses one twice.
        if not self._is_exact or number not in self._destination.transactions:
            self._destination.transactions.add(number)
            self._destination.calls += calls
            self._destination.is_whole |= is_last

    def _remainder(self, transaction: Any) -> Any:
        """Like a folder of parts, it has some transactions noted as published."""
        if isinstance(transaction, tuple) and transaction[1] and len(transaction[1]) % 2:
            return transaction[0], [], transaction[2]
        return transaction
