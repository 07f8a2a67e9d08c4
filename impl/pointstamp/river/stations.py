"""Vertices that take their queues' items in order, and their epochs one at a time."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from pointstamp import Time, Vertex
from pointstamp.river.firing import Machine, Produced
from pointstamp.river.program import Output
from pointstamp.river.queues import (
    Inlet,
    Outlet,
    Parcel,
    ToStation,
    send_records,
    spread_key,
)


@dataclass(frozen=True)
class Wiring:
    key: int
    inlets: Sequence[Inlet]
    outlets: Sequence[Outlet]
    is_in_epoch_order: bool = False
    """Whether items come in order of their epochs, as on a single ordered queue."""


@dataclass
class Desk:
    """All of a station's state. It is keyed, so it can move to another worker."""

    key: int
    memory: Any
    is_open: bool = False
    is_owed_an_end: bool = False
    epoch: int = 0
    """Those before this one are over."""
    later: dict[int, list[tuple[int, list[Any]]]] = field(default_factory=dict)
    """For each epoch whose turn has not come, ports and their items."""
    expected: dict[int, int] = field(default_factory=dict)
    """For each input port, the number of its next parcel."""
    early: dict[tuple[int, int], tuple[list[Any], int]] = field(default_factory=dict)
    """By port and number, the items and the epoch of each parcel that has overtaken another."""
    sent: dict[tuple[int, int], int] = field(default_factory=dict)
    """How many parcels have left, by output port and lane."""

    def next_number(self, port: int, lane: int = 0) -> int:
        number = self.sent.get((port, lane), 0)
        self.sent[port, lane] = number + 1
        return number


class RiverVertex(Vertex):
    """Its attributes are only settings, so a checkpoint leaves them out."""

    wants_arrow = None

    def checkpoint(self) -> Any:
        return None

    def restore(self, value: Any) -> None:
        """There is nothing to take on."""


class Station(RiverVertex):
    """A subclass says what is done with the items."""

    def __init__(self, wiring: Wiring, hears_ends: bool = False) -> None:
        self.wiring = wiring
        self.hears_ends = hears_ends

    def new_memory(self) -> Any:
        raise NotImplementedError

    def open(self, desk: Desk, time: Time) -> None:
        """Called before a desk's first items."""

    def take(self, desk: Desk, port: int, items: list[Any], time: Time) -> None:
        raise NotImplementedError

    def end_epoch(self, desk: Desk, time: Time) -> None:
        """Called if it `hears_ends`, after each epoch that had items."""

    def on_batch(self, port: int, batch: Any, time: Time) -> None:
        desks = self.context.keyed_state("desks")
        for key, number, items in self.wiring.inlets[port].parcels(batch, self.wiring.key):
            if key not in desks:
                desks[key] = Desk(key, self.new_memory())
            desk = desks[key]
            if number is None:
                self._admit(desk, port, items, time)
                continue
            desk.early[port, number] = items, time.epoch
            while (place := (port, desk.expected.get(port, 0))) in desk.early:
                desk.expected[port] = place[1] + 1
                items, epoch = desk.early.pop(place)
                self._admit(desk, port, items, Time(epoch))

    def on_notify(self, time: Time) -> None:
        for desk in self.context.keyed_state("desks").values():
            if desk.epoch == time.epoch and desk.is_owed_an_end:
                desk.is_owed_an_end = False
                self.end_epoch(desk, time)
            desk.epoch = max(desk.epoch, time.epoch + 1)
            for port, items in desk.later.pop(time.epoch + 1, ()):
                self._admit(desk, port, items, time.next_epoch())

    def send(self, desk: Desk, produced: Produced, time: Time) -> None:
        for port, (outlet, items) in enumerate(zip(self.wiring.outlets, produced, strict=True)):
            if not items:
                continue
            if isinstance(outlet, Output):
                send_records(self, port, outlet, items, time)
            elif isinstance(outlet, ToStation):
                self.send_by(port, Parcel(outlet.key, desk.next_number(port), items), time)
            else:
                self._deal(desk, port, items, time)

    def _admit(self, desk: Desk, port: int, items: list[Any], time: Time) -> None:
        may_go_ahead = self.wiring.is_in_epoch_order and not self.hears_ends
        if time.epoch > desk.epoch and not may_go_ahead:
            desk.later.setdefault(time.epoch, []).append((port, items))
            self.notify_at(Time(time.epoch - 1), capability=time)
            return
        if not desk.is_open:
            desk.is_open = True
            self.open(desk, time)
        if items:
            self.take(desk, port, items, time)
        if self.hears_ends:
            desk.is_owed_an_end = True
            self.notify_at(time)

    def _deal(self, desk: Desk, port: int, items: list[Any], time: Time) -> None:
        workers = self.context.workers
        size = -(-len(items) // workers)
        for start in range(0, len(items), size):
            number = desk.next_number(port)
            key = spread_key(number % workers, workers)
            self.send_by(port, Parcel(key, number, items[start : start + size]), time)


class LockClass(Station):
    """Runs a unit. With no operators, it only numbers a queue's items or restores their order."""

    def __init__(self, wiring: Wiring, machine: Machine) -> None:
        super().__init__(wiring, machine.hears_ends)
        self.machine = machine

    def new_memory(self) -> Any:
        return self.machine.new_memory()

    def open(self, desk: Desk, time: Time) -> None:
        self.send(desk, self.machine.start(desk.memory), time)

    def take(self, desk: Desk, port: int, items: list[Any], time: Time) -> None:
        self.send(desk, self.machine.take(desk.memory, port, items), time)

    def end_epoch(self, desk: Desk, time: Time) -> None:
        self.send(desk, self.machine.end_epoch(desk.memory), time)


class Starter(RiverVertex):
    """Wakes the stations that have primed queues, which must fire even if no item comes."""

    def on_start(self, time: Time) -> None:
        if self.context.worker == 0:
            self.send_by(0, None, time)

    def on_batch(self, port: int, batch: Any, time: Time) -> None:
        """It has an input only because every vertex must."""
