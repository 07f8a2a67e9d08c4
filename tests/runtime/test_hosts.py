"""The places from which people start flows, none of which has an importable main module."""

import subprocess
import sys

import pytest

PROGRAM = """
import collections, enum
import pointstamp as ps
print("top level")
Size = enum.Enum("Size", "SMALL LARGE")
Sized = collections.namedtuple("Sized", "size number")
LIMIT = 2
class Tag(ps.Vertex):
    def on_recv(self, port, record, time):
        self.send_by(0, Sized(Size.LARGE if record > LIMIT else Size.SMALL, record), time)

flow = ps.Dataflow()
flow.input("in").map(lambda n: n + 1).apply(Tag).exchange(lambda r: r.size).max(lambda r: r.number).output("out")
(largest,) = ps.run(flow, {"in": [[1, 2]]}, workers=2)["out"][0]
print("result", type(largest) is Sized, largest.size is Size.LARGE, largest.number)
"""  # noqa: E501

IN_A_NOTEBOOK = """
import sys
from jupyter_client.manager import run_kernel
with run_kernel(kernel_name="python3") as kernel:
    kernel.execute_interactive(sys.stdin.read(), timeout=100)
"""


@pytest.mark.parametrize("host", ["script", "repl", "notebook"])
def test_a_flow_with_lambdas_and_classes_runs_from(host, tmp_path):
    (tmp_path / "script.py").write_text(PROGRAM)
    arguments = {"script": ["script.py"], "repl": ["-i"], "notebook": ["-c", IN_A_NOTEBOOK]}[host]
    finished = subprocess.run(
        [sys.executable, *arguments], input=PROGRAM, cwd=tmp_path, capture_output=True, text=True
    )
    assert finished.stdout.splitlines() == ["top level", "result True True 3"], finished.stderr
