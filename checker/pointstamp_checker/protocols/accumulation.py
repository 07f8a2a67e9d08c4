"""Small instances of the rules of accumulation, and what their theorem claims of one step.

Each worker moves one capability on by an epoch at a time. So a view is one that `flush` and `learn`
allow exactly if it has each worker's capability once, at an epoch that the worker has reached.
"""

from collections.abc import Iterator, Sequence

from pointstamp_checker.protocols.instance import Breach, Instance
from pointstamp_model.machine import Domains, Firing, Machine
from pointstamp_model.state import State
from pointstamp_spec import accumulation as rules
from pointstamp_spec.bag import Bag
from pointstamp_spec.language.operators import Counts
from pointstamp_spec.language.terms import Sort
from pointstamp_spec.pointstamps import Location, Pointstamp
from pointstamp_spec.rulebook import ACCUMULATION, Rulebook
from pointstamp_spec.rules import view
from pointstamp_spec.time import Time

THEOREM = "accumulation-refines-flush-and-learn"

_MOST_SUMS = 2

# For each queue, the rule that takes from it, and whether that names its ends in reverse.
_TAKEN_BY = {
    rules.direct.name: ("overhear", True),
    rules.inbound.name: ("accumulate", False),
    rules.crossing.name: ("forward", False),
    rules.passed.name: ("digest", True),
}


class Nodes(Machine):
    """The rules of accumulation, for workers on the nodes in `homes`."""

    def __init__(
        self, rulebook: Rulebook, homes: Sequence[int], changes: Sequence[Counts] = ()
    ) -> None:
        self.homes = homes
        self.workers = range(len(homes))
        domains: Domains = {
            Sort.WORKER: self.workers,
            Sort.NUMBER: sorted(set(homes)),
            Sort.COUNTS: changes,
        }
        super().__init__(ACCUMULATION.under(rulebook), domains)

    def initial(self) -> State:
        return State({(rules.home.name, (w,)): node for w, node in enumerate(self.homes)})


class _Advancing(Nodes):
    """Only the workers with some `epochs` announce, and only node 0 sends sums."""

    def __init__(self, rulebook: Rulebook, homes: Sequence[int], epochs: Sequence[int]) -> None:
        moves = [_move(w, e, e + 1) for w, last in enumerate(epochs) for e in range(last)]
        super().__init__(rulebook, homes, [Bag(), *moves])

    def enabled(self, state: State) -> list[Firing]:
        return [firing for firing in super().enabled(state) if self.allows(state, firing)]

    def allows(self, state: State, firing: Firing) -> bool:
        match firing:
            case ("announce", (int(worker), changes)) if changes:
                epoch = _epoch_in(state, worker, worker)
                if epoch is None or changes != _move(worker, epoch, epoch + 1):
                    return False
            case ("dispatch", (node,)) if node:
                return False
        return super().allows(state, firing)


def _move(worker: int, start: int, end: int) -> Counts:
    port = Location(f"input{worker}", "out")
    return Bag([(Pointstamp(port, Time(start)), -1), (Pointstamp(port, Time(end)), +1)])


def _epoch_in(state: State, viewer: int, worker: int) -> int | None:
    """How many of a worker's announcements a view has, if it has the oldest ones, whole."""
    counts = state.read(view, viewer)
    part = Bag(each for each in counts.items() if each[0].location.stage == f"input{worker}")
    epoch: int = max((point.time.epoch for point in part), default=0)
    return epoch if part == _move(worker, 0, epoch) else None


def breach(machine: Machine, before: State, firing: Firing, after: State) -> Breach | None:
    assert isinstance(machine, Nodes)
    faults = (
        *_misviews(machine, before, firing, after),
        *_losses(machine, after),
        *_stalls(machine, after),
    )
    return Breach(THEOREM, faults[0]) if faults else None


def _misviews(nodes: Nodes, before: State, firing: Firing, after: State) -> Iterator[str]:
    if firing.rule == "announce" and not firing.arguments[1]:
        yield "nothing is announced, which no flush does"
    for viewer in nodes.workers:
        for worker in nodes.workers:
            was, now = (_epoch_in(state, viewer, worker) for state in (before, after))
            if now is None or not (was or 0) <= now <= (_epoch_in(after, worker, worker) or 0):
                yield f"worker {viewer} has not learnt from {worker} whole, once and in order"


def _losses(nodes: Nodes, state: State) -> Iterator[str]:
    if _longest_queue(state):
        return
    everything: Counts = Bag()
    for worker in nodes.workers:
        everything += _move(worker, 0, _epoch_in(state, worker, worker) or 0)
    for worker, home in enumerate(nodes.homes):
        held = [state.read(rules.pooled, node) for node in set(nodes.homes) - {home}]
        if sum(held, state.read(view, worker)) != everything:
            yield f"all is quiet, and worker {worker} lacks more than the sums that are held"


def _stalls(nodes: Nodes, state: State) -> Iterator[str]:
    due = [Firing("dispatch", (0,))]
    for name, indices in state.cells:
        if name in _TAKEN_BY:
            rule, is_reversed = _TAKEN_BY[name]
            due.append(Firing(rule, indices[::-1] if is_reversed else indices))
    yield from (
        f"{each} is due, and is not enabled" for each in due if not nodes.allows(state, each)
    )


def _longest_queue(state: State) -> int:
    return max((len(each) for each in state.cells.values() if isinstance(each, tuple)), default=0)


def _instance(name: str, homes: Sequence[int], epochs: Sequence[int]) -> Instance:
    bounds = (
        f"workers on the nodes {list(homes)}, which announce {list(epochs)} times, "
        f"with up to {_MOST_SUMS} in each queue"
    )
    return Instance(
        name,
        bounds,
        lambda rulebook: _Advancing(rulebook, homes, epochs),
        breach,
        lambda state: _longest_queue(state) <= _MOST_SUMS,
    )


INSTANCES = (
    _instance("two-senders", homes=[0, 0, 1], epochs=[1, 1, 0]),
    _instance("two-receivers", homes=[0, 1, 1], epochs=[2, 0, 0]),
)
