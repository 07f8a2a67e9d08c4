"""The vertices that fission makes."""

from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any, TypeAlias

from pointstamp import JobError, Time, key_group
from pointstamp.river.firing import Machine, Produced, whereabouts
from pointstamp.river.program import Operator, Output, Packing, Program
from pointstamp.river.queues import KEY_GROUPS, Parcel, ToStation, send_records, spread_key
from pointstamp.river.stations import Desk, RiverVertex, Station, Wiring


class StatelessCopy(RiverVertex):
    """Answers each parcel with one of the same number, from which the order can be restored."""

    def __init__(self, wiring: Wiring, machine: Machine) -> None:
        self.wiring = wiring
        self.machine = machine
        self.constants = machine.new_memory()

    def on_batch(self, port: int, batch: Any, time: Time) -> None:
        here = spread_key(self.context.worker, self.context.workers)
        for parcel in self.wiring.inlets[port].parcels(batch, here):
            produced = self.machine.take(self.constants, port, parcel.items)
            for output, items in enumerate(produced):
                self._answer(output, parcel._replace(items=items), time)

    def _answer(self, port: int, parcel: Parcel, time: Time) -> None:
        outlet = self.wiring.outlets[port]
        if isinstance(outlet, Output):
            send_records(self, port, outlet, parcel.items, time)
            return
        if isinstance(outlet, ToStation):
            parcel = Parcel(outlet.key, parcel.number if outlet.keeps_order else None, parcel.items)
        if parcel.items or parcel.number is not None:
            self.send_by(port, parcel, time)


# These are plain tuples because there may be one for each record, and named ones pickle slowly.

Task: TypeAlias = tuple[int, int, int, Any]
"""An item's ticket, which is its place among all that the operator takes; the number of copies that
get a share of it; its port; and one copy's share."""

Answer: TypeAlias = tuple[int | None, int, int, Produced]
"""The ticket, or None for the end of an epoch; the number of shares; the key of the copy; and what
that has produced."""


@dataclass
class _Tickets:
    parts: int
    """State cannot be divided again, so a job keeps as many parts as it first had workers."""
    issued: int = 0
    used: set[int] = field(default_factory=set)
    """The parts that have had an item, and so have state."""


class Splitter(Station):
    """Gives each record to the copy that has its key."""

    def __init__(self, wiring: Wiring, operator: Operator, program: Program) -> None:
        super().__init__(wiring)
        assert operator.annotations.keys
        self.operator = operator
        self.keys = operator.annotations.keys.of_record
        self.packings = [program.packings.get(queue) for queue in operator.inputs]

    def new_memory(self) -> _Tickets:
        return _Tickets(self.context.workers)

    def take(self, desk: Desk, port: int, items: list[Any], time: Time) -> None:
        parts: int = desk.memory.parts
        operator, key, packing = self.operator, self.keys[port], self.packings[port]

        def part_of(record: Any) -> int:
            try:
                return key_group(key(record)) * parts // KEY_GROUPS
            except Exception as error:
                error.add_note(whereabouts(operator, record, "the @Keys of the operator"))
                raise

        tasks: list[list[Task]] = [[] for _ in range(parts)]
        for ticket, item in enumerate(items, desk.memory.issued):
            if parts == 1:
                tasks[0].append((ticket, 1, port, item))
            elif packing is None:
                tasks[part_of(item)].append((ticket, 1, port, item))
            else:
                for own, share in zip(tasks, packing.split(item, part_of, parts), strict=True):
                    own.append((ticket, parts, port, share))
        desk.memory.issued += len(items)
        for part, own in enumerate(tasks):
            # At an end the operator sees all its state, so even a part with no item must hear it.
            if own or (operator.hears_ends and part in desk.memory.used):
                desk.memory.used.add(part)
                parcel = Parcel(spread_key(part, parts), desk.next_number(0, part), own)
                self.send_by(0, parcel, time)


class KeyedCopy(Station):
    """Has a desk, and so its own variables, for each part of the keys that is on its worker."""

    def __init__(self, wiring: Wiring, machine: Machine) -> None:
        super().__init__(wiring, machine.hears_ends)
        self.machine = machine

    def new_memory(self) -> Any:
        return self.machine.new_memory()

    def take(self, desk: Desk, port: int, items: list[Task], time: Time) -> None:
        answers = [
            (ticket, shares, desk.key, self.machine.take(desk.memory, queue, [item]))
            for ticket, shares, queue, item in items
        ]
        self.send_by(0, Parcel(self.wiring.key, None, answers), time)

    def end_epoch(self, desk: Desk, time: Time) -> None:
        desk.memory.owed_an_end.update(self.machine.unit.names)
        answer = (None, 0, desk.key, self.machine.end_epoch(desk.memory))
        self.send_by(0, Parcel(self.wiring.key, None, [answer]), time)


@dataclass
class _Answers:
    next_ticket: int = 0
    waiting: dict[int | None, list[Answer]] = field(default_factory=dict)


class Joiner(Station):
    """Puts the copies' answers together, in the order of the items that they answer."""

    def __init__(self, wiring: Wiring, operator: Operator, program: Program) -> None:
        super().__init__(wiring, operator.hears_ends)
        self.packings = [program.packings.get(queue) for queue in operator.outputs]

    def new_memory(self) -> _Answers:
        return _Answers()

    def take(self, desk: Desk, port: int, items: list[Answer], time: Time) -> None:
        memory: _Answers = desk.memory
        for answer in items:
            memory.waiting.setdefault(answer[0], []).append(answer)
        produced: Produced = [[] for _ in self.packings]
        while due := memory.waiting.get(memory.next_ticket):
            _, shares, _, _ = due[0]
            if len(due) < shares:
                break
            self._join(memory.waiting.pop(memory.next_ticket), produced)
            memory.next_ticket += 1
        self.send(desk, produced, time)

    def end_epoch(self, desk: Desk, time: Time) -> None:
        produced: Produced = [[] for _ in self.packings]
        self._join(desk.memory.waiting.pop(None, []), produced)
        self.send(desk, produced, time)

    def _join(self, answers: list[Answer], produced: Produced) -> None:
        by_copy = [each for *_, each in sorted(answers, key=itemgetter(2))]
        for port, packing in enumerate(self.packings):
            produced[port] += joined([each[port] for each in by_copy], packing)


def joined(shares: list[list[Any]], packing: Packing | None) -> list[Any]:
    """One queue's items, from those of each copy."""
    if len(shares) == 1:
        return shares[0]
    if packing is None:
        return [item for share in shares for item in share]
    if len(set(map(len, shares))) > 1:
        raise JobError("its copies produced unequal numbers of items, which cannot be joined")
    return [packing.join(same_rank) for same_rank in zip(*shares, strict=True)]
