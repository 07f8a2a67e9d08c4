"""The small instances of locking: exhausted, and the three ways to make them deadlock."""

from dataclasses import replace

import pytest

import pointstamp_checker as checker
from pointstamp_checker.necessity import without
from pointstamp_checker.protocols.locking import INSTANCES, opaque
from pointstamp_checker.protocols.locking_breaches import NO_DEADLOCK
from pointstamp_spec import locking
from pointstamp_spec.brooklet_syntax import Program
from pointstamp_spec.language import stores
from pointstamp_spec.lock_classes import lock_classes, required_locks
from pointstamp_spec.rule_files import load_rules
from pointstamp_spec.rulebook import RULEBOOK
from tests.checker.protocols.test_propagation import first_breach, steps

BY_NAME = {instance.name.removeprefix("locking-"): instance for instance in INSTANCES}


@pytest.mark.parametrize(
    ("name", "size"), [("pipeline", 143), ("ring", 283), ("diamond", 192), ("loop", 484)]
)
def test_no_step_breaks_a_theorem(name, size):
    instance, states = BY_NAME[name], set()
    for machine, state, firing, following in steps(instance, RULEBOOK):
        assert instance.broken(machine, state, firing, following) is None
        states.add(state)
    assert len(states) == size


def test_the_naive_scheme_deadlocks():
    assert first_breach(BY_NAME["pipeline"], load_rules("naive-back-pressure")) == (
        NO_DEADLOCK,
        "deadlock: o2 waits for room in q; o3 waits for lock 0, which o2 holds",
    )


def test_the_naive_schemes_deadlock_replays_from_any_folder(tmp_path, monkeypatch):
    report = checker.check("even-min", rules="naive-back-pressure", schedules=1, folder=tmp_path)
    (violation,) = report.violations
    monkeypatch.chdir(tmp_path)
    assert "Deadlock: o2 waits for room in q" in checker.replay(violation.file).text


def test_locks_in_any_order_deadlock():
    theorem, message = first_breach(BY_NAME["ring"], without(RULEBOOK, "lock", "guard", 1))
    assert theorem == NO_DEADLOCK
    assert message.count("waits for lock") == 3


def test_a_cycle_deadlocks_if_its_feedback_queue_is_bounded_too():
    has_room = stores.lower_than(locking.backlog[locking.q], locking.capacity[locking.q])
    bounded = replace(locking.ENQUEUE, guards=(*locking.ENQUEUE.guards[:-1], has_room))
    assert first_breach(BY_NAME["loop"], {**RULEBOOK, "enqueue": bounded}) == (
        NO_DEADLOCK,
        "deadlock: o1 waits for room in forth; o2 waits for room in back",
    )


def test_variables_of_the_same_operators_share_a_lock_and_private_ones_have_none():
    operators = (
        opaque("f", "a", uses="own x y"),
        opaque("g", "b", uses="x y z"),
        opaque("h", "c", uses="z"),
        opaque("alone", "d", uses="other"),
    )
    program = Program(tuple("abcd"), (), operators)
    assert lock_classes(program) == [{"x", "y"}, {"z"}]
    assert required_locks(program) == {"f": {0}, "g": {0, 1}, "h": {1}, "alone": set()}
