"""The batch engine: a query as an Apache Beam pipeline."""

import logging
import tempfile
import threading
import uuid
import warnings
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

from pointstamp import InputError, JobError
from pointstamp.support.waiting import SignalSafeEvent
from pointstamp.warp.engines.control import Control
from pointstamp.warp.processors.phases import Phase
from pointstamp.warp.statistics import Statistics


@dataclass(frozen=True)
class Beam:
    """An `engine` for `Session.query`. ``"beam"`` stands for ``Beam()``.

    :param runner: a Beam runner, or its name. By default it is `FnApiRunner`, in this process.
    :param options: Beam's pipeline options, such as ``["--direct_num_workers=2"]``.
    :param folder: a path or URL that the runner's workers can write and this process can read.
        Results come back through it. By default it is this machine's temporary folder.
    """

    runner: Any = None
    options: Sequence[str] = ()
    folder: str | None = None


def run_on_beam(
    engine: Beam, phases: Sequence[Phase], control: Control, statistics: Statistics
) -> Generator[bytes, None, None]:
    if not find_spec("apache_beam"):
        raise InputError("the engine beam needs an extra: pip install 'pointstamp[beam]'")
    # Beam takes seconds to import, and only this engine needs it.
    with _quietly():
        from pointstamp.warp.engines import beam_pipeline

    pipeline = _pipeline(engine)
    folder = engine.folder or tempfile.gettempdir()
    spool = beam_pipeline.Spool(f"{folder.rstrip('/')}/pointstamp-warp-{uuid.uuid4()}")
    spool.open()
    try:
        beam_pipeline.add_phases(pipeline, phases, spool)
        result = _PipelineRun(pipeline).wait(control)
        if beam_pipeline.has_skipped_tasks(result):
            raise InputError(
                f"Beam's workers cannot see the folder {folder}, through which results come back. "
                "Give Beam(folder=...) one that they share with this process"
            )
        for message in spool.read("error-"):
            raise InputError(message.decode())
        statistics += beam_pipeline.statistics_of(result)
        yield from spool.read("rows-")
    finally:
        with suppress(OSError):  # A task of a cancelled run may still be writing.
            spool.remove()


@contextmanager
def _quietly() -> Iterator[None]:
    """As it is imported, Beam warns of the connectors that are not installed."""

    def is_error(record: logging.LogRecord) -> bool:
        return record.levelno >= logging.ERROR

    logging.root.addFilter(is_error)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.root.removeFilter(is_error)


def _pipeline(engine: Beam) -> Any:
    from apache_beam import Pipeline
    from apache_beam.options.pipeline_options import PipelineOptions, StandardOptions
    from apache_beam.runners.portability.fn_api_runner import FnApiRunner

    options = PipelineOptions(list(engine.options))
    runner = engine.runner or options.view_as(StandardOptions).runner or FnApiRunner()
    try:
        return Pipeline(runner, options)
    except (TypeError, ValueError) as error:
        raise InputError(f"Beam refuses its runner or options: {error}") from None


class _PipelineRun:
    """A local runner returns only when it is done, so it is given a thread."""

    def __init__(self, pipeline: Any) -> None:
        self._result: Any = None
        self._error: BaseException | None = None
        self._is_over = SignalSafeEvent()
        threading.Thread(target=self._run, args=[pipeline], name="beam", daemon=True).start()

    def wait(self, control: Control) -> Any:
        try:
            with control.interrupted_by(self._is_over.set):
                self._is_over.wait(control.remaining)
            control.check()
        except BaseException:
            with suppress(NotImplementedError):
                if self._result:
                    self._result.cancel()
            raise
        if self._error:
            raise JobError(f"the query failed on Beam: {self._error}") from self._error
        return self._result

    def _run(self, pipeline: Any) -> None:
        try:
            self._result = pipeline.run()
            if (state := self._result.wait_until_finish()) != "DONE":
                raise JobError(f"its pipeline ended in the state {state}")
        except BaseException as error:
            self._error = error
        finally:
            self._is_over.set()
