"""The chain of manifests in a store, and the fencing that lets only the newest run extend it.

A run that was given up for dead may wake between any two operations. So:

1. A run claims the next run number, and then copies the newest manifest to the next number. That
   takes the one place in which an older run could still have committed.
2. After each manifest that it puts, a run looks for the claim after its own, and stops if that
   exists. Only otherwise may it publish or delete.
3. A run deletes only older manifests, and unreferenced objects that were written no later than
   its confirmed checkpoint. Claims are never deleted.
"""

from collections.abc import Callable
from dataclasses import replace

from pointstamp.errors import CheckpointError, FencedError
from pointstamp.recovery import names
from pointstamp.recovery.manifest import Manifest
from pointstamp.recovery.store import UNFINISHED, Store
from pointstamp.recovery.vault import MissingError, Vault
from pointstamp.support.wording import listed

_LISTINGS = 5


class Ledger:
    """One supervisor's hold on a store. Each of its restarts is a new run."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.run = 0
        self.is_fenced = False
        """Whether it has seen that a newer run has taken over."""
        self._number = 0
        self._uncollected: Manifest | None = None

    def claim(self, fresh: Manifest, admit: Callable[[Manifest], None]) -> Manifest:
        """Begin a run from the newest manifest, or else from `fresh`.

        `admit` may refuse a manifest. It is first asked before the claim, so that a mistaken
        command does not fence off a healthy job. It is asked again only of another manifest, since
        a restart that is refused after its claim cannot log its last input.
        """
        _, admitted = newest_manifest(self.store) or (0, None)
        if admitted:
            admit(admitted)
        self._uncollected = None
        self._claim_run()
        while True:
            number, manifest = newest_manifest(self.store) or (0, fresh)
            if manifest.run > self.run:
                raise self._fenced()
            if manifest != admitted:
                admit(manifest)
            copy = replace(manifest, run=self.run, serial=0)
            if self._put(number + 1, copy):
                return copy

    def commit(self, manifest: Manifest, collects: bool = True) -> None:
        """Once this returns, every later run begins from this manifest or a later one.

        Unless it `collects`, the garbage stays until `collect` is called.
        """
        self._check_still_ours(manifest.job)
        if not self._put(self._number + 1, manifest):
            raise self._fenced()
        self._uncollected = manifest
        if collects:
            self.collect()

    def collect(self) -> None:
        confirmed, self._uncollected = self._uncollected, None
        if confirmed:
            self._collect(confirmed)

    def check_fence(self) -> None:
        if self.store.get(names.claim_name(self.run + 1)) is not None:
            raise self._fenced()

    def _check_still_ours(self, job: str) -> None:
        """If someone has emptied the store, its claims say nothing, and another job may have it."""
        name = names.manifest_name(self._number)
        stored = self.store.get(name)  # A failure to read is reported as that.
        try:
            Vault(self.store, job).open(name, stored)
        except CheckpointError:
            self.check_fence()
            raise FencedError(
                f"the job's checkpoints in {self.store.location} have been removed or replaced"
            ) from None

    def _claim_run(self) -> None:
        if self.run:
            # If the next number is taken, this supervisor is the one that was given up for dead.
            if not self.store.put_if_absent(names.claim_name(self.run + 1), []):
                raise self._fenced()
            self.run += 1
            return
        self.store.create()
        newest = newest_manifest(self.store)
        claims = names.numbers("claim", self.store.list())
        run = max([*claims, newest[1].run if newest else 0]) + 1
        while not self.store.put_if_absent(names.claim_name(run), []):
            run += 1
        self.run = run

    def _put(self, number: int, manifest: Manifest) -> bool:
        vault = Vault(self.store, manifest.job)
        try:
            is_put = vault.put(names.manifest_name(number), [manifest.encode()])
        finally:
            self.check_fence()
        self._number = number
        return is_put

    def _collect(self, confirmed: Manifest) -> None:
        live = set(confirmed.objects)
        # Manifests go first, so that none outlives its objects.
        for name in sorted(self.store.list()):
            if name not in live and self._is_garbage(name, confirmed):
                self.store.delete(name)

    def _is_garbage(self, name: str, confirmed: Manifest) -> bool:
        match names.parse(name):
            case "object", written:
                return written <= (confirmed.run, confirmed.serial)
            case "manifest", (number, _):
                return number < self._number
            case "claim", (run, _):
                return name.endswith(UNFINISHED) and run <= self.run
        return False

    def _fenced(self) -> FencedError:
        self.is_fenced = True
        return FencedError(f"a newer run has taken over the checkpoints in {self.store.location}")


def newest_manifest(store: Store) -> tuple[int, Manifest] | None:
    """The manifest with the highest number. If that one is damaged, no older one will do."""
    for _ in range(_LISTINGS - 1):
        try:
            return _newest_listed(store)
        except MissingError:
            continue  # A running job may have moved on while the store was listed.
    return _newest_listed(store)


def read_manifest(store: Store, number: int) -> Manifest:
    name, vault = names.manifest_name(number), Vault(store)
    try:
        manifest = Manifest.decode(bytes(vault.get(name)))
    except ValueError as error:
        raise vault.damaged(name, f"is not a manifest ({error})") from None
    Vault(store, manifest.job).get(name)  # Its first line must name the same job.
    return manifest


def _newest_listed(store: Store) -> tuple[int, Manifest] | None:
    stored = store.list()
    ours = {name: parsed for name in stored if (parsed := names.parse(name))}
    others = [name for name in stored if not name.startswith(".") and name != "lost+found"]
    if others and not ours:
        raise CheckpointError(
            f"{store.location} holds no checkpoint, but other files: {listed(sorted(others))}. "
            "Give checkpoints a folder of their own"
        )
    numbers = names.numbers("manifest", stored)
    newest = (numbers[-1], read_manifest(store, numbers[-1])) if numbers else None
    # A run writes objects only after it has put a manifest.
    job, latest_run = (newest[1].job, newest[1].run) if newest else ("", 0)
    runs = [run for name, (kind, (run, _)) in ours.items() if kind == "object" and job in name]
    if any(run > latest_run for run in runs):
        raise MissingError(str(Vault(store).damaged("its newest manifest", "is missing")))
    return newest
