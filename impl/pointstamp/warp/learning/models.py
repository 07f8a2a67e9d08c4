"""Trained models, in ONNX files or TensorFlow's SavedModel folders."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pointstamp import InputError
from pointstamp.warp.catalogue import named_path
from pointstamp.warp.learning.tensors import stacked, tensor_type, unstacked


@dataclass(frozen=True)
class Slot:
    """An input or an output of a model."""

    name: str
    element: np.dtype[Any]
    shape: tuple[int | None, ...]
    """The first axis is the rows. None is any length."""

    @property
    def type(self) -> pa.DataType:
        """In a row. A tensor that can only ever hold one value is that value."""
        is_text = self.element.kind in "OUS"
        element = pa.string() if is_text else pa.from_numpy_dtype(self.element)
        return tensor_type(element, 0 if self.shape[1:] == (1,) else len(self.shape) - 1)


class Backend(Protocol):
    inputs: list[Slot]
    outputs: list[Slot]

    def run(self, tensors: Sequence[NDArray[Any]]) -> Sequence[NDArray[Any]]: ...


@dataclass(frozen=True)
class Model:
    """Only its path travels to the workers. Each loads it once, and again if it has changed."""

    path: Path
    stamp: int

    @staticmethod
    def at(path: str) -> "Model":
        found = named_path(path).resolve()
        file = found / "saved_model.pb" if found.is_dir() else found
        if not file.is_file():
            raise InputError(f"there is no ONNX file or SavedModel folder at {path}")
        return Model(found, file.stat().st_mtime_ns)

    def result_type(self, arguments: int) -> pa.DataType:
        """That of the one output, or a record of all."""
        backend = _load(self)
        if arguments != len(backend.inputs):
            names = ", ".join(slot.name for slot in backend.inputs)
            raise InputError(f"{self.path.name} takes a tensor for each of: {names}")
        fields = [(slot.name, slot.type) for slot in backend.outputs]
        return fields[0][1] if len(fields) == 1 else pa.struct(fields)

    def predict(self, *columns: pa.Array) -> pa.Array:
        """The columns hold whole tensors, and at least one row."""
        backend = _load(self)
        tensors = [_fitted(*pair) for pair in zip(columns, backend.inputs, strict=True)]
        if any(slot.shape[0] == 1 for slot in backend.inputs):
            rows = [backend.run([each[None] for each in row]) for row in zip(*tensors, strict=True)]
            results: Sequence[NDArray[Any]] = [*map(np.concatenate, zip(*rows, strict=True))]
        else:
            results = backend.run(tensors)
        pairs = zip(results, backend.outputs, strict=True)
        outputs = [_as_column(result, slot, len(columns[0])) for result, slot in pairs]
        if len(outputs) == 1:
            return outputs[0]
        return pa.StructArray.from_arrays(outputs, [slot.name for slot in backend.outputs])


@lru_cache(maxsize=8)
def _load(model: Model) -> Backend:
    # Both must be set before their libraries are imported.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    if model.path.is_dir():
        from pointstamp.warp.learning.saved_model import SavedModel

        backend: Backend = SavedModel(model.path)
    else:
        from pointstamp.warp.learning.onnx_model import OnnxModel

        backend = OnnxModel(model.path)
    for slot in (*backend.inputs, *backend.outputs):
        if not slot.shape or slot.shape[0] not in (None, 1):
            raise InputError(
                f"{model.path.name}: the first axis of {slot.name!r} must be the rows, "
                "of any length or of length 1"
            )
    return backend


def _fitted(column: pa.Array, slot: Slot) -> NDArray[Any]:
    tensor = stacked(column)
    if tensor.ndim == 1 and len(slot.shape) == 2:
        tensor = tensor[:, None]
    given, wanted = tensor.shape[1:], slot.shape[1:]
    if len(given) != len(wanted) or any(
        b not in (a, None) for a, b in zip(given, wanted, strict=True)
    ):
        raise InputError(
            f"the model's input {slot.name!r} has the shape {list(wanted)}, not {list(given)}"
        )
    is_text = tensor.dtype.kind == "O"
    if is_text != (slot.element.kind == "O") or not np.can_cast(
        tensor.dtype, slot.element, "same_kind"
    ):
        wanted_type = "text" if slot.element.kind == "O" else slot.element.name
        raise InputError(f"the model's input {slot.name!r} takes {wanted_type}, not {column.type}")
    return tensor.astype(slot.element)


def _as_column(result: NDArray[Any], slot: Slot, rows: int) -> pa.Array:
    if result.shape[:1] != (rows,):
        raise InputError(f"the model's output {slot.name!r} does not have a value for each row")
    if slot.shape[1:] == (1,) and result.size != rows:
        raise InputError(f"the model's output {slot.name!r} is wider than the model declares")
    return unstacked(result.reshape(rows) if slot.shape[1:] == (1,) else result).cast(slot.type)
