import json
import os
import subprocess
import sys
import time
from collections import Counter
from dataclasses import asdict
from itertools import islice
from random import Random

import pytest

import pointstamp as ps
from pointstamp_checker.bench import OutOfTimeError
from pointstamp_checker.moves import Ask
from pointstamp_checker.solver import Enumeration
from pointstamp_checker.solver.unrolling import Question, UnknownError, Unrolling
from pointstamp_spec.actions import SUPERVISOR, Crash
from tests.checker import flows
from tests.checker.solver import plain
from tests.checker.solver.instances import CORNERS, ONE_RECORD, ONE_REQUEST, bench_of, model_of


def solved_part(trial):
    moves = [move for move in trial.run.schedule.moves if not isinstance(move, Ask)]
    return [Crash(SUPERVISOR) if isinstance(m, Crash) else m for m in moves[: trial.solver_steps]]


@pytest.mark.parametrize(
    ("flow", "workers", "crashes", "count"), [(ONE_RECORD, 2, 0, 40), (ONE_REQUEST, 1, 1, 255)]
)
def test_a_tiny_instance_has_each_class_of_plain_search_once(flow, workers, crashes, count):
    bench = bench_of(flow, workers, crashes=crashes)
    enumeration = Enumeration(bench, Random(0))
    trials = list(islice(enumeration.trials(), count + 1))
    assert [trial.run.breach for trial in trials] == [None] * count
    replayed = Counter(plain.class_of(solved_part(trial)) for trial in trials)
    assert replayed == Counter(plain.classes(model_of(bench), crashes))

    summary = json.loads(json.dumps(asdict(enumeration.summary())))
    assert (summary["reached"], summary["is_complete"], summary["unknowns"]) == (count, True, 0)
    assert "of any length" in summary["bound"]


def test_without_the_last_proof_it_is_not_complete(monkeypatch):
    ask = Unrolling.ask

    def giving_up(self, question, *limits):
        if question is Question.ESCAPE:
            raise UnknownError("no proof today")
        return ask(self, question, *limits)

    monkeypatch.setattr(Unrolling, "ask", giving_up)
    enumeration = Enumeration(bench_of(ONE_RECORD), Random(0))
    assert len(list(islice(enumeration.trials(), 45))) == 45
    assert not enumeration.summary().is_complete
    assert enumeration.summary().unknowns == 1


def test_a_larger_flow_gets_windows_with_crashes_and_a_count_of_classes():
    enumeration = Enumeration(bench_of(f"{CORNERS}:drained_loop", crashes=2), Random(1))
    trials = list(islice(enumeration.trials(), 30))
    assert all(t.source == "z3" and t.solver_steps and not t.run.breach for t in trials)
    crashes = [sum(isinstance(m, Crash) for m in t.run.schedule.moves) for t in trials]
    assert max(crashes) == 2
    assert 25 < enumeration.summary().reached <= 30
    assert not enumeration.summary().is_complete


def first_schedules():
    enumeration = Enumeration(bench_of(f"{CORNERS}:two_ports", crashes=1), Random(3))
    return [str(trial.run.schedule) for trial in islice(enumeration.trials(), 14)]


def test_a_seed_fixes_the_schedules_whatever_the_hashes_of_strings():
    program = f"from {__name__} import first_schedules; print(*first_schedules(), sep='\\n')"
    variables = {**os.environ, "PYTHONHASHSEED": "1", "PYTHONPATH": os.pathsep.join(sys.path)}
    output = subprocess.check_output([sys.executable, "-c", program], env=variables, text=True)
    assert output.splitlines() == first_schedules()
    assert len(set(output.splitlines())) == 14


def test_it_stops_at_the_deadline():
    with pytest.raises(OutOfTimeError):
        list(
            Enumeration(bench_of(flows.least, deadline=time.monotonic() + 0.2), Random(0)).trials()
        )


def test_a_flow_that_the_model_cannot_hold_is_run_at_random():
    bench = bench_of(flows.flow_of(flows.gathered(flows.Locked)))
    enumeration = Enumeration(bench, Random(0))
    assert [trial.source for trial in islice(enumeration.trials(), 2)] == ["random"] * 2
    summary = enumeration.summary()
    assert (summary.reached, summary.is_complete) == (0, False)
    assert summary.unknowns


class FailsOnOneOrder(ps.Vertex):
    def on_recv(self, port, record, time):
        self.seen = [*getattr(self, "seen", []), record]
        assert self.seen != [2, 1]


def test_a_schedule_on_which_vertex_code_fails_is_replayed():
    bench = bench_of(flows.flow_of(flows.gathered(FailsOnOneOrder), sample=[[1, 2]]))
    enumeration = Enumeration(bench, Random(0))
    failed = next(trial for trial in islice(enumeration.trials(), 500) if trial.run.breach)
    assert failed.source == "z3"
    assert "of any length" in enumeration.summary().bound
    assert not enumeration.summary().is_complete
