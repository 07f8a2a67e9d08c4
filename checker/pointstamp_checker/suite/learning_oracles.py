"""What `logistic-regression` and `k-exposure` must publish, with their default parameters."""

import math
from collections import Counter
from itertools import zip_longest
from typing import Any

import networkx

from pointstamp_checker.scenario import Inputs, Outputs


def fitted_weights(inputs: Inputs) -> Outputs:
    return {"weights": {epoch: _descend(rows) for epoch, rows in enumerate(inputs["rows"]) if rows}}


def _descend(rows: list[dict[str, Any]]) -> list[tuple[str, float]]:
    """Gradient descent, with steps too short to overshoot. It is exact enough for small samples."""
    points = [
        {"(intercept)": 1.0} | {name: float(row[name]) for name in row if name != "label"}
        for row in rows
    ]
    rate = 1 / (1 + sum(x * x for point in points for x in point.values()) / 4)
    weights = dict.fromkeys(points[0], 0.0)
    for _ in range(1000):
        gradient = weights | {"(intercept)": 0.0}
        for row, point in zip(rows, points, strict=True):
            chance = 1 / (1 + math.exp(-sum(weights[name] * x for name, x in point.items())))
            for name, x in point.items():
                gradient[name] += (chance - float(row["label"])) * x
        weights = {name: weight - rate * gradient[name] for name, weight in weights.items()}
    return list(weights.items())


def exposures(inputs: Inputs, directed: bool = False) -> Outputs:
    graph: networkx.Graph[str] = networkx.DiGraph() if directed else networkx.Graph()
    history: list[tuple[str, str, tuple[int, int]]] = []
    found: dict[int, list[Any]] = {}
    epochs = zip_longest(inputs["edges"], inputs["uses"], fillvalue=list[Any]())
    for epoch, (edges, uses) in enumerate(epochs):
        graph.add_edges_from(edges)
        graph.add_nodes_from(user for user, _, _ in uses)
        latest = {(user, tag.lstrip("#").lower(), (epoch, at)) for user, tag, at in uses}
        history += latest
        for user, tag, when in latest:
            earlier = {other for other, used, then in history if used == tag and then < when}
            if user not in earlier:
                found.setdefault(epoch, []).append((tag, user, len(earlier & set(graph[user]))))
    counts = {epoch: Counter((tag, k) for tag, _, k in rows) for epoch, rows in found.items()}
    histogram = {epoch: [(*key, n) for key, n in each.items()] for epoch, each in counts.items()}
    return {"exposures": found, "histogram": histogram}
