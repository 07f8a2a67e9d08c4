"""The labels that the frames of each kind of object may have. They are a stored format."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from pointstamp.recovery.frames import Frame, StoredTime, unpack
from pointstamp.recovery.vault import Vault
from pointstamp.support.stored import Count, as_type

Labels = Mapping[str, Any]
"""For each kind of frame, the types of the fields that follow it in its label."""

_Port = tuple[str, Count]
_TableName = str | int | float | bool | None


class _Sent(NamedTuple):
    input: str
    epoch: Count
    is_closed: bool
    records: Count
    records_in_epoch: Count
    marks: Count = 0


BASE: Labels = {"vertex": tuple[str, Count, bool, list[str]]}
HEAD: Labels = {
    **BASE,
    "request": tuple[str, StoredTime, StoredTime | None],
    "message": tuple[str, Count, StoredTime, _Port, _Port],
}
KEYED: Labels = {
    "table": tuple[str, StoredTime | None, _TableName, list[str] | None, bool, Count],
    "discard": tuple[str, StoredTime],
}
LOG: Labels = dict.fromkeys(["on_start", "on_batch", "on_notify"], tuple[str])
SUPERVISOR: Labels = {
    "position": tuple[str, Count],
    "sent": _Sent,
    "batch": tuple[str, Count, Count, Count],
    "transaction": tuple[str],
}
HELD: Labels = {"records": tuple[Count, Count]}


def frames_of(vault: Vault, name: str, labels: Labels) -> list[Frame]:
    """An object's frames. All are checked before any body can be unpickled."""
    content = vault.get(name)
    try:
        frames = list(unpack(content))
        for label, _ in frames:
            _check(label, labels)
    except ValueError as error:
        raise vault.damaged(name, f"is malformed: {error}") from None
    return frames


def _check(label: Any, labels: Labels) -> None:
    match label:
        case [str(kind), *fields] if kind in labels:
            try:
                as_type(fields, labels[kind])
            except ValueError as error:
                raise ValueError(f"the label of a {kind} frame is wrong: {error}") from None
        case _:
            raise ValueError(f"a frame is of none of the kinds {', '.join(labels)}")
