"""Linear Road and the web-log analyser, against independent oracles."""

import gzip
import os
import signal
from functools import cache

import pointstamp as ps
from pointstamp.examples.traffic import traffic
from pointstamp.loading import load_flow
from tests.river.cql import oracles
from tests.river.cql.running import flattened, run


@cache
def small_traffic():
    seconds = list(traffic(330, vehicles=660, segments=6, seed=1))
    lines = [line for second in seconds for line in second]
    return lines, oracles.linear_road(lines)


def test_linear_road():
    lines, expected = small_traffic()
    assert sum(toll > 0 for _, _, toll in expected["tolls"]) > 100
    assert len(expected["alerts"]) > 100
    assert any(balance for _, _, balance in expected["balances"])
    epochs = [lines[start : start + 999] for start in range(0, len(lines), 999)]
    result = run(load_flow("linear-road"), workers=2, reports=epochs)
    assert {name: result[name] for name in expected} == expected


def test_linear_road_keeps_expressways_apart():
    lines = [line for each in traffic(40, 2, vehicles=330, segments=3) for line in each]
    expected = oracles.linear_road(lines)["tolls"]
    assert any(toll for _, _, toll in expected)
    assert run(load_flow("linear-road"), reports=[lines])["tolls"] == expected


def test_linear_road_recovers_from_a_crash(tmp_path):
    lines, expected = small_traffic()
    flow, has_crashed = load_flow("linear-road"), tmp_path / "has crashed"

    def crash_once(_):
        if not has_crashed.exists():
            has_crashed.touch()
            os.kill(os.getpid(), signal.SIGKILL)

    flow.input("crash").map(crash_once).output("crashed")
    outputs = {name: tmp_path / f"{name}.csv" for name in flow.plan().outputs}
    checkpoints = {"checkpoint_dir": tmp_path / "checkpoints", "checkpoint_every": 0.1}
    with ps.start(flow, {}, outputs, workers=2, **checkpoints) as job:
        job.input("reports").send_epoch(lines[:4000])
        job.probe("tolls").wait(0)  # Its output is committed, so the windows are in a checkpoint.
        job.input("crash").send_epoch([1])
        job.input("reports").send_epoch(lines[4000:])
    assert has_crashed.exists()
    for name, records in expected.items():
        _, *rows = outputs[name].read_text().splitlines()
        assert sorted(tuple(map(int, row.split(","))) for row in rows) == records


def test_the_benchmarks_own_sample(data):
    path = data / "linear-road" / "datafile20seconds.dat"
    result = ps.run("linear-road", {"reports": ps.File(path, format="txt")})
    assert not result["reports.malformed"]
    tolls = flattened(result)["tolls"]
    assert len(tolls) == 279
    assert tolls == oracles.linear_road(path.read_text().splitlines())["tolls"]


def test_the_web_log_of_calgary(data, tmp_path):
    whole, path = data / "calgary-http" / "access-1994-11_1995-01.log.gz", tmp_path / "access.log"
    lines = gzip.decompress(whole.read_bytes()).splitlines(keepends=True)
    path.write_bytes(b"".join(lines if "POINTSTAMP_EXAMPLES" in os.environ else lines[:15_000]))
    expected = oracles.web_log(path.read_bytes().decode().splitlines())
    result = flattened(ps.run("web-log-cql", {"logs": path}, workers=2))
    assert all(expected.values())
    assert result["logs.malformed"] == sorted(expected.pop("malformed"))
    assert not result["logs.late"]
    assert {name: result[name] for name in expected} == expected


def test_the_web_logs_sample():
    flow = load_flow("web-log-cql")
    expected = oracles.web_log([line for epoch in flow.samples["logs"] for line in epoch])
    result = run(flow, workers=2, **flow.samples)
    assert result["logs.malformed"] == expected.pop("malformed")
    assert all(expected.values())
    assert {name: result[name] for name in expected} == expected
