"""Aggregate functions whose values can be taken away again. They are never given a null.

They take one value at a time, since a row may change at every instant. The others work on blocks.
"""

import heapq
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

from pointstamp.river.cql.periods import add
from pointstamp.support.exact import rounded

_SCALE = 1074
"""Every finite float is a whole multiple of 2 to the power of minus this."""


class Accumulator(Protocol):
    def add(self, value: Any, copies: int) -> None: ...

    def result(self) -> Any: ...


@dataclass(slots=True)
class Count:
    count: int = 0

    def add(self, value: Any, copies: int) -> None:
        self.count += copies

    def result(self) -> int:
        return self.count


@dataclass(slots=True)
class IntegerSum:
    is_mean: bool = False
    count: int = 0
    total: int = 0

    def add(self, value: int, copies: int) -> None:
        self.count += copies
        self.total += value * copies

    def result(self) -> float | None:
        if not self.count:
            return None
        return rounded(self.total, self.count) if self.is_mean else self.total


@dataclass(slots=True)
class FloatSum:
    """The sum is exact, and rounded only when it is read, so a value that goes leaves no trace.

    >>> total = FloatSum()
    >>> for value, copies in [(1e30, 1), (0.1, 1), (1e30, -1)]:
    ...     total.add(value, copies)
    >>> total.result()
    0.1
    """

    is_mean: bool = False
    count: int = 0
    scaled: int = 0
    above: int = 0
    below: int = 0
    """These two count the infinities."""

    def add(self, value: float, copies: int) -> None:
        self.count += copies
        if value == math.inf:
            self.above += copies
        elif value == -math.inf:
            self.below += copies
        else:
            numerator, power_of_two = value.as_integer_ratio()
            self.scaled += (numerator * copies) << (_SCALE + 1 - power_of_two.bit_length())

    def result(self) -> float | None:
        if not self.count or (self.above and self.below):
            return None
        if self.above or self.below:
            return math.inf if self.above else -math.inf
        return rounded(self.scaled, (self.count if self.is_mean else 1) << _SCALE)


class Least:
    """A heap finds the least value. One that has gone stays in it until it is at the top."""

    __slots__ = ("bag", "heap")

    def __init__(self) -> None:
        self.bag: dict[Any, int] = {}
        self.heap: list[Any] = []

    def add(self, value: Any, copies: int) -> None:
        if add(self.bag, value, copies) == copies:
            heapq.heappush(self.heap, value)
        if len(self.heap) > 2 * len(self.bag):
            self.heap = sorted(self.bag)

    def result(self) -> Any:
        while self.heap and self.heap[0] not in self.bag:
            heapq.heappop(self.heap)
        return self.heap[0] if self.heap else None


class _Backwards(str):
    """Text cannot be negated, but it can be made to sort the other way."""

    __slots__ = ()
    __lt__ = str.__gt__


class Greatest(Least):
    __slots__ = ("kind",)

    def __init__(self, kind: type) -> None:
        super().__init__()
        self.kind = kind

    def add(self, value: Any, copies: int) -> None:
        super().add(_Backwards(value) if self.kind is str else -value, copies)

    def result(self) -> Any:
        least = super().result()
        return None if least is None else self.kind(least if self.kind is str else -least)


class Distinct:
    """Gives another accumulator each value once."""

    __slots__ = ("bag", "inner")

    def __init__(self, make_inner: Callable[[], Accumulator]) -> None:
        self.bag: dict[Any, int] = {}
        self.inner = make_inner()

    def add(self, value: Any, copies: int) -> None:
        total = add(self.bag, value, copies)
        if difference := (total > 0) - (total - copies > 0):
            self.inner.add(value, difference)

    def result(self) -> Any:
        return self.inner.result()
