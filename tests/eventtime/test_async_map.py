import asyncio
import gc
import random
from contextlib import asynccontextmanager
from operator import itemgetter

import pytest

import pointstamp as ps
import pointstamp_checker
from pointstamp.operators.async_map import CALLS_PER_LANE, AsyncMap
from pointstamp.recovery.placement import placed_edges
from tests.eventtime.helpers import everything
from tests.simulation import simulate


async def double(number):
    await asyncio.sleep(0)
    return 2 * number


def mapping(function, sample=None, **options):
    flow = ps.Dataflow()
    flow.input("in", sample=sample).map_async(function, **options).output("out")
    return flow


class Gauge:
    """An async function that notes how many calls are in flight."""

    def __init__(self):
        self.now = self.most = 0

    async def __call__(self, number):
        self.now += 1
        self.most = max(self.most, self.now)
        try:
            for _ in range(random.Random(number).randint(1, 9)):
                await asyncio.sleep(0)
        finally:
            self.now -= 1
        return number


@pytest.mark.parametrize("batch_size", [1, 7, None])
@pytest.mark.parametrize("concurrency", [1, 5, 60])
def test_the_bound_is_reached_and_kept_and_results_are_in_order(concurrency, batch_size):
    gauge, seen, flow = Gauge(), [], ps.Dataflow()
    flow.input("in").map_async(gauge, concurrency=concurrency).inspect(seen.append).output("out")
    simulate(flow, {"in": [range(400)]}, workers=1, batch_size=batch_size)
    assert (gauge.most, seen) == (concurrency, list(range(400)))


def test_few_records_wait_however_long_the_epoch(monkeypatch):
    held, on_batch = [], AsyncMap.on_batch

    def measured(self, port, batch, time):
        on_batch(self, port, batch, time)
        held.append(sum(map(len, self.waiting.values())))

    monkeypatch.setattr(AsyncMap, "on_batch", measured)
    simulate(mapping(double, concurrency=2), {"in": [range(500)]}, batch_size=5)
    assert 0 < max(held) < 2 * CALLS_PER_LANE


@pytest.mark.parametrize("columns", [None, {"key": str, "at": int}])
def test_events_keep_their_times_and_their_watermark(run, columns):
    async def shout(row):
        return row[0].upper()

    flow = ps.Dataflow()
    events = flow.events("in", columns, time="at" if columns else itemgetter(1))
    counts = events.map_async(shout).key_by(str).window(ps.Tumbling(10)).count()
    counts.output("counts")
    outputs = run(flow, {"in": [[("a", 1), ("a", 5), ("b", 12)], [("b", 13)]]})
    assert outputs["counts"] == {0: [("A", 0, 10, 2)], 1: [("B", 10, 20, 2)]}


def test_it_works_in_a_loop(run):
    def body(numbers):
        doubled = numbers.map_async(double)
        return doubled.filter(lambda n: n < 20), doubled.filter(lambda n: n >= 20)

    flow = ps.Dataflow()
    flow.input("in").iterate(body).output("out")
    assert run(flow, {"in": [[1, 3], [5]]})["out"] == {0: [24, 32], 1: [20]}


def test_the_checker_runs_it_from_within_an_event_loop():
    async def main():
        flow = mapping(double, sample=[[1, 2, 3], [4]])
        expected = {"out": {0: [2, 4, 6], 1: [8]}}
        return pointstamp_checker.check(flow, crashes=1, seed=1, expected=expected, schedules=5)

    assert asyncio.run(main())


def test_records_on_their_way_to_it_may_move_to_any_worker():
    flow = ps.Dataflow()
    left, right = (flow.events(name, time=abs) for name in ("left", "right"))
    left.concat(right).map_async(double).key_by(abs).window(ps.Tumbling(5)).count().output("out")
    assert placed_edges(flow.plan()) == []


def test_a_call_that_fails_or_takes_too_long_is_tried_again():
    attempts = []

    async def flaky(number):
        attempts.append(number)
        if len(attempts) == 1:
            raise OSError("refused")
        await asyncio.sleep(60 if len(attempts) == 2 else 0)
        return number

    outputs = simulate(mapping(flaky, timeout=0.2, retries=2), {"in": [[7]]})
    assert (outputs["out"], attempts) == ({0: [7]}, [7, 7, 7])


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (KeyError("missing"), "KeyError: 'missing'"),
        (TimeoutError("its own"), "TimeoutError: its own"),
        (asyncio.CancelledError(), "a call raised CancelledError"),
        (SystemExit(3), r"a call raised SystemExit\(3\)"),
    ],
)
def test_an_error_names_the_operator_and_the_record_and_ends_the_other_calls(error, message):
    started = []

    async def fetch(number):
        started.append(number)
        if number == 2:
            raise error
        await asyncio.sleep(60)

    with pytest.raises(ps.JobError, match=message) as caught:
        simulate(mapping(fetch, concurrency=3, retries=1), {"in": [range(9)]}, workers=1)
    for part in ("operator 'map_async(fetch)'", "It was tried 2 times", "The record was 2"):
        assert part in str(caught.value)
    assert started == [0, 1, 2, 2]


def test_a_timeout_says_so():
    with pytest.raises(ps.JobError, match=r"longer than timeout=0.01 s\nThe record was 60"):
        simulate(mapping(asyncio.sleep, timeout=0.01), {"in": [[60]]})


def test_a_function_that_is_not_async_is_refused():
    with pytest.raises(ps.JobError, match="must be async, but it returned 5"):
        simulate(mapping(abs, retries=9), {"in": [[5]]})


def test_a_client_is_opened_once_and_closed():
    log = []

    @asynccontextmanager
    async def session():
        log.append("opened")
        yield 100
        log.append("closed")

    async def add(number, client):
        return number + client

    outputs = simulate(mapping(add, client=session), {"in": [[1, 2], [3]]})
    assert everything(outputs["out"]) == [101, 102, 103]
    gc.collect()
    simulate(mapping(double), {"in": [[1]]})
    assert log == ["opened", "closed"]


@pytest.mark.parametrize(
    "options",
    [
        {"concurrency": 0},
        {"concurrency": 10**9},
        {"concurrency": 2.5},
        {"timeout": 0},
        {"timeout": "soon"},
        {"retries": -1},
        {"client": "session"},
    ],
    ids=str,
)
def test_bad_options_are_refused(options):
    with pytest.raises(ps.FlowError, match=f"{next(iter(options))} must be"):
        mapping(double, **options)
