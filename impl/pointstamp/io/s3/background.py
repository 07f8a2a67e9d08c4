"""Requests side by side. A pool's threads would keep Python from exiting during an outage."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from functools import partial
from typing import TypeVar

Item = TypeVar("Item")
Answer = TypeVar("Answer")


def in_background(work: Callable[[], Answer]) -> Future[Answer]:
    future: Future[Answer] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, name="pointstamp-s3", daemon=True).start()
    return future


def side_by_side(
    work: Callable[[Item], Answer], items: Iterable[Item], at_once: int
) -> Iterator[Answer]:
    """As `map`.

    >>> list(side_by_side(abs, [-1, 2, -3], at_once=2))
    [1, 2, 3]
    """
    running: deque[Future[Answer]] = deque()
    for item in items:
        running.append(in_background(partial(work, item)))
        if len(running) == at_once:
            yield running.popleft().result()
    while running:
        yield running.popleft().result()
