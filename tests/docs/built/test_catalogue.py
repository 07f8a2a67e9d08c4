"""The ties between theorems, their parts and the rules, as the pages show them."""

import pytest

from pointstamp_proofs import dataflow


@pytest.fixture(scope="module")
def known():
    from catalogue import Catalogue

    return Catalogue(dataflow.theorems())


def test_each_part_is_told_by_a_theorem_that_states_it(known):
    for theorem in known.theorems.values():
        for part in theorem.parts:
            assert part.lemma in [each.lemma for each in known.homes[part.lemma].parts]


def test_a_theorem_builds_only_on_those_of_which_it_uses_a_part(known):
    foundations = {each.name for each in known.foundations(known.theorems["recovery-equivalence"])}
    assert {"consistent-cut", "notification-safety"} <= foundations
    assert not foundations & {"no-stall", "exactly-once-delivery", "exactly-once-publication"}
    assert known.foundations(known.theorems["progress-safety"]) == []


def test_a_theorem_is_tied_to_the_rules_that_it_singles_out_or_needs(known):
    theorem = known.theorems["notification-safety"]
    rules = known.rules_of(theorem)
    assert [rule for rule in rules if known.speaks_of(theorem, rule)] == ["notify"]
    assert known.needs(theorem, "notify", "guard")
    assert not known.needs(theorem, "receive", "guard")
    assert known.needs(theorem, "receive", "contract")
