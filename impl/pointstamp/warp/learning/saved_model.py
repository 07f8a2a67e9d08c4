"""A model that TensorFlow runs, by its default serving signature."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pointstamp import InputError
from pointstamp.warp.learning.models import Slot

_SIGNATURE = "serving_default"


class SavedModel:
    """Inputs and outputs are in the order of their names."""

    def __init__(self, path: Path) -> None:
        try:
            import tensorflow
        except ImportError:
            raise InputError(
                "a SavedModel needs an extra: pip install 'pointstamp[tensorflow]'"
            ) from None
        self._name = path.name
        try:
            # Kept, because the signature does not keep the model's variables alive.
            self._loaded = tensorflow.saved_model.load(str(path))
        except Exception as error:  # Its errors have no common base.
            raise InputError(f"{path} is not a SavedModel that can be run: {error}") from None
        if _SIGNATURE not in self._loaded.signatures:
            raise InputError(f"{path} was saved without the signature {_SIGNATURE!r}")
        self._serve = self._loaded.signatures[_SIGNATURE]
        self.inputs = _slots(self._serve.structured_input_signature[1])
        self.outputs = _slots(self._serve.structured_outputs)

    def run(self, tensors: Sequence[NDArray[Any]]) -> Sequence[NDArray[Any]]:
        feed = {slot.name: tensor for slot, tensor in zip(self.inputs, tensors, strict=True)}
        try:
            results = self._serve(**feed)
        except Exception as error:
            raise InputError(f"{self._name} failed: {error}") from None
        return [results[slot.name].numpy() for slot in self.outputs]


def _slots(specs: Mapping[str, Any]) -> list[Slot]:
    return [
        Slot(
            name, np.dtype(spec.dtype.as_numpy_dtype), tuple(spec.shape if spec.shape.rank else ())
        )
        for name, spec in sorted(specs.items())
    ]
