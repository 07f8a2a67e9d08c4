"""Follows the disk operations of real supervisors, and takes each as a step of fencing's rules."""

from collections import Counter

from pointstamp.recovery import names
from pointstamp.recovery.manifest import Manifest
from pointstamp.recovery.store import UNFINISHED
from pointstamp_checker.protocols.fencing_breaches import breach
from pointstamp_model.machine import Firing, Machine
from pointstamp_spec import fencing
from pointstamp_spec.language.stores import Extent, ObjectName
from pointstamp_spec.language.terms import Sort
from pointstamp_spec.rulebook import FENCING

MACHINE = Machine(FENCING, {Sort.RUN: range(1, 40)})


class Follower:
    """The model of one store. `extent_of` takes a manifest, and every object's content by name."""

    def __init__(self, extent_of=lambda manifest, contents: Extent()):
        self.state = MACHINE.initial()
        self.seen = Counter()
        self.contents = {}
        self.carried = set()
        self.extent_of = extent_of

    def read(self, variable, *indices):
        return self.state.read(variable, *indices)

    def take(self, rule, run, *arguments):
        before, firing = self.state, Firing(rule, (run, *arguments))
        assert MACHINE.allows(before, firing), f"the rules do not allow {firing}"
        self.state = MACHINE.step(before, firing)
        assert breach(MACHINE, before, firing, self.state) is None
        self.seen[rule] += 1
        self.seen[f"overtaken {rule}"] += self.read(fencing.claimed, run + 1)

    def put_manifest(self, run, number, manifest):
        objects = frozenset(map(object_of, manifest.objects))
        extent = self.extent_of(manifest, self.contents)
        # An object inside a manifest is put with it, and has no file to be deleted.
        for carried in set(map(object_of, manifest.carried)) - self.carried:
            self.take("upload", run, carried)
            self.carried.add(carried)
        self.seen["put into a gap"] += number < self.read(fencing.newest)
        if self.read(fencing.starting, run):
            self.take("takeover", run)
        elif manifest.serial == self.read(fencing.serial, run):
            self.take("amend", run, objects)
        else:
            self.take("checkpoint", run, objects, extent)
        fields = (fencing.author, fencing.refers, fencing.transaction)
        assert [self.read(field, number) for field in fields] == [manifest.run, objects, extent]
        assert self.read(fencing.base, run) == number
        assert self.read(fencing.serial, run) == manifest.serial

    def assert_store_is(self, listing):
        whole = [name for name in listing if not name.endswith(UNFINISHED)]
        numbers = range(self.read(fencing.newest) + 1)
        assert names.numbers("manifest", whole) == [
            number for number in numbers if self.read(fencing.stored, number)
        ]
        objects = {object_of(name) for name in whole if name.startswith("object")}
        assert objects == self.read(fencing.objects) - self.carried


class Witness:
    """One supervisor's view of a disk, which tells the follower of each operation that counts."""

    def __init__(self, disk, follower, output=None):
        self._disk, self._follower, self._output = disk, follower, output
        self._run = 0
        self._unlinked = {}

    def __getattr__(self, operation):
        return getattr(self._disk, operation)

    def write(self, path, offset, chunks):
        data = b"".join(chunks)
        self._disk.write(path, offset, [data])
        if path != self._output:
            self._unlinked[path] = data.partition(b"\n")[2]
            return
        for place, byte in enumerate(data, offset):
            assert self._follower.read(fencing.cursor, self._run) == place
            self._follower.take("write", self._run)
            assert self._follower.read(fencing.file, place) == byte

    def link(self, existing, new):
        self._disk.link(existing, new)
        content = self._unlinked.pop(existing)
        match _parsed(new):
            case "claim", (run, _):
                self._run = run
                self._follower.take("claim", run)
            case "manifest", (number, _):
                self._follower.put_manifest(self._run, number, Manifest.decode(content))
            case "object", _:
                self._follower.contents[new.name] = content
                self._follower.take("upload", self._run, object_of(new.name))

    def remove(self, path):
        self._disk.remove(path)
        match _parsed(path):
            case "manifest", (number, _):
                self._follower.take("prune", self._run, number)
            case "object", _:
                self._follower.take("discard", self._run, object_of(path.name))
            case "claim", _:
                raise AssertionError("no rule deletes a claim")

    def read(self, path, *span):
        try:
            content = self._disk.read(path, *span)
        except FileNotFoundError:
            if path.name == names.claim_name(self._run + 1) and self._is(fencing.unsure):
                self._follower.take("confirm", self._run)
            raise
        match _parsed(path):
            case "manifest", (number, _) if self._is(fencing.starting):
                # At a newer run's manifest it has to stop, and there is no step.
                if self._follower.read(fencing.author, number) <= self._run:
                    self._follower.take("inherit", self._run, number)
        return content

    def names(self, folder):
        listing = self._disk.names(folder)
        if self._is(fencing.starting) and not names.numbers("manifest", listing):
            self._follower.seen["listing misses all"] += self._follower.read(fencing.newest) > 0
            self._follower.take("inherit", self._run, 0)
        return listing

    def _is(self, phase):
        return self._follower.read(phase, self._run)


def object_of(name):
    _, run, serial, label = name.split("-", 3)
    return ObjectName(int(run), int(serial), label)


def _parsed(path):
    return None if path.name.endswith(UNFINISHED) else names.parse(path.name)
