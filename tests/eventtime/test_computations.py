from operator import itemgetter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pointstamp as ps
from pointstamp.eventtime.turns import MOST_STALLS
from tests.eventtime.helpers import cut, everything, shapes
from tests.simulation import simulate


class Obey(ps.Computation):
    """Does what each record says, and numbers its callbacks. A record is (key, time, orders)."""

    def on_record(self, record):
        self.note("record", record.timestamp)
        for tag, time in record.value[2]:
            if time is None:
                self.cancel_timer(tag)
            else:
                self.set_timer(tag, time)

    def on_timer(self, timer):
        self.note(timer.tag, timer.timestamp)
        if timer.tag == "relay":
            self.set_timer("relayed", timer.timestamp + 5)

    def note(self, what, time):
        self.state = (self.state or 0) + 1
        self.produce((self.state, what, time))


def flow_of(computation, **options):
    flow = ps.Dataflow()
    events = flow.events("in", time=itemgetter(1), **options)
    produced = events.key_by(itemgetter(0)).compute(computation)
    produced.records().map(lambda record: (record.key, record.value)).output("out")
    produced.watermarks().output("watermarks")
    return flow


def calls(epochs):
    return {e: [value[1:] for _, value in sorted(records)] for e, records in epochs.items()}


def obeyed_in_sequence(records):
    """One key's callbacks, with its timers in a plain list."""
    timers, log = [], []

    def set_timer(tag, time):
        if (time, tag) not in timers:
            timers[:] = [timer for timer in timers if timer[1] != tag]
            timers.extend([(time, tag)] if time is not None else [])

    def fire_through(limit):
        while due := [timer for timer in timers if timer[0] <= limit]:
            time, tag = min(due, key=itemgetter(0))
            timers.remove((time, tag))
            log.append((tag, time))
            if tag == "relay":
                set_timer("relayed", time + 5)

    for _, now, orders in sorted(records, key=itemgetter(1)):
        fire_through(now)
        log.append(("record", now))
        for tag, time in orders:
            set_timer(tag, None if time is None else max(time, now))
    fire_through(float("inf"))
    return [(number, *call) for number, call in enumerate(log, 1)]


orders = st.lists(
    st.tuples(st.sampled_from(["a", "b", "relay"]), st.none() | st.integers(0, 30)), max_size=2
)


@settings(max_examples=150)
@given(
    records=st.lists(st.tuples(st.sampled_from("xy"), st.integers(0, 20), orders), max_size=14),
    delay=st.sampled_from([0, 4, 20]),
    shape=shapes,
    data=st.data(),
)
def test_callbacks_come_in_the_order_of_a_sequential_run(records, delay, shape, data):
    on_time = [
        record
        for index, record in enumerate(records)
        if record[1] >= max(each[1] for each in records[: index + 1]) - delay
    ]
    expected = [
        (key, call)
        for key in "xy"
        for call in obeyed_in_sequence([record for record in on_time if record[0] == key])
    ]
    result = simulate(flow_of(Obey, delay=delay), {"in": data.draw(cut(records))}, **shape)
    assert sorted(everything(result["out"])) == expected


def test_timers_fire_in_order_when_the_watermark_jumps(run):
    setting = ("k", 0, [("late", 30), ("relay", 10), ("middle", 20)])
    result = run(flow_of(Obey), {"in": [[setting], [ps.Watermark(40)], []]})
    assert [time for _, time in calls(result["out"])[1]] == [10, 15, 20, 30]


def test_a_cancelled_timer_neither_fires_nor_holds_the_watermark(run):
    epochs = [[("k", 0, [("a", 10)]), ("k", 1, [("a", None)])], [ps.Watermark(20)], []]
    result = run(flow_of(Obey), {"in": epochs})
    assert calls(result["out"]) == {0: [("record", 0), ("record", 1)]}
    assert result["watermarks"] == {0: [1], 1: [20]}


def test_with_several_partitions_a_record_waits_until_none_of_its_time_can_come(run):
    epochs = [[ps.FromPartition(1), ("k", 5, [])], [ps.FromPartition(0), ("k", 5, [("a", 5)])], []]
    result = run(flow_of(Obey, partitions=[0, 1]), {"in": epochs})
    assert calls(result["out"]) == {2: [("record", 5), ("a", 5), ("record", 5)]}


def test_out_of_order_a_record_is_handled_as_it_comes(run):
    class Eager(Obey):
        in_order = False

    result = run(flow_of(Eager, delay=100), {"in": [[("k", 9, []), ("k", 2, [])], []]})
    assert calls(result["out"]) == {0: [("record", 9), ("record", 2)]}


def test_a_record_within_the_allowance_is_handled_at_the_watermark_at_which_it_came(run):
    records = [("k", 1, [("a", 10)]), ("k", 12, []), ("k", 8, []), ("k", 6, []), ("k", 13, [])]
    result = run(flow_of(Obey, allowance=5), {"in": [records]})
    assert [time for _, time in calls(result["out"])[0]] == [1, 10, 12, 8, 13]
    assert result["in.late"] == {0: [("k", 6, [])]}


class Tally(ps.Computation):
    expire_after = 10

    def on_record(self, record):
        self.state = [*(self.state or []), record.timestamp]
        self.produce(self.state)


@given(data=st.data(), shape=shapes)
@settings(max_examples=20)
def test_state_expires_after_the_keys_last_record(data, shape):
    epochs = data.draw(cut([("k", 0), ("k", 9), ("j", 15), ("k", 18), ("k", 28)]))
    result = simulate(flow_of(Tally), {"in": epochs}, **shape)
    assert sorted(everything(result["out"])) == [
        ("j", [15]),
        ("k", [0]),
        ("k", [0, 9]),
        ("k", [0, 9, 18]),
        ("k", [28]),
    ]


def test_a_production_is_not_changed_with_the_state_that_it_was(run):
    class InPlace(ps.Computation):
        def on_record(self, record):
            self.state = self.state or []
            self.state.append(record.timestamp)
            self.produce(self.state)

    result = run(flow_of(InPlace), {"in": [[("k", 1), ("k", 2)]]})
    assert sorted(result["out"][0]) == [("k", [1]), ("k", [1, 2])]


class EachSecond(ps.Computation):
    def on_record(self, record):
        if self.state is None:
            self.set_alarm("flush", self.now + 1)
        self.state = (self.state or 0) + 1

    def on_alarm(self, alarm):
        self.produce(self.state)
        self.state = None


def test_an_alarm_goes_by_the_clock_and_holds_the_watermark_until_then(run):
    epochs = [
        [("k", 3), ps.Clock(100.0)],
        [("k", 50), ps.Clock(100.9)],
        [ps.Clock(101.0)],
        [("k", 60)],
        [],
    ]
    result = run(flow_of(EachSecond), {"in": epochs})
    assert result["out"] == {2: [("k", 2)], 4: [("k", 1)]}
    assert result["watermarks"] == {0: [3], 2: [50], 3: [60]}


def test_an_alarm_that_repeats_lets_the_watermark_follow(run):
    class Pulse(EachSecond):
        def on_alarm(self, alarm):
            if not self.has_ended:
                self.set_alarm("flush", alarm.seconds + 1)

    epochs = [[("k", 3)], [("k", 50), ps.Clock(1.0)], [("k", 70)], [ps.Clock(2.0)], []]
    assert run(flow_of(Pulse), {"in": epochs})["watermarks"] == {0: [3], 1: [50], 3: [70]}


class Metronome(ps.Computation):
    def __init__(self, step, stops):
        self.step, self.stops = step, stops

    def on_record(self, record):
        if record.key == "k":
            self.set_timer("tick", record.timestamp)

    def on_timer(self, timer):
        self.produce(timer.timestamp)
        if not (self.stops and self.has_ended):
            self.set_timer("tick", timer.timestamp + self.step)


@given(data=st.data(), shape=shapes)
@settings(max_examples=20)
def test_a_timer_knows_when_it_is_past_the_end_wherever_epochs_are_cut(data, shape):
    epochs = data.draw(cut([("k", 0), ("other", 12), ("other", 25)]))
    result = simulate(flow_of(Metronome(10, stops=True), delay=8), {"in": epochs}, **shape)
    assert sorted(everything(result["out"])) == [("k", 0), ("k", 10), ("k", 20), ("k", 30)]


@pytest.mark.parametrize(("step", "cause"), [(10, "since the input ended"), (0, "for one time")])
def test_timers_that_would_never_stop_are_an_error(step, cause):
    with pytest.raises(ps.JobError, match=f"{MOST_STALLS:,} times in a row {cause}"):
        simulate(flow_of(Metronome(step, stops=False)), {"in": [[("k", 0)]]})


def test_each_consumer_has_its_own_key_and_a_computation_may_have_several_ports(run):
    class Sort(ps.Computation):
        def on_record(self, record):
            self.produce((self.port, record.value), port=record.timestamp % 2)

    flow = ps.Dataflow()
    rows = flow.events("rows", {"user": str, "page": str, "at": int}, time="at")
    even, odd = rows.key_by("user").compute(Sort, rows.key_by("page", "user"), outputs=2)
    even.records().output("even")
    odd.flat_map(itemgetter(1)).filter(lambda part: part != "u").output("odd")
    result = run(flow, {"rows": [[("u", "p", 2), ("u", "q", 3)]]})
    assert set(result["even"][0]) == {
        ps.Record("u", (0, ("u", "p", 2)), 2),
        ps.Record(("p", "u"), (1, ("u", "p", 2)), 2),
    }
    assert result["odd"] == {0: ["q", "q", 3, 3]}


@given(data=st.data(), shape=shapes)
@settings(max_examples=40)
def test_productions_of_one_time_reach_the_next_computation_in_one_order(data, shape):
    class Echo(ps.Computation):
        def on_record(self, record):
            self.produce(record.value, key="all")
            self.set_timer("again", 5)

        def on_timer(self, timer):
            self.produce(timer.key, key="all")

    class Join(ps.Computation):
        def on_record(self, record):
            self.state = (self.state or "") + record.value
            self.set_timer("end", 99)

        def on_timer(self, timer):
            self.produce(self.state)

    flow = ps.Dataflow()
    letters = flow.events("in", time=itemgetter(1)).flat_map(itemgetter(0))
    letters.key_by(str.upper).compute(Echo).key_by().compute(Join).output("out")
    result = simulate(flow, {"in": data.draw(cut([("cab", 1), ("ed", 1)]))}, **shape)
    assert everything(result["out"]) == ["cabedABCDE"]


@pytest.mark.parametrize(
    ("act", "cause"),
    [
        (lambda self: self.produce(0, timestamp=4), "before the time that is being handled, 5"),
        (lambda self: self.produce(0, port=1), "no port 1"),
        (lambda self: self.set_timer("a", 1.5), "not an integer"),
        (lambda self: self.set_timer("a", 9), "must define on_timer"),
        (lambda self: self.set_alarm("a", 9), "must define on_alarm"),
        (lambda self: 1 / 0, r"(?s)'Faulty'.*ZeroDivisionError.*key='k'.*timestamp=5"),
    ],
)
def test_a_computations_mistake_is_named(act, cause):
    class Faulty(ps.Computation):
        def on_record(self, record):
            act(self)

    with pytest.raises(ps.JobError, match=cause):
        simulate(flow_of(Faulty), {"in": [[("k", 5)]]})
