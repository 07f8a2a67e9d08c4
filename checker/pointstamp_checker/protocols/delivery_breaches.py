"""What the theorems of delivery claim of one step, judged on concrete states.

Each test is a part of its theorem, and no stricter.
"""

from collections.abc import Hashable, Iterator
from typing import Any

from pointstamp_checker.protocols.instance import Breach
from pointstamp_model.machine import Firing, Machine
from pointstamp_model.state import State
from pointstamp_spec import delivery
from pointstamp_spec.language.terms import Sort

EXACTLY_ONCE = "productions-apply-exactly-once"
NOTHING_IS_LOST = "nothing-acknowledged-is-lost"
NO_STALL = "a-production-can-always-be-delivered"

THEOREMS = (EXACTLY_ONCE, NOTHING_IS_LOST, NO_STALL)


class Production:
    """All that a state says of one record."""

    def __init__(self, state: State, record: Hashable) -> None:
        self.record = record
        self.number: int = state.read(delivery.ident, record)
        self.effects: int = state.read(delivery.effects, record)
        self.safe_effects: int = state.read(delivery.safe_effects, record)
        self.is_vouched: bool = state.read(delivery.vouched, record)
        self.is_sealed: bool = 0 < self.number <= state.read(delivery.sealed)
        self.is_in_outbox: bool = state.read(delivery.outbox, self.number)
        self.is_kept: bool = state.read(delivery.kept, self.number)
        self.is_on_wire: bool = state.read(delivery.wire, self.number, record)
        self.is_acknowledged: bool = state.read(delivery.acks, self.number)
        self.is_noted: bool = state.read(delivery.table, self.number) or (
            self.number <= state.read(delivery.horizon)
        )
        self.is_secured: bool = state.read(delivery.safe_table, self.number) or (
            self.number <= state.read(delivery.safe_horizon)
        )
        self.is_done_with: bool = self.number > 0 and (
            self.is_acknowledged
            or not self.is_in_outbox
            or self.number <= state.read(delivery.promised)
        )

    def next_steps(self) -> Iterator[Firing]:
        """Those whose turn has come."""
        yield Firing("seal")
        yield Firing("secure")
        if not self.number:
            yield Firing("produce", (self.record,))
            return
        if self.is_in_outbox and self.is_sealed:
            yield Firing("send", (self.record,))
        if self.is_on_wire and not self.is_noted:
            yield Firing("accept", (self.number, self.record))
        if self.is_secured:
            yield Firing("acknowledge", (self.number,))
        if self.is_acknowledged:
            yield Firing("forget", (self.number,))
        if self.is_sealed or not self.is_in_outbox:
            yield Firing("vouch", (self.record,))


def breach(machine: Machine, before: State, firing: Firing, after: State) -> Breach | None:
    for record in machine.domains[Sort.RECORD]:
        old, new = Production(before, record), Production(after, record)
        faults = [
            (EXACTLY_ONCE, _miscounts(after, new)),
            (NOTHING_IS_LOST, _losses(old, new)),
            (NO_STALL, _stalls(machine, after, new)),
        ]
        if found := next((Breach(name, fault) for name, each in faults for fault in each), None):
            return found
    if not _did_its_work(before, firing, after):
        return Breach(NO_STALL, f"{firing} has not done its work")
    return None


def _miscounts(state: State, production: Production) -> Iterator[str]:
    if state.read(delivery.weak):
        return
    if production.effects and not production.is_sealed:
        yield f"record {production.record} is applied, but its production is not committed"
    if not state.read(delivery.lenient) and max(production.effects, production.safe_effects) > 1:
        yield f"record {production.record} is applied twice"


def _losses(old: Production, new: Production) -> Iterator[str]:
    name = f"record {new.record}"
    if new.safe_effects < old.safe_effects:
        yield f"{name} is taken out of the receiver's committed state"
    if new.safe_effects > new.effects:
        yield f"{name} is in the receiver's committed state, and missing from its state"
    if new.safe_effects:
        return
    if new.is_vouched and not (new.is_sealed and new.is_in_outbox and new.is_kept):
        yield f"upstream may forget {name}, which neither side has committed"
    if new.is_done_with or (new.is_sealed and not new.is_kept):
        yield f"{name} counts as delivered, but the receiver has not committed it"


def _stalls(machine: Machine, state: State, production: Production) -> Iterator[str]:
    for firing in production.next_steps():
        if not machine.allows(state, firing):
            yield f"{firing} is due, and is not enabled"


def _did_its_work(before: State, firing: Firing, after: State) -> Any:
    match firing:
        case ("produce", (record,)):
            number = before.read(delivery.issued) + 1
            return after.read(delivery.ident, record) == number and after.read(
                delivery.outbox, number
            )
        case ("seal", ()):
            return after.read(delivery.sealed) == before.read(delivery.issued)
        case ("send", (record,)):
            return Production(after, record).is_on_wire
        case ("accept", (number, record)):
            more = after.read(delivery.effects, record) - before.read(delivery.effects, record)
            return more == 1 and after.read(delivery.table, number)
        case ("acknowledge", (number,)):
            return after.read(delivery.acks, number)
        case ("forget", (number,)):
            return not after.read(delivery.outbox, number)
        case ("vouch", (record,)):
            return after.read(delivery.vouched, record)
        case ("promise", ()):
            return after.read(delivery.promised) == before.read(delivery.promised) + 1
        case ("collect", (number,)):
            is_left = after.read(delivery.table, number)
            return after.read(delivery.horizon) == number and not is_left
    return True
