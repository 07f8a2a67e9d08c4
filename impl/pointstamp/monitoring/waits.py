"""What a sample shows the job to be waiting for."""

import math
from collections.abc import Iterator
from dataclasses import replace

from pointstamp.monitoring.sample import Frontier, PendingCheckpoint, Sample, Wait, WorkerSample
from pointstamp.monitoring.wording import describe_callback, describe_round, duration, name_workers
from pointstamp_spec.plan import Plan


def find_waits(sample: Sample, plan: Plan, least_seconds: float) -> list[Wait]:
    """The causes that have lasted so long, and not their effects, such as back-pressure.

    Each has its own clock, since part of a job may be stuck while the rest is busy.
    """
    waits = [*_for_workers(sample), *_for_outputs(sample)]
    if sample.checkpoints and sample.checkpoints.pending:
        waits = _with_checkpoint(waits, sample.checkpoints.pending)
    waits += [*_for_loops(sample), *_for_inputs(sample, last_frontiers(sample, plan))]
    lasting = [wait for wait in waits if wait.seconds >= least_seconds]
    # The clocks differ a little. A cause that is about to be named is better than none.
    is_explained = any(wait.seconds >= least_seconds / 2 for wait in waits)
    if sample.still_seconds >= least_seconds and not is_explained:
        lasting.append(_for_the_rest(sample))
    return lasting


def has_ended(wait: Wait, sample: Sample) -> bool:
    """Whether its clock has been set back. That a later sample does not list it is not enough."""
    clocks = {f"input {name!r}": each.idle_seconds for name, each in sample.inputs.items()}
    clocks |= {f"loop {name!r}": each.seconds for name, each in sample.loops.items()}
    clocks |= {each.subject: each.seconds for each in _for_calls(sample)}
    clocks |= {f"worker {each.worker}": math.inf for each in sample.workers if each.silent_seconds}
    if wait.kind in ("start", "unknown"):
        return sample.still_seconds < wait.seconds
    return clocks.get(wait.subject, 0) < wait.seconds


def last_frontiers(sample: Sample, plan: Plan) -> list[Frontier]:
    """Those that have yet to empty, at the outputs and other stages that lead nowhere."""
    senders = {edge.source.node for edge in plan.edges.values()}
    return [each for each in sample.frontiers if each.times and each.stage not in senders]


def _for_calls(sample: Sample) -> Iterator[Wait]:
    yield from _for_workers(sample)
    yield from _for_outputs(sample)
    if sample.checkpoints and sample.checkpoints.pending:
        yield _for_checkpoint(sample.checkpoints.pending)


def _for_workers(sample: Sample) -> Iterator[Wait]:
    for worker in sample.workers:
        who, callback = f"worker {worker.worker}", worker.callback
        if (seconds := worker.silent_seconds) and sample.state == "running":
            text = (
                f"{who} has not answered for {duration(seconds)}: it has been stopped, or is in "
                "one long call that holds the interpreter's lock"
            )
            yield Wait("silence", who, seconds, text)
        elif callback:
            text = (
                f"{who} has been in {describe_callback(callback)} for {duration(callback.seconds)}"
            )
            yield Wait("callback", who, callback.seconds, text, worker.stack)


def _for_outputs(sample: Sample) -> Iterator[Wait]:
    is_pressed = any(each.is_congested or each.input_backlog_bytes for each in sample.workers)
    for name, output in sample.outputs.items():
        if call := output.call:
            text = (
                f"output {name!r} is blocked: its sink has been in {call.method} for "
                f"{duration(call.seconds)}"
            )
            if is_pressed:
                text += ", which holds back the sources"
            yield Wait("output", f"output {name!r}", call.seconds, text, call.stack)


def _with_checkpoint(calls: list[Wait], pending: PendingCheckpoint) -> list[Wait]:
    """A checkpoint is a cause of its own only as far as no call that is stuck explains it."""
    late = {f"worker {worker}": worker for worker in pending.workers}
    causes = [
        call
        for call in calls
        if (call.kind == "output" or call.subject in late) and call.seconds >= pending.seconds / 2
    ]
    waits = [_delaying_checkpoint(call) if call in causes else call for call in calls]
    # A sink is called by the thread that would hear from the workers.
    if any(cause.kind == "output" for cause in causes):
        return waits
    for cause in causes:
        del late[cause.subject]
    if causes and not late:
        return waits
    return [*waits, _for_checkpoint(replace(pending, workers=list(late.values())))]


def _delaying_checkpoint(call: Wait) -> Wait:
    return replace(call, text=f"{call.text}; a checkpoint waits for it", delays_checkpoint=True)


def _for_checkpoint(pending: PendingCheckpoint) -> Wait:
    phase = {
        "pausing": f"waits for the snapshot of {name_workers(pending.workers)}",
        "writing": f"is being written by {name_workers(pending.workers)}",
        "committing": "is being committed",
        "publishing": "is publishing its output",
    }[pending.phase]
    text = f"a checkpoint has taken {duration(pending.seconds)} so far, and {phase}"
    return Wait("checkpoint", "the checkpoint", pending.seconds, text)


def _for_loops(sample: Sample) -> Iterator[Wait]:
    """A loop counts while its round rises. If that stops, the cause is something else."""
    for name, loop in sample.loops.items():
        if loop.round_seconds < loop.seconds / 2:
            text = (
                f"loop {name!r} is at {describe_round(loop.round)} of epoch {loop.epoch}, and "
                f"still going round after {duration(loop.seconds)}; the epoch is complete only "
                "once the loop drains"
            )
            yield Wait("loop", f"loop {name!r}", loop.seconds, text)


def _for_inputs(sample: Sample, frontiers: list[Frontier]) -> Iterator[Wait]:
    """An idle input counts only if it holds a frontier that no work in hand holds too."""
    awaited = {
        holder.stage
        for frontier in frontiers
        if all(holder.kind in ("input", "notification") for holder in frontier.holders)
        for holder in frontier.holders
    }
    for name, each in sample.inputs.items():
        seconds = each.idle_seconds
        is_heeded = all(_is_listening(sample.workers[w], seconds) for w in each.workers)
        if each.stage in awaited and is_heeded:
            text = f"input {name!r} has been idle at epoch {each.epoch} for {duration(seconds)}"
            if len(each.workers) < len(sample.workers):
                text += f" on {name_workers(each.workers)}"
            yield Wait("input", f"input {name!r}", seconds, text)


def _is_listening(worker: WorkerSample, idle_seconds: float) -> bool:
    """If not, it may be the job's own doing that an input has given the worker nothing."""
    deaf_seconds = worker.silent_seconds + (worker.callback.seconds if worker.callback else 0)
    is_blocked = worker.is_held_back or worker.has_unwritten_input
    return not is_blocked and deaf_seconds < idle_seconds / 10


def _for_the_rest(sample: Sample) -> Wait:
    seconds = sample.still_seconds
    stack = next((worker.stack for worker in sample.workers if worker.stack), [])
    if sample.state == "running":
        text = f"no worker has taken a step for {duration(seconds)}"
        return Wait("unknown", "the job", seconds, text, stack)
    text = f"the job has been {sample.state} for {duration(seconds)}"
    return Wait("start", "the start", seconds, text, stack)
