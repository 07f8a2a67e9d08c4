from dataclasses import replace

import pytest

from pointstamp_model import ContractError, Model, UndefinedError
from pointstamp_spec import rules
from pointstamp_spec.actions import Feed, Flush, Learn, Notify, Receive
from pointstamp_spec.language import operators as op
from pointstamp_spec.rules import RULES, announced, p, q, r, unsent
from pointstamp_spec.time import Time
from pointstamp_spec.vertex import Vertex
from tests.model.programs import Sum, after, chain, published

FEED, RECEIVE = Feed(0, "in"), Receive(0, "in.0>v.0", 0)


def changed(kind, **fields):
    return Model(chain(Sum, [[2, 4]], workers=2), RULES | {kind: replace(RULES[kind], **fields)})


def test_a_capability_before_the_guarantee_is_named_as_the_cause():
    class Greedy(Vertex):
        def on_recv(self, port, record, time):
            self.notify_at(time.next_epoch(), capability=time)

    with pytest.raises(ContractError, match=r"at \(1\) cannot hold a capability for \(0\)"):
        after(Model(chain(Greedy, [[1]], workers=1)), FEED, RECEIVE)


def test_a_forged_sender_is_named_as_the_cause():
    def forge(callback, outcome):
        forged = (m._replace(channel=m.channel._replace(sender=1)) for m in outcome.sent)
        return outcome._replace(sent=tuple(forged))

    model = Model(chain(Sum, [[2, 4]], workers=2))
    with pytest.raises(ContractError, match="sends in the name of worker 1"):
        model.step(model.initial(), FEED, forge)


def test_a_new_clause_is_named_by_its_place():
    with pytest.raises(ContractError, match=r"contract\[1\] of the rule 'feed' is false"):
        after(changed(Feed, contract=(rules.FEED.contract[0], op.differ(p, p))), FEED)


@pytest.mark.parametrize(
    ("action", "cause"),
    [(Learn(0, 1), "head has no value"), (RECEIVE, "the channel holds no message")],
)
def test_without_its_guard_a_step_is_offered_and_undefined(action, cause):
    model = changed(type(action), guards=())
    assert action in model.enabled(model.initial())
    with pytest.raises(UndefinedError, match=cause):
        after(model, action)


def test_a_guard_without_a_value_names_its_action():
    model = changed(Learn, guards=(op.nonzero(op.head(announced[q, p])),))
    with pytest.raises(UndefinedError, match="when worker 0 learns progress from worker 1, head"):
        model.enabled(model.initial())


def test_an_action_is_offered_once():
    model = changed(Notify, guards=())
    enabled = model.enabled(after(model, FEED, RECEIVE))
    assert enabled.count(Notify(0, "v", Time(0))) == enabled.count(Notify(1, "v", Time(0))) == 1


def test_a_worker_may_announce_to_itself():
    to_all = announced[p, r].becomes(op.append(announced[p, r], unsent[p]), for_each=r)
    model = changed(Flush, updates=(to_all, unsent[p].becomes(op.zero())))
    assert sum(published(model)[0]) == 6
