"""The runtime of event time takes the steps of the rules of watermarks, on seeded runs."""

import math
from collections import Counter
from itertools import count
from random import Random

import pytest

from pointstamp.eventtime import injector, keyed, merging, partitions, reports
from pointstamp.io import marks
from pointstamp_spec.rulebook import WATERMARKS
from tests.eventtime.following import INPUTS, KEYS, Job

EPOCHS = 8
SEEDS = range(16)


def script(random, numbers):
    """For each epoch, what one input reads. It may end early, and the other then goes on."""
    still_open, last = [0, 1, 2], random.choice([2, 4, EPOCHS - 1, EPOCHS - 1])
    for epoch in range(EPOCHS):
        items = [marks.Clock(float(epoch))]
        if epoch == 0 and random.random() < 0.5:
            items.append(marks.Partitions([0, 1]))
        for _ in range(random.randrange(10) if epoch <= last else 0):
            partition, dice = random.choice([*still_open, still_open[0]]), random.random()
            time = 20 + 3 * epoch + random.randrange(-7, 4)
            if dice < 0.7:
                key = random.choice(KEYS)
                items.append(
                    {"id": next(numbers), "partition": partition, "time": time, "key": key}
                )
            elif dice < 0.8:
                items.append(marks.Watermark(time, partition))
            elif dice < 0.95:
                items += map(marks.Idle, random.choice([[partition], still_open]))
            elif len(still_open) > 1:
                still_open.remove(partition)
                items.append(marks.Ended(partition))
        yield items + [marks.ReaderEnded()] * (epoch == last)


def run(seed):
    job, random, numbers = Job(seed), Random(seed), count()
    scripts = [list(script(random, numbers)) for _ in INPUTS]
    for epoch, items in enumerate(zip(*scripts, strict=True)):
        job.close_epoch(epoch, items)
    assert job.rules["sink"].low == math.inf
    assert not any(job.rules[key].pending for key in KEYS)
    return job.rules.taken


def test_the_runtime_takes_every_rule_and_nothing_else():
    taken = sum(map(run, SEEDS), Counter())
    assert set(taken) == {rule.name for rule in WATERMARKS.rules} | {"set aside by the merge"}


def test_a_watermark_wakes_a_partition_that_fell_idle_in_the_same_epoch():
    items = [marks.Watermark(20, 0), marks.Idle(1), marks.Watermark(13, 1)]
    Job(0).close_epoch(0, [items, [marks.Clock(0.0)]])


FAULTS = {
    "a-release-skips-a-partition": (partitions, "min", max),
    "a-merge-follows-the-fastest": (merging, "min", max),
    "a-merge-sets-nothing-aside": (merging, "_split", lambda batch, low: ([], batch)),
    "a-report-is-taken-from-one-worker": (reports, "min", max),
    "records-do-not-wait": (keyed, "_release", lambda slot, arrivals, *_: arrivals),
    "idle-with-work-pending": (keyed.KeyedOperator, "has_pending_work", lambda operator: False),
    "workers-keep-their-peaks": (
        injector,
        "_peaks",
        lambda batch, peaks=injector._peaks: [
            each._replace(offsets=[each.next_offset] * len(each.offsets)) for each in peaks(batch)
        ],
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_in_the_runtime_leaves_the_rules(fault, monkeypatch):
    monkeypatch.setattr(*FAULTS[fault], raising=False)
    with pytest.raises((AssertionError, ValueError)):
        for seed in SEEDS:
            run(seed)
