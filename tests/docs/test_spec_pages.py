import doctest
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from pointstamp_model import WITH_RECOVERY

DOCS = Path(__file__).parents[2] / "docs"
NAMES = [rule.name for rule in WITH_RECOVERY.values()]


@pytest.mark.parametrize("page", ["time.md", "occurrences.md"])
def test_the_examples_on_a_page_run(page):
    examples = "\n".join(
        re.findall(r"```pycon\n(.*?)```", (DOCS / "spec" / page).read_text(), re.S)
    )
    test = doctest.DocTestParser().get_doctest(examples, {}, page, page, 0)
    failed, attempted = doctest.DocTestRunner().run(test)
    assert attempted
    assert not failed


@pytest.fixture
def build(tmp_path):
    """Builds a site with this index page, and returns the errors if that fails."""
    for module in ("sphinx", "myst_parser", "furo"):
        pytest.importorskip(module, reason="needs the docs dependency group")

    def run(index):
        (tmp_path / "index.md").write_text(f"# Title\n\n{index}")
        arguments = ["-W", "--keep-going", "-q", "-c", DOCS, tmp_path, tmp_path / "_build"]
        command = [sys.executable, "-m", "sphinx", *arguments]
        result = subprocess.run(command, capture_output=True, text=True)
        return result.stderr if result.returncode else None

    return run


def showing(*names):
    return "".join(f"```{{rule}} {name}\n```\n" for name in names)


def test_the_specification_builds_and_needs_no_network(build, tmp_path):
    shutil.copytree(DOCS / "spec", tmp_path / "spec")
    assert build("```{toctree}\nspec/index\n```\n") is None
    pages = {page.stem: page.read_text() for page in (tmp_path / "_build/spec").glob("*.html")}
    assert (pages["rules"] + pages["recovery"]).count('class="conclusion') == len(NAMES)
    assert "<mo>⪯</mo>" in pages["rules"]
    assert pages["proof"].count("<strong>proved</strong>") == 6
    for text in pages.values():
        assert not re.search(r'<(script|link|img)[^>]*(src|href)="(https?:)?//', text)


@pytest.mark.parametrize(
    ("index", "error"),
    [
        (showing(*NAMES[1:]), f"the rule {NAMES[0]!r} is never shown"),
        (showing(*NAMES, "flush"), "the rule 'flush' is shown more than once"),
        (showing(*NAMES, "dream"), "there is no rule 'dream'"),
        (showing(*NAMES) + r"$\nonsense$", r"cannot typeset \nonsense"),
    ],
    ids=["never", "twice", "unknown rule", "bad mathematics"],
)
def test_a_faulty_page_fails_the_build(build, index, error):
    assert error in build(index)
