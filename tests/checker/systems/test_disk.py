from pathlib import Path

import pytest

from pointstamp_checker.moves import DiskFault
from pointstamp_checker.systems.disk import SimulatedDisk, Struck

ROOT, FILE = Path("/"), Path("/file")


def after_power_loss(prepare):
    """The file's content, or None, under each of many seeds."""
    found = set()
    for seed in range(200):
        disk = SimulatedDisk()
        prepare(disk)
        disk.arm(DiskFault("power", 0, seed))
        with pytest.raises(Struck):
            disk.remove(ROOT / "other")
        disk.restart()
        found.add(None if disk.size(FILE) is None else disk.read(FILE))
    return found


def test_a_synced_file_is_lost_unless_its_folder_is_synced_too():
    def prepare(disk):
        disk.write(FILE, 0, [b"ab"])
        disk.sync(FILE)

    assert after_power_loss(prepare) == {None, b"ab"}
    assert after_power_loss(lambda disk: (prepare(disk), disk.sync(ROOT))) == {b"ab"}


def test_an_unsynced_write_is_kept_lost_torn_or_zeroed():
    def prepare(disk):
        disk.write(FILE, 0, [b"ab"])
        disk.sync(ROOT)

    assert after_power_loss(prepare) == {b"", b"a", b"ab", b"a\0", b"\0\0"}


@pytest.mark.parametrize(("kind", "error"), [("kill", Struck), ("full", OSError)])
def test_a_write_that_a_fault_cuts_short_leaves_a_prefix(kind, error):
    found = set()
    for seed in range(30):
        disk = SimulatedDisk()
        disk.arm(DiskFault(kind, 1, seed))
        with pytest.raises(error):
            disk.write(FILE, 0, [b"ab"])
        disk.restart()
        found.add(disk.read(FILE))
    assert found == {b"", b"a", b"ab"}
