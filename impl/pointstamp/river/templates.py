"""Operator templates, which all the languages fill in with functions of their own."""

from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

from pointstamp.river.program import END, Function


def mapping(function: Callable[[Any], Any]) -> Function:
    """One item out for each item in, with no state."""
    return lambda item, port: ([function(item)],)


def duplicating(copies: int) -> Function:
    """Each item on every output queue."""
    return lambda item, port: [[item] for _ in range(copies)]


def stepping(step: Callable[[Any, Any], Any]) -> Function:
    """One item out for each item in. ``step(state, item)`` changes the one variable in place."""
    return lambda item, port, state: ([step(state, item)], state)


def folding(add: Callable[[Any, Any], None], finish: Callable[[Any], Any]) -> Function:
    """``add(state, item)`` for each item, and ``finish(state)`` as an item at each epoch's end."""

    def fold(item: Any, port: int, state: Any) -> Sequence[Any]:
        if item is END:
            return [finish(state)], state
        add(state, item)
        return [], state

    return fold


def zipping(step: Callable[..., Any]) -> Function:
    """``step(*state, *items)`` once every port has an item, which hides the order of arrival.

    The first variable holds the items that wait, and starts as `no_items`.
    """

    def zip_ports(item: Any, port: int, waiting: list[deque[Any]], *state: Any) -> Sequence[Any]:
        waiting[port].append(item)
        if not all(waiting):
            return [], waiting, *state
        return [step(*state, *(queue.popleft() for queue in waiting))], waiting, *state

    return zip_ports


def no_items(ports: int) -> list[deque[Any]]:
    return [deque() for _ in range(ports)]
