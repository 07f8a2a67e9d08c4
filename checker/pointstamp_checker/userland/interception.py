"""Running code around a vertex's callbacks, without changing its attributes or its name."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from pointstamp.dataflow.planner import vertex_class
from pointstamp.errors import OperatorError
from pointstamp_checker.monitors.monitor import BreachError
from pointstamp_spec.plan import Stage
from pointstamp_spec.vertex import Vertex

Around = Callable[[Vertex, str, tuple[Any, ...], Callable[[], None]], None]
"""Gets the vertex, the callback's name, its arguments, and a function that runs it."""


class CallbackBreachError(BreachError, OperatorError):
    """A breach that is raised within a callback. The runtime passes it on as it is."""


def intercepted(stage: Stage, around: Around, each_record: bool = False) -> Stage:
    """With `each_record`, a vertex that has no `on_batch` is intercepted at its `on_recv`."""
    subclasses = _Subclasses(around, each_record)
    return replace(stage, factory=_factory(stage.factory, subclasses))


class _Subclasses:
    def __init__(self, around: Around, each_record: bool) -> None:
        self._around = around
        self._each_record = each_record
        self._made: dict[type, type] = {}
        self._is_inside = False

    def of(self, base: type[Vertex]) -> type:
        if base not in self._made:
            by_record = self._each_record and base.on_batch is Vertex.on_batch
            names = ["on_recv" if by_record else "on_batch"]
            # Whether a class defines these two means something, so that must not change.
            optional = ("on_start", "on_notify")
            names += [n for n in optional if getattr(base, n) is not getattr(Vertex, n)]
            members = {name: self._callback(base, name) for name in names}
            identity = {"__module__": base.__module__, "__qualname__": base.__qualname__}
            self._made[base] = type(
                base.__name__, (base,), {"__slots__": (), **identity, **members}
            )
        return self._made[base]

    def _callback(self, base: type[Vertex], name: str) -> Callable[..., None]:
        def callback(vertex: Vertex, *arguments: Any, **keywords: Any) -> None:
            proceed = partial(getattr(base, name), vertex, *arguments, **keywords)
            if self._is_inside:  # One callback has called another.
                proceed()
                return
            self._is_inside = True
            try:
                self._around(vertex, name, arguments, proceed)
            finally:
                self._is_inside = False

        return callback


def _factory(factory: Callable[[], Vertex], subclasses: _Subclasses) -> Callable[[], Vertex]:
    if built := vertex_class(factory):
        if isinstance(factory, partial):
            return partial(_factory(factory.func, subclasses), *factory.args, **factory.keywords)
        return subclasses.of(built)
    return partial(_build_and_recast, factory, subclasses)


def _build_and_recast(factory: Callable[[], Vertex], subclasses: _Subclasses) -> Vertex:
    vertex = factory()
    if isinstance(vertex, Vertex):  # Anything else is for the runtime to refuse.
        vertex.__class__ = subclasses.of(type(vertex))
    return vertex
