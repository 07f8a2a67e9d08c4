"""The supervisor's side of a trace: the one writer of the file."""

import gzip
import os
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from io import BufferedIOBase
from pathlib import Path
from typing import Literal

from pointstamp.errors import InputError, JobError
from pointstamp.io.paths import scheme_of
from pointstamp.tracing.lines import SUPERVISOR_LOG, Log, checksum, encode, header
from pointstamp.tracing.pipes import LogPipe, LogPipes
from pointstamp_spec.plan import Plan

Ending = Literal["finished", "stopped", "failed"]


def check_trace_path(path: object, others: Mapping[str, object]) -> None:
    """`others` are the job's bindings, by what to call them. A trace must not overwrite any."""
    if not isinstance(path, str | os.PathLike) or os.fspath(path) in ("", "-") or scheme_of(path):
        raise InputError("a trace needs the path of a local file")
    for what, other in others.items():
        if not isinstance(other, str | os.PathLike) or scheme_of(other):
            continue
        if Path(path).resolve().is_relative_to(Path(other).resolve()):
            raise InputError(f"the trace {path} would be written over or into {what}")


class TraceRecorder:
    def __init__(self, path: str | os.PathLike[str], plan: Plan, workers: int) -> None:
        self.error: JobError | None = None
        """Why the file could not be written. Lines are dropped from then on."""
        self.on_error: Callable[[JobError], None] = lambda error: None
        self._path = Path(path)
        self._workers = workers
        self._writing = threading.Lock()
        self._lines = self._checksum = 0
        self._log = Log(SUPERVISOR_LOG, self.write)
        self._pipes: LogPipes | None = None
        try:
            self._file = _create(self._path)
        except OSError as error:
            raise InputError(self._complaint(error)) from None
        self.write(encode(header(plan, workers)))
        if self.error:
            self.close("failed")
            raise InputError(str(self.error))

    def open_logs(self) -> list[LogPipe]:
        """A pipe for each of the workers that are about to start."""
        self._pipes = LogPipes(self._workers, self.write)
        return self._pipes.for_workers

    def close_logs(self) -> None:
        """Take in all that the workers logged, now that they are gone."""
        if self._pipes:
            self._pipes.close()
            self._pipes = None

    def log(self, action: Literal["commit", "publish"]) -> None:
        self._log.add(action, {})

    def log_break(self, action: Literal["crash", "resume", "move"], note: str) -> None:
        """Log a step that parts two sets of workers. Every log is numbered anew after it."""
        self._log.add(action, {"note": note})
        self._log = Log(SUPERVISOR_LOG, self.write)

    def log_move(self) -> None:
        """The workers have halted, and are about to go on with new cores."""
        if self._pipes:
            self._pipes.catch_up()
        self.log_break("move", "key ranges change workers")

    def close(self, ending: Ending) -> None:
        self.close_logs()
        self.write(encode({"end": ending, "steps": self._lines - 1, "checksum": self._checksum}))
        with suppress(OSError):  # Every line has been flushed, or its failure noted.
            self._file.close()

    def write(self, lines: bytes) -> None:
        """Any thread may add whole lines."""
        with self._writing:
            if self.error:
                return
            self._lines += lines.count(b"\n")
            self._checksum = checksum(lines, self._checksum)
            try:
                self._file.write(lines)
                self._file.flush()
            except OSError as error:
                self.error = JobError(self._complaint(error))
                self.on_error(self.error)

    def _complaint(self, error: OSError) -> str:
        return f"the trace {self._path} cannot be written: {error.strerror}"


def _create(path: Path) -> BufferedIOBase:
    return gzip.open(path, "wb", compresslevel=1) if path.suffix == ".gz" else path.open("wb")
