"""Recipes for generated flows on numbers, and what each one means, without a dataflow.

A recipe is a chain of operators, such as ``[["exchange"], ["loop", [["sum"]]]]``. Schedule files
hold recipes, so an operator's meaning must not change.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from pointstamp_spec.time import Time, earliest

Operator = Sequence[Any]
"""A kind and, for ``loop`` and ``fork``, a recipe."""

Recipe = Sequence[Operator]
Timed = list[tuple[Time, int]]

ROUNDS = 2
PLAIN_OPERATORS = (
    "exchange",
    "hold",
    "sum",
    "broadcast",
    "increment",
    "filter",
    "distinct",
    "delay",
    "greet",
    "drain",
)


def evaluate(recipe: Recipe, records: Timed, workers: int, depth: int = 0) -> Timed:
    """All that comes out of a recipe, given all that goes in."""
    for operator in recipe:
        records = _evaluate_one(operator, records, workers, depth)
    return records


def _evaluate_one(operator: Operator, records: Timed, workers: int, depth: int) -> Timed:
    match operator:
        case ["exchange"] | ["hold"]:
            return records
        case ["broadcast"]:
            return records * workers
        case ["increment"]:
            return [(time, number + 1) for time, number in records]
        case ["filter"]:
            return [(time, number) for time, number in records if number % 3]
        case ["distinct"]:
            return list(dict.fromkeys(records))
        case ["sum"]:
            sums: Counter[Time] = Counter()
            for time, number in records:
                sums[time] += number
            return list(sums.items())
        case ["delay"]:
            return [(time.next_epoch(), number) for time, number in records]
        case ["drain"]:
            return [(time.end_of_loop(), number) for time, number in records]
        case ["greet"]:
            return [*records, (earliest(depth), 1)]
        case ["fork", branch]:
            return records + evaluate(branch, records, workers, depth)
        case ["loop", body]:
            return _evaluate_loop(body, records, workers, depth)
    raise ValueError(f"{operator!r} is not an operator")


def _evaluate_loop(body: Recipe, records: Timed, workers: int, depth: int) -> Timed:
    """Each pass over the body gets one more round right."""
    entered = [(Time(time.epoch, (*time.counters, 0)), number) for time, number in records]
    results: Timed = []
    for _ in range(ROUNDS):
        again = [(time.next_round(), number) for time, number in results if goes_round(time)]
        results = evaluate(body, entered + again, workers, depth + 1)
    return [(Time(t.epoch, t.counters[:-1]), number) for t, number in results if not goes_round(t)]


def goes_round(time: Time) -> bool:
    return time.counters[-1] + 1 < ROUNDS


def growth(recipe: Recipe, workers: int) -> int:
    """At most how many records one record can become."""
    factor = 1
    for kind, *inner in recipe:
        if kind == "broadcast":
            factor *= workers
        elif kind == "fork":
            factor *= 1 + growth(inner[0], workers)
        elif kind == "loop":
            factor *= growth(inner[0], workers) ** ROUNDS
    return factor


def simpler(recipe: Recipe) -> Iterator[Recipe]:
    """The recipes that have one operator fewer, at any depth."""
    for position, (kind, *inner) in enumerate(recipe):
        before, after = list(recipe[:position]), list(recipe[position + 1 :])
        yield before + after
        for body in simpler(inner[0]) if inner else ():
            yield [*before, [kind, body], *after]
