"""Many firings of a stateless filter at once, each in a lane of NumPy arrays.

The work function runs once. A value is a plain number where all lanes agree, and an array where it
depends on the input. A branch on an array runs both ways, under a mask.
"""

import math
from collections.abc import Callable
from typing import Any, NoReturn, TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from pointstamp.river.streamit.arithmetic import FOR_ARRAYS, Operation
from pointstamp.river.streamit.tapes import Rates, Tape

Block: TypeAlias = NDArray[Any]

MAX_LANE_STEPS = 200_000
_MAX_ELEMENTS = 4096
"""Of a work function's own arrays, since each element may come to hold a value for every lane."""


class DivergenceError(Exception):
    """The firings do not keep in step, so they must run one by one."""


OUT_OF_STEP = (DivergenceError, TypeError, ValueError)
"""The last two are what NumPy raises when an array is a loop's condition, or an index."""


def lifted(operation: Operation) -> Operation:
    for_arrays = FOR_ARRAYS.get(operation)
    if for_arrays is None:
        return operation

    def either(*values: Any) -> Any:
        varies = np.ndarray in map(type, values)
        return for_arrays(*values) if varies else operation(*values)

    return either


class Lanes(Tape):
    """Its item `i` is an array, which holds item `i` of every firing's window."""

    def __init__(self, rates: Rates, windows: Block, output: Block) -> None:
        super().__init__(rates, windows.T)
        self.steps = MAX_LANE_STEPS
        self.output = output
        self.mask: Block | None = None
        """The lanes that take the present branch, unless all do."""
        self._elements = 0

    def give_up(self) -> NoReturn:
        raise DivergenceError

    def allocate(self, zero: Any, *sizes: int) -> list[Any]:
        self._elements += math.prod(sizes) if len(sizes) == 1 else 0
        if self._elements > _MAX_ELEMENTS:
            raise DivergenceError
        return super().allocate(zero, *sizes)

    def push(self, value: Any) -> None:
        if self.pushed == self.rates.push:
            self.refuse_push()
        where = True if self.mask is None else self.mask
        np.copyto(self.output[:, self.pushed], value, where=where)
        self.pushed += 1

    def merge(self, new: Any, old: Any) -> Any:
        """A variable's value after an assignment."""
        if self.mask is None:
            return new
        if isinstance(new, list):
            raise DivergenceError
        return np.where(self.mask, new, old)

    def require_all(self) -> None:
        if self.mask is not None:
            raise DivergenceError

    def fork(self, condition: Any) -> "Fork":
        return Fork(self, condition)

    def choose(self, condition: Any, yes: Callable[[], Any], no: Callable[[], Any]) -> Any:
        if not isinstance(condition, np.ndarray):
            return yes() if condition else no()
        fork = Fork(self, condition)
        fork.enter_yes()
        first = yes()
        fork.enter_no()
        second = no()
        fork.leave()
        if isinstance(first, list):
            raise DivergenceError
        return np.where(condition, first, second)


class Fork:
    """One ``if``. Where lanes part, both branches must pop alike and push alike."""

    def __init__(self, lanes: Lanes, condition: Any) -> None:
        self._lanes = lanes
        self._condition = condition
        self._varies = isinstance(condition, np.ndarray)
        self._outer = lanes.mask
        self._counts = (lanes.popped, lanes.pushed)

    def enter_yes(self) -> bool:
        if self._varies:
            self._narrow(self._condition)
        return self._varies or bool(self._condition)

    def enter_no(self) -> bool:
        if self._varies:
            lanes, before = self._lanes, self._counts
            self._counts = (lanes.popped, lanes.pushed)
            lanes.popped, lanes.pushed = before
            self._narrow(~self._condition)
        return self._varies or not self._condition

    def leave(self) -> None:
        if self._varies and self._counts != (self._lanes.popped, self._lanes.pushed):
            raise DivergenceError
        self._lanes.mask = self._outer

    def _narrow(self, taken: Block) -> None:
        self._lanes.mask = taken if self._outer is None else self._outer & taken


def windows_of(items: Block, rates: Rates) -> Block:
    """A row for each firing, without copying.

    >>> windows_of(np.arange(6), Rates(pop=2, push=1, peek=3)).tolist()
    [[0, 1, 2], [2, 3, 4]]
    """
    return sliding_window_view(items, rates.peek)[:: rates.pop]
