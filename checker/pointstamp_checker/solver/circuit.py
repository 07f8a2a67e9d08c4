"""Formulas over variables with finitely many values, and values that depend on such formulas.

Z3's Python API takes tens of microseconds to build a term. So formulas are built and simplified
here, and reach Z3 as SMT-LIB text.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, NamedTuple

Formula = int
"""The number of a node in a `Circuit`."""

FALSE, TRUE = 0, 1

Choice = Mapping[Any, Formula]
"""The values that something may have, each with the condition for it. At most one holds."""

STEP = "@"
"""Stands for the number of a step in the text, which is written once for all steps."""

_MOST_NODES = 200_000


class UnencodableError(Exception):
    """The instance is too large, or its rules use an operator that has no reading here."""


class Unknown(NamedTuple):
    """A variable whose values are numbered from 0. Each of the others has a Boolean in Z3."""

    name: str
    size: int

    def flag(self, value: int, step: int | str = STEP) -> str:
        return f"{self.name}.{value}.{step}"


class _Among(NamedTuple):
    unknown: Unknown
    values: frozenset[int]


class _Gate(NamedTuple):
    connective: str
    operands: tuple[Formula, ...]


class Circuit:
    """Equal formulas have one number, and conditions on one variable are merged into one.

    >>> circuit = Circuit()
    >>> die = circuit.choice(Unknown("die", 6), [1, 2, 3, 4, 5, 6])
    >>> list(circuit.lift(lambda one, same: one - same, die, die).items()) == [(0, TRUE)]
    True
    """

    def __init__(self) -> None:
        self._nodes: list[_Among | _Gate] = [_Gate("false", ()), _Gate("true", ())]
        self._numbers: dict[_Among | _Gate, Formula] = {}

    def among(self, unknown: Unknown, values: Iterable[int]) -> Formula:
        values = frozenset(values)
        if len(values) in (0, unknown.size):
            return TRUE if values else FALSE
        return self._number(_Among(unknown, values))

    def choice(self, unknown: Unknown, values: Iterable[Hashable]) -> Choice:
        return {value: self.among(unknown, [index]) for index, value in enumerate(values)}

    def negation(self, formula: Formula) -> Formula:
        if formula in (FALSE, TRUE):
            return TRUE - formula
        node = self._nodes[formula]
        if isinstance(node, _Among):
            return self.among(node.unknown, set(range(node.unknown.size)) - node.values)
        if node.connective == "not":
            return node.operands[0]
        return self._number(_Gate("not", (formula,)))

    def all(self, formulas: Iterable[Formula]) -> Formula:
        return self._connect("and", formulas, TRUE, frozenset.intersection)

    def any(self, formulas: Iterable[Formula]) -> Formula:
        return self._connect("or", formulas, FALSE, frozenset.union)

    def both(self, one: Formula, other: Formula) -> Formula:
        return self.all((one, other))

    def implies(self, premise: Formula, conclusion: Formula) -> Formula:
        return self.any((self.negation(premise), conclusion))

    def truth(self, formula: Formula) -> Choice:
        return self.merge([(True, formula), (False, self.negation(formula))])

    def where(self, choice: Choice, test: Callable[[Any], object] = bool) -> Formula:
        """The condition under which the value passes the test."""
        return self.any(formula for value, formula in choice.items() if test(value))

    def merge(self, cases: Iterable[tuple[Hashable, Formula]]) -> Choice:
        conditions: dict[Hashable, list[Formula]] = {}
        for value, formula in cases:
            if formula != FALSE:
                conditions.setdefault(value, []).append(formula)
        return {value: self.any(formulas) for value, formulas in conditions.items()}

    def either(self, condition: Formula, then: Choice, otherwise: Choice) -> Choice:
        branches = (condition, then), (self.negation(condition), otherwise)
        return self.merge(
            (value, self.both(taken, formula))
            for taken, choice in branches
            for value, formula in choice.items()
        )

    def lift(self, function: Callable[..., Hashable], *choices: Choice) -> Choice:
        """Apply an ordinary function in every case. Where it is undefined, there is no value."""
        cases: list[tuple[tuple[Any, ...], Formula]] = [((), TRUE)]
        for choice in choices:
            cases = [
                ((*arguments, value), condition)
                for arguments, so_far in cases
                for value, formula in choice.items()
                if (condition := self.both(so_far, formula)) != FALSE
            ]
        results = []
        for arguments, condition in cases:
            try:
                results.append((function(*arguments), condition))
            except (LookupError, StopIteration, ValueError):
                continue
        return self.merge(results)

    def text(self, definitions: Mapping[str, Formula], facts: Iterable[Formula]) -> str:
        """One assertion: that each named Boolean equals its formula, and that the facts hold."""
        facts = list(facts)
        needed = {*definitions.values(), *facts}
        for number in range(len(self._nodes) - 1, TRUE, -1):
            node = self._nodes[number]
            if number in needed and isinstance(node, _Gate):
                needed.update(node.operands)
        lets = [f"(let ((n{number} {self._text(number)}))" for number in sorted(needed)]
        claims = [f"(= {name} n{formula})" for name, formula in definitions.items()]
        claims += [f"n{fact}" for fact in facts]
        return f"(assert {''.join(lets)} (and true {' '.join(claims)}){')' * len(lets)})"

    def _text(self, formula: Formula) -> str:
        node = self._nodes[formula]
        if isinstance(node, _Gate):
            operands = " ".join(f"n{operand}" for operand in node.operands)
            return f"({node.connective} {operands})" if operands else node.connective
        unknown, values = node
        listed = sorted(set(range(unknown.size)) - values if 0 in values else values)
        flags = " ".join(map(unknown.flag, listed))
        one_of = flags if len(listed) == 1 else f"(or {flags})"
        return f"(not {one_of})" if 0 in values else one_of

    def _connect(
        self,
        connective: str,
        formulas: Iterable[Formula],
        neutral: Formula,
        combine: Callable[[frozenset[int], frozenset[int]], frozenset[int]],
    ) -> Formula:
        operands = set(formulas) - {neutral}
        if TRUE - neutral in operands:
            return TRUE - neutral
        if len(operands) > 1:
            ranges: dict[Unknown, frozenset[int]] = {}
            for operand in sorted(operands):
                node = self._nodes[operand]
                if isinstance(node, _Among):
                    operands.remove(operand)
                    known = ranges.get(node.unknown, node.values)
                    ranges[node.unknown] = combine(known, node.values)
            operands.update(self.among(unknown, values) for unknown, values in ranges.items())
        if TRUE - neutral in operands:
            return TRUE - neutral
        if len(operands) > 1:
            return self._number(_Gate(connective, tuple(sorted(operands))))
        return operands.pop() if operands else neutral

    def _number(self, node: _Among | _Gate) -> Formula:
        number = self._numbers.setdefault(node, len(self._nodes))
        if number == len(self._nodes):
            if number > _MOST_NODES:
                raise UnencodableError(f"one step needs over {_MOST_NODES:,} gates")
            self._nodes.append(node)
        return number
