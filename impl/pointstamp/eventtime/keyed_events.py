"""Streams of events with a key for the operator that takes them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, overload

from pointstamp.dataflow.base_stream import BaseStream
from pointstamp.dataflow.flow import blueprint_of
from pointstamp.dataflow.pacts import Exchange
from pointstamp.errors import FlowError
from pointstamp.eventtime import steps
from pointstamp.eventtime.computation import Computation, has_alarms
from pointstamp.eventtime.events import Events
from pointstamp.eventtime.forms import as_events, key_of
from pointstamp.eventtime.keyed import KeyedOperator
from pointstamp.eventtime.simultaneous import Simultaneous
from pointstamp.eventtime.timeline import Duration
from pointstamp.eventtime.turns import Compute, lifetime_of
from pointstamp.eventtime.wiring import Wires, merged

if TYPE_CHECKING:
    from pointstamp.eventtime.windows.shapes import Kind
    from pointstamp.eventtime.windows.windowed import Windowed


class KeyedEvents:
    """The result of `Events.key_by`."""

    def __init__(self, wires: Wires, key: Sequence[Any]) -> None:
        is_function = len(key) == 1 and callable(key[0])
        if not is_function and not all(isinstance(part, str) for part in key):
            raise FlowError(f"key_by takes one function, or names of columns, not {tuple(key)!r}")
        self._wires = wires
        self._function = key[0] if is_function else None
        self._fields: tuple[str, ...] = () if is_function else tuple(key)
        for name in self._fields if wires.columns else ():
            if wires.columns and name not in wires.columns:
                raise FlowError(
                    f"there is no column {name!r}; there are: {', '.join(wires.columns)}"
                )

    @overload
    def compute(
        self,
        computation: Computation | type[Computation],
        *others: "KeyedEvents",
        outputs: Literal[1] = 1,
        name: str | None = None,
    ) -> Events: ...

    @overload
    def compute(
        self,
        computation: Computation | type[Computation],
        *others: "KeyedEvents",
        outputs: int,
        name: str | None = None,
    ) -> Any: ...

    def compute(
        self,
        computation: Computation | type[Computation],
        *others: "KeyedEvents",
        outputs: int = 1,
        name: str | None = None,
    ) -> Any:
        """Run a computation on this stream, which is its port 0, and on the others.

        Returns what it produces, or a tuple of streams if `outputs` is not 1.
        """
        instance = computation() if isinstance(computation, type) else computation
        if not isinstance(instance, Computation):
            raise FlowError(f"compute takes a Computation or its class, not {computation!r}")
        if not isinstance(outputs, int) or outputs < 0:
            raise FlowError(f"outputs must be a number of ports, not {outputs!r}")
        name = self._wires.name(name, type(instance).__name__)
        timeline = self._wires.timeline
        lifetime_of(instance, timeline)
        factory = partial(Compute, instance, timeline, 1 + len(others), outputs)
        wires = self._joined(name, others)
        if has_alarms(instance):
            intakes = blueprint_of(wires.flow).intakes
            intakes |= {each: replace(intakes[each], has_alarms=True) for each in wires.inputs}
        results = tuple(map(Events, by_key(wires, name, factory, outputs)))
        return results[0] if outputs == 1 else results

    def simultaneous(self, *others: "KeyedEvents", name: str | None = None) -> Events:
        """``(time, values)`` for each key and time, once the watermark has passed it.

        `values` has a list for this stream and for each other, in the order of their records.
        """
        name = self._wires.name(name, "simultaneous")
        factory = partial(Simultaneous, self._wires.timeline, 1 + len(others))
        return Events(by_key(self._joined(name, others), name, factory)[0])

    def window(self, kind: "Kind") -> "Windowed":
        """Divide each key's records into windows, to fold or aggregate. See :doc:`windows`."""
        from pointstamp.eventtime.windows.windowed import Windowed  # It is built on this class.

        return Windowed(self, kind)

    def interval_join(
        self,
        other: "KeyedEvents",
        lower: Duration,
        upper: Duration,
        *,
        how: Literal["inner", "left", "right", "outer"] = "inner",
        inclusive: Literal["both", "lower", "upper", "neither"] = "both",
        name: str | None = None,
    ) -> Events:
        """``(left, right)`` for each pair of one key whose right is `lower` to `upper` later.

        `inclusive` says which ends count. A missing partner is None. See :doc:`joins`.
        """
        from pointstamp.eventtime.joins import building  # It is built on this class.

        name = self._wires.name(name, "interval_join")
        return building.interval_join(self, other, (lower, upper), how, inclusive, name)

    def join_table(
        self,
        table: "KeyedEvents | BaseStream",
        *,
        how: Literal["inner", "left"] = "inner",
        key: str | Sequence[str] | Callable[[Any], Any] | None = None,
        is_deletion: Callable[[Any], object] | None = None,
        expire_after: Duration | None = None,
        name: str | None = None,
    ) -> Events:
        """``(value, row)`` for each record, with its key's row as of its time. See :doc:`joins`.

        :param table: keyed events, each of which replaces its key's row; or an ordinary stream,
            whose rows hold for all time.
        :param how: with ``left``, a record that has no row gives ``(value, None)``.
        :param key: an ordinary stream's key. By default it is the columns of this stream's key.
        :param is_deletion: true of a row that deletes its key's. A row that is None always does.
        :param expire_after: for how long a row holds, if no other replaces it.
        """
        from pointstamp.eventtime.joins import building  # It is built on this class.

        name = self._wires.name(name, "join_table")
        return building.join_table(self, table, how, key, is_deletion, expire_after, name)

    def _keyed(self, name: str) -> Wires:
        """The events as tuples with their keys, after a step of this name."""
        wires = self._wires
        transform: Callable[[Any], Any] = as_events
        if self._function:
            transform = partial(steps.keyed_by_function, self._function)
        elif self._fields:
            transform = partial(steps.keyed_by_fields, self._fields, wires.columns)
        return wires.step(wires.name(name, ""), transform)

    def _joined(self, name: str, others: Sequence["KeyedEvents"] = ()) -> Wires:
        """The keyed events of this stream, merged with those of any others."""
        for other in others:
            if not isinstance(other, KeyedEvents):
                raise FlowError(f"{name!r} needs the result of key_by, not {other!r}")
        if not others:
            return self._keyed(f"{name}/key")
        streams = (self, *others)
        return merged(name, [each._keyed(f"{name}/key {n}") for n, each in enumerate(streams)])


def by_key(
    wires: Wires, name: str, factory: Callable[[], KeyedOperator], outputs: int = 1
) -> list[Wires]:
    return wires.operate(name, factory, Exchange(name, key_of), outputs)
