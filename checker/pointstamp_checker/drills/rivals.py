"""Rival supervisors on one folder, any of which may stand still between two disk operations.

Each checkpoint holds the list of all the commits that led to it. So the oracle is a list: a commit
that has returned is in it for every later run, and only the newest run can add to it.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from random import Random

from pointstamp.errors import FencedError, PointstampError
from pointstamp.recovery.inspection import inspect_store
from pointstamp.recovery.ledger import Ledger
from pointstamp.recovery.manifest import Manifest
from pointstamp.recovery.names import object_name
from pointstamp.recovery.vault import Vault
from pointstamp_checker.drills.disks import FOLDER, Access
from pointstamp_checker.drills.drill import Drill
from pointstamp_checker.systems.disk import SimulatedDisk
from pointstamp_spec.program import Program
from pointstamp_spec.properties import RECOVERY_EQUIVALENCE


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


class Rivals(Drill):
    judges = RECOVERY_EQUIVALENCE

    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self._disk = SimulatedDisk()
        self._names = iter(range(1, 1_000_000))
        self._supervisors: list[_Supervisor] = []
        self._committed: list[int] = []
        self._claims: set[str] = set()
        self._is_racing = False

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

    def _claim(self, supervisor: _Supervisor) -> None:
        self.tell(f"{supervisor} begins a run")
        was_overtaken = supervisor.manifest is not None and self._is_overtaken(supervisor)
        admitted: list[Manifest] = []
        committed = list(self._committed)
        fresh = Manifest(f"job{supervisor.number}", {"inputs": {"unread": None}, "commits": []})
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
        faults = [each for each in listings if each.faults]
        self.require(listings and not faults, "false alarm", f"A sound store lists as {listings}.")
        self.require_equal(listings[-1].inputs or {"unread": 0}, {"unread": 0}, "listed epochs")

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
