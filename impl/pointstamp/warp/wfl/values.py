"""What a name or an expression can stand for."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

from lark import Token, Tree

from pointstamp.syntax.source import Source
from pointstamp.warp.wfl.flows import Flow
from pointstamp.warp.wfl.signatures import Function
from pointstamp.warp.wfl.terms import Term
from pointstamp.warp.wfl.types import describe

Node: TypeAlias = Tree[Token]


@dataclass(frozen=True, eq=False)
class Closure:
    """A function written in WFL. It is compiled anew for the arguments of each call."""

    parameters: tuple[str, ...]
    body: Node
    scope: "Scope"


@dataclass(frozen=True)
class Builtin:
    """A function of the library, as a value."""

    name: str


@dataclass(frozen=True)
class Module:
    variables: "Mapping[str, Value]"


Value: TypeAlias = Term | Flow | Closure | Builtin | Function | Module
CALLABLE = (Closure, Builtin, Function)


@dataclass(frozen=True, eq=False)
class Scope:
    source: Source
    variables: dict[str, Value] = field(default_factory=dict)
    outer: "Scope | None" = None
    row: Term | None = None
    """A record whose fields can be named without more ado, as in `find(speed > 5)`."""

    def inner(self, variables: dict[str, Value], row: Term | None = None) -> "Scope":
        return Scope(self.source, variables, self, row)

    def outwards(self) -> Iterator["Scope"]:
        scope: Scope | None = self
        while scope is not None:
            yield scope
            scope = scope.outer

    def get(self, name: str) -> Value | None:
        return next((s.variables[name] for s in self.outwards() if name in s.variables), None)


def describe_value(value: Value) -> str:
    if isinstance(value, Term):
        return describe(value.type)
    if isinstance(value, Flow):
        return "a flow"
    return "a module" if isinstance(value, Module) else "a function"
