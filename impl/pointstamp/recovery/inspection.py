"""Lists and verifies the checkpoints in a store, without changing it."""

from dataclasses import dataclass, field

from pointstamp.errors import CheckpointError
from pointstamp.recovery import names
from pointstamp.recovery.ledger import newest_manifest, read_manifest
from pointstamp.recovery.store import Store
from pointstamp.recovery.vault import Vault


@dataclass
class Listing:
    number: int
    job: str | None = None
    """None if the manifest cannot be read."""
    run: int = 0
    taken_at: float | None = None
    workers: int = 0
    objects: int = 0
    bytes: int = 0
    inputs: dict[str, int | None] = field(default_factory=dict)
    """The epoch of each, or None if it is closed."""
    outputs: dict[str, int | None] = field(default_factory=dict)
    """The first incomplete epoch of each, or None if all are complete."""
    operators: list[str] = field(default_factory=list)
    """Those that have state."""
    finished: bool = False
    faults: list[str] = field(default_factory=list)


def inspect_store(store: Store) -> list[Listing]:
    """Oldest first. Only the newest is ever used, so only that one can be damaged.

    A running job may delete another as it is read, and a zombie may leave one without its objects.
    """
    while True:
        listings = [_inspect(store, number) for number in names.numbers("manifest", store.list())]
        remaining = names.numbers("manifest", store.list())
        kept = [each for each in listings if not each.faults or each.number in remaining[-1:]]
        if kept or not remaining:
            break
    if not any(each.faults for each in kept):
        newest_manifest(store)  # Refuses a folder that is not ours, or has lost its manifest.
    return kept


def _inspect(store: Store, number: int) -> Listing:
    try:
        manifest = read_manifest(store, number)
    except CheckpointError as error:
        return Listing(number, faults=[str(error)])
    listing = Listing(
        number,
        manifest.job,
        manifest.run,
        manifest.taken_at,
        workers=len(manifest.workers),
        objects=len(manifest.objects),
        inputs={name: manifest.input_epoch(name) for name in manifest.input_kinds},
        outputs={name: output.frontier for name, output in manifest.outputs.items()},
        operators=sorted({name for worker in manifest.workers for name in worker.holders}),
        finished=manifest.is_finished,
    )
    vault = Vault(store, manifest.job, manifest.carried)
    for name in manifest.objects:
        try:
            listing.bytes += len(vault.get(name))
        except CheckpointError as error:
            listing.faults.append(str(error))
    return listing
