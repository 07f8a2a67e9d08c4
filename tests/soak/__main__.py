"""Soak a checkpointed job under random kills: python -m tests.soak --minutes 30 --seed 1

The seed fixes the input and the choices, but not where a kill lands. A soak that fails leaves its
files, and every reading, in a folder that it names.
"""

import argparse
import json
import shutil
import tempfile
import time
from pathlib import Path

from tests.soak.gauges import HEADING
from tests.soak.soaking import Soak

PHASES = (Soak.storm, 0.2), (Soak.siege, 0.35), (Soak.calm, 0.25), (Soak.storm, 0.2)


def beats_for(seconds):
    """At least the four that a trend needs."""
    deadline = time.monotonic() + seconds
    yield from range(4)
    while time.monotonic() < deadline:
        yield


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--mode", choices=["snapshot", "log"], default="snapshot")
    parser.add_argument("--leak", action="store_true", help="plant one, which must fail the soak")
    options = vars(parser.parse_args())
    seconds, folder = 60 * options.pop("minutes"), Path(tempfile.mkdtemp(prefix="pointstamp-soak-"))
    print(f"Soaking in {folder}", flush=True)

    with Soak(folder, beat_seconds=2, beat_records=2000, **options) as soak:
        for phase, share in PHASES:
            phase(soak, beats_for(share * seconds))
            readings = [vars(trend) for trend in soak.trends()]
            (folder / "readings.json").write_text(json.dumps(readings))
        rows = soak.finish()

    kills = ", ".join(f"{count} of {kind}" for kind, count in sorted(soak.kills.items()))
    print(HEADING, *soak.trends(), sep="\n")
    print(f"{soak.kills.total()} kills: {kills}")
    print(f"{soak.sales.count:,} records in, {rows:,} out: every one right, no byte withdrawn")
    if not all(trend.is_flat for trend in soak.trends()):
        raise SystemExit(f"something grows: see {folder / 'readings.json'}")
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
