"""The variables outside its vertices that a flow's code can reach."""

import ast
import itertools
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from types import BuiltinMethodType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from pointstamp.dataflow.pacts import Chained, Exchange
from pointstamp_checker.userland.memento import (
    Memento,
    TooLargeError,
    changeable_parts,
    is_same,
    is_users_class,
)
from pointstamp_checker.userland.places import is_ours, is_users
from pointstamp_spec.plan import Plan

_UNSET = object()


@dataclass(frozen=True, eq=False)
class Variable:
    description: str
    read: Callable[[], Any]
    write: Callable[[Any], None]


class Value:
    """What a variable held at one moment."""

    def __init__(self, variable: Variable) -> None:
        self.variable = variable
        self._object = variable.read()
        self._count = repr(self._object) if type(self._object) is itertools.count else None
        self._mementos: list[Memento] = []
        with suppress(TooLargeError):
            self._mementos = list(map(Memento, changeable_parts(self._object).values()))

    @property
    def size(self) -> int:
        """About how many items `has_changed` looks at."""
        parts = (each.part for each in self._mementos)
        return sum(len(part) if isinstance(part, dict | list | set) else 1 for part in parts)

    @property
    def has_changed(self) -> bool:
        now = self.variable.read()
        if self._count:
            return repr(now) != self._count
        return not is_same(now, self._object) or any(each.has_changed for each in self._mementos)

    def restore(self) -> None:
        if self._count and self.has_changed:  # A count cannot be wound back.
            arguments = ast.literal_eval(f"[{self._count.removeprefix('count(')[:-1]}]")
            self._object = itertools.count(*arguments)
        if self.variable.read() is not self._object:
            self.variable.write(self._object)
        for memento in self._mementos:
            memento.restore()


class SharedState:
    """The values of a flow's variables at one moment."""

    def __init__(self, variables: list[Variable] | None = None) -> None:
        self.variables = variables or []
        self.values = [Value(variable) for variable in self.variables]

    def __reduce__(self) -> tuple[Any, ...]:
        return SharedState, ()  # They mean nothing in another process.

    def restore(self) -> None:
        for value in self.values:
            value.restore()


def variables_of(plan: Plan) -> list[Variable]:
    finder = _Finder()
    for stage in plan.stages.values():
        finder.visit(stage.factory, stage.name)
    for edge in plan.edges.values():
        finder.visit(edge.pact, edge.target.node)
    return list(finder.variables.values())


class _Finder:
    """Follows functions, classes and modules, but of a library's only what they were given."""

    def __init__(self) -> None:
        self.variables: dict[object, Variable] = {}
        self._visited: dict[int, object] = {}

    def visit(self, value: Any, operator: str) -> None:
        if id(value) not in self._visited:
            self._visited[id(value)] = value
            for reached in self._reached_from(value, operator):
                self.visit(reached, operator)

    def _reached_from(self, value: Any, operator: str) -> Iterator[Any]:
        if isinstance(value, FunctionType):
            yield from self._in_function(value, operator)
        elif isinstance(value, type):
            yield from self._in_class(value)
        elif isinstance(value, partial):
            yield value.func
            for given in (*value.args, *value.keywords.values()):
                yield self._given(given, f"an object that every copy of {operator!r} is given")
        elif isinstance(value, MethodType | BuiltinMethodType):
            yield getattr(value, "__func__", None)
            if is_users_class(type(value.__self__)) or isinstance(value, BuiltinMethodType):
                yield self._given(value.__self__, f"the object of the method {value.__qualname__}")
        elif isinstance(value, staticmethod | classmethod):
            yield value.__func__
        elif isinstance(value, property):
            yield value.fget
        elif isinstance(value, Chained):
            yield from (value.first, value.second)
        elif isinstance(value, Exchange):
            yield self._given(value.key, f"the key function of {value.name!r}")
        elif is_users_class(type(value)):
            yield type(value)
        elif isinstance(value, tuple):
            yield from value

    def _in_function(self, function: FunctionType, operator: str) -> Iterator[Any]:
        code = function.__code__
        yield getattr(function, "__wrapped__", None)
        is_given = is_ours(code.co_filename)
        if not (is_given or is_users(code.co_filename)):
            return
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            description = f"the variable {name!r} that {code.co_name} closes over"
            if is_given:
                description = f"the object that {operator!r} was given as its function"
            yield self._attribute(cell, "cell_contents", description)
        if is_given:
            return
        yield self._attribute(function, "__defaults__", f"a default argument of {code.co_qualname}")
        for default in (function.__kwdefaults__ or {}).values():
            yield self._given(default, f"a default argument of {code.co_qualname}")
        names = list(_names(code))
        for name in names:
            if name in function.__globals__:
                value = self._global(function.__globals__, name, name)
                yield value
                yield from self._in_module(value, names)
        for name in vars(function).keys() & names:
            yield self._attribute(function, name, f"the attribute {code.co_name}.{name}")

    def _in_module(self, module: Any, names: list[str]) -> Iterator[Any]:
        file = vars(module).get("__file__") if isinstance(module, ModuleType) else None
        for name in names if file and is_users(file) else ():
            if name in vars(module):
                yield self._global(vars(module), name, f"{module.__name__}.{name}")

    def _in_class(self, kind: type) -> Iterator[Any]:
        for base in filter(is_users_class, kind.__mro__):
            for name, member in list(vars(base).items()):
                if isinstance(member, FunctionType | staticmethod | classmethod | property):
                    yield member
                elif not name.startswith(("__", "_abc")):
                    yield self._attribute(base, name, f"the class attribute {base.__name__}.{name}")

    def _global(self, namespace: dict[str, Any], name: str, shown: str) -> Any:
        read, write = partial(namespace.get, name), partial(namespace.__setitem__, name)
        return self._add((id(namespace), name), Variable(f"the global {shown!r}", read, write))

    def _attribute(self, owner: Any, name: str, description: str) -> Any:
        def read() -> Any:
            with suppress(ValueError):  # The cell is empty.
                return vars(owner).get(name) if isinstance(owner, type) else getattr(owner, name)
            return _UNSET

        variable = Variable(description, read, partial(setattr, owner, name))
        return self._add((id(owner), name), variable)

    def _given(self, value: Any, description: str) -> Any:
        return self._add(id(value), Variable(description, lambda: value, lambda new: None))

    def _add(self, key: object, variable: Variable) -> Any:
        return self.variables.setdefault(key, variable).read()


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
