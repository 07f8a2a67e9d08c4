import json

import pytest

from pointstamp_checker import check, solver
from pointstamp_checker.solver import Pursuit

RELAY = "pointstamp_checker.exhaustive.relay:build"
TINY = "--param", "epochs=1", "--param", "rounds=1", "--schedules", 20, "--strategy", "random"


@pytest.mark.slow
def test_a_goal_gives_a_schedule_that_replays_or_a_proof(cli):
    goals = "--goal", "negative-count", "--goal", "incomparable-frontier"
    result = cli("check", RELAY, *TINY, *goals, "--json")
    assert result.exit_code == 0
    reached, impossible = json.loads(result.stdout)["goals"]
    assert (reached["name"], reached["outcome"]) == ("negative-count", "reached")
    assert "negative-count" in cli("replay", reached["file"]).stdout
    # With one epoch, any two times are in order.
    assert (impossible["outcome"], impossible["file"]) == ("impossible", None)


def test_a_goal_about_a_crash_allows_one(cli):
    result = cli("check", RELAY, *TINY, "--workers", 1, "--goal", "crash-before-publish")
    assert "crash-before-publish" in result.stdout
    assert "is reached at step" in result.stdout


def test_a_goal_that_is_unknown_is_no_pass(monkeypatch):
    gave_up = Pursuit("unknown", "any schedule", reason="Z3 gave up")
    monkeypatch.setattr(solver, "pursue", lambda bench, situation: gave_up)
    report = check(RELAY, seed=0, schedules=10, strategy="random", goals=["negative-count"])
    assert report.verdict == "inconclusive"
    assert "Z3 gave up" in str(report)


def test_the_crash_of_a_goal_is_not_taken_for_a_search_with_crashes():
    params = {"epochs": 1, "rounds": 1}
    report = check(RELAY, 1, params=params, strategy="exhaustive", goals=["crash-before-publish"])
    assert report.properties["termination"] == "exhausted"
    assert report.properties["recovery-equivalence"] == "sampled"
