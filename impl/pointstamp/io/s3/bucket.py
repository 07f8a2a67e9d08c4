"""Reads, lists and deletes the objects of a bucket."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from pointstamp.errors import InputError
from pointstamp.io.s3.client import RequestError, translated
from pointstamp.io.s3.connection import Connection
from pointstamp.io.s3.urls import Address

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client

WRITER = "pointstamp-writer"
"""The metadata by which a writer knows an object for its own."""


class Entry(NamedTuple):
    key: str
    size: int = 0
    tag: str = ""
    """The ETag. While this stays the same, so do the bytes."""
    writer: str | None = None
    """A listing does not tell this."""


class Bucket:
    def __init__(self, name: str) -> None:
        self.name = name
        self.connection = Connection()

    def url(self, key: str) -> str:
        return str(Address(self.name, key))

    def find(self, key: str) -> Entry | None:
        def attempt(client: "S3Client") -> Entry | None:
            try:
                found = self._headers(client, key)
            except RequestError as error:
                if error.status == 404:
                    return None
                raise
            metadata = {name.lower(): value for name, value in found["Metadata"].items()}
            return Entry(key, found["ContentLength"], _tag(found), metadata.get(WRITER))

        return self.connection.request(f"read {self.url(key)}", attempt)

    def _headers(self, client: "S3Client", key: str) -> Any:
        try:
            with translated(client):
                return client.head_object(Bucket=self.name, Key=key)
        except RequestError as error:
            if error.status in (0, 404) or error.may_pass:
                raise
        # The answer to a HEAD has no body, and so gives no cause. That may also have passed.
        with translated(client):
            answer = client.get_object(Bucket=self.name, Key=key)
        answer["Body"].close()
        return answer

    def get(self, key: str) -> bytes | None:
        def attempt(client: "S3Client") -> bytes | None:
            try:
                return client.get_object(Bucket=self.name, Key=key)["Body"].read()
            except client.exceptions.NoSuchKey:
                return None

        return self.connection.request(f"read {self.url(key)}", attempt)

    def get_range(self, entry: Entry, start: int, stop: int) -> bytes:
        """Some bytes of the very object that was found."""
        url = self.url(entry.key)
        replaced = InputError(f"{url} was replaced or deleted while it was read")

        def attempt(client: "S3Client") -> bytes:
            try:
                with translated(client):
                    answer = client.get_object(
                        Bucket=self.name,
                        Key=entry.key,
                        Range=f"bytes={start}-{stop - 1}",
                        IfMatch=f'"{entry.tag}"',
                    )
            except RequestError as error:
                if error.status in (404, 412, 416):
                    raise replaced from None
                raise
            if _tag(answer) != entry.tag:
                answer["Body"].close()
                raise replaced
            if answer["ContentLength"] != stop - start:
                answer["Body"].close()
                raise RequestError("the server does not give the range that it is asked for")
            return answer["Body"].read()

        return self.connection.request(f"read {url}", attempt)

    def entries(self, prefix: str, is_deep: bool = False) -> Iterator[Entry]:
        """Unless it `is_deep`, all the keys with a further slash in common are one entry.

        A page may be short, or even empty. Only its flag says whether it is the last.
        """
        arguments = {"Bucket": self.name, "Prefix": prefix}
        if not is_deep:
            arguments["Delimiter"] = "/"
        while True:
            page = self.connection.request(f"list {self.url(prefix)}", partial(_page, arguments))
            for found in page.get("Contents", []):
                yield Entry(found["Key"], found["Size"], _tag(found))
            yield from (Entry(found["Prefix"]) for found in page.get("CommonPrefixes", []))
            if not page["IsTruncated"]:
                return
            arguments["ContinuationToken"] = page["NextContinuationToken"]

    def delete(self, key: str) -> None:
        self.connection.request(
            f"delete {self.url(key)}",
            lambda client: client.delete_object(Bucket=self.name, Key=key),
        )


def _page(arguments: dict[str, Any], client: "S3Client") -> Any:
    page = client.list_objects_v2(**arguments)
    if "IsTruncated" not in page or (page["IsTruncated"] and not page.get("NextContinuationToken")):
        raise RequestError("the server's listing does not say where it goes on", may_pass=True)
    return page


def _tag(found: Any) -> str:
    return str(found.get("ETag", "")).strip('"')
