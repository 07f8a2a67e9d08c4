"""The queues in which a worker keeps what has reached it."""

from collections import OrderedDict, deque
from collections.abc import Hashable, Iterator
from typing import Generic, TypeVar

Key = TypeVar("Key", bound=Hashable)
Item = TypeVar("Item")

# What it costs to keep any item, however small.
_OVERHEAD_BYTES = 256


class Queues(Generic[Key, Item]):
    """FIFO queues by key. Iterating gives the non-empty ones, least recently served first."""

    def __init__(self) -> None:
        self._queues: OrderedDict[Key, deque[tuple[Item, int]]] = OrderedDict()
        self.size = 0
        """Roughly how many bytes all the items take. It is zero only when there are none."""

    def __iter__(self) -> Iterator[Key]:
        return iter(self._queues)

    def items(self) -> Iterator[tuple[Key, Item]]:
        """Everything that is queued, each queue's oldest first."""
        return ((key, item) for key, queue in self._queues.items() for item, _ in queue)

    def peek(self, key: Key) -> Item:
        return self._queues[key][0][0]

    def put(self, key: Key, item: Item, size: int = 0) -> None:
        queue = self._queues.get(key)
        if queue is None:
            queue = self._queues[key] = deque()
        queue.append((item, size))
        self.size += size + _OVERHEAD_BYTES

    def take(self, key: Key) -> Item:
        queue = self._queues[key]
        item, size = queue.popleft()
        self.size -= size + _OVERHEAD_BYTES
        if queue:
            self._queues.move_to_end(key)
        else:
            del self._queues[key]
        return item
