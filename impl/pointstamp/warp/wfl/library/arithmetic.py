"""Numbers. Integers have 64 bits and overflow is an error; what has no answer is missing."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pointstamp import InputError
from pointstamp.warp.wfl.signatures import BOOLEAN, FLOAT, INTEGER, TEXT, Function, fixed

_INTEGER_TEXT = r"^-?[0-9]{1,19}$"
_FLOAT_TEXT = r"^[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?$"


def _only_if(test: Any, values: Any) -> Any:
    return pc.if_else(test, values, pa.scalar(None, values.type))


def _nonzero(divisor: Any) -> Any:
    return _only_if(pc.not_equal(divisor, pa.scalar(0, divisor.type)), divisor)


def _divide(dividend: Any, divisor: Any) -> Any:
    return pc.divide_checked(dividend, _nonzero(divisor))


def _integer_remainder(dividend: Any, divisor: Any) -> Any:
    # The least integer divided by -1 overflows, though its remainder is 0, as with 1.
    divisor = pc.if_else(pc.equal(divisor, -1), 1, _nonzero(divisor))
    return pc.subtract(dividend, pc.multiply(pc.divide(dividend, divisor), divisor))


def _float_remainder(dividend: pa.Array, divisor: pa.Array) -> pa.Array:
    divisor = _nonzero(divisor)
    with np.errstate(invalid="ignore"):
        values = np.fmod(*(each.to_numpy(zero_copy_only=False) for each in (dividend, divisor)))
    return _only_if(pc.and_(dividend.is_valid(), divisor.is_valid()), pa.array(values))


def _where_defined(kernel: Callable[..., Any]) -> Callable[..., Any]:
    def defined(*arguments: Any) -> Any:
        values = kernel(*arguments)
        return _only_if(pc.is_finite(values), values)

    return defined


def _round(values: Any, digits: int = 0) -> Any:
    if abs(digits) > 100:
        raise InputError("round takes from -100 to 100 digits")
    return pc.round(values, digits, round_mode="half_towards_infinity")


def _float_to_integer(values: Any) -> Any:
    whole = pc.trunc(_only_if(pc.is_finite(values), values))
    if pc.any(pc.or_(pc.greater_equal(whole, 2.0**63), pc.less(whole, -(2.0**63)))).as_py():
        raise InputError("the result does not fit in 64 bits")
    return whole.cast(pa.int64(), safe=False)


def _parsed(pattern: str, type_: pa.DataType) -> Callable[[pa.Array], pa.Array]:
    def parse(texts: pa.Array) -> pa.Array:
        texts = pc.replace_substring_regex(pc.utf8_trim_whitespace(texts), r"^\+([0-9.])", r"\1")
        return _only_if(pc.match_substring_regex(texts, pattern), texts).cast(type_)

    return parse


def _same(values: Any) -> Any:
    return values


def _on_numbers(name: str, count: int, kernel: Callable[..., Any]) -> list[Function]:
    return [
        Function(name, (INTEGER,) * count, pa.int64(), kernel, takes_scalars=True),
        _on_floats(name, count, kernel),
    ]


def _on_floats(name: str, count: int, kernel: Callable[..., Any]) -> Function:
    return Function(name, (FLOAT,) * count, pa.float64(), kernel, takes_scalars=True)


_PARTIAL = ("sqrt", "exp", "ln", "log2", "log10", "sin", "cos", "tan", "asin", "acos", "atan")

FUNCTIONS = [
    *_on_numbers("+", 2, pc.add_checked),
    *_on_numbers("-", 2, pc.subtract_checked),
    *_on_numbers("*", 2, pc.multiply_checked),
    *_on_numbers("neg", 1, pc.negate_checked),
    *_on_numbers("abs", 1, pc.abs_checked),
    *_on_numbers("sign", 1, pc.sign),
    _on_floats("/", 2, _divide),
    Function("div", (INTEGER, INTEGER), pa.int64(), _divide, takes_scalars=True),
    Function("%", (INTEGER, INTEGER), pa.int64(), _integer_remainder, takes_scalars=True),
    Function("%", (FLOAT, FLOAT), pa.float64(), _float_remainder),
    *(Function(name, (INTEGER,), pa.int64(), _same) for name in ("floor", "ceil", "round", "int")),
    _on_floats("floor", 1, pc.floor),
    _on_floats("ceil", 1, pc.ceil),
    Function("round", (FLOAT, fixed(INTEGER)), pa.float64(), _round, optional=1),
    *(_on_floats(name, 1, _where_defined(getattr(pc, name))) for name in _PARTIAL),
    _on_floats("pow", 2, _where_defined(pc.power)),
    _on_floats("atan2", 2, pc.atan2),
    _on_floats("radians", 1, lambda degrees: pc.multiply(degrees, math.pi / 180)),
    _on_floats("degrees", 1, lambda radians: pc.multiply(radians, 180 / math.pi)),
    Function("pi", (), pa.float64(), lambda: math.pi),
    Function("is_nan", (FLOAT,), pa.bool_(), pc.is_nan),
    Function("int", (FLOAT,), pa.int64(), _float_to_integer),
    Function("int", (BOOLEAN,), pa.int64(), _same),
    Function("int", (TEXT,), pa.int64(), _parsed(_INTEGER_TEXT, pa.int64())),
    Function("float", (FLOAT,), pa.float64(), _same),
    Function("float", (BOOLEAN,), pa.float64(), _same),
    Function("float", (TEXT,), pa.float64(), _parsed(_FLOAT_TEXT, pa.float64())),
]
