"""Typed expressions. Variables and functions are gone from them: a shared part is one object."""

import copy
from collections.abc import Callable, Mapping, Sequence
from types import MappingProxyType
from typing import Any, Self

import pyarrow as pa

from pointstamp.syntax.source import Span
from pointstamp.warp.python_values import python_values
from pointstamp.warp.wfl.columns import Column, column_of
from pointstamp.warp.wfl.types import Opaque, Type

VirtualFields = Mapping[str, Callable[["Term", Span], "Term"]]
"""For each virtual field of a record or of one inside it, how it is read from that record."""

REGISTERED = "()"
"""It ends the name of a user's Python function, which is thus never taken for the library's."""


class Term:
    virtual: VirtualFields = MappingProxyType({})
    origin: "tuple[Term, str] | None" = None
    """If this reads a virtual field: of which record, and its name."""

    def __init__(self, type_: Type, arguments: Sequence["Term"] = ()) -> None:
        self.type = type_
        self._adopt(arguments)

    def with_arguments(self, arguments: Sequence["Term"]) -> "Term":
        if tuple(arguments) == self.arguments:
            return self
        twin = copy.copy(self)
        twin._adopt(arguments)
        return twin

    def __getstate__(self) -> dict[str, Any]:
        """Without what only the compiler needs."""
        return {key: part for key, part in vars(self).items() if key not in ("virtual", "origin")}

    def _adopt(self, arguments: Sequence["Term"]) -> None:
        self.arguments = tuple(arguments)
        self.depth: int = 1
        self.variables: tuple[Variable, ...] = ()
        if arguments:
            self.depth += max([each.depth for each in arguments])
            free = [variable for each in arguments for variable in each.variables]
            self.variables = tuple(dict.fromkeys(free))


class Constant(Term):
    def __init__(self, type_: Type, column: Column) -> None:
        super().__init__(type_)
        self.column = column
        """Of length 1."""

    @classmethod
    def of(cls, value: Any, type_: Type = None) -> Self:
        column = column_of([value], type_)
        return cls(type_ if isinstance(type_, Opaque) else column.type, column)

    @property
    def value(self) -> Any:
        return python_values(self.column)[0]


class Setting(Constant):
    """A constant that a kernel is given once, rather than for each row."""

    def __init__(self, constant: Constant, given: Any) -> None:
        super().__init__(constant.type, constant.column)
        self.given = given


class Variable(Term):
    """A row, or an element of a list."""

    def __init__(self, type_: Type, virtual: VirtualFields | None = None) -> None:
        super().__init__(type_)
        self.variables = (self,)
        self.virtual = virtual or {}


class Measured(Variable):
    """What an aggregate, such as `avg`, makes of the rows of a group."""

    def __init__(self, type_: Type, function: str, operand: Term | None, span: Span) -> None:
        super().__init__(type_)
        self.function = function
        self.operand = operand
        self.span = span


class Field(Term):
    def __init__(self, record: Term, name: str) -> None:
        super().__init__(record.type.field(name).type, [record])
        self.name = name
        self.virtual = {
            path.removeprefix(f"{name}."): reader
            for path, reader in record.virtual.items()
            if path.startswith(f"{name}.")
        }

    def with_arguments(self, arguments: Sequence[Term]) -> Term:
        if isinstance(arguments[0], Record):
            return arguments[0].fields[self.name]
        return super().with_arguments(arguments)


class Record(Term):
    def __init__(self, fields: Mapping[str, Term]) -> None:
        type_ = pa.struct([(name, term.type) for name, term in fields.items()])
        super().__init__(type_, list(fields.values()))
        self.names = tuple(fields)

    @property
    def fields(self) -> dict[str, Term]:
        return dict(zip(self.names, self.arguments, strict=True))


class Call(Term):
    def __init__(
        self,
        type_: Type,
        name: str,
        kernel: Callable[..., Any],
        arguments: Sequence[Term],
        span: Span,
        takes_scalars: bool = False,
    ) -> None:
        super().__init__(type_, arguments)
        self.name = name
        self.kernel = kernel
        self.span = span
        self.takes_scalars = takes_scalars

    @property
    def is_registered(self) -> bool:
        return self.name.endswith(REGISTERED)


class Each(Term):
    """A list of the values of `body`, in which `elements` go through equally long lists."""

    def __init__(
        self, lists: Sequence[Term], elements: Sequence[Variable], body: Term, span: Span
    ) -> None:
        self.elements = tuple(elements)
        self.span = span
        super().__init__(pa.list_(body.type), [*lists, body])

    @property
    def lists(self) -> tuple[Term, ...]:
        return self.arguments[:-1]

    @property
    def body(self) -> Term:
        return self.arguments[-1]

    def _adopt(self, arguments: Sequence[Term]) -> None:
        super()._adopt(arguments)
        self.variables = tuple(each for each in self.variables if each not in self.elements)


def parts_within(term: Term) -> set[Term]:
    """At every depth, with the term itself."""
    found, waiting = {term}, [term]
    while waiting:
        unseen = set(waiting.pop().arguments) - found
        found |= unseen
        waiting += unseen
    return found


def rewritten(term: Term, replacement: Callable[[Term], Term | None]) -> Term:
    """The term with each outermost part replaced for which there is a replacement."""
    done: dict[Term, Term] = {}

    def visit(part: Term) -> Term:
        if part not in done:
            done[part] = replacement(part) or part.with_arguments(list(map(visit, part.arguments)))
        return done[part]

    return visit(term)
