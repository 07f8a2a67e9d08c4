import pickle
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from queue import Queue

import psutil
import pytest
from botocore.retries.standard import ThrottledRetryableChecker, TransientRetryableChecker

from pointstamp.errors import FencedError, InputError, JobError
from pointstamp.io.s3 import client, uploading
from pointstamp.recovery.ledger import Ledger
from pointstamp.recovery.manifest import Manifest
from pointstamp.recovery.store import store_at
from pointstamp.runtime.pulse import Pulse
from tests.s3 import proxy as faults
from tests.s3.server import ACCESS_KEY, SECRET_KEY

SMALLEST_PART = 5 << 20


@pytest.fixture
def store(place, proxy):
    opened = store_at(place.url("job"))
    assert opened.list() == []
    return opened


@pytest.fixture
def large(monkeypatch):
    """The chunks of an object of three parts."""
    monkeypatch.setattr(uploading, "PART_BYTES", SMALLEST_PART)
    return [b"head", memoryview(random.Random(1).randbytes(2 * SMALLEST_PART)), bytearray(b"tail")]


def test_the_server_listens_on_loopback_alone(server):
    sockets = psutil.Process(server.process.pid).net_connections()
    assert {each.laddr.ip for each in sockets} - {"::1"} == {"127.0.0.1"}
    assert {each.raddr.ip for each in sockets if each.raddr} <= {"127.0.0.1"}


def test_an_object_is_put_once_and_can_be_read_listed_and_deleted(store, place):
    place.put("job-of-another/a", b"")
    assert store.put_if_absent("a", [b"one ", memoryview(b"two")])
    assert not store.put_if_absent("a", [b"one two"])
    assert (place.get("job/a"), store.get("a"), store.get("b")) == (b"one two", b"one two", None)
    assert (store.size("a"), store.size("b"), store.list()) == (7, 0, ["a"])
    store.delete("a")
    store.delete("a")
    assert place.names("job/") == []


@pytest.mark.parametrize("in_parts", [False, True])
def test_of_racing_puts_exactly_one_wins(place, in_parts, monkeypatch):
    if in_parts:
        monkeypatch.setattr(uploading, "PART_BYTES", 1)
        monkeypatch.setattr(uploading, "_MOST_PARTS", 1)
    store, rivals = store_at(place.url()), 8
    start = threading.Barrier(rivals)

    def race(name, rival):
        start.wait()
        return store.put_if_absent(name, [b"rival %d" % rival])

    with ThreadPoolExecutor(rivals) as pool:
        for name in map(str, range(4 if in_parts else 12)):
            wins = list(pool.map(race, [name] * rivals, range(rivals)))
            assert wins.count(True) == 1
            assert place.get(name) == b"rival %d" % wins.index(True)


def test_a_store_is_pickled_without_credentials(store):
    store.put_if_absent("a", [b"x"])
    pickled = pickle.dumps(store)
    assert ACCESS_KEY.encode() not in pickled
    assert SECRET_KEY.encode() not in pickled
    assert pickle.loads(pickled).get("a") == b"x"


@pytest.mark.parametrize(
    "fault",
    [
        faults.lose_the_answer,
        faults.hang_up,
        faults.refuse(409, "ConditionalRequestConflict"),
        faults.refuse(503, "SlowDown"),
        *(faults.refuse(status, "Passing") for status in (408, 429, 500, 502, 504)),
        faults.refuse(400, "RequestTimeout"),
        faults.refuse(400, "KMS.ThrottlingException"),
        faults.refuse(412, "PreconditionFailed"),  # On account of an object that has since gone.
    ],
)
def test_a_repeated_put_tells_its_own_empty_claim_from_a_rivals(store, place, proxy, fault):
    proxy.inject(fault, "PUT", "ours", times=2)
    assert store.put_if_absent("ours", [])
    assert store_at(place.url("job")).put_if_absent("theirs", [])
    proxy.inject(fault, "PUT", "theirs", times=1)
    assert not store.put_if_absent("theirs", [])
    assert proxy.faults_made == 3


def test_whatever_boto3_would_have_repeated_is_repeated():
    codes = ThrottledRetryableChecker._THROTTLED_ERROR_CODES
    codes = [*codes, *TransientRetryableChecker._TRANSIENT_ERROR_CODES]
    assert [code for code in codes if not client._refusal(400, code, "").may_pass] == []
    assert not client._refusal(400, "InvalidArgument", "").may_pass


def test_a_look_at_an_object_outlasts_a_refusal_that_gives_no_cause(store, place, proxy):
    place.put("job/a", b"theirs")
    proxy.inject(faults.refuse(400, "ThrottlingException"), "HEAD")
    assert not store.put_if_absent("a", [])
    assert (store.size("a"), store.size("b")) == (6, 0)


def test_a_put_whose_answer_never_comes_is_repeated(place, proxy, monkeypatch):
    monkeypatch.setattr(client, "_SILENCE_SECONDS", 1)
    monkeypatch.setenv("AWS_SDK_UA_APP_ID", "impatient")  # So that a new client is built.
    store, has_ended = store_at(place.url()), threading.Event()
    store.list()

    def fall_silent(request, forward):
        forward(request)
        has_ended.wait(100)

    proxy.inject(fall_silent, "PUT", times=1)
    assert store.put_if_absent("a", [])
    assert len(proxy.seen("PUT")) > 1
    has_ended.set()


def test_a_download_that_is_cut_short_is_repeated(store, proxy):
    store.put_if_absent("a", [bytes(range(256))])
    proxy.inject(faults.cut_short, "GET", times=2)
    assert store.get("a") == bytes(range(256))
    assert proxy.faults_made == 2


@pytest.mark.parametrize(
    ("fault", "words", "uploads"),
    [
        (faults.lose_the_answer, ["PUT", "partNumber=2"], 1),
        (faults.lose_the_answer, ["POST", "uploadId"], 1),
        (faults.refuse(200, "InternalError"), ["POST", "uploadId"], 1),
        (faults.refuse(409, "ConditionalRequestConflict"), ["POST", "uploadId"], 2),
        (faults.refuse(404, "NoSuchUpload"), ["POST", "uploadId"], 2),
        (faults.refuse(400, "InvalidPart"), ["POST", "uploadId"], 2),
    ],
)
def test_a_large_object_goes_in_parts(store, place, proxy, large, fault, words, uploads):
    proxy.inject(fault, *words, times=1)
    assert store.put_if_absent("a", large)
    assert place.get("job/a") == b"".join(large)
    assert (proxy.faults_made, len(proxy.seen("POST", "?uploads"))) == (1, uploads)
    assert max(len(request.body) for request in proxy.requests) == SMALLEST_PART
    assert place.unfinished_uploads() == []


def test_an_upload_that_is_gone_because_it_was_completed_is_not_repeated(store, proxy, large):
    proxy.inject(faults.lose_the_answer, "POST", "uploadId", times=1)
    proxy.inject(faults.refuse(404, "NoSuchUpload"), "POST", "uploadId", times=1)
    assert store.put_if_absent("a", large)
    assert (proxy.faults_made, len(proxy.seen("POST", "?uploads"))) == (2, 1)


def test_a_large_object_does_not_replace_a_rivals(store, place, large):
    place.put("job/a", b"theirs")
    assert not store.put_if_absent("a", large)
    assert (place.get("job/a"), place.unfinished_uploads()) == (b"theirs", [])


def test_a_listing_follows_short_and_empty_pages(store, place, proxy):
    names = [f"name {number} é+%20" for number in range(7)]
    for name in names:
        place.put(f"job/{name}", b"")
    proxy.inject(faults.hang_up, "continuation-token", times=1)
    proxy.inject(faults.short_pages(2), "list-type")
    assert sorted(store.list()) == names
    assert proxy.faults_made >= 9


def test_an_outage_is_ridden_out_and_a_long_one_is_reported_once(place, proxy, monkeypatch):
    monkeypatch.setenv("POINTSTAMP_S3_PATIENCE", "1")
    store = store_at(place.url())
    store.list()
    proxy.inject(faults.hang_up, times=3)
    assert store.put_if_absent("a", [b"x"])
    proxy.inject(faults.hang_up)
    with pytest.raises(JobError, match=r"cannot read s3://.*/a: .* broke. Gave up after 1 s"):
        store.get("a")
    attempts = len(proxy.requests)
    with pytest.raises(JobError, match="broke"):
        store.get("a")
    assert len(proxy.requests) == attempts + 1


def test_a_worker_that_waits_for_the_store_is_not_taken_for_hung(store, proxy):
    pulse, reports = Pulse(), Queue()

    def report(seconds):
        reports.put(seconds)
        if pulse.turn is None:
            raise BrokenPipeError

    def dawdle(request, forward):
        pulse.turn = "a callback"
        pulse.start(report)
        meanwhile.extend(reports.get() for _ in range(3))
        return forward(request)

    meanwhile = []
    proxy.inject(dawdle, times=1)
    store.put_if_absent("a", [])
    assert meanwhile == [0, 0, 0]
    assert any(reports.get() for _ in range(40))
    pulse.turn = None


def test_the_probe_leaves_nothing(store, place):
    store.create()
    assert (place.names(), place.unfinished_uploads()) == ([], [])


@pytest.mark.parametrize(
    ("fault", "words", "cause"),
    [
        (faults.ignore_the_condition, [], r"ignores conditional writes \(If-None-Match\), so"),
        (faults.ignore_the_condition, ["POST"], "in multipart uploads"),
        (faults.check_the_condition_too_early(4), ["PUT"], "when they race"),
        (faults.refuse(501, "NotImplemented"), ["PUT"], "does not support conditional writes"),
        (faults.refuse(403, "AccessDenied"), ["PUT"], "cannot write .* access is denied"),
    ],
)
def test_a_store_without_conditional_writes_is_refused(store, place, proxy, fault, words, cause):
    proxy.inject(fault, *words)
    with pytest.raises(InputError, match=cause):
        store.create()
    assert (place.names(), place.unfinished_uploads()) == ([], [])


def test_a_newer_run_fences_an_older_one_though_answers_are_lost(store, place, proxy):
    for name in "claim-00000001", "claim-00000002", "manifest-00000002", "manifest-00000003":
        proxy.inject(faults.lose_the_answer, "PUT", name, times=1)
    older, newer = Ledger(store), Ledger(store_at(place.url("job/")))
    manifest = older.claim(Manifest("1a", {}), lambda manifest: None)
    older.commit(manifest)
    taken_over = newer.claim(Manifest("2b", {}), lambda manifest: None)
    assert (taken_over.job, older.run, newer.run, proxy.faults_made) == ("1a", 1, 2, 4)
    with pytest.raises(FencedError):
        older.commit(manifest)
