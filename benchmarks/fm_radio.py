"""The FM radio in StreamIt against SciPy, each from one file to another."""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from importlib.resources import files
from pathlib import Path

import numpy as np
from jobs.scipy_radio import RATE, radio, read, write
from measure import JOBS, process_seconds
from rich.console import Console
from rich.table import Table

import pointstamp as ps
from pointstamp import river

PROGRAM = files("pointstamp.examples") / "fm_radio.str"
MOST_RATIO = 3


def make_input(path: Path, samples: int) -> None:
    """A carrier that a tone modulates, with noise."""
    seconds = np.arange(samples) / RATE
    phase = 2 * np.pi * 12_500 * seconds + 5 * np.sin(2 * np.pi * 440 * seconds)
    write(path, np.cos(phase) + np.random.default_rng(0).normal(0, 0.05, samples))


def timed(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def by_scipy(source: Path, target: Path, as_one_kernel: bool) -> float:
    return timed(lambda: write(target, radio(read(source), as_one_kernel)))


def by_streamit(source: Path, target: Path, workers: int) -> float:
    """From the workers being ready, as SciPy is timed after its import."""
    flow = river.load(str(PROGRAM))
    return ps.run(flow, {"input": source}, {"output": target}, workers=workers).seconds


def whole_processes(source: Path, target: Path) -> list[float]:
    """The seconds of SciPy's with one kernel, and of ours on 2 workers."""
    bindings = f"--input=input={source}", f"--output=output={target}"
    return [
        process_seconds(JOBS / "scipy_radio.py", source, target),
        process_seconds("-m", "pointstamp", "run", "fm-radio", "--workers=2", *bindings),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=10_000_000)
    parser.add_argument("--format", choices=["parquet", "csv"], default="parquet")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        source, target = (Path(folder, f"{name}.{options.format}") for name in ("in", "out"))
        make_input(source, options.samples)
        samples = read(source)
        expected = radio(samples, as_one_kernel=True)
        cases = {
            "SciPy, one kernel": partial(by_scipy, source, target, True),
            "SciPy, a kernel for each band": partial(by_scipy, source, target, False),
            "StreamIt, 1 worker": partial(by_streamit, source, target, 1),
            "StreamIt, 2 workers": partial(by_streamit, source, target, 2),
        }
        times: dict[str, list[float]] = {name: [] for name in cases}
        bare, processes = [], []
        for _ in range(options.repeats):
            bare.append(timed(lambda: radio(samples, as_one_kernel=True)))
            processes.append(whole_processes(source, target))
            target.unlink()
            for name, case in cases.items():
                times[name].append(case())
                np.testing.assert_allclose(read(target), expected, atol=1e-9, err_msg=name)
                target.unlink()
    medians = {name: statistics.median(each) for name, each in times.items()}
    best = min(seconds for name, seconds in medians.items() if name.startswith("SciPy"))
    title = f"{options.samples:,} samples, {options.format}"
    table = Table(title, "median s", "/ best SciPy", f"at most {MOST_RATIO}")
    for name, seconds in medians.items():
        verdict = (
            "" if name.startswith("SciPy") else "yes" if seconds <= MOST_RATIO * best else "NO"
        )
        table.add_row(name, f"{seconds:.3f}", f"{seconds / best:.2f}", verdict)
    table.add_row("SciPy, one kernel, without files", f"{statistics.median(bare):.3f}")
    theirs, ours = map(statistics.median, zip(*processes, strict=True))
    table.add_row("SciPy, one kernel, whole process", f"{theirs:.3f}")
    table.add_row("StreamIt, 2 workers, whole process", f"{ours:.3f}", f"{ours / theirs:.2f}")
    Console(width=120).print(table)


if __name__ == "__main__":
    main()
