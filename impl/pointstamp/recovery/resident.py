"""A vertex on its worker, as a checkpoint sees it."""

from collections.abc import Sequence
from typing import Any
from zlib import crc32

from pointstamp.errors import PointstampError, failure
from pointstamp.io.disk import Bytes
from pointstamp.recovery.frames import Frame
from pointstamp.recovery.pickling import VertexPickling
from pointstamp.worker.context import RuntimeContext
from pointstamp.worker.notifications import Requests
from pointstamp.worker.state import ColumnTable, KeyedTable
from pointstamp_spec.plan import Stage
from pointstamp_spec.vertex import Vertex


class Resident:
    def __init__(
        self, stage: Stage, vertex: Vertex, context: RuntimeContext, requests: Requests
    ) -> None:
        self.stage = stage
        self.vertex = vertex
        self.context = context
        self.requests = requests
        self.pickling = VertexPickling(vertex, context)
        self.has_plain_state = False
        """Whether its attributes, when last saved or restored, were other than a new vertex's."""
        self._first_attributes = list(vars(vertex))
        self._checksum_when_new = self._checksum()

    @property
    def is_stateless(self) -> bool:
        """Whether all that it can have is records which it has held back."""
        return bool(self.stage.operators)

    @property
    def can_inherit(self) -> bool:
        return type(self.vertex).inherit is not Vertex.inherit

    @property
    def has_keys(self) -> bool:
        return any(table for _, table in self.context.store.tables())

    @property
    def has_state(self) -> bool:
        return self.has_plain_state or self.has_keys or bool(self.requests)

    def save(self) -> Frame:
        value = self._call("checkpoint")
        body = self.pickling.dumps(value)
        checksum = self._checksum() if self.table_attributes() else crc32(body)
        is_new = value is None or (checksum is not None and checksum == self._checksum_when_new)
        self.has_plain_state = not is_new and not self.is_stateless
        deleted = [name for name in self._first_attributes if name not in vars(self.vertex)]
        return ("vertex", self.stage.name, self.stage.depth, self.has_plain_state, deleted), body

    def restore(self, label: Sequence[Any], body: Bytes) -> None:
        *_, self.has_plain_state, deleted = label
        for name in deleted:
            vars(self.vertex).pop(name, None)
        self._call("restore", self.pickling.loads(body))
        if not self.has_plain_state:
            # Equal values may pickle differently once they have been through a pickle.
            self._checksum_when_new = self._checksum()

    def inherit(self, earlier: "Resident", is_heir: bool) -> None:
        self._call("inherit", earlier.vertex, is_heir)

    def table_attributes(self) -> dict[str, KeyedTable | ColumnTable]:
        """These only name keyed state, and are no state of their own."""
        attributes = vars(self.vertex).items()
        return {n: value for n, value in attributes if isinstance(value, KeyedTable | ColumnTable)}

    def _checksum(self) -> int | None:
        if type(self.vertex).checkpoint is not Vertex.checkpoint:
            return None  # A user's own method may rely on `on_start` having run.
        try:
            tables = self.table_attributes()
            plain = {n: value for n, value in self.vertex.checkpoint().items() if n not in tables}
            return crc32(self.pickling.dumps(plain))
        except PointstampError:
            return None  # The first checkpoint reports it, if it is still so then.

    def _call(self, method: str, *arguments: Any) -> Any:
        try:
            return getattr(self.vertex, method)(*arguments)
        except Exception as error:
            raise failure(f"{method}() of operator {self.stage.name!r}", error) from error
