"""Firing the operators of one unit, until the queues inside it are empty."""

import copy
import reprlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from pointstamp import JobError
from pointstamp.river.program import END, Operator, Program
from pointstamp.river.topology import Unit, input_queues

Produced = list[list[Any]]
"""The items for each queue that leaves a unit."""


@dataclass
class Memory:
    """What lasts from one firing to the next."""

    variables: dict[str, Any]
    owed_an_end: set[str] = field(default_factory=set)
    """The operators that hear ends, and have had an item since their last."""


class Machine:
    """Holds no state. Nothing else runs while it fires, which is the lock of a lock class."""

    def __init__(self, unit: Unit, program: Program) -> None:
        self.unit = unit
        self.hears_ends = any(operator.hears_ends for operator in unit.operators)
        self._queues = (*unit.inputs, *unit.queues, *unit.outputs)
        self._ports = [
            (queue, operator, port)
            for operator in unit.operators
            for port, queue in enumerate(operator.inputs)
        ]
        self._first_values = {
            name: program.variables.get(name)
            for operator in unit.operators
            for name in operator.reads + operator.writes
        }
        # A queue's first items are its producer's to send, unless that is an input.
        own = [queue for operator in unit.operators for queue in operator.outputs]
        own += sorted(set(unit.inputs).intersection(input_queues(program)))
        self.primed = {queue: program.primed[queue] for queue in own if program.primed.get(queue)}

    def new_memory(self) -> Memory:
        return Memory({name: copy.deepcopy(value) for name, value in self._first_values.items()})

    def start(self, memory: Memory) -> Produced:
        """Fire on the items that are there from the start."""
        queues = self._empty_queues()
        for name, items in self.primed.items():
            queues[name] += copy.deepcopy(items)
        self._drain(memory, queues)
        return self._produced(queues)

    def take(self, memory: Memory, port: int, items: list[Any]) -> Produced:
        """Fire on items from one of the unit's input queues."""
        queues = self._empty_queues()
        queues[self.unit.inputs[port]] = items
        self._drain(memory, queues)
        return self._produced(queues)

    def end_epoch(self, memory: Memory) -> Produced:
        """Each operator hears the end once those before it have sent all that they will."""
        queues = self._empty_queues()
        while memory.owed_an_end:
            operator = next(o for o in self.unit.operators if o.name in memory.owed_an_end)
            memory.owed_an_end.remove(operator.name)
            _fire(operator, len(operator.inputs), [END], memory.variables, queues)
            self._drain(memory, queues)
        return self._produced(queues)

    def _empty_queues(self) -> dict[str, list[Any]]:
        return {name: [] for name in self._queues}

    def _produced(self, queues: dict[str, list[Any]]) -> Produced:
        return [queues[name] for name in self.unit.outputs]

    def _drain(self, memory: Memory, queues: dict[str, list[Any]]) -> None:
        has_fired = True
        while has_fired:
            has_fired = False
            for name, operator, port in self._ports:
                if items := queues[name]:
                    queues[name], has_fired = [], True
                    _fire(operator, port, items, memory.variables, queues)
                    if operator.hears_ends:
                        memory.owed_an_end.add(operator.name)


def _fire(
    operator: Operator,
    port: int,
    items: list[Any],
    variables: dict[str, Any],
    queues: dict[str, list[Any]],
) -> None:
    """The firing rule, once for each item."""
    function, reads, writes = operator.function, operator.reads, operator.writes
    outputs = [queues[name] for name in operator.outputs]
    count, width = len(outputs), len(outputs) + len(writes)
    # Most operators read just what they write, and then the values need not be looked up again.
    reads_its_writes = reads == writes
    values: Sequence[Any] = [variables[name] for name in reads]
    item = None
    try:
        for item in items:
            result = function(item, port, *values)
            if len(result) != width:
                raise JobError(f"the function returned {len(result)} results, and not {width}")
            if count == 1:
                outputs[0].extend(result[0])
            else:
                for queue, produced in zip(outputs, result, strict=False):
                    queue.extend(produced)
            values = result[count:]
            if not reads_its_writes:
                variables.update(zip(writes, values, strict=True))
                values = [variables[name] for name in reads]
    except Exception as error:
        error.add_note(whereabouts(operator, item))
        raise
    if reads_its_writes and writes:
        variables.update(zip(writes, values, strict=True))


def whereabouts(operator: Operator, item: Any, part: str = "the operator") -> str:
    moment = "at the end of an epoch" if item is END else f"on the item {reprlib.repr(item)}"
    message = f"in {part} {operator.name}, {moment}"
    return operator.span.describe(message) if operator.span else message
