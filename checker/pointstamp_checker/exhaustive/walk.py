"""A depth-first walk over a state space, which finds its strongly connected components.

A state is *done* once all that it leads to has been explored, so that walks in several processes
can share their done states and nothing else. A run that never ends keeps to one component. It is
fair if it takes every move that stays enabled there.
"""

from array import array
from collections.abc import Iterable
from random import Random
from typing import NamedTuple, Protocol

from pointstamp_checker.exhaustive.rows import Row
from pointstamp_checker.exhaustive.space import Choice, Space
from pointstamp_checker.moves import Move


class Done(Protocol):
    def __contains__(self, key: int, /) -> bool: ...

    def add(self, key: int, /) -> None: ...


class Lasso(NamedTuple):
    moves: tuple[Move, ...]
    cycle: int
    """So many of the last moves can repeat for ever, fairly."""


class CycleError(Exception):
    """The walk has closed a component that has a cycle. With a lasso, that cycle is fair."""

    def __init__(self, lasso: Lasso | None) -> None:
        self.lasso = lasso


class _Visit:
    __slots__ = ("choice", "degree", "key", "links", "low", "number", "owed", "row", "untried")

    def __init__(self, row: Row, key: int, number: int) -> None:
        self.row, self.key = row, key
        self.number = self.low = number
        self.choice: Choice = ()
        """The one that is being explored."""
        self.owed: list[Choice] = []
        self.untried: list[Choice] = []
        self.degree = 0
        self.links: list[tuple[Choice, int]] = []
        """The choices that stay within its component, and the keys that they lead to."""


class Walk:
    def __init__(self, space: Space, random: Random | None = None) -> None:
        """With `random`, it takes each state's choices in a random order."""
        self.done: Done = set()
        self.keys, self.degrees = array("q"), array("H")
        """Each state that this walk has done, and its number of choices."""
        self.deepest = 0
        self.steps = 0
        self._space = space
        self._random = random
        self._has_begun = False
        self._path: list[_Visit] = []
        self._open: dict[int, _Visit] = {}
        """The states whose component is not yet closed, in the order of their first visits."""

    @property
    def is_over(self) -> bool:
        return self._has_begun and not self._path

    @property
    def depth(self) -> int:
        return len(self._path)

    @property
    def unfinished(self) -> list[int]:
        return list(self._open)

    def moves(self) -> tuple[Move, ...]:
        """The way to where it is. After an exception, that ends with the step that raised it."""
        return _moves_of(visit.choice for visit in self._path)

    def advance(self, steps: int) -> None:
        self.steps += steps
        if not self._has_begun:
            self._has_begun, first = True, self._space.first
            self._enter(first, hash(first))
        path, take, is_open, done = self._path, self._space.take, self._open, self.done
        while path and steps > 0:
            visit = path[-1]
            if not visit.untried:
                self._leave()
                continue
            steps -= 1
            visit.choice = visit.untried.pop()
            row = take(visit.row, visit.choice)
            key = hash(row)
            if key in is_open:
                visit.low = min(visit.low, is_open[key].number)
                visit.links.append((visit.choice, key))
            elif key not in done:
                self._enter(row, key)

    def _enter(self, row: Row, key: int) -> None:
        visit = self._open[key] = _Visit(row, key, len(self._open))
        self._path.append(visit)
        self.deepest = max(self.deepest, len(self._path) - 1)
        space = self._space
        hurried = space.live_part and hash(space.live_part(row)) in self.done and space.hurried(row)
        visit.owed, disturbances = ([hurried], []) if hurried else space.choices(row)
        visit.untried = disturbances + visit.owed
        visit.degree = len(visit.untried)
        if self._random:
            self._random.shuffle(visit.untried)

    def _leave(self) -> None:
        visit = self._path.pop()
        if visit.low < visit.number:
            parent = self._path[-1]
            parent.low = min(parent.low, visit.low)
            parent.links.append((parent.choice, visit.key))
            return
        component = [self._open.popitem()[1] for _ in range(len(self._open) - visit.number)]
        lap = _fair_lap(component[::-1]) if visit.links else None
        if lap is not None:
            raise CycleError(Lasso(self.moves() + lap, len(lap)))
        if visit.links and self._space.reduces:
            raise CycleError(None)
        for member in component:
            self.done.add(member.key)
            if self._space.live_part:
                self.done.add(hash(self._space.live_part(member.row)))
            self.keys.append(member.key)
            self.degrees.append(member.degree)


def _fair_lap(component: list[_Visit]) -> tuple[Move, ...] | None:
    """A way from the first state back to it, on which each move is taken or is once disabled."""
    import networkx as nx  # It is slow to import, and cycles are rare.

    graph: nx.DiGraph[int] = nx.DiGraph()
    links = {}
    for visit in component:
        for choice, key in visit.links:
            graph.add_edge(visit.key, key, choice=choice)
            links[choice] = visit.key, key

    def way(source: int, target: int) -> list[Choice]:
        edges = nx.utils.pairwise(nx.shortest_path(graph, source, target))
        return [graph.edges[edge]["choice"] for edge in edges]

    home = component[0].key
    lap: list[Choice] = []
    for owed in component[0].owed:
        if owed in links:
            source, target = links[owed]
            lap += [*way(home, source), owed, *way(target, home)]
        elif refuge := next((visit for visit in component if owed not in visit.owed), None):
            lap += way(home, refuge.key) + way(refuge.key, home)
        else:
            return None
    return _moves_of(lap)


def _moves_of(choices: Iterable[Choice]) -> tuple[Move, ...]:
    return tuple(transition.move for choice in choices for transition in choice)
