"""Faults in checkpoints and recovery."""

import copy
from dataclasses import replace
from typing import Any

from pointstamp.worker.core import WorkerCore
from pointstamp.worker.effects import Data
from pointstamp_checker.mutants.mutant import Fault, mutant

CORE = "pointstamp.recovery.core:RecoverableCore"
OUTBOX = "pointstamp.recovery.outbox:Outbox"


@mutant(CORE, "has_every_marker")
def snapshot_without_markers(original: Fault, core: Any) -> Any:
    """A paused worker saves without waiting for the others' markers."""
    return core.is_paused


@mutant(CORE, "deliver")
def save_behind_marker(original: Fault, core: Any, envelope: Any) -> None:
    """A message that was sent after its sender's snapshot is saved in its receiver's."""
    if isinstance(envelope, Data):
        WorkerCore.deliver(core, envelope)
    else:
        original(core, envelope)


@mutant(CORE, "_queued")
def snapshot_drops_queue(original: Fault, core: Any) -> Any:
    """A snapshot leaves out the messages that are waiting."""
    return iter(())


@mutant("pointstamp.worker.notifications:Requests", "pending")
def snapshot_drops_requests(original: Fault, requests: Any) -> Any:
    """A snapshot leaves out the pending notifications."""
    return iter(())


@mutant("pointstamp.worker.state:KeyedTable", "__setitem__")
def change_goes_untracked(original: Fault, table: Any, key: Any, value: Any) -> None:
    """A new key is not noted as a change, so the next checkpoint leaves it out."""
    table.entries[key] = value


@mutant("pointstamp.recovery.journal", "replay")
def log_is_not_replayed(original: Fault, resident: Any, callback: str, body: Any) -> None:
    """Recovery restores the last compaction, and skips the log since then."""


@mutant(OUTBOX, "prepare")
def commit_late_output(
    original: Fault, outbox: Any, frontier: Any, is_last: bool, vault: Any, save: Any
) -> None:
    """A commit also takes the output that workers have emitted since their snapshots."""
    for worker in range(len(outbox._staged)):
        outbox.cut(worker)
    original(outbox, frontier, is_last, vault, save)


@mutant("pointstamp.recovery.coordinator", "_transaction")
def publish_before_commit(original: Fault, outbox: Any) -> Any:
    """Output is published as it is saved, before the checkpoint has committed."""
    outbox.publish()
    return original(outbox)


@mutant(OUTBOX, "restore")
def never_republish(original: Fault, outbox: Any, part: Any, vault: Any) -> None:
    """Recovery takes it for granted that the last checkpoint's output was published."""
    original(outbox, replace(part, is_published=True), vault)


@mutant("pointstamp.io.writing.committed_sink:CommittedSink", "_write")
def republish_by_appending(original: Fault, sink: Any, path: Any, extent: Any) -> None:
    """Output is written at the end of its file, and not at its saved offset."""
    original(sink, path, extent._replace(offset=sink._disk.size(path) or 0))


@mutant("pointstamp.recovery.store:FolderStore", "put_if_absent")
def store_skips_sync(original: Fault, store: Any, name: str, chunks: Any) -> Any:
    """An object gets its name without its bytes having been synced."""
    hasty = copy.copy(store)
    hasty._disk = _WithoutSync(store._disk, store._folder)
    return original(hasty, name, chunks)


@mutant("pointstamp.recovery.ledger:Ledger", "_collect")
def collect_live_objects(original: Fault, ledger: Any, confirmed: Any) -> None:
    """Collection forgets that a checkpoint needs the objects of its keyed state."""
    workers = [replace(part, keyed=[]) for part in confirmed.workers]
    original(ledger, replace(confirmed, workers=workers))


class _WithoutSync:
    def __init__(self, disk: Any, folder: Any) -> None:
        self._disk, self._folder = disk, folder

    def sync(self, path: Any) -> None:
        if path == self._folder:
            self._disk.sync(path)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._disk, name)
