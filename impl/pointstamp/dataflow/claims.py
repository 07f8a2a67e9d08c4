"""What a flow claims of itself. Only the checker reads these."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from pointstamp.errors import FlowError
from pointstamp_spec.vertex import Vertex

Condition = Callable[[Any], object]


class Invariant(NamedTuple):
    name: str
    condition: Condition
    vertex: str | type[Vertex] | None
    """The operator or the class whose state it is about. With None, it is about the outputs."""


def invariant_of(
    condition: Condition, vertex: str | type[Vertex] | None = None, name: str | None = None
) -> Invariant:
    if isinstance(condition, type) or not callable(condition):
        raise FlowError(
            f"an invariant is a function, not {condition!r}; name a vertex with vertex=..."
        )
    is_class = isinstance(vertex, type) and issubclass(vertex, Vertex)
    if not (is_class or isinstance(vertex, str | None)):
        raise FlowError(f"vertex must be an operator's name or a Vertex class, not {vertex!r}")
    default = getattr(condition, "__name__", type(condition).__name__).strip("<>")
    return Invariant(name or default, condition, vertex)


Expectation = Mapping[Any, list[Any]] | list[list[Any]] | Callable[[Any], Any]
"""An output's epochs for the samples, or a function that gives them for any inputs."""
