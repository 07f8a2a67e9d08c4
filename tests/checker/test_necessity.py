import json

import pytest

from pointstamp_checker import necessity, replay
from pointstamp_checker.necessity import survey, without
from pointstamp_checker.traces.explaining import written
from pointstamp_spec.rulebook import RULEBOOK

# The proofs hold without these. Every other term must have a bad run.
NEEDLESS = {
    ("start", "contract", "within"),
    ("feed", "contract", "within"),
    ("notify", "contract", "within"),
    ("commit", "guard", "negation(owed)"),
    ("publish", "guard", "nobody(down)"),
    ("upload", "guard", "claimed[run]"),
    ("enqueue", "guard", "negation(busy[operator])"),
}


@pytest.fixture(scope="module")
def surveyed():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(necessity, "search", lambda *_, **__: pytest.fail("a stored run is stale"))
        return survey()


def test_every_guard_and_clause_is_surveyed(surveyed):
    terms = [(r.name, term) for r in RULEBOOK.values() for term in (*r.guards, *r.contract)]
    assert [(each.rule, each.term) for each in surveyed] == terms


def test_all_but_a_few_have_a_bad_run(surveyed):
    lacking = [each for each in surveyed if each.refutation is None]
    assert len(lacking) == len(NEEDLESS)
    for rule, kind, text in NEEDLESS:
        assert any((e.rule, e.kind) == (rule, kind) and text in written(e.term) for e in lacking)


@pytest.mark.slow
def test_each_bad_run_replays_and_needs_its_term_to_be_gone(surveyed, tmp_path):
    file = tmp_path / "run.json"
    for each in [each for each in surveyed if each.refutation]:
        each.refutation.save(file)
        assert each.refutation.message[1:] in replay(file).text
        standard = {"rules": {"file": None, "without": None, "changed": []}}
        file.write_text(json.dumps(json.loads(file.read_text()) | standard))
        assert replay(file), (each.rule, each.kind, each.index)


def test_a_stored_run_that_does_not_fit_is_searched_for_again(surveyed, tmp_path, monkeypatch):
    witnesses = json.loads(necessity.WITNESSES.read_text())
    key = next(key for key in witnesses if key.startswith("notify guard: for every"))
    witnesses[key]["actions"].pop()
    monkeypatch.setattr(necessity, "WITNESSES", tmp_path / "witnesses.json")
    necessity.WITNESSES.write_text(json.dumps(witnesses))
    again = [each.refutation and each.refutation.theorem for each in survey()]
    assert again == [each.refutation and each.refutation.theorem for each in surveyed]


def test_without_removes_one_term_and_leaves_the_rest():
    weaker = without(RULEBOOK, "feed", "contract", 0)
    assert weaker["feed"].contract == RULEBOOK["feed"].contract[1:]
    assert weaker["feed"].guards == RULEBOOK["feed"].guards
    assert {**weaker, "feed": RULEBOOK["feed"]} == RULEBOOK
