"""Running a feedback loop inside a single operator.

An item may depend on the one just before it, so a loop gains nothing from blocks or from queues.
"""

from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from pointstamp.river.streamit.filters import Memory, dtype_of
from pointstamp.river.streamit.graph import Actor, Channel, Loop
from pointstamp.river.streamit.lanes import Block
from pointstamp.river.streamit.schedule import Schedule

_ITEMS_A_TURN = 512


@dataclass
class LoopState:
    channels: list[list[Any]]
    memories: list[Memory | None]


class LoopRunner:
    def __init__(self, loop: Loop, schedule: Schedule) -> None:
        self._loop = loop
        inputs = [channel for actor in loop.actors for channel in actor.inputs]
        self._channels: list[Channel] = [*inputs, loop.exit]
        period = schedule.firings[loop.actors[0]] * loop.actors[0].pops[0]
        self._turn = period * max(1, _ITEMS_A_TURN // period)

    def new_state(self) -> LoopState:
        return LoopState(
            [channel.enqueued.copy() for channel in self._channels],
            [actor.filter.new_memory() if actor.filter else None for actor in self._loop.actors],
        )

    def step(self, state: LoopState, block: Block) -> Block:
        held = dict(zip(self._channels, state.channels, strict=True))
        wired = [
            (actor, memory, [held[c] for c in actor.inputs], [held[c] for c in actor.outputs])
            for actor, memory in zip(self._loop.actors, state.memories, strict=True)
        ]
        entry, output = held[self._loop.entry], held[self._loop.exit]
        for first in range(0, len(block) or 1, self._turn):
            entry += block[first : first + self._turn].tolist()
            while sum(_fire(*each) for each in wired):
                pass
        result = np.array(output, dtype_of(self._loop.exit.item))
        output.clear()
        return result


def _fire(
    actor: Actor, memory: Memory | None, inputs: list[list[Any]], outputs: list[list[Any]]
) -> bool:
    """Fire as often as possible, and say whether that gave anything."""
    items = inputs[0]
    if actor.filter and memory:
        pushed = actor.filter.fire_on_list(memory, items)
        outputs[0] += pushed
        return bool(pushed)
    rounds = actor.rounds([len(each) for each in inputs])
    if not rounds:
        return False
    if actor.duplicates:
        for output in outputs:
            output += items
    else:
        taken = list(zip(inputs, actor.pops, strict=True))
        for turn in range(rounds):
            row = list(chain(*(each[turn * pop : (turn + 1) * pop] for each, pop in taken)))
            for output, push in zip(outputs, actor.pushes, strict=True):
                output += row[:push]
                del row[:push]
    for each, pop in zip(inputs, actor.pops, strict=True):
        del each[: rounds * pop]
    return True
