"""Incremental components beside Pathway, rounds on a path, and fresh and stale queries."""

import argparse
import multiprocessing
import sys
import tempfile
from pathlib import Path
from typing import Any

from inputs import EDGES, NODES, write_edges
from measure import Case, measure
from rich.console import Console
from rich.table import Table
from run import install_peers

Figures = dict[str, Any]

SCALES = {"tenth": 0.1, ".": 1, "tenfold": 10}
"""By a case's folder."""

OURS = Case("incremental", "components", 2)
OURS_TENTH = OURS._replace(folder="tenth")
OURS_TENFOLD = OURS._replace(folder="tenfold")
UNRANKED = OURS._replace(workload="components-unranked")
PATHWAYS = [
    Case("pathway_incremental", "components", 2),
    Case("pathway_incremental", "components", 1, 2),
]
QUERIES = [Case("incremental", kind, 2) for kind in ("fresh", "stale")]
PATH = Case("incremental", "path", 2)
GROUPS = {
    "ours": [OURS, OURS_TENTH],
    "tenfold": [OURS_TENFOLD],
    "unranked": [UNRANKED],
    "pathway": PATHWAYS[:1],
    "pathway-processes": PATHWAYS[1:],
    "path": [PATH],
    "queries": QUERIES,
}
BY_REQUEST = {"tenfold", "pathway-processes"}
GAINS = [
    ("an added edge, faster by", "p50_ms", 3),
    ("loading, faster by", "load_s", 5),
    ("memory, less by", "total_mb", 4),
]
UPDATES = {
    "": "add an edge to a new node",
    "leaf_": "delete that edge",
    "inner_": "add an edge between old nodes",
    "old_": "delete an old edge",
    "root_": "delete an edge of the least lot's node",
}


def title_of(case: Case) -> str:
    if case in PATHWAYS:
        return f"Pathway, {case.shape}"
    variants = {OURS_TENTH: "a tenth", OURS_TENFOLD: "tenfold", UNRANKED: "unranked"}
    return f"ours, {variants[case]}" if case in variants else "ours"


def components_table(results: dict[Case, Figures]) -> Table:
    table = Table("components", *map(title_of, results))
    table.add_row("load, s", *(f"{figures['load_s']:.2f}" for figures in results.values()))
    whole = (f"{figures['answered_s']:.2f}" for figures in results.values())
    table.add_row("from the process's start to the last added edge, s", *whole)
    table.add_row("peak MB", *(f"{figures['total_mb']:,.0f}" for figures in results.values()))
    for prefix, update in UPDATES.items():
        cells = [_latency(figures, prefix) for figures in results.values()]
        table.add_row(f"{update}, ms: median (p99)", *cells)
    return table


def targets_table(results: dict[Case, Figures]) -> Table:
    table = Table("on 2 workers", "measured", "target", "met", "unranked")
    for label, figure, target in GAINS:
        if (gain := gain_over_pathway(results, OURS, figure)) is not None:
            unranked = gain_over_pathway(results, UNRANKED, figure)
            cells = f"{gain:.2f}x", f">= {target}x", "yes" if gain >= target else "NO"
            table.add_row(label, *cells, f"{unranked:.2f}x" if unranked else "")
    growths = {}
    if OURS in results:
        large, small = results[OURS], results[OURS_TENTH]
        growths["an added edge, on ten times the graph"] = large["p50_ms"] / small["p50_ms"]
        growths["a deleted edge, likewise"] = large["old_p50_ms"] / small["old_p50_ms"]
    if PATH in results:
        first, last = results[PATH]["quarter_1_ms"], results[PATH]["quarter_4_ms"]
        growths[f"a round on a path, last quarter to first ({first:.2f} ms)"] = last / first
    for label, growth in growths.items():
        table.add_row(label, f"{growth:.2f}x", "<= 1.5x", "yes" if growth <= 1.5 else "NO")
    return table


def gain_over_pathway(results: dict[Case, Figures], ours: Case, figure: str) -> float | None:
    """Pathway is credited with the best of its shapes that were run."""
    rivals = [results[case][figure] for case in PATHWAYS if case in results]
    return min(rivals) / results[ours][figure] if rivals and ours in results else None


def queries_table(results: dict[Case, Figures]) -> Table:
    table = Table("query", "ms: median (p99)")
    for case in QUERIES:
        table.add_row(case.workload, _latency(results[case], ""))
    return table


def _latency(figures: Figures, prefix: str) -> str:
    if f"{prefix}p50_ms" not in figures:
        return ""
    return f"{figures[f'{prefix}p50_ms']:.2f} ({figures[f'{prefix}p99_ms']:.1f})"


def write_graphs(folder: Path, sizes: set[str], shrink: int) -> None:
    for size in sizes:
        (folder / size).mkdir(exist_ok=True)
        nodes, edges = (int(count * SCALES[size]) // shrink for count in (NODES, EDGES))
        write_edges(folder / size / "edges.csv", nodes, edges)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=list(GROUPS), help="run this group")
    parser.add_argument("--shrink", type=int, default=1, help="divide the graph's size by this")
    parser.add_argument("--peers", type=Path, help="a Python that has Pathway")
    options = parser.parse_args()
    groups = options.only or [group for group in GROUPS if group not in BY_REQUEST]
    cases = [case for group in groups for case in GROUPS[group]]
    sizes = {case.folder for case in cases}

    results: dict[Case, Figures] = {}
    with tempfile.TemporaryDirectory() as folder:
        # In another process, because a child's peak memory starts from its parent's size.
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            pool.apply(write_graphs, (Path(folder), sizes, options.shrink))
        for case in cases:
            python = options.peers or install_peers() if case in PATHWAYS else Path(sys.executable)
            results[case] = measure(case, Path(folder), python)
            # Each process is taken to be as large as the largest of its kind.
            results[case]["total_mb"] = results[case]["peak_mb"] * case.processes
            print(case, results[case], file=sys.stderr)

    graphs = {case: figures for case, figures in results.items() if "load_s" in figures}
    checksums = {case: found["checksum"] for case, found in graphs.items() if case.folder == "."}
    if len(set(checksums.values())) > 1:
        raise SystemExit(f"the results differ: {checksums}")
    console = Console(width=140)
    if graphs:
        console.print(components_table(graphs))
    if OURS in results or PATH in results:
        console.print(targets_table(results))
    if QUERIES[0] in results:
        console.print(queries_table(results))


if __name__ == "__main__":
    main()
