"""With its reductions, the search catches every mutant that it catches without them.

Each mutant is tried on the flow that suits it. With POINTSTAMP_TEST_EXHAUSTIVE set, every mutant is
also tried on every one of these flows, with the model and without it.
"""

import os
from itertools import product

import pytest

from pointstamp_checker.api import scenario_of
from pointstamp_checker.mutants import MUTANTS, planted
from pointstamp_checker.options import PROPERTY_NAMES
from tests.checker.exhaustive.searching import bench_for, relay, searched, with_baseline

WITHOUT_MODEL = set(PROPERTY_NAMES) - {"conformance"}


def corner(name, workers=2, **inputs):
    return scenario_of(f"pointstamp_checker.suite.corners:{name}", workers, inputs=inputs)


CASES = {
    "relay": (lambda: relay(1, 2), 0),
    "two ports": (lambda: corner("two_ports", prompt=[[], [2]], late=[[10]]), 0),
    "gathering": (lambda: corner("running_sum", numbers=[[1, 2, 3, 4], [5, 6]]), 0),
    "crossing": (lambda: corner("last_word", numbers=[[1]]), 1),
    "summing": (lambda: corner("running_sum", 1, numbers=[[1], [2]]), 1),
}
SUITED = {
    "notify-early": "gathering",
    "first-port-only": "two ports",
    "retire-before-produce": "gathering",
    "clamp-negative-counts": "relay",
    "complete-early": "gathering",
    "drop-last-record": "gathering",
    "deliver-twice": "gathering",
    "snapshot-without-markers": "crossing",
    "save-behind-marker": "crossing",
    "snapshot-drops-queue": "crossing",
    "snapshot-drops-requests": "summing",
    "commit-late-output": "crossing",
    "never-republish": "crossing",
    "republish-by-appending": "crossing",
}


def catches(mutant, case, properties, reduces):
    make_scenario, crashes = CASES[case]
    bench = with_baseline(bench_for(make_scenario(), crashes, properties))
    with planted(mutant):
        return searched(bench, reduces=reduces)[1] is not None


@pytest.mark.slow
@pytest.mark.parametrize("properties", [PROPERTY_NAMES, WITHOUT_MODEL], ids=["model", "monitors"])
@pytest.mark.parametrize("mutant", SUITED)
def test_a_reduced_search_catches_it(mutant, properties):
    assert catches(mutant, SUITED[mutant], properties, reduces=True)


@pytest.mark.skipif(not os.environ.get("POINTSTAMP_TEST_EXHAUSTIVE"), reason="tox -e exhaustive")
@pytest.mark.timeout(900)
@pytest.mark.parametrize("mutant", MUTANTS)
def test_what_plain_search_catches_is_caught_with_reductions(mutant):
    for case, properties in product(CASES, [PROPERTY_NAMES, WITHOUT_MODEL]):
        if catches(mutant, case, properties, reduces=False):
            print(f"{mutant} is caught in {case}")
            assert catches(mutant, case, properties, reduces=True), case


@pytest.mark.parametrize("case", ["relay", "crossing"])
def test_the_reductions_leave_out_states_and_no_situation(case):
    make_scenario, crashes = CASES[case]
    plain, reduced = (
        searched(bench_for(make_scenario(), crashes), reduces=reduces)[0]
        for reduces in (False, True)
    )
    assert reduced.summary().is_complete
    assert reduced.summary().states < plain.summary().states
    of_checkpoints = {name for name in plain.progress.situations if "crash" in name}
    assert of_checkpoints <= reduced.progress.situations
