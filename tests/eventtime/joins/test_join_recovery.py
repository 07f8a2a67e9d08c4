"""All three joins in one flow: in real processes that are killed, and under the checker."""

import os
import random
import signal
from functools import partial

import pointstamp as ps
import pointstamp_checker
from tests.eventtime.helpers import everything
from tests.eventtime.joins import oracle
from tests.eventtime.joins.flows import COLUMNS, ID, keyed, summary


def build(watch=lambda pair: pair, samples=(None, None, None), **timing):
    flow = ps.Dataflow()
    left = keyed(flow, "left", True, sample=samples[0], **timing)
    right = keyed(flow, "right", True, sample=samples[1], **timing)
    names = flow.input("names", COLUMNS, sample=samples[2])
    left.interval_join(right, -2, 3, how="outer").map(watch).records().map(summary).output("near")
    left.join_table(right, how="left").records().map(summary).output("as of")
    left.join_table(names).records().map(summary).output("named")
    return flow


def expected(left, right, names):
    return {
        "near": oracle.interval_join(left, right, -2, 3, "outer"),
        "as of": oracle.table_join(left, right, "left"),
        "named": oracle.query(
            "select s.key, s.id, t.id, s.time from s join t using (key)", s=left, t=names
        ),
    }


def found(*results):
    return {
        name: sorted((pair for each in results for pair in everything(each[name])), key=repr)
        for name in ("near", "as of", "named")
    }


def traffic(seed, count):
    rng = random.Random(seed)
    return [(rng.randrange(30), n // 5 - rng.choice([0, 0, 2, 4, 9]), n) for n in range(count)]


def kill_once(folder, pair):
    if pair[0] and ID(pair[0]) % 1000 == 999 and not (folder / str(ID(pair[0]))).exists():
        (folder / str(ID(pair[0]))).touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return pair


NAMES = [(key, 0, 1000 + key) for key in range(-400, 25)]


def test_files_are_joined_exactly_once_by_workers_that_are_killed(tmp_path):
    tables = {"left": traffic(1, 1500), "right": traffic(2, 1500), "names": NAMES}
    for name, rows in tables.items():
        lines = ["key,time,id", *(",".join(map(str, row)) for row in rows)]
        (tmp_path / f"{name}.csv").write_text("\n".join(lines))
    result = ps.run(
        build(partial(kill_once, tmp_path), delay=2, allowance=3),
        {name: tmp_path / f"{name}.csv" for name in tables},
        workers=2,
        epoch_size=100,
        checkpoint_dir=tmp_path / "saved",
        checkpoint_every=0.01,
    )
    assert result.restarts >= 1
    left, right = (oracle.not_late(tables[name], 5) for name in ("left", "right"))
    assert found(result) == expected(left, right, NAMES)


def test_what_is_kept_moves_to_another_number_of_workers(tmp_path):
    sides, results = {"left": traffic(3, 400), "right": traffic(4, 400)}, []
    for workers, part in [(1, slice(200)), (2, slice(200, None))]:
        flow = build(delay=2, allowance=3)
        with ps.start(flow, {"names": [NAMES]}, workers=workers, checkpoint_dir=tmp_path) as job:
            for name, rows in sides.items():
                job.input(name).send_epoch(rows[part])
            if results:
                results.append(job.close())
            else:
                assert all(job.probe(name).wait(0, 60) for name in ("near", "as of", "named"))
                job.stop()
                results.append(job.wait())
    left, right = (oracle.not_late(rows, 5) for rows in sides.values())
    assert found(*results) == expected(left, right, NAMES)


def test_the_checker_finds_no_schedule_or_crash_that_changes_a_result():
    left = [[(1, 1, 1), (2, 2, 2)], [(1, 9, 3)]]
    right = [[(1, 0, 4), (3, 7, 5)], [(1, 8, 6)]]
    results = {
        "near": {0: [(1, 1, 4, 1)], 1: [(2, 2, None, 2), (3, None, 5, 7), (1, 3, 6, 9)]},
        "as of": {0: [(1, 1, 4, 1)], 1: [(2, 2, None, 2), (1, 3, 6, 9)]},
        "named": {0: [(1, 1, 7, 1)], 1: [(1, 3, 7, 9)]},
    }
    flow = build(samples=(left, right, [[(1, 0, 7)]]))
    assert pointstamp_checker.check(flow, crashes=1, seed=1, expected=results, schedules=3)
