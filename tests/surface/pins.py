"""A pin is a text file that says what users may rely on. A release may only add to it.

With POINTSTAMP_REWRITE_PINS=1, the tests write today's text into the pins.
"""

import difflib
import os
from pathlib import Path

import pytest

FOLDER = Path(__file__).parent


def assert_pinned(name, lines):
    path, lines = FOLDER / name, list(lines)
    if os.environ.get("POINTSTAMP_REWRITE_PINS"):
        path.write_text("".join(f"{line}\n" for line in lines))
    changes = difflib.unified_diff(path.read_text().splitlines(), lines, name, "today", lineterm="")
    if text := "\n".join(changes):
        pytest.fail(
            f"{text}\n\nWhat was released must keep working. If this only adds to it, run the test "
            "again with POINTSTAMP_REWRITE_PINS=1.",
            pytrace=False,
        )
