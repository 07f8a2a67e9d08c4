"""Brooklet programs: what each language is translated to, and what the optimiser rewrites."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, Protocol, TypeAlias

from pointstamp import Dataflow, Stream
from pointstamp.syntax.source import Span

Function: TypeAlias = Callable[..., Sequence[Any]]
"""``function(item, port, *read)`` gives a list of items for each output queue, and then a value for
each written variable. It has no other effect, except that it may change in place the value of a
variable that it both reads and writes. It never changes an item."""


class End(Enum):
    END = "the end of an epoch"


END = End.END


@dataclass(frozen=True)
class Keys:
    """``@Keys``: records whose keys differ never touch the same part of an operator's state."""

    fields: tuple[str, ...]
    of_record: tuple[Callable[[Any], Any], ...]
    """For each input port."""


@dataclass(frozen=True)
class Annotations:
    """What a front end knows or asks for. None of it changes what a program means."""

    fuse: str | None = None
    parallel: bool = False
    commutative: bool = False
    """The order of its input items changes neither its state nor the bag of its outputs."""
    keys: Keys | None = None
    group: str | None = None


@dataclass(frozen=True)
class Operator:
    name: str
    function: Function
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    reads: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    annotations: Annotations = Annotations()
    hears_ends: bool = False
    """Whether it has one more port, on which it gets `END` after each epoch's last item. An
    epoch in which it has had no item brings it no `END`."""
    span: Span | None = None


class Packing(Protocol):
    """How a queue's items hold many records each, so that one firing does much work.

    Fission by keys gives each copy of an operator its part of every item. The copies must then
    produce equally many items, and those of the same rank are joined.
    """

    def split(self, item: Any, part_of: Callable[[Any], int], parts: int) -> list[Any]:
        """An item for each part, be it empty. `part_of` takes a record."""

    def join(self, items: Sequence[Any]) -> Any: ...


class Feed(Enum):
    RECORDS = "each record is an item, in the input's order"
    BLOCKS = "an item is a run of records, as a list or an Arrow batch, in the input's order"
    SCATTERED = "as blocks, but in any order, so that each may stay on the worker that read it"


@dataclass(frozen=True)
class Input:
    """A flow's input, and the queue of the same name."""

    name: str
    feed: Feed = Feed.RECORDS
    columns: Mapping[str, type] | None = None
    sample: Sequence[Sequence[Any]] | None = None


class Feeder(Protocol):
    """Inputs that a language declares in its own way, and feeds to several queues in step."""

    @property
    def queues(self) -> tuple[str, ...]: ...

    def open(self, flow: Dataflow) -> Sequence[Stream[Any]]:
        """Each queue's items, which one vertex on one worker sends, with its epochs in order."""


@dataclass(frozen=True)
class Output:
    name: str
    queue: str
    columns: tuple[str, ...] | None = None
    unpack: Callable[[Any], Any] | None = None
    """An item's records, as a list or an Arrow batch. Without it, an item is one record."""
    order_dependent: bool = False
    """Whether its records may rightly depend on the order in which operators fire."""


@dataclass(frozen=True)
class Estimates:
    """What a front end expects a record of the input to cost, all in one unit of time."""

    work: Mapping[str, float]
    """By operator."""
    sending: Mapping[str, float]
    """By queue, the cost to each of its ends if those are on different workers."""
    feeding: float
    """To the worker that feeds the input queues."""
    feeder_group: int
    """A key group that this worker has."""


@dataclass(frozen=True)
class Arrangement:
    """What the optimiser has decided. Operators are given by name."""

    fused: tuple[tuple[str, ...], ...] = ()
    """Those in each of these run as one vertex."""
    replicated: frozenset[str] = frozenset()
    """Those that have a copy on each worker."""
    unordered: frozenset[str] = frozenset()
    """The queues out of copies whose order need not be restored."""
    placed: tuple[tuple[str, ...], ...] = ()
    """Those in each of these run on one worker."""
    homes: tuple[tuple[str, int], ...] = ()
    """Their key groups, if costs have decided those. Otherwise they are spread evenly."""


@dataclass(frozen=True)
class Program:
    """Each queue has one producer and one consumer. Variables may be shared."""

    inputs: tuple[Input | Feeder, ...]
    outputs: tuple[Output, ...]
    operators: tuple[Operator, ...]
    variables: Mapping[str, Any] = field(default_factory=dict)
    """Their first values, which are copied for each run. One that is not here starts as None."""
    packings: Mapping[str, Packing] = field(default_factory=dict)
    """By queue. An item of any other queue is one record."""
    primed: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    """The items that are in a queue from the start, as a feedback loop needs."""
    estimates: Estimates | None = None
    arrangement: Arrangement = Arrangement()
    notes: tuple[str, ...] = ()
    """Lines from the front end, for ``explain`` to show."""
