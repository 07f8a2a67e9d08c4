"""Arranging: each time's net changes, as a run that the operators downstream can keep as it is."""

from contextlib import suppress

import pointstamp as ps
from pointstamp.incremental.changes import Changes, NotColumnar
from pointstamp.incremental.run import sorted_by
from pointstamp.incremental.vertex import Operator


class Arrange(Operator):
    """Changes that cancel end here, which is what lets a loop end."""

    def take_turn(self, by_port: list[Changes], time: ps.Time) -> None:
        self.send(self.arranged(by_port[0]), time)

    def arranged(self, changes: Changes) -> Changes:
        (shape,) = self.shapes
        if not isinstance(changes, list):
            with suppress(NotColumnar):
                return sorted_by(self.net(0, changes), shape.keys)
        groups = shape.grouped(changes).values()
        return [(*row, diff) for counts in groups for row, diff in counts.items()]


class Consolidate(Arrange):
    """Arranges by the whole row."""
