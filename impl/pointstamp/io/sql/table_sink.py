"""Writes an output to a SQL table, exactly once.

Transactions that have rows are numbered from 1. The bookkeeping holds the number of the last one
that was applied, and changes together with the rows. So whoever commits a transaction again, at
whatever time, finds that there is nothing to do. A new job enters itself with the number 0, so that
a job that has applied nothing can be told from one whose bookkeeping was lost.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TypedDict

from pointstamp.errors import InputError, JobError, PointstampError
from pointstamp.io.sink import SinkContext, TransactionalSink
from pointstamp.io.sql.appending import append, check_names
from pointstamp.io.sql.chunks import Chunk, empty_chunk, encode, extend, length_of
from pointstamp.io.sql.database import BOOKKEEPING, Database, DatabaseError, Key, Table
from pointstamp.io.writing.tables import Names, encode_or_blame
from pointstamp_spec.vertex import Batch

_CHUNK_ROWS = 50_000
_KEPT = "The checkpoint keeps these rows, and writes them when the job is run again."
_START_AFRESH = "Put back the database that the job wrote to, or use a new checkpoint folder"


class Transaction(TypedDict):
    """Checkpoints store this, so its layout must not change."""

    number: int
    """Without chunks, the number of the last transaction that had any."""
    chunks: list[Chunk]


class TableSink(TransactionalSink):
    def __init__(self, database: Database) -> None:
        self._database = database
        self._declared: Names | None = None
        self._key: Key | None = None
        """None unless the job is exactly once."""
        self._number = 0
        self._chunks: list[Chunk] = []

    def _vet(self, context: SinkContext) -> None:
        saved = context.saved if context.exactly_once else None
        is_own = isinstance(saved, dict) and saved.keys() == {"number", "chunks"}
        if saved is not None and not is_own:
            raise self._mismatch("the job did not write this output to a table before")

    def open(self, context: SinkContext) -> None:
        self._vet(context)
        database = self._database
        self._declared = context.columns
        saved: Transaction | None = None
        if context.exactly_once:
            assert context.job is not None
            self._key = Key(context.job, context.output, database.table)
            saved = context.saved
        if saved is not None:
            self._number = saved["number"]
        try:
            with self._reported(InputError):
                database.check_name(database.table)
                database.connect(self._key and self._key.job, is_resumed=saved is not None)
                database.transact(partial(self._start, saved), keep=True, is_idempotent=True)
        except BaseException:
            database.close()
            raise

    def encoder(self) -> Callable[[Batch], Chunk | None]:
        return partial(encode_or_blame, partial(encode, self._declared), self._database.name)

    def write(self, epoch: int, records: Chunk | None) -> None:
        if records is None:
            return
        last = self._chunks[-1] if self._chunks else None
        if last is None or last["names"] != records["names"] or length_of(last) >= _CHUNK_ROWS:
            self._chunks.append(empty_chunk(records["names"]))
        extend(self._chunks[-1], records)

    def prepare(self, is_last: bool) -> Transaction:
        chunks, self._chunks = self._chunks, []
        if is_last and self._declared and not chunks and self._number == 0:
            chunks = [empty_chunk(self._declared)]
        if chunks:
            self._number += 1
        transaction = Transaction(number=self._number, chunks=chunks)
        if chunks and self._key is not None:
            # Rows that a checkpoint has saved must be written, so find their faults before it.
            with self._reported(JobError):
                trial = partial(self._try, transaction)
                self._database.transact(trial, keep=False, is_idempotent=True)
        return transaction

    def commit(self, transaction: Transaction) -> None:
        if not transaction["chunks"]:
            return
        is_saved = self._key is not None
        try:
            with self._reported(JobError):
                work = partial(self._apply, transaction)
                self._database.transact(work, keep=True, is_idempotent=is_saved)
        except JobError as error:
            if is_saved:
                raise JobError(f"{error}\n{_KEPT}") from None
            raise

    def close(self) -> None:
        self._database.close()

    def abort(self) -> None:
        self._database.close()

    def _start(self, saved: Transaction | None) -> None:
        applied = 0
        if self._key is not None:
            if saved is None and self._database.applied(self._key) is None:
                self._database.record(self._key, 0)
            may_be_pending = saved is not None and bool(saved["chunks"])
            applied = self._applied(self._key, self._number - 1 if may_be_pending else self._number)
            if applied > self._number:
                raise self._mismatch(
                    f"the database is ahead of the checkpoint: it has transaction {applied}, and "
                    f"the checkpoint ends at {self._number}",
                    advice="Resume from the job's newest checkpoint, or use a new folder",
                )
        table = self._table(must_exist=applied > 0)
        check_names(self._database, table, self._declared or ())

    def _try(self, transaction: Transaction) -> None:
        append(self._database, self._database.describe(), transaction["chunks"], is_trial=True)

    def _apply(self, transaction: Transaction) -> None:
        number = transaction["number"]
        if self._key is not None:
            if self._applied(self._key, at_least=number - 1) >= number:
                return
            self._database.record(self._key, number)
        table = self._table(must_exist=number > 1)
        append(self._database, table, transaction["chunks"], is_trial=False)

    def _applied(self, key: Key, at_least: int) -> int:
        applied = self._database.applied(key)
        if applied is None:
            raise self._mismatch(
                f"{BOOKKEEPING} has no entry for this job and table, so there is no telling "
                "which rows were written"
            )
        if applied < at_least:
            raise self._mismatch(
                f"the database is behind the checkpoint: it ends at transaction {applied}, and "
                f"the job has committed {at_least}"
            )
        return applied

    def _table(self, must_exist: bool) -> Table | None:
        table = self._database.describe()
        if table is None and must_exist:
            cause = "the table has gone, with the rows that the job wrote"
            raise self._mismatch(cause) if self._key else DatabaseError(cause)
        return table

    def _mismatch(self, cause: str, advice: str = _START_AFRESH) -> InputError:
        return InputError(f"cannot continue {self._database.name}: {cause}. {advice}")

    @contextmanager
    def _reported(self, kind: type[PointstampError]) -> Iterator[None]:
        try:
            yield
        except DatabaseError as error:
            raise kind(f"cannot write to {self._database.name}: {error}") from None
