import networkx as nx
import pytest

from pointstamp_checker.pictures.rails import Entry, bands_of


@pytest.mark.parametrize("seed", range(30))
def test_the_rails_show_just_what_rests_on_what(seed):
    graph = nx.relabel_nodes(nx.gnp_random_graph(14, 0.11, seed, directed=True), str)
    bands = bands_of({name: Entry(name, list(graph[name])) for name in graph})

    drawn = nx.DiGraph()
    for index, band in enumerate(bands):
        nx.add_cycle(drawn, band.names)
        for used in band.rests_on:
            assert used > index
            assert all(between.track != bands[used].track for between in bands[index + 1 : used])
            drawn.add_edge(band.names[0], bands[used].names[0])
    assert sorted(name for band in bands for name in band.names) == sorted(graph)
    assert all(nx.descendants(drawn, name) == nx.descendants(graph, name) for name in graph)


def test_an_arc_that_a_longer_way_implies_is_left_out():
    entries = {"a": Entry("a", ["b", "c"]), "b": Entry("b", ["c"]), "c": Entry("c")}
    assert [(band.track, band.rests_on) for band in bands_of(entries)] == [
        (0, [1]),
        (0, [2]),
        (0, []),
    ]
