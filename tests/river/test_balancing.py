"""Placement by costs, against trying every division."""

from itertools import combinations, product
from random import Random

import pytest

from pointstamp.river.optimiser.balancing import Workload, balance


def generated(seed, tasks=8):
    chance = Random(seed)
    work = {task: chance.randint(1, 20) for task in range(tasks)}
    pairs = chance.sample(list(combinations(work, 2)), tasks + 1)
    return Workload(work, [(*pair, chance.randint(1, 15)) for pair in pairs], {0: 960})


def time_on_two_workers(workload, is_above):
    cut = sum(cost for one, other, cost in workload.queues if is_above[one] != is_above[other])
    above = sum(work for task, work in workload.work.items() if is_above[task])
    return cut + max(above, sum(workload.work.values()) - above)


@pytest.mark.parametrize("seed", range(20))
def test_a_division_is_near_the_best_and_never_slower_than_none(seed):
    workload = generated(seed)
    homes = balance(workload)
    assert homes[0] == 960
    found = time_on_two_workers(workload, {task: home >= 512 for task, home in homes.items()})
    every = product([True], *[(False, True)] * 7)
    assert found <= 1.15 * min(time_on_two_workers(workload, sides) for sides in every)
    assert found <= sum(workload.work.values())


@pytest.mark.parametrize("workers", [2, 4, 8])
def test_equal_tasks_without_queues_are_spread_evenly(workers):
    homes = balance(Workload(dict.fromkeys(range(8), 1), [], {}))
    owners = sorted(home * workers // 1024 for home in homes.values())
    assert owners == sorted(list(range(workers)) * (8 // workers))


def test_tasks_stay_together_if_their_queue_costs_what_dividing_would_save():
    assert balance(Workload({"a": 5, "b": 5}, [("a", "b", 5)], {"a": 960})) == {"a": 960, "b": 960}
