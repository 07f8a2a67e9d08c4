"""The types that Sawzall adds. A time is held as microseconds since 1970, in UTC."""

from dataclasses import dataclass

from pointstamp.river.expressions.types import SCALARS, Array, Scalar, Type
from pointstamp.syntax.source import Span

MAX_TYPE_PARTS = 1000
MAX_TYPE_DEPTH = 20

TIME = Scalar("time", int)
BASIC_TYPES: dict[str, Type] = {**SCALARS, "time": TIME}


@dataclass(frozen=True)
class Map(Type):
    key: Type
    element: Type

    def __str__(self) -> str:
        return f"map[{self.key}] of {self.element}"


@dataclass(frozen=True)
class Member:
    """A field, a parameter, or a table's index, value or weight."""

    name: str | None
    type: Type

    def __str__(self) -> str:
        return f"{self.name}: {self.type}" if self.name else str(self.type)


@dataclass(frozen=True)
class Tuple(Type):
    members: tuple[Member, ...]

    def __str__(self) -> str:
        return f"{{{', '.join(map(str, self.members))}}}"


def is_flat(kind: Type) -> bool:
    """Whether its values fit in a row's columns."""
    if isinstance(kind, Tuple):
        return all(isinstance(member.type, Scalar) for member in kind.members)
    return isinstance(kind, Scalar)


def within_limits(kind: Type, span: Span) -> Type:
    """Types that are made of one another could otherwise double in size with each line."""
    level, size = [kind], 0
    for _ in range(MAX_TYPE_DEPTH):
        size += len(level)
        if size > MAX_TYPE_PARTS:
            raise span.error(f"a type may have only {MAX_TYPE_PARTS:,} parts")
        level = [part for each in level for part in _parts(each)]
    if level:
        raise span.error(f"a type may be nested only {MAX_TYPE_DEPTH} deep")
    return kind


def _parts(kind: Type) -> list[Type]:
    if isinstance(kind, Tuple):
        return [member.type for member in kind.members]
    return [kind.element] if isinstance(kind, Array | Map) else []
