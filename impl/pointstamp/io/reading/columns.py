"""Gives columns the names and types that an input declares, without changing a value.

The one exception is a time that is finer than a microsecond, which is rounded down.
"""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from pointstamp.io.reading.parser import MalformedError
from pointstamp.io.reading.spelling import Spelling, is_in_microseconds, is_number
from pointstamp.io.search import smaller_parts
from pointstamp.support.wording import listed, shown
from pointstamp.whole_rows import python_value


def folded(name: str) -> str:
    """A name without what people vary: letter case, spaces around it, and how accents are held."""
    return unicodedata.normalize("NFC", name.strip().casefold())


def positions_of(wanted: Sequence[str], names: Sequence[str]) -> list[int]:
    """Where each wanted column is among a file's. It must be there exactly once.

    An exact name is preferred, and otherwise one that is not itself wanted.
    """
    exact, alike, taken = defaultdict(list), defaultdict(list), set(wanted)
    for position, name in enumerate(names):
        exact[name].append(position)
        if name not in taken:
            alike[folded(name)].append(position)
    positions = []
    for name in wanted:
        found = exact.get(name) or alike.pop(folded(name), [])
        if not found:
            raise MalformedError(f"there is no column {shown(name)}; there are: {listed(names)}")
        if len(found) > 1 and not name:
            raise MalformedError(f"{len(found)} columns have no name, among {listed(names)}")
        if len(found) > 1:
            raise MalformedError(f"{len(found)} columns are named {shown(name)}")
        positions += found
    return positions


def distinct_names(names: Sequence[str]) -> list[str]:
    """A name that has come before gets its column's number.

    >>> distinct_names(["note", "", "note", ""])
    ['note', '', 'note_3', 'column_4']
    """
    taken, distinct = set(names), dict[str, None]()
    for number, name in enumerate(names, 1):
        own = name
        while own in distinct or (own != name and own in taken):
            own = f"{own or 'column'}_{number}"
        distinct[own] = None
    return list(distinct)


def whole_row_names(names: Sequence[str], declared: Sequence[str]) -> list[str]:
    """A file's names as its late rows have them: distinct, and spelled as they are declared."""
    spelled = dict(zip(positions_of(declared, names), declared, strict=True))
    return distinct_names([spelled.get(position, name) for position, name in enumerate(names)])


def conform(values: pa.Array, field: pa.Field, spelling: Spelling) -> pa.Array:
    """The values as the field's type. Text is parsed; other types convert only if none is lost."""
    if values.type == field.type:
        return values
    try:
        return _converted(values, field, spelling)
    except MalformedError as error:
        error.culprits = partial(_culprits, values, field, spelling)
        raise


def _culprits(values: pa.Array, field: pa.Field, spelling: Spelling) -> dict[int, MalformedError]:
    """Each distinct value is judged once. Sorting by shape brings the bad ones together."""
    if values.type != pa.string():
        return {}
    distinct = values.unique().drop_null()
    distinct = distinct.take(pc.sort_indices(pc.replace_substring_regex(distinct, r"\d+", "0")))
    errors: dict[str, MalformedError] = {}
    unjudged = [distinct]
    while unjudged:
        some = unjudged.pop()
        try:
            _converted(some, field, spelling)
        except MalformedError as error:
            if len(some) == 1:
                errors[some[0].as_py()] = error.with_traceback(None)
            else:
                unjudged += [some[part] for part in smaller_parts(len(some))]
    return {row: errors[text] for row, text in enumerate(values.to_pylist()) if text in errors}


def _converted(values: pa.Array, field: pa.Field, spelling: Spelling) -> pa.Array:
    try:
        values = plain(values)
        if values.null_count == len(values):
            return pa.nulls(len(values), field.type)
        if types.is_string(values.type) and not _is_text(field.type):
            return spelling.parse(values, field)
        if is_in_microseconds(field.type) and types.is_timestamp(values.type):
            values = _floored(values)
        if _converts(values.type, field.type):
            return values.cast(field.type)
    except pa.ArrowException:
        pass
    raise misfit(python_value(values[0]), field)


def _floored(times: pa.Array) -> pa.Array:
    if times.type.unit != "ns":
        return times
    return pc.floor_temporal(times.view(pa.timestamp("ns")), unit="microsecond").view(times.type)


def misfit(value: object, field: pa.Field) -> MalformedError:
    return MalformedError(
        f"column {shown(field.name)} holds {shown(value)}, which is not {_described(field.type)}"
    )


def plain(values: pa.Array) -> pa.Array:
    """The values without the storage choices of the program that wrote them."""
    if types.is_dictionary(values.type):
        values = values.dictionary_decode()
    if types.is_large_string(values.type) or types.is_string_view(values.type):
        return values.cast(pa.string())
    return values


def _converts(source: pa.DataType, target: pa.DataType) -> bool:
    """Whether Arrow's checked cast keeps the meaning. It would also make 2 true, or cut a time."""
    if _is_text(target):
        return _is_text(source) or bool(types.is_integer(source))
    if types.is_timestamp(target) and types.is_date(source):
        return True
    families = (
        is_number,
        types.is_timestamp,
        types.is_date,
        types.is_time,
        types.is_duration,
        types.is_nested,
    )
    return source == target or any(family(source) and family(target) for family in families)


def _is_text(kind: pa.DataType) -> bool:
    if types.is_dictionary(kind):
        kind = kind.value_type
    return kind in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())


def _described(kind: pa.DataType) -> str:
    if types.is_integer(kind):
        return f"an integer ({kind})"
    if types.is_floating(kind):
        return "a number"
    if types.is_boolean(kind):
        return "true or false"
    if types.is_date(kind):
        return "a date like 2024-01-31"
    if types.is_timestamp(kind):
        return "a time like 2024-01-31T12:00:00Z"
    return "text" if _is_text(kind) else f"of type {kind}"
