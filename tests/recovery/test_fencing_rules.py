"""What real supervisors do to a store and a file is a run of the rules of fencing."""

from collections import Counter
from itertools import cycle
from pathlib import Path
from random import Random

import pytest

from pointstamp.recovery import pickling
from pointstamp.recovery.ledger import Ledger
from pointstamp.recovery.vault import Vault
from pointstamp_checker.drills import disks
from pointstamp_checker.drills.life import world
from pointstamp_checker.drills.life.drill import MovingLifeDrill
from pointstamp_checker.moves import Operation
from pointstamp_checker.schedule import Setting
from pointstamp_checker.suite import lasting
from pointstamp_spec.fencing import RULES
from pointstamp_spec.language.stores import Extent
from tests.checker import flows
from tests.recovery.following import Follower, Witness
from tests.recovery.test_fencing import FOLDER, OUTPUT, overlap, run_job


def extent_of(manifest, contents):
    if not manifest.supervisor:
        return Extent()
    transaction = pickling.loads(contents[manifest.supervisor[0]], "")
    ((_, offset, _, data, *_),) = transaction["extents"]
    return Extent(offset, data)


def followed_overlap(seed):
    """Three ledgers and sinks, which take turns between any two disk operations."""
    follower, faults = Follower(extent_of), []

    def job(gated, who):
        try:
            run_job(Witness(gated, follower, OUTPUT), who)
        except AssertionError as fault:
            faults.append(fault)
        finally:
            follower.assert_store_is(gated.disk.names(Path(FOLDER)))

    try:
        overlap(seed, job)
    finally:
        if faults:
            raise faults[0]
    return follower.seen


def followed_life(build, seed, monkeypatch):
    """A whole job, whose coordinator, workers and input log choose what a manifest refers to."""
    follower, random, used = Follower(), Random(seed), set()

    def access(disk):
        used.add(disk)
        return disks.Access(Witness(disk, follower))

    monkeypatch.setattr(world, "Access", access)
    drill = MovingLifeDrill(flows.bench_of(build(), 2).scenario.program(Setting()))
    drill.start()
    for name in MovingLifeDrill.draw(random):
        if name not in ("damage", "mistake"):  # The rules assume that only runs touch the store.
            drill.take(Operation(name, random.randrange(10_000)))
    (disk,) = used
    follower.assert_store_is(disk.names(disks.FOLDER))
    return follower.seen


@pytest.mark.slow
def test_rival_ledgers_and_sinks_take_only_steps_of_the_rules():
    seen = sum(map(followed_overlap, range(100)), Counter())
    late = ["takeover", "upload", "checkpoint", "prune", "discard", "write"]
    assert {"put into a gap", "listing misses all", *(f"overtaken {r}" for r in late)} <= set(seen)


@pytest.mark.slow
def test_jobs_that_are_restarted_rescaled_and_taken_over_do_too(monkeypatch):
    lives = list(zip(cycle(lasting.MOVABLE), range(20)))
    seen = sum((followed_life(*life, monkeypatch) for life in lives), Counter())
    # Again with every object in a file of its own, as a large one is.
    monkeypatch.setattr(Vault, "would_carry", lambda vault, chunks: False)
    seen += sum((followed_life(*life, monkeypatch) for life in lives), Counter())
    assert {rule.name for rule in RULES} - set(seen) == {"write"}
    assert seen["overtaken upload"]


@pytest.mark.parametrize(
    ("method", "mistake", "refused"),
    [
        ("check_fence", lambda ledger: None, "checkpoint|write"),
        ("_is_garbage", lambda ledger, name, confirmed: name.startswith("object"), "discard"),
        ("_is_garbage", lambda ledger, name, confirmed: name.startswith("manifest"), "prune"),
    ],
)
def test_a_mistaken_ledger_takes_a_step_that_the_rules_refuse(
    method, mistake, refused, monkeypatch
):
    monkeypatch.setattr(Ledger, method, mistake)
    with pytest.raises(AssertionError, match=f"the rules do not allow ({refused})"):
        for seed in range(100):
            followed_overlap(seed)
