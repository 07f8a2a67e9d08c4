"""Bags: finite maps to integers, in which a count may be negative."""

from collections.abc import Hashable, Iterable, Iterator
from typing import Generic, TypeVar

Element = TypeVar("Element", bound=Hashable)


class Bag(Generic[Element]):
    """An immutable count for each element, zero for all but a few.

    Iterating gives the elements whose count is positive.

    >>> difference = Bag.of("aab") - Bag.of("bc")
    >>> difference["a"], difference["b"], difference["c"], list(difference)
    (2, 0, -1, ['a'])
    """

    __slots__ = ("_counts",)

    def __init__(self, counts: Iterable[tuple[Element, int]] = ()) -> None:
        totals: dict[Element, int] = {}
        for element, count in counts:
            totals[element] = totals.get(element, 0) + count
        self._counts = {element: total for element, total in totals.items() if total}

    @classmethod
    def of(cls, elements: Iterable[Element]) -> "Bag[Element]":
        return cls((element, 1) for element in elements)

    def items(self) -> Iterable[tuple[Element, int]]:
        """Every count that is not zero."""
        return self._counts.items()

    def __getitem__(self, element: Element) -> int:
        return self._counts.get(element, 0)

    def __iter__(self) -> Iterator[Element]:
        return (element for element, count in self.items() if count > 0)

    def __bool__(self) -> bool:
        return bool(self._counts)

    def __add__(self, other: "Bag[Element]") -> "Bag[Element]":
        return Bag([*self.items(), *other.items()]) if other else self

    def __sub__(self, other: "Bag[Element]") -> "Bag[Element]":
        return self + other * -1 if other else self

    def __mul__(self, factor: int) -> "Bag[Element]":
        return Bag((element, count * factor) for element, count in self.items())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Bag) and self._counts == other._counts

    def __hash__(self) -> int:
        return hash(frozenset(self.items()))

    def __repr__(self) -> str:
        return f"Bag({list(self.items())})"
