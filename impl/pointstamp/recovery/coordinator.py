"""The supervisor's actions: recover, commit and publish."""

import secrets
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from pointstamp.errors import CheckpointError, JobError
from pointstamp.io.disk import Bytes
from pointstamp.io.sink import SinkContext
from pointstamp.key_map import KeyMap
from pointstamp.progress.stamps import Changes, Locations
from pointstamp.progress.tracker import Tracker
from pointstamp.recovery import labels, pickling
from pointstamp.recovery.frames import Frame, pack, time_of
from pointstamp.recovery.ledger import Ledger
from pointstamp.recovery.manifest import Manifest, OutputPart, Stamps
from pointstamp.recovery.names import object_name
from pointstamp.recovery.outbox import Outbox, PromptOutbox
from pointstamp.recovery.store import Store
from pointstamp.recovery.vault import Vault
from pointstamp.worker.effects import Saved
from pointstamp_spec.plan import Plan

AnyOutbox = Outbox | PromptOutbox


class Coordinator:
    """Lives as long as its process, through any number of runs."""

    manifest: Manifest
    vault: Vault

    def __init__(
        self,
        plan: Plan,
        workers: int,
        store: Store,
        outboxes: Mapping[str, AnyOutbox],
        contexts: Mapping[str, SinkContext],
    ) -> None:
        self.ledger = Ledger(store)
        self.outboxes = outboxes
        self.snapshots: dict[int, Saved] = {}
        """The workers' reports for the next checkpoint."""
        self.written: set[int] = set()
        """The workers whose snapshots for it are in the store."""
        self.owes_output = False
        self.plan = plan
        self.workers = workers
        self.contexts = contexts
        self._unopened = dict(contexts)
        self._labels_given = 0
        self._is_committing = False

    @property
    def is_in_doubt(self) -> bool:
        """Whether the store may be ahead of `manifest`, by another run or by a step that broke."""
        ledger = self.ledger
        return ledger.is_fenced or self._is_committing or ledger.run != self.manifest.run

    # Recovering

    def recover(self, settings: dict[str, Any], admit: Callable[[Manifest], None]) -> list[Frame]:
        """Begin a run. Returns the frames that were given to `commit`, and to `amend` since."""
        self.snapshots, self.written = {}, set()
        self.manifest = self.ledger.claim(Manifest(secrets.token_hex(8), settings), admit)
        self._settings = settings
        if not self.manifest.has_begun:
            self.manifest = replace(self.manifest, settings=settings)
        self.vault = Vault(self.ledger.store, self.manifest.job, self.manifest.carried)
        self.vault.carries = any(outbox.sink._is_urgent for outbox in self.outboxes.values())
        frames, transactions = supervisor_frames(self.manifest, self.vault)
        for name, outbox in self.outboxes.items():
            outbox.restore(self.manifest.outputs.get(name, OutputPart()), self.vault)
            if context := self._unopened.pop(name, None):
                if name in self.manifest.outputs:
                    outbox.transaction = load_transaction(name, transactions)
                context = replace(context, job=self.manifest.job, saved=outbox.transaction)
                outbox.open(replace(context, exactly_once=outbox.exactly_once))
        self.owes_output = True
        return frames

    def admit(self, holdings: Iterable[Changes]) -> Changes:
        """Take in what the restored workers hold, and return the counts that all begin with."""
        counts = [change for changes in holdings for change in changes]
        for name, frontier in self._frontiers(counts).items():
            before = list(map(time_of, self.manifest.frontiers.get(name, frontier)))
            for time in map(time_of, frontier):
                is_comparable = all(len(each.counters) == len(time.counters) for each in before)
                if is_comparable and not any(each <= time for each in before):
                    raise CheckpointError(
                        f"the edited flow could send {name!r} records at time {time}, which was "
                        "already complete there when the checkpoint was taken"
                    )
        # A sink's place is recorded before it writes anything, so that it will know its own.
        if new := [box for name, box in self.outboxes.items() if name not in self.manifest.outputs]:
            for outbox in new:
                outbox.prepare(0, False, self.vault, self._save)
            self.amend(list(map(_transaction, new)), self._output_parts())
        return counts

    # Taking a checkpoint

    def hear_snapshot(self, saved: Saved) -> None:
        self.snapshots[saved.worker] = saved
        for outbox in self.outboxes.values():
            outbox.cut(saved.worker)

    def hear_written(self, worker: int) -> None:
        """The objects of a worker's snapshot are in the store."""
        self.written.add(worker)

    @property
    def can_commit(self) -> bool:
        return len(self.written) == self.workers and not self.owes_output

    def commit(self, frames: list[Frame], inputs: dict[str, Any], now: float | None) -> None:
        """`frames` and `inputs` are saved with the checkpoint, for the sources."""
        snapshots = [self.snapshots[worker] for worker in range(self.workers)]
        counts = [change for saved in snapshots for change in saved.counts]
        frontiers = self._frontiers(counts)
        is_finished = not counts and all(saved.is_idle for saved in snapshots)
        for name, outbox in self.outboxes.items():
            frontier = min((e for e, _ in frontiers[self.plan.outputs[name].name]), default=None)
            outbox.prepare(frontier, is_finished, self.vault, self._save)
        manifest = replace(
            self.manifest,
            settings=self._settings,
            serial=self.manifest.serial + 1,
            taken_at=now,
            workers=[saved.part for saved in snapshots],
            supervisor=[self._save([*frames, *map(_transaction, self.outboxes.values())])],
            inputs=inputs,
            outputs=self._output_parts(),
            frontiers=frontiers,
            is_finished=is_finished,
            key_map=self.key_map.stored(),
            saved_key_map=self.key_map.stored(),
        )
        # A job that is in a hurry publishes first.
        self._commit(manifest, collects=not self.vault.carries)
        self.owes_output = True
        self.snapshots, self.written = {}, set()

    def publish(self) -> None:
        for outbox in self.outboxes.values():
            outbox.publish()
        self.owes_output = False
        self.ledger.collect()
        if any(self.manifest.outputs[name] != box.part for name, box in self.outboxes.items()):
            self.amend([], self._output_parts())

    def amend(self, frames: list[Frame], outputs: dict[str, OutputPart] | None = None) -> None:
        """Commit the last checkpoint again, with more frames. No worker has to pause for that."""
        manifest = replace(
            self.manifest,
            supervisor=self.manifest.supervisor + ([self._save(frames)] if frames else []),
            outputs=self.manifest.outputs | (outputs or {}),
        )
        self._commit(manifest)

    @property
    def key_map(self) -> KeyMap:
        return self.manifest.keys_for(self.workers)

    def commit_keys(self, key_map: KeyMap) -> None:
        """Commit the last checkpoint again, so that whoever restores it does so under this map."""
        self._commit(self.manifest.with_keys(key_map))

    def _commit(self, manifest: Manifest, collects: bool = True) -> None:
        carried = self.vault.carried(manifest.objects, (manifest.run, manifest.serial))
        manifest = replace(manifest, carried=carried)
        self._is_committing = True
        self.ledger.commit(manifest, collects)
        self.manifest, self._is_committing = manifest, False

    def _output_parts(self) -> dict[str, OutputPart]:
        return {name: outbox.part for name, outbox in self.outboxes.items()}

    def _save(self, frames: list[Frame]) -> str:
        label = f"supervisor{self._labels_given}"
        self._labels_given += 1
        name = object_name(self.manifest.job, self.manifest.run, self.manifest.serial + 1, label)
        self.vault.keep(name, pack(frames))
        return name

    def _frontiers(self, counts: Changes) -> dict[str, Stamps]:
        """The exact frontier of each stage that keeps state, from the counts of a whole cut."""
        locations = Locations(self.plan)
        tracker = Tracker(locations)
        tracker.apply(counts)
        return {
            name: [
                (epoch, list(counters))
                for port in locations.inputs[name]
                for epoch, counters in tracker.frontiers[port].least
            ]
            for name, stage in self.plan.stages.items()
            if stage.inputs and not stage.operators
        }


def supervisor_frames(manifest: Manifest, vault: Vault) -> tuple[list[Frame], dict[str, Bytes]]:
    """The frames of the sources, and each output's last transaction."""
    frames = [f for n in manifest.supervisor for f in labels.frames_of(vault, n, labels.SUPERVISOR)]
    transactions = {label[1]: body for label, body in frames if label[0] == "transaction"}
    if lost := manifest.outputs.keys() - transactions.keys():
        raise vault.damaged(f"the transaction of output {min(lost)!r:.80}", "is missing")
    return [(label, body) for label, body in frames if label[0] != "transaction"], transactions


def load_transaction(output: str, transactions: Mapping[str, Bytes]) -> Any:
    return pickling.loads(transactions[output], f"the transaction of output {output!r}")


def _transaction(outbox: AnyOutbox) -> Frame:
    try:
        return ("transaction", outbox.name), pickling.dumps(outbox.transaction)
    except Exception as error:
        raise JobError(
            f"output {outbox.name!r}: its transaction cannot be pickled: {error}"
        ) from None
