import sys
import threading
import time

import pytest

from pointstamp import InputError
from pointstamp.warp import Beam, QueryCancelledError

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


def test_a_slow_twin_of_a_task_does_not_spoil_its_result(tmp_path):
    from pointstamp.warp.engines.beam_pipeline import Spool

    def slow_twin():
        yield b"one"
        assert list(spool.read("rows-")) == [b"one", b"two"]
        raise TimeoutError

    spool = Spool(str(tmp_path))
    spool.write("rows-0", [b"one", b"two"])
    with pytest.raises(TimeoutError):
        spool.write("rows-0", slow_twin())
    assert list(spool.read("rows-")) == [b"one", b"two"]


def test_a_folder_that_will_not_serve_is_an_error_and_not_an_empty_result(
    warm, tmp_path, monkeypatch
):
    (tmp_path / "file").touch()
    for folder, cause in ("runs[1]", "as a pattern"), ("file", "cannot write to the folder"):
        with pytest.raises(InputError, match=cause):
            warm.query('fdb("roads")', engine=Beam(folder=str(tmp_path / folder)))
    # As on another machine.
    monkeypatch.setattr("pointstamp.warp.engines.beam_pipeline.Spool.is_wanted", lambda _: False)
    with pytest.raises(InputError, match="workers cannot see the folder"):
        warm.query('fdb("roads")', engine="beam")


def test_in_a_notebook_it_needs_none_of_beams_interactive_extra(warm, monkeypatch):
    monkeypatch.setattr("IPython.get_ipython", object)
    monkeypatch.setitem(sys.modules, "apache_beam.runners.interactive", None)
    assert len(warm.query('fdb("roads")', engine="beam")) == 12


def test_an_error_points_into_the_query(warm):
    warm.register(lambda n: 1 // (n - 700), name="fragile", returns=int)
    with pytest.raises(InputError, match=r"(?s)<query>:1:28: .*ZeroDivisionError"):
        warm.query('fdb("points").map(p => {x: fragile(p.id)})', engine="beam")


def test_bad_options_are_named(warm):
    with pytest.raises(InputError, match="Beam refuses its runner"):
        warm.query(SLOW, engine=Beam("NoSuchRunner"))


def test_cancelling_does_not_wait_for_a_task_and_leaves_no_file(warm, tmp_path):
    def held(number):
        (tmp_path / "begun").touch()
        while not (tmp_path / "released").exists():
            time.sleep(0.01)
        return number

    warm.register(held, returns=int)
    engine = Beam(folder=str(tmp_path / "spool"))
    query = warm.submit('fdb("roads").map(r => held(r.id))', engine=engine)
    try:
        while not ((tmp_path / "begun").exists() or query.done()):
            time.sleep(0.01)
        query.cancel()
        with pytest.raises(QueryCancelledError):
            query.result()
    finally:
        (tmp_path / "released").touch()
        for thread in threading.enumerate():
            if thread.name == "beam":
                thread.join()
    assert not list((tmp_path / "spool").iterdir())
