"""The proved rules of `[range T]` and `istream`: exhausted, and held to the operators that ship."""

from collections import Counter, deque
from dataclasses import replace
from random import Random

import pytest

from pointstamp.river.cql.periods import Period
from pointstamp.river.cql.translation import translate
from pointstamp.syntax.source import Source
from pointstamp_checker.protocols.translation import INSTANCES, THEOREM, Query
from pointstamp_model.brooklet import Brooklet
from pointstamp_model.machine import Firing
from pointstamp_spec import translation
from pointstamp_spec.brooklet_syntax import Operator, Program
from pointstamp_spec.language import stores
from pointstamp_spec.rulebook import RULEBOOK
from tests.checker.protocols.test_propagation import first_breach, steps

TUPLES = "abc"


@pytest.mark.parametrize(("instance", "size"), [(INSTANCES[0], 219), (INSTANCES[1], 1344)])
def test_no_step_breaks_the_theorem(instance, size):
    states = set()
    for machine, state, firing, following in steps(instance, RULEBOOK):
        assert instance.broken(machine, state, firing, following) is None
        states.add(state)
    assert len(states) == size


def test_a_window_that_is_one_instant_short_is_caught():
    slid, u = translation.slid[()], translation.u
    too_soon = translation.panes[stores.difference(slid, translation.span[()]), u]
    sent = translation.changes[slid, u].becomes(
        stores.difference(translation.stream[slid, u], too_soon), for_each=u
    )
    short = replace(translation.SLIDE, updates=(sent, *translation.SLIDE.updates[1:]))
    assert first_breach(INSTANCES[1], {**RULEBOOK, "slide": short}).theorem == THEOREM


def shipped(span):
    """What the query is translated to, with the rules' names for its queues."""
    text = f"s : {{name : string}} stream; select istream(*) from s[range {span}]"
    program = translate(Source.of(text), {})
    window, istream = program.operators
    assert (window.outputs, istream.outputs) == (istream.inputs, (program.outputs[0].queue,))
    operators = (
        Operator("range", window.function, ("stream",), ("changes",), ("leaving",), ("leaving",)),
        Operator("istream", istream.function, ("changes",), ("inserted",)),
    )
    model = Brooklet(Program(("stream",), ("inserted",), operators))
    (leaving,) = program.variables.values()
    return model, model.initial(variables={"leaving": leaving})


def random_periods(random):
    """Twelve runs of instants, some with no rows."""
    first = 0
    for _ in range(12):
        last = first + random.choice([0, 0, 1, 4])
        instants = sorted(random.randint(first, last) for _ in range(random.choice([0, 1, 3, 6])))
        changes = [(at, (random.choice(TUPLES),), random.randint(1, 2)) for at in instants]
        yield Period(first, last, changes)
        first = last + 1


def steps_for(queue, period):
    """The rules' steps for one firing on a period."""
    rule = {"stream": "slide", "changes": "istream"}[queue]
    return [Firing(rule)] * (period.last - period.first + 1)


def arrivals_in(period):
    for instant in range(period.first, period.last + 1):
        for at, row, copies in period.changes:
            yield from [Firing("arrive", row)] * copies * (at == instant)
        yield Firing("tick")


def counts_of(changes):
    counts = Counter()
    for instant, (record,), copies in changes:
        counts[instant, record] += copies
    return {cell: count for cell, count in counts.items() if count}


def cells_of(state, variable):
    return {at: count for (name, at), count in state.cells.items() if name == variable.name}


@pytest.mark.parametrize("span", [0, 1, 2, 7])
@pytest.mark.parametrize("seed", range(5))
def test_each_firing_of_the_shipped_operators_is_some_steps_of_the_rules(span, seed):
    random, rules = Random(seed), Query(RULEBOOK, span, TUPLES)
    (model, configuration), state = shipped(span), rules.initial()
    to_come = deque(random_periods(random))
    while choices := model.enabled(configuration) + ["input"] * bool(to_come):
        if (queue := random.choice(choices)) == "input":
            firings = list(arrivals_in(to_come[0]))
            configuration = model.push(configuration, "stream", [to_come.popleft()])
        else:
            firings = steps_for(queue, configuration.queue(queue)[0])
            configuration = model.fire(configuration, queue)
        for firing in firings:
            state = rules.step(state, firing)

        for variable in (translation.changes, translation.inserted):
            queued = [each for item in configuration.queue(variable.name) for each in item.changes]
            assert counts_of(queued) == cells_of(state, variable)
        kept = [(at - span - 1, row, -n) for at, row, n in configuration.variable("leaving")]
        assert counts_of(kept) == cells_of(state, translation.panes)
    assert state.read(translation.streamed) == state.read(translation.clock)
    assert cells_of(state, translation.inserted)
