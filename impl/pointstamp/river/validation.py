"""What makes a Brooklet program well formed."""

from collections.abc import Iterable

from pointstamp.river.program import Operator, Program
from pointstamp.river.topology import input_queues
from pointstamp.syntax.source import ProgramError, suggestion

Ends = dict[str, Operator | None]
"""The operator at one end of each queue. An input or an output has None."""


def validate(program: Program) -> None:
    """Raise `ProgramError` unless each queue has one producer and one consumer."""
    if not program.inputs:
        raise ProgramError("the program has no input")
    _check_distinct("operator", [(each.name, each) for each in program.operators])
    _check_distinct("output", [(each.name, None) for each in program.outputs])
    produced: list[tuple[str, Operator | None]] = [(q, None) for q in input_queues(program)]
    consumed: list[tuple[str, Operator | None]] = [(each.queue, None) for each in program.outputs]
    for operator in program.operators:
        _check_operator(operator)
        produced += [(queue, operator) for queue in operator.outputs]
        consumed += [(queue, operator) for queue in operator.inputs]
    producers, consumers = _ends(produced, "producer"), _ends(consumed, "consumer")
    for queue, consumer in consumers.items():
        if queue not in producers:
            hint = suggestion(queue, producers.keys() - consumers.keys())
            raise _error(consumer, f"the queue {queue!r} has no producer{hint}")
    for queue, producer in producers.items():
        if queue not in consumers:
            raise _error(producer, f"the queue {queue!r} has no consumer")
    for queue in [*program.primed, *program.packings]:
        if queue not in producers:
            raise ProgramError(f"there is no queue {queue!r}{suggestion(queue, producers)}")


def _check_operator(operator: Operator) -> None:
    if not operator.inputs:
        raise _error(operator, f"{operator.name} has no input queue, so it could never fire")
    if len(set(operator.writes)) < len(operator.writes):
        raise _error(operator, f"{operator.name} writes one variable twice")
    keys = operator.annotations.keys
    if keys and len(keys.of_record) != len(operator.inputs):
        raise _error(operator, f"{operator.name} needs a key for each of its input queues")


def _check_distinct(kind: str, named: Iterable[tuple[str, Operator | None]]) -> None:
    seen = set()
    for name, operator in named:
        if name in seen:
            raise _error(operator, f"there is already an {kind} called {name!r}")
        seen.add(name)


def _ends(uses: Iterable[tuple[str, Operator | None]], role: str) -> Ends:
    ends: Ends = {}
    for queue, operator in uses:
        if queue in ends:
            raise _error(operator, f"the queue {queue!r} already has a {role}, and may have one")
        ends[queue] = operator
    return ends


def _error(operator: Operator | None, message: str) -> ProgramError:
    return operator.span.error(message) if operator and operator.span else ProgramError(message)
