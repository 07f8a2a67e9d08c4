"""What a query gives, and a query that has yet to."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from pointstamp.support.waiting import SignalSafeEvent
from pointstamp.warp.display.maps import Map, draw
from pointstamp.warp.display.tables import as_html, as_text
from pointstamp.warp.python_values import python_rows
from pointstamp.warp.statistics import Statistics


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """Iterating gives each row as a dictionary. Polars and DuckDB take it as a table."""

    table: pa.Table
    """After a mere assignment, it has no rows and no columns."""
    statistics: Statistics

    def map(self, color: str | None = None, *, geometry: str | None = None) -> Map:
        """Draw the rows as points, paths or polygons, coloured by the field `color`.

        `geometry` names the field to draw, if the first that has places is not the one.
        """
        return draw(self.table, color, geometry)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for batch in self.table.to_batches():
            yield from python_rows(batch)

    def __len__(self) -> int:
        return len(self.table)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.table.__arrow_c_stream__(requested_schema)

    def __repr__(self) -> str:
        return as_text(self.table)

    def _repr_html_(self) -> str:
        return as_html(self.table, str(self.statistics)) if self.table.num_columns else ""


class Query:
    """Made by `Session.submit`. It runs, or waits in line, while the caller goes on."""

    def __init__(self, run: Callable[[], Result], cancel: Callable[[], None]) -> None:
        self._future: Future[Result] = Future()
        self._is_over = SignalSafeEvent()
        self._cancel = cancel
        threading.Thread(target=self._run, args=[run], name="warp-query", daemon=True).start()

    def result(self) -> Result:
        """Wait for the end, and return the result or raise the failure."""
        self._is_over.wait()
        return self._future.result()

    def done(self) -> bool:
        """Whether it has ended, in any way."""
        return self._is_over.is_set()

    def cancel(self) -> None:
        """Unless it has ended, end it now. `result` then raises `QueryCancelledError`."""
        self._cancel()

    def _run(self, run: Callable[[], Result]) -> None:
        try:
            self._future.set_result(run())
        except BaseException as error:
            self._future.set_exception(error)
        self._is_over.set()
