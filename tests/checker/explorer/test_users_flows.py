"""Flows with ordinary bugs, endless loops and awkward records."""

import json
from pathlib import Path
from random import Random

import pytest

import pointstamp as ps
from pointstamp_checker import Explorer, check, replay
from pointstamp_checker.api import scenario_of
from pointstamp_checker.bench import Bench, Conditions
from pointstamp_checker.choosers import Skipping
from pointstamp_checker.counterexample import Counterexample
from pointstamp_checker.explorer import lock_step
from pointstamp_checker.explorer.console import Console
from pointstamp_checker.history import Notified, Received
from pointstamp_checker.options import Options
from pointstamp_checker.schedule import Setting
from pointstamp_checker.shrinking import shrink
from pointstamp_checker.single_actions import actions_in
from pointstamp_checker.strategies.seeded import Biased


class SumOfAllEpochs(ps.Vertex):
    def __init__(self):
        self.total = 0

    def on_recv(self, port, record, time):
        self.total += record
        self.notify_at(time)

    def on_notify(self, time):
        self.send_by(0, self.total, time)
        self.total = 0


mixed = ps.Dataflow()
mixed.input("n", sample=[[1, 2], [30, 40]]).exchange(lambda n: 0).apply(SumOfAllEpochs).output("o")

endless = ps.Dataflow()
endless.input("n", sample=[[1]]).iterate(
    lambda numbers: (numbers.map(lambda n: n + 1), numbers.filter(lambda n: False))
).output("o")

HUGE = 10**5000
huge = ps.Dataflow()
huge.input("n", sample=[[HUGE]]).map(lambda n: (n, [n], {n: {-n}})).output("o")


def callbacks(run):
    events = (event for step in run.steps for event in step.events)
    return [each for each in events if isinstance(each, Received | Notified)]


def test_a_counterexample_of_the_production_scheduler_becomes_single_actions():
    scenario, conditions = scenario_of(mixed, 2), Conditions(Options().properties)
    bench = Bench(scenario, conditions)
    bench.run(Setting(), Skipping([]))
    runs = (bench.run(Setting(budget=1000), Biased(Random(seed))) for seed in range(100))
    run = next(each for each in runs if each.breach)

    again = bench.run(Setting(), Skipping(actions_in(scenario, run.schedule)))
    assert callbacks(again) == callbacks(run)
    found = Counterexample(scenario, run, run.breach, run.schedule, bench.baseline)
    shrunk = shrink(found, conditions, is_slow=False)
    assert (shrunk.breach.property, shrunk.schedule.setting) == ("determinism", Setting())


def test_runs_with_different_outputs_are_two_branches_that_open_where_they_part():
    (violation,) = check(mixed, seed=1, schedules=60).violations
    assert replay(violation.file).is_violated
    explorer = Explorer(violation.file)
    view = explorer.view()
    assert view["workers"] and view["last"]["stage"] == "SumOfAllEpochs"
    assert "first differ here" in view["notes"][0] and "second branch" in view["notes"][0]
    outputs = []
    for branch in (0, 1):
        explorer.switch_to(branch)
        assert explorer.view()["status"] == "ended"
        outputs.append([(each["epoch"], each["records"]) for each in explorer.view()["outputs"]])
    assert outputs[0] != outputs[1]


def test_finish_stops_in_time_and_says_so():
    explorer = Explorer(endless)
    assert 0 < explorer.finish(seconds=0.01) < 1000
    assert "at its limit of 0.01 s" in explorer.view()["notes"][0]


def test_what_is_copied_grows_no_faster_than_the_run(monkeypatch):
    sizes, copy = [], lock_step.fork

    def measured(value, objects):
        copied = copy(value, objects)
        sizes.append(len(objects))
        return copied

    monkeypatch.setattr(lock_step, "fork", measured)
    monkeypatch.setattr(lock_step, "_STEPS_BETWEEN_COPIES", 4)
    explorer = Explorer(endless)
    explorer.play(500)
    early = sum(sizes)
    explorer.play(500)
    assert sum(sizes) - early < 1.2 * early


def test_a_number_too_long_for_repr_is_shown_saved_and_opened():
    explorer = Explorer(huge)
    explorer.finish()
    assert (explorer.view()["status"], explorer.view()["violations"]) == ("ended", [])
    assert "<about 5,001 digits" in json.dumps(explorer.timeline())
    explorer.export("run.html")
    explorer.save("run.json")
    assert Explorer("run.json").timeline() == explorer.timeline()


@pytest.mark.parametrize(
    "line", ["feed 0 # first", "take feed 0  # a # b", "1 # one", "feed 0 input(a #b) # it's"]
)
def test_a_comment_may_follow_an_action(line):
    flow = ps.Dataflow()
    flow.input("a #b", sample=[[1]]).output("o")
    explorer = Explorer(flow)
    Console(explorer).run(line)
    assert [row["id"] for row in explorer.timeline()] == ["feed 0 input(a #b)"]


def test_a_comment_begins_only_at_the_start_of_a_word_outside_quotes():
    console = Console(Explorer("even-min"))
    console.run("save run#1.json # it's the first")
    console.run("save 'run #2.json'")
    assert sorted(path.name for path in Path().glob("run*")) == ["run #2.json", "run#1.json"]


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda explorer: explorer.why_not("zz"), "'zz' is no pending notification"),
        (lambda explorer: explorer.play(1, seed=[1]), "the seed must be a whole number"),
        (lambda explorer: explorer.finish(seconds="soon"), "seconds must be a number above 0"),
    ],
)
def test_a_bad_argument_is_named(misuse, message):
    with pytest.raises(ps.InputError, match=message):
        misuse(Explorer("even-min"))


def test_a_replay_is_for_a_browser():
    Explorer("even-min").export("run.html")
    with pytest.raises(ps.InputError, match="is a replay: open it in a browser"):
        Explorer("run.html")
