"""A connection to PostgreSQL that outlasts lost connections and stopped processes.

Every transaction of a job with checkpoints holds an advisory lock on that job. A process that was
stopped inside one would keep it for ever, even with a time-out on idle transactions, since a COPY
that waits for data is not idle. So whoever waits for the lock ends a session that has stalled.
That is always safe: the session's transaction is undone, and can be done again.
"""

import hashlib
import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from pointstamp.errors import InputError
from pointstamp.io.sql.database import LOCK_SECONDS, DatabaseError

STALL_SECONDS = 5.0
RETRY_PAUSES = (0.0, 0.5, 1.0, 2.0, 4.0, 8.0)
_IDLE_SECONDS = 20
_POLL_SECONDS = 0.05
_OLDEST_SERVER = 14

# So that a server that has vanished is noticed within about a minute.
_DEFAULTS = {
    "fallback_application_name": "pointstamp",
    "keepalives_idle": "30",
    "keepalives_interval": "10",
    "keepalives_count": "3",
    "tcp_user_timeout": "60000",
}

# Local to the transaction, so that they work through a connection pooler too.
_SETTINGS = """
    SELECT set_config('lock_timeout', %s, true),
        set_config('idle_in_transaction_session_timeout', %s, true),
        set_config('extra_float_digits', '3', true),
        set_config('DateStyle', 'ISO', true),
        CASE current_setting('synchronous_commit')
            WHEN 'off' THEN set_config('synchronous_commit', 'on', true) END
"""

_HOLDER_WAITING_FOR_ITS_CLIENT = """
    SELECT pid, activity.state_change, copying.bytes_processed
    FROM pg_locks AS locks
        JOIN pg_stat_activity AS activity USING (pid)
        LEFT JOIN pg_stat_progress_copy AS copying USING (pid)
    WHERE locks.locktype = 'advisory' AND locks.granted AND locks.objsubid = 1
        AND (locks.classid::bigint << 32 | locks.objid::bigint) = %s
        AND activity.datname = current_database() AND activity.wait_event_type = 'Client'
"""


class Session:
    def __init__(self, url: str) -> None:
        try:
            given = conninfo_to_dict(url)
        except (psycopg.Error, UnicodeError):
            # The library's message quotes the URL.
            raise InputError(
                "the PostgreSQL URL is malformed, or has an option that libpq does not know; "
                "in a name or a password, write % as %25 and & as %26"
            ) from None
        self._options: dict[str, Any] = {**_DEFAULTS, **given, "client_encoding": "UTF8"}
        if "PGCONNECT_TIMEOUT" not in os.environ:
            self._options.setdefault("connect_timeout", "10")
        self._lock: int | None = None
        port = f":{given['port']}" if "port" in given else ""
        self.place = f"postgresql://{given.get('host', '')}{port}/{given.get('dbname', '')}"
        """The URL without credentials."""

    def open(self, job: str | None) -> None:
        if job is not None:
            digest = hashlib.sha256(f"pointstamp {job}".encode()).digest()
            self._lock = int.from_bytes(digest[:8]) >> 1
        try:
            self._connect()
        except psycopg.Error as error:
            raise DatabaseError(cause_of(error)) from None
        if self.connection.info.server_version < _OLDEST_SERVER * 10_000:
            raise DatabaseError(f"the server is older than PostgreSQL {_OLDEST_SERVER}")

    def close(self) -> None:
        with suppress(AttributeError):
            self.connection.close()

    def run(self, statement: str, values: Sequence[Any] | None = None) -> list[tuple[Any, ...]]:
        """The rows of a statement. If it takes values, any other % in it must be doubled."""
        cursor = self.connection.execute(statement.encode(), values)
        return cursor.fetchall() if cursor.description else []

    def transact(self, work: Callable[[], None], *, keep: bool, is_idempotent: bool) -> None:
        pauses = iter(RETRY_PAUSES)
        while True:
            is_committing = False
            try:
                if self.connection.closed:
                    self._connect()
                self._begin()
                work()
                # A trial must meet deferred constraints too.
                self.run("SET CONSTRAINTS ALL IMMEDIATE")
                is_committing = keep
                self.run("COMMIT" if keep else "ROLLBACK")
                return
            except psycopg.Error as error:
                is_lost = self.connection.closed
                if is_lost and is_committing and not is_idempotent:
                    raise DatabaseError(
                        "the connection was lost during a commit, so the last rows may or may not "
                        f"be in the table: {cause_of(error)}"
                    ) from None
                pause = next(pauses, None) if is_lost or _lost_a_race(error) else None
                if pause is None:
                    raise DatabaseError(cause_of(error)) from None
            finally:
                self._undo_any_transaction()
            time.sleep(pause)

    def _connect(self) -> None:
        self.connection = psycopg.connect(autocommit=True, prepare_threshold=None, **self._options)

    def _begin(self) -> None:
        # At a stricter level, what is read after the lock could date from before it.
        self.run("BEGIN ISOLATION LEVEL READ COMMITTED")
        self.run(_SETTINGS, [f"{LOCK_SECONDS}s", f"{_IDLE_SECONDS}s"])
        if self._lock is not None:
            self._take_lock()

    def _take_lock(self) -> None:
        started = last_change = time.monotonic()
        last_seen = None
        while not self.run("SELECT pg_try_advisory_xact_lock(%s)", [self._lock])[0][0]:
            self.run("SELECT pg_stat_clear_snapshot()")
            seen = self.run(_HOLDER_WAITING_FOR_ITS_CLIENT, [self._lock])
            now = time.monotonic()
            if not seen or seen != last_seen:
                last_seen, last_change = seen, now
            elif now - last_change > STALL_SECONDS:
                self.run("SELECT pg_terminate_backend(%s)", [seen[0][0]])
            if now - started > LOCK_SECONDS:
                raise DatabaseError(
                    f"another process of this job still had a transaction open after "
                    f"{LOCK_SECONDS:g} s"
                )
            time.sleep(_POLL_SECONDS)

    def _undo_any_transaction(self) -> None:
        if self.connection.info.transaction_status != psycopg.pq.TransactionStatus.IDLE:
            try:
                self.run("ROLLBACK")
            except psycopg.Error:
                self.connection.close()


def cause_of(error: psycopg.Error) -> str:
    if isinstance(error, psycopg.errors.LockNotAvailable):
        return f"another session still held a lock after {LOCK_SECONDS:g} s"
    said = error.diag.message_primary, error.diag.message_detail
    text = ": ".join(filter(None, said)) or str(error).partition("\n")[0]
    return " ".join(text.split())[:400]


def _lost_a_race(error: psycopg.Error) -> bool:
    """Whether the transaction was a deadlock's victim, or another has just made the same table."""
    if isinstance(error, psycopg.errors.UniqueViolation):
        return error.diag.schema_name == "pg_catalog"
    errors = psycopg.errors
    return isinstance(
        error, errors.DeadlockDetected | errors.DuplicateTable | errors.DuplicateObject
    )
