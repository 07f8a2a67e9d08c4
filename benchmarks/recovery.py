"""What checkpoints cost: in throughput, in bytes written, and in the time to resume."""

import hashlib
import math
import statistics
import sys
import tempfile
from pathlib import Path
from random import Random

from inputs import LINES
from measure import JOBS
from restarts import Resumption, resumption_times
from rich.table import Table

import pointstamp as ps

FLOWS = JOBS / "recovery_flows.py"
LEAST_SECONDS = 20
MOST_COST = {"snapshot": 0.10, "log": 0.30}
STATE_KEYS = 1_000_000
STATE_EPOCHS = 250

# A label, a flow, and the size of its epochs.
WORKLOADS = [
    ("wordcount, one epoch", "wordcount", None),
    ("wordcount-rows, epochs of 5M words", "wordcount-rows", LINES),
    ("tally, every word logged", f"{FLOWS}:tally", None),
]


def recovery_table(inputs: Path, disk: Path, peers: Path, repeats: int, shrink: int) -> Table:
    """`disk` is where checkpoints and outputs go, which must not be a RAM disk."""
    table = Table("recovery, on 2 workers", "measured", "target", "met")
    for label, flow, epoch_size in WORKLOADS:
        seconds = _times(flow, epoch_size, inputs / "words.txt", disk, repeats, shrink)
        table.add_row(f"{label}: no checkpoints", f"{statistics.median(seconds[None]):.1f} s")
        for mode, most in MOST_COST.items():
            pairs = zip(seconds[None], seconds[mode], strict=True)
            costs = sorted(1 - plain / checkpointed for plain, checkpointed in pairs)
            label = f"  throughput lost by {mode} (from {costs[0]:.0%} to {costs[-1]:.0%})"
            _add(table, label, statistics.median(costs), most)
    held, written = _incremental_bytes(disk, STATE_KEYS // shrink)
    table.add_row("keyed state, of which 1% changes", f"{held / 1e9:.2f} GB")
    _add(table, "  the median checkpoint writes", statistics.median(written) / held, 0.05)
    _add(table, "  the largest writes", max(written) / held, 0.05)
    few_words = inputs / "few-words.txt"
    few_words.write_text("a b c d e f g h i j\n" * (10 * LINES))
    for keys, words in (("50,000", inputs / "tenfold" / "words.txt"), ("10", few_words)):
        _add_resumptions(table, keys, resumption_times(words, disk, peers))
    return table


def _add_resumptions(table: Table, keys: str, times: dict[str, Resumption]) -> None:
    (peer, theirs), *ours = times.items()
    for moment in Resumption._fields:
        limit = getattr(theirs, moment)
        table.add_row(
            f"{keys} keys, {moment.replace('_', ' output is ')}: {peer}", f"{limit:.2f} s"
        )
        for label, resumption in ours:
            taken = getattr(resumption, moment)
            table.add_row(f"  {label}", f"{taken:.2f} s", f"< {limit:.2f} s", _met(taken < limit))


def _add(table: Table, label: str, share: float, most: float) -> None:
    table.add_row(label, f"{share:.1%}", f"<= {most:.0%}", _met(share <= most))


def _met(is_met: bool) -> str:
    return "yes" if is_met else "NO"


def _times(
    flow: str, epoch_size: int | None, words: Path, disk: Path, repeats: int, shrink: int
) -> dict[str | None, list[float]]:
    """The seconds without checkpoints and in each mode, which take turns."""
    trial, _ = _run(flow, epoch_size, words, 3, disk, None)
    # A short run is slower for its size, hence the margin.
    copies = math.ceil(3 * 1.6 * LEAST_SECONDS / shrink / trial)
    # The plain run is in the middle, next to both of those that are compared with it.
    runs: dict[str | None, list[float]] = {"snapshot": [], None: [], "log": []}
    checksums = set()
    for _ in range(repeats):
        for mode, earlier in runs.items():
            seconds, checksum = _run(flow, epoch_size, words, copies, disk, mode)
            earlier.append(seconds)
            checksums.add(checksum)
            print(flow, mode, f"{seconds:.2f} s", file=sys.stderr)
    if len(checksums) != 1:
        raise SystemExit(f"the results of {flow} differ with checkpoints")
    return runs


def _run(
    flow: str, epoch_size: int | None, words: Path, copies: int, disk: Path, mode: str | None
) -> tuple[float, str]:
    with tempfile.TemporaryDirectory(dir=disk) as name:
        folder, output = Path(name), Path(name, "counts.csv")
        for copy in range(copies):
            (folder / f"part-{copy:08d}.txt").symlink_to(words)
        options = (
            {"checkpoint_dir": folder / "checkpoints", "checkpoint_mode": mode} if mode else {}
        )
        result = ps.run(
            flow, {"lines": folder}, {"counts": output}, workers=2, epoch_size=epoch_size, **options
        )
        rows = sorted(output.read_bytes().splitlines())
        return result.seconds, hashlib.sha256(b"\n".join(rows)).hexdigest()


def _incremental_bytes(disk: Path, keys: int) -> tuple[int, list[int]]:
    """The size of the state, and what was written for each epoch that changed 1% of it.

    There are enough epochs for a whole sweep of the chain, which is when checkpoints are largest.
    """
    random, written = Random(0), []
    with tempfile.TemporaryDirectory(dir=disk) as name:
        folder = Path(name)
        options = {"workers": 2, "checkpoint_dir": folder, "checkpoint_every": 0.1}
        with ps.start(f"{FLOWS}:large_state", **options) as job:
            known: dict[str, int] = {}
            for epoch in range(1 + STATE_EPOCHS):
                changed = random.sample(range(keys), keys // 100) if epoch else range(keys)
                job.input("keys").send_epoch(changed)
                job.probe("saved").wait(epoch)
                sizes = _sizes(folder)
                written.append(sum(size for file, size in sizes.items() if file not in known))
                known |= sizes
    return written[0], written[1:]


def _sizes(folder: Path) -> dict[str, int]:
    while True:
        try:
            return {p.name: p.stat().st_size for p in folder.iterdir() if p.suffix != ".tmp"}
        except FileNotFoundError:
            continue  # The job has collected a file meanwhile.
