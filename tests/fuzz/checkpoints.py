"""Cases for checkpoints. The bodies of frames are pickles, so no damaged one is ever restored."""

import json
import struct
from base64 import b64encode
from contextlib import ExitStack
from functools import cache
from zlib import crc32

import pointstamp as ps
from pointstamp.cli.checkpoints import _describe
from pointstamp.io.sink import SinkContext
from pointstamp.recovery.coordinator import Coordinator
from pointstamp.recovery.core import RecoverableCore
from pointstamp.recovery.frames import unpack
from pointstamp.recovery.inspection import inspect_store
from pointstamp.recovery.ledger import newest_manifest
from pointstamp.recovery.options import check_fit
from pointstamp.recovery.outbox import Outbox, PromptOutbox
from pointstamp.recovery.resuming import recover
from pointstamp.recovery.sources import SourceKeeper
from pointstamp.recovery.vetting import vet
from pointstamp.runtime.binding import bind_inputs
from tests.fuzz.judging import refused
from tests.fuzz.mutation import damaged, edited, shuffled
from tests.fuzz.samples import fixture
from tests.stored.jobs import countdown

_KEY_MAP = {"workers": 2, "ranges": [[0, 511, 0], [512, 700, 1], [701, 1023, 1]]}


class MemoryStore:
    location = "the-store"

    def __init__(self, files):
        self.files = dict(files)
        self.get, self.delete = self.files.get, self.files.pop

    def create(self):
        pass

    def put_if_absent(self, name, chunks):
        is_absent = name not in self.files
        self.files.setdefault(name, b"".join(chunks))
        return is_absent

    def list(self):
        return list(self.files)

    def content(self, name):
        return self.files[name].partition(b"\n")[2]

    def reseal(self, name, content):
        """Replace a file's content, under a first line that fits it."""
        start = self.files[name].split(b" ")[:4]
        self.files[name] = b" ".join([*start, b"%d %08x\n" % (len(content), crc32(content))])
        self.files[name] += content


class Nowhere(ps.TransactionalSink):
    def write(self, epoch, records):
        pass

    def prepare(self, is_last):
        return {}

    def commit(self, transaction):
        pass


@cache
def _files(name):
    return {path.name: path.read_bytes() for path in (fixture(name) / "checkpoints").iterdir()}


@cache
def _flow():
    return countdown.build()


def _sample(chance):
    store = MemoryStore(_files(chance.choice(["countdown", "countdown", "countdown-log"])))
    number, manifest = newest_manifest(store)
    return store, f"manifest-{number:08d}", manifest


def _resume(chance, store, settings, may_rescale=True):
    """What a supervisor and its workers do with a checkpoint, before the first step."""
    plan, workers = _flow().plan(), chance.choice([2, 2, 2, 3]) if may_rescale else 2
    sources = bind_inputs(_flow(), {"numbers": fixture("countdown") / "numbers.csv"})
    keeper = SourceKeeper(list(plan.inputs), sources, workers)
    kind = chance.choice([Outbox, PromptOutbox])
    outboxes = {name: kind(name, Nowhere(), workers) for name in plan.outputs}
    contexts = {name: SinkContext(name) for name in outboxes}
    coordinator = Coordinator(plan, workers, store, outboxes, contexts)

    def admit(manifest):
        check_fit(manifest, settings, plan, drops=False)
        keeper.verify(manifest)

    with ExitStack() as ending:
        for outbox in outboxes.values():
            ending.callback(outbox.end, succeeded=False)
        vet(coordinator, keeper, admit)
        keeper.load(coordinator.recover(settings, admit))
        manifest = coordinator.manifest
        cores = [RecoverableCore(plan, each, workers, manifest) for each in range(workers)]
        for core in cores:
            recover(core, manifest, coordinator.vault)
        counts = coordinator.admit(core.holdings() for core in cores)
        for core in cores:
            core.begin(counts)
        coordinator.publish()


def _list(store):
    listings = inspect_store(store)
    list(map(_describe, listings))
    if faults := [fault for listing in listings for fault in listing.faults]:
        raise ps.CheckpointError(faults[0])


def _outcome(read, *arguments):
    try:
        read(*arguments)
    except ps.CheckpointError as error:
        return refused(error, "checkpoint", "cannot move", "unnamed")
    return "read"


def checkpoint_file(chance, folder):
    """Any change to a file that the checkpoint needs is refused, and no file is deleted."""
    store, manifest_name, manifest = _sample(chance)
    name = chance.choice([manifest_name, chance.choice(manifest.objects)])
    before, other = store.files.pop(name), chance.choice(sorted(store.files))
    if chance.randrange(10):
        newer = before.replace(b" 1 ", b" %d " % chance.choice([0, 2, 10**30]), 1)
        store.files[name] = chance.choice(
            [store.files[other], newer, *[damaged(chance, before)] * 8]
        )
    expected = "read" if store.files.get(name) == before else "refused"
    objects = set(manifest.objects) & store.files.keys()
    assert _outcome(_list, store) == expected
    assert _outcome(_resume, chance, store, manifest.settings, False) == expected
    assert objects <= store.files.keys()
    return expected


def checkpoint_manifest(chance, folder):
    """Under a checksum that fits. What is not refused is read as it was written."""
    store, name, manifest = _sample(chance)
    fields = json.loads(store.content(name))
    if is_carrying := not chance.randrange(5):
        head = manifest.workers[0].head
        fields["carried"] = {head: b64encode(store.content(head)).decode()}
    elif chance.randrange(2):
        fields |= {"key_map": _KEY_MAP, "saved_key_map": _KEY_MAP}
    content = (
        edited(chance, fields) if chance.randrange(5) else damaged(chance, store.content(name))
    )
    store.reseal(name, content)
    listed = _outcome(_list, store)
    if listed == "read":
        _check_nothing_is_lost(json.loads(content), json.loads(newest_manifest(store)[1].encode()))
    return listed if is_carrying else _outcome(_resume, chance, store, manifest.settings)


def _check_nothing_is_lost(written, read):
    absent = {"key_map": None, "saved_key_map": None, "carried": {}}
    written["workers"] = [{"routed": {}} | part for part in written["workers"]]
    if type(written["taken_at"]) is int:
        written["taken_at"] = float(written["taken_at"])
    assert json.dumps(absent | written, sort_keys=True) == json.dumps(read, sort_keys=True)


def _packed(frames):
    return b"".join(struct.pack("<IQ", len(text), len(body)) + text + body for text, body in frames)


def checkpoint_labels(chance, folder):
    """Under a checksum that fits, with every body whole."""
    store, _, manifest = _sample(chance)
    logs = [name for part in manifest.workers for name in part.log]
    name = chance.choice([name for name in manifest.objects if name not in logs[1:]])
    labels, bodies = zip(*unpack(memoryview(store.content(name))), strict=True)
    texts = [json.dumps(label).encode() for label in labels]
    chosen = chance.randrange(len(texts))
    pool = [field for label in labels for field in label[1:]]
    texts[chosen] = edited(chance, labels[chosen], pool)
    frames = list(zip(texts, map(bytes, bodies), strict=True))
    store.reseal(name, _packed(frames if chance.randrange(5) else shuffled(chance, frames)))
    return _outcome(_resume, chance, store, manifest.settings)


def checkpoint_frames(chance, folder):
    """The framing alone, under a checksum that fits. Its frames account for every byte."""
    store, _, manifest = _sample(chance)
    content = damaged(chance, store.content(chance.choice(manifest.objects)))
    try:
        frames = list(unpack(memoryview(content)))
    except ValueError as error:
        return refused(error, "frame")
    start = 0
    for label, body in frames:
        text_length, body_length = struct.unpack_from("<IQ", content, start)
        text = content[start + 12 : start + 12 + text_length]
        assert (json.dumps(json.loads(text)), body_length) == (json.dumps(label), len(body))
        start += 12 + text_length + body_length
    assert start == len(content)
    return "read"
