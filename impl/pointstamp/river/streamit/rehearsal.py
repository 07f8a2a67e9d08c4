"""Firing actors on counts of items alone, which shows deadlocks and how long the start-up is."""

import math
from collections import Counter
from collections.abc import Sequence

from pointstamp.river.streamit.graph import Actor, Graph, Loop
from pointstamp.river.streamit.schedule import Schedule
from pointstamp.river.streamit.tapes import Meter, RunError

MAX_TURNS = 1_000_000


class _Rehearsal:
    def __init__(self, actors: Sequence[Actor], meter: Meter) -> None:
        self._actors = actors
        self._meter = meter
        inputs = [channel for actor in actors for channel in actor.inputs]
        self.items = Counter({channel: len(channel.enqueued) for channel in inputs})
        self.awaiting_prework = {each for each in actors if each.filter and each.filter.prework}

    def settle(self) -> list[int]:
        """Fire until nothing can, and give each actor's firings."""
        fired = [0] * len(self._actors)
        while any(more := [self._fire(actor) for actor in self._actors]):
            fired = [before + now for before, now in zip(fired, more, strict=True)]
            self._meter.spend(len(more))
        return fired

    def _fire(self, actor: Actor) -> int:
        pops, pushes = actor.pops, actor.pushes
        held = [self.items[channel] for channel in actor.inputs]
        if actor.filter is None:
            firings = actor.rounds(held)
        elif actor.filter.prework and actor in self.awaiting_prework:
            rates = actor.filter.prework.rates
            firings, pops, pushes = int(held[0] >= rates.peek), [rates.pop], [rates.push]
            if firings:
                self.awaiting_prework.remove(actor)
        else:
            firings = actor.filter.work.rates.firings(held[0])
        for channel, pop in zip(actor.inputs, pops, strict=True):
            self.items[channel] -= firings * pop
        for channel, push in zip(actor.outputs, pushes, strict=True):
            self.items[channel] += firings * push
        return firings


def refuse_deadlocks(graph: Graph, schedule: Schedule) -> None:
    meter = Meter(MAX_TURNS)
    for loop in graph.loops:
        try:
            _reach_steady_state(loop, schedule, _Rehearsal(loop.actors, meter))
        except RunError:
            message = f"{loop.name} reaches no steady state within {MAX_TURNS:,} turns"
            raise loop.span.error(message) from None


def _reach_steady_state(loop: Loop, schedule: Schedule, rehearsal: _Rehearsal) -> None:
    """Feed periods until they are fired whole. That restores every count, so it can repeat."""
    joiner = loop.actors[0]
    common = math.gcd(*(schedule.firings[actor] for actor in loop.actors))
    wanted = [schedule.firings[actor] // common for actor in loop.actors]
    while True:
        has_started = not rehearsal.awaiting_prework
        rehearsal.items[loop.entry] += wanted[0] * joiner.pops[0]
        fired = rehearsal.settle()
        if rehearsal.items[loop.entry]:
            raise joiner.span.error(
                f"{loop.name} would deadlock: {joiner.name} waits for items that can only come"
                " after it has fired; enqueue more"
            )
        if has_started and fired == wanted:
            return
        wanted = [2 * each for each in wanted]


def items_before_output(graph: Graph, most: int) -> int:
    """The least input that gives any output, up to `most`."""
    meter = Meter(MAX_TURNS // 10)

    def gives_output(items: int) -> bool:
        rehearsal = _Rehearsal(graph.actors, meter)
        rehearsal.items[graph.input] = items
        rehearsal.settle()
        return rehearsal.items[graph.output] > 0

    too_few, enough = 0, 1
    try:
        while enough < most and not gives_output(enough):
            too_few, enough = enough, 2 * enough
        while enough - too_few > 1:
            middle = (too_few + enough) // 2
            too_few, enough = (too_few, middle) if gives_output(middle) else (middle, enough)
    except RunError:
        pass  # What has been found so far must do.
    return min(enough, most)
