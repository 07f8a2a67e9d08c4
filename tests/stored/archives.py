"""Each fixture is a folder, kept as one zip file under the version that stored it."""

import zipfile
from pathlib import Path

FOLDER = Path(__file__).parent / "releases"


def kept(name):
    """The archives of a fixture: one from each release that had it."""
    archives = sorted(FOLDER.glob(f"*/{name}.zip"))
    assert archives, f"there is no fixture {name!r}: run python -m tests.stored.make"
    return archives


def label(archive):
    return f"{archive.parent.name}-{archive.stem}"


def pack(folder, archive):
    archive.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(archive, "w") as packed:
        for path in sorted(folder.rglob("*")):
            name = path.relative_to(folder).as_posix()
            if path.is_file():
                packed.writestr(zipfile.ZipInfo(name), path.read_bytes(), zipfile.ZIP_DEFLATED)
            elif path.is_dir():
                packed.mkdir(name)


def unpack(archive, folder):
    with zipfile.ZipFile(archive) as packed:
        packed.extractall(folder)
    for path in folder.rglob("*/"):
        path.chmod(0o700)  # A stream refuses a folder that others can read.
    return folder
