"""Each of River's checks passes a sound program, and fails with a planted fault."""

import math
from dataclasses import replace
from operator import itemgetter

import pytest

import pointstamp_checker as checker
from pointstamp.river import copies, firing, stations
from pointstamp.river.program import Input, Keys, Output, Program
from pointstamp.river.templates import duplicating
from pointstamp_checker.api import scenario_of
from pointstamp_checker.bench import Bench, Conditions, OutOfTimeError
from pointstamp_checker.choosers import no_preference
from pointstamp_checker.options import PROPERTY_NAMES
from pointstamp_checker.river.audit import audit_program
from pointstamp_checker.schedule import Setting
from tests.river.programs import (
    BY_FIRST,
    TOTALS,
    add_up,
    number,
    number_by_key,
    operator,
    optimised,
    program,
    same,
)

PAIRS = [[(0, "a"), (1, "a"), (0, "b"), (2, "b")], [(1, "c")]]
CHAIN = program(
    operator("spread", same, "in", "p", parallel=True),
    operator("count", number, "p", "out", "n"),
    sample=PAIRS,
)


@pytest.fixture
def check(tmp_path):
    def check_program(checked, properties=("brooklet-run", "optimisation"), **more):
        flow = optimised(checked) if isinstance(checked, Program) else checked
        options = {"seed": 0, "schedules": 2, "strategy": "random", "folder": tmp_path}
        return checker.check(flow, properties=properties, **options, **more)

    return check_program


def explanation(report, broken):
    (violation,) = report.violations
    assert violation.property == broken
    return violation.explanation


def test_true_annotations_hold(check):
    sound = program(
        operator("count", number_by_key, "in", "p", "n", parallel=True, keys=BY_FIRST),
        operator("last", lambda item, port: ([item[-1]],), "p", "q", parallel=True),
        operator("sum", add_up, "q", "out", "total", hears_ends=True, commutative=True),
        sample=PAIRS,
    )
    assert check(sound).properties == {"brooklet-run": "sampled", "optimisation": "sampled"}


def test_a_function_that_changes_an_item_does_not_change_the_models_messages(check):
    def grow(item, port):
        item.append(0)
        return ([len(item)],)

    wrap = operator("wrap", lambda item, port: ([[item]],), "in", "p")
    assert check(program(wrap, operator("grow", grow, "p", "out"), sample=PAIRS), "conformance")


def test_keys_are_true_of_an_operator_that_reports_all_its_state_at_each_end(check):
    assert check(program(TOTALS, sample=PAIRS), "optimisation")


@pytest.mark.parametrize(
    ("checked", "status"), [(CHAIN, "inapplicable"), (program(TOTALS, sample=PAIRS), "sampled")]
)
def test_a_program_that_needs_no_notification_can_hold(check, checked, status):
    report = check(checked, ("notification-safety", "termination"))
    assert report
    assert report.properties["notification-safety"] == status


def test_the_audit_stops_at_the_deadline():
    bench = Bench(scenario_of(optimised(CHAIN), 2), Conditions(frozenset(PROPERTY_NAMES)))
    bench.run(Setting(), no_preference, lock_step=False)
    bench.conditions = replace(bench.conditions, deadline=-math.inf)
    with pytest.raises(OutOfTimeError):
        audit_program(bench, is_brief=True)
    assert not bench.audited


def test_a_racing_program_is_still_a_brooklet_run(check):
    inputs = (Input("a", sample=[[1, 2]]), Input("b", sample=[[3, 4]]))
    output = Output("out", "out", order_dependent=True)
    assert check(Program(inputs, (output,), (operator("merge", number, "a b", "out", "n"),)))


def test_a_false_commutative_is_named_and_replays(check):
    flow = optimised(
        program(operator("count", number, "in", "out", "n", commutative=True), sample=PAIRS)
    )
    report = check(flow)
    assert "@Commutative is false of the operator count" in explanation(report, "optimisation")
    assert "@Commutative is false" in checker.replay(report.violations[0].file, flow).text


def test_false_keys_are_named(check):
    keys = Keys(("letter",), (itemgetter(1),))
    wrong = program(operator("count", number_by_key, "in", "out", "n", keys=keys), sample=PAIRS)
    text = explanation(check(wrong), "optimisation")
    assert "@Keys(letter) is false of the operator count" in text


@pytest.fixture
def forgetful_copies(monkeypatch):
    answer = copies.StatelessCopy._answer

    def unnumbered(self, port, parcel, time):
        answer(self, port, parcel._replace(number=None), time)

    monkeypatch.setattr(copies.StatelessCopy, "_answer", unnumbered)


def test_fission_that_forgets_order_is_caught(check, forgetful_copies):
    assert "when the program is optimised" in explanation(check(CHAIN), "optimisation")


def test_fission_is_judged_also_where_outputs_cannot_be_compared(check, forgetful_copies):
    racing = program(
        operator("spread", same, "in", "p", parallel=True),
        operator("fork", duplicating(2), "p", "q r"),
        operator("merge", number, "q r", "out", "n"),
        sample=PAIRS,
    )
    report = check(replace(racing, outputs=(Output("out", "out", order_dependent=True),)))
    assert "That run was of the optimised program." in explanation(report, "brooklet-run")


def test_state_that_is_wrongly_divided_is_no_brooklet_run(check):
    count = operator("count", number, "in", "out", "n", parallel=True, keys=BY_FIRST)
    report = check(program(count, sample=[[(n,) for n in range(6)]]), "brooklet-run")
    assert "but its firings produce" in explanation(report, "brooklet-run")


def test_firings_that_a_crash_undoes_are_left_out(check):
    assert check(CHAIN, "brooklet-run", crashes=1)


def test_state_that_a_crash_loses_is_no_brooklet_run_and_replays(check, monkeypatch):
    def forgetful(self, state):
        vars(self).update(state, variables=dict.fromkeys(state["variables"]))

    monkeypatch.setattr(firing.Memory, "__setstate__", forgetful, raising=False)
    flow = optimised(CHAIN)
    assert check(flow, "brooklet-run")
    report = check(flow, "brooklet-run", crashes=1)
    assert "and had a crash" in explanation(report, "brooklet-run")
    assert "and had a crash" in checker.replay(report.violations[0].file, flow).text


def reversing(send):
    return lambda self, desk, produced, time: send(self, desk, [q[::-1] for q in produced], time)


def dropping(send):
    return lambda self, desk, produced, time: send(self, desk, [q[:0] for q in produced], time)


def forgetting(take):
    return lambda self, memory, port, items: take(self, self.new_memory(), port, items)


def skipping(take):
    return lambda self, memory, port, items: take(self, memory, port, items[:1])


@pytest.mark.parametrize(
    ("owner", "method", "fault", "length", "symptom"),
    [
        (stations.Station, "send", reversing, 2, "but that queue begins with"),
        (stations.Station, "send", reversing, 1, "but its firings produce"),
        (stations.Station, "send", dropping, 2, "still in p"),
        (firing.Machine, "take", forgetting, 2, "from $n, which holds"),
        (firing.Machine, "take", skipping, 1, "which was given"),
    ],
)
def test_a_run_that_is_no_brooklet_run_is_caught(
    check, monkeypatch, owner, method, fault, length, symptom
):
    monkeypatch.setattr(owner, method, fault(getattr(owner, method)))
    short = replace(CHAIN, operators=(operator("count", number, "in", "out", "n"),))
    report = check(CHAIN if length == 2 else short, "brooklet-run")
    assert symptom in explanation(report, "brooklet-run")
