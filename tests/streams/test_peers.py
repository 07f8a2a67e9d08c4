"""Injectors and subscriptions, on real sockets and folders."""

import shutil
import threading

import pytest

import pointstamp as ps
from pointstamp.io.paths import source_for
from pointstamp.streams import spool
from tests.streams.helpers import Consumer, command, peers, until


@pytest.fixture
def stream(tmp_path):
    return tmp_path / "numbers"


@pytest.fixture(params=["strong", "weak"])
def url(stream, request):
    return f"stream://{stream}?name=p&productions={request.param}"


def segments(stream):
    return sorted(stream.glob("producers/*/segment-*"))


def test_the_first_consumer_gets_all_even_if_the_producer_has_left(stream, url):
    with ps.Injector(url) as injector:
        injector.send_batch([1, 2])
        injector.send(3)
    assert peers(stream, "producers") == {"p": ("ended", 3)}
    with Consumer(stream, "c") as consumer:
        assert consumer.take(3) == [1, 2, 3]
        until(lambda: consumer.poll().ended)
        consumer.commit()
    assert segments(stream) == []
    assert peers(stream, "consumers") == {"c": ("down", 0)}


def test_what_a_consumer_had_not_committed_comes_again_and_nothing_else(stream, url):
    with ps.Injector(url) as injector:
        with Consumer(stream, "c") as consumer:
            injector.send(1)
            consumer.take(1)
            saved = consumer.subscription.applied()  # Committed, but never acknowledged.
            injector.send(2)
            consumer.take(2)
        injector.send(3)
        with Consumer(stream, "c", saved) as consumer:
            assert consumer.take(2) == [2, 3]


@pytest.mark.parametrize("drops", [True, False])
def test_a_retry_is_applied_again_only_if_duplicates_are_kept(stream, drops, monkeypatch):
    monkeypatch.setattr("pointstamp.streams.sender.STRAGGLER_SECONDS", 60)
    monkeypatch.setattr("pointstamp.streams.sender.RETRY_SECONDS", 0.01)
    with (
        ps.Injector(f"stream://{stream}?name=p&productions=weak") as injector,
        Consumer(stream, "c", drops_duplicates=drops) as consumer,
        Consumer(stream, "witness", drops_duplicates=False) as witness,
    ):
        injector.send(1)
        until(lambda: consumer.poll() and len(witness.poll().records) > 4)
    assert (consumer.records == [1]) == drops
    assert set(consumer.records) == {1}


def test_a_later_consumer_begins_where_the_slowest_is(stream, url):
    with ps.Injector(url) as injector:
        with Consumer(stream, "first") as first:
            injector.send(1)
            first.take(1)
            first.commit()
        injector.send(2)
        injector.flush()
        with Consumer(stream, "second") as second:
            injector.send(3)
            assert second.take(2) == [2, 3]


def test_a_consumer_that_is_down_holds_the_producer_back_until_it_is_removed(stream, url, caplog):
    assert command("add", stream, "--consumer", "absent").exit_code == 0
    with ps.Injector(f"{url}&backlog=0.01") as injector, Consumer(stream, "c") as consumer:
        injector.send(b"x" * 20_000)
        injector.flush()
        sending = threading.Thread(target=injector.send, args=[2])
        sending.start()
        consumer.take(1)
        consumer.commit()
        until(lambda: consumer.poll() and "waits for consumer 'absent'" in caplog.text)
        assert sending.is_alive()
        assert peers(stream, "consumers") == {"absent": ("down", 1), "c": ("up", 0)}
        assert command("remove", stream, "--consumer", "absent").exit_code == 0
        sending.join()
        assert consumer.take(2)[1] == 2


def test_a_long_spool_is_read_in_order_and_collected(stream, url, monkeypatch):
    monkeypatch.setattr(spool, "SEGMENT_BYTES", 500)
    with ps.Injector(url) as injector:
        for number in range(60):
            injector.send(number)
        injector.flush()
        assert len(segments(stream)) > 5
        with Consumer(stream, "c") as consumer:
            assert consumer.take(60) == list(range(60))
            consumer.commit()
            until(lambda: len(segments(stream)) == 1)


def test_a_newer_injector_fences_the_older_and_goes_on_from_its_count(stream, url):
    older = ps.Injector(url)
    older.send_batch([1, 2])
    older.flush()
    with ps.Injector(url) as newer:
        assert newer.records == 2
        with pytest.raises(ps.JobError, match="newer run"):
            older.send("zombie")
            older.flush()
        with pytest.raises(ps.JobError, match="newer run"):
            older.close()
        newer.send(3)
        with Consumer(stream, "c") as consumer:
            until(lambda: 3 in consumer.poll().records)
            assert [each for each in consumer.records if each != "zombie"] == [1, 2, 3]
    with ps.Injector(url) as again:
        assert again.records == 3


def test_an_injector_that_has_left_for_a_while_keeps_its_count(stream, url):
    injector = ps.Injector(url)
    with Consumer(stream, "c") as consumer:
        injector.send(1)
        consumer.take(1)
        consumer.commit()
    injector.close(end=False)
    assert peers(stream, "producers") == {"p": ("down", 0)}
    with ps.Injector(url) as injector:
        assert injector.records == 1


def test_a_newer_consumer_fences_the_older(stream):
    older = Consumer(stream, "c")
    with Consumer(stream, "c"), pytest.raises(ps.JobError, match="newer run"), older:
        until(lambda: not older.poll())


def test_the_folder_may_be_too_deep_for_a_socket(tmp_path):
    stream = tmp_path / ("deep" * 40) / "s"
    url = f"stream://{stream}?name=p&productions=weak"
    with ps.Injector(url) as injector, Consumer(stream, "c") as consumer:
        injector.send(1)
        assert consumer.take(1) == [1]
        assert consumer.subscription._producers["p"].connection


def test_a_torn_end_is_passed_over_and_damage_is_refused(stream):
    url = f"stream://{stream}?name=p"
    injector = ps.Injector(url)
    injector.send("whole")
    injector.send("torn")
    injector.close(end=False)
    (stream / "producers/p/claim-00000002").unlink()  # A crash would not have left this.
    (segment,) = segments(stream)
    segment.write_bytes(segment.read_bytes()[:-3])
    with ps.Injector(url) as injector:
        assert injector.records == 1
        injector.send("next")
    with Consumer(stream, "c") as consumer:
        assert consumer.take(2) == ["whole", "next"]
    segment.write_bytes(segment.read_bytes().replace(b"whole", b"wrong"))
    with Consumer(stream, "c") as consumer, pytest.raises(ps.InputError, match="is damaged"):
        consumer.take(1)


def test_deleted_records_are_never_skipped_in_silence(stream, monkeypatch):
    monkeypatch.setattr(spool, "SEGMENT_BYTES", 1)
    with ps.Injector(f"stream://{stream}?name=p") as injector:
        for number in range(3):
            injector.send(number)
    segments(stream)[1].unlink()
    with Consumer(stream, "c") as consumer, pytest.raises(ps.JobError, match="no longer there"):
        consumer.take(2)


def test_removing_refuses_to_lose_or_to_disturb_unless_forced(stream):
    injector = ps.Injector(f"stream://{stream}?name=p")
    injector.send(1)
    assert "is up" in command("remove", stream, "--producer", "p").output
    injector.close(end=False)
    assert "keeps 1 unacknowledged record." in command("remove", stream, "--producer", "p").output
    assert "it has: p" in command("remove", stream, "--producer", "../p").output
    assert "producer p: down, with a backlog of 1 record" in command("list", stream.parent).output
    with Consumer(stream, "c") as consumer:
        consumer.take(1)
        assert command("remove", stream, "--producer", "p", "--force").exit_code == 0
        until(lambda: consumer.poll().ended)
        with ps.Injector(f"stream://{stream}?name=p") as injector:
            injector.send(2)
            assert consumer.take(2) == [1, 2]


def test_a_folder_that_is_not_a_private_stream_of_this_version_is_refused(stream):
    url = f"stream://{stream}?name=p"
    ps.Injector(url).close()
    stream.chmod(0o750)
    with pytest.raises(ps.InputError, match="chmod 700"):
        ps.Injector(url)
    stream.chmod(0o700)
    (stream / "stream").write_text("pointstamp-stream 2 0123 more\n")
    with pytest.raises(ps.InputError, match="newer pointstamp"):
        ps.Injector(url)
    shutil.rmtree(stream)
    (stream / "photos").mkdir(parents=True)
    with pytest.raises(ps.InputError, match="other things in it"):
        ps.Injector(url)


@pytest.mark.parametrize(
    ("rest", "cause"),
    [
        ("s?name=p", "stream://FOLDER/NAME"),
        ("{}/s", "name=NAME"),
        ("{}/..?name=p", "stream's name"),
        ("{}/s?name=../p", "option name must be"),
        ("{}/s?name=p&name=q", "twice"),
        ("{}/s?name=p&productions=mild", "strong or weak"),
        ("{}/s?name=p&backlog=nan", "above 0"),
        ("{}/s?name=p&duplicates=keep", "producer has no option 'duplicates'"),
    ],
)
def test_a_bad_url_is_refused_before_anything_is_made(tmp_path, rest, cause):
    with pytest.raises(ps.InputError, match=cause):
        ps.Injector("stream://" + rest.format(tmp_path))
    assert list(tmp_path.iterdir()) == []


def test_a_job_that_commits_in_the_middle_of_a_lot_is_given_that_lot_again(stream):
    def items_from(bookmark):
        source = source_for(f"stream://{stream}?name=c&bounded=true")
        source.join("in", "job", bookmark, None)
        items = list(source.read(ps.SourceContext("in", bookmark=bookmark)))
        source.leave(has_finished=False)
        return items

    with ps.Injector(f"stream://{stream}?name=p") as injector:
        injector.send(1)
        injector.send(2)
    first, *rest = items_from(None)
    for items in rest, items_from(first.value):
        batches = [item for item in items if not isinstance(item, ps.Bookmark)]
        assert batches == [[1], ps.Advance(), [2], ps.Advance()]
    assert all(isinstance(item, ps.Bookmark) for item in items_from(rest[-1].value))


def test_a_send_of_an_injector_that_was_taken_over_does_not_arrive(tmp_path):
    url = f"stream://{tmp_path}?name=p"
    older = ps.Injector(url)
    older.send(0)
    with ps.Injector(url) as newer:
        with pytest.raises(ps.JobError, match="taken over"):
            older.send("refused")
        with pytest.raises(ps.JobError, match="taken over"):
            older.close()
        newer.send(newer.records)
    with Consumer(tmp_path, "reader") as consumer:
        until(lambda: consumer.poll().ended)
        assert consumer.records == [0, 1]
