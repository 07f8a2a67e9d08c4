import json
import os
import random
import signal
import time
from pathlib import Path

import pytest

import pointstamp as ps
from pointstamp.graph import Graph, pregel
from pointstamp.graph.pagerank import PageRank
from pointstamp.loading import load_flow
from pointstamp.recovery.journal import LogLimits
from tests.graph.migrating import Cluster
from tests.graph.oracles import ALGORITHMS, ROUNDS, by_node, expected, flow_of
from tests.moves.test_moving import kill_a_worker
from tests.recovery.end_to_end.helpers import reach, start, stop
from tests.recovery.processes import is_mid_run, newest, until


def random_edges(chance, nodes, count, name=int):
    ends = [(0, 1), *(chance.choices(range(nodes), k=2) for _ in range(count))]
    return [(name(src), name(dst), chance.randrange(8) / 2) for src, dst in ends]


@pytest.mark.parametrize(("seed", "log"), [(0, None), (1, LogLimits())])
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_run_may_move_to_other_workers_and_key_maps_at_any_step(algorithm, seed, log):
    chance = random.Random(seed)
    # One vertex makes all of the second epoch's ids text.
    edges = [random_edges(chance, 30, 60), random_edges(chance, 12, 20, str)]
    vertices = [[31], ["lone"]]
    cluster = Cluster(
        flow_of([algorithm], 0), {"edges": edges, "vertices": vertices}, chance, 3, 8, log
    )
    longest = 200 if algorithm == "strong" else 50
    # Each move may copy the queued broadcasts, so there must be time to hear them.
    while cluster.run(chance.randint(5, longest) + 2 * cluster.backlog):
        cluster.migrate()
    assert cluster.runs >= 5
    for epoch, source in enumerate([0, "0"]):
        found = by_node(cluster.outputs[algorithm][epoch])
        assert found == expected(algorithm, edges[epoch], vertices[epoch], source)


def test_checkpoints_in_mid_loop_write_few_of_the_edges_again():
    chance, count = random.Random(1), 150_000
    edges = [(str(n % 97), str(n % 101)) for n in range(count)]
    cluster = Cluster(load_flow("pagerank"), {"edges": [edges]}, chance)
    cluster.run(120)
    assert cluster.checkpoint() > 16 * count
    later = [cluster.checkpoint() for _ in range(12) if cluster.run(25)]
    assert len(later) == 12
    assert max(later) < 16 * count / 6


class DyingPageRank(PageRank):
    """A worker is killed, once there has been time for a checkpoint of the loop."""

    def compute(self, step):
        time.sleep(0.3)
        if step.number == 4 and not Path("died").exists():
            _, [saved_round] = min(until(newest).frontiers["loop/DyingPageRank"])
            Path("died").write_text(str(saved_round))
            os.kill(os.getpid(), signal.SIGKILL)
        super().compute(step)


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["snapshot", "log"])
def test_workers_are_killed_in_mid_loop(tmp_path, monkeypatch, mode):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    edges, flow = random_edges(random.Random(2), 200, 600), ps.Dataflow()
    Graph.from_inputs(flow, weighted=True).run(DyingPageRank(ROUNDS, 0.85)).output("ranks")
    options = {"checkpoint_dir": "checkpoints", "checkpoint_every": 0.02, "checkpoint_mode": mode}
    result = ps.run(flow, {"edges": [edges]}, workers=2, **options)
    assert result.restarts >= 1
    assert int(Path("died").read_text()) > 1
    assert by_node(result["ranks"][0]) == expected("ranks", edges, [], None)


def test_every_algorithm_survives_a_kill_and_resumes_on_more_workers(tmp_path, monkeypatch):
    class SlowPregel(pregel.Pregel):
        def on_notify(self, when):
            if Path("brake").exists() and 2 <= when.counters[-1] < 99:
                Path(f"{type(self.program).__name__}.looping").touch()
                time.sleep(0.1)
            super().on_notify(when)

    monkeypatch.chdir(tmp_path)
    edges = [(n, n + 1, 0.5) for n in range(20)] + [(9, 3, 1.0)]
    inputs = {"edges": [edges], "vertices": [[99]]}
    with monkeypatch.context() as patch:
        patch.setattr(pregel, "Pregel", SlowPregel)
        flow = flow_of(ALGORITHMS, 0)
    outputs = {name: f"{name}.jsonl" for name in ALGORITHMS}
    Path("brake").touch()
    with start(flow, inputs, outputs=outputs, workers=2) as job:
        reach(job, lambda: len(list(tmp_path.glob("*.looping"))) == len(ALGORITHMS))
        kill_a_worker(job)
        assert stop(job).restarts == 1
    assert is_mid_run(newest())
    Path("brake").unlink()
    with start(flow, inputs, outputs=outputs, workers=3):
        pass
    for name, path in outputs.items():
        rows = list(map(json.loads, Path(path).read_text().splitlines()))
        assert by_node(rows) == expected(name, edges, [99], 0)
