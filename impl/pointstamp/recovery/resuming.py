"""The recover action: from a manifest to a worker that is ready to begin."""

from pointstamp.recovery.core import RecoverableCore
from pointstamp.recovery.manifest import Manifest
from pointstamp.recovery.rescaling import Handover, successors
from pointstamp.recovery.restoring import load_image
from pointstamp.recovery.vault import Vault


def recover(core: RecoverableCore, manifest: Manifest, vault: Vault, drops: bool = False) -> None:
    """Restore a new core. With `drops`, state that has no place in its plan is left out."""
    parts, inputs = manifest.workers, core.plan.inputs
    if not parts:
        return
    for part in parts:
        core.routed.load(part.routed, part.holders)
    if len(parts) == core.workers:
        load_image(core, parts[core.worker], vault, drops)
        epochs = parts[core.worker].epochs
    else:
        for old, part in enumerate(parts):
            if core.worker in successors(old, len(parts), core.workers):
                donor = RecoverableCore(core.plan, old, len(parts), manifest)
                load_image(donor, part, vault, drops)
                Handover(donor, core).carry_out()
        epochs = {name: manifest.input_epoch(name) for name in inputs}
    core.input_epochs = {stage.name: epochs[name] for name, stage in inputs.items()}

    # An operator that is new to the program starts in an epoch that no other has seen the end of.
    seen = [stamp[0] for frontier in manifest.frontiers.values() for stamp in frontier]
    open_epochs = [e for name in inputs if (e := manifest.input_epoch(name)) is not None]
    core.start_epoch = max(open_epochs) if open_epochs else max(seen, default=0) + 1
    if manifest.is_finished:
        core.unstarted = []
