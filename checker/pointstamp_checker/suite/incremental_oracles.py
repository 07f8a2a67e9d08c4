"""What the incremental examples must publish, worked out afresh for each epoch."""

from collections import Counter

import networkx

from pointstamp_checker.scenario import Inputs, Outputs


def changing_components(inputs: Inputs) -> Outputs:
    copies: Counter[tuple[int, int]] = Counter()
    before: set[tuple[int, int]] = set()
    changes = {}
    for epoch, edges in enumerate(inputs["edges"]):
        for src, dst, diff in edges:
            copies[src, dst] += diff
        parts = networkx.connected_components(networkx.Graph(list(+copies)))
        labels = {(node, least) for part in parts for least in [min(part)] for node in part}
        gone = [(*label, -1) for label in sorted(before - labels)]
        changes[epoch] = gone + [(*label, 1) for label in sorted(labels - before)]
        before = labels
    return {"labels": changes}


def top_hashtags(inputs: Inputs) -> Outputs:
    """For tweets whose words are set apart by spaces."""
    return {
        f"{kind}-answers": {
            epoch: _answers([t for some in inputs["tweets"][: epoch + 1] for t in some], queries)
            for epoch, queries in enumerate(inputs[kind])
        }
        for kind in ("fresh", "stale")
    }


def _answers(
    tweets: list[tuple[str, str]], queries: list[tuple[str]]
) -> list[tuple[str, str | None]]:
    words = [(user, word) for user, text in tweets for word in text.split()]
    graph = networkx.Graph([(user, word[1:]) for user, word in words if word[0] == "@"])
    graph.add_nodes_from(user for user, _ in tweets)
    answers = []
    for (asked,) in queries:
        if asked in graph:
            circle = networkx.node_connected_component(graph, asked)
            uses = Counter(word[1:] for user, word in words if user in circle and word[0] == "#")
            ranking = sorted((-count, tag) for tag, count in uses.items())
            answers.append((asked, ranking[0][1] if ranking else None))
    return answers
