"""What running code calls: a meter that bounds its work, and a filter's input and output tapes."""

import math
from dataclasses import dataclass
from typing import Any, NoReturn

MAX_STEPS = 5_000_000
"""For building the graph, and for each firing. A step is a loop's round, a call or an element."""


class RunError(Exception):
    """A program went wrong as it ran. Whoever catches this adds the place."""


class RateError(RunError):
    """A work function did not keep to its declared rates."""


@dataclass(frozen=True)
class Rates:
    pop: int
    push: int
    peek: int

    def firings(self, items: int) -> int:
        """
        >>> Rates(pop=2, push=1, peek=3).firings(8)
        3
        """
        return max(0, (items - self.peek) // self.pop + 1)


class Meter:
    def __init__(self, steps: int = MAX_STEPS) -> None:
        self.steps = steps
        """How many are left."""

    def spend(self, steps: int) -> None:
        self.steps -= steps
        if self.steps < 0:
            self.give_up()

    def give_up(self) -> NoReturn:
        raise RunError(f"this goes past the limit of {MAX_STEPS:,} steps")

    def allocate(self, zero: Any, *sizes: int) -> list[Any]:
        if min(sizes) < 0:
            raise RunError(f"an array cannot have {min(sizes)} elements")
        elements = math.prod(max(size, 1) for size in sizes)
        if elements > MAX_STEPS:
            raise RunError(f"an array may have {MAX_STEPS:,} elements, not {elements:,}")
        if len(sizes) == 1:
            self.spend(elements)
            return [zero] * sizes[0]
        return [self.allocate(zero, *sizes[1:]) for _ in range(sizes[0])]

    def copy(self, value: Any, like: Any = None) -> Any:
        """Arrays are values. One that takes the place of `like` must be of its size."""
        if not isinstance(value, list):
            return value
        if like is not None and len(like) != len(value):
            raise RunError(f"this has {len(value)} elements, where {len(like)} are needed")
        self.spend(len(value))
        if value and isinstance(value[0], list):
            return [self.copy(row, like and like[0]) for row in value]
        return value.copy()


class Tape(Meter):
    """Firings one after another, on Python's own numbers."""

    def __init__(self, rates: Rates, items: Any) -> None:
        super().__init__()
        self.rates = rates
        self.items = items
        self.output: Any = []
        self.start = 0
        """Where this firing's window begins."""
        self.popped = 0
        self.pushed = 0

    def pop(self) -> Any:
        if self.popped == self.rates.pop:
            raise RateError(f"this pops more than the declared {self.rates.pop}")
        self.popped += 1
        return self.items[self.start + self.popped - 1]

    def peek(self, offset: int) -> Any:
        if offset < 0 or self.popped + offset >= self.rates.peek:
            after = f" after {self.popped} popped" if self.popped else ""
            raise RateError(f"peek({offset}){after} is outside the declared peek {self.rates.peek}")
        return self.items[self.start + self.popped + offset]

    def push(self, value: Any) -> None:
        if self.pushed == self.rates.push:
            self.refuse_push()
        self.pushed += 1
        self.output.append(value)

    def refuse_push(self) -> NoReturn:
        raise RateError(f"this pushes more than the declared {self.rates.push}")

    def end_firing(self) -> None:
        if self.popped != self.rates.pop:
            raise RateError(f"this declares pop {self.rates.pop}, but pops {self.popped}")
        if self.pushed != self.rates.push:
            raise RateError(f"this declares push {self.rates.push}, but pushes {self.pushed}")
        self.start += self.popped
        self.popped = self.pushed = 0
