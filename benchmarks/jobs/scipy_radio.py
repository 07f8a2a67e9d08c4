"""The FM radio in SciPy. As a script, it takes the files to read and to write.

It decimates with a polyphase filter, and has two forms: with a convolution for each band, as the
StreamIt program is written, and with all the bands added into one kernel beforehand.
"""

import sys
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from numpy.typing import NDArray
from scipy import signal

Samples: TypeAlias = NDArray[np.float64]

RATE, TAPS, STEP, BANDS = 250_000, 64, 5, 10
AUDIO_RATE = RATE / STEP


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


if __name__ == "__main__":
    source, target = map(Path, sys.argv[1:])
    write(target, radio(read(source), as_one_kernel=True))
