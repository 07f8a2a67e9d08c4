"""From the URL of an object, a glob or a prefix to the files that the usual readers read."""

import io
from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace

from pointstamp.errors import InputError
from pointstamp.io.formats import format_of, part_epoch, unknown_ending
from pointstamp.io.globs import key_matches, literal_start, natural_order
from pointstamp.io.options import File
from pointstamp.io.reading.input_file import InputFile
from pointstamp.io.reading.sources import source_of_files
from pointstamp.io.s3.bucket import Bucket, Entry
from pointstamp.io.s3.connection import at_start
from pointstamp.io.s3.ranges import RangedReader
from pointstamp.io.s3.urls import Address, address_of
from pointstamp.io.source import Source


@dataclass(frozen=True)
class S3File(InputFile):
    """Each get asks for the ETag that was found at the start, so all readers see one object."""

    bucket: Bucket = field(kw_only=True)
    entry: Entry = field(kw_only=True)

    is_remote = True

    @property
    def can_look_ahead(self) -> bool:
        return True

    def _open(self, expected: Iterable[range]) -> AbstractContextManager[io.RawIOBase]:
        return RangedReader(self.bucket, self.entry, expected)

    def current_stat(self) -> str:
        return self.stat

    def read_at(self, offset: int, length: int) -> bytes:
        stop = min(offset + length, self.entry.size)
        return self.bucket.get_range(self.entry, offset, stop) if offset < stop else b""


def s3_source(url: str, options: File) -> Source:
    address = address_of(url)
    if options.follow:
        raise InputError(f"cannot follow {url}: only a local file can be followed")
    bucket = Bucket(address.bucket)
    with at_start():
        if not address.is_prefix and (found := bucket.find(address.key)):
            entries = [found]
        elif literal_start(address.key) != address.key:
            entries = _matching(bucket, address)
        else:
            entries = _under(bucket, address)
            if parts := _parts_among(entries):
                entries, options = parts, replace(options, one_partition=True)
        entries.sort(key=lambda entry: natural_order(entry.key))
        files = [_file(bucket, entry, options) for entry in entries]
        source = source_of_files(url, files, options)
        files[0].read_at(0, 1)  # One who may list a bucket may yet not read it.
    return source


def _matching(bucket: Bucket, pattern: Address) -> list[Entry]:
    start = literal_start(pattern.key).rstrip(".")  # MinIO refuses a prefix such as "logs/.".
    rest = pattern.key[len(start) :]
    listed = bucket.entries(start, is_deep="/" in rest or "**" in rest)
    if found := [entry for entry in listed if key_matches(pattern.key, entry.key)]:
        return found
    raise InputError(f"no object matches {pattern}")


def _under(bucket: Bucket, address: Address) -> list[Entry]:
    """As other tools do, this leaves out names such as ``_SUCCESS``."""
    prefix = address.as_prefix().key
    found = [
        entry
        for entry in bucket.entries(prefix)
        if not entry.key.endswith("/") and not entry.key.startswith((".", "_"), len(prefix))
    ]
    if found:
        return found
    if address.is_prefix:
        raise InputError(f"there is no object directly under {address}; ** in a glob looks deeper")
    raise InputError(f"cannot read {address}: there is no such object")


def _parts_among(entries: list[Entry]) -> list[Entry]:
    """All of them, if they are an output's parts."""
    names = (entry.key.rpartition("/")[2] for entry in entries)
    return entries if all(part_epoch(name) is not None for name in names) else []


def _file(bucket: Bucket, entry: Entry, options: File) -> S3File:
    name = bucket.url(entry.key)
    if (form := format_of(name, options.format)) is None:
        raise unknown_ending(name)
    stat = f"{entry.size} {entry.tag}"
    return S3File(name, None, form, entry.size, stat, options, bucket=bucket, entry=entry)
