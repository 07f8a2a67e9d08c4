"""Rows of digests, and functions of a row that are run once for each case that they can tell."""

from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

Row = tuple[int, ...]
Result = TypeVar("Result")


class Layout:
    """Hands out the places in a row."""

    def __init__(self) -> None:
        self.width = 0
        self.live: list[int] = []
        """All but the places that hold only a checkpoint, or what is bound for one."""

    def place(self, is_live: bool = True) -> int:
        if is_live:
            self.live.append(self.width)
        self.width += 1
        return self.width - 1


class Draft:
    """A row as a function sees it. It notes what the function reads, and keeps what it writes."""

    __slots__ = ("_row", "read", "written")

    def __init__(self, row: Sequence[int]) -> None:
        self._row = row
        self.read: dict[int, int] = {}
        self.written: dict[int, int] = {}

    def __getitem__(self, place: int) -> int:
        if place in self.written:
            return self.written[place]
        value = self.read[place] = self._row[place]
        return value

    def __setitem__(self, place: int, value: int) -> None:
        self.written[place] = value


class Remembered(Generic[Result]):
    """Keeps a decision tree of a function's cases. Each branch asks for the next place it read.

    >>> def greater(draft):
    ...     print("running")
    ...     draft[2] = draft[0] and max(draft[0], draft[1])
    >>> function = Remembered(greater)
    >>> function((0, 7, 7)), function((0, 8, 8))
    running
    ((((2, 0),), None), (((2, 0),), None))
    """

    __slots__ = ("_function", "_tree")

    def __init__(self, function: Callable[[Draft], Result]) -> None:
        self._function = function
        self._tree: dict[int | None, Any] = {}
        """A branch is a list of a place and its subtrees by value. A leaf is a tuple."""

    def __call__(self, row: Sequence[int]) -> tuple[tuple[tuple[int, int], ...], Result]:
        """What the function writes, by place, and what it returns."""
        node = self._tree.get(None)
        while type(node) is list:
            node = node[1].get(row[node[0]])
        return node or self._run(row)

    def _run(self, row: Sequence[int]) -> tuple[tuple[tuple[int, int], ...], Result]:
        draft = Draft(row)
        result = self._function(draft)
        subtrees, key = self._tree, None
        for place, value in draft.read.items():
            if key not in subtrees:
                subtrees[key] = [place, {}]
            branch = subtrees[key]
            assert branch[0] == place, "a function of a row must depend on nothing else"
            subtrees, key = branch[1], value
        leaf = subtrees[key] = tuple(draft.written.items()), result
        return leaf
