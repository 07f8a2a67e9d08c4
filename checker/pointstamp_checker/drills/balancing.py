"""The rebalancer under loads that shift, held to what the manual says of its plans and moves."""

from collections.abc import Callable
from random import Random
from typing import ClassVar

import numpy as np

from pointstamp.key_map import KeyMap
from pointstamp.keys import KEY_GROUPS
from pointstamp.recovery.balancing import Load, Rebalancer, balanced
from pointstamp_checker.drills.drill import Drill
from pointstamp_spec.program import Program
from pointstamp_spec.properties import CONFORMANCE

# The manual's figures, which are on purpose not imported from the code that they judge.
_WINDOW_SECONDS = 0.5
_WINDOW_RECORDS = 500
_GAIN = 0.15
_REST_PER_PAUSE = 20
_REST_AFTER_REFUSAL = 10
_RANGES_PER_WORKER = 4

_WORKER_COUNTS = (2, 3, 4)
# Shares of a worker's fair load, by which a plan may fall short of the best.
_SLACK = 0.1
_SLACK_FOR_MERGING = 0.021


def _even(random: Random) -> Load:
    return np.ones(KEY_GROUPS)


def _sloping(random: Random) -> Load:
    return np.roll(np.arange(KEY_GROUPS) + random.randrange(2000), random.randrange(KEY_GROUPS))


def _hot_range(random: Random) -> Load:
    load, first = np.ones(KEY_GROUPS), random.randrange(KEY_GROUPS - 200)
    load[first : first + random.randrange(100, 200)] = random.randrange(2, 40)
    return load


_SHAPES: dict[str, Callable[[Random], Load]] = {
    "even": _even,
    "sloping": _sloping,
    "high in one range": _hot_range,
}


def _shares(key_map: KeyMap, load: Load) -> list[float]:
    shares = [0.0] * key_map.workers
    for span in key_map.spans:
        shares[span.worker] += load[span.first : span.last + 1].sum()
    return shares


def _gain(old: KeyMap, new: KeyMap, load: Load) -> float:
    return 1 - max(_shares(new, load)) / max(_shares(old, load))


def _scattered(workers: int, ranges: int, random: Random) -> KeyMap:
    """Neighbours are on different workers, and each worker has a range."""
    key_map, cuts = KeyMap.even(workers), random.sample(range(1, KEY_GROUPS), ranges - 1)
    for number, first in enumerate([0, *sorted(cuts)]):
        key_map = key_map.move(first, KEY_GROUPS - 1, to=number % workers)
    return key_map


class PlanDrill(Drill):
    """Each operation plans one map."""

    judges = CONFORMANCE
    operations: ClassVar = {"spread": 2, "isolate": 1, "leave": 1, "tidy": 1}
    length = 8
    cost = 3

    def spread(self, random: Random) -> None:
        shape = random.choice(list(_SHAPES))
        self.tell(f"the load is {shape}")
        load, workers = _SHAPES[shape](random), random.choice(_WORKER_COUNTS)
        busiest = max(_shares(self._plan(KeyMap.even(workers), load), load))
        most = (1 + _SLACK) * load.sum() / workers + load.max()
        self.require(busiest <= most, "uneven", "A plan leaves a smooth load uneven.")

    def isolate(self, random: Random) -> None:
        load, hot = np.ones(KEY_GROUPS), random.randrange(KEY_GROUPS)
        load[hot] = 2 * KEY_GROUPS
        self.tell(f"key group {hot} has most of the load")
        workers = random.choice(_WORKER_COUNTS)
        busiest = max(_shares(self._plan(KeyMap.even(workers), load), load))
        most = load[hot] + _SLACK * load.sum() / workers
        self.require(busiest <= most, "crowded", "A hot key does not get a worker to itself.")

    def leave(self, random: Random) -> None:
        workers = random.choice(_WORKER_COUNTS)
        old = _scattered(workers, workers * random.choice([1, _RANGES_PER_WORKER]), random)
        self.tell("every worker has the same load")
        load = 1 / np.bincount(old.owners)[old.owners]
        self.require_equal(self._plan(old, load), old, "plan for an even load")

    def tidy(self, random: Random) -> None:
        workers = random.choice(_WORKER_COUNTS)
        old = _scattered(workers, workers * _RANGES_PER_WORKER + random.randrange(1, 9), random)
        self.tell("all but two key groups are cold")
        load = np.zeros(KEY_GROUPS)
        load[random.sample(range(KEY_GROUPS), 2)] = 1000
        is_tidy = len(self._plan(old, load).spans) <= workers * _RANGES_PER_WORKER
        self.require(is_tidy, "scattered", "A plan keeps cold ranges that it should merge.")

    def _plan(self, old: KeyMap, load: Load) -> KeyMap:
        new = balanced(old, load)
        self.tell(f"from {old}, the plan is {new}")
        KeyMap.check_stored(new.stored())
        self.require_equal(new.workers, old.workers, "number of workers in a plan")
        is_no_worse = _gain(old, new, load) >= -_SLACK_FOR_MERGING
        self.require(is_no_worse, "worse", "A plan adds to the busiest worker's load.")
        return new


class RebalanceDrill(Drill):
    """Its times are multiples of 1/8 s, so that they add up exactly."""

    judges = CONFORMANCE
    operations: ClassVar = {"checkpoint": 8, "shift": 1}
    length = 48

    _window: Load
    _earlier: Load | None
    """The last window that ended."""
    _began: float
    _rests_until: float

    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self._key_map = KeyMap.even(program.workers + 1)
        self._shape = _hot_range(Random(0))
        self._now = 100.0
        self._rebalancer = Rebalancer(self._now)
        self._refusals = 0
        self._start_afresh(rest=0)

    def shift(self, random: Random) -> None:
        shape = random.choice(list(_SHAPES))
        self.tell(f"the load is now {shape}")
        self._shape = _SHAPES[shape](random)

    def checkpoint(self, random: Random) -> None:
        least = _WINDOW_RECORDS * self._key_map.workers
        records = random.choice([1, least // 2, least - 1, least, 4 * least])
        to_rest = max(0, self._rests_until - self._now)
        seconds = random.choice([0.125, 0.375, 0.5, 0.5, 2, to_rest, max(0, to_rest - 0.125)])
        self.tell(f"{records} records come in {seconds} s")
        generator = np.random.default_rng(random.randrange(1 << 32))
        load = generator.multinomial(records, self._shape / self._shape.sum())
        self._now, self._window = self._now + seconds, self._window + load
        self._rebalancer.hear(load)
        proposal = self._rebalancer.proposal(self._key_map, self._now)

        if self._now - self._began < _WINDOW_SECONDS or self._window.sum() < least:
            self.require(proposal is None, "hasty", "A move is proposed before a window has ended.")
            return
        self._judge(proposal)
        self._earlier, self._window, self._began = self._window, np.zeros(KEY_GROUPS), self._now
        if proposal:
            self._answer(proposal, random)

    def _judge(self, proposal: KeyMap | None) -> None:
        old, earlier = self._key_map, self._earlier
        if earlier is None or self._now < self._rests_until:
            self.require(proposal is None, "restless", "A move is proposed too soon after another.")
            return
        plan = balanced(old, earlier)
        # Rounding decides a gain of exactly the threshold.
        before, after = (round(_gain(old, plan, each), 9) for each in (earlier, self._window))
        self.tell(f"the last window's plan gained {before:.1%} then, and gains {after:.1%} now")
        if proposal is None:
            self.require(min(before, after) <= _GAIN, "idle", "A move that pays is not proposed.")
            return
        self.require_equal(proposal, plan, "proposal")
        was_skewed = earlier.sum() / old.workers < (1 - _GAIN / 2) * max(_shares(old, earlier))
        self.require(was_skewed and after >= _GAIN, "idle move", "A move gains too little.")

    def _answer(self, proposal: KeyMap, random: Random) -> None:
        pause = random.choice([0.125, 0.25, 1])
        self._now += pause
        if random.random() < 0.5:
            self.tell(f"the keys move, with a pause of {pause} s")
            self._rebalancer.note_move(self._now, pause)
            self._key_map, self._refusals = proposal, 0
            self._shape = _hot_range(random)
            self._start_afresh(_REST_PER_PAUSE * pause)
        else:
            self.tell(f"the move is refused, with a pause of {pause} s")
            self._rebalancer.note_refusal(self._now, pause)
            first_rest = max(_REST_AFTER_REFUSAL, _REST_PER_PAUSE * pause)
            self._start_afresh(first_rest * 2**self._refusals)
            self._refusals += 1

    def _start_afresh(self, rest: float) -> None:
        self._earlier, self._window = None, np.zeros(KEY_GROUPS)
        self._began, self._rests_until = self._now, self._now + rest
