"""However a job fails, the input that it has accepted is logged before it ends."""

import math
import threading
from pathlib import Path

import pytest

import pointstamp as ps
from pointstamp.recovery import names
from pointstamp.recovery.input_log import InputLog
from pointstamp.recovery.ledger import Ledger
from pointstamp.recovery.store import FolderStore
from pointstamp.runtime import crew
from pointstamp.runtime.crew import Crew
from pointstamp.runtime.logging_supervisor import LoggingSupervisor
from tests.recovery.end_to_end import flows
from tests.recovery.end_to_end.helpers import lines_of, release, start
from tests.recovery.processes import newest, until


@pytest.fixture(autouse=True)
def no_timely_logging(monkeypatch):
    """So that every failure comes between two turns of the log."""
    monkeypatch.setattr(LoggingSupervisor, "_log_if_due", lambda self: math.inf)


def fail_at_the_second_word(job, failure, kind=ps.JobError):
    with pytest.raises(kind, match=failure):
        for epoch, word in enumerate(["first", "second"]):
            job.input("in").send_epoch([word])
            job.probe("out").wait(epoch)
    until(lambda: job._supervisor.has_ended)


@pytest.mark.parametrize(
    ("harm", "failure"), [(flows.die, "got no further"), (lambda: 1 / 0, "ZeroDivisionError")]
)
def test_a_worker_fails(harm, failure):
    def step(word):
        if word == "second" and Path(flows.BRAKE).exists():
            harm()
        return word

    flow = flows.copying(step)
    fail_at_the_second_word(start(flow, {}, {"out": "out.txt"}, max_restarts=0), failure)
    release()
    start(flow, {}, {"out": "out.txt"}).close()
    assert lines_of("out.txt") == ["first", "second"]


def test_a_restart_is_refused():
    def step(word):
        if word == "second" and Path(flows.BRAKE).exists():
            Path("other.txt").write_text("changed\n")
            flows.die()
        return word

    flow = flows.copying(step)
    flow.input("other").output("copy")
    files = {"other": "other.txt"}, {"out": "out.txt", "copy": "copy.txt"}
    Path("other.txt").write_text("as it was\n")
    job = start(flow, *files)
    job.probe("copy").wait(0)
    fail_at_the_second_word(job, "Put it back", ps.CheckpointError)
    Path("other.txt").write_text("as it was\n")
    release()
    start(flow, *files).close()
    assert lines_of("out.txt") == ["first", "second"]


class Failing(ps.TransactionalSink):
    """Fails in one of its methods, once it has the second word, and a third has been sent."""

    def __init__(self, method=None, kind=None):
        self.method = method
        self.kind = kind
        self.words = []
        self.job = None

    def write(self, epoch, records):
        self.words += records
        self.fail_in("write")

    def prepare(self, is_last):
        self.fail_in("prepare")

    def commit(self, transaction):
        self.fail_in("commit")

    def fail_in(self, method):
        if method == self.method and "second" in self.words:
            self.job.input("in").send_epoch(["third"])
            raise self.kind("out of order")


@pytest.mark.parametrize("kind", [ps.JobError, SystemExit])
@pytest.mark.parametrize("method", ["write", "prepare", "commit"])
def test_a_sink_fails_between_two_sound_ones(method, kind):
    flow = ps.Dataflow()
    words = flow.input("in")
    for name in "before", "out", "then":
        words.output(name)
    files = {"before": "before.txt", "then": "then.txt"}

    sink = Failing(method, kind)
    sink.job = start(flow, {}, files | {"out": sink})
    fail_at_the_second_word(sink.job, "out of order", kind)
    # What was prepared for the failed checkpoint is no part of the one that stands.
    manifest = newest()
    cut = sorted(epoch for ((epoch, _),) in manifest.frontiers.values())
    assert sorted(part.frontier for part in manifest.outputs.values()) == cut
    start(flow, {}, files | {"out": Failing()}).close()
    assert lines_of("before.txt") == lines_of("then.txt") == ["first", "second", "third"]


def test_a_checkpoint_is_not_undone_when_its_garbage_cannot_be_deleted(monkeypatch):
    flow = flows.copying(str)
    job = start(flow, {}, {"out": "out.txt"})
    job.input("in").send_epoch(["first"])
    job.probe("out").wait(0)
    delete = FolderStore.delete

    def delete_and_fail(store, name):
        delete(store, name)
        if "supervisor" in name:
            monkeypatch.setattr(FolderStore, "delete", delete)
            job.input("in").send_epoch(["third"])
            raise ps.JobError("out of order")

    monkeypatch.setattr(FolderStore, "delete", delete_and_fail)
    job.input("in").send_epoch(["second"])
    until(lambda: job._supervisor.has_ended)
    with pytest.raises(ps.JobError, match="out of order"):
        job.wait()

    with start(flow, {}, {"out": "out.txt"}) as resumed:
        for word in ["first", "second", "third"][resumed.input("in").records :]:
            resumed.input("in").send_epoch([word])
    assert lines_of("out.txt") == ["first", "second", "third"]


@pytest.mark.parametrize("tell", [lambda job: job.input("in").send("late"), ps.Job.close])
def test_a_program_hears_of_the_failure_only_once_the_log_is_written(monkeypatch, tell):
    log_news, has_logged = LoggingSupervisor._log_news, threading.Event()

    def log_when_awaited(supervisor):
        is_awaited.wait(60)
        log_news(supervisor)
        has_logged.set()

    def note_and_abort(supervisor, error):
        is_awaited.set()
        abort(supervisor, error)

    abort, is_awaited = Crew.abort, threading.Event()
    monkeypatch.setattr(LoggingSupervisor, "_log_news", log_when_awaited)
    monkeypatch.setattr(Crew, "abort", note_and_abort)
    monkeypatch.setattr(crew, "_ABORT_SECONDS", 60)
    job = start(flows.copying(lambda word: 1 / 0), {}, {"out": "out.txt"})
    job.input("in").send_epoch(["first"])
    until(lambda: job._supervisor.has_failed)
    try:
        with pytest.raises(ps.JobError, match="ZeroDivisionError"):
            tell(job)
        assert has_logged.is_set()
    finally:
        is_awaited.set()


def test_an_input_changes_just_as_a_restart_is_claimed(monkeypatch):
    def step(word):
        if word == "second" and Path(flows.BRAKE).exists():
            flows.die()
        return word

    def claim_and_change(ledger):
        claim(ledger)
        Path("other.txt").write_text("changed\n")

    flow = flows.copying(step)
    flow.input("other").output("copy")
    files = {"other": "other.txt"}, {"out": "out.txt", "copy": "copy.txt"}
    Path("other.txt").write_text("as it was\n")
    job = start(flow, *files)
    job.probe("copy").wait(0)
    claim = Ledger._claim_run
    monkeypatch.setattr(Ledger, "_claim_run", claim_and_change)
    fail_at_the_second_word(job, "other", ps.PointstampError)
    monkeypatch.setattr(Ledger, "_claim_run", claim)
    Path("other.txt").write_text("as it was\n")
    release()
    start(flow, *files).close()
    assert lines_of("out.txt") == ["first", "second"]


def test_a_job_that_finds_itself_fenced_writes_nothing(monkeypatch):
    def be_overtaken_and_claim(ledger):
        ledger.store.put_if_absent(names.claim_name(ledger.run + 1), [])
        monkeypatch.setattr(FolderStore, "put_if_absent", note_and_put)
        claim(ledger)

    def note_and_put(store, name, parts):
        written.append(name)
        return put(store, name, parts)

    claim, put, written = Ledger._claim_run, FolderStore.put_if_absent, []
    job = start(flows.copying(lambda word: flows.die()), {}, {"out": "out.txt"})
    monkeypatch.setattr(Ledger, "_claim_run", be_overtaken_and_claim)
    job.input("in").send_epoch(["first"])
    until(lambda: job._supervisor.has_ended)
    with pytest.raises(ps.JobError, match="newer run"):
        job.wait()
    assert written == [names.claim_name(2)]


def test_nor_does_one_that_finds_it_out_when_a_source_fails(monkeypatch):
    def note_and_put(store, name, parts):
        written.append(name)
        return put(store, name, parts)

    put, written, may_begin = FolderStore.put_if_absent, [], threading.Event()
    monkeypatch.setattr(LoggingSupervisor, "_log_if_due", lambda supervisor: 1)
    flow = flows.copying(str)
    flow.input("other").output("copy")
    outputs = {"out": "out.txt", "copy": "copy.txt"}
    job = start(flow, {"other": Locked(may_begin)}, outputs, checkpoint_every=math.inf)
    job._supervisor._coordinator.ledger.store.put_if_absent(names.claim_name(2), [])
    monkeypatch.setattr(FolderStore, "put_if_absent", note_and_put)
    may_begin.set()
    until(lambda: job._supervisor.has_ended)
    with pytest.raises(ps.JobError, match="newer run"):
        job.wait()
    assert written == []


class Locked(ps.Source):
    """Yields a record, and then a bookmark that cannot be pickled. Resumed, it has no more."""

    replayable = False

    def __init__(self, may_begin=None):
        self.may_begin = may_begin

    def read(self, context):
        if self.may_begin:
            self.may_begin.wait(60)
            yield [7]
            yield ps.Bookmark(threading.Lock())


@pytest.mark.parametrize("has_event_time", [False, True])
def test_a_bookmark_that_cannot_be_pickled_is_named_and_loses_nothing(has_event_time):
    flow = flows.copying(str)
    other = flow.events("other", time=int) if has_event_time else flow.input("other")
    other.map(str).output("copy")
    outputs = {"out": "out.txt", "copy": "copy.txt"}
    may_begin = threading.Event()
    job = start(flow, {"other": Locked(may_begin)}, outputs)
    job.input("in").send("first")
    may_begin.set()
    until(lambda: job._supervisor.has_ended)
    with pytest.raises(ps.JobError, match="input 'other': its bookmark cannot be pickled"):
        job.wait()
    start(flow, {"other": Locked()}, outputs).close()
    assert (lines_of("out.txt"), lines_of("copy.txt")) == (["first"], ["7"])


class Marking(ps.Source):
    """Yields the same bookmark after each record."""

    replayable = True

    def __init__(self, make_bookmark, parallel=False):
        self.make_bookmark, self.parallel = make_bookmark, parallel

    def read(self, context):
        for number in range(500):
            yield [number]
            yield ps.Bookmark(self.make_bookmark())


class Counted:
    picklings = 0

    def __reduce__(self):
        Counted.picklings += 1
        return Counted, ()


@pytest.mark.parametrize("has_event_time", [False, True])
def test_a_replayable_source_pays_only_for_the_bookmarks_that_are_saved(has_event_time):
    flow = ps.Dataflow()
    (flow.events("in", time=int) if has_event_time else flow.input("in")).map(str).output("out")
    Counted.picklings = 0
    start(flow, {"in": Marking(Counted)}, {"out": "out.txt"}, checkpoint_every=math.inf).wait()
    assert 0 < Counted.picklings < 50


@pytest.mark.parametrize("parallel", [False, True])
def test_its_bookmark_that_cannot_be_pickled_is_named_too(parallel):
    with pytest.raises(ps.JobError, match="bookmark of input 'in' cannot be pickled"):
        start(flows.copying(str), {"in": Marking(threading.Lock, parallel)}, {}).wait()


def test_a_bookmark_that_cannot_be_pickled_leaves_no_gap_in_the_log():
    log = InputLog("in", workers=1)
    log.append(0, 1, b"first")
    log.note_bookmark(threading.Lock(), 0)
    with pytest.raises(ps.JobError, match="bookmark of input 'in' cannot be pickled"):
        log.news()
    log.append(0, 1, b"second")
    log.note_bookmark("sound", 0)
    assert [body for label, body in log.news() if label[0] == "batch"] == [b"first", b"second"]
