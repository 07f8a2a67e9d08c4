import os
from dataclasses import replace
from random import Random

import psutil

import pointstamp as ps
from pointstamp_checker import check
from pointstamp_checker.choosers import Following, no_preference
from pointstamp_checker.history import Published
from pointstamp_checker.schedule import Setting
from pointstamp_checker.strategies.seeded import Biased
from pointstamp_checker.systems.processes import ProcessPool
from tests.checker import flows
from tests.checker.flows import EVERYTHING, bench_of, flow_of


def test_processes_are_real_and_reused_and_make_the_simulated_history():
    with ProcessPool(None) as pool:
        conditions = replace(EVERYTHING, make_cluster=pool.cluster)

        def worker_ids():
            flow = flow_of(lambda numbers: numbers.map(lambda n: os.getpid()))
            run = bench_of(flow, 2, conditions).run(Setting(), no_preference, lock_step=False)
            events = [event for step in run.steps for event in step.events]
            return {pid for e in events if isinstance(e, Published) for pid in e.records}

        ids = worker_ids()
        assert len(ids - {os.getpid()}) == 2

        # A batch too large for a socket's buffer, and a run that fails half-way.
        large = flow_of(lambda s: s.map(lambda n: "x" * 2_000_000).broadcast().map(len))
        assert bench_of(large, 2, conditions).run(Setting(), no_preference).breach is None
        failing = flow_of(lambda numbers: numbers.broadcast().map(lambda n: 1 / (n - 3)))
        breach = bench_of(failing, 2, conditions).run(Setting(), no_preference).breach
        assert "ZeroDivisionError" in breach.explanation

        for flow in (flows.least, "components", "pointstamp_checker.suite.corners:early_request"):
            simulated = bench_of(flow).run(Setting(batch_size=1), Biased(Random(0)))
            following = Following(simulated.schedule.moves)
            real = bench_of(flow, 2, conditions).run(simulated.setting, following)
            assert real.breach is None
            assert real.steps == simulated.steps
        assert worker_ids() == ids
    assert not any(map(psutil.pid_exists, ids))


def test_a_mutant_is_planted_in_the_processes_and_replays_there(cli):
    report = check(flows.least, seed=0, processes=True, mutant="deliver-twice")
    assert report.coverage.process_steps > 0
    (violation,) = report.violations
    assert violation.property == "exactly-once"
    assert cli("replay", violation.file).exit_code == 1


def test_a_worker_that_dies_is_reported():
    class Exit(ps.Vertex):
        def on_recv(self, port, record, time):
            os._exit(7)

    with ProcessPool(None) as pool:
        bench = bench_of(
            flow_of(flows.gathered(Exit)), 1, replace(EVERYTHING, make_cluster=pool.cluster)
        )
        assert "with status 7" in bench.run(Setting(), no_preference).breach.explanation
