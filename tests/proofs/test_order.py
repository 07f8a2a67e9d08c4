"""The theorems of the order close, rest on the builder's checks, and have models."""

from dataclasses import replace

import pytest
import z3

from pointstamp_proofs import order
from pointstamp_proofs.kernel import Status, prove, smtlib
from pointstamp_proofs.kernel.facts import general
from pointstamp_proofs.kernel.verdicts import is_satisfiable, is_unsatisfiable
from pointstamp_proofs.logic import symbols_in
from pointstamp_proofs.order import graphs, paths, worlds

THEOREMS = {theorem.name: theorem for theorem in order.theorems()}
AXIOMS = list(dict.fromkeys(axiom for theorem in THEOREMS.values() for axiom in theorem.axioms))


def test_each_theorem_is_proved():
    results = prove(order.theorems())
    assert {each.theorem.name: (each.status, each.failures) for each in results} == {
        "times-are-partially-ordered": (Status.PROVED, ()),
        "summaries-are-monotone": (Status.PROVED, ()),
        "summaries-compose": (Status.PROVED, ()),
        "cycles-advance-time": (Status.PROVED, ()),
        "could-result-in-is-an-order": (Status.PROVED, ()),
    }


@pytest.mark.parametrize("check", [graphs.LINKS_GO_FORWARD, graphs.LINK_SCOPE, graphs.LINK_ENDS])
def test_cycles_are_not_shown_to_advance_without_a_check_of_the_builder(check):
    its_symbols = symbols_in(general(check.lemma))

    def closes_without_it(obligation):
        others = [h for h in obligation.hypotheses if symbols_in(h) != its_symbols]
        query = smtlib.counterexample(replace(obligation, hypotheses=tuple(others)))
        return is_unsatisfiable(query, effort=100_000)

    obligations = THEOREMS["cycles-advance-time"].obligations
    assert all(
        is_unsatisfiable(smtlib.counterexample(each), effort=100_000) for each in obligations
    )
    assert not all(map(closes_without_it, obligations))


@pytest.mark.parametrize("world", [worlds.WORLD, worlds.RING], ids=["least", "ring"])
def test_a_world_defines_every_symbol_and_satisfies_every_axiom(world):
    query = smtlib.query([general(axiom) for axiom in AXIOMS], world)
    assert "declare-fun op." not in query
    assert is_satisfiable(query)


def test_the_ring_has_a_cycle_that_leaves_its_inner_loop():
    start = paths.path_start(paths.p)
    cycle = z3.And(
        paths.path_hops(paths.p) > 0,
        paths.path_end(paths.p) == start,
        graphs.port_depth(start) == 2,
    )
    assert is_satisfiable(smtlib.query([cycle], worlds.RING))
    assert not is_satisfiable(smtlib.query([cycle], worlds.WORLD))
