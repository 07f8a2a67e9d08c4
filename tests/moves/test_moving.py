"""Real jobs whose key ranges move."""

import json
import random
import signal
import threading
from collections import Counter, defaultdict
from pathlib import Path

import networkx as nx
import pytest

import pointstamp as ps
from pointstamp.recovery.coordinator import Coordinator
from pointstamp_checker.live.metrics import JobCollector
from pointstamp_checker.traces import validate
from tests.moves import flows
from tests.recovery.end_to_end.helpers import lines_of, own_workers, reach, release, start, stop
from tests.recovery.end_to_end.test_rescaling import every_operator, expected_of, slow_components


def move_at_random(job, chance, workers):
    first, last = sorted(chance.choices([0, 1023, *chance.sample(range(1024), 4)], k=2))
    return job.move(first, last, to=chance.randrange(workers))


def pids():
    return {worker.pid for worker in own_workers()}


def spans(job):
    return [(each.first, each.last, each.worker) for each in job.key_ranges()]


def kill_a_worker(job):
    before = pids()
    own_workers()[0].send_signal(signal.SIGKILL)
    reach(job, lambda: len(pids() - before) == len(before) and job._supervisor.state == "running")


@pytest.mark.slow
def test_every_operator_moves_in_the_same_processes_and_the_trace_is_valid():
    """The gate holds some epochs open, so that moves find state and requests for many times."""
    chance, epochs = random.Random(2), []
    with start(every_operator(), workers=3, checkpoint_mode="log", trace="trace.jsonl") as job:
        for has_crashed in False, True:
            before = pids()
            for _ in range(6):
                epochs.append([(chance.randrange(25), chance.randrange(99)) for _ in range(40)])
                for first in range(0, 40, 10):
                    job.input("pairs").send_batch(epochs[-1][first : first + 10])
                job.input("pairs").advance()
                job.input("gate").advance(len(epochs) // 2)
                move_at_random(job, chance, 3)
            assert pids() == before != set()
            if not has_crashed:
                ranges = spans(job)
                kill_a_worker(job)
                assert spans(job) == ranges
    result = job.wait()
    for name, expected in expected_of(epochs).items():
        assert {epoch: sorted(each) for epoch, each in result[name].items()} == expected, name
    assert len(result.moves) >= 8
    assert all(move.groups and move.pause_seconds > 0 for move in result.moves)
    assert validate("trace.jsonl").verdict == "valid"
    check_that_losses_show(Path("trace.jsonl").read_text().splitlines())


def check_that_losses_show(lines):
    steps = list(map(json.loads, lines[:-1]))
    # The first moves may come before any worker has been fed, and so find no request.
    for moved in (n for n, step in enumerate(steps) if step.get("action") == "move"):
        recoveries = [step for step in steps[moved:] if step["action"] == "recover"][:3]
        if requests := [c for step in recoveries for c in step["claims"] if c["guarantee"]]:
            break
    lost = requests[0]
    for step in recoveries:
        step["claims"] = [claim for claim in step["claims"] if claim != lost]
    Path("doctored.jsonl").write_text(
        "".join(f"{json.dumps(step)}\n" for step in steps[: moved + 2000])
    )
    assert "the move lost or invented requests" in validate("doctored.jsonl").reason


def test_components_move_in_mid_loop():
    flow = slow_components()
    nodes = random.Random(1).sample(range(10_000), 3_000)
    edges = [(nodes[index], nodes[index + 1]) for index in range(2_999) if index % 1_000]
    with start(flow, {"edges": [edges]}, workers=2) as job:
        for round_, (first, last, to) in enumerate([(100, 900, 0), (0, 1023, 1), (300, 700, 0)]):
            reach(job, Path(f"round {round_ + 1}").exists)
            job.move(first, last, to=to)
        release()
    graph = nx.Graph(edges)
    expected = [(node, min(part)) for part in nx.connected_components(graph) for node in part]
    assert sorted(job.wait()["labels"][0]) == sorted(expected)


def test_timers_and_watermarks_move():
    chance, flow = random.Random(3), ps.Dataflow()
    visits = flow.events("visits", {"user": int, "at": int}, time="at", delay=5)
    visits.key_by("user").compute(flows.Absence).records().output("away")
    times = defaultdict(list)
    with start(flow, workers=3) as job:
        for epoch in range(40):
            # The times are 3 apart, so no visit ties with a timer.
            records = [(chance.randrange(12), 3 * (10 * epoch + n)) for n in range(10)]
            job.input("visits").send_epoch(records)
            for user, at in records:
                times[user].append(at)
            if epoch % 2:
                move_at_random(job, chance, 3)
            if epoch == 20:
                kill_a_worker(job)
    expected = []
    for user, ats in times.items():
        count = 0
        for at, following in zip(ats, [*ats[1:], float("inf")], strict=True):
            count += 1
            if following > at + 40:
                expected.append(((user, count), at + 40))
                count = 0
    found = [(r.value, r.timestamp) for epoch in job.wait()["away"].values() for r in epoch]
    assert sorted(found) == sorted(expected)


def test_attributes_stay_if_they_can_and_a_failed_move_harms_nothing(monkeypatch):
    home, numbers = ps.key_group("all"), list(range(40))
    away = 1 - home * 2 // 1024
    with start(flows.mixed(), workers=2, checkpoint_every=60, trace="trace.jsonl") as job:

        def send_epoch():
            job.input("in").send_epoch(numbers)

        send_epoch()
        job.move(0, home - 1, to=away)
        job.move(home + 1, 1023, to=away)
        ranges, before = spans(job), pids()
        assert job.range_of("all").first == job.range_of("all").last == home

        send_epoch()
        with pytest.raises(ps.MoveError, match="'total' cannot move: it has state in its attrib"):
            job.move(home, home, to=away)
        assert (spans(job), pids()) == (ranges, before)

        send_epoch()
        Path("die while restoring").touch()
        with pytest.raises(ps.MoveError, match="worker 1 was killed"):
            job.move(0, home, to=1 - away)
        assert spans(job) == ranges

        def commit_and_crash(coordinator, key_map, commit=Coordinator.commit_keys):
            commit(coordinator, key_map)
            job.input("in").send_epoch(numbers)  # The other worker must not start on this alone.
            doomed = own_workers()[0]
            doomed.suspend()
            threading.Timer(0.2, doomed.kill).start()

        with monkeypatch.context() as patch:
            patch.setattr(Coordinator, "commit_keys", commit_and_crash)
            assert job.move(0, home, to=1 - away).groups == home
        send_epoch()
    result = job.wait()
    assert result.restarts == 2
    assert validate("trace.jsonl").verdict == "valid"
    for epoch in range(5):
        assert result["total"][epoch] == [(epoch + 1) * sum(numbers)]
        shares = [(epoch + 1) * sum(numbers[worker::2]) for worker in (0, 1)]
        assert sorted(result["local"][epoch]) == shares
        assert sorted(result["counts"][epoch]) == [(number, epoch + 1) for number in numbers]


def test_attributes_are_inherited_and_the_map_lasts_for_its_number_of_workers():
    flow = ps.Dataflow()
    keys, labels = flow.input("keys", columns={"key": int}), flow.input("labels")
    counts, seen = (
        keys.to_columns().exchange("key").apply(flows.Labeller, labels.broadcast(), outputs=2)
    )
    counts.output("counts")
    seen.output("seen")
    rows = [(key,) for key in range(30)]

    def send_epoch(job, epoch):
        job.input("keys").send_epoch(rows)
        job.input("labels").advance()
        job.probe("seen").wait(epoch)

    with start(flow, workers=2) as job:
        job.input("labels").send("new")
        send_epoch(job, 0)
        job.merge(0, 1023, to=1)
        assert job.split(700).pause_seconds == 0
        stop(job)
    for epoch, workers, ranges in [
        (1, 2, [(0, 699, 1), (700, 1023, 1)]),
        (2, 3, [(0, 341, 0), (342, 682, 1), (683, 1023, 2)]),
    ]:
        with start(flow, workers=workers) as job:
            assert spans(job) == ranges
            send_epoch(job, epoch)
            assert sum(each.records for each in job.key_ranges()) == 30
            result = stop(job)
        assert sorted(result["counts"][epoch]) == [(key, epoch + 1, "new") for key in range(30)]
        most = Counter()
        for worker, records, kinds in result["seen"][epoch]:
            most[worker] = max(most[worker], records)
            assert kinds == {"RecordBatch"}
        # Each old worker's list has gone to one heir. Under the merged map, worker 0 is silent.
        kept_by_silent = sum(ps.key_group(key) < 512 for key in range(30)) * (workers == 2)
        assert most.total() + kept_by_silent == 30 * (epoch + 1)


def test_at_least_once_nothing_is_repeated_and_the_monitor_has_the_pauses():
    chance, options = random.Random(4), {"at_least_once": True, "monitor": True}
    with start(flows.counting(), outputs={"counts": "counts.jsonl"}, workers=2, **options) as job:
        for _ in range(5):
            job.input("in").send_epoch(range(50))
            move_at_random(job, chance, 2)

        def metric(name):
            found = (m for m in JobCollector(job._monitor).collect() if m.name.endswith(name))
            return sum(sample.value for each in found for sample in each.samples)

        reach(job, lambda: metric("key_moves") == len(job.moves) > 0)
        assert metric("last_key_move_pause_seconds") == job.moves[-1].pause_seconds
        reach(job, lambda: job._monitor.sample.stages["RunningCount"].records_in == 250)
    expected = [[key, count] for key in range(50) for count in range(1, 6)]
    assert sorted(map(json.loads, lines_of("counts.jsonl"))) == expected


def test_without_checkpoints_nothing_can_move():
    with pytest.raises(ps.InputError, match="--rebalance needs --checkpoint-dir"):
        ps.start(flows.counting(), rebalance=True)
    with ps.start(flows.counting()) as job, pytest.raises(ps.MoveError, match="checkpoint_dir"):
        job.split(5)
