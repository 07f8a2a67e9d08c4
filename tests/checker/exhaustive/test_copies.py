import copy
from collections import OrderedDict, deque
from itertools import combinations
from random import Random

from pointstamp_checker.exhaustive.copies import fork
from pointstamp_checker.exhaustive.digests import digest
from pointstamp_checker.exhaustive.helpers import SharedKeys
from pointstamp_checker.schedule import Setting
from pointstamp_checker.systems.observed import new_cores
from tests.checker.exhaustive.searching import relay
from tests.model.test_fingerprint import Plain, assorted


def examples(n):
    return [*assorted(n), [n], (n,), str(n), bytes([n]), float(n), Random(n), OrderedDict({n: []})]


def test_values_have_one_digest_exactly_when_they_are_made_alike():
    digests = [digest(value) for value in examples(1) + examples(2)]
    assert len(set(digests)) == len(digests)
    assert digests == [digest(fork(value)) for value in examples(1) + examples(2)]


def test_order_sharing_and_nesting_count():
    shared = [1]
    lookalikes = [[shared, shared], [[1], [1]], [[1, 1]], ["1,1"], [1, 1], [1, True], {1: 2, 3: 4}]
    lookalikes += [{3: 4, 1: 2}, deque([1, 1]), deque([1, 1], maxlen=2)]
    assert all(digest(one) != digest(other) for one, other in combinations(lookalikes, 2))


def test_a_fork_is_as_deep_as_a_deep_copy():
    ring = Plain({Plain: deque([(1, [2])])})
    ring.field["self"] = ring
    forked, before = fork(ring), digest(copy.deepcopy(ring))
    assert forked.field["self"] is forked
    forked.field[Plain][0][1].append(3)
    assert digest(ring) == before != digest(forked)


def test_a_forked_worker_does_what_the_original_would_and_leaves_it_alone():
    program = relay(2, 2, workers=1).program(Setting())
    (core,) = new_cores(program)
    core.offer_scripts(program)
    for start in core.starts():
        core.take(start)
    while core.enabled():
        before, forked, action = digest(core), fork(core), core.enabled()[0]
        effects = forked.take(action)
        assert digest(core) == before != digest(forked)
        assert core.take(action) == effects
        assert digest(core) == digest(forked)
    assert core.is_done


def test_shared_keys_are_a_set():
    keys = [Random(n).getrandbits(64) - (1 << 63) for n in range(96)]
    table = SharedKeys(1024, keys[:90])
    assert [key in table for key in keys] == [True] * 90 + [False] * 6
