"""After Ctrl-C has broken an injector's call, going on from `records` gives each record once."""

import gc
import threading

import pytest

import pointstamp as ps
from pointstamp.io.disk import LocalDisk
from pointstamp.streams.messages import Production
from pointstamp.streams.parcels import parcel_of
from pointstamp.streams.spool import Spool, SpoolWriter
from tests.interrupting import ends_in_another_thread, interrupt_at_each_point
from tests.streams.helpers import Consumer, peers, until

# Python itself leaves a file to the collector if the interrupt comes between `open` and `with`.
pytestmark = pytest.mark.filterwarnings("ignore::ResourceWarning")
either_kind = pytest.mark.parametrize("productions", ["strong", "weak"])


@pytest.fixture(autouse=True)
def collect_open_files():
    yield
    gc.collect()


@pytest.fixture
def interrupting(monkeypatch):
    """Calls an action, and breaks it at its first write to disk, or its first sync."""

    def call(action, operation):
        original = getattr(LocalDisk, operation)

        def interrupt(*arguments):
            if threading.current_thread() is threading.main_thread():
                patch.undo()
                raise KeyboardInterrupt
            original(*arguments)

        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(LocalDisk, operation, interrupt)
            action()

    # Or the injector's own thread might spool the records first.
    monkeypatch.setattr("pointstamp.streams.sender.STRAGGLER_SECONDS", 1_000)
    return call


def send_the_next(injector):
    injector.send(injector.records)


def assert_holds_each_once(stream, count):
    with Consumer(stream, "reader") as consumer:
        until(lambda: consumer.poll().ended)
        assert consumer.records == list(range(count))


@either_kind
def test_a_send_and_then_the_next(tmp_path, productions):
    with ps.Injector(f"stream://{tmp_path}?name=p&productions={productions}") as injector:
        for _ in interrupt_at_each_point(lambda: send_the_next(injector)):
            assert ends_in_another_thread(lambda: send_the_next(injector))
    assert injector.records > 50
    assert_holds_each_once(tmp_path, injector.records)


@pytest.mark.slow
@either_kind
def test_a_send_while_a_consumer_listens(tmp_path, productions):
    url = f"stream://{tmp_path}?name=p&productions={productions}"
    with ps.Injector(url) as injector, Consumer(tmp_path, "reader") as consumer:
        for _ in interrupt_at_each_point(lambda: send_the_next(injector)):
            send_the_next(injector)
            assert consumer.take(injector.records) == list(range(injector.records))
            consumer.commit()
    assert injector.records > 50


@either_kind
def test_a_flush_and_then_the_next_send(tmp_path, productions):
    with ps.Injector(f"stream://{tmp_path}?name=p&productions={productions}") as injector:
        send_the_next(injector)
        for _ in interrupt_at_each_point(injector.flush):
            assert ends_in_another_thread(injector.flush)
            send_the_next(injector)
    assert injector.records > 50
    assert_holds_each_once(tmp_path, injector.records)


@pytest.mark.slow
@either_kind
def test_a_send_and_then_the_end(tmp_path, productions):
    def open_one(number):
        stream = tmp_path / str(number)
        injector = ps.Injector(f"stream://{stream}?name=p&productions={productions}")
        send_the_next(injector)
        return stream, injector

    def send():
        send_the_next(injector)

    stream, injector = open_one(0)
    for point, _ in enumerate(interrupt_at_each_point(send), 1):
        injector.close()
        assert peers(stream, "producers")["p"][0] == "ended"
        assert_holds_each_once(stream, injector.records)
        stream, injector = open_one(point)
    injector.close()
    assert point > 50


def test_a_wait_for_room(tmp_path):
    def wait_once():
        answers = iter([False, True])
        injector._publisher.wait_for_room(gives_up=lambda: next(answers))

    with ps.Injector(f"stream://{tmp_path}?name=p&backlog=0.001") as injector:
        injector.send(bytes(2_000))
        assert injector._publisher._is_full()
        points = 0
        for _ in interrupt_at_each_point(wait_once):
            assert ends_in_another_thread(injector.flush)
            points += 1
    assert points > 10


def test_a_short_record_is_not_written_over_a_long_one(tmp_path, interrupting):
    url = f"stream://{tmp_path}?name=p&productions=weak"
    with ps.Injector(url) as injector, Consumer(tmp_path, "reader") as consumer:
        injector.send("first")
        injector.flush()
        injector.send("long" * 1_000)
        interrupting(injector.flush, "sync")
        consumer.take(2)
        applied = consumer.commit()
        until(lambda: consumer.poll() and injector._publisher.safe == injector._publisher.last)
        injector.send("short")
    with Consumer(tmp_path, "reader", applied) as consumer:
        assert consumer.take(1) == ["short"]


@pytest.mark.parametrize("operation", ["write", "sync"])
def test_a_strong_send_arrives_without_another_call(tmp_path, interrupting, operation):
    with ps.Injector(f"stream://{tmp_path}?name=p") as injector:
        injector.send(0)
        interrupting(lambda: injector.send(1), operation)
        assert injector.records == 2
        until(lambda: injector._publisher.safe == injector._publisher.last)
        with Consumer(tmp_path, "reader") as consumer:
            assert consumer.take(2) == [0, 1]


@pytest.mark.parametrize("operation", ["write", "sync"])
def test_a_close_can_be_called_again(tmp_path, interrupting, operation):
    injector = ps.Injector(f"stream://{tmp_path}?name=p&productions=weak")
    injector.send_batch([0, 1])
    interrupting(injector.close, operation)
    injector.close()
    assert_holds_each_once(tmp_path, 2)


def test_the_end_of_a_with_block_still_flushes_and_leaves(tmp_path, interrupting):
    url = f"stream://{tmp_path}?name=p&productions=weak"
    injector = ps.Injector(url)
    injector.send_batch([0, 1])
    interrupting(lambda: injector.__exit__(None, None, None), "write")
    with pytest.raises(ps.InputError, match="is closed"):
        injector.send(2)
    with ps.Injector(url) as injector:
        assert injector.records == 2
    assert_holds_each_once(tmp_path, 2)


@pytest.mark.parametrize("acknowledged", [1, 2, 4])
def test_an_append_that_fills_a_segment(tmp_path, monkeypatch, acknowledged):
    """Productions 2 to 4 are being spooled. What is acknowledged meanwhile is not offered again."""
    monkeypatch.setattr("pointstamp.streams.spool.SEGMENT_BYTES", 2_000)
    sizes = {1: 1_500, 2: 600, 3: 1, 4: 100, 5: 1, 6: 1, 7: 1}
    productions = [
        Production(number, number - 1, number, parcel_of([b"x" * size]))
        for number, size in sizes.items()
    ]

    def begin(number):
        folder = tmp_path / str(number)
        folder.mkdir()
        spool = SpoolWriter(folder, 1)
        spool.append(productions[:1])
        return spool

    def append():
        spool.append(productions[1:4])

    def unread():
        return [each for each in Spool(spool.folder) if each.id > acknowledged]

    spool = begin(0)
    for point, _ in enumerate(interrupt_at_each_point(append), 1):
        spool.append(productions[acknowledged:5])
        spool.append(productions[5:6])
        assert unread() == productions[acknowledged:6]
        spool.collect(acknowledged)
        spool.append(productions[6:])
        assert unread() == productions[acknowledged:]
        assert SpoolWriter(spool.folder, 2).recover().last == 7
        spool = begin(point)
    assert point > 50
