"""The libraries need nothing of the engine that users lack, and their own names are documented."""

import ast
from pathlib import Path

import pytest

from pointstamp import graph, learning

REFERENCE = Path(__file__).parents[2] / "docs" / "api.md"
# How numbers are spelt is no part of the engine.
ALLOWED = {"pointstamp", "pointstamp.io.reading.numbers"}


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            yield from (prefix + alias.name for alias in node.names)


@pytest.mark.parametrize("library", [graph, learning])
def test_a_library_is_built_on_the_public_api(library):
    names = {
        name for path in Path(library.__file__).parent.glob("*.py") for name in imports_of(path)
    }
    ours = {name for name in names if name.startswith("pointstamp")}
    assert "pointstamp" in ours
    assert {name for name in ours - ALLOWED if not name.startswith(library.__name__)} == set()


@pytest.mark.parametrize("library", [graph, learning])
def test_the_reference_has_all_its_names(library):
    words = set(REFERENCE.read_text().replace("()", "").split())
    assert {f"{library.__name__}.{name}" for name in library.__all__} <= words
