import re

import pytest

import pointstamp as ps
from pointstamp.monitoring.loops import LoopClocks
from pointstamp.monitoring.reports import Place
from pointstamp.monitoring.sample import Sample
from pointstamp.monitoring.waits import find_waits
from pointstamp_spec.plan import Plan
from pointstamp_spec.time import LAST_ROUND, Time


@pytest.mark.parametrize(("workers", "is_closed"), [(1, True), (2, False)])
def test_a_loop_that_does_not_drain_is_named_with_its_round(workers, is_closed, tmp_path, logged):
    key = tmp_path / "key"

    def spin(numbers):
        higher = numbers.map(lambda number: number + 1).exchange(lambda number: number)
        return higher.filter(lambda _: not key.exists()), higher.filter(lambda _: False)

    def once(numbers):
        return numbers.filter(lambda _: False), numbers.iterate(spin, name="spin")

    flow = ps.Dataflow()
    flow.input("in").iterate(once, name="outer").output("out")
    with ps.start(flow, workers=workers, stall_after=0.3) as job:
        job.input("in").advance(4)
        job.input("in").send_batch([0])
        if is_closed:
            job.input("in").close()
        try:
            message = logged("loop 'spin'")
        finally:
            key.touch()
    assert re.search(r"loop 'spin' is at round [1-9][\d,]* of epoch 4, and still going", message)
    assert "loop 'outer'" not in message
    logged("the job has gone on, after waiting for loop 'spin'")


def waits_after(times_by_second):
    clocks = LoopClocks({"body": ("loop",)})
    for now, times in enumerate(times_by_second):
        loops = clocks.read([Place("body", 0, Time(e, (r,))) for e, r in times], now)
    waits = find_waits(Sample("running", loops=loops), Plan({}, {}), 10)
    return [wait.text.partition(",")[0] for wait in waits]


@pytest.mark.parametrize(
    ("times_at", "expected"),
    [
        (lambda now: [(0, now), (1, 500)], ["loop 'loop' is at round 59 of epoch 0"]),
        (lambda now: [(0, now // 10), (0, LAST_ROUND)], ["loop 'loop' is at round 5 of epoch 0"]),
        (lambda now: [(now // 5, now)], []),
        (lambda now: [(0, now % 5)], []),
        (lambda now: [(0, min(now, 20))], []),
    ],
    ids=["rising", "slow rounds", "epochs pass", "new records", "stopped"],
)
def test_a_loop_counts_only_while_one_epoch_keeps_going_round(times_at, expected):
    assert waits_after(map(times_at, range(60))) == expected
