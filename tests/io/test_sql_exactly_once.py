import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from pointstamp.errors import InputError, JobError
from tests.io.databases import Run, numbers_in


def after(database, *batches):
    """The last transaction of a job that has published these batches."""
    with Run(database.url()) as run:
        run.prepare()
        for batch in batches:
            run.publish(batch)
    return run.saved


def resume(database, saved):
    with Run(database.url(), saved) as run:
        run.sink.commit(saved)


def test_a_prepared_transaction_shows_nothing(database):
    with Run(database.url()) as run:
        run.prepare([1])
        assert "t" not in database.tables()
        run.sink.commit(run.saved)
        run.prepare([2])
        assert numbers_in(database) == [1]


@pytest.mark.parametrize("seed", range(3))
def test_crashes_and_zombies_neither_lose_nor_repeat_a_row(database, seed):
    chance = random.Random(seed)
    runs = [Run(database.url())]
    history, expected = [runs[0].prepare()], []
    for step in range(30):
        batch = [10 * step + n for n in range(chance.randrange(3))]
        transaction = runs[-1].prepare(batch)
        crash = chance.choice([None, None, "before saving", "before commit", "after commit"])
        if crash != "before saving":
            history.append(transaction)
            expected += batch
        if crash in (None, "after commit"):
            runs[-1].sink.commit(transaction)
        if crash:
            runs.append(Run(database.url(), history[-1]))
            runs[-1].sink.commit(history[-1])
        chance.choice(runs).sink.commit(chance.choice(history))
    for run in runs:
        run.sink.close()
    assert len(runs) > 5
    assert numbers_in(database) == expected


def test_runs_that_commit_at_the_same_moment_write_once(database):
    with Run(database.url()) as first:
        saved = first.prepare()
        transactions = [first.prepare(list(range(n, n + 500))) for n in range(0, 5_000, 500)]
    together = threading.Barrier(4, timeout=60)

    def commit_all(_):
        with Run(database.url(), saved) as run:
            for transaction in transactions:
                together.wait()
                run.sink.commit(transaction)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(commit_all, range(4)))
    assert numbers_in(database) == list(range(5_000))


def test_jobs_that_start_at_the_same_moment_share_a_new_table(database):
    together = threading.Barrier(4, timeout=60)

    def write(number):
        together.wait()
        with Run(database.url(), job=f"job {number // 2}", output=f"output {number % 2}") as run:
            transaction = run.prepare([number])
            together.wait()
            run.sink.commit(transaction)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(4)))
    assert numbers_in(database) == [0, 1, 2, 3]


def test_an_empty_transaction_does_not_touch_the_database(database):
    with Run(database.url()) as run:
        run.publish([1])
        run.sink.close()  # From here on, SQLite would raise, and PostgreSQL connect again.
        database.run("DROP TABLE pointstamp_commits")
        run.publish([])
        run.publish(is_last=True)
    assert database.tables() == {"t"}


def test_a_finished_job_adds_nothing_when_it_is_run_again(database):
    with Run(database.url(), columns=("n",)) as run:
        saved = run.publish([1], is_last=True)
    with Run(database.url(), saved, columns=("n",)) as run:
        run.sink.commit(saved)
        run.publish(is_last=True)
    assert numbers_in(database) == [1]


def test_without_checkpoints_there_is_no_bookkeeping(database):
    for _ in range(2):
        with Run(database.url(), job=None) as run:
            run.publish([1])
    assert (database.tables(), numbers_in(database)) == ({"t"}, [1, 1])


@pytest.mark.parametrize("batches", [[[1]], [[1], [2]], [[1], []]])
@pytest.mark.parametrize("loss", ["DROP TABLE", "DELETE FROM"])
def test_lost_bookkeeping_is_refused(database, batches, loss):
    saved = after(database, *batches)
    before = numbers_in(database)
    database.run(f"{loss} pointstamp_commits")
    with pytest.raises(InputError, match="pointstamp_commits has no entry"):
        resume(database, saved)
    assert numbers_in(database) == before


@pytest.mark.parametrize("batches", [[[1], [2], [3]], [[1], [2], []]])
def test_a_database_that_was_restored_to_an_earlier_state_is_refused(database, batches):
    saved = after(database, *batches)
    database.run("UPDATE pointstamp_commits SET number = 1")
    with pytest.raises(InputError, match="behind the checkpoint"):
        resume(database, saved)


def test_a_gap_that_opens_while_the_job_runs_is_refused(database):
    with Run(database.url()) as run:
        run.publish([1])
        database.run("UPDATE pointstamp_commits SET number = 0")
        with pytest.raises(InputError, match="behind the checkpoint"):
            run.publish([2])
    assert numbers_in(database) == [1]


def test_an_old_copy_of_the_checkpoint_is_refused(database):
    with Run(database.url()) as run:
        old = [None, run.prepare(), run.publish([1]), run.publish([])]
        run.publish([2])
    for saved in old:
        with pytest.raises(InputError, match="ahead of the checkpoint"):
            Run(database.url(), saved)


def test_a_table_that_has_gone_is_not_made_again(database):
    with Run(database.url()) as run:
        saved = run.publish([1])
        database.run("DROP TABLE t")
        with pytest.raises(InputError, match="the table has gone"):
            run.publish([2])
    with pytest.raises(InputError, match="the table has gone"):
        resume(database, saved)
    assert "t" not in database.tables()


def test_a_job_cannot_move_to_another_table(database):
    saved = after(database, [1])
    with pytest.raises(InputError, match="no entry for this job and table"):
        Run(database.url("other"), saved)
    with pytest.raises(InputError, match="did not write this output to a table"):
        Run(database.url(), saved=(0, b"a file's bytes"))


@pytest.mark.parametrize(
    "definition",
    [
        "value integer UNIQUE",
        "value integer CHECK (value < 5)",
        "value integer, other integer NOT NULL",
        "other integer",
    ],
)
def test_rows_that_the_table_would_refuse_fail_before_the_checkpoint(database, definition):
    database.run(f"CREATE TABLE t ({definition})")
    with Run(database.url()) as run, pytest.raises(JobError, match="cannot write to the table 't'"):
        run.prepare([1, 7, 7])
    assert database.run("SELECT * FROM t") == []


def test_saved_rows_that_are_refused_are_written_once_the_table_is_mended(database):
    with Run(database.url()) as run:
        run.publish([1])
        saved = run.prepare([2, 2])
        database.run("CREATE UNIQUE INDEX only_once ON t (value)")
        with pytest.raises(JobError, match=r"(?si)unique.*The checkpoint keeps these rows"):
            run.sink.commit(saved)
    assert numbers_in(database) == [1]
    database.run("DROP INDEX only_once")
    resume(database, saved)
    assert numbers_in(database) == [1, 2, 2]


def test_a_transaction_in_the_stored_layout_is_committed(database):
    after(database)
    chunk = {
        "names": ("word", "count"),
        "kinds": [frozenset({"text"}), frozenset({"integer"})],
        "columns": [["a", "b"], [1, None]],
    }
    resume(database, {"number": 1, "chunks": [chunk]})
    assert database.run("SELECT * FROM t") == [("a", 1), ("b", None)]
