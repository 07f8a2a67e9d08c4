import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.checker.test_commands import write_flow

TESTS = """
import pointstamp as ps

def test_mine(check_flow):
    assert check_flow("mine.py", schedules=1, strategy="random").schedules > 1

def test_without_samples(check_flow):
    flow = ps.Dataflow()
    flow.input("numbers").output("out")
    check_flow(flow)
"""


def run_pytest(*arguments, folder="."):
    command = [sys.executable, "-m", "pytest", "-p", "pointstamp_checker.pytest_plugin", "-rA"]
    environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    return subprocess.run(
        [*command, *arguments], cwd=folder, env=environment, capture_output=True, text=True
    ).stdout


@pytest.mark.slow
def test_a_violation_fails_and_its_file_becomes_a_regression_test():
    write_flow("list")
    Path("tests").mkdir()
    Path("tests/test_mine.py").write_text(TESTS)
    Path("tests/other.json").write_text("{}")
    options = "--pointstamp-seed=4", "--pointstamp-schedules=20"
    output = run_pytest(*options)
    assert "2 failed" in output
    assert "What 'Pick' sends depends on" in output and "--pointstamp-seed=4" in output
    assert "inconclusive" in output and "pytest_plugin.py" not in output

    (saved,) = Path(".pointstamp").glob("*.json")
    shutil.move(saved, "tests/order.json")
    output = run_pytest("-k", "replay", folder="tests")
    assert "FAILED order.json::replay" in output and "determinism is violated" in output

    write_flow("sorted")
    assert "2 passed" in run_pytest(*options, "-k", "not without_samples")

    stale = Path("tests/order.json")
    stale.write_text(stale.read_text().replace('"stage": "input', '"stage": "renamed'))
    assert "no longer fits its flow" in run_pytest("-k", "replay")


def test_the_plugin_loads_nothing_heavy():
    Path("test_light.py").write_text(
        "import sys\n"
        "def test_light():\n"
        "    assert 'pointstamp_checker.pytest_plugin' in sys.modules\n"
        "    assert not {'z3', 'hypothesis', 'pyarrow', 'numpy', 'pointstamp'} & set(sys.modules)\n"
    )
    assert "1 passed" in run_pytest()
