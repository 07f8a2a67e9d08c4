"""Things that should sometimes happen. A check that never meets one has not tried that corner.

Each is a condition on one step of the model. The report counts them, and Z3 takes them as goals.
"""

from collections.abc import Callable
from typing import NamedTuple

from pointstamp_model import Model, State
from pointstamp_spec import recovery, rules
from pointstamp_spec.actions import (
    Action,
    Crash,
    Feed,
    Flush,
    Learn,
    Notify,
    Receive,
    Snapshot,
)
from pointstamp_spec.language import images


class Transition(NamedTuple):
    model: Model
    before: State
    action: Action
    after: State


Condition = Callable[[Transition], bool]


class Situation(NamedTuple):
    name: str
    meaning: str
    kinds: tuple[type[Action], ...]
    """The kinds of action that can bring it about. The condition is asked of no other."""
    holds: Condition
    needs_crashes: bool


SITUATIONS: dict[str, Situation] = {}


def situation(
    *kinds: type[Action], needs_crashes: bool = False
) -> Callable[[Condition], Situation]:
    """Add a situation, which takes its name and meaning from the decorated function."""

    def define(holds: Condition) -> Situation:
        name = holds.__name__.replace("_", "-")
        SITUATIONS[name] = Situation(name, holds.__doc__ or "", kinds, holds, needs_crashes)
        return SITUATIONS[name]

    return define


@situation(Flush, Learn)
def negative_count(step: Transition) -> bool:
    """A worker's view has a negative count."""
    return any(count < 0 for _, count in step.after.read(rules.view, step.action.worker).items())


@situation(Flush, Learn)
def incomparable_frontier(step: Transition) -> bool:
    """A frontier holds two times, neither of which is before the other."""
    frontiers = step.model.frontiers(step.after, step.action.worker)
    return any(len(frontier) > 1 for frontier in frontiers.values())


@situation(Receive, Notify)
def changes_cancel(step: Transition) -> bool:
    """A callback cancels a change that its worker had yet to announce."""
    before, after = (s.read(rules.unsent, step.action.worker) for s in (step.before, step.after))
    return any(not after[point] for point, _ in before.items())


@situation(Notify)
def notified_while_behind(step: Transition) -> bool:
    """A notification is delivered while an announcement is on its way to that worker."""
    senders = range(step.model.program.workers)
    return any(step.before.read(rules.announced, sender, step.action.worker) for sender in senders)


@situation(Notify)
def epochs_overlap(step: Transition) -> bool:
    """A notification is delivered while a message of another epoch is in flight."""
    assert isinstance(step.action, Notify)
    epoch = step.action.time.epoch
    return any(m.pointstamp.time.epoch != epoch for m in step.before.read(rules.network))


@situation(Snapshot, needs_crashes=True)
def snapshot_with_messages(step: Transition) -> bool:
    """A snapshot holds a message."""
    return bool(step.after.read(recovery.saved, step.action.worker).queue)


@situation(Snapshot, needs_crashes=True)
def snapshot_inside_loop(step: Transition) -> bool:
    """A snapshot holds a message or a request of a loop's second round, or a later one."""
    image = step.after.read(recovery.saved, step.action.worker)
    times = [message.pointstamp.time for message in image.queue]
    times += [claim.guarantee for claim in image.claims if claim.guarantee]
    return any(any(time.counters) for time in times)


@situation(Feed, Receive, Notify, needs_crashes=True)
def message_behind_marker(step: Transition) -> bool:
    """A worker that has saved its snapshot sends to one that has yet to."""
    worker = step.action.worker
    paused = step.before.read(rules.paused)
    if not paused or worker not in step.before.read(recovery.marked):
        return False
    before, after = (
        sum(message.channel.receiver in paused for message in state.read(rules.network))
        for state in (step.before, step.after)
    )
    return after > before


@situation(Crash, needs_crashes=True)
def crash_during_checkpoint(step: Transition) -> bool:
    """A crash comes after a worker has paused, and before the commit."""
    return bool(step.before.read(recovery.marked))


@situation(Crash, needs_crashes=True)
def crash_before_publish(step: Transition) -> bool:
    """A crash comes between a commit and the publication of its output."""
    read = step.before.read
    due = images.ready.meaning(
        step.model.order, read(recovery.committed), read(recovery.outstanding)
    )
    return bool(due != read(recovery.published))


@situation(Crash, needs_crashes=True)
def crash_loses_output(step: Transition) -> bool:
    """A crash rolls back output that was staged, and in no snapshot."""
    return any(step.before.read(rules.staged, w) for w in range(step.model.program.workers))


@situation(Crash, needs_crashes=True)
def crash_during_recovery(step: Transition) -> bool:
    """A crash comes when some workers have recovered from the last, and others have not."""
    return 0 < len(step.before.read(rules.down)) < step.model.program.workers
