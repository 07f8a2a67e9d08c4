"""What all the formats have in common."""

import gzip
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from io import BufferedReader
from pathlib import Path

import pyarrow as pa

from pointstamp import InputError

USUAL_MISSING = ("NA", "N/A", "n/a", "#N/A", "NULL", "null", "None", "\\N", "-")
"""What programs and people write for a missing number."""


def signs_in(missing: Iterable[str] | None) -> list[str]:
    """Those of the option `missing`. Empty text is always one."""
    return ["", *(missing or ())]


@dataclass
class Source:
    schema: pa.Schema
    batches: Iterable[pa.RecordBatch]
    doubts: dict[str, str] = field(default_factory=dict)
    """For each column that is text though it looks like something else, the reason."""


@contextmanager
def opened(path: Path) -> Iterator[gzip.GzipFile | BufferedReader]:
    """Unzipped, if its name says so. Errors within are given the file's name."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as stream:
            yield stream
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"{path}: the gzip data is damaged: {error}") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
