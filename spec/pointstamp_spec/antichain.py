"""Antichains: sets in which no element is below another."""

from collections.abc import Iterable
from typing import Any, Protocol, TypeVar


class PartiallyOrdered(Protocol):
    def __le__(self, other: Any, /) -> bool: ...


Element = TypeVar("Element", bound=PartiallyOrdered)


def minimal(elements: Iterable[Element]) -> frozenset[Element]:
    """The antichain of elements that have no other element below them.

    >>> sorted(map(sorted, minimal([frozenset("ab"), frozenset("a"), frozenset("bc")])))
    [['a'], ['b', 'c']]
    """
    distinct = set(elements)
    return frozenset(
        element
        for element in distinct
        if not any(other != element and other <= element for other in distinct)
    )


def covers(antichain: Iterable[Element], element: Element) -> bool:
    """Whether some member of the antichain is at or below `element`."""
    return any(member <= element for member in antichain)
