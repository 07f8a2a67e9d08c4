"""Run pointstamp beside its peers, compare their results, and print ratios and peak memory."""

import argparse
import multiprocessing
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from checking import PARTS as CHECKER_PARTS
from inputs import write_all
from measure import Case, measure
from recovery import recovery_table
from rich.console import Console
from rich.table import Table

HERE = Path(__file__).parent
# A case that takes longer than this is not repeated.
LONG_SECONDS = 20

Figures = dict[str, Any]


def on_two_cores(engine: str, workload: str) -> list[Case]:
    """A peer is credited with the best of these."""
    return [Case(engine, workload), Case(engine, workload, 2), Case(engine, workload, 1, 2)]


def ours(workload: str, workers: int = 2, folder: str = ".") -> Case:
    return Case("pointstamp", workload, workers, folder=folder)


# The cases of one group must all give the same result.
GROUPS = {
    "wordcount": [
        *(ours(flow, workers) for flow in ("wordcount", "wordcount-rows") for workers in (1, 2)),
        *on_two_cores("bytewax", "wordcount"),
        *on_two_cores("bytewax", "wordcount-tuned"),
        Case("pathway", "wordcount", 2),
        Case("batch", "wordcount", 2),
    ],
    "tenfold": [ours("wordcount", folder="tenfold"), Case("batch", "wordcount", 2, 1, "tenfold")],
    "window": [
        *(ours(flow, workers) for flow in ("window", "window-fold") for workers in (1, 2)),
        *on_two_cores("bytewax", "window"),
        *on_two_cores("bytewax", "window-tuned"),
        *on_two_cores("pathway", "window")[1:],
        Case("pathway", "window-tuned", 2),
        Case("batch", "window", 2),
    ],
    "window-tenfold": [ours("window", folder="tenfold"), Case("batch", "window", 2, 1, "tenfold")],
    "components": [
        ours("components", 1),
        ours("components"),
        Case("pathway", "components", 2),
        Case("pathway", "components", 1, 2),
        Case("batch", "components"),
    ],
    "pagerank": [
        ours("pagerank", 1),
        ours("pagerank"),
        *on_two_cores("pathway", "pagerank")[1:],
        Case("batch", "pagerank"),
    ],
    "latency": [ours("latency", 1), ours("latency"), *on_two_cores("pathway", "latency")],
}

# A label, our case, the cases to beat, and the least speed-up that we aim for.
SPEED_TARGETS = [
    ("wordcount / Bytewax tuned", ours("wordcount"), on_two_cores("bytewax", "wordcount-tuned"), 6),
    ("wordcount / DuckDB", ours("wordcount"), [Case("batch", "wordcount", 2)], 1 / 2),
    ("wordcount-rows / Bytewax", ours("wordcount-rows"), on_two_cores("bytewax", "wordcount"), 4),
    ("wordcount-rows, 2 workers / 1", ours("wordcount-rows"), [ours("wordcount-rows", 1)], 1.6),
    ("window / Bytewax tuned", ours("window"), on_two_cores("bytewax", "window-tuned"), 4),
    ("window / Pathway", ours("window"), on_two_cores("pathway", "window")[1:], 10),
    ("window / DuckDB", ours("window"), [Case("batch", "window", 2)], 1 / 2),
    ("window-fold / Bytewax", ours("window-fold"), on_two_cores("bytewax", "window"), 10),
    ("components / Pathway", ours("components"), on_two_cores("pathway", "components")[1:], 50),
    ("components / SciPy", ours("components"), [Case("batch", "components")], 1 / 3),
    ("pagerank / Pathway", ours("pagerank"), on_two_cores("pathway", "pagerank")[1:], 50),
    ("pagerank / SciPy", ours("pagerank"), [Case("batch", "pagerank")], 1 / 3),
    ("latency / Pathway on 2 processes", ours("latency"), [Case("pathway", "latency", 1, 2)], 1),
    ("latency / Pathway at its best", ours("latency"), on_two_cores("pathway", "latency"), 1),
]
MEMORY_TARGETS = [
    ("wordcount, MB a worker", ours("wordcount"), 300),
    ("wordcount at ten times the input, MB a worker", ours("wordcount", folder="tenfold"), 300),
]
# A label, and two cases. The second's peak memory may be at most so many times the first's.
GROWTH_TARGETS = [
    ("window's memory at ten times the input", ours("window"), ours("window", 2, "tenfold"), 1.25),
]


def cost(figures: Figures) -> float:
    """Milliseconds: the median of a closed loop, or else the whole job."""
    return figures.get("p50_ms", 1000 * figures["seconds"])


def run_group(cases: list[Case], inputs: Path, peers: Path, repeats: int) -> dict[Case, Figures]:
    """Cases take turns, so that a slow spell of the machine falls on all alike."""
    runs: dict[Case, list[Figures]] = {case: [] for case in cases}
    for _ in range(repeats):
        for case, earlier in runs.items():
            if not earlier or earlier[0]["seconds"] < LONG_SECONDS:
                earlier.append(measure(case, inputs, peers))
                print(case.engine, case.workload, f"{cost(earlier[-1]):.2f} ms", file=sys.stderr)
    checksums = {case: {run["checksum"] for run in found} for case, found in runs.items()}
    if len(set.union(*checksums.values())) != 1:
        raise SystemExit(f"the results differ: {checksums}")
    return {
        case: {
            "ms": statistics.median(map(cost, found)),
            "peak_mb": max(run["peak_mb"] for run in found),
            "runs": len(found),
            "checksum": found[0]["checksum"],
        }
        for case, found in runs.items()
    }


def figures_table(results: dict[Case, Figures]) -> Table:
    table = Table("engine", "workload", "on", "median ms", "peak MB a process", "runs", "result")
    for case, figures in results.items():
        workload = case.workload if case.folder == "." else f"{case.workload}, {case.folder}"
        numbers = f"{figures['ms']:,.2f}", f"{figures['peak_mb']:.0f}", str(figures["runs"])
        table.add_row(case.engine, workload, case.shape, *numbers, figures["checksum"])
    return table


def targets_table(results: dict[Case, Figures]) -> Table:
    table = Table("speed-up on 2 workers, or memory", "measured", "target", "met")
    for label, case, rivals, target in SPEED_TARGETS:
        if case in results:
            speed_up = min(results[rival]["ms"] for rival in rivals) / results[case]["ms"]
            table.add_row(label, f"{speed_up:.2f}x", f">= {target:.2f}x", _met(speed_up >= target))
    for label, case, limit in MEMORY_TARGETS:
        if case in results:
            peak = results[case]["peak_mb"]
            table.add_row(label, f"{peak:.0f}", f"< {limit}", _met(peak < limit))
    for label, smaller, larger, limit in GROWTH_TARGETS:
        if smaller in results and larger in results:
            growth = results[larger]["peak_mb"] / results[smaller]["peak_mb"]
            table.add_row(label, f"{growth:.2f}x", f"<= {limit:.2f}x", _met(growth <= limit))
    return table


def _met(is_met: bool) -> str:
    return "yes" if is_met else "NO"


def install_peers() -> Path:
    """The peers get their own environment, since they pin libraries that we also use."""
    python = HERE / ".venv" / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", HERE / ".venv"], check=True)
    subprocess.run([python, "-m", "pip", "install", "-qr", HERE / "peers.txt"], check=True)
    return python


def job_tables(chosen: list[str], options: argparse.Namespace) -> list[Table]:
    peers = options.peers or install_peers()
    results: dict[Case, Figures] = {}
    with tempfile.TemporaryDirectory() as folder:
        # In another process, because a child's peak memory starts from its parent's size.
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            pool.apply(write_all, (Path(folder), options.shrink))
        for group in filter(GROUPS.__contains__, chosen):
            results |= run_group(GROUPS[group], Path(folder), peers, options.repeats)
        tables = [figures_table(results), targets_table(results)] if results else []
        if "recovery" in chosen:
            arguments = options.disk.absolute(), peers, options.repeats, options.shrink
            tables.append(recovery_table(Path(folder), *arguments))
    return tables


def main() -> None:
    job_groups = [*GROUPS, "recovery"]
    choices = [*job_groups, "checker", *CHECKER_PARTS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=choices, help="run this group")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--shrink", type=int, default=1, help="divide the inputs' sizes by this")
    parser.add_argument("--peers", type=Path, help="a Python that has peers.txt installed")
    parser.add_argument("--disk", type=Path, default=HERE, help="a folder for checkpoints")
    parser.add_argument("--seed", type=int, default=1, help="for the checker's schedules")
    options = parser.parse_args()
    chosen = options.only or choices
    console = Console(width=120)
    if any(group in chosen for group in job_groups):
        console.print(*job_tables(chosen, options))
    for part, table_of in CHECKER_PARTS.items():
        if part in chosen or "checker" in chosen:
            console.print(table_of(options.seed, options.shrink))


if __name__ == "__main__":
    main()
