"""Plain search of the model, as an oracle. It shares no code with the solver."""

from functools import cache
from itertools import combinations_with_replacement

from pointstamp_checker.sometimes import Transition
from pointstamp_spec.actions import (
    SUPERVISOR,
    Commit,
    Crash,
    Feed,
    Notify,
    Pause,
    Receive,
    Recover,
    Snapshot,
    Start,
)

# Written out from the prose of the rules, where the solver derives it from their terms.
_CONFLICTS = [
    {Commit, Pause},
    {Commit, Snapshot},
    {Pause},
    {Snapshot},
    {Pause, Snapshot},
    *({callback, stop} for callback in (Feed, Receive, Notify) for stop in (Pause, Snapshot)),
]


@cache
def depend(one, other):
    kinds = {type(one), type(other)}
    return one.worker == other.worker or kinds & {Crash, Recover} or kinds in _CONFLICTS


def class_of(schedule):
    """The order of the steps of each two dependent actions. Starts follow from the rest."""
    schedule = [action for action in schedule if not isinstance(action, Start)]
    names = {action: str(action) for action in schedule}
    steps = [names[action] for action in schedule]
    pairs = [
        {names[a], names[b]} for a, b in combinations_with_replacement(names, 2) if depend(a, b)
    ]
    return frozenset(tuple(step for step in steps if step in pair) for pair in pairs)


def moves(model, state, crashes, commits):
    """With so many crashes left, after so many commits. There may be one checkpoint."""
    if starts := [start for start in model.starts() if model.allows(state, start)]:
        return starts[:1]
    enabled = [action for action in model.enabled(state) if not isinstance(action, Crash)]
    enabled = [action for action in enabled if not (commits and isinstance(action, Pause))]
    return enabled + [Crash(SUPERVISOR)] * bool(enabled and crashes)


def classes(model, crashes=0, steps=None):
    """The classes of the schedules that end, or that have `steps` steps."""
    found, level = set(), {class_of(()): ((), model.initial())}
    while level:
        following = {}
        for key, (schedule, state) in level.items():
            left = crashes - schedule.count(Crash(SUPERVISOR))
            actions = moves(model, state, left, schedule.count(Commit()))
            if not actions or len(schedule) == steps:
                found.add(key)
                continue
            for action in actions:
                longer, after = (*schedule, action), model.step(state, action).state
                _, known = following.setdefault(class_of(longer), (longer, after))
                assert known == after, "equivalent schedules must end in one state"
        level = following
    return found


def fewest_steps(model, situations, crashes=0, steps=None):
    """For each situation that some schedule of up to `steps` steps meets, the shortest's length."""
    level = {(model.initial(), crashes, 0)}
    seen, fewest, length = set(level), {}, 0
    while level and length != steps:
        following, length = set(), length + 1
        for state, left, commits in level:
            for action in moves(model, state, left, commits):
                after = model.step(state, action).state
                step = Transition(model, state, action, after)
                for each in situations:
                    if isinstance(action, each.kinds) and each.holds(step):
                        fewest.setdefault(each, length)
                made = commits + isinstance(action, Commit)
                following.add((after, left - isinstance(action, Crash), made))
        level = following - seen
        seen |= level
    return fewest
