"""States of the model: immutable and hashable."""

from collections.abc import Hashable, Mapping
from typing import Any

from pointstamp_model.frozen import Frozen
from pointstamp_spec.bag import Bag
from pointstamp_spec.language.terms import Sort, Variable

Cell = tuple[str, tuple[Hashable, ...]]
"""A variable's name and its indices."""

_EMPTY: dict[Sort, Hashable] = {
    Sort.COUNTS: Bag(),
    Sort.ANNOUNCEMENTS: (),
    Sort.MESSAGES: (),
    Sort.CLAIMS: frozenset(),
    Sort.SCRIPT: (),
}


class State:
    """The values of the rules' variables, and each vertex's own state, which no rule reads."""

    __slots__ = ("_cells", "_vertices")

    def __init__(
        self, cells: Mapping[Cell, Hashable], vertices: Mapping[tuple[int, str], Frozen]
    ) -> None:
        # Empty values are left out, so that equal states have one form.
        self._cells = {cell: value for cell, value in cells.items() if value}
        self._vertices = vertices

    def read(self, variable: Variable, *indices: Hashable) -> Any:
        return self._cells.get((variable.name, indices), _EMPTY[variable.sort])

    def vertex(self, worker: int, stage: str) -> Frozen:
        return self._vertices[worker, stage]

    def with_cells(self, changes: Mapping[Cell, Hashable]) -> "State":
        return State({**self._cells, **changes}, self._vertices)

    def with_vertex(self, worker: int, stage: str, vertex: Frozen) -> "State":
        return State(self._cells, {**self._vertices, (worker, stage): vertex})

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, State):
            return NotImplemented
        return self._cells == other._cells and self._vertices == other._vertices

    def __hash__(self) -> int:
        return hash((frozenset(self._cells.items()), frozenset(self._vertices.items())))
