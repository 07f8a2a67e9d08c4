"""What the theorems of fencing claim of one step, judged on concrete states.

Each test is a part of its theorem, and no stricter. The *surviving* manifest is the newest, since a
run that begins alone resumes from it.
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

_FIELDS = (fencing.author, fencing.refers, fencing.transaction)


class Manifest(NamedTuple):
    number: int
    author: int
    refers: Objects
    transaction: Extent


def survivor(state: State) -> Manifest:
    return _manifest(state, state.read(fencing.newest))


def committed_output(state: State) -> bytes:
    """The file up to the surviving transaction, and then that transaction."""
    extent = survivor(state).transaction
    return _written(state, 0, extent.offset) + extent.data


def breach(machine: Machine, before: State, firing: Firing, after: State) -> Breach | None:
    run = machine.bindings(firing)[fencing.r.name]
    assert isinstance(run, int)
    faults = [
        (DELETES_NOTHING_LIVE, _losses(before, after)),
        (ADDS_NOTHING, _additions(before, run, after)),
        (WRITES_ONLY_COMMITTED, _miswrites(before, after)),
        (ADDS_NOTHING, _trespasses(before, run, after)),
    ]
    return next((Breach(name, fault) for name, each in faults for fault in each), None)


def _losses(before: State, after: State) -> Iterator[str]:
    old, new = survivor(before), survivor(after)
    if new.number != max(_indices(after, fencing.stored), default=0):
        yield f"the newest manifest, number {new.number}, is not the highest in the store"
    if new.number < old.number:
        yield f"manifest {new.number} becomes the newest, after {old.number}"
    for run in sorted(_indices(before, fencing.claimed) - _indices(after, fencing.claimed)):
        yield f"run {run}'s claim is deleted"
    live = set(new.refers)
    for run in _indices(after, fencing.uploaded):
        if run >= new.author:
            serial = after.read(fencing.serial, run)
            live |= {name for name in after.read(fencing.uploaded, run) if name.serial > serial}
    for name in sorted(live - after.read(fencing.objects)):
        yield f"{name} is live, and is not in the store"


def _additions(before: State, run: int, after: State) -> Iterator[str]:
    """What is wrong with the chain of manifests."""
    old, new = survivor(before), survivor(after)
    for number in sorted(_indices(before, fencing.stored)):
        if _manifest(before, number) != _manifest(after, number):
            yield f"run {run} rewrites manifest {number}"
    if new != old:
        known = [before.read(each, run) for each in (fencing.base, fencing.needs, fencing.owes)]
        if run < old.author:
            yield f"run {run} adds to the history after run {old.author} has taken over"
        is_next = (new.number, new.author) == (old.number + 1, run)
        if not is_next or known != [old.number, old.refers, old.transaction]:
            yield f"run {run}'s manifest {new.number} survives, but is not made from the last one"
    latest = _latest(after)
    has_put = after.read(fencing.unsure, latest) or after.read(fencing.sure, latest)
    if has_put and not _leads(after, latest):
        yield f"run {latest} is the newest, and its last manifest is not the surviving one"


def _trespasses(before: State, run: int, after: State) -> Iterator[str]:
    """What a run does out of its turn."""
    latest = _latest(before)
    if _indices(after, fencing.claimed) != set(range(_latest(after) + 1)):
        yield f"the claims before that of run {_latest(after)} have a gap"
    for each in sorted(_indices(after, fencing.sure) - _indices(before, fencing.sure)):
        if each != latest:
            yield f"run {each} confirms a manifest, though the latest claim is run {latest}'s"
        if not _leads(before, each):
            yield f"run {each} confirms a manifest, though the surviving one is not its last"
    put = _indices(after, fencing.stored) - _indices(before, fencing.stored)
    if run < latest and put and not after.read(fencing.unsure, run):
        yield f"run {run} puts a manifest after run {latest}'s claim, and is not unsure of it"
    stopped = sorted(each for each in _indices(before, fencing.unsure) if each < latest)
    for each in stopped:
        if not after.read(fencing.unsure, each):
            yield f"run {each} ceases to be unsure, though run {latest} has put its claim"
    if run in stopped and _shared(before) != _shared(after):
        yield f"run {run} is unsure after run {latest}'s claim, and changes a manifest or the file"


def _miswrites(before: State, after: State) -> Iterator[str]:
    old, new = committed_output(before), committed_output(after)
    if not new.startswith(old):
        yield f"the committed output changes from {old!r} to {new!r}"
    for offset in sorted(_indices(before, fencing.file) | _indices(after, fencing.file)):
        byte = after.read(fencing.file, offset)
        if byte != before.read(fencing.file, offset) and old[offset : offset + 1] != bytes([byte]):
            yield f"{bytes([byte])!r} is written at offset {offset}, but {old!r} is committed"
    if (last := survivor(after).transaction) != survivor(before).transaction:
        if last.offset != len(old):
            yield f"a transaction starts at offset {last.offset}, but {old!r} is committed"
        if _written(before, 0, len(old)) != old:
            yield f"a transaction is committed before the file has all of {old!r}"
    trusted = _indices(after, fencing.sure) | (_indices(after, fencing.unsure) & {_latest(after)})
    for run in sorted(trusted):
        extent, cursor = after.read(fencing.owes, run), after.read(fencing.cursor, run)
        start, end = extent.offset, extent.offset + len(extent.data)
        if new[start:end] != extent.data:
            yield f"run {run} owes {extent.data!r} at offset {start}, but {new!r} is committed"
        if _written(after, start, min(cursor, end)) != new[start : min(cursor, end)]:
            yield f"run {run} has written up to offset {cursor}, but the file lacks some of {new!r}"


def _manifest(state: State, number: int) -> Manifest:
    return Manifest(number, *(state.read(field, number) for field in _FIELDS))


def _latest(state: State) -> int:
    return max(_indices(state, fencing.claimed), default=0)


def _leads(state: State, run: int) -> bool:
    """Whether the surviving manifest is the last that the run put."""
    return (state.read(fencing.base, run), run) == survivor(state)[:2]


def _written(state: State, start: int, end: int) -> bytes:
    return bytes(state.read(fencing.file, offset) for offset in range(start, end))


def _shared(state: State) -> dict[object, object]:
    names = {variable.name for variable in (fencing.stored, *_FIELDS, fencing.file)}
    return {cell: value for cell, value in state.cells.items() if cell[0] in names}


def _indices(state: State, variable: Variable) -> set[int]:
    """The runs or numbers at which a variable is not empty."""
    indices = [cell[1][0] for cell in state.cells if cell[0] == variable.name]
    return {index for index in indices if isinstance(index, int)}
