import os
import random
import signal
import subprocess
import sys
import time
from collections import Counter

import pytest

import pointstamp as ps
from tests.io.databases import PASSWORD

EPOCH_SIZE = 100
KILLS = 4

# Slow enough to be killed in the middle, and with state that a checkpoint must keep.
FLOW = """
import time
import pointstamp as ps

class RunningCount(ps.Vertex):
    def __init__(self):
        self.seen = {}

    def on_recv(self, port, word, time_):
        time.sleep(0.001)
        self.seen[word] = self.seen.get(word, 0) + 1
        self.send_by(0, (word, self.seen[word]), time_)

flow = ps.Dataflow()
counts = flow.input("words").exchange(str).apply(RunningCount)
counts.output("counts", columns=["word", "n"])
"""


def rows_in(database):
    return database.run("SELECT * FROM t") if "t" in database.tables() else []


def test_two_outputs_share_a_database(database):
    flow = ps.Dataflow()
    numbers = flow.input("numbers")
    for name, factor in ("a", 1), ("b", 10), ("c", 100):
        numbers.map(lambda n, factor=factor: n * factor).output(name)
    outputs = {"a": database.url(), "b": database.url(), "c": database.url("other")}
    ps.run(flow, {"numbers": [[1, 2], [3]]}, outputs, workers=2)
    assert sorted(rows_in(database)) == [(1,), (2,), (3,), (10,), (20,), (30,)]
    assert sorted(database.run("SELECT * FROM other")) == [(100,), (200,), (300,)]


@pytest.mark.slow
def test_a_job_that_is_killed_and_run_again_writes_each_row_once(database, tmp_path):
    chance = random.Random(1)
    words = [f"{chance.randrange(50):03}" for _ in range(8_000)]
    expected = [(word, n + 1) for word, total in Counter(words).items() for n in range(total)]
    (tmp_path / "words.txt").write_text("\n".join(words))
    (tmp_path / "flow.py").write_text(FLOW)
    options = (
        f"--workers 2 --epoch-size {EPOCH_SIZE} --checkpoint-dir state --checkpoint-every 0.05"
    )
    command = [sys.executable, "-m", "pointstamp", "run", "flow.py", *options.split()]
    command += ["--input", "words=words.txt", "--output", f"counts={database.url()}"]

    seen = []
    for _ in range(KILLS):
        with subprocess.Popen(command, cwd=tmp_path, start_new_session=True) as job:
            while len(rows_in(database)) == len(seen):
                assert job.poll() is None
                time.sleep(0.01)
            time.sleep(chance.uniform(0, 0.1))
            os.killpg(job.pid, signal.SIGKILL)
        before, seen = seen, rows_in(database)
        assert Counter(before) <= Counter(seen) < Counter(expected)

    for _ in range(2):  # To the end, and then once more.
        subprocess.run(command, cwd=tmp_path, check=True)
        assert sorted(rows_in(database)) == sorted(expected)
    stored = [path.read_bytes() for path in (tmp_path / "state").rglob("*") if path.is_file()]
    assert stored
    assert not any(PASSWORD.encode() in content for content in stored)
