"""From the test of a `find` to conditions that a data set answers from its indices."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa

from pointstamp import InputError
from pointstamp.warp.fdb import conditions
from pointstamp.warp.fdb.conditions import AllOf, AnyOf, Between, Condition, OneOf
from pointstamp.warp.fdb.database import Database
from pointstamp.warp.python_values import has_nanoseconds, python_values
from pointstamp.warp.wfl.coercion import CONVERSION
from pointstamp.warp.wfl.datasets import can_look_up
from pointstamp.warp.wfl.evaluation import Formula, values_of
from pointstamp.warp.wfl.pruning import Need, pruned_formula
from pointstamp.warp.wfl.terms import Call, Constant, Each, Field, Term, Variable
from pointstamp.warp.wfl.types import AREA, Opaque, Type, family, is_list

_NOTHING = AnyOf(())
_MIRRORED = {"==": "==", "<": ">", "<=": ">=", ">": "<", ">=": "<=", "intersects": "intersects"}
_COMPARABLE = {"a Boolean", "an integer", "a float", "text", "a time", "a date"}


@dataclass(frozen=True)
class _Test:
    """One field against some operands."""

    operator: str
    field: str
    operands: int

    def filled(self, values: Iterator[Any]) -> Condition:
        operands = [next(values) for _ in range(self.operands)]
        if any(each is None or each != each for each in operands):
            return _NOTHING
        return _CONDITIONS[self.operator](self.field, *operands)


@dataclass(frozen=True)
class _Combination:
    operator: str
    parts: tuple["_Test | _Combination", ...]

    def filled(self, values: Iterator[Any]) -> Condition:
        parts = tuple(part.filled(values) for part in self.parts)
        if self.operator == "not":
            return conditions.Not(parts[0])
        return AllOf(parts) if self.operator == "and" else AnyOf(parts)


@dataclass(frozen=True)
class Lookup:
    """A condition with holes. In a `sub_flow`, each row of the outer flow fills them anew."""

    shape: _Test | _Combination
    operands: tuple[Term, ...]
    is_exact: bool = True
    """Otherwise it also holds of some rows that fail the test."""

    @property
    def variables(self) -> list[Variable]:
        return [variable for operand in self.operands for variable in operand.variables]

    def condition(self) -> Condition:
        return self.shape.filled(each.value for each in self.operands if isinstance(each, Constant))

    def __call__(self, batch: pa.RecordBatch) -> list[Condition]:
        rows = dict.fromkeys(self.variables, batch.to_struct_array())
        varying = [operand for operand in self.operands if operand.variables]
        values = values_of(varying, rows, batch.num_rows)
        if any(map(has_nanoseconds, values)):
            raise InputError("sub_flow cannot look up a time that has nanoseconds; use join")
        computed = map(python_values, values)
        columns = [
            [operand.value] * batch.num_rows if isinstance(operand, Constant) else next(computed)
            for operand in self.operands
        ]
        return [self.shape.filled(iter(each)) for each in zip(*columns, strict=True)]

    def pruned(self) -> "tuple[Lookup, Need]":
        row = self.variables[0]
        formulas, uses = zip(
            *(pruned_formula(Formula(row, each)) for each in self.operands), strict=True
        )
        operands = tuple(each.body for each in formulas)
        return replace(self, operands=operands), frozenset().union(*uses)


def combined(operator: str, parts: Sequence[Lookup]) -> Lookup:
    shape = _Combination(operator, tuple(part.shape for part in parts))
    operands = tuple(operand for part in parts for operand in part.operands)
    return Lookup(shape, operands, all(part.is_exact for part in parts))


def parts_of(test: Term, operator: str) -> list[Term]:
    """The operands of a chain of `and`, or of `or`. One that occurs twice is given once."""
    found: dict[Term, bool] = {}

    def visit(term: Term) -> None:
        if term not in found:
            found[term] = isinstance(term, Call) and term.name == operator
            for argument in term.arguments if found[term] else ():
                visit(argument)

    visit(test)
    return [term for term, is_chain in found.items() if not is_chain]


class Translator:
    MOST_STEPS = 2_000
    """Past these, the rest of a test is left to a filter."""

    def __init__(self, row: Variable, database: Database) -> None:
        self._row = row
        self._database = database
        self._steps = 0

    def lookup(self, test: Term) -> Lookup | None:
        """A condition that holds wherever the test is true, if there is a useful one."""
        self._steps += 1
        if self._steps > self.MOST_STEPS:
            return None
        if not isinstance(test, Call):
            return self._of_any_element(test, {self._row: ""})
        if test.name in ("and", "or"):
            parts = list(map(self.lookup, parts_of(test, test.name)))
            usable = [part for part in parts if part is not None]
            if len(usable) == len(parts):
                return combined(test.name, usable)
            is_useful = usable and test.name == "and"
            return replace(combined("and", usable), is_exact=False) if is_useful else None
        if test.name == "not":
            return _negated(self.lookup(test.arguments[0]))
        if test.name == "!=":
            return _negated(self._comparison("==", test.arguments, {self._row: ""}))
        return self._of_any_element(test, {self._row: ""})

    def _of_any_element(self, test: Term, paths: Mapping[Term, str]) -> Lookup | None:
        if isinstance(test, Each):
            inner = _entered(test, paths)
            if inner is None or _depends(test.body, paths):
                return None
            return self._of_any_element(test.body, inner)
        if not isinstance(test, Call):
            return self._comparison("==", [test, Constant.of(True)], paths)
        if test.name == "any":
            return self._of_any_element(test.arguments[0], paths)
        return self._comparison(test.name, test.arguments, paths)

    def _comparison(
        self, operator: str, arguments: Sequence[Term], paths: Mapping[Term, str]
    ) -> Lookup | None:
        if operator not in _CONDITIONS or len(arguments) != (3 if operator == "between" else 2):
            return None
        subject, *operands = arguments
        if operator == "between" and not _depends(subject, paths) and len(paths) == 1:
            low = self._comparison(">=", [subject, operands[0]], paths)
            high = self._comparison("<=", [subject, operands[1]], paths)
            return combined("and", [low, high]) if low and high else None
        if not _depends(subject, paths) and len(operands) == 1:
            subject, operands = operands[0], [subject]
            is_membership = operator == "in" and is_list(subject.type)
            operator = "==" if is_membership else _MIRRORED.get(operator, "")
        path = path_of(subject, paths)
        if not path or not operator or any(_depends(each, paths) for each in operands):
            return None
        if isinstance(operands[0].type, Opaque) or operator == "intersects":
            is_place = operands[0].type is AREA and can_look_up(self._database, path, is_place=True)
            if not is_place or operator not in ("in", "intersects"):
                return None
            operator = "intersects"
        elif not _are_plain([subject, *operands]) or not can_look_up(self._database, path, False):
            return None
        return Lookup(_Test(operator, path, len(operands)), tuple(operands))


def _negated(lookup: Lookup | None) -> Lookup | None:
    """`Not` also holds of a missing value, of which `NOT` is missing, so it is not exact."""
    if lookup is None or not lookup.is_exact:
        return None
    return replace(combined("not", [lookup]), is_exact=False)


def _depends(term: Term, paths: Mapping[Term, str]) -> bool:
    return any(variable in paths for variable in term.variables)


def _entered(each: Each, paths: Mapping[Term, str]) -> Mapping[Term, str] | None:
    path = path_of(each.lists[0], paths) if len(each.lists) == 1 else None
    return {**paths, each.elements[0]: path} if path else None


def path_of(term: Term, paths: Mapping[Term, str]) -> str | None:
    """The dotted path of the field that a term reads. That of the row is empty."""
    if term.origin is not None:
        return _below(path_of(term.origin[0], paths), term.origin[1])
    match term:
        case Variable():
            return paths.get(term)
        case Field():
            return _below(path_of(term.arguments[0], paths), term.name)
        case Each():
            inner = _entered(term, paths)
            path = None if inner is None else path_of(term.body, inner)
            is_of_element = term.body.variables == term.elements
            return path if is_of_element else None
        case Call() if term.name == CONVERSION and _keeps_values(term):
            return path_of(term.arguments[0], paths)
    return None


def _below(path: str | None, name: str) -> str | None:
    if path is None or "." in name:
        return None
    return f"{path}.{name}" if path else name


def _keeps_values(conversion: Call) -> bool:
    before, after = (family(_innermost(each.type)) for each in (*conversion.arguments, conversion))
    return before == after and before in ("an integer", "text", "a record")


def _innermost(type_: Type) -> Type:
    return _innermost(type_.value_type) if is_list(type_) else type_


def _are_plain(terms: Sequence[Term]) -> bool:
    """Whether all are of one family, and Python's values of them are exact."""
    types = [_innermost(term.type) for term in terms]
    if any(pa.types.is_decimal(each) for each in types):
        return False
    if any(isinstance(term, Constant) and has_nanoseconds(term.column) for term in terms):
        return False
    return family(types[0]) in _COMPARABLE and len(set(map(family, types))) == 1


def _one_of(field: str, values: Sequence[Any]) -> Condition:
    return OneOf(field, tuple(each for each in values if each is not None and each == each))


_CONDITIONS: dict[str, Callable[..., Condition]] = {
    "==": lambda field, value: OneOf(field, (value,)),
    "in": _one_of,
    "between": Between,
    "<": lambda field, value: Between(field, None, value, includes_high=False),
    "<=": lambda field, value: Between(field, None, value),
    ">": lambda field, value: Between(field, value, None, includes_low=False),
    ">=": lambda field, value: Between(field, value, None),
    "has_words": conditions.HasWords,
    "intersects": conditions.Meets,
}
