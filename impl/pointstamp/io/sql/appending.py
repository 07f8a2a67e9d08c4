"""Appending chunks to a table, without letting the database change a value."""

from pointstamp.io.sql.chunks import Chunk, Kinds, shown_row
from pointstamp.io.sql.database import Database, DatabaseError, Table
from pointstamp.io.writing.tables import Names, unfit_record
from pointstamp.support.wording import listed, shown


def append(database: Database, table: Table | None, chunks: list[Chunk], is_trial: bool) -> None:
    """Create the table if there is none, and add the rows. A trial only has to find any fault."""
    for names in {chunk["names"] for chunk in chunks}:
        check_names(database, table, names)
    if table is None:
        database.create(_kinds_by_column(database, chunks))
        table = _described(database)
    for chunk in chunks:
        for position in range(len(chunk["names"])):
            table = _fit(database, table, chunk, position)
        if table.may_refuse or not is_trial:
            database.insert(chunk)


def check_names(database: Database, table: Table | None, names: Names) -> None:
    seen = set()
    for name in names:
        database.check_name(name)
        folded = database.folded(name)
        if folded in seen:
            raise DatabaseError(f"two columns are named {shown(name)}")
        seen.add(folded)
        if table is not None and folded not in table.columns:
            known = listed([column.name for column in table.columns.values()])
            raise DatabaseError(f"the table has no column {shown(name)}; it has {known}")


def _kinds_by_column(database: Database, chunks: list[Chunk]) -> dict[str, Kinds]:
    spellings: dict[str, str] = {}
    columns: dict[str, Kinds] = {}
    for chunk in chunks:
        for name, kinds in zip(chunk["names"], chunk["kinds"], strict=True):
            name = spellings.setdefault(database.folded(name), name)
            columns[name] = columns.get(name, frozenset()) | kinds
    return columns


def _fit(database: Database, table: Table, chunk: Chunk, position: int) -> Table:
    """The table, once one of a chunk's columns fits it. Raises if that cannot be brought about."""
    name = database.folded(chunk["names"][position])
    kinds, values = chunk["kinds"][position], chunk["columns"][position]
    if not kinds:
        return table
    if database.settle(table.columns[name], kinds):
        table = _described(database)
    while misfit := database.misfit(table.columns[name], kinds, values):
        column = table.columns[name]
        if not database.widen(column, kinds):
            where = f"column {shown(column.name)} ({column.type or 'no type'})"
            record = shown_row(chunk, misfit.position)
            raise unfit_record(record, database.name, f"{where} {misfit.cause}")
        table = _described(database)
    return table


def _described(database: Database) -> Table:
    table = database.describe()
    if table is None:
        raise DatabaseError("the table has gone")
    return table
