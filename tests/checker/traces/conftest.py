import json
import re
from pathlib import Path

import pytest

from tests.checker.traces.doctoring import RECORDED, load

MANUAL = Path(__file__).parents[3] / "docs" / "traces.md"


@pytest.fixture
def manual():
    return MANUAL.read_text()


@pytest.fixture
def example(manual):
    """The trace in the manual."""
    return list(map(json.loads, re.search(r"```json\n(.*?)```", manual, re.S)[1].splitlines()))


@pytest.fixture
def recorded():
    return load(RECORDED)
