"""A table in PostgreSQL."""

from collections.abc import Callable, Mapping
from typing import Any

from pointstamp.io.sql import postgresql_types
from pointstamp.io.sql.chunks import NUMBERS, Chunk, Kinds
from pointstamp.io.sql.database import (
    BOOKKEEPING,
    Column,
    Database,
    DatabaseError,
    Key,
    Misfit,
    Table,
    quoted,
)
from pointstamp.io.sql.postgresql_session import Session
from pointstamp.io.sql.postgresql_types import PostgresqlColumn, type_for
from pointstamp.support.wording import shown

_LONGEST_NAME = 63
_INFERRED = "Type inferred by pointstamp"
"""The comment on a column that we may widen. Databases store it, so it must not change."""

_COLUMNS = """
    SELECT attname, format_type(atttypid, atttypmod),
        format_type(coalesce(nullif(typbasetype, 0), atttypid), NULL), typcategory::text,
        coalesce(col_description(attrelid, attnum) = %s, false),
        attnotnull OR atthasdef OR typtype = 'd'
    FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid
    WHERE attrelid = to_regclass(%s) AND attnum > 0 AND NOT attisdropped
    ORDER BY attnum
"""

_MAY_REFUSE = """
    SELECT relkind <> 'r' OR relchecks > 0 OR relhasindex OR relhastriggers OR relrowsecurity
        OR NOT has_table_privilege(oid, 'INSERT') OR current_setting('server_encoding') <> 'UTF8'
    FROM pg_class WHERE oid = to_regclass(%s)
"""


class Postgresql(Database):
    def __init__(self, url: str, schema: str | None, table: str) -> None:
        self._session = Session(url)
        self._run = self._session.run
        self._schema = schema
        self.table = table
        self.name = f"the table {shown(table)} in {self._session.place}"
        prefix = "" if schema is None else f"{quoted(schema)}."
        self._table = prefix + quoted(table)
        self._bookkeeping = prefix + BOOKKEEPING

    def connect(self, job: str | None, is_resumed: bool) -> None:
        if self._schema is not None:
            self.check_name(self._schema)
        self._session.open(job)
        self.transact(self._check_place, keep=False, is_idempotent=True)

    def close(self) -> None:
        self._session.close()

    def transact(self, work: Callable[[], None], *, keep: bool, is_idempotent: bool) -> None:
        self._session.transact(work, keep=keep, is_idempotent=is_idempotent)

    def applied(self, key: Key) -> int | None:
        if not self._exists(self._bookkeeping):
            return None
        rows = self._run(
            f"SELECT number FROM {self._bookkeeping.replace('%', '%%')} "
            "WHERE (job, output, table_name) = (%s, %s, %s)",
            key,
        )
        return int(rows[0][0]) if rows else None

    def record(self, key: Key, number: int) -> None:
        # IF NOT EXISTS would need the right to create tables, even when it does exist.
        if not self._exists(self._bookkeeping):
            self._run(
                f"CREATE TABLE {self._bookkeeping} (job text, output text, table_name text, "
                "number bigint NOT NULL, PRIMARY KEY (job, output, table_name))"
            )
        self._run(
            f"INSERT INTO {self._bookkeeping.replace('%', '%%')} VALUES (%s, %s, %s, %s) "
            "ON CONFLICT (job, output, table_name) DO UPDATE SET number = excluded.number",
            [*key, number],
        )

    def describe(self) -> Table | None:
        found = self._run(_MAY_REFUSE, [self._table])
        if not found:
            return None
        rows = self._run(_COLUMNS, [_INFERRED, self._table])
        columns = {row[0]: PostgresqlColumn(*row[:-1]) for row in rows}
        return Table(columns, may_refuse=found[0][0] or any(row[-1] for row in rows))

    def create(self, columns: Mapping[str, Kinds]) -> None:
        definitions = (f"{quoted(name)} {type_for(kinds)}" for name, kinds in columns.items())
        self._run(f"CREATE TABLE {self._table} ({', '.join(definitions)})")
        for name in columns:
            self._run(f"COMMENT ON COLUMN {self._table}.{quoted(name)} IS '{_INFERRED}'")

    def misfit(self, column: Column, kinds: Kinds, values: list[Any]) -> Misfit | None:
        assert isinstance(column, PostgresqlColumn)
        return postgresql_types.misfit(self._session, column, kinds, values)

    def settle(self, column: Column, kinds: Kinds) -> bool:
        assert isinstance(column, PostgresqlColumn)
        wanted = type_for(kinds)
        if not column.is_inferred or column.type != "text" or wanted == "text":
            return False
        if self._has_values(column):
            return False
        self._run(f"LOCK TABLE {self._table}")
        if self._has_values(column):  # Somebody else may have added one before the lock.
            return False
        self._change_type(column, wanted, using="NULL")
        return True

    def widen(self, column: Column, kinds: Kinds) -> bool:
        assert isinstance(column, PostgresqlColumn)
        is_narrow = column.type in ("bigint", "double precision")
        if not (column.is_inferred and is_narrow and kinds <= NUMBERS):
            return False
        # By way of text, since the direct cast rounds a float to 15 digits.
        self._change_type(column, "numeric", using=f"{quoted(column.name)}::text::numeric")
        return True

    def insert(self, chunk: Chunk) -> None:
        statement = f"COPY {self._table} ({', '.join(map(quoted, chunk['names']))}) FROM STDIN"
        with self._session.connection.cursor() as cursor, cursor.copy(statement.encode()) as copy:
            for row in zip(*chunk["columns"], strict=True):
                copy.write_row(row)

    def check_name(self, name: str) -> None:
        super().check_name(name)
        if len(name.encode()) > _LONGEST_NAME:
            raise DatabaseError(f"the name {shown(name)} is longer than {_LONGEST_NAME} bytes")

    def _check_place(self) -> None:
        """Find out at the start whether a missing table could be created."""
        if not self._exists(self._table):
            self._run(f"CREATE TABLE {self._table} ()")

    def _exists(self, table: str) -> bool:
        return self._run("SELECT to_regclass(%s)", [table])[0][0] is not None

    def _has_values(self, column: Column) -> bool:
        name = quoted(column.name)
        return bool(self._run(f"SELECT 1 FROM {self._table} WHERE {name} IS NOT NULL LIMIT 1"))

    def _change_type(self, column: Column, new_type: str, using: str) -> None:
        name = quoted(column.name)
        self._run(f"ALTER TABLE {self._table} ALTER {name} TYPE {new_type} USING {using}")
