"""Spin, on a model of its own, finds the states and transitions that our search does."""

import os

import pytest

from benchmarks.check_command import search_relay
from benchmarks.spin.verifier import Size, verify

pytestmark = pytest.mark.skipif(
    not os.environ.get("POINTSTAMP_TEST_SPIN"), reason="this needs Spin; run it with `tox -e spin`"
)

QUICK_TO_COMPILE = "-O0"


@pytest.mark.parametrize(
    "size", [Size(1, 1, 0), Size(1, 3, 2), Size(2, 1, 2), Size(2, 2, 1)], ids=str
)
def test_the_unreduced_counts_agree(size):
    spin = verify(size, optimisation=QUICK_TO_COMPILE)
    ours = search_relay("--no-reduction", **size._asdict())
    assert spin.errors == 0
    assert ours.is_exhausted
    assert ours.counts == spin.counts


@pytest.mark.parametrize(
    ("switches", "size", "variable"),
    [
        (["IGNORE_VIEW"], Size(1, 1, 1), "is_reachable"),
        (["IGNORE_VIEW", "IGNORE_EARLIER"], Size(2, 2, 1), "notified"),
        (["FORGET_OWN"], Size(1, 1, 1), "outstanding"),
    ],
    ids=["notified early", "received after the notification", "never finished"],
)
def test_a_broken_rule_fails_an_assertion(switches, size, variable):
    spin = verify(size, switches, QUICK_TO_COMPILE)
    assert any(variable in assertion for assertion in spin.failed_assertions)
