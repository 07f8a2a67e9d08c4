from collections import namedtuple
from dataclasses import dataclass

import pytest
from confluent_kafka import ConsumerGroupTopicPartitions, TopicPartition

import pointstamp as ps
from pointstamp.io.kafka import sink as sink_module
from pointstamp.io.kafka.client import publisher
from tests.kafka.jobs import copy_flow, opened, prepared
from tests.recovery.processes import newest, until


@dataclass
class Sale:
    shop: str


def sent(topic, options, records, columns=None):
    with opened(topic.url(options), columns=columns, exactly_once=False) as sink:
        sink.commit(prepared(sink, records))
    return [(message.key(), message.value()) for message in topic.messages()]


def forget_the_tally(broker, transaction):
    """As Kafka does after offsets.retention.minutes."""
    group = transaction["group"]
    until(lambda: broker.admin.delete_consumer_groups([group])[group].exception(60) is None)


@pytest.mark.parametrize(
    ("options", "records", "expected"),
    [
        ("", [{"a": "é"}, (1, 2), None], ['{"a": "é"}'.encode(), b"[1, 2]", b"null"]),
        ("format=text", ["a\nb", 1.5, ("row",)], [b"a\nb", b"1.5", b"row"]),
        ("format=bytes", [b"\xff", b""], [b"\xff", b""]),
    ],
)
def test_values_are_written_in_each_format(broker, options, records, expected):
    assert sent(broker.topic(), options, records) == [(None, value) for value in expected]


def test_a_key_is_a_field_of_the_record_or_half_of_a_pair(broker):
    records = [{"shop": "a"}, Sale("b"), namedtuple("Row", "n shop")(1, "c"), (4, 2)]
    keys = [key for key, _ in sent(broker.topic(), "key=shop", records, ("shop", "n"))]
    assert keys == [b"a", b"b", b"c", b"4"]
    pairs = [("k", [1]), ((1, "a"), None), (None, 2)]
    assert sent(broker.topic(), "fields=key,value&key_format=json", pairs) == [
        (b'"k"', b"[1]"),
        (b'[1, "a"]', None),
        (None, b"2"),
    ]


@pytest.mark.parametrize("options", [{}, {"checkpoint_dir": "c", "at_least_once": True}], ids=str)
def test_a_job_writes_each_key_to_one_partition_in_order_of_epoch(broker, options):
    topic = broker.topic(partitions=4)
    sink = ps.KafkaSink(broker.address, topic.name, key=lambda row: row[0] % 7)
    epochs = [[(n,) for n in range(start, start + 7)] for start in range(0, 70, 7)]
    ps.run(copy_flow({"n": int}), {"in": epochs}, {"out": sink}, workers=2, **options)
    messages = topic.messages()
    for key in range(7):
        own = [message for message in messages if message.key() == b"%d" % key]
        assert [message.value() for message in own] == [b"[%d]" % n for n in range(key, 70, 7)]
        assert len({message.partition() for message in own}) == 1


@pytest.mark.parametrize(
    ("config", "options", "record", "cause"),
    [
        ({}, "", float("nan"), "JSON has no NaN"),
        ({}, "format=bytes", "text", "cannot hold a value of type str"),
        ({}, "key=shop", {"a": 1}, "no field 'shop'"),
        ({}, "fields=key,value", (1, 2, 3), "needs a pair"),
        ({}, "format=text&message.max.bytes=2000", "x" * 2000, "takes 2000 bytes"),
        ({"cleanup.policy": "compact"}, "", 1, "compacted, so a message needs a key"),
    ],
    ids=range(6),
)
def test_a_record_that_does_not_fit_is_named(broker, config, options, record, cause):
    with pytest.raises(ps.JobError, match=f"cannot write the record .* to Kafka topic .*{cause}"):
        sent(broker.topic(config=config), options, [record])


def test_an_oversized_record_is_refused_before_a_checkpoint_saves_it(broker):
    topic = broker.topic(config={"max.message.bytes": "5000"})
    largest = ["x" * 4903] * 3 + ["y"] * 5000

    def run(records):
        outputs = {"out": topic.url("format=text")}
        ps.run(copy_flow(), {"in": iter([records])}, outputs, checkpoint_dir="c")

    with pytest.raises(ps.JobError, match="takes 4904 bytes, and a message holds 4903"):
        run(["x" * 4904])
    run(largest)
    until(lambda: topic.values() == [text.encode() for text in largest])


def test_a_large_checkpoint_goes_in_several_transactions_and_a_repeat_sends_nothing(
    broker, monkeypatch
):
    monkeypatch.setattr(sink_module, "_MOST_MESSAGES", 4)
    topic = broker.topic()
    with opened(topic.url("queue.buffering.max.messages=3")) as sink:
        transaction = prepared(sink, range(10))
        assert topic.numbers("read_uncommitted") == []
        sink.commit(transaction)
        sink.commit(transaction)
    with opened(topic.url(), transaction) as sink:
        sink.commit(transaction)
    assert topic.numbers("read_uncommitted") == list(range(10))
    assert [message.offset() for message in topic.messages()] == [0, 1, 2, 3, 5, 6, 7, 8, 10, 11]


def test_two_runs_that_fence_each_other_send_each_message_once(broker):
    topic = broker.topic()
    with opened(topic.url()) as older:
        first = prepared(older, [1, 2])
        with opened(topic.url(), first) as newer:
            newer.commit(first)
            older.commit(first)
            newer.commit(prepared(newer, [3]))
    until(lambda: 3 in topic.numbers())
    assert topic.numbers() == [1, 2, 3]


def test_a_checkpoint_that_does_not_fit_the_topic_is_refused(broker):
    topic = broker.topic()
    with opened(topic.url()) as sink:
        sink.commit(old := prepared(sink, [1]))
        sink.commit(new := prepared(sink, [2]))

    def refusal(url, saved):
        with pytest.raises(ps.InputError) as caught, opened(url, saved):
            pass
        return str(caught.value)

    assert "ahead of the checkpoint" in refusal(topic.url(), old)
    assert "another topic" in refusal(broker.topic().url(), new)
    assert "went somewhere else" in refusal(topic.url(), {"number": 1, "chunks": []})
    rewound = ConsumerGroupTopicPartitions(new["group"], [TopicPartition(topic.name, 0, 0)])
    broker.admin.alter_consumer_group_offsets([rewound])[new["group"]].result(60)
    assert "behind the checkpoint" in refusal(topic.url(), new)
    topic.delete()
    topic.create()
    assert "made again" in refusal(topic.url(), new)


def test_a_topic_that_is_made_again_under_a_running_job_gets_nothing(broker):
    topic = broker.topic()
    with opened(topic.url()) as sink:
        sink.commit(prepared(sink, [1]))
        topic.delete()
        topic.create()
        with pytest.raises(ps.JobError, match=r"made again while the job ran\nThe checkpoint"):
            sink.commit(prepared(sink, [2]))
    assert topic.numbers() == []


@pytest.mark.parametrize(("choice", "expected"), [("send", [1, 2]), ("skip", [2])])
def test_without_its_tally_a_job_asks_about_messages_in_doubt(broker, choice, expected):
    topic = broker.topic()
    with opened(topic.url()) as sink:
        in_doubt = prepared(sink, [1])
    forget_the_tally(broker, in_doubt)
    with (
        pytest.raises(ps.InputError, match=r"no telling.*if_unsure"),
        opened(topic.url(), in_doubt),
    ):
        pass
    with opened(topic.url(f"if_unsure={choice}"), in_doubt) as sink:
        sink.commit(in_doubt)
        sink.commit(prepared(sink, [2]))
    until(lambda: 2 in topic.numbers())
    assert topic.numbers() == expected


def test_a_tally_that_lapses_under_a_quiet_job_is_back_before_messages_are_saved(
    broker, monkeypatch
):
    topic = broker.topic()
    with opened(topic.url()) as sink:
        sink.commit(first := prepared(sink, [1]))
        forget_the_tally(broker, first)
        monkeypatch.setattr(sink_module, "_RENEW_SECONDS", 0)
        second = prepared(sink, [2])
    with opened(topic.url(), second) as sink:
        sink.commit(second)
    assert topic.numbers("read_uncommitted") == [1, 2]


def test_saved_messages_that_the_broker_refuses_are_sent_once_that_is_mended(broker):
    topic = broker.topic()
    with opened(topic.url("format=text")) as sink:
        transaction = prepared(sink, ["x" * 3000])
        topic.limit_messages(2000)
        with pytest.raises(ps.JobError, match=r"too large\nThe checkpoint keeps"):
            sink.commit(transaction)
    topic.limit_messages(4000)
    with opened(topic.url(), transaction) as sink:
        sink.commit(transaction)
    until(lambda: topic.values() == [b"x" * 3000])


def test_a_job_that_ended_in_good_order_does_not_need_its_tally(broker):
    topic = broker.topic()

    def run():
        ps.run(copy_flow(), {"in": [[1, 2]]}, {"out": topic.url()}, checkpoint_dir="c")

    run()
    forget_the_tally(broker, {"group": f"pointstamp-{newest('c').job}-out"})
    run()
    assert topic.numbers("read_uncommitted") == [1, 2]


def test_a_message_that_the_clients_queue_cannot_hold_names_the_setting(broker):
    with pytest.raises(ps.JobError, match=r"raise queue\.buffering\.max\.kbytes"):
        sent(broker.topic(), "format=text&queue.buffering.max.kbytes=1", ["x" * 2000])


def test_a_final_refusal_is_not_tried_again(broker, monkeypatch):
    attempts = []

    class WithAWrongClock(publisher.Producer):
        def produce(self, *message):
            attempts.append(message)
            super().produce(*message, timestamp=1)

    monkeypatch.setattr(publisher, "Producer", WithAWrongClock)
    topic = broker.topic(config={"message.timestamp.before.max.ms": "3600000"})
    with opened(topic.url()) as sink, pytest.raises(ps.JobError, match="Invalid timestamp"):
        sink.commit(prepared(sink, [1]))
    assert len(attempts) == 1
