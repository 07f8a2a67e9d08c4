"""States of the model: immutable and hashable."""

from collections.abc import Hashable, Mapping
from typing import Any

from pointstamp_model.frozen import Frozen
from pointstamp_spec.bag import Bag
from pointstamp_spec.language.stores import Extent
from pointstamp_spec.language.terms import Sort, Variable
from pointstamp_spec.rules import memory

Cell = tuple[str, tuple[Hashable, ...]]
"""A variable's name and its indices."""

Memory = tuple[tuple[str, Frozen], ...]
"""The vertex of each stage, on one worker."""

EMPTY: dict[Sort, Hashable] = {
    Sort.COUNTS: Bag(),
    Sort.ANNOUNCEMENTS: (),
    Sort.MESSAGES: (),
    Sort.CLAIMS: frozenset(),
    Sort.SCRIPT: (),
    Sort.MEMORY: (),
    Sort.WORKERS: frozenset(),
    Sort.IMAGE: None,
    Sort.TRUTH: False,
    Sort.NUMBER: 0,
    Sort.RUN: 0,
    Sort.OBJECTS: frozenset(),
    Sort.EXTENT: Extent(),
    Sort.NODES: frozenset(),
    Sort.MARKS: frozenset(),
    Sort.INSTANTS: frozenset(),
    Sort.NODE: None,
    Sort.QUEUES: (),
    Sort.OPERATOR: None,
    Sort.ITEMS: (),
    Sort.STORE: (),
    Sort.LOCKS: frozenset(),
}


class State:
    """The values of the rules' variables."""

    __slots__ = ("cells",)

    def __init__(self, cells: Mapping[Cell, Hashable]) -> None:
        self.cells = {cell: value for cell, value in cells.items() if value} if cells else {}
        """Empty values are left out, so that equal states have one form. Never change these."""

    def read(self, variable: Variable, *indices: Hashable) -> Any:
        return self.cells.get((variable.name, indices), None) or EMPTY[variable.sort]

    def vertex(self, worker: int, stage: str) -> Frozen:
        vertices: Memory = self.read(memory, worker)
        return dict(vertices)[stage]

    def with_cells(self, changes: Mapping[Cell, Hashable]) -> "State":
        changed = State.__new__(State)
        changed.cells = self.cells.copy()
        for cell, value in changes.items():
            if value:
                changed.cells[cell] = value
            else:
                changed.cells.pop(cell, None)
        return changed

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, State):
            return NotImplemented
        return self.cells == other.cells

    def __hash__(self) -> int:
        return hash(frozenset(self.cells.items()))
