import os

import pytest

from pointstamp.io.reading import parsers
from tests.io.databases import PostgresqlServer, SqliteFile


@pytest.fixture
def set_block_size(monkeypatch):
    def set_size(size):
        monkeypatch.setattr(parsers, "ARROW_BLOCK", size)
        monkeypatch.setattr(parsers, "LIST_BLOCK", size)

    return set_size


@pytest.fixture(params=[5, 1 << 20], ids=["tiny blocks", "one block"])
def any_block_size(request, set_block_size):
    set_block_size(request.param)


@pytest.fixture(scope="session")
def postgresql_server():
    if not os.environ.get("POINTSTAMP_TEST_POSTGRESQL"):
        pytest.skip("needs a PostgreSQL server's programs; run tox -e postgresql")
    server = PostgresqlServer()
    yield server
    server.remove()


@pytest.fixture
def postgresql(postgresql_server):
    return postgresql_server.new_database()


@pytest.fixture
def sqlite(tmp_path):
    return SqliteFile(tmp_path / "out.db")


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request):
    return request.getfixturevalue(request.param)
