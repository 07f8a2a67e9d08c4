import json
import re
import sys
import threading
from random import Random

import pytest

import pointstamp as ps
from pointstamp_checker import Explorer
from pointstamp_checker.choosers import Following
from pointstamp_checker.explorer import lock_step
from pointstamp_checker.storage import schedules
from tests.checker import flows
from tests.checker.conftest import LONGER_THAN_ANY_TEST


def violated(explorer):
    return {each["property"]: each["explanation"] for each in explorer.view()["violations"]}


def wander(explorer, random, moves):
    for _ in range(moves):
        explorer.play(random.randrange(8))
        explorer.undo(random.randrange(5))
        disturbances = [each["id"] for each in explorer.actions() if each["is_disturbance"]]
        if disturbances and random.random() < 0.2:
            explorer.take(random.choice(disturbances))


@pytest.mark.parametrize("flow", ["even-min", "components", "happy-numbers"])
def test_a_run_with_many_undos_is_the_run_that_the_bench_makes_in_one_go(flow, monkeypatch):
    monkeypatch.setattr(lock_step, "_STEPS_BETWEEN_COPIES", 4)
    explorer = Explorer(flow)
    wander(explorer, Random(1), 25)
    explorer.finish()
    view = explorer.view()
    assert (view["status"], view["violations"]) == ("ended", [])
    assert view["checkpoint"]["crashes"] and len(explorer.branches()) > 5

    setting, moves, _ = schedules.decode(json.loads(explorer.schedule_text()))
    run = flows.bench_of(flow).run(setting, Following(moves))
    assert run.breach is None
    told = ["".join(str(step).replace(";", "").split()) for step in run.steps]
    assert told == ["".join(row["text"].replace(";", "").split()) for row in explorer.timeline()]


def test_going_back_shows_what_was_shown_then():
    explorer, seen = Explorer("happy-numbers"), []
    for _ in range(40):
        seen.append(json.dumps(explorer.view() | {"steps": 0}))
        explorer.play()
    explorer.go_to(20)
    explorer.play(10, seed=5)
    explorer.switch_to(0)
    assert [json.dumps(explorer.view(step) | {"steps": 0}) for step in range(40)] == seen


def test_a_seed_fixes_the_play_and_crashes_stay_within_their_allowance():
    def played(seed):
        explorer = Explorer("even-min", crashes=2)
        explorer.play(500, seed=seed)
        return [row["id"] for row in explorer.timeline()]

    runs = list(map(played, range(4)))
    assert played(0) == runs[0] != runs[1]
    assert max(sum(each.startswith("crash") for each in run) for run in runs) == 2


def test_a_notification_waits_exactly_if_something_is_said_to_block_it():
    explorer, kinds = Explorer("components", workers=3), set()
    edges = explorer.plan.edges
    while explorer.play():
        enabled = {each["id"] for each in explorer.actions()}
        for waiting in explorer.why_not():
            assert waiting["id"] not in enabled and waiting["more_blockers"] == 0
            assert "the rules allow it" not in " ".join(waiting["reasons"])
            for blocker in waiting["blockers"]:
                first, *_, last = blocker["path"] * 2
                assert first["text"] == blocker["text"]
                assert (last["stage"], last["side"]) == (waiting["stage"], "in")
                for before, hop in zip(blocker["path"], blocker["path"][1:], strict=False):
                    source = edges[hop["edge"]].source.node if hop["edge"] else hop["stage"]
                    assert source == before["stage"]
                assert "nobody" not in blocker["explanation"]
                kinds.add(blocker["is_real"])
    assert kinds == {True, False}


def test_each_receipt_and_each_learning_has_one_earlier_cause():
    explorer = Explorer("happy-numbers")
    explorer.play(30)
    explorer.timeline()
    explorer.undo(12)
    explorer.finish()
    rows = explorer.timeline()
    for row in (each for each in rows if each["kind"] in ("receive", "learn")):
        (cause,) = row["causes"]
        source = rows[cause["step"] - 1]
        assert source["step"] < row["step"] and source["worker"] == int(row["id"].split()[-1])
        assert (source["kind"] == "flush") == (row["kind"] == "learn")


def test_a_choice_from_an_old_view_is_refused():
    explorer = Explorer(flows.least)
    old = explorer.view()
    explorer.take("feed 0 input(numbers)", at=old["at"])
    with pytest.raises(ps.InputError, match="was chosen at another step"):
        explorer.take("feed 1 input(numbers)", at=old["at"])
    assert explorer.steps == 1


def test_a_mutant_is_planted_only_while_its_explorer_runs():
    faulty, sound = Explorer(flows.least, mutant="notify-early"), Explorer(flows.least)
    for _ in range(60):
        faulty.play()
        sound.play()
    assert "conformance" in violated(faulty)
    assert (violated(sound), sound.view()["status"]) == ({}, "ended")


def test_an_output_that_depends_on_the_schedule_is_a_violation_at_the_end():
    explorer = Explorer(flows.first)
    explorer.take("feed 1 input(numbers)")
    explorer.take("receive 0 input(numbers) -> FirstPerEpoch 1")
    explorer.finish()
    assert "has [3] where [9]" in violated(explorer)["determinism"]


def spin(number):
    while number == 3:
        pass
    return number


@pytest.mark.parametrize(
    ("function", "explanation"),
    [
        (lambda number: 1 // (number - 3), "ZeroDivisionError"),
        (lambda number: sys.exit(4), "SystemExit"),
        (spin, "had not returned after 0.2 s"),
    ],
)
def test_a_callback_that_fails_ends_its_run_and_no_other(function, explanation):
    explorer = Explorer(flows.flow_of(lambda numbers: numbers.map(function)), callback_seconds=0.2)
    server = threading.Thread(target=explorer.finish)
    server.start()
    server.join()
    assert explorer.view()["status"] == "failed"
    assert explanation in violated(explorer)["termination"]
    explorer.undo()
    explorer.take("flush 1")
    assert (explorer.view()["status"], violated(explorer)) == ("running", {})


def test_what_a_callback_prints_belongs_to_its_step(capsys):
    explorer = Explorer(flows.flow_of(lambda numbers: numbers.map(print), [[7]]), workers=1)
    explorer.finish()
    assert "".join(explorer.view(step)["printed"] for step in range(explorer.steps)) == "7\n"
    assert capsys.readouterr() == ("", "")


class Unspeakable:
    def __repr__(self):
        raise RuntimeError


def test_huge_and_unspeakable_records_make_short_texts():
    def swell(number):
        return [Unspeakable(), "x" * 10**5, list(range(2000))]

    explorer = Explorer(flows.flow_of(lambda numbers: numbers.flat_map(swell), [[1]]), workers=1)
    explorer.finish()
    sizes = [len(json.dumps(explorer.view(step))) for step in range(explorer.steps + 1)]
    assert max(sizes) < 8000 and "Unspeakable" in explorer.view()["outputs"][0]["records"]


def test_a_flow_that_the_model_cannot_copy_runs_in_the_runtime_alone():
    explorer = Explorer(flows.flow_of(flows.gathered(flows.Locked)))
    explorer.play(6)
    explorer.undo(3)
    explorer.finish()
    view = explorer.view()
    assert (view["status"], view["workers"], view["violations"]) == ("ended", [], [])
    assert "cannot be deep-copied" in view["notes"][0]


class Tied(ps.Vertex):
    def __init__(self):
        self.seen = []
        self.note = lambda record: self.seen.append(record)

    def on_recv(self, port, record, time):
        self.note(record)
        self.send_by(0, len(self.seen), time)


def test_a_vertex_that_a_copy_would_share_state_with_is_built_afresh():
    explorer = Explorer(flows.flow_of(flows.gathered(Tied), [[5], [6]]), workers=1)
    explorer.finish()
    explorer.go_to(1)
    explorer.take("flush 0")
    explorer.finish()
    sent = re.findall(r"Tied sends \[(\d)", str(explorer.timeline()))
    assert (sent, violated(explorer)) == (["1", "2"], {})


@pytest.mark.parametrize(
    "goal", ["negative-count", "epochs-overlap", "message-behind-marker", "crash-during-recovery"]
)
def test_the_steps_to_a_goal_are_really_taken(goal):
    explorer = Explorer(flows.least)
    explorer.play(2)
    found = explorer.seek(goal, seconds=LONGER_THAN_ANY_TEST)
    assert found["outcome"] == "reached", found["text"]
    assert explorer.step == 2 + found["steps"] and not violated(explorer)
    setting, moves, _ = schedules.decode(json.loads(explorer.schedule_text()))
    assert (
        goal
        in flows.bench_of(flows.least).run(setting, Following(moves), cut=len(moves)).situations
    )


def test_a_search_that_runs_out_of_time_says_so_and_takes_no_step():
    explorer = Explorer("components")
    found = explorer.seek("negative-count", seconds=1e-6)
    assert (found["outcome"], explorer.steps) == ("unknown", 0)
    assert found["text"].endswith("the time ran out.")
