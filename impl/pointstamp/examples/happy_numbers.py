"""Nested loops: which numbers are happy?

Replace a number by the sum of the squares of its digits, again and again. A happy number ends at
1, and every other positive number reaches 4. The outer loop takes those steps. The inner loop
takes one digit off in each round, and the sum waits until it has drained.
"""

import operator

import pointstamp as ps

Pairs = ps.Stream[tuple[int, int]]
"""The number that was asked about, and a value on its way."""


def square_digits(rests: Pairs) -> tuple[Pairs, Pairs]:
    rests = rests.exchange(lambda pair: pair[1])
    shorter = rests.flat_map(drop_last_digit)
    return shorter, rests.map(square_last_digit)


def drop_last_digit(pair: tuple[int, int]) -> list[tuple[int, int]]:
    number, rest = pair
    return [(number, rest // 10)] if rest >= 10 else []


def square_last_digit(pair: tuple[int, int]) -> tuple[int, int]:
    number, rest = pair
    return number, (rest % 10) ** 2


def take_step(values: Pairs) -> tuple[Pairs, Pairs]:
    sums = values.iterate(square_digits, name="digits").reduce_by_key(operator.add, name="sum")
    unsettled, settled = sums.partition(2, lambda pair: pair[1] in (0, 1, 4))
    return unsettled, settled


flow = ps.Dataflow()
numbers = flow.input("numbers", columns={"number": int}, sample=[[13, 2], [11]])
starts = numbers.distinct().map(lambda row: (row[0], abs(row[0])))
ends = starts.iterate(take_step, name="steps")
ends.map(lambda pair: (pair[0], pair[1] == 1)).output("verdicts", columns=["number", "happy"])
