from random import Random

import pytest

import pointstamp as ps
from tests.graph.migrating import Cluster
from tests.simulation import simulate

ROUNDS = 6


def scattering(rows, note=lambda batch: batch):
    """In each round, about half the numbers change workers."""
    n, turns = ps.column("n"), ps.column("turns")

    def body(numbers):
        joined = numbers.exchange("n", "turns").rebatch(rows).map_batches(note)
        stepped = joined.derive(n=n + 1, turns=turns + 1)
        return stepped.filter(turns < ROUNDS), stepped.filter(turns == ROUNDS).select("n")

    flow = ps.Dataflow()
    flow.input("in", {"n": int, "turns": int}).to_columns().iterate(body).output("out")
    return flow


def test_batches_stay_large_however_often_they_are_exchanged():
    sizes = []

    def note(batch):
        sizes.append(len(batch))
        return batch

    epochs = [[(n, 0) for n in range(1000)], [(7, 0)]]
    found = simulate(scattering(100, note), {"in": epochs}, batch_size=10)["out"]
    assert sorted(found[0]) == [(n + ROUNDS,) for n in range(1000)]
    assert found[1] == [(7 + ROUNDS,)]
    # Only the last of each time on each worker may be short.
    assert sum(size < 100 for size in sizes) <= 3 * ROUNDS
    assert max(sizes) < 400


def test_held_rows_survive_moves_once():
    chance = Random(0)
    cluster = Cluster(scattering(8), {"in": [[(n, 0) for n in range(60)]]}, chance, batch_size=5)
    while cluster.run(chance.randint(5, 25)):
        cluster.migrate()
    assert cluster.runs >= 5
    assert sorted(cluster.outputs["out"][0]) == [(n + ROUNDS,) for n in range(60)]


def test_batches_of_other_types_are_kept_apart():
    flow = ps.Dataflow()
    numbers = flow.input("in", {"n": int}).to_columns()
    numbers.concat(numbers.derive(n=ps.column("n") / 2.0)).rebatch().output("out")
    assert simulate(flow, {"in": [[1]]}, 1)["out"] == {0: [(0.5,), (1,)]}


@pytest.mark.parametrize("rows", [0, 1.5])
def test_rows_must_be_a_positive_whole_number(rows):
    with pytest.raises(ps.FlowError, match="rows must be"):
        scattering(rows)
