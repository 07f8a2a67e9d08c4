"""Run pointstamp beside its peers, compare their results, and print ratios and peak memory."""

import argparse
import math
import multiprocessing
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from cases import GROUPS, GROWTH_TARGETS, MEMORY_TARGETS, SPEED_TARGETS, TOO_SLOW_FOR_TENFOLD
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
            "process_ms": 1000 * statistics.median(run["process_seconds"] for run in found),
            "peak_mb": max(run["peak_mb"] for run in found),
            "runs": len(found),
            "checksum": found[0]["checksum"],
        }
        for case, found in runs.items()
    }


def tenfold_cases(results: dict[Case, Figures]) -> list[Case]:
    """Ours, and each peer's workload in the shape that was its fastest."""
    chosen: dict[object, Case] = {}
    for case in sorted(results, key=lambda case: results[case]["ms"]):
        job = case.engine, case.workload
        if job not in TOO_SLOW_FOR_TENFOLD:
            chosen.setdefault(case if case.engine == "pointstamp" else job, case)
    return [case._replace(folder="tenfold") for case in results if case in chosen.values()]


def figures_table(results: dict[Case, Figures]) -> Table:
    table = Table("engine", "workload", "on", "job ms", "process ms", "peak MB", "runs", "result")
    for case, figures in results.items():
        workload = case.workload if case.folder == "." else f"{case.workload}, {case.folder}"
        times = f"{figures['ms']:,.2f}", f"{figures['process_ms']:,.0f}"
        rest = f"{figures['peak_mb']:.0f}", str(figures["runs"]), figures["checksum"]
        table.add_row(case.engine, workload, case.shape, *times, *rest)
    return table


def speed_up(results: dict[Case, Figures], case: Case, rivals: list[Case], measure: str) -> float:
    """Against the best of the rivals that ran. Not a number if none did."""
    times = [results[rival][measure] for rival in rivals if rival in results]
    return min(times) / results[case][measure] if times and case in results else math.nan


def targets_table(results: dict[Case, Figures]) -> Table:
    table = Table("speed-up on 2 workers, or memory", "measured", "target", "met")
    for column in "whole process", "tenfold", "tenfold, whole process":
        table.add_column(column)
    for label, case, rivals, target in SPEED_TARGETS:
        if case not in results:
            continue
        larger, *larger_rivals = (each._replace(folder="tenfold") for each in (case, *rivals))
        ratio = speed_up(results, case, rivals, "ms")
        others = [
            speed_up(results, case, rivals, "process_ms"),
            speed_up(results, larger, larger_rivals, "ms"),
            speed_up(results, larger, larger_rivals, "process_ms"),
        ]
        shown = ["" if math.isnan(other) else f"{other:.2f}x" for other in others]
        table.add_row(label, f"{ratio:.2f}x", f">= {target:.2f}x", _met(ratio >= target), *shown)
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
            found = run_group(GROUPS[group], Path(folder), peers, options.repeats)
            results |= found
            if options.tenfold:
                results |= run_group(tenfold_cases(found), Path(folder), peers, options.tenfold)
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
    parser.add_argument("--tenfold", type=int, default=3, help="repeats at ten times the size")
    parser.add_argument("--shrink", type=int, default=1, help="divide the inputs' sizes by this")
    parser.add_argument("--peers", type=Path, help="a Python that has peers.txt installed")
    parser.add_argument("--disk", type=Path, default=HERE, help="a folder for checkpoints")
    parser.add_argument("--seed", type=int, default=1, help="for the checker's schedules")
    options = parser.parse_args()
    chosen = options.only or choices
    console = Console(width=140)
    if any(group in chosen for group in job_groups):
        console.print(*job_tables(chosen, options))
    for part, table_of in CHECKER_PARTS.items():
        if part in chosen or "checker" in chosen:
            console.print(table_of(options.seed, options.shrink))


if __name__ == "__main__":
    main()
