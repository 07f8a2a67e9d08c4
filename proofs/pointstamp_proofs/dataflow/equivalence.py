"""Recovery equivalence: the surviving history is a run without failure, and the real run is it."""

import z3

from pointstamp_proofs.dataflow.cuts import Cuts
from pointstamp_proofs.dataflow.history import (
    CALLBACKS,
    PAST,
    TAKEN,
    as_taken,
    at,
    kept,
    length,
    past_held_below,
    taken_rule,
)
from pointstamp_proofs.dataflow.justification import ORDER
from pointstamp_proofs.dataflow.phases import LIVE
from pointstamp_proofs.dataflow.safety import Safety
from pointstamp_proofs.dataflow.vocabulary import WORKERS, i, is_worker, j, now, p, x
from pointstamp_proofs.kernel import (
    Fact,
    Goal,
    Statement,
    Step,
    follows,
    invariants,
    later,
    on_each_step,
)
from pointstamp_proofs.logic import implies
from pointstamp_proofs.lower import count

_PARTS = [variable(p) if variable.domain else variable() for variable in PAST]
_TAKEN = z3.And(i >= 0, i < length())

REAL_IS_LAST = Statement(
    "real-state-is-the-last",
    "When no worker is down, the scripts, claims, memories, capabilities and network are those of "
    "the history's last state.",
    implies(
        LIVE,
        is_worker(p),
        z3.And(
            [
                part == at(length(), part)
                for part in (
                    *(now.script(p), now.claims(p), now.memory(p)),
                    *(count(now.held(p), x), now.network()),
                )
            ]
        ),
    ),
)
PAST_VIEWS_ARE_TRUE = Statement(
    "past-views-are-true",
    "The sums in the history's views are those of its own capabilities.",
    implies(
        _TAKEN,
        z3.And(
            count(past_held_below(i, 0), x) == 0,
            implies(
                is_worker(p),
                j == p + 1,
                count(past_held_below(i, j), x)
                == count(past_held_below(i, p), x) + at(i, count(now.held(p), x)),
            ),
        ),
    ),
)
ONLY_CALLBACKS = Statement(
    "only-callbacks-are-taken",
    "Each step of the history is a start, a feed, a receive or a notify.",
    implies(_TAKEN, z3.And(taken_rule(i) >= 0, taken_rule(i) < len(CALLBACKS))),
)
PAST_STAYS = Statement(
    "the-past-stays",
    "No step rewrites a state of the history, or takes back a committed checkpoint.",
    implies(
        i >= 0,
        i <= length(),
        z3.And(later(kept()) >= kept(), *(later(at(i, part)) == at(i, part) for part in _PARTS)),
    ),
)
CRASH_CUTS_BACK = Statement(
    "a-crash-cuts-back",
    "A crash cuts the history back to the last committed checkpoint.",
    later(length()) == kept(),
)
OTHERS_ADD_NOTHING = Statement(
    "other-steps-add-nothing",
    "A step that is neither a callback nor a crash leaves the history as long as it was.",
    later(length()) == length(),
)
CALLBACKS_ARE_APPENDED = Statement(
    "callbacks-are-appended",
    "A callback adds one step to the history, with its own parameters and outcome.",
    z3.And(
        later(length()) == length() + 1,
        *(later(taken(later(length()) - 1)) == name for name, taken in TAKEN.items()),
    ),
)


def is_taken_by_rule(step: Step) -> Statement:
    """That the history's steps of one kind keep to their rule, which `step` is without ghosts."""
    results = [at(j, part) == as_taken(i, step.after(part)) for part in _PARTS]
    return Statement(
        f"each-{step.name}-keeps-its-rule",
        f"Each {step.name} in the history has its guards and its contract met by the state before "
        "it, with no worker paused or down, and leads to the state after it.",
        implies(
            _TAKEN,
            j == i + 1,
            taken_rule(i) == CALLBACKS.index(step.name),
            z3.And(*(as_taken(i, guard) for guard in step.guards), *results),
        ),
    )


class Equivalence:
    def __init__(self, safety: Safety, cuts: Cuts) -> None:
        system, counting = cuts.system, safety.counting
        known = (*counting.basics, *cuts.phases, cuts.workers_current, cuts.network_current)
        self.real_is_last = follows(REAL_IS_LAST, *known)
        self.true_views, self.only_callbacks = invariants(
            system,
            Goal(
                PAST_VIEWS_ARE_TRUE,
                [*known, counting.held_starts, counting.held_adds.fixing(p, j, x)],
                fixing=[i, j, p, x],
            ),
            Goal(ONLY_CALLBACKS, cuts.phases, fixing=[i]),
        )

        # The one guard that reads a view holds of the true counts too, by progress safety.
        of_true_counts = [
            *ORDER,
            safety.notify_waits.after(system.steps["notify"]),
            counting.sum_has_a_holder.where({i: WORKERS}),
        ]

        def hints(step: Step) -> list[Fact]:
            return of_true_counts if step.name == "notify" else []

        by_name = {rule.name: system.step_of(rule) for rule in system.rule_set.rules}
        self.legal = invariants(
            system,
            *(Goal(is_taken_by_rule(by_name[name]), known, hints, [i, j, p]) for name in CALLBACKS),
        )
        others = [name for name in system.steps if name not in (*CALLBACKS, "crash")]
        self.growth = [
            on_each_step(system, Goal(CALLBACKS_ARE_APPENDED), CALLBACKS),
            on_each_step(system, Goal(CRASH_CUTS_BACK), ["crash"]),
            on_each_step(system, Goal(OTHERS_ADD_NOTHING), others),
            on_each_step(system, Goal(PAST_STAYS, cuts.phases)),
        ]
