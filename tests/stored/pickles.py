"""What the pickles in a folder of checkpoints refer to, found without loading them."""

import pickletools

from pointstamp.recovery.frames import unpack
from pointstamp.recovery.ledger import newest_manifest
from pointstamp.recovery.store import FolderStore
from pointstamp.recovery.vault import Vault
from pointstamp.stored_names import PLACES

PICKLE = b"\x80\x05"


def frames_in(folder):
    store = FolderStore(str(folder))
    _, manifest = newest_manifest(store)
    vault = Vault(store, manifest.job, manifest.carried)
    for name in manifest.objects:
        yield from unpack(vault.get(name))


def references_in(folder):
    """Paths as ``module:name``, and our stored names."""
    bodies = (bytes(body) for _, body in frames_in(folder))
    return {each for body in bodies if body.startswith(PICKLE) for each in _references(body)}


def paths_in(pickled):
    """Those that would tie a pickle to where something of ours is today."""
    ours = ("pointstamp.", "pointstamp_spec.")
    paths = {each for each in _references(pickled) if each.startswith(ours)}
    return paths - {"pointstamp.stored_names:find"}


def _references(pickled):
    pushed, memo = [None], []
    for opcode, argument, _ in pickletools.genops(pickled):
        if opcode.name == "MEMOIZE":
            memo.append(pushed[-1])
        elif opcode.name == "STACK_GLOBAL":
            pushed.append(f"{pushed[-2]}:{pushed[-1]}")
            yield pushed[-1]
        elif opcode.name.endswith("BINGET"):
            pushed.append(memo[argument])
        elif opcode.name != "FRAME":
            if pushed[-1] == "pointstamp.stored_names:find" and argument in PLACES:
                yield argument
            elif isinstance(argument, bytes) and argument.startswith(PICKLE):
                yield from _references(argument)
            pushed.append(argument)
