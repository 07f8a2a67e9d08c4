import base64
import random
import signal

import pointstamp_checker
from pointstamp.recovery.store import FolderStore
from tests.graph.migrating import Cluster
from tests.recovery.end_to_end.helpers import own_workers, reach, start
from tests.recovery.processes import newest
from tests.river.sawzall.running import flow_of, tables

SKETCHES = """
heavy: table top(1) of int weight int;
spread: table quantile(2)[string] of int;
many: table unique(256)[odd: bool] of int;
count: table sum of int;
for (n := 1000 * int(input); n < 1000 * int(input) + 1000; n++) {
    emit heavy <- n weight 1;
    emit heavy <- -1 weight 1;
    emit spread["all"] <- n;
    emit many[n % 2 == 1] <- n;
    emit count <- 1;
}
"""
LINES = list(map(str, range(30)))
SKETCH_NAMES = (b"kll_doubles_sketch", b"frequent_strings_sketch")


def has_sketches(stored):
    return all(any(name in each for each in stored) for name in SKETCH_NAMES)


def assert_right(found):
    assert found["count"][0] == [(30_000,)]
    assert [row[1] for row in sorted(found["spread"][0])] == [0, 29_999]
    assert sorted(found["many"][0]) == tables(SKETCHES, LINES, batch_size=30)["many"]
    ((value, weight, error),) = found["heavy"][0]
    assert value == -1
    assert weight <= 30_000 <= weight + error <= weight + 60_000 / 4500


def test_sketches_move_to_other_workers_through_checkpoints():
    chance = random.Random(1)
    cluster = Cluster(flow_of(SKETCHES), {"input": [LINES]}, chance, batch_size=3)
    while cluster.run(25 + 2 * cluster.backlog):
        cluster.migrate()
    assert has_sketches(list(map(bytes, cluster.objects.values())))
    assert_right(cluster.outputs)


def test_a_worker_is_killed_when_the_checkpoint_holds_sketches(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with start(flow_of(SKETCHES), workers=1) as job:
        lines = job.input("input")
        lines.send_batch(LINES[:20])
        reach(job, lambda: has_sketches(committed()))
        own_workers()[0].send_signal(signal.SIGKILL)
        lines.send_batch(LINES[20:])
        lines.close()
        result = job.wait()
    assert result.restarts == 1
    assert_right(result)


def committed():
    """The objects of the newest checkpoint, less any that a later one has just removed."""
    manifest, store = newest(), FolderStore("checkpoints")
    if manifest is None:
        return []
    carried = [base64.b64decode(text) for text in manifest.carried.values()]
    return carried + [store.get(name) or b"" for name in manifest.objects]


def test_the_checker_finds_no_fault_in_a_program_on_its_own_sample(tmp_path):
    flow = flow_of(
        """many: table unique(32)[int] of string; spread: table quantile(3) of int;
        static sample_input := {{"a", "bb", "c"}, {"a"}};
        emit many[len(input)] <- input; emit spread <- len(input);"""
    )
    report = pointstamp_checker.check(
        flow, crashes=1, seed=1, schedules=8, strategy="random", folder=tmp_path
    )
    assert report
    assert report.properties["recovery-equivalence"] == "sampled"
