"""The syntax of Brooklet: operators, which are joined by queues and may share variables."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from pointstamp_spec.errors import FlowError


class MalformedError(FlowError):
    """A Brooklet program is not well formed, or a function's result does not fit its operator."""


@dataclass(frozen=True, eq=False)
class Operator:
    """``(outputs, writes) ← function(inputs, reads)``."""

    name: str
    function: Callable[..., Sequence[Any]]
    """``function(item, port, *read)`` gives a list of items for each output queue, and then a value
    for each written variable. The port is the place of the item's queue among the inputs."""
    inputs: tuple[str, ...]
    outputs: tuple[str, ...] = ()
    reads: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()

    def __str__(self) -> str:
        return self.name

    @property
    def variables(self) -> frozenset[str]:
        return frozenset((*self.reads, *self.writes))


@dataclass(frozen=True)
class Program:
    """The world outside produces the input queues, and consumes the output queues.

    >>> Program(("in",), ("out",), ())
    Traceback (most recent call last):
    pointstamp_spec.brooklet_syntax.MalformedError: the queue 'in' has no consumer
    """

    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    operators: tuple[Operator, ...]

    def __post_init__(self) -> None:
        _require_distinct("two operators are named", (each.name for each in self.operators))
        for each in self.operators:
            if not each.inputs:
                raise MalformedError(f"{each.name} has no input queue, so it could never fire")
            _require_distinct(f"{each.name} writes twice to", each.writes)
        consumed = [*self.outputs, *(queue for each in self.operators for queue in each.inputs)]
        _require_one_each("consumer", self.queues, consumed)
        _require_one_each("producer", consumed, self.queues)

    @property
    def queues(self) -> tuple[str, ...]:
        return (*self.inputs, *(queue for each in self.operators for queue in each.outputs))

    @property
    def variables(self) -> tuple[str, ...]:
        return tuple(sorted({name for each in self.operators for name in each.variables}))


def _require_one_each(role: str, queues: Iterable[str], ends: Iterable[str]) -> None:
    counts = Counter(ends)
    for queue in queues:
        if counts[queue] != 1:
            found = f"{counts[queue]} {role}s" if counts[queue] else f"no {role}"
            raise MalformedError(f"the queue {queue!r} has {found}")


def _require_distinct(complaint: str, names: Iterable[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise MalformedError(f"{complaint} {name!r}")
