import csv
import signal
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

import pointstamp as ps
from pointstamp.examples import zeitgeist
from pointstamp_checker.suite.oracles import ORACLES
from tests.eventtime.helpers import everything
from tests.eventtime.joins.flows import simulate
from tests.recovery.processes import Process, is_mid_run, newest
from tests.simulation import in_order

START = datetime(2024, 5, 1, tzinfo=UTC)
PLANTED = {(20, "eclipse", "spike"), (25, "news", "dip"), (30, "mail", "dip")}


def at(seconds):
    return START + timedelta(seconds=seconds)


def rate(query, second):
    return {
        "weather": 25,
        "eclipse": 60 if second == 20 else 3,
        "news": 1 if second == 25 else 40,
        "mail": 40 * (second < 30),
        "rare": 2 * (second < 8) + 30 * (second == 50),
    }[query]


def traffic(seed, seconds=60):
    """Poisson arrivals, up to 1.5 s out of order."""
    rng = np.random.default_rng(seed)
    arrivals = [
        (second + rng.random(), query)
        for second in range(seconds)
        for query in ("weather", "eclipse", "news", "mail", "rare")
        for _ in range(rng.poisson(rate(query, second)))
    ]
    arrivals.sort(key=lambda arrival: arrival[0] + 1.5 * rng.random())
    return [(at(time), query) for time, query in arrivals]


def sequentially(epochs):
    return ORACLES["zeitgeist"]({"queries": epochs})["trends"]


def brief(trends):
    return {((second - START).seconds, query, trend) for second, query, trend, *_ in trends}


@pytest.mark.parametrize("workers", [1, 3])
def test_it_finds_what_was_planted_as_soon_as_it_can(workers):
    queries = traffic(workers)
    epochs = [queries[start : start + 400] for start in range(0, len(queries), 400)]
    trends = simulate(zeitgeist.build(), {"queries": epochs}, workers=workers, batch_size=90)
    assert trends["trends"] == in_order(sequentially(epochs))
    found = brief(everything(trends["trends"]))
    assert found >= PLANTED
    # The model of `rare` has expired by its return, so it warms up anew.
    assert not [trend for trend in found if trend[1] == "rare"]
    assert len({trend for trend in found if trend[1] != "mail"} - PLANTED) <= 2


def steady(partition, query, seconds):
    return [ps.FromPartition(partition), *[(at(n), query) for n in seconds for _ in range(20)]]


def test_a_delayed_partition_is_no_dip_but_one_that_has_stopped_is(run):
    first = [*steady("east", "tea", range(8)), *steady("west", "jam", range(8))]
    ahead = steady("east", "tea", range(8, 14))
    flow = zeitgeist.build()
    delayed = run(flow, {"queries": [first, ahead, steady("west", "jam", range(8, 14))]})
    assert delayed["trends"] == {}
    stopped = run(flow, {"queries": [first, ahead, [ps.Watermark(at(9), "west")], []]})
    assert stopped["trends"] == {
        2: [(at(8), "jam", "dip", 0, 20.0)],
        3: [(at(9), "jam", "dip", 0, 17.8)],  # By the next second it is expected too little.
    }


def test_a_second_that_the_end_of_the_input_cuts_short_is_no_dip(run):
    queries = [*steady(0, "tea", range(8)), (at(8), "tea")]
    assert run(zeitgeist.build(), {"queries": [queries]})["trends"] == {}


def test_the_command_is_killed_and_resumed_on_more_workers(tmp_path):
    queries = traffic(5, seconds=60)
    with (tmp_path / "queries.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("at", "query"), *queries])
    command = ["-m", "pointstamp", "run", "zeitgeist", "--input", "queries=queries.csv"]
    command += ["--output", "trends=trends.csv", "--output", "queries.late=late.csv"]
    command += ["--epoch-size", "40", "--checkpoint-dir", "saved", "--checkpoint-every", "0.02"]
    first = Process([*command, "--workers", "1"], tmp_path)
    try:
        first.until(lambda: is_under_way(newest(tmp_path / "saved")))
    finally:
        first.signal_all(signal.SIGKILL)
    assert first.wait() == -signal.SIGKILL
    second = Process([*command, "--workers", "2"], tmp_path)
    assert second.wait() == 0, second.stderr

    with (tmp_path / "trends.csv").open(newline="") as file:
        _, *rows = csv.reader(file)
    trends = [(datetime.fromisoformat(s), q, t, int(n), float(e)) for s, q, t, n, e in rows]
    assert sorted(trends) == sorted(sequentially([queries])[0])
    assert brief(trends) >= PLANTED


def is_under_way(manifest):
    return is_mid_run(manifest) and (manifest.input_epoch("queries") or 0) >= 5
