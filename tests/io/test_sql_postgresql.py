import os
import pickle
import signal
import subprocess
import sys
import threading
import traceback
import uuid

import pytest

from pointstamp.errors import InputError, JobError
from pointstamp.io.paths import sink_for
from tests.io.databases import PASSWORD, Run, numbers_in, written

OTHERS = "FROM pg_stat_activity WHERE application_name = 'pointstamp'"

# Commits a transaction, and stops itself on the way, as a machine that is suspended would.
ZOMBIE = """
import os, pickle, signal, sys
import psycopg
from tests.io.databases import Run

url, saved, owner, method = pickle.load(sys.stdin.buffer)
with Run(url, saved) as run:
    original = getattr(getattr(psycopg, owner), method)

    def stop_once(*arguments, **options):
        setattr(getattr(psycopg, owner), method, original)
        os.kill(os.getpid(), signal.SIGSTOP)
        return original(*arguments, **options)

    setattr(getattr(psycopg, owner), method, stop_once)
    run.sink.commit(saved)
"""


@pytest.fixture
def session(postgresql):
    from pointstamp.io.sql import postgresql_session

    return postgresql_session


def lose_connection_at_commit(session, monkeypatch, is_committed):
    run = session.Session.run

    def losing(self, statement, values=None):
        if statement == "COMMIT":
            monkeypatch.setattr(session.Session, "run", run)
            if is_committed:
                run(self, statement)
            statement = "SELECT pg_terminate_backend(pg_backend_pid())"
        return run(self, statement, values)

    monkeypatch.setattr(session.Session, "run", losing)


def test_without_psycopg_the_error_is_the_install_command(monkeypatch):
    for name in [name for name in sys.modules if name.startswith("pointstamp.io.sql.postgresql")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(InputError, match=r"pip install 'pointstamp\[postgresql\]'"):
        sink_for("postgresql://localhost/db?table=t")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("?table=t", "", "names no table"),
        (PASSWORD, f"{PASSWORD}x", "password authentication failed"),
        (PASSWORD, f"a@{PASSWORD}", "stray @"),
        (PASSWORD, f"a/{PASSWORD}", "stray @"),
        (PASSWORD, f"a?{PASSWORD}", "stray @"),
        (PASSWORD, f"{PASSWORD}%zz", "malformed"),
        (PASSWORD, f"{PASSWORD}%ff", "malformed"),
        ("table=t", f"table=t&password=a&{PASSWORD}", "malformed"),
        ("table=t", "table=t&connect_timeout=soon", "connect_timeout"),
        ("table=t", "table=t&schema=absent", 'schema "absent" does not exist'),
        ("table=t", f"table={'t' * 64}", "longer than 63 bytes"),
        ("/test_", "/absent_", "does not exist"),
        ("/test_", "%2Fabsent/test_", "No such file or directory"),
    ],
)
def test_a_bad_url_fails_at_the_start_without_its_password(postgresql, old, new, cause):
    url = postgresql.url().replace(old, new)
    with pytest.raises(InputError, match=cause) as caught:
        Run(url)
    assert PASSWORD not in "".join(traceback.format_exception(caught.value))


def test_a_schema_holds_the_table_and_its_bookkeeping(postgresql):
    postgresql.run('CREATE SCHEMA "My %s"')
    url = postgresql.url().replace("postgresql://", "postgres://") + "&schema=My%20%25s"
    with Run(url) as run:
        saved = run.publish([1])
    with Run(url, saved) as run:
        run.sink.commit(saved)
    assert (postgresql.run('SELECT * FROM "My %s".t'), postgresql.tables()) == ([(1,)], set())


def test_a_role_needs_no_more_rights_than_the_docs_say(postgresql):
    role = f"role_{uuid.uuid4().hex}"
    url = postgresql.url(user=role)
    postgresql.run(f"CREATE ROLE {role} LOGIN PASSWORD '{PASSWORD}'")
    postgresql.run("REVOKE CREATE ON SCHEMA public FROM PUBLIC")
    with pytest.raises(InputError, match="permission denied for schema"):
        Run(url, job=None)
    written(postgresql, [1], job="the owner's")
    postgresql.run(f"GRANT SELECT, INSERT, UPDATE ON pointstamp_commits TO {role}")
    with Run(url) as run, pytest.raises(JobError, match="permission denied for table t"):
        run.prepare([2])
    postgresql.run(f"GRANT INSERT ON t TO {role}")
    with Run(url) as run:
        run.publish([3])
    assert numbers_in(postgresql) == [1, 3]


def test_a_deferred_constraint_fails_before_the_checkpoint(postgresql):
    postgresql.run("CREATE TABLE known (n bigint PRIMARY KEY)")
    postgresql.run("CREATE TABLE t (value bigint REFERENCES known INITIALLY DEFERRED)")
    with Run(postgresql.url()) as run, pytest.raises(JobError, match="foreign key"):
        run.prepare([1])


@pytest.mark.parametrize("where", [("Cursor", "copy"), ("Copy", "write_row")], ids=["idle", "COPY"])
def test_a_zombie_stopped_inside_a_transaction_does_not_block_the_job(
    postgresql, session, monkeypatch, request, where
):
    monkeypatch.setattr(session, "STALL_SECONDS", 0.3)
    with Run(postgresql.url()) as run:
        saved = run.prepare([1, 2])
    command = [sys.executable, "-c", ZOMBIE]
    with subprocess.Popen(command, stdin=subprocess.PIPE, cwd=request.config.rootpath) as zombie:
        try:
            zombie.stdin.write(pickle.dumps((postgresql.url(), saved, *where)))
            zombie.stdin.close()
            assert os.WIFSTOPPED(os.waitpid(zombie.pid, os.WUNTRACED)[1])
            assert postgresql.run(f"SELECT backend_xid IS NOT NULL {OTHERS}") == [(True,)]
            with Run(postgresql.url(), saved) as run:
                run.sink.commit(saved)
                run.publish([3])
        finally:
            zombie.send_signal(signal.SIGCONT)
    assert zombie.returncode == 0
    assert numbers_in(postgresql) == [1, 2, 3]


def test_a_lock_that_somebody_else_keeps_gives_an_error(postgresql, session, monkeypatch):
    monkeypatch.setattr(session, "LOCK_SECONDS", 0.5)
    with Run(postgresql.url()) as run, postgresql.connect() as other:
        run.publish([1])
        with other.transaction():
            other.execute("LOCK TABLE t")
            with pytest.raises(JobError, match="still held a lock"):
                run.publish([2])
        run.sink.commit(run.saved)
    assert numbers_in(postgresql) == [1, 2]


@pytest.mark.parametrize("job", [None, "job"])
def test_a_connection_lost_between_transactions_is_made_again(postgresql, job):
    with Run(postgresql.url(), job=job) as run:
        run.publish([1])
        assert (True,) in postgresql.run(f"SELECT pg_terminate_backend(pid, 5000) {OTHERS}")
        run.publish([2])
    assert numbers_in(postgresql) == [1, 2]


@pytest.mark.parametrize("is_committed", [False, True])
def test_a_commit_without_an_answer_is_repeated_safely(
    postgresql, session, monkeypatch, is_committed
):
    with Run(postgresql.url()) as run:
        lose_connection_at_commit(session, monkeypatch, is_committed)
        run.publish([1])
    assert numbers_in(postgresql) == [1]


def test_without_bookkeeping_such_a_commit_is_not_repeated(postgresql, session, monkeypatch):
    with Run(postgresql.url(), job=None) as run:
        lose_connection_at_commit(session, monkeypatch, is_committed=True)
        with pytest.raises(JobError, match="may or may not be in the table"):
            run.publish([1])
    assert numbers_in(postgresql) == [1]


def test_a_job_outlasts_a_crash_of_a_server_that_does_not_sync_by_default(postgresql):
    postgresql.run(f"ALTER DATABASE {postgresql.name} SET synchronous_commit = off")
    with Run(postgresql.url()) as run:
        run.publish([1])
        postgresql.server.crash()
        restart = threading.Timer(0.3, postgresql.server.start)
        restart.start()
        try:
            run.publish([2])
        finally:
            restart.join()
    assert numbers_in(postgresql) == [1, 2]


def test_a_server_that_stays_away_is_given_up(postgresql, session, monkeypatch):
    monkeypatch.setattr(session, "RETRY_PAUSES", (0, 0))
    with Run(postgresql.url()) as run:
        saved = run.prepare([1])
        postgresql.server.crash()
        try:
            with pytest.raises(JobError, match=r"(?s)connection.*The checkpoint keeps") as caught:
                run.sink.commit(saved)
        finally:
            postgresql.server.start()
    assert PASSWORD not in str(caught.value)
    with Run(postgresql.url(), saved) as run:
        run.sink.commit(saved)
    assert numbers_in(postgresql) == [1]
