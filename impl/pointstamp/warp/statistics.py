"""What a query has cost."""

from dataclasses import dataclass, fields


@dataclass
class Statistics:
    """What a query read and spent, summed over its workers."""

    shards: int = 0
    row_groups: int = 0
    """Those that were decoded. Scattered rows are taken singly instead."""
    rows_read: int = 0
    bytes_read: int = 0
    """Of the columns, once they are decoded."""
    bytes_exchanged: int = 0
    """Sent between phases by key or to every worker, rather than to the mixer."""
    cpu_seconds: float = 0.0
    seconds: float = 0.0
    """By the clock, with any time in the queue."""

    def __iadd__(self, other: "Statistics") -> "Statistics":
        for field in fields(self):
            setattr(self, field.name, getattr(self, field.name) + getattr(other, field.name))
        return self

    def __str__(self) -> str:
        return (
            f"read {self.shards:,} shards, {self.row_groups:,} row groups, "
            f"{self.rows_read:,} rows and {self.bytes_read:,} bytes "
            f"in {self.seconds:.3f} s ({self.cpu_seconds:.3f} s of CPU)"
        )
