"""The types of values. A language may add its own, as subclasses of `Type`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Type:
    pass


@dataclass(frozen=True)
class Scalar(Type):
    name: str
    python: type

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Array(Type):
    element: Type

    def __str__(self) -> str:
        return f"array of {self.element}"


BOOL = Scalar("bool", bool)
INT = Scalar("int", int)
FLOAT = Scalar("float", float)
STRING = Scalar("string", str)
VOID = Scalar("void", type(None))

SCALARS = {each.name: each for each in (BOOL, INT, FLOAT, STRING)}


def fits(given: Type, wanted: Type) -> bool:
    """An int is the only value that is converted without being asked."""
    return given == wanted or (given, wanted) == (INT, FLOAT)
