"""A script's job on files, with every kind of local source and sink, stuck in a loop."""

import csv
import gzip
import json
import os
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

import pointstamp as ps
from tests.stored.jobs.job import HOLD, wait_for

NUMBERS = range(1, 31)
INPUTS = {
    "csv": "in.csv",
    "glob": "in-*.txt",
    "zipped": "in.jsonl.gz",
    "parquet": "in.parquet",
    "listed": [[(1,), (2,)], [(3,)], [(4,)]],
}
OUTPUTS = {
    "csv": "out.csv",
    "zipped": "out.jsonl.gz",
    "parquet": "out.parquet",
    "parts": "parts.parquet/",
    "sql": "sqlite:///out.db?table=numbers",
    "totals": "totals.csv",
    "csv.dead-letters": "dead.jsonl",
}


def interrupt():
    shutil.copy(Path(__file__).parent / "programs" / "script.py", "script.py")
    lines = "".join(f"{number}\n" for number in NUMBERS)
    Path("in.csv").write_text(f"n\nbad\n{lines}")
    Path("in-1.txt").write_text(lines)
    Path("in-2.txt").write_text(lines)
    Path("in.jsonl.gz").write_bytes(gzip.compress("".join(f"[{n}]\n" for n in NUMBERS).encode()))
    pq.write_table(pa.table({"n": NUMBERS}), "in.parquet", row_group_size=7)
    with _start() as job:
        job.input("sent").send_epoch([(100,)])
        job.probe("totals").wait(0)
        job.input("sent").send((101,))
        wait_for(Path(os.environ[HOLD]).exists)
        time.sleep(1)
        job.stop()
        job.wait()


def resume():
    published = Path("out.csv").read_bytes()
    with _start() as job:
        assert (job.input("sent").epoch, job.input("sent").records) == (1, 2)
        job.input("sent").send((102,))
    assert published and Path("out.csv").read_bytes().startswith(published)

    with closing(sqlite3.connect("out.db")) as database:
        in_table = [n for (n,) in database.execute("select n from numbers")]
    numbers = {
        "csv": [int(row["n"]) for row in _rows("out.csv")],
        "zipped": [
            json.loads(n)[0] for n in gzip.decompress(Path("out.jsonl.gz").read_bytes()).split()
        ],
        "parquet": pq.read_table("out.parquet")["n"].to_pylist(),
        "parts": pq.read_table("parts.parquet")["n"].to_pylist(),
        "sql": in_table,
    }
    found = {name: sorted(each) for name, each in numbers.items()}
    found["totals"] = {row["parity"]: int(row["total"]) for row in _rows("totals.csv")}
    found["dead"] = [
        json.loads(line)["text"] for line in Path("dead.jsonl").read_text().splitlines()
    ]

    whole = sorted([*NUMBERS] * 5 + [1, 2, 3, 4, 100, 101, 102])
    odd = sum(number for number in whole if number % 2)
    others = {"totals": {"ODD": odd, "EVEN": sum(whole) - odd}, "dead": ["bad"]}
    return found, dict.fromkeys(numbers, whole) | others


def _start():
    options = {"workers": 2, "epoch_size": 10, "checkpoint_every": 0.5}
    return ps.start("script.py", INPUTS, OUTPUTS, checkpoint_dir="checkpoints", **options)


def _rows(path):
    return csv.DictReader(Path(path).read_text().splitlines())
