"""Real worker processes, driven from Python."""

import dataclasses
import itertools
import operator
import os
import sqlite3
import sys
import threading
import time

import polars
import psutil
import pyarrow as pa
import pytest

import pointstamp as ps
from pointstamp.runtime import starting
from tests.recovery.processes import workers_of
from tests.simulation import in_order


def flow_of(build, columns=None):
    flow = ps.Dataflow()
    build(flow.input("in", columns)).output("out")
    return flow


def worker_processes():
    return workers_of(psutil.Process())


def test_a_program_drives_each_input_and_watches_each_epoch():
    flow = ps.Dataflow()
    left, right = flow.input("left"), flow.input("right")
    left.probe("left only")
    left.concat(right).count().output("counts")
    seen = []
    with ps.start(flow, workers=2) as job:
        job.subscribe("counts", lambda epoch, records: seen.append((epoch, sorted(records))))
        job.input("left").send_batch(["a", "b"])
        job.input("left").advance(3)
        assert job.probe("left only").wait(2)
        assert not job.probe("counts").wait(0, timeout=0.1)
        job.input("right").send("a")
        job.input("right").close()
        assert job.probe("counts").wait(2)
        assert seen == [(0, [("a", 2), ("b", 1)])]
        assert not job.probe("counts").passed(3)
        with pytest.raises(ps.InputError, match="is at epoch 3, and cannot go to 1"):
            job.input("left").advance(1)
        with pytest.raises(ps.InputError, match="'right' is closed"):
            job.input("right").send("late")
        with pytest.raises(ps.InputError, match="cannot be pickled"):
            job.input("left").send(threading.Lock())
        job.input("left").send("c")
    assert seen[1:] == [(3, [("c", 1)])]
    assert (job.wait().records_in, job.wait().records_out, list(job.wait())) == (4, 3, ["counts"])
    assert not worker_processes()


def test_a_subscriber_can_feed_the_next_epoch():
    with ps.start(flow_of(lambda s: s.map(lambda n: n + 1)), workers=2) as job:
        numbers, seen = job.input("in"), []

        def again(epoch, records):
            seen.extend(records)
            if epoch < 4:
                numbers.send_epoch(records)

        job.subscribe("out", again)
        numbers.send_epoch([0])
        job.probe("out").wait(4)
    assert seen == [1, 2, 3, 4, 5]


def test_stop_ends_an_endless_source_and_keeps_whole_epochs():
    endless = ([n, n] for n in itertools.count())
    with ps.start(flow_of(lambda s: s.count()), {"in": endless}, workers=2) as job:
        job.probe("out").wait(10)
        job.stop()
    epochs = job.wait()["out"]
    assert len(epochs) > 10
    assert epochs == {n: [(n, 2)] for n in range(len(epochs))}
    assert not worker_processes()


def test_listed_records_are_dealt_in_turn_to_separate_processes():
    class Tag(ps.Vertex):
        def on_recv(self, port, record, time):
            self.send_by(0, (record, self.context.worker, os.getpid()), time)

    result = ps.run(flow_of(lambda s: s.apply(Tag)), {"in": [range(4), [], [4]]}, workers=3)
    tags = {epoch: [tag[:2] for tag in sorted(tags)] for epoch, tags in result["out"].items()}
    assert tags == {0: [(0, 0), (1, 1), (2, 2), (3, 0)], 2: [(4, 0)]}
    assert len({pid for _, _, pid in result["out"][0]} - {os.getpid()}) == 3


def test_users_write_sources_and_sinks():
    class Shares(ps.Source):
        parallel = True

        def read(self, context):
            yield [context.reader]
            yield ps.Advance()
            yield [sum(context.all_gather(context.reader + 10))]

    class Log(ps.Sink):
        def open(self, context):
            self.calls = [context.output]

        def write(self, epoch, records):
            self.calls += [(epoch, record) for record in records]

        def complete(self, epoch):
            self.calls.append(epoch)

        def close(self):
            self.calls.append("closed")

    sink = Log()
    ps.run(flow_of(lambda s: s.max()), {"in": Shares()}, {"out": sink}, workers=2)
    assert sink.calls == ["out", (0, 1), 0, (1, 21), 1, "closed"]


def test_records_of_local_classes_and_mixed_keys_cross_processes(monkeypatch):
    @dataclasses.dataclass(frozen=True)
    class Key:
        name: str

    monkeypatch.delenv("PYTHONHASHSEED", raising=False)
    monkeypatch.setattr(starting, "CAN_FORK", False)  # Forked workers share one seed of hash().
    keys = ["a", 1, None, ("a", 2.5), Key("k")]
    result = ps.run(flow_of(lambda s: s.count()), {"in": [keys * 6]}, workers=3)
    assert len(result["out"][0]) == 5
    assert dict(result["out"][0]) == dict.fromkeys(keys, 6)


def test_tables_yield_dictionaries_unless_columns_are_declared():
    flow = ps.Dataflow()
    flow.input("plain").output("dictionaries")
    flow.input("typed", columns={"b": float}).output("tuples")
    table = pa.table({"a": ["x", "y", "z"], "b": [1, 2, 3]})
    result = ps.run(flow, {"plain": table, "typed": [table]}, workers=2)
    assert in_order(result["dictionaries"]) == {0: table.to_pylist()}
    assert in_order(result["tuples"]) == {0: [(1.0,), (2.0,), (3.0,)]}


def test_a_tiny_budget_still_sums_on_notification_also_in_a_loop():
    def total(numbers):
        return numbers.map(lambda n: (0, n)).reduce_by_key(operator.add).map(lambda pair: pair[1])

    class OneByOne(ps.Source):
        def read(self, context):
            return ([n] for n in range(1, 6))

    flow = ps.Dataflow()
    numbers = flow.input("in")
    total(numbers).output("plain")
    numbers.iterate(lambda s: (s.filter(lambda n: False), total(s))).output("looped")
    result = ps.run(flow, {"in": OneByOne()}, workers=2, budget=1)
    assert dict(result) == {"plain": {0: [15]}, "looped": {0: [15]}}


def test_a_record_sent_just_before_closing_wakes_a_sleeping_worker():
    with ps.start(flow_of(lambda s: s.broadcast()), workers=2) as job:
        time.sleep(0.1)
        job.input("in").send("last")
    assert job.wait()["out"] == {0: ["last", "last"]}


def test_idle_workers_sleep():
    with ps.start(flow_of(lambda s: s.count()), workers=4) as job:
        workers = worker_processes()
        time.sleep(0.3)
        before = [sum(worker.cpu_times()[:2]) for worker in workers]
        job.input("in").send("tick")
        job.input("in").advance()
        time.sleep(1)
        used = sum(sum(worker.cpu_times()[:2]) for worker in workers) - sum(before)
    assert len(workers) == 4
    assert used < 0.1


@pytest.mark.slow
@pytest.mark.parametrize("parallel", [False, True])
def test_a_paused_sink_holds_back_a_fast_source(tmp_path, parallel):
    batches, progress = 600, tmp_path / "progress"

    class Flood(ps.Source):
        def read(self, context):
            for n in range(context.reader, batches, context.readers):
                with progress.open("a") as file:
                    file.write(".")
                yield [(n, os.urandom(500_000))]

    class Paused(ps.Sink):
        resume, seen = threading.Event(), set()

        def write(self, epoch, records):
            self.resume.wait()
            self.seen.update(n for n, _ in records)

    Flood.parallel = parallel
    progress.touch()
    flow = flow_of(lambda s: s.exchange(lambda pair: pair[0]).map(tuple).exchange(lambda pair: 0))
    with ps.start(flow, {"in": Flood()}, {"out": Paused()}, workers=2, budget=1 << 20) as job:
        read = 0
        while not read or read != progress.stat().st_size:
            read = progress.stat().st_size
            time.sleep(0.5)
        Paused.resume.set()
        job.wait()
    assert read < batches / 2
    assert Paused.seen == set(range(batches))


def explode(record):
    if record == 3:
        raise ValueError("three is right out")
    time.sleep(60)


class Failing(ps.Source):
    def read(self, context):
        yield []
        raise OSError("the feed is down")


@pytest.mark.parametrize(
    ("build", "source", "message"),
    [
        (lambda s: s.map(explode), [[2, 3]], r"(?s)map\(explode\).*in explode.*right out.*was 3"),
        (lambda s: s.map(lambda n: threading.Lock()), [[1]], r"output 'out'.*lock.*be pickled"),
        (lambda s: s.map(lambda n: lambda: n).broadcast(), [[1]], r"lambda.*cannot be pickled"),
        (lambda s: s.map(lambda n: sys.exit("bad row")), [[1]], r"(?s)in <lambda>.*bad row"),
        (lambda s: s.map(os._exit), [[7]], "worker 0 exited unexpectedly, with status 7"),
        (lambda s: s.map(lambda n: os.kill(os.getpid(), 9)), [[1]], "killed by SIGKILL"),
        (lambda s: s.apply(lambda: 1 / 0), [[1]], r"(?s)operator 'apply'.*ZeroDivisionError"),
        (lambda s: s, Failing(), r"(?s)source of input 'in'.*the feed is down"),
    ],
)
def test_a_failure_is_reported_and_leaves_no_worker(build, source, message):
    with pytest.raises(ps.JobError, match=message) as caught:
        ps.run(flow_of(build), {"in": source}, workers=2)
    assert "impl/pointstamp" not in str(caught.value)
    assert not worker_processes()


def test_a_failing_subscriber_fails_the_job():
    with pytest.raises(ps.JobError, match=r"(?s)output 'out'.*ZeroDivisionError"):  # noqa: SIM117
        with ps.start(flow_of(lambda s: s)) as job:
            job.subscribe("out", lambda epoch, records: 1 / 0)
            job.input("in").send(1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"inputs": {"inn": []}}, "no input 'inn'; it has: in"),
        ({"inputs": {}}, "'in' is not bound"),
        ({"inputs": {"in": "absent.txt"}}, "absent.txt"),
        ({"inputs": {"in": [1, 2]}}, "a list of epochs"),
        ({"inputs": {"in": [["x"]]}}, "column 'n' cannot hold"),
        ({"inputs": {"in": []}, "outputs": {"o": "o.csv"}}, "no output 'o'; it has: out"),
        ({"inputs": {"in": []}, "outputs": ["out"]}, "given by name"),
        ({"inputs": {"in": []}, "workers": 0}, "from 1 to 64"),
        ({"inputs": {"in": []}, "epoch_size": 0}, "epoch_size"),
    ],
)
def test_bad_arguments_are_refused_by_name(arguments, message):
    with pytest.raises(ps.InputError, match=message):
        ps.run(flow_of(lambda s: s, {"n": int}), **arguments)


def test_code_that_cannot_be_shipped_names_its_operator():
    lock = threading.Lock()
    with pytest.raises(ps.FlowError, match="operator 'guarded' cannot be sent"):
        ps.run(flow_of(lambda s: s.map(lambda n: lock, name="guarded")), {"in": []})


def test_a_sink_is_called_from_one_thread():
    class Table(ps.Sink):
        def open(self, context):
            self.database = sqlite3.connect(":memory:")
            self.database.execute("create table t (n)")

        def write(self, epoch, records):
            self.database.executemany("insert into t values (?)", zip(records))

        def close(self):
            (self.total,) = self.database.execute("select sum(n) from t").fetchone()
            self.database.close()

    sink = Table()
    ps.run(flow_of(lambda s: s), {"in": [[1, 2], [3]]}, {"out": sink})
    assert sink.total == 6


def test_a_blocked_sink_does_not_hide_a_failure():
    class Stuck(ps.Sink):
        entered, release = threading.Event(), threading.Event()

        def write(self, epoch, records):
            self.entered.set()
            self.release.wait()

    job = ps.start(flow_of(lambda s: s.map(lambda n: 1 / n)), outputs={"out": Stuck()}, workers=2)
    job.input("in").send_epoch([1])
    Stuck.entered.wait()
    job.input("in").send(0)
    with pytest.raises(ps.JobError, match="ZeroDivisionError"):
        job.wait()
    assert not worker_processes()
    Stuck.release.set()


def test_stopping_before_any_epoch_is_complete_keeps_the_old_file(tmp_path):
    path = tmp_path / "out.txt"
    path.write_text("old")
    with ps.start(flow_of(lambda s: s.map(time.sleep)), {"in": [[60]]}, {"out": path}) as job:
        job.stop()
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_table_is_cut_into_epochs_like_a_file():
    frame = polars.DataFrame({"k": ["a", "b", "c"]})
    result = ps.run(flow_of(lambda s: s, {"k": str}), {"in": frame}, epoch_size=2)
    assert result["out"] == {0: [("a",), ("b",)], 1: [("c",)]}
