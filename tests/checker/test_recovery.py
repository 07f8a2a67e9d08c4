import os
from itertools import islice
from random import Random

import pytest

import pointstamp as ps
from pointstamp_checker import check
from pointstamp_checker.bench import Conditions
from pointstamp_checker.choosers import no_preference
from pointstamp_checker.history import Crashed, Resumed
from pointstamp_checker.moves import Ask
from pointstamp_checker.schedule import Setting
from pointstamp_checker.strategies import crashing
from pointstamp_checker.strategies.seeded import Biased
from pointstamp_checker.strategies.trial import Trial
from pointstamp_spec.actions import Commit, Crash
from tests.checker import flows

# Every pair takes about a minute for each schedule, so most get only every single point.
PAIRED_SCHEDULES = int(os.environ.get("POINTSTAMP_PAIRED_SCHEDULES", 1))
WITH_CRASHES = Conditions(flows.EVERYTHING.properties, crashes=3)


class CountDown(ps.Vertex):
    """Sends each number round again less one, and then how many it saw in all rounds."""

    def __init__(self):
        self.seen = 0

    def on_recv(self, port, number, time):
        self.seen += 1
        self.notify_at(time.end_of_loop())
        if number:
            self.send_by(0, number - 1, time)

    def on_notify(self, time):
        self.send_by(1, self.seen, time)


class Forgetful(flows.MinPerEpoch):
    def on_notify(self, time):
        self.send_by(0, self.least.pop(time, None), time)

    def checkpoint(self):
        return None

    def restore(self, value):
        pass


class Tangled(ps.Vertex):
    """Its attributes hold code, itself, a table of the store and a sentinel."""

    __slots__ = ("total",)
    NOTHING = object()

    def __init__(self):
        self.total, self.last, self.first_time = 0, self.NOTHING, True
        self.add = lambda a, b: a + b
        self.emit = self.send_by

    def on_start(self, time):
        self.sums = self.context.keyed_state("sums")

    def on_recv(self, port, number, time):
        self.sums[time.epoch] = self.add(self.sums.get(time.epoch, 0), number)
        self.notify_at(time)

    def on_notify(self, time):
        self.total += self.sums.pop(time.epoch)
        self.emit(0, (self.total, self.last is self.NOTHING, hasattr(self, "first_time")), time)
        self.last = time
        vars(self).pop("first_time", None)


looping = flows.flow_of(
    lambda numbers: numbers.iterate(lambda n: n.exchange(lambda k: k).apply(CountDown, outputs=2)),
    sample=[[1]],
)
forgetful = flows.flow_of(flows.gathered(Forgetful))


def events(trial, kind):
    return [e for step in trial.run.steps for e in step.events if isinstance(e, kind)]


@pytest.mark.slow
@pytest.mark.timeout(600)
@pytest.mark.parametrize("seed", range(max(PAIRED_SCHEDULES, 6)))
def test_every_crash_point_and_every_pair_holds_in_a_loop(seed):
    random = Random(seed)
    bench = flows.bench_of(looping)
    bench.run(Setting(), no_preference)
    setting = Setting(checkpoints=["snapshot", "log"][seed % 2])
    # Only a run's second checkpoint has a log.
    cues = [random.randrange(2, 8), Ask(), Commit] * (1 + seed % 2)
    sampled = Trial("crash", bench, bench.run(setting, crashing.Disturbed(cues, Biased(random))))
    assert sampled.run.breach is None

    singles = list(crashing.at_every_point(bench, sampled, random))
    assert len(singles) == len(sampled.run.steps)
    resumed_from = set()
    for point, single in enumerate(singles):
        assert isinstance(single.run.steps[point].move, Crash)
        pairs = crashing.at_every_point(bench, single, random, start=point + 1)
        for trial in [single, *(pairs if seed < PAIRED_SCHEDULES else ())]:
            assert trial.run.breach is None, trial.run.breach.explanation
            assert len(events(trial, Crashed)) == (1 if trial is single else 2)
            assert {"conformance", "termination", "exactly-once"} <= trial.run.reached
            resumed_from |= {event.number for event in events(trial, Resumed)}
    assert {0, 1, 2} <= resumed_from


def test_random_faults_of_every_kind_hold_in_both_modes_and_under_the_policy():
    bench = flows.bench_of("pointstamp_checker.suite.corners:running_sum", 2, WITH_CRASHES)
    bench.run(Setting(), no_preference)
    trials = list(islice(crashing.crash_trials(bench, Random(0)), 80))
    assert [trial.run.breach for trial in trials if trial.run.breach] == []
    faults = {event.fault for trial in trials for event in events(trial, Crashed)}
    assert faults == {None, "kill", "power", "full"}
    settings = {(t.run.setting.checkpoints, t.run.setting.budget is None) for t in trials}
    assert len(settings) == 4


def test_state_that_a_checkpoint_misses_is_found_and_replayed(cli):
    assert check(forgetful, seed=0, schedules=20)
    (violation,) = check(forgetful, crashes=1, seed=0).violations
    assert violation.property == "recovery-equivalence"
    assert "'least' in a crash: its checkpoint() leaves it out" in violation.explanation
    assert violation.steps <= 25
    assert cli("replay", violation.file).exit_code == 1


def test_the_default_checkpoint_needs_no_help_with_tangled_attributes():
    report = check(flows.flow_of(flows.gathered(Tangled)), crashes=2, seed=0, schedules=60)
    assert report, report
    assert report.properties["recovery-equivalence"] == "sampled"


def test_state_that_cannot_be_pickled_is_named():
    (violation,) = check(flows.flow_of(flows.gathered(flows.Locked)), crashes=1, seed=0).violations
    assert "'Locked' cannot be checkpointed: its attribute 'lock'" in violation.explanation
