"""From StreamIt to Brooklet: an operator for each filter, splitter, joiner and outermost loop."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from pointstamp.river import templates
from pointstamp.river.expressions.types import BOOL, INT, Scalar
from pointstamp.river.program import Feed, Function, Input, Operator, Output, Program
from pointstamp.river.streamit import blocks
from pointstamp.river.streamit.blocks import OUTPUT_COLUMN, Held, Pacer
from pointstamp.river.streamit.combining import LinearPart, linear_parts
from pointstamp.river.streamit.declarations import Declarations
from pointstamp.river.streamit.expansion import expand
from pointstamp.river.streamit.feedback import LoopRunner
from pointstamp.river.streamit.filters import Filter, Method, dtype_of
from pointstamp.river.streamit.graph import Actor, Channel, Graph, Loop
from pointstamp.river.streamit.inference import arrange, firing_cost, is_parallel, matrix_cost
from pointstamp.river.streamit.lanes import Block
from pointstamp.river.streamit.parameters import arguments_of, settings_of
from pointstamp.river.streamit.rehearsal import items_before_output, refuse_deadlocks
from pointstamp.river.streamit.schedule import Schedule, steady_state
from pointstamp.river.streamit.tapes import Rates
from pointstamp.syntax.source import Source

INPUT, OUTPUT = "input", "output"

BLOCK_ITEMS = 1 << 17
"""A block has as many periods as put about this many items through the widest channel."""
_LONGEST_SAMPLE = 1 << 16


def translate(source: Source, params: Mapping[str, str]) -> Program:
    declarations = Declarations(source)
    top = declarations.top()
    column, combines = settings_of(top.head, params)
    graph = expand(declarations, top, arguments_of(top.head, params))
    schedule = steady_state(graph)
    refuse_deadlocks(graph, schedule)
    parts = list(linear_parts(graph, schedule)) if combines else []
    return _Translation(graph, schedule, parts).program(column)


class _Translation:
    def __init__(self, graph: Graph, schedule: Schedule, parts: Sequence[LinearPart]) -> None:
        self._graph = graph
        self._schedule = schedule
        self._periods = max(1, BLOCK_ITEMS // schedule.widest)
        self._operators: list[Operator] = []
        self._costs: list[float] = []
        self._variables: dict[str, Any] = {}
        self._queues = {graph.input: "(periods)"}
        for actor in graph.actors:
            for port, channel in enumerate(actor.outputs):
                self._queues[channel] = f"{actor.name}>{port}"
        self._outermost = {actor: loop for loop in graph.loops for actor in loop.actors}
        self._parts = {actor: part for part in parts for actor in part.actors}

    def program(self, column: str) -> Program:
        graph = self._graph
        item = graph.input.item
        assert item is not None
        self._add_pacer(item)
        for actor in graph.actors:
            if loop := self._outermost.get(actor):
                if actor is loop.actors[0]:
                    self._add_loop(loop)
            elif part := self._parts.get(actor):
                if actor is part.actors[0]:
                    self._add_linear_part(part)
            elif actor.filter:
                self._add_filter(actor, actor.filter)
            else:
                self._add_junction(actor)
        last_queue = self._queues[graph.output]
        return Program(
            inputs=(Input(INPUT, Feed.BLOCKS, {column: item.python}, self._sample(item)),),
            outputs=(Output(OUTPUT, last_queue, (OUTPUT_COLUMN,), blocks.records_of),),
            operators=tuple(arrange(self._operators, self._costs)),
            variables=self._variables,
            notes=self._notes(),
        )

    def _add(self, operator: Operator, cost: float, **state: Any) -> None:
        """`cost` is for a period. `state` has the operator's variables, with their first values."""
        variables = {f"{operator.name}.{name}": first for name, first in state.items()}
        self._variables.update(variables)
        self._operators.append(replace(operator, reads=(*variables,), writes=(*variables,)))
        self._costs.append(cost / self._schedule.takes)

    def _operator(self, actor: Actor, function: Function) -> Operator:
        annotations = replace(actor.annotations, parallel=False)
        inputs, outputs = self._named(actor.inputs), self._named(actor.outputs)
        return Operator(actor.name, function, inputs, outputs, (), (), annotations, span=actor.span)

    def _named(self, channels: Sequence[Channel]) -> tuple[str, ...]:
        return tuple(self._queues[channel] for channel in channels)

    def _cost(self, actor: Actor) -> float:
        return self._schedule.firings[actor] * firing_cost(actor, actor in self._outermost)

    def _add_pacer(self, item: Scalar) -> None:
        pacer = Pacer(self._periods * self._schedule.takes, dtype_of(item))
        outputs = self._named([self._graph.input])
        operator = Operator("(pacer)", pacer, (INPUT,), outputs, hears_ends=True)
        self._add(operator, 0, held=bytearray())

    def _add_filter(self, actor: Actor, running: Filter) -> None:
        if running.has_memory:
            firing = self._operator(actor, templates.stepping(partial(blocks.fire, running)))
            self._add(firing, self._cost(actor), state=(Held(), running.new_memory()))
        else:
            firings, rates = self._schedule.firings[actor], running.work.rates
            self._add_stateless(actor, running.output_of, rates, firings, firing_cost(actor))

    def _add_linear_part(self, part: LinearPart) -> None:
        whole = replace(part.actors[0], name=part.name, outputs=[part.exit])
        cost = matrix_cost(part.rates)
        self._add_stateless(whole, part.output_of, part.rates, part.firings, cost)

    def _add_stateless(
        self, actor: Actor, work: Callable[[Block], Block], rates: Rates, firings: int, cost: float
    ) -> None:
        overlap = partial(blocks.overlap, rates)
        if not is_parallel(actor.annotations, rates, cost):
            firing = templates.stepping(lambda held, block: work(overlap(held, block)))
            self._add(self._operator(actor, firing), firings * cost, held=Held())
            return
        # Only the overlap of windows is state, so that is an operator of its own.
        working = self._operator(actor, templates.mapping(work))
        name, windows = f"{actor.name}.windows", (f"{actor.name}<windows",)
        cutting = templates.stepping(overlap)
        self._add(Operator(name, cutting, working.inputs, windows, span=actor.span), 0, held=Held())
        annotations = replace(actor.annotations, parallel=True)
        self._add(replace(working, inputs=windows, annotations=annotations), firings * cost)

    def _add_junction(self, actor: Actor) -> None:
        cost, ports = self._cost(actor), len(actor.inputs)
        if actor.duplicates:
            self._add(self._operator(actor, templates.duplicating(len(actor.outputs))), 0)
        elif ports == 1:
            self._add(self._operator(actor, partial(blocks.deal, actor.pushes)), cost, held=Held())
        else:
            joining = self._operator(actor, templates.zipping(partial(blocks.interleave, actor)))
            held = [Held() for _ in range(ports)]
            self._add(joining, cost, blocks=templates.no_items(ports), held=held)

    def _add_loop(self, loop: Loop) -> None:
        runner = LoopRunner(loop, self._schedule)
        operator = Operator(
            loop.name,
            templates.stepping(runner.step),
            self._named([loop.entry]),
            self._named([loop.exit]),
            annotations=replace(loop.annotations, parallel=False),
            span=loop.span,
        )
        self._add(operator, sum(map(self._cost, loop.actors)), state=runner.new_state())

    def _sample(self, item: Scalar) -> list[list[Any]]:
        """An epoch that gives the first output, and another with two more periods."""
        first = max(2, items_before_output(self._graph, _LONGEST_SAMPLE))
        length = first + min(2 * self._schedule.takes, _LONGEST_SAMPLE)
        values = [(_sample_value(position, item),) for position in range(length)]
        return [values[:first], values[first:]]

    def _notes(self) -> tuple[str, ...]:
        schedule = self._schedule
        width = max(len(actor.name) for actor in schedule.firings)
        lines = [
            f"Steady state: a period pops {schedule.takes:,} and pushes {schedule.gives:,}."
            f" A block has {self._periods:,} periods. Firings in a period:"
        ]
        for actor, firings in schedule.firings.items():
            lines.append(f"  {actor.name:{width}} {firings:6,}  {self._manner(actor)}".rstrip())
        return tuple(lines)

    def _manner(self, actor: Actor) -> str:
        if actor.filter is None:
            return ""
        rates = actor.filter.work.rates
        method = Method.ONE_BY_ONE if actor in self._outermost else actor.filter.method
        manner = "combined" if actor in self._parts else method.value
        return f"pop {rates.pop} push {rates.push} peek {rates.peek}, {manner}"


def _sample_value(position: int, item: Scalar) -> Any:
    if item == INT:
        return 1 + position * 4 % 7
    return position % 3 == 0 if item == BOOL else round(math.cos(position * 0.7), 3)
