"""Starting a flow, and running one to its end."""

import signal
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from typing import Any, Unpack

from pointstamp.dataflow.flow import Dataflow
from pointstamp.errors import InputError, Terminated
from pointstamp.io.globs import refuse_reading_outputs
from pointstamp.loading import load_flow
from pointstamp.monitoring.options import DEFAULT_STALL_AFTER, monitor_options
from pointstamp.nodes.options import ClusterArguments, cluster_options
from pointstamp.recovery.options import RecoveryArguments, recovery_options
from pointstamp.runtime.assembly import Assembly
from pointstamp.runtime.binding import InputBinding, OutputBinding, PathName, bind_inputs
from pointstamp.runtime.cluster import check_worker_count
from pointstamp.runtime.display import progress_display
from pointstamp.runtime.job import Job, Result
from pointstamp.tracing.recorder import check_trace_path

DEFAULT_BUDGET = 16 << 20


class Options(RecoveryArguments, ClusterArguments):
    """The further keyword arguments of `run` and `start`."""


def run(
    flow: Dataflow | str,
    inputs: Mapping[str, InputBinding],
    outputs: Mapping[str, OutputBinding] | None = None,
    *,
    workers: int = 1,
    epoch_size: int | None = None,
    params: Mapping[str, Any] | None = None,
    budget: int = DEFAULT_BUDGET,
    optimise: bool = True,
    progress: bool = False,
    trace: PathName | None = None,
    monitor: bool = False,
    monitor_port: int | None = None,
    stall_after: float = DEFAULT_STALL_AFTER,
    **options: Unpack[Options],
) -> Result:
    """Run a flow to its end, on `workers` processes.

    :param flow: a `Dataflow`, or a reference to one as on the command line.
    :param inputs: for every input, a list of epochs (each a list of records), a path or a `Source`.
        A `File` is a path with options.
    :param outputs: a path or a `Sink` for any output. The others are collected in the result.
        Binding ``NAME.dead-letters`` sends it the rows of input ``NAME`` that cannot be read.
    :param epoch_size: cuts each input file into epochs of this many records.
    :param params: the arguments of a referenced flow's ``build``.
    :param budget: how many bytes of messages a worker may have waiting before sources pause.
    :param optimise: whether to fuse operators and to combine records before an exchange.
    :param progress: whether to show progress on standard error, if that is a terminal.
    :param trace: a file in which to record every step, for ``pointstamp validate``.
    :param monitor: whether to serve the job's live state and its metrics on loopback. The URL is
        printed on standard error.
    :param monitor_port: the port to serve them on, in place of any free one. It implies `monitor`.
    :param stall_after: after how many seconds of waiting the job logs what it is waiting for.
    :param options: ``checkpoint_dir``, and with it ``checkpoint_every``, ``checkpoint_mode``,
        ``at_least_once``, ``max_restarts``, ``hang_timeout``, ``drop_unmatched_state`` and
        ``rebalance``, as on the command line. SIGTERM then commits a checkpoint, and raises
        ``SystemExit(143)``. Also ``ray``, the address of a cluster on which to run the workers,
        and with it ``placement``, ``ray_wait``, ``node_timeout`` and ``tls``.
    """
    flow = _resolve(flow, params)
    sources = bind_inputs(flow, inputs)
    for name in flow.plan(optimise).inputs:
        if name not in sources:
            raise InputError(f"input {name!r} is not bound to anything")
    # `start` is given the sources, and will not see their paths.
    refuse_reading_outputs(inputs, outputs if isinstance(outputs, Mapping) else {})
    if trace is not None:
        check_trace_path(trace, {f"input {name!r}": path for name, path in inputs.items()})
    has_checkpoints = options.get("checkpoint_dir") is not None
    with terminating() if has_checkpoints else nullcontext():
        job = start(
            flow,
            sources,
            outputs,
            workers=workers,
            epoch_size=epoch_size,
            budget=budget,
            optimise=optimise,
            trace=trace,
            monitor=monitor,
            monitor_port=monitor_port,
            stall_after=stall_after,
            **options,
        )
        with job, progress_display(job._supervisor) if progress else nullcontext():
            try:
                return job.wait()
            except Terminated:
                if has_checkpoints:
                    job.stop()
                    job.wait()
                raise


def start(
    flow: Dataflow | str,
    inputs: Mapping[str, InputBinding] | None = None,
    outputs: Mapping[str, OutputBinding] | None = None,
    *,
    workers: int = 1,
    epoch_size: int | None = None,
    params: Mapping[str, Any] | None = None,
    budget: int = DEFAULT_BUDGET,
    optimise: bool = True,
    trace: PathName | None = None,
    monitor: bool = False,
    monitor_port: int | None = None,
    stall_after: float = DEFAULT_STALL_AFTER,
    **options: Unpack[Options],
) -> Job:
    """Start a flow and return at once. Drive its unbound inputs with `Job.input`.

    The arguments are those of `run`.
    """
    flow = _resolve(flow, params)
    check_worker_count(workers)
    _check_positive("budget", budget)
    _check_positive("epoch_size", 1 if epoch_size is None else epoch_size)
    remaining: Any = dict(options)
    cluster = cluster_options(remaining)
    recovery = recovery_options(remaining)
    monitoring = monitor_options(monitor, monitor_port, stall_after)
    assembly = Assembly(
        flow, workers, epoch_size, budget, optimise, recovery, trace, monitoring, cluster
    )
    return assembly.start(inputs or {}, outputs or {})


@contextmanager
def terminating() -> Iterator[None]:
    """Turn SIGTERM into `Terminated`, unless the program has its own use for it."""
    is_ours = threading.current_thread() is threading.main_thread()
    if not is_ours or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return

    def terminate(number: int, frame: object) -> None:
        raise Terminated(128 + number)

    signal.signal(signal.SIGTERM, terminate)
    try:
        yield
    except RuntimeError as error:
        # An interrupt can upset the lock of a wait that is not ours, as in `Thread.start`.
        if isinstance(error.__context__, Terminated | KeyboardInterrupt):
            raise error.__context__ from None
        raise
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _resolve(flow: Dataflow | str, params: Mapping[str, Any] | None) -> Dataflow:
    if isinstance(flow, str):
        return load_flow(flow, params)
    if not isinstance(flow, Dataflow):
        raise InputError(f"a flow must be a Dataflow or a reference to one, not {flow!r}")
    if params:
        raise InputError("params are for a flow given by reference; this one is already built")
    return flow


def _check_positive(option: str, value: int) -> None:
    if not isinstance(value, int) or value < 1:
        raise InputError(f"{option} must be a whole number of at least 1, not {value!r}")
