import logging
import socket
import traceback
from concurrent.futures import Future
from pathlib import Path
from urllib.parse import quote

import pytest
from confluent_kafka import KafkaError, KafkaException
from confluent_kafka.admin import AdminClient

import pointstamp as ps
from pointstamp.io.kafka.client import fetcher
from tests.kafka.broker import PASSWORD, USER
from tests.kafka.jobs import copy_flow, opened, prepared
from tests.recovery.processes import Process, until

SECRET = "hunter2"


def refusal(inputs=None, outputs=None):
    """All that Python would print of the error."""
    with pytest.raises(ps.InputError) as caught:
        ps.run(copy_flow(), inputs or {"in": [[1]]}, outputs)
    caught.value.__traceback__ = None
    return "".join(traceback.format_exception(caught.value))


def security(broker, password):
    return {
        "security.protocol": "SASL_SSL",
        "ssl.ca.location": str(broker.certificate),
        "sasl.mechanism": "PLAIN",
        "sasl.username": USER,
        "sasl.password": password,
    }


def test_sasl_over_tls_works_and_the_password_is_in_no_log_or_file(broker):
    source, target = broker.topic(), broker.topic()
    source.put([1, 2])
    settings = security(broker, PASSWORD) | {"debug": "all"}
    lines = [f"{name} = {value}" for name, value in settings.items()]
    Path("client.properties").write_text("\r\n".join(["\ufeff# Ours", "", *lines]))
    query = "&".join(f"{name}={quote(value)}" for name, value in settings.items())
    place = f"kafka://{broker.secure_address}"
    job = Process(
        [
            *["-m", "pointstamp", "run", "tests.kafka.jobs:flow", "--checkpoint-dir", "c"],
            *["--input", f"in={place}/{source.name}?bounded=true&{query}", "--trace", "trace"],
            *["--output", f"out={place}/{target.name}?config=client.properties"],
        ]
    )
    assert job.wait() == 0, job.stderr[-2000:]
    until(lambda: target.numbers() == [1, 2])
    assert "SASL" in job.stderr
    stored = [
        path.read_bytes() for path in [Path("trace"), *Path("c").rglob("*")] if path.is_file()
    ]
    for text in [job.stdout.encode(), job.stderr.encode(), *stored]:
        assert b"c0rrect" not in text


def test_a_wrong_password_or_an_unknown_certificate_is_said_to_be_the_cause(broker, caplog):
    caplog.set_level(logging.DEBUG)
    name, settings = broker.topic().name, security(broker, SECRET)
    text = refusal({"in": ps.KafkaSource(broker.secure_address, name, config=settings)})
    assert "Invalid username or password" in text
    assert SECRET not in text + caplog.text
    del settings["ssl.ca.location"]
    sink = ps.KafkaSink(broker.secure_address, name, config=settings)
    assert "certificate verify failed" in refusal(outputs={"out": sink})


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("kafka://me:hunter2@{}/t", "no user or password before its brokers"),
        ("kafka://me:hunter2/t", "HOST:PORT"),
        ("kafka://{}", "names no topic"),
        ("kafka://{}/t&sasl.password=hunter2", "a Kafka topic's name"),
        ("kafka://{}/t?sasl.password=a&hunter2", "option 2 of the Kafka URL is not NAME=VALUE"),
        ("kafka://{}/t?sasl.password=a&hunter2=b", "that follows its secret"),
        ("kafka://{}/t?sasl.password=xyz&hunter2.x=b", "No such configuration property"),
        ("kafka://{}/t?sasl.password=hunter2&security.protocol=hunter2", "Invalid value"),
        ("kafka://{}/t?sasl.password=hunter2%ff", "not UTF-8"),
        ("kafka://{}/t?colour=red", "no option 'colour'"),
        ("kafka://{}/t?format=avro", "one of json, text, bytes"),
        ("kafka://{}/t?fields=key", "must include value"),
        ("kafka://{}/t?timeout=nan", "seconds above 0"),
        ("kafka://{}/t?timeout=1&timeout=2", "repeats an earlier one"),
        ("kafka://{}/t?isolation.level=read_uncommitted", "pointstamp's own"),
        ("kafka://{}/t?config=absent", "No such file"),
    ],
)
def test_a_bad_url_is_refused_without_being_quoted(broker, url, cause):
    url = url.format(broker.address)
    for text in refusal({"in": url}, {"out": url}), refusal(outputs={"out": url}):
        assert cause in text
        assert SECRET not in text


def test_a_missing_topic_is_refused_and_not_created(broker):
    url = f"kafka://{broker.address}/absent?timeout=0.5"
    assert "cannot read Kafka topic 'absent'" in (text := refusal({"in": url}))
    assert "no such topic" in text
    assert "no such topic" in refusal(outputs={"out": url})
    assert "absent" not in broker.admin.list_topics(timeout=60).topics


def test_an_unreachable_broker_is_named_with_the_cause(broker):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"kafka://127.0.0.1:{unheard.getsockname()[1]}/t?timeout=0.5"
        for text in refusal({"in": url}), refusal(outputs={"out": url}):
            assert "gave up after 0.5 s" in text
            assert "Connect" in text


def test_a_broker_that_falls_silent_fails_both_ends_and_nothing_is_lost(broker):
    topic = broker.topic()
    with opened(topic.url()) as sink:
        sink.commit(first := prepared(sink, [1]))
    job = ps.start(copy_flow(), {"in": topic.url("timeout=1&epoch_seconds=0.05")})
    with opened(topic.url("timeout=1"), first) as sink:
        second = prepared(sink, [2])
        job.probe("out").wait(0)
        with broker.suspended():
            with pytest.raises(ps.JobError, match=r"gave up after 1 s.*\nThe checkpoint keeps"):
                sink.commit(second)
            with pytest.raises(ps.InputError, match="gave up after 1 s"):
                job.wait()
    with opened(topic.url(), second) as sink:
        sink.commit(second)
    until(lambda: 2 in topic.numbers())
    assert topic.numbers() == [1, 2]


def test_a_leader_that_is_out_of_reach_fails_an_input_though_other_brokers_answer(
    broker, monkeypatch
):
    def unanswered(admin, places, **options):
        silence = Future()
        silence.set_exception(KafkaException(KafkaError(KafkaError._TIMED_OUT)))
        return dict.fromkeys(places, silence)

    topic = broker.topic()
    topic.put([1])
    source = ps.KafkaSource(broker.address, topic.name)
    items = source.read(ps.SourceContext("in", None))
    assert [1] in items
    # Of our requests, only this one and the fetches have to go to the leader.
    monkeypatch.setattr(AdminClient, "list_offsets", unanswered)
    monkeypatch.setattr(fetcher, "_LOOK_SECONDS", 0)
    source._topic.timeout = 0.2
    with pytest.raises(ps.InputError, match=r"gave up after 0\.2 s"):
        list(items)
