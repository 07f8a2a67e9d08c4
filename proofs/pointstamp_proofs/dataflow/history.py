"""The surviving history: a ghost run without checkpoints or crashes, beside the real one.

Whenever the real run takes a callback, the history takes the same one, with the same outcome, by
the same rule, from its own last state. A crash cuts it back to the moment of the last committed
checkpoint. Nothing is copied into it from the real state or from an image, so that they agree with
it has to be proved.

In the history every worker hears of each change at once, so each view is the true count.
"""

from collections.abc import Callable, Mapping
from functools import partial

import z3

from pointstamp_proofs.dataflow.sums import held_below
from pointstamp_proofs.dataflow.vocabulary import WORKERS, now, op
from pointstamp_proofs.kernel import Ghost, Step
from pointstamp_proofs.logic import Expression, Symbol
from pointstamp_proofs.lower import declare_state, parameter, state_symbol
from pointstamp_spec import rules
from pointstamp_spec.language.terms import Sort

CALLBACKS = ("start", "feed", "receive", "notify")

NUMBER, MESSAGES = Sort.NUMBER, Sort.MESSAGES

length = declare_state("length", (), NUMBER, "How many steps the surviving history has.")
moment = declare_state("moment", (), NUMBER, "The history's length when a worker last paused.")
kept = declare_state("kept_moment", (), NUMBER, "The moment of the last committed checkpoint.")

PAST = {
    state_symbol(variable): declare_state(
        f"past_{variable.name}",
        (NUMBER, *variable.indices),
        variable.sort,
        f"By position in the history: its own value of {variable.name}.",
    )
    for variable in (rules.script, rules.memory, rules.claims, rules.network, rules.staged)
}
past_script, past_memory, past_claims, past_network, past_staged = PAST.values()

past_sent = declare_state("past_sent", (NUMBER,), MESSAGES, "By position: all that was sent.")
past_received = declare_state(
    "past_received", (NUMBER,), MESSAGES, "By position: all that was received."
)
past_held_below = declare_state(
    "past_held_below",
    (NUMBER, NUMBER),
    Sort.COUNTS,
    "By position and bound: the sum of what the workers below that bound held.",
)
taken_rule = declare_state(
    "taken_rule", (NUMBER,), NUMBER, "By position: 0 for start, 1 feed, 2 receive and 3 notify."
)

TAKEN = {
    parameter(name): declare_state(
        f"taken_{name.name}", (NUMBER,), name.sort, f"By position: the step's {name.name}."
    )
    for name in (
        *(rules.p, rules.q, rules.v, rules.e, rules.t),
        *(rules.sent, rules.requested, rules.remembered),
    )
}


def at(position: Expression, expression: Expression) -> Expression:
    """An expression about the state at hand, read in the history's state at a position."""
    truth = op.plus(op.stamps(past_network(position)), past_held_below(position, WORKERS))
    readings: dict[Symbol, Callable[..., Expression]] = {
        **{variable: partial(past, position) for variable, past in PAST.items()},
        now.held: lambda worker: op.capabilities(past_claims(position, worker)),
        now.view: lambda worker: truth,
        now.unsent: lambda worker: op.zero(),
        now.announced: lambda sender, receiver: op.no_announcements(),
        now.paused: op.no_workers,
        now.down: op.no_workers,
    }
    pairs = [
        (symbol.declaration, reading(*(z3.Var(*place) for place in enumerate(symbol.domain))))
        for symbol, reading in readings.items()
    ]
    return z3.substitute_funs(expression, *pairs)


def as_taken(position: Expression, expression: Expression) -> Expression:
    """The same, with the parameters and the outcome of the step that was taken there."""
    choices = [(name, taken(position)) for name, taken in TAKEN.items()]
    return z3.substitute(at(position, expression), *choices)


def received_by(step_name: str) -> Expression:
    """The message that a callback is handed, if any."""
    if step_name != "receive":
        return op.no_messages()
    channel = op.channel(*map(parameter, (rules.e, rules.q, rules.p)))
    return op.oldest(now.network(), channel)


def history_ghosts(plain: Mapping[str, Step]) -> list[Ghost]:
    """The ghosts, given each rule's step as it is without any."""
    last = length()

    def replayed(variable: Symbol) -> Callable[..., Expression]:
        return lambda name, *indices: at(last, plain[name].after(variable(*indices)))

    def noted(value: Expression) -> Callable[..., Expression]:
        return lambda name: value

    def logged(log: Symbol, more: Callable[[str], Expression]) -> Ghost:
        return _entry(log, last + 1, op.no_messages, lambda name: op.post(log(last), more(name)))

    return [
        *(_entry(past, last + 1, each, replayed(each)) for each, past in PAST.items()),
        logged(past_sent, lambda name: parameter(rules.sent)),
        logged(past_received, received_by),
        _entry(past_held_below, last, held_below, lambda name, bound: held_below(bound)),
        _entry(taken_rule, last, lambda: 0, CALLBACKS.index),
        *(_entry(taken, last, None, noted(name)) for name, taken in TAKEN.items()),
        _counter(length, {"crash": kept(), **dict.fromkeys(CALLBACKS, last + 1)}),
        _counter(moment, {"crash": kept(), "pause": last}),
        _counter(kept, {"commit": moment()}),
    ]


def _entry(
    table: Symbol,
    written: Expression,
    initially: Callable[..., Expression] | None,
    value: Callable[..., Expression],
) -> Ghost:
    """A table by position. A callback writes one entry, a function of its name and the indices."""

    def first(position: Expression, *indices: Expression) -> Expression:
        return initially(*indices) if initially else table(position, *indices)

    def update(step: Step, position: Expression, *indices: Expression) -> Expression | None:
        if step.name not in CALLBACKS:
            return None
        return z3.If(position == written, value(step.name, *indices), table(position, *indices))

    return Ghost(table, first, update)


def _counter(symbol: Symbol, by_step: Mapping[str, Expression]) -> Ghost:
    return Ghost(symbol, lambda: 0, lambda step: by_step.get(step.name))
