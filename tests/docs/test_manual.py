import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [
    page for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")] if BLOCK.search(page.read_text())
]
SESSION = re.compile(r"^```pycon\n(.*?)^```", re.MULTILINE | re.DOTALL)
SESSION_PAGES = [page for page in ROOT.glob("docs/spec/*.md") if SESSION.search(page.read_text())]


def needs_warp(page):
    return any(
        re.search(r"pointstamp\b.*\bwarp\b", each) for each in BLOCK.findall(page.read_text())
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", sorted(PAGES), ids=lambda page: page.name + "-with-warp" * needs_warp(page)
)
def test_a_pages_examples_run_in_order_as_one_script(page, tmp_path):
    if needs_warp(page) and not os.environ.get("POINTSTAMP_TEST_WARP"):
        pytest.skip("needs the extra; `tox -e warp` runs it")
    (tmp_path / "page.py").write_text("\n".join(BLOCK.findall(page.read_text())))
    finished = subprocess.run(
        [sys.executable, "page.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert finished.returncode == 0, finished.stderr


@pytest.mark.parametrize("page", sorted(SESSION_PAGES), ids=lambda page: page.name)
def test_a_pages_sessions_give_what_it_shows(page):
    examples = "\n".join(SESSION.findall(page.read_text()))
    test = doctest.DocTestParser().get_doctest(examples, {}, page.name, page.name, 0)
    failed, attempted = doctest.DocTestRunner().run(test)
    assert attempted
    assert not failed


def test_ci_runs_the_readmes_test_command():
    (command,) = re.findall(r"^python3 .*tox$", (ROOT / "README.md").read_text(), re.MULTILINE)
    assert command in (ROOT / ".ci" / "run").read_text()
