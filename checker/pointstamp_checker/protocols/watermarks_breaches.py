"""What the theorems of watermarks claim of one step, judged on concrete states.

Each test is a part of its theorem, and no stricter. What holds along a route follows from what
holds of each edge, so only edges are judged.
"""

from collections.abc import Hashable, Iterator, Mapping
from functools import lru_cache

from pointstamp_checker.protocols.instance import Breach
from pointstamp_model.machine import Firing, Machine
from pointstamp_model.state import State
from pointstamp_spec import watermarks
from pointstamp_spec.language.marks import Instants, Nodes
from pointstamp_spec.language.terms import Sort

NEVER_MOVE_BACK = "watermarks-never-move-back"
NEVER_PASS_WORK = "watermarks-never-pass-pending-work"
TIMERS_SEE_ALL = "a-timer-has-seen-every-earlier-record"
OWN_LATENESS = "lateness-is-a-partitions-own"
KEEP_UP = "watermarks-keep-up"

THEOREMS = (NEVER_MOVE_BACK, NEVER_PASS_WORK, TIMERS_SEE_ALL, OWN_LATENESS, KEEP_UP)


class Node:
    """All that a state says of one node."""

    def __init__(self, state: State, name: Hashable) -> None:
        self.name = name
        self.upstream: Nodes = state.read(watermarks.upstream, name)
        self.is_merge: bool = state.read(watermarks.merging, name)
        self.epoch: int = state.read(watermarks.epoch, name)
        self.low: float = state.read(watermarks.low, name)
        self.reported: float = state.read(watermarks.reported, name)
        self.cause: float = state.read(watermarks.cause, name)
        self.heard: dict[Hashable, float] = dict(state.read(watermarks.heard, name))
        self.quiet: Nodes = state.read(watermarks.quiet, name)
        self.waiting: Instants = state.read(watermarks.waiting, name)
        self.ordered: Instants = self.waiting | state.read(watermarks.timers, name)
        self.pending: Instants = self.ordered | state.read(watermarks.holds, name)
        self.own: dict[Hashable, float] = dict(state.read(watermarks.own, name))
        self.resting: Nodes = state.read(watermarks.resting, name)
        self.ended: Nodes = state.read(watermarks.ended, name)
        self.active = sorted(self.own.keys() - self.resting, key=str)
        self.has_rested = any(state.read(watermarks.dormant, name, e) for e in range(self.epoch))


@lru_cache(maxsize=64)
def _nodes(state: State, names: tuple[Hashable, ...]) -> dict[Hashable, Node]:
    return {name: Node(state, name) for name in names}


def breach(machine: Machine, before: State, firing: Firing, after: State) -> Breach | None:
    names, bindings = tuple(machine.domains[Sort.NODE]), machine.bindings(firing)
    olds, news = _nodes(before, names), _nodes(after, names)
    old, new = olds[bindings[watermarks.v.name]], news[bindings[watermarks.v.name]]
    faults = [
        (NEVER_MOVE_BACK, _retreats(old, new)),
        (TIMERS_SEE_ALL, _disorders(old, firing, new)),
        (NEVER_PASS_WORK, _passes_at_a_node(new)),
        (NEVER_PASS_WORK, _passes_on_edges(after, news)),
        (NEVER_PASS_WORK, _false_idleness(old, firing)),
        (OWN_LATENESS, _misjudgements(before, old, firing, new)),
        (KEEP_UP, _lags(old, firing, new)),
        (KEEP_UP, _stalls(machine, after, news)),
    ]
    return next((Breach(name, fault) for name, each in faults for fault in each), None)


def _retreats(old: Node, new: Node) -> Iterator[str]:
    marks = [("the input watermark", old.low, new.low), ("the report", old.reported, new.reported)]
    marks += [(f"partition {key}", was, new.own.get(key, 0)) for key, was in old.own.items()]
    for what, was, now in marks:
        if now < was:
            yield f"{what} of {new.name} moves back from {was} to {now}"


def _disorders(old: Node, firing: Firing, new: Node) -> Iterator[str]:
    match firing:
        case ("fire" | "process", (_, int(time))):
            if time > old.low:
                yield f"{old.name} takes up work at {time}, when its watermark is only {old.low}"
            if (earliest := min({time, *old.ordered})) < time:
                yield f"{old.name} takes up work at {time}, while work at {earliest} waits"
    for joined in sorted(new.waiting - old.waiting):
        if joined < old.low:
            yield f"a record at {joined} comes to wait at {old.name}, whose watermark is {old.low}"
    if firing.rule not in ("process", "absorb") and (dropped := old.waiting - new.waiting):
        yield f"{old.name} drops its waiting record at {min(dropped)}"


def _passes_at_a_node(node: Node) -> Iterator[str]:
    if (oldest := min({node.low, node.cause, *node.pending})) < node.reported:
        yield f"{node.name} has reported {node.reported}, and has work at {oldest}"
    for key in node.active:
        if node.own[key] < node.low:
            yield f"{node.name} has released {node.low}, and partition {key} is at {node.own[key]}"
    if node.ended - node.resting:
        yield f"a partition of {node.name} has ended, and is active again"
    if node.own and node.upstream:
        yield f"{node.name} has a partition, and is no input"
    if node.heard.keys() - node.upstream:
        yield f"{node.name} goes by the report of a node that is not upstream"


def _passes_on_edges(state: State, nodes: Mapping[Hashable, Node]) -> Iterator[str]:
    for node in nodes.values():
        for sender in (each for each in nodes.values() if each.name in node.upstream):
            next_epoch = node.epoch + (sender.name in node.heard)
            if next_epoch > sender.epoch:
                yield f"{node.name} has gone past an epoch that {sender.name} has not ended"
            bounds = {sender.reported}
            for epoch in range(sender.epoch + 1):
                records = state.read(watermarks.transit, sender.name, node.name, epoch)
                if records and epoch < next_epoch:
                    yield f"{node.name} has left behind a record at {min(records)}"
                bounds |= records
            if min(bounds) < node.low and not (node.is_merge and sender.has_rested):
                yield (
                    f"the watermark of {node.name} is {node.low}, and a record at {min(bounds)} "
                    f"may still come from {sender.name}"
                )


def _false_idleness(node: Node, firing: Firing) -> Iterator[str]:
    if firing == ("report", (node.name, True)) and (node.active or node.upstream - node.quiet):
        yield f"{node.name} reports idle, though not all that feeds it is"
    if firing == ("report", (node.name, True)) and node.pending:
        yield f"{node.name} reports idle, and has work at {min(node.pending)}"


def _misjudgements(state: State, old: Node, firing: Firing, new: Node) -> Iterator[str]:
    """A state does not say whether a partition was ever idle.

    But while nothing has been released, idleness has not touched any watermark.
    """
    if old.low:
        return
    match firing:
        case ("read" | "excuse" | "divert" as taken, (_, key, int(time))):
            mark = old.own.get(key, 0)
            is_allowed = time >= mark - state.read(watermarks.allowance, old.name)
            due = "read" if time >= mark else "excuse" if is_allowed else "divert"
            if taken != due:
                yield f"partition {key} is at {mark}, so a record at {time} is for {due}"
            elif taken != "divert" and new.cause != max(time, mark):
                yield f"partition {key} is at {mark}, and gives {time} the position {new.cause}"


def _lags(old: Node, firing: Firing, new: Node) -> Iterator[str]:
    sources = {
        "release": (old.own, old.resting),
        "advance": (old.heard, frozenset()),
        "merge": (old.heard, old.quiet),
    }
    if firing.rule in sources:
        marks, idle = sources[firing.rule]
        active = [mark for key, mark in marks.items() if key not in idle]
        if new.low < (due := min(active, default=max(marks.values(), default=0))):
            yield f"the watermark of {new.name} stays at {new.low}, and should reach {due}"
    if firing.rule == "report" and new.reported not in {old.low, *old.pending}:
        yield f"{new.name} reports {new.reported}, though nothing holds it there"


def _stalls(machine: Machine, state: State, nodes: Mapping[Hashable, Node]) -> Iterator[str]:
    for node in nodes.values():
        ahead = [each for each in nodes.values() if each.epoch > node.epoch]
        due = [Firing("gather", (e.name, node.name)) for e in ahead if e.name in node.upstream]
        if node.upstream <= node.heard.keys():
            due += [Firing("advance", (node.name,)), Firing("report", (node.name, False))]
        if node.ordered and (earliest := min(node.ordered)) <= node.low:
            due.append(
                Firing("process" if earliest in node.waiting else "fire", (node.name, earliest))
            )
        for firing in due:
            if not machine.allows(state, firing):
                yield f"{firing} is due, and is not enabled"
