"""What a new user is told, who has guessed wrong."""

import sys

import pyarrow as pa
import pytest

from pointstamp import InputError
from pointstamp.warp.fdb.writing import write
from tests.warp.wfl.hosting import Wfl


@pytest.mark.parametrize(
    ("query", "advice"),
    [
        ("points.count()", r"write aggregate\(\{n: count\(\)\}\)"),
        ("points.group_by(trip)", "write aggregate"),
        ("points.where(speed > 5)", "write find"),
        ("points.sort(speed)", "write sort_asc"),
    ],
)
def test_an_operator_of_another_language_gets_directions(wfl, query, advice):
    with pytest.raises(InputError, match=advice):
        wfl.evaluate(query)


def test_a_users_own_function_may_have_such_a_name(wfl):
    assert (
        wfl.rows("def head(flow) = flow.limit(2); points.head().map({one: 1})") == [{"one": 1}] * 2
    )


def test_a_data_set_is_no_variable(databases):
    with pytest.raises(InputError, match=r'written fdb\("points"\)'):
        Wfl(**databases).evaluate("points.limit(1)")


@pytest.mark.parametrize("index", ["loc=location:Lng,Lat", "near=area:Lng,Lat,radius=5"])
def test_an_index_with_the_longitude_first_is_refused(tmp_path, index):
    with pytest.raises(InputError, match="latitude comes first"):
        write(tmp_path / "db", pa.table({"Lat": [41.9], "Lng": [-87.6]}), [index])


def test_a_sketch_says_which_library_it_lacks(wfl, monkeypatch):
    monkeypatch.setitem(sys.modules, "datasketches", None)
    with pytest.raises(InputError, match="pip install datasketches"):
        wfl.rows("hll_count(hll([1, 2]))")
