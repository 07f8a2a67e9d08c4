"""What the language needs of the session in which it runs."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, Protocol

import pyarrow as pa

from pointstamp.warp.fdb.database import Database
from pointstamp.warp.plan import Stage


class Host(Protocol):
    def names(self) -> Sequence[str]:
        """Those of the data sets."""

    def open(self, name: str) -> Database:
        """Raises `InputError` if there is no such data set."""

    def run(self, plan: Stage) -> pa.Table: ...

    def save(self, plan: Stage, name: str, indices: Sequence[str]) -> int:
        """Stores the rows as a data set that `open` then finds, and gives their number."""

    def export(
        self,
        plan: Stage,
        path: Path,
        format: Literal["parquet", "recordio"],
        makes_folder: bool = False,
    ) -> int:
        """Writes the rows to a file, and gives their number."""
