"""Pickling a vertex's state without its code, which a resumed program supplies for itself."""

import io
import pickle
import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from types import FunctionType
from typing import Any

import pyarrow as pa

from pointstamp import stored_names
from pointstamp.errors import CheckpointError, JobError, user_traceback
from pointstamp.io.disk import Bytes
from pointstamp.runtime.codec import decode_batch, encode_batch
from pointstamp.runtime.shipping import (
    RecordPickler,
    ship_function,
    travels_by_value,
    unship_function,
)
from pointstamp.worker.context import RuntimeContext
from pointstamp.worker.state import ColumnTable, KeyedTable
from pointstamp_spec.vertex import Vertex

Reference = tuple[Any, ...]
"""Stands in a pickle for something that the new vertex has its own version of."""


class VertexPickling:
    """For one vertex. Make it when the factory has returned, so that it knows what that made."""

    def __init__(self, vertex: Vertex, context: RuntimeContext) -> None:
        self._vertex = vertex
        self._context = context
        self._made: dict[Reference, Any] = {("context",): vertex.context, ("vertex",): vertex}
        for name, value in vars(vertex).items():
            # A bare object is a sentinel, which a copy could not stand for.
            if isinstance(value, FunctionType | partial) or type(value) is object:
                self._made["attribute", name] = value
            elif isinstance(value, defaultdict) and isinstance(value.default_factory, FunctionType):
                self._made["default", name] = value.default_factory

    def dumps(self, value: Any) -> bytes:
        try:
            return dumps(value, self)
        except Exception as error:
            raise JobError(
                f"operator {self._context.name!r} cannot be checkpointed: "
                f"{self._culprit(value)} cannot be pickled ({error}). Override checkpoint() and "
                "restore() to save what matters of it, or to leave it out"
            ) from None

    def loads(self, body: Bytes) -> Any:
        return loads(body, f"the state of operator {self._context.name!r}", self)

    def references(self) -> Callable[[Any], Reference | None]:
        """A function that gives a value's reference, if it has one."""
        made = {id(value): reference for reference, value in self._made.items()}

        def reference_to(value: Any) -> Reference | None:
            if isinstance(value, KeyedTable | ColumnTable):
                return "table", *self._context.store.name_of(value)
            return made.get(id(value))

        return reference_to

    def resolve(self, *reference: Any) -> Any:
        if reference[0] == "table":
            return self._context.store.table(*reference[1:])
        if reference not in self._made:
            raise pickle.UnpicklingError(f"the vertex no longer makes its {reference[1]!r}")
        return self._made[reference]

    def _culprit(self, value: Any) -> str:
        for name, attribute in value.items() if isinstance(value, dict) else ():
            if isinstance(name, str) and vars(self._vertex).get(name) is attribute:
                try:
                    dumps(attribute, self)
                except Exception:
                    return f"its attribute {name!r}"
        return "some of its state"


def dumps(value: Any, vertex: VertexPickling | None = None) -> bytes:
    file = io.BytesIO()
    _Pickler(file, vertex).dump(value)
    return file.getvalue()


def loads(body: Bytes, what: str, vertex: VertexPickling | None = None) -> Any:
    try:
        return _Unpickler(io.BytesIO(body), vertex).load()
    except Exception as error:
        cause = user_traceback(error.with_traceback(None))
        raise CheckpointError(f"{what} cannot be read back by this program: {cause}") from None


class _Pickler(RecordPickler):
    def __init__(self, file: io.BytesIO, vertex: VertexPickling | None) -> None:
        super().__init__(file)
        self._reference_to = vertex.references() if vertex else lambda value: None

    def reducer_override(self, value: Any) -> Any:
        if reference := self._reference_to(value):
            return _referred, reference
        if isinstance(value, pa.RecordBatch):
            # Arrow's own pickles hold the whole of any buffer from which a slice was cut.
            return _columns, (pickle.PickleBuffer(encode_batch(value, "")),)
        if isinstance(value, FunctionType) and travels_by_value(value):
            return _function, (sys.version_info[:2], *ship_function(value, self._is_referred))
        return super().reducer_override(value)

    def _is_referred(self, value: Any) -> bool:
        return bool(self._reference_to(value))


class _Unpickler(pickle.Unpickler):
    def __init__(self, file: io.BytesIO, vertex: VertexPickling | None) -> None:
        super().__init__(file)
        self._vertex = vertex

    def find_class(self, module: str, name: str) -> Any:
        found = super().find_class(module, name)
        return self._find if found is stored_names.find else found

    def _find(self, name: str) -> Any:
        found = stored_names.find(name)
        return self._vertex.resolve if self._vertex and found is _referred else found


# Stored pickles call these.


def _referred(*reference: Any) -> Any:
    raise pickle.UnpicklingError(f"{reference} needs its vertex")


def _columns(stream: bytes) -> pa.RecordBatch:
    return decode_batch(stream, "")


def _function(version: tuple[int, int], shipped: bytes, shared: Sequence[Any] = ()) -> Any:
    if version != sys.version_info[:2]:
        raise pickle.UnpicklingError(f"it holds a function of Python {version[0]}.{version[1]}")
    return unship_function(shipped, shared)
