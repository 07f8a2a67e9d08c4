"""The language of the proofs: Z3's formulas, over symbols that know how to be shown and computed.

A symbol's name begins with its kind, and the kernel goes by that.
"""

import re
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from inspect import signature
from typing import Any, TypeAlias

import z3

from pointstamp_spec.language.terms import Sort

# Z3 has no type annotations. These names say what an object stands for.
Expression: TypeAlias = Any
Formula: TypeAlias = Any
Z3Sort: TypeAlias = Any

TRUE: Formula = z3.BoolVal(True)


class Kind(StrEnum):
    FIXED = "op"
    """The same in every state: an operator of the rules, or a function that the proofs add."""
    STATE = "state"
    """A variable of the rules, or a ghost."""
    NEXT = "next"
    """The same after a step."""
    STEP = "step"
    """A parameter of a step, or its outcome."""
    ANY = "any"
    """A variable of a statement, which holds whatever its value."""


@dataclass(frozen=True, eq=False)
class Symbol:
    kind: Kind
    name: str
    declaration: Any
    notation: str
    """LaTeX, in which ``#1`` stands for the first argument."""
    prose: str = ""
    meaning: Callable[..., Any] | None = None
    """What a fixed symbol computes on the model's values."""
    reads_plan: bool = False
    """Whether `meaning` takes the plan's `CouldResultIn` before its other arguments."""

    def __call__(self, *arguments: Expression) -> Expression:
        return self.declaration(*arguments)

    @property
    def domain(self) -> list[Z3Sort]:
        return [self.declaration.domain(index) for index in range(self.declaration.arity())]


SYMBOLS: dict[str, Symbol] = {}
"""Every symbol, by its name in Z3. A query can mention no others."""

SORTS: dict[str, Z3Sort] = {}
"""Every sort that has no structure, by its name."""


def new_sort(name: str) -> Z3Sort:
    return SORTS.setdefault(name, z3.DeclareSort(name))


def z3_sort(sort: Sort | Z3Sort) -> Z3Sort:
    """Workers are integers, so that sums can run over them. Most sorts have no structure."""
    if not isinstance(sort, Sort):
        return sort
    if sort is Sort.TRUTH:
        return z3.BoolSort()
    if sort in (Sort.WORKER, Sort.NUMBER, Sort.RUN):
        return z3.IntSort()
    if sort is Sort.PARTITION:  # Partitions and nodes are keys of the same marks.
        return z3_sort(Sort.NODE)
    return new_sort(sort.name.title().replace("_", ""))


def declare(
    kind: Kind,
    name: str,
    parameters: Sequence[Sort | Z3Sort],
    sort: Sort | Z3Sort,
    notation: str,
    prose: str = "",
    meaning: Callable[..., Any] | None = None,
    reads_plan: bool = False,
) -> Symbol:
    full_name = f"{kind}.{name}"
    if full_name in SYMBOLS or not _DOTTED.fullmatch(full_name):
        raise ValueError(f"{full_name!r} is taken, or is no name for a symbol")
    declaration = z3.Function(full_name, *map(z3_sort, parameters), z3_sort(sort))
    prose = " ".join(prose.split())
    SYMBOLS[full_name] = Symbol(kind, full_name, declaration, notation, prose, meaning, reads_plan)
    return SYMBOLS[full_name]


def function(
    parameters: Sequence[Sort | Z3Sort],
    sort: Sort | Z3Sort,
    notation: str,
    reads_plan: bool = False,
) -> Callable[[Callable[..., Any]], Symbol]:
    """Make a fixed symbol of a Python function. Z3 knows of it only what the axioms say."""

    def define(meaning: Callable[..., Any]) -> Symbol:
        name, prose = meaning.__name__, meaning.__doc__ or ""
        return declare(Kind.FIXED, name, parameters, sort, notation, prose, meaning, reads_plan)

    return define


def constant(kind: Kind, name: str, sort: Sort | Z3Sort, notation: str = "") -> Expression:
    """The constant of this kind, name and sort. Asking twice gives the same one."""
    sort_name = _name_of(sort)
    if f"{kind}.{sort_name}.{name}" not in SYMBOLS:
        notation = notation or (name if len(name) == 1 else rf"\mathit{{{name}}}")
        declare(kind, f"{sort_name}.{name}", (), sort, notation)
    return SYMBOLS[f"{kind}.{sort_name}.{name}"]()


def variables(names: str, sort: Sort | Z3Sort) -> list[Expression]:
    """Variables for statements."""
    return [constant(Kind.ANY, name, sort) for name in names.split()]


def every(sort: Sort | Z3Sort, body: Callable[..., Formula]) -> Formula:
    """The body holds for all values of its parameters. Give one sort, or a tuple of them."""
    return _quantified(z3.ForAll, sort, body)


def some(sort: Sort | Z3Sort, body: Callable[..., Formula]) -> Formula:
    """The body holds for some values of its parameters."""
    return _quantified(z3.Exists, sort, body)


def implies(*formulas: Formula) -> Formula:
    """All the formulas but the last imply the last."""
    *premises, conclusion = formulas
    return z3.Implies(premises[0] if len(premises) == 1 else z3.And(premises), conclusion)


def text_of(expression: Expression) -> str:
    """The expression in SMT-LIB."""
    if expression.get_id() not in _texts:
        _texts[expression.get_id()] = " ".join(expression.sexpr().split()), expression
    return _texts[expression.get_id()][0]


def symbols_in(expression: Expression) -> frozenset[Symbol]:
    return _symbols_in(text_of(expression))


def of_kind(kind: Kind, expression: Expression) -> list[Symbol]:
    found = (symbol for symbol in symbols_in(expression) if symbol.kind is kind)
    return sorted(found, key=lambda symbol: symbol.name)


_DOTTED = re.compile(rf"\b(?:{'|'.join(Kind)})\.[\w.]+", re.ASCII)
_depth = ContextVar("depth", default=0)
_texts: dict[int, tuple[str, Expression]] = {}
"""By id. The expression is kept too, so that Z3 never gives its id to another."""


def _quantified(quantifier: Any, sort: Sort | Z3Sort, body: Callable[..., Formula]) -> Formula:
    # Each depth has its own names, so an inner quantifier never captures an outer one's variable.
    depth = _depth.get()
    names = [f"{name}!{depth}" for name in signature(body).parameters]
    sorts = sort if isinstance(sort, tuple) else [sort] * len(names)
    bound = [z3.Const(name, z3_sort(each)) for name, each in zip(names, sorts, strict=True)]
    token = _depth.set(depth + 1)
    try:
        return quantifier(bound, body(*bound))
    finally:
        _depth.reset(token)


@cache
def _name_of(sort: Sort | Z3Sort) -> str:
    return re.sub(r"\W", "", str(z3_sort(sort)))


@cache
def _symbols_in(text: str) -> frozenset[Symbol]:
    return frozenset(SYMBOLS[name] for name in _DOTTED.findall(text))
