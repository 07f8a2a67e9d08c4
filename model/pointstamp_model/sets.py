"""Copying a set with its order, which Python does not promise, and which code can see."""

from random import Random
from typing import Any

_ATTEMPTS = 200
_MOST_INSERTIONS = 20_000


def fill_in_order(target: set[Any], members: list[Any]) -> bool:
    """Make a set iterate as the list does, if some order of insertion can be found that does so.

    Members that collide are placed by which came first, and the original has forgotten that.

    >>> original, copied = {7, 15}, set()
    >>> list(set(list(original))) == list(original), fill_in_order(copied, list(original))
    (False, True)
    """
    order, random = list(members), None
    for _ in range(min(_ATTEMPTS, _MOST_INSERTIONS // (len(members) + 1) + 1)):
        target.clear()
        target.update(order)
        if has_order(target, members):
            return True
        random = random or Random(0)
        random.shuffle(order)
    return False


def has_order(members: set[Any] | frozenset[Any], order: list[Any]) -> bool:
    return list(map(id, members)) == list(map(id, order))
