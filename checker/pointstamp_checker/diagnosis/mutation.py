"""A record that is changed while something else still holds it."""

import copy
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from pointstamp_checker.diagnosis.rerun import Call, Cause, Probe, Rerun
from pointstamp_checker.diagnosis.tracing import line_that_changes
from pointstamp_checker.snapshots import snapshot
from pointstamp_checker.userland.invariants import brief
from pointstamp_checker.userland.memento import Memento, TooLargeError, changeable_parts
from pointstamp_checker.userland.places import Place, declaration_of, quoted
from pointstamp_spec.vertex import Vertex

MUTATED = "changed record"


@dataclass
class _Loan:
    """A changeable part of a record that has been sent."""

    memento: Memento
    sender: Call
    place: Place | None
    record: Any
    as_sent: str
    is_in_two_records: bool = False
    kept_in: str | None = None


class _Ledger(Probe):
    """Watches the sent parts that are not simply their receiver's, for a change by one party."""

    def __init__(self, by_sender: bool) -> None:
        self._by_sender = by_sender
        self._loans: dict[int, _Loan] = {}
        self._call: Call | None = None
        self.found: tuple[_Loan, Call, str] | None = None
        """The part, the callback that changed it, and what its record then was."""

    def changed(self) -> _Loan | None:
        for loan in self._loans.values() if self._call else ():
            is_suspect = self._call and (loan.sender.vertex is self._call.vertex) == self._by_sender
            if is_suspect and loan.memento.has_changed:
                return loan
        return None

    def before(self, call: Call) -> None:
        self._call = call
        # What comes back round a loop is its sender's again.
        for key in _parts(call.arguments[1]) if call.callback == "on_batch" else ():
            if key in self._loans and self._loans[key].sender.vertex is call.vertex:
                del self._loans[key]

    def sending(self, call: Call, record: Any, place: Place | None) -> Any:
        parts = _parts(record)
        text = _text(record) if parts else ""
        for key, part in parts.items():
            loan = self._loans.setdefault(key, _Loan(Memento(part), call, place, record, text))
            loan.is_in_two_records |= loan.sender is call and loan.as_sent is not text
        return record

    def after(self, call: Call) -> None:
        if not self.found and (loan := self.changed()):
            self.found = copy.copy(loan), call, _text(loan.record)
        self._call = None
        kept: dict[int, str] | None = None
        for key, loan in list(self._loans.items()):
            if loan.memento.has_changed:
                loan.memento = Memento(loan.memento.part)
            if loan.sender.vertex is call.vertex:
                kept = dict(_kept_by(call)) if kept is None else kept
                loan.kept_in = kept.get(key)
                if not loan.kept_in and (self._by_sender or not loan.is_in_two_records):
                    del self._loans[key]


class _Copying(Probe):
    def sending(self, call: Call, record: Any, place: Place | None) -> Any:
        with suppress(Exception):
            return copy.deepcopy(record)
        return record


def find_change_by_sender(rerun: Rerun) -> Cause | None:
    """That breaks the contract of `send_by`, whether or not this schedule shows it."""
    ledger = _Ledger(by_sender=True)
    rerun.run(ledger)
    if ledger.found is None:
        return None
    loan, call, now = ledger.found
    return Cause(
        MUTATED,
        f"A record of {call.stage.name!r} is changed after it was sent. It sends {loan.as_sent}"
        f"{f', and keeps it in {loan.kept_in}' if loan.kept_in else ''}:{quoted(loan.place)}\n"
        f"Then its {_callback(call)} makes that {now}:{quoted(_line(rerun, by_sender=True))}\n"
        "A record belongs to its receiver once it is sent. Send a copy.",
    )


def find_change_by_receiver(rerun: Rerun) -> Cause | None:
    """A receiver may change its records, so that is a fault only if copies would do otherwise."""
    ledger = _Ledger(by_sender=False)
    rerun.run(ledger)
    if ledger.found is None or not rerun.is_repeatable():
        return None
    titles = "With the record shared", "With a copy, as across workers"
    if (found := rerun.difference(rerun.run(_Copying()), titles)) is None:
        return None
    loan, call, now = ledger.found
    flow, sender = rerun.scenario.flow, loan.sender.stage.name
    sharing = f"also keeps it in {loan.kept_in}" if loan.kept_in else "sends that object twice"
    line = _line(rerun, by_sender=False) or declaration_of(flow, call.stage.name)
    accusation = (
        f"A shared record is changed after it was sent. {sender!r} sends {loan.as_sent}, and "
        f"{sharing}:{quoted(loan.place or declaration_of(flow, sender))}\n"
        f"Then {call.stage.name!r} makes that {now}:{quoted(line)}\n"
        "Send a copy, or have the receiver make a new record."
    )
    return Cause(MUTATED, "\n".join([accusation, *found.lines]), found.steps)


def _line(rerun: Rerun, by_sender: bool) -> Place | None:
    ledger = _Ledger(by_sender)
    return line_that_changes(partial(rerun.run, ledger), lambda: ledger.changed() is not None)


def _parts(value: Any) -> dict[int, Any]:
    try:
        return changeable_parts(value)
    except TooLargeError:
        return {}


def _kept_by(call: Call) -> Iterator[tuple[int, str]]:
    holders = {f"self.{name}": value for name, value in Vertex.checkpoint(call.vertex).items()}
    holders |= {f"its keyed state {key!r}": table for key, table in _tables(call)}
    for holder, value in holders.items():
        yield from ((key, holder) for key in _parts(value))


def _tables(call: Call) -> Iterator[tuple[str, list[Any]]]:
    tables = call.context.tables
    for name in {name for name, _ in tables}:
        yield name, [table for (other, _), table in tables.items() if other == name]


def _text(record: Any) -> str:
    return brief(snapshot(record))


def _callback(call: Call) -> str:
    is_by_record = call.callback == "on_batch" and type(call.vertex).on_recv is not Vertex.on_recv
    return "on_recv" if is_by_record else call.callback
