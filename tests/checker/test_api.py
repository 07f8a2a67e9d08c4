import json
import random
import threading
from collections import namedtuple
from pathlib import Path

import pytest

import pointstamp as ps
from pointstamp_checker import check
from tests.checker import flows
from tests.checker.flows import flow_of, gathered


def only_violation(flow, **options):
    report = check(flow, seed=0, schedules=60, **options)
    assert not report
    assert report.verdict == "violated"
    (violation,) = report.violations
    assert report.properties[violation.property] == "violated"
    return violation


def test_a_right_flow_holds_and_leaves_no_file():
    report = check(flows.least, seed=0, schedules=12, expected={"out": {0: [2], 1: [7]}})
    assert report
    assert (report.verdict, report.schedules, report.violations) == ("holds", 12, [])
    assert report.properties == {
        "notification-safety": "sampled",
        "exactly-once": "sampled",
        "termination": "sampled",
        "determinism": "sampled",
        "conformance": "sampled",
        "recovery-equivalence": "inapplicable",
    }
    assert set(report.coverage.schedules) >= {"fair", "random", "policy", "hypothesis", "z3"}
    assert list(Path().iterdir()) == []


def test_a_vertex_may_keep_a_sentinel():
    nothing = object()

    class Changes(flows.MinPerEpoch):
        def __init__(self):
            super().__init__()
            self.last = nothing

        def on_notify(self, time):
            least = self.least.pop(time)
            self.send_by(0, least if self.last is nothing else least - self.last, time)
            self.last = least

    assert check(flow_of(gathered(Changes)), seed=0, schedules=6, expected={"out": [[2], [5]]})


def test_a_seed_and_a_count_fix_the_report():
    reports = [check(flows.least, seed=seed, schedules=12) for seed in (5, 5, 6)]
    assert reports[0] == reports[1]
    assert reports[0].steps != reports[2].steps
    assert check(flows.first, seed=5) == check(flows.first, seed=5)


@pytest.mark.parametrize("workers", [1, 3])
def test_other_worker_counts(workers):
    assert check(flows.least, workers, seed=0, schedules=6, expected={"out": [[2], [7]]})


def test_given_inputs_replace_the_sample_and_are_left_unchanged():
    inputs = {"numbers": [[[1], [2]]]}
    flow = flow_of(lambda boxes: boxes.map(list.pop))
    assert check(flow, seed=0, schedules=4, inputs=inputs, expected={"out": {0: [2, 1]}})
    assert inputs == {"numbers": [[[1], [2]]]}


def test_an_unexpected_output_is_a_violation():
    violation = only_violation(flows.least, expected={"out": {0: [2], 1: [8]}})
    assert violation.property == "determinism"
    assert "In epoch 1, output 'out' has [7] where [8] was expected" in violation.explanation


def test_output_that_depends_on_arrival_order_is_found_and_shrunk_to_two_records():
    violation = only_violation(flows.first)
    assert violation.property == "determinism"
    (epoch,) = json.loads(Path(violation.file).read_text())["inputs"]["numbers"]
    assert len(epoch) == 2


def test_an_order_dependent_output_is_not_compared():
    flow = flow_of(gathered(flows.FirstPerEpoch), order_dependent=True)
    report = check(flow, seed=0, schedules=20, strategy="random")
    assert report
    assert report.properties["determinism"] == "inapplicable"
    assert report.properties["notification-safety"] == "inapplicable"


def test_a_reducer_that_is_not_associative_is_found():
    flow = flow_of(lambda s: s.map(lambda n: (0, n)).reduce_by_key(lambda a, b: a - b))
    assert only_violation(flow).property == "determinism"


def test_floats_may_differ_by_rounding():
    sample = [[0.1, 0.2, 0.3, 1e-3, 0.7, 1e5]]
    flow = flow_of(lambda s: s.map(lambda n: (0, n)).reduce_by_key(float.__add__), sample)
    assert check(flow, seed=0, schedules=20, strategy="random")


def test_records_and_vertices_of_local_classes():
    class Box:
        def __init__(self, number):
            self.number = number

    class Wrap(ps.Vertex):
        def on_recv(self, port, record, time):
            self.send_by(0, Box(record), time)

    flow = flow_of(lambda s: s.apply(lambda: Wrap()).exchange(lambda box: box.number))
    assert check(
        flow, seed=0, schedules=6, expected={"out": [[*map(Box, (9, 3, 2))], [Box(7), Box(12)]]}
    )


def test_records_that_an_exchange_turns_into_columns():
    row = namedtuple("row", "key value")

    class Rows(ps.Vertex):
        def on_recv(self, port, record, time):
            self.send_by(0, row(record[0] % 2, 0.5)._asdict(), time)

    flow = flow_of(lambda s: s.to_columns({"n": int}).apply(Rows).exchange("key"))
    assert check(flow, seed=0, schedules=6)


def test_a_callback_that_raises_is_reported_with_its_own_traceback_only():
    class Divide(ps.Vertex):
        def on_recv(self, port, record, time):
            self.send_by(0, 1 / (record - 12), time)

    violation = only_violation(flow_of(gathered(Divide)))
    assert violation.property == "termination"
    for part in ("operator 'Divide'", "in on_recv", "ZeroDivisionError", "The record was 12"):
        assert part in violation.explanation
    assert violation.explanation.count('File "') == 1
    assert violation.steps == 2


def test_a_failing_run_is_reported_whatever_property_was_asked_for():
    flow = flow_of(lambda numbers: numbers.map(lambda n: 1 / 0))
    assert "ZeroDivisionError" in only_violation(flow, properties="exactly-once").explanation


def test_sending_without_a_capability_names_the_vertex_and_both_times():
    class Backdate(ps.Vertex):
        def on_recv(self, port, record, time):
            self.send_by(0, record, ps.Time(0))

    explanation = only_violation(flow_of(gathered(Backdate))).explanation
    assert "'Backdate': cannot send at time (0)" in explanation
    assert "capability for (1)" in explanation


def test_a_record_that_cannot_be_pickled_gets_the_error_of_a_real_run():
    flow = flow_of(lambda numbers: numbers.map(lambda n: threading.Lock()))
    assert "cannot be pickled" in only_violation(flow).explanation


def test_a_record_that_changes_after_it_is_sent():
    class Growing(ps.Vertex):
        def __init__(self):
            self.sizes = []

        def on_recv(self, port, record, time):
            self.sizes.append(0)
            self.send_by(0, self.sizes, time)

    assert "changed after it was sent" in only_violation(flow_of(gathered(Growing))).explanation


def test_a_callback_that_reads_a_random_source():
    violation = only_violation(flow_of(lambda numbers: numbers.map(lambda n: random.random())))
    assert "a random source" in violation.explanation


@pytest.mark.parametrize("again", [lambda n: [n + 1], lambda n: [n, n]])
def test_a_loop_that_never_ends(again, cli):
    flow = flow_of(lambda s: s.iterate(lambda n: (n.flat_map(again), n.filter(lambda n: False))))
    violation = only_violation(flow, max_steps=500)
    assert violation.property == "termination"
    assert "The loop 'loop' does not end" in violation.explanation
    assert violation.steps <= 25


def test_state_that_cannot_be_copied_is_inconclusive_with_advice():
    flow = flow_of(gathered(flows.Locked))
    report = check(flow, seed=0, schedules=10)
    assert report.verdict == "inconclusive"
    assert report.properties["conformance"] == "unreached"
    assert "the state of Locked cannot be deep-copied" in report.notes[0]
    assert check(flow, seed=0, schedules=10, properties=["exactly-once", "determinism"])


def test_a_flow_without_samples_is_inconclusive_with_advice():
    report = check(flow_of(gathered(flows.MinPerEpoch), sample=None))
    assert not report
    assert (report.verdict, report.schedules) == ("inconclusive", 0)
    assert "sample=" in report.notes[0]
    assert "flow.input" not in report.notes[0]  # It may have been declared by `flow.events`.


def test_a_premise_that_applies_and_is_not_reached_is_inconclusive():
    flow = flow_of(lambda numbers: numbers.filter(lambda n: n > 99).apply(flows.MinPerEpoch))
    report = check(flow, seed=0, schedules=5)
    assert report.verdict == "inconclusive"
    assert report.properties["notification-safety"] == "unreached"
    assert report.properties["determinism"] == "unreached"
    assert report.properties["termination"] == "sampled"


def test_one_schedule_says_nothing_about_determinism():
    assert check(flows.least, schedules=1).properties["determinism"] == "unreached"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"crashes": -1}, "crashes must be from 0"),
        ({"workers": 0}, "workers must be"),
        ({"schedules": 0}, "schedules must be"),
        ({"seconds": -1}, "seconds must be"),
        ({"inputs": {"words": [[1]]}}, "no input 'words'"),
        ({"inputs": {"numbers": [1, 2]}}, "list of epochs"),
        ({"expected": {"other": {}}}, "no output 'other'"),
        ({"expected": {"out": [1]}}, "each epoch's list"),
        ({"properties": "safety"}, "no property 'safety'"),
        ({"strategy": "luck"}, "no strategy 'luck'"),
        ({"mutant": "gremlin"}, "no mutant 'gremlin'"),
    ],
)
def test_bad_arguments_are_refused_by_name(options, message):
    with pytest.raises(ps.InputError, match=message):
        check(flows.least, **options)
