"""Experiments on ``@Commutative`` and ``@Keys``, which the optimiser takes on trust.

Each runs the program with one operator treated as its annotation allows. It is false if that
changes both the bag of what the operator produces, and an output.
"""

import copy
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from random import Random
from typing import Any, NamedTuple

from pointstamp.river.copies import joined
from pointstamp.river.program import END, Arrangement, Operator, Program
from pointstamp.river.topology import Topology
from pointstamp_checker.bench import Bench
from pointstamp_checker.river.recording import Recording, picture, record
from pointstamp_checker.snapshots import difference, show

Arrival = tuple[Any, int]
"""An item and its port."""

Order = Callable[[list[Arrival]], list[Arrival]]

_PART_COUNTS = (2, 3, 64)


class _StandIn:
    """Does an operator's work on variables of its own, and notes what it produces."""

    def __init__(self, operator: Operator, program: Program, parts: int) -> None:
        self.taken: list[Hashable] = []
        self.produced: list[Hashable] = []
        self._operator = operator
        self._packings = program.packings
        first = {name: program.variables.get(name) for name in operator.reads + operator.writes}
        self._stores = [copy.deepcopy(first) for _ in range(parts)]

    def as_operator(self) -> Operator:
        return replace(self._operator, function=self.fire, reads=(), writes=(), hears_ends=True)

    def fire(self, item: Any, port: int) -> Sequence[list[Any]]:
        operator = self._operator
        self.taken.append((picture(item), port))
        sent: list[list[Any]] = [[] for _ in operator.outputs]
        for answers in self._answers(item, port):
            for index, queue in enumerate(operator.outputs):
                items = joined([each[index] for each in answers], self._packings.get(queue))
                self.produced += [(queue, picture(each)) for each in items]
                sent[index] += items
        return sent

    def _answers(self, item: Any, port: int) -> Iterator[list[Sequence[Any]]]:
        """For each item that is handled now, the results of the parts that have had a share."""
        raise NotImplementedError

    def _call(self, part: int, item: Any, port: int) -> Sequence[Any]:
        operator, store = self._operator, self._stores[part]
        results = operator.function(item, port, *(store[name] for name in operator.reads))
        store.update(zip(operator.writes, results[len(operator.outputs) :], strict=True))
        return [list(items) for items in results[: len(operator.outputs)]]


class _Reordered(_StandIn):
    """Holds each epoch's items back, and then takes them in another order."""

    def __init__(self, operator: Operator, program: Program, order: Order) -> None:
        super().__init__(operator, program, parts=1)
        self._order = order
        self._held: list[Arrival] = []

    def _answers(self, item: Any, port: int) -> Iterator[list[Sequence[Any]]]:
        if item is not END:
            self._held.append((item, port))
            return
        arrivals, self._held = self._order(self._held), []
        for arrival in [*arrivals, *[(END, port)] * self._operator.hears_ends]:
            yield [self._call(0, *arrival)]


class _Divided(_StandIn):
    """Deals the keys to the parts in turn, so that even a small sample is divided."""

    def __init__(self, operator: Operator, program: Program, parts: int) -> None:
        super().__init__(operator, program, parts)
        self._parts: dict[Hashable, int] = {}
        self._used: set[int] = set()

    def _answers(self, item: Any, port: int) -> Iterator[list[Sequence[Any]]]:
        if item is END:
            shares = dict.fromkeys(sorted(self._used) if self._operator.hears_ends else (), END)
        else:
            shares = self._shares(item, port)
            self._used.update(shares)
        if shares:
            yield [self._call(part, share, port) for part, share in shares.items()]

    def _shares(self, item: Any, port: int) -> dict[int, Any]:
        keys, parts = self._operator.annotations.keys, len(self._stores)
        assert keys is not None

        def part_of(record: Any) -> int:
            key = picture(keys.of_record[port](record))
            return self._parts.setdefault(key, len(self._parts) % parts)

        packing = self._packings.get(self._operator.inputs[port])
        if packing is None:
            return {part_of(item): item}
        return dict(enumerate(packing.split(item, part_of, parts)))


class _Outcome(NamedTuple):
    taken: list[Hashable]
    produced: list[Hashable]
    run: Recording


def false_annotation(program: Program, bench: Bench, trials: int) -> str | None:
    topology = Topology(program)
    sharers = topology.sharers()
    # As one vertex, it takes the fewest steps, and leaves the least to the schedule.
    whole = replace(program, arrangement=Arrangement(fused=(tuple(topology.operators),)))
    has_races = any(output.order_dependent for output in program.outputs)
    for operator in program.operators:
        # The optimiser makes no use of the annotations of one that shares a variable.
        if any(len(sharers.get(name, ())) > 1 for name in operator.reads + operator.writes):
            continue
        for claim, change, stand_ins in _experiments(operator, whole, trials):
            outcomes = (_outcome(each, whole, bench) for each in stand_ins)
            control = next(outcomes)
            for outcome in () if control.run.failure else outcomes:
                # A race before the operator may have gone the other way, which proves nothing.
                if has_races and not outcome.run.failure and control.taken != outcome.taken:
                    continue
                if effect := _effect(control, outcome):
                    message = f"{claim} is false of the operator {operator.name}."
                    place = operator.span.describe(message) if operator.span else message
                    return f"{place}\nWhen {change}, {effect}"
    return None


def _experiments(
    operator: Operator, program: Program, trials: int
) -> Iterator[tuple[str, str, list[_StandIn]]]:
    """A claim, what is changed, and the stand-ins, of which the first changes nothing."""
    if not operator.writes:
        return  # Without state, neither order nor division can matter.
    if operator.annotations.commutative:
        orders: list[Order] = [list, lambda arrivals: arrivals[::-1]]
        orders += [partial(_shuffled, Random(seed)) for seed in range(trials - 1)]
        reordered: list[_StandIn] = [_Reordered(operator, program, order) for order in orders]
        yield "@Commutative", "it takes each epoch's items in another order", reordered
    if keys := operator.annotations.keys:
        counts = (1, *_PART_COUNTS[:trials])
        divided: list[_StandIn] = [_Divided(operator, program, parts) for parts in counts]
        yield f"@Keys({', '.join(keys.fields)})", "its state is divided by key", divided


def _shuffled(random: Random, arrivals: list[Arrival]) -> list[Arrival]:
    return random.sample(arrivals, len(arrivals))


def _outcome(stand_in: _StandIn, program: Program, bench: Bench) -> _Outcome:
    changed = stand_in.as_operator()
    operators = tuple(changed if o.name == changed.name else o for o in program.operators)
    run = record(replace(program, operators=operators), bench, seed=0)
    return _Outcome(stand_in.taken, stand_in.produced, run)


def _effect(control: _Outcome, outcome: _Outcome) -> str | None:
    if outcome.run.failure:
        return f"the run fails: {outcome.run.failure}"
    if not any(difference(control.produced, outcome.produced)):
        return None
    for place in sorted({*control.run.outputs, *outcome.run.outputs}):
        before, after = (each.run.outputs.get(place, []) for each in (control, outcome))
        lost, gained = difference(before, after)
        if lost or gained:
            return (
                f"the output {place[0]!r} has {show(gained)} in place of {show(lost)}, "
                f"in epoch {place[1]}."
            )
    return None
