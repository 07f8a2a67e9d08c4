"""The names in a store. They are part of the stored format."""

import re
from collections.abc import Iterable

from pointstamp.recovery.store import UNFINISHED

_NAME = re.compile(
    r"(claim|manifest|object)-([0-9]{8,20})(?:-([0-9]{8,20})-[a-z0-9-]+)?(\..+\.tmp)?"
)


def claim_name(run: int) -> str:
    return f"claim-{run:08d}"


def manifest_name(number: int) -> str:
    return f"manifest-{number:08d}"


def object_name(job: str, run: int, serial: int, label: str) -> str:
    """`serial` counts the run's checkpoints, up to the one for which the object is written."""
    return f"object-{run:08d}-{serial:08d}-{job}-{label}"


def parse(name: str) -> tuple[str, tuple[int, int]] | None:
    """A name's kind and numbers, or None if it is not one of ours.

    >>> parse("object-00000002-00000007-9f3a-worker0-head"), parse("notes.txt")
    (('object', (2, 7)), None)
    """
    match = _NAME.fullmatch(name)
    return (match[1], (int(match[2]), int(match[3] or 0))) if match else None


def is_object(name: str) -> bool:
    return name.startswith("object-") and not name.endswith(UNFINISHED) and bool(parse(name))


def numbers(kind: str, names: Iterable[str]) -> list[int]:
    """The numbers of the whole claims or manifests, in order."""
    parsed = filter(None, (parse(name) for name in names if not name.endswith(UNFINISHED)))
    return sorted(number for found, (number, _) in parsed if found == kind)
