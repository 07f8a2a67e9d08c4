"""A model that ONNX Runtime runs."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pointstamp import InputError
from pointstamp.syntax.libraries import library
from pointstamp.warp.learning.models import Slot

_NUMPY_NAMES = {"float": "float32", "double": "float64", "string": "object"}


class OnnxModel:
    def __init__(self, path: Path) -> None:
        onnxruntime = library("onnxruntime", "an ONNX model")
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # The workers already use every core.
        self._name = path.name
        try:
            self._session = onnxruntime.InferenceSession(
                path, options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # Its errors have no common base.
            raise InputError(f"{path} is not an ONNX model that can be run: {error}") from None
        self.inputs = [self._slot(each) for each in self._session.get_inputs()]
        self.outputs = [self._slot(each) for each in self._session.get_outputs()]

    def run(self, tensors: Sequence[NDArray[Any]]) -> Sequence[NDArray[Any]]:
        feed = {slot.name: tensor for slot, tensor in zip(self.inputs, tensors, strict=True)}
        try:
            results: list[NDArray[Any]] = self._session.run(None, feed)
        except Exception as error:
            raise InputError(f"{self._name} failed: {error}") from None
        return results

    def _slot(self, argument: Any) -> Slot:
        if not argument.type.startswith("tensor("):
            raise InputError(
                f"{self._name}: {argument.name!r} is not a tensor; export a classifier of "
                "scikit-learn with options={'zipmap': False}"
            )
        element = argument.type.removeprefix("tensor(").removesuffix(")")
        try:
            dtype = np.dtype(_NUMPY_NAMES.get(element, element))
        except TypeError:
            raise InputError(f"{self._name}: tensors of {element} cannot be used") from None
        shape = tuple(size if isinstance(size, int) else None for size in argument.shape)
        return Slot(argument.name, dtype, shape)
