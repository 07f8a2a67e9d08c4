"""Reading the shards of a data set."""

from collections.abc import Sequence
from dataclasses import dataclass

from pointstamp.warp.fdb.database import Shard
from pointstamp.warp.plan import Scan
from pointstamp.warp.processors.batches import Batches
from pointstamp.warp.processors.steps import Task


@dataclass(frozen=True)
class Read:
    """Its parts are the shards that may have a row which meets the condition."""

    scan: Scan
    use_indices: bool
    shards: Sequence[Shard]

    @staticmethod
    def of(scan: Scan, use_indices: bool) -> "Read":
        return Read(scan, use_indices, _shards(scan, use_indices))

    @property
    def sizes(self) -> Sequence[int]:
        return [shard.rows for shard in self.shards]

    @property
    def shard_keys(self) -> frozenset[str]:
        return frozenset(self.scan.schema.names) & {self.scan.database.shard_key}

    def read(self, task: Task) -> Batches:
        return _rows(self.scan, self.shards[task.part], self.use_indices, task)

    def __str__(self) -> str:
        database = self.scan.database
        way = "by index" if self.use_indices and self.scan.condition else "in full"
        fields = ", ".join(self.scan.schema.names) or "none"
        return (
            f"scan {len(self.shards)} of the {len(database.shards())} shards of "
            f"{database.path.name} {way}; fields: {fields}"
        )


def found_rows(scan: Scan, use_indices: bool, task: Task) -> Batches:
    """All that a scan gives, in order."""
    for shard in _shards(scan, use_indices):
        yield from _rows(scan, shard, use_indices, task)


def _shards(scan: Scan, use_indices: bool) -> list[Shard]:
    return scan.database.shards(scan.condition if use_indices else None, scan.sample)


def _rows(scan: Scan, shard: Shard, use_indices: bool, task: Task) -> Batches:
    return scan.database.read(shard, scan.condition, scan.schema, use_indices, task.statistics)
