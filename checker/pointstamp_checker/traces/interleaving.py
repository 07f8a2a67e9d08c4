"""Finds an order of the logs' steps in which the rules allow each.

No search is needed. A step waits only for its cause: a message, an announcement, or a stage of a
checkpoint. No step of another log can then disable it or change what it does, so taking whichever
is enabled gets as far as any order could. The exception is a crash, which is why its line must
follow every step that came before it.
"""

import gzip
import os
import sys
import zlib
from collections import defaultdict, deque
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from pointstamp.support.wording import counted
from pointstamp_checker.traces.explaining import written
from pointstamp_checker.traces.fields import MalformedError
from pointstamp_checker.traces.reading import LONGEST_LINE, Reader
from pointstamp_checker.traces.replay import Refusal, Replay, Rules
from pointstamp_checker.traces.steps import Step
from pointstamp_checker.traces.verdict import Verdict
from pointstamp_model import WITH_RECOVERY
from pointstamp_spec.actions import Crash, Flush, Learn, RecoveryAction

# The logs are tried in turn after this many lines, so that few steps come before their causes.
_READ_AHEAD = 512

_UNFINISHED = {
    None: "it has no end line",
    "stopped": "the job was stopped",
    "failed": "the job failed or was interrupted",
}


def validate(path: str | os.PathLike[str], rules: Rules = WITH_RECOVERY) -> Verdict:
    """Check the trace in a file, or on standard input if `path` is ``-``."""
    try:
        with _open(path) as file:
            return validate_lines(iter(lambda: file.readline(LONGEST_LINE + 1), b""), rules)
    except (OSError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        return Verdict("malformed", f"{path} cannot be read: {cause}")


def validate_lines(lines: Iterable[bytes], rules: Rules = WITH_RECOVERY) -> Verdict:
    reader = Reader(lines)
    try:
        replay = Replay(reader.header(), rules)
    except MalformedError as error:
        return Verdict("malformed", str(error), line=reader.line or None)
    try:
        return _Interleaving(reader, replay).verdict()
    except _MisfitError as misfit:
        return misfit.verdict


def _open(path: str | os.PathLike[str]) -> AbstractContextManager[BinaryIO | gzip.GzipFile]:
    if path == "-":
        return nullcontext(sys.stdin.buffer)
    return gzip.open(path) if Path(path).suffix == ".gz" else Path(path).open("rb")


class _MisfitError(Exception):
    def __init__(self, verdict: Verdict) -> None:
        self.verdict = verdict


class _Interleaving:
    def __init__(self, reader: Reader, replay: Replay) -> None:
        self._reader = reader
        self._replay = replay
        self._logs: defaultdict[int, deque[Step]] = defaultdict(deque)
        """The steps that have been read and not yet taken."""
        self._refusals: dict[int, Refusal] = {}
        """Why the first of those is waiting."""
        self._taken = 0

    def verdict(self) -> Verdict:
        try:
            self._follow()
            verdict = self._at_end()
            if verdict.verdict != "violated":
                self._reader.check_checksum()
        except MalformedError as error:
            self._advance()  # An earlier line may have broken a rule.
            verdict = Verdict("malformed", str(error), self._taken, self._reader.line)
            return self._with_enabled(verdict, self._reader.worker)
        return verdict

    def _follow(self) -> None:
        for count, step in enumerate(self._reader.steps(self._replay.header), 1):
            is_crash = isinstance(step.action, Crash)
            if is_crash:
                self._take_all()
            self._logs[step.action.worker].append(step)
            if is_crash:
                self._take_all()
            elif count % _READ_AHEAD == 0:
                self._advance()
        if self._reader.ending:
            self._take_all()
        else:
            self._advance()  # The causes of some steps may have been in the part that is lost.

    def _at_end(self) -> Verdict:
        ending, fit = self._reader.ending, f"{counted(self._taken, 'step')} by the rules"
        if ending != "finished":
            reason = (
                f"the trace is unfinished: {_UNFINISHED[ending]}. As far as it goes, it has {fit}"
            )
            if waiting := sum(map(len, self._logs.values())):
                reason += f", and {waiting:,} whose causes it lacks"
            return Verdict("inconclusive", reason, self._taken)
        if work := self._replay.work_left():
            reason = f"the trace says that the job finished, but {work}"
            return Verdict("violated", reason, self._taken, self._reader.line)
        workers = counted(self._replay.header.workers, "worker")
        return Verdict("valid", f"{workers} took {fit}, and left no work", self._taken)

    def _advance(self) -> None:
        """Take steps until every log is used up, or waits."""
        taken_before = None
        while self._taken != taken_before:
            taken_before = self._taken
            for worker, log in self._logs.items():
                while log and not (refusal := self._replay.take(log[0])):
                    log.popleft()
                    self._taken += 1
                if log and refusal:
                    self._refusals[worker] = refusal
                    if not refusal.may_pass:
                        raise self._misfit(log[0])

    def _take_all(self) -> None:
        self._advance()
        if stuck := [log[0] for log in self._logs.values() if log]:
            # A step whose cause is stuck behind another is only that one's victim.
            raise self._misfit(min(stuck, key=lambda step: (self._has_cause(step), step.line)))

    def _has_cause(self, step: Step) -> bool:
        action = step.action
        others = (s for worker, log in self._logs.items() if worker != action.worker for s in log)
        if isinstance(action, Learn):
            flushes = [Flush(sender) for sender in step.shares or [action.sender]]
            return any(other.action in flushes for other in others)
        if step.received:
            return any(step.received in other.sent for other in others)
        is_of_checkpoint = isinstance(action, RecoveryAction)
        return is_of_checkpoint and any(isinstance(s.action, RecoveryAction) for s in others)

    def _misfit(self, step: Step) -> _MisfitError:
        worker = step.action.worker
        rule, guard, reason, _ = self._refusals[worker]
        verdict = Verdict(
            "violated",
            reason(),
            self._taken,
            step.line,
            step=f"worker {worker} learns a sum of progress" if step.shares else str(step.action),
            rule=rule.name,
            guard=None if guard is None else written(guard),
        )
        return _MisfitError(self._with_enabled(verdict, worker))

    def _with_enabled(self, verdict: Verdict, worker: int | None) -> Verdict:
        if worker is None:
            return verdict
        return replace(verdict, worker=worker, enabled=list(map(str, self._replay.enabled(worker))))
