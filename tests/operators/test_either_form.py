"""Streams in which some batches are lists and others are Arrow."""

import pyarrow as pa
import pytest

import pointstamp as ps


def odd_ones_as_arrow(batch):
    return pa.record_batch({"n": batch}) if batch[0] % 2 else [(n,) for n in batch]


class Where(ps.Vertex):
    wants_arrow = None

    def on_batch(self, port, batch, time):
        is_list = isinstance(batch, list)
        for n in [n for (n,) in batch] if is_list else batch["n"].to_pylist():
            self.send_by(0, (n, self.context.worker, is_list), time)


def test_an_exchange_keeps_each_form_and_brings_their_equal_keys_together(run):
    flow = ps.Dataflow()
    mixed = flow.input("numbers").map_batches(odd_ones_as_arrow)
    mixed.exchange(lambda row: row[0], columns=["n"]).apply(Where).output("places")
    numbers = [*range(30), *range(1, 31), *range(30, -1, -1)]
    places = run(flow, {"numbers": [numbers]}, batch_size=7)["places"][0]
    assert sorted(n for n, _, _ in places) == sorted(numbers)
    assert len({(n, worker) for n, worker, _ in places}) == 31
    assert {is_list for _, _, is_list in places} == {True, False}


def test_map_batches_refuses_what_is_no_batch(run):
    flow = ps.Dataflow()
    flow.input("numbers").map_batches(set).output("out")
    with pytest.raises(ps.JobError, match=r"map_batches\(set\).*returned a set"):
        run(flow, {"numbers": [[1]]})


@pytest.mark.parametrize("columns", [[], ["text"], ["n", "text"]])
def test_a_row_hashes_as_its_key_does(columns):
    batch = pa.record_batch({"n": [-1, None], "text": ["é", ""]})
    keys = [tuple(row[name] for name in columns) for row in batch.to_pylist()]
    expected = [ps.key_hash(key[0] if len(key) == 1 else key) for key in keys]
    assert ps.row_hashes(batch, columns).tolist() == expected
