import threading
from contextlib import closing

import pytest

from pointstamp.errors import InputError, JobError
from pointstamp.io.sql import sqlite as sqlite_module
from tests.io.databases import Run, SqliteFile, numbers_in, written


@pytest.mark.parametrize("url", ["sqlite:///a%20b.db", "sqlite:///{}/a b.db", "SQLite:///~/a b.db"])
def test_a_file_is_relative_or_absolute(url, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    with Run(url.format(tmp_path) + "?table=t") as run:
        run.publish([1])
    assert numbers_in(SqliteFile(tmp_path / "a b.db")) == [1]


def test_a_path_that_is_no_database_is_refused_and_left_alone(tmp_path):
    (tmp_path / "a.csv").write_text("a,b\n" * 100)
    for name, cause in ("a.csv", "not a database"), ("absent/a.db", "no folder"), ("", "unable"):
        with pytest.raises(InputError, match=cause):
            Run(f"sqlite:///{tmp_path}/{name}?table=t")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["a,b\n" * 100]


def test_a_reader_and_the_job_do_not_wait_for_each_other(sqlite):
    with Run(sqlite.url()) as run, closing(sqlite.connect()) as reader:
        run.publish([1])
        reader.execute("BEGIN")
        assert reader.execute("SELECT * FROM t").fetchall() == [(1,)]
        run.publish([2])
        assert reader.execute("SELECT * FROM t").fetchall() == [(1,)]
        assert numbers_in(sqlite) == [1, 2]


def test_a_brief_lock_is_waited_for(sqlite):
    is_locked = threading.Event()

    def hold():
        with closing(sqlite.connect()) as other:
            other.execute("BEGIN IMMEDIATE")
            is_locked.set()
            threading.Event().wait(0.3)

    holder = threading.Thread(target=hold)
    holder.start()
    is_locked.wait()
    assert written(sqlite, [1]) == [(1,)]
    holder.join()


def test_a_lock_that_is_kept_gives_an_error_and_loses_nothing(sqlite, monkeypatch):
    monkeypatch.setattr(sqlite_module, "LOCK_SECONDS", 0.1)
    with Run(sqlite.url()) as run, closing(sqlite.connect()) as other:
        saved = run.prepare([1])
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(JobError, match=r"still locked after 0\.1 s"):
            run.sink.commit(saved)
        with pytest.raises(InputError, match="still locked"):
            Run(sqlite.url(), saved)
    with Run(sqlite.url(), saved) as run:
        run.sink.commit(saved)
    assert numbers_in(sqlite) == [1]


def test_a_file_that_has_gone_is_noticed_and_not_made_again(sqlite):
    with Run(sqlite.url()) as run:
        saved = run.publish([1])
        sqlite.path.unlink()
        with pytest.raises(JobError, match="removed or replaced"):
            run.publish([2])
    with pytest.raises(InputError, match="the file has gone"):
        Run(sqlite.url(), saved)
    assert not sqlite.path.exists()


def test_names_ignore_case_as_sqlite_does(sqlite):
    sqlite.run("CREATE TABLE T (Word TEXT)")
    assert written(sqlite, [{"WORD": "a"}]) == [("a",)]
    with pytest.raises(JobError, match="two columns are named"):
        written(sqlite, [{"word": "a", "Word": "b"}])


def test_a_strict_table_takes_anything_in_an_any_column(sqlite):
    sqlite.run("CREATE TABLE t (a ANY, b INTEGER) STRICT")
    assert written(sqlite, [{"a": "007"}]) == [("007", None)]
    with Run(sqlite.url()) as run, pytest.raises(JobError, match="cannot store REAL"):
        run.prepare([{"b": 1.5}])
