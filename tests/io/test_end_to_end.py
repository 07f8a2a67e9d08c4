import csv
import gzip
import subprocess
import sys

import pytest

import pointstamp as ps
from pointstamp.errors import InputError
from tests.io.drive import EDGES, saved

# Large enough for several blocks, since the workers do not see a patched block size.
ROWS = [(n, n * 1_000_003) for n in range(120_000)]
TEXT = "src,dst\n" + "".join(f"{src},{dst}\n" for src, dst in ROWS)

ECHO = """
import pointstamp as ps
flow = ps.Dataflow()
flow.input("lines").map(str.upper).output("loud")
ps.run(flow, {"lines": "-"}, outputs={"loud": "-"}, workers=2)
"""


def copying(columns):
    flow = ps.Dataflow()
    flow.input("rows", columns=columns).output("rows", columns=list(columns))
    return flow


def test_workers_agree_on_the_epochs_of_a_file(tmp_path):
    path = saved(tmp_path, "a.csv", TEXT)
    result = ps.run(copying(EDGES), {"rows": path}, workers=3, epoch_size=50_000)
    epochs = {epoch: sorted(rows) for epoch, rows in result["rows"].items()}
    assert epochs == {0: ROWS[:50_000], 1: ROWS[50_000:100_000], 2: ROWS[100_000:]}


def test_rows_survive_a_chain_of_formats(tmp_path):
    source = saved(tmp_path, "a.csv", TEXT)
    for name in ("b.parquet", "c/", "d.txt", "e.tsv.gz"):
        target = f"{tmp_path}/{name}"
        ps.run(copying(EDGES), {"rows": source}, outputs={"rows": target}, workers=2)
        source = target
    with gzip.open(source, "rt", newline="") as file:
        header, *rows = csv.reader(file, delimiter="\t")
    assert header == ["src", "dst"]
    assert sorted((int(src), int(dst)) for src, dst in rows) == ROWS


def test_bad_input_is_named_and_the_old_output_stays(tmp_path):
    bad, old = saved(tmp_path, "a.csv", TEXT + "1,x\n"), saved(tmp_path, "b.csv", "old")
    with pytest.raises(InputError, match=r"a\.csv, line 120002: column 'dst' holds 'x'"):
        ps.run(copying(EDGES), {"rows": bad}, outputs={"rows": old}, workers=2, epoch_size=10_000)
    assert (old.read_text(), sorted(tmp_path.iterdir())) == ("old", [bad, old])


def test_a_line_goes_through_while_standard_input_stays_open():
    pipes = dict.fromkeys(["stdin", "stdout"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", ECHO], text=True, **pipes) as job:
        job.stdin.write("hello\n")
        job.stdin.flush()
        assert job.stdout.readline() == "HELLO\n"
    assert job.returncode == 0
