"""A filter with its parameters given and its ``init`` run, and the fastest way to fire it."""

import copy
from dataclasses import dataclass
from enum import Enum
from typing import Any

import numpy as np

from pointstamp.river.expressions.types import FLOAT, Scalar
from pointstamp.river.streamit.code import FAULTS, Code, Faults
from pointstamp.river.streamit.filter_code import FilterCode, Phase
from pointstamp.river.streamit.lanes import MAX_LANE_STEPS, OUT_OF_STEP, Block, Lanes, windows_of
from pointstamp.river.streamit.linear import MOST_WEIGHTS, Combination, MatrixProduct, is_linear
from pointstamp.river.streamit.tapes import MAX_STEPS, Meter, RateError, Rates, Tape
from pointstamp.syntax.source import Span

MAX_RATE = 1 << 20

_LANES = 8192
"""In one pass, so that a work function's arrays stay in the cache."""
_FEWEST_LANES = 8
_FEWEST_WEIGHTS = 4
"""A smaller linear filter is faster in lanes."""

_DTYPES = {"int": np.int64, "bool": np.bool_}


def dtype_of(item: Scalar | None) -> Any:
    return _DTYPES.get(str(item), np.float64)


class Method(Enum):
    ONE_BY_ONE = "one by one"
    LANES = "in lanes"
    MATRIX = "as a matrix"


@dataclass(frozen=True)
class Work:
    span: Span
    rates: Rates
    one_by_one: Code
    in_lanes: Code


@dataclass
class Memory:
    """What changes as a filter runs."""

    slots: list[Any] | None
    """Its parameters and fields, unless they never change."""
    awaits_prework: bool


class Filter:
    def __init__(
        self,
        name: str,
        types: tuple[Scalar, Scalar],
        code: tuple[FilterCode, FilterCode],
        slots: list[Any],
        places: Faults,
    ) -> None:
        """`code` is for one firing at a time, and for lanes. `slots` are as ``init`` left them."""
        self.name = name
        self.takes, self.gives = types
        self.is_stateful = code[0].is_stateful
        self.method = Method.ONE_BY_ONE
        self.is_linear = False
        self.steps = 1
        """About how many a firing takes, if a trial has shown it."""
        self._slots = slots
        self._places = places
        self._product: MatrixProduct | None = None
        phases = {
            word: Work(each.span, self._rates(each), each.body, code[1].phases[word].body)
            for word, each in code[0].phases.items()
        }
        self.work, self.prework = phases["work"], phases.get("prework")
        if not self.work.rates.pop:
            raise self.work.span.error(f"{name} must pop at least one item in each firing")

    def _rates(self, phase: Phase) -> Rates:
        with self._places.reporting(self.name, phase.span):
            pop, push, peek = phase.rates(Meter(), self._slots)
        peek = pop if peek is None else peek
        for word, rate in ("pop", pop), ("push", push), ("peek", peek):
            if not 0 <= rate <= MAX_RATE:
                message = f"{self.name} has {word} {rate}; a rate is from 0 to {MAX_RATE:,}"
                raise phase.span.error(message)
        # Programs write "peek 0" for a filter that looks no further than it pops.
        return Rates(pop, push, max(pop, peek))

    # Choosing a method

    def study(self, allowance: Meter) -> None:
        """Try a firing, to report wrong rates now and to choose a method."""
        slots = copy.deepcopy(self._slots) if self.has_memory else self._slots
        if self.prework and not self._keeps_in_step(self.prework, slots, allowance):
            return
        if self._keeps_in_step(self.work, slots, allowance) and not self.is_stateful:
            self.method = Method.LANES
            self.is_linear = not self.prework and self._proves_linear()
            if self.is_linear and (weights := self._weights()) is not None:
                self.method, self._product = Method.MATRIX, MatrixProduct(weights, self.work.rates)

    def _keeps_in_step(self, work: Work, slots: list[Any], allowance: Meter) -> bool:
        window = np.broadcast_to(np.ones(1, dtype_of(self.takes)), (2, work.rates.peek))
        lanes = Lanes(work.rates, window, np.empty((2, work.rates.push), dtype_of(self.gives)))
        lanes.steps = allowed = min(MAX_LANE_STEPS, allowance.steps)
        try:
            with np.errstate(all="ignore"):
                work.in_lanes(lanes, slots)
            lanes.end_firing()
        except RateError as fault:
            if lanes.mask is None:  # Then it happens whatever the input is.
                raise self._places.error(fault, self.name, work.span) from None
        except FAULTS:
            return not self.has_memory  # Other items may do better than ones.
        except OUT_OF_STEP:
            return False
        finally:
            self.steps = 1 + allowed - lanes.steps
            allowance.steps -= self.steps
        return True

    def _proves_linear(self) -> bool:
        rates = self.work.rates
        if (self.takes, self.gives) != (FLOAT, FLOAT) or rates.peek > _LANES:
            return False
        tape = Tape(rates, [Combination()] * rates.peek)
        tape.steps = MAX_LANE_STEPS
        try:
            self.work.one_by_one(tape, self._slots)
            tape.end_firing()
        except (*FAULTS, TypeError):
            return False
        return all(map(is_linear, tape.output))

    def _weights(self) -> Block | None:
        """The response to a one at each place of the window, if a matrix is worth having."""
        rates = self.work.rates
        if rates.peek < _FEWEST_WEIGHTS or rates.peek * rates.push > MOST_WEIGHTS:
            return None
        impulse = np.zeros(2 * rates.peek - 1)
        impulse[rates.peek - 1] = 1
        weights = self._in_lanes(windows_of(impulse, Rates(1, 0, rates.peek)), self._slots)[::-1]
        return weights if np.count_nonzero(weights) >= _FEWEST_WEIGHTS * rates.push else None

    # Firing

    @property
    def has_memory(self) -> bool:
        return self.is_stateful or self.prework is not None

    def new_memory(self) -> Memory:
        slots = copy.deepcopy(self._slots) if self.has_memory else None
        return Memory(slots, self.prework is not None)

    def fire_on_list(self, memory: Memory, items: list[Any]) -> list[Any]:
        """Fire as often as possible, one by one, and remove what was popped."""
        output = []
        slots = memory.slots or self._slots
        if self.prework and memory.awaits_prework:
            if len(items) < self.prework.rates.peek:
                return []
            output = self._one_by_one(self.prework, slots, items, 1)
            memory.awaits_prework = False
            del items[: self.prework.rates.pop]
        if firings := self.work.rates.firings(len(items)):
            output += self._one_by_one(self.work, slots, items, firings)
            del items[: firings * self.work.rates.pop]
        return output

    def fire_on_block(self, memory: Memory, items: Block) -> tuple[Block, Block]:
        """Fire as often as possible. Gives the output, and the items that are left."""
        if memory.awaits_prework:
            listed = items.tolist()
            output = self.fire_on_list(memory, listed)
            return np.array(output, dtype_of(self.gives)), np.array(listed, items.dtype)
        used = self.work.rates.firings(len(items)) * self.work.rates.pop
        return self.output_of(items, memory.slots), items[used:]

    def output_of(self, items: Block, slots: list[Any] | None = None) -> Block:
        """What ``work`` pushes in all the firings that the items allow."""
        slots = slots or self._slots
        firings = self.work.rates.firings(len(items))
        if self.method != Method.ONE_BY_ONE and firings >= _FEWEST_LANES:
            if self._product and (output := self._product(items)) is not None:
                return output
            try:
                return self._in_lanes(windows_of(items, self.work.rates), slots).reshape(-1)
            except (*FAULTS, *OUT_OF_STEP):
                pass  # The fault may be in a lane that is masked. If not, it recurs below.
        listed = self._one_by_one(self.work, slots, items.tolist(), firings)
        return np.array(listed, dtype_of(self.gives))

    def _in_lanes(self, windows: Block, slots: list[Any]) -> Block:
        output = np.empty((len(windows), self.work.rates.push), dtype_of(self.gives))
        with np.errstate(all="ignore"):
            for first in range(0, len(windows), _LANES):
                part = slice(first, first + _LANES)
                lanes = Lanes(self.work.rates, windows[part], output[part])
                self.work.in_lanes(lanes, slots)
                lanes.end_firing()
        return output

    def _one_by_one(
        self, work: Work, slots: list[Any], items: list[Any], firings: int
    ) -> list[Any]:
        tape = Tape(work.rates, items)
        try:
            for _ in range(firings):
                tape.steps = MAX_STEPS
                work.one_by_one(tape, slots)
                tape.end_firing()
        except FAULTS as fault:
            raise self._places.error(fault, self.name, work.span) from None
        output: list[Any] = tape.output
        return output
