import os
import subprocess
from pathlib import Path

import pytest

FOLDER = Path(__file__).parent


@pytest.fixture(scope="session")
def witness():
    """Runs the Rust program, and returns the lines that it prints."""
    if not os.environ.get("POINTSTAMP_TEST_WITNESS"):
        pytest.skip("the witness needs Rust; run it with `tox -e witness`")
    subprocess.run(["cargo", "build", "--quiet"], cwd=FOLDER, check=True)
    program = FOLDER / os.environ.get("CARGO_TARGET_DIR", "target") / "debug" / "witness"

    def run(*arguments, given=""):
        command = [program, *map(str, arguments)]
        return subprocess.check_output(command, input=given, text=True, timeout=60).splitlines()

    return run
