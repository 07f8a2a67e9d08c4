import os
import signal
import time

import numpy as np
import psutil
import pyarrow as pa
import pytest

from pointstamp import InputError, JobError
from pointstamp.warp import QueryCancelledError, QueryTimeoutError, Session
from pointstamp.warp.fdb.writing import write

COUNT = 'fdb("points").aggregate(p => {n: count()})'
PIDS = 'fdb("points").map(p => {pid: pid(p.id)}).distinct(p => p.pid)'
LARGE = 400_000


def pids(session):
    session.register(lambda _: os.getpid(), name="pid", returns=int)
    return {row["pid"] for row in session.query(PIDS)}


def stuck(session, folder, **options):
    """A query that is in a function which never returns."""

    def hang(_):
        (folder / "begun").touch()
        sum(range(10**18))

    session.register(hang, returns=int)
    query = session.submit('fdb("points").map(p => {x: hang(p.id)})', **options)
    while not ((folder / "begun").exists() or query.done()):
        time.sleep(0.01)
    return query


@pytest.fixture(scope="module")
def large(warm, tmp_path_factory):
    folder, ids = tmp_path_factory.mktemp("large") / "db", np.arange(LARGE)
    write(folder, pa.table({"id": ids, "half": ids // 2, "zero": ids * 0}))
    return f'fdb("{folder}")'


def test_workers_stay_warm_after_a_failure_and_after_an_abandoned_stream(warm, large):
    before = pids(warm)
    assert len(before) == 2
    assert os.getpid() not in before
    warm.register(lambda n: 1 // (n - 700), name="fragile", returns=int)
    with pytest.raises(InputError, match="ZeroDivisionError"):
        warm.query('fdb("points").aggregate(p => {k: fragile(p.id)}, p => {n: count()})')
    stream = warm.stream(f"{large}.map(p => {{a: p.id, b: p.id, c: p.id, d: p.id, e: p}})")
    next(stream)
    stream.close()
    assert list(warm.query(COUNT)) == [{"n": 1500}]
    assert pids(warm) == before


def test_workers_go_on_only_as_a_stream_is_taken(warm, large, tmp_path):
    def counted(ids):
        with (tmp_path / "rows").open("a") as file:
            print(len(ids), file=file)
        return ids

    def rows_made():
        return sum(map(int, (tmp_path / "rows").read_text().split()))

    warm.register(counted, returns=int, vectorized=True)
    stream = warm.stream(f"{large}.map(p => {{id: counted(p.id), wide: [p, p, p, p, p, p]}})")
    rows = len(next(stream))
    assert rows_made() < LARGE
    assert rows + sum(map(len, stream)) == rows_made() == LARGE


def test_a_small_aggregate_goes_to_the_mixer_and_a_large_one_is_exchanged(warm, large):
    small = warm.query(f"{large}.aggregate(p => {{k: p.id % 5}}, p => {{n: count()}})")
    assert [row["n"] for row in small] == [LARGE // 5] * 5
    assert small.statistics.bytes_exchanged == 0
    result = warm.query(f"{large}.aggregate(p => {{k: p.half}}, p => {{total: sum(p.id)}})")
    assert result.statistics.bytes_exchanged > LARGE * 8
    totals = result.table.sort_by("k")["total"].to_numpy()
    assert np.array_equal(totals, np.arange(LARGE // 2) * 4 + 1)


def test_costly_work_after_a_small_aggregate_is_done_on_every_worker(warm):
    everyone = pids(warm)
    groups = 'fdb("points").aggregate(p => {k: p.id % 100}, p => {ids: array_agg(p.id)})'
    assert {row["value"] for row in warm.query(f"{groups}.flatten([pid(k)])")} == everyone


def test_a_hash_join_of_a_large_side_and_a_small_one_meets_in_the_buckets(warm, large):
    result = warm.query(
        f'{large}.join(fdb("points"), a => a.half, p => p.id, (a, p) => {{id: a.id}}, "hash")'
    )
    assert sorted(row["id"] for row in result) == list(range(3000))
    assert result.statistics.bytes_exchanged > LARGE * 8


def test_a_sort_keeps_its_order_over_several_turns(warm, large):
    text = f"{large}.sort_desc(p => p.id).map(p => {{id: p.id, copy: p}})"
    assert np.array_equal(warm.query(text).table["id"].to_numpy(), np.arange(LARGE)[::-1])


def test_a_limit_stops_reading(warm, large):
    assert warm.query(f"{large}.limit(5)").statistics.shards == 2
    assert warm.query(f"{large}.limit(0)").statistics.shards == 0


def test_an_index_join_with_more_partners_than_it_holds_at_once(warm, large):
    warm.define("wanted", pa.table({"n": [0, 1, 0]}))
    text = f"wanted.sub_flow(w => {large}.find(zero == w.n)).aggregate(p => {{n: count()}})"
    assert list(warm.query(text)) == [{"n": 2 * LARGE}]


def test_queries_run_side_by_side_wait_in_line_and_can_be_ended(city, tmp_path):
    with Session(city, workers=1, max_queries=2) as session:
        (tmp_path / "second").mkdir()
        first = stuck(session, tmp_path)
        (worker,) = pids(session)
        second = stuck(session, tmp_path / "second")

        with pytest.raises(QueryTimeoutError, match=r"within 0\.05 s"):
            session.query(COUNT, timeout=0.05)
        dropped, waiting = session.submit(COUNT), session.submit(COUNT)
        dropped.cancel()
        with pytest.raises(QueryCancelledError):
            dropped.result()
        assert not waiting.done()

        second.cancel()
        with pytest.raises(QueryCancelledError):
            second.result()
        assert not psutil.pid_exists(worker)
        assert list(waiting.result()) == [{"n": 1500}]
        assert not first.done()
        with pytest.raises(QueryTimeoutError):
            stuck(session, tmp_path, timeout=0.3).result()
    with pytest.raises(QueryCancelledError):
        first.result()
    with pytest.raises(InputError, match="the session is closed"):
        session.query(COUNT)


def test_a_dead_worker_does_not_spoil_the_next_query(city):
    with Session(city, workers=1) as session:
        os.kill(pids(session).pop(), signal.SIGKILL)
        assert list(session.query(COUNT)) == [{"n": 1500}]
        session.register(lambda _: os._exit(3), name="die", returns=int)
        with pytest.raises(JobError, match="exited unexpectedly"):
            session.query('fdb("points").map(p => {x: die(p.id)})')
        assert list(session.query(COUNT)) == [{"n": 1500}]
