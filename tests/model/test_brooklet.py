from itertools import combinations
from random import Random

import pytest

from pointstamp_model.brooklet import Brooklet, UnfinishedError
from pointstamp_spec.brooklet_syntax import MalformedError, Operator, Program


def forward(item, port):
    return ([item],)


def relay(name, source, target):
    return Operator(name, forward, (source,), (target,))


@pytest.mark.parametrize(
    ("inputs", "outputs", "operators", "error"),
    [
        ("a", "", [relay("f", "a", "b")], "'b' has no consumer"),
        ("a", "bc", [relay("f", "a", "b")], "'c' has no producer"),
        ("a", "bc", [relay("f", "a", "b"), relay("g", "a", "c")], "'a' has 2 consumers"),
        ("ab", "c", [relay("f", "a", "c"), relay("g", "b", "c")], "'c' has 2 producers"),
        ("a", "c", [relay("f", "a", "b"), relay("f", "b", "c")], "two operators are named 'f'"),
        ("", "a", [Operator("f", forward, (), ("a",))], "f has no input queue"),
        ("a", "", [Operator("f", forward, ("a",), writes=("v", "v"))], "f writes twice to 'v'"),
    ],
)
def test_a_malformed_program_is_refused(inputs, outputs, operators, error):
    with pytest.raises(MalformedError, match=error):
        Program(tuple(inputs), tuple(outputs), tuple(operators))


def test_the_outcomes_of_a_merge_are_all_the_interleavings():
    merge = Operator("merge", lambda item, port: ([(port, item)],), ("a", "b"), ("out",))
    model = Brooklet(Program(("a", "b"), ("out",), (merge,)))
    start = model.initial({"a": range(3), "b": range(2)})

    expected = []
    for places in combinations(range(5), 2):
        ports = [int(place in places) for place in range(5)]
        expected.append([(port, ports[:place].count(port)) for place, port in enumerate(ports)])
    assert sorted(end.queue("out") for end in model.outcomes(start)) == sorted(expected)
    assert model.run(start, Random(0).choice).queue("out") in expected


def test_a_shared_variable_shows_the_order_of_firing():
    write = Operator("write", lambda item, port: (item,), ("bids",), writes=("best",))
    read = Operator("read", lambda item, port, best: ([best],), ("asks",), ("out",), ("best",))
    model = Brooklet(Program(("bids", "asks"), ("out",), (write, read)))
    ends = model.outcomes(model.initial({"bids": [7, 9], "asks": ["?"]}))
    assert {(*end.queue("out"), end.variable("best")) for end in ends} == {
        (None, 9),
        (7, 9),
        (9, 9),
    }


def test_a_function_can_change_nothing_in_place():
    def meddle(item, port, own, borrowed):
        for value in (item, own, borrowed):
            value.append("changed")
        return [own], own

    operator = Operator("meddle", meddle, ("in",), ("out",), ("own", "borrowed"), ("own",))
    model = Brooklet(Program(("in",), ("out",), (operator,)))
    start = model.initial({"in": [[], []]}, {"own": [], "borrowed": []})
    end = model.run(start)
    assert end.queue("out") == [["changed"], ["changed", "changed"]]
    assert end.variable("borrowed") == []
    assert (start.queue("in"), start.variable("own")) == ([[], []], [])


def looping(function):
    loop = Operator("loop", function, ("back",), ("back", "out"))
    return Brooklet(Program((), ("out",), (loop,)))


def test_an_operator_may_append_to_the_queue_that_it_pops():
    model = looping(lambda item, port: ([item - 1] if item else [], [item]))
    assert model.run(model.initial({"back": [2, 1]})).queue("out") == [2, 1, 1, 0, 0]


def test_an_endless_program_is_given_up():
    model = looping(lambda item, port: ([item + 1], []))
    with pytest.raises(UnfinishedError, match="20 firings"):
        model.run(model.initial({"back": [0]}), most_firings=20)
    with pytest.raises(UnfinishedError, match="20 configurations"):
        model.outcomes(model.initial({"back": [0]}), most_configurations=20)


def test_a_firing_that_the_rule_does_not_allow_is_refused():
    model = looping(lambda item, port: ([item],))
    start = model.initial({"out": [1]})
    for queue in ("back", "out"):
        with pytest.raises(ValueError, match="not enabled"):
            model.fire(start, queue)
    with pytest.raises(MalformedError, match="no queue 'side'"):
        model.fire(start, "side")
    with pytest.raises(MalformedError, match="loop must give 2 results"):
        model.fire(model.push(start, "back", [1]), "back")
