"""Starting a flow, and running one to its end."""

import threading
from collections.abc import Mapping
from contextlib import nullcontext
from functools import partial
from typing import Any

from pointstamp.dataflow.flow import Dataflow
from pointstamp.errors import FlowError, InputError
from pointstamp.io.source import Source, SourceContext
from pointstamp.loading import load_flow
from pointstamp.runtime.binding import (
    InputBinding,
    OutputBinding,
    bind_inputs,
    bind_outputs,
    opened_outputs,
)
from pointstamp.runtime.cluster import check_worker_count
from pointstamp.runtime.display import progress_display
from pointstamp.runtime.home_thread import HomeThread
from pointstamp.runtime.inputs import InputHandle, drain
from pointstamp.runtime.job import Job, Result
from pointstamp.runtime.shell import Assignment
from pointstamp.runtime.shipping import ship
from pointstamp.runtime.supervisor import Supervisor

DEFAULT_BUDGET = 16 << 20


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
) -> Result:
    """Run a flow to its end, on `workers` processes.

    :param flow: a `Dataflow`, or a reference to one as on the command line.
    :param inputs: for every input, a list of epochs (each a list of records), a path or a `Source`.
    :param outputs: a path or a `Sink` for any output. The others are collected in the result.
    :param epoch_size: cuts each input file into epochs of this many records.
    :param params: the arguments of a referenced flow's ``build``.
    :param budget: how many bytes of messages a worker may have waiting before sources pause.
    :param optimise: whether to fuse operators and to combine records before an exchange.
    :param progress: whether to show progress on standard error, if that is a terminal.
    """
    flow = _resolve(flow, params)
    sources = bind_inputs(flow, inputs)
    for name in flow.plan(optimise).inputs:
        if name not in sources:
            raise InputError(f"input {name!r} is not bound to anything")
    job = start(
        flow,
        sources,
        outputs,
        workers=workers,
        epoch_size=epoch_size,
        budget=budget,
        optimise=optimise,
    )
    with job, progress_display(job._supervisor) if progress else nullcontext():
        return job.wait()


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
) -> Job:
    """Start a flow and return at once. Drive its unbound inputs with `Job.input`.

    The arguments are those of `run`.
    """
    flow = _resolve(flow, params)
    check_worker_count(workers)
    _check_positive("budget", budget)
    _check_positive("epoch_size", 1 if epoch_size is None else epoch_size)
    plan = flow.plan(optimise)
    sources = bind_inputs(flow, inputs or {})
    sinks = bind_outputs(plan, outputs or {})
    declarations = {name: flow._input(name) for name in plan.inputs}
    contexts = {
        name: SourceContext(name, declaration.schema, declaration.prefers_arrow, epoch_size)
        for name, declaration in declarations.items()
    }
    parallel = [(declarations[n], s, contexts[n]) for n, s in sources.items() if s.parallel]
    bounded = all(name in sources and sources[name].bounded for name in plan.inputs)

    home = HomeThread()
    with opened_outputs(flow, sinks, workers, bounded, home) as opened:
        encoders = {name: sink.encoder() for name, sink in sinks.items()}
        assignment = _pack(Assignment(plan, parallel, encoders, budget))
        supervisor = Supervisor(assignment, workers, opened, home)

    handles = {}
    for name, declaration in declarations.items():
        handle = InputHandle(declaration, workers, partial(supervisor.feed, name))
        if name not in sources:
            handles[name] = handle
        elif not sources[name].parallel:
            arguments = supervisor, sources[name], contexts[name], handle
            threading.Thread(target=_read, args=arguments, name=name, daemon=True).start()
    return Job(supervisor, handles, {name for name in sinks if flow._output(name).is_probe})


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


def _pack(assignment: Assignment) -> bytes:
    try:
        return ship(assignment)
    except Exception as error:
        parts: dict[str, Any] = {f"operator {n!r}": s for n, s in assignment.plan.stages.items()}
        parts |= {f"the exchange {name}": edge for name, edge in assignment.plan.edges.items()}
        parts |= {f"the source of {d.name!r}": source for d, source, _ in assignment.sources}
        parts |= {f"the encoder of {name!r}": e for name, e in assignment.encoders.items()}
        culprit = next((name for name, part in parts.items() if not _can_ship(part)), "the flow")
        raise FlowError(
            f"{culprit} cannot be sent to the workers: {error}. Create what cannot be pickled "
            "on the worker, for example in a vertex's __init__"
        ) from None


def _can_ship(part: Any) -> bool:
    try:
        ship(part)
    except Exception:
        return False
    return True


def _read(
    supervisor: Supervisor, source: Source, context: SourceContext, handle: InputHandle
) -> None:
    try:
        drain(source, context, handle)
    except Exception as error:
        supervisor.end(error)
