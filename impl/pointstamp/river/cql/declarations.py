"""The declarations of inputs and parameters."""

from collections.abc import Sequence
from typing import Any

from pointstamp.river.cql.feeding import Declared
from pointstamp.river.cql.line_formats import LOG_FIELDS, CommonLog, LineFormat, Separated
from pointstamp.river.cql.scalars import NULL, RowTranslator
from pointstamp.river.cql.scope import Constant, Field, Scope
from pointstamp.river.expressions.translator import Node
from pointstamp.river.expressions.types import BOOL, FLOAT, INT, SCALARS, STRING, Scalar, Type, fits
from pointstamp.river.parameters import parameter_value
from pointstamp.syntax.literals import text_at
from pointstamp.syntax.parsing import span_of
from pointstamp.syntax.source import suggestion

_SAMPLE_INSTANTS = (1, 1, 2, 5)
_SAMPLE_VALUES: dict[Type, Sequence[Any]] = {
    INT: (1, 2, 1),
    FLOAT: (1.0, 2.5, 1.0),
    STRING: ("a", "b", "a"),
    BOOL: (True, False, True),
}


def fields_of(scope: Scope, shape: Node) -> tuple[Field, ...]:
    fields: dict[str, Field] = {}
    for name, kind in (each.children for each in shape.children[0].children):
        if name in fields:
            raise scope.error(name, f"there is already a field {str(name)!r}")
        if kind.lower() not in SCALARS:
            raise scope.error(kind, f"the types are {', '.join(SCALARS)}")
        fields[name] = Field(str(name), SCALARS[kind.lower()])
    return tuple(fields.values())


def is_stream(shape: Node) -> bool:
    return bool(shape.children[1].type == "STREAM")


def parameter(scope: Scope, node: Node, given: str | None) -> Constant:
    """Its type is that of its default."""
    name, default = node.children
    constant = RowTranslator(scope).constant(default)
    if constant.value is None:
        raise scope.error(default, "a parameter cannot be null")
    if given is None:
        return constant
    value = parameter_value(name, constant.type, given, span_of(scope.source, name))
    return Constant(value, constant.type)


def declared_input(scope: Scope, node: Node, fields: tuple[Field, ...]) -> Declared:
    name, shape, line_format, delay, sample = node.children
    has_time = is_stream(shape)
    if not has_time and (line_format or delay):
        raise scope.error(line_format or delay, "only a stream can have this")
    if has_time and any(each.name == "time" and each.type != INT for each in fields):
        raise scope.error(shape, "a stream's field 'time' is its instant, so it must be an int")
    reader = _line_format(scope, line_format, fields) if line_format else None
    columns = _file_columns(fields, has_time)
    records = [_record(scope, n, columns, reader) for n in sample.children] if sample else None
    lag = scope.number(delay.children[0], least=0) if delay else None
    return input_of(str(name), fields, has_time, lag, reader, records)


def input_of(
    name: str,
    fields: tuple[Field, ...],
    has_time: bool,
    delay: int | None = None,
    reader: LineFormat | None = None,
    records: list[Any] | None = None,
) -> Declared:
    """Without `records`, its sample is made up. A stream's is in two epochs."""
    records = records or _made_up(fields, has_time, reader)
    half = (len(records) + 1) // 2
    sample = [records[:half], records[half:]] if has_time else [records]
    columns = {each.name: _python(each.type) for each in fields}
    return Declared(name, columns, has_time, sample, delay, reader)


def _python(kind: Type) -> type:
    assert isinstance(kind, Scalar)
    return kind.python


def _file_columns(fields: tuple[Field, ...], has_time: bool) -> tuple[Field, ...]:
    time = Field("time", INT)
    return (time, *fields) if has_time and time not in fields else fields


def _line_format(scope: Scope, node: Node, fields: tuple[Field, ...]) -> LineFormat:
    name, argument = node.children
    names = [each.name for each in fields]
    separator = text_at(span_of(scope.source, argument)) if argument else ""
    if name.lower() == "separated" and separator:
        if "time" not in names:
            raise scope.error(node, "declare time : int among the fields, to show where it is")
        return Separated(separator, [_python(each.type) for each in fields], names.index("time"))
    if name.lower() != "common_log" or argument:
        raise scope.error(node, 'the formats are common_log and separated("SIGN")')
    for each in fields:
        if each.name not in LOG_FIELDS:
            hint = suggestion(each.name, LOG_FIELDS) or f"; it has {', '.join(LOG_FIELDS)}"
            raise scope.error(node, f"a log has no field {each.name!r}{hint}")
        if each.type != LOG_FIELDS[each.name]:
            raise scope.error(node, f"a log's {each.name} is of type {LOG_FIELDS[each.name]}")
    return CommonLog(names)


def _record(scope: Scope, node: Node, columns: Sequence[Field], reader: LineFormat | None) -> Any:
    """A record of a sample, as the input's file would have it."""
    columns = [Field("line", STRING)] if reader else columns
    if len(node.children) != len(columns):
        names = ", ".join(each.name for each in columns)
        raise scope.error(node, f"a record of this input is ({names})")
    values = []
    for child, column in zip(node.children, columns, strict=True):
        value, kind = RowTranslator(scope).constant(child)
        if not fits(kind, column.type) and kind != NULL:
            raise scope.error(child, f"this is of type {kind}, where {column.type} is needed")
        if value is None and (reader or column.name == "time"):
            raise scope.error(child, "this cannot be null")
        values.append(value)
    return values[0] if reader else tuple(values)


def _made_up(fields: tuple[Field, ...], has_time: bool, reader: LineFormat | None) -> list[Any]:
    """Values are few, so that groups have several rows and joins find partners."""
    records: list[Any] = []
    for number, instant in enumerate(_SAMPLE_INSTANTS):
        row = tuple(
            instant
            if has_time and each.name == "time"
            else _SAMPLE_VALUES[each.type][(number + position) % 3]
            for position, each in enumerate(fields if reader else _file_columns(fields, has_time))
        )
        records.append(reader.line(instant, row) if reader else row)
    return records
