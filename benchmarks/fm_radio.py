"""The FM radio in StreamIt against SciPy, each from one file to another.

SciPy's version decimates with a polyphase filter. It is timed in two forms: with a convolution for
each band, as the program is written, and with all the bands added into one kernel beforehand.
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from numpy.typing import NDArray
from rich.console import Console
from rich.table import Table
from scipy import signal

import pointstamp as ps
from pointstamp import river

Samples: TypeAlias = NDArray[np.float64]

PROGRAM = files("pointstamp.examples") / "fm_radio.str"
RATE, TAPS, STEP, BANDS = 250_000, 64, 5, 10
AUDIO_RATE = RATE / STEP
MOST_RATIO = 3


def make_input(path: Path, samples: int) -> None:
    """A carrier that a tone modulates, with noise."""
    seconds = np.arange(samples) / RATE
    phase = 2 * np.pi * 12_500 * seconds + 5 * np.sin(2 * np.pi * 440 * seconds)
    write(path, np.cos(phase) + np.random.default_rng(0).normal(0, 0.05, samples))


def read(path: Path) -> Samples:
    reader = pyarrow.csv.read_csv if path.suffix == ".csv" else pyarrow.parquet.read_table
    return reader(path)["value"].to_numpy()


def write(path: Path, values: Samples) -> None:
    writer = pyarrow.csv.write_csv if path.suffix == ".csv" else pyarrow.parquet.write_table
    writer(pa.table({"value": values}), path)


def low_pass(rate: float, cutoff: float) -> Samples:
    return signal.firwin(TAPS, cutoff, fs=rate, scale=False)


def radio(samples: Samples, as_one_kernel: bool) -> Samples:
    # The zeros make the first whole window one of those that are kept.
    zeros = -(TAPS - 1) % STEP
    front = np.concatenate([np.zeros(zeros), low_pass(RATE, 0.4 * AUDIO_RATE)])
    first, count = (TAPS - 1 + zeros) // STEP, (len(samples) - TAPS) // STEP + 1
    slow = signal.upfirdn(front, samples, down=STEP)[first : first + count]
    audio = AUDIO_RATE / (np.pi * 10_000) * np.arctan(slow[:-1] * slow[1:])
    edges = [low_pass(AUDIO_RATE, cutoff) for cutoff in np.geomspace(55, 1760, BANDS + 1)]
    gains = 2 - abs(np.arange(BANDS) - (BANDS - 1) / 2) / BANDS
    kernels = gains[:, None] * np.diff(edges, axis=0)
    if as_one_kernel:
        return signal.convolve(audio, kernels.sum(axis=0), "valid")
    return np.sum([signal.convolve(audio, kernel, "valid") for kernel in kernels], axis=0)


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
        bare = []
        for _ in range(options.repeats):
            bare.append(timed(lambda: radio(samples, as_one_kernel=True)))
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
    Console(width=120).print(table)


if __name__ == "__main__":
    main()
