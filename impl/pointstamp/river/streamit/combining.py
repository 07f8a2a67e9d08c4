"""Combining a linear part of the graph, such as a summed bank of filters, into one matrix."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from pointstamp.river.expressions.types import FLOAT
from pointstamp.river.streamit.blocks import Held, deal, interleave
from pointstamp.river.streamit.graph import Actor, Channel, Graph
from pointstamp.river.streamit.lanes import Block
from pointstamp.river.streamit.linear import MOST_WEIGHTS, MatrixProduct
from pointstamp.river.streamit.schedule import Schedule
from pointstamp.river.streamit.tapes import Rates

_MOST_ACTORS = 400
_MOST_IMPULSES = 64


class LinearPart:
    """Actors with one way in and one way out, of which the last fires once in their period.

    So they release output just when a single filter with these `rates` would.
    """

    def __init__(self, actors: Sequence[Actor], schedule: Schedule) -> None:
        self.actors = actors
        first, last = actors[0], actors[-1]
        self.name = f"{first.name}..{last.name}"
        self.entry, self.exit = first.inputs[0], last.outputs[0]
        self.firings = schedule.firings[last]
        pop = schedule.firings[first] * first.pops[0] // self.firings
        self.rates = Rates(pop, last.pushes[0], self._reach())
        self._product: MatrixProduct | None = None

    def _reach(self) -> int:
        """How much input the first output needs."""
        needed = Counter({self.exit: 1})
        for actor in reversed(self.actors):
            pairs = zip(actor.outputs, actor.pushes, strict=True)
            firings = max(-(-needed[channel] // push) for channel, push in pairs)
            for channel, pop in zip(actor.inputs, actor.pops, strict=True):
                peek = actor.filter.work.rates.peek if actor.filter else pop
                needed[channel] = (firings - 1) * pop + peek
        return needed[self.entry]

    def combine(self, schedule: Schedule) -> bool:
        """Find the matrix, if that saves work, from the response to an impulse in each phase."""
        pop, push, peek = self.rates.pop, self.rates.push, self.rates.peek
        apart = sum(schedule.firings[actor] * _products(actor) for actor in self.actors)
        if pop > _MOST_IMPULSES or peek * push > min(MOST_WEIGHTS, apart // self.firings):
            return False
        weights = np.empty((peek, push))
        for phase in range(pop):
            earlier = (peek - 1 - phase) // pop
            impulse = np.zeros(earlier * pop + peek)
            impulse[earlier * pop + phase] = 1
            weights[phase::pop] = self.output_of(impulse).reshape(-1, push)[::-1]
        self._product = MatrixProduct(weights, self.rates)
        return True

    def output_of(self, items: Block) -> Block:
        output = self._product(items) if self._product else None
        return self._actor_by_actor(items) if output is None else output

    def _actor_by_actor(self, items: Block) -> Block:
        carried = {self.entry: items}
        for actor in self.actors:
            taken = [carried.pop(channel) for channel in actor.inputs]
            if actor.filter:
                given = [actor.filter.output_of(taken[0])]
            elif actor.duplicates:
                given = taken * len(actor.outputs)
            elif len(taken) == 1:
                given = [share for (share,) in deal(actor.pushes, taken[0], 0, Held())[:-1]]
            else:
                given = [interleave(actor, [Held() for _ in taken], *taken)]
            carried.update(zip(actor.outputs, given, strict=True))
        return carried[self.exit]


def _products(actor: Actor) -> int:
    """For one firing. Moving an item counts as one."""
    return actor.filter.work.rates.peek * actor.pushes[0] if actor.filter else sum(actor.pushes)


def linear_parts(graph: Graph, schedule: Schedule) -> Iterator[LinearPart]:
    """From each actor that is not yet in one, the longest part, if it is worth combining."""
    in_loops = {actor for loop in graph.loops for actor in loop.actors}
    start = 0
    while start < len(graph.actors):
        actors = _longest_part(graph.actors[start : start + _MOST_ACTORS], in_loops, schedule)
        if len(actors) > 1 and (part := LinearPart(actors, schedule)).combine(schedule):
            yield part
            start += len(actors)
        else:
            start += 1


def _longest_part(
    actors: Sequence[Actor], in_loops: set[Actor], schedule: Schedule
) -> Sequence[Actor]:
    loose: set[Channel] = {actors[0].inputs[0]}
    length = common = 0
    for count, actor in enumerate(actors, start=1):
        is_linear = actor.filter.is_linear if actor.filter else actor.outputs[0].item == FLOAT
        is_alike = actor.annotations == actors[0].annotations
        if actor in in_loops or not (is_linear and is_alike and loose.issuperset(actor.inputs)):
            break
        loose = loose.difference(actor.inputs).union(actor.outputs)
        common = math.gcd(common, schedule.firings[actor])
        if len(loose) == 1 and common == schedule.firings[actor]:
            length = count
    return actors[:length]
