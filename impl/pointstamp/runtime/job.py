"""A running job, as the program that started it sees it."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from types import TracebackType
from typing import Any, Self

from pointstamp.errors import InputError, JobError, MoveError
from pointstamp.keys import key_group
from pointstamp.monitoring.monitor import Monitor
from pointstamp.runtime.inputs import InputHandle
from pointstamp.runtime.moves import KeyMove, KeyRange
from pointstamp.runtime.moving_supervisor import MovingSupervisor
from pointstamp.runtime.outputs import Collector, Subscriber
from pointstamp.runtime.supervisor import JobEndedError, Outlet, Supervisor

Epochs = dict[int, list[Any]]


@dataclass(frozen=True, eq=False)
class Result(Mapping[str, Epochs]):
    """The records of each unbound output, by epoch. Epochs without any are left out."""

    _epochs: Mapping[str, Epochs]
    seconds: float
    """From when the workers were ready until the last output was written."""
    records_in: int
    records_by_output: Mapping[str, int]
    restarts: int = 0
    """How often the workers were started again from a checkpoint."""
    moves: tuple[KeyMove, ...] = ()
    """Each time that key ranges changed workers, with its pause."""

    @property
    def records_out(self) -> int:
        """The sum of `records_by_output`."""
        return sum(self.records_by_output.values())

    def __getitem__(self, output: str) -> Epochs:
        if output not in self._epochs:
            unbound = ", ".join(self._epochs) or "none"
            raise KeyError(f"{output!r} is not among the outputs that were unbound: {unbound}")
        return self._epochs[output]

    def __iter__(self) -> Iterator[str]:
        return iter(self._epochs)

    def __len__(self) -> int:
        return len(self._epochs)

    def __repr__(self) -> str:
        return f"Result({self._epochs})"


class Probe:
    """Tells which epochs are complete at an output, or at a stream's `probe`."""

    def __init__(self, supervisor: Supervisor, output: Outlet) -> None:
        self._supervisor = supervisor
        self._output = output

    def passed(self, epoch: int) -> bool:
        """Whether `epoch` is complete here, and the sink or subscribers have had all of it."""
        return self._output.frontier > epoch

    def wait(self, epoch: int, timeout: float | None = None) -> bool:
        """Wait until `epoch` has passed. Returns False after `timeout` seconds, or a stop."""
        return self._supervisor.wait_until(lambda: self.passed(epoch), timeout)


class Job:
    """Made by `start`. Leaving its ``with`` block closes it or, on an exception, aborts it."""

    def __init__(
        self,
        supervisor: Supervisor,
        handles: Mapping[str, InputHandle],
        probes: set[str],
        monitor: Monitor,
    ) -> None:
        self._supervisor = supervisor
        self._handles = handles
        self._probes = probes
        self._monitor = monitor

    @property
    def monitor_url(self) -> str | None:
        """Where the job's monitor is served while it runs, with the token. None if it has none."""
        return self._monitor.url

    def input(self, name: str) -> InputHandle:
        """The handle of an input that is not bound to a source."""
        if name not in self._handles:
            known = ", ".join(self._handles) or "none"
            raise InputError(f"the job has no unbound input {name!r}; it has: {known}")
        return self._handles[name]

    def subscribe(self, output: str, subscriber: Subscriber) -> None:
        """Call ``subscriber(epoch, records)`` for each complete epoch that has records, in order.

        The job's own thread makes the calls. Epochs that are complete already are handed over at
        once, and none is kept for the `Result`.
        """
        sink = self._output(output).sink
        if not isinstance(sink, Collector):
            raise InputError(f"output {output!r} is bound to a sink, so it has no subscribers")
        sink.subscribe(subscriber)

    def probe(self, name: str) -> Probe:
        """The probe of an output, or the one that `Stream.probe` gave this name."""
        return Probe(self._supervisor, self._output(name))

    def key_ranges(self) -> tuple[KeyRange, ...]:
        """The ranges of key groups, in order, with their load as of the last checkpoint."""
        return self._mover().key_ranges()

    def range_of(self, key: Any) -> KeyRange:
        """The range that holds a key. `key_group` tells where in it."""
        group = key_group(key)
        return next(each for each in self.key_ranges() if group <= each.last)

    def move(self, first: int, last: int, *, to: int) -> KeyMove:
        """Make the key groups from `first` to `last` one range, on worker `to`.

        Like `split`, `merge` and `balance`, it returns once the job runs under the new ranges, and
        a restart would too. If some state cannot move, it raises `MoveError` and the job goes on.
        """
        return self._mover().command("move", first, last, to)

    def split(self, at: int, *, to: int | None = None) -> KeyMove:
        """Cut a range so that a new one begins at key group `at`, on worker `to` if given."""
        return self._mover().command("split", at, to)

    def merge(self, first: int, last: int, *, to: int | None = None) -> KeyMove:
        """Join the ranges that hold any of these groups: on `to`, or where most of them are."""
        return self._mover().command("merge", first, last, to)

    def balance(self) -> KeyMove:
        """Split, move and merge ranges so as to even out the recent load."""
        return self._mover().command("balance")

    @property
    def moves(self) -> tuple[KeyMove, ...]:
        """Each time so far that key ranges have changed workers."""
        supervisor = self._supervisor
        return tuple(supervisor.moves) if isinstance(supervisor, MovingSupervisor) else ()

    def wait(self, timeout: float | None = None) -> Result:
        """Wait for the job to end, which it does once its inputs are closed and its work is done.

        Raises what it failed with, or `TimeoutError` if it is still running after `timeout`.
        """
        if not self._supervisor.wait_until(lambda: self._supervisor.has_ended, timeout):
            raise TimeoutError(f"the job is still running after {timeout} s")
        return self._result()

    def close(self) -> Result:
        """Close every unbound input, and wait for the job to end."""
        with suppress(JobEndedError):
            for handle in self._handles.values():
                handle.close()
        return self.wait()

    def stop(self) -> None:
        """End the job now, without waiting for its sources. Any thread or subscriber may call it.

        Complete epochs stay delivered, and a sink may also have had part of the next one. Other
        work is dropped, or with checkpoints is saved in a fresh one. `wait` returns once the sinks
        are closed.
        """
        self._supervisor.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        try:
            if error is None:
                self.close()
        finally:
            self._supervisor.abort(JobError("the job was aborted"))
            self._monitor.stop()  # A blocked sink may keep the supervisor from doing so.

    def _mover(self) -> MovingSupervisor:
        if not isinstance(self._supervisor, MovingSupervisor):
            raise MoveError("key ranges move at a checkpoint: start the job with checkpoint_dir")
        return self._supervisor

    def _output(self, name: str) -> Outlet:
        if name not in self._supervisor.outputs:
            known = ", ".join(self._supervisor.outputs) or "none"
            raise InputError(f"the flow has no output or probe {name!r}; it has: {known}")
        return self._supervisor.outputs[name]

    def _result(self) -> Result:
        outputs = [o for name, o in self._supervisor.outputs.items() if name not in self._probes]
        return Result(
            {o.name: o.sink.epochs for o in outputs if isinstance(o.sink, Collector)},
            self._supervisor.seconds,
            self._supervisor.records_in,
            {o.name: o.records for o in outputs},
            self._supervisor.restarts,
            self.moves,
        )
