"""Checkpoints under a prefix of a bucket."""

from collections.abc import Sequence
from contextlib import suppress

from pointstamp.errors import PointstampError
from pointstamp.io.disk import Bytes
from pointstamp.io.patience import impatiently
from pointstamp.io.s3.bucket import Bucket
from pointstamp.io.s3.content import of_chunks
from pointstamp.io.s3.probe import require_conditional_writes
from pointstamp.io.s3.uploading import put_if_absent
from pointstamp.io.s3.urls import address_of


class S3Store:
    """A `Store`. Each process that unpickles it uses credentials of its own."""

    def __init__(self, location: str) -> None:
        address = address_of(location).as_prefix()
        self.location = location
        self._bucket = Bucket(address.bucket)
        self._prefix = address.key
        self._listed_sizes: dict[str, int] = {}

    def create(self) -> None:
        require_conditional_writes(self._bucket, self._prefix)

    def put_if_absent(self, name: str, chunks: Sequence[Bytes]) -> bool:
        return put_if_absent(self._bucket, self._prefix + name, of_chunks(chunks))

    def get(self, name: str) -> bytes | None:
        return self._bucket.get(self._prefix + name)

    def list(self) -> list[str]:
        sizes = {
            entry.key.removeprefix(self._prefix): entry.size
            for entry in self._bucket.entries(self._prefix)
            if entry.key != self._prefix  # Consoles make a folder by an object of its name.
        }
        self._listed_sizes = sizes
        return list(sizes)

    def delete(self, name: str) -> None:
        self._bucket.delete(self._prefix + name)

    def size(self, name: str) -> int:
        if name in self._listed_sizes:
            return self._listed_sizes[name]
        with suppress(PointstampError), impatiently():
            return found.size if (found := self._bucket.find(self._prefix + name)) else 0
        return 0
