"""Key maps and the rebalancer, without processes."""

import random

import numpy as np
import pyarrow as pa
import pytest

import pointstamp as ps
from pointstamp.dataflow.pacts import ColumnExchange, Exchange, Steering
from pointstamp.key_map import KeyMap
from pointstamp.recovery.balancing import Rebalancer, balanced
from pointstamp.recovery.rescaling import successors


def random_map(chance, workers):
    """With the worker of each group, kept apart from the map."""
    key_map, owners = KeyMap.even(workers), [group * workers // 1024 for group in range(1024)]
    for _ in range(chance.randrange(6)):
        first, last = sorted(chance.choices([0, 1023, *chance.sample(range(1024), 3)], k=2))
        to = chance.randrange(workers)
        key_map = key_map.move(first, last, to)
        owners[first : last + 1] = [to] * (last - first + 1)
    return key_map, owners


def loads_of(key_map, load):
    return [sum(load[key_map.owners == worker]) for worker in range(key_map.workers)]


@pytest.mark.parametrize("size", [5, 300])
def test_exchanges_follow_the_map_and_count_the_load(size):
    chance = random.Random(size)
    for workers in 2, 3, 6:
        key_map, owners = random_map(chance, workers)
        assert KeyMap.load(key_map.stored(), workers) == key_map
        keys, steering = [chance.randrange(99) for _ in range(size)], Steering(key_map)
        rows = Exchange("rows", int, steering=steering).route(keys, 0, workers)
        columns = ColumnExchange("columns", ("key",), steering)
        batches = columns.route(pa.record_batch({"key": keys}), 0, workers)
        expected = sorted((owners[ps.key_group(key)], key) for key in keys)
        assert sorted((to, key) for to, part in rows for key in part) == expected
        assert sorted((to, k) for to, part in batches for k in part["key"].to_pylist()) == expected
        groups = list(map(ps.key_group, keys))
        assert steering.take_load().tolist() == [2 * groups.count(each) for each in range(1024)]
        assert not steering.take_load().any()


def test_every_worker_has_a_donor_and_every_group_is_handed_over():
    chance = random.Random(0)
    for _ in range(200):
        workers = chance.randint(1, 5)
        old, before = random_map(chance, workers)
        new = chance.choice([random_map(chance, workers)[0], KeyMap.even(chance.randint(1, 5))])
        takers = [successors(worker, old, new) for worker in range(workers)]
        assert all(takers)
        assert {worker for each in takers for worker in each} == set(range(new.workers))
        assert all(now in takers[was] for was, now in zip(before, new.owners, strict=True))


def test_merging_keeps_the_most_in_place():
    assert str(KeyMap.even(2).split(500).merge(505, 600)) == "0-499 on 0, 500-1023 on 1"


@pytest.mark.parametrize(
    ("command", "arguments", "cause"),
    [
        ("move", (0, 1024, 0), "a key group must be a whole number from 0 to 1023, not 1024"),
        ("move", (9, 8, 0), "cannot begin at key group 9 and end at 8"),
        ("move", (0, 1, 2), "a worker must be a whole number from 0 to 1, not 2"),
        ("move", ("a", 1, 0), "not 'a'"),
        ("split", (512,), "the range 512-1023 already begins at key group 512"),
        ("merge", (1, 2), "already in one range, 0-511"),
    ],
)
def test_a_bad_command_names_its_fault(command, arguments, cause):
    with pytest.raises(ps.InputError, match=cause):
        getattr(KeyMap.even(2), command)(*arguments)


def test_balancing_comes_near_the_best_possible_and_keeps_ranges_few():
    chance = np.random.default_rng(0)
    for workers in 2, 3, 8:
        key_map = KeyMap.even(workers)
        for _ in range(25):
            load = chance.permutation(1 / np.arange(1, 1025) ** chance.uniform(0.3, 1.5))
            load[: chance.integers(1024)] *= 4
            before, key_map = max(loads_of(key_map, load)), balanced(key_map, load)
            fair, peak = load.sum() / workers, max(loads_of(key_map, load))
            assert peak <= before + 0.02 * fair
            assert peak <= fair + load.max() + 0.05 * fair
            assert len(key_map.spans) <= 8 * workers


def moves_under(load_at, workers=2):
    """A job of 100 seconds, with a checkpoint in each. Returns its maps."""
    maps, rebalancer = [KeyMap.even(workers)], Rebalancer(0)
    for second in range(1, 100):
        rebalancer.hear(load_at(second))
        if proposed := rebalancer.proposal(maps[-1], second):
            maps.append(proposed)
            rebalancer.note_move(second, 0.05)
    return maps


def noisy(hot=0, share=0.0, records=5_000, chance=np.random.default_rng(1)):  # noqa: B008
    weights = np.full(1024, (1 - share) / 1024)
    weights[hot] += share
    return chance.multinomial(records, weights)


@pytest.mark.parametrize("workers", [2, 4])
def test_one_hot_key_gets_a_worker_to_itself_and_then_nothing_moves(workers):
    _, after = moves_under(lambda second: noisy(200, 0.55), workers)
    assert (after.owners == after.owners[200]).sum() < 30


@pytest.mark.parametrize(
    "load_at",
    [
        lambda second: noisy(),
        lambda second: noisy(records=3),
        lambda second: noisy(200, 1.0),
        lambda second: noisy(200 if second % 2 else 800, 0.55),
    ],
    ids=["even", "a trickle", "only one key", "a hot key that hops"],
)
def test_load_that_no_move_would_help_causes_none(load_at):
    assert len(moves_under(load_at)) == 1


def test_refusals_are_tried_again_ever_more_rarely():
    rebalancer, tries = Rebalancer(0), []
    for second in range(1, 200):
        rebalancer.hear(noisy(200, 0.55))
        if rebalancer.proposal(KeyMap.even(2), second):
            tries.append(second)
            rebalancer.note_refusal(second, 0.05)
    assert np.diff(tries).tolist() == [10, 20, 40, 80]
