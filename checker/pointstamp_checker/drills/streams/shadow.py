"""The model's side of the drill: it takes a rule's step for each thing that the real cores do."""

from collections.abc import Callable, Hashable
from functools import cache

from pointstamp_model.machine import Firing, Machine
from pointstamp_spec import delivery
from pointstamp_spec.language.terms import Sort, Variable
from pointstamp_spec.rulebook import DELIVERY

MOST_IDS = 16
RECORDS = "abcdefghijkl"


@cache
def _machine(settings: tuple[Variable, ...]) -> Machine:
    domains = {Sort.RECORD: RECORDS, Sort.NUMBER: range(MOST_IDS + 2), Sort.TRUTH: (False, True)}
    return Machine(DELIVERY._replace(initially=delivery.settings(*settings)), domains)


class Shadow:
    """The rules number productions 1, 2, 3, and the runtime gives each run its own ids."""

    def __init__(self, is_weak: bool, drops: bool, refuse: Callable[[Firing], Exception]) -> None:
        self._machine = _machine((delivery.weak,) * is_weak + (delivery.lenient,) * (not drops))
        self._state = self._machine.initial()
        self._refuse = refuse
        self._ids: dict[int, int] = {}
        """The runtime's id for each of the model's."""

    def take(self, rule: str, *arguments: Hashable) -> None:
        firing = Firing(rule, arguments)
        if not self._machine.allows(self._state, firing):
            raise self._refuse(firing)
        self._state = self._machine.step(self._state, firing)

    def read(self, variable: Variable, *indices: Hashable) -> int:
        return int(self._state.read(variable, *indices))

    def number_of(self, production_id: int) -> int:
        """The model's last id that is no later than one of the runtime's."""
        return max((n for n, real in self._ids.items() if real <= production_id), default=0)

    def having(self, variable: Variable) -> list[int]:
        """The runtime's ids for which a variable is true."""
        return [real for number, real in self._ids.items() if self.read(variable, number)]

    def produce(self, record: str, production_id: int) -> None:
        self.take("produce", record)
        self._ids[self.read(delivery.issued)] = production_id

    def relapse(self) -> None:
        self.take("relapse")
        self._ids = {n: real for n, real in self._ids.items() if n <= self.read(delivery.issued)}

    def acknowledge(self, last: int) -> None:
        """One acknowledgement of the runtime's stands for all that the sender may still await."""
        awaited = {*self.having(delivery.outbox), *self.having(delivery.kept), last}
        for production_id in sorted(awaited):
            if production_id <= last:
                self.take("acknowledge", self.number_of(production_id))

    def forget(self, last: int) -> None:
        for production_id in self.having(delivery.outbox):
            if production_id <= last:
                self.take("forget", self.number_of(production_id))

    def promise(self, floor: int) -> None:
        while self.read(delivery.promised) < self.number_of(floor):
            self.take("promise")

    def collect(self, horizon: int) -> None:
        if self.number_of(horizon) > self.read(delivery.horizon):
            self.take("collect", self.number_of(horizon))
