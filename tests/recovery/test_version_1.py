"""Checkpoints that version 1 of the format stored must open whole in every later release."""

import csv
import shutil
from pathlib import Path

import pytest

import pointstamp as ps
from pointstamp.recovery.frames import unpack
from pointstamp.recovery.ledger import newest_manifest
from pointstamp.recovery.store import FolderStore
from pointstamp.recovery.vault import Vault

KEPT = Path(__file__).parent / "version_1"

# The epochs are 1, 2 and 10; then 3, 4, 11 and 12; then 5. From n down to 0, n numbers are not 1.
EXPECTED = {
    "rounds": ["1", "2", "3", "3", "4", "7", "5", "5"],
    "totals": ["true,1", "false,12", "true,15", "false,28", "true,20"],
    "counts": [f"{number},1" for number in (1, 2, 10, 3, 4, 11, 12, 5)],
}


@pytest.mark.parametrize("mode", ["snapshot", "log"])
def test_a_kept_checkpoint_resumes(mode, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(KEPT, tmp_path / "copy"))
    outputs = {name: Path(f"{mode}/{name}.csv") for name in EXPECTED}
    published = {name: path.read_bytes() for name, path in outputs.items()}
    options = {"workers": 2, "epoch_size": 2, "checkpoint_dir": f"{mode}/checkpoints"}
    with ps.start("flow.py", {"numbers": "numbers.csv"}, outputs, **options) as job:
        extras = job.input("extras")
        assert (extras.epoch, extras.records) == (1, 2)
        extras.send(12)
    for name, path in outputs.items():
        assert published[name] and path.read_bytes().startswith(published[name])
        _, *rows = map(",".join, csv.reader(path.read_text().splitlines()))
        assert sorted(rows) == sorted(EXPECTED[name])


def test_they_hold_the_kinds_of_frame_that_a_job_in_mid_run_has():
    kinds = set()
    for mode in ("snapshot", "log"):
        store = FolderStore(str(KEPT / mode / "checkpoints"))
        _, manifest = newest_manifest(store)
        for name in manifest.objects:
            kinds |= {label[0] for label, _ in unpack(Vault(store).get(name))}
    of_workers = {"vertex", "request", "message", "table", "on_batch"}
    assert kinds >= of_workers | {"position", "sent", "transaction", "records"}
