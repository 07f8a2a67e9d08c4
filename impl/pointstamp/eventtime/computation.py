"""Computations: MillWheel's unit of user code."""

from typing import TYPE_CHECKING, Any, NamedTuple

from pointstamp.errors import FlowError
from pointstamp.eventtime.forms import Record
from pointstamp.eventtime.timeline import Duration

if TYPE_CHECKING:
    from pointstamp.eventtime.turns import Turn

_SAME: Any = object()


class Timer(NamedTuple):
    key: Any
    tag: Any
    timestamp: Any


class Alarm(NamedTuple):
    key: Any
    tag: Any
    seconds: float
    """The reading of the wall clock for which it was set."""


class Computation:
    """Code that runs for one key at a time, with that key's state, timers and alarms.

    Its attributes are settings, and are not saved. Keep all that changes in `state`.
    """

    expire_after: Duration | None = None
    """A key's state is dropped this long after its last record, in event time."""

    in_order: bool | None = None
    """If true, a record waits for the watermark, and a key's records and timers come in order of
    event time. Otherwise a record is handled as it comes. By default it is true unless the
    computation defines `on_alarm`."""

    _turn: "Turn | None" = None

    def on_record(self, record: Record) -> None:
        """Called for each record."""
        raise NotImplementedError(f"{type(self).__name__} must define on_record")

    def on_timer(self, timer: Timer) -> None:
        """Called when the watermark has reached a timer, before the records of that time."""
        raise NotImplementedError(f"{type(self).__name__} sets timers, so it must define on_timer")

    def on_alarm(self, alarm: Alarm) -> None:
        """Called when the wall clock has reached an alarm, or the input has ended."""
        raise NotImplementedError(f"{type(self).__name__} sets alarms, so it must define on_alarm")

    @property
    def state(self) -> Any:
        """The key's state, which may be changed in place. None means that it has none."""
        return self._current.kept.value

    @state.setter
    def state(self, value: Any) -> None:
        self._current.kept.value = value

    @property
    def now(self) -> float:
        """The latest reading of the wall clock, in seconds. It is only read if there are alarms."""
        return self._current.now

    @property
    def port(self) -> int:
        """In `on_record`, the number of the stream that the record is from."""
        return self._current.port

    @property
    def has_ended(self) -> bool:
        """Whether it is only the end of the input that has fired this timer or alarm.

        One that sets itself again must stop when this is true.
        """
        return self._current.has_ended

    def produce(
        self, value: Any, *, key: Any = _SAME, timestamp: Any = None, port: int = 0
    ) -> None:
        """Send a record. By default it has the key and the timestamp of what is being handled.

        The timestamp may be later than that, but not earlier.
        """
        turn = self._current
        turn.produce(value, turn.key if key is _SAME else key, timestamp, port)

    def set_timer(self, tag: Any, timestamp: Any) -> None:
        """Set the key's timer of this tag, in place of any other. One in the past fires next."""
        self._current.set_timer(tag, timestamp)

    def cancel_timer(self, tag: Any) -> None:
        """It need not be set."""
        self._current.kept.timers.cancel(tag)

    def set_alarm(self, tag: Any, seconds: float) -> None:
        """Set a timer on the wall clock, such as for ``self.now + 1``.

        Until it fires, the output's watermark does not pass the timestamp of what set it.
        """
        if not has_alarms(self):
            raise FlowError(f"{type(self).__name__} sets alarms, so it must define on_alarm")
        self._current.set_alarm(tag, seconds)

    def cancel_alarm(self, tag: Any) -> None:
        """It need not be set."""
        self._current.cancel_alarm(tag)

    @property
    def _current(self) -> "Turn":
        if self._turn is None:
            raise FlowError("a computation has a key only in on_record, on_timer and on_alarm")
        return self._turn


def has_alarms(computation: Computation) -> bool:
    return type(computation).on_alarm is not Computation.on_alarm
