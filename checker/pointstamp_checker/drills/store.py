"""What befalls a folder of checkpoints: races, zombies, faults of the disk, and damage."""

import errno
import os
from contextlib import suppress
from functools import partial
from random import Random
from typing import ClassVar

from pointstamp.errors import CheckpointError, FencedError, JobError, PointstampError
from pointstamp.recovery.inspection import inspect_store
from pointstamp.recovery.ledger import Ledger
from pointstamp.recovery.manifest import Manifest
from pointstamp.recovery.vault import Vault
from pointstamp_checker.drills.disks import FOLDER, Access, contents, damaged, replaced
from pointstamp_checker.drills.rivals import Rivals
from pointstamp_checker.moves import DiskFault
from pointstamp_checker.systems.disk import SimulatedDisk, Struck

# A claim or a commit has up to about this many disk operations.
_OPERATIONS = 24


class StoreDrill(Rivals):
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

    def _work_until(self, fault: str, random: Random) -> None:
        supervisor = self._newest()
        self.tell(f"a fault of the disk ({fault}) is coming")
        self._disk.arm(DiskFault(fault, random.randrange(_OPERATIONS), random.randrange(1000)))
        while True:
            self._task_of(supervisor, random)()
