"""That the steps do their work. Rules that did nothing would meet every invariant."""

import z3

from pointstamp_proofs.dataflow.history import CALLBACKS
from pointstamp_proofs.dataflow.laws import workers
from pointstamp_proofs.dataflow.phases import LIVE, is_down
from pointstamp_proofs.dataflow.system import allows, rule_of
from pointstamp_proofs.dataflow.vocabulary import ACTOR, now, op, p
from pointstamp_proofs.kernel import Fact, Goal, Statement, System, follows, later, on_each_step
from pointstamp_proofs.logic import Expression, Formula, Symbol, implies
from pointstamp_proofs.lower import parameter
from pointstamp_spec import rules


def _becomes(variable: Symbol, value: Expression) -> Formula:
    """The step gives its own worker's cell this value, and leaves the other workers'."""
    return later(variable(p)) == z3.If(p == ACTOR, value, variable(p))


FEED_TAKES_ONE = Statement(
    "a-feed-takes-one-feeding",
    "A feed takes the first feeding for its input from its worker's script, and no other.",
    _becomes(now.script, op.rest(now.script(ACTOR), parameter(rules.v))),
)
OTHERS_TAKE_NONE = Statement(
    "other-callbacks-take-no-feeding",
    "No other callback changes a script.",
    later(now.script(p)) == now.script(p),
)
CALLBACKS_ARE_REMEMBERED = Statement(
    "callbacks-are-remembered",
    "A worker's vertices are as its callback left them, and no other worker's change.",
    _becomes(now.memory, parameter(rules.remembered)),
)
RECOVERY_BRINGS_UP = Statement(
    "a-recovery-brings-one-worker-up",
    "After a recovery, those who were down still are, except for its worker.",
    later(is_down(p)) == z3.And(is_down(p), p != ACTOR),
)
PUBLISH_PAYS = Statement(
    "a-publication-pays-what-is-owed", "After a publication, none is owed.", ~later(now.owed())
)


def input_is_taken_once(system: System) -> list[Fact]:
    others = [name for name in CALLBACKS if name != "feed"]
    return [
        on_each_step(system, Goal(FEED_TAKES_ONE), ["feed"]),
        on_each_step(system, Goal(OTHERS_TAKE_NONE), others),
    ]


def state_is_kept(system: System) -> Fact:
    return on_each_step(system, Goal(CALLBACKS_ARE_REMEMBERED), CALLBACKS)


def recovery_ends(system: System, phases: list[Fact]) -> list[Fact]:
    can_recover = Statement(
        "who-is-down-can-recover",
        "A worker that is down can recover.",
        implies(is_down(p), allows(rule_of(system, "recover"), p)),
    )
    return [
        follows(can_recover, *workers.LAWS, *phases),
        on_each_step(system, Goal(RECOVERY_BRINGS_UP, workers.LAWS), ["recover"]),
    ]


def publication_happens(system: System, phases: list[Fact]) -> list[Fact]:
    can_publish = Statement(
        "what-is-owed-can-be-published",
        "When a publication is owed and no worker is down, publish is enabled.",
        implies(now.owed(), LIVE, allows(rule_of(system, "publish"))),
    )
    return [
        follows(can_publish, *workers.LAWS, *phases),
        on_each_step(system, Goal(PUBLISH_PAYS), ["publish"]),
    ]
