"""The rules' operators, on values that are cut into parts.

Nearly all are computed by their own `meaning`. This file says only how that spreads over parts.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from operator import add
from typing import Any

from pointstamp_checker.solver import parts
from pointstamp_checker.solver.circuit import TRUE, Choice, Circuit, Formula, UnencodableError
from pointstamp_checker.solver.parts import PRESENT, WHOLE, Symbolic, part_of
from pointstamp_spec.bag import Bag
from pointstamp_spec.could_result_in import CouldResultIn
from pointstamp_spec.language import images
from pointstamp_spec.language import operators as op
from pointstamp_spec.language.terms import Operator, Sort
from pointstamp_spec.pointstamps import Message

_FILTERS = (
    *(op.open_at, op.asked_at, op.asked_before),
    *(op.at_outputs, images.touching, images.addressed_to),
)
_CHANGES = (op.plus, op.minus, op.union, op.without, op.post, op.remove)
_SUMS = (op.stamps, op.capabilities)
_OF_SOME_PART = (op.nonzero, op.any_claim, op.waiting)
_FIELDS = (images.script_of, images.claims_of, images.memory_of, images.queue_of)


class Operators:
    def __init__(self, circuit: Circuit, order: CouldResultIn) -> None:
        self.circuit = circuit
        self.order = order

    def apply(self, operator: Operator, *arguments: Symbolic) -> Symbolic:
        circuit = self.circuit
        if not any(sort in parts.SPLIT_SORTS for sort in operator.parameters):
            result = circuit.lift(self._meaning(operator), *(each[WHOLE] for each in arguments))
            return parts.split_choice(circuit, operator.sort, result)
        first, last = arguments[0], arguments[-1]
        if operator in _FILTERS:
            return self._part_by_part(operator, arguments, list(first))
        if operator in _CHANGES:
            return {**first, **self._part_by_part(operator, arguments, list(last))}
        if operator is op.oldest:
            (channel,) = last[WHOLE]
            return self._part_by_part(operator, arguments, [channel])
        if operator in _SUMS:
            return self._sum(operator, first)
        if operator in _OF_SOME_PART:
            return self.truth(circuit.any(self._tests(operator, arguments, list(first))))
        if operator is op.within:
            return self.truth(circuit.all(self._tests(operator, arguments, [*first, *last])))
        if operator in _FIELDS:
            return {key: part for (field, key), part in first.items() if field is operator.sort}
        if operator is images.image:
            fields = zip(parts.IMAGE_FIELDS, arguments, strict=True)
            return {(field, key): part for field, value in fields for key, part in value.items()}
        if operator is images.ready:
            return {channel: self._ready(queue, last) for channel, queue in first.items()}
        return self._on_announcements(operator, first, last)

    def truth(self, formula: Formula) -> Symbolic:
        return {WHOLE: self.circuit.truth(formula)}

    def holds(self, truth: Symbolic) -> Formula:
        return self.circuit.where(truth[WHOLE])

    def positive(self, counts: Symbolic) -> dict[Any, Formula]:
        """For each pointstamp that may have a positive count, the condition that it has."""
        return {
            point: self.circuit.where(count, lambda number: number > 0)
            for point, count in counts.items()
            if any(number > 0 for number in count)
        }

    def _meaning(self, operator: Operator) -> Callable[..., Any]:
        return partial(operator.meaning, self.order) if operator.reads_plan else operator.meaning

    def _at(self, operator: Operator, arguments: Sequence[Symbolic], key: Any) -> Choice:
        """The operator's result if its arguments had only this part."""
        meaning, sorts = self._meaning(operator), operator.parameters
        choices = [
            part_of(sort, argument, key if sort in parts.SPLIT_SORTS else WHOLE)
            for sort, argument in zip(sorts, arguments, strict=True)
        ]

        def on_parts(*values: Any) -> Any:
            return meaning(*(parts.alone(s, key, v) for s, v in zip(sorts, values, strict=True)))

        return self.circuit.lift(on_parts, *choices)

    def _part_by_part(
        self, operator: Operator, arguments: Sequence[Symbolic], keys: list[Any]
    ) -> Symbolic:
        result = {}
        for key in keys:
            value = self._at(operator, arguments, key)
            found = parts.split_choice(self.circuit, operator.sort, value)
            if operator not in _FILTERS or key in found:
                result[key] = part_of(operator.sort, found, key)
        return result

    def _tests(
        self, operator: Operator, arguments: Sequence[Symbolic], keys: list[Any]
    ) -> Iterator[Formula]:
        return (self.circuit.where(self._at(operator, arguments, key)) for key in keys)

    def _sum(self, operator: Operator, argument: Symbolic) -> Symbolic:
        total: dict[Any, Choice] = {}
        for key in argument:
            bags = self._at(operator, [argument], key)
            for point, count in parts.split_choice(self.circuit, Sort.COUNTS, bags).items():
                total[point] = self.circuit.lift(add, part_of(Sort.COUNTS, total, point), count)
        return total

    def _ready(self, queue: Choice, work: Symbolic) -> Choice:
        circuit, active = self.circuit, self.positive(work)
        cases = []
        for messages, condition in queue.items():
            waits = {message: self._waits(message, active) for message in messages}
            reasons = list(dict.fromkeys(waits.values()))
            ways = circuit.lift(lambda *truths: truths, *map(circuit.truth, reasons))
            for truths, formula in ways.items():
                is_held = dict(zip(reasons, truths, strict=True))
                shown = tuple(message for message in messages if not is_held[waits[message]])
                cases.append((shown, circuit.both(condition, formula)))
        return circuit.merge(cases)

    def _waits(self, message: Message, active: dict[Any, Formula]) -> Formula:
        """A message is held back if any one piece of the work would hold it back."""
        ready = self._meaning(images.ready)
        return self.circuit.any(
            formula for point, formula in active.items() if not ready((message,), Bag.of([point]))
        )

    def _on_announcements(self, operator: Operator, queue: Symbolic, changes: Symbolic) -> Symbolic:
        if operator is op.nonempty:
            return self.truth(self._has_entry(queue, 0))
        if operator is op.head:
            return {key: part for (at, key), part in queue.items() if at == 0 and key != PRESENT}
        if operator is op.tail:
            return {(at - 1, key): part for (at, key), part in queue.items() if at > 0}
        if operator is op.append:
            return self._append(queue, changes)
        raise UnencodableError(f"the solver cannot read the operator {operator.name!r}")

    def _has_entry(self, queue: Symbolic, position: int) -> Formula:
        return self.circuit.where(part_of(Sort.ANNOUNCEMENTS, queue, (position, PRESENT)))

    def _append(self, queue: Symbolic, changes: Symbolic) -> Symbolic:
        circuit, longer = self.circuit, dict(queue)
        entry = {PRESENT: {1: TRUE}, **changes}
        for position in range(sum(key == PRESENT for _, key in queue) + 1):
            is_end = circuit.negation(self._has_entry(queue, position))
            if position:
                is_end = circuit.both(is_end, self._has_entry(queue, position - 1))
            for key, new in entry.items():
                old = part_of(Sort.ANNOUNCEMENTS, queue, (position, key))
                longer[position, key] = circuit.either(is_end, new, old)
        return longer
