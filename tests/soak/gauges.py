"""What a job holds, and the rule by which that is flat."""

import json
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import psutil

MIB = 2**20
ALLOWANCES = {
    "resident MiB": 12,  # The allocators take and give back that much, in steps.
    "Python objects": 10_000,
    "Arrow KiB": 1024,
    "descriptors": 1,
    "threads": 1,
    "shared mappings": 1,
    "processes": 0,
    "temporary files": 1,
    "store KiB": 256,
    "store objects": 32,
}
"""By how much each may rise, and still be flat."""


def of_processes(processes):
    return {
        "resident MiB": sum(each.memory_info().rss for each in processes) / MIB,
        "descriptors": sum(each.num_fds() for each in processes),
        "threads": sum(each.num_threads() for each in processes),
        "shared mappings": sum(map(_shared_mappings, processes)),
    }


def of_holdings(folder, workers):
    """What the workers last noted of themselves."""
    total = Counter()
    for worker in workers:
        with suppress(FileNotFoundError):
            total.update(json.loads((folder / "holdings" / f"{worker.pid}.json").read_text()))
    return total


def _shared_mappings(process):
    if not psutil.LINUX:
        return 0
    maps = Path(f"/proc/{process.pid}/maps").read_text().splitlines()
    return sum(line.split()[1].endswith("s") for line in maps)


def of_folder(folder):
    """Claims are left out. They are empty, and fencing needs one for each start or restart."""
    sizes = []
    for path in (folder / "checkpoints").iterdir():
        with suppress(FileNotFoundError):
            if not path.name.startswith("claim-") or path.suffix == ".tmp":
                sizes.append(path.stat().st_size)
    return {
        "store KiB": sum(sizes) / 1024,
        "store objects": len(sizes),
        "temporary files": len([*(folder / "tmp").rglob("*"), *folder.glob(".*")]),
    }


@dataclass
class Trend:
    """The median of a gauge in the second quarter of its readings, and in the last.

    The first quarter is for warming up. Medians pass over the teeth that compaction leaves.
    """

    whose: str
    gauge: str
    readings: list

    @property
    def early(self):
        return median(self.readings[len(self.readings) // 4 : len(self.readings) // 2])

    @property
    def late(self):
        return median(self.readings[3 * len(self.readings) // 4 :])

    @property
    def is_flat(self):
        return self.late <= self.early + ALLOWANCES[self.gauge]

    def __str__(self):
        figures = "".join(f"{each:>9.1f}" for each in (self.early, self.late, max(self.readings)))
        return f"{self.whose:<34}{self.gauge:<17}{figures}  {'flat' if self.is_flat else 'GROWS'}"


HEADING = f"{'':<51}{'early':>9}{'late':>9}{'most':>9}"
