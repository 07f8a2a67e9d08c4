"""Real databases for the SQL sink, and a driver that calls it as the runtime does."""

import os
import pickle
import shutil
import signal
import sqlite3
import subprocess
import tempfile
import time
import uuid
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

import cloudpickle

from pointstamp.io.paths import sink_for
from pointstamp.io.sink import SinkContext

PASSWORD = "hunter2"


class SqliteFile:
    kind = "sqlite"

    def __init__(self, path):
        self.path = path

    def url(self, table="t"):
        return f"sqlite:///{self.path}?table={quote(table)}"

    def connect(self):
        return sqlite3.connect(self.path, isolation_level=None)

    def run(self, statement):
        with closing(self.connect()) as connection:
            return connection.execute(statement).fetchall()

    def tables(self):
        return {name for (name,) in self.run("SELECT name FROM sqlite_master WHERE type = 'table'")}

    def columns(self):
        return dict(self.run("SELECT name, type FROM pragma_table_info('t')"))


class PostgresqlDatabase:
    kind = "postgresql"

    def __init__(self, server, name):
        self.server, self.name = server, name

    def url(self, table="t", user="tester", password=PASSWORD):
        host = quote(str(self.server.folder), safe="")
        return f"postgresql://{user}:{password}@{host}/{self.name}?table={quote(table)}"

    def connect(self):
        import psycopg

        return psycopg.connect(self.url().partition("?")[0], autocommit=True)

    def run(self, statement):
        with self.connect() as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else []

    def tables(self):
        found = self.run("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
        return {name for (name,) in found}

    def columns(self):
        query = (
            "SELECT column_name, data_type FROM information_schema.columns "
            "WHERE table_name = 't' ORDER BY ordinal_position"
        )
        return dict(self.run(query))


class PostgresqlServer:
    """A server that listens only on a socket in its own folder."""

    def __init__(self):
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True)
        initdb = shutil.which("initdb") or next(iter(debian), None)
        assert initdb, "PostgreSQL's initdb is not installed"
        self._programs = Path(initdb).resolve().parent
        # A socket's path must be short, and PostgreSQL will not run as root.
        self.folder = Path(tempfile.mkdtemp(prefix="pointstamp-", dir="/tmp"))
        self._user = "nobody" if os.geteuid() == 0 else None
        if self._user:
            shutil.chown(self.folder, self._user)
        (self.folder / "password").write_text(PASSWORD)
        (self.folder / "password").chmod(0o644)
        options = "-D data -U tester --pwfile password -A scram-sha-256 -E UTF8 --locale C -N"
        assert self._spawn("initdb", *options.split()).wait() == 0, self._log()
        self.start()

    def start(self):
        import psycopg

        # Only the server crashes here, never the machine, so it need not wait for the disk.
        options = "-D", "data", "-k", str(self.folder), "-c", "listen_addresses=", "-c", "fsync=off"
        self._process = self._spawn("postgres", *options)
        while True:
            assert self._process.poll() is None, self._log()
            try:
                PostgresqlDatabase(self, "postgres").run("SELECT 1")
                return
            except psycopg.OperationalError:
                time.sleep(0.05)

    def crash(self):
        """Stop at once, and lose what is only in memory. The next start recovers from the log."""
        self._process.send_signal(signal.SIGQUIT)
        self._process.wait()

    def remove(self):
        self.crash()
        shutil.rmtree(self.folder)

    def new_database(self):
        name = f"test_{uuid.uuid4().hex}"
        PostgresqlDatabase(self, "postgres").run(f"CREATE DATABASE {name}")
        return PostgresqlDatabase(self, name)

    def _spawn(self, program, *arguments):
        with (self.folder / "log").open("a") as log:
            command = [self._programs / program, *arguments]
            return subprocess.Popen(
                command, cwd=self.folder, user=self._user, stdout=log, stderr=log
            )

    def _log(self):
        return (self.folder / "log").read_text()


class Run:
    """One invocation of a job, as its sink sees it. Without a job, it has no checkpoints."""

    def __init__(self, url, saved=None, job="job", columns=None, output="output"):
        self.sink = sink_for(url)
        exactly_once = job is not None
        self.sink.open(SinkContext(output, columns, True, job, exactly_once, saved))
        self._encode = pickle.loads(cloudpickle.dumps(self.sink.encoder()))
        self.saved = saved

    def prepare(self, *batches, is_last=False):
        for batch in batches:
            self.sink.write(0, stored(self._encode(batch)))
        self.saved = stored(self.sink.prepare(is_last))
        return self.saved

    def publish(self, *batches, is_last=False):
        self.sink.commit(self.prepare(*batches, is_last=is_last))
        return self.saved

    def __enter__(self):
        return self

    def __exit__(self, kind, error, trace):
        if error is None:
            self.sink.close()
        else:
            self.sink.abort()


def stored(value):
    """A value after its way through a checkpoint, which must not depend on our classes."""
    data = pickle.dumps(value)
    assert b"pointstamp" not in data
    assert PASSWORD.encode() not in data
    return pickle.loads(data)


def written(database, *transactions, columns=None, job=None):
    """The table's rows, after each batch was written in a transaction of its own."""
    with Run(database.url(), job=job, columns=columns) as run:
        for batch in transactions:
            run.publish(batch)
        run.publish(is_last=True)
    return database.run("SELECT * FROM t")


def numbers_in(database):
    return sorted(value for (value,) in database.run("SELECT * FROM t"))
