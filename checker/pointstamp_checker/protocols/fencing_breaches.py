"""What the theorems of fencing claim of one step, judged on concrete states.

The *surviving* manifest is the highest in the store, since a run that begins alone resumes from it.
"""

from collections.abc import Iterator
from typing import NamedTuple

from pointstamp_checker.protocols.instance import Breach
from pointstamp_model.machine import Firing, Machine
from pointstamp_model.state import State
from pointstamp_spec import fencing
from pointstamp_spec.language.stores import Extent, Objects
from pointstamp_spec.language.terms import Variable

ADDS_NOTHING = "fenced-run-adds-nothing"
DELETES_NOTHING_LIVE = "fenced-run-deletes-nothing-live"
WRITES_ONLY_COMMITTED = "fenced-run-writes-only-committed-bytes"


class Survivor(NamedTuple):
    number: int
    author: int
    refers: Objects
    transaction: Extent


def survivor(state: State) -> Survivor:
    number = max(_indices(state, fencing.stored), default=0)
    fields = (fencing.author, fencing.refers, fencing.transaction)
    return Survivor(number, *(state.read(field, number) for field in fields))


def committed_output(state: State) -> bytes:
    """The file up to the surviving transaction, and then that transaction."""
    extent = survivor(state).transaction
    return bytes(state.read(fencing.file, i) for i in range(extent.offset)) + extent.data


def breach(machine: Machine, before: State, firing: Firing, after: State) -> Breach | None:
    run = machine.bindings(firing)[fencing.r.name]
    assert isinstance(run, int)
    faults = {
        DELETES_NOTHING_LIVE: _losses(before, after),
        ADDS_NOTHING: _additions(before, run, after),
        WRITES_ONLY_COMMITTED: _miswrites(before, run, after),
    }
    return next((Breach(name, fault) for name, each in faults.items() for fault in each), None)


def _losses(before: State, after: State) -> Iterator[str]:
    old, new = survivor(before), survivor(after)
    if new.number < old.number:
        yield f"the surviving manifest, number {old.number}, is deleted"
    live = set(new.refers)
    for run in _indices(after, fencing.uploaded):
        if run >= new.author:
            serial = after.read(fencing.serial, run)
            live |= {name for name in after.read(fencing.uploaded, run) if name.serial > serial}
    for name in sorted(live - after.read(fencing.objects)):
        yield f"{name} is live, and is not in the store"


def _additions(before: State, run: int, after: State) -> Iterator[str]:
    old, new = survivor(before), survivor(after)
    if new != old:
        known = [before.read(each, run) for each in (fencing.base, fencing.needs, fencing.owes)]
        if run < old.author:
            yield f"run {run} adds to the history after run {old.author} has taken over"
        if new.number != old.number + 1 or known != [old.number, old.refers, old.transaction]:
            yield f"run {run}'s manifest {new.number} survives, but is not made from the last one"
    latest = max(_indices(after, fencing.claimed))
    has_put = after.read(fencing.unsure, latest) or after.read(fencing.sure, latest)
    if has_put and (after.read(fencing.base, latest), latest) != (new.number, new.author):
        yield f"run {latest} is the newest, and its last manifest is not the surviving one"
    if run < latest and after.read(fencing.sure, run) and not before.read(fencing.sure, run):
        yield f"run {run} confirms a manifest after run {latest} has put its claim"
    has_had_its_turn = not (before.read(fencing.sure, run) or before.read(fencing.starting, run))
    if has_had_its_turn and _manifests(after) != _manifests(before):
        yield f"run {run} changes the manifests, though it is neither starting nor sure"


def _miswrites(before: State, run: int, after: State) -> Iterator[str]:
    old, new = committed_output(before), committed_output(after)
    if not new.startswith(old):
        yield f"the committed output changes from {old!r} to {new!r}"
    if (start := survivor(after).transaction.offset) > len(old):
        yield f"the committed output has a gap before offset {start}"
    if (cursor := after.read(fencing.cursor, run)) > len(new):
        yield f"run {run} has written up to offset {cursor}, but {new!r} is committed"
    for offset in {*_indices(before, fencing.file), *_indices(after, fencing.file)}:
        byte = after.read(fencing.file, offset)
        if byte != before.read(fencing.file, offset) and old[offset : offset + 1] != bytes([byte]):
            yield f"{bytes([byte])!r} is written at offset {offset}, but {old!r} is committed"


def _manifests(state: State) -> set[tuple[int, int]]:
    return {(n, state.read(fencing.author, n)) for n in _indices(state, fencing.stored)}


def _indices(state: State, variable: Variable) -> list[int]:
    """The runs or numbers at which a variable is not empty."""
    indices = [cell[1][0] for cell in state.cells if cell[0] == variable.name]
    return [index for index in indices if isinstance(index, int)]
