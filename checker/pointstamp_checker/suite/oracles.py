"""What each bundled flow must publish, worked out without a dataflow."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from itertools import accumulate, zip_longest
from typing import Any

from pointstamp_checker.scenario import Inputs, Outputs
from pointstamp_checker.suite import graph_oracles
from pointstamp_checker.suite.incremental_oracles import changing_components, top_hashtags
from pointstamp_checker.suite.learning_oracles import exposures, fitted_weights

Epoch = list[Any]
EpochOutputs = dict[str, list[Any]]


def _by_epoch(outputs_of: Callable[[Epoch], EpochOutputs], inputs: Inputs) -> Outputs:
    """For a flow with one input, whose epochs have nothing to do with each other."""
    (epochs,) = inputs.values()
    results = [outputs_of(records) for records in epochs]
    return {name: {e: result[name] for e, result in enumerate(results)} for name in results[0]}


def _word_counts(lines: Epoch) -> EpochOutputs:
    return {"counts": list(Counter(" ".join(lines).split()).items())}


def _distinct_counts(words: Epoch) -> EpochOutputs:
    return {"distinct": sorted(set(words)), "counts": list(Counter(words).items())}


def _even_min(rows: Epoch) -> EpochOutputs:
    evens = [number for (number,) in rows if number % 2 == 0]
    return {"realtime": evens, "batched": sorted(evens)[:1]}


def _happy_numbers(rows: Epoch) -> EpochOutputs:
    return {"verdicts": [(number, _is_happy(abs(number))) for (number,) in sorted(set(rows))]}


def _is_happy(number: int) -> bool:
    seen = set()
    while number not in seen:
        seen.add(number)
        number = sum(int(digit) ** 2 for digit in str(number))
    return number == 1


def _sum(numbers: Epoch) -> Epoch:
    return [sum(numbers)] if numbers else []


def _long_epoch(numbers: Epoch) -> EpochOutputs:
    return {"outside": _sum(numbers), "inside": _sum(numbers)}


def _cancelling_changes(keys: Epoch) -> EpochOutputs:
    return {"net": [(lower, n) for key, n in Counter(keys).items() for lower in range(key + 1)]}


def _drained_loop(numbers: Epoch) -> EpochOutputs:
    return {"sums": _sum([number * (number + 1) // 2 for number in numbers])}


def _held_back(numbers: Epoch) -> EpochOutputs:
    return {"counts": list(Counter(numbers * 2).items())}


def _shared_record(numbers: Epoch) -> EpochOutputs:
    return {"taken": numbers, "sizes": [1] * len(numbers)}


def _early_request(inputs: Inputs) -> Outputs:
    first, *later = inputs["numbers"]
    return {"sums": dict(enumerate([[sum(first)], *map(_sum, later)]))}


def _running_sum(inputs: Inputs) -> Outputs:
    epochs = inputs["numbers"]
    totals = accumulate(map(sum, epochs))
    return {"totals": {epoch: [total] for epoch, total in enumerate(totals) if epochs[epoch]}}


def _two_ports(inputs: Inputs) -> Outputs:
    epochs = zip_longest(inputs["prompt"], [[], *inputs["late"]], fillvalue=list[int]())
    return {"sums": {epoch: _sum(prompt + late) for epoch, (prompt, late) in enumerate(epochs)}}


def _tens(inputs: Inputs) -> Outputs:
    """The `window` example, with its defaults: tumbling windows of 10, and no delay."""
    epochs = inputs["events"]
    outputs: dict[str, dict[int, list[Any]]] = {"totals": {}, "late": {}}
    counted: list[Any] = []
    closed: set[tuple[Any, int]] = set()
    for epoch, rows in enumerate(epochs):
        for row in rows:
            if any(row["time"] < earlier["time"] for earlier in counted):
                outputs["late"].setdefault(epoch, []).append(row)
            else:
                counted.append(row)
        for key, start in {(row["key"], row["time"] // 10 * 10) for row in counted} - closed:
            if start + 10 <= counted[-1]["time"] or epoch == len(epochs) - 1:
                closed.add((key, start))
                own = [row for row in counted if row["key"] == key]
                values = [row["value"] for row in own if start <= row["time"] < start + 10]
                total = key, start, start + 10, len(values), sum(values)
                outputs["totals"].setdefault(epoch, []).append(total)
    return outputs


def _trends(inputs: Inputs) -> Outputs:
    """The `zeitgeist` example, with its defaults, on queries of which none is late."""
    epochs = [[(at.timestamp(), query) for at, query in rows] for rows in inputs["queries"]]
    counts = Counter((int(at), query) for rows in epochs for at, query in rows)
    latest = list(accumulate((max(rows, default=(0,))[0] for rows in epochs), max))
    trends: dict[int, list[Any]] = {}
    for query in {query for _, query in counts}:
        seen, quiet, mean = 0, 30, 0.0
        for second in range(min(counts)[0], int(latest[-1])):
            count = counts[second, query]
            if quiet >= 30:
                seen, mean = 0, 0.0
            quiet = 0 if count else quiet + 1
            if seen >= 5 and quiet < 30 and abs(count - mean) > 4 * max(mean, 1) ** 0.5:
                epoch = min(bisect_left(latest, second + 1 + 2), len(epochs) - 1)
                kind, at = "spike" if count > mean else "dip", datetime.fromtimestamp(second, UTC)
                trends.setdefault(epoch, []).append((at, query, kind, count, round(mean, 1)))
            seen += 1
            mean += (count - mean) / min(seen, 10)
    return {"trends": trends, "queries.late": {}}


ORACLES: dict[str, Callable[[Inputs], Outputs]] = {
    "wordcount": partial(_by_epoch, _word_counts),
    "wordcount-rows": partial(_by_epoch, _word_counts),
    "distinct-count": partial(_by_epoch, _distinct_counts),
    "even-min": partial(_by_epoch, _even_min),
    "components": partial(_by_epoch, graph_oracles.weak_components),
    "scc": partial(_by_epoch, graph_oracles.strong_components),
    "pagerank": partial(_by_epoch, graph_oracles.ranks),
    "bfs": partial(_by_epoch, graph_oracles.distances),
    "shortest-paths": partial(_by_epoch, graph_oracles.distances),
    "happy-numbers": partial(_by_epoch, _happy_numbers),
    "incremental-components": changing_components,
    "mentions": top_hashtags,
    "logistic-regression": fitted_weights,
    "k-exposure": exposures,
    "window": _tens,
    "zeitgeist": _trends,
    "last-word": partial(_by_epoch, lambda numbers: {"numbers": numbers}),
    "equal-keys": partial(_by_epoch, lambda keys: {"keys": list(set(keys))}),
    "long-epoch": partial(_by_epoch, _long_epoch),
    "cancelling-changes": partial(_by_epoch, _cancelling_changes),
    "drained-loop": partial(_by_epoch, _drained_loop),
    "shared-record": partial(_by_epoch, _shared_record),
    "held-back": partial(_by_epoch, _held_back),
    "early-request": _early_request,
    "running-sum": _running_sum,
    "two-ports": _two_ports,
}
