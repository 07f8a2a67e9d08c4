"""Under a fair schedule, closed inputs end in every notification delivered and every worker done.

A run also fails to end if an operator raises, or if it passes its bound. Those two are found
where runs are driven, and are worded here.
"""

import traceback
from collections import Counter
from collections.abc import Hashable, Sequence
from pathlib import Path

from pointstamp import PointstampError
from pointstamp_checker.history import (
    Completed,
    Event,
    Finished,
    Notified,
    Published,
    Received,
    Requested,
    Step,
)
from pointstamp_checker.monitors.monitor import BreachError, Monitor
from pointstamp_spec.plan import Plan
from pointstamp_spec.properties import TERMINATION
from pointstamp_spec.time import Time

ENDLESS = "endless run"


class Termination(Monitor):
    judges = TERMINATION

    def __init__(self, plan: Plan, workers: int) -> None:
        self._workers = range(workers)
        self._outputs = plan.outputs
        self.reset()

    def reset(self) -> None:
        self._done: set[int] = set()
        self._requests: dict[tuple[int, str, Time], None] = {}
        self._open_outputs = {(worker, name) for worker in self._workers for name in self._outputs}

    def key(self) -> Hashable:
        return frozenset(self._done), frozenset(self._requests), frozenset(self._open_outputs)

    def observe(self, event: Event) -> None:
        if event.worker in self._done and isinstance(event, Received | Notified | Published):
            raise self.breach(
                "done too soon", f"Worker {event.worker} said that it was done, and then {event}."
            )
        match event:
            case Requested(worker, stage, guarantee):
                self._requests[worker, stage, guarantee] = None
            case Notified(worker, stage, time):
                if (worker, stage, time) not in self._requests:
                    raise self.breach(
                        "unrequested notification",
                        f"{stage!r} on worker {worker} was notified at {time} without a request.",
                    )
                del self._requests[worker, stage, time]
            case Completed(worker, output, None):
                self._open_outputs.discard((worker, output))
            case Finished(worker):
                self._done.add(worker)

    def finish(self) -> None:
        self.reached = True
        left = [f"worker {w} is not done" for w in self._workers if w not in self._done]
        left += [
            f"{stage!r} on worker {worker} still awaits its notification at {time}"
            for worker, stage, time in self._requests
        ]
        left += [
            f"output {name!r} is not complete on worker {worker}"
            for worker, name in sorted(self._open_outputs)
        ]
        if left:
            raise self.breach("stuck", f"Nothing more can happen, but {'; '.join(left[:4])}.")


def failed(error: Exception) -> BreachError:
    """The breach of a run that ended in an exception."""
    cause: BaseException | None = error
    seen = set()
    while cause is not None and id(cause) not in seen:  # An error may be its own cause.
        if isinstance(cause, BreachError):
            return cause  # A callback broke a property, and the runtime took that for a failure.
        seen.add(id(cause))
        cause = cause.__cause__ or cause.__context__
    if isinstance(error, PointstampError):
        return BreachError(TERMINATION, str(error).partition(":")[0], f"The run failed: {error}")
    frame = traceback.extract_tb(error.__traceback__)[-1]
    where = f"{frame.name} ({Path(frame.filename).name}, line {frame.lineno})"
    return BreachError(TERMINATION, where, f"The runtime raised {error!r} in {where}.")


def endless(steps: Sequence[Step], bound: str) -> BreachError:
    """The breach of a run that passed its bound."""
    recent = [e for step in steps[-200:] for e in step.events if isinstance(e, Received | Notified)]
    explanation = f"The run had not ended after {bound}."
    if recent:
        busiest = Counter(event.stage for event in recent).most_common(1)[0][0]
        last = next(event for event in reversed(recent) if event.stage == busiest)
        explanation += f" It was still going round where {last}."
    advice = "If the flow does end, give it a smaller input or raise --max-steps."
    return BreachError(TERMINATION, ENDLESS, f"{explanation} {advice}")
