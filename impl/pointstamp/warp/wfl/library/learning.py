"""Tensors, splits of a flow for training, and models."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pointstamp import InputError
from pointstamp.warp.learning.models import Model
from pointstamp.warp.learning.splits import DEFAULT_SHARES, splits_of
from pointstamp.warp.learning.tensors import (
    are_whole,
    element_of,
    rank_of,
    stacked,
    tensor_type,
    unstacked,
)
from pointstamp.warp.wfl.library.points import spread
from pointstamp.warp.wfl.signatures import (
    ANY,
    FLOAT,
    INTEGER,
    TEXT,
    Function,
    Kind,
    exactly,
    fixed,
    list_of,
)
from pointstamp.warp.wfl.types import Opaque, Type, family

MODEL = Opaque("a model")
MAX_CLASSES = 10_000

_Array = NDArray[Any]
_VECTOR_TYPE = tensor_type(pa.float32(), 1)
_VECTOR = list_of(FLOAT)
_MATRIX = list_of(_VECTOR)


def _is_numeric(type_: Type) -> bool:
    numeric = ("a Boolean", "an integer", "a float")
    return not isinstance(type_, Opaque) and family(element_of(type_)) in numeric


_NUMBERS = Kind("numbers", _is_numeric, lambda type_: tensor_type(pa.float32(), rank_of(type_)))


def _on_whole(kernel: Callable[..., pa.Array], result: Type, *arguments: Any) -> pa.Array:
    """Where anything in a row's tensors is missing, so is the result."""
    columns = [each for each in arguments if isinstance(each, pa.Array)]
    rows = np.flatnonzero(np.all([are_whole(each) for each in columns], axis=0))
    if not len(rows):
        return pa.nulls(len(columns[0]), result)
    taken = [each.take(rows) if isinstance(each, pa.Array) else each for each in arguments]
    return spread(kernel(*taken).cast(result), rows, len(columns[0]))


def _on_tensors(
    name: str, kinds: tuple[Kind, ...], result: Any, function: Callable[..., _Array], **more: Any
) -> Function:
    """`function` gets NumPy arrays whose first axis is the rows."""

    def on_whole(*arguments: Any) -> pa.Array:
        tensors = [stacked(each) if isinstance(each, pa.Array) else each for each in arguments]
        try:
            return unstacked(function(*tensors))
        except ValueError:
            shapes = [list(each.shape[1:]) for each in tensors if isinstance(each, np.ndarray)]
            raise InputError(f"{name} does not fit tensors of the shapes {shapes}") from None

    def kernel(*arguments: Any) -> pa.Array:
        known = [each.type if isinstance(each, pa.Array) else each for each in arguments]
        return _on_whole(on_whole, result(*known) if callable(result) else result, *arguments)

    return Function(name, kinds, result, kernel, **more)


def _joined(*tensors: _Array) -> _Array:
    return np.hstack([each.reshape(len(each), -1) for each in tensors])


def _reshaped(tensors: _Array, *shape: int) -> _Array:
    return tensors.reshape(len(tensors), *shape)


def _one_hot(classes: _Array, count: int) -> _Array:
    if not 0 < count <= MAX_CLASSES:
        raise InputError(f"one_hot takes 1 to {MAX_CLASSES:,} classes, not {count}")
    return np.asarray(classes[:, None] == np.arange(count), np.float32)


def _contracted(pattern: str, left: _Array, right: _Array) -> _Array:
    if left.shape[-1] != right.shape[1]:
        raise ValueError  # NumPy would stretch an axis of length 1.
    return np.asarray(np.einsum(pattern, left, right))


def _product(name: str, left: Kind, right: Kind, rank: int, pattern: str) -> Function:
    result = tensor_type(pa.float64(), rank)
    return _on_tensors(name, (left, right), result, partial(_contracted, pattern))


def _softmax(vectors: _Array) -> _Array:
    powers = np.exp(vectors - vectors.max(axis=1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=1, keepdims=True))


def _predict(model: Model, *columns: pa.Array) -> pa.Array:
    return _on_whole(model.predict, model.result_type(len(columns)), *columns)


def _split_of(keys: pa.Array, *shares: float) -> pa.Array:
    if len(shares) == 1:
        raise InputError("give the shares of both training and validation, such as 0.8, 0.1")
    return splits_of(keys, *(shares or DEFAULT_SHARES))


FUNCTIONS = [
    _on_tensors("tensor", (_NUMBERS,), _VECTOR_TYPE, _joined, variadic=True),
    _on_tensors(
        "reshape",
        (_NUMBERS, fixed(INTEGER)),
        lambda _, *shape: tensor_type(pa.float32(), len(shape)),
        _reshaped,
        variadic=True,
    ),
    _on_tensors("one_hot", (INTEGER, fixed(INTEGER)), _VECTOR_TYPE, _one_hot),
    _on_tensors(
        "transpose", (_MATRIX,), lambda type_: type_, partial(np.swapaxes, axis1=1, axis2=2)
    ),
    _on_tensors("softmax", (_VECTOR,), lambda type_: type_, _softmax),
    _on_tensors("argmax", (_VECTOR,), pa.int64(), lambda vectors: vectors.argmax(axis=1)),
    _product("dot", _VECTOR, _VECTOR, 0, "ri,ri->r"),
    _product("matmul", _MATRIX, _MATRIX, 2, "rij,rjk->rik"),
    _product("matmul", _MATRIX, _VECTOR, 1, "rij,rj->ri"),
    Function("split_of", (ANY, fixed(FLOAT), fixed(FLOAT)), pa.string(), _split_of, optional=2),
    Function("model", (fixed(TEXT),), MODEL, Model.at),
    Function(
        "predict",
        (fixed(exactly(MODEL)), ANY),
        lambda model, *types: model.result_type(len(types)),
        _predict,
        variadic=True,
    ),
]
