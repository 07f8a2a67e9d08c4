"""Programs crash, resume on another number of workers, and have their keys moved."""

from itertools import islice
from random import Random
from types import SimpleNamespace

import pytest

import pointstamp as ps
from pointstamp.recovery.core import RecoverableCore
from pointstamp.recovery.manifest import Manifest
from pointstamp.recovery.scheduler import CheckpointingScheduler
from pointstamp.river import scattered
from pointstamp.river.program import Feed
from pointstamp.worker.effects import Data
from pointstamp_checker.api import scenario_of
from pointstamp_checker.bench import Bench, Conditions
from pointstamp_checker.drills.life.workers import Workers
from pointstamp_checker.options import PROPERTY_NAMES
from pointstamp_checker.strategies.drilling import trials
from tests.river.programs import (
    BY_FIRST,
    add_up,
    carry,
    number,
    number_by_key,
    operator,
    optimised,
    program,
    same,
)

LIVES = 5
SAMPLE = [[(n % 3,) for n in range(7)], [(1,), (2,), (1,)]]

EVERY_KIND_OF_VERTEX = program(
    operator("spread", same, "in", "p", parallel=True),
    operator("by_key", number_by_key, "p", "q", "seen", parallel=True, keys=BY_FIRST),
    operator("count", number, "q", "r", "n"),
    operator("weigh", lambda item, port: ([item[0] * sum(item[1])],), "r", "s", parallel=True),
    operator("sum", add_up, "s", "out", "total", hears_ends=True, commutative=True),
    primed={"q": [(9, 9)]},
    sample=SAMPLE,
)


SCATTERED = program(
    operator("sums", lambda block, port: ([sum(block)],), "in", "p", parallel=True),
    operator("sum", add_up, "p", "out", "total", hears_ends=True, commutative=True),
    feed=Feed.SCATTERED,
    sample=[range(9), range(5)],
)


@pytest.mark.parametrize("each", [EVERY_KIND_OF_VERTEX, SCATTERED], ids=["ordered", "scattered"])
def test_a_program_survives_whatever_befalls_its_job(each, monkeypatch):
    monkeypatch.setattr(scattered, "_WORTH_JOINING", range(1, 100))
    scenario = scenario_of(optimised(each), 2)
    bench = Bench(scenario, Conditions(frozenset(PROPERTY_NAMES), crashes=1))
    for trial in islice(trials("moving-life", [bench], Random(0)), LIVES):
        assert trial.run.breach is None, trial.run.breach.explanation


def test_restored_items_are_not_overtaken_when_their_sender_has_moved():
    flow = ps.Dataflow()
    flow.input("in").gather().output("out")
    plan, published = flow.plan(), {}
    (edge,) = plan.edges
    core = RecoverableCore(plan, 0, 2, Manifest("job", {}))
    for item in "abc":
        core.deliver(Data(0, 0, edge, (0, ()), [item]))
    transport = SimpleNamespace(
        carry=lambda effects: carry([], effects, published), peer_backlog=int, output_backlog=int
    )
    scheduler = CheckpointingScheduler(core, transport, budget=1 << 20)
    core.deliver(Data(1, 0, edge, (0, ()), ["d"]))
    scheduler.turn(lambda: core.messages.size)
    assert published == {0: ["a", "b", "c", "d"]}


def test_a_drill_leaves_restored_items_to_the_scheduler():
    flow = ps.Dataflow()
    flow.input("in").gather().output("out")
    plan, published = flow.plan(), {}
    (edge,) = plan.edges
    core = RecoverableCore(plan, 0, 1, Manifest("job", {}))
    for item in "abc":
        core.deliver(Data(0, 0, edge, (0, ()), [item]))
    workers = Workers(
        [core], lambda worker, effect: carry([], [effect], published), CheckpointingScheduler
    )
    workers.pile_up(Random(0))
    while workers.step(Random(0)):
        pass
    assert published == {0: ["a", "b", "c"]}
