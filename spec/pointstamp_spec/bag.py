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

    __slots__ = ("_counts", "_hash")

    def __init__(self, counts: Iterable[tuple[Element, int]] = ()) -> None:
        self._counts: dict[Element, int] = {}
        self._hash = 0
        self._add(counts, 1)

    @classmethod
    def of(cls, elements: Iterable[Element]) -> "Bag[Element]":
        return cls([(element, 1) for element in elements])

    def items(self) -> Iterable[tuple[Element, int]]:
        """Every count that is not zero."""
        return self._counts.items()

    def __getitem__(self, element: Element) -> int:
        return self._counts.get(element, 0)

    def __iter__(self) -> Iterator[Element]:
        return iter([element for element, count in self._counts.items() if count > 0])

    def __bool__(self) -> bool:
        return bool(self._counts)

    def __add__(self, other: "Bag[Element]") -> "Bag[Element]":
        return self._plus(other, 1)

    def __sub__(self, other: "Bag[Element]") -> "Bag[Element]":
        return self._plus(other, -1)

    def __mul__(self, factor: int) -> "Bag[Element]":
        return Bag((element, count * factor) for element, count in self.items())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Bag) and self._counts == other._counts

    def __hash__(self) -> int:
        if not self._hash:
            # Python gives -1 the hash of -2, and both are common counts.
            self._hash = hash(frozenset([(each, 2 * count) for each, count in self.items()]))
        return self._hash

    def __repr__(self) -> str:
        return f"Bag({list(self.items())})"

    def _plus(self, other: "Bag[Element]", factor: int) -> "Bag[Element]":
        if not other._counts:
            return self
        total: Bag[Element] = Bag.__new__(Bag)
        total._counts, total._hash = self._counts.copy(), 0
        total._add(other._counts.items(), factor)
        return total

    def _add(self, counts: Iterable[tuple[Element, int]], factor: int) -> None:
        """This is only for a bag that is being made."""
        totals = self._counts
        for element, count in counts:
            if total := totals.pop(element, 0) + count * factor:
                totals[element] = total
