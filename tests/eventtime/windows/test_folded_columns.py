"""Folds of events in columns: large epochs in steps, and keys that a function gives."""

from dataclasses import dataclass
from random import Random

import pytest

import pointstamp as ps
from pointstamp.errors import JobError
from pointstamp.eventtime.windows.columns import folding
from tests.eventtime.windows import oracle
from tests.eventtime.windows.helpers import COLUMNS, flat, same
from tests.simulation import simulate


def collecting(key, kind, delay=0):
    flow = ps.Dataflow()
    windows = flow.events("in", COLUMNS, time="at", delay=delay).key_by(key).window(kind)
    windows.fold((), lambda values, row: (*values, row[2])).output("out")
    return flow


@pytest.mark.parametrize("kind", [ps.Tumbling(7), ps.Sliding(10, 3), ps.Sliding(2, 5)])
@pytest.mark.parametrize("seed", range(4))
def test_an_epoch_that_is_folded_in_steps_gives_the_same(monkeypatch, kind, seed):
    monkeypatch.setattr(folding, "ROWS_AT_ONCE", 1 + seed)
    random = Random(seed)
    rows = [(random.choice("abc"), n // 8 * 9 - random.randrange(12), n) for n in range(60)]
    flow = collecting("key" if seed % 2 else lambda row: row[0], kind, delay=8)
    result = simulate(flow, {"in": [rows[:25], rows[25:]]}, workers=1 + seed % 3, seed=seed)
    expected, _ = oracle.expected(kind, rows, delay=8, allowance=0)
    same(result["out"], [(*each[:3], tuple(each[3])) for each in expected])


def test_a_function_may_give_any_key():
    @dataclass(frozen=True)
    class Place:
        name: str

    keys = [-7, "a", 2**70, "\ud800", b"a", None, 0.5, ("a", 1), Place("a"), True]
    rows = [("", at, number) for at in (1, 2) for number in range(len(keys))]
    flow = collecting(lambda row: keys[row[2]], ps.Tumbling(10))
    # Alone in a batch a key may be an Arrow value, and among the others it is pickled.
    epochs = [*([row] for row in rows[: len(keys)]), rows[len(keys) :]]
    result = simulate(flow, {"in": epochs}, workers=2, seed=1)
    same(result["out"], [(key, 0, 10, (number, number)) for number, key in enumerate(keys)])


def test_it_is_asked_once_for_each_record():
    asked = []
    flow = collecting(lambda row: asked.append(row) or len(asked), ps.Sliding(2, 1))
    result = simulate(flow, {"in": [[("a", 1, 0), ("a", 1, 0)]]}, seed=1)
    assert [window[0] for window in flat(result["out"])] == [1, 1, 2, 2]


@pytest.mark.parametrize(("key", "cause"), [(float("nan"), "NaN cannot"), ([], "type list")])
def test_a_bad_key_is_refused(key, cause):
    with pytest.raises(JobError, match=cause):
        simulate(collecting(lambda row: key, ps.Tumbling(10)), {"in": [[("a", 1, 0)]]}, seed=1)
