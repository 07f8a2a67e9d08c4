"""Holds what workers on several nodes send and learn to the rules of accumulation."""

from collections import Counter
from collections.abc import Hashable, Sequence
from functools import cache

from pointstamp.progress.stamps import Changes, Locations
from pointstamp.worker.core import WorkerCore
from pointstamp.worker.effects import Holding, Progress
from pointstamp_checker.drills.drill import Drill
from pointstamp_checker.protocols.accumulation import Nodes
from pointstamp_model.machine import Firing
from pointstamp_spec import accumulation as rules
from pointstamp_spec.bag import Bag
from pointstamp_spec.could_result_in import CouldResultIn
from pointstamp_spec.language import operators as op
from pointstamp_spec.language.operators import Counts
from pointstamp_spec.language.terms import Variable
from pointstamp_spec.pointstamps import Pointstamp
from pointstamp_spec.rulebook import RULEBOOK
from pointstamp_spec.time import Time


@cache
def _machine(homes: tuple[int, ...]) -> Nodes:
    return Nodes(RULEBOOK, homes)


class Auditor:
    def __init__(self, drill: Drill, order: CouldResultIn, homes: tuple[int, ...]) -> None:
        self._drill = drill
        self._order = order
        self._homes = homes
        self._machine = _machine(homes)
        self._state = self._machine.initial()
        self._counts: Counts = op.capabilities.meaning(order, op.opening.meaning(order)) * len(
            homes
        )
        """The true ones, as of every worker's last flush."""
        self._added: dict[int, Counter[int]] = {home: Counter() for home in homes}
        """By node, whose announcements are in the sum that it holds."""
        numbers = Locations(order.plan)
        self._locations = {
            (numbers.inputs if at.side == "in" else numbers.outputs)[at.stage][at.port]: at
            for at in order.locations
        }

    def announces(self, progress: Progress) -> None:
        changes = self._bag(progress.changes)
        self._counts += changes
        self._take("announce", progress.sender, changes)
        if self._leads(progress.sender):
            self._accumulate(progress.sender)

    def sends(self, worker: int, envelope: Progress | Holding) -> None:
        if isinstance(envelope, Holding) or not envelope.shares or envelope.sender != worker:
            return
        home = self._homes[worker]
        self._drill.tell(f"node {home} sends a sum of {dict(envelope.shares)} announcements")
        self._require_same(envelope.changes, self._state.read(rules.pooled, home), "sum sent")
        self._drill.require_equal(dict(envelope.shares), dict(self._added[home]), "shares of a sum")
        self._added[home].clear()
        self._take("dispatch", home)

    def hears(self, worker: int, peer: int, envelope: Progress | Holding, last_hop: int) -> None:
        self._drill.require_equal(last_hop, peer, "last hop")
        if isinstance(envelope, Progress) and self._leads(worker):
            if envelope.shares:
                self._take("forward", self._homes[peer], self._homes[worker])
            else:
                self._accumulate(peer)

    def learns(self, worker: int, sender: int, changes: Changes) -> None:
        origin = self._homes[sender]
        if origin == self._homes[worker]:
            self._require_oldest(changes, rules.direct, sender, worker)
            self._take("overhear", worker, sender)
        else:
            self._require_oldest(changes, rules.passed, origin, worker)
            self._take("digest", worker, origin)

    def check_quiet(self, cores: Sequence[WorkerCore]) -> None:
        """Nothing is on its way, so only a held sum could keep a frontier from being exact."""
        for port in (each for each in self._order.locations if each.side == "in"):
            exact = self._order.frontier(self._counts, port)
            for core in cores:
                found = core.frontier(port.stage, port.port)
                self._drill.require(
                    found == exact,
                    "held back",
                    f"All is quiet, and worker {core.worker}'s frontier at {port} is "
                    f"{_listed(found)}, where the work that is left gives {_listed(exact)}.",
                )

    def _leads(self, worker: int) -> bool:
        return self._homes.index(self._homes[worker]) == worker

    def _accumulate(self, sender: int) -> None:
        self._take("accumulate", sender)
        self._added[self._homes[sender]][sender] += 1

    def _take(self, rule: str, *arguments: Hashable) -> None:
        firing = Firing(rule, arguments)
        if not self._machine.allows(self._state, firing):
            raise self._drill.breach("not enabled", f"The rules do not allow {firing}.")
        self._state = self._machine.step(self._state, firing)

    def _require_oldest(self, changes: Changes, queue: Variable, *indices: int) -> None:
        oldest: Counts = next(iter(self._state.read(queue, *indices)), Bag())
        self._require_same(changes, oldest, "progress learnt")

    def _require_same(self, changes: Changes, due: Counts, what: str) -> None:
        if wrong := self._bag(changes) - due:
            differences = ", ".join(f"{count:+} for {point}" for point, count in wrong.items())
            raise self._drill.breach(what, f"The {what} differs from the rules' by {differences}.")

    def _bag(self, changes: Changes) -> Counts:
        return Bag((Pointstamp(self._locations[at], Time(*stamp)), n) for (stamp, at), n in changes)


def _listed(times: frozenset[Time]) -> str:
    return "{" + ", ".join(sorted(map(str, times))) + "}"
