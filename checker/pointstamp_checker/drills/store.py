"""Rival supervisors on one folder, any of which may stand still between two disk operations.

Each checkpoint holds the list of all the commits that led to it. So the oracle is a list: a commit
that has returned is in it for every later run, and only the newest run can add to it.
"""

import errno
import os
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from random import Random
from typing import ClassVar

from pointstamp.errors import CheckpointError, FencedError, JobError, PointstampError
from pointstamp.recovery.inspection import inspect_store
from pointstamp.recovery.ledger import Ledger
from pointstamp.recovery.manifest import Manifest
from pointstamp.recovery.names import object_name
from pointstamp.recovery.vault import Vault
from pointstamp_checker.drills.disks import FOLDER, Access, contents, damaged, replaced
from pointstamp_checker.drills.drill import Drill
from pointstamp_checker.moves import DiskFault
from pointstamp_checker.systems.disk import SimulatedDisk, Struck
from pointstamp_spec.program import Program
from pointstamp_spec.properties import RECOVERY_EQUIVALENCE

# A claim or a commit has up to about this many disk operations.
_OPERATIONS = 24


class _Supervisor:
    def __init__(self, number: int, disk: SimulatedDisk) -> None:
        self.number = number
        self.access = Access(disk)
        self.ledger = Ledger(self.access.store)
        self.manifest: Manifest | None = None
        self.ahead: list[str] = []
        """The objects that it has written for its next checkpoint."""

    def __str__(self) -> str:
        return f"supervisor {self.number}"


class StoreDrill(Drill):
    judges = RECOVERY_EQUIVALENCE
    cost = 3
    operations: ClassVar = {
        "take_over": 1,
        "restart": 1,
        "commit": 2,
        "wake_zombie": 1,
        "race": 5,
        "kill": 1,
        "fill_disk": 0.3,
        "break_disk": 1,
        "damage": 2,
        "mistake": 0.5,
        "copy_folder": 0.3,
        "empty_folder": 0.2,
    }

    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self._disk = SimulatedDisk()
        self._names = iter(range(1, 1_000_000))
        self._supervisors: list[_Supervisor] = []
        self._committed: list[int] = []
        self._claims: set[str] = set()
        self._is_racing = False

    # Operations

    def take_over(self, random: Random) -> None:
        self._claim(self._new_supervisor())

    def restart(self, random: Random) -> None:
        self._claim(self._newest())

    def commit(self, random: Random) -> None:
        self._commit(self._newest(), random)

    def wake_zombie(self, random: Random) -> None:
        self._newest()
        self._task_of(random.choice(self._supervisors), random)()

    def race(self, random: Random) -> None:
        """One process stands still in the middle of its work, while others go on."""
        slow = random.choice([self._newest(), self._newest(), self._new_supervisor()])
        task = self._task_of(slow, random)
        if random.random() < 0.2:
            slow = self._new_supervisor()
            task = partial(self._inspect, slow)

        def meanwhile() -> None:
            self.tell(f"{slow} stands still")
            others = [each for each in self._supervisors if each is not slow]
            rival = random.choice([*others[-1:], self._new_supervisor()])
            for _ in range(random.randint(1, 4)):
                self._task_of(rival, random)()
            self.tell(f"{slow} goes on")

        self._is_racing = True
        after = random.randrange(random.choice([3, 10, _OPERATIONS]))
        with slow.access.suspended(after, meanwhile):
            task()
        self._is_racing = False

    def kill(self, random: Random) -> None:
        with suppress(Struck):
            self._work_until(random.choice(["kill", "power"]), random)
        self._disk.restart()
        self._supervisors = []

    def fill_disk(self, random: Random) -> None:
        with self.refused(JobError, f"write to the checkpoint folder {FOLDER}", "No space left"):
            self._work_until("full", random)
        self._disk.restart()
        self._supervisors = []

    def break_disk(self, random: Random) -> None:
        """One operation fails, which may be a read. The process ends, and says why."""

        def fail() -> None:
            self.tell("an operation of the disk fails")
            raise OSError(errno.EIO, os.strerror(errno.EIO))

        self._newest()
        self._supervisors, supervisor = [], self._new_supervisor()
        try:
            with supervisor.access.suspended(random.randrange(2 * _OPERATIONS), fail):
                manifest = supervisor.ledger.claim(Manifest("other", {}), lambda manifest: None)
                supervisor.ledger.commit(manifest)
        except FencedError as error:
            self.require_named(error, FOLDER)
        except PointstampError as error:
            self.require_named(error, FOLDER, f": {os.strerror(errno.EIO)}")

    def damage(self, random: Random) -> None:
        self._commit(supervisor := self._newest(), random)
        files = {n: content for n, content in contents(self._disk).items() if content}
        assert supervisor.manifest is not None
        manifest = max(name for name in files if name.startswith("manifest"))
        name, other = random.sample([manifest, *supervisor.manifest.objects], 2)
        accident, content, word = damaged(files[name], files[other], random)
        self.tell(f"{name} {accident}")
        causes = [FOLDER, word, "newest manifest" if (name, content) == (manifest, None) else name]
        store = Access(self._disk).store
        with replaced(self._disk, name, content):
            before = contents(self._disk)
            if (name, content) == (manifest, None):
                with self.refused(CheckpointError, *causes):
                    inspect_store(store)
            else:
                (listing,) = inspect_store(store)
                self.require_equal(f"{listing.number:08d}" in manifest, True, "listed number")
                self.require_named(listing.faults, *causes)
            with self.refused(CheckpointError, *causes):
                if name == manifest:
                    Ledger(store).claim(Manifest("other", {}), lambda manifest: None)
                else:
                    Vault(store, supervisor.manifest.job).get(name)
            self.require(contents(self._disk) == before, "harm", "A refusal changed the folder.")

    def mistake(self, random: Random) -> None:
        """A command that is refused must leave the folder as it was."""
        disk, cause = self._disk, "it is the wrong job"
        self._newest()
        if random.random() < 0.5:
            disk, cause = SimulatedDisk(), "notes.txt"
            Access(disk).store.create()
            for name in (".hidden", "lost+found"):
                disk.write(FOLDER / name, 0, [])
            self.require_equal(inspect_store(Access(disk).store), [], "listing of a new volume")
            disk.write(FOLDER / cause, 0, [])

        def refuse(manifest: Manifest) -> None:
            raise CheckpointError(cause)

        self.tell(f"a command is given a folder where {cause!r} should stop it")
        before = contents(disk)
        with self.refused(CheckpointError, cause):
            Ledger(Access(disk).store).claim(Manifest("other", {}), refuse)
        self.require(contents(disk) == before, "harm", "A refused command changed the folder.")

    def copy_folder(self, random: Random) -> None:
        """A backup may leave out the claims, which are empty. Run numbers must still go up."""
        self._commit(old := self._newest(), random)
        self.tell("the job goes on from a copy that has no empty files")
        for name in [name for name in contents(self._disk) if name.startswith("claim")]:
            self._disk.remove(FOLDER / name)
        self._disk.sync(FOLDER)
        self._supervisors, self._claims = [], set()
        self.require_equal(self._newest().ledger.run, old.ledger.run + 1, "number of the next run")

    def empty_folder(self, random: Random) -> None:
        old = self._newest()
        self.tell("the folder is emptied, and another job takes it")
        for name in contents(self._disk):
            self._disk.remove(FOLDER / name)
        self._supervisors, self._committed, self._claims = [], [], set()
        for _ in range(random.randrange(4)):
            self.commit(random)
        assert old.manifest is not None
        with self.refused(FencedError, FOLDER):
            old.ledger.commit(old.manifest)

    def finish(self, random: Random) -> None:
        self.take_over(random)
        self.commit(random)

    # What a supervisor does

    def _new_supervisor(self) -> _Supervisor:
        return _Supervisor(next(self._names), self._disk)

    def _newest(self) -> _Supervisor:
        if not self._supervisors or self._is_overtaken(self._supervisors[-1]):
            self._claim(self._new_supervisor())
        return self._supervisors[-1]

    def _task_of(self, supervisor: _Supervisor, random: Random) -> Callable[[], None]:
        if supervisor.manifest is None or random.random() < 0.15:
            return partial(self._claim, supervisor)
        return partial(self._commit, supervisor, random)

    def _work_until(self, fault: str, random: Random) -> None:
        supervisor = self._newest()
        self.tell(f"a fault of the disk ({fault}) is coming")
        self._disk.arm(DiskFault(fault, random.randrange(_OPERATIONS), random.randrange(1000)))
        while True:
            self._task_of(supervisor, random)()

    def _claim(self, supervisor: _Supervisor) -> None:
        self.tell(f"{supervisor} begins a run")
        was_overtaken = supervisor.manifest is not None and self._is_overtaken(supervisor)
        admitted: list[Manifest] = []
        committed = list(self._committed)
        fresh = Manifest(f"job{supervisor.number}", {"inputs": {}, "commits": []})
        try:
            manifest = supervisor.ledger.claim(fresh, admitted.append)
        except FencedError as error:
            self._check_refusal(supervisor, error)
            return
        self.require(not was_overtaken, "zombie", f"{supervisor} was overtaken, and came back.")
        self.require_equal(admitted[-1].settings, manifest.settings, "manifest that was admitted")
        self.require_equal(manifest.serial, 0, "number of checkpoints in a new run")
        lost = [each for each in committed if each not in manifest.settings["commits"]]
        self.require(not lost, "lost checkpoint", f"The run lacks the commits {lost}.")
        supervisor.manifest, supervisor.ahead = manifest, []
        self._supervisors = sorted({*self._supervisors, supervisor}, key=lambda s: s.ledger.run)
        runs = [each.manifest.run for each in self._supervisors if each.manifest]
        self.require(len(set(runs)) == len(runs), "shared run", f"The runs have numbers {runs}.")
        self._check_objects(supervisor)

    def _commit(self, supervisor: _Supervisor, random: Random) -> None:
        """Commit a checkpoint, or amend the last one while the next is being written."""
        last, number = supervisor.manifest, next(self._names)
        assert last is not None
        self.tell(f"{supervisor} tries commit {number}")
        was_overtaken = self._is_overtaken(supervisor)
        name = object_name(last.job, last.run, last.serial + 1, f"part{number}")
        settings = {**last.settings, "commits": [*last.settings["commits"], number]}
        manifest, ahead = replace(last, settings=settings), [*supervisor.ahead, name]
        if not last.supervisor or random.random() < 0.7:
            objects, ahead = [*last.supervisor[-random.randint(1, 2) :], *ahead], []
            manifest = replace(manifest, serial=last.serial + 1, supervisor=objects)
        try:
            Vault(supervisor.access.store, last.job).put_new(name, [name.encode()])
            supervisor.ledger.commit(manifest)
        except PointstampError as error:
            if self._disk.struck:
                raise
            self._check_refusal(supervisor, error)
            return
        self.require(not was_overtaken, "zombie", f"{supervisor} was overtaken, and committed.")
        supervisor.manifest, supervisor.ahead = manifest, ahead
        self._committed.append(number)
        # It may now publish. So a run that began while it stood still must have this commit too.
        newest = self._supervisors[-1]
        assert newest.manifest is not None
        is_known = number in newest.manifest.settings["commits"]
        self.require(is_known, "lost checkpoint", f"{newest} lacks commit {number}.")
        self._check_objects(newest)
        if not self._is_racing:
            self._check_tidy(manifest, ahead)

    def _inspect(self, reader: _Supervisor) -> None:
        self.tell("the checkpoints are listed")
        listings = inspect_store(reader.access.store)
        # A zombie's last manifest may be left without its objects. It is never the newest.
        newest = max(name for name in contents(self._disk) if re.fullmatch(r"manifest-\d+", name))
        faults = [each for each in listings if each.faults and f"{each.number:08d}" in newest]
        self.require(listings and not faults, "false alarm", f"A sound store lists as {listings}.")

    # The oracle

    def _is_overtaken(self, supervisor: _Supervisor) -> bool:
        return self._disk.size(FOLDER / f"claim-{supervisor.ledger.run + 1:08d}") is not None

    def _check_refusal(self, supervisor: _Supervisor, error: PointstampError) -> None:
        is_due = self._is_overtaken(supervisor)
        self.require(is_due, "false alarm", f"{supervisor} has the newest run, but: {error}.")
        if isinstance(error, FencedError):
            self.require_named(error, "newer run", FOLDER)

    def _check_objects(self, supervisor: _Supervisor) -> None:
        assert supervisor.manifest is not None
        stored = set(self._disk.names(FOLDER))
        if not self._is_overtaken(supervisor):
            self._claims |= {n for n in stored if n.startswith("claim") and "." not in n}
            gone = {*supervisor.manifest.objects, *supervisor.ahead, *self._claims} - stored
            self.require(not gone, "lost object", f"These are needed, and gone: {sorted(gone)}.")

    def _check_tidy(self, manifest: Manifest, ahead: list[str]) -> None:
        left = set(self._disk.names(FOLDER)) - {*manifest.objects, *ahead, *self._claims}
        self.require(len(left) == 1, "garbage", f"A commit left {len(left) - 1} files of garbage.")
