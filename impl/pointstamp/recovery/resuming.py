"""The recover action: from a manifest to a worker that is ready to begin."""

from pointstamp.recovery.core import RecoverableCore
from pointstamp.recovery.manifest import Manifest
from pointstamp.recovery.rescaling import Handover, moving_stages, successors
from pointstamp.recovery.restoring import load_image
from pointstamp.recovery.vault import Vault


def recover(core: RecoverableCore, manifest: Manifest, vault: Vault, drops: bool = False) -> None:
    """Restore a new core. With `drops`, state that has no place in its plan is left out."""
    parts, inputs = manifest.workers, core.plan.inputs
    if not parts:
        return
    for part in parts:
        core.routed.load(part.routed, part.holders)
    moving = moving_stages(core, manifest.saved_keys)
    if len(parts) == core.workers:
        load_image(core, parts[core.worker], vault, drops, without=moving)
        epochs = parts[core.worker].epochs
    else:
        epochs = {name: manifest.input_epoch(name) for name in inputs}
    if moving:
        _take_over(core, moving, manifest, vault, drops)
    core.input_epochs = {stage.name: epochs[name] for name, stage in inputs.items()}

    # An operator that is new to the program starts in an epoch that no other has seen the end of.
    seen = [stamp[0] for frontier in manifest.frontiers.values() for stamp in frontier]
    open_epochs = [e for name in inputs if (e := manifest.input_epoch(name)) is not None]
    core.start_epoch = max(open_epochs) if open_epochs else max(seen, default=0) + 1
    if manifest.is_finished:
        core.unstarted = []


def _take_over(
    core: RecoverableCore, stages: set[str], manifest: Manifest, vault: Vault, drops: bool
) -> None:
    steering, old = core.routed.steering, manifest.saved_keys
    for worker, part in enumerate(manifest.workers):
        if core.worker in successors(worker, old, steering.key_map):
            donor = RecoverableCore(core.plan, worker, old.workers, manifest.with_keys(old))
            load_image(donor, part, vault, drops, without=core.plan.stages.keys() - stages)
            Handover(donor, core).carry_out(stages)
    steering.take_load()  # The messages that were routed again have been counted before.
