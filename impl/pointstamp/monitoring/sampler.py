"""Puts the workers' reports together with what the supervisor knows."""

import math
import time
from dataclasses import replace
from time import monotonic

from pointstamp.eventtime.injector import LATE
from pointstamp.monitoring.counts import Tally, sum_of_edges, sum_of_stages
from pointstamp.monitoring.holders import Explainer
from pointstamp.monitoring.loops import LoopClocks
from pointstamp.monitoring.names import Names
from pointstamp.monitoring.questions import Respondents
from pointstamp.monitoring.reports import CoreReport, Report
from pointstamp.monitoring.sample import (
    Checkpoints,
    EventTimeSample,
    InputSample,
    OutputSample,
    Sample,
    SinkCall,
    WorkerSample,
)
from pointstamp.monitoring.stacks import user_stack
from pointstamp.runtime.outputs import SINK_CALLS
from pointstamp.runtime.supervisor import Supervisor
from pointstamp_spec.graph import Port
from pointstamp_spec.plan import Plan

_ANSWER_SECONDS = 0.2


class Sampler:
    """It takes none of the supervisor's locks, since a stuck job may be holding them."""

    def __init__(self, plan: Plan, names: Names, workers: int, supervisor: Supervisor) -> None:
        self.cost = 0.0
        """The most processor seconds that any process gave to the last sample."""
        self._plan = plan
        self._supervisor = supervisor
        self._explainer = Explainer(plan)
        self._loops = LoopClocks(names.scopes)
        self._tallies = [Tally(plan) for _ in range(workers)]
        self._questions: Respondents | None = None
        self._position: object = None
        self._moved_at = monotonic()

    def take(self) -> Sample:
        began, plan, supervisor = time.thread_time(), self._plan, self._supervisor
        sent = list(supervisor.input_sent)  # First, so that what comes later is no backlog.
        reports, silences = self._ask()
        workers = [
            self._worker(w, each, silences.get(w, 0), sent[w]) for w, each in enumerate(reports)
        ]
        cores = [report.core for report in reports if report.core]
        state = supervisor.state
        is_whole = state == "running" and len(cores) == len(workers)
        believed = [place for core in cores for place in core.view] if is_whole else []
        sample = Sample(
            state=state,
            taken_at=time.time(),
            seconds=0 if state == "starting" else supervisor.seconds,
            still_seconds=self._still_seconds(reports),
            restarts=supervisor.restarts,
            workers=workers,
            stages={n: sum_of_stages([each.stages[n] for each in workers]) for n in plan.stages},
            edges={n: sum_of_edges([each.edges[n] for each in workers]) for n in plan.edges},
            frontiers=self._explainer.frontiers(cores) if is_whole else [],
            inputs={name: self._input(name, reports) for name in plan.inputs} if is_whole else {},
            event_time=self._event_time(cores, workers),
            loops=self._loops.read(believed, monotonic()),
            outputs={name: self._output(name) for name in plan.outputs},
            checkpoints=self._checkpoints(reports, silences),
        )
        self.cost = max(time.thread_time() - began, *(report.cost for report in reports))
        return sample

    def _ask(self) -> tuple[list[Report], dict[int, float]]:
        questions = self._supervisor.questions
        if questions is not self._questions:
            self._questions = questions
            for tally in self._tallies:
                tally.note_restart()
        silences = questions.ask(_ANSWER_SECONDS) if questions else {}
        latest = questions.reports if questions else {}
        return [latest.get(worker) or Report() for worker in range(len(self._tallies))], silences

    def _worker(
        self, worker: int, report: Report, silent_seconds: float, sent: int
    ) -> WorkerSample:
        core, tally = report.core or CoreReport(), self._tallies[worker]
        tally.update(monotonic(), core.meters)
        return WorkerSample(
            worker=worker,
            silent_seconds=silent_seconds,
            callback=report.callback,
            stack=report.stack,
            is_congested=report.is_congested,
            is_held_back=report.is_held_back,
            input_backlog_bytes=max(0, sent - report.input_taken),
            has_unwritten_input=self._supervisor.has_unwritten_input(worker),
            peer_backlog_bytes=report.peer_backlog,
            output_backlog_bytes=report.output_backlog,
            stages=tally.stages(core),
            edges=tally.edges(core),
        )

    def _input(self, name: str, reports: list[Report]) -> InputSample:
        stage = self._plan.inputs[name].name
        epochs = [report.core.epochs[stage] for report in reports if report.core]
        epoch = min((epoch for epoch in epochs if epoch is not None), default=None)
        if epoch is None:
            return InputSample(stage, None, [], 0)
        workers = [worker for worker, each in enumerate(epochs) if each == epoch]
        idle_seconds = min(reports[worker].idle_seconds.get(name, 0) for worker in workers)
        return InputSample(stage, epoch, workers, idle_seconds)

    def _event_time(
        self, cores: list[CoreReport], workers: list[WorkerSample]
    ) -> dict[str, EventTimeSample]:
        samples = {}
        for name in cores[0].watermarks if cores else ():
            lows = [low for core in cores if (low := core.watermarks[name]) is not None]
            # Each edge has all the late records. There is none if nothing takes them.
            edges = list(self._plan.edges_from(Port(f"inject({name})", LATE)))[:1]
            late = sum(worker.edges[edge.name].records for worker in workers for edge in edges)
            samples[name] = EventTimeSample(min(lows, default=None), late)
        return samples

    def _output(self, name: str) -> OutputSample:
        outlet, thread = self._supervisor.outputs[name], self._supervisor.home_thread
        call = None
        if (made := SINK_CALLS.get(thread)) and made[0] == name:
            _, method, began = made
            method_name = getattr(method, "__name__", "a method")
            call = SinkCall(method_name, monotonic() - began, user_stack(thread))
        epoch = None if outlet.frontier == math.inf else int(outlet.frontier)
        return OutputSample(self._plan.outputs[name].name, outlet.records, epoch, call)

    def _checkpoints(self, reports: list[Report], silences: dict[int, float]) -> Checkpoints | None:
        """No snapshot comes until every worker has paused, so only they know who is late."""
        checkpoints = self._supervisor.checkpoints()
        if checkpoints and (pending := checkpoints.pending) and pending.phase == "pausing":
            late = [w for w in pending.workers if w in silences or not reports[w].is_paused]
            return replace(checkpoints, pending=replace(pending, workers=late or pending.workers))
        return checkpoints

    def _still_seconds(self, reports: list[Report]) -> float:
        supervisor = self._supervisor
        position = (
            supervisor.state,
            supervisor.restarts,
            [report.steps for report in reports],
            [(outlet.records, outlet.frontier) for outlet in supervisor.outputs.values()],
            SINK_CALLS.get(supervisor.home_thread),
        )
        if position != self._position:
            self._position, self._moved_at = position, monotonic()
        return monotonic() - self._moved_at
