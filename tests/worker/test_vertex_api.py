import pyarrow as pa
import pytest

import pointstamp as ps
from tests.simulation import in_order, simulate


def applied(factory, prepare=lambda stream: stream, columns=None):
    flow = ps.Dataflow()
    prepare(flow.input("in", columns)).apply(factory).output("out")
    return flow


class MinPerEpoch(ps.Vertex):
    def __init__(self):
        self.least = {}

    def on_recv(self, port, record, time):
        self.least[time] = min(record, self.least.get(time, record))
        self.notify_at(time)

    def on_notify(self, time):
        self.send_by(0, self.least.pop(time), time)


def test_asking_twice_gives_one_notification(run):
    flow = applied(MinPerEpoch, lambda s: s.exchange(lambda n: 0))
    assert run(flow, {"in": [[5, 4, 6], [], [8]]})["out"] == {0: [4], 2: [8]}


def test_ports_count_from_zero(run):
    class Rotate(ps.Vertex):
        def on_batch(self, port, batch, time):
            self.send_batch((port + 1) % 3, batch, time)

    flow = ps.Dataflow()
    first, *others = map(flow.input, "abc")
    for name, stream in zip("xyz", first.apply(Rotate, *others, outputs=3), strict=True):
        stream.output(name)
    result = run(flow, {name: [[name]] for name in "abc"})
    assert result == {"x": {0: ["c"]}, "y": {0: ["a"]}, "z": {0: ["b"]}}


class Tag(ps.Vertex):
    def on_recv(self, port, record, time):
        self.send_by(0, (self.context.worker, self.context.workers, record), time)


def test_pipeline_and_broadcast_edges():
    piped = simulate(applied(Tag), {"in": [list("abc")]})
    assert piped["out"] == {0: [(0, 2, "a"), (0, 2, "c"), (1, 2, "b")]}
    spread = simulate(applied(Tag, lambda s: s.broadcast()), {"in": [["a"]]}, workers=3)
    assert spread["out"] == {0: [(0, 3, "a"), (1, 3, "a"), (2, 3, "a")]}


def test_a_vertex_gets_the_form_of_batch_that_it_asks_for():
    class Describe(ps.Vertex):
        def on_batch(self, port, batch, time):
            self.send_by(0, batch.to_pylist() if self.wants_arrow else batch, time)

    class DescribeArrow(Describe):
        wants_arrow = True

    as_arrow = applied(DescribeArrow, columns={"n": int})
    as_list = applied(Describe, lambda s: s.to_columns(), columns={"n": int})
    assert simulate(as_arrow, {"in": [[(1,)]]})["out"] == {0: [[{"n": 1}]]}
    assert simulate(as_list, {"in": [[(1,)]]})["out"] == {0: [[(1,)]]}


def test_a_later_capability_sends_into_a_later_epoch(run):
    class Delay(ps.Vertex):
        def on_recv(self, port, record, time):
            self.notify_at(time, capability=time.next_epoch())

        def on_notify(self, time):
            self.send_by(0, time.epoch, time.next_epoch())

    assert run(applied(Delay), {"in": [["a"], ["b"]]})["out"] == {1: [0], 2: [1]}


def test_a_vertex_hears_when_an_epochs_loop_has_drained(run):
    class CountRounds(ps.Vertex):
        def on_recv(self, port, record, time):
            rounds = self.context.keyed_state("rounds", time.end_of_loop())
            rounds[0] = rounds.get(0, 0) + 1
            self.notify_at(time.end_of_loop())

        def on_notify(self, time):
            self.send_by(0, self.context.keyed_state("rounds", time)[0], time)

    def body(numbers):
        again = numbers.filter(bool).map(lambda n: n - 1).exchange(lambda n: n)
        return again, numbers.exchange(lambda n: 0).apply(CountRounds)

    flow = ps.Dataflow()
    flow.input("in").iterate(body).output("out")
    assert run(flow, {"in": [[4, 1], [2]]})["out"] == {0: [7], 1: [3]}


def test_a_vertex_can_ask_before_any_record(run):
    class Announce(ps.Vertex):
        def on_start(self, time):
            if self.context.worker == 0:
                self.notify_at(time.next_epoch())

        def on_notify(self, time):
            self.send_by(0, "quiet", time)

    for factory in (Announce, lambda: Announce()):
        assert run(applied(factory), {"in": []})["out"] == in_order({1: ["quiet"]})


@pytest.mark.parametrize(
    ("act", "message"),
    [
        (lambda v, t: v.send_by(0, "x", ps.Time(0)), r"send at time \(0\).*capability for \(1\)"),
        (lambda v, t: v.notify_at(ps.Time(0)), r"notification at time \(0\).*for \(1\)"),
        (lambda v, t: v.notify_at(t, None), r"send at time \(1\).*no capability"),
        (lambda v, t: v.notify_at(t, t.next_epoch()), r"send at time \(1\).*for \(2\)"),
        (lambda v, t: v.notify_at(t.next_epoch(), t), "cannot hold a capability"),
        (lambda v, t: v.send_by(1, "x", t), "no output port 1"),
        (lambda v, t: v.send_by(0, "x", 1), "1 is not a Time"),
        (lambda v, t: v.send_by(0, "x", ps.Time(1, (0,))), "1 loop counters"),
        (lambda v, t: v.send_batch(0, pa.table({"a": [1]}), t), "not a Table"),
    ],
)
def test_misuse_names_the_vertex_and_the_times(act, message):
    class Misfit(ps.Vertex):
        def on_recv(self, port, record, time):
            act(self, time)

        def on_notify(self, time):
            self.send_by(0, "x", time)

    with pytest.raises(ps.JobError, match=f"operator 'Misfit'.*{message}"):
        simulate(applied(Misfit), {"in": [[], ["a"]]})


def test_using_the_context_too_early_says_where_to_do_it():
    class Eager(ps.Vertex):
        def __init__(self):
            self.notify_at(ps.Time(0))

    with pytest.raises(ps.JobError, match="on_start"):
        simulate(applied(Eager), {"in": []})


def test_a_callback_that_yields_is_refused():
    class Yielding(ps.Vertex):
        def on_recv(self, port, record, time):
            yield record

    with pytest.raises(ps.JobError, match="on_recv would never run"):
        simulate(applied(Yielding), {"in": []})
