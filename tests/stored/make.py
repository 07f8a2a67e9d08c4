"""Makes the fixtures of this version: ``python -m tests.stored.make [NAME]...``.

It needs the extra ``warp``. Once a version has been released, its fixtures are never made again.
"""

import os
import shutil
import sys
import tempfile
from contextlib import chdir
from importlib.metadata import version
from pathlib import Path

from tests.stored import archives, buckets, fdb, records
from tests.stored.jobs import JOBS
from tests.stored.jobs.job import HOLD

RELEASED = ("0.1.0",)
"""Add a version here when it is released."""

MAKERS = {name: job.interrupt for name, job in JOBS.items()} | {
    "keys": records.make_keys,
    "schedules": records.make_schedules,
    "traces": records.make_trace,
    "stream": records.make_stream,
    "kafka": records.make_kafka,
    "s3": buckets.interrupt,
    "fdb": fdb.make,
    "sketches": fdb.make_sketches,
    "query": fdb.interrupt_query,
}


def make(name, archive):
    folder = Path(os.environ[HOLD]).with_name(name)
    folder.mkdir()
    with chdir(folder):
        MAKERS[name]()
    Path(os.environ[HOLD]).unlink(missing_ok=True)
    shutil.rmtree(folder / "__pycache__", ignore_errors=True)
    for path in filter(Path.is_file, folder.rglob("*")):
        for own in (folder.parent, Path.cwd(), sys.prefix):
            if os.fsencode(own) in path.read_bytes():
                sys.exit(f"{name}: {path.name} holds the path {own}")
    archives.pack(folder, archive)
    print(f"{archive.name}: {archive.stat().st_size:,} bytes")


def main(names):
    today = version("pointstamp")
    for name in set(names) - MAKERS.keys():
        sys.exit(f"there is no fixture {name!r}; there are: {', '.join(MAKERS)}")
    with tempfile.TemporaryDirectory() as scratch:
        # Workers inherit it from a process that outlives each job.
        os.environ[HOLD] = str(Path(scratch, "held"))
        for name in names or MAKERS:
            archive = archives.FOLDER / today / f"{name}.zip"
            if today in RELEASED and archive.exists():
                print(f"{archive.name}: released, and so kept")
            else:
                make(name, archive)


if __name__ == "__main__":
    main(sys.argv[1:])
