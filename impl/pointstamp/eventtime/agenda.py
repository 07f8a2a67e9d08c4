"""Things that are each due at one time, which can be changed."""

import heapq
from collections import OrderedDict
from collections.abc import Hashable
from typing import Any


class Agenda:
    """Things of one time come out in the order in which they were put there.

    >>> agenda = Agenda()
    >>> for thing, time in [("a", 30), ("b", 10), ("c", 20), ("a", 5), ("c", None)]:
    ...     agenda.set(thing, time)
    >>> agenda.pop_through(20)
    ['a', 'b']
    """

    __slots__ = ("_heap", "_things", "_times")

    def __init__(self) -> None:
        self._times: dict[Hashable, Any] = {}
        # A plain dictionary gets slower at finding its first key, the more it has lost.
        self._things: dict[Any, OrderedDict[Hashable, None]] = {}
        self._heap: list[Any] = []
        """The keys of `_things`, and perhaps some that it no longer has."""

    def __bool__(self) -> bool:
        return bool(self._times)

    def set(self, thing: Hashable, time: Any) -> None:
        """With None, the thing is no longer due."""
        earlier = self._times.get(thing)
        if earlier == time:
            return
        if earlier is not None:
            del self._times[thing], self._things[earlier][thing]
            if not self._things[earlier]:
                del self._things[earlier]
        if time is not None:
            self._times[thing] = time
            if time not in self._things:
                self._things[time] = OrderedDict()
                heapq.heappush(self._heap, time)
            self._things[time][thing] = None
        if len(self._heap) > 2 * len(self._things):
            self._heap = sorted(self._things)

    def earliest(self) -> Any:
        """The first time at which something is due, or None."""
        while self._heap and self._heap[0] not in self._things:
            heapq.heappop(self._heap)
        return self._heap[0] if self._heap else None

    def pop(self) -> Any:
        """Take out the first thing. There must be one."""
        thing = next(iter(self._things[self.earliest()]))
        self.set(thing, None)
        return thing

    def pop_through(self, limit: Any) -> list[Any]:
        """Take out all that is due at `limit` or before."""
        due: list[Any] = []
        while (time := self.earliest()) is not None and time <= limit:
            due += self._things.pop(time)
        for thing in due:
            del self._times[thing]
        return due
