"""Which values a PostgreSQL column keeps as they are.

Where a column's type is not simply that of its values, the server is asked whether each of them
would read back equal. That covers precisions, lengths, enums and domains alike.
"""

from dataclasses import dataclass
from typing import Any

import psycopg

from pointstamp.io.search import first_failure
from pointstamp.io.sql.chunks import NUMBERS, SPELLED, Kinds
from pointstamp.io.sql.database import Column, Misfit
from pointstamp.io.sql.postgresql_session import Session, cause_of
from pointstamp.support.wording import shown

_TYPES = {
    "boolean": "boolean",
    "integer": "bigint",
    "float": "double precision",
    "decimal": "numeric",
    "text": "text",
    "bytes": "bytea",
    "json": "json",  # jsonb would reorder keys and respell numbers.
    "uuid": "uuid",
    "date": "date",
    "time": "time without time zone",
    "zoned time": "time with time zone",
    "timestamp": "timestamp without time zone",
    "zoned timestamp": "timestamp with time zone",
}
_NUMERIC, _STRING, _BOOLEAN = "N", "S", "B"


@dataclass(frozen=True)
class PostgresqlColumn(Column):
    base_type: str
    """Without a length, a precision or a domain."""
    category: str
    """As in ``pg_type.typcategory``."""
    is_inferred: bool
    """Whether we chose its type, and so may change it."""


class _ChangedError(Exception):
    """A column would not keep some value."""


def type_for(kinds: Kinds) -> str:
    """A new column's type."""
    if len(kinds) == 1:
        return _TYPES[min(kinds)]
    return "numeric" if kinds and kinds <= NUMBERS else "text"


def misfit(
    session: Session, column: PostgresqlColumn, kinds: Kinds, values: list[Any]
) -> Misfit | None:
    if "text" in kinds:
        for position, value in enumerate(values):
            if type(value) is str and "\0" in value:
                return Misfit(position, "cannot hold the NUL character; use bytes")
    compared_as = _type_to_compare(column, kinds)
    if compared_as is None:
        return Misfit(_odd_one(column, values), f"cannot hold {' and '.join(sorted(kinds))} values")
    is_own_type = column.type == type_for(kinds) and "decimal" not in kinds
    if is_own_type or compared_as in ("boolean", "bytea"):
        return None

    def attempt(start: int, stop: int) -> None:
        _read_back(session, column, compared_as, values[start:stop])

    try:
        attempt(0, len(values))
    except _ChangedError as error:
        position, own = first_failure(len(values), attempt, error)
        return Misfit(position, str(own))
    return None


def _type_to_compare(column: PostgresqlColumn, kinds: Kinds) -> str | None:
    """The type in which a value must equal what reads back, if the column is for such values."""
    if kinds <= NUMBERS and column.category == _NUMERIC:
        return "numeric"
    if kinds <= SPELLED and column.category == _STRING:
        return "text"
    if kinds == {"json"} and column.base_type in ("json", "jsonb"):
        return "text" if column.base_type == "json" else "jsonb"
    if column.base_type == type_for(kinds) != "text":
        return column.base_type
    is_for_other_values = column.category in (_NUMERIC, _BOOLEAN) or (
        column.base_type in ("bytea", "json", "jsonb")
    )
    return "text" if kinds == {"text"} and not is_for_other_values else None


def _odd_one(column: PostgresqlColumn, values: list[Any]) -> int:
    """The value to blame in a column that holds a wrong kind."""
    by_category: dict[str, set[type]] = {_NUMERIC: {int, float}, _BOOLEAN: {bool}}
    usual = {bytes} if column.base_type == "bytea" else by_category.get(column.category, {str})
    present = [position for position, value in enumerate(values) if value is not None]
    return next((at for at in present if type(values[at]) not in usual), present[0])


def _read_back(
    session: Session, column: PostgresqlColumn, compared_as: str, values: list[Any]
) -> None:
    stored = f"given::{column.type.replace('%', '%%')}::text"
    query = (
        f"SELECT given, {stored} FROM unnest(%b::text[]) AS given "
        f"WHERE {stored}::{compared_as} IS DISTINCT FROM given::{compared_as} LIMIT 1"
    )
    texts = [str(value) for value in values if value is not None]
    if not texts:
        return
    try:
        with session.connection.transaction():  # A savepoint, so that a refusal spoils nothing.
            changed = session.run(query, [texts])
    except (psycopg.DataError, psycopg.IntegrityError) as error:
        raise _ChangedError(f"refuses it: {cause_of(error)}") from None
    for given, result in changed:
        raise _ChangedError(f"would turn {shown(given)} into {shown(result)}")
