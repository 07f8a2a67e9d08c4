"""Cases for durable streams: their frames, and the files of a stream's folder."""

import datetime
import json
import shutil
import struct
from contextlib import closing
from zlib import crc32

import pointstamp as ps
from pointstamp.streams import wire
from pointstamp.streams.folder import StreamFolder
from pointstamp.streams.listing import list_streams
from pointstamp.streams.messages import Acknowledgement, Floor, Hello, Parcel, Production
from pointstamp.streams.receiver import Applied, Receiver
from pointstamp.streams.sender import Outstanding, Sender
from pointstamp.streams.spool import Spool
from pointstamp.streams.subscription import Subscription
from tests.fuzz.judging import refused
from tests.fuzz.mutation import damaged, edited, pieces, shuffled
from tests.fuzz.samples import fixture

_NOON = datetime.datetime(2024, 1, 1, 12, tzinfo=datetime.UTC)
_MESSAGES = [
    Hello("consumer", 1, 0),
    Floor(0, 0, 0),
    Production(2**40 + 1, 0, 2, Parcel(2, b"\x80 a body \0\0", 17)),
    Production(2**40 + 2, 2**40 + 1, 2, Parcel(0, b"", _NOON, True, True)),
    Production(2**40 + 3, 2**40 + 2, 9, Parcel(7, bytes(range(256)))),
    Acknowledgement(2**40 + 2),
]


def stream_frames(chance, folder):
    """Whatever is read is what was sent, and no frame before the damage is passed over."""
    frames = list(map(wire.encode, _MESSAGES))
    arriving, buffer, received = damaged(chance, b"".join(frames)), b"", []
    try:
        for piece in pieces(chance, arriving):
            messages, end = wire.decode(buffer := buffer + piece)
            received, buffer = received + messages, buffer[end:]
    except wire.FrameError as error:
        assert all(message in _MESSAGES for message in received)
        return refused(error, "checksum", "line feed")
    assert all(message in _MESSAGES for message in received)
    intact = sum(arriving.startswith(b"".join(frames[: n + 1])) for n in range(len(frames)))
    assert received[:intact] == _MESSAGES[:intact]
    return "cut short" if buffer else "read"


def stream_labels(chance, folder):
    """Under checksums that fit. What is not refused can be acted on, and sent on as it came."""
    frame = wire.encode(chance.choice(_MESSAGES))
    length = int.from_bytes(frame[:4], "little")
    label, body = json.loads(frame[20 : 20 + length]), frame[20 + length : -1]
    text = edited(chance, label, ["floor", "hello", "production", "acknowledgement"])
    sizes = struct.pack("<IQI", len(text), len(body), crc32(text + body))
    try:
        (message,), _ = wire.decode(sizes + struct.pack("<I", crc32(sizes)) + text + body + b"\n")
    except wire.FrameError as error:
        return refused(error, "label")
    assert wire.decode(wire.encode(message))[0] == [message]
    receiver, sender = Receiver(True, Applied()), Sender(1, True, Outstanding(), None)
    match message:
        case Production():
            assert message.parcel.body == body and bool(body) == (message.parcel.records > 0)
            receiver.receive(message)
        case Floor():
            receiver.hear(message)
        case Hello(consumer, _, acknowledged):
            sender.hear(consumer, acknowledged)
        case Acknowledgement(acknowledged):
            sender.hear("consumer", acknowledged)
    return "read"


def _consume(path):
    """The productions that the consumer is given, up to the producer's end."""
    productions = []
    with closing(Subscription(StreamFolder(path).peer("consumer", "c"), True, {})) as subscription:
        for _ in range(10):
            productions += [production for _, production in subscription.poll(0).productions]
        assert subscription.have_ended(("p",)), "the consumer would wait for ever"
    return productions


def stream_folder(chance, folder):
    """The consumer gets all that it lacks, and perhaps a repeat, or it is told what is wrong."""
    path = folder / "s"
    shutil.rmtree(path, ignore_errors=True)
    shutil.copytree(fixture("stream") / "s", path).chmod(0o700)
    whole = list(Spool(path / "producers/p"))
    acknowledged = StreamFolder(path).peer("consumer", "c").receipts()["p"]
    files = sorted(each for each in path.rglob("*") if each.is_file())
    file = chance.choice([*files, *path.glob("*/*/segment-*")])
    _damage(chance, file, whole)
    try:
        list_streams(path)
        productions = _consume(path)
    except (ps.InputError, ps.JobError) as error:
        return refused(error, str(path))
    lacked = [each for each in whole if each.id > acknowledged]
    assert productions in (lacked, whole)
    return "read"


def _damage(chance, file, productions):
    content = file.read_bytes()
    if not chance.randrange(10):
        strays = " copy", ".bak", "²", "x"
        file.with_name(file.name + chance.choice(strays)).write_bytes(content)
    elif chance.randrange(2) or file.name == "stream":
        file.write_bytes(damaged(chance, content))
    elif file.name.startswith("segment"):
        messages = shuffled(chance, [*productions, *_MESSAGES[: chance.randrange(2)]])
        file.write_bytes(b"".join(map(wire.encode, messages)))
    else:
        text, separator, checksum = content.partition(b"\n")
        file.write_bytes(edited(chance, json.loads(text)) + separator + checksum)
