"""A plan run in the calling thread, one phase after another."""

from contextlib import closing

import pyarrow as pa

from pointstamp.support.ipc import unpack
from pointstamp.warp.engines.inbox import Inbox
from pointstamp.warp.plan import Stage
from pointstamp.warp.processors.batches import Batches, conformed
from pointstamp.warp.processors.planner import phases_of
from pointstamp.warp.processors.routes import CLIENT
from pointstamp.warp.processors.steps import Task
from pointstamp.warp.statistics import Statistics


def run(plan: Stage, use_indices: bool = True) -> pa.Table:
    return pa.Table.from_batches(list(stream(plan, use_indices)), plan.schema)


def stream(plan: Stage, use_indices: bool = True) -> Batches:
    with closing(Inbox()) as inbox:
        for number, phase in enumerate(phases_of(plan, use_indices)):
            parts = inbox.buckets(phase.exchanged[0]) if phase.exchanged else phase.shares(1)[0]
            for bucket, packed in phase.parcels(parts, Task(inbox.take, Statistics())):
                if bucket == CLIENT:
                    yield conformed(unpack(packed), plan.schema)
                else:
                    inbox.add(number, bucket, packed)
