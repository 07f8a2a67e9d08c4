"""Logs a wait that has lasted too long, again ever more rarely, and then its end."""

import logging
import math

from pointstamp.monitoring.sample import Sample, Wait
from pointstamp.monitoring.waits import has_ended, last_frontiers
from pointstamp.monitoring.wording import describe_frontier, duration
from pointstamp_spec.plan import Plan

_LOGGER = logging.getLogger("pointstamp")

_BACK_OFF = 4
_MOST_FRONTIERS = 5


class StallLog:
    def __init__(self, plan: Plan, stall_after: float) -> None:
        self._plan = plan
        self._stall_after = stall_after
        self._patience: dict[str, float] = {}
        """By subject, how long a wait must have lasted for it to be logged again."""
        self._logged: dict[str, Wait] = {}
        """Those that have been logged and have not ended, each as it was last seen."""
        self._awake_since = -math.inf
        self._checkpoint_delayed_at = -math.inf

    def note_suspension(self, now: float) -> None:
        """The whole job was stopped for a while, as by Ctrl-Z. That time is nobody's fault."""
        self._awake_since = now

    def hear(self, sample: Sample, now: float) -> None:
        self._log_ends(sample)
        if any(wait.delays_checkpoint for wait in sample.waits):
            self._checkpoint_delayed_at = now
        if due := [wait for wait in sample.waits if self._is_due(wait, now)]:
            _LOGGER.warning("%s", self._describe(sample, due))
        for wait in due:
            self._patience[wait.subject] = _BACK_OFF * wait.seconds
        for wait in sample.waits:
            if wait in due or wait.subject in self._logged:
                self._logged[wait.subject] = wait

    def note_finish(self) -> None:
        """The job has done all its work, perhaps before a sample could show it moving."""
        self._log_ends(Sample("ended"))

    def _is_due(self, wait: Wait, now: float) -> bool:
        if now - self._awake_since < self._stall_after:
            return False
        # A checkpoint that a call has only just let go is late, but is not itself slow.
        is_freed = 0 < now - self._checkpoint_delayed_at < self._stall_after
        if wait.kind == "checkpoint" and is_freed:
            return False
        return wait.seconds >= self._patience.get(wait.subject, self._stall_after)

    def _log_ends(self, sample: Sample) -> None:
        for subject, before in list(self._logged.items()):
            if not has_ended(before, sample):
                continue
            del self._logged[subject]
            # A quiet input or a long loop is likely to be so again, and is given longer.
            if before.kind not in ("input", "loop"):
                del self._patience[subject]
            if sample.state != "recovering":
                message = "the job has gone on, after waiting for %s for over %s"
                _LOGGER.warning(message, subject, duration(before.seconds))

    def _describe(self, sample: Sample, waits: list[Wait]) -> str:
        lines = ["the job is waiting:"]
        for wait in waits:
            lines += [f"  {wait.text}", *(f"    {frame}" for frame in wait.stack)]
        frontiers = last_frontiers(sample, self._plan)[:_MOST_FRONTIERS]
        return "\n".join([*lines, *(f"  {describe_frontier(each)}" for each in frontiers)])
