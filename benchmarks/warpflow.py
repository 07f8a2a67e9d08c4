"""WarpFlow on generated observations: the paper's Table 2, and queries beside DuckDB's.

Needs the extra `warp`, and DuckDB. The data set is made once, and kept in the folder.
To see growth over a factor of ten, run it again with `--rows 5000000`.
"""

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil
from jobs.observations import CITY, CITY_SIDE, FIRST_DAY, observations
from rich.console import Console
from rich.table import Table

from pointstamp import warp
from pointstamp.warp.fdb.database import Database
from pointstamp.warp.fdb.writing import write

INDICES = ["loc=location:lat,lon", "time=range", "hour=tag", "weekday=tag"]
WORKERS = 2
SELECTED = 0.001
FULL_SIZE = 50_000_000
"""With fewer rows, a fifth of the data is less than idle processes need, so there is no cap."""

_START = FIRST_DAY * 86_400
_MORNINGS = f"time BETWEEN {_START} AND {_START + 30 * 86_400} AND hour == 8 AND weekday <= 5"
_VARIATION = ".aggregate({road: road}, {variation: stddev(speed) / avg(speed)})"
_DUCKDB_PROGRAM = f"""
import json, sys, duckdb
peer = duckdb.connect(config={{"threads": {WORKERS}}})
peer.read_parquet(json.loads(sys.argv[2])).create_view("o")
for row in peer.sql(sys.argv[1]).fetchall():
    print(json.dumps(row))
"""


def square(side: float) -> tuple[float, float, float, float]:
    return CITY[0] - side / 2, CITY[1] - side / 2, CITY[0] + side / 2, CITY[1] + side / 2


def median_of(repeats: int, run: Callable[[], object]) -> float:
    def timed() -> float:
        began = time.perf_counter()
        run()
        return time.perf_counter() - began

    run()
    return statistics.median(timed() for _ in range(repeats))


class MemoryCap(threading.Thread):
    """Ends the benchmark if its processes use more. The kernel's file cache is not counted."""

    def __init__(self, cap: float) -> None:
        super().__init__(daemon=True)
        self.cap, self.peak, self.lifted = cap, 0, threading.Event()

    def run(self) -> None:
        while not self.lifted.wait(0.05):
            used = 0
            for process in [psutil.Process(), *psutil.Process().children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    memory = process.memory_full_info()
                    used += getattr(memory, "pss", memory.rss)
            self.peak = max(self.peak, used)
            if used > self.cap:
                print(f"{used >> 20} MiB is over the cap", file=sys.stderr)
                os._exit(1)


def table_2(session: warp.Session, most_bytes: float) -> Table:
    cap = MemoryCap(most_bytes)
    cap.start()
    in_city = f"loc IN rect{square(CITY_SIDE)}"
    several = f'fdb("o").find({in_city} AND {_MORNINGS})'
    queries = {
        "Spatial index": f'fdb("o").find({in_city}).filter({_MORNINGS})',
        "Several indices": several,
        "10% sample": f"{several}.sample(0.1)",
        "1% sample": f"{several}.sample(0.01)",
    }
    table, exact = Table("Selection", "CPU s", "Time s", "MiB read", "Roads", "Mean error"), {}
    for name, query in queries.items():
        results = [session.query(query + _VARIATION) for _ in range(6)][1:]
        found = {row["road"]: row["variation"] for row in results[0] if row["variation"]}
        exact = exact or found
        error = statistics.fmean([abs(found[road] / exact[road] - 1) for road in found] or [1])
        table.add_row(
            name,
            f"{statistics.median(each.statistics.cpu_seconds for each in results):.3f}",
            f"{statistics.median(each.statistics.seconds for each in results):.3f}",
            f"{results[0].statistics.bytes_read / 2**20:.1f}",
            str(len(found)),
            f"{error:.1%}",
        )
    cap.lifted.set()
    table.caption = f"Peak memory {cap.peak >> 20} MiB, under a cap of {most_bytes / 2**20:.0f} MiB"
    return table


def beside_duckdb(session: warp.Session, database: Database) -> tuple[Table, Table]:
    import duckdb  # Only now, so that it does not count against the cap.

    peer = duckdb.connect(config={"threads": WORKERS})
    peer.execute("set parquet_metadata_cache = true")
    peer.read_parquet([str(each) for each in database.files()]).create_view("o")
    reach = f"greatest(abs(lat - {CITY[0]}), abs(lon - {CITY[1]}))"
    [(half_side,)] = peer.sql(f"select quantile_disc({reach}, {SELECTED}) from o").fetchall()
    shares = [0.5, 0.5 + SELECTED]
    [((since, until),)] = peer.sql(f"select quantile_disc(time, {shares}) from o").fetchall()
    south, west, north, east = box = square(2 * half_side)
    in_box = f"lat between {south} and {north} and lon between {west} and {east}"
    in_span, at_night = f"time BETWEEN {since} AND {until}", "hour == 3 AND weekday == 2"
    cases = {
        "0.1%, by place": (f"loc IN rect{box}", in_box, "road"),
        "0.1%, by time": (in_span, in_span, "road"),
        "0.17%, by two tags": (at_night, at_night, "road"),
        "All, by hour": ("", "", "hour"),
        "All, by road": ("", "", "road"),
    }
    warm = Table("Warm", "Rows", "Ours ms", "Our scan ms", "DuckDB ms", "x scan", "x DuckDB")
    whole = Table("Whole process", "Ours s", "DuckDB s", "x DuckDB")
    for name, (our_test, their_test, key) in cases.items():
        find, where = (f".find({our_test})", f"where {their_test}") if our_test else ("", "")
        ours = f'fdb("o"){find}.aggregate({{key: {key}}}, {{n: count(), mean: avg(speed)}})'
        theirs = f"select {key}, count(*), avg(speed) from o {where} group by all"
        warm.add_row(name, *compare(session, ours, peer, theirs, is_selective=bool(find)))
        whole.add_row(name, *compare_processes(database, ours, theirs))
    return warm, whole


def compare(session: warp.Session, ours: str, peer, theirs: str, is_selective: bool) -> list[str]:
    expected = {key: (n, mean) for key, n, mean in peer.sql(theirs).fetchall()}
    for use_indices in True, False:
        found = {row["key"]: row for row in session.query(ours, use_indices=use_indices)}
        assert found.keys() == expected.keys()
        for key, (n, mean) in expected.items():
            assert found[key]["n"] == n and math.isclose(found[key]["mean"], mean)
    repeats = 21 if is_selective else 5
    indexed = median_of(repeats, lambda: session.query(ours))
    scanned = median_of(5, lambda: session.query(ours, use_indices=False))
    of_peer = median_of(repeats, lambda: peer.sql(theirs).to_arrow_table())
    times = [f"{1000 * seconds:,.1f}" for seconds in (indexed, scanned, of_peer)]
    rows = sum(n for n, _ in expected.values())
    return [f"{rows:,}", *times, f"{scanned / indexed:.1f}", f"{of_peer / indexed:.2f}"]


def compare_processes(database: Database, ours: str, theirs: str) -> list[str]:
    """From start to exit, with the files in the kernel's cache. DuckDB is run from Python."""
    options = ["--db", f"o={database.path}", "--workers", str(WORKERS)]
    files = json.dumps([str(each) for each in database.files()])
    commands = [
        [Path(sys.executable).with_name("pointstamp"), "warp", "query", ours, *options],
        [sys.executable, "-c", _DUCKDB_PROGRAM, theirs, files],
    ]
    run = partial(subprocess.run, stdout=subprocess.DEVNULL, check=True)
    of_ours, of_peer = (median_of(3, partial(run, command)) for command in commands)
    return [f"{of_ours:.2f}", f"{of_peer:.2f}", f"{of_peer / of_ours:.2f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, default=FULL_SIZE, help="how many observations")
    parser.add_argument("--only", choices=["write", "table", "duckdb"])
    options = parser.parse_args()
    folder, console = options.folder / str(options.rows), Console(width=120)
    if options.only == "write":
        began = time.perf_counter()
        write(folder, observations(options.rows), INDICES)
        console.print(f"Written in {time.perf_counter() - began:.0f} s")
        return
    if not (folder / "fdb.json").exists():  # In its own process, which takes its memory with it.
        subprocess.run([sys.executable, *sys.argv, "--only", "write"], check=True)
    database = Database.open(folder)
    data_bytes = database.rows * sum(field.type.byte_width for field in database.schema)
    console.print(f"{data_bytes >> 20:,} MiB of data. On disk:")
    for name, ending in [("Parquet", "parquet"), ("indices", "index"), ("row copies", "rows")]:
        stored = sum(path.stat().st_size for path in folder.rglob(f"*.{ending}"))
        console.print(f"  {stored >> 20:,} MiB of {name}")
    most_bytes = data_bytes / 5 if database.rows >= FULL_SIZE else math.inf
    with warp.Session({"o": folder}, workers=WORKERS) as session:
        if options.only != "duckdb":
            console.print(table_2(session, most_bytes))
        if options.only != "table":
            console.print(*beside_duckdb(session, database))


if __name__ == "__main__":
    main()
