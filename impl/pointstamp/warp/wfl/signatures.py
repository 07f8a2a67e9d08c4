"""How a function of the library is declared."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa

from pointstamp.warp.wfl.types import Opaque, Type, describe, family, instant, is_list, plain


@dataclass(frozen=True)
class Kind:
    """What a parameter takes."""

    description: str
    accepts: Callable[[Type], bool]
    becomes: Type | Callable[[Type], Type] | None = None
    """The type to which an argument is converted, or a rule for it."""
    is_fixed: bool = False
    as_arrow: bool = False

    def target(self, type_: Type) -> Type:
        if self.becomes is None:
            return type_
        return self.becomes(type_) if callable(self.becomes) else self.becomes


@dataclass(frozen=True)
class Function:
    """Of several functions with one name, a call means the first that takes its arguments."""

    name: str
    parameters: tuple[Kind, ...]
    result: Type | Callable[..., Type]
    """A type, or a rule that gets each argument's type, or its value if it is fixed."""
    kernel: Callable[..., Any]
    """From columns to a column. If all parameters are fixed, from Python values to one."""
    optional: int = 0
    """So many of the last parameters may be left out."""
    variadic: bool = False
    """The last parameter may be repeated."""
    takes_scalars: bool = False
    """The kernel needs no constant to be repeated for each row, as with Arrow's own."""
    unifies: bool = False
    """The arguments are converted to one type."""
    adapts: bool = False
    """Constants take the type of the first argument, where they fit it."""

    def kinds(self, count: int) -> tuple[Kind, ...] | None:
        """The parameters for so many arguments."""
        spare = count - len(self.parameters)
        if spare > 0:
            return self.parameters + self.parameters[-1:] * spare if self.variadic else None
        return self.parameters[:count] if -spare <= self.optional else None

    def __str__(self) -> str:
        words = [kind.description for kind in self.parameters]
        required = len(words) - self.optional
        words[required:] = [f"[{each}]" for each in words[required:]]
        return f"({', '.join(words + ['...'] * self.variadic)})"


def of_family(description: str, *families: str, becomes: Any = plain) -> Kind:
    """The literal `null` is taken too, if it is clear what type it should have."""
    accepted = {*families} if callable(becomes) else {*families, "null"}
    return Kind(description, lambda type_: family(type_) in accepted, becomes)


def exactly(wanted: Type) -> Kind:
    return Kind(describe(wanted), lambda type_: type(type_) is type(wanted) and type_ == wanted)


def list_of(element: Kind) -> Kind:
    return Kind(
        f"a list (each {element.description})",
        lambda type_: is_list(type_) and element.accepts(type_.value_type),
        lambda type_: pa.list_(element.target(type_.value_type)),
    )


def fixed(kind: Kind, as_arrow: bool = False) -> Kind:
    """A constant, which is given as a Python value, or else as an Arrow scalar."""
    return replace(kind, is_fixed=True, as_arrow=as_arrow)


TABLE_TYPE = Opaque("a flow")

BOOLEAN = of_family("a Boolean", "a Boolean", becomes=pa.bool_())
INTEGER = of_family("an integer", "an integer", becomes=pa.int64())
FLOAT = of_family("a number", "an integer", "a float", becomes=pa.float64())
NUMBER = of_family("a number", "an integer", "a float")
TEXT = of_family("text", "text", becomes=pa.string())
BYTES = of_family("bytes", "bytes", becomes=pa.binary())
TIME = of_family("a time", "a time", "a date", becomes=instant)
DURATION = of_family("a duration", "a duration", becomes=pa.duration("us"))
SINGLE = of_family(
    "a single value",
    *("null", "a Boolean", "an integer", "a float", "text", "bytes"),
    *("a time", "a date", "a duration", "a value"),
)
ANY = Kind("any value", lambda type_: not isinstance(type_, Opaque), plain)
LIST = Kind("a list", is_list, lambda type_: pa.list_(plain(type_.value_type)))
TABLE = fixed(exactly(TABLE_TYPE))
