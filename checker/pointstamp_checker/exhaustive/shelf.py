"""The shelf, which keeps one of everything that a search has met, under its digest."""

from collections.abc import Hashable
from typing import Any, Generic, TypeVar

from pointstamp_checker.exhaustive.copies import fork
from pointstamp_checker.exhaustive.digests import digest

Thing = TypeVar("Thing")

NOTHING = 0
"""The digest of whatever is empty or absent."""


class Shelf(Generic[Thing]):
    """What is on it must not be changed. Take a copy, and put that back."""

    def __init__(self) -> None:
        self._things: dict[int, Thing] = {}
        self._digests: dict[Hashable, int] = {}

    def __getitem__(self, number: int) -> Thing:
        return self._things[number]

    def get(self, number: int, empty: Thing) -> Thing:
        return self._things.get(number, empty)

    def copy(self, number: int) -> Thing:
        return fork(self._things[number])

    def put(self, thing: Thing) -> int:
        """Keep a thing under the digest of all that it holds."""
        number = digest(thing)
        self._things.setdefault(number, thing)
        return number

    def put_as(self, thing: Thing, key: Any) -> int:
        """Keep a thing under the digest of a hashable value that stands for it."""
        if (number := self._digests.get(key)) is None:
            number = self._digests[key] = digest(key, is_key=True)
            self._things.setdefault(number, thing)
        return number

    def put_value(self, value: Thing) -> int:
        return self.put_as(value, value) if value else NOTHING
