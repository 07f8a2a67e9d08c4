"""The effect of each of River's optimisations on each of its four applications, on 2 workers.

Every form of a program must give the same outputs as the plain one.
"""

import argparse
import statistics
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from fm_radio import make_input
from rich.console import Console
from rich.table import Table
from sawzall import EXACT, write_log

import pointstamp as ps
from pointstamp.examples.traffic import traffic

CHOICES = ("none", "fusion", "fission", "placement", "all")


@dataclass(frozen=True)
class Application:
    example: str
    input: str
    file: str
    write: Callable[[Path], None]
    outputs: tuple[str, ...]
    params: dict[str, str] = field(default_factory=dict)


def write_reports(path: Path, seconds: int) -> None:
    path.write_text("".join(f"{line}\n" for lines in traffic(seconds, 1) for line in lines))


APPLICATIONS = {
    "Linear Road, 90 s of one expressway": Application(
        "linear-road",
        "reports",
        "reports.txt",
        lambda path: write_reports(path, 90),
        ("tolls", "alerts", "balances"),
    ),
    "Web log in CQL, 100,000 lines": Application(
        "web-log-cql",
        "logs",
        "short.log",
        lambda path: write_log(path, 100_000),
        ("hits", "hourly"),
    ),
    "FM radio, 5M samples, filters not combined": Application(
        "fm-radio",
        "input",
        "signal.parquet",
        lambda path: make_input(path, 5_000_000),
        ("output",),
        {"combine": "false"},
    ),
    "Web log in Sawzall, 500,000 lines": Application(
        "web-log", "input", "long.log", lambda path: write_log(path, 500_000), EXACT
    ),
}


def run(application: Application, folder: Path, optimise: str, workers: int) -> float:
    files = {name: folder / f"{name}.{optimise}.parquet" for name in application.outputs}
    inputs = {application.input: folder / application.file}
    params = application.params | {"optimise": optimise}
    result = ps.run(application.example, inputs, files, workers=workers, params=params)
    for name, file in files.items():
        check_alike(file, folder / f"{name}.none.parquet")
    return result.seconds


def check_alike(*files: Path) -> None:
    tables = [pq.read_table(file) for file in files]
    first, second = (each.sort_by([(n, "ascending") for n in each.column_names]) for each in tables)
    for ours, plain in zip(first.columns, second.columns, strict=True):
        if ours != plain and not np.allclose(ours, plain):
            raise SystemExit(f"{files[0].name} differs from {files[1].name}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", choices=[each.example for each in APPLICATIONS.values()])
    options = parser.parse_args()
    table = Table("Application", "Plain", *CHOICES[1:], "all, on 1 worker")
    table.caption = "The plain program's median time, and how many times as fast each form is"
    cases = [(choice, 2) for choice in CHOICES] + [("all", 1)]
    for title, application in APPLICATIONS.items():
        if options.only not in (None, application.example):
            continue
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            application.write(folder / application.file)
            runs = [
                [run(application, folder, *case) for case in cases] for _ in range(options.repeats)
            ]
        plain, *others = map(statistics.median, zip(*runs, strict=True))
        table.add_row(title, f"{plain:.2f} s", *(f"{plain / each:.2f}x" for each in others))
    Console(width=130).print(table)


if __name__ == "__main__":
    main()
