"""The state of a replay, kept so that a step costs no more when much work is pending.

The rules work on immutable values, so a step that saw the whole state would copy every message in
flight. A step of the progress protocol is instead lent a *window*: what it can change, and of the
rest of its worker's requests and view, the earliest. Whatever could result in something, an
earlier time at the same place could too, so the guards judge the window as they would the whole.
"""

from bisect import bisect_left, insort
from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Generic, TypeVar

from pointstamp_checker.traces.steps import Step
from pointstamp_model.state import Cell
from pointstamp_spec import recovery, rules
from pointstamp_spec.actions import Feed, Flush, Learn, Notify, Receive
from pointstamp_spec.bag import Bag
from pointstamp_spec.could_result_in import CouldResultIn
from pointstamp_spec.language.operators import capabilities
from pointstamp_spec.pointstamps import Channel, Claim, Location, Message, Pointstamp
from pointstamp_spec.time import Time

Place = TypeVar("Place", bound=Hashable)
Cells = dict[Cell, Any]

_COUNTS = rules.held.name, rules.unsent.name, rules.view.name
_OUTPUT = rules.staged.name, recovery.prepared.name, recovery.committed.name
"""These only grow, no guard reads them, and a trace has no records to compare with them."""


class _Earliest(Generic[Place]):
    """A set of places and times, which knows the first epoch for each place and loop counters."""

    def __init__(self) -> None:
        self._epochs: dict[tuple[Place, tuple[int, ...]], list[int]] = {}

    def add(self, place: Place, time: Time) -> None:
        insort(self._epochs.setdefault((place, time.counters), []), time.epoch)

    def remove(self, place: Place, time: Time) -> None:
        epochs = self._epochs[place, time.counters]
        del epochs[bisect_left(epochs, time.epoch)]
        if not epochs:
            del self._epochs[place, time.counters]

    def __iter__(self) -> Iterator[tuple[Place, Time]]:
        for (place, counters), epochs in self._epochs.items():
            yield place, Time(epochs[0], counters)


class _Counts:
    def __init__(self) -> None:
        self._counts: dict[Pointstamp, int] = {}
        self._positive: _Earliest[Location] = _Earliest()

    def whole(self) -> Bag[Pointstamp]:
        return Bag(self._counts.items())

    def at(self, pointstamps: Iterable[Pointstamp]) -> Bag[Pointstamp]:
        return Bag((each, self._counts.get(each, 0)) for each in pointstamps)

    def earliest(self) -> Bag[Pointstamp]:
        return self.at(Pointstamp(*each) for each in self._positive)

    def exchange(self, lent: Bag[Pointstamp] | None, returned: Bag[Pointstamp]) -> None:
        for pointstamp, change in (returned - lent if lent else returned).items():
            before = self._counts.pop(pointstamp, 0)
            if after := before + change:
                self._counts[pointstamp] = after
            if before <= 0 < after:
                self._positive.add(*pointstamp)
            elif after <= 0 < before:
                self._positive.remove(*pointstamp)


class _Claims:
    def __init__(self) -> None:
        self._claims: dict[tuple[str, Time | None], set[Claim]] = {}
        self._guarantees: defaultdict[str, _Earliest[str]] = defaultdict(_Earliest)

    def whole(self) -> frozenset[Claim]:
        return frozenset().union(*self._claims.values())

    def at(self, stage: str, guarantees: Iterable[Time | None]) -> frozenset[Claim]:
        return frozenset().union(*(self._claims.get((stage, each), ()) for each in guarantees))

    def earliest(self, stage: str) -> frozenset[Claim]:
        return self.at(stage, (time for _, time in self._guarantees[stage]))

    def exchange(self, lent: frozenset[Claim] | None, returned: frozenset[Claim]) -> None:
        lent = lent or frozenset()
        for claim in lent - returned:
            stage, guarantee, _ = claim
            self._claims[stage, guarantee].remove(claim)
            if not self._claims[stage, guarantee]:
                del self._claims[stage, guarantee]
                if guarantee is not None:
                    self._guarantees[stage].remove(stage, guarantee)
        for claim in returned - lent:
            stage, guarantee, _ = claim
            if guarantee is not None and (stage, guarantee) not in self._claims:
                self._guarantees[stage].add(stage, guarantee)
            self._claims.setdefault((stage, guarantee), set()).add(claim)


class Store:
    """Lends values for the rules' cells, and takes back what a rule has made of them."""

    def __init__(self, order: CouldResultIn) -> None:
        self._order = order
        self._counts: defaultdict[Cell, _Counts] = defaultdict(_Counts)
        self._claims: defaultdict[Cell, _Claims] = defaultdict(_Claims)
        self._announced: defaultdict[Cell, deque[Bag[Pointstamp]]] = defaultdict(deque)
        self._channels: defaultdict[Channel, deque[Message]] = defaultdict(deque)
        self._others: Cells = {}

    def whole(self) -> Cells:
        cells = dict(self._others)
        cells |= {cell: counts.whole() for cell, counts in self._counts.items()}
        cells |= {cell: claims.whole() for cell, claims in self._claims.items()}
        cells |= {cell: tuple(queue) for cell, queue in self._announced.items()}
        network = (message for _, queue in sorted(self._channels.items()) for message in queue)
        return cells | {(rules.network.name, ()): tuple(network)}

    def window(self, step: Step) -> Cells:
        action = step.action
        own = (action.worker,)
        if step.stage is not None:
            return self._others | self._for_callback(step, step.stage)
        if isinstance(action, Flush):
            unsent = rules.unsent.name, own
            return self._others | {unsent: self._counts[unsent].whole()}
        if isinstance(action, Learn):
            announced = rules.announced.name, (action.sender, action.worker)
            return self._others | {announced: _first(self._announced[announced])}
        return self.whole()

    def announced(self, sender: int, worker: int) -> Sequence[Bag[Pointstamp]]:
        return self._announced[rules.announced.name, (sender, worker)]

    def preview(self, worker: int, lent: Cells, changed: Cells) -> Bag[Pointstamp]:
        """The earliest pointstamps that a worker's view would have after `take_back`."""
        cell = rules.view.name, (worker,)
        view = self._counts[cell]
        before: Bag[Pointstamp] = lent.get(cell, Bag())
        after: Bag[Pointstamp] = changed.get(cell, before)
        view.exchange(before, after)
        earliest = view.earliest()
        view.exchange(after, before)
        return earliest

    def take_back(self, lent: Cells, changed: Mapping[Cell, Any]) -> None:
        for cell, value in changed.items():
            name = cell[0]
            if name in _COUNTS:
                self._counts[cell].exchange(lent.get(cell), value)
            elif name == rules.claims.name:
                self._claims[cell].exchange(lent.get(cell), value)
            elif name == rules.announced.name:
                for _ in lent.get(cell, ()):
                    self._announced[cell].popleft()
                self._announced[cell] += value
            elif name == rules.network.name:
                for message in lent.get(cell, ()):
                    self._channels[message.channel].popleft()
                for message in value:
                    self._channels[message.channel].append(message)
            elif value and name not in _OUTPUT:
                self._others[cell] = value
            else:
                self._others.pop(cell, None)

    def _for_callback(self, step: Step, stage: str) -> Cells:
        action = step.action
        own = (action.worker,)
        claims = self._claims[rules.claims.name, own]
        cells: Cells = {}
        retired: frozenset[Claim] = frozenset()
        visible = claims.at(stage, (claim.guarantee for claim in step.requested))
        if isinstance(action, Receive):
            channel = Channel(action.edge, action.sender, action.worker)
            cells[rules.network.name, ()] = _first(self._channels[channel])
        elif isinstance(action, Notify):
            retired = claims.at(stage, [action.time])
            visible |= claims.earliest(stage)
            cells[rules.view.name, own] = self._counts[rules.view.name, own].earliest()
        else:
            retired = claims.at(stage, [None])
        if isinstance(action, Feed):
            # What an input has left is known only by its being fed.
            cells[rules.script.name, own] = ((stage, None),)
        if retired:
            held = rules.held.name, own
            cells[held] = self._counts[held].at(capabilities.meaning(self._order, retired))
        return cells | {(rules.claims.name, own): visible | retired}


def _first(queue: deque[Any]) -> tuple[Any, ...]:
    return (queue[0],) if queue else ()
