import pyarrow as pa
import pytest

import pointstamp as ps
from pointstamp.graph import Graph
from pointstamp.loading import load_flow
from tests.graph.oracles import by_node
from tests.simulation import simulate

HUGE = 2**64 + 1


@pytest.mark.parametrize("batch_size", [1, None])
@pytest.mark.parametrize(
    ("edges", "labels"),
    [
        (["10,9", "9,-3"], {10: -3, 9: -3, -3: -3}),
        ([" 10, 9 "], {10: 9, 9: 9}),
        ([f"{-(2**63)},{2**63 - 1}"], {-(2**63): -(2**63), 2**63 - 1: -(2**63)}),
        (["10,9", f"{HUGE},10"], {10: 9, 9: 9, HUGE: 9}),
        (["10,9", "a,b"], {"10": "10", "9": "10", "a": "a", "b": "a"}),
        (["007,8", "7,9"], {"007": "007", "8": "007", "7": "7", "9": "7"}),
        (["0x10,16", "-0,0"], {"0x10": "0x10", "16": "0x10", "-0": "-0", "0": "-0"}),
        (["+1,1", "1.0,2"], {"+1": "+1", "1": "+1", "1.0": "1.0", "2": "1.0"}),
        ([f"{HUGE},2", "x,x"], {str(HUGE): str(HUGE), "2": str(HUGE), "x": "x"}),
        ([f"{10**38},2"], {str(10**38): str(10**38), "2": str(10**38)}),
    ],
)
def test_ids_are_integers_if_all_of_an_epoch_are_wherever_batches_end(edges, labels, batch_size):
    epochs = [[tuple(edge.split(",")) for edge in edges], [("10", "9")]]
    result = simulate(load_flow("components"), {"edges": epochs}, batch_size=batch_size)["labels"]
    assert by_node(result[0]) == labels
    assert by_node(result[1]) == {10: 9, 9: 9}


def test_an_isolated_vertex_counts_among_the_ids():
    flow = load_flow("components", {"vertices": True})
    result = simulate(flow, {"edges": [[(10, 9)]], "vertices": [["z", "9", "z"]]})
    assert by_node(result["labels"][0]) == {"10": "10", "9": "10", "z": "z"}


@pytest.mark.parametrize(
    ("ids", "missing"), [("auto", None), ("auto", ""), ("auto", " "), ("text", ""), ("int", None)]
)
def test_an_edge_needs_both_ends(ids, missing):
    with pytest.raises(ps.InputError, match="an edge lacks its dst"):
        simulate(load_flow("components", {"ids": ids}), {"edges": [[("1", "2"), ("3", missing)]]})


def test_a_header_among_the_edges_is_refused():
    with pytest.raises(ps.InputError, match="is a header"):
        simulate(load_flow("components"), {"edges": [[("Src", "Dst"), ("a", "b")]]})


@pytest.mark.parametrize("batch_size", [1, None])
@pytest.mark.parametrize(
    "odd",
    [
        *((each, "9") for each in ["10.0", "1,234", "1.234", "1\xa0234", "1.0E+01"]),
        *(("9", each) for each in ["NaN", "n/a", "NULL", "#DIV/0!", "-"]),
        *[("source", "target"), ("FromNodeId", "ToNodeId"), ("%", "sym")],
    ],
)
def test_what_may_be_a_spoilt_row_of_integers_is_refused_unless_ids_are_text(odd, batch_size):
    def labels(edges, **params):
        flow = load_flow("components", params)
        return by_node(simulate(flow, {"edges": [edges]}, batch_size=batch_size)["labels"][0])

    with pytest.raises(ps.InputError, match=r"the row .* ids=int or ids=text") as caught:
        labels([("1", "2"), odd])
    assert repr(" ".join(odd)) in str(caught.value)
    assert labels([("1", "2"), odd], ids="text").keys() == {"1", "2", *odd}
    assert labels([("1", "ann"), odd]).keys() == {"1", "ann", *odd}


def test_a_header_among_the_vertices_is_refused():
    inputs = {"edges": [[(1, 2)]], "vertices": [["node", "3"]]}
    with pytest.raises(ps.InputError, match="the row 'node' looks like a header"):
        simulate(load_flow("components", {"vertices": True}), inputs)


def test_ids_that_are_said_to_be_integers_may_be_spelt_like_any(tmp_path):
    (tmp_path / "edges.csv").write_text('src,dst\n10.0,009\n9,"1,234,567"\n')
    flow = load_flow("bfs", {"ids": "int", "source": "10"})
    result = ps.run(flow, {"edges": tmp_path / "edges.csv"})
    assert by_node(result["distances"][0]) == {10: 0, 9: 1, 1234567: 2}


def labels_of(columns, edges):
    flow = ps.Dataflow()
    Graph(flow.input("edges", columns).to_columns()).weak_components().output("labels")
    return by_node(simulate(flow, {"edges": [edges]}, batch_size=1)["labels"][0])


def test_typed_columns_keep_their_meaning():
    assert labels_of({"src": str, "dst": str}, [("10", "9")]) == {"10": "10", "9": "10"}
    unsigned = {"src": pa.uint64(), "dst": pa.int8()}
    assert labels_of(unsigned, [(2**63, 3), (4, 3)]) == {2**63: 3, 3: 3, 4: 3}


def test_columns_that_are_no_edges_are_refused():
    with pytest.raises(ps.InputError, match="'src' holds double"):
        labels_of({"src": float, "dst": int}, [(1.5, 2)])
    with pytest.raises(ps.InputError, match="an edge needs the column 'dst'"):
        labels_of({"src": int, "to": int}, [(1, 2)])
