from pointstamp_checker import campaign, check
from tests.checker import flows
from tests.checker.flows import flow_of


def ungathered(numbers):
    return numbers.apply(flows.MinPerEpoch)


def test_a_forgotten_exchange_holds_with_a_note():
    report = check(flow_of(ungathered), seed=0, schedules=4)
    assert report
    (note,) = report.notes
    assert "output 'out'" in note
    assert "In epoch 0 it has [3, 2] on 2 workers, but [2] on one" in note
    assert ".exchange(key)" in str(report)


def test_no_note_where_nothing_is_amiss():
    assert check(flows.least, seed=0, schedules=4).notes == []
    assert check(flow_of(ungathered), 1, seed=0, schedules=4).notes == []
    assert check(flow_of(ungathered, order_dependent=True), seed=0, schedules=4).notes == []


def test_a_flow_that_fails_only_on_one_worker_gets_a_note():
    class Shared(flows.MinPerEpoch):
        def on_notify(self, time):
            self.send_by(0, 1 // (self.context.workers - 1), time)

    report = check(flow_of(flows.gathered(Shared)), seed=0, schedules=4)
    assert report
    assert "but not on one" in report.notes[0]


def test_the_extra_run_is_not_counted(monkeypatch):
    flow = flow_of(ungathered)
    report = check(flow, seed=0, schedules=4)
    assert report == check(flow, seed=0, schedules=4)
    monkeypatch.setattr(campaign, "notes_on_worker_count", lambda bench: [])
    without = check(flow, seed=0, schedules=4)
    assert (report.schedules, report.steps) == (without.schedules, without.steps)
