"""Manifests, each of which describes one whole checkpoint. The names here are a stored format."""

import json
import operator
from base64 import b64decode
from dataclasses import dataclass, field, fields, is_dataclass, replace
from typing import Annotated, Any, TypedDict

from msgspec import Meta

from pointstamp.key_map import KeyMap
from pointstamp.keys import KEY_GROUPS
from pointstamp.recovery import names
from pointstamp.recovery.frames import StoredTime
from pointstamp.support.stored import Count, as_type, parse

Stamps = list[StoredTime]

_Bitmap = Annotated[str, Meta(pattern=rf"\A[0-9a-f]{{{KEY_GROUPS // 4}}}\Z")]
_Moment = Annotated[float, Meta(ge=0, lt=253_402_300_800)]
"""In seconds since 1970, and before the year 10000."""

_MAY_BE_ABSENT = {"routed", "key_map", "saved_key_map", "carried"}


class _Settings(TypedDict, total=False):
    inputs: dict[str, str | None]
    unnamed: dict[str, str]
    epoch_size: Count | None
    optimise: bool
    at_least_once: bool


@dataclass(frozen=True)
class WorkerPart:
    """The objects that hold a worker's image, and what can be known without reading them."""

    head: str
    """Its messages and notifications, and the attributes of the vertices that are not logged."""
    keyed: list[str]
    """The changes to its keyed state, oldest first."""
    base: str | None
    """The attributes of the logged vertices, from when the log was last compacted."""
    log: list[str]
    """Their callbacks since then."""
    epochs: dict[str, Count | None]
    """The epoch of each input, or None if it is closed."""
    holders: list[str]
    """The operators that have state or notifications."""
    routed: dict[str, _Bitmap] = field(default_factory=dict)
    """For each stateful operator, the key groups by which records have been sent towards it."""

    @property
    def objects(self) -> list[str]:
        return [self.head, *self.keyed, *([self.base] if self.base else []), *self.log]


@dataclass(frozen=True)
class OutputPart:
    frontier: Count | None = 0
    """Every epoch before this is complete. With None, all are."""
    open_epoch: Count | None = None
    """The epoch of which the sink has had some records, and not yet the end."""
    held: dict[str, Count] = field(default_factory=dict)
    """The objects with records that wait for their turn, each with the first epoch that does."""
    is_published: bool = False
    """Whether the transaction is known to have been published, and must not be repeated."""


@dataclass(frozen=True)
class Manifest:
    job: str
    settings: dict[str, Any]
    """What a job must not change when it resumes."""
    run: Count = 0
    serial: Count = 0
    """How many checkpoints its run has taken."""
    taken_at: _Moment | None = None
    workers: list[WorkerPart] = field(default_factory=list)
    """Empty before the first checkpoint."""
    supervisor: list[str] = field(default_factory=list)
    """The objects with the sinks' transactions, the sources' positions, and logged input."""
    inputs: dict[str, Any] = field(default_factory=dict)
    """For each input, the evidence by which a change to what was read would show."""
    outputs: dict[str, OutputPart] = field(default_factory=dict)
    frontiers: dict[str, Stamps] = field(default_factory=dict)
    """The least times that could still reach each operator and output."""
    is_finished: bool = False
    key_map: dict[str, Any] | None = None
    """The map under which the job goes on. None is the even map."""
    saved_key_map: dict[str, Any] | None = None
    """The map under which the images were saved. It is the other's until keys move."""
    carried: dict[str, str] = field(default_factory=dict)
    """Those of its objects that it holds itself, in Base64."""

    @property
    def objects(self) -> list[str]:
        saved = [name for worker in self.workers for name in worker.objects]
        held = [name for output in self.outputs.values() for name in output.held]
        return [*saved, *self.supervisor, *held]

    @property
    def has_begun(self) -> bool:
        """If not, every run so far failed as it started, and the job may still become any other."""
        return bool(self.supervisor)

    @property
    def saved_keys(self) -> KeyMap:
        return KeyMap.load(self.saved_key_map, len(self.workers))

    def keys_for(self, workers: int) -> KeyMap:
        return KeyMap.load(self.key_map, workers)

    def with_keys(self, key_map: KeyMap) -> "Manifest":
        """The same checkpoint, to be restored under another map."""
        return replace(self, key_map=key_map.stored())

    @property
    def input_kinds(self) -> dict[str, str]:
        kinds: dict[str, str] = self.settings.get("inputs", {})
        return kinds

    def input_epoch(self, name: str) -> int | None:
        """The earliest epoch at which any worker has an input open, or None if none has."""
        epochs = [worker.epochs[name] for worker in self.workers] or [0]
        return min((epoch for epoch in epochs if epoch is not None), default=None)

    def encode(self) -> bytes:
        # To indent takes many times as long, and a job that carries objects is in a hurry.
        return json.dumps(self, indent=None if self.carried else 1, default=_plain).encode()

    @classmethod
    def decode(cls, content: bytes) -> "Manifest":
        """Raises `ValueError` unless the content is one whole manifest, and no more."""
        stored = parse(content)
        manifest: Manifest = as_type(stored, cls)
        _check_fields(stored, cls)
        for part in stored["workers"]:
            _check_fields(part, WorkerPart)
        for part in stored["outputs"].values():
            _check_fields(part, OutputPart)
        manifest._check()
        return manifest

    def _check(self) -> None:
        as_type(self.settings, _Settings)
        for name in self.objects:
            if not names.is_object(name):
                raise ValueError(f"{name!r:.80} is no object's name")
        if any(self.input_kinds.keys() - part.epochs.keys() for part in self.workers):
            raise ValueError("a worker has no epoch for one of the inputs")
        if self.workers and not self.has_begun:
            raise ValueError("it has the workers' objects, and none of the supervisor's")
        for stored in self.key_map, self.saved_key_map:
            KeyMap.check_stored(stored)
        for content in self.carried.values():
            b64decode(content, validate=True)


def _check_fields(stored: dict[str, Any], kind: type) -> None:
    """A default in place of a field that was lost would resume another job than was saved."""
    known = {each.name for each in fields(kind)}
    if unknown := stored.keys() - known:
        raise ValueError(f"it has the unknown field {min(unknown)!r:.80}")
    if missing := known - _MAY_BE_ABSENT - stored.keys():
        raise ValueError(f"it lacks the field {min(missing)!r}")


def _plain(value: Any) -> Any:
    if is_dataclass(value):
        return {each.name: getattr(value, each.name) for each in fields(value)}
    return operator.index(value)
