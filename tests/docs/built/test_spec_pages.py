"""One site with several faults. That the real manual has none is for `tox -e docs` to show."""

import re

import pytest

from pointstamp_spec.rulebook import RULEBOOK
from tests.docs import sites

SHOWN = [name for name in RULEBOOK if name != "learn"]
ERRORS = [
    "the rule 'learn' is never shown",
    "the rule 'flush' is shown more than once",
    "there is no rule 'dream'",
    r"cannot typeset \nonsense",
    "undefined label: 'theorem-of-nothing'",
]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    index = sites.showing(*SHOWN, "flush", "dream") + "$\\nonsense$ {ref}`theorem-of-nothing`"
    index += "\n\n```{axioms}\n```"
    return sites.build(tmp_path_factory.mktemp("site"), index, sites.one_small_theorem)


def test_each_fault_fails_the_build_and_nothing_else_does(site):
    finished, _ = site
    assert finished.returncode
    assert [error for error in ERRORS if error not in finished.stderr] == []
    complaints = re.findall(r"(?:WARNING|ERROR): (.*)", finished.stderr)
    unexpected = [text for text in complaints if not any(error in text for error in ERRORS)]
    assert [text for text in unexpected if "rule-flush" not in text] == []


def test_each_rule_has_its_inference_rule_and_a_worked_step(site):
    index = site[1]["index.html"]
    assert index.count('class="conclusion') == index.count('class="worked-step') == len(SHOWN) + 1
    assert "Sum.total = 7" in index
    assert "<mo>⪯</mo>" in index


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("WorkerCore._notify", "_notify"),
        ("notify-early", "mutant"),
        ("Ledger.check_fence", "check_fence"),
    ],
)
def test_a_link_into_the_source_leads_to_its_line(site, text, line):
    _, pages = site
    links = re.findall(
        r'<a [^>]*href="(source/[^"#]+)#([^"]+)"[^>]*>(.*?)</a>', pages["index.html"]
    )
    page, anchor = next((page, anchor) for page, anchor, shown in links if f">{text}<" in shown)
    assert line in re.search(f'id="{anchor}".*', pages[page])[0]


def test_a_theorem_has_a_page_with_its_status_its_parts_and_its_axioms(site):
    (theorem,) = sites.one_small_theorem()
    page = site[1][f"spec/theorems/{theorem.name}.html"]
    assert "status-proved" in page
    assert "<svg" in page.partition("The lemma graph")[2]
    assert [e.statement.name for e in theorem.lemmas if f">{e.statement.name}<" not in page] == []


def test_no_page_loads_anything_from_the_network(site):
    for text in site[1].values():
        assert not re.search(r'<(script|link|img)[^>]*(src|href)="(https?:)?//', text)
    for sheet in (sites.ROOT / "docs" / "_static").glob("*.css"):
        assert not re.search(r"url\(.?(https?:)?//", sheet.read_text())
