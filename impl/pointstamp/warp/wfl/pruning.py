"""The minimal viable schema: which fields, at any depth, a query really uses."""

from collections import defaultdict
from collections.abc import Iterable
from typing import TypeAlias

import pyarrow as pa

from pointstamp.warp.wfl.evaluation import Formula
from pointstamp.warp.wfl.terms import Each, Field, Record, Term, Variable
from pointstamp.warp.wfl.types import Type, is_list, is_record

Need: TypeAlias = frozenset[tuple[str, ...]]
"""The paths of the fields that are wanted whole. A path passes through lists."""

EVERYTHING: Need = frozenset({()})


def within(need: Need, name: str) -> Need:
    if () in need:
        return EVERYTHING
    return frozenset(path[1:] for path in need if path[0] == name)


def pruned_fields(fields: Iterable[pa.Field], need: Need) -> list[pa.Field]:
    if () in need:
        return list(fields)
    wanted = {path[0] for path in need}
    return [
        field.with_type(_pruned_type(field.type, within(need, field.name)))
        for field in fields
        if field.name in wanted
    ]


def with_earlier_fields(type_: Type, need: Need) -> Need:
    """Rows are compared field by field, so those before a needed one decide which value it has.

    >>> row = pa.struct({"a": pa.int8(), "b": pa.int8(), "c": pa.int8()})
    >>> sorted(with_earlier_fields(row, frozenset({("b",)})))
    [('a',), ('b',)]
    """
    if not need or () in need:
        return need
    if not is_record(type_):
        return EVERYTHING
    last = max(type_.get_field_index(path[0]) for path in need)
    name = type_.field(last).name
    inside = with_earlier_fields(type_.field(last).type, within(need, name))
    earlier = [(field.name,) for field in list(type_)[:last]]
    return frozenset([*earlier, *((name, *path) for path in inside)])


def pruned_formula(formula: Formula, need: Need = EVERYTHING) -> tuple[Formula, Need]:
    """A formula that leaves out what is not needed, and what it needs of its row in turn."""
    pruner = _Pruner()
    body = pruner.pruned(formula.body, need)
    return Formula(formula.row, body), frozenset(pruner.uses[formula.row])


def _pruned_type(type_: Type, need: Need) -> Type:
    if () in need:
        return type_
    if is_list(type_):
        return pa.list_(_pruned_type(type_.value_type, need))
    return pa.struct(pruned_fields(type_, need))


class _Pruner:
    def __init__(self) -> None:
        self.uses: dict[Variable, set[tuple[str, ...]]] = defaultdict(set)
        self._done: dict[tuple[Term, Need], Term] = {}

    def pruned(self, term: Term, need: Need) -> Term:
        if (term, need) not in self._done:
            self._done[term, need] = self._visit(term, need)
        return self._done[term, need]

    def _visit(self, term: Term, need: Need) -> Term:
        match term:
            case Variable():
                self.uses[term] |= need
                return term
            case Field():
                deeper = frozenset((term.name, *path) for path in need)
                return term.with_arguments([self.pruned(term.arguments[0], deeper)])
            case Record() if () not in need:
                parts = ((name, part, within(need, name)) for name, part in term.fields.items())
                return Record({name: self.pruned(part, of) for name, part, of in parts if of})
            case Each():
                body = self.pruned(term.body, need)
                needs = (frozenset(self.uses[element]) or EVERYTHING for element in term.elements)
                return term.with_arguments([*map(self.pruned, term.lists, needs), body])
        return term.with_arguments([self.pruned(each, EVERYTHING) for each in term.arguments])
