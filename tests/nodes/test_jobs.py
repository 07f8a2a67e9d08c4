"""Jobs on several agents: real processes and TCP, without Ray."""

import ctypes
import random
import signal
import socket
import sys
import time
from collections import Counter

import networkx as nx
import psutil
import pytest
from click.testing import CliRunner

import pointstamp as ps
from pointstamp.cli.main import main
from pointstamp.nodes import fleet, tcp_link
from pointstamp.nodes.handshake import Address
from tests.recovery import processes

# A machine that is busy with other tests must not look dead.
ON_NODES = {"ray": "auto", "node_timeout": 30}


def counting():
    flow = ps.Dataflow()
    flow.input("words").count().output("counts")
    return flow


def assert_valid(trace):
    result = CliRunner().invoke(main, ["validate", str(trace)])
    assert result.exit_code == 0, result.output


def workers_of(agent):
    return processes.workers_of(psutil.Process(agent.pid))


class Counting:
    """A checkpointed job, fed one epoch after another beside a plain count of the same."""

    def __init__(self, folder, **options):
        self._trace = folder / "trace"
        options = ON_NODES | {"checkpoint_dir": folder / "state", "trace": self._trace} | options
        self.job = ps.start(counting(), checkpoint_every=0.05, **options)
        self._expected = {}

    def step(self):
        epoch = len(self._expected)
        words = random.Random(epoch).choices("abcdefghijkl", k=40)
        self._expected[epoch] = sorted(Counter(words).items())
        self.job.input("words").send_epoch(words)
        assert self.job.probe("counts").wait(epoch, timeout=120)

    def finish(self):
        self.job.input("words").close()
        result = self.job.wait(120)
        assert {epoch: sorted(rows) for epoch, rows in result["counts"].items()} == self._expected
        assert_valid(self._trace)
        return result


@pytest.mark.slow
@pytest.mark.parametrize("tls", [False, True])
def test_a_loop_over_a_file_gives_networkxs_components(nodes, tmp_path, tls):
    nodes(2, 1)
    graph = nx.gnm_random_graph(9_000, 12_000, seed=1)
    graph.remove_nodes_from(list(nx.isolates(graph)))
    edges = tmp_path / "edges.csv"
    edges.write_text("src,dst\n" + "".join(f"{a},{b}\n" for a, b in graph.edges))
    result = ps.run("components", {"edges": edges}, workers=3, tls=tls, **ON_NODES)
    expected = [
        (n, min(part)) for part in map(sorted, nx.connected_components(graph)) for n in part
    ]
    assert sorted(result["labels"][0]) == sorted(expected)


@pytest.mark.slow
def test_a_job_outlives_a_killed_worker_and_then_a_killed_node(nodes, tmp_path, caplog):
    cluster = nodes(2, 1)
    counting = Counting(tmp_path, workers=3)
    with counting.job:
        counting.step()
        workers_of(cluster.agents["1"])[0].kill()
        counting.step()
        assert "worker 2 was killed by SIGKILL" in caplog.text
        cluster.signal(1, signal.SIGKILL)
        counting.step()
        assert len(workers_of(cluster.agents["0"])) == 3
        assert "the workers will share 2 CPUs" in caplog.text
        assert counting.finish().restarts == 2


@pytest.mark.slow
def test_a_silent_node_is_replaced_and_its_workers_end_when_it_wakes(nodes, tmp_path, caplog):
    cluster = nodes(1, 1, 1)
    counting = Counting(tmp_path, workers=2, node_timeout=3)
    with counting.job:
        counting.step()
        zombies = workers_of(cluster.agents["1"])
        cluster.signal(1, signal.SIGSTOP)
        counting.step()
        assert "gave no sign of life for 3 s" in caplog.text or "cannot reach" in caplog.text
        assert len(workers_of(cluster.agents["2"])) == 1
        cluster.signal(1, signal.SIGCONT)
        assert not psutil.wait_procs(zombies, 60)[1]
        counting.step()
        counting.finish()


def test_keys_move_between_nodes_and_the_monitor_hears_every_worker(nodes, tmp_path):
    nodes(2, 1)
    counting = Counting(tmp_path, workers=3)
    with counting.job as job:
        counting.step()
        assert job.move(0, job.key_ranges()[0].last, to=2).groups
        counting.step()
        questions, deadline = job._supervisor.questions, time.monotonic() + 60
        while questions.ask(1) and time.monotonic() < deadline:
            pass
        assert all(questions.reports[worker].steps for worker in range(3))
        assert counting.finish().restarts == 0


def test_an_operators_error_is_reported_even_if_its_agent_is_late_with_it(nodes):
    cluster = nodes(1, 1)
    flow = ps.Dataflow()
    flow.input("in").map(lambda n: 1 // n, name="inverse").count().output("out")
    job = ps.start(flow, workers=2, **ON_NODES)
    cluster.agents["0"].send_signal(signal.SIGSTOP)
    job.input("in").send_epoch([0, 1])
    time.sleep(1)
    cluster.agents["0"].send_signal(signal.SIGCONT)
    with pytest.raises(ps.JobError, match=r"(?s)'inverse'.*ZeroDivisionError"):
        job.wait(60)


def test_a_batch_past_the_limit_is_refused_whole_and_the_job_goes_on(nodes, tmp_path, monkeypatch):
    cluster = nodes(1)
    counting = Counting(tmp_path)
    with counting.job:
        monkeypatch.setattr(tcp_link, "LARGEST_FRAME", 1_000_000)
        with pytest.raises(ps.InputError, match="the limit is 1,000,000"):
            counting.job.input("words").send_epoch(["a" * 1_000_000])
        counting.step()
        workers_of(cluster.agents["0"])[0].kill()
        counting.step()
        assert counting.finish().restarts == 1


def test_a_program_that_holds_the_interpreters_lock_keeps_its_workers(nodes, monkeypatch):
    nodes(1)
    monkeypatch.setattr(fleet, "_LEASE_IN_TIMEOUTS", 1 / ON_NODES["node_timeout"])
    with ps.start(counting(), **ON_NODES) as job:
        ctypes.PyDLL(None).sleep(2)
        job.input("words").send_epoch(["a"])
    assert job.wait()["counts"] == {0: [("a", 1)]}


def test_the_modules_beside_a_flow_go_with_it(nodes, tmp_path, monkeypatch):
    nodes(1)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "doubling.py").write_text("def double(n):\n    return 2 * n\n")
    (tmp_path / "late_addition").mkdir()
    (tmp_path / "late_addition" / "__init__.py").write_text(
        "import pathlib\nONE = int(pathlib.Path(__file__).with_name('one.txt').read_text())\n"
    )
    (tmp_path / "late_addition" / "one.txt").write_text("1")
    (tmp_path / "shipped.py").write_text(
        "import doubling, pointstamp as ps\n"
        "def add(n):\n    import late_addition\n    return n + late_addition.ONE\n"
        "flow = ps.Dataflow()\n"
        "flow.input('in').map(doubling.double).map(add).output('out')\n"
    )
    try:
        assert ps.run(str(tmp_path / "shipped.py"), {"in": [[3]]}, **ON_NODES)["out"] == {0: [7]}
    finally:
        del sys.modules["doubling"], sys.modules["_flow_shipped"]


def test_a_node_of_another_version_is_refused_before_an_output_is_touched(nodes, tmp_path):
    cluster = nodes(1)
    (tmp_path / "numpy-1.0.dist-info").mkdir()
    (tmp_path / "numpy-1.0.dist-info" / "METADATA").write_text("Name: numpy\nVersion: 1.0\n")
    cluster.environments["0"] = {"PYTHONPATH": str(tmp_path)}
    output = tmp_path / "counts.csv"
    output.write_text("precious\n")
    with pytest.raises(ps.InputError, match=r"node 127.0.0.1 .* numpy 1.0, where this command has"):
        ps.run(counting(), {"words": [["a"]]}, {"counts": output}, **ON_NODES)
    assert output.read_text() == "precious\n"


def test_an_agent_out_of_reach_is_refused_before_a_run_is_claimed(nodes, tmp_path, monkeypatch):
    cluster = nodes(1)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        agents = {"0": Address(*closed.getsockname())}
        monkeypatch.setattr(cluster, "start_agents", lambda *arguments: agents)
        with pytest.raises(ps.InputError, match="cannot be reached at port"):
            ps.run(counting(), {"words": [["a"]]}, checkpoint_dir=tmp_path, **ON_NODES)
    assert not list(tmp_path.iterdir())


def test_a_job_without_a_cluster_listens_on_no_port():
    before = psutil.Process().net_connections("inet")
    with ps.start(counting(), workers=2) as job:
        workers = workers_of(psutil.Process())
        sockets = [each for worker in workers for each in worker.net_connections("inet")]
        sockets += [each for each in psutil.Process().net_connections("inet") if each not in before]
        job.input("words").close()
        job.wait()
    assert len(workers) >= 2
    assert not [each for each in sockets if each.status == psutil.CONN_LISTEN]
