"""What the sink needs of a database."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from pointstamp.io.sql.chunks import Chunk, Kinds

BOOKKEEPING = "pointstamp_commits"
"""The table that says, for each job, output and table, which transaction was applied last."""

LOCK_SECONDS = 30.0
"""How long to wait for a lock that somebody else holds."""

_UNSTORABLE = re.compile(r"[\x00\ud800-\udfff]")


class DatabaseError(Exception):
    """The database refused or failed. The text is the cause, and holds no credentials."""


class Key(NamedTuple):
    """Of a row in the bookkeeping."""

    job: str
    output: str
    table: str


@dataclass(frozen=True)
class Column:
    name: str
    type: str


@dataclass(frozen=True)
class Table:
    columns: Mapping[str, Column]
    """By `Database.folded` name."""
    may_refuse: bool
    """Whether rows of the right types might still be refused, for example by a constraint."""


class Misfit(NamedTuple):
    """A value that a column would refuse or change."""

    position: int
    cause: str


class Database(ABC):
    """One table of one database. The methods from `applied` on are for use within `transact`."""

    name: str
    """For messages."""
    table: str

    @abstractmethod
    def connect(self, job: str | None, is_resumed: bool) -> None: ...

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def transact(self, work: Callable[[], None], *, keep: bool, is_idempotent: bool) -> None:
        """Do some work in a transaction, while no other process of this job has one.

        Its changes are made durable if `keep`, and undone otherwise. The work may be started
        several times, but only idempotent work is repeated when it may have been committed.
        """

    @abstractmethod
    def applied(self, key: Key) -> int | None:
        """The number of the last transaction that was applied, if the bookkeeping has one."""

    @abstractmethod
    def record(self, key: Key, number: int) -> None: ...

    @abstractmethod
    def describe(self) -> Table | None:
        """The table, if it exists."""

    @abstractmethod
    def create(self, columns: Mapping[str, Kinds]) -> None: ...

    @abstractmethod
    def misfit(self, column: Column, kinds: Kinds, values: list[Any]) -> Misfit | None: ...

    @abstractmethod
    def insert(self, chunk: Chunk) -> None: ...

    def settle(self, column: Column, kinds: Kinds) -> bool:
        """Give a type to a column that was created before it had values, if this is one."""
        return False

    def widen(self, column: Column, kinds: Kinds) -> bool:
        """Change a column's type to suit more kinds, if it is ours to change and loses nothing."""
        return False

    def folded(self, name: str) -> str:
        """The same for any two names that mean the same column."""
        return name

    def check_name(self, name: str) -> None:
        """Refuse a name that the database would not keep as it is."""
        if not name or _UNSTORABLE.search(name):
            raise DatabaseError(f"{name!r} cannot be a name in SQL")


def quoted(name: str) -> str:
    """A name as an identifier.

    >>> print(quoted('a "b"; --'))
    "a ""b""; --"
    """
    return '"' + name.replace('"', '""') + '"'
