"""The thread that samples a job: often if someone may be looking, and otherwise now and then."""

import sys
import threading
from dataclasses import replace
from importlib.metadata import entry_points
from time import monotonic
from typing import Protocol

from pointstamp.errors import InputError
from pointstamp.monitoring.names import Names
from pointstamp.monitoring.options import MonitorOptions
from pointstamp.monitoring.sample import Sample
from pointstamp.monitoring.sampler import Sampler
from pointstamp.monitoring.stalls import StallLog
from pointstamp.monitoring.waits import find_waits
from pointstamp.runtime.supervisor import Supervisor
from pointstamp.support.waiting import SignalSafeEvent
from pointstamp_spec.plan import Plan

_LIVE_SECONDS = 0.25
_SAMPLES_IN_A_STALL = 10
_LEAST_SECONDS, _MOST_SECONDS = 0.02, 60
_SHOWN_WAIT_SECONDS = 1.0
# A job with so much to report that a sample is slow to take is sampled less often.
_MOST_SHARE_OF_TIME = 0.02
_SUSPENSION_SECONDS = 2.0


class Display(Protocol):
    """What the entry point ``pointstamp.monitor`` makes, given a `Monitor` and a port."""

    @property
    def url(self) -> str: ...

    def stop(self) -> None: ...


class Monitor:
    def __init__(self, plan: Plan, names: Names, workers: int, options: MonitorOptions) -> None:
        """Serves at once, so that a busy port is found before the job has touched anything."""
        self.plan = plan
        self.names = names
        self.workers = workers
        self.samples_taken = 0
        self.sample = Sample()
        """The latest. It is replaced, and never changed, so any thread may read it."""
        self._options = options
        self._stalls = StallLog(plan, options.stall_after)
        self._has_ended = SignalSafeEvent()
        self._thread: threading.Thread | None = None
        self._display = None if options.port is None else _serve(self, options.port)
        self.url = self._display.url if self._display else None
        if self.url:
            print(f"monitor: {self.url}", file=sys.stderr, flush=True)

    def watch(self, supervisor: Supervisor) -> None:
        sampler = Sampler(self.plan, self.names, self.workers, supervisor)
        self._thread = threading.Thread(
            target=self._run, args=[sampler], name="pointstamp-monitor", daemon=True
        )
        self._thread.start()

    def stop(self, is_finished: bool = False) -> None:
        self._has_ended.set()
        if self._thread:
            self._thread.join(1)  # It may be writing to a standard error that nobody reads.
            if is_finished and not self._thread.is_alive():
                self._stalls.note_finish()
        if self._display:
            self._display.stop()

    def _run(self, sampler: Sampler) -> None:
        stall_after = self._options.stall_after
        interval = sampling_interval(self._options)
        pause, looked_at = interval, monotonic()
        while not self._has_ended.wait(pause):
            sample, now = sampler.take(), monotonic()
            if self._has_ended.is_set() or sample.state == "ended":
                return
            if now - looked_at > pause + _SUSPENSION_SECONDS:
                self._stalls.note_suspension(now)
            waits = find_waits(sample, self.plan, min(stall_after, _SHOWN_WAIT_SECONDS))
            self.sample = replace(sample, waits=waits)
            self.samples_taken += 1
            self._stalls.hear(self.sample, now)
            pause, looked_at = max(interval, sampler.cost / _MOST_SHARE_OF_TIME), monotonic()


def sampling_interval(options: MonitorOptions) -> float:
    most = _LIVE_SECONDS if options.is_live else _MOST_SECONDS
    return max(_LEAST_SECONDS, min(options.stall_after / _SAMPLES_IN_A_STALL, most))


def _serve(monitor: Monitor, port: int) -> Display:
    for entry in entry_points(group="pointstamp.monitor", name="serve"):
        display: Display = entry.load()(monitor, port)
        return display
    raise InputError("the monitor is not registered; install pointstamp with pip to have it")
