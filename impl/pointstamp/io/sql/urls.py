"""From a URL to the sink for its table. A URL may hold a password, so no message quotes one."""

import os
from pathlib import Path
from urllib.parse import unquote

from pointstamp.errors import InputError
from pointstamp.io.sink import Sink
from pointstamp.io.sql.database import BOOKKEEPING, Database
from pointstamp.io.sql.table_sink import TableSink

_SQLITE_FORM = "sqlite:///FILE?table=NAME"
_POSTGRESQL_FORM = "postgresql://HOST/DATABASE?table=NAME"


def table_sink_for(url: str) -> Sink:
    scheme, _, rest = url.partition("://")
    if "\0" in rest:
        raise InputError(f"a {scheme}:// URL cannot hold a NUL character")
    place, _, query = rest.partition("?")
    options = [option for option in query.split("&") if option]
    database_for = _sqlite if scheme.lower() == "sqlite" else _postgresql
    return TableSink(database_for(place, options))


def _sqlite(place: str, options: list[str]) -> Database:
    from pointstamp.io.sql.sqlite import Sqlite

    table = _take_table(options, _SQLITE_FORM)
    if options:
        raise InputError(f"a SQLite URL has no other option than table: {_SQLITE_FORM}")
    host, _, file = place.partition("/")
    if host or file in ("", ":memory:"):
        raise InputError(
            "a SQLite URL names a file: sqlite:///relative.db?table=NAME "
            "or sqlite:////absolute.db?table=NAME"
        )
    name = _decoded(file, "file")
    return Sqlite(name, Path(os.path.expanduser(name)).absolute(), table)  # noqa: PTH111


def _postgresql(place: str, options: list[str]) -> Database:
    try:
        from pointstamp.io.sql.postgresql import Postgresql
    except ImportError as error:
        raise InputError(
            "writing to PostgreSQL needs psycopg: pip install 'pointstamp[postgresql]'"
        ) from error

    # Otherwise part of a password would pass for a host or a database, which messages do name.
    authority, _, database = place.partition("/")
    if authority.count("@") > 1 or "@" in database + "".join(options):
        raise InputError(
            "the PostgreSQL URL has a stray @; in a name or a password, "
            "write @ as %40, / as %2F and ? as %3F"
        )
    table = _take_table(options, _POSTGRESQL_FORM)
    schema = _take("schema", options)
    return Postgresql(f"postgresql://{place}?{'&'.join(options)}", schema, table)


def _take_table(options: list[str], form: str) -> str:
    table = _take("table", options)
    if not table:
        raise InputError(f"the URL names no table; write it as {form}")
    if table.lower() == BOOKKEEPING:
        raise InputError(f"the table {BOOKKEEPING} is pointstamp's own; choose another name")
    return table


def _take(key: str, options: list[str]) -> str | None:
    """Remove an option that is ours, and return its value."""
    found = [option for option in options if option.startswith(f"{key}=")]
    if not found:
        return None
    if len(found) > 1:
        raise InputError(f"the URL gives {key}= more than once")
    options.remove(found[0])
    return _decoded(found[0].partition("=")[2], key)


def _decoded(text: str, what: str) -> str:
    try:
        decoded = unquote(text, errors="strict")
        decoded.encode()
    except UnicodeError:
        raise InputError(f"the name of the {what} in the URL is not UTF-8") from None
    if "\0" in decoded:
        raise InputError(f"the name of the {what} in the URL holds a NUL character")
    return decoded
