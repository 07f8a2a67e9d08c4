"""Wherever Ctrl-C breaks an injector's call, going on from `records` gives each record once."""

import gc
import time

import pytest

import pointstamp as ps
from tests.interrupting import ends_in_another_thread, interrupt_at_each_point
from tests.streams.helpers import Consumer, peers

# Python itself leaves a file to the collector if the interrupt comes between `open` and `with`.
pytestmark = pytest.mark.filterwarnings("ignore::ResourceWarning")
either_kind = pytest.mark.parametrize("productions", ["strong", "weak"])


@pytest.fixture(autouse=True)
def collect_open_files():
    yield
    gc.collect()


def send_the_next(injector):
    injector.send(injector.records)


def assert_holds_each_once(stream, count):
    with Consumer(stream, "reader") as consumer:
        assert consumer.take(count) == list(range(count))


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
    def wait_briefly():
        deadline = time.monotonic() + 0.01
        injector._publisher.wait_for_room(gives_up=lambda: time.monotonic() > deadline)

    with ps.Injector(f"stream://{tmp_path}?name=p&backlog=0.001") as injector:
        injector.send(bytes(2_000))
        assert injector._publisher._is_full()
        for _ in interrupt_at_each_point(wait_briefly):
            assert ends_in_another_thread(injector.flush)
