import math

import numpy as np
import pytest

import pointstamp as ps
import pointstamp_checker
from pointstamp.learning import Gather, all_reduce, reducing
from tests.simulation import simulate


def flow_of(**options):
    flow = ps.Dataflow()
    totals = all_reduce(flow.input("in"), **options).apply(Gather)
    totals.map(lambda vector: tuple(vector.tolist())).output("out")
    return flow


def test_every_worker_gets_the_same_bits_whatever_the_order_schedule_and_workers():
    chance = np.random.default_rng(0)
    vectors = chance.normal(size=(9, 23)) * 10.0 ** chance.integers(-8, 8, (9, 23))
    assert (sum(vectors) != sum(vectors[::-1])).any()
    found = set()
    for seed, workers in enumerate([1, 2, 2, 3, 5]):
        shuffled = list(chance.permutation(vectors))
        copies = simulate(flow_of(slice_length=4), {"in": [shuffled]}, workers, seed=seed)["out"][0]
        assert len(copies) == workers
        found.update(copies)
    (total,) = found
    assert total == pytest.approx([math.fsum(column) for column in vectors.T], rel=1e-12)


def test_each_time_has_its_own_result_and_any_function_combines(run):
    epochs = [[[1, 9, 2], [5, 0, 2]], [], [[7]], [[], []]]
    found = run(flow_of(combine=np.maximum, slice_length=2), {"in": epochs})["out"]
    assert {e: set(copies) for e, copies in found.items()} == {0: {(5, 9, 2)}, 2: {(7,)}, 3: {()}}


def test_the_workers_reduce_equal_shares(monkeypatch):
    shares, original = [0] * 3, reducing.ReduceSlices.on_batch

    def counted(vertex, port, batch, time):
        shares[vertex.context.worker] += sum(len(each.values) for each in batch)
        original(vertex, port, batch, time)

    monkeypatch.setattr(reducing.ReduceSlices, "on_batch", counted)
    simulate(flow_of(), {"in": [[np.ones(30 * 1024)]]}, workers=3)
    assert shares == pytest.approx([10 * 1024] * 3, rel=0.11)


@pytest.mark.parametrize(
    ("vectors", "message"),
    [
        ([[1, 2], [1, 2, 3]], "differ: 2 of int64 and 3 of int64"),
        ([[1], [1.0]], "differ: 1 of float64 and 1 of int64"),
        ([[[1, 2]]], r"vectors of numbers, not int64 of shape \(1, 2\)"),
        ([["a"]], "vectors of numbers"),
    ],
)
def test_vectors_that_cannot_be_combined_are_refused(vectors, message):
    with pytest.raises(ps.JobError, match=message):
        simulate(flow_of(slice_length=2), {"in": [vectors]})


def test_the_checker_passes_it_with_a_crash(tmp_path):
    report = pointstamp_checker.check(
        flow_of(slice_length=1),
        inputs={"in": [[[1, 2], [10, 20]], [[3, 4]]]},
        expected={"out": {0: [(11, 22)] * 2, 1: [(3, 4)] * 2}},
        crashes=1,
        seed=0,
        schedules=10,
        strategy="random",
        folder=tmp_path,
    )
    assert report, report
