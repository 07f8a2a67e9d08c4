"""The effect of each of River's optimisations on each of its four applications, on 2 workers.

Every form of a program must give the same outputs as the plain one.
"""

import argparse
import json
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from fm_radio import make_input
from measure import finished_process
from rich.console import Console
from rich.table import Table
from sawzall import EXACT, write_log

from pointstamp.examples.traffic import traffic

FORMS = ("fusion", "fission", "placement", "all")
PARTS = ("job", "process")


@dataclass(frozen=True)
class Application:
    example: str
    input: str
    file: str
    write: Callable[[Path, int], None]
    size: int
    outputs: tuple[str, ...]
    params: dict[str, str] = field(default_factory=dict)


def write_reports(path: Path, seconds: int) -> None:
    path.write_text("".join(f"{line}\n" for lines in traffic(seconds, 1) for line in lines))


APPLICATIONS = {
    "Linear Road, 90 s of one expressway": Application(
        "linear-road",
        "reports",
        "reports.txt",
        write_reports,
        90,
        ("tolls", "alerts", "balances"),
    ),
    "Web log in CQL, 100,000 lines": Application(
        "web-log-cql",
        "logs",
        "short.log",
        write_log,
        100_000,
        ("hits", "hourly"),
    ),
    "FM radio, 5M samples, filters not combined": Application(
        "fm-radio",
        "input",
        "signal.parquet",
        make_input,
        5_000_000,
        ("output",),
        {"combine": "false"},
    ),
    "Web log in Sawzall, 500,000 lines": Application(
        "web-log", "input", "long.log", write_log, 500_000, EXACT
    ),
}


def run(application: Application, folder: Path, optimise: str) -> tuple[float, float]:
    """The seconds of the job, and of its whole process."""
    files = {name: folder / f"{name}.{optimise}.parquet" for name in application.outputs}
    params = application.params | {"optimise": optimise}
    flags = ["--workers=2", "--json", f"--input={application.input}={folder / application.file}"]
    flags += [f"--output={name}={file}" for name, file in files.items()]
    flags += [f"--param={name}={value}" for name, value in params.items()]
    finished = finished_process("-m", "pointstamp", "run", application.example, *flags)
    for name, file in files.items():
        check_alike(file, folder / f"{name}.none.parquet")
    return json.loads(finished.output.splitlines()[-1])["seconds"], finished.seconds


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
    parser.add_argument("--form", action="append", choices=FORMS, help="the default is each")
    parser.add_argument("--scale", type=int, default=1, help="multiply each input's size by this")
    options = parser.parse_args()
    forms = options.form or FORMS
    table = Table(f"Application, at {options.scale}x this size", "Time of", "Plain", *forms)
    table.caption = "The plain program's median time, and how many times as fast each form is"
    for title, application in APPLICATIONS.items():
        if options.only not in (None, application.example):
            continue
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            application.write(folder / application.file, options.scale * application.size)
            turns = [
                [run(application, folder, form) for form in ("none", *forms)]
                for _ in range(options.repeats)
            ]
        for part, (plain, *others) in zip(PARTS, np.median(turns, axis=0).T, strict=True):
            gains = (f"{plain / each:.2f}x" for each in others)
            table.add_row(title, part, f"{plain:.2f} s", *gains)
    Console(width=130).print(table)


if __name__ == "__main__":
    main()
