"""Evens out load: which map would do so, and when it is worth a pause. It reads no clock."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pointstamp.key_map import KeyMap, Span
from pointstamp.keys import KEY_GROUPS

Load = NDArray[Any]
"""A number of records for each key group."""

# A piece is moved only if that takes this share of a worker's fair load off the busier worker.
_LEAST_PIECE = 0.02
_RANGES_PER_WORKER = 4

# A window of load ends once it has lasted this long, and has this many records for each worker.
_WINDOW_SECONDS = 0.5
_WINDOW_RECORDS = 500
# A move must take this share off the load of the busiest worker.
_LEAST_GAIN = 0.15
# The job runs this many times as long as a move's pause before it makes another.
_REST_PER_PAUSE = 20
_REST_AFTER_REFUSAL_SECONDS = 10.0


def by_worker(key_map: KeyMap, load: Load) -> Load:
    return np.bincount(key_map.owners, load, key_map.workers)


def balanced(key_map: KeyMap, load: Load) -> KeyMap:
    """Cut pieces off the busiest worker's ranges for the idlest, and then merge what has cooled.

    A key group is never divided, so a hot one ends up with a worker to itself.
    """
    least = _LEAST_PIECE * load.sum() / key_map.workers
    for _ in range(_RANGES_PER_WORKER * key_map.workers):
        if (piece := _next_piece(key_map, load, least)) is None:
            break
        key_map = _coalesced(key_map.move(*piece))
    return _merged(_coalesced(key_map), load, by_worker(key_map, load).max() + least)


def _next_piece(key_map: KeyMap, load: Load, least: float) -> Span | None:
    loads = by_worker(key_map, load)
    idlest = int(loads.argmin())
    # The busiest may have one hot group and nothing else, and then the next has its turn.
    for worker in np.argsort(-loads, kind="stable").tolist():
        gap = loads[worker] - loads[idlest]
        pieces = [_best_piece(span, load, gap) for span in key_map.spans if span.worker == worker]
        gain, first, last = max(pieces, default=(0, 0, 0))
        if gain > least:
            return Span(first, last, idlest)
    return None


def _best_piece(span: Span, load: Load, gap: float) -> tuple[float, int, int]:
    """Of a range's heads and tails, the one that does most to close a gap between two workers."""
    heads = np.cumsum(load[span.groups])
    tails = np.cumsum(load[span.groups][::-1])
    # Of two pieces that do about as much, the one with fewer groups is likely to have less state.
    costs = np.arange(len(heads)) * _LEAST_PIECE * gap / KEY_GROUPS
    head_gains, tail_gains = (np.minimum(sums, gap - sums) - costs for sums in (heads, tails))
    head, tail = int(head_gains.argmax()), int(tail_gains.argmax())
    return max(
        (head_gains[head], span.first, span.first + head),
        (tail_gains[tail], span.last - tail, span.last),
    )


def _merged(key_map: KeyMap, load: Load, most: float) -> KeyMap:
    """While there are many ranges, give a cold one to a neighbour that then has at `most`."""
    while len(key_map.spans) > _RANGES_PER_WORKER * key_map.workers:
        loads, spans = by_worker(key_map, load), key_map.spans
        offers = [
            (load[span.groups].sum(), span._replace(worker=neighbour.worker))
            for pair in pairwise(spans)
            for span, neighbour in (pair, pair[::-1])
        ]
        fitting = [(weight, span) for weight, span in offers if loads[span.worker] + weight <= most]
        if not fitting:
            break
        key_map = _coalesced(key_map.move(*min(fitting)[1]))
    return key_map


def _coalesced(key_map: KeyMap) -> KeyMap:
    return KeyMap.of_owners(key_map.workers, key_map.owners)


class Rebalancer:
    """Plans a map from one window of load, and proposes it only if the next window bears it out.

    So neither noise nor a hot spot that keeps wandering causes a move.
    """

    _window: Load
    _window_began: float
    _planned: KeyMap | None
    _rests_until: float

    def __init__(self, now: float) -> None:
        self._refusals = 0
        self._start_afresh(now, rest=0)

    def hear(self, load: Load) -> None:
        self._window += load

    def proposal(self, key_map: KeyMap, now: float) -> KeyMap | None:
        is_long = now >= self._window_began + _WINDOW_SECONDS
        if not is_long or self._window.sum() < _WINDOW_RECORDS * key_map.workers:
            return None
        window, planned = self._window, self._planned
        self._window, self._window_began = np.zeros(KEY_GROUPS), now
        enough = (1 - _LEAST_GAIN) * by_worker(key_map, window).max()
        if planned and now >= self._rests_until and by_worker(planned, window).max() <= enough:
            return planned
        is_skewed = window.sum() / key_map.workers <= enough
        self._planned = balanced(key_map, window) if is_skewed else None
        return None

    def note_move(self, now: float, pause: float) -> None:
        self._refusals = 0
        self._start_afresh(now, _REST_PER_PAUSE * pause)

    def note_refusal(self, now: float, pause: float) -> None:
        rest = max(_REST_AFTER_REFUSAL_SECONDS, _REST_PER_PAUSE * pause)
        self._start_afresh(now, rest * 2**self._refusals)
        self._refusals += 1

    def _start_afresh(self, now: float, rest: float) -> None:
        self._window, self._window_began = np.zeros(KEY_GROUPS), now
        self._planned = None
        self._rests_until = now + rest
