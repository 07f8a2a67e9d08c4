"""A real Kafka broker on loopback, and plain clients that share no code with pointstamp's."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import uuid
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from ipaddress import ip_address
from pathlib import Path

from confluent_kafka import (
    OFFSET_BEGINNING,
    Consumer,
    KafkaError,
    KafkaException,
    Producer,
    TopicPartition,
)
from confluent_kafka.admin import (
    AdminClient,
    AlterConfigOpType,
    ConfigEntry,
    ConfigResource,
    NewPartitions,
    NewTopic,
    OffsetSpec,
)
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from tests.recovery.processes import until

USER, PASSWORD = "alice", "c0rrect&h0rse"
PATIENCE = 60

_PROPERTIES = """
process.roles=broker,controller
node.id=1
log.dirs={folder}/data
listeners=PLAIN://127.0.0.1:{plain},SECURE://127.0.0.1:{secure},CONTROLLER://127.0.0.1:{controller}
listener.security.protocol.map=PLAIN:PLAINTEXT,SECURE:SASL_SSL,CONTROLLER:PLAINTEXT
inter.broker.listener.name=PLAIN
controller.listener.names=CONTROLLER
controller.quorum.voters=1@127.0.0.1:{controller}
listener.name.secure.sasl.enabled.mechanisms=PLAIN
listener.name.secure.plain.sasl.jaas.config={login} required user_{user}="{password}";
listener.name.secure.ssl.keystore.location={folder}/keys.pem
listener.name.secure.ssl.keystore.type=PEM
offsets.topic.num.partitions=1
offsets.topic.replication.factor=1
transaction.state.log.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
log.cleaner.enable=false
# Some tests date their messages years back, and by default those would soon be deleted.
log.retention.ms=-1
log.initial.task.delay.ms=0
log.retention.check.interval.ms=500
log.index.size.max.bytes=65536
broker.heartbeat.interval.ms=200
broker.session.timeout.ms=600000
metadata.max.idle.interval.ms=0
"""
# The broker has no reporter of metrics but JMX, which listens nowhere unless told to.
_JAVA = ["java", "-Xmx384m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"]
# To check the classes as they are loaded would make it slower to start.
_JAVA += ["-XX:+IgnoreUnrecognizedVMOptions", "-XX:+UnlockDiagnosticVMOptions"]
_JAVA += ["-XX:-BytecodeVerificationRemote"]


def free_ports(count):
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.socket()) for _ in range(count)]
        for each in sockets:
            each.bind(("127.0.0.1", 0))
        return [each.getsockname()[1] for each in sockets]


class Broker:
    def __init__(self, jars):
        self._folder = Path(tempfile.mkdtemp(prefix="pointstamp-kafka-"))
        self._java = [*_JAVA, "-cp", os.path.join(jars, "*")]  # noqa: PTH118
        plain, secure, controller = free_ports(3)
        self.address, self.secure_address = f"127.0.0.1:{plain}", f"127.0.0.1:{secure}"
        self.certificate = self._folder / "certificate.pem"
        self._port = plain
        self._properties = self._folder / "server.properties"
        self._properties.write_text(
            _PROPERTIES.format(
                folder=self._folder,
                plain=plain,
                secure=secure,
                controller=controller,
                login="org.apache.kafka.common.security.plain.PlainLoginModule",
                user=USER,
                password=PASSWORD,
            )
        )
        self._process = self.admin = None

    def __enter__(self):
        try:
            self._make_certificate()
            storage = ["format", "-t", "cG9pbnRzdGFtcC10ZXN0cw", "-c", self._properties]
            self._run([*self._java, "kafka.tools.StorageTool", *storage])
            with (self._folder / "log").open("wb") as log:
                command = [*self._java, "kafka.Kafka", self._properties]
                self._process = subprocess.Popen(command, stdout=log, stderr=log)
            until(self._is_listening)
            self.admin = AdminClient(self.settings())
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.admin = None
        if self._process:
            self._process.kill()
            self._process.wait()
        shutil.rmtree(self._folder)

    def _run(self, command):
        finished = subprocess.run(command, capture_output=True, text=True)
        assert finished.returncode == 0, finished.stdout + finished.stderr

    def _make_certificate(self):
        key = ec.generate_private_key(ec.SECP256R1())
        name = x509.Name.from_rfc4514_string("CN=127.0.0.1")
        validity = datetime(2000, 1, 1, tzinfo=UTC), datetime(9999, 1, 1, tzinfo=UTC)
        address = x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))])
        draft = x509.CertificateBuilder(name, name, key.public_key(), 1, *validity)
        public = draft.add_extension(address, False).sign(key, SHA256()).public_bytes(Encoding.PEM)
        private = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
        self.certificate.write_bytes(public)
        (self._folder / "keys.pem").write_bytes(private + public)

    def _is_listening(self):
        assert self._process.poll() is None, (self._folder / "log").read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self._port)) == 0

    @contextmanager
    def suspended(self):
        self._process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self._process.send_signal(signal.SIGCONT)

    def settings(self, more=()):
        quiet = {"enable.metrics.push": False, "log_level": 0, "retry.backoff.ms": 20}
        return {"bootstrap.servers": self.address, **quiet, **dict(more)}

    def topic(self, partitions=1, config=None):
        topic = Topic(self, f"t{uuid.uuid4().hex[:8]}")
        topic.create(partitions, config)
        return topic


def _await(futures):
    return [future.result(PATIENCE) for future in futures.values()]


class Topic:
    def __init__(self, broker, name):
        self.broker, self.name, self.partitions = broker, name, 0

    def url(self, options=""):
        return f"kafka://{self.broker.address}/{self.name}?{options}"

    def create(self, partitions=1, config=None):
        new = NewTopic(self.name, partitions, 1, config=config or {})
        _await(self.broker.admin.create_topics([new]))
        self._await_partitions(partitions)

    def grow(self, partitions):
        _await(self.broker.admin.create_partitions([NewPartitions(self.name, partitions)]))
        self._await_partitions(partitions)

    def delete(self):
        _await(self.broker.admin.delete_topics([self.name]))

    def _await_partitions(self, count):
        def known():
            return self.broker.admin.list_topics(timeout=PATIENCE).topics.get(self.name)

        until(lambda: (topic := known()) and len(topic.partitions) == count)
        self.partitions = count
        until(self._is_led)

    def _is_led(self):
        """A partition is listed before it takes writes, and a refused batch is overtaken."""
        places = [TopicPartition(self.name, partition) for partition in range(self.partitions)]
        try:
            _await(self.broker.admin.list_offsets(dict.fromkeys(places, OffsetSpec.latest())))
        except KafkaException:
            return False
        return True

    def limit_messages(self, size):
        admin, name = self.broker.admin, "max.message.bytes"
        change = ConfigEntry(name, str(size), incremental_operation=AlterConfigOpType.SET)
        resource = ConfigResource("topic", self.name, incremental_configs=[change])
        _await(admin.incremental_alter_configs([resource]))
        until(lambda: _await(admin.describe_configs([resource]))[0][name].value == str(size))

    def drop_before(self, offset, partition=0):
        """As retention does."""
        _await(self.broker.admin.delete_records([TopicPartition(self.name, partition, offset)]))

    def put(self, values, partition=None, producer=None, **message):
        """By default, to each partition in turn."""
        if producer is None:
            # With more in flight, a retry could change the order.
            producer = Producer(self.broker.settings({"max.in.flight": 1}))
        failures = []
        for number, value in enumerate(values):
            data = value if value is None or isinstance(value, bytes) else str(value).encode()
            where = number % self.partitions if partition is None else partition
            report = lambda error, _: error and failures.append(error)  # noqa: E731
            producer.produce(self.name, data, partition=where, on_delivery=report, **message)
            if number % 50_000 == 49_999:
                producer.flush(PATIENCE)
        assert producer.flush(PATIENCE) == 0
        assert not failures

    def in_transaction(self, values):
        """A producer that has sent these, and has neither committed nor aborted."""
        producer = Producer(self.broker.settings({"transactional.id": uuid.uuid4().hex}))
        producer.init_transactions(PATIENCE)
        producer.begin_transaction()
        self.put(values, producer=producer)
        return producer

    def messages(self, isolation="read_committed"):
        """All that a consumer sees now."""
        settings = {
            "group.id": "oracle",
            "isolation.level": isolation,
            "enable.partition.eof": True,
            "enable.auto.commit": False,
            "fetch.wait.max.ms": 5,
            "fetch.queue.backoff.ms": 10,
        }
        consumer = Consumer(self.broker.settings(settings))
        unfinished, found = set(range(self.partitions)), []
        # Not from offset 0: once that is deleted, the client would skip to the end and see nothing.
        consumer.assign([TopicPartition(self.name, part, OFFSET_BEGINNING) for part in unfinished])
        try:
            while unfinished:
                message = consumer.poll(PATIENCE)
                if not message.error():
                    found.append(message)
                elif message.error().code() == KafkaError._PARTITION_EOF:
                    unfinished.discard(message.partition())
                else:
                    raise KafkaException(message.error())
        finally:
            consumer.close()
        return found

    def values(self, isolation="read_committed"):
        return [message.value() for message in self.messages(isolation)]

    def numbers(self, isolation="read_committed"):
        return sorted(map(int, self.values(isolation)))
