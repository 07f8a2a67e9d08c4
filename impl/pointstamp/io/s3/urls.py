"""The URL of an object or a prefix. One that is refused may hold a secret, so is never quoted."""

import os
import re
from typing import NamedTuple

from pointstamp.errors import InputError

_BUCKET = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{1,253}[A-Za-z0-9]")
_SECRET_IN_QUERY = re.compile(r"[?&][\w-]*(signature|credential|secret|token|key)[\w-]*=", re.I)
_CONTROL_OR_NOT_UNICODE = re.compile("[\0-\x1f\ud800-\udfff]")

# S3 allows 1,024 bytes, and we make longer names from the user's.
_LONGEST_KEY = 900


class Address(NamedTuple):
    bucket: str
    key: str
    """Taken as it is written: ``%20`` is three characters."""

    def __str__(self) -> str:
        return f"s3://{self.bucket}/{self.key}"

    @property
    def is_prefix(self) -> bool:
        return not self.key or self.key.endswith("/")

    def as_prefix(self) -> "Address":
        return self if self.is_prefix else self._replace(key=self.key + "/")

    def parent(self) -> "Address":
        """The prefix up to the last slash.

        >>> str(address_of("s3://logs/2024/may.csv").parent())
        's3://logs/2024/'
        """
        return self._replace(key=self.key[: self.key.rfind("/") + 1])


def is_s3(location: object) -> bool:
    return isinstance(location, str | os.PathLike) and os.fspath(location)[:5].lower() == "s3://"


def address_of(url: str | os.PathLike[str]) -> Address:
    rest = os.fspath(url)[len("s3://") :]
    bucket, _, key = rest.partition("/")
    if "@" in bucket or (":" in bucket and "@" in key) or _SECRET_IN_QUERY.search(rest):
        raise InputError(
            "an S3 URL holds no credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or "
            "AWS_PROFILE"
        )
    if ":" in bucket:
        raise InputError("an S3 URL names a bucket, not a server; set AWS_ENDPOINT_URL to that")
    if not _BUCKET.fullmatch(bucket):
        raise InputError(
            "the URL names no bucket; write it as s3://BUCKET/KEY, where BUCKET is 3 or more of: "
            "letters, digits, . _ and -"
        )
    if _CONTROL_OR_NOT_UNICODE.search(key) or len(key.encode()) > _LONGEST_KEY:
        raise InputError(
            f"an S3 key must be at most {_LONGEST_KEY} bytes of UTF-8, with no control characters"
        )
    return Address(bucket, key)
