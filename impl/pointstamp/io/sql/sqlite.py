"""A table in a SQLite file."""

import re
import sqlite3
import string
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from pointstamp.io.sql import sqlite_types
from pointstamp.io.sql.chunks import Chunk, Kinds
from pointstamp.io.sql.database import (
    BOOKKEEPING,
    LOCK_SECONDS,
    Column,
    Database,
    DatabaseError,
    Key,
    Misfit,
    Table,
    quoted,
)
from pointstamp.support.wording import first_line, shown

_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
# A word in a column's name may match too, which costs only a trial.
_CONSTRAINT = re.compile(r"\b(NOT|CHECK|UNIQUE|PRIMARY|STRICT|AS|VIRTUAL|TRIGGER)\b", re.IGNORECASE)
_STRICT = re.compile(r"\)[^()]*\bSTRICT\b[^()]*$", re.IGNORECASE)


class Sqlite(Database):
    def __init__(self, file: str, path: Path, table: str) -> None:
        self.name = f"the table {shown(table)} in {file}"
        self.table = table
        self._path = path

    def connect(self, job: str | None, is_resumed: bool) -> None:
        if not self._path.parent.is_dir():
            raise DatabaseError(f"there is no folder {self._path.parent}")
        if is_resumed and not self._path.exists():
            raise DatabaseError("the file has gone, with the rows that the job wrote")
        with _translated():
            self._connection = sqlite3.connect(
                self._path, timeout=LOCK_SECONDS, isolation_level=None
            )
            self._use_write_ahead_log()
            self._connection.execute("PRAGMA synchronous = FULL")
            self._connection.execute("PRAGMA fullfsync = ON")  # Without it, macOS only pretends.
        self._file = self._file_identity()

    def close(self) -> None:
        with suppress(AttributeError, sqlite3.Error):
            self._connection.close()

    def transact(self, work: Callable[[], None], *, keep: bool, is_idempotent: bool) -> None:
        # SQLite would go on writing to a file that no longer has a name.
        if self._file_identity() != self._file:
            raise DatabaseError("the file was removed or replaced while the job ran")
        with _translated():
            self._connection.execute("BEGIN IMMEDIATE")
            try:
                work()
                if keep:
                    self._connection.commit()
            finally:
                self._connection.rollback()

    def applied(self, key: Key) -> int | None:
        if not self._definitions(BOOKKEEPING):
            return None
        query = f"SELECT number FROM {BOOKKEEPING} WHERE (job, output, table_name) = (?, ?, ?)"
        rows = self._connection.execute(query, key).fetchall()
        return int(rows[0][0]) if rows else None

    def record(self, key: Key, number: int) -> None:
        self._connection.execute(
            f"CREATE TABLE IF NOT EXISTS {BOOKKEEPING} (job TEXT, output TEXT, table_name TEXT, "
            "number INTEGER NOT NULL, PRIMARY KEY (job, output, table_name)) WITHOUT ROWID"
        )
        self._connection.execute(f"REPLACE INTO {BOOKKEEPING} VALUES (?, ?, ?, ?)", (*key, number))

    def describe(self) -> Table | None:
        query = "SELECT name, type FROM pragma_table_info(?)"
        rows = self._connection.execute(query, [self.table]).fetchall()
        if not rows:
            return None
        definitions = self._definitions(self.table)
        is_strict = any(map(_STRICT.search, definitions))
        columns = {
            self.folded(name): Column(name, "" if is_strict and kind.upper() == "ANY" else kind)
            for name, kind in rows
        }
        return Table(columns, may_refuse=any(map(_CONSTRAINT.search, definitions)))

    def create(self, columns: Mapping[str, Kinds]) -> None:
        definitions = ", ".join(
            f"{quoted(name)} {sqlite_types.type_for(kinds)}".rstrip()
            for name, kinds in columns.items()
        )
        self._connection.execute(f"CREATE TABLE {quoted(self.table)} ({definitions})")

    def misfit(self, column: Column, kinds: Kinds, values: list[Any]) -> Misfit | None:
        return sqlite_types.misfit(column.type, kinds, values)

    def insert(self, chunk: Chunk) -> None:
        names = ", ".join(map(quoted, chunk["names"]))
        marks = ", ".join("?" * len(chunk["names"]))
        self._connection.executemany(
            f"INSERT INTO {quoted(self.table)} ({names}) VALUES ({marks})",
            zip(*chunk["columns"], strict=True),
        )

    def folded(self, name: str) -> str:
        return name.translate(_ASCII_LOWER)

    def _use_write_ahead_log(self) -> None:
        """So that readers and the job never wait for each other."""
        deadline = time.monotonic() + LOCK_SECONDS
        while True:
            try:
                self._connection.execute("PRAGMA journal_mode = WAL").fetchall()
                return
            except sqlite3.OperationalError as error:
                # This statement gives up at once when another process is writing.
                if not _is_busy(error) or time.monotonic() > deadline:
                    raise
            time.sleep(0.05)

    def _definitions(self, table: str) -> list[str]:
        """The statements that made a table, and its indexes and triggers."""
        query = "SELECT sql FROM sqlite_master WHERE tbl_name = ? COLLATE NOCASE AND sql NOT NULL"
        return [sql for (sql,) in self._connection.execute(query, [table])]

    def _file_identity(self) -> tuple[int, int] | None:
        try:
            status = self._path.stat()
        except OSError:
            return None
        return status.st_dev, status.st_ino


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        if _is_busy(error):
            raise DatabaseError(
                f"the file was still locked after {LOCK_SECONDS:g} s. Another process is writing "
                "to it, or was stopped while it did"
            ) from None
        raise DatabaseError(first_line(error)) from None


def _is_busy(error: sqlite3.Error) -> bool:
    return getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY")
