"""Graphs, incremental collections and learning, in the middle of their loops."""

import os
import time
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path

import networkx as nx
import numpy as np
from scipy.optimize import minimize

import pointstamp as ps
from pointstamp.graph import Graph
from pointstamp.incremental import Collection
from pointstamp.learning import logistic_regression
from tests.stored.jobs.job import HOLD, Job, all_of, output_all

STOPPING_ROUND = 4


class Brake(ps.Vertex):
    """While the checkpoint is made, it keeps the other loops to its pace, and then holds them."""

    def on_recv(self, port, record, when):
        self.notify_at(when)

    def on_notify(self, when):
        if HOLD in os.environ and when.epoch == 1:
            time.sleep(0.1)
            if when.counters[0] == STOPPING_ROUND:
                Path(os.environ[HOLD]).touch()
                time.sleep(1)
        if when.counters[0] < STOPPING_ROUND:
            self.send_by(0, None, when)


def extend(paths, links):
    onward = links.select({"dst": "src", "next": "dst"})
    longer = paths.join(onward, on="dst").select("src", {"dst": "next"})
    return longer.concat(links.postpone("src", lambda src: src % 2)).distinct()


def collections(links):
    by_source, starts = links.group_by("src"), links.select("src")
    ends = links.select({"src": "dst"}).arrange("src")
    return {
        "paths": links.iterate(extend, links, name="paths"),
        "count": by_source.count(),
        "sum": links.map(lambda a, b: (a, b / 2), ["src", "x"]).group_by("src").sum("x"),
        "max": by_source.max("dst", buckets=2),
        "reduce": by_source.reduce(lambda key, rows: [(len(rows),)], ["n"]),
        "semijoin": starts.semijoin(ends, "src"),
        "antijoin": starts.antijoin(ends, "src"),
        "lookup": starts.lookup(links, "src"),
        "delay": links.delay(1),
    }


def build():
    flow = ps.Dataflow()
    edges = flow.input("edges", {"src": int, "dst": int, "weight": float})
    graph = Graph(edges.to_columns(), edge_values=["weight"])
    changes = flow.input("links", {"src": int, "dst": int, "diff": int})
    columns = {
        "weak": graph.weak_components(name="weak"),
        "strong": graph.strong_components(name="strong"),
        "pagerank": graph.pagerank(8, name="pagerank"),
        "breadth": graph.breadth_first(0, name="breadth"),
        "shortest": graph.shortest_paths(0, name="shortest"),
    }
    streams = {name: each.rows() for name, each in columns.items()}
    for name, each in collections(Collection.from_changes(changes, ["src", "dst"])).items():
        streams[name] = each.changes()
    weights = logistic_regression(flow.input("rows"), name="logistic")
    streams["logistic"] = weights.map(lambda pair: (pair[0], round(pair[1], 3)))
    streams["nothing"] = edges.broadcast().iterate(lambda ticks: ticks.apply(Brake, outputs=2))
    output_all(streams)
    return flow


def of_graph(edges):
    graph = nx.DiGraph()
    graph.add_weighted_edges_from(edges)
    ranks = dict.fromkeys(graph, 1 / len(graph))
    for _ in range(8):
        stranded = sum(ranks[node] for node in graph if not graph.out_degree(node))
        given = {n: sum(ranks[m] / graph.out_degree(m) for m in graph.pred[n]) for n in graph}
        ranks = {n: (0.15 + 0.85 * stranded) / len(graph) + 0.85 * given[n] for n in graph}
    hops = nx.single_source_shortest_path_length(graph, 0)
    distances = nx.single_source_dijkstra_path_length(graph, 0)
    return {
        "weak": [(n, min(part)) for part in nx.weakly_connected_components(graph) for n in part],
        "strong": [(n, min(p)) for p in nx.strongly_connected_components(graph) for n in p],
        "pagerank": ranks.items(),
        "breadth": [(n, hops.get(n)) for n in graph],
        "shortest": [(n, float(distances[n]) if n in distances else None) for n in graph],
    }


def of_links(links):
    graph, ends = nx.DiGraph(list(links)), {dst for _, dst in links}
    onward = {src: list(graph.succ[src]) for src, _ in links}
    return {
        "paths": nx.transitive_closure(graph).edges,
        "count": [(src, len(some)) for src, some in onward.items()],
        "sum": [(src, sum(some) / 2) for src, some in onward.items()],
        "max": [(src, max(some)) for src, some in onward.items()],
        "reduce": [(src, len(some)) for src, some in onward.items()],
        "semijoin": [(src,) for src, _ in links if src in ends],
        "antijoin": [(src,) for src, _ in links if src not in ends],
    }


def best_weights(rows):
    x, signs = np.array([[row["x"], 2 * row["label"] - 1] for row in rows]).T

    def loss(weights):
        return np.logaddexp(0, -signs * (weights[0] + weights[1] * x)).sum() + weights[1] ** 2 / 2

    best = minimize(loss, [0, 0]).x
    return [("(intercept)", round(float(best[0]), 3)), ("x", round(float(best[1]), 3))]


def expected(inputs):
    found, links, earlier = defaultdict(list), Counter(), defaultdict(Counter)
    for edges in inputs["edges"]:
        for name, records in of_graph(edges).items():
            found[name] += records
    for changes in inputs["links"]:
        found["delay"] += changes
        starts = Counter()
        for src, dst, diff in changes:
            links[src, dst] += diff
            starts[src] += diff
        found["lookup"] += [(src, dst, starts[src]) for src, dst in +links if starts[src]]
        for name, rows in of_links(+links).items():
            difference = Counter(list(rows))
            difference.subtract(earlier[name])
            found[name] += [(*row, diff) for row, diff in difference.items() if diff]
            earlier[name] = Counter(list(rows))
    for rows in inputs["rows"]:
        found["logistic"] += best_weights(rows)
    return all_of(found)


def path(*nodes):
    return [(src, dst, 1.5) for src, dst in pairwise(nodes)]


def rows(*pairs):
    return [{"x": x, "label": label} for x, label in pairs]


SNAPSHOT = Job(
    build,
    before={
        "edges": [path(0, 1, 0), path(0, 9, 3, 8, 2, 7, 1, 6, 4, 5, 3) + path(11, 10), path(0, 2)],
        "links": [
            [(0, 1, 1), (0, 2, 1), (2, 3, 1)],
            [(0, 2, -1), (1, 2, 1), (3, 4, 1), (4, 5, 1), (5, 6, 1), (6, 7, 1)],
            [(0, 5, 1)],
        ],
        "rows": [
            rows((1, 0), (3, 1)),
            rows((-9, 0), (-20, 0), (30, 1), (8, 1), (12, 1)),
            rows((1, 1)),
        ],
    },
    after={"edges": [path(2, 1)], "links": [[(3, 4, -1)]], "rows": [rows((4, 0), (-2, 1))]},
    expected=expected,
    says_when=True,
)
