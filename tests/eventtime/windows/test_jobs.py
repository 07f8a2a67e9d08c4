"""Windows in real processes: inputs that are left open, crashes, and other numbers of workers."""

import os
import pickle

import pytest

import pointstamp as ps
from pointstamp.recovery.core import RecoverableCore
from pointstamp.recovery.restoring import load_image
from pointstamp.recovery.store import FolderStore
from pointstamp.recovery.vault import Vault
from tests.eventtime.windows import oracle
from tests.eventtime.windows.helpers import COLUMNS, IS_THOROUGH, flat, running, same
from tests.recovery.processes import newest

KINDS = [ps.Tumbling(10), ps.Sliding(10, 3), ps.Session(5), ps.Count(2, 1)]
HEADER = "key,start,end,count,sum\n"


def every_kind(kinds, **options):
    """An output for each kind and each way of computing it, with sums as the values."""
    flow = ps.Dataflow()
    events = flow.events("events", COLUMNS, time="at", **options)
    for kind in kinds:
        by_column, by_function = events.key_by("key"), events.key_by(lambda row: row[0])
        on_rows = events.map(tuple).key_by(lambda row: row[0])
        by_column.window(kind).aggregate(total=("value", "sum")).output(f"{kind} columns")
        for form, keyed in (
            ("folded columns", by_column),
            ("computed", by_function),
            ("rows", on_rows),
        ):
            keyed.window(kind).fold(0, lambda total, row: total + row[2]).output(f"{kind} {form}")
    return flow


def send(flow, folder, workers, records, ends=False):
    with ps.start(flow, workers=workers, checkpoint_dir=folder) as job:
        handle = job.input("events")
        epoch = handle.epoch
        handle.send_epoch(records)
        if ends:
            return job.close()
        for name in flow.plan().outputs:
            assert job.probe(name).wait(epoch, timeout=60)
        job.stop()
        return job.wait()


@pytest.mark.parametrize("allowance", [0, 12] if IS_THOROUGH else [0])
def test_open_windows_move_to_other_numbers_of_workers(tmp_path, allowance):
    records = [(f"k{n % 7}", n // 3 - n * n % 11, n) for n in range(120)]
    flow = every_kind(KINDS, delay=3, allowance=allowance)
    parts = [(2, records[:40]), (3, records[40:80]), (1, records[80:])]
    runs = [send(flow, tmp_path, workers, part, ends=workers == 1) for workers, part in parts]
    for kind in KINDS:
        results, _ = oracle.expected(kind, records, 3, allowance)
        for form in "columns", "folded columns", "computed", "rows":
            found = {n: flat(run[f"{kind} {form}"]) for n, run in enumerate(runs)}
            same(found, [(*result[:3], sum(result[3]), *result[4:]) for result in results])


def saved_state(flow, folder):
    """All that the newest checkpoint restores of each operator, as bytes."""
    manifest, plan = newest(folder), flow.plan()
    vault = Vault(FolderStore(str(folder)), manifest.job, manifest.carried)
    state = []
    for worker, part in enumerate(manifest.workers):
        core = RecoverableCore(plan, worker, len(manifest.workers), manifest)
        load_image(core, part, vault, drops=False)
        for resident in core.residents.values():
            state += [table.entries for _, table in resident.context.store.tables()]
    return pickle.dumps(state)


@pytest.mark.parametrize("allowance", [0, 12] if IS_THOROUGH else [0])
def test_no_key_is_left_once_its_windows_have_closed(tmp_path, allowance):
    flow = every_kind([*KINDS[:3], ps.Count(1)], allowance=allowance)
    send(flow, tmp_path, 2, [(f"early {n}", 1, 1) for n in range(1000)])
    assert saved_state(flow, tmp_path).count(b"early") >= 1000
    closed = send(flow, tmp_path, 2, [("last", 40, 1)])
    assert len(flat(closed[f"{ps.Session(5)} rows"])) == 1000
    state = saved_state(flow, tmp_path)
    assert b"last" in state
    assert b"early" not in state


def text_of(path):
    return path.read_text() if path.exists() else ""


def example(folder, source, *options):
    outputs = ["--output", "totals=totals.csv", "--output", "late=late.csv"]
    return running(
        ["window", "--input", f"events={source}", *outputs, "--workers", "2", *options], folder
    )


def test_a_window_closes_at_once_while_the_input_is_open(tmp_path):
    os.mkfifo(tmp_path / "events.csv")
    with example(tmp_path, "events.csv") as job, (tmp_path / "events.csv").open("w") as pipe:
        print("key,time,value\na,1,1\na,5,1\na,12,1", file=pipe, flush=True)
        job.until(lambda: text_of(tmp_path / "totals.csv") == HEADER + "a,0,10,2,2\n")


def test_a_window_closes_once_across_crashes(tmp_path):
    events, totals, late = (tmp_path / f"{name}.csv" for name in ("events", "totals", "late"))
    options = ["--checkpoint-dir", "checkpoints", "--checkpoint-every", "0.05"]

    def crash_after(lines, condition):
        with events.open("a") as file:
            file.write(lines)
        with example(
            tmp_path, "events.csv", "--input-option", "events.follow=true", *options
        ) as job:
            job.until(condition)

    # Once the late row is published, a checkpoint has the row before it.
    crash_after("key,time,value\na,1,5\na,0,9\n", lambda: "a,0,9" in text_of(late))
    assert "a," not in text_of(totals)
    crash_after("b,12,7\n", lambda: "a," in text_of(totals))
    crash_after("a,3,2\n", lambda: "a,3,2" in text_of(late))
    assert totals.read_text() == HEADER + "a,0,10,1,5\n"
    assert late.read_text() == "key,time,value\na,0,9\na,3,2\n"
