"""Spikes and dips in search traffic: MillWheel's Zeitgeist.

Queries are counted by the second, and each count is compared with a model of that query. A query
that stops has no counts at all, so only a timer can notice. The timer goes by the low watermark,
which tells traffic that has stopped from traffic that is only delayed.
"""

import math
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import pointstamp as ps

SECOND = timedelta(seconds=1)


@dataclass
class Model:
    """One query's expected count: an average that comes to favour the last ten seconds."""

    expected: float = 0.0
    seconds_seen: int = 0
    count: int = 0
    """In the second that is to be judged next."""

    def learn(self) -> None:
        self.seconds_seen += 1
        self.expected += (self.count - self.expected) / min(self.seconds_seen, 10)
        self.count = 0


class FindTrends(ps.Computation):
    expire_after = "30s"

    def __init__(self, sigmas: float, warm_up: int) -> None:
        self.sigmas = sigmas
        self.warm_up = warm_up

    def on_record(self, record: ps.Record) -> None:
        window = record.value
        self.state = self.state or Model()
        self.state.count = window.value
        self.set_timer("judge", window.end)

    def on_timer(self, timer: ps.Timer) -> None:
        model = self.state
        if model is None or self.has_ended:
            return  # The query has expired, or the input ended before this second did.
        if trend := self.trend_of(model):
            second = timer.timestamp - SECOND
            self.produce((second, timer.key, trend, model.count, round(model.expected, 1)))
        model.learn()
        self.set_timer("judge", timer.timestamp + SECOND)

    def trend_of(self, model: Model) -> str | None:
        # Independent arrivals have a variance equal to their mean.
        noise = self.sigmas * math.sqrt(max(model.expected, 1))
        if model.seconds_seen < self.warm_up or abs(model.count - model.expected) <= noise:
            return None
        return "spike" if model.count > model.expected else "dip"


def sample() -> list[list[tuple[datetime, str]]]:
    """One query a second, then six at once, and another query that shows the time."""
    start = datetime(2024, 1, 1, tzinfo=UTC)
    epochs = [[(n, "tea") for n in range(5)], [(5, "tea")] * 6 + [(8, "jam")]]
    return [[(start + n * SECOND, query) for n, query in epoch] for epoch in epochs]


def build(delay: str = "2s", sigmas: float = 4.0, warm_up: int = 5) -> ps.Dataflow:
    """A count is a trend if it is over `sigmas` standard deviations from what is expected."""
    flow = ps.Dataflow()
    columns = {"at": datetime, "query": str}
    queries = flow.events("queries", columns, time="at", delay=delay, sample=sample())
    counts = queries.key_by("query").window(ps.Tumbling("1s")).count()
    trends = counts.key_by().compute(FindTrends(sigmas, warm_up))
    trends.output("trends", columns=["second", "query", "trend", "count", "expected"])
    return flow
