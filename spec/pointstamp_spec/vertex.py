"""Vertices: the code that users write, and what an engine offers to it."""

import reprlib
from collections.abc import Iterator, MutableMapping, Sequence
from enum import Enum
from types import MemberDescriptorType
from typing import Any, ClassVar, Protocol, Self, TypeAlias

from pointstamp_spec.errors import FlowError
from pointstamp_spec.time import Time

Batch: TypeAlias = Any
"""A list of records, or a ``pyarrow.RecordBatch``. One batch is one message."""

KeyedState: TypeAlias = MutableMapping[Any, Any]
"""A vertex's values by key. The keys are those by which its input is exchanged."""


class ColumnState(Protocol):
    """A vertex's Arrow batches, whose rows belong to keys as `KeyedState` entries do."""

    def append(self, batch: Batch, /) -> None: ...

    def clear(self) -> None: ...

    def __iter__(self) -> Iterator[Batch]: ...

    def __len__(self) -> int:
        """The number of batches."""


class Context(Protocol):
    """What an engine offers to one vertex on one worker. Model and runtime each have their own."""

    @property
    def name(self) -> str:
        """The operator's name."""

    @property
    def worker(self) -> int:
        """This worker's index, from 0."""

    @property
    def workers(self) -> int:
        """How many workers run the flow."""

    def keyed_state(self, name: str, time: Time | None = None) -> KeyedState:
        """The table of this name, empty at first. Each `time` has a table of its own."""

    def column_state(self, name: str, keys: Sequence[str], time: Time | None = None) -> ColumnState:
        """Like `keyed_state`, for Arrow batches whose key is in the columns `keys`."""

    def discard_state(self, time: Time) -> None:
        """Drop every table that belongs to `time`."""

    def send(self, port: int, record: Any, time: Time) -> None:
        """See `Vertex.send_by`.

        :meta private:
        """

    def send_batch(self, port: int, batch: Batch, time: Time) -> None:
        """See `Vertex.send_batch`.

        :meta private:
        """

    def request(self, guarantee: Time, capability: Time | None) -> None:
        """See `Vertex.notify_at`.

        :meta private:
        """


class _Default(Enum):
    SAME_TIME = "the guarantee time"


class Vertex:
    """A stateful operator. Each worker has its own instance, and its attributes are its state.

    A callback holds a *capability* for one time, and may send and ask for notifications at that
    time or later. A record belongs to its receiver once it is sent: do not change it afterwards.
    """

    # A slot keeps the context out of `vars(vertex)`, which is then the state and nothing else.
    __slots__ = ("__dict__", "_context")

    wants_arrow: ClassVar[bool | None] = False
    """If true, each batch comes as a ``pyarrow.RecordBatch``. With None, as it was sent."""

    _context: Context

    @property
    def context(self) -> Context:
        """Keyed state, the worker's index and the operator's name."""
        try:
            return self._context
        except AttributeError:
            raise FlowError(
                f"{type(self).__name__} is not running yet; move this call to on_start"
            ) from None

    def on_start(self, time: Time) -> None:
        """Called once, before any record arrives, with a capability for the earliest time."""

    def on_recv(self, port: int, record: Any, time: Time) -> None:
        """Called for each record, with a capability for its time."""
        raise NotImplementedError(f"{type(self).__name__} must define on_recv or on_batch")

    def on_batch(self, port: int, batch: Batch, time: Time) -> None:
        """Called for each batch. Override it in place of `on_recv` for speed."""
        on_recv = self.on_recv
        for record in batch:
            try:
                on_recv(port, record, time)
            except Exception as error:
                note_record(error, record)
                raise

    def on_notify(self, time: Time) -> None:
        """Called for a requested time, once no record can arrive at or before it."""

    def checkpoint(self) -> Any:
        """The state to save, which must be picklable. By default it is the attributes.

        Keyed state is saved apart from this, and so are queued messages and notifications.
        """
        slots = {name: getattr(self, name) for name in _slots(type(self)) if hasattr(self, name)}
        return vars(self) | slots

    def restore(self, value: Any) -> None:
        """Take on what `checkpoint` returned. Recovery calls this on a newly made vertex."""
        for name, attribute in value.items():
            object.__setattr__(self, name, attribute)

    def inherit(self, earlier: Self, is_heir: bool) -> None:
        """Take over attributes, when keys move between workers. Override it to let them move.

        A new vertex is given each `earlier` one with which it shares keys, and `is_heir` is true
        for just one of those that get the same. It also gets all their notifications, and their
        broadcast records, so it may see one of those twice. Keyed state moves by itself.
        """
        raise NotImplementedError

    def send_by(self, port: int, record: Any, time: Time) -> None:
        """Send a record from an output port."""
        self.context.send(port, record, time)

    def send_batch(self, port: int, batch: Batch, time: Time) -> None:
        """Send a list of records, or an Arrow batch, from an output port."""
        self.context.send_batch(port, batch, time)

    def notify_at(
        self, time: Time, capability: Time | _Default | None = _Default.SAME_TIME
    ) -> None:
        """Ask for ``on_notify(time)``. Asking twice gives one notification.

        The notification will hold a capability for `time`, and operators downstream wait for
        it. A later `capability` lets them go ahead until then. With ``None`` they never wait,
        and the notification cannot send, which suits cleaning up.
        """
        self.context.request(time, time if capability is _Default.SAME_TIME else capability)


def _slots(kind: type[Vertex]) -> list[str]:
    members = (item for base in kind.__mro__ if base is not Vertex for item in vars(base).items())
    return [name for name, member in members if isinstance(member, MemberDescriptorType)]


def attach(vertex: Vertex, context: Context) -> None:
    """Give a vertex the context through which it reaches its engine."""
    object.__setattr__(vertex, "_context", context)


def note_record(error: BaseException, record: object) -> None:
    """Say, below an exception's traceback, which record was being handled."""
    brief = reprlib.Repr()
    brief.maxstring = brief.maxother = 200
    brief.maxtuple = brief.maxlist = brief.maxdict = 20
    error.add_note(f"The record was {brief.repr(record)}")
