"""`filter`, `find` and `sample`."""

from dataclasses import replace
from functools import reduce

import pyarrow as pa

from pointstamp.syntax.source import Span
from pointstamp.warp.wfl.calls import applied
from pointstamp.warp.wfl.evaluation import Formula
from pointstamp.warp.wfl.flows import Filtered, Flow, Stored
from pointstamp.warp.wfl.indexing import Translator, parts_of
from pointstamp.warp.wfl.invocation import Invocation
from pointstamp.warp.wfl.library import LIBRARY
from pointstamp.warp.wfl.signatures import FLOAT
from pointstamp.warp.wfl.terms import Call, Each, Term
from pointstamp.warp.wfl.types import describe, is_list


def filter_(call: Invocation) -> Flow:
    call.expect(1, 1, "p => p.speed > 5")
    return Filtered(call.flow, _test(call))


def find(call: Invocation) -> Flow:
    call.expect(1, 1, "speed BETWEEN 5 AND 20")
    test, stored = _test(call), _stored_below(call.flow)
    if stored is None:
        return Filtered(call.flow, test)
    translator = Translator(test.row, stored.database)
    lookups = {part: translator.lookup(part) for part in parts_of(test.body, "and")}
    found = replace(stored, lookups=(*stored.lookups, *filter(None, lookups.values())))
    flow = _with_stored(call.flow, found)
    rest = [part for part, lookup in lookups.items() if lookup is None or not lookup.is_exact]
    if not rest:
        return flow
    body = reduce(lambda one, other: applied(LIBRARY["and"], [one, other], call.span), rest)
    return Filtered(flow, Formula(test.row, body if body.depth <= test.body.depth else test.body))


def sample(call: Invocation) -> Flow:
    call.expect(1, 1, "0.1")
    share, stored = call.constant(0, FLOAT), _stored_below(call.flow)
    if not 0 < share <= 1:
        raise call.at(0).error("a sample is a share of the shards, above 0 and at most 1")
    if stored is None:
        raise call.span.error("sample picks shards, so it must follow fdb, find or filter")
    return _with_stored(call.flow, replace(stored, sample=stored.sample * share))


def _test(call: Invocation) -> Formula:
    formula = call.formula(0)
    return Formula(formula.row, _of_any_element(formula.body, call.at(0), {}))


def _of_any_element(test: Term, span: Span, done: dict[Term, Term]) -> Term:
    """Each test of a repeated field asks for some element, not all for the same one."""
    if test not in done:
        done[test] = _single_test(test, span, done)
    return done[test]


def _single_test(test: Term, span: Span, done: dict[Term, Term]) -> Term:
    if not is_list(test.type):
        if test.type != pa.bool_():
            raise span.error(f"a test must be true or false, not {describe(test.type)}")
        return test
    if (connective := _connective(test)) is not None:
        name, operands = connective
        return applied(
            LIBRARY[name], [_of_any_element(each, span, done) for each in operands], span
        )
    while is_list(test.type):
        test = applied(LIBRARY["any"], [test], span)
    return test


def _connective(test: Term) -> tuple[str, list[Term]] | None:
    """The operands of an `AND`, `OR` or `NOT` that was extended over lists."""
    if not isinstance(test, Each):
        return None
    if isinstance(test.body, Each):
        inner = _connective(test.body)
    elif isinstance(test.body, Call) and test.body.name in ("and", "or", "not"):
        inner = test.body.name, list(test.body.arguments)
    else:
        return None
    if inner is None:
        return None
    lists: dict[Term, Term] = dict(zip(test.elements, test.lists, strict=True))
    operands = [lists.get(each, each) for each in inner[1]]
    is_closed = not any(element in each.variables for each in operands for element in test.elements)
    return (inner[0], operands) if is_closed else None


def _stored_below(flow: Flow) -> Stored | None:
    if isinstance(flow, Filtered):
        return _stored_below(flow.source)
    return flow if isinstance(flow, Stored) else None


def _with_stored(flow: Flow, stored: Stored) -> Flow:
    if isinstance(flow, Filtered):
        return Filtered(_with_stored(flow.source, stored), flow.test)
    return stored
