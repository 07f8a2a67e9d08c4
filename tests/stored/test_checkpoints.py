"""Each release's checkpoints resume under today's code, and end with the right results."""

import sys
from pathlib import Path

import pytest

import pointstamp as ps
from pointstamp import stored_names
from pointstamp.recovery import pickling
from tests.stored.archives import FOLDER, kept, label, unpack
from tests.stored.jobs import JOBS
from tests.stored.pickles import frames_in, references_in
from tests.surface.pins import assert_pinned

ARCHIVES = [archive for name in JOBS for archive in kept(name)]


@pytest.fixture(scope="module")
def stores(tmp_path_factory):
    archives = [*ARCHIVES, *kept("query")]
    return [unpack(each, tmp_path_factory.mktemp("kept")) / "checkpoints" for each in archives]


@pytest.mark.parametrize("archive", ARCHIVES, ids=label)
def test_a_kept_job_resumes(archive, tmp_path, monkeypatch):
    monkeypatch.chdir(unpack(archive, tmp_path))
    found, expected = JOBS[archive.stem].resume()
    assert found == expected


def test_they_hold_every_kind_of_frame_of_a_job_in_mid_run(stores):
    kinds = {frame[0][0] for store in stores for frame in frames_in(store)}
    of_workers = {"vertex", "request", "message", "table", "discard", "on_batch", "on_notify"}
    assert kinds >= of_workers | {"position", "sent", "transaction", "records"}


def test_their_pickles_name_no_module_of_ours_but_one(stores):
    references = set().union(*map(references_in, stores))
    ours = {each for each in references if each.startswith("pointstamp")}
    assert ours == {"pointstamp.stored_names:find"}
    assert len(references & stored_names.PLACES.keys()) > 40
    assert references >= {"event.Agenda", "cql.Backwards"}
    # Bytecode would tie a checkpoint to one version of Python, though its flow stores no function.
    assert "pickle.function by value" not in references


def test_every_stored_name_has_a_place():
    assert_pinned("stored_names.txt", sorted(stored_names.PLACES))
    for name, place in stored_names.PLACES.items():
        found = stored_names.find(name)
        assert f"{found.__module__}:{found.__qualname__}" == place


def test_a_checkpoint_outlives_the_place_of_a_class(monkeypatch):
    stored = pickling.dumps(ps.Time(3))
    monkeypatch.setitem(sys.modules, ps.Time.__module__, None)
    monkeypatch.setitem(stored_names.PLACES, "Time", "pointstamp:Time")
    stored_names.find.cache_clear()
    assert pickling.loads(stored, "a time") == ps.Time(3)


def test_a_name_from_a_newer_release_is_refused():
    stored = pickling.dumps(ps.Time(3)).replace(b"Time", b"Tide")
    with pytest.raises(ps.CheckpointError, match="Tide, which only a newer pointstamp has"):
        pickling.loads(stored, "a time")


def test_a_newer_checkpoint_is_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(unpack(kept("operators")[0], tmp_path))
    newest = max(Path("checkpoints").glob("manifest-*"))
    newest.write_bytes(newest.read_bytes().replace(b"checkpoint 1 ", b"checkpoint 999 ", 1))
    with pytest.raises(ps.CheckpointError, match=r"newer pointstamp.*version 999"):
        JOBS["operators"].resume()


def test_every_archive_is_opened_by_some_test():
    others = {"keys", "schedules", "traces", "stream", "kafka", "s3", "fdb", "sketches", "query"}
    assert {archive.stem for archive in FOLDER.glob("*/*")} == JOBS.keys() | others
