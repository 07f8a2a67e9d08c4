import sys

import pytest

from pointstamp import InputError
from pointstamp.warp import Beam, QueryTimeoutError

SLOW = 'fdb("points").find(speed < 3).aggregate(p => {kind: p.kind}, p => {n: count()})'


def test_a_run_reads_what_ours_does_uses_no_network_and_leaves_no_file(warm, tmp_path, monkeypatch):
    calls = []
    for name in ("socket.socket.connect", "socket.getaddrinfo", "subprocess.Popen.__init__"):
        monkeypatch.setattr(name, lambda *arguments, **_: calls.append(arguments) or 1 / 0)
    monkeypatch.setattr(sys, "argv", ["program", "--runner=NoSuchRunner"])
    on_beam = warm.query(SLOW, engine=Beam(folder=str(tmp_path))).statistics
    monkeypatch.undo()
    ours = warm.query(SLOW).statistics
    assert (on_beam.shards, on_beam.rows_read) == (ours.shards, ours.rows_read)
    assert not calls
    assert not list(tmp_path.iterdir())


def test_a_task_that_is_run_again_doubles_nothing(warm):
    repeating = Beam(options=["--direct_runner_bundle_repeat=1"])
    assert sum(row["n"] for row in warm.query(SLOW, engine=repeating)) == sum(
        row["n"] for row in warm.query(SLOW)
    )


def test_an_error_points_into_the_query(warm):
    warm.register(lambda n: 1 // (n - 700), name="fragile", returns=int)
    with pytest.raises(InputError, match=r"(?s)<query>:1:28: .*ZeroDivisionError"):
        warm.query('fdb("points").map(p => {x: fragile(p.id)})', engine="beam")


def test_bad_options_and_a_time_limit(warm):
    with pytest.raises(InputError, match="Beam refuses its runner"):
        warm.query(SLOW, engine=Beam("NoSuchRunner"))
    with pytest.raises(QueryTimeoutError):
        warm.query(SLOW, engine="beam", timeout=1e-9)
