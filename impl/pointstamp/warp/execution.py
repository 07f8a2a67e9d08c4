"""One query while it runs. Its text may run several plans, by `collect`, `save` and the like."""

from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa

from pointstamp import InputError
from pointstamp.support.ipc import unpack
from pointstamp.warp.catalogue import Catalogue
from pointstamp.warp.engines.adhoc import AdHoc
from pointstamp.warp.engines.batch import Beam, run_on_beam
from pointstamp.warp.engines.control import Control
from pointstamp.warp.exports import WRITERS
from pointstamp.warp.fdb.writing import write
from pointstamp.warp.plan import Rows, Stage
from pointstamp.warp.processors.batches import conformed
from pointstamp.warp.processors.planner import phases_of
from pointstamp.warp.statistics import Statistics


class WriteWithheldError(Exception):
    """A query that is only being explained has come to a plan that it would write."""

    def __init__(self, plan: Stage) -> None:
        self.plan = plan


@dataclass
class Execution:
    """Its options, and what it has cost so far."""

    catalogue: Catalogue
    engine: AdHoc | Beam
    control: Control
    use_indices: bool = True
    may_write: bool = True
    statistics: Statistics = field(default_factory=Statistics)

    def run(self, plan: Stage) -> pa.Table:
        return pa.Table.from_batches(list(self.stream(plan)), plan.schema)

    def save(self, plan: Stage, name: str, indices: Sequence[str]) -> int:
        if not self.may_write:
            raise WriteWithheldError(plan)
        folder = self.catalogue.folder_of(name)
        with closing(self.stream(plan)) as batches:
            written = write(folder, batches, indices, schema=plan.schema)
        self.catalogue.attach(name, folder)
        return written.rows

    def export(self, plan: Stage, path: Path, format: str, makes_folder: bool = False) -> int:
        if not self.may_write:
            raise WriteWithheldError(plan)
        if makes_folder:
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise InputError(f"{path.parent} cannot be made: {error.strerror}") from None
        with closing(self.stream(plan)) as batches:
            return WRITERS[format](path, batches, plan.schema)

    def stream(self, plan: Stage) -> Generator[pa.RecordBatch, None, None]:
        self.control.check()
        if isinstance(plan, Rows):
            yield from plan.table.to_batches()
            return
        work = phases_of(plan, self.use_indices), self.control, self.statistics
        engine = self.engine
        results = run_on_beam(engine, *work) if isinstance(engine, Beam) else engine.run(*work)
        with closing(results):
            for packed in results:
                self.control.check()
                yield conformed(unpack(packed), plan.schema)
