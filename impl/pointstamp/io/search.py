"""Finds the record to blame when a whole batch fails, so that fast paths need not keep track."""

from collections.abc import Callable
from typing import TypeVar

Failure = TypeVar("Failure", bound=Exception)


def smaller_parts(count: int) -> list[slice]:
    """How to divide records of which any number fail. Among a few, halving saves nothing."""
    size = 1 if count <= 8 else (count + 1) // 2
    return [slice(start, start + size) for start in range(0, count, size)]


def first_failure(
    count: int,
    attempt: Callable[[int, int], object],
    error: Failure,
    kind: type[Failure] | None = None,
) -> tuple[int, Failure]:
    """The first of `count` records that fails, and its own error.

    `attempt(start, stop)` processes those records, and raised `error` for all of them together.
    Any exception of that type, or of `kind`, is a failure.
    Halving costs about as much as one more attempt at the whole.
    """
    kind = kind or type(error)
    start, stop = 0, count
    while stop - start > 1:
        middle = (start + stop) // 2
        try:
            attempt(start, middle)
        except kind:
            stop = middle
        else:
            start = middle
    try:
        attempt(start, stop)
    except kind as own:
        return start, own
    return start, error
