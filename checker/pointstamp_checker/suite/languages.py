"""A small program in each of River's languages, and what each must publish."""

import math
from collections import Counter
from collections.abc import Callable
from itertools import pairwise
from typing import Any

from pointstamp import Dataflow, river
from pointstamp_checker.scenario import Inputs, Outputs

_LEAST_BID = 10
_RANGE = 2


def cql_window() -> Dataflow:
    text = f"""
        visits : {{page : string}} stream sample (1, 'a'), (2, 'b'), (2, 'a'), (6, 'a');
        recent = select dstream(page) from visits[range {_RANGE}];
    """
    return river.from_text(text, "cql")


def streamit_differences() -> Dataflow:
    text = """
        int->int filter Differences {
            work peek 2 pop 1 push 1 { push(peek(1) - peek(0)); pop(); }
        }
    """
    return river.from_text(text, "streamit")


def sawzall_words() -> Dataflow:
    text = """
        counts: table sum[word: string] of count: int;
        static sample_input := {{"a", "b", "a"}, {"b"}};
        word: string = input;
        emit counts[word] <- 1;
    """
    return river.from_text(text, "sawzall")


def _expiries(inputs: Inputs) -> Outputs:
    timely: list[Any] = []
    late = []
    for visit in (visit for epoch in inputs["visits"] for visit in epoch):
        if timely and visit[0] < timely[-1][0]:
            late.append(visit)
        else:
            timely.append(visit)
    leaving = Counter((time + _RANGE + 1, page) for time, page in timely) - Counter(timely)
    gone = [visit for visit in leaving.elements() if visit[0] <= timely[-1][0]]
    return {"recent": {None: gone}, "visits.late": {None: late}}


def _differences(inputs: Inputs) -> Outputs:
    timed = [(epoch, value) for epoch, rows in enumerate(inputs["input"]) for (value,) in rows]
    differences: dict[int, list[Any]] = {}
    for (_, earlier), (epoch, later) in pairwise(timed):
        differences.setdefault(epoch, []).append((later - earlier,))
    return {"output": differences}


def _word_counts(inputs: Inputs) -> Outputs:
    counts = {epoch: list(Counter(words).items()) for epoch, words in enumerate(inputs["input"])}
    return {"counts": counts, "undefined": {}}


def _volumes(inputs: Inputs) -> Outputs:
    asks, volumes = {}, {}
    for epoch, quotes in enumerate(inputs["quotes"]):
        sold: Counter[str] = Counter()
        for side, ticker, price, shares in quotes:
            if side == "ask":
                asks[ticker] = price
            elif shares >= _LEAST_BID and price >= asks.get(ticker, math.inf):
                sold[ticker] += shares
        volumes[epoch] = list(sold.items())
    return {"volumes": volumes}


PROGRAMS: dict[str, tuple[str, Callable[[Inputs], Outputs]]] = {
    "market-maker": ("market-maker", _volumes),
    "cql-window": (f"{__name__}:cql_window", _expiries),
    "streamit-differences": (f"{__name__}:streamit_differences", _differences),
    "sawzall-words": (f"{__name__}:sawzall_words", _word_counts),
}
"""By name, the FLOW argument and the oracle."""
