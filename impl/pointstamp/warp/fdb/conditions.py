"""What `find` can ask of a data set. A field is a dotted path, or a virtual field's name.

A condition on a repeated field holds if it holds of any element. None holds of a missing value.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

from pointstamp.warp.geo.areas import Area


class _Comparison:
    @cached_property
    def converted(self) -> dict[Any, Any]:
        """Its values, for each type that they have been compared with. Every shard needs them."""
        return {}


@dataclass(frozen=True)
class OneOf(_Comparison):
    field: str
    values: tuple[Any, ...]


@dataclass(frozen=True)
class Between(_Comparison):
    """An end that is None is absent."""

    field: str
    low: Any
    high: Any
    includes_low: bool = True
    includes_high: bool = True


@dataclass(frozen=True)
class HasWords:
    """The field has every word of the text, in any order and any case."""

    field: str
    text: str


@dataclass(frozen=True)
class Meets:
    """A location lies in the area, or a stored area has a place in common with it."""

    field: str
    area: Area


@dataclass(frozen=True)
class AllOf:
    parts: tuple["Condition", ...]


@dataclass(frozen=True)
class AnyOf:
    parts: tuple["Condition", ...]


@dataclass(frozen=True)
class Not:
    """The rows of which the part does not hold, with those whose value is missing."""

    part: "Condition"


Condition: TypeAlias = OneOf | Between | HasWords | Meets | AllOf | AnyOf | Not
