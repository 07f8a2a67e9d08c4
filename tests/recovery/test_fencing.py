"""Runs that overlap and pause between any two disk operations, and a first run that fails."""

import threading
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from random import Random

import pytest

from pointstamp.errors import FencedError, PointstampError
from pointstamp.io.formats import Format, Syntax
from pointstamp.io.sink import SinkContext
from pointstamp.io.writing.committed_sink import CommittedSink
from pointstamp.io.writing.encoders import Lines
from pointstamp.io.writing.spoolers import LineSpooler
from pointstamp.recovery import pickling
from pointstamp.recovery.ledger import Ledger, newest_manifest
from pointstamp.recovery.manifest import Manifest
from pointstamp.recovery.names import object_name
from pointstamp.recovery.store import FolderStore
from pointstamp.recovery.vault import Vault
from pointstamp_checker.moves import DISK_FAULTS, DiskFault
from pointstamp_checker.systems.disk import SimulatedDisk, Struck

LINES = 4
TEXT = Format(Syntax.TEXT, ".txt")
OUTPUT = Path("/simulated.txt")
FOLDER = "/simulated/checkpoints"


def run_job(disk, who):
    """Each checkpoint publishes one line, which says who wrote it. Only the last is kept."""
    ledger = Ledger(FolderStore(FOLDER, disk))
    try:
        manifest = ledger.claim(Manifest(who, {}), admit=lambda manifest: None)
        vault = Vault(ledger.store, manifest.job)
        saved = pickling.loads(vault.get(manifest.supervisor[0]), "") if manifest.inputs else None
        sink = CommittedSink(str(OUTPUT), TEXT, LineSpooler("out", TEXT), disk)
        sink.open(SinkContext("out", job=manifest.job, exactly_once=True, saved=saved))
        if saved:
            sink.commit(saved)
        for line in range(manifest.inputs.get("lines", 0), LINES):
            sink.write(line, Lines(f"{line} by {who}\n".encode()))
            transaction = sink.prepare(is_last=False)
            serial = manifest.serial + 1
            name = object_name(manifest.job, manifest.run, serial, "state")
            vault.put_new(name, [pickling.dumps(transaction)])
            manifest = replace(
                manifest, serial=serial, supervisor=[name], inputs={"lines": line + 1}
            )
            ledger.commit(manifest)
            sink.commit(transaction)
    except PointstampError:
        if ledger.run:
            ledger.check_fence()
        raise


class Gated:
    """One run's view of the disk. It waits for its turn before each operation."""

    def __init__(self, disk, job, who, turns):
        self.disk, self.turns, self.go = disk, turns, threading.Semaphore(0)
        self.is_over, self.error = False, None
        threading.Thread(target=self.run, args=[job, who], daemon=True).start()
        turns.acquire()

    def run(self, job, who):
        try:
            job(self, who)
        except Exception as error:
            self.error = error
        self.is_over = True
        self.turns.release()

    def step(self):
        self.go.release()
        self.turns.acquire()

    def pause(self):
        self.turns.release()
        self.go.acquire()

    def names(self, folder):
        """Not atomic: a name is listed only if it is there at the start and at the end."""
        self.pause()
        before = self.disk.names(folder)
        self.pause()
        return [name for name in before if name in self.disk.names(folder)]

    def __getattr__(self, operation):
        self.pause()
        return getattr(self.disk, operation)


def overlap(seed, job=run_job):
    """Returns how many runs were fenced off."""
    random, disk, turns = Random(seed), SimulatedDisk(), threading.Semaphore(0)
    runs = [Gated(disk, job, who, turns) for who in "abc"]
    seen = b""
    while running := [run for run in runs if not run.is_over]:
        run = random.choice(running)
        for _ in range(random.choice([1, 3, 10, 25, 60])):
            if not run.is_over:
                run.step()
                assert disk.peek(OUTPUT).startswith(seen), "a published byte changed"
                seen = disk.peek(OUTPUT)
    assert [run.error for run in runs if not isinstance(run.error, FencedError | None)] == []
    assert_finishes_whole(disk)
    assert disk.peek(OUTPUT) == seen
    return sum(run.error is not None for run in runs)


def assert_finishes_whole(disk):
    store = FolderStore(FOLDER, disk)
    run_job(disk, "z")
    _, manifest = newest_manifest(store)
    assert all(store.get(name) for name in manifest.objects)
    assert [line.split()[0] for line in disk.peek(OUTPUT).splitlines()] == [b"0", b"1", b"2", b"3"]


@pytest.mark.slow
def test_a_zombie_changes_nothing_whenever_it_wakes():
    fenced = [overlap(seed) for seed in range(400)]
    assert {0, 1, 2} == set(fenced)


def test_without_the_look_for_a_newer_claim_that_test_fails(monkeypatch):
    monkeypatch.setattr(Ledger, "check_fence", lambda ledger: None)
    with pytest.raises((AssertionError, PointstampError)):
        for seed in range(400):
            overlap(seed)


@pytest.mark.parametrize("kind", DISK_FAULTS)
def test_a_fault_in_any_operation_of_a_job_leaves_a_store_that_opens(kind):
    for after in range(1000):
        for seed in range(6 if kind == "power" else 1):
            disk = SimulatedDisk()
            disk.arm(DiskFault(kind, after, seed))
            with suppress(Struck, PointstampError):
                run_job(disk, "a")
            if not disk.struck:
                assert after > 10 * LINES
                return
            seen = disk.peek(OUTPUT)
            disk.restart()
            assert_finishes_whole(disk)
            assert disk.peek(OUTPUT).startswith(seen)
    raise AssertionError("the job never ended")


def test_a_failure_to_read_is_not_taken_for_a_takeover(monkeypatch):
    disk = SimulatedDisk()
    ledger = Ledger(FolderStore("/store", disk))
    manifest = ledger.claim(Manifest("0" * 16, {}), admit=lambda manifest: None)
    read = disk.read

    def failing(path, *span):
        if path.name.startswith("manifest"):
            raise OSError(5, "Input/output error")
        return read(path, *span)

    monkeypatch.setattr(disk, "read", failing)
    with pytest.raises(PointstampError, match="Input/output error"):
        ledger.commit(manifest)
