"""Where an output goes: one object, or a part for each epoch under a prefix."""

from pointstamp.io.formats import Format, part_epoch, part_name
from pointstamp.io.s3.bucket import Bucket
from pointstamp.io.s3.urls import Address


class Destination:
    def __init__(self, address: Address, form: Format) -> None:
        self.name = str(address)
        self.format = form
        self.has_parts = address.is_prefix
        self.prefix = address.parent().key
        self.bucket = Bucket(address.bucket)
        self._key = address.key

    def key(self, epoch: int | None) -> str:
        """Of the object that holds an epoch."""
        return self.prefix + part_name(epoch or 0, self.format) if self.has_parts else self._key

    def parts(self) -> dict[str, int]:
        """The epoch of each that is there, in whatever format, by its key."""
        keys = (entry.key for entry in self.bucket.entries(self.prefix + "part-"))
        epochs = {key: part_epoch(key.removeprefix(self.prefix)) for key in keys}
        return {key: epoch for key, epoch in epochs.items() if epoch is not None}
