import pytest

from pointstamp.io.sink import SinkContext
from pointstamp.recovery.frames import pack
from pointstamp.recovery.outbox import Outbox, PromptOutbox
from pointstamp.recovery.store import FolderStore
from pointstamp.recovery.vault import Vault
from pointstamp.runtime.codec import encode_batch
from pointstamp.runtime.outputs import Collector


@pytest.mark.parametrize("kind", [Outbox, PromptOutbox])
def test_records_that_wait_for_their_turn_are_stored_once_and_survive(kind, tmp_path):
    vault, stored = Vault(FolderStore(str(tmp_path)), "job"), []

    def save(frames):
        stored.extend(frames)
        vault.put_new(str(len(stored)), pack(frames))
        return str(len(stored))

    def opened():
        outbox = kind("out", Collector(), 1)
        outbox.open(SinkContext("out"))
        return outbox

    first = opened()
    for number in range(6):
        first.emit(0, number % 2, 1, encode_batch([number], ""))
        first.cut(0)
        first.prepare(0, False, vault, save)
        first.publish()
    first.end(succeeded=False)
    assert (len(stored), first.sink.epochs) == (6, {})

    second = opened()
    second.restore(first.part, vault)
    second.complete(0, None)
    second.prepare(None, True, vault, save)
    second.publish()
    second.end(succeeded=True)
    assert (second.sink.epochs, second.part.held) == ({0: [0, 2, 4], 1: [1, 3, 5]}, {})
