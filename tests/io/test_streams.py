import gzip
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from pointstamp.io.paths import source_for
from pointstamp.io.source import Advance, SourceContext
from tests.io.drive import read, refusal, saved, without_bookmarks

ZIPPED = gzip.compress(b"".join(b"%d\n" % n for n in range(1000)))

FIRST_LINE_ONLY = """
import queue, threading, time
from pointstamp.io.paths import source_for
from pointstamp.io.source import SourceContext

batches = queue.Queue()
def pump():
    for batch in source_for("-").read(SourceContext("input")):
        if isinstance(batch, list):
            batches.put(batch)
threading.Thread(target=pump, daemon=True).start()
print(batches.get())
time.sleep(0.1)
"""


def test_joined_gzip_files_read_as_one(tmp_path):
    path = saved(tmp_path, "a.txt.gz", gzip.compress(b"a\nb") + gzip.compress(b"c\n"))
    assert read(path) == ["a", "bc"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt.gz", ZIPPED[:500], "cut short"),
        ("a.txt.gz", ZIPPED[:-3], "cut short"),
        ("a.txt.gz", ZIPPED[:-8] + bytes(8), "damaged"),
        ("a.txt.gz", ZIPPED[:20] + bytes(50) + ZIPPED[70:], "damaged"),
        ("a.txt.gz", b"plain\n", "Not a gzipped file"),
        ("a.txt", ZIPPED, "give it a name that ends in .gz"),
    ],
    ids=["half", "no trailer", "checksum", "zeros", "plain", "misnamed"],
)
def test_bad_gzip_is_refused(name, content, cause, tmp_path):
    assert cause in refusal(saved(tmp_path, name, content))


def test_a_pipe_delivers_records_and_ends_epochs_without_waiting_for_more(tmp_path):
    path = tmp_path / "live.csv"
    os.mkfifo(path)
    source = source_for(path)
    assert (source.parallel, source.bounded) == (False, False)
    items = without_bookmarks(source.read(SourceContext("input", epoch_size=1)))
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(next, items)
        with path.open("wb", buffering=0) as pipe:
            pipe.write(b'a\n1\n"2\n')
            assert first.result(10) == [{"a": "1"}]
            assert pool.submit(next, items).result(10) == Advance(1)
            pipe.write(b'3"')
    assert list(items) == [[{"a": "2\n3"}], Advance(2)]


def test_python_exits_cleanly_while_a_thread_waits_for_standard_input():
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", FIRST_LINE_ONLY], text=True, **pipes) as child:
        child.stdin.write("first\nunfinished")
        child.stdin.flush()
        assert child.wait(30) == 0
        assert (child.stdout.read(), child.stderr.read()) == ("['first']\n", "")
