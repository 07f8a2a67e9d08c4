"""Python's values and functions, made known to WFL."""

import inspect
import typing
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Any

import pyarrow as pa

from pointstamp import InputError
from pointstamp.support.arrays import whole
from pointstamp.warp.fdb.columns import stored_type
from pointstamp.warp.geo.areas import Area
from pointstamp.warp.wfl.columns import converted
from pointstamp.warp.wfl.flows import Flow, Held
from pointstamp.warp.wfl.rowwise import row_by_row
from pointstamp.warp.wfl.signatures import ANY, SINGLE, Function, Kind
from pointstamp.warp.wfl.terms import REGISTERED, Constant, Term
from pointstamp.warp.wfl.types import AREA, Type, is_list, is_record
from pointstamp.warp.wfl.values import Value

_ARROW_TYPES: dict[Any, pa.DataType] = {
    bool: pa.bool_(),
    int: pa.int64(),
    float: pa.float64(),
    str: pa.string(),
    bytes: pa.binary(),
    datetime: pa.timestamp("us", "UTC"),
    date: pa.date32(),
    timedelta: pa.duration("us"),
}


def value_of(value: Any) -> Value:
    if isinstance(value, Flow | Term):
        return value
    if isinstance(value, Area):
        return Constant.of(value, AREA)
    try:
        if hasattr(value, "__arrow_c_stream__") and not isinstance(value, pa.ChunkedArray):
            return _held(pa.table(value))
        return Constant.of(value)
    except (pa.ArrowException, OverflowError) as error:
        raise InputError(f"WFL has no value for this {type(value).__name__}: {error}") from None


def function_of(
    name: str, function: Callable[..., Any], returns: Any, vectorized: bool
) -> Function:
    annotations = _annotations(function)
    if returns is None and vectorized:
        raise InputError(f"say what {name} gives for each row, as in returns=float")
    if (declared := annotations.get("return") if returns is None else returns) is None:
        raise InputError(f"annotate what {name} returns, or say it, as in returns=float")
    result = _arrow_type(declared)
    kinds, optional, is_variadic = _parameters(function, {} if vectorized else annotations)
    if len(kinds) == 0:
        raise InputError(f"{name} must take an argument; a constant can be a variable instead")
    # With the type given, Arrow would cut a float to an integer without a word.
    built_as = result if pa.types.is_map(result) else None
    kernel = _Guarded(name, function if vectorized else row_by_row(function, built_as), result)
    optional = min(optional, len(kinds) - 1)
    return Function(name + REGISTERED, kinds, result, kernel, optional, is_variadic)


@dataclass(frozen=True)
class _Guarded:
    """Whatever goes wrong in a user's function is reported at its call."""

    name: str
    kernel: Callable[..., Any]
    result: Type

    def __call__(self, *arguments: pa.Array) -> pa.Array:
        try:
            values = self.kernel(*arguments)
            if not isinstance(values, pa.Array | pa.ChunkedArray):
                values = pa.array(values)
            values = whole(values).cast(self.result)
        except Exception as error:
            raise InputError(f"{self.name} failed: {type(error).__name__}: {error}") from error
        if len(values) != len(arguments[0]):
            raise InputError(f"{self.name} gave {len(values)} values for {len(arguments[0])} rows")
        return converted(values, self.result)


def _held(table: pa.Table) -> Flow:
    if not table.num_columns or len(set(table.column_names)) < table.num_columns:
        raise InputError("a table needs at least one column, and a different name for each")
    # Arrow has few kernels for the types that Polars and pandas prefer.
    for simpler in _with_plain_dictionaries, stored_type:
        table = table.cast(pa.schema(simpler(pa.struct(table.schema))))
    return Held(table)


def _with_plain_dictionaries(type_: Type) -> Type:
    """A dictionary of text views cannot be decoded in one step."""
    if pa.types.is_dictionary(type_):
        return pa.dictionary(type_.index_type, stored_type(type_.value_type))
    if is_record(type_):
        return pa.struct({each.name: _with_plain_dictionaries(each.type) for each in type_})
    return pa.list_(_with_plain_dictionaries(type_.value_type)) if is_list(type_) else type_


def _annotations(function: Callable[..., Any]) -> dict[str, Any]:
    try:
        return typing.get_type_hints(function)
    except (NameError, TypeError):
        return {}


def _parameters(
    function: Callable[..., Any], annotations: dict[str, Any]
) -> tuple[tuple[Kind, ...], int, bool]:
    """Their kinds, how many may be left out, and whether the last may be repeated."""
    try:
        declared = inspect.signature(function).parameters.values()
    except ValueError:
        return (ANY,), 0, True
    parameters = [each for each in declared if each.kind <= each.VAR_POSITIONAL]
    is_variadic = any(each.kind == each.VAR_POSITIONAL for each in parameters)
    optional = sum(each.default is not each.empty for each in parameters) + is_variadic
    singles = [annotations.get(each.name) in tuple(_ARROW_TYPES) for each in parameters]
    return tuple(SINGLE if single else ANY for single in singles), optional, is_variadic


def _arrow_type(declared: Any) -> pa.DataType:
    if isinstance(declared, pa.DataType):
        return declared
    if isinstance(declared, dict) and declared:
        return pa.struct({name: _arrow_type(each) for name, each in declared.items()})
    parts = [each for each in typing.get_args(declared) if each is not type(None)]
    if len(parts) == 1:
        is_many = typing.get_origin(declared) is list
        return pa.list_(_arrow_type(parts[0])) if is_many else _arrow_type(parts[0])
    if declared not in tuple(_ARROW_TYPES):
        raise InputError(f"WFL has no type for {declared!r}; give an Arrow type")
    return _ARROW_TYPES[declared]
