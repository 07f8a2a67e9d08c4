import pytest

from pointstamp_model import ContractError, Model
from pointstamp_spec import rules
from pointstamp_spec.actions import Feed, Flush, Learn, Notify, Receive
from pointstamp_spec.pointstamps import Location, Pointstamp
from pointstamp_spec.time import Time
from pointstamp_spec.vertex import Vertex
from tests.model.programs import Sum, after, chain, loop, published

FEED, FLUSH, RECEIVE = Feed(0, "in"), Flush(0), Receive(0, "in.0>v.0", 0)


def reacting(reaction):
    class Reacting(Vertex):
        def on_recv(self, port, record, time):
            reaction(self, time)

    return Reacting


@pytest.mark.parametrize("seed", range(5))
def test_real_vertex_code_gives_the_same_output_under_any_schedule(seed):
    model = Model(chain(Sum, [[1, 2, 3, 4], [], [5, 7]], workers=2))
    assert published(model, seed) == {0: [1 + 3, 2 + 4], 2: [5 + 7]}


@pytest.mark.parametrize("seed", range(5))
def test_a_loop_counts_its_rounds(seed):
    assert published(Model(loop([[3, 1], [2]], workers=3)), seed) == {0: [1, 3], 1: [2]}


def test_a_step_leaves_the_state_that_it_came_from_as_it_was():
    class Greedy(Vertex):
        def __init__(self):
            self.seen = []

        def on_batch(self, port, batch, time):
            self.seen.append(batch.pop())

    model = Model(chain(Greedy, [[1]], workers=1))
    state = after(model, FEED)
    first, second = (model.step(state, RECEIVE).state for _ in range(2))
    assert first.vertex(0, "v").thaw().seen == [1]
    assert state.vertex(0, "v").thaw().seen == []
    assert len({state, after(model, FEED), first, second}) == 2


def test_independent_steps_commute_to_one_state():
    model = Model(chain(Sum, [[1, 2]], workers=2))
    assert len({after(model, FEED, Feed(1, "in")), after(model, Feed(1, "in"), FEED)}) == 1


def test_states_that_differ_only_inside_a_vertex_are_different():
    one, other = (after(Model(chain(Sum, [[n]], workers=1)), FEED, RECEIVE) for n in (1, 2))
    assert one != other


def test_a_view_goes_negative_when_a_receipt_is_heard_before_the_sending():
    model = Model(chain(Sum, [[1]], workers=3))
    state = after(model, FEED, Receive(1, "in.0>v.0", 0), Flush(1), Learn(2, 1))
    assert state.read(rules.view, 2)[Pointstamp(Location("v", "in"), Time(0))] == -1
    assert model.frontier(state, 2, Location("v", "in")) == {Time(0)}


def test_a_notification_waits_for_news_from_every_worker():
    model, notify = Model(chain(Sum, [[2]], workers=2)), Notify(0, "v", Time(0))
    schedule = [FEED, RECEIVE, FLUSH, Feed(1, "in"), Flush(1)]
    assert notify not in model.enabled(after(model, *schedule))
    assert notify in model.enabled(after(model, *schedule, Learn(0, 1)))


def test_notifications_come_in_order():
    model = Model(chain(Sum, [[1], [2]], workers=1))
    state = after(model, FEED, FEED, RECEIVE, RECEIVE, FLUSH)
    assert model.enabled(state) == [Notify(0, "v", Time(0))]


@pytest.mark.parametrize(("capability", "frontier"), [(Time(4), {Time(4)}), (None, set())])
def test_only_the_capability_time_holds_back_what_is_downstream(capability, frontier):
    model = Model(chain(reacting(lambda v, time: v.notify_at(time, capability)), [[1]], workers=1))
    state = after(model, FEED, RECEIVE, FLUSH)
    assert model.frontier(state, 0, Location("out", "in")) == frontier
    assert model.enabled(state) == [Notify(0, "v", Time(0))]


def test_a_vertex_that_starts_can_speak_without_input():
    class Greeter(Vertex):
        def on_start(self, time):
            self.notify_at(time)

        def on_notify(self, time):
            self.send_by(0, self.context.worker, time)

    assert published(Model(chain(Greeter, [], workers=2, starts=True))) == {0: [0, 1]}


@pytest.mark.parametrize(
    "reaction",
    [
        lambda vertex, time: vertex.send_by(0, 1, Time(time.epoch - 1)),
        lambda vertex, time: vertex.notify_at(Time(time.epoch - 1)),
    ],
)
def test_reaching_into_the_past_breaks_the_contract(reaction):
    model = Model(chain(reacting(reaction), [[], [1]], workers=1))
    with pytest.raises(ContractError, match=r"no capability for \(0\) at (out.in0|v.out0)$"):
        after(model, FEED, FEED, RECEIVE)


def test_a_notification_without_a_capability_cannot_send():
    class Tidy(reacting(lambda vertex, time: vertex.notify_at(time, None))):
        def on_notify(self, time):
            self.send_by(0, 1, time)

    with pytest.raises(ContractError, match="notifies v"):
        published(Model(chain(Tidy, [[1]], workers=1)))


def test_an_action_that_is_not_enabled_is_refused():
    with pytest.raises(ValueError, match="not enabled: worker 0 flushes"):
        after(Model(chain(Sum, [[1]], workers=1)), FLUSH)
