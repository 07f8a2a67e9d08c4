from pathlib import Path

import pytest

from pointstamp_spec import (
    accumulation,
    delivery,
    fencing,
    partitions,
    propagation,
    recovery,
    rules,
    watermarks,
)
from pointstamp_spec.errors import PointstampError
from pointstamp_spec.language.terms import Read
from pointstamp_spec.rule_files import changed_names, load_rules
from pointstamp_spec.rulebook import RULEBOOK

IMPORTS = """\
from dataclasses import replace
from pointstamp_spec.language import operators as op
from pointstamp_spec.language.terms import Sort, Variable
from pointstamp_spec.recovery import CRASH
from pointstamp_spec.rules import *
"""
HASTY = "replace(NOTIFY, guards=NOTIFY.guards[:-1])"


@pytest.fixture
def load(tmp_path):
    def load(text, imports=IMPORTS):
        path = tmp_path / "mine.py"
        path.write_text(imports + text)
        return load_rules(path)

    return load


@pytest.mark.parametrize(
    "text",
    [
        f"NOTIFY = {HASTY}",
        f"HASTY = {HASTY}",
        f"RULES = [{HASTY}]",
        f"RULES = {{'any': {HASTY}}}",
        f"ONE = {HASTY}; SAME = {HASTY}; RULES = (ONE,)",
    ],
)
def test_a_rule_replaces_the_one_of_its_name(load, text):
    rulebook = load(text)
    assert list(rulebook) == list(RULEBOOK)
    assert changed_names(rulebook) == ["notify"]
    assert rulebook["notify"].guards == rules.NOTIFY.guards[:-1]
    assert rulebook["notify"].updates == rules.NOTIFY.updates


def test_an_edited_copy_of_the_specification_changes_only_what_was_edited(load):
    text = Path(rules.__file__).read_text()
    rulebook = load(text.replace("(op.nonzero(unsent[p]),)", "(op.nonzero(view[p]),)"), "")
    assert changed_names(rulebook) == ["flush"]
    (read,) = rulebook["flush"].guards[0].arguments
    assert isinstance(read, Read)
    assert (read.variable, read.indices) == (rules.view, (rules.p,))
    assert rulebook["flush"].updates == rules.FLUSH.updates


@pytest.mark.parametrize(
    "module",
    [rules, recovery, propagation, accumulation, fencing, delivery, partitions, watermarks],
)
def test_a_copy_that_is_not_edited_changes_nothing(load, module):
    with pytest.raises(PointstampError, match="changes no rule"):
        load(Path(module.__file__).read_text(), "")


def test_a_file_may_define_an_operator(load):
    rulebook = load(
        "@op.operator([Sort.WORKER], Sort.TRUTH, 'first')\n"
        "def is_first(worker): return worker == 0\n"
        "FLUSH = replace(FLUSH, guards=[is_first(p)])"
    )
    assert rulebook["flush"].guards[0].operator.meaning(0)


def test_a_file_may_be_saved_as_windows_saves_it(tmp_path):
    path = tmp_path / "mine.py"
    path.write_text(f"{IMPORTS}# é\nNOTIFY = {HASTY}", encoding="utf-8-sig", newline="\r\n")
    assert changed_names(load_rules(path)) == ["notify"]


def test_what_a_file_prints_is_no_result(load, capsys):
    load(f"print('hello'); NOTIFY = {HASTY}")
    assert capsys.readouterr() == ("", "hello\n")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "changes no rule"),
        ("NOTIFY = replace(NOTIFY, prose='Other words.')", "changes no rule"),
        ("\nx = (", r"mine.py, line 7: '\(' was never closed"),
        ("1 / 0", "mine.py, line 6: ZeroDivisionError"),
        ("raise SystemExit(4)", "line 6: SystemExit"),
        ("op.nonzero(p)", r"line 6: TypeError: nonzero takes \['COUNTS'\]"),
        ("A = replace(NOTIFY, name='notfy')", "A is named 'notfy'.*did you mean 'notify'"),
        ("A = replace(NOTIFY, name='zzz')", "there are: start, feed"),
        (f"A = {HASTY}; B = replace(NOTIFY, guards=())", "A and B both replace the rule 'notify'"),
        ("RULES = 3", "RULES must be a list"),
        ("RULES = [FLUSH, 3]", "member 2 of RULES is not a rule"),
        ("A = replace(FLUSH, parameters=(p, q))", r"parameters cannot change from \(worker\)"),
        ("A = replace(FEED, outcome=())", "outcome cannot change"),
        ("A = replace(FLUSH, guards=(op.differ(p, q),))", r"guards\[0\]: nothing binds .*'sender'"),
        ("A = replace(FEED, guards=(op.any_claim(requested),))", "nothing binds .*'requested'"),
        ("A = replace(FLUSH, guards=(view[p],))", "not a truth: its sort is COUNTS"),
        ("A = replace(FLUSH, guards=(not FLUSH.guards[0],))", "line 6: .*cannot take one"),
        ("A = replace(FEED, guards=(FEED.guards[0] and FEED.guards[1],))", "line 6: .*`and`"),
        ("A = replace(FEED, guards=(FEED.guards[0] or FEED.guards[1],))", "line 6: .*`or`"),
        ("A = replace(FLUSH, guards=(p == q,))", "False is not a term; use the"),
        (
            "A = replace(LEARN, updates=(view[p].becomes(op.zero(), for_each=r),))",
            r"'learn', updates\[0\]: the for_each name 'peer' \(r\) is no index of 'view'",
        ),
        ("A = replace(LEARN, updates=(view[r].becomes(op.zero(), for_each=(r, r)),))", "twice"),
        ("A = replace(CRASH, guards=(op.among(p, down[()]),))", "'crash'.*may be the supervisor"),
        ("A = replace(CRASH, updates=(view[p].becomes(op.zero()),))", "may be the supervisor"),
        ("A = replace(FLUSH, guards=FLUSH.guards[0])", "guards must be a tuple"),
        ("A = replace(FLUSH, contract=FLUSH.guards)", "runs no callback"),
        ("A = replace(FLUSH, updates=(view[p],))", "not an update"),
        ("A = replace(FLUSH, updates=FLUSH.updates * 2)", "two updates assign to 'view'"),
        (
            "A = replace(FLUSH, updates=(view[p].becomes(op.zero(), for_each=t),))",
            "cannot range over the sort TIME",
        ),
        (
            "A = replace(FLUSH, guards=(Variable('mine', (), Sort.TRUTH, '')[()],))",
            "no variable 'mine'",
        ),
        (
            "A = replace(FLUSH, guards=(Variable('view', (), Sort.TRUTH, '')[()],))",
            "'view' must keep its indices",
        ),
        (
            "@op.operator([Sort.COUNTS], Sort.TRUTH, '')\n"
            "def nonzero(counts): return True\n"
            "A = replace(FLUSH, guards=(nonzero(unsent[p]),))",
            "another operator called 'nonzero'",
        ),
        (f"INITIALLY = INITIALLY[:1]; A = {HASTY}", "only rules can be replaced"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(load, text, message):
    with pytest.raises(PointstampError, match=message):
        load(text)


def test_a_file_that_cannot_be_read_is_refused(tmp_path):
    with pytest.raises(PointstampError, match="there is no rules file"):
        load_rules(tmp_path / "none.py")
    with pytest.raises(PointstampError, match="cannot be read"):
        load_rules(tmp_path)
