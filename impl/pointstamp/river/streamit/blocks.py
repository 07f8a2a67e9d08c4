"""The functions of operators. An item of a queue is a block: a NumPy array of a channel's items.

After the pacer, every operator gives one block on each output for each block that it takes on every
input, be it empty. So a joiner pairs blocks by rank, and nothing depends on the order of arrival.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

import numpy as np
import pyarrow as pa

from pointstamp import InputError
from pointstamp.river.program import END
from pointstamp.river.streamit.filters import Filter, Memory
from pointstamp.river.streamit.graph import Actor
from pointstamp.river.streamit.lanes import Block
from pointstamp.river.streamit.tapes import Rates

OUTPUT_COLUMN = "value"


@dataclass
class Held:
    """Items that are too few to fire on."""

    blocks: list[Block] = field(default_factory=list)
    size: int = 0

    def add(self, block: Block) -> None:
        self.blocks.append(block)
        self.size += len(block)

    def whole(self) -> Block:
        return self.blocks[0] if len(self.blocks) == 1 else np.concatenate(self.blocks)

    def keep(self, rest: Block) -> None:
        self.blocks, self.size = [rest.copy()] if len(rest) else [], len(rest)

    def take(self, size: int) -> Block:
        whole = self.whole()
        self.keep(whole[size:])
        return whole[:size]


@dataclass(frozen=True)
class Pacer:
    """Cuts an epoch's input into blocks of whole periods of the schedule, and then the rest.

    The cuts do not depend on how records arrive, so neither does the rounding of any result.
    """

    size: int
    dtype: Any

    def __call__(self, records: Any, port: int, held: bytearray) -> Sequence[Any]:
        if records is END:
            return [np.frombuffer(held, self.dtype)] if held else [], bytearray()
        held += self._block_of(records).data
        if len(held) < self.size * np.dtype(self.dtype).itemsize:
            return [], held
        items = np.frombuffer(held, self.dtype)
        *full, rest = np.split(items, range(self.size, len(items) + 1, self.size))
        return full, bytearray(rest.data)

    def _block_of(self, records: Any) -> Block:
        is_listed = isinstance(records, list)
        column = pa.array([row[0] for row in records]) if is_listed else records.column(0)
        if column.null_count:
            raise InputError("the input has an empty value, where every record must be an item")
        return np.ascontiguousarray(column.to_numpy(zero_copy_only=False), self.dtype)


def records_of(block: Block) -> Any:
    return pa.record_batch([pa.array(block)], names=[OUTPUT_COLUMN])


def fire(running: Filter, state: tuple[Held, Memory], block: Block) -> Block:
    held, memory = state
    held.add(block)
    output, rest = running.fire_on_block(memory, held.whole())
    held.keep(rest)
    return output


def overlap(rates: Rates, held: Held, block: Block) -> Block:
    """A block that has all that its firings peek at, so that any worker can fire them."""
    held.add(block)
    whole = held.whole()
    held.keep(whole[rates.firings(len(whole)) * rates.pop :])
    return whole


def deal(weights: Sequence[int], block: Block, port: int, held: Held) -> Sequence[Any]:
    held.add(block)
    width = sum(weights)
    rounds = held.take(held.size - held.size % width).reshape(-1, width)
    shares = np.split(rounds, list(accumulate(weights[:-1])), axis=1)
    return *([share.ravel()] for share in shares), held


def interleave(joiner: Actor, waiting: list[Held], *blocks: Block) -> Block:
    for held, block in zip(waiting, blocks, strict=True):
        held.add(block)
    rounds = joiner.rounds([held.size for held in waiting])
    shares = [held.take(rounds * pop) for held, pop in zip(waiting, joiner.pops, strict=True)]
    columns = [
        each.reshape(rounds, pop) for each, pop in zip(shares, joiner.pops, strict=True) if pop
    ]
    return np.concatenate(columns, axis=1).reshape(-1)
