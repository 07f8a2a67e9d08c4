"""Brings a worker's image back, into a program that may have been edited since."""

from collections.abc import Iterable, Sequence, Set
from typing import Any

from pointstamp.errors import CheckpointError
from pointstamp.io.disk import Bytes
from pointstamp.recovery import journal, labels
from pointstamp.recovery.core import RecoverableCore
from pointstamp.recovery.frames import optional_time_of, time_of
from pointstamp.recovery.manifest import WorkerPart
from pointstamp.recovery.vault import Vault
from pointstamp.runtime.codec import decode_batch
from pointstamp.support.wording import listed
from pointstamp.worker.effects import Data
from pointstamp_spec.plan import Edge, Plan


def load_image(
    core: RecoverableCore,
    part: WorkerPart,
    vault: Vault,
    drops: bool,
    without: Set[str] = frozenset(),
) -> None:
    """Restore a new core, but for the stages that it is to be `without` and their messages.

    With `drops`, state that has no place in its plan is left out.
    """
    head = labels.frames_of(vault, part.head, labels.HEAD)
    base = labels.frames_of(vault, part.base, labels.BASE) if part.base else []
    vertices = {label[1]: (label, body) for label, body in head + base if label[0] == "vertex"}
    matched = {
        name
        for name, ((_, _, depth, *_), _) in vertices.items()
        if name in core.residents and core.plan.stages[name].depth == depth
    }
    unmatched = set(part.holders) - matched
    if unmatched and not drops:
        raise unmatched_state(unmatched)
    core.unstarted = [name for name in core.unstarted if name not in matched]
    matched -= without

    chain = core.recorder.chain
    for name in part.keyed:
        chain.load(name, labels.frames_of(vault, name, labels.KEYED), matched)
    if matched == vertices.keys():
        chain.mark_saved()
    else:
        chain.forget()  # A later program may use the name of a dropped operator again.
    for name, (label, body) in vertices.items():
        if name in matched:
            core.residents[name].restore(label, body)
    for name in part.log:
        for (callback, stage), body in labels.frames_of(vault, name, labels.LOG):
            if stage in matched:
                journal.replay(core.residents[stage], callback, body)

    for (kind, *fields), body in head:
        if kind == "request" and fields[0] in matched:
            stage, guarantee, capability = fields
            depths = {len(time[1]) for time in (guarantee, capability) if time}
            if depths != {core.plan.stages[stage].depth}:
                raise vault.damaged(part.head, f"has a time of another depth than {stage!r}")
            core.residents[stage].requests.add(_stamp(guarantee), optional_time_of(capability))
        elif kind == "message":
            _requeue(core, fields, body, drops, without)


def unmatched_state(operators: Iterable[str]) -> CheckpointError:
    return CheckpointError(
        f"the checkpoint may be another job's: it has the state of {listed(sorted(operators))}, "
        "and this flow has no operator of the same name, in as many loops. To resume without that "
        "state, add --drop-unmatched-state"
    )


def _requeue(
    core: RecoverableCore, fields: Sequence[Any], body: Bytes, drops: bool, without: Set[str]
) -> None:
    name, sender, stamp, sent_by, meant_for = fields
    edge = core.plan.edges.get(name) or _edge_after_edit(core.plan, sent_by, meant_for)
    if edge is not None and core.plan.stages[edge.target.node].depth == len(stamp[1]):
        if edge.target.node not in without:
            batch = decode_batch(bytes(body), name)
            core.deliver(Data(sender, core.worker, edge.name, _stamp(stamp), batch))
    elif not drops:
        raise unmatched_state([meant_for[0]])


def _edge_after_edit(plan: Plan, sent_by: Sequence[Any], meant_for: Sequence[Any]) -> Edge | None:
    """An edge into the operator that a message was meant for, if that is still there.

    Where the operator is now fused behind others, only an edge from the same sender will do.
    """
    candidates = []
    for edge in plan.edges.values():
        source, target = plan.stages[edge.source.node], plan.stages[edge.target.node]
        senders, receivers = source.operators or (source.name,), target.operators or (target.name,)
        has_same_sender = [senders[-1], edge.source.number] == sent_by
        if [receivers[0], edge.target.number] == meant_for:
            candidates.append((not has_same_sender, edge))
        elif meant_for[0] in receivers[1:] and has_same_sender:
            candidates.append((False, edge))
    return min(candidates, key=lambda candidate: candidate[0])[1] if candidates else None


def _stamp(stored: Sequence[Any]) -> tuple[int, tuple[int, ...]]:
    time = time_of(stored)
    return time.epoch, time.counters
