"""Refuses a mistaken command before it claims a run, which would fence off a healthy job.

It changes nothing, and runs no operator. What only opening a sink or restoring a vertex can show
is refused later.
"""

from collections.abc import Callable
from dataclasses import replace

from pointstamp.dataflow.planner import vertex_class
from pointstamp.errors import InputError
from pointstamp.recovery import labels, names
from pointstamp.recovery.coordinator import Coordinator, load_transaction, supervisor_frames
from pointstamp.recovery.ledger import newest_manifest
from pointstamp.recovery.manifest import Manifest, OutputPart
from pointstamp.recovery.rescaling import IN_ATTRIBUTES, cannot_move
from pointstamp.recovery.sources import SourceKeeper
from pointstamp.recovery.vault import Vault
from pointstamp_spec.plan import Plan
from pointstamp_spec.vertex import Vertex

_LOOKS = 8


def vet(coordinator: Coordinator, keeper: SourceKeeper, admit: Callable[[Manifest], None]) -> None:
    """A live job deletes objects and adds to its outputs meanwhile.

    So a refusal stands only if it comes twice, and no newer checkpoint does.
    """
    store, doubted = coordinator.ledger.store, None
    for _ in range(_LOOKS):
        number, manifest = newest_manifest(store) or (0, None)
        if manifest is None or not manifest.has_begun:
            return
        admit(manifest)
        try:
            _vet(coordinator, keeper, manifest)
            return
        except InputError:
            if doubted == number and names.numbers("manifest", store.list())[-1:] == [number]:
                raise
            doubted = number


def _vet(coordinator: Coordinator, keeper: SourceKeeper, manifest: Manifest) -> None:
    vault = Vault(coordinator.ledger.store, manifest.job, manifest.carried)
    frames, transactions = supervisor_frames(manifest, vault)
    for name, outbox in coordinator.outboxes.items():
        context = replace(
            coordinator.contexts[name], job=manifest.job, exactly_once=outbox.exactly_once
        )
        if name in manifest.outputs:
            context = replace(context, saved=load_transaction(name, transactions))
        outbox.vet(context, manifest.outputs.get(name, OutputPart()))
    if len(manifest.workers) not in (0, coordinator.workers):
        keeper.positions_in(frames)
        _vet_attributes(coordinator.plan, manifest, vault, coordinator.workers)


def _vet_attributes(plan: Plan, manifest: Manifest, vault: Vault, workers: int) -> None:
    """The commonest reason why state cannot move. A log would have to be replayed to show it."""
    for part in manifest.workers:
        frames = labels.frames_of(vault, part.head, labels.HEAD)
        if part.base and not part.log:
            frames += labels.frames_of(vault, part.base, labels.BASE)
        for label, _ in frames:
            match label:
                case "vertex", name, depth, True, _ if name in plan.stages:
                    built = vertex_class(plan.stages[name].factory)
                    is_same = plan.stages[name].depth == depth and not plan.stages[name].operators
                    if is_same and built and built.inherit is Vertex.inherit:
                        raise cannot_move(name, IN_ATTRIBUTES, len(manifest.workers), workers)
