"""JSON objects as records. A first reading finds a type that holds all the values of each field."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from datetime import UTC, date, datetime
from itertools import islice
from numbers import Number
from typing import Any

import pyarrow as pa

from pointstamp import File, InputError, read_batches
from pointstamp.warp.fdb.sources.source import USUAL_MISSING, Source, signs_in

_MOST_FIELDS = 20_000
_DEEPEST = 30
_ROWS_AT_ONCE = 2048
_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d{1,6})?)?(Z|[+-]\d\d:?\d\d)?)?")
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_MISSING = frozenset(signs_in(USUAL_MISSING))
_TIME = pa.timestamp("us", "UTC")
_NAMES = {bool: "true or false", int: "numbers", float: "numbers", list: "lists", dict: "objects"}
_TYPES = {
    frozenset([bool]): pa.bool_(),
    frozenset([bytes]): pa.binary(),
    frozenset([int]): pa.int64(),
    frozenset([float]): pa.float64(),
    frozenset([int, float]): pa.float64(),
    frozenset([date]): pa.date32(),
    frozenset([datetime]): _TIME,
    frozenset([date, datetime]): _TIME,
}


def json_lines(file: File) -> Iterator[Any]:
    for batch in read_batches(file):
        yield from batch


def object_source(
    name: str, read: Callable[[], Iterator[Any]], types: Mapping[str, pa.DataType]
) -> Source:
    doubts: dict[str, str] = {}
    root = _Guess("", {})
    for row, value in enumerate(read(), 1):
        if not isinstance(value, dict):
            raise InputError(f"{name}, row {row}: a record must be an object, not {value!r:.60}")
        try:
            root.see(value)
        except InputError as error:
            raise InputError(f"{name}, row {row}: {error}") from None
    kinds = {key: guess.type(types, doubts) for key, guess in root.members.items()}
    schema = pa.schema(kinds or types)
    return Source(schema, _batches(name, read(), schema), doubts)


class _Guess:
    def __init__(self, path: str, all_guesses: dict[str, "_Guess"], depth: int = 0) -> None:
        self.members: dict[str, _Guess] = {}
        self.element: _Guess | None = None
        self._path, self._all, self._depth = path, all_guesses, depth
        self._kinds: set[type] = set()
        self._largest = 0
        all_guesses[path] = self
        if len(all_guesses) > _MOST_FIELDS:
            raise InputError(f"there are more than {_MOST_FIELDS:,} different fields")
        if depth > _DEEPEST:
            raise InputError(f"values are nested more than {_DEEPEST} deep")

    def see(self, value: Any) -> None:
        kind = type(value)
        if kind is dict:
            for key, member in value.items():
                if key not in self.members:
                    self.members[key] = self._inner(f"{self._path}.{key}".removeprefix("."))
                self.members[key].see(member)
        elif kind is list:
            self.element = self.element or self._inner(f"{self._path}[]")
            for each in value:
                self.element.see(each)
        elif kind is int:
            self._largest = max(self._largest, value, -value - 1)
        elif kind is str and str not in self._kinds:
            kind = _kind_of_text(value)
        if value is not None:
            self._kinds.add(kind)

    def type(self, given: Mapping[str, pa.DataType], doubts: dict[str, str]) -> pa.DataType:
        """`given` has types by dotted name, in which lists take no step."""
        kind = given.get(self._path.replace("[]", ""))
        if kind is not None and (self._kinds != {list} or pa.types.is_list(kind)):
            return _with_members(kind, self, doubts)
        if self._kinds == {dict} and self.members:
            return pa.struct({key: each.type(given, doubts) for key, each in self.members.items()})
        if self._kinds == {list} and self.element:
            return pa.list_(self.element.type(given, doubts))
        kind = _TYPES.get(frozenset(self._kinds), pa.string())
        names = sorted({_NAMES.get(each, "text") for each in self._kinds})
        if self._kinds == {Number}:
            doubts[self._path] = "its numbers are in quotes"
        elif len(names) > 1:
            doubts[self._path] = f"it mixes {' and '.join(names)}"
        elif self._largest >= (2**53 if float in self._kinds else 2**63):
            doubts[self._path] = "it has an integer that would be rounded"
            return pa.string()
        return kind

    def _inner(self, path: str) -> "_Guess":
        return _Guess(path, self._all, self._depth + 1)


def _with_members(kind: pa.DataType, guess: _Guess | None, doubts: dict[str, str]) -> pa.DataType:
    """A declared type, with any members that it lacks, so that none is dropped unseen."""
    if guess and pa.types.is_list(kind):
        return pa.list_(_with_members(kind.value_type, guess.element, doubts))
    if not guess or not pa.types.is_struct(kind):
        return kind
    known = {at.name: _with_members(at.type, guess.members.get(at.name), doubts) for at in kind}
    others = {key: at.type({}, doubts) for key, at in guess.members.items() if key not in known}
    return pa.struct(known | others)


def _kind_of_text(text: str) -> type:
    found = _ISO.fullmatch(text)
    if not found:
        return Number if _NUMBER.fullmatch(text) else str
    try:
        datetime.fromisoformat(text)
    except ValueError:
        return str
    return datetime if found[1] else date


def _batches(name: str, values: Iterator[Any], schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    record = pa.struct(list(schema))
    convert, before = _converter(record, ""), 0
    while some := list(islice(values, _ROWS_AT_ONCE)):
        rows: list[Any] = []
        try:
            rows.extend(map(convert, some))
            yield pa.RecordBatch.from_struct_array(pa.array(rows, record))
        except InputError as error:
            raise InputError(f"{name}, row {before + len(rows) + 1}: {error}") from None
        except (pa.ArrowException, OverflowError, UnicodeError) as error:
            raise InputError(
                f"{name}, rows {before + 1} to {before + len(some)}: {error}"
            ) from None
        before += len(some)


def _converter(kind: pa.DataType, path: str) -> Callable[[Any], Any]:
    """From a JSON value to what Arrow takes for the type, refusing what would be changed."""
    convert = _unchecked_converter(kind, path)

    def checked(value: Any) -> Any:
        try:
            return None if value is None else convert(value)
        except (ValueError, TypeError, AttributeError, OverflowError) as error:
            if isinstance(error, InputError):
                raise
            raise InputError(f"{path!r} holds {value!r:.60}, which is no {kind}") from None

    return checked


def _unchecked_converter(kind: pa.DataType, path: str) -> Callable[[Any], Any]:
    if pa.types.is_struct(kind):
        members = {at.name: _converter(at.type, f"{path}.{at.name}".lstrip(".")) for at in kind}
        return lambda value: {key: members[key](each) for key, each in value.items()}
    if pa.types.is_list(kind):
        element = _converter(kind.value_type, path)
        return lambda value: list(map(element, list.copy(value)))
    if pa.types.is_string(kind):
        return lambda value: value if type(value) is str else json.dumps(value, ensure_ascii=False)
    if pa.types.is_integer(kind):
        return lambda value: _number(value, int)
    if pa.types.is_floating(kind):
        return lambda value: _number(value, float)
    if pa.types.is_timestamp(kind):
        return _time
    return date.fromisoformat if pa.types.is_date(kind) else lambda value: value


def _number(value: Any, kind: type) -> Any:
    if type(value) is kind:
        return value
    if type(value) is str:
        return None if value.strip() in _MISSING else kind(value)
    if type(value) is bool or kind(value) != value:
        raise ValueError(value)
    return kind(value)


def _time(value: Any) -> datetime:
    if type(value) in (int, float):
        return datetime.fromtimestamp(value, UTC)
    moment = datetime.fromisoformat(value)
    return moment.replace(tzinfo=moment.tzinfo or UTC)
