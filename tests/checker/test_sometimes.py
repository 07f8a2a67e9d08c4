"""Each situation on a schedule written for it: the last step brings it about, and no other."""

import pytest

from pointstamp_checker.sometimes import SITUATIONS, Transition
from pointstamp_model import WITH_RECOVERY, Model
from pointstamp_spec.actions import (
    Commit,
    Crash,
    Feed,
    Flush,
    Learn,
    Notify,
    Pause,
    Publish,
    Receive,
    Recover,
    Snapshot,
)
from pointstamp_spec.time import Time
from tests.model import programs

# Worker 0 feeds 1 to worker 1, which sends 0 round the loop to worker 0, which asks to be notified.
FEED = Feed(0, "in")
FIRST_ROUND = [FEED, Receive(1, "in.0>v.0", 0)]
SECOND_ROUND = [*FIRST_ROUND, Feed(1, "in"), Flush(1), Receive(0, "v.0>v.0", 1), Flush(0)]
DUE = [*SECOND_ROUND, Learn(0, 1)]
NOTIFY = Notify(0, "v", Time(0, (1,)))
OUTPUT = [*DUE, NOTIFY, Receive(1, "v.1>out.0", 0)]
PAUSES = [Pause(0), Pause(1)]
CHECKPOINT = [*PAUSES, Snapshot(0), Snapshot(1), Commit()]
RESTART = [Crash(1), Recover(0), Recover(1), Publish()]

SCHEDULES = {
    "negative-count": [FEED, Flush(0), FIRST_ROUND[1], Flush(1)],
    "incomparable-frontier": DUE,
    "changes-cancel": [*FIRST_ROUND, FEED, Receive(0, "in.0>v.0", 0)],
    "notified-while-behind": [*DUE, Feed(1, "in"), Flush(1), NOTIFY],
    "epochs-overlap": [*DUE, FEED, NOTIFY],
    "snapshot-with-messages": [FEED, *PAUSES, Snapshot(0), Snapshot(1)],
    "snapshot-inside-loop": [FEED, *CHECKPOINT, FIRST_ROUND[1], *PAUSES, Snapshot(0)],
    "message-behind-marker": [*PAUSES, Snapshot(0), FEED],
    "crash-during-checkpoint": [*RESTART, Pause(0), Crash(1)],
    "crash-before-publish": [*RESTART, *OUTPUT, *CHECKPOINT, Crash(1)],
    "crash-loses-output": [*RESTART, *OUTPUT, Crash(1)],
    "crash-during-recovery": [*RESTART, Crash(1), Recover(0), Crash(1)],
}


@pytest.mark.parametrize("name", SITUATIONS)
def test_the_last_step_alone_brings_the_situation_about(name):
    model, situation = Model(programs.loop([[1], [2]], workers=2), WITH_RECOVERY), SITUATIONS[name]
    state, met = model.initial(), []
    for number, action in enumerate(SCHEDULES[name], 1):
        step = Transition(model, state, action, model.step(state, action).state)
        if isinstance(action, situation.kinds) and situation.holds(step):
            met.append(number)
        state = step.after
    assert met == [len(SCHEDULES[name])]
