"""Turns a paused worker into the objects of its image."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from pointstamp.recovery.frames import Frame, pack, size_of
from pointstamp.recovery.journal import Journal, LogLimits
from pointstamp.recovery.keyed_chain import KeyedChain
from pointstamp.recovery.manifest import Manifest, WorkerPart
from pointstamp.recovery.names import object_name
from pointstamp.recovery.resident import Resident
from pointstamp.worker.effects import Write
from pointstamp_spec.time import Time


class Recorder:
    """One worker's recorder, which goes on from a manifest.

    With `log`, it logs callbacks in place of most saves.
    """

    def __init__(
        self,
        worker: int,
        manifest: Manifest,
        residents: Mapping[str, Resident],
        log: LogLimits | None,
    ) -> None:
        self.chain = KeyedChain(residents)
        self._worker = worker
        self._job, self._run = manifest.job, manifest.run
        self._serial = manifest.serial + 1
        self._residents = residents
        self._journal = Journal(log) if log else None
        self._logged: set[str] = set()
        """The stages that have had a callback since their attributes were saved."""

    def before_callback(
        self, stage: str, capabilities: Sequence[Time], callback: str, arguments: Any
    ) -> list[Write]:
        if self._journal is None or self._residents[stage].is_stateless:
            return []
        self._logged.add(stage)
        self._journal.record(self._residents[stage], capabilities, callback, arguments)
        return self._write_log(self._journal) if self._journal.has_full_object else []

    def capture(
        self, messages: Iterable[Frame], epochs: dict[str, int | None], compact: bool
    ) -> tuple[list[Write], WorkerPart]:
        journal, residents = self._journal, self._residents.values()
        head = [resident.save() for resident in residents if resident.is_stateless or not journal]
        head += [
            (("request", resident.stage.name, *request), b"")
            for resident in residents
            for request in resident.requests.pending()
        ]
        writes = [Write(self._name("head"), pack([*head, *messages]))]
        if journal is None:
            writes += self._write_keyed_state()
        elif compact or journal.needs_compaction:
            writes += self._compact(journal)
        else:
            writes += self._write_log(journal)
            journal.note_checkpoint()
        part = WorkerPart(
            head=self._name("head"),
            keyed=list(self.chain.objects),
            base=journal.base if journal else None,
            log=list(journal.objects) if journal else [],
            epochs=epochs,
            holders=[n for n, r in self._residents.items() if r.has_state or n in self._logged],
        )
        self._serial += 1
        return writes, part

    def _compact(self, journal: Journal) -> list[Write]:
        base = [each.save() for each in self._residents.values() if not each.is_stateless]
        writes = [Write(self._name("base"), pack(base)), *self._write_keyed_state()]
        journal.restart(self._name("base"), size_of(base) + self.chain.size)
        self._logged.clear()
        return writes

    def _write_keyed_state(self) -> list[Write]:
        name = self._name("keyed")
        return _writes(name, self.chain.extend(name))

    def _write_log(self, journal: Journal) -> list[Write]:
        name = self._name(f"log{len(journal.objects)}")
        return _writes(name, journal.take(name))

    def _name(self, label: str) -> str:
        return object_name(self._job, self._run, self._serial, f"worker{self._worker}-{label}")


def _writes(name: str, frames: list[Frame]) -> list[Write]:
    return [Write(name, pack(frames))] if frames else []
