"""The steady state: how often each actor fires in a period that leaves every channel as it was.

For each channel, ``firings(producer) * push == firings(consumer) * pop``. These balance equations
fix the firings up to a factor, and the schedule is their least solution in whole numbers.
"""

import math
from collections import deque
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from pointstamp.river.streamit.graph import Actor, Graph
from pointstamp.syntax.source import ProgramError

MAX_PERIOD_ITEMS = 1 << 22
_MOST_NAMED = 12


@dataclass(frozen=True)
class Schedule:
    firings: dict[Actor, int]
    takes: int
    """Items of input in a period."""
    gives: int
    widest: int
    """The most items that pass through one channel in a period."""


class _Equation(NamedTuple):
    producer: Actor
    push: int
    consumer: Actor
    pop: int


def steady_state(graph: Graph) -> Schedule:
    first = graph.actors[0]
    relative = _relative_firings(graph)
    scale = math.lcm(*(each.denominator for each in relative.values()))
    firings = {actor: int(relative[actor] * scale) for actor in graph.actors}
    busiest = max(graph.actors, key=lambda actor: firings[actor] * _width(actor))
    if (widest := firings[busiest] * _width(busiest)) > MAX_PERIOD_ITEMS:
        raise _too_long(busiest)
    last = next(actor for actor in graph.actors if graph.output in actor.outputs)
    gives = firings[last] * last.pushes[last.outputs.index(graph.output)]
    return Schedule(firings, firings[first] * first.pops[0], gives, widest)


def _width(actor: Actor) -> int:
    return max(*actor.pops, *actor.pushes)


def _too_long(actor: Actor) -> ProgramError:
    return actor.span.error(
        f"a period of the steady state is too long at {actor.name};"
        f" a channel may carry {MAX_PERIOD_ITEMS:,} items in one"
    )


def _equations(graph: Graph) -> dict[Actor, list[_Equation]]:
    """Those in which each actor appears."""
    producers = {
        channel: (actor, push)
        for actor in graph.actors
        for channel, push in zip(actor.outputs, actor.pushes, strict=True)
    }
    equations: dict[Actor, list[_Equation]] = {actor: [] for actor in graph.actors}
    for actor in graph.actors:
        for channel, pop in zip(actor.inputs, actor.pops, strict=True):
            if pop and channel in producers:
                equation = _Equation(*producers[channel], actor, pop)
                equations[equation.producer].append(equation)
                equations[actor].append(equation)
    return equations


def _relative_firings(graph: Graph) -> dict[Actor, Fraction]:
    """For each firing of the first actor."""
    equations = _equations(graph)
    firings = {graph.actors[0]: Fraction(1)}
    reached_from: dict[Actor, Actor] = {}
    waiting = deque(firings)
    while waiting:
        actor = waiting.popleft()
        for equation in equations[actor]:
            producer, push, consumer, pop = equation
            other, ratio = (consumer, Fraction(push, pop))
            if actor is consumer:
                other, ratio = producer, 1 / ratio
            if other not in firings:
                firings[other], reached_from[other] = firings[actor] * ratio, actor
                if max(firings[other].as_integer_ratio()) > MAX_PERIOD_ITEMS:
                    raise _too_long(other)
                waiting.append(other)
            elif firings[other] != firings[actor] * ratio:
                raise _imbalance(graph, equation, firings, reached_from)
    return firings


def _imbalance(
    graph: Graph,
    equation: _Equation,
    firings: dict[Actor, Fraction],
    reached_from: dict[Actor, Actor],
) -> ProgramError:
    """Names the actors on the two paths that disagree."""
    producer, push, consumer, pop = equation
    paths = [[producer], [consumer]]
    for path in paths:
        while path[-1] in reached_from:
            path.append(reached_from[path[-1]])
    fork = next(actor for actor in paths[0] if actor in paths[1])
    involved = {fork} | (set(paths[0]) ^ set(paths[1]))
    actors = [actor for actor in graph.actors if actor in involved]
    lines = [f"\n  {_rates_of(actor)}" for actor in actors[:_MOST_NAMED]]
    if len(actors) > _MOST_NAMED:
        lines.append(f"\n  and {len(actors) - _MOST_NAMED} more")
    ratio = (firings[producer] * push) / (firings[consumer] * pop)
    joiner = next(actor for actor in reversed(actors) if len(actor.inputs) > 1)
    message = joiner.span.describe(
        f"the rates do not balance: {producer.name} pushes {ratio.numerator}"
        f" for every {ratio.denominator} that {consumer.name} pops"
    )
    return ProgramError(f"{message}\nThe rates on the paths that disagree are:{''.join(lines)}")


def _rates_of(actor: Actor) -> str:
    pops, pushes = (", ".join(map(str, rates)) for rates in (actor.pops, actor.pushes))
    return f"{actor.name} (line {actor.span.line}): pop {pops}; push {pushes}"
