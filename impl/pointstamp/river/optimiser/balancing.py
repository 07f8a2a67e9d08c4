"""Dividing work among workers, whose number is not known yet.

Each worker has a range of the key groups. So the tasks are halved between the lower and the upper
range, and each half again. A division takes as long as its slower half, and a queue that is cut
costs both halves. Where no division is estimated to be quicker, the tasks stay together.

The result is part of the checkpoint format, as `cql.costs` explains. Sums are by `fsum`, because
`sum` rounds differently from Python 3.12 on, and so might break a tie the other way.
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from math import fsum
from typing import Generic, TypeVar

from pointstamp.river.queues import KEY_GROUPS

Task = TypeVar("Task", bound=Hashable)

_NARROWEST = KEY_GROUPS // 8
_WORTH_DIVIDING = 0.9
"""The estimates are rough, so a division must promise to take no more than this of the time."""


@dataclass(frozen=True)
class Workload(Generic[Task]):
    work: Mapping[Task, float]
    queues: Sequence[tuple[Task, Task, float]]
    """Each one's ends, and what it costs either of them if they are on different workers."""
    fixed: Mapping[Task, int]
    """The key groups of the tasks that cannot move."""


def balance(workload: Workload[Task]) -> dict[Task, int]:
    """A key group for each task.

    >>> work = {"a": 4, "b": 1, "c": 4, "d": 1}
    >>> balance(Workload(work, [("a", "b", 9), ("b", "c", 1), ("c", "d", 9)], {"a": 0}))
    {'a': 0, 'b': 0, 'c': 512, 'd': 512}
    """
    return _spread(workload, list(workload.work), range(KEY_GROUPS))


def _spread(workload: Workload[Task], tasks: list[Task], groups: range) -> dict[Task, int]:
    fixed = [workload.fixed[task] for task in tasks if task in workload.fixed]
    if len(groups) <= _NARROWEST or len(tasks) < 2:
        home = fixed[0] if fixed else groups.start
        return {task: workload.fixed.get(task, home) for task in tasks}
    middle = len(groups) // 2
    upper = _Halving(workload, tasks, groups[middle]).best_upper_half()
    homes = _spread(workload, [task for task in tasks if task not in upper], groups[:middle])
    return homes | _spread(workload, [task for task in tasks if task in upper], groups[middle:])


class _Halving(Generic[Task]):
    """A search in the manner of Kernighan and Lin."""

    def __init__(self, workload: Workload[Task], tasks: list[Task], middle: int) -> None:
        self._work = {task: workload.work[task] for task in tasks}
        self._free = [task for task in tasks if task not in workload.fixed]
        self._pinned_above = {task for task in tasks if workload.fixed.get(task, -1) >= middle}
        self._neighbours: dict[Task, list[tuple[Task, float]]] = {task: [] for task in tasks}
        for one, other, cost in workload.queues:
            for end, far_end in (one, other), (other, one):
                if end in self._work and far_end not in self._work:
                    self._work[end] += cost  # An earlier halving has cut it.
                elif end in self._work and end != far_end:
                    self._neighbours[end].append((far_end, cost))
        self._total = fsum(self._work.values())

    def best_upper_half(self) -> set[Task]:
        extremes = self._pinned_above, self._pinned_above | set(self._free)
        together = extremes[1] if self._pinned_above else extremes[0]
        apart = min(map(self._improved, extremes), key=self._time)
        return apart if self._time(apart) <= _WORTH_DIVIDING * self._time(together) else together

    def _improved(self, upper: set[Task]) -> set[Task]:
        while self._time(better := self._best_on_the_way(upper)) < self._time(upper):
            upper = better
        return upper

    def _best_on_the_way(self, start: set[Task]) -> set[Task]:
        """Moves every task once, even at a loss, since its neighbours may gain by following."""
        upper, unmoved = set(start), list(self._free)
        load = self._load(upper)
        best, least = start, self._time_of(load)
        while unmoved:
            loads = [self._load_after(task, upper, load) for task in unmoved]
            load = min(loads, key=self._time_of)
            upper ^= {unmoved.pop(loads.index(load))}
            if self._time_of(load) < least:
                best, least = set(upper), self._time_of(load)
        return best

    def _load(self, upper: set[Task]) -> tuple[float, float]:
        """The work of the upper half, and the cost of the queues that are cut."""
        above = [task for task in self._work if task in upper]
        cut = [cost for task in above for far, cost in self._neighbours[task] if far not in upper]
        return fsum(self._work[task] for task in above), fsum(cut)

    def _load_after(
        self, task: Task, upper: set[Task], load: tuple[float, float]
    ) -> tuple[float, float]:
        """If the task changes sides."""
        work, cut = load
        is_above = task in upper
        for neighbour, cost in self._neighbours[task]:
            cut += cost if (neighbour in upper) == is_above else -cost
        return work - self._work[task] if is_above else work + self._work[task], cut

    def _time(self, upper: set[Task]) -> float:
        return self._time_of(self._load(upper))

    def _time_of(self, load: tuple[float, float]) -> float:
        work, cut = load
        # Rounded, so that a load that was reached move by move seems no better than itself.
        return round(max(work, self._total - work) + cut, 6)
