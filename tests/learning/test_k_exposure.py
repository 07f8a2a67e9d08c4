import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pointstamp as ps
from pointstamp.examples.k_exposure import build
from pointstamp_checker.suite.learning_oracles import exposures
from tests.simulation import in_order, simulate

user = st.sampled_from(["7", "007", "ann", "é", str(2**70)])
use = st.tuples(user, st.sampled_from(["#tea", "Tea", "jam"]), st.integers(0, 3))


@settings(max_examples=12)
@given(
    edges=st.lists(st.lists(st.tuples(user, user), min_size=2, max_size=8), max_size=3),
    uses=st.lists(st.lists(use, min_size=3, max_size=8), max_size=3),
    directed=st.booleans(),
)
def test_it_equals_a_search_of_the_whole_history(run, edges, uses, directed):
    inputs = {"edges": edges, "uses": uses}
    expected = {name: in_order(each) for name, each in exposures(inputs, directed).items()}
    assert run(build(directed), inputs) == expected


def test_ties_self_loops_repeats_and_later_edges(run):
    edges = [[("a", "a"), ("a", "b"), ("b", "a"), ("a", "b"), ("b", "c")], [("d", "a"), ("c", "a")]]
    uses = [
        [("a", "x", 5), ("a", "x", 6), ("b", "x", 7), ("c", "x", 7)],
        [("d", "#X", 0), ("c", "x", 9)],
    ]
    assert run(build(), {"edges": edges, "uses": uses}) == {
        "exposures": {0: [("x", "a", 0), ("x", "b", 1), ("x", "c", 0)], 1: [("x", "d", 1)]},
        "histogram": {0: [("x", 0, 2), ("x", 1, 1)], 1: [("x", 1, 1)]},
    }


def test_spaces_and_the_encoding_of_accents_make_no_other_user():
    inputs = {"edges": [[("a", " zoe\u0308")]], "uses": [[("a", "x", 1), ("zo\xeb", "x", 2)]]}
    assert simulate(build(), inputs)["exposures"] == {0: [("x", "a", 0), ("x", "zo\xeb", 1)]}


def test_files_with_dates(tmp_path):
    (tmp_path / "edges.csv").write_text("src,dst\n007,7\n")
    uses = "user,hashtag,time\n007,a,2024-01-02T00:00:00Z\n7,a,2024-01-01T00:00:00Z\n"
    (tmp_path / "uses.csv").write_text(uses)
    found = ps.run(
        build(dates=True), {name: tmp_path / f"{name}.csv" for name in ("edges", "uses")}
    )
    assert sorted(found["exposures"][0]) == [("a", "007", 1), ("a", "7", 0)]


@pytest.mark.parametrize("row", [("a", "x", None), ("", "x", 1), ("a", None, 1), ("a", " #", 1)])
def test_a_missing_value_is_refused(row):
    with pytest.raises(ps.InputError, match="input 'uses': a value is missing"):
        simulate(build(), {"edges": [], "uses": [[row]]})
