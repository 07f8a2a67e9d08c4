"""From the URL of an object or a prefix to the sink that writes it."""

from pointstamp.io.formats import PARTS_BY_DEFAULT, Format, unknown_ending
from pointstamp.io.s3.committed_sink import CommittedS3Sink
from pointstamp.io.s3.destination import Destination
from pointstamp.io.s3.plain_sink import PlainS3Sink
from pointstamp.io.s3.urls import address_of
from pointstamp.io.sink import Sink
from pointstamp.io.writing.file_sinks import spooler_for


def s3_sink(url: str, form: Format | None, has_checkpoints: bool) -> Sink:
    address = address_of(url)
    if form is None and not address.is_prefix:
        raise unknown_ending(url)
    destination = Destination(address, form or PARTS_BY_DEFAULT)
    if has_checkpoints:
        return CommittedS3Sink(destination, spooler_for(destination.name, destination.format))
    return PlainS3Sink(destination)
