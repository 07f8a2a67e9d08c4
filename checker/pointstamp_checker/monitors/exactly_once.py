"""Each record sent is received once, and each output record is published once."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from functools import lru_cache

from pointstamp.dataflow.pacts import Broadcast, Chained
from pointstamp_checker.history import Completed, Event, Published, Received, Sent
from pointstamp_checker.monitors.monitor import Monitor
from pointstamp_checker.snapshots import Records, show
from pointstamp_checker.systems.spy import makes_columns
from pointstamp_spec.graph import Crossing, Port
from pointstamp_spec.plan import Pact, Plan
from pointstamp_spec.properties import EXACTLY_ONCE
from pointstamp_spec.summary import Summary
from pointstamp_spec.time import Time

Ledger = dict[Hashable, int]
"""How many of each record. A `Counter` takes several times as long to make and to update."""


class ExactlyOnce(Monitor):
    """Keeps a ledger of the records that are owed to each input port at each time.

    It does not know which worker a key belongs to, but it does know that a broadcast is not
    delivered by giving one worker all the copies.
    """

    judges = EXACTLY_ONCE

    def __init__(self, plan: Plan, workers: int) -> None:
        self._plan = plan
        self._workers = workers
        self.reset()

    def reset(self) -> None:
        self._owed: defaultdict[tuple[Port, Time], Ledger] = defaultdict(dict)
        self._room: defaultdict[tuple[Port, Time, int], Ledger] = defaultdict(dict)
        """The most that one worker may still receive."""
        self._complete_before: dict[tuple[int, str], int | None] = {}

    def key(self) -> Hashable:
        ledgers = [*self._owed.items(), *self._room.items()]
        entries = ((at, *entry) for at, ledger in ledgers for entry in ledger.items() if entry[1])
        return frozenset(entries), frozenset(self._complete_before.items())

    def observe(self, event: Event) -> None:
        match event:
            case Sent():
                self._owe(event)
            case Received(worker, stage, port, time, records):
                self._settle(worker, Port(stage, port), time, records)
            case Published(worker, output, epoch, records):
                self._check_open(event)
                self._settle(worker, Port(self._plan.outputs[output].name), Time(epoch), records)
            case Completed(worker, output, epoch):
                self._complete_before[worker, output] = epoch

    def finish(self) -> None:
        for (target, time), owed in self._owed.items():
            if lost := list(Counter(owed).elements()):
                raise self.breach(
                    "lost record",
                    f"{show(lost)} was sent to {target.node!r} for {time}, and never arrived.",
                )

    def _owe(self, sent: Sent) -> None:
        self.reached = True
        for edge in self._plan.edges_from(Port(sent.stage, sent.port)):
            arrival = _arrival(sent.time, edge.crossings)
            records = (sent.as_columns if makes_columns(edge.pact) else None) or sent.records
            copies = edge.pact.copies(self._workers)
            _add(self._owed[edge.target, arrival], records, copies)
            share = copies // self._workers if _ends_in_broadcast(edge.pact) else copies
            for worker in range(self._workers):
                _add(self._room[edge.target, arrival, worker], records, share)

    def _settle(self, worker: int, target: Port, time: Time, records: Records) -> None:
        owed, room = self._owed[target, time], self._room[target, time, worker]
        _add(owed, records, -1)
        _add(room, records, -1)
        if surplus := [record for record in records if owed[record] < 0 or room[record] < 0]:
            surplus, waiting = list(dict.fromkeys(surplus)), list(Counter(owed).elements())
            hint = f" Still on its way is {show(waiting)}: was a record changed after it was sent?"
            raise self.breach(
                "surplus record",
                f"{target.node!r} on worker {worker} received {show(surplus)} at {time} more "
                f"often than it was sent.{hint if waiting else ''}",
            )

    def _check_open(self, event: Published) -> None:
        first_open = self._complete_before.get((event.worker, event.output), 0)
        if first_open is None or event.epoch < first_open:
            raise self.breach(
                "published after completion",
                f"Worker {event.worker} said that epoch {event.epoch} of output {event.output!r} "
                f"was complete, and then published {show(event.records)} in it.",
            )


def _add(ledger: Ledger, records: Records, times: int) -> None:
    for record in records:
        ledger[record] = ledger.get(record, 0) + times


@lru_cache(maxsize=1024)
def _arrival(time: Time, crossings: tuple[Crossing, ...]) -> Time:
    return Summary(len(time.counters)).through(crossings).apply(time)


def _ends_in_broadcast(pact: Pact) -> bool:
    if isinstance(pact, Chained):
        return _ends_in_broadcast(pact.second)
    return isinstance(pact, Broadcast)
