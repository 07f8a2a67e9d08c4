"""A session: a catalogue, the variables of its queries, and the warm workers that run them."""

import os
import threading
import weakref
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, Self, TypeAlias, TypeVar

import pyarrow as pa
from google.protobuf.descriptor import Descriptor

from pointstamp import InputError
from pointstamp.warp.catalogue import Catalogue
from pointstamp.warp.engines.adhoc import AdHoc
from pointstamp.warp.engines.batch import Beam
from pointstamp.warp.engines.control import Control
from pointstamp.warp.execution import Execution, WriteWithheldError
from pointstamp.warp.fdb.database import Database
from pointstamp.warp.plan import Stage
from pointstamp.warp.processors.phases import explain
from pointstamp.warp.processors.planner import phases_of, stages_of
from pointstamp.warp.protos.descriptors import descriptor_of
from pointstamp.warp.results import Query, Result
from pointstamp.warp.wfl.completion import complete
from pointstamp.warp.wfl.interpreter import Interpreter

Engine: TypeAlias = Literal["adhoc", "beam"] | Beam
_Function = TypeVar("_Function", bound=Callable[..., Any])

_MOST_DEFAULT_WORKERS = 8


class Session:
    """Runs WFL queries, and keeps their variables. Any thread may use it.

    :param data_sets: the folder of each FDb, by the name that ``fdb(name)`` uses.
    :param workers: the processes of one query. By default there is one for each core, up to 8.
    :param max_queries: how many queries may run at once, each on workers of its own.
    """

    def __init__(
        self,
        data_sets: Mapping[str, str | os.PathLike[str]] | None = None,
        *,
        workers: int | None = None,
        max_queries: int = 2,
    ) -> None:
        if workers is None:
            workers = min(os.cpu_count() or 1, _MOST_DEFAULT_WORKERS)
        for name, count in ("workers", workers), ("max_queries", max_queries):
            if not isinstance(count, int) or not 1 <= count <= 64:
                raise InputError(f"{name} must be a whole number from 1 to 64, not {count!r}")
        self._catalogue = Catalogue(data_sets or {})
        self._adhoc = AdHoc(workers, max_queries)
        self._host = _Host(self._catalogue)
        self._interpreter = Interpreter(self._host)
        self._controls: list[weakref.ref[Control]] = []
        self._lock = threading.Lock()
        self._end_workers = weakref.finalize(self, self._adhoc.close)

    def query(
        self,
        text: str,
        *,
        engine: Engine = "adhoc",
        timeout: float | None = None,
        use_indices: bool = True,
    ) -> Result:
        """Run some statements, and return the rows of the last.

        :param timeout: seconds, with any time in the queue.
        :param use_indices: if false, every shard and row group is read. The rows are the same.
        """
        return self._result(text, self._execution(engine, timeout, use_indices))

    def submit(
        self,
        text: str,
        *,
        engine: Engine = "adhoc",
        timeout: float | None = None,
        use_indices: bool = True,
    ) -> Query:
        """As `query`, but it returns at once."""
        execution = self._execution(engine, timeout, use_indices)
        return Query(lambda: self._result(text, execution), execution.control.cancel)

    def stream(
        self,
        text: str,
        *,
        engine: Engine = "adhoc",
        timeout: float | None = None,
        use_indices: bool = True,
    ) -> Generator[pa.RecordBatch, None, None]:
        """As `query`, but in bounded memory. It holds its workers until it ends or is closed."""
        return self._batches(text, self._execution(engine, timeout, use_indices))

    def explain(self, text: str, *, use_indices: bool = True) -> str:
        """The phases in which the last statement would run.

        Earlier ones do run, but nothing is written: a `save` or an export is taken as the last.
        """
        return explain(phases_of(self._required_plan(text), use_indices))

    def descriptors(self, text: str) -> list[Descriptor]:
        """The schema of each stage of the last statement's plan. The result's is the last."""
        stages = stages_of(self._required_plan(text))
        return [descriptor_of(stage.schema, type(stage).__name__) for stage in stages]

    def attach(self, name: str, folder: str | os.PathLike[str]) -> None:
        """Add an FDb to the catalogue."""
        self._catalogue.attach(name, folder)

    def schemas(self) -> dict[str, pa.Schema]:
        """The schema of each data set in the catalogue."""
        return {name: self._catalogue.open(name).schema for name in self._catalogue}

    def define(self, name: str, value: Any) -> None:
        """Set a variable: to a table or a `Result`, a number, text, a list or a dictionary."""
        is_table = hasattr(value, "__arrow_c_stream__")
        self._interpreter.define(name, pa.table(value) if is_table else value)

    def register(
        self,
        function: _Function,
        *,
        name: str | None = None,
        returns: Any = None,
        vectorized: bool = False,
    ) -> _Function:
        """Let queries call a Python function. It also serves as a decorator.

        :param returns: a Python or Arrow type, if the function's annotation does not give it.
        :param vectorized: whether it takes and returns Arrow arrays, in place of single values.
        """
        self._interpreter.register(name or function.__name__, function, returns, vectorized)
        return function

    def close(self) -> None:
        """Cancel the queries that have not ended, and end the workers."""
        for reference in self._controls:
            if control := reference():
                control.cancel()
        self._end_workers()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _execution(self, engine: Engine, timeout: float | None, use_indices: bool) -> Execution:
        if not self._end_workers.alive:
            raise InputError("the session is closed")
        if not isinstance(engine, Beam) and engine not in ("adhoc", "beam"):
            raise InputError(f"the engine is 'adhoc', 'beam' or a Beam, not {engine!r}")
        control = Control(timeout)
        with self._lock:
            self._controls = [*(each for each in self._controls if each()), weakref.ref(control)]
        chosen = engine if isinstance(engine, Beam) else Beam() if engine == "beam" else self._adhoc
        return Execution(self._catalogue, chosen, control, use_indices)

    def _result(self, text: str, execution: Execution) -> Result:
        plan = self._plan(text, execution)
        table = pa.table({}) if plan is None else execution.run(plan)
        execution.statistics.seconds = execution.control.elapsed
        return Result(table, execution.statistics)

    def _batches(self, text: str, execution: Execution) -> Generator[pa.RecordBatch, None, None]:
        if plan := self._plan(text, execution):
            yield from execution.stream(plan)
        execution.statistics.seconds = execution.control.elapsed

    def _plan(self, text: str, execution: Execution) -> Stage | None:
        with self._host.serving(execution):
            flow = self._interpreter.evaluate(text)
            return None if flow is None else flow.plan()

    def _required_plan(self, text: str) -> Stage:
        execution = self._execution("adhoc", None, True)
        execution.may_write = False
        try:
            plan = self._plan(text, execution)
        except WriteWithheldError as withheld:
            return withheld.plan
        if plan is None:
            raise InputError("the text ends with no query")
        return plan

    def _completions(self, text: str, cursor: int) -> tuple[int, Sequence[str]]:
        found = complete(self._interpreter, text, cursor)
        return found.start, found.choices


class _Host(threading.local):
    """All threads share the interpreter, and each has its plans run as part of its own query."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._current: Execution | None = None

    @contextmanager
    def serving(self, execution: Execution) -> Generator[None, None, None]:
        self._current = execution
        try:
            yield
        finally:
            self._current = None

    def names(self) -> Sequence[str]:
        return list(self._catalogue)

    def open(self, name: str) -> Database:
        return self._catalogue.open(name)

    def run(self, plan: Stage) -> pa.Table:
        return self._execution().run(plan)

    def save(self, plan: Stage, name: str, indices: Sequence[str]) -> int:
        return self._execution().save(plan, name, indices)

    def export(self, plan: Stage, path: Path, format: str, makes_folder: bool = False) -> int:
        return self._execution().export(plan, path, format, makes_folder)

    def _execution(self) -> Execution:
        assert self._current is not None
        return self._current
