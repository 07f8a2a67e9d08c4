from collections import Counter
from random import Random

from pointstamp_checker.choosers import UNFAIR_STEPS, Following
from pointstamp_checker.strategies.priorities import Prioritised, Starving
from pointstamp_spec.actions import Flush, Learn

LENGTH = 40
RUNS = 2_000


def order_of_two_strands(choose):
    left, order = Counter({Flush(0): LENGTH // 2, Learn(1, 0): LENGTH // 2}), ""
    while left := +left:
        move = choose(list(left))
        left[move] -= 1
        order += "f" if isinstance(move, Flush) else "l"
    return order


def test_priorities_find_a_deep_order_that_a_uniform_choice_never_does():
    deep = "f" * 19 + "l" * 20 + "f"
    random = Random(0)
    found = sum(order_of_two_strands(Prioritised(random, LENGTH)) == deep for _ in range(RUNS))
    # Its depth is 2, which a quarter of the runs have. PCT promises one in 2 * 41 of those.
    assert found >= RUNS / 4 / 82 / 2
    assert all(order_of_two_strands(random.choice) != deep for _ in range(RUNS))


def test_a_starved_channel_waits_until_nothing_else_can_move():
    for seed in range(20):
        order = order_of_two_strands(Starving(Random(seed), LENGTH))
        assert "lf" not in order[LENGTH // 2 :]


def test_neither_is_unfair_for_ever():
    for choose in (Prioritised(Random(0), LENGTH), Starving(Random(0), LENGTH)):
        moves = [choose([Flush(0), Learn(1, 0)]) for _ in range(UNFAIR_STEPS + 1)]
        assert moves.index(None) == UNFAIR_STEPS


def test_a_cycle_is_followed_only_while_that_is_fair():
    fair, unfair = Following([Flush(0)], cycle=1), Following([Flush(0)], cycle=1)
    assert [fair([Flush(0)]) for _ in range(9)] == [Flush(0)] * 9
    assert [unfair([Flush(0), Flush(1)]) for _ in range(3)] == [Flush(0), Flush(0), None]
